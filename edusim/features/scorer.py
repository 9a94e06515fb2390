"""`SimilarityScorer`: the dispatch from metrics to similarities, for the Python API and the command line."""

import functools
from collections.abc import Sequence

import numpy as np

from edusim.analysis import AnalyzedText
from edusim.features.edu_similarity import CustomMetric
from edusim.features.extractor import FeatureExtractor, compute_metric_rows, map_batches
from edusim.features.feature_set import FeatureSet, get_metric_name
from edusim.text.pairs import Pair, normalize_pair
from edusim.types import FloatArray

_build_feature_set_cached = functools.cache(FeatureSet.from_names)


class SimilarityScorer:
    """Scores pairs under `metrics` at `level`. Results have a row for each of `names` and a column for each pair."""

    def __init__(self, metrics: Sequence[str | CustomMetric], level: str) -> None:
        is_named = all(isinstance(value, str) for value in (*metrics, level))
        self.features = (_build_feature_set_cached if is_named else FeatureSet.from_names)(tuple(metrics), (level,))
        self.names = list(map(get_metric_name, self.features.metrics))

    def score_pairs(self, pairs: Sequence[Pair]) -> FloatArray:
        """Score the validated `pairs` in parallel batches."""

        def score_batch(batch: Sequence[Pair]) -> FloatArray:
            analyze_text = FeatureExtractor(self.features).analyze_text
            return self.score_analyzed_pairs(
                [(analyze_text(a), analyze_text(b)) for a, b in map(normalize_pair, batch)]
            )

        return np.hstack([np.empty((len(self.names), 0)), *map_batches(score_batch, pairs, self.features)])

    def score_analyzed_pairs(self, pairs: Sequence[tuple[AnalyzedText, AnalyzedText]]) -> FloatArray:
        """Score one non-empty batch of normalized `pairs`. Every similarity is computed here."""
        return compute_metric_rows(self.features, pairs).T[list(self.features.similarity_columns.values())]
