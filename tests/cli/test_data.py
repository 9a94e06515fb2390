import pytest
from click.testing import CliRunner

from edusim.cli.data import command
from edusim.corpora.registry import CORPORA, Corpus


@pytest.fixture(autouse=True)
def corpus_directory(tmp_path, monkeypatch):
    """Register a corpus whose directory exists in EDUSIM_DATA, so that nothing is downloaded."""
    monkeypatch.setenv("EDUSIM_DATA", str(tmp_path))
    monkeypatch.setenv("EDUSIM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setitem(CORPORA, "toy", Corpus("a toy", "Somebody 2020", "free use"))
    (tmp_path / "toy").mkdir()
    return tmp_path / "toy"


def test_list_prints_attribution_and_path_or_download_command(corpus_directory):
    listing = CliRunner().invoke(command, ["list"]).stdout
    assert f"toy: a toy\n  credit: Somebody 2020\n  terms:  free use\n  path:   {corpus_directory}\n" in listing
    assert "edusim data fetch pan" in listing


def test_fetch_prints_directory_and_license_terms(corpus_directory):
    result = CliRunner().invoke(command, ["fetch", "toy"])
    assert result.stdout == f"{corpus_directory}\n"
    assert "free use" in result.stderr


def test_fetch_validates_all_names_before_downloading():
    result = CliRunner().invoke(command, ["fetch", "toy", "nope"])
    assert 'no corpus called "nope"' in str(result.exception)
    assert not result.stdout
