"""Lists of texts: the lines of a file, a column of a table, or the strings of a JSON value."""

import bisect
import functools
import json
import re
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

from edusim.errors import InputError
from edusim.io.tables.columns import make_ambiguous_column_error, resolve_column
from edusim.io.tables.headers import (
    HeaderRule,
    drop_blank_cells,
    has_column_names,
    is_column_name,
    is_prose,
    starts_with_header,
)
from edusim.io.tables.json_lines import LONE_SURROGATE, parse_json
from edusim.io.tables.reader import TableReader
from edusim.io.tables.table import BINARY_FORMATS, JSON_LINES, TABLE_FORMAT_BY_SUFFIX, Table
from edusim.io.tables.writer import write_rows
from edusim.io.text import InputFile, get_suffix
from edusim.storage.files import atomic_write
from edusim.validation import normalize_column_name

JSON_LIST = ".json"

_INDENT = re.compile(r"\s*[\[{][ \t]*[\r\n]+([ \t]*)")
_INDENTED_STRING = re.compile(_INDENT.pattern + '"')
_NON_SPACE = re.compile(r"[^ \t\r\n]")
_NON_JSON_SYNTAX = {"a Markdown code fence": ("```", "~~~"), "a comment": ("//", "/*", "#", "<!--")}
_SAMPLE_ROW_COUNT = 100
_TEXT_NAMES = ("text", "sentence", "question", "utterance", "content", "message", "body", "prompt")
# These are never selected by default, but they make the selection ambiguous.
_SECONDARY_TEXT_NAMES = ("title", "subject", "answer", "response", "reply", "completion", "translation", "summary")
_MIN_PROSE_WORD_COUNT = 4


@dataclass(frozen=True, slots=True)
class JsonList:
    """A JSON object or array of texts, as `items` by key or 1-based position. null is a blank text."""

    source_name: str
    items: dict[Any, str | None]
    is_object: bool
    indent: str | None
    is_ascii: bool

    def get_location(self, key: str | int) -> str:
        return f'{self.source_name}, key "{key}"' if self.is_object else f"{self.source_name}, item {key}"

    def write_without_items(self, removed_indices: Collection[int], path: str) -> None:
        """Write all items except `removed_indices` to `path`, with the indentation and escaping of the input."""
        items = {key: text for index, (key, text) in enumerate(self.items.items()) if index not in removed_indices}
        value = items if self.is_object else list(items.values())
        with atomic_write(path) as file:
            file.write(f"{json.dumps(value, indent=self.indent, ensure_ascii=self.is_ascii)}\n".encode())


class _Members(list[tuple[str, Any]]):
    """A JSON object's members. A dict would silently drop repeated keys."""


def validate_json_syntax(source: str, source_name: str) -> None:
    """Raise `InputError` at the first syntax error in `source`, which may have several JSON values."""
    decoder, offset = json.JSONDecoder(), 0
    try:
        while match := _NON_SPACE.search(source, offset):
            _, offset = decoder.raw_decode(source, match.start())
    except json.JSONDecodeError as error:
        causes = (name for name, prefixes in _NON_JSON_SYNTAX.items() if source.startswith(prefixes, error.pos))
        location, cause = f"{source_name}, line {error.lineno}", next(causes, None)
        problem = f"JSON cannot contain {cause}. Remove it." if cause else f"invalid JSON ({error.msg}). Correct it."
        raise InputError(f"{location}: {problem}") from None
    except ValueError, RecursionError:
        parse_json(source, source_name, 1)


def make_unsupported_json_error(source_name: str) -> InputError:
    remedy = "Save an array of strings, an object of strings, or one object on each line."
    return InputError(f"{source_name}: this JSON is not a list of texts. {remedy}")


def read_json_list(file: InputFile) -> JsonList | None:
    """Return the list in `file`, or None if it contains something else, such as prose or JSON Lines.

    Raises:
        InputError: The list repeats a key, has a value that is no string, or is malformed.
    """
    if not _read_first_line(file).startswith(("[", "{")):
        return None
    source = file.read_text()
    is_json = get_suffix(file.name) == JSON_LIST or _INDENTED_STRING.match(source)
    try:
        value = json.loads(source, object_pairs_hook=_Members)
    except (ValueError, RecursionError) as error:
        if is_json and getattr(error, "msg", "") != "Extra data":  # JSON Lines has several values.
            validate_json_syntax(source, file.name)
        return None
    is_object = isinstance(value, _Members)
    members = value if is_object else list(enumerate(value, 1))
    indent = match[1] if (match := _INDENT.match(source)) else None
    json_list = JsonList(file.name, dict(members), is_object, indent, source.isascii())
    invalid_keys = [key for key, text in members if not isinstance(text, str | None)]
    # An object on one line may be a table's only row, and an array without strings may contain EDUs.
    is_row = indent is None and (not is_json or _has_text_name([str(key) for key, _ in members]))
    if invalid_keys and (is_row if is_object else len(invalid_keys) == len(members)):
        return None
    if invalid_keys:
        location = json_list.get_location(invalid_keys[0])
        raise InputError(f"{location}: the value is not a string. Flatten the JSON to an array or object of strings.")
    if len(json_list.items) < len(members):
        [(key, count)] = Counter(key for key, _ in members).most_common(1)
        raise InputError(f"{json_list.get_location(key)}: the key occurs {count} times. Make the keys unique.")
    for key, text in members:
        if LONE_SURROGATE.search(f"{key}{text}"):
            raise InputError(f"{json_list.get_location(key)}: the string contains a lone surrogate. Remove it.")
    return json_list


