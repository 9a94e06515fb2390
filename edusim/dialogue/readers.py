"""Readers of dialogue files: plain text, JSON, tables and subtitles."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from edusim.dialogue.chats import (
    MESSAGE_LIST_KEYS,
    MESSAGE_TEXT_KEYS,
    THREAD_ID_KEYS,
    Dialogue,
    group_into_dialogues,
    parse_chats,
    validate_utterance,
)
from edusim.errors import InputError
from edusim.io.tables.columns import describe_columns
from edusim.io.tables.headers import HeaderRule, starts_with_header
from edusim.io.tables.json_lines import parse_json
from edusim.io.tables.reader import TableReader
from edusim.io.tables.table import BINARY_FORMATS, TABLE_FORMAT_BY_SUFFIX, Table, format_cell
from edusim.io.text import collapse_whitespace, get_suffix, split_lines
from edusim.io.xml import parse_xml
from edusim.validation import normalize_column_name

_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_TABLE_SUFFIXES = tuple(suffix for suffix in TABLE_FORMAT_BY_SUFFIX if suffix not in _JSON_SUFFIXES)
DIALOGUE_SUFFIXES = (".txt", *_JSON_SUFFIXES, ".xml", *_TABLE_SUFFIXES)

_END_OF_UTTERANCE = "__eou__"
# Subtitle formatting tags, with the spaces that the OPUS tokenizer inserts.
_STYLE_TAG = re.compile(r"< ?/? ?(?:[ibu]|font[^<>]{0,80}) ?>", re.IGNORECASE)
_JSON_START = re.compile(r'\s*(?:\{\s*"|\[\s*[\[{]\s*["{]|\[\s*"[^\n]*"\s*\]\s*$)', re.MULTILINE)
_XML_START = re.compile(r"\s*<(?:\?xml|document)\b")

_TURN_COLUMN = re.compile(r"(?:turn|utterance|message|text|column)?(\d{1,6})")
_PROMPT_COLUMNS = ("context", "prompt", "question", "input", "user", *MESSAGE_TEXT_KEYS)
_RESPONSE_COLUMNS = ("response", "reply", "answer", "output", "assistant")
_ORDER_COLUMNS = ("turn", "turnid", "turnindex", "utteranceid", "utteranceidx", "position", "order")
_SAMPLE_ROW_COUNT = 100
_COLUMN_HINT = "Name the columns conversation_id and text (one message per row), or turn_1, turn_2 and so on."


def read_dialogues(path: str | Path, sheet: str | None = None) -> Iterable[Dialogue]:
    """Read the dialogues in the file at `path`, detecting its format from the extension and the content."""
    reader, suffix = TableReader(path, sheet), get_suffix(path)
    if reader.format in BINARY_FORMATS or suffix in _TABLE_SUFFIXES:
        return _read_table(reader)
    text = reader.file.read_text()
    if suffix == ".xml" or _XML_START.match(text):
        return [_parse_subtitles(text, reader.name)]
    if suffix in _JSON_SUFFIXES or _JSON_START.match(text):
        return parse_chats(text, reader.name)
    return _read_table(reader) if starts_with_header(reader.file, _is_header) else _parse_plain_text(text, reader.name)


def is_non_dialogue_table(path: Path, sheet: str | None) -> bool:
    """Return whether `path` is a table without dialogue columns."""
    if get_suffix(path) not in _TABLE_SUFFIXES:
        return False
    reader, rule = TableReader(path, sheet), HeaderRule(_is_header)
    names = list(map(normalize_column_name, reader.read_header(rule) or []))
    if _find_turn_columns(names) or _find_message_columns(names):
        return False
    # A column such as "turns" may hold a count instead of a list.
    list_columns = _find_columns(names, MESSAGE_LIST_KEYS)
    rows = next(reader.read_chunks(rule, _SAMPLE_ROW_COUNT)).rows if list_columns else []
    return not any(format_cell(row[list_columns[0]]).lstrip().startswith("[") for row in rows)


def extract_table_dialogues(table: Table) -> Iterator[Dialogue]:
    """Return the dialogues of `table`, which has one message or one dialogue per row."""
    names = list(map(normalize_column_name, table.header or []))
    if table.rows and not _is_header(names):
        raise InputError(
            f"{table.source_name}: the table has no dialogue columns; {describe_columns(table)}. {_COLUMN_HINT}"
        )
    rows = _sort_rows(table, names)
    return group_into_dialogues((table.format_row_location(row), 0, _build_record(table, row, names)) for row in rows)


def _read_table(reader: TableReader) -> Iterator[Dialogue]:
    def reject_missing_header(cells: list[str], location: str) -> bool:
        raise InputError(f"{reader.name}: there is no header row with dialogue columns. {_COLUMN_HINT}")

    return extract_table_dialogues(reader.read_table(HeaderRule(_is_header, guess_header=reject_missing_header)))


def _is_header(cells: list[str]) -> bool:
    names = list(map(normalize_column_name, cells))
    return bool(_find_turn_columns(names) or _find_message_columns(names) or _find_columns(names, MESSAGE_LIST_KEYS))


def _find_columns(names: list[str], *candidate_lists: Sequence[str]) -> list[int]:
    """Return the index in `names` of the first match from each candidate list, or [] if any list has no match."""
    matches = [[names.index(name) for name in candidates if name in names] for candidates in candidate_lists]
    return [indices[0] for indices in matches] if all(matches) else []


def _find_turn_columns(names: list[str]) -> list[int]:
    """Return the indices of the columns that hold one turn each, oldest first."""
    turn_numbers = {index: int(match[1]) for index, name in enumerate(names) if (match := _TURN_COLUMN.fullmatch(name))}
    columns = sorted(turn_numbers, key=turn_numbers.__getitem__)
    # Bare numbers are column names only if they start at 0, as in a data frame with default names.
    if len(columns) > 1 and (names[0] == "0" or not names[columns[0]].isdecimal()):
        return columns
    return _find_columns(names, _PROMPT_COLUMNS, _RESPONSE_COLUMNS)


def _find_message_columns(names: list[str]) -> list[int]:
    """Return the indices of the thread id column and the text column, or [] if either is missing."""
    return _find_columns(names, THREAD_ID_KEYS, MESSAGE_TEXT_KEYS)


def _sort_rows(table: Table, names: list[str]) -> list[int]:
    """Return the indices of the non-blank rows, sorted by thread and turn number if `table` has such columns."""
    rows = [row for row, cells in enumerate(table.rows) if any(format_cell(cell).strip() for cell in cells)]
    if columns := _find_columns(names, THREAD_ID_KEYS, _ORDER_COLUMNS, MESSAGE_TEXT_KEYS):
        threads, turn_numbers = map(table.get_column, columns[:2])
        if all(turn_numbers[row].strip().removesuffix(".0").isdecimal() for row in rows):
            first_rows: dict[str, int] = {}
            rows.sort(key=lambda row: (first_rows.setdefault(threads[row].strip(), row), float(turn_numbers[row])))
    return rows


def _build_record(table: Table, row: int, names: list[str]) -> dict[str, Any]:
    """Convert the row of `table` at index `row` to the equivalent JSON chat record."""
    fields = {name: format_cell(cell).strip() for name, cell in zip(names, table.rows[row], strict=True)}
    record: dict[str, Any] = {name: fields[name] for name in ("split", "datasplit", "role") if name in fields}
    if columns := _find_turn_columns(names):
        return record | {"turns": [table.get_text(row, column) for column in columns]}
    if columns := _find_message_columns(names):
        if not (thread := fields[names[columns[0]]]):
            raise InputError(f"{table.format_row_location(row)}: the conversation id is empty. Set it on every row.")
        return record | {"thread": thread, "text": table.get_text(row, columns[1])}
    cell = table.rows[row][_find_columns(names, MESSAGE_LIST_KEYS)[0]]
    is_json = isinstance(cell, str) and cell.lstrip().startswith("[")
    return record | {"turns": parse_json(cell, table.source_name, table.line_numbers[row]) if is_json else cell}


def _parse_plain_text(text: str, source: str) -> Iterator[Dialogue]:
    """Parse one utterance per line with blank lines between dialogues, or DailyDialog's one dialogue per line."""
    lines = enumerate(split_lines(text), 1)
    if _END_OF_UTTERANCE in text:
        groups = ([(line_number, turn) for turn in line.split(_END_OF_UTTERANCE)] for line_number, line in lines)
    else:
        groups = (list(group) for _, group in itertools.groupby(lines, lambda line: not line[1].strip()))
    return (_build_dialogue(group, f"{source}, line") for group in groups)


def _parse_subtitles(text: str, source: str) -> Dialogue:
    """Parse the OPUS XML subtitles in `text` as one dialogue."""
    sentences = [collapse_whitespace(" ".join(element.itertext())) for element in parse_xml(text, source).iter("s")]
    if not sentences:
        raise InputError(f"{source}: the XML has no <s> element. Expected a subtitle file from OPUS.")
    return _build_dialogue(enumerate(sentences, 1), f"{source}, sentence")


def _build_dialogue(numbered_texts: Iterable[tuple[int, str]], location_prefix: str) -> Dialogue:
    """Validate `numbered_texts`, remove their formatting tags, and return the non-blank ones as a dialogue."""
    texts = (validate_utterance(text, f"{location_prefix} {number}") for number, text in numbered_texts)
    return Dialogue([turn for text in texts if (turn := _STYLE_TAG.sub(" ", text).strip())])
