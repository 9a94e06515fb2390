"""The edit distance with block shifts that TER and TERp share.

The search is greedy: it applies the shift with the largest saving until no shift saves its own cost. Its limits and
tie-breaking rules are sacrebleu's, so the values are equal. It is fast because it aligns only the candidates that a
bit-parallel upper bound cannot exclude, and those only from the first shifted word.

An alignment is scored by its *saving* relative to inserting and deleting every word, which takes fewer operations
than its cost. The hypothesis is an `order`: a permutation of the rows of the bit matrix. A shift is encoded as a
`rank`, an integer that sorts longer blocks first, then earlier blocks, then earlier targets.
"""

import math
from typing import NamedTuple

import numpy as np

from edusim.compiling import subroutine
from edusim.metrics.bit_matrix import BLOCK_BITS, BLOCK_MASK, count_bits, find_next_column, get_bit
from edusim.types import IntArray

MAX_SHIFT_LENGTH = 10
MAX_SHIFT_DISTANCE = 50
BEAM_WIDTH = 25
MAX_SHIFT_CANDIDATES = 1000

_UNREACHABLE = -(1 << 60)
_RADIX = 1 << 24  # Greater than any word index.
_NO_SHIFT = MAX_SHIFT_LENGTH * _RADIX**2  # Greater than any rank.


class EditCosts(NamedTuple):
    """The cost of each edit operation. Costs are integers, so that ties are exact.

    Attributes:
        insert: The cost of a word that only the hypothesis has.
        delete: The cost of a word that only the reference has.
        substitute: The cost of a replaced word, between half and all of `insert + delete`.
        shift: The cost of moving a block of words.
        unit: The cost that counts as one error.
    """

    insert: int
    delete: int
    substitute: int
    shift: int
    unit: int


class _Grid(NamedTuple):
    """The alignment grid, whose cell (i, j) aligns i hypothesis words with j reference words.

    The beam is `beam_starts[i] <= j < beam_ends[i]`. A table stores the best saving of cell (i, j) at
    `[i, j - beam_starts[i] + 1]`, and is padded with `_UNREACHABLE`.
    """

    bits: IntArray
    beam_starts: IntArray
    beam_ends: IntArray
    column_count: int
    match_saving: int
    substitution_saving: int


@subroutine
def compute_edit_rate(bits: IntArray, column_count: int, costs: EditCosts) -> float:
    """Return the errors per 100 reference words, for the matches `bits` and a reference of `column_count` words."""
    row_count = len(bits)
    if column_count == 0:
        return 100.0 if row_count else 0.0
    if row_count == 0:
        return 100 * costs.delete / costs.unit
    buffer = np.empty((8, max(row_count, column_count) + 1), np.int64)
    order, shifted, carries, trace = buffer[0, :row_count], buffer[1, :row_count], buffer[2], buffer[3:6]
    match_saving = costs.insert + costs.delete
    grid = _Grid(bits, buffer[6], buffer[7], column_count, match_saving, match_saving - costs.substitute)
    table, trial_table = _initialize_beam(grid)
    candidates = np.empty((2, MAX_SHIFT_CANDIDATES), np.int64)
    for i in range(row_count):
        order[i] = i

    start_row = shift_count = tried_count = 0
    while True:
        saving = _align_by_edits(grid, order, start_row, table, table)
        _trace_alignment(grid, order, table, trace)
        ranks, upper_bounds = candidates[0, : MAX_SHIFT_CANDIDATES - tried_count], candidates[1]
        candidate_count = list_shifts(bits, column_count, order, trace, ranks)
        tried_count += candidate_count
        if tried_count == MAX_SHIFT_CANDIDATES:
            break
        for candidate in range(candidate_count):
            apply_shift(order, ranks[candidate], shifted)
            upper_bounds[candidate] = _compute_upper_bound(grid, shifted, carries)

        # Align the candidate with the highest bound, until no remaining bound exceeds the best saving.
        best_saving, best_rank = saving + costs.shift, _NO_SHIFT
        while True:
            selected, bound, rank = -1, best_saving, best_rank
            for candidate in range(candidate_count):
                if _is_better_shift(upper_bounds[candidate], ranks[candidate], bound, rank):
                    selected, bound, rank = candidate, upper_bounds[candidate], ranks[candidate]
            if selected < 0:
                break
            upper_bounds[selected] = _UNREACHABLE
            trial_saving = _align_by_edits(grid, shifted, apply_shift(order, rank, shifted), table, trial_table)
            if _is_better_shift(trial_saving, rank, best_saving, best_rank):
                best_saving, best_rank = trial_saving, rank
        if best_rank == _NO_SHIFT:
            break
        start_row = apply_shift(order, best_rank, shifted)
        order, shifted, shift_count = shifted, order, shift_count + 1
    cost = row_count * costs.insert + column_count * costs.delete - saving + shift_count * costs.shift
    return 100 * cost / (costs.unit * column_count)


