"""TER: the edits and block shifts that transform the hypothesis into the reference, per 100 reference words."""

import numpy as np

from edusim.compiling import kernel
from edusim.metrics.base import Metric, allocate_scratch_table, slice_pair
from edusim.metrics.bit_matrix import allocate_bits, mark_equal
from edusim.metrics.edit_distance import EditCosts, compute_edit_rate
from edusim.metrics.unit_cost_edits import allocate_unit_cost_buffer, count_unit_cost_edits
from edusim.text.tokens import Tokens
from edusim.types import FloatArray, Int32Array, IntArray

COSTS = EditCosts(insert=1, delete=1, substitute=1, shift=1, unit=1)


class EditRate(Metric):
    """An error rate whose statistics are the edits against the best reference, and the mean reference length."""

    is_error_rate = is_unbounded = True

    def count_statistics(self, tokens: Tokens, bounds: IntArray, offsets: IntArray, is_corpus: bool) -> FloatArray:
        rates = np.zeros((len(bounds), 1))
        self._fill_scores(tokens, bounds, rates)
        lengths, reference_lengths = (bounds[:, 1::2] - bounds[:, ::2]).T
        # Costs have four decimals at most, so rounding recovers them exactly. An empty reference has no rate.
        edits = np.where(reference_lengths, (rates[:, 0] * reference_lengths / 100).round(4), lengths)
        mean_lengths = np.add.reduceat(reference_lengths, offsets[:-1]) / np.diff(offsets)
        return np.column_stack([np.minimum.reduceat(edits, offsets[:-1]), mean_lengths])

    def score_statistics(self, statistics: FloatArray, is_corpus: bool) -> FloatArray:
        edits, lengths = statistics.T
        return np.divide(100 * edits, lengths, out=100.0 * (edits > 0), where=lengths > 0)


class Ter(EditRate):
    name = "ter"
    tokenize = "none"

    def get_signature_fields(self) -> dict[str, object]:
        tokenizer = "tercom" if self.tokenize == "none" else self.tokenize  # Without normalization, they are the same.
        return super().get_signature_fields() | {"tok": tokenizer, "norm": "no", "punct": "yes", "asian": "no"}

    def _fill_scores(self, tokens: Tokens, bounds: IntArray, scores: FloatArray) -> None:
        _compute_ter(tokens.ids, COSTS, bounds, scores)


@kernel
def _compute_ter(ids: Int32Array, costs: EditCosts, bounds: IntArray, scores: FloatArray) -> None:
    table, buffer = allocate_scratch_table((ids,)), allocate_unit_cost_buffer()
    for pair in range(len(bounds)):
        hypothesis, reference = slice_pair(ids, bounds, pair)
        bits = allocate_bits(len(hypothesis), len(reference))
        mark_equal(bits, hypothesis, reference, table)
        edit_count = count_unit_cost_edits(bits, len(reference), buffer)
        if edit_count >= 0:
            scores[pair, 0] = 100 * edit_count / len(reference)
        else:
            scores[pair, 0] = compute_edit_rate(bits, len(reference), costs)
