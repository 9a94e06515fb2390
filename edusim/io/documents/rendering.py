"""Blocks as one text, with a map from its offsets back to the runs."""

import bisect
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from edusim.io.documents.blocks import Block, TextRun
from edusim.types import Span, make_span

CELL_SEPARATOR = " | "


@dataclass(frozen=True, slots=True)
class RenderedText:
    """`runs[i]` starts at `run_offsets[i]` in `text`. `blocks` pairs each block with its runs' offsets.

    `block_bounds` include each block's number and backticks. `column_ranks` maps a table and a column to the
    column's index among those that are not entirely empty.
    """

    text: str
    runs: list[TextRun]
    run_offsets: list[int]
    blocks: list[tuple[Block, list[int]]]
    block_bounds: list[tuple[int, int]]
    column_ranks: dict[tuple[int | None, int | None], int]

    def get_block(self, offset: int) -> Block:
        return self.blocks[self._find_block(offset)][0]

    def get_run(self, offset: int) -> TextRun:
        return self.runs[self._find_run(offset)]

    def get_location(self, offset: int) -> str:
        """Return the line or page in the file of the character at `offset`, and its column in a table."""
        block = self.get_block(offset)
        column = "" if block.column is None else f"column {block.column + 1}"
        return ", ".join(filter(None, [self.get_run(offset).location, column]))

    def get_source_range(self, start: int, end: int) -> tuple[int, int]:
        """Map the range from `start` to `end` to offsets in the source text."""
        source_start = self._get_source_offset(self._find_run(start), start)
        return source_start, max(source_start, self._get_source_offset(self._find_run(end - 1), end))

    def get_block_spans(self) -> Iterator[tuple[Block, Span]]:
        for block, offsets in self.blocks:
            yield block, make_span(self.text, offsets[0], offsets[-1] + len(block.runs[-1].text))

    def get_markup(self, start: int, end: int) -> list[tuple[object, ...]]:
        """Return the code, links, footnote markers and table cells from `start` to `end`, as comparable values."""
        return [
            (run.text, run.link, run.is_code, run.notes, block.kind, self.column_ranks.get((block.table, block.column)))
            for block, runs in self._clip_blocks(start, end)
            for _, run in runs
            if run.link or run.is_code or run.notes or block.kind == "code" or block.table is not None
        ]

    def get_excerpt(self, start: int, end: int) -> RenderedText:
        """Return the text from `start` to `end` with its blocks, and with offsets that count from `start`."""
        blocks = [
            (replace(block, runs=tuple(run for _, run in runs)), [offset - start for offset, _ in runs])
            for block, runs in self._clip_blocks(start, end)
            if runs
        ]
        runs = [run for block, _ in blocks for run in block.runs]
        run_offsets = [offset for _, offsets in blocks for offset in offsets]
        bounds = [(offsets[0], offsets[-1] + len(block.runs[-1].text)) for block, offsets in blocks]
        return RenderedText(self.text[start:end], runs, run_offsets, blocks, bounds, self.column_ranks)

    def _clip_blocks(self, start: int, end: int) -> Iterator[tuple[Block, list[tuple[int, TextRun]]]]:
        """Yield each block from `start` to `end`, with the offset and the part of each of its runs in that range."""
        for block, offsets in self.blocks[self._find_block(start) : self._find_block(end - 1) + 1]:
            indices = slice(max(0, bisect.bisect_right(offsets, start) - 1), bisect.bisect_left(offsets, end))
            runs = [
                (max(offset, start), run._replace(text=text, notes=run.notes * (offset + len(run.text) <= end)))
                for offset, run in zip(offsets[indices], block.runs[indices], strict=True)
                if (text := run.text[max(0, start - offset) : end - offset])
            ]
            yield block, runs

    def _find_block(self, offset: int) -> int:
        return max(0, bisect.bisect_left(self.block_bounds, (offset + 1,)) - 1)

    def _find_run(self, offset: int) -> int:
        return max(0, bisect.bisect_right(self.run_offsets, offset) - 1)

    def _get_source_offset(self, run_index: int, offset: int) -> int:
        run = self.runs[run_index]
        return (run.offset or 0) + min(max(0, offset - self.run_offsets[run_index]), len(run.text))


def render_blocks(
    blocks: Iterable[Block],
    *,
    has_backticks: bool = False,
    has_quote_markers: bool = False,
    has_cell_separators: bool = False,
) -> RenderedText:
    """Join `blocks` with blank lines. An ordered item starts with its number.

    `has_backticks` encloses inline code in backticks. `has_quote_markers` starts each quoted line with "> ".
    `has_cell_separators` joins the cells of a table row with `CELL_SEPARATOR`.
    """
    fragments, runs, run_offsets, block_offsets, length = list[str](), list[TextRun](), list[int](), [], 0

    def append(text: str, run: TextRun | None = None) -> None:
        nonlocal length
        if run:
            runs.append(run)
            run_offsets.append(length)
        fragments.append(text)
        length += len(text)

    block_bounds, columns, previous_row = [], defaultdict[int | None, set[int]](set), None
    for block in blocks:
        quote_marker = "> " * (has_quote_markers and block.is_quoted)
        is_same_row = has_cell_separators and block.row_key and block.row_key == previous_row
        append(CELL_SEPARATOR if is_same_row else "\n\n" * bool(fragments))
        start, previous_row = length, block.row_key
        first_run = block.runs[0]._replace(text="")  # Gives a marker the location of the text after it.
        append(quote_marker + f"{block.number}. " * block.is_ordered, first_run)
        offsets = []
        for is_code, group in itertools.groupby(block.runs, key=lambda run: run.is_code):
            group_runs = list(group)
            delimiter = "`" * (has_backticks and is_code and not any("`" in run.text for run in group_runs))
            if delimiter:
                append(delimiter, group_runs[0]._replace(text=""))
            for run in group_runs:
                offsets.append(length)
                append(run.text + quote_marker * run.text.endswith("\n"), run)
            append(delimiter)
        block_offsets.append((block, offsets))
        block_bounds.append((start, length))
        if block.column is not None:
            columns[block.table].add(block.column)
    ranks: dict[tuple[int | None, int | None], int] = {
        (table, column): rank for table, used in columns.items() for rank, column in enumerate(sorted(used))
    }
    return RenderedText("".join(fragments), runs, run_offsets, block_offsets, block_bounds, ranks)
