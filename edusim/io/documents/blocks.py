"""The blocks that every document format is parsed into, and superscripts and subscripts as text."""

import itertools
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

type DocumentFormat = Literal["text", "markdown", "html", "word", "pdf"]
type BlockKind = Literal["heading", "paragraph", "item", "cell", "code"]


class TextRun(NamedTuple):
    """A substring of a block with uniform attributes.

    `offset` and `line` locate its start in a text or Markdown file, `line` in HTML, and `page` in a PDF.
    `link` is the target of a hyperlink or an image. `notes` has the text of each footnote whose marker follows it.
    """

    text: str
    offset: int | None = None
    line: int | None = None
    page: int | None = None
    is_code: bool = False
    link: str | None = None
    notes: tuple[str, ...] = ()

    @property
    def location(self) -> str:
        """The position in the file, such as "line 3" or "page 2". Empty for Word, which stores neither."""
        return f"line {self.line}" if self.line else f"page {self.page}" if self.page else ""


@dataclass(frozen=True, slots=True)
class Block:
    """A heading, paragraph, list item, paragraph of a table cell, or code block.

    `level` is a heading's level or an item's nesting depth, from 1. `number` is an ordered item's ordinal.
    `table`, `row` and `column` are indices from 0, set inside a table cell.
    """

    kind: BlockKind
    runs: tuple[TextRun, ...] = ()
    level: int = 0
    number: int | None = None
    table: int | None = None
    row: int | None = None
    column: int | None = None
    is_quoted: bool = False

    @property
    def text(self) -> str:
        return "".join(run.text for run in self.runs)

    @property
    def is_ordered(self) -> bool:
        return self.number is not None

    @property
    def row_key(self) -> tuple[int | None, int | None] | None:
        """Equal for the blocks of one table row, and None outside a table."""
        return None if self.table is None else (self.table, self.row)

    @property
    def line(self) -> int | None:
        return self.runs[0].line

    @property
    def page(self) -> int | None:
        return self.runs[0].page

    @property
    def location(self) -> str:
        return self.runs[0].location

    @property
    def links(self) -> list[str]:
        """The targets of the hyperlinks and images, in order."""
        return [link for link, _ in itertools.groupby(run.link for run in self.runs) if link]


def normalize_runs(runs: Iterable[TextRun]) -> tuple[TextRun, ...]:
    """Drop the white space at both ends of `runs`, and all but one of consecutive white-space runs.

    The `notes` of an empty run move to the text before it.
    """
    normalized: list[TextRun] = []
    separator = None
    for run in runs:
        if run.text.isspace():
            separator = separator if separator and run.text != "\n" else run
        elif run.text or run.link:
            normalized += [separator, run] if separator and normalized else [run]
            separator = None
        elif run.notes and normalized:
            normalized[-1] = normalized[-1]._replace(notes=normalized[-1].notes + run.notes)
    return tuple(normalized)


_BASE_CHARACTERS = "0123456789+-−–=()"
_SUPERSCRIPTS = str.maketrans(_BASE_CHARACTERS, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾")
_SUBSCRIPTS = str.maketrans(_BASE_CHARACTERS, "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎")
_EXPONENT_BASE = re.compile(r"(?:\d|\b[^\W\d])$")  # A digit or a single-letter variable.
_ORDINAL_SUFFIXES = ("st", "nd", "rd", "th")


def format_superscript(text: str, preceding_text: str) -> str:
    """Return `text` in Unicode superscripts, or after a caret if it is an exponent with letters."""
    has_base = _EXPONENT_BASE.search(preceding_text[-2:])
    if has_base and text[:1].isalpha() and text.strip().lower() not in _ORDINAL_SUFFIXES:
        return f"^{text}"
    return text.translate(_SUPERSCRIPTS)


def format_subscript(text: str) -> str:
    return text.translate(_SUBSCRIPTS)
