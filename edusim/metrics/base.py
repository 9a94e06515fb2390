"""The `Metric` base class, and the subroutines that every metric's kernel uses.

A `bounds` array has a row for each pair: the hypothesis's start and end index, then the reference's.
With several references, hypothesis i has the rows `offsets[i]:offsets[i + 1]`.
"""

import copy
import functools
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from edusim.compiling import kernel, subroutine
from edusim.metrics.options import validate_options
from edusim.metrics.tokenizers import tokenize_texts
from edusim.text.tokens import Tokens
from edusim.types import FloatArray, Int32Array, IntArray


class Metric(ABC):
    """A directed comparison of a hypothesis with a reference.

    Attributes:
        name: The metric's key in `METRICS`.
        is_error_rate: Whether the score is a percentage of errors, so that lower is better.
        is_unbounded: Whether the scale has no maximum, so that conversion to a similarity loses information.
        needs_corpus: Whether a hypothesis's corpus statistics depend on the references of all hypotheses.
        needs_syntax: Whether the metric reads part-of-speech tags or head words.
        order_count: The number of cumulative n-gram orders that are reported.
        perfect_score: The score of any reference against itself, or None if that depends on the reference.
        option_names: The attributes that `with_options` can set.
        lowercase: Whether `tokenize_texts` lowercases the texts.
        tokenize: The tokenizer of `tokenize_texts`: "13a", "intl", "char" or "none".

    Example:
        >>> from edusim.metrics import METRICS
        >>> METRICS["ter"].is_error_rate, METRICS["bleu"].columns
        (True, ('bleu1', 'bleu2', 'bleu3', 'bleu4'))
    """

    name: ClassVar[str]
    is_error_rate: ClassVar[bool] = False
    is_unbounded: ClassVar[bool] = False
    needs_corpus: ClassVar[bool] = False
    needs_syntax: ClassVar[bool] = False
    order_count: ClassVar[int] = 1
    perfect_score: ClassVar[float | None] = None
    option_names: ClassVar[tuple[str, ...]] = ("lowercase", "tokenize")
    lowercase: bool = True
    tokenize: str = "13a"

    @property
    def columns(self) -> tuple[str, ...]:
        """The column names of `scores`. The last column is the value that is conventionally reported."""
        return (self.name,) if self.order_count == 1 else tuple(f"{self.name}{n + 1}" for n in range(self.order_count))

    def with_options(self, **options: Any) -> Self:
        """Return a copy of the metric with other settings.

        Args:
            **options: A value for any of `option_names`.

        Returns:
            The configured copy, or the metric itself if there are no `options`.

        Raises:
            InputError: An option is not in `option_names`, or its value is invalid.

        Example:
            >>> from edusim.metrics import METRICS
            >>> METRICS["bleu"].with_options(lowercase=True).tokenize_texts(["She left."]).get_words(0)
            ['she', 'left', '.']
        """
        if not options:
            return self
        validate_options(self.name, self.option_names, options)
        configured = copy.copy(self)
        vars(configured).update(options)
        return configured

    def get_signature_fields(self) -> dict[str, object]:
        """Return the settings that determine a corpus score, with sacrebleu's field names."""
        fields = {"case": "lc" if self.lowercase else "mixed", "tok": "parser" if self.needs_syntax else self.tokenize}
        is_mean = type(self).score_statistics is Metric.score_statistics
        return {**fields, "agg": "mean"} if is_mean else {**fields}

    def tokenize_texts(self, texts: Sequence[str]) -> Tokens:
        """Tokenize `texts` with the metric's standard tokenizer.

        Args:
            texts: Raw strings.

        Returns:
            A batch with one unit for each text.

        Example:
            >>> from edusim.metrics import METRICS
            >>> METRICS["meteor"].tokenize_texts(["She left."]).get_words(0)
            ['she', 'left', '.']
        """
        if self.needs_syntax:
            from edusim.syntax.encoder import parse_to_tokens  # Imported lazily, since it loads onnxruntime.

            return parse_to_tokens(texts)
        return tokenize_texts(texts, self.tokenize, lowercase=self.lowercase)

    def scores(self, tokens: Tokens, hypotheses: ArrayLike, references: ArrayLike) -> FloatArray:
        """Score pairs of units of `tokens`, on the calling thread and without input validation.

        Args:
            tokens: A batch of tokenized units.
            hypotheses: The unit index of each pair's hypothesis.
            references: The unit index of each pair's reference.

        Returns:
            A row for each pair and a column for each name in `columns`, on the metric's conventional scale.

        Raises:
            IndexError: A unit index is out of range, or the two index arrays differ in length.

        Example:
            >>> from edusim.metrics import METRICS
            >>> METRICS["ter"].scores(Tokens.from_units([["she", "went"], ["she", "left"]]), [0], [1])
            array([[50.]])
        """
        bounds = build_bounds(tokens.starts, tokens.ends, np.asarray(hypotheses, int), np.asarray(references, int))
        scores = np.zeros((len(bounds), self.order_count))
        self._fill_scores(tokens, bounds, scores)
        return scores

    def as_similarity(
        self, scores: FloatArray, tokens: Tokens, hypotheses: ArrayLike, references: ArrayLike
    ) -> FloatArray:
        """Convert `scores` to similarities in [0, 1]. Equal word sequences have a similarity of exactly 1.

        Args:
            scores: The result of the `scores` method for the other three arguments.
            tokens: A batch of tokenized units.
            hypotheses: The unit index of each pair's hypothesis.
            references: The unit index of each pair's reference.

        Returns:
            An array with the shape of `scores`.

        Example:
            >>> from edusim.metrics import METRICS
            >>> ter, tokens = METRICS["ter"], Tokens.from_units([["she", "went"], ["she", "left"]])
            >>> ter.as_similarity(ter.scores(tokens, [0], [1]), tokens, [0], [1])
            array([[0.5]])
        """
        unit_indices = np.asarray(hypotheses, int), np.asarray(references, int)
        similarities = self._normalize_scores(scores, tokens, *unit_indices)
        _clip_similarities(tokens.ids, build_bounds(tokens.starts, tokens.ends, *unit_indices), similarities)
        return similarities

    def count_statistics(self, tokens: Tokens, bounds: IntArray, offsets: IntArray, is_corpus: bool) -> FloatArray:
        """Return a row of additive statistics for each hypothesis. By default: its best score, and a count of 1."""
        scores = np.zeros((len(bounds), self.order_count))
        self._fill_scores(tokens, bounds, scores)
        best_scores = (np.minimum if self.is_error_rate else np.maximum).reduceat(scores[:, -1], offsets[:-1])
        return np.column_stack([best_scores, np.ones(len(best_scores))])

    def score_statistics(self, statistics: FloatArray, is_corpus: bool) -> FloatArray:
        """Return the score of each row of `statistics`, which is one hypothesis's or, if `is_corpus`, a sum of rows."""
        return statistics[:, 0] / statistics[:, 1]

    @abstractmethod
    def _fill_scores(self, tokens: Tokens, bounds: IntArray, scores: FloatArray) -> None:
        """Write each pair's row of `scores`, which is initialized to zero."""

    def _normalize_scores(
        self, scores: FloatArray, tokens: Tokens, hypotheses: IntArray, references: IntArray
    ) -> FloatArray:
        """Scale `scores` so that each reference scores 1 against itself."""
        if self.is_error_rate:
            return 1 - scores / 100
        if self.perfect_score is not None:
            return scores / self.perfect_score
        units = np.bincount(references).nonzero()[0]
        max_scores = self.scores(tokens, units, units)[units.searchsorted(references)]
        return np.divide(scores, max_scores, out=np.zeros(scores.shape), where=max_scores > 0)


