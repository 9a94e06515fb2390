"""Header row detection."""

import csv
import re
from collections.abc import Callable, Iterable
from itertools import islice, pairwise
from typing import NamedTuple

from edusim.errors import InputError
from edusim.io.tables.delimited import HeaderPredicate, Record
from edusim.io.tables.table import Table
from edusim.validation import normalize_column_name

MAX_TITLE_ROWS = 20
_MAX_WIDE_TITLES = 3
_SAMPLE_LINE_COUNT, _MAX_HEADER_LENGTH = 100, 1000
_SHORT_INTEGER, _THOUSANDS_GROUP = re.compile(r" ?\d\d?"), re.compile(r"\d{3}[ .]")
# Up to three words, with at least one letter and no sentence-final punctuation.
_COLUMN_NAME = re.compile(r"(?=.*[^\W\d])\s*+\S++(\s++\S++){0,2}(?<![.!?])\s*+")


class HeaderRule(NamedTuple):
    """The criteria by which a reader identifies the header row, in order of precedence.

    Attributes:
        is_definite_header: Matches column names that cannot be data.
        is_likely_header: Matches column names that are also ordinary words.
        guess_header: Classifies the first row that is not a title, given its cells and its location.
        has_header: The value of --header, which overrides `guess_header`.
        column: The index of the text column. A title row has a single cell, in another column.
        is_delimiter_hint: Matches further rows that confirm the delimiter with which they were parsed.
    """

    is_definite_header: HeaderPredicate
    is_likely_header: HeaderPredicate = lambda cells: False
    guess_header: Callable[[list[str], str], bool] = lambda cells, location: False
    has_header: bool | None = None
    column: int | None = None
    is_delimiter_hint: HeaderPredicate = lambda cells: False

    def is_delimiter_evidence(self, cells: list[str]) -> bool:
        return self.is_definite_header(cells) or self.is_delimiter_hint(cells)


def find_header(records: list[Record], rule: HeaderRule, table: Table) -> int | None:
    """Return the index of the header in the leading `records`, or None. The rows above it must be titles."""
    if rule.has_header is False or not records:
        return None
    for is_header, select_width in ((rule.is_definite_header, max), (rule.is_likely_header, min)):
        for index, record in enumerate(records):
            if is_header(record.cells):
                _validate_title_rows(records, index, select_width(2, len(drop_blank_cells(record.cells))), table)
                return index
    if _has_pandas_default_header(records):
        return 0
    index = next((index for index, record in enumerate(records) if not _is_title(record.cells, rule.column)), 0)
    cells, line_number, _ = records[index]
    return index if rule.has_header or rule.guess_header(cells, table.format_line_location(line_number)) else None


def starts_with_header(lines: Iterable[str], is_header: HeaderPredicate) -> bool:
    """Return whether `lines`, which could be prose, start with a header that has delimited rows below it.

    The lines above a header are dropped as a title, so none may be a sentence and at most one may be prose.
    """
    sample = list(islice(filter(str.strip, lines), _SAMPLE_LINE_COUNT))
    for index, line in enumerate(sample[: MAX_TITLE_ROWS + 1]):
        if has_sentence_end(line.rstrip(' "\t\r\n')) or sum(map(is_prose, sample[:index])) > 1:
            return False
        for delimiter in "\t,;":
            if delimiter in line and is_header(line[:_MAX_HEADER_LENGTH].split(delimiter)):
                csv.field_size_limit(max(csv.field_size_limit(), sum(map(len, sample))))
                header, *rows = csv.reader(sample[index:], delimiter=delimiter)
                if 2 * sum(_is_delimited(row, header, delimiter) for row in rows) > len(rows):
                    return True
    return False


def has_column_names(cells: list[str], selectors: Iterable[str | int | None]) -> bool:
    """Return whether `selectors` include column names, and `cells` contain all of them."""
    names = {normalize_column_name(name) for name in selectors if isinstance(name, str) and not name.isdecimal()}
    return bool(names) and names.issubset(map(normalize_column_name, cells))


def is_column_name(cell: str) -> bool:
    return bool(_COLUMN_NAME.fullmatch(cell))


def is_prose(cell: str) -> bool:
    return any(map(str.isalpha, cell)) and not is_column_name(cell)


def has_sentence_end(cell: str) -> bool:
    return cell.rstrip().endswith((".", "!", "?"))


def drop_blank_cells(cells: list[str]) -> list[str]:
    return list(filter(str.strip, cells))


def _is_delimited(row: list[str], header: list[str], delimiter: str) -> bool:
    """Return whether `row` is data. With a space after each delimiter, as in prose, it needs an ID or a label."""
    if len(row) < 2 or header[0].endswith(":"):
        return False
    if delimiter == "\t":
        return bool(row[0] or not header[0])  # A leading tab indents a paragraph.
    if any(_is_split_sentence(left, right) for left, right in pairwise(row)):
        return False
    if all(any(not cell.startswith(" ") for cell in cells[1:]) for cells in (header, row)):
        return True
    return len(row) == len(header) and (row[0].isdecimal() or any(_SHORT_INTEGER.fullmatch(cell) for cell in row))


def _is_split_sentence(left: str, right: str) -> bool:
    """Return whether the delimiter between `left` and `right` separates clauses or thousands."""
    is_clause = right[:1].islower() and has_sentence_end(right) and not has_sentence_end(left)
    return " " in left.strip() and (is_clause or (left[-1:].isdecimal() and bool(_THOUSANDS_GROUP.match(right))))


def _is_title(cells: list[str], column: int | None) -> bool:
    return len(drop_blank_cells(cells)) < 2 and (column is None or not drop_blank_cells(cells[column : column + 1]))


def _has_pandas_default_header(records: list[Record]) -> bool:
    """Return whether `records` start with pandas' numbered columns, or with its unnamed index column."""
    header = records[0].cells
    default_names = list(map(str, range(len(header))))
    has_index_column = len(records) > 1 and (header[0], records[1].cells[0]) == ("", "0")
    return has_index_column or header in (default_names, ["", *default_names[:-1]])


def _validate_title_rows(records: list[Record], header_index: int, min_data_width: int, table: Table) -> None:
    """Raise `InputError` if a row above the header may be data.

    A few rows of `min_data_width` cells are accepted if they contain no sentence and the rows below contain prose.
    """
    wide_rows = [row for row in records[:header_index] if len(drop_blank_cells(row.cells)) >= min_data_width]
    has_prose = [any(map(is_prose, row.cells)) for row in records[header_index + 1 :]]
    has_sentence = any(has_sentence_end(cell) for row in wide_rows for cell in row.cells)
    if wide_rows and (has_sentence or len(wide_rows) > _MAX_WIDE_TITLES or 2 * sum(has_prose) <= len(has_prose)):
        raise InputError(
            f"{table.format_line_location(wide_rows[0].line_number)}: a data row precedes the header on "
            f"{table.location_unit} {records[header_index].line_number}. "
            "Move or delete it, select the columns by name, or pass --no-header."
        )
