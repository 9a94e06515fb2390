from pathlib import Path

import pytest

from edusim.corpora.pairs import load_pairs
from edusim.errors import InputError


def load_table(data, split=None, default_split="test"):
    return load_pairs(str(data), split=split, default_split=default_split, labelled=True)


def write_tables(*paths):
    """Write a one-row table at each of `paths`, with its file name as `text_a`."""
    for path in map(Path, paths):
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"text_a\ttext_b\tlabel\n{path.name}\tb\t1\n")


def summarize_table(table):
    return table.name, table.split, table.pairs[0][0]


def test_single_file_has_no_split(data):
    write_tables("test.tsv")
    assert summarize_table(load_table("test.tsv")) == ("test.tsv", None, "test.tsv")
    with pytest.raises(InputError, match="Omit --split"):
        load_table("test.tsv", "train")


def test_requested_split_overrides_the_default(data):
    write_tables("mine/my_train.tsv", "mine/Test.csv", "mine/validation.tsv", "mine/contest.tsv")
    assert summarize_table(load_table("mine")) == ("mine", "test", "Test.csv")
    assert summarize_table(load_table("mine", "train")) == ("mine", "train", "my_train.tsv")
    assert summarize_table(load_table("mine", "validation")) == ("mine", "dev", "validation.tsv")


def test_dev_is_the_fallback_only_for_the_default_split(data):
    write_tables("mine/train.tsv")
    with pytest.raises(InputError, match=r"no test split\. Choose train with --split"):
        load_table("mine")
    write_tables("mine/dev.tsv")
    assert load_table("mine").split == "dev"
    with pytest.raises(InputError, match="no test split"):
        load_table("mine", "test")


def test_ambiguous_split_is_an_error(data):
    write_tables("mine/test.tsv", "mine/test.csv")
    with pytest.raises(InputError, match=r"test\.csv and test\.tsv each match"):
        load_table("mine")


def test_local_directory_shadows_a_corpus_only_if_it_has_splits(data):
    write_tables(data / "pan" / "corpus-test.tsv", "pan/manifest.json")
    assert summarize_table(load_table("pan")) == ("pan", "test", "corpus-test.tsv")
    write_tables("pan/local-test.tsv")
    assert summarize_table(load_table("pan")) == ("./pan", "test", "local-test.tsv")


def test_unknown_name_error_lists_the_corpora(data):
    with pytest.raises(InputError, match=r"pam: no such file or directory.* pan, mrpc, paws, qqp"):
        load_table("pam")


@pytest.mark.parametrize(
    ("name", "split", "pair_count", "paraphrase_count"),
    [
        ("pan", "train", 10_000, 5_000),
        ("pan", "test", 3_000, 1_500),
        ("mrpc", "train", 4_076, 2_753),
        ("mrpc", "test", 1_725, 1_147),
        ("paws", "test", 8_000, 3_536),
    ],
)
def test_corpora_have_their_published_sizes(corpora, name, split, pair_count, paraphrase_count):
    table = load_table(name, split)
    assert (len(table.pairs), sum(table.labels)) == (pair_count, paraphrase_count)


def test_unlabelled_qqp_rows_are_skipped_with_a_warning(data, caplog):
    (data / "qqp").mkdir()
    (data / "qqp" / "dev.csv").write_text("question1\tquestion2\tis_duplicate\na\tb\t\nc\td\t1.0\n")
    table = load_table("qqp")
    assert table.pairs == [("c", "d")]
    assert table.format_location(0).endswith("line 3")
    assert "dev.csv, line 2" in caplog.text
