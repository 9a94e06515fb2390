"""Sentences and rendered offsets as spans and locations in a version's own text."""

import bisect
import re
import sys
from collections.abc import Iterator

from edusim.revisions.edits import Location, MarkupSpan
from edusim.revisions.version import Version
from edusim.text.layout import find_line_starts
from edusim.types import Span, make_span

_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")
_NON_BLANK = re.compile(r"\S(?:.*\S)?", re.DOTALL)


def find_non_blank_span(text: str, start: int = 0, end: int = sys.maxsize) -> Span | None:
    """Return `text[start:end]` without the white space at its ends, or None if it is blank."""
    match = _NON_BLANK.search(text, start, end)
    return make_span(text, *match.span()) if match else None


class SourceMap:
    """`text` is the file's own text for plain text and Markdown, and otherwise the rendered text.

    The span of a sentence includes the markup around it. The other non-blank text is `hidden`: front matter,
    comments, link definitions and rules. `hidden[i]` precedes sentence i.
    """

    def __init__(self, version: Version) -> None:
        self.version, self._has_source = version, version.document.has_source_text
        self.text = version.document.text if self._has_source else version.rendered.text
        self._line_starts = list(find_line_starts(self.text)) if self._has_source else []
        self.hidden: dict[int, Span] = {}
        self._starts, self._ends = list[int](), list[int]()
        end = 0
        for index, (start, next_end) in enumerate(self._iterate_bounds()):
            previous_end, start = self._divide_gap(index, end, start)
            self._ends += [previous_end] * bool(index)
            self._starts.append(start)
            end = next_end

    def get_span(self, indices: range) -> Span:
        return make_span(self.text, self._starts[indices[0]], self._ends[indices[-1]])

    def get_separator(self, index: int) -> str:
        """Return the text between sentence `index` and the previous one."""
        return self.text[self._ends[index - 1] : self._starts[index]]

    def map_span(self, span: Span, difference_kind: str) -> Span:
        """Map `span` of the rendered text, and attach the link target or column that a difference concerns."""
        rendered = self.version.rendered
        start, end = self._map_bounds(span.start, span.end)
        link = rendered.get_run(span.start).link if difference_kind == "link" else None
        column = rendered.get_block(span.start).column if difference_kind == "order" else None
        if link is None and column is None:
            return make_span(self.text, start, end)
        return MarkupSpan(self.text[start:end], start, end, link, None if column is None else column + 1)

    def locate_span(self, span: Span) -> Location:
        """Return the location of `span` of `text`, which may be empty."""
        if not self.version.sentences:
            return Location()
        index = bisect.bisect_right(self._starts, span.start, hi=len(self._ends)) - 1
        headings = self.version.paragraphs[index].headings if index >= 0 else ()
        offsets = span.start, max(span.start, span.end - 1)
        if self._has_source:
            last_offset = len(self.text) - 1
            line, end_line = (bisect.bisect_right(self._line_starts, min(item, last_offset)) for item in offsets)
            return Location(headings, line, end_line)
        first_run, last_run = map(self.version.rendered.get_run, offsets)
        return Location(headings, first_run.line, last_run.line, first_run.page)

    def _map_bounds(self, start: int, end: int) -> tuple[int, int]:
        return self.version.rendered.get_source_range(start, end) if self._has_source else (start, end)

    def _iterate_bounds(self) -> Iterator[tuple[int, int]]:
        """Yield the bounds of each sentence without its markup, and then the end of the text."""
        end = 0
        for sentence in self.version.sentences:
            start, next_end = self._map_bounds(sentence.start, sentence.end)
            yield max(start, end), (end := max(next_end, end))
        yield len(self.text), len(self.text)

    def _divide_gap(self, index: int, start: int, end: int) -> tuple[int, int]:
        """Divide `start:end`, which precedes sentence `index`. Return the previous end and its own start."""
        gap = self.text[start:end]
        if not gap.strip():
            return start, end
        if index == len(self.version.sentences):
            head_start = len(gap)
        elif "\n" in gap or not index:
            head_start = gap.rfind("\n") + 1
            is_code_start = self.version.is_code(range(index, index + 1)) and self.version.is_paragraph_start(index)
            fence_start = gap.rfind("\n", 0, len(gap[:head_start].rstrip())) + 1
            if is_code_start and re.search("```|~~~", gap[fence_start:head_start]):
                head_start = fence_start
        else:
            head_start = gap.rfind(" ") + 1 or len(gap)
        blank_line = _BLANK_LINE.search(gap, 0, head_start)
        tail_end = 0 if not index else blank_line.start() if blank_line else head_start
        if hidden := find_non_blank_span(self.text, start + tail_end, start + head_start):
            self.hidden[index] = hidden
        return start + len(gap[:tail_end].rstrip()), end - len(gap[head_start:].lstrip())
