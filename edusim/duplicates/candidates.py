"""Candidate pairs of a list, from the nearest neighbors of each text's embedding."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from edusim.retrieval.embeddings import BagOfWords
from edusim.retrieval.neighbors import find_nearest_neighbors
from edusim.text.normalization import normalize_text
from edusim.text.quantities import find_quantities
from edusim.text.tokenizer import normalize_word
from edusim.types import Float32Array, IntArray

type IndexPair = tuple[int, int]

_NEIGHBOR_COUNT = 10
_MIN_COSINE = 0.35
_RANK_PENALTY = 0.02  # A text's tenth neighbor is less likely to match than another text's first.
_DENSITY_PENALTY = 0.6  # A high cosine is weaker evidence in a dense neighborhood.
_EXTRA_CANDIDATE_COUNT = 2000  # Added to the limit of `effort` candidates per text.
_WORD = re.compile(r"\w+(?:[-./@]\w+)*|[^\w\s.,'\"-]")


def find_candidate_pairs(
    texts: Sequence[str], indices: Sequence[int], partitions: Sequence[Hashable], boundary: int, effort: float
) -> tuple[list[IndexPair], int]:
    """Return pairs of `indices` with equal `partitions`, by descending priority, and the number of pairs omitted.

    A `boundary` over 0 divides `texts` into two lists, and each pair then has a text of each. Words are weighted by
    inverse document frequency in these texts, so that the words that distinguish near duplicates dominate.
    """
    if not indices:
        return [], 0
    vectors = BagOfWords.from_texts(_extract_terms(normalize_text(texts[index])) for index in indices).embed_texts()
    rows_by_partition, index_array = defaultdict(list), np.array(indices)
    for row, index in enumerate(indices):
        rows_by_partition[partitions[index]].append(row)
    neighbors = [
        _find_neighbors(vectors[rows], index_array[rows], boundary, effort) for rows in rows_by_partition.values()
    ]
    sources, targets, priorities = map(np.concatenate, zip(*neighbors, strict=True))
    order = np.argsort(-priorities, kind="stable")
    pairs = np.sort([sources[order], targets[order]], 0)
    pairs = pairs[:, np.sort(np.unique(pairs[0] * len(texts) + pairs[1], return_index=True)[1])]
    max_count = _EXTRA_CANDIDATE_COUNT + int(effort * len(indices))
    return list(zip(*pairs[:, :max_count].tolist(), strict=True)), max(0, pairs.shape[1] - max_count)


def _find_neighbors(
    vectors: Float32Array, indices: IntArray, boundary: int, effort: float
) -> tuple[IntArray, IntArray, Float32Array]:
    """Return the two text indices and the priority of each pair of neighbors."""
    queries, keys = indices < boundary if boundary else slice(None), indices >= boundary
    neighbor_count = max(_NEIGHBOR_COUNT, int(3 * effort)) + 1
    rows, columns, cosines = find_nearest_neighbors(vectors[queries], vectors[keys], neighbor_count)
    ranks, min_cosines = np.arange(len(rows)) - rows.searchsorted(rows), cosines[rows.searchsorted(rows, "right") - 1]
    priorities = cosines - _RANK_PENALTY * ranks - _DENSITY_PENALTY * min_cosines
    sources, targets = indices[queries][rows], indices[keys][columns]
    is_candidate = (sources != targets) & (cosines > _MIN_COSINE)
    return sources[is_candidate], targets[is_candidate], priorities[is_candidate]


def _extract_terms(text: str) -> list[str]:
    """Return the normalized words of `text`, with each quantity as one term that is independent of its spelling."""
    words, end = [], 0
    for quantity in find_quantities(text):
        amount = quantity.amounts[0]
        words += [*_WORD.findall(text[end : quantity.start]), f"{amount.value} {amount.dimension}"]
        end = quantity.end
    return list(map(normalize_word, words + _WORD.findall(text[end:])))
