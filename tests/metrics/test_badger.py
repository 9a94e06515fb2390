import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edusim.metrics import score

texts = st.lists(st.text("abé😀\x00", min_size=1, max_size=4), min_size=1, max_size=25).map(" ".join)


def compute_compressed_size(*texts):
    byte_strings = ["".join(word + " " for word in text.lower().split()).encode() for text in texts]
    rotations = sorted(((data * 7)[i : i + 6], data[i - 1]) for data in byte_strings for i in range(len(data)))
    return len(list(itertools.groupby(last for _, last in rotations)))


def compute_expected_badger(a, b):
    smaller, larger = sorted([compute_compressed_size(a), compute_compressed_size(b)])
    return max(0, 1 - (compute_compressed_size(a, b) - smaller) / larger)


def test_badger_on_pan_matches_naive_transform(pan, score_texts):
    assert score_texts("badger", *pan) == pytest.approx(list(map(compute_expected_badger, *pan, strict=True)))


@given(texts, texts)
def test_badger_is_symmetric_and_matches_naive_transform(score_texts, a, b):
    assert score_texts("badger", [a, b], [b, a]) == pytest.approx([compute_expected_badger(a, b)] * 2)


def test_reordered_text_scores_higher_than_unrelated_text():
    hypotheses = ["because it rained, she left the garden", "prices fell sharply on Monday morning"]
    reordered, unrelated = score("badger", hypotheses, ["she left the garden because it rained"] * 2)
    assert reordered > 0.7 > 0.3 > unrelated
