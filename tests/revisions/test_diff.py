"""The kinds, spans and locations of the edits that `edusim.diff` returns."""

import json
import re
from pathlib import Path

import pytest

import edusim
from tests.io.documents.builders import create_pdf, create_run, create_word, draw_lines

FERRY = "The ferry leaves the harbour at seven. Tickets cost 40 euros. Children travel with an adult."
LUGGAGE = "Each passenger may bring two suitcases. Bicycles go on the lower deck. Dogs stay on a lead."
WEATHER = "Storms can delay a crossing. The captain decides whether to sail. We announce delays by email."
REFUNDS = "Refunds take ten working days. Vouchers never expire."
LICENCES = Path("/usr/share/common-licenses")


def join_paragraphs(*paragraphs):
    return "\n\n".join(paragraphs) + "\n"


def list_edits(old, new, **keywords):
    edits = edusim.diff(old, new, **keywords).edits
    return [(edit.kind, edit.old and edit.old.text, edit.new and edit.new.text) for edit in edits]


def list_kinds(old, new, **keywords):
    return [kind for kind, _, _ in list_edits(old, new, **keywords)]


def test_edits_have_a_kind_and_a_location_in_document_order():
    old = join_paragraphs("# Terms", "## Fares", FERRY, REFUNDS, "## On board", LUGGAGE)
    luggage = LUGGAGE.replace("two suitcases", "*two* suitcases").replace("Dogs stay on a lead", "Dogs stay on a leash")
    new = join_paragraphs("# Terms", "## Fares", FERRY.replace("40", "45"), "## On board", luggage, WEATHER)
    result = edusim.diff(old, new)
    assert [edit.kind for edit in result.edits] == ["changed", "removed", "cosmetic", "reworded", "added"]
    changed, removed, *_, added = result.edits
    assert (changed.old.text, changed.new.text) == ("Tickets cost 40 euros.", "Tickets cost 45 euros.")
    assert [(item.kind, old[item.a.start :][:2], new[item.b.start :][:2]) for item in changed.differences] == [
        ("number", "40", "45")
    ]
    assert [(change.old.text, change.new.text) for change in changed.word_diff] == [("40", "45")]
    assert (changed.new_location.headings, changed.new_location.line) == (("Terms", "Fares"), 5)
    assert (removed.old.text, removed.new, removed.old_location.line) == (REFUNDS, None, 7)
    assert (added.old, added.new.text, added.new_location.headings) == (None, WEATHER, ("Terms", "On board"))
    assert repr(result) == "<Diff: 5 edits: 3 change the meaning>"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (FERRY, FERRY.replace(" the ", "\nthe  ")),
        (FERRY, FERRY.replace(". ", ".\n\n")),
        ('It\'s called "home" -- really...', "It’s called “home”—really…"),
        ("# Terms\n\nA well-known *rule* applies.", "Terms\n=====\n\nA well-\nknown __rule__ applies."),
        ("# Kit\n\n- a rope\n- a map", "# Kit\n\n1. a rope\n2. a map"),
        ("(a) Pay the rent.\n(b) Lock the door.", "(i) Pay the rent.\n(ii) Lock the door."),
        ("+++\ntitle = 'One'\n+++\nTerms", "+++\ntitle = 'Two'\n+++\nTerms"),
        ("---\ntitle: One\n---\n# Terms", "---\ntitle: Two\n---\n# Terms"),
        (f"{FERRY}\n\n<!-- check this -->\n\n{LUGGAGE}", f"{FERRY}\n\n{LUGGAGE}"),
        ("See [it](https://a.example).", "See [it][1].\n\n[1]: https://a.example"),
        ("```\nls -l\n```", "~~~sh\nls -l\n~~~"),
        ("|a|b|\n|--|--|\n|1|2|", "| a | b |\n| --- | --- |\n| 1 | 2 |"),
    ],
)
def test_a_cosmetic_edit_needs_no_model(old, new):
    assert set(list_kinds(old, new, model="missing-model")) == {"cosmetic"}


def test_line_ends_are_no_edit():
    text = join_paragraphs("# Terms", FERRY.replace(" the ", "\nthe "), "```\nls\npwd\n```")
    assert list_edits(text, text.replace("\n", "\r\n")) == []