@subroutine
def _is_better_shift(saving: int, rank: int, best_saving: int, best_rank: int) -> bool:
    return saving > best_saving or (saving == best_saving and rank < best_rank)


@subroutine
def _initialize_beam(grid: _Grid) -> tuple[IntArray, IntArray]:
    """Write the beam's bounds into `grid`, and return two initialized tables of savings."""
    row_count, slope = len(grid.bits), grid.column_count / len(grid.bits)
    # The beam must be wide enough for consecutive rows to overlap.
    width = math.ceil(slope / 2 + BEAM_WIDTH) if slope / 2 > BEAM_WIDTH else BEAM_WIDTH
    tables = np.empty((2 * row_count + 2, min(grid.column_count, 2 * width + int(slope) + 1) + 2), np.int64)
    for i in range(row_count + 1):
        start, end = max(0, int(i * slope) - width), min(grid.column_count + 1, int(max(i, 1) * slope) + width)
        grid.beam_starts[i], grid.beam_ends[i] = start, end
        for k in range(tables.shape[1]):
            tables[i, k] = tables[row_count + 1 + i, k] = 0 if 0 < k <= end - start else _UNREACHABLE
    return tables[: row_count + 1], tables[row_count + 1 :]


@subroutine
def _align_by_edits(grid: _Grid, order: IntArray, start_row: int, source_table: IntArray, table: IntArray) -> int:
    """Fill `table`, continuing from row `start_row` of `source_table`, and return the best saving in the beam."""
    for k in range(table.shape[1]):
        table[start_row, k] = source_table[start_row, k]
    for i in range(start_row, len(order)):
        start, end = grid.beam_starts[i + 1], grid.beam_ends[i + 1]
        j = max(start, 1)
        diagonal, left = table[i, j - grid.beam_starts[i]], table[i + 1, j - start]
        while j < end:
            block, offset = (j - 1) // BLOCK_BITS, (j - 1) % BLOCK_BITS
            cell_count, matches = min(end - j, BLOCK_BITS - offset), grid.bits[order[i], block] >> offset
            # Unsigned indices avoid numba's check for a negative index in each cell.
            source, target = np.uint64(j - grid.beam_starts[i] + 1), np.uint64(j - start + 1)
            for k in range(np.uint64(cell_count)):
                above, gain = table[i, source + k], grid.match_saving if matches & 1 else grid.substitution_saving
                left = max(left, max(above, diagonal + gain))
                table[i + 1, target + k], diagonal, matches = left, above, matches >> 1
            j += cell_count
    return _get_saving(grid, table, len(order), grid.column_count)


@subroutine
def _get_saving(grid: _Grid, table: IntArray, i: int, j: int) -> int:
    return table[i, j - grid.beam_starts[i] + 1]


@subroutine
def _trace_alignment(grid: _Grid, order: IntArray, table: IntArray, trace: IntArray) -> None:
    """Backtrace the best alignment in `table` into the three rows of `trace`.

    `anchors[j]` is the number of hypothesis words that the first j reference words consume. `errors` and
    `reference_errors` flag the unmatched words of each side.
    """
    anchors, errors, reference_errors = trace[0], trace[1], trace[2]
    i, j, anchors[0] = len(order), grid.column_count, 0
    while i or j:
        saving = _get_saving(grid, table, i, j)
        is_match = get_bit(grid.bits, order[i - 1], j - 1) if i and j else 0
        gain = grid.match_saving if is_match else grid.substitution_saving
        is_paired = i > 0 and saving == _get_saving(grid, table, i - 1, j - 1) + gain
        is_inserted = i > 0 and not is_paired and saving == _get_saving(grid, table, i - 1, j)
        if not is_inserted:
            anchors[j], reference_errors[j - 1] = i, not (is_paired and is_match)
            j -= 1
        if is_paired or is_inserted:
            i -= 1
            errors[i] = not (is_paired and is_match)


