"""The view model of a comparison, and its HTML report."""

import bisect
import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from edusim.io.output import escape_control_characters
from edusim.io.text import collapse_whitespace, sanitize_line
from edusim.reports.html import render_fragment, render_page
from edusim.text.layout import find_line_starts
from edusim.text.sentences import split_sentences
from edusim.types import Difference, Link, Span

type HighlightedText = list[tuple[str, bool]]
"""Substrings of a text, each with whether it belongs to a difference."""

type Locator = Callable[[int], str]
"""Maps an offset in a text to a location in its file, such as "line 3"."""

_CONTEXT_ROW_COUNT = 2
_RELATION_DESCRIPTIONS = {
    "equivalent": "equivalent",
    "a_entails_b": "a_entails_b ({1} omits something that {0} says)",
    "b_entails_a": "b_entails_a ({1} adds something to {0})",
    "contradiction": "contradiction (they cannot both be true)",
    "neutral": "neutral (neither follows from the other)",
}


class AlignmentRow(NamedTuple):
    """The aligned EDUs of both texts. `state` is "same", "reworded" or "differs"."""

    cells: tuple[HighlightedText, HighlightedText]
    score: float | None
    state: str


class DifferenceRow(NamedTuple):
    """A difference, with its text, its location and its sentence on each side."""

    kind: str
    texts: tuple[str, ...]
    locations: tuple[str, ...]
    sentences: tuple[HighlightedText, ...]


class ComparisonView(NamedTuple):
    """A comparison as printable text. Each of `sections` is a list of rows, and whether it is folded."""

    question: str
    is_paraphrase: bool
    probability: float
    relation: str
    names: tuple[str, ...]
    differences: list[DifferenceRow]
    sections: list[tuple[list[AlignmentRow], bool]]
    scores: dict[str, dict[str, float]]

    @property
    def relation_description(self) -> str:
        """The relation, with its meaning in terms of `names`."""
        return _RELATION_DESCRIPTIONS[self.relation].format(*self.names)


def build_comparison_view(
    verdict: tuple[str, bool, float, str],
    names: tuple[str, str],
    texts: tuple[str, str],
    links: Sequence[Link],
    differences: Sequence[Difference],
    scores: Mapping[str, float],
    locators: tuple[Locator, Locator] | None = None,
) -> ComparisonView:
    """Build the view of a comparison of `texts`.

    `verdict` is the question, its answer, the probability and the relation.
    `locators` default to the line numbers of `texts`.
    """
    locate_a, locate_b = locators or map(_create_line_locator, texts)
    difference_rows, masks = [], [bytearray(len(text)) for text in texts]
    for difference in differences:
        for mask, span in zip(masks, (difference.a, difference.b), strict=True):
            if span:
                mask[span.start : span.end] = b"\1" * len(span.text)
    quote_a, quote_b = map(_create_sentence_quoter, texts, masks, strict=True)
    for difference in differences:
        a, b = difference.a, difference.b
        locations = locate_a(a.start) if a else "", locate_b(b.start) if b else ""
        sentences = quote_a(a) if a else [], quote_b(b) if b else []
        difference_rows.append(DifferenceRow(difference.kind, _format_sides(difference), locations, sentences))
    scores_by_level: dict[str, dict[str, float]] = {}
    for name, score in scores.items():
        metric, _, level = name.rpartition("_")
        scores_by_level.setdefault(level, {})[sanitize_line(metric)] = score
    sections = list(_split_sections([_build_row(group, masks) for group in _group_links(links)]))
    question, labels = sanitize_line(verdict[0]), tuple(map(sanitize_line, names))
    return ComparisonView(question, *verdict[1:], labels, difference_rows, sections, scores_by_level)


def render_comparison_page(view: ComparisonView) -> str:
    """Return `view` as a self-contained HTML page."""
    return "".join(render_page("comparison", view=view))


def render_comparison_fragment(view: ComparisonView) -> str:
    """Return `view` as an HTML fragment for a notebook."""
    return render_fragment("comparison", view=view)


def format_difference(difference: Difference) -> str:
    """Return `difference` on one line, as in `negation: “usually” / “never”`."""
    sides = (f"“{collapse_whitespace(span.text)}”" if span else "nothing" for span in (difference.a, difference.b))
    return f"{difference.kind}: {' / '.join(sides)}"


def _format_sides(difference: Difference) -> tuple[str, ...]:
    """Return both texts of `difference`, with visible spaces and tabs for code that differs only in those."""
    a, b = (span.text if span else "" for span in (difference.a, difference.b))
    if difference.kind == "literal" and a != b and a.split() == b.split():
        a, b = (text.replace(" ", "·").replace("\t", "→") for text in (a, b))
    return sanitize_line(a), sanitize_line(b)


def _create_line_locator(text: str) -> Locator:
    starts = list(find_line_starts(text.rstrip()))[:-1]  # The last offset is the end of the text.
    return lambda offset: f"line {bisect.bisect_right(starts, offset)}" if len(starts) > 1 else ""


def _create_sentence_quoter(text: str, mask: bytearray) -> Callable[[Span], HighlightedText]:
    """Return a function that gives the sentences of `text` that a span overlaps, highlighted by `mask`."""
    starts = [words[0].start for words in split_sentences(text)] + [len(text)]

    def quote_sentences(span: Span) -> HighlightedText:
        start = starts[max(0, bisect.bisect_right(starts, span.start) - 1)]
        sentences = text[start : starts[bisect.bisect_left(starts, span.end)]].rstrip()
        return _build_cell([Span(sentences, start, start + len(sentences))], mask)

    return quote_sentences


def _group_links(links: Sequence[Link]) -> Iterator[list[Link]]:
    """Group consecutive `links` that share an EDU."""
    group: list[Link] = []
    for link in links:
        if group and not ((link.a and link.a == group[-1].a) or (link.b and link.b == group[-1].b)):
            yield group
            group = []
        group.append(link)
    yield group


def _build_row(links: list[Link], masks: list[bytearray]) -> AlignmentRow:
    a = _build_cell([link.a for link in links if link.a], masks[0])
    b = _build_cell([link.b for link in links if link.b], masks[1])
    has_difference = any(is_marked for _, is_marked in a + b)
    score = max(link.score for link in links) if a and b else None
    return AlignmentRow((a, b), score, "differs" if has_difference else "same" if a == b else "reworded")


def _build_cell(edus: Sequence[Span], mask: bytearray) -> HighlightedText:
    """Join the distinct `edus`, and highlight the characters whose byte in `mask` is 1."""
    cell: HighlightedText = []
    for edu in dict.fromkeys(edus):
        cell += [(" ", False)] * bool(cell)
        for match in re.finditer(rb"\x00+|\x01+", mask[edu.start : edu.end]):
            text = re.sub(r"\s+", " ", edu.text[match.start() : match.end()])
            cell.append((escape_control_characters(text), match[0][0] == 1))
    return cell


def _split_sections(rows: list[AlignmentRow]) -> Iterator[tuple[list[AlignmentRow], bool]]:
    """Split `rows` into sections, and fold the middle of each long sequence of identical rows."""
    for is_same, group in itertools.groupby(rows, key=lambda row: row.state == "same"):
        section = list(group)
        if is_same and len(section) > 4 * _CONTEXT_ROW_COUNT:
            yield section[:_CONTEXT_ROW_COUNT], False
            yield section[_CONTEXT_ROW_COUNT:-_CONTEXT_ROW_COUNT], True
            section = section[-_CONTEXT_ROW_COUNT:]
        yield section, False
