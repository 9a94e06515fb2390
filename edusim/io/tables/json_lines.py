"""JSON Lines tables: one object for each row."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from edusim.errors import InputError
from edusim.io.tables import table
from edusim.io.text import InputFile, get_suffix
from edusim.validation import is_missing

MAX_DEPTH = 100
LONE_SURROGATE = re.compile(r"[\ud800-\udfff]")  # JSON can express one as an escape.
_ENCODER = json.JSONEncoder(ensure_ascii=False, default=table.format_cell)
_OBJECT_START = re.compile(r'\s*(\[\s*)?\{\s*"')
_TRAILING_PROSE = re.compile(r'\} +[^\W\d][^"{}]*+$')


def is_json_lines(file: InputFile) -> bool:
    has_suffix = table.TABLE_FORMAT_BY_SUFFIX.get(get_suffix(file.name)) == table.JSON_LINES
    lines = list(islice(filter(str.strip, file), 3))
    return has_suffix or bool(_OBJECT_START.match("".join(lines)) and not _TRAILING_PROSE.search(lines[0]))


def read_objects(file: InputFile) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield the 1-based line number and the object of each non-blank line of `file`."""
    for line_number, line in enumerate(file, 1):
        if not line.strip():
            continue
        item = parse_json(line.rstrip(), file.name, line_number) if line.strip() != "[" else []
        if not isinstance(item, dict):
            raise InputError(f"{file.name}, line {line_number}: not a JSON object. Write one object on each line.")
        if "\\u" in line and LONE_SURROGATE.search(json.dumps(item, ensure_ascii=False)):
            raise InputError(f"{file.name}, line {line_number}: a string contains a lone surrogate. Remove it.")
        yield line_number, item


def read_keys(file: InputFile) -> list[str]:
    """Return the keys of all objects in `file`, in order of first occurrence."""
    keys: dict[str, None] = {}
    for line_number, item in read_objects(file):
        keys |= dict.fromkeys(item)
        if len(keys) > table.MAX_COLUMNS:
            raise table.make_column_limit_error(f"{file.name}, line {line_number}")
    return list(keys)


def format_object(keys: list[str], row: Iterable[Any]) -> str:
    cells = ((key, cell) for key, cell in zip(keys, row, strict=True) if cell is not table.ABSENT_CELL)
    return _ENCODER.encode({key: None if is_missing(cell) else cell for key, cell in cells})


def parse_json(text: str, source_name: str, first_line: int) -> Any:
    """Parse `text`, which starts on line `first_line`. Raise `InputError` if it is invalid or too deeply nested."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        line, cause = first_line - 1 + getattr(error, "lineno", 1), getattr(error, "msg", error)
        raise InputError(f"{source_name}, line {line}: invalid JSON ({cause}). Correct or remove the line.") from None
    if text.count("[") + text.count("{") > MAX_DEPTH and _is_deeper_than(value, MAX_DEPTH):
        location = f"{source_name}, line {first_line}"
        raise InputError(f"{location}: the JSON is nested deeper than the limit of {MAX_DEPTH}. Flatten it.")
    return value


def _is_deeper_than(value: Any, depth: int) -> bool:
    if not isinstance(value, list | dict):
        return False
    children = value.values() if isinstance(value, dict) else value
    return depth == 0 or any(_is_deeper_than(child, depth - 1) for child in children)
