"""Validation of Python API arguments: sequences, data frames, labels and column names."""

import re
from collections.abc import Iterable, Mapping, Set, Sized
from numbers import Real
from typing import Any

from edusim.errors import InputError

# Normalized column names, in order of precedence.
_TEXT_COLUMN_STEMS = ("text", "sentence", "question", "sent", "string", "s", "q")
NUMBERED_TEXT_COLUMN_NAMES = [(stem + a, stem + b) for stem in _TEXT_COLUMN_STEMS for a, b in ("ab", "12")]
NUMBERED_TEXT_COLUMN_NAMES += [("1string", "2string")]
_NAMED_TEXT_COLUMNS = """premise/hypothesis reference/hypothesis reference/candidate original/rewrite source/target
    first/second left/right a/b""".split()
PAIR_TEXT_COLUMN_NAMES = [*NUMBERED_TEXT_COLUMN_NAMES, *(tuple(names.split("/")) for names in _NAMED_TEXT_COLUMNS)]
_LABELS_BY_WORD = {"true": 1, "yes": 1, "false": 0, "no": 0}


def to_list(name: str, value: Any) -> list[Any]:
    """Convert the iterable, array or column `value` to a list. Raise InputError, citing `name`, for a missing item."""
    items = list(value) if type(value) in (list, tuple) else _convert_to_list(name, value)
    for index, item in enumerate(items):
        if not isinstance(item, str | tuple) and is_missing(item):
            raise InputError(f"{name}[{index}] is missing ({item}). Provide a value or remove the row.")
    return items


def to_text_list(name: str, value: Any) -> list[str]:
    """Convert `value` to a list of strings. Raise InputError, citing `name`, for an item of another type."""
    if type(value) in (list, tuple) and set(map(type, value)) == {str}:
        return list(value)
    texts = to_list(name, value)
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(f"{name}[{index}] is {type(text).__name__}, not a string. Convert it to str.")
    return texts


def to_pair_list(pairs: Any) -> list[Any]:
    """Return `pairs` as a list. From a data frame, select its only two columns or the conventionally named ones."""
    if not is_data_frame(pairs):
        return to_list("pairs", pairs)
    names = get_frame_columns(pairs)
    columns = [0, 1] if len(names) == 2 else list(map(names.index, find_pair_column_names(names)))
    if not columns:
        raise InputError(f"pairs has the columns {', '.join(names)}. Pass two columns, or name two text_a and text_b.")
    return [(row[columns[0]], row[columns[1]]) for row in get_frame_rows(pairs)]


def is_data_frame(value: Any) -> bool:
    """Return whether `value` is a pandas, Polars or Arrow table, which iterates over columns instead of rows."""
    return hasattr(type(value), "columns") and isinstance(value, Sized)


def get_frame_columns(frame: Any) -> list[str]:
    return list(map(str, frame.column_names if hasattr(type(frame), "column_names") else frame.columns))


def get_frame_rows(frame: Any) -> list[list[Any]]:
    if hasattr(type(frame), "itertuples"):
        return list(map(list, frame.itertuples(index=False, name=None)))
    columns = frame.get_columns() if hasattr(frame, "get_columns") else frame.columns
    return list(map(list, zip(*map(_to_python_values, columns), strict=True)))


def validate_same_length(**lists: Sized) -> None:
    """Raise InputError, citing the keyword names, unless all `lists` have the same length."""
    if len(set(map(len, lists.values()))) > 1:
        lengths = " and ".join(f"{name} has {len(items):,}" for name, items in lists.items())
        raise InputError(f"The lists differ in length: {lengths}. Pass lists of equal length.")


def is_missing(value: Any) -> bool:
    """Return whether `value` is None, NaN, or pandas' NA or NaT (detected by type name: pandas is optional)."""
    if isinstance(value, Real):
        return bool(value != value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def normalize_column_name(name: Any) -> str:
    """Return `name` case-folded and without spaces or punctuation. It may be any cell, so it is truncated."""
    return re.sub(r"[\W_]", "", str(name)[:1000].casefold())


def parse_label(cell: str) -> int | None:
    """Return 1 if `cell` is a positive label, 0 if it is a negative label, and None if it is not a label."""
    word = cell.strip().casefold()
    try:
        return {1.0: 1, 0.0: 0}.get(float(word.replace(",", ".")))
    except ValueError:
        return _LABELS_BY_WORD.get(word)


def find_pair_column_names(header: list[str]) -> list[str]:
    """Return the two names in `header` that conventionally hold the texts of a pair, or an empty list."""
    names = {normalize_column_name(name): name for name in header}
    return next(([names[a], names[b]] for a, b in PAIR_TEXT_COLUMN_NAMES if a in names and b in names), [])


def _convert_to_list(name: str, value: Any) -> list[Any]:
    if is_data_frame(value):
        if len(names := get_frame_columns(value)) != 1:
            raise InputError(f"{name} is a table with {len(names)} columns. Pass one of its columns.")
        return [item for [item] in get_frame_rows(value)]
    shape = getattr(value, "shape", None)
    if isinstance(value, str | bytes | Set | Mapping) or not isinstance(value, Iterable) or shape == ():
        raise InputError(f"{name} must be a list, not {type(value).__name__}. Wrap a single item in a list.")
    return [item for [item] in _to_python_values(value)] if shape and shape[1:] == (1,) else _to_python_values(value)


def _to_python_values(column: Any) -> list[Any]:
    """Convert `column` to a list of Python objects; iterating over it would yield Arrow, Polars or NumPy scalars."""
    convert = next(filter(None, (getattr(column, method, None) for method in ("tolist", "to_pylist", "to_list"))), None)
    return convert() if convert else list(column)
