"""TSV and CSV: dialect detection, quoting and formula escaping."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, tee
from types import SimpleNamespace
from typing import Any, NamedTuple

from edusim.errors import InputError
from edusim.io.tables.table import make_column_limit_error
from edusim.io.text import MAX_LINE_LENGTH, InputFile

type HeaderPredicate = Callable[[list[str]], bool]

# The first dialect wins a tie, so the delimiters that are most frequent in prose come last.
_DIALECTS: list[dict[str, Any]] = [
    {"delimiter": "\t", "quoting": csv.QUOTE_NONE},
    *({"delimiter": delimiter} for delimiter in "\t;,"),
    {"delimiter": ",", "skipinitialspace": True},
]
_NO_DELIMITER = "\uffff"  # A Unicode noncharacter.
_SAMPLE_ROW_COUNT, _SAMPLE_LINE_COUNT = 200, 2000
_MAX_CELLS_PER_RECORD = 2**20  # Far above MAX_COLUMNS: a candidate dialect may split a long text at its commas.
_FORMULA = re.compile(r"'*\s*[=+\-@]")  # Includes leading apostrophes, so that escaping is reversible.
_OUTER_DELIMITER = re.compile(r'^[ "]*+[\t;,]|[\t;,][ "]*+$')
_NUMBER = re.compile(r"\s*[+-]([0-9]+([.,][0-9]+)*|\.[0-9]+)([eE][+-]?[0-9]+)?%?\s*")


class Record(NamedTuple):
    """A non-blank row, the 1-based number of its first line, and its unparsed lines."""

    cells: list[str]
    line_number: int
    lines: list[str]


def detect_dialect(file: InputFile, is_header: HeaderPredicate) -> tuple[str, dict[str, Any]]:
    """Return the table format of `file` and the keyword arguments for `parse_records`, based on its content."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))
    lines = list(islice(file, _SAMPLE_LINE_COUNT))
    candidates = ((*_score_dialect(lines, file.name, is_header, dialect), dialect) for dialect in _DIALECTS)
    _, is_single_column, dialect = max(candidates, key=lambda candidate: candidate[0])
    if not is_single_column and dialect["delimiter"] != "\t":
        return dialect["delimiter"], {**dialect, "strict": True}
    delimiter = _NO_DELIMITER if is_single_column else "\t"
    quoting = csv.QUOTE_MINIMAL if _has_valid_quoting(file, delimiter, is_header) else csv.QUOTE_NONE
    return "\t", {"delimiter": delimiter, "quoting": quoting, "strict": True}


def parse_records(lines: Iterable[str], source_name: str, **dialect: Any) -> Iterator[Record]:
    """Yield the non-blank rows of `lines`, with formula escapes removed. `dialect` is passed to `csv.reader`."""
    parser_lines, raw_lines = tee(lines)
    reader, line_number = csv.reader(parser_lines, **dialect), 1
    try:
        for cells in reader:
            if len(cells) > _MAX_CELLS_PER_RECORD:
                raise make_column_limit_error(f"{source_name}, line {line_number}")
            record_lines = list(islice(raw_lines, reader.line_num + 1 - line_number))
            if any(map(str.strip, cells)):
                texts = [cell[1:] if cell[:1] == "'" and _is_formula(cell[1:]) else cell for cell in cells]
                yield Record(texts, line_number, record_lines)
            line_number = reader.line_num + 1
    except csv.Error as error:
        cause = 'opens with a quote but does not end with one. Quote the whole cell and double each inner quote ("").'
        if "field limit" in str(error):
            cause = f"is over the limit of {MAX_LINE_LENGTH // 2**20} MiB. Add its closing quote, or split it."
        raise InputError(f"{source_name}, line {line_number}: a cell {cause}") from error