def _read_first_line(file: InputFile) -> str:
    return next(filter(str.strip, file), "").strip()


class TextListOptions(NamedTuple):
    """The selected columns and sheet, by name or 1-based number, and the value of --header."""

    text: str | None = None
    id: str | None = None
    within: str | None = None
    header: bool | None = None
    sheet: str | None = None


@dataclass(frozen=True, slots=True)
class TextList:
    """Texts with their ids and their values in the `--within` column.

    Attributes:
        format: A table format, or the extension of a JSON list or a document.
        get_location: Maps a text's index to its location, for error messages.
        write_without_rows: Writes a copy of the input, without the texts at some indices, to a path.
    """

    texts: list[str]
    ids: list[str] | list[int]
    group_keys: list[str]
    format: str
    get_location: Callable[[int], str]
    write_without_rows: Callable[[Collection[int], str], None]


def read_list_file(source: str | InputFile, options: TextListOptions) -> TextList:
    """Read a table's column or a JSON list, and otherwise each line that is not blank.

    Raises:
        InputError: There are no texts, or `options` is needed to identify them.
    """
    file = TableReader(source, options.sheet)
    text_list = read_structured_list(file, options) or _read_lines(file)
    if not any(map(str.strip, text_list.texts)):
        raise _make_no_texts_error(file.name)
    return text_list


def read_structured_list(file: TableReader, options: TextListOptions) -> TextList | None:
    """Return the texts of a JSON list or a table, or None for any other file."""
    if not any(options) and (json_list := _detect_json_list(file)):
        return _convert_json_list(json_list)
    is_declared_table = any(options) or _has_table_format(file)
    if is_declared_table or starts_with_header(file.file, _make_header_rule(options).is_likely_header):
        return _read_column(file, options)
    return None


def is_table(source: InputFile, options: TextListOptions) -> bool:
    """Return whether `source` has columns for `options` to select, unlike a JSON list or a text on each line."""
    file = TableReader(source, options.sheet)
    if _detect_json_list(file):
        return False
    rule = _make_header_rule(options)
    if _has_table_format(file) or starts_with_header(source, rule.is_delimiter_evidence):
        return True
    try:
        sample = next(file.read_chunks(rule._replace(has_header=False), _SAMPLE_ROW_COUNT))
    except InputError:  # The lines have different numbers of delimiters.
        return False
    if any(map(rule.is_definite_header, sample.rows[:1])):
        return True
    return any(len(row) > 1 and (sample.format == "\t" or not _is_split_prose(row)) for row in sample.rows)


def _is_split_prose(cells: list[str]) -> bool:
    """Return whether a space follows each delimiter between `cells`, and none of them is an ID or a label."""
    return all(cell[:1] in " " for cell in cells[1:]) and not any(cell.strip().isdecimal() for cell in cells)


def _has_table_format(file: TableReader) -> bool:
    return bool(file.format) or get_suffix(file.name) in TABLE_FORMAT_BY_SUFFIX


def _detect_json_list(file: TableReader) -> JsonList | None:
    """Return the JSON list in `file`, unless its extension or its content shows that it is a table."""
    suffix = get_suffix(file.name)
    if file.format in BINARY_FORMATS:
        return None
    # A row of JSON Lines is an object, so an array is a list under that extension too.
    is_array = file.format == JSON_LINES and _read_first_line(file.file).startswith("[")
    if (suffix in TABLE_FORMAT_BY_SUFFIX and not is_array) or not (json_list := read_json_list(file.file)):
        return None
    is_single_row = suffix != JSON_LIST and json_list.indent is None and json_list.is_object
    is_table_row = is_single_row and _has_text_name(list(json_list.items)) and not _has_several_texts(json_list)
    return None if is_table_row else json_list


def _has_several_texts(json_list: JsonList) -> bool:
    return sum(len((text or "").split()) > 2 for text in json_list.items.values()) > 1


def _read_lines(file: TableReader) -> TextList:
    if get_suffix(file.name) == JSON_LIST:
        validate_json_syntax(file.file.read_text(), file.name)
        raise make_unsupported_json_error(file.name)
    rows = {line_number: [line.strip()] for line_number, line in enumerate(file.file, 1) if line.strip()}
    return _convert_table(Table(file.name, "\t", None, list(rows.values()), list(rows)), file, TextListOptions())


def _read_column(file: TableReader, options: TextListOptions) -> TextList:
    table = file.read_table(_make_header_rule(options))
    text_list = _convert_table(table, file, options)
    first_text, *other_texts = text_list.texts
    resembles_header = is_column_name(first_text) and 2 * sum(map(is_prose, other_texts)) > len(other_texts)
    if resembles_header and table.header is None and options.header is None:
        raise _make_ambiguous_header_error(table.format_row_location(0))
    return text_list


