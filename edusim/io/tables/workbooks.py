"""Excel workbooks."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

from edusim.errors import InputError
from edusim.io.tables.table import MAX_COLUMNS, WORKBOOK, Formula, format_cell
from edusim.io.text import InputFile, translate_library_errors, validate_unpacked_size

MAX_ROWS, MAX_CHARACTERS, _MAX_EXACT_NUMBER = 2**20, 2**15 - 1, 10**15  # Excel's limits.
MAX_CELLS = 20_000_000
# Excel escapes characters that are invalid in XML as _x001B_, and the underscore of literal text of that shape.
_ESCAPE_SEQUENCE = re.compile(r"_x(?![Dd][89A-Fa-f])([0-9A-Fa-f]{4})_")
_NEEDS_ESCAPE = re.compile(r"[\0-\x08\v\f\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_REMEDY = "Write .csv, .jsonl or .parquet instead."


def read_sheet(file: InputFile, selector: str | None) -> tuple[str, dict[int, list[Any]]]:
    """Return the title of a sheet, and its non-blank rows by row number, padded to equal length.

    `selector` is a sheet name or a 1-based number. None selects the only visible sheet with data.
    """
    from edusim.io.tables.workbook_loader import convert_strict_workbook, load_workbook

    # openpyxl warns about the styles and extensions that it drops.
    with file.path.open("rb") as data, translate_library_errors(file.name, WORKBOOK), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        validate_unpacked_size(data, file.name)
        package = convert_strict_workbook(data)
        sheet = _select_sheet(load_workbook(package, data_only=False).worksheets, selector, file.name)
        rows, cached_rows = {}, None
        for row_number, row in enumerate(_iter_rows(sheet, file.name), 1):
            cached_row = row
            # openpyxl loads either formulas or their cached values. Most sheets have no formula and load once.
            if any(cell.data_type == "f" for cell in row):
                if cached_rows is None:
                    cached_sheet = load_workbook(package, data_only=True)[sheet.title]
                    cached_rows = enumerate(_iter_rows(cached_sheet, file.name), 1)
                cached_row = next(cells for number, cells in cached_rows if number == row_number)
            values = list(map(_get_cell_value, row, cached_row, strict=False))
            while values and not format_cell(values[-1]).strip():
                values.pop()
            if values:
                rows[row_number] = values
    width = max(map(len, rows.values()), default=0)
    _validate_cell_count(width * len(rows), file.name)
    return sheet.title, {number: values + [None] * (width - len(values)) for number, values in rows.items()}


def write_workbook(file: BinaryIO, rows: Iterable[list[Any]], output_name: str) -> None:
    """Write `rows` to `file` as one sheet. A string is never stored as a formula."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.writer.excel import ExcelWriter

    def create_string_cell(value: Any) -> Any:
        cell = WriteOnlyCell(sheet, _escape_cell(value))
        cell.data_type = "s"
        return cell if cell.value else None

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("Sheet1")
    try:
        for row_number, row in enumerate(rows, 1):
            validate_sheet_row(row, row_number, f"{output_name}, row {row_number}")
            sheet.append([value if _is_exactly_representable(value) else create_string_cell(value) for value in row])
    finally:
        sheet.close()
    # On a full disk, `workbook.save` leaves the archive open, and it fails again during garbage collection.
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        ExcelWriter(workbook, archive).save()


def validate_sheet_row(row: list[Any], row_number: int, location: str) -> None:
    """Raise `InputError` if Excel would truncate `row` at the 1-based `row_number`."""
    if row_number > MAX_ROWS or len(row) > MAX_COLUMNS:
        raise InputError(f"{location}: a sheet is limited to {MAX_ROWS:,} rows of {MAX_COLUMNS:,} cells. {_REMEDY}")
    if any(len(_escape_cell(cell).encode("utf-16-le")) > 2 * MAX_CHARACTERS for cell in row):
        raise InputError(f"{location}: a workbook cell is limited to {MAX_CHARACTERS:,} characters. {_REMEDY}")


def _escape_cell(value: Any) -> str:
    return _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", format_cell(value))


def _is_exactly_representable(value: Any) -> bool:
    if isinstance(value, datetime.date | datetime.time):
        return getattr(value, "tzinfo", None) is None and getattr(value, "year", 1900) >= 1900
    return isinstance(value, int | float) and abs(value) < _MAX_EXACT_NUMBER


def _select_sheet(sheets: list[Any], selector: str | None, source_name: str) -> Any:
    descriptions = {sheet: f'{number} "{sheet.title}"' for number, sheet in enumerate(sheets, 1)}
    if selector is None:
        candidates = [sheet for sheet in sheets if sheet.sheet_state == "visible" and _has_data(sheet, source_name)]
        if len(candidates) > 1:
            sheet_list = ", ".join(descriptions[sheet] for sheet in candidates)
            raise InputError(f"{source_name}: several sheets have data: {sheet_list}. Choose one with --sheet.")
        return (candidates or sheets)[0]
    sheet_by_selector = {str(number): sheet for number, sheet in enumerate(sheets, 1)}
    sheet_by_selector |= {sheet.title.strip().casefold(): sheet for sheet in sheets}
    if (sheet := sheet_by_selector.get(selector.strip().casefold())) is None:
        sheet_list = ", ".join(descriptions.values())
        raise InputError(f'{source_name}: there is no sheet "{selector}"; its sheets are {sheet_list}. Change --sheet.')
    return sheet


def _has_data(sheet: Any, source_name: str) -> bool:
    return any(format_cell(cell.value).strip() for row in _iter_rows(sheet, source_name) for cell in row)


def _iter_rows(sheet: Any, source_name: str) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # Some programs declare too small a size, which would drop the remaining cells.
    cell_count = 0
    for row in sheet.iter_rows():
        _validate_cell_count(cell_count := cell_count + (len(row) or 1), source_name)
        yield row


def _get_cell_value(cell: Any, cached_cell: Any) -> Any:
    # A formula that evaluates to an empty string also has no cached value, but its type is string.
    if cell.data_type == "f" and cached_cell.value is None and cached_cell.data_type == "n":
        return Formula(getattr(cell.value, "text", cell.value))
    value = cached_cell.value
    return _ESCAPE_SEQUENCE.sub(lambda match: chr(int(match[1], 16)), value) if isinstance(value, str) else value


def _validate_cell_count(cell_count: int, source_name: str) -> None:
    if cell_count > MAX_CELLS:
        raise InputError(f"{source_name}: the sheet's area is over the limit of {MAX_CELLS:,} cells. Save it as CSV.")
