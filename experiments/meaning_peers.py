"""The bundled models beside both peers on test pairs: `meaning_peers.py CASES.tsv`."""

import sys

import numpy as np
import peers
from cases import read_cases
from tables import print_table

import edusim
from edusim.corpora.pairs import load_pairs
from edusim.types import FloatArray, IntArray

_SAMPLE_SIZE = 600


def compute_best_accuracy(scores: FloatArray, labels: IntArray) -> float:
    """Return the accuracy at the best threshold for these very pairs, which is an upper bound."""
    ranked = labels[scores.argsort()]
    return float((ranked.sum() + np.append(0, (1 - 2 * ranked).cumsum())).max() / len(labels))


def main(path: str) -> None:
    cases = read_cases(path)
    tests = {"cases": ([case[:2] for case in cases], np.array([case.label for case in cases]))}
    for name in ("paws", "pan", "mrpc", "qqp"):
        table = load_pairs(name, split=None, default_split="test", labelled=True)
        indices = np.random.default_rng(0).permutation(len(table.pairs))[:_SAMPLE_SIZE]
        tests[name] = [table.pairs[row] for row in indices], np.array(table.labels)[indices]

    def score_model(model: str) -> list[object]:
        accuracies = (np.mean(edusim.load(model).predict(pairs) == labels) for pairs, labels in tests.values())
        return [f"`{model}`", *map(float, accuracies)]

    def generate_rows():
        yield from map(score_model, ("meaning", "reuse", "paper"))
        cosine, entailment = peers.load_cosine_scorer(), peers.load_entailment_scorer()
        yield ["cosine", *(compute_best_accuracy(cosine(pairs), labels) for pairs, labels in tests.values())]
        yield ["entailment", *(float(np.mean((entailment(pairs) > 0.5) == labels)) for pairs, labels in tests.values())]

    print_table(["accuracy", *tests], generate_rows())


if __name__ == "__main__":
    main(sys.argv[1])
