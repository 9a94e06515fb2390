"""The structure of a rendered document: its paragraphs, headings, numbering and list markers."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from edusim.io.documents.blocks import Block, BlockKind
from edusim.io.documents.rendering import CELL_SEPARATOR, RenderedText
from edusim.io.text import collapse_whitespace
from edusim.revisions.numbering import LABEL, Label, is_bare_number, select_labels
from edusim.text.layout import find_block_starts

_LEAF_DEPTH = 1000
_INDENT = re.compile(r"[\s>]*+")
_BULLET = re.compile(r"(?:[•‣◦▪●○■□➢·*]|#{1,6}|[-+–—](?! \d.*\Z))(?=[ \t]+\S)")
# In plain text: a rule or table border, quotation markers, and a row of a table.
_TEXT_MARKUP = re.compile(
    r"^[ \t]*+(?:(?=.*(?:[-=*_~](?: ?[-=*_~]){2}|-:? ?\|))[-=*_~+|: \t]++(?=\r?$)|>[> ]*+(?![\d=$€£])|(?P<row>\|.*\|))",
    re.MULTILINE,
)
_TEXT_HEADING = re.compile(r"[ \t]*+(?P<title>[^\r\n]{1,70})(?<![,;:\s])(?P<underline>\s*\n\s*([-=~^*])\3{2,})?")
_TITLE_PREFIX = re.compile(r"\s*[A-Z]{4,}:")
_LOWERCASE_WORD = re.compile(r"\s(?!(?:an?|and|for|from|in|of|on|or|the|to|with)\s)[a-z]")


@dataclass(slots=True)
class Paragraph:
    """A block, or a table row, at `start:end` of the rendered text.

    `list_index` identifies the numbered list that contains it, if any. `depth` is its nesting depth, 0 for prose.
    """

    start: int
    end: int
    kind: BlockKind
    depth: int
    headings: tuple[str, ...] = ()
    list_index: int | None = None


@dataclass(frozen=True, slots=True)
class Outline:
    """`content` is the rendered text with spaces for its labels and markers, so offsets are unchanged."""

    paragraphs: list[Paragraph]
    labels: dict[int, Label]
    content: str


def build_outline(rendered: RenderedText, *, is_plain_text: bool) -> Outline:
    """Return the outline of `rendered`. Plain text has no markup, so its headings are inferred."""
    text = rendered.text
    paragraphs, first_blocks, masks = [], [], list[tuple[int, str]]()
    for row in _group_rows(rendered):
        paragraphs.append(Paragraph(row[0][1], row[-1][2], row[0][0].kind, _get_depth(row[0][0])))
        first_blocks.append(row[0][0])
        masks += [(end, "\n" * len(CELL_SEPARATOR)) for _, _, end in row[:-1]]
    item_offsets = [offset for paragraph in paragraphs for offset in _find_item_offsets(text, paragraph)]
    ordered_offsets = {
        paragraph.start for paragraph, block in zip(paragraphs, first_blocks, strict=True) if block.is_ordered
    }
    matches = filter(None, (LABEL.match(text, start, end) for start, end in item_offsets))
    bullet_offsets = {paragraph.start for paragraph in paragraphs if paragraph.kind == "item"} - ordered_offsets
    # The number of "- 2 Tents" is a quantity.
    candidates = [match for match in matches if not (match.start() in bullet_offsets and is_bare_number(match))]
    labels = {label.start: label for label in select_labels(candidates, ordered_offsets)}
    masks += [(label.start, " " * (label.end - label.start)) for label in labels.values()]
    bullets = filter(None, (_BULLET.match(text, start, end) for start, end in item_offsets))
    masks += [(bullet.start(), " " * len(bullet[0])) for bullet in bullets]
    content = _apply_masks(text, masks)
    if is_plain_text:
        content = _TEXT_MARKUP.sub(
            lambda match: match[0].replace("|", " ") if match["row"] else " " * len(match[0]), content
        )
    _assign_headings(text, paragraphs, first_blocks, labels, is_plain_text=is_plain_text)
    _assign_lists(text, paragraphs, first_blocks, labels)
    return Outline(paragraphs, labels, content)


def _group_rows(rendered: RenderedText) -> Iterator[list[tuple[Block, int, int]]]:
    """Yield the cells of each table row, and each other block alone, with their start and end offsets."""
    blocks = ((block, *bounds) for (block, _), bounds in zip(rendered.blocks, rendered.block_bounds, strict=True))
    for _, row in itertools.groupby(blocks, key=lambda item: item[0].row_key or item[1]):
        yield list(row)


def _get_depth(block: Block) -> int:
    """Code and tables are deeper than any list item, and a table's rows are deeper than its first row."""
    if block.kind in ("code", "cell"):
        return _LEAF_DEPTH + bool(block.row)
    return block.level if block.kind == "item" else 0


