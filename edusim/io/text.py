"""Reading and decoding files and pipes, and guards for the libraries that parse binary formats."""

import functools
import gzip
import io
import itertools
import math
import os
import sys
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO

from edusim.errors import InputError
from edusim.io.decoding import decode_lines, decode_text, split_encoded_lines
from edusim.io.output import escape_control_characters

MAX_FILE_BYTES = 256 * 2**20
MAX_LINE_LENGTH = 64 * 2**20
_BLOCK_SIZE = 2**20


def get_source_name(source: str | Path) -> str:
    """Return the name of `source` for error messages."""
    return "standard input" if source == "-" else str(source)


def get_suffix(source: str | Path) -> str:
    """Return the lower-case extension of `source`, ignoring a final `.gz`."""
    return Path(Path(source).name.lower().removesuffix(".gz")).suffix


def read_text(source: str | Path) -> str:
    """Return the text of a file, or of standard input for "-", without its BOM and with its line ends."""
    name = get_source_name(source)
    return decode_text(_read_blocks(source, name, MAX_FILE_BYTES), name)


def read_bytes(source: str | Path) -> bytes:
    """Return the bytes of a file, decompressed if it is gzipped, or of standard input for "-"."""
    return b"".join(_read_blocks(source, get_source_name(source), MAX_FILE_BYTES))


class InputFile:
    """A file that can be read repeatedly. With `is_streamed`, it has no size limit.

    A pipe is copied to a temporary file, and a gzipped file is decompressed as it is read.
    """

    def __init__(self, source: str | Path, *, is_streamed: bool = False) -> None:
        self.name, self._max_bytes = get_source_name(source), math.inf if is_streamed else MAX_FILE_BYTES
        is_file = source != "-" and Path(source).is_file()
        self._source = source if is_file else self._copy_to_temporary_file(source, self._max_bytes)
        if Path(self._source).stat().st_size > self._max_bytes:
            raise make_size_error(self.name)

    @functools.cached_property
    def path(self) -> Path:
        """The path of the decompressed bytes, for a library that needs random access."""
        if _is_gzipped(self._source):
            return self._copy_to_temporary_file(self._source, MAX_FILE_BYTES)
        return Path(self._source)

    def read_prefix(self, byte_count: int) -> bytes:
        with _open_binary(self._source) as file:
            return file.read(byte_count)

    def __iter__(self) -> Iterator[str]:
        """Yield the lines with their line ends, holding one block in memory at a time."""
        blocks = _read_blocks(self._source, self.name, self._max_bytes)
        return itertools.chain.from_iterable(decode_lines(blocks, self.name, MAX_LINE_LENGTH))

    def read_text(self) -> str:
        return decode_text(_read_blocks(self._source, self.name, MAX_FILE_BYTES), self.name)

    def read_selected_lines(self, is_selected: Callable[[int], bool]) -> bytes:
        """Return the BOM and the unchanged bytes of each line whose 1-based number `is_selected`."""
        bom, lines = split_encoded_lines(read_bytes(self._source))
        return bom + b"".join(line for line_number, line in enumerate(lines, 1) if is_selected(line_number))

    def _copy_to_temporary_file(self, source: str | Path, max_bytes: float) -> Path:
        try:
            with tempfile.NamedTemporaryFile(delete=False) as copy:
                weakref.finalize(self, os.unlink, copy.name)
                copy.writelines(_read_blocks(source, self.name, max_bytes))
        except OSError as error:
            cause = f"{tempfile.gettempdir()}: {error.strerror}, so {self.name} cannot be copied there"
            raise InputError(f"{cause}. Free some space, or set TMPDIR to another directory.") from error
        return Path(copy.name)


def split_lines(text: str) -> list[str]:
    """Split at CR and LF only, unlike `str.splitlines`, so that line numbers match an editor's."""
    return [line.rstrip("\n") for line in io.StringIO(text, newline=None)]


def collapse_whitespace(text: str) -> str:
    return " ".join(text.split())


def sanitize_line(text: str) -> str:
    """Return `text` on one line, with its control characters escaped."""
    return escape_control_characters(collapse_whitespace(text))


def make_size_error(name: str) -> InputError:
    return InputError(f"{name}: larger than the limit of {MAX_FILE_BYTES // 2**20} MiB. Split it into smaller files.")


@contextmanager
def translate_library_errors(name: str, suffix: str) -> Iterator[None]:
    """Re-raise any exception from the block as `InputError`: no parser has a common class for a damaged file."""
    try:
        yield
    except InputError, MemoryError:
        raise
    except Exception as error:
        raise InputError(f"{name}: the file cannot be read as a {suffix} file ({error}). Export it again.") from None


def validate_unpacked_size(file: BinaryIO, name: str) -> None:
    """Reject a ZIP `file` that unpacks to over `MAX_FILE_BYTES`. zipfile enforces each entry's declared size."""
    if sum(entry.file_size for entry in zipfile.ZipFile(file).infolist()) > MAX_FILE_BYTES:
        raise InputError(f"{name}: it decompresses to over the limit of {MAX_FILE_BYTES // 2**20} MiB. Split it.")


@contextmanager
def _open_binary(source: str | Path) -> Iterator[Any]:
    name = get_source_name(source)
    if source != "-" and Path(source).is_dir():
        raise InputError(f"{name}: this is a directory. Specify a file in it.")
    opener = gzip.open if _is_gzipped(source) else open
    try:
        with nullcontext(sys.stdin.buffer) if source == "-" else opener(source, "rb") as file:
            yield file
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(f"{name}: the compressed file is damaged ({error}). Download or compress it again.") from error
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}. Check the path and its permissions.") from error


def _is_gzipped(source: str | Path) -> bool:
    return str(source).lower().endswith(".gz")


def _read_blocks(source: str | Path, name: str, max_bytes: float) -> Iterator[bytes]:
    """Yield `source` in blocks: a stream has no known size, and a single read would allocate `max_bytes`."""
    byte_count = 0
    with _open_binary(source) as file:
        while block := file.read1(_BLOCK_SIZE):
            if (byte_count := byte_count + len(block)) > max_bytes:
                raise make_size_error(name)
            yield block
