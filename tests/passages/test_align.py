import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import edusim
from edusim.passages.align import align_passages
from edusim.passages.settings import AlignmentSettings
from edusim.passages.tokenized_document import TokenizedDocument
from tests.passages.samples import ARTICLES, ORIGINAL, REWORDED, TOPICS, insert_passage

OBFUSCATIONS = {
    "none": ORIGINAL,
    "wrapped": textwrap.fill(ORIGINAL, 50).replace("\n", "\r\n"),
    "hyphens": ORIGINAL.replace("harbour", "har-\nbour")
    .replace("Passengers", "Passen\xad\ngers")
    .replace("seals", "se\xadals"),
    "page break": ORIGINAL.replace("harbour", "HAR-\n\fBOUR").replace("weather", "wea -\nther"),
    "homoglyphs": ORIGINAL.translate(str.maketrans("aeopcT", "аеорϲΤ")),
    "invisible": ORIGINAL.replace("e", "e\u200b").replace("st ", "ﬆ "),
    "markdown": ORIGINAL.replace("old harbour", "[old harbour](https://example.org/a)").replace("own", "_own_"),
}
token_lists = st.lists(
    st.sampled_from([*ORIGINAL.split(". "), "ﬁ", "é\u0301", "“", ". ", "\n\n", "a-\nb", "\ud800", "x"]), max_size=9
)


@pytest.mark.parametrize("obfuscation", OBFUSCATIONS)
def test_copy_is_one_passage_with_exact_offsets(obfuscation):
    a, b = insert_passage(0, OBFUSCATIONS[obfuscation]), insert_passage(1, ORIGINAL)
    [passage] = edusim.align(a, b)
    assert (passage.kind, passage.is_quoted_a, passage.probability) == ("copied", False, 1)
    assert a[passage.a.start : passage.a.end] == passage.a.text == OBFUSCATIONS[obfuscation]
    assert b[passage.b.start : passage.b.end] == passage.b.text == ORIGINAL


def test_rewording_is_one_passage_in_either_argument_order():
    a, b = insert_passage(2, REWORDED), insert_passage(3, ORIGINAL)
    [passage], [swapped] = edusim.align(a, b), edusim.align(b, a)
    assert (passage.kind, passage.a.text, passage.b.text) == ("reworded", REWORDED, ORIGINAL)
    assert (swapped.b, swapped.a, swapped.probability) == (passage.a, passage.b, passage.probability)
    assert passage.probability > 0.9


@pytest.mark.parametrize("quotes", ['""', "“”", "‘’"])
def test_quotation_inside_a_sentence_is_flagged(quotes):
    words = "leaves the old harbour at dawn, whenever the winter weather allows. Passengers must carry"
    [passage] = edusim.align(insert_passage(0, f"Our guide says it {quotes[0]}{words}{quotes[1]} and so on."), ORIGINAL)
    assert (passage.a.text, passage.b.text, passage.is_quoted_a, passage.is_quoted_b) == (words, words, True, False)


def test_twelve_copied_words_are_detected_inside_a_long_sentence():
    words = " ".join(ORIGINAL.split()[1:13])
    head, _, tail = ARTICLES[6].partition(", ")
    assert [passage.a.text for passage in edusim.align(f"{head} {words} {tail}", insert_passage(1, ORIGINAL))] == [
        words
    ]


def test_passage_copied_twice_is_detected_twice():
    assert [
        passage.a.text
        for passage in edusim.align(f"{insert_passage(0, ORIGINAL)} {ORIGINAL}", insert_passage(1, ORIGINAL))
    ] == [ORIGINAL] * 2


def test_texts_on_the_same_topic_have_no_passage():
    first, *_, last = TOPICS[4]["answers"]
    assert (first["kind"], last["kind"]) == ("light", "independent")
    assert edusim.align(first["text"], ARTICLES[4])
    assert not edusim.align(last["text"], ARTICLES[4])


@settings(max_examples=30)
@given(token_lists, token_lists)
def test_spans_are_slices_of_the_input(a, b):
    a, b = (" ".join(["Word", *tokens]) for tokens in (a, b))
    for passage in edusim.align(a, b):
        assert a[passage.a.start : passage.a.end] == passage.a.text != ""
        assert b[passage.b.start : passage.b.end] == passage.b.text != ""
    assert edusim.align(a, a)


@pytest.mark.parametrize("text", ["", " ... ", None, "a " * 15_000_001], ids=lambda text: repr(text)[:9])
def test_invalid_document_raises_input_error(text):
    with pytest.raises(edusim.InputError, match="The second text"):
        edusim.align(ORIGINAL, text)


def test_stock_definitions_do_not_align_with_an_article():
    for topic in TOPICS[12:]:
        for answer in topic["answers"]:
            aligned_length = sum(len(passage.a.text) for passage in edusim.align(answer["text"], topic["source"]))
            assert (aligned_length >= len(answer["text"]) / 5) == (answer["kind"] == "heavy")


def test_too_many_sentences_raise_input_error(monkeypatch):
    monkeypatch.setattr("edusim.passages.tokenized_document.MAX_SENTENCES", 3)
    assert edusim.align(ORIGINAL, ORIGINAL)
    with pytest.raises(edusim.InputError, match="The second text is over the limit of 3 sentences"):
        edusim.align(ORIGINAL, f"{ORIGINAL} It is cold.")


def test_one_shared_word_next_to_a_copy_does_not_make_it_a_rewording():
    copied = " ".join(ORIGINAL.split()[:20]).rstrip(".,") + "."
    a = f"{copied}\n\nHistorians disagree about geography. An island is hard to invade."
    [passage] = edusim.align(a, f"{copied}\nIt is hard to choose one cause.\nNobody planned anything.")
    assert (passage.kind, passage.a.text, passage.b.text) == ("copied", copied, copied)


def test_settings_control_the_minimum_length_of_a_copy():
    copied = " ".join(ORIGINAL.split()[:14])
    a, b = (TokenizedDocument.from_text(text, "text") for text in (insert_passage(0, f"{copied}."), ORIGINAL))
    assert [passage.kind for passage in align_passages(a, b, AlignmentSettings())] == ["copied"]
    assert align_passages(a, b, AlignmentSettings(min_copied_words=15)) == []


@pytest.mark.parametrize("text", [REWORDED, ORIGINAL, "Zebras graze."])
def test_index_for_long_documents_gives_the_passages_of_the_exact_search(monkeypatch, text):
    a, b = "\n\n".join([*ARTICLES[3:6], text]), "\n\n".join([ARTICLES[6], ORIGINAL, ARTICLES[7]])
    expected = edusim.align(a, b)
    for module in ("retrieval.embeddings", "passages.seeds"):
        monkeypatch.setattr(f"edusim.{module}.MAX_EXACT_PAIRS", 0)
    assert [(passage.a, passage.b) for passage in edusim.align(a, b)] == [
        (passage.a, passage.b) for passage in expected
    ]
    assert edusim.align("Zebras graze.", "Owls hoot.") == []
