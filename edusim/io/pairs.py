"""Pairs of texts and their labels, from a table or from PAN's line-aligned files."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from textwrap import shorten
from typing import Any

from edusim.errors import InputError, PairError
from edusim.io.output import escape_control_characters
from edusim.io.tables.columns import DEFAULT_COLUMN_OPTIONS, PairColumnOptions
from edusim.io.tables.reader import TableReader
from edusim.io.tables.table import WORKBOOK, Table, format_cell
from edusim.io.tables.workbooks import validate_sheet_row
from edusim.io.tables.writer import extend_header, resolve_output_format, write_rows
from edusim.io.text import get_source_name, read_text, split_lines
from edusim.storage.files import validate_output_paths
from edusim.validation import parse_label

type ResultColumns = Mapping[str, list[Any]]
"""Maps the name of an output column to a JSON-serializable value for each pair."""

CHUNK_ROWS = 1000
_PARALLEL_FILE_SUFFIXES = {"text_a": "_s1.txt", "text_b": "_s2.txt", "label": ".labels"}


@dataclass(frozen=True, slots=True)
class PairTable:
    """The pairs of a table or of a chunk. Pair `i` is row `row_indices[i]`: a row with an empty text has no pair.

    `name` and `split` identify the source. `header` is generated if `table` has none.
    """

    pairs: list[tuple[str, str]]
    labels: list[int] | None
    row_indices: list[int]
    table: Table
    header: list[str]
    name: str
    split: str | None = None

    def format_location(self, index: int) -> str:
        """Return the location of pair `index`, such as "pairs.csv, line 14"."""
        return self.table.format_row_location(self.row_indices[index])

    @contextmanager
    def add_location_to_errors(self) -> Iterator[None]:
        """Re-raise a `PairError` from the block as an `InputError` with the pair's location."""
        try:
            yield
        except PairError as error:
            raise InputError(f"{self.format_location(error.index)}: {error.cause}") from None


@dataclass
class PairReader:
    """A repeatable iterable over the pairs in `source`, which is a path or "-" for standard input.

    With `is_streamed`, it yields chunks in constant memory, and otherwise a single `PairTable`.
    `read_pairs` describes the other parameters.
    """

    source: str | Path
    columns: PairColumnOptions = DEFAULT_COLUMN_OPTIONS
    labelled: bool = False
    skip_unlabelled: bool = False
    is_streamed: bool = True

    def __post_init__(self) -> None:
        self._parallel_files = find_parallel_files(Path(self.source))
        if not self._parallel_files:
            self._table_reader = TableReader(self.source, self.columns.sheet, is_streamed=self.is_streamed)
            self._header_rule = self.columns.header_rule  # The detected dialect is cached for this object.

    def __iter__(self) -> Iterator[PairTable]:
        """Yield the chunks from the start. The columns are inferred from the first."""
        if self._parallel_files:
            tables = iter([read_parallel_files(self._parallel_files, labelled=self.labelled)])
        else:
            tables = self._table_reader.read_chunks(self._header_rule, CHUNK_ROWS if self.is_streamed else None)
        if not (first := next(tables)).rows:
            raise InputError(f"{first.source_name}: there are no pairs. Add rows, or specify another file.")
        a, b = self.columns.find_text_columns(first)
        label_index = self.columns.find_label_column(first, (a, b)) if self.labelled else None
        roles = {a: "text_a", b: "text_b"} | ({} if label_index is None else {label_index: "label"})
        header = first.header or [roles.get(index, f"column_{index + 1}") for index in range(first.column_count)]
        for table in chain([first], tables):
            indices = list(range(len(table.rows)))
            for column in roles if self.skip_unlabelled else (a, b):
                indices = [index for index in indices if format_cell(table.rows[index][column]).strip()]
            pairs = [(table.get_text(index, a), table.get_text(index, b)) for index in indices]
            labels = None if label_index is None else [_read_label(table, index, label_index) for index in indices]
            yield PairTable(pairs, labels, indices, table, header, get_source_name(self.source))

    def validate_rows(self, validate_pairs: Callable[[Any], object], output: str | None) -> int:
        """Check every row with `validate_pairs` and against the limits of `output`, and return the row count.

        Call it before any computation, so that an invalid last row wastes no work.
        """
        validate_output_paths([output], [self.source, *self._parallel_files.values()])
        return _count_rows(self._validate_chunks(validate_pairs, resolve_output_format("\t", output) == WORKBOOK))

    def _validate_chunks(self, validate_pairs: Callable[[Any], object], is_for_workbook: bool) -> Iterator[PairTable]:
        row_number = 1  # The header.
        for chunk in self:
            with chunk.add_location_to_errors():
                validate_pairs(chunk.pairs)
            for index, cells in enumerate(chunk.table.rows if is_for_workbook else []):
                validate_sheet_row(cells, row_number := row_number + 1, chunk.table.format_row_location(index))
            yield chunk


