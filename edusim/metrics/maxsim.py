"""MAXSIM: the F-mean of a maximum-weight matching of 1- to 3-grams, from 0 to 1.

A word pair has weight 1 if the lemmas are equal, and otherwise 0.5 for equal tags plus 0.5 for synonymy. An n-gram
pair has the mean weight of its word pairs, or 0 if any of those is 0. Weights are stored in halves, so that they are
small integers.
"""

import numpy as np

from edusim.compiling import kernel, subroutine
from edusim.metrics.base import Metric, allocate_scratch_table, slice_pair
from edusim.metrics.bit_matrix import BLOCK_BITS, allocate_bits, find_lowest_bit, get_bit, mark_equal, mark_synonyms
from edusim.metrics.ngrams import compute_f_mean
from edusim.text.arrays import RaggedArray
from edusim.text.tokens import Tokens
from edusim.types import FloatArray, Int32Array, IntArray

_MAX_ORDER = 3
_RECALL_WEIGHT = 0.9


class Maxsim(Metric):
    name = "maxsim"
    needs_syntax = True
    option_names = ()
    perfect_score = 1.0

    def _fill_scores(self, tokens: Tokens, bounds: IntArray, scores: FloatArray) -> None:
        assert tokens.tags is not None, "tokens.tags is None, but MAXSIM requires tags. Pass them to Tokens.from_words."
        _compute_maxsim(tokens.ids, tokens.lemmas, tokens.tags, tokens.synsets, bounds, scores)


@kernel
def _compute_maxsim(
    ids: Int32Array, lemmas: Int32Array, tags: Int32Array, synsets: RaggedArray, bounds: IntArray, scores: FloatArray
) -> None:
    table = allocate_scratch_table((lemmas, tags, synsets.values))
    for pair in range(len(bounds)):
        hypothesis, reference = slice_pair(ids, bounds, pair)
        row_count, column_count = len(hypothesis), len(reference)
        buffer = allocate_bits(3 * row_count, column_count)
        edges, full_edges, tag_edges = buffer[:row_count], buffer[row_count : 2 * row_count], buffer[2 * row_count :]
        mark_synonyms(edges, hypothesis, reference, (synsets, synsets), table)
        mark_equal(full_edges, *slice_pair(lemmas, bounds, pair), table)
        mark_equal(tag_edges, *slice_pair(tags, bounds, pair), table)
        for i in range(row_count):
            for block in range(buffer.shape[1]):
                full_edges[i, block] |= edges[i, block] & tag_edges[i, block]
                edges[i, block] |= full_edges[i, block] | tag_edges[i, block]

        order_count, total = min(_MAX_ORDER, row_count, column_count), 0.0
        for n in range(1, order_count + 1):
            weight = _compute_matching_weight(edges[: row_count - n + 1], full_edges, n, column_count, tag_edges)
            total += compute_f_mean(weight / (row_count - n + 1), weight / (column_count - n + 1), _RECALL_WEIGHT)
            if not _extend_edges(edges[: row_count - n + 1]):
                break
        scores[pair, 0] = total / order_count if order_count else 0.0


@subroutine
def _extend_edges(edges: IntArray) -> bool:
    """Convert `edges` between n-grams to edges between (n + 1)-grams in place, and return whether any remain."""
    union, block_count = 0, edges.shape[1]
    for i in range(len(edges) - 1):
        for block in range(block_count):
            carry = edges[i + 1, block + 1] & 1 if block + 1 < block_count else 0
            edges[i, block] &= edges[i + 1, block] >> 1 | carry << BLOCK_BITS - 1
            union |= edges[i, block]
    return union != 0


@subroutine
def _compute_matching_weight(
    edges: IntArray, full_edges: IntArray, n: int, column_count: int, tight_edges: IntArray
) -> float:
    """Return the weight of a maximum-weight matching of the n-gram `edges`, by the Hungarian method.

    `full_edges` marks the word pairs of weight 1, and `tight_edges` is overwritten. An edge is tight when the
    potentials of its endpoints sum to its weight. Each round matches as many rows as possible over tight edges.
    Potentials change in steps of 1, so there are at most `2 * n` rounds, after which they sum to the optimal weight.
    """
    row_count, block_count = edges.shape
    buffer = np.zeros((8, max(row_count, column_count)), np.int64)
    potentials, column_potentials, matched_columns, matched_rows = buffer[0], buffer[1], buffer[2], buffer[3]
    parent_rows, queue, visited, exhausted = buffer[4], buffer[5], buffer[6], buffer[7]
    for i in range(buffer.shape[1]):
        potentials[i], matched_columns[i], matched_rows[i] = 2 * n, -1, -1
    for _ in range(2 * n):
        for block in range(block_count):
            exhausted[block] = 0
            for i in range(row_count):
                remaining, tight = edges[i, block], 0
                while remaining:
                    j, weight = block * BLOCK_BITS + find_lowest_bit(remaining), n
                    for k in range(n):
                        weight += get_bit(full_edges, i + k, j + k)
                    tight |= remaining & -remaining if potentials[i] + column_potentials[j] == weight else 0
                    remaining &= remaining - 1
                tight_edges[i, block] = tight
        for root in range(row_count):
            if matched_columns[root] >= 0:
                continue
            # Breadth-first search for a free column, along paths that alternate between tight and matched edges.
            for block in range(block_count):
                visited[block] = exhausted[block]
            queue[0], queue_start, queue_end, free_column = root, 0, 1, -1
            while queue_start < queue_end and free_column < 0:
                i, queue_start = queue[queue_start], queue_start + 1
                for block in range(block_count):
                    remaining = tight_edges[i, block] & ~visited[block]
                    visited[block] |= remaining
                    while remaining and free_column < 0:
                        j = block * BLOCK_BITS + find_lowest_bit(remaining)
                        parent_rows[j] = i
                        if matched_rows[j] < 0:
                            free_column = j
                        else:
                            queue[queue_end], queue_end = matched_rows[j], queue_end + 1
                        remaining &= remaining - 1
            if free_column < 0:
                # No later search in this round can pass through these rows, so their potentials are updated now.
                for block in range(block_count):
                    exhausted[block] = visited[block]
                potentials[root] -= 1
                for k in range(1, queue_end):
                    potentials[queue[k]] -= 1
                    column_potentials[matched_columns[queue[k]]] += 1
            while free_column >= 0:
                i = matched_rows[free_column] = parent_rows[free_column]
                matched_columns[i], free_column = free_column, matched_columns[i]
    total = 0
    for i in range(row_count):
        total += potentials[i] + (column_potentials[matched_columns[i]] if matched_columns[i] >= 0 else 0)
    return total / (2 * n)
