"""Lemmas and WordNet synsets of words and phrases.

Two words are synonyms if they share a synset. Every inflected word is stored under a 64-bit hash, so loading
builds no dictionary and the lookup of a whole vocabulary is vectorized.
"""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import blake2b

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from edusim.storage.model_directory import BUNDLED_DIRECTORY, Artifacts, get_validated_array, read_model_directory
from edusim.text.arrays import RaggedArray, find_sorted
from edusim.types import AnyArray, Int32Array, IntArray, UInt64Array

MAX_PHRASE_WORDS = 4
_MAX_CACHED_LENGTH = 20  # Sentences are hashed too, but rarely repeat.


def hash_strings(strings: Iterable[str]) -> UInt64Array:
    """Return a 64-bit hash of each of `strings` that is stable across processes and machines."""
    digests = [
        (_compute_digest_cached if len(string) < _MAX_CACHED_LENGTH else _compute_digest)(string) for string in strings
    ]
    return np.frombuffer(bytearray().join(digests), "<u8")


def _compute_digest(string: str) -> bytes:
    return blake2b(string.encode("utf-8", "surrogatepass"), digest_size=8).digest()


_compute_digest_cached = functools.lru_cache(maxsize=1 << 16)(_compute_digest)


def combine_hashes(lemmas: Sequence[UInt64Array]) -> UInt64Array:
    """Return a hash for each phrase, where `lemmas[i]` holds the hash of the i-th lemma of every phrase."""
    return functools.reduce(lambda hashes, next_hashes: hashes * np.uint64(0x9E3779B97F4A7C15) + next_hashes, lemmas)


@dataclass(frozen=True, eq=False, repr=False)
class Lexicon:
    """Lemmas and synsets of lowercase words and phrases. Instances are immutable and thread-safe."""

    word_hashes: UInt64Array
    """The sorted hashes of the inflected words. Their indices are the rows of the other arrays."""
    lemma_rows: Int32Array
    """The row of each word's lemma."""
    phrase_hashes: UInt64Array
    """The sorted hashes of the phrases, whose rows follow those of the words."""
    synset_counts: NDArray[np.uint8]
    synset_codes: Int32Array
    """Twice the synset id, plus 1 if the synset has a member with exactly the spelling of the word."""

    @classmethod
    def from_artifacts(cls, artifacts: Artifacts) -> Lexicon:
        """Deserialize and validate the lexicon in `artifacts`."""
        arrays = safetensors.numpy.load(artifacts["lexicon.safetensors"])
        word_hashes, phrase_hashes = (get_validated_array(arrays, key, np.uint64, None) for key in ("forms", "phrases"))
        if not (len(word_hashes) and len(phrase_hashes)):
            raise ValueError(f"the lexicon is empty: {len(word_hashes)} words and {len(phrase_hashes)} phrases")
        lemma_rows = get_validated_array(arrays, "bases", np.int32, len(word_hashes), upper_bound=len(word_hashes))
        counts = get_validated_array(arrays, "sense_counts", np.uint8, len(word_hashes) + len(phrase_hashes))
        codes = get_validated_array(arrays, "sense_codes", np.int32, counts.sum(), upper_bound=2**24)
        return cls(word_hashes, lemma_rows, phrase_hashes, counts, codes)

    def to_artifacts(self) -> Artifacts:
        """Serialize the lexicon deterministically."""
        arrays: dict[str, AnyArray] = {
            "forms": self.word_hashes,
            "bases": self.lemma_rows,
            "phrases": self.phrase_hashes,
            "sense_counts": self.synset_counts,
            "sense_codes": self.synset_codes,
        }
        return {"lexicon.safetensors": safetensors.numpy.save(arrays)}

    def lemmatize_hashes(self, hashes: UInt64Array) -> UInt64Array:
        """Map each word hash in `hashes` to the hash of its most frequent lemma, or to itself if it is unknown."""
        rows = self.find_word_rows(hashes)
        return np.where(rows < 0, hashes, self.word_hashes[self.lemma_rows[rows]])

    def has_word(self, word: str) -> bool:
        return bool(self.find_word_rows(hash_strings([word]))[0] >= 0)

    def is_common_word(self, word: str) -> bool:
        """Return whether `word` or its lemma is written in lowercase in some synset."""
        hashes = hash_strings([word.lower()])
        rows = self.find_word_rows(np.append(hashes, self.lemmatize_hashes(hashes)))
        return len(self.get_synsets(rows, exact_spelling=True).values) > 0

    def find_word_rows(self, hashes: UInt64Array) -> IntArray:
        """Return the row of each word hash in `hashes`, or -1 if it is absent."""
        return find_sorted(self.word_hashes, hashes, 0)

    def find_phrase_rows(self, hashes: UInt64Array) -> IntArray:
        """Return the row of each phrase hash in `hashes`, or -1 if it is absent."""
        return find_sorted(self.phrase_hashes, hashes, len(self.word_hashes))

    def get_synsets(self, rows: IntArray, *, exact_spelling: bool = False) -> RaggedArray:
        """Return the synsets of all lemmas of each of `rows`; with `exact_spelling`, those that list the word."""
        return (self._exact_synsets if exact_spelling else self._synsets).take_rows(rows)

    @functools.cached_property
    def _synsets(self) -> RaggedArray:
        return RaggedArray.from_lengths(self.synset_counts, self.synset_codes >> 1)

    @functools.cached_property
    def _exact_synsets(self) -> RaggedArray:
        is_exact = self.synset_codes & 1
        return RaggedArray(np.append(0, is_exact.cumsum())[self._synsets.offsets], self._synsets.values[is_exact > 0])


@functools.cache
def load_bundled_lexicon() -> Lexicon:
    """Load the bundled lexicon, which is built from WordNet 3.0."""
    return read_model_directory(BUNDLED_DIRECTORY / "wordnet", "lexicon", Lexicon.from_artifacts)
