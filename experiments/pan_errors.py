"""Reproduce the paper's error analysis on PAN test: agreement of the seven base models, and kinds of error."""

from collections import defaultdict

import numpy as np
from pairs import FEATURES, load_corpus, train_classifier
from tables import print_table


def classify_error(pair: tuple[str, str], label: int, meteor: float) -> str:
    shorter, longer = sorted(len(text.split()) for text in pair)
    if not label:
        return "false alarm: much wording in common" if meteor >= 0.35 else "false alarm: a few words in common"
    if longer >= 1.8 * shorter:
        return "miss: one side holds much more"
    return "miss: freely reworded" if meteor < 0.3 else "miss: shared words, scattered"


def main() -> None:
    pan, ensemble = load_corpus("pan"), train_classifier("pan", "vote")
    correct_counts = ((ensemble.compute_estimator_logits(pan.test) > 0) == pan.test_labels[:, None]).sum(1)
    print_table(
        ["base models right", *map(str, range(8))], [["pairs", *np.bincount(correct_counts, minlength=8).tolist()]]
    )
    print(f"\nAt least one is right on {(correct_counts > 0).mean():.1%}.")

    meteor = pan.test[:, FEATURES.similarity_columns["meteor_sentence"]]
    errors = defaultdict(list)
    for row in np.flatnonzero(correct_counts < 4):
        errors[classify_error(pan.test_pairs[row], pan.test_labels[row], meteor[row])].append(pan.test_pairs[row])
    rows = (
        [name, len(pairs), *min(pairs, key=lambda pair: len("".join(pair)))] for name, pairs in sorted(errors.items())
    )
    print_table(["kind", "pairs", "the shortest: A", "B"], rows)


if __name__ == "__main__":
    main()
