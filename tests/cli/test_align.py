import csv
import json
import re
import shutil
import textwrap
from pathlib import Path

import docx
import lxml.html
import pytest
from click.testing import CliRunner

from edusim.cli.app import command_group
from tests.io.documents.builders import create_pdf, draw_lines
from tests.passages.samples import ARTICLES, ORIGINAL, REWORDED, insert_passage
from tests.reports.browser import run_in_frame


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_command(command_line, stdin=None):
    return CliRunner().invoke(command_group, command_line.split(), input=stdin)


@pytest.fixture
def class_directory():
    """Ann and Bo share an article, Ann copies the book, and Cy quotes it."""
    Path("class").mkdir()
    Path("book.txt").write_text(f"Chapter 1\n\n{ORIGINAL}", "utf-8")
    Path("class/ann.txt").write_text(f"Ann Archer\n\n{ARTICLES[0]}\n\n{ORIGINAL}", "utf-8")
    Path("class/bo.txt").write_text(f"Bo Baker\n\n{ARTICLES[0]}", "utf-8")
    Path("class/cy.txt").write_text(f"“{ORIGINAL}”\n\n{ARTICLES[1]}", "utf-8")


@pytest.fixture
def essays():
    Path("a.txt").write_text(insert_passage(0, f"{REWORDED} <script>alert(1)</script> \x1b[2J"))
    Path("<b>.txt").write_text(f"{ARTICLES[3]}\n\n{insert_passage(1, ORIGINAL)}")


def test_each_format_is_read_and_unreadable_files_are_skipped():
    Path("in").mkdir()
    lines = ORIGINAL.replace("harbour", "har-\nbour").replace(". ", ".\n").split("\n")
    files = {
        "a.md": insert_passage(0, ORIGINAL).encode("utf-16"),
        "b.PDF": create_pdf(draw_lines(*lines), ""),
        "scan.pdf": create_pdf(""),
        "empty.txt": b"",
    }
    for name, content in (
        files | {"truncated.pdf": b"%PDF", "truncated.docx": b"PK", "photo": bytes(range(256)), ".x": b""}
    ).items():
        Path("in", name).write_bytes(content)
    word_document = docx.Document()
    word_document.add_table(1, 1).cell(0, 0).text = ORIGINAL
    word_document.save("in/c.docx")
    result = run_command("align in in/a.md --json")
    report = json.loads(result.stdout)
    assert (result.exit_code, len(report["pairs"]), len(report["passed_over"])) == (2, 3, 5)
    assert [summary["words"] for summary in report["documents"][:2]] == [len(ORIGINAL.split())] * 2
    assert all(message in result.stderr for message in ("b.PDF: no text on page 2", "probably a scan", "5 of 8"))


@pytest.mark.parametrize(
    ("command_line", "message"),
    [
        ("align a.txt ./a.txt", "nothing to compare"),
        ("align a.txt missing.txt", "no such file"),
        ("align . --html ./a.txt", "is an input"),
        ("align . --json --html -", "cannot both"),
        ("align . --csv a.txt", "is an input"),
        ("align . --csv out --html out", "another output"),
        ("align . --csv - --json", "cannot share standard output"),
        ("align . --sources-only", "Add --sources"),
        ("align . --sources none", "contains no document"),
    ],
)
def test_invalid_command_fails_without_changing_its_input(essays, command_line, message):
    Path("none").mkdir()
    original_bytes = Path("a.txt").read_bytes()
    result = run_command(command_line)
    assert (result.exit_code, message in result.stderr, Path("a.txt").read_bytes()) == (2, True, original_bytes)


