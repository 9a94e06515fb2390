"""The labels and highlights that the terminal, HTML and annotation reports of a diff share."""

import itertools
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from edusim.io.text import collapse_whitespace
from edusim.revisions.edits import Diff, Edit, Location, MarkupSpan, count_kinds, summarize_edits
from edusim.types import Difference, Span

type Side = Literal["old", "new"]
type Highlight = Literal["plain", "edited", "decisive"]
"""Whether words are outside the word diff, inside it, or among those that change the meaning."""

SIDES: tuple[Side, Side] = "old", "new"
_HIGHLIGHTS: tuple[Highlight, ...] = ("plain", "edited", "decisive")
_MAX_QUOTED_CHARACTERS = 60
# A line break that only wraps prose: after a long line or inside a sentence, and before no item or row.
_SOFT_BREAK = re.compile(
    r"(?:(?<=[^\n]{39}[^\s|])|(?<=[a-z,.])(?=\s++[a-z]))[ \t\r]*+\n[ \t]*+(?![-*+#|>\r\n]|\(?\w{1,3}[.)] )"
)


class Segment(NamedTuple):
    text: str
    highlight: Highlight


def highlight_passage(edit: Edit, side: Side) -> list[Segment]:
    """Divide one `side` of `edit` by its word diff. A passage without a counterpart is not highlighted."""
    if not (passage := getattr(edit, side)):
        return []
    levels = bytearray(len(passage.text))
    for change in edit.word_diff if edit.old and edit.new else []:
        span = getattr(change, side)
        levels[span.start - passage.start : span.end - passage.start] = b"\1" * len(span.text)
    for difference in edit.differences:
        if (span := difference.a if side == "old" else difference.b) and difference.kind != "order":
            indices = slice(span.start - passage.start, span.end - passage.start)
            levels[indices] = levels[indices].replace(b"\1", b"\2")
    runs = re.finditer(rb"\x00+|\x01+|\x02+", levels)
    return [Segment(passage.text[run.start() : run.end()], _HIGHLIGHTS[run[0][0]]) for run in runs]


def unwrap_segments(segments: list[Segment]) -> list[Segment]:
    """Replace the line breaks that wrap prose with spaces, so that the display can wrap it at its own width."""
    text = "".join(segment.text for segment in segments)
    characters = list(text)
    for match in _SOFT_BREAK.finditer(text):
        characters[match.start() : match.end()] = [" ", *[""] * (len(match[0]) - 1)]
    offsets = itertools.accumulate((len(segment.text) for segment in segments), initial=0)
    return [
        segment._replace(text="".join(characters[start:end]))
        for segment, (start, end) in zip(segments, itertools.pairwise(offsets), strict=True)
    ]


def format_title(diff: Diff) -> str:
    """Return the file names of `diff`."""
    if not (diff.old_name and diff.new_name):
        return f"{diff.new_name} (added)" if diff.new_name else f"{diff.old_name or 'no file'} (deleted)"
    return diff.new_name if diff.old_name == diff.new_name else f"{diff.old_name} → {diff.new_name}"


def format_position(location: Location) -> str:
    """Return the line or page of `location`, or an empty string for Word."""
    return f"line {location.line}" if location.line else f"page {location.page}" if location.page else ""


def format_location(edit: Edit) -> str:
    """Return the line or page and the headings of `edit`, and its origin if it moved."""

    def format_side(location: Location) -> str:
        return " · ".join(filter(None, [format_position(location), " › ".join(location.headings)]))

    old, new = format_side(edit.old_location), format_side(edit.new_location)
    if edit.is_moved:
        return " ".join(filter(None, [new, f"(moved from {old})" if old and old != new else "(moved)"]))
    return new if edit.new else f"old {old}" if format_position(edit.old_location) else old


def format_differences(edit: Edit) -> list[str]:
    """Return each difference of `edit`, as in `number: “40” → “45”`."""
    return list(dict.fromkeys(map(_format_difference, edit.differences)))


def format_uncertainty(edit: Edit) -> str:
    return f"uncertain: {edit.probability:.0%} same meaning" if edit.is_uncertain else ""


def format_summary(diffs: Sequence[Diff]) -> tuple[str, str]:
    """Return the count of each kind of edit in `diffs`, and the total, as in "14 edits: 3 change the meaning"."""
    edits = list(itertools.chain.from_iterable(diff.edits for diff in diffs))
    return ", ".join(f"{count:,} {kind}" for kind, count in count_kinds(edits).items()), summarize_edits(edits)


def shorten_text(text: str, max_length: int = _MAX_QUOTED_CHARACTERS) -> str:
    """Return `text` on one line, with an ellipsis for its middle if it is longer than `max_length`."""
    text = collapse_whitespace(text)
    if len(text) <= max_length:
        return text
    return f"{text[: max_length // 2].rsplit(' ', 1)[0]} … {text[-max_length // 2 :].split(' ', 1)[-1]}"


def _format_difference(difference: Difference) -> str:
    a, b = difference.a, difference.b
    if a and b and difference.kind == "literal" and a.text != b.text and a.text.split() == b.text.split():
        return "literal: the spacing of the code differs"
    old, new = _format_span(a), _format_span(b)
    if difference.kind == "order" and not (isinstance(a, MarkupSpan) and old != new):
        return f"order: {new} is in another position"
    return f"{difference.kind}: {old} → {new}"


def _format_span(span: Span | None) -> str:
    if isinstance(span, MarkupSpan):
        return span.link or f"“{shorten_text(span.text)}” in column {span.column}"
    return f"“{shorten_text(span.text)}”" if span else "nothing"
