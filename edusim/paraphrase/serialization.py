"""Serialization of a model's feature set, classifier and decision settings. The keys are a stable format."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from edusim.errors import ModelError
from edusim.features.cross_encoder import CrossEncoder
from edusim.features.edu_similarity import LEVELS, CustomMetric
from edusim.features.feature_set import FeatureSet, get_metric_name
from edusim.metrics import METRICS, Metric
from edusim.paraphrase.classifier import SVM, VOTING_RULES, VotingEnsemble
from edusim.paraphrase.decision import DecisionSettings
from edusim.segmenter.model import Segmenter, resolve_segmenter
from edusim.storage.model_directory import Artifacts, get_validated_array
from edusim.text.lexicon import Lexicon, load_bundled_lexicon
from edusim.types import AnyArray, FloatArray

type Config = dict[str, Any]
type Arrays = Mapping[str, AnyArray]

FORMAT_1_CONSTANTS: Config = {
    "mismatch_logit": -10.0,
    "exit_bounds": [],
    "no_overlap_logit": -3.0,
    "split_probability": 0.5,
    "token_threshold": 0.0,
    "token_margin": 1.0,
}
"""The values of the constants that format 1 does not store."""


def serialize_features(features: FeatureSet) -> tuple[Config, Artifacts]:
    metrics = [[get_metric_name(metric), isinstance(metric, Metric)] for metric in features.metrics]
    constants = {"mismatch_logit": features.mismatch_logit, "exit_bounds": features.exit_bounds}
    return {"metrics": metrics, "levels": features.levels, **constants}, {
        **resolve_segmenter(features.segmenter).to_artifacts(),
        **(features.lexicon or load_bundled_lexicon()).to_artifacts(),
        **(features.cross_encoder.artifacts if features.cross_encoder else {}),
    }


def deserialize_features(config: Config, artifacts: Artifacts, custom_metrics: Sequence[CustomMetric]) -> FeatureSet:
    custom = {get_metric_name(metric): metric for metric in custom_metrics}
    if missing := [name for name, is_built_in in config["metrics"] if not is_built_in and name not in custom]:
        raise ModelError(
            "This model was trained with custom metrics. "
            f"Load it in Python, with edusim.load(directory, metrics=[{', '.join(missing)}])."
        )
    if not config["metrics"] or not config["levels"] or not set(config["levels"]) <= set(LEVELS):
        raise ValueError(f"metrics {config['metrics']} or levels {config['levels']} are empty or unknown")
    return FeatureSet(
        tuple(METRICS[name] if is_built_in else custom[name] for name, is_built_in in config["metrics"]),
        tuple(config["levels"]),
        Segmenter.from_artifacts(artifacts),
        Lexicon.from_artifacts(artifacts),
        CrossEncoder(artifacts) if "pairencoder.onnx" in artifacts else None,
        _get_finite_number(config, "mismatch_logit"),
        [(float(low), float(high)) for low, high in config["exit_bounds"]],
    )


def serialize_settings(settings: DecisionSettings) -> Config:
    return {
        "is_strict": settings.is_strict,
        "no_overlap_logit": settings.no_overlap_logit,
        "split_probability": settings.split_probability,
        "token_threshold": settings.token_threshold,
        "token_margin": settings.token_margin,
    }


def deserialize_settings(config: Config) -> DecisionSettings:
    keys = "no_overlap_logit", "split_probability", "token_threshold", "token_margin"
    return DecisionSettings(config["is_strict"], *(_get_finite_number(config, key) for key in keys))


def serialize_ensemble(ensemble: VotingEnsemble) -> tuple[Config, Arrays]:
    config = {
        "rule": ensemble.voting_rule,
        "members": list(ensemble.estimators),
        "sharpness": ensemble.logit_scale,
        "overlap_column": ensemble.overlap_column,
    }
    keys = "columns", "limits", "scales", "vectors", "weights", "bias"
    return config, {
        f"{index}.{key}": np.ascontiguousarray(array)
        for index, svm in enumerate(ensemble.estimators.values())
        for key, array in zip(keys, svm, strict=True)
    }


def deserialize_ensemble(config: Config, arrays: Arrays, feature_count: int) -> VotingEnsemble:
    estimators = {name: _deserialize_svm(arrays, index, feature_count) for index, name in enumerate(config["members"])}
    if config["rule"] not in VOTING_RULES or not estimators or not 0 < config["sharpness"] < math.inf:
        raise ValueError(
            f"rule {config['rule']!r}, members {config['members']} or sharpness {config['sharpness']} is invalid"
        )
    if config["overlap_column"] not in (None, *range(feature_count)):
        raise ValueError(f"overlap_column {config['overlap_column']} is not one of the {feature_count} feature columns")
    return VotingEnsemble(config["rule"], estimators, config["sharpness"], config["overlap_column"])


def _deserialize_svm(arrays: Arrays, index: int, feature_count: int) -> SVM:
    def get_floats(key: str, *shape: int | None) -> FloatArray:
        return get_validated_array(arrays, f"{index}.{key}", np.float64, *shape)

    columns = get_validated_array(arrays, f"{index}.columns", np.int64, None, upper_bound=feature_count)
    width, weights = len(columns), get_floats("weights", None)
    limits, scales = get_floats("limits", 2, width), get_floats("scales", width)
    return SVM(columns, limits, scales, get_floats("vectors", width, len(weights)), weights, get_floats("bias", 1))


def _get_finite_number(config: Config, key: str) -> float:
    if not math.isfinite(config[key]):
        raise ValueError(f"{key} is {config[key]}, which is not finite")
    return float(config[key])
