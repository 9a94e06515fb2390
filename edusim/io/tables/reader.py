"""`TableReader`: format detection and chunked reading for every table format."""

import functools
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from edusim.errors import InputError
from edusim.io.tables import workbooks
from edusim.io.tables.delimited import Record, detect_dialect, parse_records, resize_record
from edusim.io.tables.headers import MAX_TITLE_ROWS, HeaderRule, find_header
from edusim.io.tables.json_lines import is_json_lines, read_keys, read_objects
from edusim.io.tables.table import (
    ABSENT_CELL,
    JSON_LINES,
    MAX_COLUMNS,
    PARQUET,
    UNSUPPORTED_SUFFIXES,
    WORKBOOK,
    Table,
    format_cell,
    make_column_limit_error,
)
from edusim.io.text import MAX_FILE_BYTES, InputFile, get_suffix, make_size_error

# A password-protected workbook has the same signature as Excel's legacy format.
_FORMAT_BY_SIGNATURE = {b"PK\3\4": WORKBOOK, b"PAR1\x15": PARQUET, b"\xd0\xcf\x11\xe0": ".xls"}
_MAX_CHUNK_SIZE = 2**21
_NON_STRING_CELL_SIZE = 8


class TableReader:
    """A table file. Its content determines `format`, since extensions are often wrong; it is None for TSV and CSV."""

    def __init__(self, source: str | Path | InputFile, sheet: str | None = None, *, is_streamed: bool = False) -> None:
        self.file = source if isinstance(source, InputFile) else InputFile(source, is_streamed=is_streamed)
        self.name = self.file.name
        # Detection may take a pass over the file.
        self._detect_dialect = functools.cache(functools.partial(detect_dialect, self.file))
        prefix = self.file.read_prefix(8)
        if prefix.startswith((b"%PDF-1.", b"%PDF-2.")):
            raise InputError(f"{self.name}: this command does not read PDF. Save it as a table or as text.")
        self.format = next((name for magic, name in _FORMAT_BY_SIGNATURE.items() if prefix.startswith(magic)), None)
        if self.format == ".xls" or (self.format and get_suffix(self.name) in UNSUPPORTED_SUFFIXES):
            raise InputError(
                f"{self.name}: edusim does not read {', '.join(UNSUPPORTED_SUFFIXES)} or password-protected "
                "workbooks. Save it as .xlsx without a password, or as .csv."
            )
        if self.format == WORKBOOK:
            title, self._sheet_rows = workbooks.read_sheet(self.file, sheet)
            self.name = f'{self.name}, sheet "{title}"'
        elif not self.format and is_json_lines(self.file):
            self.format = JSON_LINES

    def read_header(self, rule: HeaderRule) -> list[str] | None:
        return self._open_rows(rule)[0].header

    def read_table(self, rule: HeaderRule) -> Table:
        return next(self.read_chunks(rule))

    def read_chunks(self, rule: HeaderRule, max_rows: int | None = None) -> Iterator[Table]:
        """Yield at least one chunk of up to `max_rows` rows, fewer if they are long. None yields the whole table."""
        chunk, rows = self._open_rows(rule)
        size = 0
        for line_number, cells in rows:
            if len(cells) > MAX_COLUMNS:
                raise make_column_limit_error(chunk.format_line_location(line_number))
            if max_rows and (len(chunk.rows) == max_rows or size > _MAX_CHUNK_SIZE):
                yield chunk
                chunk, size = replace(chunk, rows=[], line_numbers=[]), 0
            chunk.rows.append(cells)
            chunk.line_numbers.append(line_number)
            size += sum(len(cell) if isinstance(cell, str | bytes) else _NON_STRING_CELL_SIZE for cell in cells)
            if size > MAX_FILE_BYTES:
                raise make_size_error(self.name)
        yield chunk

    @functools.cached_property
    def _json_keys(self) -> list[str]:
        return read_keys(self.file)

    def _open_rows(self, rule: HeaderRule) -> tuple[Table, Iterator[tuple[int, list[Any]]]]:
        """Return the table without rows, and an iterator over each row's line number and cells."""
        if self.format == PARQUET:
            from edusim.io.tables import parquet

            names, types = parquet.read_schema(self.file)
            return Table(self.name, PARQUET, names, [], [], types), enumerate(parquet.read_rows(self.file), 1)
        if self.format == JSON_LINES:
            keys = self._json_keys
            rows = ((line, [item.get(key, ABSENT_CELL) for key in keys]) for line, item in read_objects(self.file))
            return Table(self.name, JSON_LINES, list(keys), [], []), rows if keys else iter([])
        table_format, records = self._open_records(rule)
        table, sample = Table(self.name, table_format, None, [], []), list(islice(records, MAX_TITLE_ROWS + 1))
        header_index = find_header(sample, rule, table)
        if header_index is not None:
            sample = sample[header_index:]
            table = replace(table, header=sample[0].cells)
        records = chain(sample[header_index is not None :], records)
        if self.format == WORKBOOK:
            return table, ((record.line_number, self._sheet_rows[record.line_number]) for record in records)
        return table, ((record.line_number, resize_record(record, sample[0], self.name)) for record in records)

    def _open_records(self, rule: HeaderRule) -> tuple[str, Iterator[Record]]:
        if self.format == WORKBOOK:
            return WORKBOOK, (Record(list(map(format_cell, row)), line, []) for line, row in self._sheet_rows.items())
        table_format, dialect = self._detect_dialect(rule.is_delimiter_evidence)
        return table_format, parse_records(self.file, self.file.name, **dialect)
