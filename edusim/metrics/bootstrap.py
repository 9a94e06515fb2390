"""Paired bootstrap resampling (Koehn, 2004) of two systems' corpus scores."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from edusim.errors import InputError
from edusim.metrics.scoring import CorpusScore, References, configure_metric, score_systems
from edusim.types import FloatArray

DEFAULT_SAMPLE_COUNT = 1000
DEFAULT_SEED = 12345  # sacrebleu's, so that both draw the same samples.
MAX_SAMPLE_COUNT = 1_000_000


@dataclass(frozen=True, slots=True)
class PairedBootstrap:
    """The comparison of a system with a baseline, as returned by `run_paired_bootstrap`.

    Attributes:
        system: The system's corpus score.
        baseline: The baseline's corpus score.
        difference: `system.score - baseline.score`. For TER and TERp, a negative value favors the system.
        interval: The 95% percentile interval of `difference`.
        p_value: sacrebleu's estimate, which is approximately one-sided, but 1 for systems with equal statistics.
        sample_count: The number of bootstrap samples.
        seed: The seed of the random number generator.

    Example:
        >>> texts = ["The ferry left.", "It rained."]
        >>> result = run_paired_bootstrap("chrf", texts, texts, [["The ferry departed.", "It poured."]])
        >>> result.difference, result.interval, result.p_value
        (0.0, (0.0, 0.0), 1.0)
    """

    system: CorpusScore
    baseline: CorpusScore
    difference: float
    interval: tuple[float, float]
    p_value: float
    sample_count: int
    seed: int

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON representation, whose keys are a stable format."""
        scores = {"system": self.system.to_dict(), "baseline": self.baseline.to_dict(), "difference": self.difference}
        settings = {"sample_count": self.sample_count, "seed": self.seed}
        return {**scores, "interval": list(self.interval), "p_value": self.p_value, **settings}


def run_paired_bootstrap(
    name: str,
    hypotheses: Iterable[str],
    baseline: Iterable[str],
    reference_lists: References,
    *,
    sample_count: int = DEFAULT_SAMPLE_COUNT,
    seed: int = DEFAULT_SEED,
    **options: Any,
) -> PairedBootstrap:
    """Test whether two systems' corpus scores differ, by resampling the same segments for both.

    Args:
        name: The metric, as in `corpus_score`.
        hypotheses: The system's output, one text for each segment.
        baseline: The baseline's output for the same segments.
        reference_lists: The references, as in `corpus_score`.
        sample_count: The number of bootstrap samples, from 1 to 1,000,000.
        seed: A non-negative seed for the random number generator.
        **options: The metric's options, as in `corpus_score`.

    Returns:
        Both corpus scores, and their difference with its 95% interval and p-value.

    Raises:
        InputError: `sample_count` or `seed` is out of range, or `corpus_score` would reject an argument.

    Example:
        >>> references = [f"Ferry {number} left at seven." for number in range(20)]
        >>> result = run_paired_bootstrap("ter", references, ["It left at seven."] * 20, [references])
        >>> result.difference, round(result.p_value, 3)
        (-40.0, 0.001)
    """
    if not isinstance(sample_count, Integral) or not 1 <= sample_count <= MAX_SAMPLE_COUNT:
        raise InputError(f"sample_count cannot be {sample_count!r}. Use an integer from 1 to {MAX_SAMPLE_COUNT:,}.")
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"seed cannot be {seed!r}. Use a non-negative integer.")
    metric, systems = configure_metric(name, options), {"hypotheses": hypotheses, "baseline": baseline}
    (system_score, statistics), (baseline_score, baseline_statistics) = score_systems(metric, systems, reference_lists)
    sums = _resample_sums(np.hstack([statistics, baseline_statistics]), sample_count, seed)
    scores = metric.score_statistics(sums.reshape(2 * sample_count, -1), is_corpus=True)
    differences, difference = scores[::2] - scores[1::2], system_score.score - baseline_score.score
    # The tolerance counts ties, without which two identical systems would differ significantly.
    extreme_count = np.count_nonzero(np.abs(differences) - np.abs(differences).mean() >= abs(difference) - 1e-9)
    interval, p_value = tuple(np.quantile(differences, [0.025, 0.975]).tolist()), (extreme_count + 1) / (len(sums) + 1)
    return PairedBootstrap(system_score, baseline_score, difference, interval, float(p_value), len(sums), int(seed))


def _resample_sums(statistics: FloatArray, sample_count: int, seed: int) -> FloatArray:
    """Return the column sums of each bootstrap sample of the rows of `statistics`, one sample in memory at a time."""
    rng, row_count, columns = np.random.default_rng(seed), len(statistics), statistics.T.copy()
    weights = (np.bincount(rng.integers(row_count, size=row_count), minlength=row_count) for _ in range(sample_count))
    # Not BLAS, whose rounding depends on the thread count and on a column's position.
    return np.array([np.einsum("ij,j->i", columns, sample_weights.astype(float)) for sample_weights in weights])
