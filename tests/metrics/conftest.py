import functools
import random
from pathlib import Path

import numpy as np
import pytest

from edusim.metrics import METRICS
from edusim.text.lexicon import hash_strings, load_bundled_lexicon
from edusim.text.tokens import Tokens
from experiments.peers import WORDNET, nltk_wordnet


@pytest.fixture(scope="session")
def pan(corpora):
    """Return every 25th hypothesis and reference of PAN train, which is sorted by label."""
    paths = [corpora / "pan" / f"pan-train_s{side}.txt" for side in (1, 2)]
    return [path.read_text("utf-8").rstrip("\n").split("\n")[::25] for path in paths]


@pytest.fixture(scope="session")
def wordnet():
    if not Path(WORDNET, "data.noun").is_file():
        pytest.skip("needs WordNet 3.0: install wordnet-base, or set WNSEARCHDIR to its dict directory")
    return nltk_wordnet()


@pytest.fixture(scope="session")
def parse_texts():
    """Return a function that builds `Tokens` from texts, with pseudo-random tags and heads seeded by each text."""

    def parse_texts(texts):
        words, starts, tags, heads = [], [], [], []
        for text in texts:
            text_words, rng = text.lower().split(), random.Random(text)
            starts.append(len(words))
            tags += [len(word) % 4 if rng.random() < 0.8 else 4 for word in text_words]
            heads += [len(words) + max(0, i - rng.randint(1, 3)) if i else -1 for i in range(len(text_words))]
            words += text_words
        return Tokens.from_words(words, starts, [*starts[1:], len(words)], tags, heads)

    return parse_texts


@pytest.fixture(scope="session")
def score_texts(parse_texts):
    """Return a function that computes a metric's last column on texts that `parse_texts` has tokenized."""

    def score_texts(name, hypotheses, references):
        indices = np.arange(len(hypotheses))
        return METRICS[name].scores(parse_texts([*hypotheses, *references]), indices, indices + len(indices))[:, -1]

    return score_texts


@pytest.fixture(scope="session")
def look_up_word():
    """Return a function that gives one word's lemma hash and set of synset ids, independently of any batch."""
    lexicon = load_bundled_lexicon()

    @functools.cache
    def look_up_word(word):
        hashes = hash_strings([word])
        synsets = lexicon.get_synsets(lexicon.find_word_rows(hashes))
        return lexicon.lemmatize_hashes(hashes).item(), set(synsets.values.tolist())

    return look_up_word
