"""scikit-learn estimators whose X is a list of pairs of texts."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from edusim.errors import InputError
from edusim.features.cross_encoder import load_bundled_cross_encoder
from edusim.features.edu_similarity import LEVELS, CustomMetric
from edusim.features.extractor import compute_features
from edusim.features.feature_set import ALL_METRICS, FeatureSet
from edusim.paraphrase.explain import Comparison
from edusim.paraphrase.model import Model
from edusim.paraphrase.train import DEFAULT_QUESTION, train_model
from edusim.segmenter.model import Segmenter, resolve_segmenter
from edusim.storage.model_directory import ModelNameOrPath
from edusim.text.pairs import TextInput, validate_labelled_pairs, validate_labels, validate_pairs
from edusim.types import AnyArray, FloatArray, IntArray
from edusim.validation import to_list

FEATURE_SETS = {"full": True, "paper": False}  # Whether the set has the cross-encoder's logits beside the metrics.


class _PairEstimator(BaseEstimator):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        return tags


class PairFeatures(TransformerMixin, _PairEstimator):
    """A stateless transformer from pairs of texts to their similarities under each metric, at each level.

    Args:
        metrics: Metric names, or functions of a hypothesis and a reference that are higher for similar texts.
        levels: "sentence", "edu" or both.
        segmenter: A segmenter or its directory; None is the bundled one.
        encoder: Whether to append the cross-encoder's logits.

    Example:
        >>> PairFeatures(["meteor"], ["sentence"]).fit_transform([("She left.", "She left.")])
        array([[1., 1., 1.]])
    """

    def __init__(
        self,
        metrics: Sequence[str | CustomMetric] = ALL_METRICS,
        levels: Sequence[str] = LEVELS,
        segmenter: Segmenter | ModelNameOrPath | None = None,
        encoder: bool = False,
    ) -> None:
        self.metrics = metrics
        self.levels = levels
        self.segmenter = segmenter
        self.encoder = encoder

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags

    def fit(self, X: Iterable[Any], y: Any = None) -> Self:
        """Validate the parameters; there is nothing to learn.

        Args:
            X: Ignored.
            y: Ignored.

        Returns:
            This transformer.
        """
        self.build_feature_set()
        return self

    def transform(self, X: Iterable[Any]) -> FloatArray:
        """Compute the features of each pair.

        Args:
            X: Pairs of texts, or a data frame with two text columns.

        Returns:
            A row for each pair, with the columns of `get_feature_names_out`.
        """
        features = self.build_feature_set()
        return compute_features(features, validate_pairs(X, features.text_limit))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Return the names of the columns of `transform`.

        Args:
            input_features: Ignored.

        Returns:
            An array of strings.
        """
        return np.array(self.build_feature_set().names, object)

    def build_feature_set(self) -> FeatureSet:
        """Return the `FeatureSet` that the constructor's parameters specify."""
        segmenter = None if self.segmenter is None else resolve_segmenter(self.segmenter)
        features = FeatureSet.from_names(self.metrics, self.levels, segmenter)
        return replace(features, cross_encoder=load_bundled_cross_encoder()) if self.encoder else features