def _find_item_offsets(text: str, paragraph: Paragraph) -> Iterator[tuple[int, int]]:
    """Yield each offset at which a marker can start, with the end of `paragraph`."""
    if paragraph.kind in ("code", "cell"):
        return
    body = text[paragraph.start : paragraph.end]
    # A line that starts with a plain word starts no item, and most paragraphs have no other lines.
    may_have_items = re.search(r"\n(?![ \t]*+[^\W\d]+[ ,])", body)
    for offset in sorted({0, *(find_block_starts(body) if may_have_items else ())}):
        if indent := _INDENT.match(text, paragraph.start + offset, paragraph.end):
            yield indent.end(), paragraph.end


def _apply_masks(text: str, masks: list[tuple[int, str]]) -> str:
    pieces, end = [], 0
    for start, mask in sorted(set(masks)):
        pieces += [text[end:start], mask]
        end = start + len(mask)
    return "".join(pieces) + text[end:]


def _get_first_label(text: str, paragraph: Paragraph, labels: dict[int, Label]) -> Label | None:
    indent = _INDENT.match(text, paragraph.start, paragraph.end)
    return labels.get(indent.end()) if indent else None


def _assign_headings(
    text: str, paragraphs: list[Paragraph], first_blocks: list[Block], labels: dict[int, Label], *, is_plain_text: bool
) -> None:
    titles: dict[int, str] = {}
    for index, (paragraph, block) in enumerate(zip(paragraphs, first_blocks, strict=True)):
        title, level = text[paragraph.start : paragraph.end], block.level
        if is_plain_text and (match := _TEXT_HEADING.fullmatch(title)):
            label = _get_first_label(text, paragraph, labels)
            # A list item has other items next to it, and a heading has not.
            neighbors = paragraphs[max(0, index - 1) : index + 2]
            is_numbered_title = label and sum(bool(_get_first_label(text, item, labels)) for item in neighbors) == 1
            if match["title"].endswith("."):  # "2. Basic Permissions." is a heading, and a sentence is not.
                is_heading = is_numbered_title and not _LOWERCASE_WORD.search(title)
            else:
                is_heading = any((match["underline"], is_numbered_title, title.isupper(), _TITLE_PREFIX.match(title)))
            if is_heading:
                paragraph.kind, title = "heading", match["title"]
                level = 1 + (label.number.count(".") if label else 0)
        if paragraph.kind == "heading":
            titles = {key: value for key, value in titles.items() if key < level}
            titles[level] = collapse_whitespace(title)
        paragraph.headings = tuple(titles.values())


def _assign_lists(text: str, paragraphs: list[Paragraph], first_blocks: list[Block], labels: dict[int, Label]) -> None:
    """A numbered list continues over its nested items and code blocks."""
    list_index, list_level = None, 0
    for index, (paragraph, block) in enumerate(zip(paragraphs, first_blocks, strict=True)):
        if paragraph.kind != "heading" and _get_first_label(text, paragraph, labels):
            if list_index is None:
                list_index, list_level = index, block.level
        elif not (block.kind == "code" or (block.kind == "item" and block.level >= list_level)):
            list_index = None
        paragraph.list_index = list_index
