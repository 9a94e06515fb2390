import textwrap
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import edusim
from edusim.errors import InputError

NOTES = (Path(__file__).parents[2] / "data" / "notes.txt").read_text("utf-8")


def get_texts(edus):
    return [edu.text for edu in edus]


def summarize_edus(edus):
    return [(" ".join(edu.text.split()), edu.sentence) for edu in edus]


@given(st.text(st.characters() | st.sampled_from(' \n."-#\ud800')), st.booleans())
def test_edus_are_slices_that_cover_each_non_whitespace_character_once(text, lines):
    edus = edusim.segment(text, lines=lines)
    assert all(edu.text == text[edu.start : edu.end] == edu.text.strip() != "" for edu in edus)
    assert "".join("".join(get_texts(edus)).split()) == "".join(text.split())
    assert sorted({edu.sentence for edu in edus}) == list(range(edus[-1].sentence + 1 if edus else 0))


@pytest.mark.parametrize(
    "expected",
    [
        ["The museum,", "which opened in 1962,", "stands behind the harbour."],
        ["i missed the bus", "because my alarm did not ring"],
        ["- **Save** your work", "before you close [the window](docs/window.md)."],
        ["We won 🎉", "because they gave up."],
    ],
)
def test_clauses_are_segmented(expected):
    assert get_texts(edusim.segment(" ".join(expected))) == expected


@pytest.mark.parametrize(
    "sentences",
    [
        ["the train was late again this morning", "i had to call my boss"],
        ["Results and Discussion", "The samples were dried overnight."],
    ],
)
def test_sentences_are_split_without_punctuation(sentences):
    assert summarize_edus(edusim.segment("\n".join(sentences))) == list(zip(sentences, (0, 1), strict=True))


def test_result_is_independent_of_batch_spacing_and_wrapping():
    expected = edusim.segment(NOTES)
    wrapped = "\n\n".join(textwrap.fill(paragraph, 31) for paragraph in NOTES.split("\n\n"))
    batch = edusim.segment(["", "Other text.", " \n", NOTES, f"\n  {wrapped}  ", ""])
    assert [batch[0], batch[2], batch[3], batch[5]] == [[], [], expected, []]
    assert summarize_edus(batch[4]) == summarize_edus(expected)


def test_sentence_longer_than_encoder_window_is_segmented_throughout():
    edus = edusim.segment("We stayed at home because it rained, and " * 60 + "that was all.")
    assert get_texts(edus).count("because it rained,") == 60


def test_lines_option_treats_each_line_as_one_sentence():
    assert summarize_edus(edusim.segment("It rained. We left.\n\nand then\n", lines=True)) == [
        ("It rained.", 0),
        ("We left.", 0),
        ("and then", 1),
    ]


def test_caller_tokenization_is_preserved():
    [edus, empty] = edusim.segment([["She", "left", "New York", "because", "it", "rained", "."], []])
    assert [(edu.text, edu.start) for edu in edus] == [("She left New York", 0), ("because it rained .", 18)]
    assert empty == []


def test_best_segmentations_are_distinct_sorted_and_start_with_default():
    sentence = "She left because it rained, although nobody minded."
    best = edusim.best_segmentations(sentence, 8)
    assert best[0].edus == edusim.segment(sentence)
    assert len({tuple(candidate.edus) for candidate in best}) == 8
    assert [candidate.score for candidate in best] == sorted((candidate.score for candidate in best), reverse=True)
    assert len(edusim.best_segmentations(["Go", "home"], 8)) == 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: edusim.segment(None), "text is NoneType"),
        (lambda: edusim.segment(["a", 3.0]), r"text\[1\] is float"),
        (lambda: edusim.segment([["a", " "]]), r"text\[0\]\[1\] is blank"),
        (lambda: edusim.segment("a", "paper"), "no segmenter model paper"),
        (lambda: edusim.best_segmentations("a", 0), "n is 0"),
        (lambda: edusim.best_segmentations("a " * 1001), "limit of 1,000 words"),
    ],
)
def test_invalid_argument_is_named_in_error(call, message):
    with pytest.raises(InputError, match=message):
        call()