class ParaphraseClassifier(ClassifierMixin, _PairEstimator):
    """A classifier of pairs of texts. `fit` creates `model_`, the `Model` that makes the predictions.

    Args:
        features: "full", "paper" or a `PairFeatures`.
        classifier: "svm" for one SVM, "vote" for the majority of seven, or "confident" for the most confident one.
        C: The SVMs' penalty for errors. If it is None, cross-validation chooses it.
        question: The question that the labels answer.
        strict: Whether to decide sentence by sentence, and reject a pair for one differing sentence, number or literal.

    Example:
        >>> pairs = [("She left.", "She went away."), ("It rained.", "Rain fell."), ("Go.", "Stay."), ("Yes.", "No.")]
        >>> ParaphraseClassifier().fit(pairs, [1, 1, 0, 0]).predict([("He left.", "He left.")])
        array([1])
    """

    model_: Model

    def __init__(
        self,
        features: str | PairFeatures = "full",
        classifier: str = "svm",
        C: float | None = None,
        question: str = DEFAULT_QUESTION,
        strict: bool = False,
    ) -> None:
        self.features = features
        self.classifier = classifier
        self.C = C
        self.question = question
        self.strict = strict

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def fit(self, X: Iterable[Any], y: Iterable[Any]) -> Self:
        """Train and calibrate the SVMs.

        Args:
            X: Pairs of texts, or a data frame with two text columns.
            y: A label for each pair: 1/0, true/false or yes/no.

        Returns:
            This classifier.

        Raises:
            InputError: A pair, label or parameter is invalid, or a class has fewer than two pairs.
        """
        raw_labels = to_list("labels", y)
        features = self._build_feature_set()
        pairs, labels = validate_labelled_pairs(X, raw_labels, features.text_limit)
        self.model_ = train_model(pairs, labels, features, self.classifier, self.C, self.question, self.strict)
        self._spellings = _select_spellings(np.asarray(raw_labels), labels)
        self.classes_ = np.sort(self._spellings)  # scikit-learn's scorers require sorted classes.
        return self

    def predict(self, X: Iterable[Any]) -> AnyArray:
        """Predict the label of each pair.

        Args:
            X: Pairs of texts, or a data frame with two text columns.

        Returns:
            Labels, spelled as in the training data.
        """
        predictions = self._get_model().predict(X)
        return self._spellings[predictions]

    def predict_proba(self, X: Iterable[Any]) -> FloatArray:
        """Predict the probabilities of both labels.

        Args:
            X: Pairs of texts, or a data frame with two text columns.

        Returns:
            A row for each pair, with a column for each of the sorted `classes_`: "Yes" precedes "no".
        """
        return self._get_model().predict_proba(X)[:, self._spellings.argsort()]

    def score(self, X: Iterable[Any], y: Iterable[Any], sample_weight: Any = None) -> float:
        """Compute the accuracy.

        Args:
            X: Pairs of texts, or a data frame with two text columns.
            y: A label for each pair: 1/0, true/false or yes/no.
            sample_weight: A weight for each pair.

        Returns:
            The fraction of correct predictions.
        """
        return float(accuracy_score(validate_labels(y), self._get_model().predict(X), sample_weight=sample_weight))

    def compare(self, a: TextInput, b: TextInput) -> Comparison:
        """Predict and explain one pair.

        Args:
            a: A text, or a list of its EDUs.
            b: The other text.

        Returns:
            The result of `Model.compare`.
        """
        return self._get_model().compare(a, b)

    def save(self, directory: ModelNameOrPath) -> None:
        """Save `model_`, for `edusim.load`.

        Args:
            directory: A new or empty directory, or that of an earlier paraphrase model.
        """
        self._get_model().save(directory)

    def _get_model(self) -> Model:
        check_is_fitted(self)
        return self.model_

    def _build_feature_set(self) -> FeatureSet:
        if isinstance(self.features, PairFeatures):
            return self.features.build_feature_set()
        if not isinstance(self.features, str) or self.features not in FEATURE_SETS:
            raise InputError(
                f"Unknown feature set {self.features!r}. Choose {', '.join(FEATURE_SETS)}, or pass a PairFeatures."
            )
        return PairFeatures(encoder=FEATURE_SETS[self.features]).build_feature_set()


def _select_spellings(raw_labels: AnyArray, labels: IntArray) -> AnyArray:
    """Return the most frequent value of `raw_labels` for label 0, and that for label 1."""
    unique_counts = [np.unique_counts(raw_labels[labels == label]) for label in (0, 1)]
    spellings = np.array([values[counts.argmax()] for values, counts in unique_counts])
    if (raw_labels != spellings[labels]).any():
        logging.getLogger(__name__).warning(
            "The labels spell one class in several ways (%s), and `predict` returns only %s. `score` allows "
            "for that, but scikit-learn's scorers do not: use one spelling for each class with them.",
            np.unique(raw_labels).tolist(),
            spellings.tolist(),
        )
    return spellings