def test_a_reference_that_follows_a_renumbered_section_is_cosmetic():
    old = join_paragraphs("# 1. Fares", "Section 2 covers luggage.", "# 2. Luggage", LUGGAGE)
    new = join_paragraphs("# 1. Fares", "Section 3 covers luggage.", "# 2. Weather", WEATHER, "# 3. Luggage", LUGGAGE)
    assert list_kinds(old, new) == ["cosmetic", "added", "cosmetic"]
    assert list_kinds(old, old.replace("Section 2", "Section 1")) == ["changed"]


@pytest.mark.parametrize(
    ("old", "new", "difference_kind"),
    [
        ("See [the terms](https://a.example/1).", "See [the terms](https://a.example/2).", "link"),
        ("# Logo\n\n![](a.png)", "# Logo\n\n![](b.png)", "link"),
        ("Run `rm -r tmp` now.", "Run `rm -r  tmp` now.", "literal"),
        ("```\nif a:\n    b()\nc()\n```", "```\nif a:\n    b()\n    c()\n```", "literal"),
        ("```\ncd /\nmake all\n```", "```\ncd /\nninja -C build --verbose install\n```", "literal"),
        ("```\nsave()\nquit()\n```", "```\nquit()\nsave()\n```", "order"),
        ("|who|read|write|\n|--|--|--|\n|Ann|x||", "|who|read|write|\n|--|--|--|\n|Ann||x|", "order"),
        ("18. That is the age limit.", "21. That is the age limit.", "number"),
        ("- 2.5 GB\n- 2.6 GB", "- 2.5 GB\n- 2.4 GB", "number"),
        ("Le locataire doit payer le loyer.", "Il faut que le loyer soit payé par celui qui loue.", "language"),
    ],
)
def test_an_exact_difference_is_a_change(old, new, difference_kind):
    [edit] = [edit for edit in edusim.diff(old, new).edits if edit.kind != "cosmetic"]
    assert (edit.kind, edit.probability, edit.differences[0].kind) == ("changed", 0, difference_kind)


def test_a_split_sentence_is_one_rewording():
    old = "The ferry leaves at seven, and the bus leaves at nine."
    new = "The ferry leaves at seven. The bus leaves at nine."
    assert list_edits(f"{REFUNDS} {old}", f"{REFUNDS} {new}") == [("reworded", old, new)]


def test_a_sentence_added_next_to_an_edit_is_its_own_edit():
    new = FERRY.replace("40 euros.", "45 euros. Smoking is banned.")
    assert list_edits(FERRY, new)[1:] == [("added", None, "Smoking is banned.")]


def test_an_unrelated_passage_is_a_removal_and_an_addition():
    old, new = (join_paragraphs(FERRY, middle, REFUNDS) for middle in (LUGGAGE, WEATHER))
    assert list_edits(old, new) == [("removed", LUGGAGE, None), ("added", None, WEATHER)]


@pytest.mark.parametrize(
    ("moved", "kind"),
    [(FERRY, "moved"), (FERRY.replace("harbour", "harbor"), "moved"), (FERRY.replace("40", "45"), "changed")],
)
def test_a_moved_paragraph_is_one_edit_and_its_edits_are_classified(moved, kind):
    old, new = join_paragraphs(FERRY, LUGGAGE, WEATHER, REFUNDS), join_paragraphs(LUGGAGE, WEATHER, REFUNDS, moved)
    [edit] = edusim.diff(old, new).edits
    assert (edit.kind, edit.is_moved, edit.old.text, edit.new.text) == (kind, True, FERRY, moved)


@pytest.mark.parametrize(
    ("template", "text_format", "has_change"),
    [
        ("1. {}\n2. {}\n3. Close the lid.", "text", True),
        ("1. {}\n1. {}\n1. Close the lid.", "markdown", True),
        ("{} {} Then close the lid.", "text", True),
        ("- {}\n- {}\n- Close the lid.", "markdown", False),
    ],
)
def test_reordered_steps_are_a_change(template, text_format, has_change):
    steps = "Unplug the machine.", "Remove the filter."
    result = edusim.diff(template.format(*steps), template.format(*steps[::-1]), text_format=text_format)
    assert result.has_meaning_change == has_change
    assert sum(edit.is_moved for edit in result.edits) == 1


