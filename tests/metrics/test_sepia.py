import math
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edusim.metrics import METRICS
from edusim.text.tokens import Tokens

texts = st.lists(st.sampled_from(["the", "cat", "cats", "went", "go"]), min_size=1, max_size=20).map(" ".join)


def compute_expected_sepia(tokens, look_up_word):
    lemmas = [look_up_word(tokens.vocabulary[word])[0] for word in tokens.ids]
    units = [range(start, end) for start, end in zip(tokens.starts, tokens.ends, strict=True)]
    sides = [
        [(abs(head - i), (lemmas[head], lemmas[i])) for i in unit if (head := int(tokens.heads[i])) in unit]
        for unit in units
    ]
    if not all(sides):
        sides = [[(1, lemmas[i]) for i in unit] for unit in units]
    available_counts, matched_weight = Counter(key for _, key in sides[1]), 0
    for distance, key in sorted(sides[0], reverse=True):
        matched_weight += distance * (available_counts[key] > 0)
        available_counts[key] -= 1
    return (
        min(1, math.exp(1 - len(units[1]) / len(units[0]))) * matched_weight / sum(distance for distance, _ in sides[0])
    )


def test_sepia_on_pan_matches_naive_count(pan, parse_texts, score_texts, look_up_word):
    expected = [compute_expected_sepia(parse_texts(pair), look_up_word) for pair in zip(*pan, strict=True)]
    assert score_texts("sepia", *pan) == pytest.approx(expected)


@given(texts, texts)
def test_sepia_matches_naive_count(parse_texts, score_texts, look_up_word, hypothesis, reference):
    expected = compute_expected_sepia(parse_texts([hypothesis, reference]), look_up_word)
    assert score_texts("sepia", [hypothesis], [reference]) == pytest.approx([expected])


def test_dependency_is_weighted_by_distance_and_counted_only_within_unit():
    words = ["dogs", "often", "bark", "loudly", "dogs", "never", "bark"]
    tokens = Tokens.from_words(words, [0, 0, 4], [4, 3, 7], heads=[2, 2, -1, 2, 6, 6, -1])
    assert METRICS["sepia"].scores(tokens, [0, 1], [2, 2])[:, 0] == pytest.approx([2 / 4, 2 / 3])


def test_single_lemmas_are_compared_when_heads_are_outside_unit():
    tokens = Tokens.from_words(["dogs", "often", "bark", "dogs", "bark"], [0, 3], [2, 5], heads=[2, 2, -1, 4, -1])
    assert METRICS["sepia"].scores(tokens, [0], [1]).item() == 0.5
