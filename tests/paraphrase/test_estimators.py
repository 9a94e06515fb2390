import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils import estimator_checks

import edusim
from edusim import PairFeatures, ParaphraseClassifier
from edusim.errors import InputError, ModelError
from edusim.features.cross_encoder import load_bundled_cross_encoder
from edusim.features.extractor import compute_features
from edusim.paraphrase.classifier import VOTING_RULES
from edusim.paraphrase.train import train_ensemble, train_svm
from edusim.text.pairs import hash_pairs

SMALL_FEATURES = PairFeatures(["bleu", "meteor"], ["sentence"])


def compute_word_overlap(hypothesis, reference):
    return len(set(hypothesis.split()) & set(reference.split())) / len(hypothesis.split())


@pytest.fixture(scope="module", params=VOTING_RULES)
def fitted_classifier(request, labeled_sample):
    return ParaphraseClassifier("paper", request.param).fit(*labeled_sample)


def test_classifier_fits_and_its_labels_match_its_probabilities(fitted_classifier, labeled_sample):
    probabilities = fitted_classifier.predict_proba(labeled_sample[0])
    assert probabilities.sum(1) == pytest.approx(1)
    assert (fitted_classifier.predict(labeled_sample[0]) == (probabilities[:, 1] > 0.5)).all()
    assert fitted_classifier.score(*labeled_sample) > 0.85
    assert 0.7 < fitted_classifier.model_.cross_validated_accuracy < 1


def test_saved_or_pickled_model_gives_the_same_probabilities(fitted_classifier, labeled_sample, tmp_path):
    fitted_classifier.save(tmp_path)
    for copy in (edusim.load(tmp_path), pickle.loads(pickle.dumps(fitted_classifier))):
        assert (
            copy.predict_proba(labeled_sample[0][:9]) == fitted_classifier.predict_proba(labeled_sample[0][:9])
        ).all()


def test_label_is_the_majority_vote_of_seven_estimators(labeled_sample):
    model = edusim.load("paper")
    features = compute_features(model.features, labeled_sample[0])
    has_overlap = features[:, [model.features.overlap_column]] > 0
    votes = (model.classifier.compute_estimator_logits(features) > 0) & has_overlap
    assert votes.shape[1] == 7
    assert (model.predict(labeled_sample[0]) == (votes.sum(1) >= 4)).all()


def test_most_confident_estimator_can_override_the_majority():
    logits = np.array([[1.0, 1.0, -3.0]])
    assert (VOTING_RULES["vote"](logits).item(), VOTING_RULES["confident"](logits).item()) == (1, -3)


def test_exported_svm_matches_scikit_learn_margins():
    values = np.random.default_rng(0).normal(size=(80, 3))
    labels = (values.prod(1) > 0).astype(int)
    svm = train_svm(values, labels, np.array([1, 0, 0.5]), 3.0)
    points = values[:, [0, 2]] * svm.scales
    assert svm.compute_logits(values) == pytest.approx(SVC(C=3, gamma=1).fit(points, labels).decision_function(points))


@pytest.mark.parametrize("rule", VOTING_RULES)
def test_probabilities_are_calibrated(rule):
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=1200)
    values = rng.normal(size=(1200, 3)) + labels[:, None] * 0.7
    weights = dict(zip("abc", 1 - np.eye(3), strict=True))
    probabilities = train_ensemble(values[:600], labels[:600], weights, rule)[0].predict_probabilities(values[600:])
    for band in (probabilities < 0.4, probabilities > 0.6):
        assert labels[600:][band].mean() == pytest.approx(probabilities[band].mean(), abs=0.06)


@pytest.mark.parametrize("estimator", [PairFeatures(), ParaphraseClassifier()])
@pytest.mark.parametrize(
    "check", ["parameters_default_constructible", "no_attributes_set_in_init", "get_params_invariance", "set_params"]
)
def test_estimators_follow_scikit_learn_conventions(estimator, check):
    getattr(estimator_checks, f"check_{check}")(type(estimator).__name__, estimator)
    assert clone(estimator).get_params() == estimator.get_params()


def test_grid_search_sets_nested_feature_parameters(labeled_sample):
    grid = {"classifier": ["svm", "vote"], "features__metrics": [["bleu"], ["meteor"]]}
    search = GridSearchCV(ParaphraseClassifier(SMALL_FEATURES, C=1), grid, cv=2, scoring="roc_auc").fit(*labeled_sample)
    assert search.best_score_ > 0.8
    assert len(set(search.cv_results_["mean_test_score"])) > 1


