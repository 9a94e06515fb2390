import itertools

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from edusim.cli.app import command_group
from edusim.errors import InputError
from edusim.io.decoding import decode_lines, split_encoded_lines, use_encoding

texts = st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff") | st.sampled_from("\r\n"))
# These characters cannot be mistaken for a Windows-1252 letter with punctuation.
unambiguous_texts = st.text(st.characters(min_codepoint=1, max_codepoint=0x17F) | st.sampled_from("\r\n€μж漢😀"))
# Spaces keep neighbouring Windows-1252 bytes from forming a valid UTF-8 sequence.
windows_1252_texts = st.sampled_from([" ° ", " é ", " ’ ", " € ", ""])


def decode_to_lines(data, block_size=2**20):
    blocks = map(bytes, itertools.batched(data, block_size, strict=False))
    return list(itertools.chain.from_iterable(decode_lines(blocks, "a.txt", 2**20)))


@given(st.lists(st.tuples(unambiguous_texts, windows_1252_texts), max_size=4), st.integers(1, 9))
def test_invalid_bytes_and_block_boundaries_change_no_other_character(fragments, block_size):
    data = b"".join(text.encode() + windows_1252_text.encode("cp1252") for text, windows_1252_text in fragments)
    lines = decode_to_lines(data, block_size)
    assert "".join(lines) == "".join(itertools.chain.from_iterable(fragments))
    assert lines == decode_to_lines(data)
    assert split_encoded_lines(data) == (b"", data.splitlines(keepends=True))


@given(texts, st.sampled_from(["utf-8", "utf-16-le", "utf-16-be"]))
def test_encoded_lines_correspond_to_decoded_lines(text, encoding):
    data = f"\ufeff{text}".encode(encoding)
    expected_lines = [line.encode(encoding) for line in decode_to_lines(data, 3)]
    assert split_encoded_lines(data) == ("\ufeff".encode(encoding), expected_lines)


@pytest.mark.parametrize("encoding", ["mac-roman", "cp850", "utf-16-be", "utf-32-le", "windows-1252"])
def test_selected_encoding_applies_inside_the_block_unless_there_is_a_bom(encoding):
    lines = ["CAFÉ» Zoë\r\n", "£5"]
    data = "".join(lines).encode(encoding)
    with use_encoding(encoding):
        assert decode_to_lines(data) == decode_to_lines("".join(lines).encode("utf-8-sig")) == lines
        assert split_encoded_lines(data) == (b"", [line.encode(encoding) for line in lines])
    assert decode_to_lines("Zoë".encode()) == ["Zoë"]


@pytest.mark.parametrize("block_size", [1, 4, 100])
@pytest.mark.parametrize(
    ("encoding", "data", "message"),
    [
        ("utf-8", b"a\r\nb\rc \xb0\n", "line 3: byte 0xB0 is not valid in utf-8"),
        (None, b"a\n\x8d", "line 2: byte 0x8D"),
        (None, "a\nb".encode("utf-16-le"), "NUL bytes.*--encoding"),
        ("utf-16", "a\nb".encode("utf-16-le"), "line 1: not valid utf-16.*BOM"),
    ],
)
def test_invalid_bytes_are_reported_with_their_line(encoding, data, message, block_size):
    with use_encoding(encoding), pytest.raises(InputError, match=message):
        decode_to_lines(data, block_size)


@pytest.mark.parametrize("name", ["klingon", "hex", "idna", "a\0"])
def test_unknown_encoding_is_rejected(name):
    result = CliRunner().invoke(command_group, ["segment", "--encoding", name], "Go.")
    assert result.exit_code == 2
    assert "is not a known text encoding" in result.stderr


def test_encoding_option_applies_to_one_command():
    data = "Zoë left.\nShe did.\n".encode("mac-roman")
    result = CliRunner().invoke(command_group, "dialogue markers - --encoding ascii", data)
    assert "standard input, line 1: byte 0x91 is not valid in ascii" in result.stderr
    assert CliRunner().invoke(command_group, "dialogue markers -", data).exit_code == 0


@pytest.mark.parametrize("text", ["“CAFÉ” and JOSÉ’S café…”", "„Fuß”", "é\n3×½", "«\xa0café\xa0»"])
def test_windows_1252_that_is_partly_valid_utf_8_is_decoded_correctly(text):
    assert "".join(decode_to_lines(text.encode("cp1252"), 3)) == text
