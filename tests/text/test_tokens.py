import dataclasses

import numpy as np
import pytest

from edusim.text.lexicon import load_bundled_lexicon
from edusim.text.tokens import Tokens


def get_row(ragged, index):
    return ragged.values[ragged.offsets[index] : ragged.offsets[index + 1]].tolist()


def test_overlapping_units_share_word_ids():
    tokens = Tokens.from_words(["she", "left", "she", "said"], [0, 0, 2], [4, 2, 4])
    assert tokens.vocabulary == ["she", "left", "said"]
    assert tokens.ids.tolist() == [0, 1, 0, 2]
    assert tokens.lengths.tolist() == [4, 2, 2]
    assert tokens.get_words(2) == ["she", "said"]


def test_words_are_encoded_as_code_points_and_utf8():
    tokens = Tokens.from_units([["a", "é😀"], [], ["a"]])
    assert [get_row(tokens.characters, position) for position in range(3)] == [[97], [0xE9, 0x1F600], [97]]
    assert bytes(get_row(tokens.utf8, 1)).decode() == "é😀 "


def test_stems_merge_derivations_and_lemmas_merge_irregular_inflections():
    tokens = Tokens.from_units([["connected", "connection", "went", "goes"]])
    assert (tokens.stems[::2] == tokens.stems[1::2]).tolist() == [True, False]
    assert (tokens.lemmas[::2] == tokens.lemmas[1::2]).tolist() == [False, True]


def test_inflected_phrase_shares_synset_with_synonym():
    rows, synsets = Tokens.from_units([["he", "gave", "up"], ["quit"]]).phrases
    assert rows[0, 1] == -1
    assert set(get_row(synsets, rows[1, 1])) & set(get_row(synsets, rows[3, 0]))


def test_custom_lexicon_overrides_bundled_lexicon():
    bundled = load_bundled_lexicon()
    empty_lexicon = dataclasses.replace(bundled, synset_counts=np.zeros_like(bundled.synset_counts))
    assert get_row(Tokens.from_words(["car"], [0], [1]).synsets, 0)
    assert not get_row(Tokens.from_words(["car"], [0], [1], lexicon=empty_lexicon).synsets, 0)


@pytest.mark.parametrize("view", ["characters", "utf8", "stems", "lemmas", "synsets", "stem_synsets", "phrases"])
def test_empty_batch_supports_all_derived_arrays(view):
    assert getattr(Tokens.from_units([[]]), view) is not None
