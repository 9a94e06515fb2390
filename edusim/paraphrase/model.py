"""The paraphrase `Model`: prediction, comparison, saving and loading."""

import functools
import json
import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from edusim.features.edu_similarity import CustomMetric
from edusim.features.extractor import FeatureExtractor, map_batches
from edusim.features.feature_set import FeatureSet
from edusim.paraphrase import serialization
from edusim.paraphrase.classifier import VotingEnsemble
from edusim.paraphrase.decision import DecisionSettings, DocumentFindings, Predictor
from edusim.paraphrase.explain import Comparison, Explainer
from edusim.storage.model_directory import (
    Artifacts,
    ModelNameOrPath,
    read_model_directory,
    resolve_model_directory,
    write_model_directory,
)
from edusim.text.pairs import Pair, TextInput, hash_pairs, validate_pair, validate_pairs, validate_threshold
from edusim.types import FloatArray, IntArray, UInt64Array

MODEL_KIND = "paraphrase"

_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Predicts whether pairs of texts are paraphrases, in the sense of its `question`. It is thread-safe.

    Attributes:
        question: The question that its training labels answer.
        features: The features that its classifier reads.
        classifier: Its SVMs and their voting rule.
        training_hashes: A hash of each pair that the classifier was trained on.
        cross_validated_accuracy: The classifier's accuracy on held-out folds of its training pairs.
        settings: The constants of its decision rules.

    Example:
        >>> load("meaning").predict([("She left because it rained.", "As it was raining, she went away.")])
        array([1])
    """

    question: str
    features: FeatureSet
    classifier: VotingEnsemble
    training_hashes: UInt64Array
    cross_validated_accuracy: float
    settings: DecisionSettings

    def __repr__(self) -> str:
        return f"<Model: {self.question} {self.classifier.voting_rule} over {len(self.features.names)} features>"

    @property
    def is_strict(self) -> bool:
        """Whether one differing sentence, number or literal rejects a pair."""
        return self.settings.is_strict

    def predict(self, pairs: Iterable[Any], threshold: float = 0.5) -> IntArray:
        """Predict the label of each pair.

        Args:
            pairs: Pairs of texts, or a data frame with two text columns. A text may be a list of EDUs.
            threshold: The probability that a paraphrase must exceed.

        Returns:
            1 for each paraphrase and 0 for each other pair.

        Raises:
            InputError: A text is empty or too long, or `threshold` is not between 0 and 1.
        """
        threshold = validate_threshold(threshold)
        return (self.predict_proba(pairs)[:, 1] > threshold).astype(np.int64)

    def predict_proba(self, pairs: Iterable[Any]) -> FloatArray:
        """Predict the probabilities of both labels. A pair in an unsupported language is no paraphrase.

        Args:
            pairs: As for `predict`.

        Returns:
            A row for each pair, with the probabilities of label 0 and of label 1.

        Raises:
            InputError: A text is empty or too long.
        """
        probabilities = self.probabilities(pairs)
        if count := np.isnan(probabilities).sum():
            message = "Pairs in another script or language, or without words, get probability 0: %d of %d."
            _log.warning(message, count, len(probabilities))
        probabilities = np.nan_to_num(probabilities)
        return np.column_stack([1 - probabilities, probabilities])

    def probabilities(self, pairs: Iterable[Any]) -> FloatArray:
        """Predict the probability that each pair is a paraphrase.

        Args:
            pairs: As for `predict`.

        Returns:
            A probability for each pair, or NaN for a pair in an unsupported language.

        Raises:
            InputError: A text is empty or too long.
        """
        return self.predict_validated(validate_pairs(pairs, self.features.text_limit))

    def compare(self, a: TextInput, b: TextInput, threshold: float = 0.5) -> Comparison:
        """Predict and explain one pair.

        Args:
            a: A text, or a list of its EDUs.
            b: The other text.
            threshold: The probability that a paraphrase must exceed.

        Returns:
            The prediction with its differences, EDU alignment and scores.

        Raises:
            InputError: A text is empty or too long, or `threshold` is not between 0 and 1.
        """
        return self.compare_validated([validate_pair(a, b, self.features.text_limit)], validate_threshold(threshold))[0]

    def compare_all(self, pairs: Iterable[Any], threshold: float = 0.5) -> list[Comparison]:
        """Predict and explain many pairs, in parallel.

        Args:
            pairs: As for `predict`.
            threshold: The probability that a paraphrase must exceed.

        Returns:
            The result of `compare` for each pair.

        Raises:
            InputError: A text is empty or too long, or `threshold` is not between 0 and 1.
        """
        compare_batch = functools.partial(self.compare_validated, threshold=validate_threshold(threshold))
        batches = map_batches(compare_batch, validate_pairs(pairs, self.features.text_limit), self.features)
        return [comparison for batch in batches for comparison in batch]

    def count_trained_on(self, pairs: Iterable[Any]) -> int:
        """Count the pairs that the classifier or the cross-encoder was trained on, in either order.

        Args:
            pairs: As for `predict`.

        Returns:
            The number of those pairs.
        """
        hashes = hash_pairs(validate_pairs(pairs, self.features.text_limit))
        return int(
            (np.isin(hashes, self.training_hashes) | np.isin(hashes, self.features.encoder_training_hashes)).sum()
        )

    def save(self, directory: ModelNameOrPath) -> None:
        """Save the model atomically, with everything that it needs except custom metrics.

        Args:
            directory: A new or empty directory, or that of an earlier paraphrase model.

        Raises:
            ModelError: The directory contains something else.
        """
        feature_config, feature_artifacts = serialization.serialize_features(self.features)
        ensemble_config, arrays = serialization.serialize_ensemble(self.classifier)
        config = {"question": self.question, "cross_validated_accuracy": self.cross_validated_accuracy}
        config |= feature_config | ensemble_config | serialization.serialize_settings(self.settings)
        artifacts = {
            "model.json": json.dumps(config, indent=2).encode(),
            "classifier.safetensors": safetensors.numpy.save({**arrays, "training_keys": self.training_hashes}),
        }
        write_model_directory(directory, MODEL_KIND, {**artifacts, **feature_artifacts})

    def predict_validated(self, pairs: Sequence[Pair], min_meaning_logit: float | None = None) -> FloatArray:
        """Return `probabilities` of validated `pairs`, with the prefilter if there is a `min_meaning_logit`."""

        def predict_batch(batch: Sequence[Pair]) -> list[float]:
            extractor = FeatureExtractor(self.features)
            predictor = Predictor(extractor, self.classifier, self.settings, min_meaning_logit=min_meaning_logit)
            return [prediction.probability for prediction in predictor.predict_pairs(batch)]

        return np.concatenate([[], *map_batches(predict_batch, pairs, self.features)])

    def compare_validated(
        self, pairs: Sequence[Pair], threshold: float, document: DocumentFindings | None = None
    ) -> list[Comparison]:
        """Compare one batch of validated `pairs`. `document` applies to each of them."""
        document = document or DocumentFindings()
        extractor = FeatureExtractor(self.features, is_markup_parsed=document.is_markup_parsed)
        predictor = Predictor(extractor, self.classifier, self.settings, document)
        comparisons = [
            Explainer(prediction, extractor, self.settings).build_comparison(self.question, threshold)
            for prediction in predictor.predict_pairs(pairs, always_predict_groups=True)
        ]
        extractor.encoded_pairs.clear()  # The comparisons keep the extractor, and need only its analyses.
        return comparisons


def load(model: ModelNameOrPath = "meaning", metrics: Sequence[CustomMetric] = ()) -> Model:
    """Load a bundled or saved paraphrase model.

    Args:
        model: "meaning", "reuse", "paper", or the directory of a saved model.
        metrics: The custom metric functions that the model was trained with; a saved model contains no code.

    Returns:
        The model. A bundled one is loaded only once.

    Raises:
        ModelError: The model is missing or damaged, or one of its custom metrics is not in `metrics`.

    Example:
        >>> load("reuse").question
        'Was one text rewritten from the other?'
    """
    directory, is_bundled = resolve_model_directory(model, MODEL_KIND)
    if is_bundled:
        return _load_bundled_model(directory)
    return read_model_directory(directory, MODEL_KIND, functools.partial(_build_model, custom_metrics=metrics))


def resolve_model(model: Model | ModelNameOrPath) -> Model:
    """Return `model` if it is a `Model`, and otherwise load it by name or path."""
    return model if isinstance(model, Model) else load(model)


def compare(
    a: TextInput, b: TextInput, model: Model | ModelNameOrPath = "meaning", threshold: float = 0.5
) -> Comparison:
    """Predict whether two texts are paraphrases, and explain where they agree and differ.

    Args:
        a: A text, or a list of its EDUs.
        b: The other text.
        model: A model, a bundled model's name, or the directory of a saved model.
        threshold: The probability that a paraphrase must exceed.

    Returns:
        The prediction with its differences, EDU alignment and scores.

    Raises:
        InputError: A text is empty or too long, or `threshold` is not between 0 and 1.
        ModelError: The model is missing or damaged.

    Example:
        >>> compare("Peter usually goes to the cinema.", "Peter never goes to the cinema.").is_paraphrase
        False
    """
    return resolve_model(model).compare(a, b, threshold)


@functools.cache
def _load_bundled_model(directory: Path) -> Model:
    return read_model_directory(directory, MODEL_KIND, _build_model)


def _build_model(artifacts: Artifacts, custom_metrics: Sequence[CustomMetric] = ()) -> Model:
    config = serialization.FORMAT_1_CONSTANTS | json.loads(artifacts["model.json"])
    arrays = safetensors.numpy.load(artifacts["classifier.safetensors"])
    features = serialization.deserialize_features(config, artifacts, custom_metrics)
    classifier = serialization.deserialize_ensemble(config, arrays, len(features.columns))
    accuracy, settings = config["cross_validated_accuracy"], serialization.deserialize_settings(config)
    return Model(config["question"], features, classifier, arrays["training_keys"], accuracy, settings)
