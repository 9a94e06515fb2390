"""TERp: TER with tuned costs, in which equal stems, synonyms and synonymous phrases match at no cost."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from edusim.compiling import kernel, subroutine
from edusim.metrics.base import allocate_scratch_table
from edusim.metrics.bit_matrix import allocate_bits, find_next_column, mark_equal, mark_synonyms
from edusim.metrics.edit_distance import EditCosts, compute_edit_rate
from edusim.metrics.ter import EditRate
from edusim.text.arrays import RaggedArray
from edusim.text.lexicon import MAX_PHRASE_WORDS
from edusim.text.tokens import Phrases, Tokens
from edusim.types import FloatArray, Int32Array, IntArray

COSTS = EditCosts(insert=2589, delete=14269, substitute=15565, shift=5621, unit=10000)


class _Spans(NamedTuple):
    """Words and phrases: the row of each in the synset table, its start index and its word count."""

    rows: Int32Array
    starts: Int32Array
    lengths: Int32Array
    max_length: int


@dataclass(frozen=True)
class Terp(EditRate):
    name = "terp"
    costs: EditCosts = COSTS

    def _fill_scores(self, tokens: Tokens, bounds: IntArray, scores: FloatArray) -> None:
        _compute_terp(tokens.ids, tokens.stems, tokens.phrases, self.costs, bounds, scores)


@kernel
def _compute_terp(
    ids: Int32Array, stems: Int32Array, phrases: Phrases, costs: EditCosts, bounds: IntArray, scores: FloatArray
) -> None:
    phrase_rows, synsets = phrases
    table = allocate_scratch_table((stems, synsets.values))
    for pair in range(len(bounds)):
        start, end, reference_start, reference_end = bounds[pair, 0], bounds[pair, 1], bounds[pair, 2], bounds[pair, 3]
        reference, reference_stems = ids[reference_start:reference_end], stems[reference_start:reference_end]
        sources = _find_unmatched_spans(phrase_rows, stems, start, end, reference_stems, table)
        targets = _find_unmatched_spans(phrase_rows, stems, reference_start, reference_end, stems[start:end], table)
        buffer = np.empty((3, end - start + len(reference)), np.int32)
        length = _substitute_phrases(start, end, sources, targets, synsets, table, buffer[0])
        indices, hypothesis, hypothesis_stems = buffer[0], buffer[1, :length], buffer[2, :length]
        for i in range(length):
            hypothesis[i], hypothesis_stems[i] = ids[indices[i]], stems[indices[i]]
        bits = allocate_bits(length, len(reference))
        mark_equal(bits, hypothesis_stems, reference_stems, table)
        mark_synonyms(bits, hypothesis, reference, (synsets, synsets), table)
        scores[pair, 0] = compute_edit_rate(bits, len(reference), costs)


@subroutine
def _find_unmatched_spans(
    phrase_rows: Int32Array, stems: Int32Array, start: int, end: int, opposite_stems: Int32Array, table: IntArray
) -> _Spans:
    """Return the words and phrases in `start:end` with a stem not in `opposite_stems`, by start, longest first."""
    for stem in opposite_stems:
        table[stem] = 1
    spans = np.empty((3, MAX_PHRASE_WORDS * (end - start)), np.int32)
    count = max_length = 0
    for i in range(start, end):
        matched_length = 0
        while matched_length < min(MAX_PHRASE_WORDS, end - i) and table[stems[i + matched_length]]:
            matched_length += 1
        for length in range(min(MAX_PHRASE_WORDS, end - i), matched_length, -1):
            if phrase_rows[i, length - 1] >= 0:
                spans[0, count], spans[1, count], spans[2, count] = phrase_rows[i, length - 1], i, length
                count, max_length = count + 1, max(max_length, length)
    for stem in opposite_stems:
        table[stem] = 0
    return _Spans(spans[0, :count], spans[1], spans[2], max_length)


@subroutine
def _substitute_phrases(
    start: int, end: int, sources: _Spans, targets: _Spans, synsets: RaggedArray, table: IntArray, indices: Int32Array
) -> int:
    """Write the word `indices` of `start:end` with `sources` replaced by synonymous `targets`, and return the count.

    Each word is in at most one substitution: targets that overlap a used target are given length 0.
    """
    length, next_index = 0, start
    if max(sources.max_length, targets.max_length) > 1:
        synonyms = allocate_bits(len(sources.rows), len(targets.rows))
        mark_synonyms(synonyms, sources.rows, targets.rows, (synsets, synsets), table)
        for source in range(len(sources.rows)):
            target = find_next_column(synonyms, source, 0)
            while target >= 0 and sources.starts[source] >= next_index:
                target_start, target_length = targets.starts[target], targets.lengths[target]
                # Two single words need no substitution, since they match at any position.
                if target_length and sources.lengths[source] + target_length > 2:
                    length = _append_range(indices, length, next_index, sources.starts[source])
                    length = _append_range(indices, length, target_start, target_start + target_length)
                    next_index = sources.starts[source] + sources.lengths[source]
                    for k in range(len(targets.rows)):
                        if -targets.lengths[k] < targets.starts[k] - target_start < target_length:
                            targets.lengths[k] = 0
                target = find_next_column(synonyms, source, target + 1)
    return _append_range(indices, length, next_index, end)


@subroutine
def _append_range(indices: Int32Array, length: int, start: int, end: int) -> int:
    """Write `range(start, end)` after the first `length` items of `indices`, and return the new length."""
    for i in range(end - start):
        indices[length + i] = start + i
    return length + end - start
