"""TER's fast path: the search of `edit_distance` for unit costs and sentences of up to `BLOCK_BITS` words.

Myers's bit-parallel recurrence computes a row of the Levenshtein table in a few operations, but has no beam. Its
result equals the beam search's as long as the alignment of each selected order lies inside the beam.
"""

import numpy as np

from edusim.compiling import subroutine
from edusim.metrics.bit_matrix import BLOCK_BITS, BLOCK_MASK, count_bits
from edusim.metrics.edit_distance import BEAM_WIDTH, MAX_SHIFT_CANDIDATES, apply_shift, list_shifts
from edusim.types import IntArray


@subroutine
def allocate_unit_cost_buffer() -> tuple[IntArray, IntArray]:
    return np.empty((9, BLOCK_BITS + 1), np.int64), np.empty(MAX_SHIFT_CANDIDATES, np.int64)


@subroutine
def count_unit_cost_edits(bits: IntArray, column_count: int, buffer: tuple[IntArray, IntArray]) -> int:
    """Return the number of edits and shifts for the matches `bits`, or -1 if the general search is required."""
    if not (0 < len(bits) <= BLOCK_BITS and 0 < column_count <= BLOCK_BITS):
        return -1
    rows, ranks = buffer
    order, shifted, trace = rows[0, : len(bits)], rows[1, : len(bits)], rows[2:5]
    deltas, trial_deltas = rows[5:7], rows[7:9]
    for i in range(len(bits)):
        order[i] = i
    deltas[0, 0], deltas[1, 0] = BLOCK_MASK, 0
    start_row = shift_count = tried_count = 0
    while True:
        distance = _fill_deltas(bits, column_count, order, start_row, deltas, deltas)
        if not _trace_deltas(bits, column_count, order, deltas, trace):
            return -1
        candidate_count = list_shifts(bits, column_count, order, trace, ranks[: MAX_SHIFT_CANDIDATES - tried_count])
        tried_count += candidate_count
        best_distance, best_rank = distance, -1
        for candidate in range(candidate_count if tried_count < MAX_SHIFT_CANDIDATES else 0):
            rank = ranks[candidate]
            trial = _fill_deltas(bits, column_count, shifted, apply_shift(order, rank, shifted), deltas, trial_deltas)
            if trial < best_distance or (trial == best_distance and rank < best_rank):
                best_distance, best_rank = trial, rank
        if best_rank < 0:
            return distance + shift_count
        start_row = apply_shift(order, best_rank, shifted)
        order, shifted, shift_count = shifted, order, shift_count + 1


@subroutine
def _fill_deltas(
    bits: IntArray, column_count: int, order: IntArray, start_row: int, source_deltas: IntArray, deltas: IntArray
) -> int:
    """Fill `deltas`, continuing from row `start_row` of `source_deltas`, and return the Levenshtein distance.

    `deltas[0, i]` and `deltas[1, i]` mark the columns at which row i of the table rises and falls by 1.
    """
    rises, falls = source_deltas[0, start_row], source_deltas[1, start_row]
    for i in range(start_row, len(order)):
        matches = bits[order[i], 0]
        zero_deltas = (((matches & rises) + rises) ^ rises) | matches | falls
        up, down = ((falls | ~(zero_deltas | rises)) & BLOCK_MASK) << 1 | 1, (rises & zero_deltas) << 1
        rises, falls = (down | ~(matches | falls | up)) & BLOCK_MASK, up & (matches | falls)
        deltas[0, i + 1], deltas[1, i + 1] = rises, falls
    return _get_distance(deltas, len(order), column_count)


@subroutine
def _get_distance(deltas: IntArray, i: int, j: int) -> int:
    """Return the Levenshtein distance between the first `i` hypothesis words and the first `j` reference words."""
    return i + count_bits(deltas[0, i] & (1 << j) - 1) - count_bits(deltas[1, i] & (1 << j) - 1)


@subroutine
def _trace_deltas(bits: IntArray, column_count: int, order: IntArray, deltas: IntArray, trace: IntArray) -> bool:
    """Write the `trace` of `edit_distance._trace_alignment`, and return whether the alignment is inside the beam."""
    i, j, trace[0, 0] = len(order), column_count, 0
    while i or j:
        if abs(j * len(order) - i * column_count) >= (BEAM_WIDTH - 1) * len(order):
            return False
        distance = _get_distance(deltas, i, j)
        is_error = 1 - (bits[order[i - 1], 0] >> j - 1 & 1) if i and j else 1
        is_paired = i > 0 and j > 0 and distance == _get_distance(deltas, i - 1, j - 1) + is_error
        is_inserted = i > 0 and not is_paired and distance == _get_distance(deltas, i - 1, j) + 1
        if not is_inserted:
            trace[0, j], trace[2, j - 1] = i, is_error if is_paired else 1
            j -= 1
        if is_paired or is_inserted:
            i -= 1
            trace[1, i] = is_error if is_paired else 1
    return True
