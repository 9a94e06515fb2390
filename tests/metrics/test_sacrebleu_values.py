import itertools
import random
import sys

import pytest
import sacrebleu
from hypothesis import example, given
from hypothesis import strategies as st

from edusim.metrics import METRICS, score
from edusim.metrics.tokenizers import tokenize_texts

NAMES = ["bleu", "chrf", "ter"]
FRAGMENTS = [
    *"aAb15.,-'\"&;< \n\t\r\x00\x1c\x85\xa0\u2028\u3000İΣß٣😀\ud800",
    *["the ", "cat ", "-\n", "&quot;", "&amp;", "&amp;lt;", "&gt;", "quot;", "<skipped>", "<ski", "pped>"],
]
unusual_texts = st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join) | st.text(max_size=20)


def assert_scores_match(name, hypotheses, references):
    oracle = getattr(sacrebleu, f"sentence_{name}")
    expected = [oracle(h, [r]).score for h, r in zip(hypotheses, references, strict=True)]
    assert score(name, hypotheses, references) == pytest.approx(expected, abs=1e-9)


def assert_tokens_match(texts):
    tokenize_text, tokens = sacrebleu.BLEU().tokenizer, tokenize_texts(texts, "13a", lowercase=False)
    assert [tokens.get_words(unit) for unit in range(len(texts))] == [tokenize_text(t.rstrip()).split() for t in texts]
    assert len(set(tokens.vocabulary)) == len(tokens.vocabulary)


def test_periods_digits_and_hyphens_are_tokenized_like_13a():
    assert_tokens_match(["".join(text) for text in itertools.product("a1.,- ", repeat=5)])


def test_ascii_and_whitespace_characters_are_tokenized_like_13a():
    characters = [chr(code) for code in range(sys.maxunicode + 1) if code < 256 or chr(code).isspace()]
    assert_tokens_match([f"a{character}b 1{character}2" for character in characters])


@given(st.lists(unusual_texts, max_size=20))
def test_unusual_text_is_tokenized_like_13a(texts):
    assert_tokens_match(texts)


@pytest.mark.parametrize(("name", "stride"), [("bleu", 1), ("chrf", 1), ("ter", 6)])
def test_scores_on_pan_match_sacrebleu(pan, name, stride):
    assert_scores_match(name, *(side[::stride] for side in pan))


@pytest.mark.parametrize("name", NAMES)
@given(unusual_texts, unusual_texts, unusual_texts)
@example("", "", "")
@example("a", "", "")
@example("", "a b", "")
def test_scores_on_unusual_text_match_sacrebleu(name, hypothesis, reference, shared):
    assert_scores_match(name, [hypothesis + shared], [shared + reference])


@pytest.mark.parametrize("name", ["bleu", "chrf"])
@given(st.integers(0, 200), st.integers(0, 200), st.integers())
def test_repeated_ngrams_are_clipped_like_sacrebleu(name, length, reference_length, seed):
    rng = random.Random(seed)
    assert_scores_match(name, *([" ".join(rng.choices("abc", k=k))] for k in (length, reference_length)))


@given(*[st.lists(st.sampled_from("abcd"), max_size=14).map(" ".join)] * 2)
def test_ter_breaks_ties_like_sacrebleu(hypothesis, reference):
    assert_scores_match("ter", [hypothesis], [reference])


@pytest.mark.parametrize(
    ("length", "reference_length", "vocabulary_size"),
    [(1, 130, 9), (2, 150, 9), (3, 160, 4), (130, 2, 5), (20, 90, 30), (90, 20, 30), (40, 40, 3), (66, 70, 90)],
)
def test_ter_beam_and_candidate_limit_match_sacrebleu(length, reference_length, vocabulary_size):
    rng = random.Random(length)
    assert_scores_match(
        "ter", *([" ".join(map(str, rng.choices(range(vocabulary_size), k=k)))] for k in (length, reference_length))
    )


@pytest.mark.parametrize(("size", "distance"), [(10, 12), (11, 12), (3, 50), (3, 51), (30, 30)])
def test_ter_shift_length_and_distance_limits_match_sacrebleu(size, distance):
    words = [f"w{i}" for i in range(70)]
    moved = words[size : size + distance] + words[:size] + words[size + distance :]
    assert_scores_match("ter", [" ".join(moved)], [" ".join(words)])


def test_each_bleu_column_is_cumulative_bleu_of_that_order():
    texts = ["the cat sat on a mat", "the cat", "the cat lay on a mat today"]
    actual = METRICS["bleu"].scores(tokenize_texts(texts, "13a", lowercase=False), [0, 1], [2, 2])
    for order in range(1, 5):
        oracle = sacrebleu.BLEU(max_ngram_order=order, effective_order=True)
        expected = [oracle.sentence_score(text, texts[2:]).score for text in texts[:2]]
        assert actual[:, order - 1] == pytest.approx(expected)
