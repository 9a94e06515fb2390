import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import edusim
from edusim.passages import collection
from edusim.passages.align import align_passages
from tests.passages.samples import ARTICLES, CLASSES, ORIGINAL, REWORDED, insert_passage


def test_quotation_marks_in_a_source_are_ignored():
    alignment = edusim.align_all({"essay": insert_passage(0, ORIGINAL)}, {"book": f"He said: “{ORIGINAL}”"})
    assert alignment.pairs[0].passage_summary == "1 copied"


def test_answers_between_template_questions_are_one_copy():
    essay = ORIGINAL.replace(". ", ".\n\nExplain why this is so.\n\n")
    assert (
        edusim.align_all({"a": essay, "b": essay}, template="Explain why this is so.").pairs[0].passage_summary
        == "1 copied"
    )


def test_only_candidate_pairs_are_aligned(monkeypatch):
    aligned_pairs = []
    monkeypatch.setattr(collection, "align_passages", lambda *pair: aligned_pairs.append(pair) or align_passages(*pair))
    essays = dict(zip("abcdefghijkl", ARTICLES[:12], strict=True)) | {
        "c": insert_passage(2, ORIGINAL),
        "j": insert_passage(9, REWORDED),
    }
    alignment = edusim.align_all(essays)
    assert [(pair.a, pair.b, pair.passage_summary) for pair in alignment.pairs] == [("c", "j", "1 reworded")]
    assert {summary.name for summary in alignment.documents[:2]} == {"c", "j"}
    assert len(aligned_pairs) < len(essays)


def test_text_from_a_source_is_attributed_to_the_source():
    essays = {"a": insert_passage(0, ORIGINAL), "b": insert_passage(1, REWORDED), "c": ARTICLES[0]}
    alignment = edusim.align_all(essays, {"book": insert_passage(2, ORIGINAL), "reprint": ARTICLES[2]})
    assert {(pair.a, pair.b) for pair in alignment.pairs} == {("a", "book"), ("b", "book"), ("a", "c")}
    assert [(summary.name, summary.share == 1) for summary in alignment.documents[:3]] == [
        ("a", True),
        ("c", True),
        ("b", False),
    ]


def test_template_is_excluded():
    paragraph = ARTICLES[5].partition("\n\n")[0]
    essays = {
        "a": f"Task 1\n\n{ORIGINAL}\n\n{paragraph}",
        "b": f"Task 1\n\n{ORIGINAL}\n\n{ARTICLES[5]}",
        "c": f"Task 1\n\n{ORIGINAL}",
    }
    [pair] = edusim.align_all(essays, template=f"Task 1\n\n{ORIGINAL}").pairs
    assert (pair.share_a, [passage.a.text for passage in pair.passages]) == (1, [paragraph])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([["a", "b"]], "`documents` is list"),
        ([{"a": "Hi."}, "b"], "`sources` is str"),
        ([{"a": "Hi."}] * 2, "'a' is in both"),
    ],
)
def test_invalid_collection_raises_input_error(arguments, message):
    with pytest.raises(edusim.InputError, match=message):
        edusim.align_all(*arguments)


def test_sources_only_without_sources_raises_input_error():
    with pytest.raises(edusim.InputError, match="`sources` is empty"):
        edusim.align_all({"a": "Hi.", "b": "Hi."}, sources_only=True)


def test_shared_definitions_do_not_count_but_rewordings_of_a_classmate_do():
    answers = CLASSES[2]
    assert edusim.align(answers[1], answers[7])
    alignment = edusim.align_all({str(index): text for index, text in enumerate(answers)})
    assert {(pair.a, pair.b) for pair in alignment.pairs if pair.share_a >= 0.2} == {("0", "9"), ("5", "10")}


@pytest.mark.parametrize(("copy_count", "expected_pair_count"), [(2, 1), (6, 0)])
def test_short_copy_counts_only_if_it_is_rare(copy_count, expected_pair_count):
    sentence = ORIGINAL.split(". ")[0]
    essays = {str(index): text + f" {sentence}." * (index < copy_count) for index, text in enumerate(CLASSES[1][:7])}
    pairs = edusim.align_all(essays).pairs
    matches = [essays[pair.a][match.start : match.end] for pair in pairs for match in pair.matches_a]
    assert sum(sentence in text for text in matches) == expected_pair_count


def test_long_copy_counts_however_many_documents_contain_it():
    alignment = edusim.align_all({str(index): f"Answer {index}.\n\n{CLASSES[0][5]}" for index in range(12)})
    assert len(alignment.pairs) == 66
    assert min(summary.share for summary in alignment.documents) > 0.95


def test_share_excludes_the_unmatched_sentences_inside_a_passage():
    gap = "My grandmother knits purple socks every Tuesday."
    essay = REWORDED.replace(". ", f". {gap} ", 1)
    [pair] = edusim.align_all({"essay": essay}, {"book": ORIGINAL}).pairs
    assert [passage.a.text for passage in pair.passages] == [essay]
    assert pair.share_a == pytest.approx(len(REWORDED.split()) / len(essay.split()))
    assert not [match for match in pair.matches_a if "socks" in essay[match.start : match.end]]


def test_quotation_inside_a_rewording_is_labeled_quoted():
    first, _, last = REWORDED.split(". ")
    essay = f"{first}. “{ORIGINAL.split('. ')[1]}.” {last}"
    [pair] = edusim.align_all({"essay": essay}, {"book": ORIGINAL}).pairs
    assert [match.label for match in pair.matches_a] == ["reworded", "quoted", "reworded"]


paragraph_lists = st.lists(
    st.sampled_from([ORIGINAL, REWORDED, f"“{ORIGINAL}”", "Task 1", *CLASSES[0][:2]]), min_size=1, max_size=3
)


@settings(max_examples=15)
@given(st.lists(paragraph_lists, min_size=3, max_size=5))
def test_shares_add_up_and_matches_lie_inside_their_passages(paragraphs):
    source, *essays = map("\n\n".join, paragraphs)
    alignment = edusim.align_all({str(index): text for index, text in enumerate(essays)}, {"book": source}, "Task 1")
    for summary in alignment.documents:
        assert sum(summary.source_shares.values()) + sum(summary.peer_shares.values()) == pytest.approx(summary.share)
        assert 0 <= summary.share <= 1
    for pair in alignment.pairs:
        for match in pair.matches_a:
            span = pair.passages[match.passage_index].a
            assert span.start <= match.start < match.end <= span.end
