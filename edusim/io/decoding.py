"""Decoding of input bytes into lines of text."""

import codecs
import io
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import webencodings

from edusim.errors import InputError

_ESCAPE_ERRORS = "edusim.escape"
_ESCAPE_OFFSET = 0xDC00
_SURROGATE = re.compile(r"[\ud800-\udfff]")
# A Windows-1252 letter before closing punctuation, as in CAFÉ”, is valid UTF-8 by accident. The lead bytes of
# accented Latin, Greek and Cyrillic letters are excluded, because those sequences are more likely to be UTF-8.
_ACCIDENTAL_UTF_8 = re.compile(rb"[\xc6-\xcd\xd2-\xef][\x85\x92\x94\x96\x97\xa0\xae\xb2\xb3\xbb-\xbe]+")
_VALID_NON_ASCII = re.compile(r"[^\0-\x7f\ud800-\udfff]")
# Web pages leave an occasional NUL in valid text.
_MAX_NUL_FRACTION = 0.02
_REMEDY = "Specify its encoding with --encoding, or save it as text in UTF-8."

# Process-wide rather than a context variable, so that worker threads see it.
_selected_encoding: str | None = None


def _escape_invalid_bytes(error: UnicodeError) -> tuple[str, int]:
    """Escape any invalid byte as `surrogateescape` would, so that `_validate_lines` can report its line."""
    assert isinstance(error, UnicodeDecodeError)
    return "".join(chr(_ESCAPE_OFFSET + byte) for byte in error.object[error.start : error.end]), error.end


codecs.register_error(_ESCAPE_ERRORS, _escape_invalid_bytes)


@contextmanager
def use_encoding(encoding: str | None) -> Iterator[None]:
    """Decode input without a BOM strictly as `encoding` inside the block. None selects the default."""
    global _selected_encoding
    try:
        b"a".decode(encoding or "utf-8", _ESCAPE_ERRORS)
    except LookupError, ValueError:
        raise InputError(
            f'--encoding "{encoding}" is not a known text encoding. '
            "Use a Python codec name, such as utf-8, utf-16-le, windows-1252 or mac-roman."
        ) from None
    previous_encoding, _selected_encoding = _selected_encoding, encoding
    try:
        yield
    finally:
        _selected_encoding = previous_encoding


def decode_lines(blocks: Iterable[bytes], source_name: str, max_line_length: int) -> Iterator[list[str]]:
    """Yield batches of lines with their line ends, without the BOM.

    A BOM selects UTF-8 or UTF-16. The default is UTF-8, with Windows-1252 for each invalid byte.
    The result does not depend on where `blocks` are split.

    Raises:
        InputError: The bytes are not text in the encoding, or a line exceeds `max_line_length`.
    """
    line_count = character_count = nul_count = 0
    try:
        chunks, encoding = _decode_blocks(blocks)
        batches = _split_chunks(chunks, source_name, max_line_length)
        for lines in _repair_lines(batches) if encoding.name == "utf-8" and not _selected_encoding else batches:
            text = "".join(lines)
            character_count, nul_count = character_count + len(text), nul_count + text.count("\0")
            if nul_count > _MAX_NUL_FRACTION * character_count:
                raise InputError(f"{source_name}: not plain text, as it contains NUL bytes. {_REMEDY}")
            if _SURROGATE.search(text):
                _validate_lines(lines, line_count + 1, source_name)
            line_count += len(lines)
            yield lines
    except UnicodeError as error:  # The utf-16 and utf-32 codecs require a BOM.
        raise InputError(
            f"{source_name}, line {line_count + 1}: not valid {_selected_encoding} "
            f"({getattr(error, 'reason', error)}). {_REMEDY}"
        ) from None


def decode_text(blocks: Iterable[bytes], source_name: str) -> str:
    """Return the whole text that `decode_lines` yields, with lines of any length."""
    return "".join(map("".join, decode_lines(blocks, source_name, sys.maxsize)))


def split_encoded_lines(data: bytes) -> tuple[bytes, list[bytes]]:
    """Return the BOM of `data` and the unchanged bytes of each line that `decode_lines` yields."""
    codec = _decode_blocks([data[:4]])[1].codec_info.name
    boms = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    bom = next(filter(data.startswith, boms), b"")
    content = data.removeprefix(bom)
    if b"\r\n".decode(codec, "replace") == "\r\n":  # ASCII-compatible: re-encoding could change bytes.
        return bom, content.splitlines(keepends=True)
    return bom, [line.encode(codec) for line in io.StringIO(content.decode(codec), newline="")]


def _decode_blocks(blocks: Iterable[bytes]) -> tuple[Iterator[str], webencodings.Encoding]:
    codec = codecs.lookup(_selected_encoding or "utf-8")
    return webencodings.iter_decode(blocks, webencodings.Encoding(codec.name, codec), _ESCAPE_ERRORS)


def _split_chunks(chunks: Iterable[str], source_name: str, max_line_length: int) -> Iterator[list[str]]:
    """Yield the complete lines of `chunks`. A last line is buffered, as the next chunk may continue it or its CRLF."""
    pending = ""
    for chunk in chunks:
        pending += chunk
        if "\n" in chunk or "\r" in chunk:
            *lines, pending = io.StringIO(pending, newline="")
            yield lines
        if len(pending) > max_line_length:
            raise InputError(f"{source_name}: a line is over the limit of {max_line_length // 2**20} MiB. Split it.")
    yield list(io.StringIO(pending, newline=""))


def _repair_lines(batches: Iterable[list[str]]) -> Iterator[list[str]]:
    """Yield `batches` with Windows-1252 bytes decoded, starting at the first line that is not valid UTF-8."""
    has_invalid_bytes = False
    for lines in batches:
        for index, line in enumerate(lines):
            if not line.isascii() and (has_invalid_bytes := has_invalid_bytes or bool(_SURROGATE.search(line))):
                if all(_ACCIDENTAL_UTF_8.fullmatch(character.encode()) for character in _VALID_NON_ASCII.findall(line)):
                    lines[index] = _decode_windows_1252(line)
                else:
                    lines[index] = _SURROGATE.sub(lambda match: _decode_windows_1252(match[0]), line)
        yield lines


def _decode_windows_1252(escaped_text: str) -> str:
    return escaped_text.encode("utf-8", "surrogateescape").decode("cp1252", _ESCAPE_ERRORS)


def _validate_lines(lines: list[str], first_line_number: int, source_name: str) -> None:
    for line_number, line in enumerate(lines, first_line_number):
        if match := _SURROGATE.search(line):
            raise InputError(
                f"{source_name}, line {line_number}: byte 0x{ord(match[0]) & 0xFF:02X} is not valid in "
                f"{_selected_encoding or 'UTF-8, UTF-16 or Windows-1252'}. {_REMEDY}"
            )
