"""Which numbers are labels, and which references follow them."""

import pytest

import edusim
from edusim.revisions.numbering import renumber_references
from tests.revisions.test_diff import FERRY, LUGGAGE, join_paragraphs, list_kinds


@pytest.mark.parametrize(
    ("template", "old_numbers", "new_numbers"),
    [
        ("# Kit\n\n- {} Tent\n- {} Mats\n- {} Lamps", "122", "121"),
        ("{} May is a holiday.\n\n{} May is a working day.\n\n{} May is a half day.", "123", "132"),
    ],
)
def test_a_quantity_or_a_date_is_not_a_label(template, old_numbers, new_numbers):
    assert set(list_kinds(template.format(*old_numbers), template.format(*new_numbers))) == {"changed"}


def test_headings_without_punctuation_are_renumbered():
    template = join_paragraphs("# {} Fares", FERRY, "# {} Luggage", LUGGAGE)
    old, new = template.format(1, 2), "# 1 Scope\n\n" + template.format(2, 3)
    assert list_kinds(old, new, model="missing-model") == ["added", "cosmetic", "cosmetic"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Sections 2, 3 and 1 survive.", "Sections 3, 4 and 1 survive."),
        ("See §§ 2-3 and paragraphs (a) or (b).", "See §§ 3-4 and paragraphs (b) or (c)."),
        ("Read section 2 and 3 guests enter.", "Read section 3 and 3 guests enter."),
        ("See Section 2 of this Agreement.", "See Section 3 of this Agreement."),
        ("See step 2 of the procedure.", "See step 3 of the procedure."),
        ("See Article 2(1) of the GDPR.", "See Article 2(1) of the GDPR."),
    ],
)
def test_only_references_to_this_document_are_renumbered(text, expected):
    assert renumber_references(text, {"2": "3", "3": "4", "a": "b", "b": "c"}) == expected


def test_a_numbered_title_with_a_period_is_a_heading_in_plain_text():
    old = join_paragraphs("1. Terms of Use.", FERRY, "2. Pack your bags.", LUGGAGE)
    [edit] = edusim.diff(old, old + "\nSmoking is banned.").edits
    assert edit.new_location.headings == ("1. Terms of Use.",)
