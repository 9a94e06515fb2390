"""Training of the SVMs, and their calibration on held-out folds."""

import functools
import itertools
import logging
import random
from collections.abc import Sequence
from numbers import Real

import numpy as np
from scipy.optimize import minimize
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC

from edusim.errors import InputError
from edusim.features.edu_similarity import LEVELS
from edusim.features.extractor import compute_features
from edusim.features.feature_set import ENCODER_LEVEL, Feature, FeatureSet
from edusim.metrics import METRICS
from edusim.paraphrase.classifier import SVM, VOTING_RULES, VotingEnsemble, sigmoid
from edusim.paraphrase.decision import DecisionSettings
from edusim.paraphrase.model import Model
from edusim.text.pairs import Pair, hash_pairs, join_text
from edusim.threads import parallel_map
from edusim.types import FloatArray, IntArray

PENALTY_GRID = (1.0, 7.0, 50.0)
# By whether there is a cross-encoder; chosen by cross-validation on training pairs. A narrow kernel would flatten
# the encoder's logits.
GAMMAS = {False: 1.5, True: 0.3}
DEFAULT_QUESTION = "Are the two texts paraphrases, as in the training labels?"
BASE_METRICS = ("bleu", "nist", "ter", "terp", "meteor", "badger")
MAX_PAIRS = 100_000  # An SVM's training time is quadratic in this.

_LEVEL_WEIGHTS = {"sentence": 1.0, "edu": 0.5, ENCODER_LEVEL: 1.0}
_FOLD_COUNT = 5
_PAIRS_PER_UNRELATED_PAIR = 16
_MAX_TRUNCATED_WORDS = 15
_MIN_UNSEEN_PER_CLASS = 100

_log = logging.getLogger(__name__)


def train_model(
    pairs: Sequence[Pair],
    labels: IntArray,
    features: FeatureSet,
    rule: str,
    penalty: float | None,
    question: str,
    strict: bool = False,
) -> Model:
    """Train SVMs with the voting rule `rule` on the `features` of `pairs`."""
    _validate_arguments(labels, rule, penalty)
    if strict and not features.cross_encoder:
        raise InputError('A strict model needs the cross-encoder. Train it with the feature set "full".')
    pairs, labels = _drop_encoder_training_pairs(pairs, labels, features)
    values = compute_features(features, [*pairs, *generate_unrelated_pairs(pairs)])
    weights, gamma = build_estimator_weights(features.columns, rule), GAMMAS[bool(features.cross_encoder)]
    ensemble, held_out_logits = train_ensemble(values, labels, weights, rule, penalty, features.overlap_column, gamma)
    accuracy = float(((VOTING_RULES[rule](held_out_logits) > 0) == labels).mean())
    return Model(question, features, ensemble, np.unique(hash_pairs(pairs)), accuracy, DecisionSettings(bool(strict)))


