import itertools
import tracemalloc
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import edusim
from edusim import analysis
from edusim.errors import InputError
from edusim.features import matrix
from edusim.metrics import METRICS
from edusim.segmenter.model import Segmenter

# These include texts that are equal after normalization, and hyphenation whose spelling depends on the other text.
TEXTS = [
    "She left because it rained.",
    " She left  because it rained.\n",
    "As it rained, she left. Nobody stayed.",
    "It costs 0.50 euros at the café.",
    "It costs 0.5 euros at the cafe\u0301.",
    "They re-\nsign today.",
    "They re-sign today.",
    "They resign today.",
    ["she left", "because it rained"],
]
TEXT_LISTS = st.lists(st.sampled_from(TEXTS), max_size=7)


@pytest.fixture(scope="module", params=["one tile", "several tiles"])
def tile_size(request):
    with pytest.MonkeyPatch.context() as monkeypatch:
        if request.param == "several tiles":
            monkeypatch.setattr(matrix, "_TILE_SIDE_UNITS", 4)
            monkeypatch.setattr(matrix, "_CHUNK_CHARACTERS", 200)
        yield


def compute_pairwise(a, b, metric, level="edu"):
    return edusim.similarity(list(itertools.product(a, b)), metric=metric, level=level).reshape(len(a), len(b))


@settings(max_examples=15)
@given(TEXT_LISTS, st.none() | TEXT_LISTS, st.sampled_from(list(METRICS)), st.sampled_from(["edu", "sentence"]))
def test_matrix_equals_pairwise_similarity(tile_size, a, b, metric, level):
    expected = compute_pairwise(a, a if b is None else b, metric, level)
    assert np.array_equal(edusim.similarity_matrix(a, b, metric, level), expected)


def test_list_of_metrics_returns_a_matrix_for_each(tile_size):
    matrices = edusim.similarity_matrix(TEXTS, metric=["TER", "chrf"])
    assert list(matrices) == ["ter", "chrf"]
    for name, values in matrices.items():
        assert np.array_equal(values, compute_pairwise(TEXTS, TEXTS, name))


@pytest.mark.parametrize("columns", [None, slice(None), slice(2, 5), slice(0, 1)])
def test_each_distinct_text_is_tokenized_and_parsed_once(tile_size, columns, monkeypatch):
    texts, counts = [f"She left because it rained {number} times." for number in (*range(9), 0, 1)], Counter()
    tokenize_words, segment_sentences = analysis.tokenize_words, Segmenter.segment_sentences
    monkeypatch.setattr(analysis, "tokenize_words", lambda text: counts.update([text]) or tokenize_words(text))
    monkeypatch.setattr(
        Segmenter, "segment_sentences", lambda *args: counts.update(args[1]) or segment_sentences(*args)
    )
    edusim.similarity_matrix(texts, columns and texts[columns], ["meteor", "sepia"])
    assert list(counts.values()) == [1] * 18


def test_symmetric_matrix_computes_each_distinct_cell_once(tile_size):
    words, calls = list("abcdefg"), []
    edusim.similarity_matrix(words * 2, metric=lambda *pair: calls.append(pair) or 1, level="sentence")
    # A cell takes one call for each direction, also on the diagonal.
    assert Counter(calls) == {(a, b): 1 + (a == b) for a in words for b in words}


def test_working_memory_does_not_grow_with_the_matrix(monkeypatch):
    monkeypatch.setenv("EDUSIM_THREADS", "1")
    monkeypatch.setattr(matrix, "_TILE_SIDE_UNITS", 32)
    texts = [f"word {number}" for number in range(400)]
    edusim.similarity_matrix(texts[:2], metric="ter", level="sentence")
    tracemalloc.start()
    try:
        result = edusim.similarity_matrix(texts, metric="ter", level="sentence")
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < 2 * result.nbytes


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("A text.",), "a must be a list"),
        ((["Go."], ["Go.", " "]), r"b\[1\] is empty"),
        ((["Go.", None],), r"a\[1\] is missing"),
        ((["Go."] * 10_001,), "100,020,001 values .* the limit is 100,000,000"),
        ((["Go."] * 8_000, None, ["ter", "bleu"]), "8,000 x 8,000 texts x 2 metrics"),
    ],
)
def test_invalid_input_raises_a_specific_error(arguments, message):
    with pytest.raises(InputError, match=message):
        edusim.similarity_matrix(*arguments)
