"""METEOR: an F-mean over aligned words with a fragmentation penalty, from 0 to 1."""

import numpy as np

from edusim.compiling import kernel, subroutine
from edusim.metrics.base import Metric, allocate_scratch_table, slice_pair
from edusim.metrics.bit_matrix import BLOCK_BITS, allocate_bits, find_highest_bit, mark_equal, mark_synonyms
from edusim.metrics.ngrams import compute_f_mean
from edusim.text.arrays import RaggedArray
from edusim.text.tokens import Tokens
from edusim.types import FloatArray, Int32Array, IntArray

_RECALL_WEIGHT = 0.9
_MAX_PENALTY = 0.5


class Meteor(Metric):
    name = "meteor"

    def _fill_scores(self, tokens: Tokens, bounds: IntArray, scores: FloatArray) -> None:
        _compute_meteor(tokens.ids, tokens.stems, tuple(tokens.stem_synsets), bounds, scores)


class ContentMeteor(Meteor):
    """METEOR without function words and punctuation, unless a side has no other words."""

    name = "cmeteor"

    def _fill_scores(self, tokens: Tokens, bounds: IntArray, scores: FloatArray) -> None:
        content_indices = np.flatnonzero(tokens.is_content)
        content_bounds = content_indices.searchsorted(bounds)
        has_empty_side = (content_bounds[:, ::2] == content_bounds[:, 1::2]).any(1, keepdims=True)
        # The content words are appended to the full sequence, so that one call scores both kinds of pair.
        indices = np.append(np.arange(len(tokens.ids)), content_indices)
        bounds = np.where(has_empty_side, bounds, len(tokens.ids) + content_bounds)
        _compute_meteor(tokens.ids[indices], tokens.stems[indices], tuple(tokens.stem_synsets), bounds, scores)


@kernel
def _compute_meteor(
    ids: Int32Array, stems: Int32Array, stem_synsets: tuple[RaggedArray, ...], bounds: IntArray, scores: FloatArray
) -> None:
    """Align exact matches, then stems, then synonyms. As in nltk, synonyms are looked up by stem, not by word."""
    table = allocate_scratch_table((ids, stem_synsets[0].values))
    for pair in range(len(bounds)):
        hypothesis, reference = slice_pair(ids, bounds, pair)
        hypothesis_stems, reference_stems = slice_pair(stems, bounds, pair)
        bits = allocate_bits(len(hypothesis), len(reference))
        alignment, aligned_columns = np.full(len(hypothesis), -1), np.zeros(bits.shape[1], np.int64)
        mark_equal(bits, hypothesis, reference, table)
        _align_words(bits, alignment, aligned_columns)
        mark_equal(bits, hypothesis_stems, reference_stems, table)
        _align_words(bits, alignment, aligned_columns)
        mark_synonyms(bits, hypothesis_stems, reference_stems, stem_synsets, table)
        _align_words(bits, alignment, aligned_columns)

        match_count = chunk_count = 0
        for i in range(len(alignment)):
            if alignment[i] >= 0:
                match_count += 1
                chunk_count += i == 0 or alignment[i] == 0 or alignment[i - 1] != alignment[i] - 1
        if match_count:
            f_mean = compute_f_mean(match_count / len(hypothesis), match_count / len(reference), _RECALL_WEIGHT)
            fragmentation = chunk_count / match_count
            scores[pair, 0] = (1 - _MAX_PENALTY * (fragmentation * fragmentation * fragmentation)) * f_mean


@subroutine
def _align_words(bits: IntArray, alignment: IntArray, aligned_columns: IntArray) -> None:
    """Align each unaligned hypothesis word, from right to left, with its rightmost unaligned match in `bits`."""
    for block in range(len(aligned_columns) - 1, -1, -1):
        for i in range(len(alignment) - 1, -1, -1):
            available = bits[i, block] & ~aligned_columns[block]
            if available and alignment[i] < 0:
                alignment[i] = block * BLOCK_BITS + find_highest_bit(available)
                aligned_columns[block] |= 1 << find_highest_bit(available)
