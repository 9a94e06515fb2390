"""RBF SVMs as plain arrays, and their voting ensemble. Prediction needs no scikit-learn."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from edusim.compiling import kernel
from edusim.types import FloatArray, IntArray


class SVM(NamedTuple):
    """An SVM over the feature `columns`, multiplied by `scales`, which include the kernel's width.

    Features are clipped to the `limits` of the training data, because the kernel vanishes far from it.
    `vectors` has a column for each support vector. `weights` and `bias` are calibrated to give logits.
    """

    columns: IntArray
    limits: FloatArray
    scales: FloatArray
    vectors: FloatArray
    weights: FloatArray
    bias: FloatArray

    def compute_logits(self, features: FloatArray) -> FloatArray:
        points = np.ascontiguousarray(features[:, self.columns].clip(*self.limits) * self.scales)
        return _sum_kernel_values(points, self.vectors, self.weights) + self.bias


def _vote_by_majority(logits: FloatArray) -> FloatArray:
    """Return each row's median, which is positive exactly if most of its logits are."""
    return np.median(logits, axis=1)


def _vote_by_confidence(logits: FloatArray) -> FloatArray:
    return np.take_along_axis(logits, np.abs(logits).argmax(1)[:, None], 1)[:, 0]


# Each combines a column of logits for each estimator. A single SVM is a majority of one.
VOTING_RULES: dict[str, Callable[[FloatArray], FloatArray]] = {
    "svm": _vote_by_majority,
    "vote": _vote_by_majority,
    "confident": _vote_by_confidence,
}


@dataclass(frozen=True, slots=True)
class VotingEnsemble:
    """SVMs combined by a voting rule, whose logit is calibrated by the positive factor `logit_scale`.

    `overlap_column` is the feature that the decision rule `no_shared_content_word` reads, if it applies.
    """

    voting_rule: str
    estimators: dict[str, SVM]
    logit_scale: float
    overlap_column: int | None

    def compute_estimator_logits(self, features: FloatArray) -> FloatArray:
        """Return a column of logits for each estimator."""
        return np.column_stack([estimator.compute_logits(features) for estimator in self.estimators.values()])

    def predict_probabilities(self, features: FloatArray, max_logits: ArrayLike = np.inf) -> FloatArray:
        """Return a probability for each row of `features`, with each estimator's logit capped at `max_logits`."""
        logits = np.minimum(self.compute_estimator_logits(features), np.reshape(max_logits, (-1, 1)))
        return sigmoid(self.logit_scale * VOTING_RULES[self.voting_rule](logits))


def sigmoid(logits: FloatArray) -> FloatArray:
    return (1 + np.tanh(logits / 2)) / 2


@kernel
def _sum_kernel_values(points: FloatArray, vectors: FloatArray, weights: FloatArray) -> FloatArray:
    # Not a matrix product, whose rounding would depend on the number of rows.
    sums = np.zeros(len(points))
    for row in range(len(points)):
        distances = np.zeros(len(weights))
        for column in range(len(vectors)):
            value = points[row, column]
            for vector in range(len(weights)):
                difference = value - vectors[column, vector]
                distances[vector] += difference * difference
        for vector in range(len(weights)):
            sums[row] += weights[vector] * math.exp(-distances[vector])
    return sums
