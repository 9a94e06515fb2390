"""HTML: the text of the body, without hidden and struck-out elements."""

import bisect
import itertools
import re
from dataclasses import dataclass, field, replace
from html import unescape
from typing import Any, NamedTuple
from urllib.parse import unquote

from lxml import etree

from edusim.io.documents.blocks import Block, TextRun, format_subscript, format_superscript, normalize_runs
from edusim.text.layout import find_line_starts

OFFSET_TAG = "edusim-offset"
"""An empty element of generated HTML. Its `value` is the source offset of the text that follows."""
NOTE_TAG = "edusim-note"
"""An empty element of generated HTML for a footnote marker. Its `value` is the text of the footnote."""

BLOCK_TAGS = frozenset(
    """address article aside blockquote body caption center dd details dialog div dl dt fieldset figcaption
    figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav ol option p pre section
    summary table tbody td tfoot th thead tr ul""".split()
)
SKIPPED_TAGS = frozenset("annotation del desc iframe noscript s script strike style template title".split())
_IMPLIED_TAGS = ("html", "head", "body")
_CODE_TAGS = frozenset({"code", "kbd", "samp", "tt"})
_NOTE_MARKER_ROLES = ("doc-noteref", "doc-backlink")
HIDDEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden|line-through", re.IGNORECASE)
_SCRIPT_STYLE = re.compile(r"vertical-align\s*:\s*(su[bp])", re.IGNORECASE)
_MATH_TAGS = ("msup", "msub", "mfrac")
_PROSE_FRAGMENT = re.compile(r"\S+(?: \S+)*|\s+")
_CODE_FRAGMENT = re.compile(r"[^\n]+|\n")
_MAX_SEARCH_DISTANCE = 2000  # From one text fragment to the next in the source; keeps the search linear.
_MAX_COLUMN_SPAN = 1000  # The HTML standard's limit.


def parse_html(markup: str, source: str | None = None) -> list[Block]:
    """Return the blocks of `markup`. If it was generated from `source`, offsets and lines refer to that."""
    # An HTML file's text is located by line only, in a copy that spells it as the parser reports it.
    builder = _BlockBuilder(unescape(markup).casefold() if source is None else source, is_generated=source is not None)
    # A parser target gets balanced events at any depth, and no tree is built.
    parser = etree.HTMLParser(target=builder, encoding="utf-8", huge_tree=True)
    return etree.fromstring(f"<body>{markup}".encode(errors="replace"), parser)


@dataclass(slots=True)
class _Table:
    """`occupied_until` maps a column to the first row that no cell above spans."""

    index: int
    row: int = -1
    column: int = 0
    occupied_until: dict[int, int] = field(default_factory=dict)

    def add_cell(self, row_span: int, column_span: int) -> int:
        """Return the column of the current row's next cell."""
        while self.occupied_until.get(self.column, -1) > self.row:
            self.column += 1
        start, self.column = self.column, self.column + min(max(column_span, 1), _MAX_COLUMN_SPAN)
        if row_span > 1:
            self.occupied_until |= dict.fromkeys(range(start, self.column), self.row + row_span)
        return start


class _Context(NamedTuple):
    """What the open elements imply for the text inside them. `block` is a template without runs."""

    block: Block = Block("paragraph")
    tag: str = ""
    is_skipped: bool = False
    is_code: bool = False
    link: str | None = None
    script: str = ""
    list_depth: int = 0
    item_numbers: itertools.count[int] | None = None
    table: _Table | None = None


