import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from edusim.cli.app import command_group
from edusim.errors import InputError
from edusim.io.command_inputs import read_segment_source, read_text_list
from edusim.io.text_lists import TextListOptions
from tests.io.documents.builders import create_pdf, create_run, create_word, draw_lines

TEXTS = ["It rained.", "We left."]
DOCUMENTS = {
    "a.pdf": (create_pdf(*map(draw_lines, TEXTS)), ["page 1", "page 2"]),
    "a.docx": (create_word("".join(f"<w:p>{create_run(text)}</w:p>" for text in TEXTS)), ["block 1", "block 2"]),
    "a.html": (b"<!doctype html>\n<p>It <b>rained</b>.\n<script>go()</script><p>We left.", [2, 3]),
}


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_command(command_line, stdin=None):
    return CliRunner().invoke(command_group, command_line, stdin, catch_exceptions=False)


@pytest.mark.parametrize("name", DOCUMENTS)
def test_documents_are_read_by_their_text_whatever_their_extension(name):
    content, expected_ids = DOCUMENTS[name]
    for path in (name, "download"):
        Path(path).write_bytes(content)
        text_list = read_text_list(path, TextListOptions())
        assert (text_list.texts, text_list.ids) == (TEXTS, expected_ids)
        [document] = read_segment_source(path, None, TextListOptions(), has_lines=False).documents
        assert document.text.strip() == "\n\n".join(TEXTS)


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_document_that_cannot_be_rewritten_is_not_deduplicated(name):
    Path(name).write_bytes(DOCUMENTS[name][0])
    assert "--deduplicated cannot rewrite" in run_command(f"mine {name} --deduplicated copy-{name}").stderr
    assert not Path(f"copy-{name}").exists()


@pytest.mark.parametrize(
    "command_line", ["segment --from edus", "mine - --column 1", "similarity -", "dialogue markers -"]
)
def test_the_source_of_a_pdf_is_never_read_as_text(command_line):
    result = run_command(command_line, DOCUMENTS["a.pdf"][0])
    assert (result.exit_code, "pdf" in result.stderr.lower()) == (2, True)


@pytest.mark.parametrize("command_line", ["segment", "mine -"])
def test_an_unreadable_page_is_reported_once(command_line, caplog):
    result = run_command(command_line, create_pdf(draw_lines("It rained."), "xcorrupt"))
    assert (result.exit_code, (result.stderr + caplog.text).count("cannot read page 2")) == (0, 1)


def test_markdown_keeps_its_structure_and_bytes_when_deduplicated():
    duplicates = ["- We left.\r\n", "We *left*.\r\n", "It\r\nrained.\r\n"]
    template = (
        "# We left.\r\n\r\n- We left.\r\n{}- We left.\r\n  - It rained.\r\n\r\n{}\r\n"
        "| We left. |\r\n|---|\r\n\r\n```\r\nWe left.\r\n```\r\n{}\r\n<!-- café -->"
    )
    Path("a.md").write_bytes(template.format(*duplicates).encode("cp1252"))
    result = run_command("mine a.md --deduplicated copy.md")
    assert [line.split("\t")[:2] for line in result.stdout.splitlines()[1:3]] == [["3", "4"], ["3", "8"]]
    assert Path("copy.md").read_bytes() == template.format("", "", "").encode("cp1252")


def test_markdown_is_not_written_if_other_blocks_would_change():
    Path("a.md").write_text("- Go.\n\n    It rained.\n")
    with pytest.raises(InputError, match="would change the blocks"):
        read_text_list("a.md", TextListOptions(), is_deduplicated=True).write_without_rows({0}, "copy.md")
    assert not Path("copy.md").exists()


def test_mine_reports_json_keys_and_writes_json():
    Path("a.json").write_text('{"save": "Save it.", "keep": "Save it.", "quit": "Quit"}')
    assert "Use the extension .json" in run_command("mine a.json --deduplicated copy.csv").stderr
    assert run_command("mine a.json --deduplicated copy.json").stdout.splitlines()[1].startswith("save\tkeep\t")
    assert Path("copy.json").read_text() == '{"save": "Save it.", "quit": "Quit"}\n'


def test_deduplication_keeps_paragraphs_that_differ_in_a_link_or_code():
    Path("a.md").write_text("See [docs](a.html).\n\nSee [docs](b.html).\n\nCall `Foo` now.\n\nCall `foo` now.\n")
    run_command("mine a.md --deduplicated copy.md")
    assert Path("copy.md").read_text() == Path("a.md").read_text()


@pytest.mark.parametrize("options", ["", "--lines"])
@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "---\ntitle: x\n---\n\nIt is ~~not~~ free.\n\n~~It costs five.~~\n<!-- A note.\n\nMore. -->\nWe left.\n",
            ["It is ~~not~~ free.", "We left."],
        ),
        ("~~It costs five.~~\n", []),
    ],
)
def test_segment_skips_unasserted_markdown_and_keeps_offsets(source, expected, options):
    Path("a.md").write_text(source)
    edus = json.loads(run_command(f"segment a.md --format json {options}").stdout)
    assert [edu["text"] for edu in edus] == [source[edu["start"] : edu["end"]] for edu in edus] == expected


@pytest.mark.parametrize("indent", [None, 2])
def test_json_array_with_the_extension_jsonl_is_a_list(indent):
    Path("a.jsonl").write_text(json.dumps(TEXTS, indent=indent))
    documents = read_segment_source("a.jsonl", None, TextListOptions(), has_lines=False).documents
    assert [document.text for document in documents] == read_text_list("a.jsonl", TextListOptions()).texts == TEXTS


@pytest.mark.parametrize("command", ["segment", "mine"])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('```json\n["Go."]\n```\n', "line 1: JSON cannot contain a Markdown code fence"),
        ('// Texts\n["Go."]\n', "line 1: JSON cannot contain a comment"),
        ('[\n"Go.", /* first */\n"Stay."\n]', "line 2: JSON cannot contain a comment"),
        ('[\n"Go."\n]\n# end\n', "line 4: JSON cannot contain a comment"),
        ('Here it is:\n["Go."]\n', "line 1: invalid JSON"),
        ('["Go."]\n["Stay."]\n', "this JSON is not a list of texts"),
    ],
)
def test_invalid_json_error_names_the_cause(command, content, message):
    Path("a.json").write_text(content)
    assert message in run_command(f"{command} a.json").stderr
