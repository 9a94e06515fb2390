"""The corpus loaders, on small files in the publishers' formats and on samples of the real corpora."""

import json
import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edusim.errors import InputError
from edusim.training.sources import claims
from edusim.training.sources.corpora import detokenize_text
from edusim.training.sources.examples import Example, read_examples
from edusim.training.sources.registry import SOURCES


def format_json_lines(*records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


def run_loader(name, directory, files=None):
    for path, content in (files or {}).items():
        (directory / path).parent.mkdir(parents=True, exist_ok=True)
        (directory / path).write_text(content, "utf-8")
    return [example._replace(held_out=False) for example in SOURCES[name].build(directory, random.Random(0))]


def collect_unordered_pairs(examples):
    return {frozenset(example[:2]) for example in examples}


def test_detokenization_restores_quotes_and_sentence_ends():
    text = "He saw '' Jaws '' ( 1975 ) . It was n't long ."
    assert detokenize_text(text) == 'He saw "Jaws" (1975). It wasn\'t long.'


def test_mnli_keeps_half_as_many_pairs_of_unequal_length(tmp_path):
    pairs = [("Ann left early.", "Ann stayed late.")] * 4 + [("Ann left the party early.", "Ann stayed.")] * 4
    records = [{"sentence1": a, "sentence2": b, "gold_label": "contradiction"} for a, b in pairs]
    content = format_json_lines(*records, records[0] | {"gold_label": "-"})
    examples = run_loader("mnli", tmp_path, {"multinli_1.0_train.jsonl": content})
    assert examples == [Example(*pair, contradiction=1, forward=0) for pair in pairs[:6]]


def test_snli_reads_both_table_formats_and_not_the_train_split(tmp_path):
    files = {
        "snli_1.0_dev.txt": 'gold_label\tsentence1\tsentence2\nentailment\t"Go.\tLeave.\n-\tA\tB\n',
        "snli_1.0_train.txt": "gold_label\tsentence1\tsentence2\nentailment\tC\tD\n",
        "test.tsv": "premise\thypothesis\tlabel\nUp.\tDown.\t2\n",
    }
    expected = [Example('"Go.', "Leave.", forward=1), Example("Up.", "Down.", forward=0)]
    assert run_loader("snli", tmp_path, files) == expected


def test_vitaminc_revisions_pair_the_evidence_of_one_real_case(tmp_path):
    rows = [("1", "real", "It has 5 rooms ."), ("1", "real", "It has 6 rooms ."), ("2", "real", "It is old .")]
    rows += [("3", "synthetic", "It is red ."), ("3", "synthetic", "It is blue .")]
    records = [{"page": "Inn", "case_id": case, "revision_type": kind, "evidence": text} for case, kind, text in rows]
    [example] = run_loader("vitaminc-revisions", tmp_path, {"train.jsonl": format_json_lines(*records)})
    assert (sorted(example[:2]), example.meaning, example.reuse) == (["It has 5 rooms.", "It has 6 rooms."], 0, 1)


def test_iterater_excludes_the_human_labelled_documents(tmp_path):
    records = [{"doc_id": document, "before_sent": f"Old {document} .", "after_sent": "New ."} for document in "12"]
    with pytest.raises(InputError, match="no file matches human"):
        run_loader("iterater", tmp_path, {"full_sent_level/train.json": format_json_lines(*records)})
    files = {"human_doc_level/test.json": format_json_lines({"doc_id": 1})}
    assert run_loader("iterater", tmp_path, files) == [Example("Old 2.", "New.")]


def test_wmt_mqm_merges_the_annotations_of_one_translation(tmp_path):
    content = "doc\tsource\ttarget\nd\t甲\tI <v>pay</v>.\nd\t<v>甲</v>\tI pay.\nd\t甲\tI paid.\nd\t乙\tHello.\n"
    examples = run_loader("wmt-mqm", tmp_path, {"mqm_ted_zhen.tsv": content})
    assert [sorted(example[:2]) for example in examples] == [["I paid.", "I pay."]]


def test_bibles_skip_missing_and_merged_verses(tmp_path):
    files = {"eng-engA.txt": "One.\nTwo and three.\n<range>\n\nFive.\n", "eng-engB.txt": "1.\n2.\n3.\n4.\n5.\n"}
    expected = collect_unordered_pairs([("One.", "1."), ("Five.", "5.")])
    assert collect_unordered_pairs(run_loader("bibles", tmp_path, files)) == expected


def test_ragtruth_marks_unsupported_words_of_the_train_split(tmp_path, monkeypatch):
    monkeypatch.setattr(claims, "_SUPPORTED_SAMPLE_RATE", 1)
    record = {"source_id": "1", "quality": "good", "response": "The inn is open. It has nine stars."}
    record["labels"] = [{"start": 24, "end": 28}]
    source = {"source_id": "1", "source_info": {"name": "Inn", "reviews": [{"stars": 4}]}}
    files = {
        "response.jsonl": format_json_lines(record | {"split": "train"}, record | {"split": "test"}),
        "source_info.jsonl": format_json_lines(source),
    }
    assert run_loader("ragtruth", tmp_path, files) == [
        Example("name: Inn. stars: 4.", "The inn is open.", forward=1, directions=1, marks_b="0000"),
        Example("name: Inn. stars: 4.", "It has nine stars.", forward=0, directions=1, marks_b="0020"),
    ]


def test_fool_me_twice_evidence_contains_the_gold_sentence_once(tmp_path):
    gold, distractor = {"text": "It opened in 1990."}, {"text": "It is tall."}
    record = {"wikipedia_page": "Inn", "text": "It opened in 1980.", "label": "REFUTES"}
    record |= {"gold_evidence": [gold], "retrieved_evidence": [distractor, gold]}
    [example] = run_loader("fool-me-twice", tmp_path, {"train.jsonl": format_json_lines(record)})
    assert example.text_a.replace(" It is tall.", "") == "Inn. It opened in 1990."
    assert example[1:8] == ("It opened in 1980.", None, None, 1, 0, None, 1)


def test_evidence_prefers_rare_terms_and_keeps_the_source_order():
    sentences = [f"The {'very ' * 98}{word}." for word in ("owl", "cat", "dog", "fox")]
    assert claims.select_evidence("The fox saw the cat.", sentences) == f"{sentences[1]} {sentences[3]}"


@given(st.lists(st.integers(1, 300), min_size=1, max_size=8))
def test_evidence_has_1_to_200_words(sentence_lengths):
    evidence = claims.select_evidence("A word.", ["word " * length for length in sentence_lengths])
    assert 1 <= len(evidence.split()) <= 200


@pytest.mark.parametrize(
    "name", ["paws", "mnli", "vitaminc", "vitaminc-revisions", "wmt-mqm", "bibles", "tatoeba", "wikisplit"]
)
def test_real_samples_give_rows_and_labels_of_the_prepared_table(corpora, name):
    def get_key(example):
        return frozenset(re.sub(r"\W", "", text) for text in example[:2])

    if not (directory := corpora / "distillation-sources" / SOURCES[name].corpus).is_dir():
        pytest.skip("needs distillation-sources/ and distillation/ in EDUSIM_DATA")
    actual = {get_key(example): example[2:8] for example in run_loader(name, directory)}
    prepared = read_examples(corpora / "distillation" / f"{name}.parquet")
    expected = {key: example[2:8] for example in prepared if (key := get_key(example)) in actual}
    assert len(expected) > len(actual) / 10
    assert expected.items() <= actual.items()
