"""`mine`: the pairs of a list that have the same meaning."""

import functools
import logging
import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

from edusim import progress, threads
from edusim.duplicates.candidates import IndexPair, find_candidate_pairs
from edusim.errors import InputError
from edusim.jobs.dask_cluster import BatchMapper, open_batch_mapper
from edusim.paraphrase.model import Model, resolve_model
from edusim.rules.structure import find_code_mismatch
from edusim.storage.model_directory import ModelNameOrPath
from edusim.text.normalization import compute_equality_key
from edusim.text.pairs import Pair, validate_text, validate_threshold
from edusim.types import Match
from edusim.validation import to_list, to_text_list, validate_same_length

_TASK = "Comparing candidates"
_BATCH_SIZE, _MIN_BATCH_SIZE = 1000, 100
_MIN_MATCH_RATE = 0.01  # Optional batches are compared until one falls below this.
_FOLLOW_UP_ROUNDS = 5
# The search repeats if it removed this fraction of the texts; in a short list, if it removed any.
_MIN_REMOVED_FRACTION, _MAX_SHORT_LIST_SIZE = 0.05, 2000
# Below this meaning logit, the SVM accepts fewer than one pair in a hundred.
_PREFILTER_LOGIT = -2.0


@threads.limit_native_threads()
def mine(
    texts: Iterable[str],
    *,
    against: Iterable[str] | None = None,
    within: Iterable[Hashable] | None = None,
    groups: bool = False,
    model: Model | ModelNameOrPath = "meaning",
    threshold: float = 0.5,
    effort: float = 1.0,
    scheduler: str | None = None,
) -> list[Match]:
    """Find the pairs of a list that have the same meaning. An exact copy matches only its first occurrence.

    Args:
        texts: The texts. Blank ones match nothing.
        against: A second list. Each match then has `a` in `texts` and `b` in this list.
        within: A value for each of `texts`, and then for each of `against`, that the two texts of a match must share.
        groups: Whether to return one match for each duplicate `b`, with its representative `a`, which is kept.
        model: A model, a bundled model's name, or the directory of a saved model.
        threshold: The probability that a match must exceed.
        effort: The number of candidates compared for each text. More follow while they match.
        scheduler: The address of a Dask scheduler, whose workers then compare the candidates.

    Returns:
        The matches, sorted by their indices.

    Raises:
        InputError: An argument is invalid, or a text is too long.

    Example:
        >>> [(match.a, match.b) for match in mine(["The shop is closed.", "It is raining.", "The store is shut."])]
        [(0, 2)]
    """
    model, threshold = resolve_model(model), validate_threshold(threshold)
    if not isinstance(effort, Real) or not 0 < float(effort) <= 1000:
        raise InputError(f"effort is {effort!r}. Specify a number over 0 and up to 1,000.")
    if groups and against is not None:
        raise InputError("groups applies to a single list. Omit either groups or against.")
    texts = _validate_texts("texts", texts, model)
    all_texts = texts + ([] if against is None else _validate_texts("against", against, model))
    partitions = [None] * len(all_texts) if within is None else to_list("within", within)
    validate_same_length(texts=all_texts, within=partitions)
    if not texts:
        return []
    boundary = 0 if against is None else len(texts)
    first_indices = _find_first_occurrences(all_texts, partitions, boundary)
    distinct = [index for index, first in first_indices.items() if first == index]
    with open_batch_mapper(functools.partial(predict_with_prefilter, threshold=threshold), model, scheduler) as mapper:
        search = _Search(all_texts, partitions, boundary, mapper, threshold, effort)
        omitted_count = search.compare_candidates(distinct)
        duplicates = search.find_duplicates(distinct) if groups else {}
    if groups:
        matches = _add_copies_to_groups(duplicates, first_indices)
    elif against is None:
        matches = search.matches + [
            Match(first, index, 1.0) for index, first in first_indices.items() if first != index
        ]
    else:
        matches = _add_copies_across_lists(search.matches, first_indices, boundary)
    if omitted_count:
        message = "Compared the %s most likely candidates and omitted %s. A higher effort compares more."
        logging.getLogger(__name__).warning(message, f"{len(search.probabilities):,}", f"{omitted_count:,}")
    return sorted(matches, key=lambda match: (match.a, match.b))


def predict_with_prefilter(model: Model, pairs: Sequence[Pair], threshold: float) -> list[float]:
    """Return the model's probabilities, but 0 where the cross-encoder alone puts a pair far below `threshold`."""
    min_logit = _PREFILTER_LOGIT + 2 * min(0, math.log(threshold / (1 - threshold)))
    return model.predict_validated(pairs, min_logit).tolist()