def resize_record(record: Record, reference: Record, source_name: str) -> list[str]:
    """Pad or trim the cells of `record` to the width of `reference`: spreadsheets add and drop trailing blanks."""
    cells, width = record.cells, len(reference.cells)
    if len(cells) == width:
        return cells
    if any(map(str.strip, cells[width:] + reference.cells[len(cells) :])):
        raise InputError(
            f"{source_name}, line {record.line_number}: the row has {len(cells)} cell{'s' * (len(cells) > 1)}, "
            f"but line {reference.line_number} has {width}. "
            "Add the missing cells, or quote each cell that contains the delimiter or a line break."
        )
    return cells[:width] + [""] * (width - len(cells))


def format_records(rows: Iterable[Iterable[str]], delimiter: str) -> Iterator[str]:
    """Yield a line for each of `rows`, escaped so that a spreadsheet evaluates no cell as a formula."""
    # With a line terminator other than its default CRLF, the csv module would not quote a cell that contains CR.
    writer = csv.writer(SimpleNamespace(write=lambda text: text[:-2] + "\n"), delimiter=delimiter)
    return (writer.writerow([f"'{cell}" if _is_formula(cell) else cell for cell in cells]) for cells in rows)


def _is_formula(cell: str) -> bool:
    return bool(_FORMULA.match(cell)) and not _NUMBER.fullmatch(cell)


def _score_dialect(
    lines: list[str], source_name: str, is_header: HeaderPredicate, dialect: dict[str, Any]
) -> tuple[tuple[bool, float, int], bool]:
    """Return a sort key for how well `dialect` parses `lines`, and whether it yields a single column."""
    rows = [record.cells for record in islice(parse_records(lines, source_name, **dialect), _SAMPLE_ROW_COUNT)]
    # Column names match regardless of punctuation, but ",text" is a row that another delimiter would split.
    headers = [row for row in rows if is_header(row) and not (len(row) == 1 and _OUTER_DELIMITER.search(row[0]))]
    width = 1 if headers and len(headers[0]) == 1 else _find_most_common_width(rows)
    regular_fraction = sum(len(row) == width for row in rows) / max(len(rows), 1)
    unparsed_quote_count = sum(cell.startswith(' "') for row in rows for cell in row)
    is_single_column = width == 1 if headers else 2 * sum(len(row) == 1 for row in rows) > len(rows)
    return (bool(headers), regular_fraction, -unparsed_quote_count), is_single_column


def _find_most_common_width(rows: list[list[str]]) -> int:
    width_counts = Counter(len(cells) for cells in rows if len(cells) > 1)
    return max(width_counts, key=width_counts.__getitem__, default=2)


def _has_valid_quoting(file: InputFile, delimiter: str, is_header: HeaderPredicate) -> bool:
    """Return whether every quote in `file` is CSV quoting rather than literal text."""
    if not any('"' in line for line in file):
        return True
    records = parse_records(file, file.name, delimiter=delimiter, strict=True)
    try:
        sample = list(islice(records, _SAMPLE_ROW_COUNT))
        # Split a single-line row at each delimiter, because unbalanced quotes could merge its cells.
        rows = [lines[0].split(delimiter) if len(lines) == 1 else cells for cells, _, lines in sample]
        delimiter_count = _find_most_common_width(list(filter(is_header, rows)) or rows) - 1
        return all(_is_correctly_quoted(record, delimiter, delimiter_count) for record in chain(sample, records))
    except InputError:
        return False


def _is_correctly_quoted(record: Record, delimiter: str, delimiter_count: int) -> bool:
    cells, _, lines = record
    if '"' not in (raw_text := "".join(lines)):
        return True
    # The csv module accepts a quote inside an unquoted cell, which a writer that quotes never produces.
    if any('"' in cell and cell.replace('"', '""') + '"' not in raw_text for cell in cells):
        return False
    # Two literal quotes parse as one long cell, but the lines that contain them are complete rows.
    is_merged = len(lines) > 1 or len(cells) <= delimiter_count
    return not (is_merged and lines[0].count(delimiter) == lines[-1].count(delimiter) >= delimiter_count)
