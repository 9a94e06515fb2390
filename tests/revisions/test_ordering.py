"""Which moves change the meaning."""

import pytest

from tests.revisions.test_diff import FERRY, LUGGAGE, REFUNDS, WEATHER, join_paragraphs, list_edits, list_kinds


@pytest.mark.parametrize("text_format", ["text", "markdown"])
@pytest.mark.parametrize(
    "template",
    [
        "You may:\n\n- copy it\n{}- print it\n\nYou may not:\n\n- rent it\n{}- alter it",
        "You may:\n- copy it\n{}\nYou may not:\n{}- rent it\n- alter it",
        "- Allowed\n  - copy it\n  {}\n- Banned\n  {}\n  - rent it",
    ],
)
def test_an_item_that_moves_to_another_parent_is_a_change(template, text_format):
    item = "- sell the files\n"
    kinds = list_kinds(template.format(item, ""), template.format("", item), text_format=text_format)
    assert set(kinds) - {"cosmetic"} == {"changed"}


def test_a_row_that_moves_to_another_table_is_a_change():
    template = "|Allowed|\n|--|\n|cats|\n{}\n|Banned|\n|--|\n|rats|\n|mice|\n{}"
    assert list_kinds(template.format("|dogs|\n", ""), template.format("", "|dogs|\n")) == ["changed"]


@pytest.mark.parametrize("template", ["{}\n\n{}", "To start:\n\n{}\n\nTo erase everything:\n\n{}"])
def test_exchanged_code_blocks_are_a_change(template):
    blocks = "```\nservice up\n```", "```\nrm -rf data\n```"
    assert set(list_kinds(template.format(*blocks), template.format(*blocks[::-1]))) == {"changed"}


def test_reordered_steps_with_paragraphs_between_them_are_a_change():
    steps = f"Check the timetable.\n\n{FERRY}", f"Pack your bags.\n\n{LUGGAGE}"
    template = "1. {}\n\n2. {}\n\n3. Go on board."
    assert "changed" in list_kinds(template.format(*steps), template.format(*steps[::-1]))


@pytest.mark.parametrize(
    "template",
    [
        "# Kit\n\n1. Gather:\n   - {}\n   - {}\n   - some soap\n2. Clean it.",
        "# Kit\n\nGather:\n\n- {}\n- {}\n- some soap",
        "|Kit|\n|--|\n|{}|\n|{}|\n|some soap|",
    ],
)
def test_items_reordered_under_one_parent_are_moved(template):
    items = "a brush", "the cloth"
    assert list_kinds(template.format(*items), template.format(*items[::-1])) == ["moved"]


def test_a_list_that_moves_with_its_introduction_is_moved():
    block = "You may:\n\n- copy it\n- print it"
    old, new = join_paragraphs("# Terms", block, FERRY, LUGGAGE), join_paragraphs("# Terms", FERRY, LUGGAGE, block)
    assert set(list_kinds(old, new)) == {"moved"}


@pytest.mark.parametrize(
    ("sentence", "kind"), [("The next ferry has a first class.", "moved"), ("Next, show your passport.", "changed")]
)
def test_an_ordinal_orders_sentences_only_as_an_adverb(sentence, kind):
    old, new = join_paragraphs(f"{FERRY} {sentence}", LUGGAGE), join_paragraphs(FERRY, f"{LUGGAGE} {sentence}")
    assert list_kinds(old, new) == [kind]


def test_each_copy_of_a_repeated_paragraph_can_move():
    note = "Fees apply to everyone."
    old = join_paragraphs(note, FERRY, LUGGAGE, note, WEATHER, REFUNDS)
    new = join_paragraphs(FERRY, note, LUGGAGE, WEATHER, note, REFUNDS)
    assert list_edits(old, new) == [("moved", note, note)] * 2