def test_values_exchanged_between_sections_are_changes_and_not_moves():
    template = join_paragraphs("# Adults", "The fare is {} euros.", "# Children", "The fare is {} euros.")
    assert list_kinds(template.format(40, 10), template.format(10, 40)) == ["changed", "changed"]


def test_a_footnote_marker_that_moves_to_another_paragraph_is_a_change():
    template = join_paragraphs(FERRY + "{}", LUGGAGE + "{}", "[^1]: Not in winter.")
    assert (
        list_kinds(template.format("[^1]", ""), template.format("", "[^1]"), text_format="markdown") == ["changed"] * 2
    )


def test_exchanged_headings_are_a_change():
    template = join_paragraphs("# {}", LUGGAGE, "# {}", WEATHER)
    assert edusim.diff(template.format("Allowed", "Banned"), template.format("Banned", "Allowed")).has_meaning_change


def test_an_empty_side_is_one_addition_or_removal():
    text = f"---\ntitle: Terms\n---\n\n{FERRY}\n\n# Luggage\n\n{LUGGAGE}\n\n<!-- end -->"
    assert list_edits("", text) == [("added", None, text)]
    assert list_edits(text, " \n") == [("removed", text, None)]
    assert list_edits("", "") == []


def test_an_edit_near_the_threshold_is_uncertain():
    old, new = "She left because it rained.", "As it was raining, she went away."
    [edit] = edusim.diff(old, new, threshold=0.01).edits
    [borderline] = edusim.diff(old, new, threshold=edit.probability).edits
    assert (edit.kind, edit.is_uncertain) == ("reworded", False)
    assert (borderline.kind, borderline.is_uncertain) == ("changed", True)


def test_word_and_pdf_are_compared_with_pages(tmp_path):
    word, pdf = tmp_path / "terms.docx", tmp_path / "terms.pdf"
    word.write_bytes(create_word("".join(f"<w:p>{create_run(text)}</w:p>" for text in (REFUNDS, FERRY))))
    pdf.write_bytes(create_pdf(draw_lines(REFUNDS), draw_lines(FERRY[:28], FERRY[29:].replace("40", "45"))))
    [edit] = edusim.diff(word, pdf).edits
    assert (edit.kind, edit.old_location.line, edit.new_location.page) == ("changed", None, 2)


def test_alt_text_that_word_lacks_is_cosmetic(tmp_path):
    (tmp_path / "a.md").write_text(join_paragraphs(FERRY, "![The route](map.png)"))
    (tmp_path / "a.docx").write_bytes(create_word(f"<w:p>{create_run(FERRY)}</w:p>"))
    assert list_edits(tmp_path / "a.md", tmp_path / "a.docx") == [("cosmetic", "![The route](map.png)", None)]


def test_json_keys_are_the_attribute_names():
    result = edusim.diff("See [it](https://a.example/1).", "See [it](https://a.example/2).")

    def assert_matches(data, value):
        if isinstance(data, dict):
            for key, item in data.items():
                assert_matches(item, getattr(value, key))
        elif isinstance(data, list):
            for pair in zip(data, value, strict=True):
                assert_matches(*pair)
        else:
            assert data == value

    data = json.loads(json.dumps(result.to_dict()))
    assert_matches(data, result)
    assert data["edits"][0]["differences"][0]["b"]["link"] == "https://a.example/2"


@pytest.mark.parametrize(
    ("keywords", "message"),
    [({"old": None}, "old has type NoneType"), ({"text_format": "rtf"}, "'rtf'"), ({"threshold": 2}, "threshold")],
)
def test_an_invalid_argument_is_named(keywords, message):
    with pytest.raises(edusim.InputError, match=re.escape(message)):
        edusim.diff(**{"old": "A.", "new": "B."} | keywords)


@pytest.mark.skipif(not (LICENCES / "GFDL-1.2").exists(), reason="needs Debian's licence texts")
def test_new_sections_of_a_licence_are_whole_additions():
    edits = edusim.diff(LICENCES / "GFDL-1.2", LICENCES / "GFDL-1.3").edits
    added = [" ".join(edit.new.text.split()) for edit in edits if edit.kind == "added"]
    assert any(re.fullmatch(r"However, if you cease .* any rights to use it\.", text) for text in added)
    assert any(re.fullmatch(r"11\. RELICENSING .* eligible for relicensing\.", text) for text in added)
