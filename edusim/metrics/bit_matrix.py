"""Word matches between a hypothesis and a reference as a bit matrix.

Row i has a bit for each reference word, in blocks of `BLOCK_BITS`, so that one integer operation processes a whole
sentence. A `table` argument is a scratch table from `base.allocate_scratch_table`.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import lower_builtin, type_callable

from edusim.compiling import subroutine
from edusim.text.arrays import RaggedArray
from edusim.types import Int32Array, IntArray

BLOCK_BITS = 62  # The sum of two blocks fits in a signed integer, including the carry.
BLOCK_MASK = (1 << BLOCK_BITS) - 1


def count_bits(block: int) -> int:
    """Return the number of set bits in the non-negative `block`."""
    return int(block).bit_count()


def find_highest_bit(block: int) -> int:
    """Return the index of the highest set bit in the non-negative `block`, or -1."""
    return int(block).bit_length() - 1


@subroutine
def find_lowest_bit(block: int) -> int:
    """Return the index of the lowest set bit in the non-zero `block`."""
    return count_bits((block & -block) - 1)


@subroutine
def allocate_bits(row_count: int, column_count: int) -> IntArray:
    """Return a bit matrix of zeros."""
    return np.zeros((row_count, (column_count + BLOCK_BITS - 1) // BLOCK_BITS), np.int64)


@subroutine
def get_bit(bits: IntArray, row: int, column: int) -> int:
    return bits[row, column // BLOCK_BITS] >> column % BLOCK_BITS & 1


@subroutine
def find_next_column(bits: IntArray, row: int, start: int) -> int:
    """Return the first column at or after `start` whose bit is set in `row`, or -1."""
    offset = start % BLOCK_BITS
    for block in range(start // BLOCK_BITS, bits.shape[1]):
        remaining = bits[row, block] >> offset
        if remaining:
            return block * BLOCK_BITS + offset + find_lowest_bit(remaining)
        offset = 0
    return -1


@subroutine
def mark_equal(bits: IntArray, hypothesis: Int32Array, reference: Int32Array, table: IntArray) -> None:
    """Set the bit (i, j) of `bits` wherever `hypothesis[i] == reference[j]`."""
    for block in range(bits.shape[1]):
        words = reference[block * BLOCK_BITS : (block + 1) * BLOCK_BITS]
        for j in range(len(words)):
            table[words[j]] |= 1 << j
        for i in range(len(hypothesis)):
            bits[i, block] |= table[hypothesis[i]]
        for j in range(len(words)):
            table[words[j]] = 0


@subroutine
def mark_synonyms(
    bits: IntArray, hypothesis: Int32Array, reference: Int32Array, synsets: tuple[RaggedArray, ...], table: IntArray
) -> None:
    """Set the bit (i, j) wherever row `hypothesis[i]` of `synsets[0]` intersects row `reference[j]` of `synsets[1]`."""
    (hypothesis_offsets, hypothesis_values), (offsets, values) = synsets
    for block in range(bits.shape[1]):
        words = reference[block * BLOCK_BITS : (block + 1) * BLOCK_BITS]
        for j in range(len(words)):
            for k in range(offsets[words[j]], offsets[words[j] + 1]):
                table[values[k]] |= 1 << j
        for i in range(len(hypothesis)):
            matches = 0
            for k in range(hypothesis_offsets[hypothesis[i]], hypothesis_offsets[hypothesis[i] + 1]):
                matches |= table[hypothesis_values[k]]
            bits[i, block] |= matches
        for j in range(len(words)):
            for k in range(offsets[words[j]], offsets[words[j] + 1]):
                table[values[k]] = 0


# In machine code, each of these two functions is one processor instruction.
@type_callable(count_bits)
@type_callable(find_highest_bit)
def _infer_result_type(context: Any) -> Any:
    return lambda block: types.int64


@lower_builtin(count_bits, types.int64)
def _emit_count_bits(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.ctpop(arguments[0])


@lower_builtin(find_highest_bit, types.int64)
def _emit_highest_bit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    leading_zero_count = builder.ctlz(arguments[0], context.get_constant(types.boolean, False))
    return builder.sub(context.get_constant(types.int64, 63), leading_zero_count)
