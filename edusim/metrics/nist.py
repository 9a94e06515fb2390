"""NIST: n-gram precisions in which a match is weighted by the information in its last word, from 0 upward."""

import math

import numpy as np

from edusim.compiling import kernel, subroutine
from edusim.metrics.base import Metric, allocate_scratch_table, slice_pair
from edusim.metrics.bleu import Bleu
from edusim.metrics.ngrams import match_ngrams
from edusim.text.arrays import assign_ids
from edusim.text.tokens import Tokens
from edusim.types import FloatArray, Int32Array, IntArray

_BETA = math.log(0.5) / math.log(2 / 3) ** 2  # A length ratio of 2/3 halves the score.


class Nist(Metric):
    name = "nist"
    is_unbounded = needs_corpus = True
    order_count = 5
    lowercase = False

    def count_statistics(self, tokens: Tokens, bounds: IntArray, offsets: IntArray, is_corpus: bool) -> FloatArray:
        """Return each order's matched information, n-gram count and reference length.

        The information weights come from all references if `is_corpus`, and otherwise from the hypothesis's own.
        """
        statistics = np.zeros((len(offsets) - 1, self.order_count, 3))
        _count_nist(tokens.ids, bounds, offsets, is_corpus, statistics)
        return statistics.reshape(len(statistics), 3 * self.order_count)

    def score_statistics(self, statistics: FloatArray, is_corpus: bool) -> FloatArray:
        information, ngram_counts, reference_lengths = statistics.reshape(-1, self.order_count, 3).T
        # As in nltk, the reference length is the mean over the orders, each of which selects its best reference.
        ratios = self.order_count * ngram_counts[0] / np.maximum(reference_lengths.sum(0), 1)
        penalties = np.exp(_BETA * np.log(ratios.clip(1e-9, 1)) ** 2)
        return penalties * (information / np.maximum(ngram_counts, 1)).sum(0)

    def _fill_scores(self, tokens: Tokens, bounds: IntArray, scores: FloatArray) -> None:
        _compute_nist(tokens.ids, bounds, scores)

    def _normalize_scores(
        self, scores: FloatArray, tokens: Tokens, hypotheses: IntArray, references: IntArray
    ) -> FloatArray:
        """Fall back to BLEU-1 where the score is 0, since a reference with one distinct word has no information."""
        similarities = super()._normalize_scores(scores, tokens, hypotheses, references)
        if len(pairs := (scores[:, 0] == 0).nonzero()[0]):
            similarities[pairs] = Bleu().scores(tokens, hypotheses[pairs], references[pairs])[:, :1] / 100
        return similarities


@kernel
def _compute_nist(ids: Int32Array, bounds: IntArray, scores: FloatArray) -> None:
    """Score pairs with one reference each, whose n-gram counts fit in bit masks instead of a hash table."""
    table = allocate_scratch_table((ids,))
    for pair in range(len(bounds)):
        hypothesis, reference = slice_pair(ids, bounds, pair)
        if len(hypothesis) == 0 or len(reference) == 0:
            continue
        is_matched, counts = match_ngrams(hypothesis, reference, scores.shape[1], table)
        log_ratio = math.log(min(len(hypothesis) / len(reference), 1.0))
        penalty, total = math.exp(_BETA * (log_ratio * log_ratio)), 0.0
        for n in range(scores.shape[1]):
            for i in range(len(hypothesis) - n):
                if is_matched[n, i]:
                    prefix_count = counts[n - 1, i] if n else len(reference)
                    total += math.log2(prefix_count / counts[n, i]) / (len(hypothesis) - n)
            scores[pair, n] = penalty * total


@kernel
def _count_nist(ids: Int32Array, bounds: IntArray, offsets: IntArray, is_corpus: bool, statistics: FloatArray) -> None:
    # The id of the n-gram at each position. For n = 0, it identifies the references that provide the weights.
    ngram_ids, keys = np.zeros(len(ids), np.int32), np.zeros(len(ids), np.int64)
    counts = np.zeros(len(offsets), np.int64)
    for index in range(len(offsets) - 1):
        for pair in range(offsets[index], offsets[index + 1]):
            ngram_ids[bounds[pair, 0] : bounds[pair, 1]] = 0 if is_corpus else index
            ngram_ids[bounds[pair, 2] : bounds[pair, 3]] = 0 if is_corpus else index
            counts[0 if is_corpus else index] += bounds[pair, 3] - bounds[pair, 2]
    for n in range(statistics.shape[1]):
        for i in range(len(ids) - n):
            keys[i] = np.int64(ngram_ids[i]) << 32 | ids[i + n]
        prefix_ids, prefix_counts = ngram_ids, counts
        ngram_ids, first_indices = assign_ids(keys)
        counts, table = np.zeros(len(first_indices), np.int64), np.zeros((2, len(first_indices)), np.int64)
        for pair in range(len(bounds)):
            for j in range(bounds[pair, 2], bounds[pair, 3] - n):
                counts[ngram_ids[j]] += 1
        weights = np.zeros(len(counts))
        for i in range(len(counts)):
            if counts[i]:
                weights[i] = math.log(prefix_counts[prefix_ids[first_indices[i]]] / counts[i]) / math.log(2)
        for index in range(len(offsets) - 1):
            row = statistics[index, n]
            for pair in range(offsets[index], offsets[index + 1]):
                hypothesis, reference = slice_pair(ngram_ids, bounds, pair)
                row[1] = ngram_count = max(len(hypothesis) - n, 0)
                total = _sum_weights(hypothesis[:ngram_count], reference[: max(len(reference) - n, 0)], weights, table)
                if total > row[0] or (total == row[0] and len(reference) > row[2]):
                    row[0], row[2] = total, len(reference)


@subroutine
def _sum_weights(hypothesis: Int32Array, reference: Int32Array, weights: FloatArray, table: IntArray) -> float:
    """Sum the `weights` of the clipped matches between two sequences of n-gram ids. `table` has two rows of zeros.

    Ties between references decide the length penalty, so the rounding must be nltk's: the same order of terms, and
    the compensated summation of Python's `sum`.
    """
    for j in range(len(reference)):
        table[0, reference[j]] += 1
    for i in range(len(hypothesis)):
        table[1, hypothesis[i]] += 1
    total = compensation = 0.0
    for i in range(len(hypothesis)):
        term = weights[hypothesis[i]] * min(table[0, hypothesis[i]], table[1, hypothesis[i]])
        compensation += max(total, term) - (total + term) + min(total, term)
        total, table[1, hypothesis[i]] = total + term, 0
    for j in range(len(reference)):
        table[0, reference[j]] = 0
    return total + compensation
