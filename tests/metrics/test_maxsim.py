import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from edusim.metrics import METRICS
from edusim.text.tokens import Tokens

WORDS = "the a cat cats big large great went go travel move car auto machine w1 w22 w333".split()
sizes = st.integers(1, 12) | st.integers(55, 130)
texts = st.builds(lambda size, seed: " ".join(random.Random(seed).choices(WORDS, k=size)), sizes, st.integers())


def compute_expected_maxsim(tokens, look_up_word):
    tagged = [(*look_up_word(tokens.vocabulary[word]), tag) for word, tag in zip(tokens.ids, tokens.tags, strict=True)]
    weights = np.array(
        [
            [1 if a[0] == b[0] else (bool(a[1] & b[1]) + int(a[2] == b[2])) / 2 for b in tagged[tokens.ends[0] :]]
            for a in tagged[: tokens.ends[0]]
        ]
    )
    f_means = []
    for n in range(1, min(3, *weights.shape) + 1):
        rows, columns = np.array(weights.shape) - n + 1
        word_weights = np.array([weights[k : k + rows, k : k + columns] for k in range(n)])
        ngrams = word_weights.mean(axis=0) * word_weights.all(axis=0)
        total = ngrams[linear_sum_assignment(ngrams, maximize=True)].sum()
        f_means.append(total / (0.9 * columns + 0.1 * rows))
    return np.mean(f_means)


def test_maxsim_on_pan_matches_scipy_assignment(pan, parse_texts, score_texts, look_up_word):
    expected = [compute_expected_maxsim(parse_texts(pair), look_up_word) for pair in zip(*pan, strict=True)]
    assert score_texts("maxsim", *pan) == pytest.approx(expected)


@given(texts, texts)
def test_maxsim_matches_scipy_assignment(parse_texts, score_texts, look_up_word, hypothesis, reference):
    expected = compute_expected_maxsim(parse_texts([hypothesis, reference]), look_up_word)
    assert score_texts("maxsim", [hypothesis], [reference]) == pytest.approx([expected])


@pytest.mark.parametrize(
    ("words", "tags", "weight"),
    [
        (["went", "goes"], [0, 1], 1),
        (["big", "large"], [0, 0], 1),
        (["big", "large"], [0, 1], 0.5),
        (["big", "green"], [0, 0], 0.5),
        (["big", "green"], [0, 1], 0),
    ],
)
def test_word_pair_weight_depends_on_lemma_tag_and_synonymy(words, tags, weight):
    tokens = Tokens.from_words(words, [0, 1], [1, 2], tags)
    assert METRICS["maxsim"].scores(tokens, [0], [1]).item() == pytest.approx(weight)
