import errno
import gzip
import io
import os
import tempfile

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from edusim.errors import InputError
from edusim.io.output import escape_control_characters
from edusim.io.text import InputFile, read_text

texts = st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff"))


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("text") / "notes.txt"


@given(texts, st.sampled_from(["utf-8", "utf-8-sig"]))
@example("x €", "utf-8")
@example("", "utf-8")
@example('<?xml version="1.0" encoding="latin-1"?>é', "utf-8")
@example("a\r\nb\rc\n", "utf-8")
def test_utf_8_round_trips(path, text, encoding):
    path.write_bytes(text.encode(encoding))
    assert read_text(path) == text


@given(texts.filter(bool), st.sampled_from(["utf-16-le", "utf-16-be"]))
def test_utf_16_is_read_without_its_bom(path, text, encoding):
    path.write_bytes(f"\ufeff{text}".encode(encoding))
    assert read_text(path) == text


@pytest.mark.parametrize("text", ["café", "€", "“It’s £5” — Zoë", "a" * 300_000 + " naïve"], ids=len)
def test_windows_1252_is_read(path, text):
    path.write_bytes(text.encode("cp1252"))
    assert read_text(path) == text


def test_a_dash_is_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("é\r\n".encode("utf-16"))))
    assert read_text("-") == "é\r\n"


def test_missing_directory_and_binary_inputs_are_rejected(tmp_path):
    with pytest.raises(InputError, match="missing: No such file"):
        read_text(tmp_path / "missing")
    with pytest.raises(InputError, match="is a directory"):
        read_text(tmp_path)
    (tmp_path / "picture").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
    with pytest.raises(InputError, match="not plain text"):
        read_text(tmp_path / "picture")


def test_file_over_the_size_limit_is_rejected(path, monkeypatch):
    monkeypatch.setattr("edusim.io.text.MAX_FILE_BYTES", 2**20)
    path.write_bytes(b"a" * (2**20 + 1))
    with pytest.raises(InputError, match="limit of 1 MiB"):
        read_text(path)


def test_only_control_characters_are_escaped():
    assert escape_control_characters("\x1b[2J\x9b\u202ea\rb") == r"\u001b[2J\u009b\u202ea\u000db"
    assert escape_control_characters("Zoë\t👩\u200d🎨\r\n") == "Zoë\t👩\u200d🎨\r\n"


def test_charset_declaration_in_the_text_is_ignored(tmp_path):
    (tmp_path / "a.txt").write_bytes(b'<?xml encoding="iso-8859-5"?> Caf\xe9 \x81')
    with pytest.raises(InputError, match="line 1: byte 0x81"):
        read_text(tmp_path / "a.txt")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_gzipped_file_is_streamed_without_size_limit_or_temporary_copy(tmp_path, monkeypatch, encoding):
    (tmp_path / "a.gz").write_bytes(gzip.compress(("Zoë\r\n" * 100).encode(encoding)))
    monkeypatch.setattr("edusim.io.text.MAX_FILE_BYTES", 200)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    assert list(InputFile(tmp_path / "a.gz", is_streamed=True)) == ["Zoë\r\n"] * 100
    with pytest.raises(InputError, match="larger than the limit"):
        list(InputFile(tmp_path / "a.gz"))


@pytest.mark.parametrize("data", ["a\n".encode("utf-16") + b"b", "a\nb".encode("utf-32")])
def test_invalid_utf_16_after_a_bom_is_rejected(path, data):
    path.write_bytes(data)
    with pytest.raises(InputError, match=r"line 2: byte 0x62|NUL bytes"):
        list(InputFile(path))


def test_full_temporary_directory_is_named_in_the_error(monkeypatch):
    def raise_disk_full(**kwargs):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(tempfile, "NamedTemporaryFile", raise_disk_full)
    with pytest.raises(InputError, match=r"so standard input cannot be copied there.*TMPDIR"):
        InputFile("-")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r", "\r\n"])
def test_lines_are_streamed_with_any_line_ending(path, monkeypatch, encoding, end):
    monkeypatch.setattr("edusim.io.text._BLOCK_SIZE", 7)
    monkeypatch.setattr("edusim.io.text.MAX_LINE_LENGTH", 30)
    lines = [f"Zoë… {number}{end}" for number in range(200)]
    path.write_bytes("".join(lines).encode(encoding))
    assert list(InputFile(path)) == lines