def read_pairs(
    source: str | Path,
    *,
    labelled: bool,
    columns: PairColumnOptions = DEFAULT_COLUMN_OPTIONS,
    skip_unlabelled: bool = False,
) -> PairTable:
    """Read the pairs in `source`, or on standard input for "-". Labels are read only if `labelled`.

    Rows with an empty text are skipped with a warning. An empty label is an error, unless
    `skip_unlabelled` is set for a published corpus that its users cannot correct.
    """
    [table] = PairReader(source, columns, labelled, skip_unlabelled, is_streamed=False)
    _count_rows([table])
    return table


def find_parallel_files(path: Path) -> dict[str, Path]:
    """Map each column to its line-aligned file if `path` is one of them, and otherwise return an empty dict."""
    for suffix in filter(path.name.endswith, _PARALLEL_FILE_SUFFIXES.values()):
        stem = path.name.removesuffix(suffix)
        return {column: path.with_name(stem + suffix) for column, suffix in _PARALLEL_FILE_SUFFIXES.items()}
    return {}


def read_parallel_files(files: dict[str, Path], *, labelled: bool) -> Table:
    """Return a table with one column for each of `files`. The label file is optional unless `labelled`."""
    paths = {column: path for column, path in files.items() if column != "label" or labelled or path.exists()}
    columns = [split_lines(read_text(path).rstrip()) for path in paths.values()]
    (first_path, *other_paths), line_count = paths.values(), len(columns[0])
    for path, lines in zip(paths.values(), columns, strict=True):
        if len(lines) != line_count:
            cause = f"its line count is {len(lines)}, but that of {first_path.name} is {line_count}"
            raise InputError(f"{path}: {cause}. Write one line for each pair in each file.")
    source_name = " / ".join([str(first_path), *(path.name for path in other_paths)])
    rows = list(map(list, zip(*columns, strict=True)))
    return Table(source_name, "\t", list(paths), rows, list(range(1, line_count + 1)))


def write_results(
    results: Iterable[tuple[PairTable, ResultColumns]],
    output: str | Path | None,
    unpaired_values: Mapping[str, Any] | None = None,
) -> None:
    """Write the rows of each chunk with its result columns to `output`, or to standard output for None or "-".

    A row without a pair gets the `unpaired_values` by column name, or empty cells.
    """
    first, first_columns = next(results := iter(results))
    default_cells = list(map((unpaired_values or {}).get, first_columns))

    def iter_rows() -> Iterator[list[Any]]:
        for chunk, columns in chain([(first, first_columns)], results):
            new_cells = {index: cells for index, *cells in zip(chunk.row_indices, *columns.values(), strict=True)}
            yield from ([*row, *new_cells.get(index, default_cells)] for index, row in enumerate(chunk.table.rows))

    output_format = resolve_output_format(first.table.format, output)
    write_rows(extend_header(first.header, first_columns), iter_rows(), output_format, output, first.table.column_types)


def _read_label(table: Table, row_index: int, column_index: int) -> int:
    cell = format_cell(table.rows[row_index][column_index])
    if (label := parse_label(cell)) is None:
        cause = f'label "{shorten(cell, 40)}" is not one of 1/0, true/false, yes/no'
        raise InputError(f"{table.format_row_location(row_index)}: {cause}. Correct it or change --label.")
    return label


def _count_rows(chunks: Iterable[PairTable]) -> int:
    """Return the number of rows in `chunks`, and warn about those without a pair."""
    row_count, skipped_count, location = 0, 0, ""
    for chunk in chunks:
        skipped_indices = set(range(len(chunk.table.rows))).difference(chunk.row_indices)
        row_count, skipped_count = row_count + len(chunk.table.rows), skipped_count + len(skipped_indices)
        if skipped_indices and not location:
            location = chunk.table.format_row_location(min(skipped_indices))
    if skipped_count == row_count:
        raise InputError(f"{location}: a text is empty, as in every row. Add the texts, or select other columns.")
    if skipped_count:
        message = "Rows skipped for an empty cell: %d of %d, the first at %s."
        logging.getLogger(__name__).warning(message, skipped_count, row_count, escape_control_characters(location))
    return row_count
