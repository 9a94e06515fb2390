"""BADGER: one minus the normalized compression distance over a Burrows-Wheeler transform, from 0 to 1.

Each text is a cyclic byte string. The transform sorts the bytes by the `CONTEXT_SIZE` bytes that follow them, and
the compressed size is the number of runs in the result. A byte and its context fit in one integer, so each text is
sorted once, and the joint transform of two texts is a merge.
"""

import numpy as np

from edusim.compiling import kernel, subroutine
from edusim.metrics.base import Metric
from edusim.text.arrays import assign_ids
from edusim.text.tokens import Tokens
from edusim.types import FloatArray, Int32Array, IntArray

CONTEXT_SIZE = 6


class Badger(Metric):
    name = "badger"
    perfect_score = 1.0

    def _fill_scores(self, tokens: Tokens, bounds: IntArray, scores: FloatArray) -> None:
        offsets, text = tokens.utf8
        starts, ends = offsets[bounds].reshape(-1, 2).T
        units, first_indices = assign_ids(starts * (len(text) + 1) + ends)
        _compute_badger(text, starts[first_indices], ends[first_indices], units, scores)


@kernel
def _compute_badger(text: Int32Array, starts: IntArray, ends: IntArray, units: Int32Array, scores: FloatArray) -> None:
    offsets = np.zeros(len(starts) + 1, np.int64)  # Of each unit in `transforms`.
    for unit in range(len(starts)):
        offsets[unit + 1] = offsets[unit] + ends[unit] - starts[unit]
    transforms, buffer = np.empty(offsets[-1], np.int64), np.empty(2 * offsets[-1], np.int64)
    sizes = np.zeros(len(starts), np.int64)
    for unit in range(len(starts)):
        if starts[unit] < ends[unit]:
            transform = transforms[offsets[unit] : offsets[unit + 1]]
            _transform_bytes(text[starts[unit] : ends[unit]], transform, buffer)
            sizes[unit] = _count_runs(transform)
    for pair in range(len(scores)):
        a, b = units[2 * pair], units[2 * pair + 1]
        if sizes[a] and sizes[b]:
            keys_a, keys_b = transforms[offsets[a] : offsets[a + 1]], transforms[offsets[b] : offsets[b + 1]]
            merged = buffer[: len(keys_a) + len(keys_b)]
            _merge_sorted_keys(keys_a, keys_b, merged)
            distance = (_count_runs(merged) - min(sizes[a], sizes[b])) / max(sizes[a], sizes[b])
            scores[pair, 0] = max(0.0, 1 - distance)


@subroutine
def _transform_bytes(text: Int32Array, keys: IntArray, buffer: IntArray) -> None:
    """Write the sorted `keys` of `text`. A key has a context in its high bytes and the preceding byte in its lowest."""
    size, context = len(text), np.int64(0)
    for i in range(CONTEXT_SIZE):
        context = context << 8 | text[i % size]
    for i in range(size - 1, -1, -1):
        keys[i] = context << 8 | text[i]
        context = context >> 8 | np.int64(text[i]) << 8 * (CONTEXT_SIZE - 1)
    width = 1
    while width < size:
        for i in range(size):
            buffer[i] = keys[i]
        for start in range(0, size - width, 2 * width):
            middle, end = start + width, min(size, start + 2 * width)
            _merge_sorted_keys(buffer[start:middle], buffer[middle:end], keys[start:end])
        width *= 2


@subroutine
def _merge_sorted_keys(a: IntArray, b: IntArray, merged: IntArray) -> None:
    i = j = 0
    while i < len(a) and j < len(b):
        merged[i + j], is_from_a = min(a[i], b[j]), a[i] <= b[j]
        i, j = i + is_from_a, j + 1 - is_from_a
    for k in range(i, len(a)):
        merged[k + j] = a[k]
    for k in range(j, len(b)):
        merged[i + k] = b[k]


@subroutine
def _count_runs(keys: IntArray) -> int:
    """Return the number of runs of equal lowest bytes in the non-empty `keys`."""
    run_count = 1
    for i in range(len(keys) - 1):
        run_count += keys[i] & 255 != keys[i + 1] & 255
    return run_count
