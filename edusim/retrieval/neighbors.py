"""Nearest neighbor search among unit vectors."""

from typing import Any

import numpy as np
from usearch.index import Index

from edusim.threads import get_thread_count
from edusim.types import Float32Array, IntArray

_MAX_EXACT_VECTORS = 2000


def find_nearest_neighbors(
    queries: Float32Array, vectors: Float32Array, count: int
) -> tuple[IntArray, IntArray, Float32Array]:
    """Return the query indices, vector indices and cosines of each query's `count` nearest `vectors`, nearest first.

    The search is exact for small inputs and approximate for large ones.
    """
    count = min(count, len(vectors))
    if len(vectors) <= _MAX_EXACT_VECTORS and len(vectors) * len(queries) <= _MAX_EXACT_VECTORS**2:
        cosines = queries @ vectors.T
        columns = np.argsort(-cosines, axis=1, kind="stable")[:, :count]
        return np.arange(len(queries)).repeat(count), columns.ravel(), np.take_along_axis(cosines, columns, 1).ravel()
    index = Index(ndim=vectors.shape[1], metric="cos", dtype="i8", expansion_add=64, expansion_search=48)
    # With several threads, the graph would differ between runs.
    index.add(np.arange(len(vectors)), vectors, threads=1)
    # The extra query forces a batch result: usearch returns another type for a single query.
    matches: Any = index.search(np.concatenate([queries, queries[:1]]), count, threads=get_thread_count())
    rows, ranks = np.nonzero(np.arange(count) < matches.counts[:-1, None])
    return rows, matches.keys[rows, ranks].astype(np.int64), 1 - matches.distances[rows, ranks]
