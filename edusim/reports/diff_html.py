"""The HTML report of `diff`: both versions side by side, paragraph by paragraph."""

import bisect
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from edusim.reports import diff_view
from edusim.reports.diff_view import SIDES, Segment, highlight_passage, unwrap_segments
from edusim.reports.html import render_fragment, render_page
from edusim.revisions.edits import Diff, Edit, count_kinds

_MAX_CONTEXT_CHARACTERS = 600
_CODE = re.compile(r"```|~~~|[{}=]")


class Passage(NamedTuple):
    """Consecutive text of one cell: that of `edit`, or unchanged if `edit` is None."""

    edit: Edit | None
    segments: list[Segment]


@dataclass(slots=True)
class Row:
    """Corresponding paragraphs. `edits` are those that are described in this row."""

    cells: list[list[Passage]] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)

    @property
    def kinds(self) -> list[str]:
        return sorted({passage.edit.kind for cell in self.cells for passage in cell if passage.edit})

    @property
    def length(self) -> int:
        return sum(len(segment.text) for passage in self.cells[1] for segment in passage.segments)


def render_diff_page(diffs: Sequence[Diff], errors: Sequence[str] = ()) -> Iterator[str]:
    """Yield the chunks of a self-contained page for `diffs`, which also lists `errors`."""
    return render_page("diff", **_build_context(diffs, errors))


def render_diff_fragment(diffs: Sequence[Diff]) -> str:
    """Return `diffs` as an HTML fragment for a notebook."""
    return render_fragment("diff", **_build_context(diffs, ()))


def _build_context(diffs: Sequence[Diff], errors: Sequence[str]) -> dict[str, object]:
    return {
        "files": [(diff, list(_fold_rows(list(_build_rows(diff))))) for diff in diffs],
        "errors": [*errors, *(warning for diff in diffs for warning in diff.warnings)],
        "summary": diff_view.format_summary(diffs)[1],
        "kind_counts": count_kinds(edit for diff in diffs for edit in diff.edits),
        "view": diff_view,
    }


def _build_rows(diff: Diff) -> Iterator[Row]:
    """Divide both texts at each paragraph break that is not inside an edit."""
    texts = diff.old_text, diff.new_text
    spans = [
        sorted((span.start, span.end, index) for index, edit in enumerate(diff.edits) if (span := getattr(edit, side)))
        for side in SIDES
    ]

    def is_inside_edit(offset: int, side_spans: list[tuple[int, int, int]]) -> bool:
        index = bisect.bisect_left(side_spans, (offset,))
        return index > 0 and side_spans[index - 1][1] > offset

    breaks = [offsets for offsets in diff.paragraph_breaks if not any(map(is_inside_edit, offsets, spans, strict=True))]
    for starts, ends in itertools.pairwise([(0, 0), *breaks, (len(texts[0]), len(texts[1]))]):
        row, edit_indices = Row(), set()
        for side, text, side_spans, start, end in zip(SIDES, texts, spans, starts, ends, strict=True):
            cell, offset = list[Passage](), start
            first, last = (bisect.bisect_left(side_spans, (bound,)) for bound in (offset, end))
            for span_start, span_end, index in side_spans[first:last]:
                edit, unchanged = diff.edits[index], text[offset:span_start]
                cell.append(Passage(None, [Segment(unchanged if cell else unchanged.lstrip(), "plain")]))
                cell.append(Passage(edit, highlight_passage(edit, side)))
                offset = span_end
                if side == "new" or not edit.new:
                    edit_indices.add(index)
            unchanged = text[offset:end].rstrip()
            cell.append(Passage(None, [Segment(unchanged if cell else unchanged.lstrip(), "plain")]))
            row.cells.append(cell if _CODE.search(text, start, end) else _unwrap_cell(cell))
        row.edits = [diff.edits[index] for index in sorted(edit_indices)]
        if row.kinds or row.length:
            yield row


def _unwrap_cell(cell: list[Passage]) -> list[Passage]:
    if any(edit and edit.has_code for edit, _ in cell):
        return cell
    unwrapped = iter(unwrap_segments([segment for _, segments in cell for segment in segments]))
    return [Passage(edit, list(itertools.islice(unwrapped, len(segments)))) for edit, segments in cell]


def _fold_rows(rows: list[Row]) -> Iterator[tuple[bool, list[Row]]]:
    """Yield runs of `rows` and whether each is folded. A short paragraph before an edit stays visible."""
    is_next_edited = [*(bool(row.kinds) for row in rows[1:]), False]
    is_folded = [
        not (row.kinds or (is_context and row.length <= _MAX_CONTEXT_CHARACTERS))
        for row, is_context in zip(rows, is_next_edited, strict=False)
    ]
    for key, group in itertools.groupby(zip(is_folded, rows, strict=True), key=lambda item: item[0]):
        yield key, [row for _, row in group]
