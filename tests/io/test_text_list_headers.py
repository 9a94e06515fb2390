from pathlib import Path

import pytest

from edusim.errors import InputError
from edusim.io.text_lists import TextListOptions, read_list_file


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("Question?\nHi\nMessage.", {}, ["Question?", "Hi", "Message."]),
        ("Hi\nmessage\nBye", {"header": False}, ["Hi", "message", "Bye"]),
        ("My tickets\ntext\nHi, you", {"text": "text"}, ["Hi, you"]),
        (",text\n0,foo\n1,bar", {}, ["foo", "bar"]),
        (",text\n0,foo\n1,bar", {"text": "2", "header": True}, ["foo", "bar"]),
        ('"","text"\n"1","foo"', {"text": "text"}, ["foo"]),
        (",about\n0,foo\n1,bar", {"text": "2", "header": True}, ["foo", "bar"]),
        ("May\nkey,about\n0,foo", {"text": "2", "header": True}, ["foo"]),
        ("Text,,\nHello,,", {}, ["Hello"]),
        ("title\nHello", {"header": True}, ["Hello"]),
        ("1\tquestion\tHow?", {"text": "3", "header": False}, ["How?"]),
        ("id,type,about\n1,question,How?", {"text": "3", "header": True}, ["How?"]),
    ],
)
def test_text_row_is_not_detected_as_a_header(content, options, expected):
    Path("a.csv").write_text(content)
    assert read_list_file("a.csv", TextListOptions(**options)).texts == expected


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("My tickets\ntext\nHi", {}, "line 1: a data row precedes the header on line 2"),
        ("ab,question,Lost password\ncd,bug,No sound", {"text": "3"}, "line 1: this row may be a header"),
    ],
)
def test_ambiguous_header_raises_input_error(content, options, message):
    Path("a.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        read_list_file("a.csv", TextListOptions(**options))
