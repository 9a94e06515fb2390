import json
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edusim.errors import InputError
from edusim.io.disrpt import LABEL_SCHEMES
from edusim.io.edus import EDU_READERS, EDU_WRITERS, SegmentedOutput, SourceFile, read_source_file
from edusim.segmenter.model import load_bundled_segmenter
from edusim.segmenter.segment import segment_documents


def create_row(number, word, last="_"):
    return "\t".join([str(number), word, *"_" * 7, last]) + "\n"


def create_conllu(start_label, continuation_label="_"):
    words = [
        ("She", start_label),
        ("left", continuation_label),
        ("because", f"SpaceAfter=No|{start_label}"),
        ("it", continuation_label),
    ]
    rows = [create_row(number, *cells) for number, cells in enumerate(words, 1)]
    tail = [
        create_row("5-6", "wasn't"),
        create_row(5, "was", continuation_label),
        create_row(6, "n't", continuation_label),
        create_row(6.1, "x"),
        create_row(7, "#1", continuation_label),
    ]
    return "".join(["# newdoc id = one\n# text = a\tb\n", *rows, *tail, "\n", create_row(1, "Oh", start_label), "\n"])


def get_edu_texts(document):
    starts = sorted(document.edu_starts)
    return [document.text[start:end].strip() for start, end in zip(starts, [*starts[1:], None], strict=True)]


def format_segmented_file(text, source_format, output, labels=None):
    source = SourceFile(source_format, text, EDU_READERS[source_format](text, "name"))
    edus = segment_documents(source.documents, load_bundled_segmenter(), "")
    return "".join(EDU_WRITERS[output](SegmentedOutput([(source, edus)], labels)))


@pytest.mark.parametrize(
    "labels", [("BeginSeg=Yes",), ("Seg=B-seg", "Seg=O"), ("Seg=B-Seg",), ("Discourse=joint:1->2",)]
)
@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r")])
def test_conllu_yields_tokens_sentences_and_edus(tmp_path, labels, encoding, line_end):
    (tmp_path / "a.CONLLU").write_text(create_conllu(*labels), encoding, newline=line_end)
    [document] = read_source_file(tmp_path / "a.CONLLU").documents
    assert (document.name, get_edu_texts(document)) == ("one", ["She left", "because it was n't #1", "Oh"])
    assert list(map(len, document.iter_sentences())) == [7, 1]


@pytest.mark.parametrize("labels", [("BeginSeg=Yes",), ("Seg=B-seg", "Seg=O"), ("Seg=B-Seg",)])
def test_disrpt_output_changes_only_the_labels(labels):
    expected = create_conllu(*labels)
    mislabeled = expected.replace(f"|{labels[0]}", "").replace(
        create_row(4, "it", *labels[1:]), create_row(4, "it", labels[0])
    )
    assert format_segmented_file(mislabeled, "conllu", "disrpt") == expected


def test_label_scheme_can_be_overridden():
    assert format_segmented_file(
        create_conllu("BeginSeg=Yes"), "conllu", "disrpt", LABEL_SCHEMES["2025"]
    ) == create_conllu("Seg=B-seg", "Seg=O")


def test_a_tok_file_has_documents_but_no_sentences():
    text = "".join(create_row(1, word, "BeginSeg=Yes") for word in "Go . Stop .".split())
    documents = EDU_READERS["tok"](f"{text}\n{text}", "name")
    assert [len(list(document.iter_sentences())) for document in documents] == [2, 2]


@given(st.text(st.sampled_from("ab #.<&\n\t'é"), min_size=1), st.sampled_from(["tok", "conllu", "rs3", "edus", "json"]))
def test_edu_formats_round_trip(text, source_format):
    expected = ["".join(line.split()) for line in format_segmented_file(text, "text", "edus").splitlines()]
    documents = EDU_READERS[source_format](format_segmented_file(text, "text", source_format), "name")
    assert [
        "".join(edu.split()) for document in documents if document.text for edu in get_edu_texts(document)
    ] == expected


def test_rs3_output_escapes_markup():
    root = ElementTree.fromstring(format_segmented_file("</segment>&amp;\x01\ufffe", "lines", "rs3"))
    assert "".join(segment.text for segment in root.iter("segment")) == "</segment>&amp;\ufffd\ufffd"
    assert {relation.get("type") for relation in root.iter("rel")} == {"rst", "multinuc"}


@pytest.mark.parametrize(
    ("source_format", "text", "message"),
    [
        ("tok", create_row(1, "a") + "2 b _\n", "name, line 2: a token needs 10 columns"),
        ("tok", "\n" + create_row("x", "a"), "line 2: the first column"),
        ("conllu", create_row(1, " "), "line 1: the second column"),
        ("conllu", create_row(1, "___") + create_row(2, "_"), "masked"),
        ("rs3", "<rst>\n<segment>a & b</segment></rst>", "line 2: invalid XML"),
        ("json", '[]\n[{"start": 1}]', "line 2"),
        ("json", "[", "line 1"),
        ("rs3", "<html/>", "no <rst>"),
        ("rs3", '<!DOCTYPE rst [<!ENTITY e "x">]><rst><segment>&e;</segment></rst>', "entities are not expanded"),
        ("rs3", '<!DOCTYPE rst [<!ENTITY e SYSTEM "other.txt">]><rst>&e;</rst>', "entities are not expanded"),
        ("rs3", '<!DOCTYPE rst SYSTEM "other.dtd"><rst><segment>&e;</segment></rst>', "entities are not expanded"),
    ],
)
def test_invalid_file_error_names_the_line(source_format, text, message):
    with pytest.raises(InputError, match=message):
        EDU_READERS[source_format](text, "name")


def test_label_of_a_token_range_applies_to_its_first_token():
    rest = create_row(1, "I") + create_row(2, "'m") + create_row(3, "here")
    [document] = EDU_READERS["conllu"](create_row("1-2", "I'm", "BeginSeg=Yes") + rest, "name")
    assert document.edu_starts == {0}
    assert (
        format_segmented_file(create_row("1-2", "I'm", "BeginSeg=Yes") + rest, "conllu", "disrpt").count("BeginSeg")
        == 1
    )


def test_a_blank_line_ends_a_document_of_edus():
    assert list(map(get_edu_texts, EDU_READERS["edus"]("One\ntwo. <P>\n\n\n Three\n", "name"))) == [
        ["One", "two."],
        ["Three"],
    ]


def test_indented_json_preserves_sentence_boundaries():
    text = json.dumps(json.loads(format_segmented_file("She left because it rained. Oh.", "text", "json")), indent=2)
    assert EDU_READERS["json"](text, "name")[0].sentence_starts == {0, 28}


def test_conllu_output_has_the_required_comments():
    lines = format_segmented_file("Go. Stop.", "text", "conllu").splitlines()
    assert [line for line in lines if line.startswith("#")] == [
        "# newdoc id = name",
        "# sent_id = name-1",
        "# text = Go .",
        "# sent_id = name-2",
        "# text = Stop .",
    ]