def generate_unrelated_pairs(pairs: Sequence[Pair]) -> list[Pair]:
    """Return negatives that combine texts of different `pairs`; every second one is truncated.

    Corpora contain only hard negatives. Each of PAN's shares several words, so a model that sees no others
    classifies two unrelated texts as a paraphrase.
    """
    rng, unrelated = random.Random(0), list[Pair]()
    for index in range(len(pairs) // _PAIRS_PER_UNRELATED_PAIR):
        a, b = (rng.choice(sorted(map(join_text, pair))).split() for pair in rng.sample(pairs, 2))
        if index % 2:
            word_count = rng.randint(0, _MAX_TRUNCATED_WORDS)
            a, b = (words[:-1][:word_count] + words[-1:] for words in (a, b))  # The last word has the period.
        if a != b:
            unrelated.append((" ".join(a), " ".join(b)))
    return unrelated


def build_estimator_weights(columns: Sequence[Feature], rule: str) -> dict[str, FloatArray]:
    """Return the weight of each of `columns` for each SVM. The last SVM, or the only one, has all columns.

    Each other estimator has every metric on whole texts and one metric on EDUs; with one level, only that metric.
    """
    # A mean is redundant beside the minimum and maximum.
    weights = np.array([0 if column.is_mean else _LEVEL_WEIGHTS[column.level] for column in columns])
    shared = {ENCODER_LEVEL, "sentence"} if {column.level for column in columns} >= set(LEVELS) else {ENCODER_LEVEL}
    voters = {
        f"with {metric}": weights * [column.metric == metric or column.level in shared for column in columns]
        for metric in dict.fromkeys(column.metric for column in columns)
        if rule != "svm" and (metric not in (*METRICS, ENCODER_LEVEL) or metric in BASE_METRICS)
    }
    return voters | {"all": weights}


def train_ensemble(
    values: FloatArray,
    labels: IntArray,
    weights: dict[str, FloatArray],
    rule: str,
    penalty: float | None = None,
    overlap_column: int | None = None,
    gamma: float = GAMMAS[False],
) -> tuple[VotingEnsemble, FloatArray]:
    """Return an ensemble with an SVM for each of `weights`, and each SVM's out-of-fold logit for each labeled row.

    Rows of `values` beyond `labels` are unrelated pairs: the SVMs train on them, but no score includes them.
    Without a `penalty`, all SVMs get the one that is best for the last.
    """
    targets = np.pad(labels, (0, len(values) - len(labels)))
    splitter = StratifiedKFold(min(_FOLD_COUNT, np.bincount(labels).min()), shuffle=True, random_state=0)
    folds = [rows for _, rows in splitter.split(labels, labels)]

    @functools.cache
    def cross_validate(name: str, penalty: float) -> FloatArray:
        def predict_fold(rows: IntArray) -> FloatArray:
            svm = train_svm(np.delete(values, rows, 0), np.delete(targets, rows), weights[name], penalty, gamma)
            return svm.compute_logits(values[rows])

        return np.concatenate(parallel_map(predict_fold, folds))[np.concatenate(folds).argsort()]

    def train_calibrated_svm(name: str) -> tuple[SVM, FloatArray]:
        margins = cross_validate(name, best_penalty)
        slope, intercept = _fit_platt_scaling(margins, labels, prior_slope=2.0, fit_intercept=True)
        svm = train_svm(values, targets, weights[name], best_penalty, gamma)
        return svm._replace(weights=slope * svm.weights, bias=slope * svm.bias + intercept), slope * margins + intercept

    names = list(weights)
    best_penalty = penalty or max(PENALTY_GRID, key=lambda c: ((cross_validate(names[-1], c) > 0) == labels).sum())
    svms, columns = zip(*parallel_map(train_calibrated_svm, names, "Training SVMs"), strict=True)
    logits = np.column_stack(columns)
    logit_scale, _ = _fit_platt_scaling(VOTING_RULES[rule](logits), labels, prior_slope=1.0, fit_intercept=False)
    if overlap_column is not None:
        lacks_overlap = values[: len(labels), overlap_column] == 0
        logits[lacks_overlap] = logits[lacks_overlap].clip(max=DecisionSettings().no_overlap_logit)
    return VotingEnsemble(rule, dict(zip(names, svms, strict=True)), logit_scale, overlap_column), logits


def train_svm(
    values: FloatArray, labels: IntArray, weights: FloatArray, penalty: float, gamma: float = GAMMAS[False]
) -> SVM:
    """Train an uncalibrated SVM on the standardized columns of `values` that have non-zero `weights`."""
    columns = np.flatnonzero(weights)
    points = values[:, columns]
    deviations = points.std(0)
    scales = weights[columns] * np.sqrt(gamma / (weights @ weights)) / np.where(deviations > 1e-9, deviations, 1)
    svc = SVC(C=penalty, gamma=1.0).fit(points * scales, labels)
    limits, vectors = np.array([points.min(0), points.max(0)]), np.ascontiguousarray(svc.support_vectors_.T)
    return SVM(columns, limits, scales, vectors, svc.dual_coef_[0], svc.intercept_)


def _drop_encoder_training_pairs(
    pairs: Sequence[Pair], labels: IntArray, features: FeatureSet
) -> tuple[Sequence[Pair], IntArray]:
    """Drop the cross-encoder's training pairs if enough remain: on those, an SVM would overestimate its accuracy."""
    is_unseen = ~np.isin(hash_pairs(pairs), features.encoder_training_hashes)
    if is_unseen.all():
        return pairs, labels
    if np.bincount(labels[is_unseen], minlength=2).min() < min(
        _MIN_UNSEEN_PER_CLASS, np.bincount(labels).min() / 2 + 1
    ):
        _log.warning("The cross-encoder was trained on many of these pairs, so the model will be overconfident.")
        return pairs, labels
    _log.warning("Skipped pairs that the cross-encoder was trained on: %d of %d.", (~is_unseen).sum(), len(pairs))
    return list(itertools.compress(pairs, is_unseen)), labels[is_unseen]


def _fit_platt_scaling(
    margins: FloatArray, labels: IntArray, *, prior_slope: float, fit_intercept: bool
) -> tuple[float, float]:
    """Return the slope and intercept that map `margins` to logits. A weak prior stabilizes them on few pairs."""
    inputs, prior = np.column_stack([margins, np.full(len(margins), float(fit_intercept))]), np.array([prior_slope, 0])

    def compute_loss(weights: FloatArray) -> tuple[float, FloatArray]:
        logits, deviation = inputs @ weights, weights - prior
        loss = (np.logaddexp(0, logits) - labels * logits).sum() + deviation @ deviation / 2
        return loss, (sigmoid(logits) - labels) @ inputs + deviation

    slope, intercept = minimize(compute_loss, prior, jac=True, bounds=[(0.05, None), (None, None)]).x
    return float(slope), float(intercept)


def _validate_arguments(labels: IntArray, rule: str, penalty: float | None) -> None:
    if not isinstance(rule, str) or rule not in VOTING_RULES:
        raise InputError(f"Unknown classifier {rule!r}. Choose one of: {', '.join(VOTING_RULES)}.")
    if penalty is not None and not (isinstance(penalty, Real) and 0 < penalty < np.inf):
        raise InputError(f"C is {penalty!r}. Specify a positive number.")
    if len(labels) > MAX_PAIRS:
        raise InputError(f"There are {len(labels):,} pairs, over the limit of {MAX_PAIRS:,}. Train on a sample.")
    negative_count, positive_count = np.bincount(labels, minlength=2)
    if min(negative_count, positive_count) < 2:
        raise InputError(
            f"Training needs both classes, with at least two pairs each, but {positive_count:,} are labelled 1 "
            f"and {negative_count:,} are labelled 0. Add pairs of the smaller class."
        )
