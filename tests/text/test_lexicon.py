import os
import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.stem.porter import PorterStemmer

from edusim.errors import InputError
from edusim.text.arrays import RaggedArray
from edusim.text.lexicon import Lexicon, hash_strings, load_bundled_lexicon
from edusim.text.stemmer import stem_word
from edusim.training.wordnet import build_lexicon

ENDINGS = "s es ies ied ed eed ing y ly li al alli ation ion iz e l ful ness ent ment ic at bl logi biliti ous"
porter = PorterStemmer()


def get_synsets(word, **options):
    lexicon = load_bundled_lexicon()
    return set(lexicon.get_synsets(lexicon.find_word_rows(hash_strings([word])), **options).values.tolist())


@given(st.text("abeiostlyyw'é", max_size=6), st.sampled_from(["", *ENDINGS.split()]))
def test_stems_match_nltk(root, middle):
    for word in (root + middle + ending for ending in ["", *ENDINGS.split()]):
        assert stem_word(word) == porter.stem(word)


def test_stems_match_nltk_on_pan_vocabulary(corpora):
    words = sorted(set((corpora / "pan" / "pan-train_s1.txt").read_text("utf-8").lower().split()))
    assert list(map(stem_word, words)) == list(map(porter.stem, words))


@pytest.mark.parametrize(
    ("word", "lemma"),
    [("went", "go"), ("mice", "mouse"), ("was", "be"), ("has", "have"), ("cities", "city"), ("qzx", "qzx")],
)
def test_lemmatize_returns_most_frequent_lemma(word, lemma):
    assert load_bundled_lexicon().lemmatize_hashes(hash_strings([word])) == hash_strings([lemma])


def test_inflected_synonyms_share_a_synset():
    assert get_synsets("cars") & get_synsets("automobile")
    assert not get_synsets("cars") & get_synsets("banana")
    assert not get_synsets("qzx")


def test_exact_spelling_excludes_inflections():
    assert get_synsets("car", exact_spelling=True) == get_synsets("cars")
    assert not get_synsets("cars", exact_spelling=True)


def test_lexicon_round_trips_through_artifacts_and_pickle():
    artifacts = load_bundled_lexicon().to_artifacts()
    assert pickle.loads(pickle.dumps(Lexicon.from_artifacts(artifacts))).to_artifacts() == artifacts


def test_bundled_lexicon_matches_wordnet_build():
    source = Path(os.environ.get("WNSEARCHDIR", "/usr/share/wordnet"))
    if not (source / "data.noun").is_file():
        pytest.skip("needs WordNet 3.0: install wordnet-base, or set WNSEARCHDIR to its dict directory")
    assert build_lexicon(source).to_artifacts() == load_bundled_lexicon().to_artifacts()


def test_build_lexicon_reports_missing_wordnet_file(tmp_path):
    with pytest.raises(InputError, match=r"data\.noun: no such file"):
        build_lexicon(tmp_path)


def test_take_rows_preserves_order_and_maps_minus_one_to_empty_row():
    offsets, values = RaggedArray.from_lengths(np.array([2, 0, 1]), np.array([5, 6, 7])).take_rows(
        np.array([2, -1, 0, 1])
    )
    assert (offsets.tolist(), values.tolist()) == ([0, 1, 1, 3, 3], [7, 5, 6])