def test_report_escapes_markup(essays):
    assert "1 reworded" in run_command("align . --html page.html").stdout
    page = Path("page.html").read_text()
    assert "&lt;script&gt;alert" in page and "&lt;b&gt;.txt" in page and "\x1b" not in page
    assert sorted(re.findall(r'<mark class="reworded" [^>]*>([^<]*)', page)) == [ORIGINAL, REWORDED]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_report_sorts_its_table_and_scrolls_to_a_match(class_directory):
    run_command("align class --sources book.txt --html page.html")
    script = """
        const table = page.querySelector(".documents");
        const getOrder = () => [...table.tBodies[0].rows].map(row => row.cells[0].textContent[6]).join("");
        const sortBy = column => (table.querySelectorAll("th button")[column].click(), getOrder());
        const orders = [getOrder(), sortBy(2), sortBy(0), sortBy(0), sortBy(3)];
        const [textPane, matchPane] = page.querySelector("section").querySelectorAll(".pane");
        [...textPane.querySelectorAll("mark")].at(-1).click();
        const selected = matchPane.querySelector(".selected blockquote").textContent.slice(0, 9);
        return [...orders, selected, matchPane.scrollTop > 0];"""
    assert run_in_frame(Path("page.html"), script) == "abc,cba,abc,cba,cab,The ferry,true"


def test_named_files_are_not_sources_and_reports_are_not_read():
    for name, article_index in (("ann", 0), ("bo", 1), ("cy", 2)):
        Path(name).mkdir()
        Path(name, "essay.html").write_text(f"<style>{ARTICLES[9]}</style><p>{ARTICLES[article_index]}<p>{ORIGINAL}")
    for _ in range(2):
        assert run_command("align . --html page.html --xml .detections").stdout.count("1 copied") == 3
    assert len(list(Path(".detections").iterdir())) == 3
    pairs = json.loads(run_command("align ann/essay.html --sources . --json").stdout)["pairs"]
    assert [(pair["a"], pair["b_is_source"]) for pair in pairs] == [(str(Path("ann/essay.html")), True)] * 2


def test_xml_output_scores_one_against_the_ground_truth():
    texts = {"susp/s1.txt": insert_passage(0, ORIGINAL), "src/o1.txt": ORIGINAL, "pairs": "s1.txt o1.txt\n"}
    texts["copies/s1-o1.xml"] = (
        f'<document><feature name="plagiarism" this_offset="{texts["susp/s1.txt"].index(ORIGINAL)}" '
        f'this_length="{len(ORIGINAL)}" source_offset="0" source_length="{len(ORIGINAL)}"/></document>'
    )
    for name, text in texts.items():
        Path("corpus", name).parent.mkdir(parents=True, exist_ok=True)
        Path("corpus", name).write_text(text, "utf-8-sig")
    run_command("align corpus/susp --sources corpus/src --xml detections")
    assert json.loads(run_command("evaluate-align corpus --detections detections --json").stdout)["plagdet"] == 1
    assert "copies  plagdet 1.000" in run_command("evaluate-align corpus").stdout
    assert json.loads(run_command("evaluate-align corpus --detections . --json").stdout)["plagdet"] == 0


def test_report_highlights_a_copy_inside_a_rewording():
    copied = ORIGINAL.split(". ")[1]
    first, _, last = REWORDED.split(". ")
    Path("a.txt").write_text(insert_passage(0, ORIGINAL), "utf-8")
    Path("b.txt").write_text(insert_passage(1, f"{first}. {copied}. {last}"), "utf-8")
    assert "1 reworded" in run_command("align a.txt b.txt --html page.html").stdout
    marks = re.findall(r'<mark class="(\w+)" tab[^>]*>([^<]*)', Path("page.html").read_text("utf-8"))
    assert [kind for kind, _ in marks] == ["reworded", "copied", "reworded"] * 2
    assert marks[1][1] == marks[4][1] == copied


def test_block_quotation_is_labeled_quoted_on_both_sides():
    Path("book.txt").write_text(insert_passage(0, ORIGINAL), "utf-8")
    Path("a.html").write_text(f"<p>He writes:<blockquote><blockquote><p>{ORIGINAL}</blockquote></blockquote>So.")
    word_document = docx.Document()
    word_document.add_paragraph("He writes:")
    word_document.add_paragraph(ORIGINAL, style="Quote")
    word_document.save("b.docx")
    assert run_command("align a.html b.docx --sources book.txt --html page.html").stdout.count("1 quoted") == 2
    assert lxml.html.parse("page.html").xpath("//section//mark/@class") == ["quoted"] * 6


