"""Candidate document pairs of a collection, from n-gram and embedding indexes."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from edusim.passages.settings import AlignmentSettings
from edusim.passages.tokenized_document import TokenizedDocument
from edusim.retrieval.embeddings import SentenceSimilarity
from edusim.retrieval.neighbors import find_nearest_neighbors
from edusim.types import AnyArray, IntArray

_MAX_EXHAUSTIVE_TARGETS = 3  # With no more targets than this, a document is aligned with all of them.
_PAIR_BATCH_SIZE = 50_000


def find_candidate_pairs(
    queries: Sequence[TokenizedDocument], targets: Sequence[TokenizedDocument], settings: AlignmentSettings
) -> list[tuple[int, int]]:
    """Return the index pairs of `queries` and `targets` to align, or those within `queries` if `targets` is empty.

    A candidate shares a long n-gram, or has a high score, or has a low score that is still the query's highest.
    """
    documents, first_target = [*queries, *targets], len(queries) if targets else 0
    if len(documents) - first_target <= _MAX_EXHAUSTIVE_TARGETS + (not targets):
        is_candidate = sparse.coo_array(np.ones((len(queries), len(documents) - first_target)))
    else:
        scores = _score_document_pairs(documents, len(queries), first_target, settings)
        is_nearest = scores.col == scores.argmax(1)[scores.row]
        thresholds = np.where(is_nearest, settings.min_nearest_document_score, settings.min_document_score)
        scores.data = (scores.data > thresholds).astype(float)
        incidence = _build_ngram_incidence(documents, settings.min_copied_words)
        is_candidate = incidence[: len(queries)] @ incidence[first_target:].T + scores
    pairs = zip(*(indices.tolist() for indices in is_candidate.nonzero()), strict=True)
    return sorted(pairs if targets else {(min(pair), max(pair)) for pair in pairs if pair[0] != pair[1]})


def _build_ngram_incidence(documents: Sequence[TokenizedDocument], order: int) -> sparse.csr_array:
    """Return the counts of the n-grams of `order` words, with a row for each of `documents`."""
    hashes = [document.hash_ngrams(order) for document in documents]
    unique_hashes, columns = np.unique(np.concatenate(hashes), return_inverse=True)
    rows, counts = np.arange(len(documents)).repeat(list(map(len, hashes))), np.ones(len(columns), np.float32)
    return sparse.csr_array((counts, (rows, columns)), shape=(len(documents), len(unique_hashes)))


def _score_document_pairs(
    documents: Sequence[TokenizedDocument], query_count: int, first_target: int, settings: AlignmentSettings
) -> sparse.coo_array:
    """Score each query and target by the highest similarity above chance of three consecutive query sentences."""
    scorer = SentenceSimilarity([words for document in documents for words in document.get_sentence_words()])
    document_indices = np.arange(len(documents)).repeat([document.sentence_count for document in documents])
    stop, start = document_indices.searchsorted([query_count, first_target])
    rows, columns, _ = find_nearest_neighbors(scorer.vectors[:stop], scorer.vectors[start:], settings.neighbor_count)
    pairs = np.stack([rows, columns + start])[:, document_indices[rows] != document_indices[columns + start]]
    gains = []
    for batch in np.array_split(pairs, pairs.shape[1] // _PAIR_BATCH_SIZE + 1, axis=1):
        # Short sentences are similar by chance more often, so they count less.
        scale = (scorer.compute_shared_weights(*batch) / settings.full_gain_overlap).clip(max=1)
        gains.append((scorer.compute_similarities(*batch) - settings.chance_similarity).clip(0) * scale)
    shape = stop + 2, len(documents) - first_target
    scores = _build_max_matrix(
        np.concatenate(gains), pairs[0], document_indices[pairs[1]] - first_target, shape
    ).tocsr()
    windows = (scores[:-2] + scores[1:-1] + scores[2:]).multiply(scores[:-2] > 0).tocoo()
    return _build_max_matrix(windows.data, document_indices[windows.row], windows.col, (query_count, shape[1]))


def _build_max_matrix(values: AnyArray, rows: IntArray, columns: IntArray, shape: tuple[int, int]) -> sparse.coo_array:
    """Return a sparse matrix of `values` in which duplicate entries keep their maximum."""
    order = np.argsort(-values, kind="stable")
    indices = order[np.unique((rows.astype(np.int64) * shape[1] + columns)[order], return_index=True)[1]]
    return sparse.coo_array((values[indices], (rows[indices], columns[indices])), shape=shape)
