"""Text embeddings as weighted sums of static word vectors, and a fast sentence similarity based on them."""

import functools
import itertools
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import safetensors.numpy
from scipy import sparse

from edusim.retrieval.inverted_index import find_sparse_neighbors, select_top_scores
from edusim.storage.model_directory import BUNDLED_DIRECTORY, Artifacts, read_model_directory
from edusim.syntax.subwords import load_subword_tokenizer
from edusim.text.stemmer import stem_word
from edusim.text.tokenizer import is_content_word
from edusim.types import Float32Array, IntArray

_FUNCTION_WORD_WEIGHT = 0.3
_LEXICAL_WEIGHT = 0.6
MAX_EXACT_PAIRS = 2**23
_MATRIX_BATCH_SIZE = 2**22
_PAIR_BATCH_SIZE = 2**13
_INDEX_CANDIDATE_COUNT = 6


class BagOfWords(NamedTuple):
    """Texts as sets of words. `incidence` has a row for each text and a column for each word of `vocabulary`."""

    vocabulary: list[str]
    incidence: sparse.csr_array

    @classmethod
    def from_texts(cls, texts: Iterable[Iterable[str]]) -> BagOfWords:
        """Build the vocabulary and the incidence matrix of the tokenized `texts`."""
        word_ids: defaultdict[str, int] = defaultdict(itertools.count().__next__)
        rows = [sorted({word_ids[word] for word in text}) for text in texts]
        columns = np.fromiter(itertools.chain.from_iterable(rows), np.int32)
        arrays = np.ones(len(columns), np.float32), columns, np.cumsum([0, *map(len, rows)])
        return cls(list(word_ids), sparse.csr_array(arrays, shape=(len(rows), len(word_ids))))

    def compute_word_weights(self) -> Float32Array:
        """Return each word's inverse document frequency in these texts, reduced for function words."""
        inverse_frequencies = np.log1p((self.incidence.shape[0] + 100) / (self.incidence.sum(0) + 1))
        factors = [1 if is_content_word(word) else _FUNCTION_WORD_WEIGHT for word in self.vocabulary]
        return (inverse_frequencies * factors).astype(np.float32)

    def embed_texts(self) -> Float32Array:
        """Return a unit vector for each text."""
        table = _load_bundled_embeddings()
        vectors = np.array(list(map(table.embed_word, self.vocabulary)), np.float32).reshape(-1, table.dimension)
        vectors *= self.compute_word_weights()[:, None]
        return normalize_vectors(self.incidence @ vectors)


