import subprocess
import sys

import numpy as np
import pytest

import edusim
from edusim.corpora.pairs import load_pairs
from edusim.paraphrase.evaluate import PairedTest, compute_calibration_error


@pytest.fixture(scope="module")
def paper_model():
    return edusim.load("paper")


def test_probability_is_independent_of_order_spacing_and_batch(paper_model, labeled_sample):
    pairs = labeled_sample[0]
    batch_probabilities = paper_model.predict_proba(pairs)
    assert (paper_model.predict_proba([(f" {b}\n", a) for a, b in reversed(pairs)])[::-1] == batch_probabilities).all()
    assert [paper_model.compare(*pair).probability for pair in pairs[:9]] == batch_probabilities[:9, 1].tolist()
    assert paper_model.predict([]).shape == (0,)


@pytest.mark.parametrize("text", ["Yes", "?", "It rained.", "Шёл дождь."])
def test_a_text_is_a_paraphrase_of_itself(paper_model, text):
    comparison = paper_model.compare(text, f"{text} ")
    assert (comparison.probability, comparison.differences, set(comparison.scores.values())) == (1, [], {1})


def test_unrelated_texts_are_not_paraphrases(paper_model, labeled_sample):
    texts_a = [a for a, _ in labeled_sample[0]]
    assert paper_model.predict(zip(texts_a, np.roll(texts_a, 11), strict=True)).mean() < 0.1
    short = [
        ("The cat is on the mat.", "The price is on the rise."),
        ("cat", "invoice"),
        ("Yes.", "No."),
        ("Cats sleep.", "Markets fell."),
        ("👍👍👍 !", "👎👎👎 !"),
    ]
    assert not paper_model.predict(short).any()


def test_long_texts_are_classified_correctly(paper_model, labeled_sample):
    paraphrases = [pair for pair, label in zip(*labeled_sample, strict=True) if label]
    a, b = (" ".join(side) for side in zip(*paraphrases, strict=True))
    halves = " ".join(a.split()[:200]), " ".join(b.split()[-200:])
    assert paper_model.predict([(a, b), (a, a.replace("match", "game")), halves]).tolist() == [1, 1, 0]


def test_non_latin_text_is_rejected_unless_identical(paper_model, caplog):
    assert (
        paper_model.predict_proba([("Он пришёл домой вчера вечером.", "Он не пришёл домой вчера вечером.")])[0, 1] == 0
    )
    assert "another script" in caplog.text


def test_comparison_aligns_edus_and_sorts_differences_by_importance():
    a, b = "She left because it rained, although nobody in the room minded.", " As it rained, she left."
    comparison = edusim.compare(a, b, "paper")
    assert [(link.a.text, link.b and link.b.text) for link in comparison.alignment] == [
        ("She left", "she left."),
        ("because it rained,", "As it rained,"),
        ("although nobody in the room minded.", None),
    ]
    assert [difference.kind for difference in comparison.differences] == ["clause", "wording"]
    span = comparison.differences[1].b
    assert b[span.start : span.end] == span.text
    assert comparison.scores["ter_edu"] == edusim.similarity(a, b, "ter")


def test_alignment_contains_every_edu_and_allows_shared_counterparts():
    links = edusim.compare(
        ["He ate bread and drank tea"], ["Birds sang", "he ate bread", "and drank tea"], "paper"
    ).alignment
    assert [(link.a is not None, link.b.text) for link in links] == [
        (False, "Birds sang"),
        (True, "he ate bread"),
        (True, "and drank tea"),
    ]


def test_evaluation_matches_worked_example():
    same, unrelated = ("It rained.", "It rained."), ("Cats sleep.", "Markets fell.")
    result = edusim.evaluate([same] * 4 + [unrelated] * 6, [1, 1, 1, 0, 1, 1, 0, 0, 0, 0], baseline="paper")
    assert (result.accuracy, result.precision, result.recall, result.f1) == pytest.approx((0.7, 0.75, 0.6, 2 / 3))
    assert result.interval == pytest.approx((0.3968, 0.8922), abs=1e-4)
    assert result.baseline == PairedTest(0.7, 0, 0, 1.0)


def test_calibration_error_matches_worked_example():
    probabilities, labels = np.array([0.0, 0.04, 0.5, 0.92, 1.0]), np.array([0, 0, 1, 0, 1])
    assert compute_calibration_error(probabilities, labels) == pytest.approx((2 * 0.02 + 0.5 + 2 * 0.46) / 5)


def test_the_paired_test_counts_only_disagreements():
    predicted, baseline = np.array([1] * 8 + [0, 1, 0]), np.array([0] * 8 + [1, 1, 0])
    test = PairedTest.from_predictions(predicted, baseline, np.ones(11, int))
    assert (test.only_model_right, test.only_baseline_right) == (8, 1)
    assert test.p_value == pytest.approx(2 * (1 + 9) / 2**9)


def test_bundled_model_counts_and_fits_its_training_pairs(corpora, labeled_sample):
    table = load_pairs("pan", split="train", default_split="train", labelled=True)
    result = edusim.evaluate(
        [(b, a) for a, b in table.pairs[::40]] + labeled_sample[0][:1], [*table.labels[::40], 1], "paper"
    )
    assert (result.pairs, result.trained_on) == (251, 250)
    assert result.accuracy > 0.92


def test_prediction_imports_no_heavy_library():
    code = (
        "import sys, edusim; print(*{'numpy'} & set(sys.modules)); edusim.compare('Rain.', 'Wet.');"
        "print(*{'nltk', 'sklearn', 'torch', 'stanza', 'transformers', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b""


@pytest.mark.parametrize(
    ("a", "b", "kind"),
    [
        ("It is -5 degrees.", "It is 5 degrees.", "wording"),
        ("It costs $5.", "It costs €5.", "wording"),
        ("The car stopped.", "The automobile stopped.", "wording"),
        ("She left. He stayed.", "She left. He stayed. He stayed.", "clause"),
    ],
)
def test_symbol_synonym_or_repetition_is_a_difference(a, b, kind):
    assert [difference.kind for difference in edusim.compare(a, b, "paper").differences] == [kind]
