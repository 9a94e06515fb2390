"""`meaning` and NLI models on pairs that people wrote: `real_text.py HALF CASES_DIRECTORY [MODEL]...`.

Each set is split by source sentence or document. HALF is "selection", on which designs are chosen, or "report", for
the docs. A MODEL is an edusim model, or an NLI model's name on Hugging Face, which scores a pair by the lower of its
two entailment probabilities. `SAMPLE_SIZE` in the environment limits the pairs of each set.
"""

import csv
import gzip
import hashlib
import json
import os
import random
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from cases import read_cases
from scipy.special import softmax
from tables import print_table

import edusim
from edusim.paraphrase.evaluate import compute_calibration_error
from edusim.types import FloatArray

HALVES = ("selection", "report")
NLI_MODELS = (
    "cross-encoder/nli-deberta-v3-xsmall",
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",
    "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli",
)


class LabeledPair(NamedTuple):
    a: str
    b: str
    label: int
    source: str


def read_sets(data_directory: Path, cases_directory: Path) -> Iterator[tuple[str, list[LabeledPair]]]:
    def read_rows(name: str, quoting: int = csv.QUOTE_NONE) -> list[list[str]]:
        with (data_directory / name).open(encoding="utf-8", newline="") as file:
            return list(csv.reader(file, delimiter="\t", quoting=quoting))

    def read_compressed(pattern: str) -> list[bytes]:
        return [gzip.decompress(path.read_bytes()) for path in sorted(data_directory.glob(pattern))]

    rows = read_rows("ap-train/train.tsv", csv.QUOTE_MINIMAL)[1:]
    yield "ap-train", [LabeledPair(a, b, int(label), a.strip()) for a, b, label in rows if label]
    edits = [
        json.loads(line) for content in read_compressed("iterater/human-sentences-*") for line in content.splitlines()
    ]
    edits = [edit for edit in edits if edit["labels"] in ("fluency", "meaning-changed")]
    yield (
        "iterater",
        [
            LabeledPair(edit["before_sent"], edit["after_sent"], edit["labels"] == "fluency", str(edit["doc_id"]))
            for edit in edits
        ],
    )
    yield "mtref", [LabeledPair(row[1], row[3], 1, row[1].strip()) for row in read_rows("mtref/mtref-dev.tsv")]
    items = [item for content in read_compressed("bump/task*.json.gz") for item in json.loads(content)]
    yield (
        "bump",
        [LabeledPair(item["reference_summary"], item["edited_summary"], 0, str(item["article_id"])) for item in items],
    )
    yield "PAWS dev", [LabeledPair(a, b, int(label), a.strip()) for _, a, b, label in read_rows("paws/dev.tsv")[1:]]
    for name in ("meaning", "short"):
        yield name, [LabeledPair(*case[:3], case.a.strip()) for case in read_cases(cases_directory / f"{name}.tsv")]
    items = map(json.loads, (cases_directory / "document-edits.jsonl").read_bytes().splitlines())
    yield (
        "document edits",
        [LabeledPair(item["text_a"], item["text_b"], item["label"], item["source"]) for item in items],
    )


def load_half(half: str, cases_directory: Path) -> dict[str, list[LabeledPair]]:
    """Return the non-empty pairs of each set whose source hashes to `half`."""
    sets = {}
    for name, pairs in read_sets(Path(os.environ["EDUSIM_DATA"]), cases_directory):
        pairs = [pair for pair in pairs if HALVES[hashlib.sha256(pair.source.encode()).digest()[0] % 2] == half]
        pairs = [pair for pair in pairs if pair.a.strip() and pair.b.strip()]
        sets[name] = random.Random(0).sample(pairs, min(len(pairs), int(os.environ.get("SAMPLE_SIZE", len(pairs)))))
    return sets


def predict_probabilities(model_name: str, pairs: list[tuple[str, str]]) -> FloatArray:
    if model_name not in NLI_MODELS:
        return edusim.load(model_name).predict_proba(pairs)[:, 1]
    from edusim.training.cross_encoder.teachers import predict_nli_logits

    logits = predict_nli_logits(model_name, pairs + [(b, a) for a, b in pairs])
    return softmax(logits, axis=1)[:, 1].reshape(2, -1).min(0)


def score_model(model_name: str, sets: dict[str, list[LabeledPair]]) -> list[object]:
    """Return each set's balanced accuracy (recall, if it has one class), and the calibration error over all sets."""
    probabilities = [predict_probabilities(model_name, [pair[:2] for pair in pairs]) for pairs in sets.values()]
    labels = [np.array([pair.label for pair in pairs], int) for pairs in sets.values()]
    accuracies = [
        float(np.mean([((values[targets == label] > 0.5) == label).mean() for label in set(targets)]))
        for values, targets in zip(probabilities, labels, strict=True)
    ]
    error = compute_calibration_error(np.concatenate(probabilities), np.concatenate(labels))
    return [model_name, *accuracies, f"{error:.3f}"]


def main(half: str, cases_directory: str, *model_names: str) -> None:
    sets = load_half(half, Path(cases_directory))
    header = ["model", *(f"{name} ({len(pairs):,})" for name, pairs in sets.items()), "calibration error"]
    print_table(header, (score_model(name, sets) for name in model_names or ("meaning", *NLI_MODELS)))


if __name__ == "__main__":
    main(*sys.argv[1:])