def _convert_json_list(json_list: JsonList) -> TextList:
    keys, texts = list(json_list.items), [text or "" for text in json_list.items.values()]
    write = json_list.write_without_items
    return TextList(texts, keys, [""] * len(keys), JSON_LIST, lambda index: json_list.get_location(keys[index]), write)


def _convert_table(table: Table, file: TableReader, options: TextListOptions) -> TextList:
    text_index = _find_text_column(table, options.text) if table.rows else 0
    texts = [table.get_text(row_index, text_index) for row_index in range(len(table.rows))]
    if not any(map(str.strip, texts)):
        raise _make_no_texts_error(file.name)
    id_index = resolve_column(table, options.id, "--id")
    within_index = resolve_column(table, options.within, "--within")
    ids = table.line_numbers if id_index is None else table.get_column(id_index)
    group_keys = [""] * len(texts) if within_index is None else list(map(str.strip, table.get_column(within_index)))
    write = functools.partial(_write_table_without, table, file.file)
    return TextList(texts, ids, group_keys, table.format, table.format_row_location, write)


def _write_table_without(table: Table, source: InputFile, removed_indices: Collection[int], path: str) -> None:
    """Copy `source` to `path` without some rows: a text file byte for byte, a binary file from its cells."""
    if table.format in BINARY_FORMATS:
        rows = (cells for index, cells in enumerate(table.rows) if index not in removed_indices)
        write_rows(table.header or [], rows, table.format, path, table.column_types)
        return
    data = source.read_selected_lines(lambda line: bisect.bisect(table.line_numbers, line) - 1 not in removed_indices)
    with atomic_write(path) as file:
        file.write(data)


def _make_header_rule(options: TextListOptions) -> HeaderRule:
    selectors = (options.text, options.id, options.within)
    text_index = int(options.text) - 1 if options.text and options.text.isdecimal() else None

    def has_known_names(cells: list[str]) -> bool:
        # Outside a column that is selected by number, "question" may be the category of a row.
        candidates = cells if text_index is None else cells[text_index : text_index + 1]
        return _has_text_name(candidates) and all(map(is_column_name, drop_blank_cells(cells)))

    def guess_is_header(cells: list[str], location: str) -> bool:
        is_named = any(column and not column.isdecimal() for column in selectors)
        if options.text and not is_named and len(cells) > 1:
            raise _make_ambiguous_header_error(location)
        return is_named or len(drop_blank_cells(cells)) > 1

    has_selected_names = functools.partial(has_column_names, selectors=selectors)
    return HeaderRule(has_selected_names, has_known_names, guess_is_header, options.header, text_index, _has_text_name)


def _has_text_name(cells: list[str]) -> bool:
    return any(normalize_column_name(cell) in _TEXT_NAMES and is_column_name(cell) for cell in cells)


def _find_text_column(table: Table, selector: str | None) -> int:
    """Return the index of the selected column, the only named one, or the only plausible one."""
    if (selected_index := resolve_column(table, selector or None, "--column")) is not None:
        return selected_index
    names = {index: name for index, name in enumerate(table.header or []) if name.strip()}
    if table.column_count == 1 or len(names) == 1:
        return min(names, default=0)
    candidates = {index: name for index, name in names.items() if _is_text_column(name, table.get_column(index))}
    if len(candidates) > 1:
        columns = ", ".join(f'{index + 1} "{name}"' for index, name in candidates.items())
        raise InputError(f"{table.source_name}: several columns contain text: {columns}. Select one with --column.")
    indices = [index for index, name in (candidates or names).items() if normalize_column_name(name) in _TEXT_NAMES]
    if len(indices) != 1:
        raise make_ambiguous_column_error(table, "text column", "--column")
    return indices[0]


def _is_text_column(name: str, cells: list[str]) -> bool:
    """Return whether the column has a known text `name` and any letters, or prose in half of its `cells`."""
    if normalize_column_name(name) in _TEXT_NAMES + _SECONDARY_TEXT_NAMES:
        return any(any(map(str.isalpha, cell)) for cell in cells)
    return 2 * sum(map(_is_sentence, cells)) >= len(cells)


def _is_sentence(cell: str) -> bool:
    """Return whether `cell` is prose, excluding dates such as "5 May 2024 10:00 AM" and nested JSON."""
    word_count = sum(word[0].isalpha() for word in cell.split(maxsplit=50))
    min_word_count = 2 if cell.rstrip().endswith((".", "!", "?")) else _MIN_PROSE_WORD_COUNT
    return word_count >= min_word_count and not cell.startswith(('{"', '["', "[{"))


def _make_ambiguous_header_error(location: str) -> InputError:
    return InputError(f"{location}: this row may be a header. Specify --header or --no-header.")


def _make_no_texts_error(source_name: str) -> InputError:
    return InputError(f"{source_name}: there are no texts. Add some, or specify another file or column.")
