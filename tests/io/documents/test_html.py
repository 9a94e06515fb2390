from pathlib import Path

import pytest

from edusim.io.documents.reader import read_document


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_adjacent_blocks_are_separate_words():
    Path("a.html").write_text("<h1>One</h1>two<table><tr><th>three</th><th>f<b>our</b></th></tr></table>five")
    assert read_document("a.html").text.split() == ["One", "two", "three", "four", "five"]


def test_deeply_nested_unclosed_tags_lose_no_text():
    Path("a.html").write_text("<ul>" + "<li><b>one</b> two" * 3000 + "</html> end")
    assert read_document("a.html").text.split() == ["one", "two"] * 3000 + ["end"]
