import pytest

from edusim.corpora.registry import CORPORA
from edusim.errors import InputError
from edusim.training.sources.examples import Example, read_examples, write_examples
from edusim.training.sources.registry import SOURCES, build_source, load_source


@pytest.fixture
def data_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("EDUSIM_DATA", str(tmp_path))
    monkeypatch.setenv("EDUSIM_CACHE", str(tmp_path / "cache"))
    return tmp_path


def write_tatoeba(data_directory, pairs):
    (data_directory / "tatoeba").mkdir()
    (data_directory / "tatoeba" / "dev.txt").write_text("".join(f"eng\teng\t{a}\t{b}\n" for a, b in pairs))


def test_sources_depend_only_on_registered_corpora_and_earlier_sources():
    for index, source in enumerate(SOURCES.values()):
        assert source.corpus is None or CORPORA[source.corpus].files
        assert set(source.inputs) <= set(list(SOURCES)[:index])


def test_prepared_table_takes_precedence(data_directory):
    write_tatoeba(data_directory, [("Go.", "Leave.")])
    (data_directory / "distillation").mkdir()
    examples = [Example("a", "b c", 1.0, marks_b="02", held_out=True)]
    write_examples(examples, data_directory / "distillation" / "tatoeba.parquet")
    assert load_source("tatoeba") == examples


def test_built_table_is_cleaned_and_cached(data_directory):
    write_tatoeba(data_directory, [("Go.", "Leave  now."), ("Go. ", "Leave now."), ("Hi.", "Hi."), ("Hi.", "")])
    examples = load_source("tatoeba")
    assert [example[:2] for example in examples] == [("Go.", "Leave now.")]
    (data_directory / "tatoeba" / "dev.txt").unlink()
    assert load_source("tatoeba") == examples


def test_sample_is_deterministic_with_the_configured_size_and_held_out_fraction(data_directory, monkeypatch):
    monkeypatch.setitem(SOURCES, "tatoeba", SOURCES["tatoeba"]._replace(size=2000))
    write_tatoeba(data_directory, [(f"a {index}", f"b {index}") for index in range(3000)])
    examples = list(build_source("tatoeba"))
    assert len(examples) == 2000 and examples == list(build_source("tatoeba"))
    assert 40 < sum(example.held_out for example in examples) < 90


def test_derived_source_reads_its_inputs(data_directory, monkeypatch):
    monkeypatch.setitem(SOURCES, "typos", SOURCES["typos"]._replace(inputs=("tatoeba",)))
    write_tatoeba(data_directory, [("Go.", "Do depart now.")])
    assert [example.text_b for example in load_source("typos")] == ["Do depart now."]


def test_missing_corpus_error_names_the_fetch_command(data_directory):
    with pytest.raises(InputError, match="edusim data fetch mnli"):
        load_source("perturbed")


def test_empty_table_round_trips(tmp_path):
    write_examples([], tmp_path / "empty.parquet")
    assert read_examples(tmp_path / "empty.parquet") == []


def test_pan_is_partitioned_into_training_and_held_out_pairs(corpora):
    training, held_out = ({example[:2] for example in build_source(name)} for name in ("pan", "pan-held-out"))
    assert not training & held_out
    assert len(held_out) / len(training) == pytest.approx(1 / 9, abs=0.02)