def test_csv_separates_sources_from_peers_and_quotations_from_copies(class_directory):
    rows = list(csv.DictReader(run_command("align class --sources book.txt --csv -").stdout.splitlines()))
    nonzero_columns = {Path(row["document"]).stem: {key for key in list(row)[5:11] if float(row[key])} for row in rows}
    assert nonzero_columns == {"ann": {"source_copied", "peer_copied"}, "bo": {"peer_copied"}, "cy": {"source_quoted"}}
    assert [Path(row["closest_match"]).stem for row in rows] == ["bo", "ann", "book"]
    assert float(rows[2]["share"]) == round(len(ORIGINAL.split()) / int(rows[2]["words"]), 4)


def test_csv_escapes_a_file_name_that_is_a_formula():
    for name in ("=1+1.txt", "b.txt"):
        Path(name).write_text(ORIGINAL, "utf-8")
    assert "\n'=1+1.txt," in run_command("align =1+1.txt b.txt --csv -").stdout


def test_sources_only_skips_pairs_of_documents(class_directory):
    pairs = json.loads(run_command("align class --sources book.txt --sources-only --json").stdout)["pairs"]
    assert [pair["b"] for pair in pairs] == ["book.txt"] * 2


def test_document_page_has_no_name_of_another_document(class_directory):
    Path("class/dee.txt").touch()
    for _ in range(2):  # The second run must not read the pages of the first.
        run_command("align class --sources book.txt --document-pages class/pages")
    assert sorted(path.name for path in Path("class/pages").iterdir()) == ["ann.txt.html", "bo.txt.html", "cy.txt.html"]
    page = Path("class/pages/ann.txt.html").read_text("utf-8")
    assert all(text in page for text in ("Ann Archer", "book.txt", "Other document 1"))
    assert not [text for text in ("bo.txt", "Baker", "cy.txt", "dee.txt") if text in page]


def test_document_pages_mirror_the_input_directories():
    for name in ("ann", "bo"):
        Path("in", name).mkdir(parents=True)
        Path("in", name, "essay.txt").write_text(f"{name}. {ORIGINAL}", "utf-8")
    run_command("align in --document-pages out")
    assert "bo. " in Path("out/bo/essay.txt.html").read_text("utf-8")
    assert "bo. " not in Path("out/ann/essay.txt.html").read_text("utf-8")


def test_passages_are_located_by_line_page_or_paragraph_and_pdf_lines_are_joined():
    lines = textwrap.wrap(ORIGINAL, 60)
    lines[:1] = lines[0].replace("outer", "out-\ner").split("\n")
    Path("book.txt").write_bytes(f"Title\r\n\r\n{textwrap.fill(ORIGINAL, 100)}".encode())
    Path("a.pdf").write_bytes(create_pdf(draw_lines("Preface."), draw_lines(*lines[:3]), draw_lines(*lines[3:])))
    Path("b.html").write_text(f"<h1>Notes</h1>\n\n\n<p>{ORIGINAL}", "utf-8")
    word_document = docx.Document()
    for text in ("Notes", ORIGINAL):
        word_document.add_paragraph(text)
    word_document.save("c.docx")
    command_line = "align a.pdf b.html c.docx --sources book.txt"
    passages = {
        pair["a"]: pair["passages"][0] for pair in json.loads(run_command(f"{command_line} --json").stdout)["pairs"]
    }
    locations = {name: passage["location_a"] for name, passage in passages.items()}
    assert locations == {"a.pdf": "pages 2-3", "b.html": "line 4", "c.docx": "paragraph 2"}
    assert passages["a.pdf"]["a"]["text"] == ORIGINAL
    assert "copied, pages 2-3 and lines 3-5: The ferry" in run_command(command_line).stdout


@pytest.mark.parametrize(("markup", "expected_pair_count"), [("<!--\n{}\n-->", 0), ("{}", 1)])
def test_markdown_comment_is_not_matched(markup, expected_pair_count):
    Path("a.md").write_text(f"I keep hens.\n\n{markup.format(ORIGINAL)}\n", "utf-8")
    Path("book.txt").write_text(ORIGINAL, "utf-8")
    assert len(json.loads(run_command("align a.md book.txt --json").stdout)["pairs"]) == expected_pair_count
