"""`evaluate`: accuracy, confidence interval, calibration and a paired test against a baseline."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.stats import binomtest

from edusim.paraphrase.model import Model, resolve_model
from edusim.segmenter.evaluate import PrecisionRecall
from edusim.storage.model_directory import ModelNameOrPath
from edusim.text.pairs import validate_labelled_pairs, validate_threshold
from edusim.types import FloatArray, IntArray


@dataclass(frozen=True, slots=True)
class PairedTest:
    """McNemar's exact test, on the pairs that exactly one of two models predicts correctly.

    Attributes:
        accuracy: The baseline's accuracy.
        only_model_right: The number of pairs that only the model predicts correctly.
        only_baseline_right: The number of pairs that only the baseline predicts correctly.
        p_value: The two-sided p-value.

    Example:
        >>> PairedTest.from_predictions(np.array([1, 1]), np.array([0, 0]), np.array([1, 1])).p_value
        0.5
    """

    accuracy: float
    only_model_right: int
    only_baseline_right: int
    p_value: float

    @classmethod
    def from_predictions(cls, predicted: IntArray, baseline: IntArray, labels: IntArray) -> PairedTest:
        """Run the test on the `predicted` and `baseline` labels, given the true `labels`."""
        correct, baseline_correct = predicted == labels, baseline == labels
        wins, losses = int((correct & ~baseline_correct).sum()), int((baseline_correct & ~correct).sum())
        p_value = float(binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0
        return cls(float(baseline_correct.mean()), wins, losses, p_value)

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON representation, whose keys are a stable format."""
        return {
            "accuracy": self.accuracy,
            "only_model_right": self.only_model_right,
            "only_baseline_right": self.only_baseline_right,
            "p_value": self.p_value,
        }


@dataclass(frozen=True, slots=True)
class Evaluation:
    """A model's scores on labeled pairs, as fractions.

    Attributes:
        pairs: The number of pairs.
        trained_on: The number of those that were in the model's training data.
        accuracy: The fraction of correct predictions.
        interval: Wilson's 95% interval for the accuracy.
        precision: The precision of the paraphrase class.
        recall: The recall of the paraphrase class.
        f1: The harmonic mean of `precision` and `recall`.
        calibration_error: The expected calibration error over ten bins.
        baseline: The paired test against the baseline, if there is one.
        probabilities: The model's probability for each pair.

    Example:
        >>> evaluate([("She left.", "She left.")], [1]).recall
        1.0
    """

    pairs: int
    trained_on: int
    accuracy: float
    interval: tuple[float, float]
    precision: float
    recall: float
    f1: float
    calibration_error: float
    baseline: PairedTest | None
    probabilities: FloatArray = field(repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON representation, whose keys are a stable format."""
        return {
            "pairs": self.pairs,
            "trained_on": self.trained_on,
            "accuracy": self.accuracy,
            "interval": self.interval,
            "precision": self.precision,
            "recall": self.recall,
            "f1": self.f1,
            "calibration_error": self.calibration_error,
            "baseline": self.baseline.to_dict() if self.baseline else None,
        }


def evaluate(
    pairs: Iterable[Any],
    labels: Iterable[Any],
    model: Model | ModelNameOrPath = "meaning",
    baseline: Model | ModelNameOrPath | None = None,
    threshold: float = 0.5,
) -> Evaluation:
    """Score a model on labeled pairs, and optionally test it against a baseline.

    Args:
        pairs: Pairs of texts, or a data frame with two text columns.
        labels: A label for each pair: 1/0, true/false or yes/no.
        model: A model, a bundled model's name, or the directory of a saved model.
        baseline: A second model for McNemar's test, which uses the threshold 0.5.
        threshold: The probability that a paraphrase must exceed.

    Returns:
        The scores.

    Raises:
        InputError: A pair, a label or `threshold` is invalid.
        ModelError: A model is missing or damaged.

    Example:
        >>> evaluate([("She left.", "She went away."), ("It costs $5.", "It costs $50.")], ["yes", "no"]).accuracy
        1.0
    """
    model, baseline = resolve_model(model), None if baseline is None else resolve_model(baseline)
    pairs, targets = validate_labelled_pairs(pairs, labels, model.features.text_limit)
    threshold = validate_threshold(threshold)
    probabilities = model.predict_proba(pairs)[:, 1]
    predicted = (probabilities > threshold).astype(np.int64)
    correct_count = int((predicted == targets).sum())
    low, high = binomtest(correct_count, len(targets)).proportion_ci(method="wilson")
    score = PrecisionRecall.from_masks(predicted, targets)
    return Evaluation(
        len(targets),
        model.count_trained_on(pairs),
        correct_count / len(targets),
        (float(low), float(high)),
        score.precision,
        score.recall,
        score.f1,
        compute_calibration_error(probabilities, targets),
        None if baseline is None else PairedTest.from_predictions(predicted, baseline.predict(pairs), targets),
        probabilities,
    )


def compute_calibration_bins(probabilities: FloatArray, labels: IntArray) -> tuple[FloatArray, FloatArray, IntArray]:
    """Return the mean probability, fraction of paraphrases and pair count of each non-empty bin of width 0.1."""
    bins = np.minimum(probabilities * 10, 9).astype(np.int64)
    counts = np.bincount(bins)
    means, fractions = (
        np.bincount(bins, values)[counts > 0] / counts[counts > 0] for values in (probabilities, labels)
    )
    return means, fractions, counts[counts > 0]


def compute_calibration_error(probabilities: FloatArray, labels: IntArray) -> float:
    """Return the expected calibration error of `probabilities`, over ten bins."""
    means, fractions, counts = compute_calibration_bins(probabilities, labels)
    return float(np.average(np.abs(means - fractions), weights=counts))
