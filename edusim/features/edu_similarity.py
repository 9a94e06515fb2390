"""EDU-based similarity: the length-weighted mean of each EDU's best score against the other text.

A whole text is treated as a single EDU, so both levels run through the same code.
"""

import math
from collections.abc import Callable, Iterator
from numbers import Real

import numpy as np

from edusim.compiling import kernel
from edusim.errors import InputError
from edusim.features.batch import PairBatch
from edusim.metrics import Metric
from edusim.types import FloatArray, IntArray

type CustomMetric = Callable[[str, str], float]
"""A user's directed similarity of a hypothesis to a reference; higher is more similar."""

LEVELS = ("sentence", "edu")


class BestMatchGrid:
    """The Cartesian product of the two texts' units, for both directions of every pair of `batch`."""

    def __init__(self, batch: PairBatch, level: str) -> None:
        self._batch = batch
        grid = _build_grid(batch.unit_bounds[level], batch.text_indices)
        self._row_bounds, self._cell_bounds, self._hypotheses, self._references = grid

    def compute_directed_values(self, metric: Metric | CustomMetric) -> Iterator[FloatArray]:
        """Yield the raw scores of `metric` if it is unbounded, and then its similarities.

        Each array is indexed by pair, direction and column.
        """
        if not isinstance(metric, Metric):
            texts, cells = self._batch.unit_texts, zip(self._hypotheses, self._references, strict=True)
            yield self._aggregate_cells(np.array([[_call_metric(metric, texts[a], texts[b])] for a, b in cells]))
            return
        units = self._batch.tokens, self._hypotheses, self._references
        scores = metric.scores(*units)
        if metric.is_unbounded:
            yield self._aggregate_cells(scores, -1 if metric.is_error_rate else 1)
        yield self._aggregate_cells(metric.as_similarity(scores, *units))

    def _aggregate_cells(self, values: FloatArray, sign: int = 1) -> FloatArray:
        grid = self._row_bounds, self._cell_bounds, self._hypotheses
        return _average_best_matches(values, sign, *grid, self._batch.word_counts).reshape(-1, 2, values.shape[1])


@kernel
def _build_grid(unit_bounds: IntArray, pairs: IntArray) -> tuple[IntArray, IntArray, IntArray, IntArray]:
    """Return the first row of each direction, the first cell of each row, and the two units of each cell."""
    row_bounds, cell_count = np.zeros(2 * len(pairs) + 1, np.int64), 0
    for direction in range(2 * len(pairs)):
        source, target = pairs[direction // 2, direction % 2], pairs[direction // 2, 1 - direction % 2]
        row_count = unit_bounds[source + 1] - unit_bounds[source]
        row_bounds[direction + 1] = row_bounds[direction] + row_count
        cell_count += row_count * (unit_bounds[target + 1] - unit_bounds[target])
    cell_bounds = np.zeros(row_bounds[-1] + 1, np.int64)
    hypotheses, references = np.zeros(cell_count, np.int64), np.zeros(cell_count, np.int64)
    row = cell = 0
    for direction in range(2 * len(pairs)):
        source, target = pairs[direction // 2, direction % 2], pairs[direction // 2, 1 - direction % 2]
        for hypothesis in range(unit_bounds[source], unit_bounds[source + 1]):
            for reference in range(unit_bounds[target], unit_bounds[target + 1]):
                hypotheses[cell], references[cell] = hypothesis, reference
                cell += 1
            row += 1
            cell_bounds[row] = cell
    return row_bounds, cell_bounds, hypotheses, references


@kernel
def _average_best_matches(
    values: FloatArray, sign: int, row_bounds: IntArray, cell_bounds: IntArray, hypotheses: IntArray, weights: IntArray
) -> FloatArray:
    """Return, for each direction and column, the weighted mean of each row's maximum (minimum if `sign` is -1)."""
    means = np.zeros((len(row_bounds) - 1, values.shape[1]))
    for direction in range(len(means)):
        for column in range(values.shape[1]):
            total, total_weight = 0.0, 0
            for row in range(row_bounds[direction], row_bounds[direction + 1]):
                best = -math.inf
                for cell in range(cell_bounds[row], cell_bounds[row + 1]):
                    best = max(best, sign * values[cell, column])
                total += sign * best * weights[hypotheses[cell_bounds[row]]]
                total_weight += weights[hypotheses[cell_bounds[row]]]
            means[direction, column] = total / total_weight
    return means


def _call_metric(metric: CustomMetric, hypothesis: str, reference: str) -> float:
    value = metric(hypothesis, reference)
    if not isinstance(value, Real | np.bool_) or not math.isfinite(value):
        raise InputError(
            f"The custom metric returned {value!r:.40} for hypothesis {hypothesis!r:.40} and reference "
            f"{reference!r:.40}. Make it return one finite number."
        )
    return float(value)
