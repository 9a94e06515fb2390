import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edusim.metrics import METRICS
from edusim.text.tokens import Tokens

WORDS = ["the", "cat", "cats", "big", "large", "died", "passed", "away", "gave", "up", "quit", "é", "."]
texts = st.lists(st.sampled_from(WORDS), max_size=12).map(" ".join)
parametrize_metrics = pytest.mark.parametrize("metric", METRICS.values(), ids=METRICS)


def compute_similarity(metric, tokens, hypotheses, references):
    return metric.as_similarity(metric.scores(tokens, hypotheses, references), tokens, hypotheses, references)


def test_registry_lists_metrics_in_order():
    assert " ".join(METRICS) == "bleu nist ter terp meteor badger maxsim sepia chrf cmeteor"
    assert METRICS["bleu"].columns == ("bleu1", "bleu2", "bleu3", "bleu4")
    assert METRICS["ter"].columns == ("ter",)


@parametrize_metrics
@given(texts, texts, st.lists(texts, max_size=4))
def test_similarity_is_in_unit_interval_and_independent_of_batch(parse_texts, metric, a, b, extra_texts):
    single_pair, batch = parse_texts([a, b]), parse_texts([*extra_texts, b, a, *extra_texts])
    units = np.arange(len(batch))
    pairs, index = (units, np.roll(units, 1)), len(extra_texts) + 1
    actual = compute_similarity(metric, single_pair, [0], [1])[0]
    assert ((actual >= 0) & (actual <= 1)).all()
    assert actual.tolist() == compute_similarity(metric, batch, *pairs)[index].tolist()
    assert metric.scores(single_pair, [0], [1])[0].tolist() == metric.scores(batch, *pairs)[index].tolist()


@parametrize_metrics
@pytest.mark.parametrize("text", ["", "yes", "no no", "she left", "the cat sat on the mat ."])
def test_equal_words_have_similarity_1_regardless_of_parse(parse_texts, metric, text):
    assert (compute_similarity(metric, parse_texts([text, text + " "]), [0], [1]) == 1).all()


@parametrize_metrics
def test_reference_against_itself_gets_perfect_score(parse_texts, metric):
    if metric.perfect_score is not None:
        tokens = parse_texts(["yes", "she left", "the cat sat on the mat ."])
        assert metric.scores(tokens, [0, 1, 2], [0, 1, 2]) == pytest.approx(metric.perfect_score)


@parametrize_metrics
def test_empty_unit_has_similarity_0(parse_texts, metric):
    assert (compute_similarity(metric, parse_texts(["", "she left"]), [0, 1], [1, 0]) == 0).all()


@parametrize_metrics
def test_shared_word_raises_similarity_of_short_texts(metric):
    tokens = Tokens.from_words(["yes", "yes", "sir", "ah"], [0, 1, 3], [1, 3, 4], [0, 0, 1, 2], [-1, -1, 1, -1])
    shared = compute_similarity(metric, tokens, [0, 1], [1, 0]).mean(axis=0)
    assert (compute_similarity(metric, tokens, [0, 2], [2, 0]) == 0).all()
    assert ((shared > 0) & (shared < 1)).all()


@parametrize_metrics
def test_empty_pair_list_returns_no_rows(parse_texts, metric):
    assert compute_similarity(metric, parse_texts(["yes"]), [], []).shape == (0, len(metric.columns))


@parametrize_metrics
def test_long_repetitive_texts_finish_within_time_limit(parse_texts, metric):
    varied = [f"w{i * i % 997}" for i in range(3000)]
    swapped = [varied[i ^ 1 if i % 100 < 2 else i] for i in range(3000)]
    tokens = parse_texts(
        ["a b " * 150, "b a a " * 100, "a b " * 1000, "b a a " * 700, *map(" ".join, (varied, swapped))]
    )
    metric.scores(tokens, [0], [1])  # Compiling is not timed.
    start = time.process_time()
    assert np.isfinite(compute_similarity(metric, tokens, [0, 1, 2, 4, 0, 4], [1, 0, 3, 5, 4, 0])).all()
    assert time.process_time() - start < 10
