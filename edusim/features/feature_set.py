"""`FeatureSet`: which features a model has, and the names of their columns. `extractor` computes them."""

import functools
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from edusim.errors import InputError
from edusim.features.cross_encoder import SYMMETRIC_LOGIT_NAMES, CrossEncoder, ExitBounds
from edusim.features.edu_similarity import LEVELS, CustomMetric
from edusim.metrics import METRICS, Metric, get_metric
from edusim.segmenter.model import Segmenter
from edusim.text.lexicon import Lexicon
from edusim.text.pairs import ALIGNED_TEXT_LIMIT, WHOLE_TEXT_LIMIT, TextLimit
from edusim.types import UInt64Array
from edusim.validation import to_list

ALL_METRICS = tuple(METRICS)
ENCODER_LEVEL = "encoder"  # The metric and the level of the cross-encoder's columns, which come last.
# A directed value gives three symmetric columns: the mean, minimum and maximum of its two directions.
_DIRECTION_SUFFIXES = ("", "_low", "_high")


class Feature(NamedTuple):
    name: str
    metric: str
    level: str
    is_mean: bool


@dataclass(frozen=True, eq=False)
class FeatureSet:
    """Each of `metrics` at each of `levels`, followed by the logits of `cross_encoder` if there is one.

    A `segmenter` or `lexicon` of None is the bundled one, which is loaded only if it is needed. `mismatch_logit`
    is the value of the meaning column for a pair in which an exact rule finds a mismatch. `exit_bounds` lets the
    cross-encoder stop early on a pair that it is sure of.
    """

    metrics: tuple[Metric | CustomMetric, ...]
    levels: tuple[str, ...]
    segmenter: Segmenter | None = None
    lexicon: Lexicon | None = None
    cross_encoder: CrossEncoder | None = None
    mismatch_logit: float = -10.0
    exit_bounds: ExitBounds = ()

    @classmethod
    def from_names(cls, metrics: Any, levels: Any = LEVELS, segmenter: Segmenter | None = None) -> FeatureSet:
        """Validate a caller's `metrics` and `levels`, each a single item or a list."""
        metrics = [metrics] if isinstance(metrics, str) or callable(metrics) else to_list("metrics", metrics)
        levels = [levels] if isinstance(levels, str) else to_list("levels", levels)
        if not metrics or not levels:
            raise InputError("metrics or levels is empty. Specify at least one metric and one level.")
        if unknown := [level for level in levels if level not in LEVELS]:
            raise InputError(f"Unknown level {unknown[0]!r}. Choose {' or '.join(LEVELS)}.")
        metrics = tuple(dict.fromkeys(metric if callable(metric) else get_metric(metric) for metric in metrics))
        names = list(map(get_metric_name, metrics))
        if duplicates := [name for name in names if names.count(name) > 1]:
            raise InputError(f"Two metrics are named {duplicates[0]}. Give each function a distinct __name__.")
        return cls(metrics, tuple(dict.fromkeys(levels)), segmenter)

    @functools.cached_property
    def columns(self) -> list[Feature]:
        metric_columns = [
            Feature(f"{name}_{level}{suffix}", get_metric_name(metric), level, not suffix)
            for level in self.levels
            for metric in self.metrics
            for name in _get_value_names(metric)
            for suffix in _DIRECTION_SUFFIXES
        ]
        logit_names = SYMMETRIC_LOGIT_NAMES if self.cross_encoder else ()
        return metric_columns + [
            Feature(f"encoder_{name}", ENCODER_LEVEL, ENCODER_LEVEL, False) for name in logit_names
        ]

    @functools.cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @functools.cached_property
    def similarity_columns(self) -> dict[str, int]:
        """The column of each metric's symmetric similarity at each level, under a name such as "meteor_edu"."""
        return {
            f"{get_metric_name(metric)}_{level}": self.names.index(f"{_get_value_names(metric)[-1]}_{level}")
            for metric in self.metrics
            for level in self.levels
        }

    @property
    def has_custom_metric(self) -> bool:
        return not all(isinstance(metric, Metric) for metric in self.metrics)

    @property
    def overlap_column(self) -> int | None:
        """The column that is 0 if the texts share no content word, provided that all features are lexical."""
        name, is_lexical = "cmeteor_sentence_high", not (self.cross_encoder or self.has_custom_metric)
        return self.names.index(name) if is_lexical and name in self.names else None

    @property
    def encoder_training_hashes(self) -> UInt64Array:
        return self.cross_encoder.training_hashes if self.cross_encoder else np.zeros(0, np.uint64)

    @property
    def text_limit(self) -> TextLimit:
        return ALIGNED_TEXT_LIMIT if self.cross_encoder else WHOLE_TEXT_LIMIT


def get_metric_name(metric: Metric | CustomMetric) -> str:
    return metric.name if isinstance(metric, Metric) else getattr(metric, "__name__", type(metric).__name__)


def _get_value_names(metric: Metric | CustomMetric) -> list[str]:
    """Return names in the order of `BestMatchGrid.compute_directed_values`; the last is the main similarity."""
    if not isinstance(metric, Metric):
        return [get_metric_name(metric)]
    return [*(f"{column}_raw" for column in metric.columns if metric.is_unbounded), *metric.columns]
