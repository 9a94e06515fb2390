"""Clipped n-gram matching for BLEU, NIST and chrF, and the formulas that several metrics share."""

import math

import numpy as np

from edusim.compiling import subroutine
from edusim.metrics.bit_matrix import BLOCK_BITS, count_bits
from edusim.types import Int32Array, IntArray


@subroutine
def match_ngrams(
    hypothesis: Int32Array, reference: Int32Array, order_count: int, table: IntArray
) -> tuple[IntArray, IntArray]:
    """Return two arrays with an entry at `[n - 1, i]` for the n-gram that starts at `hypothesis[i]`.

    The first is 1 if the n-gram is assigned a distinct occurrence in `reference`, and the second counts all its
    occurrences there. `reference` is read one window of bits at a time, so memory grows only with `hypothesis`.
    """
    buffer = np.zeros((2 * order_count + 2, len(hypothesis)), np.int64)
    is_matched, counts, word_masks, start_masks = buffer[:order_count], buffer[order_count:-2], buffer[-2], buffer[-1]
    stride = BLOCK_BITS - order_count + 1  # Windows overlap, so that each n-gram is inside the window of its start.
    for window_start in range(0, len(reference), stride):
        window = reference[window_start : window_start + BLOCK_BITS]
        for j in range(len(window)):
            table[window[j]] |= 1 << j
        for i in range(len(hypothesis)):
            word_masks[i], start_masks[i] = table[hypothesis[i]], (1 << stride) - 1
        for j in range(len(window)):
            table[window[j]] = 0
        for n in range(order_count):
            assigned, last_word_masks = 0, word_masks[n:]
            for i in range(len(last_word_masks)):
                matches = start_masks[i] = start_masks[i] & last_word_masks[i] >> n
                counts[n, i] += count_bits(matches)
                available = matches & (is_matched[n, i] - 1) & ~assigned
                assigned |= available & -available
                is_matched[n, i] |= available != 0
            if not assigned and len(reference) <= stride:
                break
    return is_matched, counts


@subroutine
def count_matches(is_matched: IntArray, n: int) -> int:
    """Return the sum of row `n` of `is_matched`."""
    total = 0
    for i in range(is_matched.shape[1]):
        total += is_matched[n, i]
    return total


@subroutine
def compute_brevity_penalty(length: float, reference_length: float) -> float:
    return math.exp(1 - reference_length / length) if length < reference_length else 1.0


@subroutine
def compute_f_mean(precision: float, recall: float, alpha: float) -> float:
    """Return the harmonic mean of `precision` and `recall`, in which `recall` has the weight `alpha`."""
    return precision * recall / (alpha * precision + (1 - alpha) * recall) if precision else 0.0
