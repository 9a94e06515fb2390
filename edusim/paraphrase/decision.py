"""The decision for a pair: the ordered `RULES`, and the classifier wherever none of them applies.

A strict model aligns the sentences of the two texts, decides each aligned group, and gives the pair the minimum
probability, so that one changed group rejects it. For any other model the whole pair is the only group.
"""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from edusim.alignment.sentences import AlignedGroup
from edusim.features.extractor import FeatureExtractor
from edusim.paraphrase.classifier import VotingEnsemble
from edusim.rules.structure import find_code_mismatch
from edusim.text.language import find_unsupported_sentences
from edusim.text.lexicon import load_bundled_lexicon
from edusim.text.normalization import compute_equality_key
from edusim.text.pairs import Pair, is_identical_pair, join_text
from edusim.types import Difference, Span


@dataclass(frozen=True, slots=True)
class DecisionSettings:
    """The constants of a model's decisions and explanations, which are saved with it.

    Attributes:
        is_strict: Whether the pair is decided by aligned groups, and the strict rules apply.
        no_overlap_logit: The maximum of each SVM's logit for texts that share no content word.
        split_probability: A merged group is split if a subgroup alone exceeds this probability.
        token_threshold: A word differs if its logit exceeds this.
        token_margin: A word also differs if its logit is within this of the pair's maximum.
    """

    is_strict: bool = False
    no_overlap_logit: float = -3.0
    split_probability: float = 0.5
    token_threshold: float = 0.0
    token_margin: float = 1.0


class DocumentFindings(NamedTuple):
    """The results of parsing two files that the rules need. `is_markup_parsed` means that the texts have no markup."""

    has_unreadable_page: bool = False
    structure_mismatches: Sequence[Difference] = ()
    is_markup_parsed: bool = False


@dataclass(frozen=True)
class Subject:
    """The input of a rule: a `pair`, and one aligned `group` of it."""

    predictor: Predictor = field(compare=False)
    pair: Pair
    group: AlignedGroup

    @functools.cached_property
    def texts(self) -> Pair:
        """The texts that the features are computed on: those of `group` for a strict model, and otherwise `pair`."""
        return self.group.get_texts(self.pair) if self.predictor.settings.is_strict else self.pair


class Rule(NamedTuple):
    """An override that sets `probability` if `check` returns True or a non-empty list of differences."""

    name: str
    scope: Literal["pair", "group", "classifier"]
    is_strict_only: bool
    probability: float
    check: Callable[[Subject], bool | list[Difference]]


class GroupPrediction(NamedTuple):
    """The `probability` of one aligned `group`, whose features are computed on `texts`."""

    group: AlignedGroup
    texts: Pair
    probability: float


class PairPrediction(NamedTuple):
    """A pair's `probability` (NaN for an unsupported language), and the `mismatches` from its pair rules."""

    pair: Pair
    probability: float
    mismatches: list[Difference]
    groups: list[GroupPrediction]

    def list_rejected_groups(self, threshold: float) -> list[GroupPrediction]:
        """Return the groups that explain a rejection at `threshold`, the least probable first."""
        groups = sorted(self.groups, key=lambda group: group.probability)
        if self.probability == 1 or groups[0].probability > threshold:
            return []
        return [group for group in groups if group.probability <= min(threshold, 0.5)] or groups[:1]


def _find_unreadable_page(subject: Subject) -> list[Difference]:
    return [Difference("unreadable", None, None)] if subject.predictor.document.has_unreadable_page else []


def _find_unsupported_language(subject: Subject) -> list[Difference]:
    """Return each text's first sentence in an unsupported language that the other text does not contain."""
    extractor = subject.predictor.extractor
    lexicon, texts = extractor.features.lexicon or load_bundled_lexicon(), map(extractor.analyze_text, subject.pair)
    spans_a, spans_b = (
        find_unsupported_sentences(text.content, lexicon, text.sentences if text.content == text.text else None)
        for text in texts
    )
    if not (spans_a or spans_b) or is_identical_pair(subject.pair):
        return []
    keys = {span: compute_equality_key(span.text) for span in spans_a + spans_b}

    def find_first_unmatched(source: list[Span], target: list[Span]) -> Span | None:
        surplus = Counter(map(keys.get, source)) - Counter(map(keys.get, target))
        return next((span for span in source if keys[span] in surplus), None)

    spans = find_first_unmatched(spans_a, spans_b), find_first_unmatched(spans_b, spans_a)
    return [Difference("language", *spans)] if any(spans) else []


def _find_structure_mismatches(subject: Subject) -> list[Difference]:
    document = subject.predictor.document
    mismatch = None if document.is_markup_parsed else find_code_mismatch(*map(join_text, subject.pair))
    return merge_differences(document.structure_mismatches, [mismatch] if mismatch else [])


def _has_exact_mismatch(subject: Subject) -> bool:
    return bool(subject.predictor.extractor.encode_pair(subject.texts).mismatches)


def _fails_prefilter(subject: Subject) -> bool:
    min_logit, extractor = subject.predictor.min_meaning_logit, subject.predictor.extractor
    return min_logit is not None and extractor.encode_pair(subject.texts).compute_logits()[0] <= min_logit


def _lacks_shared_content_word(subject: Subject) -> bool:
    """Return whether all features are lexical and the texts share no content word, so that only syntax matches."""
    column = subject.predictor.classifier.overlap_column
    return column is not None and subject.predictor.extractor.get_metric_row(subject.texts)[column] == 0


