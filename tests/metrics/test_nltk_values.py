import random

import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from nltk.translate.meteor_score import meteor_score
from nltk.translate.nist_score import sentence_nist

from edusim.metrics import METRICS, score

WORDS = "the The cat cats big large bigger went go goes travel car auto is as a dying die us usa , .".split()
tokenize_text = sacrebleu.BLEU().tokenizer


def generate_texts(min_size):
    """Return a strategy for texts of at least `min_size` words, some of which span several bit blocks."""
    sizes = st.integers(min_size, 12) | st.integers(55, 130)
    return st.builds(lambda size, seed: " ".join(random.Random(seed).choices(WORDS, k=size)), sizes, st.integers())


def build_nltk_arguments(hypothesis, reference):
    return [tokenize_text(reference).split()], tokenize_text(hypothesis).split()


def test_nist_on_pan_matches_nltk(pan):
    pairs = [pair for pair in zip(*pan, strict=True) if len(pair[0].split()) >= 5]
    expected = [sentence_nist(*build_nltk_arguments(*pair)) for pair in pairs]
    assert score("nist", *zip(*pairs, strict=True)) == pytest.approx(expected, abs=1e-9)


@given(generate_texts(1), generate_texts(1))
def test_each_nist_order_matches_nltk_up_to_hypothesis_length(hypothesis, reference):
    nist, length = METRICS["nist"], len(hypothesis.split())
    expected = [sentence_nist(*build_nltk_arguments(hypothesis, reference), n=min(n, length)) for n in range(1, 6)]
    assert nist.scores(nist.tokenize_texts([hypothesis, reference]), [0], [1])[0] == pytest.approx(expected, abs=1e-9)


def test_meteor_on_pan_matches_nltk(pan, wordnet):
    expected = [meteor_score(*build_nltk_arguments(*pair), wordnet=wordnet) for pair in zip(*pan, strict=True)]
    assert score("meteor", *pan) == pytest.approx(expected, abs=1e-9)


@given(generate_texts(0), generate_texts(0))
def test_meteor_aligns_words_stems_and_synonyms_like_nltk(wordnet, hypothesis, reference):
    expected = meteor_score(*build_nltk_arguments(hypothesis, reference), wordnet=wordnet)
    assert score("meteor", [hypothesis], [reference]) == pytest.approx([expected], abs=1e-9)


def test_synset_counts_match_nltk(pan, wordnet, look_up_word):
    for word in {word for text in pan[0] for word in tokenize_text(text).lower().split()}:
        assert len(look_up_word(word)[1]) == len(set(wordnet.synsets(word))), word
