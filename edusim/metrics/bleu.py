"""BLEU: the geometric mean of clipped n-gram precisions with a brevity penalty, from 0 to 100.

A row of statistics has the reference length, then each order's match count, then each order's n-gram count.
"""

import math

import numpy as np

from edusim.compiling import kernel
from edusim.metrics.base import Metric, allocate_scratch_table, slice_pair
from edusim.metrics.ngrams import compute_brevity_penalty, count_matches, match_ngrams
from edusim.metrics.options import DEFAULT_SMOOTHING_VALUES
from edusim.text.tokens import Tokens
from edusim.types import FloatArray, Int32Array, IntArray

_MAX_ORDER = 4


class Bleu(Metric):
    name = "bleu"
    order_count = _MAX_ORDER
    perfect_score = 100.0
    option_names = (*Metric.option_names, "smooth_method", "smooth_value")
    lowercase = False
    smooth_method = "exp"
    smooth_value: float | None = None

    def get_signature_fields(self) -> dict[str, object]:
        fields, has_value = super().get_signature_fields(), DEFAULT_SMOOTHING_VALUES[self.smooth_method] is not None
        smoothing = self.smooth_method + f"[{self._get_smoothing_value():.2f}]" * has_value
        return {"case": fields["case"], "eff": "no", "tok": fields["tok"], "smooth": smoothing}

    def count_statistics(self, tokens: Tokens, bounds: IntArray, offsets: IntArray, is_corpus: bool) -> FloatArray:
        return _count_bleu(tokens.ids, bounds, offsets)

    def score_statistics(self, statistics: FloatArray, is_corpus: bool) -> FloatArray:
        return self._score_orders(statistics, is_corpus)[:, -1].copy()

    def _fill_scores(self, tokens: Tokens, bounds: IntArray, scores: FloatArray) -> None:
        scores[:] = self._score_orders(_count_bleu(tokens.ids, bounds, np.arange(len(bounds) + 1)), is_corpus=False)

    def _score_orders(self, statistics: FloatArray, is_corpus: bool) -> FloatArray:
        """Return cumulative BLEU-1 to BLEU-4. Sentences use the effective order: many EDUs are under four words."""
        method, value = self.smooth_method, self._get_smoothing_value()
        floor, k = value * (method == "floor"), value * (method == "add-k")
        return _score_bleu(statistics, not is_corpus, method == "exp", floor, k)

    def _get_smoothing_value(self) -> float:
        default = DEFAULT_SMOOTHING_VALUES[self.smooth_method] or 0
        return float(default if self.smooth_value is None else self.smooth_value)


@kernel
def _count_bleu(ids: Int32Array, bounds: IntArray, offsets: IntArray) -> FloatArray:
    statistics, table = np.empty((len(offsets) - 1, 1 + 2 * _MAX_ORDER)), allocate_scratch_table((ids,))
    for index in range(len(statistics)):
        hypothesis, reference = slice_pair(ids, bounds, offsets[index])
        is_matched, closest_length = match_ngrams(hypothesis, reference, _MAX_ORDER, table)[0], len(reference)
        for pair in range(offsets[index] + 1, offsets[index + 1]):
            reference = slice_pair(ids, bounds, pair)[1]
            # An n-gram's earliest occurrences match first, so the union clips it at its maximum count in any reference.
            is_matched_here = match_ngrams(hypothesis, reference, _MAX_ORDER, table)[0]
            for n in range(_MAX_ORDER):
                for i in range(len(hypothesis)):
                    is_matched[n, i] |= is_matched_here[n, i]
            excess = abs(len(reference) - len(hypothesis)) - abs(closest_length - len(hypothesis))
            if excess < 0 or (excess == 0 and len(reference) < closest_length):
                closest_length = len(reference)
        statistics[index, 0] = closest_length
        for n in range(_MAX_ORDER):
            statistics[index, 1 + n] = count_matches(is_matched, n)
            statistics[index, 1 + _MAX_ORDER + n] = max(len(hypothesis) - n, 0)
    return statistics


@kernel
def _score_bleu(statistics: FloatArray, is_effective: bool, is_exponential: bool, floor: float, k: float) -> FloatArray:
    """Return a column for each order. With `is_effective`, orders without any n-gram are skipped instead of scoring 0.

    A match count of 0 is replaced by 1/2, 1/4 and so on if `is_exponential`, and otherwise by `floor`. `k` is added
    to both counts of each order above 1.
    """
    scores = np.zeros((len(statistics), _MAX_ORDER))
    for row in range(len(statistics)):
        if not statistics[row, 1]:
            continue
        penalty = compute_brevity_penalty(statistics[row, 1 + _MAX_ORDER], statistics[row, 0])
        product = smoothed_count = mean = 1.0
        for n in range(_MAX_ORDER):
            match_count = statistics[row, 1 + n] + k * (n > 0)
            ngram_count = statistics[row, 1 + _MAX_ORDER + n] + k * (n > 0)
            if ngram_count:
                if not match_count:
                    smoothed_count /= 2
                    match_count = smoothed_count if is_exponential else floor
                product *= match_count / ngram_count
                mean = math.pow(product, 1 / (n + 1))
            elif not is_effective:
                break
            scores[row, n] = 100 * penalty * mean
    return scores
