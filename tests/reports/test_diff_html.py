"""The HTML report of `diff`."""

import shutil

import pytest
from lxml import html

import edusim
from tests.reports.browser import run_in_frame

PARAGRAPHS = [f"Deck {number} is open." for number in range(8)]
OLD = "\n\n".join(["Tickets cost 40 euros.", *PARAGRAPHS, "Dogs  are free.", "The end."])
NEW = "\n\n".join(["Tickets cost 45 euros.", *PARAGRAPHS, "Dogs are free.", "The end.", "<script>alert(1)</script>"])


def test_the_page_shows_both_texts_as_text_and_folds_unchanged_paragraphs():
    result = edusim.diff(OLD, NEW)
    page = html.fromstring(result.to_html())
    for side, text in (("old", OLD), ("new", NEW)):
        assert (
            " ".join(cell.text_content() for cell in page.xpath(f"//div[@class='cell {side}']")).split() == text.split()
        )
    assert page.findtext(".//h1") == "3 edits: 2 change the meaning"
    assert page.xpath("//summary/text()") == ["7 unchanged paragraphs"]
    assert page.xpath("//mark/text()") == ["40", "45"]
    assert len(page.xpath("//script")) == 1 and "<script" not in result._repr_html_()


def test_wrapped_prose_is_reflowed_and_code_is_not():
    old = "The ferry leaves\nat seven.\n\n```\nmake\nmake test\n```"
    page = html.fromstring(edusim.diff(old, old.replace("seven", "*seven*")).to_html())
    cells = [cell.text_content() for cell in page.xpath("//div[@class='cell old']")]
    assert cells == ["The ferry leaves at seven.", "```\nmake\nmake test\n```"]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_keys_step_through_the_edits_that_the_filter_shows(tmp_path):
    (tmp_path / "page.html").write_text(edusim.diff(OLD, NEW).to_html(), "utf-8")
    script = """
        const press = (key) => {
            frames[0].dispatchEvent(new KeyboardEvent("keydown", {key}));
            return page.activeElement.classList[1];
        };
        const kinds = [..."jjjk"].map(press);
        page.querySelector("[value=cosmetic]").click();
        return [...kinds, ...[..."kj"].map(press), page.querySelector("output").value];"""
    assert run_in_frame(tmp_path / "page.html", script) == "changed,cosmetic,added,cosmetic,changed,added,2 of 2"
