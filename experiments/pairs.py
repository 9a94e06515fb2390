"""Feature matrices of the pair corpora, for the other experiments. Each sentence is parsed once per process."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from edusim.corpora.pairs import load_pairs
from edusim.features.edu_similarity import LEVELS
from edusim.features.extractor import compute_features
from edusim.features.feature_set import ALL_METRICS, FeatureSet
from edusim.paraphrase.classifier import VotingEnsemble
from edusim.paraphrase.train import build_estimator_weights, generate_unrelated_pairs, train_ensemble
from edusim.segmenter.model import Segmentation, Segmenter, load_bundled_segmenter
from edusim.text.pairs import Pair, Text
from edusim.types import FloatArray, IntArray


class _CachingSegmenter(Segmenter):
    def segment_sentences(self, sentences: Sequence[Sequence[str]]) -> list[Segmentation]:
        return [_segment_cached(tuple(words)) for words in sentences]


@functools.cache
def _segment_cached(words: tuple[str, ...]) -> Segmentation:
    return load_bundled_segmenter().segment_sentences([words])[0]


_BUNDLED = load_bundled_segmenter()
SEGMENTER = _CachingSegmenter(_BUNDLED.encoder, _BUNDLED.crf, _BUNDLED.reranker, _BUNDLED.training_hashes)
FEATURES = FeatureSet.from_names(ALL_METRICS, segmenter=SEGMENTER)


@dataclass(frozen=True, eq=False)
class FeatureCorpus:
    """Train and test features. `train` ends with the generated unrelated pairs, which have no `train_labels`."""

    train: FloatArray
    train_labels: IntArray
    test: FloatArray
    test_labels: IntArray
    test_pairs: list[tuple[str, str]]

    def fit(self, estimator_weights: dict[str, FloatArray], rule: str = "svm") -> VotingEnsemble:
        return train_ensemble(self.train, self.train_labels, estimator_weights, rule, None, FEATURES.overlap_column)[0]

    def predict(self, ensemble: VotingEnsemble, rule: str | None = None) -> IntArray:
        ensemble = replace(ensemble, voting_rule=rule or ensemble.voting_rule)
        return (ensemble.predict_probabilities(self.test) > 0.5).astype(int)

    def compute_accuracy(self, predictions: IntArray) -> float:
        return float((predictions == self.test_labels).mean())


@functools.cache
def load_corpus(name: str, segment_text: Callable[[str], Text] = str) -> FeatureCorpus:
    """Compute the features of the corpus `name`. `segment_text` returns a text's EDUs, or the text unchanged."""
    train, test = (load_pairs(name, split=split, default_split=split, labelled=True) for split in ("train", "test"))

    def compute_rows(pairs: Sequence[Pair]) -> FloatArray:
        return compute_features(FEATURES, [(segment_text(a), segment_text(b)) for a, b in pairs])

    train_values = compute_rows([*train.pairs, *generate_unrelated_pairs(train.pairs)])
    return FeatureCorpus(
        train_values, np.array(train.labels), compute_rows(test.pairs), np.array(test.labels), test.pairs
    )


def build_column_weights(metrics: Sequence[str] = ALL_METRICS, levels: Sequence[str] = LEVELS) -> FloatArray:
    """Return the feature weights of an SVM that uses only the columns of `metrics` at `levels`."""
    is_selected = [column.metric in metrics and column.level in levels for column in FEATURES.columns]
    return build_estimator_weights(FEATURES.columns, "svm")["all"] * is_selected


@functools.cache
def train_classifier(name: str, rule: str) -> VotingEnsemble:
    """Train the same ensemble as `edusim train-pi NAME --classifier RULE`."""
    return load_corpus(name).fit(build_estimator_weights(FEATURES.columns, rule), rule)
