import pytest
from hypothesis import given
from hypothesis import strategies as st

from edusim.alignment.sentences import MAX_WINDOW_CHARACTERS, AlignedGroup, align_sentences
from edusim.analysis import AnalyzedText, SentenceParses

SENTENCES = ["Unplug the router.", "Wait a minute.", "Press the red button firmly.", "Yes.", "---\n\n", "Why?"]
TEXTS = st.lists(st.sampled_from(SENTENCES) | st.text(max_size=12), min_size=1, max_size=40).map(" ".join)


def analyze_pair(a, b):
    return [AnalyzedText(text, SentenceParses(None)) for text in (a, b)]


def align_pair(a, b):
    return align_sentences(*analyze_pair(a, b))


def get_group_texts(a, b):
    return [(group.a and group.a.text, group.b and group.b.text) for group in align_pair(a, b)]


@given(TEXTS.filter(str.strip), TEXTS.filter(str.strip))
def test_groups_cover_both_texts_once_in_either_order(a, b):
    groups = align_pair(a, b)
    for side, text in enumerate((a, b)):
        spans = sorted((group[side] for group in groups if group[side]), key=lambda span: span.start)
        assert "".join("".join(text[span.start : span.end] for span in spans).split()) == "".join(text.split())
    if a.split() != b.split():
        assert {AlignedGroup(span_a, span_b, is_moved) for span_b, span_a, is_moved in align_pair(b, a)} == set(groups)


def test_split_sentence_is_grouped_and_added_sentence_is_unmatched():
    assert get_group_texts(
        "The hall is small, but it seats forty guests. Dogs are welcome. Parking is free.",
        "The hall is small. Still, it seats forty guests. Dogs are welcome. Bring cash. Parking is free.",
    ) == [
        ("The hall is small, but it seats forty guests.", "The hall is small. Still, it seats forty guests."),
        ("Dogs are welcome.", "Dogs are welcome."),
        (None, "Bring cash."),
        ("Parking is free.", "Parking is free."),
    ]


def test_swapped_steps_are_moved_unless_a_word_restores_their_order():
    a = "Unplug the router. Press the red button."
    for b in ("Press the red button. Unplug the router.", "Now press the red button. Unplug your router."):
        assert sum(group.is_moved for group in align_pair(a, b)) == 1
    b = "Press the red button. Before that, unplug the router."
    assert align_pair(a, b) == [AlignedGroup.from_texts(*analyze_pair(a, b))]


@pytest.mark.parametrize("text", ["we left and they stayed " * 300, "x" * 9000])
def test_no_group_exceeds_the_window(text):
    assert (
        max(len(side or "") for pair in get_group_texts(text, f"So {text}") for side in pair) <= MAX_WINDOW_CHARACTERS
    )


def test_no_group_spans_a_moved_sentence():
    moved, rest = "Ravens nest on cliffs.", "Tides turn twice daily. Bread needs yeast."
    groups = get_group_texts(
        f"The red pump starts. {moved} It hums. {rest}", f"The red pump starts and hums. {rest} {moved}"
    )
    assert sum(moved in (a or "") for a, _ in groups) == 1


def test_step_inserted_into_numbered_list_is_the_only_change():
    groups = align_pair("1. Open the lid.\n2. Pour it.\n3. Wait.", "1. Open the lid.\n2. Stir.\n3. Pour it.\n4. Wait.")
    assert [(group.a, group.b.text) for group in groups if not group.is_identical] == [(None, "2. Stir.")]


def test_short_list_and_horizontal_rule_align_with_one_sentence():
    a, b = ("---\n\nBuy eggs, milk, flour, sugar and butter.", "Buy:\n- eggs\n- milk\n- flour\n- sugar\n- butter")
    assert get_group_texts(a, b) == [(a, b)]
