import json
import re

import pytest
from click.testing import CliRunner

from edusim.cli.app import command_group
from tests.io.documents.builders import create_pdf, create_run, create_word, draw_lines

MANUAL = """# Backups

The job runs **every night**. It keeps ten copies. See [the guide](docs/guide.md) or [the FAQ](faq.md).

1. Run ``tar `pwd` -c`` first:

    ~~~sh
    if ok; then
        save
    fi
    ~~~

| Plan | Free | Pro |
|---|---|---|
| Restore | | daily |
"""
PROSE = {
    "a.txt": "Backups\n\nThe job runs every\nnight. It keeps ten copies.",
    "a.md": "Backups\n===\nThe job runs _every night_. It keeps [ten](x.md) copies.",
    "a.html": "<title>Site</title><h1>Backups</h1><p>The job runs <b>every night</b>.<p>It keeps ten copies.",
    "a.docx": create_word(
        f"<w:p>{create_run('Backups')}</w:p><w:p>{create_run('The job runs every night. It keeps ten copies.')}</w:p>"
    ),
    "a.pdf": create_pdf(draw_lines("Backups", "The job runs"), draw_lines("every night. It keeps ten copies.")),
}


@pytest.fixture
def compare_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run_compare(files, *options):
        contents = {name: data.encode() if isinstance(data, str) else data for name, data in files.items()}
        for name in contents.keys() - {"-"}:
            (tmp_path / name).write_bytes(contents[name])
        arguments = ["compare", "--check", "--files", *options, *files]
        return CliRunner().invoke(command_group, arguments, input=contents.get("-"), catch_exceptions=False)

    return run_compare


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("        save", "    save", 9),
        ("    fi\n", "    fi\n    exit\n", 11),
        ("`pwd` -c", "`pwd`  -c", 5),
        ("It keeps ten copies.", "~~It keeps ten copies.~~", 3),
        ("It keeps ten copies.", "<!-- It keeps ten copies. -->", 3),
        ("| | daily |", "| daily | |", 15),
        ("docs/guide.md", "docs/other.md", 3),
        ("[the FAQ](faq.md)", "the FAQ", 3),
        ("(docs/guide.md) or [the FAQ](faq.md)", "(faq.md) or [the FAQ](docs/guide.md)", 3),
    ],
)
def test_meaning_change_fails_check_and_reports_line_number(compare_files, old, new, line):
    result = compare_files({"a.md": MANUAL, "b.md": MANUAL.replace(old, new)})
    assert (result.exit_code, bool(re.search(rf"\.md, line {line}\b", result.stdout))) == (1, True)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("**every night**", "every *night*"),
        ("It keeps", "<!-- check this --> It keeps"),
        ("# Backups", "---\ntitle: x\n---\n<!-- draft -->\n\nBackups\n======="),
        ("| Restore | | daily |", "|Restore||   daily|"),
        ("~~~", "````"),
        ("(faq.md).", "[1].\n\n[1]: faq.md"),
        ("It keeps ten", "It keeps\n10"),
    ],
)
def test_markup_edit_passes(compare_files, old, new):
    assert compare_files({"a.md": MANUAL, "-": MANUAL.replace(old, new)}).exit_code == 0


@pytest.mark.parametrize("name", PROSE)
def test_same_prose_in_another_format_passes(compare_files, name):
    assert compare_files({"b.md": PROSE["a.md"], name: PROSE[name]}).exit_code == 0
    assert compare_files({"b.md": PROSE["a.md"].replace("[ten]", "[two]"), name: PROSE[name]}).exit_code == 1


@pytest.mark.parametrize("name", ["a.pdf", "a.docx"])
def test_standard_input_is_recognized_by_content(compare_files, name):
    assert compare_files({"-": PROSE[name], "a.txt": PROSE["a.txt"]}).exit_code == 0


def test_json_offsets_refer_to_the_markdown_source(compare_files):
    edited = MANUAL.replace("ten", "**two**")
    result = json.loads(compare_files({"a.md": MANUAL, "b.md": edited}, "--json").stdout)
    assert (result["a"], result["b"]) == (MANUAL, edited)
    assert result["differences"][0]["b"]["start"] == edited.index("two")
    spans = [link["b"] for link in result["alignment"] if link["b"]]
    assert [span["text"] for span in spans] == [edited[span["start"] : span["end"]] for span in spans]


def test_output_shows_link_targets_indentation_and_columns(compare_files):
    edited = MANUAL.replace("faq.md", "help.md").replace("        save", "      save")
    output = compare_files({"a.md": MANUAL, "b.md": edited.replace("| | daily |", "| daily | |")}).stdout
    assert all(text in output for text in ("help.md", "····save", "column 3"))


def test_unreadable_page_exits_with_status_2(compare_files):
    data = create_pdf(draw_lines("The job runs."), "xcorrupt")
    result = compare_files({"a.pdf": data, "b.pdf": data}, "--json")
    assert (result.exit_code, json.loads(result.stdout)["is_paraphrase"]) == (2, False)
    assert "a.pdf: cannot read page 2" in result.stderr