@dataclass
class _Search:
    """The `probabilities` of the pairs of `texts` that have been compared so far."""

    texts: Sequence[str]
    partitions: Sequence[Hashable]
    boundary: int
    map_batches: BatchMapper
    threshold: float
    effort: float
    probabilities: dict[IndexPair, float] = field(default_factory=dict)

    @property
    def matches(self) -> list[Match]:
        return [Match(*pair, value) for pair, value in self.probabilities.items() if value > self.threshold]

    def compare_candidates(self, indices: Sequence[int]) -> int:
        """Compare the candidates among `indices`, and return the number of candidates omitted."""
        pairs, omitted_count = find_candidate_pairs(self.texts, indices, self.partitions, self.boundary, self.effort)
        required_count = int(self.effort * len(indices))
        batch_size = min(max(len(indices) // 4, _MIN_BATCH_SIZE), _BATCH_SIZE)
        self._compare_pairs(pairs[:required_count], self._batch_new_pairs(pairs[required_count:], batch_size))
        return omitted_count + sum(pair not in self.probabilities for pair in pairs)

    def find_duplicates(self, indices: Sequence[int]) -> dict[int, Match]:
        """Map each duplicate among `indices` to its match with its representative.

        A large group has more pairs than are compared. So a text that matches a duplicate is compared with that
        duplicate's representative, and the remaining texts are searched again.

        Returns:
            The match of each duplicate, keyed by the duplicate's index.
        """
        while True:
            for _ in range(_FOLLOW_UP_ROUNDS):
                duplicates = _assign_representatives(self.matches)
                indirect = (match for match in self.matches if match.a in duplicates and match.b not in duplicates)
                self._compare_pairs({(duplicates[match.a].a, match.b) for match in indirect}, [])
            duplicates, previous_count = _assign_representatives(self.matches), len(indices)
            indices = [index for index in indices if index not in duplicates]
            min_removed = _MIN_REMOVED_FRACTION * previous_count if previous_count > _MAX_SHORT_LIST_SIZE else 0
            if previous_count - len(indices) <= min_removed:
                return duplicates
            self.compare_candidates(indices)

    def _compare_pairs(self, pairs: Iterable[IndexPair], optional_batches: list[list[IndexPair]]) -> None:
        """Compare all `pairs`, and then `optional_batches` while they contain enough matches."""
        required_batches = self._batch_new_pairs(sorted(pairs), _BATCH_SIZE)  # Sorted pairs share their analyses.
        batches = required_batches + optional_batches
        done, total = 0, sum(map(len, batches))
        results = self.map_batches([(self.texts[a], self.texts[b]) for a, b in batch] for batch in batches)
        for index, (probabilities, batch) in enumerate(zip(results, batches, strict=True)):
            self.probabilities |= dict(zip(batch, probabilities, strict=True))
            progress.report_progress(_TASK, done := done + len(batch), total)
            match_count = sum(probability > self.threshold for probability in probabilities)
            if index >= len(required_batches) and match_count < _MIN_MATCH_RATE * len(batch):
                break
        progress.report_progress(_TASK, total, total)

    def _batch_new_pairs(self, pairs: Iterable[IndexPair], batch_size: int) -> list[list[IndexPair]]:
        new_pairs = [pair for pair in pairs if pair not in self.probabilities]
        return [new_pairs[start : start + batch_size] for start in range(0, len(new_pairs), batch_size)]


def _assign_representatives(matches: Iterable[Match]) -> dict[int, Match]:
    """Map each duplicate's index to its direct match with the earliest text that is not a duplicate."""
    duplicates: dict[int, Match] = {}
    for match in sorted(matches, key=lambda match: (match.b, match.a)):
        if match.a not in duplicates:
            duplicates.setdefault(match.b, match)
    return duplicates


def _add_copies_to_groups(duplicates: dict[int, Match], first_indices: dict[int, int]) -> list[Match]:
    """Match each exact copy with its first occurrence, or with the representative of that occurrence."""
    return [
        replace(duplicates[first], b=index) if first in duplicates else Match(first, index, 1.0)
        for index, first in first_indices.items()
        if first in duplicates or first != index
    ]


def _add_copies_across_lists(matches: Iterable[Match], first_indices: dict[int, int], boundary: int) -> list[Match]:
    """Copy the matches of each first occurrence to its exact copies in the first list."""
    copies = {first: [Match(first, first, 1.0)] for first in first_indices.values() if first >= boundary}
    matches_by_index = defaultdict(list, copies)
    for match in matches:
        matches_by_index[match.a].append(match)
    return [
        Match(index, match.b - boundary, match.probability)
        for index, first in first_indices.items()
        if index < boundary
        for match in matches_by_index[first]
    ]


def _find_first_occurrences(texts: Sequence[str], partitions: Sequence[Hashable], boundary: int) -> dict[int, int]:
    """Map the index of each non-blank text to that of its first occurrence. Texts from `boundary` on come first."""
    indices_by_key: defaultdict[tuple[str, Hashable], list[int]] = defaultdict(list)
    first_indices = {}
    for index in (*range(boundary, len(texts)), *range(boundary)):
        if (text := texts[index]).strip():
            candidates = indices_by_key[compute_equality_key(text), partitions[index]]
            # The key ignores spacing, which is significant in a code block.
            copies = (
                first for first in candidates if texts[first] == text or not find_code_mismatch(texts[first], text)
            )
            first_indices[index] = next(copies, index)
            if first_indices[index] == index:
                candidates.append(index)
    return first_indices


def _validate_texts(name: str, value: Any, model: Model) -> list[str]:
    texts, limit = to_text_list(name, value), model.features.text_limit
    for index, text in enumerate(texts):
        if len(text) > limit.max_words and text.strip():
            validate_text(f"{name}[{index}]", text, limit)
    return texts
