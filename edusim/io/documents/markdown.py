"""Markdown: CommonMark with GitHub's tables, strikethrough and footnotes.

The tokens are rendered to HTML, so that embedded HTML has the effect that it has in a browser.
"""

import functools
import re
from collections.abc import Iterable, Iterator, Sequence
from html import escape

from lxml.html.defs import empty_tags, tags
from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

from edusim.io.documents.blocks import Block
from edusim.io.documents.html import BLOCK_TAGS, HIDDEN_STYLE, NOTE_TAG, OFFSET_TAG, SKIPPED_TAGS, parse_html
from edusim.text.layout import find_fenced_code

_HTML_TAGS = tags | BLOCK_TAGS | SKIPPED_TAGS | {"mark", "picture"}
_TAG = re.compile(r"<(/?)([a-zA-Z][\w-]*+)")
_LINE_END = re.compile(r"\r\n?|\n")
_LINK_SUFFIX = re.compile(r"[*_~`]*\](?:\((?:[^()]|\([^()]*+\))*+\)|\[[^\]]*+\])?")
# Without a key on its first line, text between two thematic breaks is prose.
_FRONT_MATTER = re.compile(r"---[ \t]*[\r\n]++(?:#[^\r\n]*+[\r\n]++)*[\w-]+:")
_FRONT_MATTER_BLOCK = re.compile(r"---.*?[\r\n] {0,3}-{3,}[ \t]*(?![^\r\n])", re.DOTALL)
_TOML_FRONT_MATTER = re.compile(r"\A\+{3}[ \t]*[\r\n]\s*+(?:[\w.-]+ *=|\[).*?[\r\n]\+{3}[ \t]*(?![^\r\n])", re.DOTALL)
_MAX_NESTING = 100
_ENTITY = re.compile(r"&#?\w+;")
# These two patterns apply only between the text runs of blocks, so they never match inside code.
_UNASSERTED = re.compile(
    r"<!--.*?(?:-->|\Z)|(?:~~~|```)[^\r\n]*|~~.*?(?:~~|\Z)"
    rf"|<(?=(?:{'|'.join(sorted(SKIPPED_TAGS))})[\s>]|[^<>]*(?:\shidden\b|{HIDDEN_STYLE.pattern}))"
    r"(?P<tag>\w+).*?(?:</(?P=tag)>|\Z)",
    re.DOTALL,
)
# Of all markup, only the group `kept` carries meaning.
_NON_TEXT = re.compile(
    _UNASSERTED.pattern + r"|(?P<kept>`|</?su[bp]>|(?<=\])\([^()\s]*\)|(?<=\]: )\S+|(?<!\S)(?:[-*+]|\d+[.)])(?= ))|\S",
    re.DOTALL,
)


def parse_markdown(source: str) -> list[Block]:
    """Return the blocks of `source`, without front matter, comments and struck-out text.

    Raises:
        RecursionError: If blocks are nested so deeply that the parser would skip their text.
    """
    source = _TOML_FRONT_MATTER.sub(_mask_match, source)
    tokens = _create_parser(has_front_matter=bool(_FRONT_MATTER.match(source))).parse(source)
    if any(token.level >= _MAX_NESTING - 1 for token in tokens):
        raise RecursionError(f"blocks are nested deeper than the limit of {_MAX_NESTING}")
    return parse_html("".join(_HtmlRenderer(source, _collect_notes(tokens)).render_blocks(tokens)), source)


def mask_markdown(source: str) -> str:
    """Return `source` with spaces in place of its markup, comments, front matter and struck-out text.

    Offsets and line ends are unchanged. Code, inline backticks, list markers and link targets are kept.
    """
    return _mask_between_runs(source, parse_markdown(source), _NON_TEXT)


def mask_unasserted_text(source: str, blocks: Iterable[Block]) -> str:
    """Return `source` with spaces in place of its front matter, comments, fence lines, hidden and struck-out text.

    `blocks` are those of `source`. Offsets, line ends and all other markup are unchanged.
    """
    if _FRONT_MATTER.match(source) and (match := _FRONT_MATTER_BLOCK.match(source)):
        source = _mask_match(match) + source[match.end() :]
    return _mask_between_runs(_TOML_FRONT_MATTER.sub(_mask_match, source), blocks, _UNASSERTED)


def _mask_between_runs(source: str, blocks: Iterable[Block], pattern: re.Pattern[str]) -> str:
    runs = (run for block in blocks for run in block.runs if run.text.strip())
    fragments, position = [], 0
    for start, length in sorted((run.offset or 0, len(run.text)) for run in runs):
        end = max(position, start + length, entity.end() if (entity := _ENTITY.match(source, start)) else 0)
        start = max(start, position)
        fragments += [pattern.sub(_mask_match, source[position:start]), source[start:end]]
        position = end
    return "".join(fragments) + pattern.sub(_mask_match, source[position:])


def _mask_match(match: re.Match[str]) -> str:
    return match[0] if match.lastgroup == "kept" else re.sub(r"\S", " ", match[0])


def _collect_notes(tokens: Sequence[Token]) -> dict[str, str]:
    """Map the label of each footnote to its text."""
    notes, label = dict[str, str](), None
    for token in tokens:
        if token.type in ("footnote_reference_open", "footnote_reference_close"):
            label = token.meta.get("label")
        elif label:
            notes[label] = f"{notes.get(label, '')} {token.content}".strip()
    return notes


