"""Batches of word sequences as integer ids: the input of the metrics."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from edusim.text.arrays import RaggedArray, assign_ids
from edusim.text.lexicon import MAX_PHRASE_WORDS, Lexicon, combine_hashes, hash_strings, load_bundled_lexicon
from edusim.text.stemmer import stem_word
from edusim.text.tokenizer import is_content_word
from edusim.types import BoolArray, Int32Array, IntArray, UInt64Array


class Phrases(NamedTuple):
    """The words and phrases of a batch that may have synonyms."""

    rows: Int32Array
    """`rows[p, n - 1]` is the row in `synsets` of the n words from position p, or -1."""
    synsets: RaggedArray
    """The rows of the vocabulary come first, so a word's row is its id."""


@dataclass(eq=False, repr=False)
class Tokens:
    """A batch of word sequences (units), in which unit u is `ids[starts[u]:ends[u]]`.

    Units may overlap: a text and its EDUs share words. The derived arrays are computed on first use, and their ids
    are valid only within the batch.

    Attributes:
        vocabulary: The distinct words, indexed by id.
        ids: The word id at each position.
        starts: The first position of each unit.
        ends: The position after the last word of each unit.

    Example:
        >>> tokens = Tokens.from_units([["she", "left"], ["she", "stayed"]])
        >>> tokens.vocabulary, tokens.ids.tolist()
        (['she', 'left', 'stayed'], [0, 1, 0, 2])
    """

    vocabulary: Sequence[str]
    ids: Int32Array
    starts: IntArray
    ends: IntArray
    tags: Int32Array | None = None
    """Each word's part of speech, as an index into `edusim.syntax.labels.POS_TAGS`."""
    heads: Int32Array | None = None
    """The position in `ids` of each word's head; -1 for a root."""
    lexicon: Lexicon | None = None
    """The lexicon; None selects the bundled one, which is loaded on first use."""

    @classmethod
    def from_words(
        cls,
        words: Sequence[str],
        starts: ArrayLike,
        ends: ArrayLike,
        tags: ArrayLike | None = None,
        heads: ArrayLike | None = None,
        lexicon: Lexicon | None = None,
    ) -> Tokens:
        """Create a batch from a flat list of words and the bounds of its units.

        Args:
            words: The words of all units.
            starts: The index in `words` at which each unit starts.
            ends: The index in `words` at which each unit ends, exclusive.
            tags: The part of speech of each word, as an index into `edusim.syntax.labels.POS_TAGS`.
            heads: The index in `words` of each word's head, or -1 for a root.
            lexicon: The source of lemmas and synsets. Defaults to the bundled lexicon.

        Returns:
            The batch. The arguments are not validated.

        Example:
            >>> Tokens.from_words(["she", "left", "early"], [0, 1], [3, 3]).get_words(1)
            ['left', 'early']
        """
        flat = cls.from_units([words])
        tag_ids, head_indices = (None if values is None else np.array(values, np.int32) for values in (tags, heads))
        bounds = np.array(starts, np.int64), np.array(ends, np.int64)
        return cls(flat.vocabulary, flat.ids, *bounds, tag_ids, head_indices, lexicon)

    @classmethod
    def from_units(cls, units: Iterable[Iterable[str]]) -> Tokens:
        """Create a batch of non-overlapping units.

        Args:
            units: The words of each unit.

        Returns:
            The batch, without tags or heads.

        Example:
            >>> Tokens.from_units([["she", "left"], ["he", "left"]]).ids.tolist()
            [0, 1, 2, 1]
        """
        word_ids: defaultdict[str, int] = defaultdict(itertools.count().__next__)
        ids: list[int] = []
        bounds = [0]
        for words in units:
            ids += map(word_ids.__getitem__, words)
            bounds.append(len(ids))
        offsets = np.array(bounds, np.int64)
        return cls(list(word_ids), np.fromiter(ids, np.int32, len(ids)), offsets[:-1], offsets[1:])

    def __len__(self) -> int:
        return len(self.starts)

    def get_words(self, unit: int) -> list[str]:
        """Return the words of the unit with index `unit`."""
        return [self.vocabulary[word] for word in self.ids[self.starts[unit] : self.ends[unit]]]

    @cached_property
    def lengths(self) -> IntArray:
        """Return the number of words in each unit."""
        return self.ends - self.starts

    @cached_property
    def characters(self) -> RaggedArray:
        """Return the code points of the word at each position."""
        return self._encode_words(self.vocabulary, "utf-32-le", "<u4")

    @cached_property
    def utf8(self) -> RaggedArray:
        """Return the UTF-8 bytes of the word at each position, followed by a space."""
        return self._encode_words([word + " " for word in self.vocabulary], "utf-8", "u1")

    @cached_property
    def is_content(self) -> BoolArray:
        """Return whether the word at each position is neither a function word nor punctuation."""
        return np.array(list(map(is_content_word, self.vocabulary)), np.bool_)[self.ids]

    @cached_property
    def stems(self) -> Int32Array:
        """Return the stem id at each position."""
        return self._stem_tokens.ids[self.ids]

    @cached_property
    def lemmas(self) -> Int32Array:
        """Return the lemma id at each position."""
        return assign_ids(self._lemma_hashes.view(np.int64))[0][self.ids]

    @cached_property
    def synsets(self) -> RaggedArray:
        """Return the synsets of each vocabulary word. Words that share a synset are synonyms."""
        return self._get_dense_synsets(self._word_rows)

    @cached_property
    def stem_synsets(self) -> list[RaggedArray]:
        """Return, for each stem id, all synsets of the stem, and those that list its exact spelling."""
        rows = self._lexicon.find_word_rows(hash_strings(self._stem_tokens.vocabulary))
        return _renumber_values(self._lexicon.get_synsets(rows), self._lexicon.get_synsets(rows, exact_spelling=True))

    @cached_property
    def phrases(self) -> Phrases:
        """Look up phrases by their lemmas ("gave up" is "give up"). A phrase may extend past the end of a unit."""
        lemmas = self._lemma_hashes[self.ids]
        rows, lexicon_rows = np.full((len(lemmas), MAX_PHRASE_WORDS), -1, np.int32), [self._word_rows]
        rows[:, 0], hashes, row_count = self.ids, lemmas, len(self.vocabulary)
        for length in range(2, MAX_PHRASE_WORDS + 1):
            hashes = combine_hashes([hashes[:-1], lemmas[length - 1 :]])
            phrase_rows = self._lexicon.find_phrase_rows(hashes)
            if len(positions := (phrase_rows >= 0).nonzero()[0]):
                rows[positions, length - 1] = np.arange(row_count, row_count := row_count + len(positions))
                lexicon_rows.append(phrase_rows[positions])
        return Phrases(rows, self._get_dense_synsets(np.concatenate(lexicon_rows)))

    @property
    def _lexicon(self) -> Lexicon:
        return self.lexicon or load_bundled_lexicon()

    @cached_property
    def _word_hashes(self) -> UInt64Array:
        return hash_strings(self.vocabulary)

    @cached_property
    def _word_rows(self) -> IntArray:
        return self._lexicon.find_word_rows(self._word_hashes)

    @cached_property
    def _lemma_hashes(self) -> UInt64Array:
        return self._lexicon.lemmatize_hashes(self._word_hashes)

    @cached_property
    def _stem_tokens(self) -> Tokens:
        return Tokens.from_units([map(stem_word, self.vocabulary)])

    def _get_dense_synsets(self, rows: IntArray) -> RaggedArray:
        return _renumber_values(self._lexicon.get_synsets(rows))[0]

    def _encode_words(self, words: Sequence[str], encoding: str, dtype: str) -> RaggedArray:
        encoded = [word.encode(encoding, "surrogatepass") for word in words]
        codes = np.frombuffer(b"".join(encoded), dtype)
        lengths = np.fromiter(map(len, encoded), np.int64, len(encoded)) // codes.itemsize
        return RaggedArray.from_lengths(lengths, codes).take_rows(self.ids)


def _renumber_values(*arrays: RaggedArray) -> list[RaggedArray]:
    """Replace the values of `arrays` by shared dense ids, so that a table indexed by them stays small."""
    ids, _ = assign_ids(np.concatenate([values for _, values in arrays], dtype=np.int64))
    bounds = itertools.pairwise(itertools.accumulate((len(values) for _, values in arrays), initial=0))
    return [RaggedArray(array.offsets, ids[start:end]) for array, (start, end) in zip(arrays, bounds, strict=True)]
