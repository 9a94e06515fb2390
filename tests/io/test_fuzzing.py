"""Fuzz tests: every reader returns a result or raises `InputError`."""

import io

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edusim.dialogue.readers import read_dialogues
from edusim.errors import InputError
from edusim.io import xml
from edusim.io.documents import reader
from edusim.io.documents.reader import read_document
from edusim.io.edus import read_source_file
from edusim.io.pairs import read_pairs
from edusim.io.tables.columns import PairColumnOptions
from edusim.io.tables.json_lines import LONE_SURROGATE
from edusim.io.text_lists import TextListOptions, read_list_file

TOKEN = "\t_" * 7 + "\t"
TABLE = [
    "text",
    "chat",
    "turn",
    "turn1",
    "turn2",
    "dialog",
    "text_a",
    "a b",
    "1",
    "²",
    "{}",
    '{"text":',
    *',,;\t\n\n"[]}',
]
CONLLU = ["1\ta", "2\t ", "1-2\tb", "²\tc", TOKEN, TOKEN + "_\n", "BeginSeg=Yes\n", "# newdoc", *"\n\r\t_"]
JSON = ['{"text":', '"a"', '" "', ',"sentence":', "[]", "{}", "1", "null", '"\\ud800"', *"[]},\n"]
XML = ["<rst>", "</rst>", "<segment>", "</segment>", "<s>", "</s>", "&#0;", "<![", "<!--", "<?", "<p>", *"a<>& \n"]


def read_texts(file, options):
    return read_list_file(str(file), options).texts


def read_turns(file):
    return [turn for dialogue in read_dialogues(file) for turn in dialogue.turns]


def read_document_texts(file):
    return [document.text for document in read_source_file(file).documents]


READERS = {
    "pairs.csv": (TABLE, lambda file: sum(read_pairs(file, labelled=False, columns=PairColumnOptions(1)).pairs, ())),
    "list.csv": (TABLE, lambda file: read_texts(file, TextListOptions())),
    "list.jsonl": (JSON, lambda file: read_texts(file, TextListOptions())),
    "selected.csv": (TABLE, lambda file: read_texts(file, TextListOptions("text", "1"))),
    "dialogues.csv": (TABLE, read_turns),
    "dialogues.txt": (TABLE + JSON + XML, read_turns),
    "dialogues.jsonl": (JSON, read_turns),
    "a.conllu": (CONLLU, read_document_texts),
    "a.json": (JSON, read_document_texts),
    "a.rs3": (XML, read_document_texts),
    "a.html": (XML, lambda file: [read_document(file).text]),
}


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzzing")


@pytest.mark.parametrize("name", READERS)
@given(st.data(), st.sampled_from(["utf-8", "utf-16", "cp1252"]))
def test_arbitrary_input_yields_texts_or_an_input_error(directory, name, data, encoding):
    fragments, read = READERS[name]
    text = "".join(data.draw(st.lists(st.sampled_from(fragments), max_size=16)))
    (directory / name).write_bytes(text.encode(encoding))
    try:
        texts = read(directory / name)
    except InputError as error:
        assert name in str(error)
    else:
        assert any(map(str.strip, texts)) or not name.startswith(("pairs", "list", "selected"))
        assert not any(map(LONE_SURROGATE.search, texts))


def create_word_file():
    docx.Document().save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "read"),
    [
        ("a.html", b"<p>Some text", read_document),
        ("a.docx", create_word_file(), read_document),
        ("a.rs3", b"<rst>" + b"<a/>" * 9 + b"</rst>", read_source_file),
    ],
    ids=["html", "docx", "xml"],
)
def test_markup_over_the_limit_is_rejected(directory, name, content, read, monkeypatch):
    monkeypatch.setattr(reader, "MAX_MARKUP", 8)
    monkeypatch.setattr(xml, "MAX_ELEMENTS", 8)
    (directory / name).write_bytes(content)
    with pytest.raises(InputError, match="the limit of"):
        read(directory / name)


def test_list_requires_a_text_and_may_start_with_the_parquet_signature(directory):
    (directory / "a.csv").write_text("id,text\n1,\n2, ")
    with pytest.raises(InputError, match="there are no texts"):
        read_texts(directory / "a.csv", TextListOptions())
    (directory / "a.txt").write_text("PAR1 is a receptor.")
    assert read_texts(directory / "a.txt", TextListOptions()) == ["PAR1 is a receptor."]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [("list.jsonl", "{}", "there are no texts"), ("dialogues.jsonl", '"\\ud800"', "line 1: .*surrogate")],
)
def test_fuzzing_regressions_are_rejected(directory, name, text, message):
    (directory / name).write_text(text)
    with pytest.raises(InputError, match=message):
        READERS[name][1](directory / name)


def test_malformed_html_section_keeps_the_preceding_text(directory):
    (directory / "a.html").write_text("<p>Text<![<b>")
    assert "Text" in read_document(directory / "a.html").text
