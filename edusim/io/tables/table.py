"""`Table`: rows, cells and the names of the table formats."""

import datetime
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from edusim.errors import InputError
from edusim.validation import is_missing

# Format identifiers. TSV and CSV are identified by their delimiter.
JSON_LINES, WORKBOOK, PARQUET, DATA_FRAME = ".jsonl", ".xlsx", ".parquet", "frame"
BINARY_FORMATS = (WORKBOOK, PARQUET)
OUTPUT_SUFFIXES = {".tsv": "\t", ".csv": ",", ".jsonl": JSON_LINES, ".xlsx": WORKBOOK, ".parquet": PARQUET}
TABLE_FORMAT_BY_SUFFIX = OUTPUT_SUFFIXES | {".ndjson": JSON_LINES, ".xlsm": WORKBOOK, ".pq": PARQUET}
UNSUPPORTED_SUFFIXES = (".xls", ".xlsb", ".ods", ".numbers")
MAX_COLUMNS = 2**14  # Excel's limit.
ABSENT_CELL: Any = object()  # The cell of a key that a JSON object lacks, as distinct from null.


class Formula(str):
    """A workbook formula that was saved without its value."""


@dataclass(frozen=True, slots=True)
class Table:
    """Rows of equal length, with the 1-based line or row number of each in the file.

    Cells are strings in TSV and CSV, and otherwise keep their types. `column_types` is set for Parquet only.
    """

    source_name: str
    format: str
    header: list[str] | None
    rows: list[list[Any]]
    line_numbers: list[int]
    column_types: Sequence[Any] = ()

    @property
    def column_count(self) -> int:
        return len(self.header or self.rows[0])

    @property
    def location_unit(self) -> str:
        return "row" if self.format in (*BINARY_FORMATS, DATA_FRAME) else "line"

    def format_row_location(self, row_index: int) -> str:
        return self.format_line_location(self.line_numbers[row_index])

    def format_line_location(self, line_number: int) -> str:
        return f"{self.source_name}, {self.location_unit} {line_number}"

    def get_text(self, row_index: int, column_index: int) -> str:
        """Return a cell as a string. Raise `InputError` for an unevaluated formula or a nested value."""
        cell = self.rows[row_index][column_index]
        if isinstance(cell, Formula):
            cause = (
                f'the formula "{cell:.40}" was saved without its value. Save the workbook from a spreadsheet program'
            )
        elif isinstance(cell, list | dict | bytes):
            cause = (
                f'column "{(self.header or [])[column_index]}" is not text but {type(cell).__name__}. Delete the row'
            )
        else:
            return format_cell(cell)
        raise InputError(f"{self.format_row_location(row_index)}: {cause}, or store the cell as text.")

    def get_column(self, index: int) -> list[str]:
        return [format_cell(row[index]) for row in self.rows]


def format_cell(cell: Any) -> str:
    """Return `cell` as it is written in TSV and CSV."""
    if isinstance(cell, str):
        return cell
    if cell is ABSENT_CELL or is_missing(cell):
        return ""
    if isinstance(cell, bool | list | tuple | dict):
        return json.dumps(cell, ensure_ascii=False, default=format_cell)
    if isinstance(cell, datetime.datetime):  # A workbook stores a date as a datetime at midnight.
        return str(cell).removesuffix(" 00:00:00")
    return cell.hex() if isinstance(cell, bytes) else str(cell)


def make_column_limit_error(location: str) -> InputError:
    return InputError(f"{location}: over the limit of {MAX_COLUMNS:,} columns. Remove the unneeded columns.")
