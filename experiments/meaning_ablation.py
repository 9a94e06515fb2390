"""The contribution of the encoder, the metrics and the EDUs to one SVM: `meaning_ablation.py CASES.tsv`."""

import sys
from dataclasses import replace

import numpy as np
from cases import read_cases
from pairs import FEATURES
from tables import print_table

from edusim.corpora.pairs import load_pairs
from edusim.features.cross_encoder import load_bundled_cross_encoder
from edusim.features.extractor import compute_features
from edusim.features.feature_set import ENCODER_LEVEL
from edusim.paraphrase.train import GAMMAS, build_estimator_weights, generate_unrelated_pairs, train_ensemble
from edusim.text.pairs import Pair, hash_pairs
from edusim.training.cross_encoder.build import load_withheld_pairs
from edusim.types import IntArray

FULL = replace(FEATURES, cross_encoder=load_bundled_cross_encoder())
LEVELS = {
    "metrics on whole texts": {"sentence"},
    "metrics on whole texts and EDUs": {"sentence", "edu"},
    "encoder": {ENCODER_LEVEL},
    "encoder, metrics on whole texts": {ENCODER_LEVEL, "sentence"},
    "encoder, metrics on whole texts and EDUs": {ENCODER_LEVEL, "sentence", "edu"},
}
type LabeledPairs = tuple[list[Pair], IntArray]


def load_split(corpus: str, name: str, max_count: int | None = None) -> LabeledPairs:
    table = load_pairs(corpus, split=name, default_split=name, labelled=True)
    return list(table.pairs[:max_count]), np.array(table.labels)[:max_count]


def compute_accuracies(train: LabeledPairs, *tests: LabeledPairs) -> list[list[float]]:
    """Return the accuracy on each of `tests`, with a row for each of LEVELS."""
    values = compute_features(FULL, [*train[0], *generate_unrelated_pairs(train[0])])
    scored = [(compute_features(FULL, pairs), labels) for pairs, labels in tests]
    rows = []
    for levels in LEVELS.values():
        weights = build_estimator_weights(FULL.columns, "svm")["all"] * [
            column.level in levels for column in FULL.columns
        ]
        svm, _ = train_ensemble(values, train[1], {"all": weights}, "svm", gamma=GAMMAS[ENCODER_LEVEL in levels])
        rows.append(
            [float(np.mean((svm.predict_probabilities(features) > 0.5) == labels)) for features, labels in scored]
        )
    return rows


def main(path: str) -> None:
    cases, (pan, labels) = read_cases(path), load_split("pan", "train")
    unseen = np.flatnonzero(~np.isin(hash_pairs(pan), FULL.encoder_training_hashes))
    labeled_cases: LabeledPairs = [case[:2] for case in cases], np.array([case.label for case in cases])
    meaning = compute_accuracies(load_withheld_pairs(), labeled_cases, load_split("paws", "test", 3000))
    reuse = compute_accuracies(([pan[row] for row in unseen], labels[unseen]), load_split("pan", "test"))
    rows = (
        [name, *meaning_row, *reuse_row] for name, meaning_row, reuse_row in zip(LEVELS, meaning, reuse, strict=True)
    )
    print_table(["features", "cases", "PAWS", "PAN"], rows)


if __name__ == "__main__":
    main(sys.argv[1])
