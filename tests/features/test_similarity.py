import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import edusim
from edusim.errors import InputError
from edusim.metrics import METRICS

A, B = "She left because it rained.", "As it rained, she left."
TEXTS = st.lists(st.sampled_from("she left went because it rained the , . ! 7 é".split()), min_size=1, max_size=12).map(
    " ".join
)
LEVELS = st.sampled_from(["edu", "sentence"])


def compute_precision(hypothesis, reference):
    return np.isin(hypothesis.split(), reference.split()).mean()


def test_edu_similarity_is_the_length_weighted_mean_of_best_matches():
    a, b = ["a b c", "d"], ["a b", "x c d"]
    forward, backward = 3 / 4 * 2 / 3 + 1 / 4 * 1, 2 / 5 * 1 + 3 / 5 * 1 / 3
    assert edusim.similarity([a], [b], compute_precision) == pytest.approx([(forward + backward) / 2])
    assert edusim.similarity([a], [b], compute_precision, "sentence") == pytest.approx([(1 + 4 / 5) / 2])


def test_best_match_under_an_error_rate_is_the_minimum():
    features = edusim.PairFeatures(["ter"], ["edu"])
    row = features.transform([(["a b c d"], ["a b c x", "y y y y"])])[0]
    values = dict(zip(features.get_feature_names_out(), row, strict=True))
    assert (values["ter_raw_edu_low"], values["ter_raw_edu_high"]) == (25, 62.5)
    assert values["ter_edu"] == (0.75 + 0.375) / 2


@given(TEXTS, TEXTS, st.sampled_from(list(METRICS)), LEVELS)
def test_similarity_is_symmetric_within_bounds_and_one_for_the_same_text(a, b, metric, level):
    forward, backward, same = edusim.similarity([a, b, a], [b, a, f" {a}\n"], metric, level)
    assert 0 <= forward == backward == edusim.similarity(a, b, metric, level) <= 1
    assert same == 1


@pytest.mark.parametrize("metric", METRICS)
def test_unrelated_words_score_low(metric):
    assert edusim.similarity("cats", "money", metric) < 0.3


def test_reordered_clauses_score_higher_at_edu_level():
    a, b = "she left because it rained", "because it rained she left"
    assert edusim.similarity(a, b, "bleu") == 1 > edusim.similarity(a, b, "bleu", "sentence")


def test_result_of_segment_is_accepted_as_a_text():
    assert edusim.similarity(edusim.segment(A), B) == edusim.similarity(A, B)


def test_one_text_is_scored_against_each_text_of_a_list_in_either_order():
    texts = [B, A, "Go home.", B]
    expected = [edusim.similarity(A, text) for text in texts]
    assert edusim.similarity(A, texts).tolist() == edusim.similarity(pd.Series(texts), A).tolist() == expected
    assert edusim.similarity(edusim.segment(A), iter(texts)).tolist() == expected
    assert edusim.similarity(A, []).shape == (0,)


@pytest.mark.parametrize("create_frame", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("columns", [{"x": [A, A], "y": [B, A]}, {"id": [1, 2], "text_b": [B, A], "text_a": [A, A]}])
def test_data_frame_is_scored_row_by_row(create_frame, columns):
    assert edusim.similarity(create_frame(columns)).tolist() == [edusim.similarity(A, B), 1]


@pytest.mark.parametrize("texts", [(A, B), (A, [B, A]), ([A, A], [B, A]), ([(A, B)],), ([], [])])
def test_list_of_metrics_returns_a_dict_by_lower_case_name(texts):
    scores = edusim.similarity(*texts, metric=["TER", compute_precision, "Bleu", "ter"])
    assert list(scores) == ["ter", "compute_precision", "bleu"]
    for result, metric in zip(scores.values(), ["ter", compute_precision, "BLEU"], strict=True):
        expected = edusim.similarity(*texts, metric=metric)
        assert type(result) is type(expected)
        assert np.array_equal(result, expected)
    assert list(edusim.similarity(*texts, metric=["ter"])) == ["ter"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((A, " "), "the second text is empty"),
        ((None, B), "the first text is missing"),
        (([A, A], [B]), "a has 2 and b has 1"),
        (([A, ""], [B, B]), r"pairs\[1\]: the first text is empty"),
        ((A,), "the second text is missing"),
        (([A, B],), "is not a pair of texts"),
        ((A, [B, " "]), r"b\[1\] is empty"),
        (([A], " "), "b is empty"),
        ((pd.DataFrame({"x": [A], "y": [A], "z": [A]}),), "has the columns x, y, z"),
        ((pa.table({"x": [A], "y": [A]}), B), "a is a table with 2 columns"),
        ((pd.DataFrame({"x": [A, None], "y": [A, B]}),), r"pairs\[1\]: the first text is missing"),
        ((A, B, []), "at least one metric"),
        (([["a", ""]], [B]), "empty EDU"),
        (("a " * 5001, B), "limit of 5,000 words"),
        (([["go"] * 1001], [B]), "over 1,000 EDUs"),
        ((A, B, "blue"), "no metric 'blue'"),
        ((A, B, "bleu", "word"), "Unknown level 'word'"),
        ((A, B, lambda a, b: float("nan")), "one finite number"),
    ],
)
def test_invalid_input_raises_a_specific_error(arguments, message):
    with pytest.raises(InputError, match=message):
        edusim.similarity(*arguments)
