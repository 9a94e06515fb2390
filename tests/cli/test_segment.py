import json
import pickle
from pathlib import Path

import pytest
from click.testing import CliRunner
from lxml import html

import edusim
from edusim.cli.app import command_group
from edusim.reports import segments

SENTENCE = "She left because it rained."


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("drafts").mkdir()
    Path("meeting notes.txt").write_text(SENTENCE)


def run_segment(*arguments):
    return CliRunner().invoke(command_group, ["segment", *arguments], catch_exceptions=False)


def extract_sentences(source):
    return [[span.text for span in row.find_class("edu")] for row in html.fromstring(source).iter("li")]


@pytest.mark.parametrize(
    "text",
    [SENTENCE, "she left and/or stayed", "Stop!", "It costs 3.50", "Open notes.txt first.", "We won. " * 99, "a\nb"],
    ids=lambda text: text[:20],
)
def test_argument_that_is_no_file_is_segmented_as_text(text):
    assert json.loads(run_segment(text, "--format", "json").stdout) == [edu.to_dict() for edu in edusim.segment(text)]


def test_each_text_argument_is_one_document():
    assert run_segment(SENTENCE, "Oh.").stdout == "[She left] [because it rained.]\n\n[Oh.]\n"


def test_existing_file_takes_precedence_over_text():
    Path("It rained.").write_text("Oh.")
    assert run_segment("It rained.").stdout == "[Oh.]\n"


@pytest.mark.parametrize(
    "name",
    [
        "notes",
        "notes.txt",
        "annual report.docx",
        "meeting notes",
        "meeting notes.",
        "drafts/my notes",
        "~/my notes",
        "",
    ],
)
def test_mistyped_file_name_is_an_error(name):
    result = run_segment(name)
    assert (result.exit_code, result.stdout) == (2, "")


def test_text_beside_a_file_is_an_error():
    result = run_segment("meeting notes.txt", "Another draft")
    assert result.exit_code == 2 and "Another draft: No such file" in result.stderr


def test_html_output_has_a_row_for_each_sentence_and_escapes_text():
    Path("a&b.txt").write_text("<script>alert(1)</script>")
    assert run_segment("meeting notes.txt", "a&b.txt", "--from", "text", "-o", "out.html").exit_code == 0
    page = Path("out.html").read_text("utf-8")
    first, *others = extract_sentences(page)
    assert first == ["She left", "because it rained."]
    assert "".join(text for row in others for text in row) == "<script>alert(1)</script>"
    assert [heading.text for heading in html.fromstring(page).iter("h2")] == ["meeting notes.txt", "a&b.txt"]


def test_python_result_is_a_list_with_html_views():
    edus, batch = edusim.segment(f"{SENTENCE} Oh."), edusim.segment([SENTENCE, ""])
    assert isinstance(edus, list) and repr(edus) == repr(list(edus)) and pickle.loads(pickle.dumps(edus)) == edus
    expected = [["She left", "because it rained."], ["Oh."]]
    assert extract_sentences(edus._repr_html_()) == extract_sentences(edus.to_html()) == expected
    assert extract_sentences(batch._repr_html_()) == [expected[0], []]
    assert extract_sentences(batch[0]._repr_html_()) == expected[:1]


def test_notebook_view_is_truncated_with_a_notice_but_page_is_complete(monkeypatch):
    monkeypatch.setattr(segments, "MAX_NOTEBOOK_EDUS", 3)
    batch = edusim.segment([SENTENCE] * 4)
    assert list(map(len, extract_sentences(batch._repr_html_()))) == [2, 1]
    assert "EDUs not shown: 5." in batch._repr_html_()
    assert list(map(len, extract_sentences(batch.to_html()))) == [2] * 4