@subroutine
def list_shifts(bits: IntArray, column_count: int, order: IntArray, trace: IntArray, ranks: IntArray) -> int:
    """Write the rank of each candidate shift into `ranks` until it is full, and return the number written."""
    anchors, errors, reference_errors, count = trace[0], trace[1], trace[2], 0
    for i in range(len(order)):
        j = find_next_column(bits, order[i], max(0, i - MAX_SHIFT_DISTANCE))
        while 0 <= j <= i + MAX_SHIFT_DISTANCE:
            has_error = has_reference_error = 0
            for length in range(1, min(MAX_SHIFT_LENGTH, len(order) - i, column_count - j) + 1):
                if not get_bit(bits, order[i + length - 1], j + length - 1) or i < anchors[j + 1] <= i + length:
                    break
                has_error |= errors[i + length - 1]
                has_reference_error |= reference_errors[j + length - 1]
                if not (has_error and has_reference_error):
                    continue
                for k in range(j, j + length + 1):
                    if k == j or anchors[k] != anchors[k - 1]:
                        ranks[count] = ((MAX_SHIFT_LENGTH - length) * _RADIX + i) * _RADIX + anchors[k]
                        count += 1
                        if count == len(ranks):
                            return count
            j = find_next_column(bits, order[i], j + 1)
    return count


@subroutine
def apply_shift(order: IntArray, rank: int, shifted: IntArray) -> int:
    """Write `order` after the shift `rank` into `shifted`, and return the first index that differs."""
    length, start, target = MAX_SHIFT_LENGTH - rank // (_RADIX * _RADIX), rank // _RADIX % _RADIX, rank % _RADIX
    new_start = target - length if target > start + length else min(target, len(order) - length)
    for i in range(len(order)):
        shifted[i] = order[i]
    for i in range(new_start, start):
        shifted[i + length] = order[i]
    for i in range(start, new_start):
        shifted[i] = order[i + length]
    for i in range(length):
        shifted[new_start + i] = order[start + i]
    return min(start, new_start)


@subroutine
def _compute_upper_bound(grid: _Grid, order: IntArray, carries: IntArray) -> int:
    """Return an upper bound on the saving of `order`. It is exact for unit costs and an unlimited beam.

    With M matches and S substitutions, the saving is a linear combination of M and 2M + S. The longest common
    subsequence (LCS) bounds the first, and the Levenshtein distance the second. Their bit-parallel recurrences
    (Hyyrö's and Myers's) share one pass.
    """
    bits, row_count, column_count = grid.bits, len(order), grid.column_count
    levenshtein, lcs_length = row_count, 0
    for block in range(bits.shape[1]):
        rises, falls, unmatched = BLOCK_MASK, 0, BLOCK_MASK
        for i in range(row_count):
            # Three bits from the previous block: the deltas +1 and -1, and the carry of the LCS sum.
            carry, matches = carries[i] if block else 1, bits[order[i], block]
            total = unmatched + (unmatched & matches) + (carry >> 2)
            unmatched = (total | unmatched & ~matches) & BLOCK_MASK
            reached = matches | carry >> 1 & 1
            zero_deltas = (((reached & rises) + rises) ^ rises) | reached | falls
            up = ((falls | ~(zero_deltas | rises)) & BLOCK_MASK) << 1 | carry & 1
            down = (rises & zero_deltas) << 1 | carry >> 1 & 1
            rises, falls = (down | ~(matches | falls | up)) & BLOCK_MASK, up & (matches | falls)
            carries[i] = up >> BLOCK_BITS | down >> BLOCK_BITS << 1 | total >> BLOCK_BITS << 2
        column_mask = (1 << min(BLOCK_BITS, column_count - block * BLOCK_BITS)) - 1
        levenshtein += count_bits(rises & column_mask) - count_bits(falls & column_mask)
        lcs_length += count_bits(~unmatched & column_mask)
    lcs_saving = (grid.match_saving - 2 * grid.substitution_saving) * lcs_length
    return grid.substitution_saving * (row_count + column_count - levenshtein) + lcs_saving