class SentenceSimilarity:
    """The similarity of any two of `sentences`, by index: 1 for the same words and about 0 for unrelated ones.

    It is a weighted mean of the cosine of their stems and the cosine of their embeddings, `vectors`.
    """

    def __init__(self, sentences: Sequence[Sequence[str]]) -> None:
        self.vectors = BagOfWords.from_texts(sentences).embed_texts()
        stems = BagOfWords.from_texts(map(stem_word, words) for words in sentences)
        self._incidence = stems.incidence
        self._weights = sparse.csr_array(stems.incidence * stems.compute_word_weights())
        norms = np.sqrt(self._weights.power(2).sum(1)).clip(1e-9)
        self._stem_vectors = sparse.csr_array(self._weights * (1 / norms[:, None]))

    def compute_similarities(self, rows: IntArray, columns: IntArray) -> Float32Array:
        """Return the similarity of each pair of sentences `rows[i]` and `columns[i]`."""
        similarities = np.empty(len(rows), np.float32)
        for start in range(0, len(rows), _PAIR_BATCH_SIZE):
            batch = slice(start, start + _PAIR_BATCH_SIZE)
            a, b = rows[batch], columns[batch]
            stem_cosines = (self._stem_vectors[a] * self._stem_vectors[b]).sum(1)
            similarities[batch] = _combine_cosines(
                stem_cosines, np.einsum("ij,ij->i", self.vectors[a], self.vectors[b])
            )
        return similarities

    def compute_shared_weights(self, rows: IntArray, columns: IntArray) -> Float32Array:
        """Return the total weight of the stems that the sentences `rows[i]` and `columns[i]` share."""
        return (self._weights[rows] * self._incidence[columns]).sum(1)

    def find_nearest_pairs(self, rows: IntArray, columns: IntArray) -> IntArray:
        """Return a 2 x n array that pairs each of `rows` with its nearest column, and each of `columns` likewise.

        Above `MAX_EXACT_PAIRS` the search is approximate, and a sentence may remain unpaired.
        """
        if len(rows) * len(columns) > MAX_EXACT_PAIRS:
            return np.hstack([self._search_index(rows, columns), self._search_index(columns, rows)[::-1]])
        stem_vectors, vectors = self._stem_vectors[columns].T.tocsr(), self.vectors[columns].T
        nearest_columns, nearest_rows, maxima = [], np.zeros_like(columns), np.full(len(columns), -np.inf)
        for batch in np.array_split(rows, min(len(rows), len(rows) * len(columns) // _MATRIX_BATCH_SIZE + 1)):
            scores = _combine_cosines(
                (self._stem_vectors[batch] @ stem_vectors).toarray(), self.vectors[batch] @ vectors
            )
            nearest_columns.append(columns[scores.argmax(1)])
            is_better = scores.max(0) > maxima
            nearest_rows[is_better] = batch[scores[:, is_better].argmax(0)]
            maxima = np.maximum(maxima, scores.max(0))
        return np.array([np.append(rows, nearest_rows), np.concatenate([*nearest_columns, columns])])

    def _search_index(self, queries: IntArray, targets: IntArray) -> IntArray:
        """Pair `queries` with the nearest of the `targets` that share a rare stem or adjoin a neighbor's match."""

        def select_nearest(candidates: IntArray) -> IntArray:
            similarities = self.compute_similarities(queries[candidates[0]], targets[candidates[1]])
            return candidates[:, select_top_scores(candidates[0], similarities, 1)]

        pairs = find_sparse_neighbors(self._stem_vectors[queries], self._stem_vectors[targets], _INDEX_CANDIDATE_COUNT)
        pairs = select_nearest(pairs)
        # Passages are contiguous, so this finds the sentences in them that have no rare stem.
        for steps in ([(1, 1), (-1, -1), (1, 0), (-1, 0)], [(1, 1), (-1, -1)]):
            pairs = np.hstack([pairs + np.array(step)[:, None] for step in [(0, 0), *steps]])
            pairs = select_nearest(
                pairs[:, (pairs >= 0).all(0) & (pairs[0] < len(queries)) & (pairs[1] < len(targets))]
            )
        return np.array([queries[pairs[0]], targets[pairs[1]]])


def normalize_vectors(vectors: Float32Array) -> Float32Array:
    """Scale `vectors` to unit length along the last axis. A zero vector remains zero."""
    return vectors / np.maximum(np.sqrt(np.vecdot(vectors, vectors))[..., None], 1e-9)


def _combine_cosines(stem_cosines: Float32Array, embedding_cosines: Float32Array) -> Float32Array:
    return _LEXICAL_WEIGHT * stem_cosines + (1 - _LEXICAL_WEIGHT) * embedding_cosines


class _EmbeddingTable:
    def __init__(self, artifacts: Artifacts) -> None:
        self._vectors = safetensors.numpy.load(artifacts["vectors.safetensors"])["vectors"]
        self._tokenizer = load_subword_tokenizer(artifacts["wordpieces.json"].decode())
        self.dimension = self._vectors.shape[1]
        self.embed_word = functools.lru_cache(maxsize=1 << 15)(self._embed_word)

    def _embed_word(self, word: str) -> Float32Array:
        """Return the unit vector of `word`.

        The table does not distinguish numbers or codes, so they get random vectors. Rare words get a mixture of both.
        """
        encoded, is_alphabetic = word.encode(errors="replace"), word.isalpha() and word.isascii()
        subword_ids = self._tokenizer.encode(encoded.decode()).ids
        vector = normalize_vectors(normalize_vectors(self._vectors[subword_ids].astype(np.float32)).sum(0))
        if len(subword_ids) == 1 and is_alphabetic:
            return vector
        rng = np.random.default_rng(zlib.crc32(encoded))
        noise = normalize_vectors(np.asarray(rng.standard_normal(self.dimension, np.float32)))
        return normalize_vectors(np.add(vector, noise / 2, dtype=np.float32)) if is_alphabetic else noise


@functools.cache
def _load_bundled_embeddings() -> _EmbeddingTable:
    return read_model_directory(BUNDLED_DIRECTORY / "embeddings", "embeddings", _EmbeddingTable)
