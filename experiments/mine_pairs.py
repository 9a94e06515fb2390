"""Compare `mine` with `paraphrase_mining` on the pooled texts of labelled pairs: `mine_pairs.py CASES.tsv`."""

import sys
from unittest import mock

import numpy as np
from cases import read_cases
from peers import load_paraphrase_miner
from scipy.cluster.hierarchy import DisjointSet
from tables import print_table

import edusim
from edusim.corpora.pairs import load_pairs
from edusim.duplicates import mine as mining_module
from edusim.duplicates.mine import predict_with_prefilter

_QQP_PAIRS = 2000


def compute_row(name: str, pairs: list[tuple[str, str]], labels: list[int]) -> list[object]:
    """Score both miners on `pairs`. Two texts are duplicates if a chain of pairs with label 1 connects them."""
    texts = sorted({" ".join(text.split()) for pair in pairs for text in pair})
    index_by_text, groups = {text: index for index, text in enumerate(texts)}, DisjointSet(range(len(texts)))
    for pair, label in zip(pairs, labels, strict=True):
        if label:
            groups.merge(*(index_by_text[" ".join(text.split())] for text in pair))
    expected = {(a, b) for group in groups.subsets() for a in group for b in group if a < b}
    with mock.patch.object(mining_module, "predict_with_prefilter", wraps=predict_with_prefilter) as predict_spy:
        predicted = {(match.a, match.b) for match in edusim.mine(texts)}
    candidates = {(index_by_text[a], index_by_text[b]) for call in predict_spy.call_args_list for a, b in call.args[1]}
    hits = np.cumsum([(min(a, b), max(a, b)) in expected for _, a, b in load_paraphrase_miner()(texts)])
    true_positives = len(predicted & expected)
    return [
        name,
        len(texts),
        len(candidates & expected) / len(expected),
        true_positives / len(predicted),
        true_positives / len(expected),
        2 * true_positives / (len(predicted) + len(expected)),
        float((2 * hits / (np.arange(len(hits)) + 1 + len(expected))).max()),
    ]


if __name__ == "__main__":
    cases, qqp = read_cases(sys.argv[1]), load_pairs("qqp", split=None, default_split="test", labelled=True)
    dev = load_pairs("data/meaning/dev.tsv", split=None, default_split="dev", labelled=True)
    lists = {
        "cases": ([case[:2] for case in cases], [case.label for case in cases]),
        "dev.tsv": (dev.pairs, dev.labels or []),
        "QQP": (qqp.pairs[:_QQP_PAIRS], (qqp.labels or [])[:_QQP_PAIRS]),
    }
    header = ["list", "texts", "recall of the candidates", "precision", "recall", "F1", "peer's best F1"]
    print_table(header, (compute_row(name, *labelled) for name, labelled in lists.items()))
