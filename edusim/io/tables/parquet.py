"""Parquet tables, read and written in batches. Importing this module loads pyarrow."""

import datetime
import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import batched
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from edusim.errors import InputError
from edusim.io.tables.table import ABSENT_CELL, PARQUET, format_cell
from edusim.io.text import InputFile, translate_library_errors

MAX_GROUP_BYTES = 2**31
_READ_BATCH_SIZE, _WRITE_BATCH_SIZE = 128, 10_000
_NANOSECONDS_PER_UNIT = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}


class _NanosecondTime(str):
    """The text of a temporal value that is too precise for `datetime`. `ticks` is its integer value in Arrow."""

    ticks: int


def read_schema(file: InputFile) -> tuple[list[str], list[Any]]:
    """Return the column names and Arrow types of `file`."""
    with translate_library_errors(file.name, PARQUET), pq.ParquetFile(file.path) as parquet:
        groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
        if any(group.total_byte_size > MAX_GROUP_BYTES for group in groups):
            cause = f"a row group decompresses to over the limit of {MAX_GROUP_BYTES // 2**30} GiB"
            raise InputError(f"{file.name}: {cause}. Write the file with smaller row groups.")
        return parquet.schema_arrow.names, parquet.schema_arrow.types


def read_rows(file: InputFile) -> Iterator[list[Any]]:
    # Without `buffer_size`, or with `pre_buffer`, a whole row group would be loaded into memory.
    options = {"buffer_size": 2**16, "pre_buffer": False}
    with translate_library_errors(file.name, PARQUET), pq.ParquetFile(file.path, **options) as parquet:
        for batch in parquet.iter_batches(_READ_BATCH_SIZE, use_threads=False):
            yield from map(list, zip(*map(_convert_column, batch.columns), strict=True))


def write_parquet(file: BinaryIO, header: list[str], rows: Iterable[list[Any]], types: Sequence[Any]) -> None:
    """Write `rows` to `file`. The leading columns have `types`; the others are inferred, falling back to string."""
    # The schema is written first, but the last row may change it, so the rows are spooled to disk.
    with tempfile.TemporaryFile() as spool:
        batch_count, inferred_types = 0, [pa.null()] * (len(header) - len(types))
        for batch in batched(rows, _WRITE_BATCH_SIZE, strict=False):
            columns = [[None if cell is ABSENT_CELL else cell for cell in cells] for cells in zip(*batch, strict=True)]
            inferred_types = list(map(_widen_type, inferred_types, columns[len(types) :], strict=False))
            pickle.dump(columns, spool)
            batch_count += 1
        spool.seek(0)
        for _ in range(batch_count):
            inferred_types = list(map(_confirm_type, inferred_types, pickle.load(spool)[len(types) :], strict=False))
        schema = pa.schema(zip(header, [*types, *inferred_types], strict=True))
        spool.seek(0)
        with pq.ParquetWriter(file, schema) as writer:
            for _ in range(batch_count):
                arrays = list(map(_create_array, pickle.load(spool), schema.types, strict=False))
                writer.write_batch(pa.record_batch(arrays, schema))


def _replace_types(data_type: Any, replace: Callable[[Any], Any]) -> Any:
    """Apply `replace` to `data_type` and then, recursively, to the types of the result's fields."""
    data_type = replace(data_type)
    fields = list(map(data_type.field, range(data_type.num_fields)))
    new_fields = [field.with_type(_replace_types(field.type, replace)) for field in fields]
    if new_fields == fields:
        return data_type
    if pa.types.is_struct(data_type):
        return pa.struct(new_fields)
    return pa.map_(*new_fields[0].type) if pa.types.is_map(data_type) else pa.large_list(new_fields[0])


def _replace_time_type(data_type: Any) -> Any:
    """Return int64 for a type with nanoseconds or a time zone, and otherwise `data_type`."""
    return pa.int64() if getattr(data_type, "unit", None) == "ns" or getattr(data_type, "tz", None) else data_type


def _replace_extension_type(data_type: Any) -> Any:
    """Return the built-in type that accepts the Python values of `data_type`."""
    return pa.bool_() if data_type == pa.bool8() else getattr(data_type, "storage_type", data_type)


def _convert_column(column: Any) -> list[Any]:
    """Return the Python values of `column`. Zoned times are in UTC; nested zoned or nanosecond times are integers."""
    data_type = column.type
    if (integer_type := _replace_types(data_type, _replace_time_type)) == data_type:
        return column.to_pylist()
    cells = column.cast(integer_type).to_pylist()
    return (
        cells if data_type.num_fields else [cell if cell is None else _convert_ticks(cell, data_type) for cell in cells]
    )


def _convert_ticks(ticks: int, data_type: Any) -> Any:
    """Return `ticks` as a `datetime` object, or as a `_NanosecondTime` if that would lose precision."""
    nanoseconds, time_zone = ticks * _NANOSECONDS_PER_UNIT[data_type.unit], getattr(data_type, "tz", None)
    remainder = nanoseconds % 10**9 if nanoseconds % 1000 else 0
    value: Any = datetime.timedelta(microseconds=(nanoseconds - remainder) // 1000)
    if not pa.types.is_duration(data_type):
        timestamp = datetime.datetime(1970, 1, 1) + value
        value = timestamp.time() if pa.types.is_time(data_type) else timestamp
    if not remainder:
        return value.replace(tzinfo=datetime.UTC) if time_zone else value
    cell = _NanosecondTime(f"{value}.{remainder:09}{'+00:00' if time_zone else ''}")
    cell.ticks = ticks
    return cell


def _widen_type(data_type: Any, cells: list[Any]) -> Any:
    """Return a type that represents the values of both `data_type` and `cells`."""
    try:
        schemas = [pa.schema({"": field_type}) for field_type in (data_type, pa.array(cells).type)]
        unified_type = pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except pa.ArrowException, OverflowError, TypeError:
        return pa.string()
    # Arrow would convert true to 1.0 among numbers and a datetime to a date, and Parquet has no empty struct.
    is_mixed = len({type(cell) for cell in cells if cell is not None} - {int}) > 1
    return pa.string() if is_mixed or "struct<>" in str(unified_type) else unified_type


def _confirm_type(data_type: Any, cells: list[Any]) -> Any:
    """Return `data_type`, or string if it was widened so that `cells`, such as large integers, no longer fit."""
    try:
        return _create_array(cells, data_type).type
    except pa.ArrowException, OverflowError, TypeError:
        return pa.string()


def _create_array(cells: list[Any], data_type: Any) -> Any:
    if data_type == pa.string():
        cells = [None if cell is None else format_cell(cell) for cell in cells]
    elif pa.types.is_temporal(data_type):
        cells = [cell.ticks if isinstance(cell, _NanosecondTime) else cell for cell in cells]
    # Arrow cannot build every extension type from Python values, but it can cast to them.
    return pa.array(cells, _replace_types(data_type, _replace_extension_type)).cast(data_type)
