import unicodedata

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

import edusim

REWORDINGS = [
    ("The baker bought a ladder on Monday.", "On Monday a ladder was purchased by the baker."),
    ("The nurse did not remember the key.", "The nurse forgot the key."),
    ("The pilot repaired the gate before lunch.", "Before lunch, the pilot fixed the gate."),
]
CLEAN = "The café sells well-known international wines - about 0.5 tons a year."
VARIANTS = [
    unicodedata.normalize("NFD", CLEAN),
    CLEAN.replace("international", "inter\xadnational"),
    CLEAN.replace("international", "inter-\nnational").replace("well-", "well-\n"),
    CLEAN.replace(" - ", "—").replace("-", "‑"),
]
FRAGMENTS = [*"🇩🇪👩🏽\u200d\u0301\u20e3\u0600.", " ", " ", "cafe", "Ann ", "left ", "5", "\xad", "—"]
TEXTS = st.lists(st.sampled_from(FRAGMENTS), min_size=1, max_size=12).map("".join).filter(str.strip)


def test_pair_probability_is_the_minimum_over_its_groups():
    probabilities = edusim.load().probabilities(REWORDINGS)
    assert edusim.compare(*map(" ".join, zip(*REWORDINGS, strict=True))).probability == probabilities.min()


@pytest.mark.parametrize("addition", ["The key is new.", "Ann agreed.", "The nurse is tall."])
def test_added_sentence_is_detected_next_to_a_reworded_one(addition):
    old, new = map(list, zip(*REWORDINGS, strict=True))
    comparison = edusim.compare(" ".join(old), " ".join([*new[:2], addition, new[2]]))
    assert comparison.probability == 0
    assert [(item.a, item.b.text) for item in comparison.differences] == [(None, addition)]


def test_a_split_sentence_is_still_a_paraphrase():
    a, b = "The hall is small, but it seats forty guests.", "The hall is small. Still, it seats forty guests."
    assert edusim.compare(a, b).is_paraphrase


@pytest.mark.parametrize("variant", [*VARIANTS, CLEAN.replace("0.5", "0.50")])
def test_a_typographic_variant_is_equal_in_every_interface(variant):
    assert {edusim.compare(CLEAN, variant, model).probability for model in ("meaning", "reuse")} == {1}
    assert edusim.similarity(CLEAN, variant) == edusim.similarity(CLEAN, variant, "chrf", "sentence") == 1
    assert [(match.a, match.b, match.probability) for match in edusim.mine([CLEAN, variant])] == [(0, 1, 1)]


@pytest.mark.parametrize("variant", VARIANTS)
def test_typographic_variant_does_not_affect_the_result_of_an_edited_pair(variant):
    reworded = CLEAN.replace("about", "roughly")
    assert edusim.compare(variant, reworded).probability == edusim.compare(CLEAN, reworded).probability
    [difference] = edusim.compare(variant, CLEAN.replace("0.5", "0.7")).differences
    assert variant[difference.a.start : difference.a.end] == difference.a.text == "0.5 tons"


def test_leading_number_is_compared_unless_it_is_a_list_marker():
    [difference] = edusim.compare("18. That is the age limit.", "21. That is the age limit.").differences
    assert (difference.a.text, difference.b.text) == ("18", "21")
    old, new = (f"{n}. {REWORDINGS[0][side]}\n{n + 1}. Wait." for side, n in enumerate((3, 7)))
    assert edusim.compare(old, new).is_paraphrase


def test_mining_keeps_rows_that_differ_in_a_code_or_in_indentation():
    shirts = [f"Green wool coat, size {size}" for size in ("S", "M", "XL", "XXL")]
    programs = [f"```\nif x:\n{indent}go()\n```" for indent in ("", "  ")]
    assert edusim.mine(shirts + programs) == []


@settings(max_examples=30)
@given(TEXTS, TEXTS)
def test_no_span_splits_a_grapheme_cluster(a, b):
    comparison = edusim.compare(a, b)
    for text, side in ((a, "a"), (b, "b")):
        boundaries = {0, *(cluster.end() for cluster in regex.finditer(r"\X", text))}
        spans = [getattr(item, side) for item in comparison.differences + comparison.alignment]
        assert all({span.start, span.end} <= boundaries for span in spans + edusim.segment(text) if span)


def test_a_passage_keeps_the_accent_of_its_last_letter():
    text = " ".join(old for old, _ in REWORDINGS) * 3 + " They all met in the old cafe\u0301"
    [passage] = edusim.align(text, text)
    assert passage.a.text == passage.b.text == text


def test_replaced_word_has_a_span_on_both_sides():
    [difference] = edusim.compare("Turn the knob clockwise.", "Turn the knob counterclockwise.").differences
    assert (difference.a.text, difference.b.text) == ("clockwise", "counterclockwise")