@subroutine
def slice_pair(values: Int32Array, bounds: IntArray, pair: int) -> tuple[Int32Array, Int32Array]:
    """Return the hypothesis's and the reference's slices of `values` for row `pair` of `bounds`."""
    return values[bounds[pair, 0] : bounds[pair, 1]], values[bounds[pair, 2] : bounds[pair, 3]]


@subroutine
def allocate_scratch_table(id_arrays: tuple[Int32Array, ...]) -> IntArray:
    """Return a zero for each id in `id_arrays`. A subroutine that takes such a `table` restores it to zeros."""
    max_id = 0
    for ids in id_arrays:
        for i in range(len(ids)):
            max_id = max(max_id, ids[i])
    return np.zeros(1 + max_id, np.int64)


@functools.partial(kernel, boundscheck=True)
def build_bounds(starts: IntArray, ends: IntArray, hypotheses: IntArray, references: IntArray) -> IntArray:
    """Return the `bounds` of pairs of unit indices, for units that span `starts` to `ends`."""
    bounds = np.empty((max(len(hypotheses), len(references)), 4), np.int64)
    for pair in range(len(bounds)):
        bounds[pair, 0], bounds[pair, 1] = starts[hypotheses[pair]], ends[hypotheses[pair]]
        bounds[pair, 2], bounds[pair, 3] = starts[references[pair]], ends[references[pair]]
    return bounds


@kernel
def _clip_similarities(ids: Int32Array, bounds: IntArray, similarities: FloatArray) -> None:
    """Clip `similarities` to [0, 1] in place, and set them to 1 for pairs of equal word sequences."""
    for pair in range(len(bounds)):
        hypothesis, reference = slice_pair(ids, bounds, pair)
        i = 0
        while i < min(len(hypothesis), len(reference)) and hypothesis[i] == reference[i]:
            i += 1
        min_similarity = 1.0 if i == len(hypothesis) == len(reference) else 0.0
        for column in range(similarities.shape[1]):
            similarities[pair, column] = min(max(similarities[pair, column], min_similarity), 1.0)
