"""Table output in every format."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, repeat
from pathlib import Path
from typing import Any

from edusim.errors import InputError
from edusim.io.output import write_text
from edusim.io.tables import table
from edusim.io.tables.delimited import format_records
from edusim.io.tables.json_lines import format_object
from edusim.io.tables.workbooks import write_workbook
from edusim.io.text import get_suffix
from edusim.storage.files import atomic_write


def resolve_output_format(input_format: str, output: str | Path | None) -> str:
    """Return the format for the extension of `output`, else `input_format`, or TSV if that is binary."""
    if (suffix := get_suffix(output or "")) in (*table.UNSUPPORTED_SUFFIXES, ".xlsm"):
        raise InputError(f"{output}: edusim does not write {suffix} files. Use the extension .xlsx or .csv.")
    if (input_format, suffix) == (";", ".csv"):
        return input_format  # A spreadsheet that saves semicolons also expects them.
    return table.TABLE_FORMAT_BY_SUFFIX.get(suffix, "\t" if input_format in table.BINARY_FORMATS else input_format)


def write_rows(
    header: list[str], rows: Iterable[list[Any]], row_format: str, output: str | Path | None, types: Sequence[Any] = ()
) -> None:
    """Write a table to `output`. `header` may be empty for a workbook. `types` are the leading Parquet types."""
    keys = header if len(set(header)) == len(header) else extend_header([], header)  # Keys must be unique.
    if row_format == table.WORKBOOK:
        with atomic_write(str(output)) as file:
            write_workbook(file, chain([header] if header else [], rows), str(output))
    elif row_format == table.PARQUET:
        from edusim.io.tables.parquet import write_parquet

        with atomic_write(str(output)) as file:
            write_parquet(file, keys, rows, types)
    elif row_format == table.JSON_LINES:
        write_text((f"{format_object(keys, row)}\n" for row in rows), output)
    else:
        write_text(format_records((map(table.format_cell, row) for row in chain([header], rows)), row_format), output)


def extend_header(header: list[str], names: Iterable[str]) -> list[str]:
    """Return `header` followed by `names`. A name that is in use becomes `name_2`, `name_3` and so on."""
    header, used_names = list(header), {cell.strip().casefold() for cell in header}
    candidates_by_name: dict[str, Iterator[str]] = {}
    for name in names:
        candidates = candidates_by_name.setdefault(name, chain([name], map("{}_{}".format, repeat(name), count(2))))
        header.append(next(candidate for candidate in candidates if candidate.strip().casefold() not in used_names))
        used_names.add(header[-1].strip().casefold())
    return header
