"""Approximate nearest neighbor search among sparse vectors, in linear time."""

import numpy as np
from scipy import sparse

from edusim.types import AnyArray, IntArray

_POSTING_BUDGET = 256
_QUERY_BATCH_SIZE = 2048


def find_sparse_neighbors(queries: sparse.csr_array, targets: sparse.csr_array, count: int) -> IntArray:
    """Return a 2 x n array of query and target indices: up to `count` targets with a high dot product for each query.

    A query looks up only its rarest terms, up to a fixed total length of their posting lists.
    """
    postings = targets.T.tocsr()
    posting_lengths = np.diff(postings.indptr)
    pairs = []
    for start in range(0, queries.shape[0], _QUERY_BATCH_SIZE):
        batch = queries[start : start + _QUERY_BATCH_SIZE].tocoo()
        order = np.lexsort((posting_lengths[batch.col], batch.row))
        rows, terms = batch.row[order], batch.col[order]
        totals = np.append(0, posting_lengths[terms].cumsum())
        is_selected = totals[1:] - totals[rows.searchsorted(rows)] <= _POSTING_BUDGET
        entries = batch.data[order][is_selected], (rows[is_selected], terms[is_selected])
        scores = (sparse.csr_array(entries, shape=batch.shape) @ postings).tocoo()
        indices = select_top_scores(scores.row, scores.data, count)
        pairs.append(np.array([start + scores.row[indices], scores.col[indices]], np.int64))
    return np.hstack(pairs)


def select_top_scores(rows: IntArray, scores: AnyArray, count: int) -> IntArray:
    """Return the indices of the `count` highest `scores`, which are between -1 and 1, of each distinct row."""
    order = np.argsort(4.0 * rows.astype(np.float64) - scores, kind="stable")
    sorted_rows = rows[order]
    is_top = np.ones(len(order), bool)
    is_top[count:] = sorted_rows[count:] != sorted_rows[:-count]
    return order[is_top]
