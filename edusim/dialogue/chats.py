"""Parsing of dialogues in JSON chat formats."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from edusim.errors import InputError
from edusim.io.tables.json_lines import LONE_SURROGATE, parse_json
from edusim.io.text import split_lines
from edusim.validation import normalize_column_name

MAX_CHARACTERS = 20_000

MESSAGE_LIST_KEYS = ("messages", "turns", "conversations", "conversation", "dialogue", "dialog", "utterances")
MESSAGE_TEXT_KEYS = ("content", "text", "utterance", "value", "message")
_THREAD_NAMES = "conversation conv dialogue dialog chat thread session channel room".split()
THREAD_ID_KEYS = (*(f"{name}id" for name in _THREAD_NAMES), *_THREAD_NAMES)
_IGNORED_ROLES = ("system", "developer", "tool", "function")


class Dialogue(NamedTuple):
    """The utterances of one dialogue, and the split that its record specifies, if any."""

    turns: list[str]
    split: str | None = None


def parse_chats(text: str, source: str) -> Iterator[Dialogue]:
    """Parse the JSON or JSON Lines in `text` into dialogues. `source` names the file in error messages."""
    return group_into_dialogues(_parse_records(text, source))


def group_into_dialogues(records: Iterable[tuple[str, int, Any]]) -> Iterator[Dialogue]:
    """Yield the dialogues in `records`: (location, preceding blank line count, dialogue or message) tuples.

    Messages are grouped by thread id. Without one, a blank line or a system prompt starts a new dialogue.
    """
    threads: dict[Any, Dialogue] = {}
    prompt_count = 0
    for location, blank_count, record in records:
        fields = _normalize_fields(record)
        split = str(split_value) if (split_value := fields.get("datasplit", fields.get("split"))) else None
        if isinstance(record, str) or (_find_messages(record) is None and fields.keys() & set(MESSAGE_TEXT_KEYS)):
            prompt_count += fields.get("role") == "system"
            thread = next((str(fields[key]) for key in THREAD_ID_KEYS if key in fields), (blank_count, prompt_count))
            dialogue = threads.setdefault((split, thread), Dialogue([], split))
            dialogue.turns.extend(extract_utterances([record], location))
        else:
            yield Dialogue(extract_utterances(record, location), split)
    yield from threads.values()


def extract_utterances(dialogue: Any, location: str) -> list[str]:
    """Return the non-blank utterances of `dialogue`, omitting system prompts and tool messages.

    `dialogue` is a list of strings or messages, or a mapping that contains such a list.
    """
    if (messages := _find_messages(dialogue)) is None:
        raise InputError(f'{location}: not a dialogue. Expected a list of turns or an object with a "messages" list.')
    texts = (_extract_text(message, location) for message in messages)
    return [validate_utterance(text, location) for text in texts if text.strip()]


def validate_utterance(utterance: str, location: str) -> str:
    """Return `utterance`, or raise `InputError` if it is too long or is not valid Unicode."""
    if len(utterance) > MAX_CHARACTERS:
        raise InputError(f"{location}: an utterance exceeds the limit of {MAX_CHARACTERS:,} characters. Split it.")
    if match := LONE_SURROGATE.search(utterance):
        raise InputError(f"{location}: an utterance contains the unpaired surrogate {match[0]!r}. Remove it.")
    return utterance


def _normalize_fields(record: Any) -> dict[str, Any]:
    """Return `record` with normalized keys, or an empty dictionary if it is not a mapping."""
    return {normalize_column_name(key): value for key, value in record.items()} if isinstance(record, Mapping) else {}


def _find_messages(dialogue: Any) -> Iterable[Any] | None:
    """Return `dialogue` if it is a list, otherwise the message list that it contains, or None."""
    values = (dialogue, *map(_normalize_fields(dialogue).get, MESSAGE_LIST_KEYS))
    iterables = (value for value in values if isinstance(value, Iterable))
    return next((value for value in iterables if not isinstance(value, str | bytes | Mapping)), None)


def _extract_text(message: Any, location: str) -> str:
    """Return the text of `message`, or an empty string for an ignored role or a tool call."""
    if isinstance(message, str):
        return message
    fields = _normalize_fields(message)
    if str(fields.get("role", fields.get("from"))).lower() in _IGNORED_ROLES:
        return ""
    match next((fields[key] for key in MESSAGE_TEXT_KEYS if key in fields), fields.get("toolcalls", False) and None):
        case str() | None as text:
            return text or ""
        case list(content_blocks):
            texts = (_normalize_fields(block).get("text", block) for block in content_blocks)
            return " ".join(text for text in texts if isinstance(text, str))
    raise InputError(f'{location}: a turn has no text. Expected a string or an object with a "content" string.')


def _parse_records(text: str, source: str) -> Iterator[tuple[str, int, Any]]:
    """Yield the location, the number of preceding blank lines and the value of each JSON record in `text`."""
    lines = {line_number: line for line_number, line in enumerate(split_lines(text), 1) if line.strip()}
    stripped = [line.strip() for line in lines.values()]
    is_multiline_json = len(stripped) > 1 and stripped[0][-1] in "[{," and not _is_json(stripped[-1])
    if is_multiline_json or (len(stripped) == 1 and stripped[0][0] == "["):
        document = parse_json(text, source, 1)
        for item_number, record in enumerate(document if isinstance(document, list) else [document], 1):
            yield f"{source}, item {item_number}", 0, record
    else:
        for record_number, (line_number, line) in enumerate(lines.items(), 1):
            yield f"{source}, line {line_number}", line_number - record_number, parse_json(line, source, line_number)


def _is_json(line: str) -> bool:
    try:
        return parse_json(line, "", 1) is not None
    except InputError:
        return False
