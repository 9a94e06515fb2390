"""Precision-recall and calibration plots."""

from pathlib import Path

from edusim.errors import InputError
from edusim.io.output import create_figure, escape_control_characters
from edusim.paraphrase.evaluate import compute_calibration_bins
from edusim.segmenter.evaluate import PrecisionRecall
from edusim.types import FloatArray, IntArray


def plot_evaluation_curves(
    probabilities: FloatArray, labels: IntArray, threshold: float, heading: str, path: str | Path
) -> None:
    """Save the precision-recall and calibration plots of `probabilities` against `labels` at `path`."""
    from sklearn.metrics import precision_recall_curve  # Slow to import.

    if not labels.any():
        raise InputError(f"Cannot plot recall in {path}: none of {len(labels):,} pairs has label 1. Add paraphrases.")
    with create_figure(path, (10, 4.6)) as figure:
        figure.suptitle(escape_control_characters(heading), parse_math=False)
        recall_axes, calibration_axes = figure.subplots(1, 2)

        precision, recall, _ = precision_recall_curve(labels, probabilities)
        operating_point = PrecisionRecall.from_masks((probabilities > threshold).astype(int), labels)
        recall_axes.plot(recall, precision, drawstyle="steps-post")
        recall_axes.plot(operating_point.recall, operating_point.precision, "o", label=f"threshold {threshold:g}")
        recall_axes.set(xlabel="recall", ylabel="precision")

        predicted, observed, counts = compute_calibration_bins(probabilities, labels)
        calibration_axes.plot([0, 1], [0, 1], ":", color="gray", label="perfect")
        calibration_axes.plot(predicted, observed, "o-", label="model, with the pairs in each bin")
        for x, y, count in zip(predicted, observed, counts, strict=True):
            calibration_axes.annotate(f"{count:,}", (x, y), (4, -11), textcoords="offset points", fontsize=8)
        calibration_axes.set(xlabel="probability", ylabel="fraction of paraphrases")

        for axes in (recall_axes, calibration_axes):
            axes.set(xlim=(-0.03, 1.06), ylim=(-0.06, 1.03))
            axes.grid(alpha=0.3)
            axes.legend()