def test_features_work_in_a_pipeline_and_have_names(labeled_sample):
    pipeline = Pipeline(
        [("features", SMALL_FEATURES), ("scale", StandardScaler()), ("model", LogisticRegression())]
    ).fit(np.array(labeled_sample[0]), labeled_sample[1])
    assert pipeline.score(*labeled_sample) > 0.75
    names = list(pipeline[:1].get_feature_names_out())
    column = SMALL_FEATURES.transform(labeled_sample[0])[:, names.index("meteor_sentence")]
    assert (column == edusim.similarity(*zip(*labeled_sample[0], strict=True), level="sentence")).all()
    assert SMALL_FEATURES.transform([]).shape == (0, len(names))


def test_loading_requires_the_custom_metrics(labeled_sample, tmp_path):
    estimator = ParaphraseClassifier(PairFeatures([compute_word_overlap, "bleu"]), "vote").fit(*labeled_sample)
    estimator.save(tmp_path)
    with pytest.raises(ModelError, match=r"metrics=\[compute_word_overlap\]"):
        edusim.load(tmp_path)
    assert edusim.load(tmp_path, [compute_word_overlap]).compare(*labeled_sample[0][0]) == estimator.compare(
        *labeled_sample[0][0]
    )


def test_fit_accepts_four_pairs_with_string_labels(labeled_sample):
    labels = ["yes" if label else "No" for label in labeled_sample[1][:4]]
    assert (
        ParaphraseClassifier(SMALL_FEATURES).fit(labeled_sample[0][:4], labels).score(labeled_sample[0][:4], labels)
        >= 0.75
    )


def test_predict_requires_fit():
    with pytest.raises(NotFittedError):
        ParaphraseClassifier().predict([("a", "b")])


@pytest.mark.parametrize(
    ("settings", "labels", "message"),
    [
        ({}, [1, 1, 1, 1], "both classes"),
        ({}, [1, 0, 1], "pairs has 4 and labels has 3"),
        ({}, [1, 0, 1, "maybe"], r"labels\[3\] is 'maybe'"),
        ({}, [1, 0, 2, 0], r"labels\[2\] is 2"),
        ({"classifier": "tree"}, [1, 0, 1, 0], "Unknown classifier 'tree'"),
        ({"features": "all"}, [1, 0, 1, 0], "Unknown feature set 'all'"),
        ({"features": PairFeatures([lambda a, b: 0, lambda a, b: 1])}, [1, 0, 1, 0], "Two metrics are named"),
        ({"C": 0}, [1, 0, 1, 0], "C is 0"),
    ],
)
def test_invalid_training_input_raises_a_specific_error(labeled_sample, settings, labels, message):
    with pytest.raises(InputError, match=message):
        ParaphraseClassifier(**settings).fit(labeled_sample[0][:4], labels)


@pytest.mark.parametrize("spellings", [("no", "yes"), ("no", "Yes"), ("false", "TRUE"), (False, True)])
def test_scorers_give_the_same_values_for_any_spelling_of_the_labels(labeled_sample, spellings):
    pairs, labels = labeled_sample
    spelled_labels = [spellings[label] for label in labels]
    expected, actual = (
        ParaphraseClassifier(SMALL_FEATURES, C=1).fit(pairs[:60], y[:60]) for y in (labels, spelled_labels)
    )
    for scorer in map(get_scorer, ("accuracy", "roc_auc", "neg_log_loss")):
        expected_score = scorer(expected, pairs[60:], labels[60:])
        assert scorer(actual, pairs[60:], spelled_labels[60:]) == pytest.approx(expected_score)
    assert (actual.classes_[actual.predict_proba(pairs).argmax(axis=1)] == actual.predict(pairs)).all()


def test_prediction_uses_the_most_frequent_spelling_of_a_label(labeled_sample, caplog):
    pairs, labels = labeled_sample
    spelled_labels = [("no", "Yes")[label] for label in labels]
    spelled_labels[0] = spelled_labels[0].upper()
    classifier = ParaphraseClassifier(SMALL_FEATURES, C=1).fit(pairs, spelled_labels)
    assert set(classifier.predict(pairs)) == {"no", "Yes"} and "several ways" in caplog.text
    assert classifier.score(pairs, spelled_labels) == classifier.score(pairs, labels)


def test_encoder_training_pairs_are_skipped_and_counted(labeled_sample, monkeypatch, caplog):
    pairs, labels = labeled_sample
    monkeypatch.setattr(load_bundled_cross_encoder(), "training_hashes", hash_pairs([(b, a) for a, b in pairs[::8]]))
    model = edusim.ParaphraseClassifier().fit(pairs, labels).model_
    assert len(model.training_hashes) == 70 and "10 of 80" in caplog.text
    assert model.count_trained_on(pairs) == 80
