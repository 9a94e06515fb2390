"""`score` and `corpus_score`: the metrics on raw strings, with one or more references."""

import functools
import importlib.metadata
import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from types import NoneType
from typing import Any

import numpy as np

from edusim.errors import InputError
from edusim.metrics.base import Metric, build_bounds
from edusim.metrics.registry import get_metric
from edusim.threads import get_thread_count, parallel_map
from edusim.types import BoolArray, FloatArray
from edusim.validation import to_list, to_text_list, validate_same_length

# Time grows with the product of a pair's lengths. At these limits a pair takes a few seconds at worst.
MAX_WORDS = 10_000
MAX_CHARACTERS = 100_000

_MIN_PARALLEL_HYPOTHESES = 16
_BATCH_SIZE = 5_000  # A larger batch shares its vocabulary better, but is held in memory at once.

type References = Iterable[str] | Iterable[Iterable[str | None]]


@dataclass(frozen=True, slots=True, eq=False)
class CorpusScore:
    """A metric's score for a whole corpus, as returned by `corpus_score`.

    Attributes:
        name: The metric's name, with a "+" for each word order of chrF.
        score: The corpus score. For BLEU, chrF, TER, TERp and NIST, it is not the mean of `sentence_scores`.
        signature: The settings and the version that the score depends on, in sacrebleu's notation.
        sentence_scores: The score of each hypothesis, from the same statistics.

    Example:
        >>> result = corpus_score("ter", ["she left", "it rained all day"], [["she went", "it rained all day"]])
        >>> round(result.score, 1), result.sentence_scores
        (16.7, array([50.,  0.]))
    """

    name: str
    score: float
    signature: str
    sentence_scores: FloatArray = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON representation without `sentence_scores`. Its keys are a stable format."""
        return {"name": self.name, "score": self.score, "signature": self.signature}


def score(name: str, hypotheses: Iterable[str], references: References, **options: Any) -> FloatArray:
    """Score each hypothesis against its references, independently of the other hypotheses.

    Args:
        name: A key of `METRICS`, or "chrf++", in any letter case.
        hypotheses: The texts to score.
        references: One reference for each hypothesis, or several such lists, as in `corpus_score`.
        **options: The metric's options, as in `corpus_score`.

    Returns:
        One score for each hypothesis, on the metric's conventional scale.

    Raises:
        InputError: The metric or an option is invalid, the lists differ in length, an item is not a string, or a
            text exceeds `MAX_WORDS` or `MAX_CHARACTERS`.

    Example:
        >>> score("ter", ["it rained and she left"], ["she left and it rained"])
        array([40.])
        >>> score("ter", ["she left", "yes"], [["she went", "yes"], ["she left", "no"]])
        array([0., 0.])
    """
    metric = configure_metric(name, options)
    hypotheses = _validate_texts("hypotheses", hypotheses, metric)
    reference_lists, is_present = _validate_references("references", references, len(hypotheses), metric)

    def score_batch(batch: slice) -> FloatArray:
        if len(reference_lists) > 1:
            statistics = _count_batch(metric, hypotheses, reference_lists, is_present, batch, is_corpus=False)
            return metric.score_statistics(statistics, is_corpus=False)
        tokens = metric.tokenize_texts(hypotheses[batch] + reference_lists[0][batch])
        count = len(tokens) // 2
        return metric.scores(tokens, np.arange(count), np.arange(count, 2 * count))[:, -1].copy()

    return _map_batches(score_batch, len(hypotheses))


def corpus_score(name: str, hypotheses: Iterable[str], reference_lists: References, **options: Any) -> CorpusScore:
    """Score a system's output as one corpus. BLEU, chrF and TER equal sacrebleu's values, and NIST equals nltk's.

    Args:
        name: A key of `METRICS`, or "chrf++", in any letter case.
        hypotheses: The system's output, one text for each segment.
        reference_lists: One or more lists, each with a reference for every hypothesis, as sacrebleu takes them. None
            marks a missing reference. A single list needs no outer list.
        **options: `lowercase` and `tokenize` ("13a", "intl", "char" or "none"). For BLEU, also `smooth_method`
            ("exp", "floor", "add-k" or "none") and `smooth_value`. For chrF, `char_order`, `word_order` and `beta`
            instead of `tokenize`. MAXSIM and SEPIA have no options.

    Returns:
        The corpus score, its signature and the sentence scores.

    Raises:
        InputError: The metric or an option is invalid, the lists are empty or differ in length, an item is not a
            string, or a text exceeds `MAX_WORDS` or `MAX_CHARACTERS`.

    Example:
        >>> result = corpus_score("BLEU", ["The ferry left at seven."], [["The ferry left at six."]])
        >>> round(result.score, 1), result.signature
        (53.7, 'nrefs:1|case:mixed|eff:no|tok:13a|smooth:exp|version:edusim-...')
    """
    return score_systems(configure_metric(name, options), {"hypotheses": hypotheses}, reference_lists)[0][0]


def configure_metric(name: str, options: dict[str, Any]) -> Metric:
    """Return the metric `name` with `options`. Each "+" after "chrf" adds a word order."""
    if isinstance(name, str) and name.lower() in ("chrf+", "chrf++"):
        name, options = "chrf", options | {"word_order": options.get("word_order", name.count("+"))}
    return get_metric(name).with_options(**options)


def score_systems(
    metric: Metric, systems: dict[str, Iterable[str]], reference_lists: References
) -> list[tuple[CorpusScore, FloatArray]]:
    """Return the corpus score and the statistics of each of `systems`, whose keys name them in error messages."""
    outputs = [_validate_texts(name, texts, metric) for name, texts in systems.items()]
    validate_same_length(**dict(zip(systems, outputs, strict=True)))
    if not (count := len(outputs[0])):
        raise InputError("hypotheses is empty, so there is no corpus to score. Pass at least one text.")
    references, is_present = _validate_references("reference_lists", reference_lists, count, metric)
    reference_counts = is_present.sum(1) if is_present is not None else np.array([len(references)])
    fields = {"nrefs": reference_counts[0] if reference_counts.min() == reference_counts.max() else "var"}
    fields |= metric.get_signature_fields() | {"version": f"edusim-{_get_version()}"}
    signature = "|".join(f"{key}:{value}" for key, value in fields.items())
    name, results = metric.name + "+" * getattr(metric, "word_order", 0), []
    for hypotheses in outputs:
        count_batch = functools.partial(_count_batch, metric, hypotheses, references, is_present, is_corpus=True)
        statistics = count_batch(slice(None)) if metric.needs_corpus else _map_batches(count_batch, count)
        total = metric.score_statistics(statistics.sum(0, keepdims=True), is_corpus=True).item()
        sentence_scores = metric.score_statistics(statistics, is_corpus=False)
        results.append((CorpusScore(name, total, signature, sentence_scores), statistics))
    return results


def validate_text_lengths(texts: Sequence[str], metric: Metric, format_location: Callable[[int], str]) -> None:
    """Raise InputError if a text exceeds `MAX_CHARACTERS` or `MAX_WORDS`. `format_location` takes its index."""
    if max(map(len, texts), default=0) <= MAX_WORDS:  # Such a text cannot exceed either limit.
        return
    for index, text in enumerate(texts):
        size, limit, unit = len(text), MAX_CHARACTERS, "characters"
        if MAX_WORDS < size <= limit:
            size, limit, unit = len(metric.tokenize_texts([text]).ids), MAX_WORDS, "words"
        if size > limit:
            raise InputError(f"{format_location(index)} has {size:,} {unit}; the limit is {limit:,}. Split the text.")


@functools.cache
def _get_version() -> str:
    return importlib.metadata.version("edusim")


def _validate_texts(name: str, values: Iterable[str], metric: Metric) -> list[str]:
    texts = to_text_list(name, values)
    validate_text_lengths(texts, metric, lambda index: f"{name}[{index}]")
    return texts


def _validate_references(name: str, value: Any, count: int, metric: Metric) -> tuple[list[list[str]], BoolArray | None]:
    """Return `value` as lists of `count` strings, and a mask `[hypothesis, list]` if any reference is None."""
    items = value if type(value) is list else to_list(name, value)
    if not items or isinstance(items[0], str) or not isinstance(items[0], Iterable):
        texts = _validate_texts(name, items, metric)
        validate_same_length(hypotheses=range(count), **{name: texts})
        return [texts], None
    reference_lists, is_present = [], np.ones((count, len(items)), np.bool_)
    for index, item in enumerate(items):
        has_gaps = isinstance(item, list | tuple) and NoneType in set(map(type, item))
        texts = ["" if text is None else text for text in item] if has_gaps else item
        reference_lists.append(texts := _validate_texts(f"{name}[{index}]", texts, metric))
        if len(texts) != count:
            remedy = "Each inner list needs one reference for every hypothesis"
            if len(items) == count:
                remedy += f". To transpose lists that belong to one hypothesis each, pass list(zip_longest(*{name}))"
            raise InputError(f"{name}[{index}] has {len(texts):,} items, but hypotheses has {count:,}. {remedy}.")
        if has_gaps:
            is_present[:, index] = [text is not None for text in item]
    if is_present.all():
        return reference_lists, None
    if not (has_reference := is_present.any(1)).all():
        raise InputError(f"Every reference of hypotheses[{has_reference.argmin()}] is None. Provide at least one.")
    return reference_lists, is_present


def _count_batch(
    metric: Metric,
    hypotheses: list[str],
    reference_lists: list[list[str]],
    is_present: BoolArray | None,
    batch: slice,
    is_corpus: bool,
) -> FloatArray:
    """Return a row of statistics for each of `hypotheses[batch]`."""
    texts = list(itertools.chain.from_iterable(texts[batch] for texts in (hypotheses, *reference_lists)))
    tokens, count = metric.tokenize_texts(texts), len(texts) // (1 + len(reference_lists))
    mask = np.ones((count, len(reference_lists)), np.bool_) if is_present is None else is_present[batch]
    indices, list_indices = np.divmod(np.flatnonzero(mask), len(reference_lists))
    bounds = build_bounds(tokens.starts, tokens.ends, indices, (list_indices + 1) * count + indices)
    return metric.count_statistics(tokens, bounds, np.append(0, mask.sum(1).cumsum()), is_corpus)


def _map_batches(function: Callable[[slice], FloatArray], count: int) -> FloatArray:
    """Apply `function` to slices of `count` hypotheses in parallel, and return its rows in input order."""
    if count < _MIN_PARALLEL_HYPOTHESES:
        return function(slice(None))
    # Batches are strided to balance the load, because long texts tend to be adjacent.
    stride = get_thread_count() * math.ceil(count / get_thread_count() / _BATCH_SIZE)
    results = parallel_map(function, [slice(start, None, stride) for start in range(min(stride, count))])
    rows = np.empty((count, *results[0].shape[1:]))
    for start, result in enumerate(results):
        rows[start::stride] = result
    return rows