class _BlockBuilder:
    """An lxml parser target."""

    def __init__(self, source: str, *, is_generated: bool) -> None:
        self._source, self._is_generated = source, is_generated
        self._line_starts = list(find_line_starts(source))
        self._cursor = 0
        self._stack = [_Context()]
        self._blocks: list[Block] = []
        self._runs: list[TextRun] = []
        self._pending_text: list[str] = []
        self._pending_number: int | None = None
        self._table_count = 0

    def start(self, tag: str, attributes: Any) -> None:
        self._flush_text()
        if tag in BLOCK_TAGS:
            self._flush_block()
        if tag == OFFSET_TAG:
            self._cursor = min(_parse_integer(attributes.get("value"), 0), len(self._source))
        elif tag not in _IMPLIED_TAGS:
            self._skip_markup(f"<{tag}", ">")
        self._stack.append(context := self._create_context(tag, attributes))
        if context.is_skipped:
            return
        if tag in ("button", "mfrac"):
            self._add_run(" ")
        elif tag == NOTE_TAG:
            self._runs.append(TextRun("", notes=(attributes.get("value", ""),)))
        elif tag == "br":
            self._add_run("\n")
        elif tag == "img":
            self._add_run(" ".join(attributes.get("alt", "").split()))
        elif tag == "input" and attributes.get("type") == "checkbox":
            self._add_run("[x]" if "checked" in attributes else "[ ]")
            self._add_run(" ")

    def end(self, tag: str) -> None:
        self._flush_text()
        if tag in BLOCK_TAGS:
            self._flush_block()
        if tag == "li":
            self._pending_number = None
        self._stack.pop()

    def data(self, text: str) -> None:
        self._pending_text.append(text)

    def comment(self, text: str) -> None:
        self._flush_text()
        if self._find_text("<!--") is not None:  # The parser also reports <?x?> and <!x> as comments.
            self._skip_markup("<!--", "-->")

    def close(self) -> list[Block]:
        self._flush_text()
        self._flush_block()
        return self._blocks

    def _create_context(self, tag: str, attributes: Any) -> _Context:
        context = self._stack[-1]._replace(tag=tag)
        block = context.block
        if context.is_skipped or _is_skipped(tag, attributes):
            return context._replace(is_skipped=True)
        parent = self._stack[-1]
        if parent.tag in _MATH_TAGS and parent.item_numbers and next(parent.item_numbers) == 2:
            if parent.tag == "mfrac":
                self._add_run("/")
            else:
                context = context._replace(script=parent.tag.removeprefix("m"))
        if style := _SCRIPT_STYLE.search(attributes.get("style", "")):
            context = context._replace(script=style[1].lower())
        match tag:
            case _ if tag in _MATH_TAGS:  # The second child is the script or the denominator.
                return context._replace(item_numbers=itertools.count(1))
            case "a" if "href" in attributes:
                return context._replace(link=unquote(attributes["href"].strip()))
            case "img" if self._is_generated:  # Site generators rename the images of an HTML file.
                return context._replace(link=unquote(attributes.get("src", "").strip()))
            case "sup" | "sub":
                return context._replace(script=tag)
            case _ if tag in _CODE_TAGS:
                return context._replace(is_code=block.kind != "code")
            case "ol" | "ul":
                numbers = itertools.count(_parse_integer(attributes.get("start"), 1)) if tag == "ol" else None
                return context._replace(list_depth=context.list_depth + 1, item_numbers=numbers)
            case "table":
                self._table_count += 1
                return context._replace(table=_Table(self._table_count - 1))
            case "tr" if context.table:
                context.table.row, context.table.column = context.table.row + 1, 0
            case "td" | "th" if table := context.table:
                column = table.add_cell(*(_parse_integer(attributes.get(key), 1) for key in ("rowspan", "colspan")))
                block = replace(block, kind="cell", table=table.index, row=max(table.row, 0), column=column)
            case "li":
                self._pending_number = next(context.item_numbers) if context.item_numbers else None
                block = replace(block, kind="item", level=max(context.list_depth, 1))
            case "h1" | "h2" | "h3" | "h4" | "h5" | "h6":
                block = replace(block, kind="heading", level=int(tag[1]))
            case "pre":
                block = replace(block, kind="code", level=0)
            case "blockquote":
                block = replace(block, is_quoted=True)
        return context._replace(block=block)

    def _flush_text(self) -> None:
        text, context = "".join(self._pending_text), self._stack[-1]
        self._pending_text.clear()
        is_verbatim = context.block.kind == "code" or (context.is_code and self._is_generated)
        for fragment in (_CODE_FRAGMENT if is_verbatim else _PROSE_FRAGMENT).findall(text):
            position = (
                None if fragment.isspace() else self._find_text(fragment if self._is_generated else fragment.casefold())
            )
            if position is not None:
                self._cursor = position
            if not context.is_skipped:
                # A line break after a hyphen stays, so that normalization can rejoin a hyphenated word.
                is_hyphenation = "\n" in fragment and self._runs and self._runs[-1].text.endswith(("-", "\xad"))
                separator = "\n" if is_hyphenation else " "
                self._add_run(separator if fragment.isspace() and not is_verbatim else fragment)
            if position is not None:
                self._cursor += len(fragment)

    def _skip_markup(self, opening: str, closing: str) -> None:
        """Move the cursor in an HTML file past the next `opening` and the `closing` that follows it."""
        if not self._is_generated and (start := self._source.find(opening, self._cursor)) >= 0:
            self._cursor = max(start, self._source.find(closing, start) + 1)

    def _find_text(self, text: str) -> int | None:
        """Return the offset of `text` after the cursor."""
        position = self._source.find(text, self._cursor, self._cursor + len(text) + _MAX_SEARCH_DISTANCE)
        return position if position >= 0 else None

    def _add_run(self, text: str) -> None:
        context = self._stack[-1]
        if context.script == "sup":
            text = format_superscript(text, self._runs[-1].text if self._runs else "")
        elif context.script == "sub":
            text = format_subscript(text)
        line = bisect.bisect_right(self._line_starts, self._cursor)
        offset = self._cursor if self._is_generated else None
        self._runs.append(TextRun(text, offset, line, is_code=context.is_code, link=context.link))

    def _flush_block(self) -> None:
        block, runs = self._stack[-1].block, normalize_runs(self._runs)
        if runs and block.kind == "code":
            while self._runs[-1].text.isspace():
                self._runs.pop()
            runs = tuple(itertools.dropwhile(lambda run: run.text == "\n", self._runs))
        if runs:
            number, self._pending_number = self._pending_number, None
            self._blocks.append(replace(block, runs=runs, number=number if block.kind != "code" else None))
        self._runs = []


def _is_skipped(tag: str, attributes: Any) -> bool:
    return (
        tag in SKIPPED_TAGS
        or "hidden" in attributes
        or attributes.get("role") in _NOTE_MARKER_ROLES
        or (tag == "figcaption" and attributes.get("aria-hidden") == "true")  # It repeats the image's alt.
        or bool(HIDDEN_STYLE.search(attributes.get("style", "")))
    )


def _parse_integer(value: str | None, default: int) -> int:
    return int(value) if value and value.isdecimal() and len(value) < 10 else default
