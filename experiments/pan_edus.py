"""Compare EDU features on PAN with whole texts, splits at commas, and the same number of random splits."""

import itertools
import random
import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from pairs import SEGMENTER, FeatureCorpus, build_column_weights, load_corpus
from tables import print_table

import edusim
from edusim.paraphrase.evaluate import PairedTest
from edusim.types import IntArray

LENGTH_STEP = 4


def split_at_commas(text: str) -> tuple[str, ...]:
    return tuple(re.split(r"(?<=,)\s+", text.strip()))


def split_at_random(text: str) -> tuple[str, ...]:
    words = text.split()
    count = min(len(edusim.segment(text, SEGMENTER)), len(words))
    boundaries = sorted(random.Random(text).sample(range(1, len(words)), count - 1))
    return tuple(" ".join(words[start:end]) for start, end in itertools.pairwise([0, *boundaries, len(words)]))


def select_length_matched_rows(pan: FeatureCorpus) -> list[int]:
    """Return test row indices with equally many pairs of each label in every bin of text lengths."""
    bins: defaultdict[tuple[int, ...], tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for row in np.random.default_rng(0).permutation(len(pan.test_pairs)):
        lengths = sorted(len(text.split()) // LENGTH_STEP for text in pan.test_pairs[row])
        bins[tuple(lengths)][pan.test_labels[row]].append(row)
    return [
        row for rows_by_label in bins.values() for row_pair in zip(*rows_by_label, strict=False) for row in row_pair
    ]


def iterate_predictions() -> Iterator[tuple[str, IntArray]]:
    pan = load_corpus("pan")
    yield "whole texts alone", pan.predict(pan.fit({"": build_column_weights(levels=["sentence"])}))
    for prefix, levels in (("whole texts and ", ["sentence", "edu"]), ("only ", ["edu"])):
        for name, data in (
            ("EDUs", pan),
            ("cuts at commas", load_corpus("pan", split_at_commas)),
            ("random cuts", load_corpus("pan", split_at_random)),
        ):
            yield prefix + name, data.predict(data.fit({"": build_column_weights(levels=levels)}))


def main() -> None:
    pan, predictions_by_name = load_corpus("pan"), dict(iterate_predictions())
    subsets = [np.arange(len(pan.test_labels)), np.array(select_length_matched_rows(pan))]

    def compute_cells(predictions: IntArray, rows: IntArray) -> list[object]:
        test = PairedTest.from_predictions(
            predictions[rows], predictions_by_name["whole texts alone"][rows], pan.test_labels[rows]
        )
        gain = (test.only_model_right - test.only_baseline_right) / len(rows)
        return [test.accuracy + gain, f"{100 * gain:+.1f} (p = {test.p_value:.2g})"]

    header = ["features", "all pairs", "gain", f"{len(subsets[1]):,} matched for length", "gain"]
    print_table(
        header,
        (
            [name, *(cell for rows in subsets for cell in compute_cells(predictions, rows))]
            for name, predictions in predictions_by_name.items()
        ),
    )


if __name__ == "__main__":
    main()
