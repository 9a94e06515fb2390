"""The `Comparison` result, and the differences, EDU alignment and scores that explain a prediction."""

import bisect
import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from edusim.alignment.edus import align_edus, find_edu_differences
from edusim.features.extractor import FeatureExtractor
from edusim.paraphrase.decision import DecisionSettings, GroupPrediction, PairPrediction, merge_differences
from edusim.paraphrase.differences import find_word_differences
from edusim.paraphrase.relation import Relation, infer_relation
from edusim.reports import comparison
from edusim.reports.comparison import ComparisonView, Locator, build_comparison_view
from edusim.text.lexicon import load_bundled_lexicon
from edusim.text.normalization import normalize_with_offsets
from edusim.text.pairs import join_text
from edusim.text.tokenizer import expand_to_clusters, find_cluster_interiors
from edusim.types import EDU, Difference, Link, Span, make_span


@dataclass(frozen=True)
class Comparison:
    """A model's prediction for two texts, with its explanation.

    Attributes:
        probability: The probability that the answer to `question` is yes.
        is_paraphrase: Whether `probability` exceeds the threshold.
        relation: "equivalent" exactly if `is_paraphrase`; otherwise "a_entails_b" if `b` omits something,
            "b_entails_a" if `b` adds something, "contradiction" or "neutral".
        differences: Where the texts differ, the most important first. A rejected pair has at least one.
        question: The question that the model answers.
        a: The first text, which the offsets of each `a` side refer to.
        b: The second text.

    Example:
        >>> import edusim
        >>> comparison = edusim.compare("The fee is 40 euros.", "The fee is 400 euros.")
        >>> comparison.is_paraphrase, comparison.differences[0].kind
        (False, 'number')
    """

    probability: float
    is_paraphrase: bool
    relation: Relation
    differences: list[Difference]
    question: str
    a: str
    b: str
    _compute_alignment: Callable[[], list[Link]] = field(repr=False, compare=False)
    _compute_scores: Callable[[], dict[str, float]] = field(repr=False, compare=False)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the lazy values themselves, and not the model that computes them."""
        state = vars(self) | {"_compute_alignment": self.alignment.copy, "_compute_scores": self.scores.copy}
        return object.__new__, (Comparison,), state

    @functools.cached_property
    def alignment(self) -> list[Link]:
        """A link for each pair of matching EDUs and each unmatched EDU. The texts are parsed on first access."""
        return self._compute_alignment()

    @functools.cached_property
    def scores(self) -> dict[str, float]:
        """Each metric's similarity at each level, under a name such as "meteor_edu", computed on first access."""
        return self._compute_scores()

    @property
    def is_supported_language(self) -> bool:
        """False if the pair was rejected because a text is not English."""
        return all(difference.kind != "language" for difference in self.differences)

    def to_html(self, names: tuple[str, str] = ("A", "B")) -> str:
        """Render the comparison as a self-contained HTML page.

        Args:
            names: The headings of the two texts.

        Returns:
            The page's source.
        """
        return comparison.render_comparison_page(self.build_view(names))

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON representation, whose keys are a stable format."""
        return {
            "probability": self.probability,
            "is_paraphrase": self.is_paraphrase,
            "relation": self.relation,
            "alignment": [link.to_dict() for link in self.alignment],
            "differences": [difference.to_dict() for difference in self.differences],
            "scores": self.scores,
            "question": self.question,
            "a": self.a,
            "b": self.b,
        }

    def build_view(
        self, names: tuple[str, str] = ("A", "B"), locators: tuple[Locator, Locator] | None = None
    ) -> ComparisonView:
        """Return the view model of the terminal and HTML output. `locators` replace the texts' line numbers."""
        verdict = self.question, self.is_paraphrase, self.probability, self.relation
        return build_comparison_view(
            verdict, names, (self.a, self.b), self.alignment, self.differences, self.scores, locators
        )

    def map_spans(self, a: str, b: str, map_sides: Callable[[Any], Any]) -> Comparison:
        """Return the comparison for the texts `a` and `b`, with `map_sides` applied to each link and difference."""

        def map_alignment() -> list[Link]:
            return list(map(map_sides, self.alignment))

        differences = list(map(map_sides, self.differences))
        return replace(self, a=a, b=b, differences=differences, _compute_alignment=map_alignment)

    def _repr_html_(self) -> str:
        return comparison.render_comparison_fragment(self.build_view())


