"""Compiled array operations: ragged arrays, sorted lookup and id assignment.

They are kernels because the arrays of a sentence are so short that the overhead of NumPy calls would dominate.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edusim.compiling import kernel
from edusim.types import Int32Array, IntArray, UInt64Array


class RaggedArray(NamedTuple):
    """Rows of unequal length; row r is `values[offsets[r]:offsets[r + 1]]`."""

    offsets: IntArray
    values: Int32Array

    @classmethod
    def from_lengths(cls, lengths: NDArray[np.integer], values: NDArray[np.integer]) -> RaggedArray:
        """Split the flat array `values` into consecutive rows of the sizes in `lengths`."""
        offsets = np.zeros(len(lengths) + 1, np.int64)
        lengths.cumsum(dtype=np.int64, out=offsets[1:])
        return cls(offsets, values.astype(np.int32))

    def take_rows(self, rows: NDArray[np.integer]) -> RaggedArray:
        """Return the rows whose indices are in `rows`, in that order. Index -1 selects an empty row."""
        return RaggedArray(*_take_rows(*self, np.asarray(rows, np.int64)))


@kernel
def find_sorted(table: UInt64Array, keys: UInt64Array, row_offset: int) -> IntArray:
    """Return `row_offset` plus the index of each of `keys` in the sorted `table`, or -1 for an absent key."""
    rows = np.empty(len(keys), np.int64)
    for i in range(len(keys)):
        low, size = 0, len(table)
        while size > 1:
            low += size // 2 if table[low + size // 2] <= keys[i] else 0
            size -= size // 2
        rows[i] = row_offset + low if table[low] == keys[i] else -1
    return rows


@kernel
def assign_ids(values: IntArray) -> tuple[Int32Array, IntArray]:
    """Return a dense id for each of `values`, in order of first occurrence, and the first index of each id."""
    bits = 1
    while 1 << bits < 2 * len(values):
        bits += 1
    slots = np.zeros(1 << bits, np.int64)  # An open-addressing hash table of id + 1; 0 is an empty slot.
    ids, first_indices, count = np.empty(len(values), np.int32), np.empty(len(values), np.int64), 0
    for i in range(len(values)):
        slot = values[i] * 0x2545F4914F6CDD1D >> 64 - bits & len(slots) - 1
        while slots[slot] and values[first_indices[slots[slot] - 1]] != values[i]:
            slot = slot + 1 & len(slots) - 1
        if not slots[slot]:
            first_indices[count] = i
            slots[slot] = count = count + 1
        ids[i] = slots[slot] - 1
    return ids, first_indices[:count]


@kernel
def _take_rows(offsets: IntArray, values: Int32Array, rows: IntArray) -> tuple[IntArray, Int32Array]:
    ends = np.empty(len(rows) + 1, np.int64)
    ends[0] = 0
    for i in range(len(rows)):
        ends[i + 1] = ends[i] + (offsets[rows[i] + 1] - offsets[rows[i]] if rows[i] >= 0 else 0)
    selected = np.empty(ends[-1], np.int32)
    for i in range(len(rows)):
        for position in range(ends[i], ends[i + 1]):
            selected[position] = values[position - ends[i] + offsets[rows[i]]]
    return ends, selected