def create_document_with_notes(suffix, text, notes=("Members only.", "Sundays only.")):
    """`text` has Markdown's markers, such as [^0] for the first of `notes`."""
    if suffix == "md":
        return text + "".join(f"\n\n[^{index}]: {note}" for index, note in enumerate(notes))
    runs = [
        f'<w:r><w:footnoteReference w:id="{fragment}"/></w:r>' if fragment.isdigit() else create_run(fragment)
        for fragment in re.split(r"\[\^(\d)\]", text)
    ]
    footnotes = (
        f'<w:footnote w:id="{index}"><w:p>{create_run(note)}</w:p></w:footnote>' for index, note in enumerate(notes)
    )
    return create_word(f"<w:p>{''.join(runs)}</w:p>", footnotes="".join(footnotes))


@pytest.mark.parametrize("suffix", ["md", "docx"])
@pytest.mark.parametrize(
    ("edited", "expected_status"),
    [
        ("Parking is free.[^1] Entry costs ten euros.[^0] Dogs are welcome.", 1),
        ("Parking is free.[^0] Entry costs ten euros. Dogs are welcome.[^1]", 1),
        ("Parking is free.[^0] Entry costs 10 euros. Dogs are welcome.[^1]", 1),
        ("Parking[^0] is free. Entry costs ten euros[^1]. Dogs are welcome.", 0),
        ("Parking is free.[^0] Entry costs 10 euros.[^1] Dogs are welcome.", 0),
    ],
)
def test_footnote_marker_must_stay_in_its_sentence(compare_files, suffix, edited, expected_status):
    texts = {"a": "Parking is free.[^0] Entry costs ten euros.[^1] Dogs are welcome.", "b": edited}
    result = compare_files({f"{name}.{suffix}": create_document_with_notes(suffix, texts[name]) for name in texts})
    assert (result.exit_code, "order" in result.stdout) == (expected_status, bool(expected_status))


@pytest.mark.parametrize(
    ("old", "new", "expected_status"),
    [
        ("logo.1a2b.png", "logo.9f8e.png", 0),
        ('<a href="a.html">the guide</a>', "the guide", 0),
        ("the index", '<a href="b.html">the index</a>', 0),
        ('<a href="a.html">the guide</a> or the index', 'the guide or <a href="b.html">the index</a>', 0),
        ("a.html", "b.html", 1),
        ('a.html">the guide', 'b.html">this guide', 1),
        ("#top", "#end", 1),
        ("index.html", "shop.html", 1),
    ],
)
def test_html_is_compared_by_its_text_and_link_targets(compare_files, old, new, expected_status):
    page = (
        '<p><a href="index.html"><img src="logo.1a2b.png"></a>'
        '<p>Read <a href="a.html">the guide</a> or the index. Go <a href="#top">back</a>.'
    )
    assert compare_files({"a.html": page, "b.html": page.replace(old, new)}).exit_code == expected_status


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("b.md", "~~The fee is waived.~~"),
        ("b.html", "<p><del>The fee is waived.</del>"),
        ("b.docx", create_word(f"<w:p>{create_run('The fee is waived.', '<w:strike/>')}</w:p>")),
    ],
    ids=["markdown", "html", "word"],
)
def test_entirely_struck_out_file_is_a_deletion(compare_files, name, content):
    result = compare_files({"a.md": "The fee is waived.", name: content}, "--json")
    [difference] = json.loads(result.stdout)["differences"]
    assert (result.exit_code, difference["a"]["text"], difference["b"]) == (1, "The fee is waived.", None)
    assert json.loads(result.stdout)["relation"] == "a_entails_b"
    result = compare_files({name: content, "a.md": "The fee is waived."}, "--html", "report.html")
    assert (result.exit_code, "The fee is waived." in result.stdout) == (1, True)


@pytest.mark.parametrize(("a", "b"), [("It rained.", " \n"), ("~~It rained.~~", "<!-- note -->")])
def test_blank_file_or_two_files_without_text_are_an_error(compare_files, a, b):
    result = compare_files({"a.md": a, "b.md": b})
    assert (result.exit_code, "contains no text" in result.stderr) == (2, True)


@pytest.mark.parametrize(("row", "expected_status"), [("Flow rate 4 9", 0), ("Flow rate 9 4", 1), ("Flow rate 4", 1)])
def test_table_matches_its_lines_in_a_pdf_beside_a_rewording(compare_files, row, expected_status):
    markdown = "The shop closes at six.\n\n|Item|Low|High|\n|-|-|-|\n|Pressure|12|30|\n|Flow rate|4|9|"
    page = draw_lines("The store shuts at six.") + draw_lines("Item Low High", "Pressure 12 30", row, y=650)
    assert compare_files({"a.md": markdown, "b.pdf": create_pdf(page)}).exit_code == expected_status
