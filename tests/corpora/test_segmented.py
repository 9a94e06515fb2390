import gzip

import pytest

from edusim.corpora.registry import get_corpus_directory
from edusim.corpora.segmented import load_segmented_corpus
from edusim.errors import InputError


def write_documents(directory, *names):
    for name in names:
        (directory / name).parent.mkdir(exist_ok=True)
        (directory / name).write_text(f"{name}\n and more\n")
    return str(directory)


def read_first_words(*arguments, **options):
    return [document.text.split()[0] for document in load_segmented_corpus(*arguments, **options).documents]


def test_splits_are_detected_in_the_rst_treebank_layout(tmp_path):
    data = write_documents(tmp_path, "TRAINING/a.out.edus", "TRAINING/a.out", "TEST/b.out.edus", "double/a.out.edus")
    assert read_first_words(data) == ["TEST/b.out.edus"]
    assert read_first_words(data, default_split="train") == ["TRAINING/a.out.edus"]
    assert read_first_words(f"{data}/TEST", default_split="train") == ["TEST/b.out.edus"]


def test_single_file_name_containing_test_is_not_a_split(tmp_path):
    assert read_first_words(write_documents(tmp_path, "a.edus", "blood_test.edus")) == ["a.edus", "blood_test.edus"]


def test_test_split_is_not_a_fallback_for_train(tmp_path):
    with pytest.raises(InputError, match="no train split"):
        read_first_words(write_documents(tmp_path, "test.edus"), default_split="train")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [("a.txt", "text", "--from"), ("a.edus", "\n", "no EDUs"), ("a.tok", "1\ta" + "\t_" * 8, "no token is labelled")],
)
def test_file_without_edus_is_rejected(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        read_first_words(str(tmp_path / name))


def test_all_formats_of_a_gum_document_have_the_same_edus(corpora):
    directory, name = get_corpus_directory("gum"), "GUM_academic_exposure"
    files = [
        f"dep/{name}.conllu",
        f"rst/rstweb/{name}.rs4",
        *(f"rst/disrpt/eng.erst.gum_dev.{suffix}" for suffix in ("tok", "conllu")),
    ]
    documents = [load_segmented_corpus(str(directory / file)).documents[0] for file in files]
    assert len({(document.text, document.edu_starts) for document in documents}) == 1


def test_corpus_in_two_formats_is_read_once(corpora):
    documents = load_segmented_corpus("scidtb", split="dev").documents
    assert len(documents) == 154
    assert documents[0].sentence_starts


def test_one_format_of_each_document_is_read(tmp_path):
    data = write_documents(tmp_path, "edus/a.edus", "edus/notes.json")
    (tmp_path / "a.rs3").write_text("<rst><segment>xml</segment></rst>")
    assert (read_first_words(data), read_first_words(data, input_format="edus")) == (["xml"], ["edus/a.edus"])


def test_masked_documents_are_skipped(tmp_path, caplog):
    (tmp_path / "a.tok").write_text("\n\n".join(f"1\t{word}" + "\t_" * 7 + "\tBeginSeg=Yes" for word in ("___", "Go")))
    assert read_first_words(str(tmp_path)) == ["Go"]
    assert "masked: 1" in caplog.text


def test_same_named_documents_in_different_directories_are_all_read(tmp_path):
    data = write_documents(tmp_path, "test/1.edus", "train/2.edus", ".old/test.edus")
    (tmp_path / "train/1.RS3.gz").write_bytes(gzip.compress(b"<rst><segment>xml</segment></rst>"))
    assert (read_first_words(data), read_first_words(data, split="train")) == (["test/1.edus"], ["xml", "train/2.edus"])
