"""Block boundaries from the layout of plain text: paragraphs, list items, headings and code fences."""

import bisect
import functools
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from edusim.text.tokenizer import is_content_word

if TYPE_CHECKING:
    from markdown_it import MarkdownIt


_LINE = re.compile(r"([^\r\n\u2029]*+)(\r\n?|\n|\u2029|\Z)")
_BULLET = r"[•‣◦▪●○■□➢]|[-*+·–][ \t]"
_ITEM = re.compile(rf"{_BULLET}|[(\[]?(?:\d{{1,3}}(?:\.\d\d?)*|[a-zA-Z]|[ivxIVX]{{2,4}})[.)\]][ \t]")
_FIRST_ITEM = re.compile(rf"{_BULLET}|[(\[]?[1aAiI][.)\]]")
_NEXT_ITEM = re.compile(rf"(?:[ \t]++[^\r\n]++(?:\r\n?|\n)){{0,20}}?[ \t>]*+(?:{_ITEM.pattern})")
_MARKDOWN_LINE_END = re.compile(r"\r\n?|\n")
_TILDE_UNDERLINE = re.compile(r"^([^\r\n~]{4,}+)\r?\n(~{4,}+)(?=\r?$)", re.MULTILINE)
# A heading, a table row or a code fence.
_SINGLE_LINE_BLOCK = re.compile(r"#{1,6}[ \t]|\|.*\|$|`{3,}[^`]*$")
_HORIZONTAL_RULE = re.compile(r"[-=*_~]{3,}$")
_CAPITALIZED_START = re.compile(r"(?!I )([A-Z][a-z]*) +[a-z]")


def find_line_starts(text: str) -> Iterator[int]:
    """Yield the start offset of each line of `text`."""
    return (match.start() for match in _LINE.finditer(text))


def has_code_fence(text: str) -> bool:
    """Return whether `text` may contain fenced code. This is cheap, and guards the Markdown parser."""
    return "```" in text or text.count("~~~") > 1


def mask_tilde_underlines(text: str) -> str:
    """Replace tildes that underline a heading, as in reStructuredText, so that they open no fence."""
    return _TILDE_UNDERLINE.sub(lambda m: m[0].replace("~", "=") if len(m[1]) == len(m[2]) else m[0], text)


def find_fenced_code(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end offsets of each closed code fence, with its delimiter lines."""
    if not has_code_fence(text):
        return
    starts = [0, *(match.end() for match in _MARKDOWN_LINE_END.finditer(text)), len(text)]
    for token in _create_fence_parser().parse(mask_tilde_underlines(text) + "\n"):
        if token.type == "fence" and token.map and token.map[1] - token.map[0] == token.content.count("\n") + 2:
            yield starts[token.map[0]], starts[token.map[1]]


def find_block_starts(text: str) -> Iterator[int]:
    """Yield the offsets in `text` after which a paragraph, list item, heading, table row or line of code starts."""
    previous, in_list = "", False
    fence_bounds = [offset for bounds in find_fenced_code(text) for offset in bounds]
    for match in _LINE.finditer(text):
        line = match[1].strip().lstrip("> ")
        in_code = bisect.bisect_right(fence_bounds, match.start()) % 2
        # Wrapping can bring a dash or a number to the start of a line, so one marker alone makes no list.
        is_list_start = _FIRST_ITEM.match(line) and (previous[-1:] in ".:!?" or _NEXT_ITEM.match(text, match.end()))
        is_item = _ITEM.match(line) and (in_list or not previous or is_list_start)
        if not line or is_item or in_code or _SINGLE_LINE_BLOCK.match(line) or _is_heading(previous, line):
            yield match.start()
        in_list = bool(is_item or (in_list and line))
        previous = line
        if match[2] == "\u2029" or _SINGLE_LINE_BLOCK.match(line) or _HORIZONTAL_RULE.match(line):
            previous = ""
            yield match.end()


@functools.cache
def _create_fence_parser() -> MarkdownIt:
    """Create a parser without indented code and HTML blocks, which finds fences at any indentation and in any tag."""
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").disable(["code", "html_block", "inline"])


def _is_heading(line: str, next_line: str) -> bool:
    """Return whether `line` is short and unpunctuated, and `next_line` starts with a function word such as "The"."""
    match = _CAPITALIZED_START.match(next_line)
    if not match or not line[-1:].isalnum() or len(line) + len(match[1]) >= len(next_line):
        return False
    return not is_content_word(match[1].lower()) and is_content_word(line.split()[-1].lower())