# Within a scope, the first rule that applies sets the probability; a pair's rules take precedence over its groups'.
# The classifier's rule instead caps the logits at `no_overlap_logit`. docs/comparing.md shows this list.
RULES = (
    Rule("unreadable_page", "pair", False, 0.0, _find_unreadable_page),
    Rule("unsupported_language", "pair", False, math.nan, _find_unsupported_language),
    Rule("structure_mismatch", "pair", True, 0.0, _find_structure_mismatches),
    Rule("identical_texts", "pair", False, 1.0, lambda subject: is_identical_pair(subject.pair)),
    Rule("unmatched_sentence", "group", True, 0.0, lambda subject: subject.group.is_one_sided),
    Rule("moved_sentence", "group", True, 0.0, lambda subject: subject.group.is_moved),
    Rule("identical_sentences", "group", True, 1.0, lambda subject: subject.group.is_identical),
    Rule("exact_mismatch", "group", True, 0.0, _has_exact_mismatch),
    Rule("prefilter", "group", True, 0.0, _fails_prefilter),
    Rule("no_shared_content_word", "classifier", False, 0.0, _lacks_shared_content_word),
)


@dataclass(frozen=True)
class Predictor:
    """Decides the pairs of one batch. `min_meaning_logit` enables the prefilter, which rejects before parsing."""

    extractor: FeatureExtractor
    classifier: VotingEnsemble
    settings: DecisionSettings
    document: DocumentFindings = field(default_factory=DocumentFindings)
    min_meaning_logit: float | None = None

    def predict_pairs(self, pairs: Sequence[Pair], *, always_predict_groups: bool = False) -> list[PairPrediction]:
        """Decide each of `pairs`. One that a pair rule rejects gets no groups, unless `always_predict_groups`."""
        rule_results, alignments = [], list[list[Subject]]()
        for pair in pairs:
            subject = Subject(self, pair, AlignedGroup.from_texts(*map(self.extractor.analyze_text, pair)))
            results = dict(self._apply_rules("pair", subject))
            rule_results.append(results)
            if results and not always_predict_groups:
                alignments.append([])
            elif self.settings.is_strict and not any(rule.probability == 1 for rule in results):
                alignments.append([replace(subject, group=group) for group in self.extractor.align_pair(pair)])
            else:
                alignments.append([subject])
        predictions = []
        for pair, results, groups in zip(pairs, rule_results, self._predict_alignments(alignments), strict=True):
            probability = next(iter(results)).probability if results else min(group.probability for group in groups)
            mismatches = merge_differences(*(result for result in results.values() if isinstance(result, list)))
            predictions.append(PairPrediction(pair, probability, mismatches, groups))
        return predictions

    def _apply_rules(self, scope: str, subject: Subject) -> Iterator[tuple[Rule, bool | list[Difference]]]:
        """Yield the rules of `scope` that apply to `subject`, in order, with the results of their checks."""
        for rule in RULES:
            is_enabled = rule.scope == scope and (self.settings.is_strict or not rule.is_strict_only)
            if is_enabled and (result := rule.check(subject)):
                yield rule, result

    def _predict_alignments(self, alignments: list[list[Subject]]) -> list[list[GroupPrediction]]:
        """Predict every group, splitting merged groups until none could hide a change."""
        probabilities: dict[Subject, float] = {}
        while True:
            subjects = list(itertools.chain.from_iterable(alignments))
            subjects += [item for subject in subjects for split in _list_splits(subject) for item in split]
            probabilities |= self._predict_groups([item for item in subjects if item not in probabilities])
            refined = [
                [item for subject in alignment for item in self._choose_split(subject, probabilities)]
                for alignment in alignments
            ]
            if refined == alignments:
                return [
                    [GroupPrediction(item.group, item.texts, probabilities[item]) for item in items]
                    for items in refined
                ]
            alignments = refined

    def _choose_split(self, subject: Subject, probabilities: dict[Subject, float]) -> list[Subject]:
        """Split a merged group if a subgroup is a paraphrase by itself, since it could hide a change in the remainder.

        A sentence is left without a counterpart only if the subgroup scores higher without it.
        """
        for split in _list_splits(subject):
            is_two_sided = all(item.group.a and item.group.b for item in split)
            min_probability = max(self.settings.split_probability, 0 if is_two_sided else probabilities[subject])
            if any(probabilities[item] > min_probability for item in split):
                return split
        return [subject]

    def _predict_groups(self, subjects: Sequence[Subject]) -> dict[Subject, float]:
        """Apply the group rules, and classify the remaining groups in one batch."""
        probabilities = {}
        for subject in subjects:
            if match := next(self._apply_rules("group", subject), None):
                probabilities[subject] = match[0].probability
        if remaining := [subject for subject in subjects if subject not in probabilities]:
            probabilities.update(zip(remaining, self._classify_groups(remaining), strict=True))
        return probabilities

    def _classify_groups(self, subjects: Sequence[Subject]) -> list[float]:
        rows = self.extractor.compute_rows([subject.texts for subject in subjects])
        is_capped = [any(self._apply_rules("classifier", subject)) for subject in subjects]
        max_logits = np.where(is_capped, self.settings.no_overlap_logit, np.inf)
        return self.classifier.predict_probabilities(rows, max_logits).tolist()


def merge_differences(*lists: Iterable[Difference]) -> list[Difference]:
    """Concatenate `lists`, without the differences that overlap one of an earlier list."""
    merged: list[Difference] = []
    for differences in lists:
        merged += [difference for difference in differences if not any(map(difference.overlaps, merged))]
    return merged


def _list_splits(subject: Subject) -> list[list[Subject]]:
    return [[replace(subject, group=group) for group in split] for split in subject.group.list_splits()]
