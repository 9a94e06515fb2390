"""SEPIA: the precision of (head, dependent) lemma pairs, each weighted by its word distance, from 0 to 1."""

import numpy as np

from edusim.compiling import kernel, subroutine
from edusim.metrics.base import Metric
from edusim.metrics.ngrams import compute_brevity_penalty
from edusim.text.tokens import Tokens
from edusim.types import FloatArray, Int32Array, IntArray


class Sepia(Metric):
    name = "sepia"
    needs_syntax = True
    option_names = ()
    perfect_score = 1.0

    def _fill_scores(self, tokens: Tokens, bounds: IntArray, scores: FloatArray) -> None:
        assert tokens.heads is not None, "tokens.heads is None, but SEPIA requires it. Pass heads to Tokens.from_words."
        buffer = np.empty((4, tokens.lengths.max(initial=0)), np.int64)
        _compute_sepia(tokens.lemmas, tokens.heads, buffer, bounds, scores)


@kernel
def _compute_sepia(
    lemmas: Int32Array, heads: Int32Array, buffer: IntArray, bounds: IntArray, scores: FloatArray
) -> None:
    keys, weights, reference_keys, unused_weights = buffer[0], buffer[1], buffer[2], buffer[3]
    for pair in range(len(bounds)):
        start, end, reference_start, reference_end = bounds[pair, 0], bounds[pair, 1], bounds[pair, 2], bounds[pair, 3]
        count = _list_arcs(lemmas, heads, start, end, keys, weights)
        reference_count = _list_arcs(lemmas, heads, reference_start, reference_end, reference_keys, unused_weights)
        if count == 0 or reference_count == 0:  # A side has no dependency, so single lemmas are compared.
            count, reference_count = end - start, reference_end - reference_start
            for i in range(count):
                keys[i], weights[i] = lemmas[start + i], 1
            for j in range(reference_count):
                reference_keys[j] = lemmas[reference_start + j]
        if count:
            precision = _compute_precision(keys[:count], weights, reference_keys[:reference_count])
            scores[pair, 0] = compute_brevity_penalty(end - start, reference_end - reference_start) * precision


@subroutine
def _list_arcs(lemmas: Int32Array, heads: Int32Array, start: int, end: int, keys: IntArray, weights: IntArray) -> int:
    """Write a key and a weight for each dependency arc within `start:end`, and return the number of arcs."""
    count = 0
    for word in range(start, end):
        head = heads[word]
        if start <= head < end and head != word:
            keys[count], weights[count] = np.int64(lemmas[head]) << 32 | lemmas[word], abs(head - word)
            count += 1
    return count


@subroutine
def _compute_precision(keys: IntArray, weights: IntArray, reference_keys: IntArray) -> float:
    """Return the clipped, weighted precision of `keys`. Among equal keys, those of higher weight match first."""
    matched_weight = total_weight = 0
    for i in range(len(keys)):
        available_count = 0
        for j in range(len(reference_keys)):
            available_count += reference_keys[j] == keys[i]
        if available_count:
            for k in range(len(keys)):
                available_count -= (keys[k] == keys[i]) & (weights[k] + (k < i) > weights[i])
        matched_weight += weights[i] if available_count > 0 else 0
        total_weight += weights[i]
    return matched_weight / total_weight
