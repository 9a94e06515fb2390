"""Report the PAN test accuracy of each metric alone, on whole texts, on EDUs and on both."""

import numpy as np
from pairs import build_column_weights, load_corpus
from tables import print_table

from edusim.metrics import METRICS
from edusim.paraphrase.train import PENALTY_GRID, train_svm
from edusim.threads import parallel_map

LEVELS = {"sentence": ["sentence"], "EDU": ["edu"], "both": ["sentence", "edu"]}


def main() -> None:
    pan = load_corpus("pan")
    targets = np.pad(pan.train_labels, (0, len(pan.train) - len(pan.train_labels)))

    def compute_row(metric: str) -> list[object]:
        svms = (
            train_svm(pan.train, targets, build_column_weights([metric], levels), PENALTY_GRID[1])
            for levels in LEVELS.values()
        )
        return [metric, *(pan.compute_accuracy(svm.compute_logits(pan.test) > 0) for svm in svms)]

    print_table(["metric", *LEVELS], parallel_map(compute_row, list(METRICS)))


if __name__ == "__main__":
    main()