@functools.cache
def _create_parser(*, has_front_matter: bool) -> MarkdownIt:
    # Without text_join, each text token is a verbatim substring of the source.
    parser = MarkdownIt("commonmark", {"maxNesting": _MAX_NESTING}).enable(["table", "strikethrough"])
    parser.disable("text_join").use(footnote_plugin, inline=False, move_to_end=False)
    return parser.use(front_matter_plugin) if has_front_matter else parser


class _HtmlRenderer:
    """Renders tokens as HTML, and precedes each text fragment with its offset in the source."""

    def __init__(self, source: str, notes: dict[str, str]) -> None:
        self._source, self._notes = source, notes
        self._line_starts = [0, *(match.end() for match in _LINE_END.finditer(source)), len(source)]
        self._cursor = self._block_end = 0
        self._closed_tags: set[str] = set()

    def render_blocks(self, tokens: Sequence[Token]) -> Iterator[str]:
        row, column_count = "", 0
        for token in tokens:
            if token.map and token.type != "inline":  # A cell's inline token has the lines of its whole row.
                self._cursor = self._line_starts[token.map[0] + (token.type == "fence")]
                self._block_end = self._line_starts[token.map[1]]
            match token.type:
                case "inline":
                    children = token.children or []
                    tag_matches = (_TAG.match(child.content) for child in children if child.type == "html_inline")
                    self._closed_tags = {match[2].lower() for match in tag_matches if match and match[1]}
                    yield from self._render_inline(children)
                case "fence" | "code_block":
                    lines = (self._render_text(line) for line in token.content.split("\n"))
                    yield f"<pre>{'\n'.join(lines)}</pre>"
                case "tr_open":
                    row, column_count = self._source[self._cursor : self._block_end], 0
                    yield "<tr>"
                case "td_close" | "th_close":
                    column_count += 1
                    yield _render_tag(token)
                case "tr_close":  # The parser drops the cells that the header has no column for.
                    cells = escapedSplit(row.lstrip("> \t").removeprefix("|"))[column_count:]
                    yield from (f"<td>{self._render_text(cell.strip())}</td>" for cell in cells)
                    yield "</tr>"
                case "html_block":
                    yield self._render_offset(self._cursor)
                    yield from _render_html_block(token.content)
                case _ if token.tag:
                    yield _render_tag(token)

    def _render_inline(self, tokens: Sequence[Token]) -> Iterator[str]:
        for token in tokens:
            match token.type:
                case "text":
                    yield self._render_text(token.content)
                case "text_special":
                    start = self._advance_cursor(token.markup)
                    yield self._render_offset(start + (token.info == "escape")) + escape(token.content)
                case "code_inline":
                    self._advance_cursor(token.markup)
                    is_wrapped = self._source.find(token.content, self._cursor, self._block_end) < 0
                    code = " ".join(token.content.split()) if is_wrapped else token.content
                    yield f"<code>{self._render_text(code)}</code>"
                    self._advance_cursor(token.markup)
                case "softbreak" | "hardbreak":
                    yield "\n" if token.type == "softbreak" else "<br>"
                case "html_inline" if self._is_markup(token.content):
                    yield self._render_offset(self._advance_cursor(token.content)) + token.content
                case "html_inline":
                    yield self._render_text(token.content)
                case "footnote_ref":
                    self._advance_cursor(f"[^{token.meta['label']}]")
                    yield f'<{NOTE_TAG} value="{escape(self._notes.get(token.meta["label"], ""))}"></{NOTE_TAG}>'
                case "image":
                    yield f'<a href="{escape(str(token.attrs["src"]))}">'
                    yield from self._render_inline(token.children) if token.children else [_render_tag(token)]
                    yield "</a>"
                case _ if token.tag:
                    yield _render_tag(token)
            is_link_end = token.type in ("image", "link_close")
            if is_link_end and (suffix := _LINK_SUFFIX.match(self._source, self._cursor, self._block_end)):
                self._cursor = suffix.end()

    def _is_markup(self, html: str) -> bool:
        """Return False for a placeholder such as <name>, and for a tag that its block does not close."""
        if not (match := _TAG.match(html)):
            return html.startswith("<!--")
        name = match[2].lower()
        is_closed = name in self._closed_tags or name in ("br", "hr", "img", "li", "p") or html.endswith("/>")
        return name in _HTML_TAGS and (is_closed or (name in empty_tags and "=" in html))

    def _render_text(self, text: str) -> str:
        return self._render_offset(self._advance_cursor(text)) + escape(text) if text else ""

    def _render_offset(self, offset: int) -> str:
        return f'<{OFFSET_TAG} value="{offset}"></{OFFSET_TAG}>'

    def _advance_cursor(self, text: str) -> int:
        """Move the cursor past `text` and return its offset, or the cursor's if the block lacks it."""
        if (start := self._source.find(text, self._cursor, self._block_end)) < 0:
            return self._cursor
        self._cursor = start + len(text)
        return start


def _render_tag(token: Token) -> str:
    attributes = "".join(f' {name}="{escape(str(value))}"' for name, value in token.attrs.items())
    return f"</{token.tag}>" if token.nesting < 0 else f"<{token.tag}{attributes}>"


def _render_html_block(html: str) -> Iterator[str]:
    """Yield `html` with its fences as code, although CommonMark treats a fence directly after a tag as HTML."""
    position = 0
    for start, end in find_fenced_code(html):
        yield _TAG.sub(_escape_unknown_tag, html[position:start])
        yield f"<pre>{escape('\n'.join(html[start:end].splitlines()[1:-1]))}</pre>"
        position = end
    yield _TAG.sub(_escape_unknown_tag, html[position:])


def _escape_unknown_tag(match: re.Match[str]) -> str:
    return match[0] if match[2].lower() in _HTML_TAGS else escape(match[0])