@dataclass(frozen=True)
class Explainer:
    """Explains one `prediction` from the analyses and encodings that `extractor` holds."""

    prediction: PairPrediction
    extractor: FeatureExtractor
    settings: DecisionSettings

    def build_comparison(self, question: str, threshold: float) -> Comparison:
        """Return the comparison, whose alignment and scores are computed only when they are read."""
        probability = float(np.nan_to_num(self.prediction.probability))
        a, b = map(join_text, self.prediction.pair)
        differences = merge_differences(self.prediction.mismatches, self._find_differences(threshold))
        differences = _expand_to_grapheme_clusters(differences, a, b)
        lazy_values = (lambda: self._alignment), (lambda: self._compute_scores())
        relation = infer_relation(self.prediction, self.extractor, threshold)
        return Comparison(probability, probability > threshold, relation, differences, question, a, b, *lazy_values)

    @functools.cached_property
    def _alignment(self) -> list[Link]:
        """The EDU links within each aligned group."""
        pair = self.prediction.pair
        edus_a, edus_b = (self.extractor.analyze_text(text).edus for text in pair)
        groups = [(item.group, item.probability > 0.5) for item in self.prediction.groups]
        if len(groups) == 1 and not self.extractor.fits_window(pair):
            groups = [(group, False) for group in self.extractor.align_pair(pair)]
        return [
            link
            for group, agrees in groups
            for link in align_edus(_select_edus(edus_a, group.a), _select_edus(edus_b, group.b), link_unmatched=agrees)
        ]

    def _compute_scores(self) -> dict[str, float]:
        """Return the similarities, averaged over the groups by their word counts."""
        columns, groups = self.extractor.features.similarity_columns, self.prediction.groups
        is_computed = [item.group.needs_model or not self.settings.is_strict for item in groups]
        rows = np.array([[item.group.is_identical] * len(columns) for item in groups], float)
        if pairs := [item.texts for item, flag in zip(groups, is_computed, strict=True) if flag]:
            rows[is_computed] = self.extractor.compute_rows(pairs, include_logits=False)[:, list(columns.values())]
        scores = np.average(rows, axis=0, weights=[item.group.word_count for item in groups])
        return dict(zip(columns, scores.tolist(), strict=True))

    def _find_differences(self, threshold: float) -> list[Difference]:
        """Explain the rejected groups, the least probable first. A non-strict model also lists reworded EDUs."""
        if not (groups := self.prediction.list_rejected_groups(threshold)):
            return [] if self.settings.is_strict else find_edu_differences(self._alignment)
        has_encoding = self.extractor.features.cross_encoder and self.extractor.fits_window(groups[0].texts)
        if not (self.settings.is_strict or has_encoding):
            return find_edu_differences(self._alignment) or [
                Difference("wording", groups[0].group.a, groups[0].group.b)
            ]
        return [difference for item in groups for difference in self._explain_group(item)]

    def _explain_group(self, prediction: GroupPrediction) -> list[Difference]:
        a, b, is_moved = prediction.group
        if not a or not b or is_moved:
            return [Difference("order" if is_moved else "clause", a, b)]
        content_a, content_b = (span.content if span.content.strip() else span.text for span in (a, b))
        offset_a, offset_b = a.end - len(content_a.lstrip()), b.end - len(content_b.lstrip())
        normalized_a = normalize_with_offsets(content_a.strip(), content_b)
        normalized_b = normalize_with_offsets(content_b.strip(), content_a)
        encoded = self.extractor.encode_texts(normalized_a.text, normalized_b.text)
        lexicon = self.extractor.features.lexicon or load_bundled_lexicon()
        differences = []
        for item in find_word_differences(encoded, lexicon, self.settings.token_threshold, self.settings.token_margin):
            span_a, span_b = (item.b, item.a) if encoded.is_swapped else (item.a, item.b)
            span_a = span_a and _shift_span(normalized_a.to_source_span(span_a), offset_a)
            span_b = span_b and _shift_span(normalized_b.to_source_span(span_b), offset_b)
            differences.append(Difference(item.kind, span_a, span_b))
        return differences


def _expand_to_grapheme_clusters(differences: list[Difference], a: str, b: str) -> list[Difference]:
    interiors_a, interiors_b = (find_cluster_interiors(text if differences else "") for text in (a, b))

    def expand_span(span: Span | None, text: str, interiors: set[int]) -> Span | None:
        if span is None or isinstance(span, EDU):
            return span
        return make_span(text, *expand_to_clusters(span.start, span.end, interiors))

    return [
        Difference(item.kind, expand_span(item.a, a, interiors_a), expand_span(item.b, b, interiors_b))
        for item in differences
    ]


def _select_edus(edus: Sequence[EDU], span: Span | None) -> Sequence[EDU]:
    """Return the `edus` that start inside `span`."""
    bounds = (span.start, span.end) if span else (0, 0)
    start, end = (bisect.bisect_left(edus, bound, key=lambda edu: edu.start) for bound in bounds)
    return edus[start:end]


def _shift_span(span: Span, offset: int) -> Span:
    return replace(span, start=span.start + offset, end=span.end + offset)
