import json
import os
from pathlib import Path

import pytest

from edusim.errors import ModelError
from edusim.storage.model_directory import (
    MANIFEST_NAME,
    read_model_directory,
    resolve_model_directory,
    write_model_directory,
)

OLD, NEW = {"a.json": b"1", "b.json": b"2"}, {"a.json": b"3", "b.json": b"4"}


@pytest.fixture
def directory(tmp_path):
    write_model_directory(tmp_path / "model", "toy", OLD)
    return tmp_path / "model"


def test_save_replaces_old_artifacts_and_keeps_other_files(directory):
    (directory / "notes.txt").write_text("mine")
    write_model_directory(directory, "toy", NEW)
    assert read_model_directory(directory, "toy", dict) == NEW
    assert (directory / "notes.txt").read_text() == "mine"
    assert len(list(directory.iterdir())) == 4


@pytest.mark.parametrize("finished_writes", range(3))
def test_interrupted_save_preserves_previous_model(directory, monkeypatch, finished_writes):
    original_paths, writes = sorted(directory.iterdir()), iter(range(finished_writes))

    def interrupt_fsync(descriptor):
        if next(writes, None) is None:
            raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupt_fsync)
    with pytest.raises(KeyboardInterrupt):
        write_model_directory(directory, "toy", NEW)
    assert read_model_directory(directory, "toy", dict) == OLD
    assert sorted(directory.iterdir()) == original_paths


@pytest.mark.parametrize("name", ["thesis.txt", MANIFEST_NAME])
def test_save_rejects_non_model_directory(tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(ModelError, match="is not an edusim model"):
        write_model_directory(tmp_path, "toy", NEW)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_save_rejects_model_of_different_kind(directory):
    with pytest.raises(ModelError, match="contains a toy model"):
        write_model_directory(directory, "other", NEW)
    assert read_model_directory(directory, "toy", dict) == OLD


def edit_manifest(directory, **changes):
    (directory / MANIFEST_NAME).write_text(json.dumps(json.loads((directory / MANIFEST_NAME).read_text()) | changes))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda directory: next(directory.glob("a-*")).unlink(), "is missing"),
        (lambda directory: next(directory.glob("a-*")).write_text("9"), "does not match its SHA-256"),
        (lambda directory: (directory / MANIFEST_NAME).write_text("{"), "cannot be parsed"),
        (lambda directory: (directory / MANIFEST_NAME).unlink(), "has no manifest"),
        (lambda directory: edit_manifest(directory, parts={"../a.json": "0" * 64}), "cannot be parsed"),
        (lambda directory: edit_manifest(directory, edusim_format=99), "newer edusim"),
        (lambda directory: edit_manifest(directory, kind="other"), "'other'"),
        (lambda directory: edit_manifest(directory, parts={}), "artifacts are invalid"),
    ],
)
def test_damaged_model_error_names_cause(directory, damage, message):
    damage(directory)
    with pytest.raises(ModelError, match=message):
        read_model_directory(directory, "toy", lambda artifacts: artifacts["a.json"])


def test_local_directory_with_bundled_name_is_ambiguous(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "paper").mkdir()
    assert resolve_model_directory("paper", "paraphrase")[1]
    write_model_directory("paper", "paraphrase", OLD)
    assert not resolve_model_directory("./paper", "paraphrase")[1]
    with pytest.raises(ModelError, match=r"Write \./paper"):
        resolve_model_directory("paper", "paraphrase")


@pytest.mark.parametrize("name", ["x" * 5000, "a\0b"], ids=["long", "nul"])
def test_invalid_path_raises_model_error(name):
    with pytest.raises(ModelError, match="There is no paraphrase model"):
        resolve_model_directory(name, "paraphrase")
    with pytest.raises(ModelError, match="not an edusim model"):
        read_model_directory(Path(name), "toy", dict)


@pytest.mark.skipif(os.name != "posix", reason="needs links")
@pytest.mark.parametrize("pattern", ["a-*", MANIFEST_NAME])
def test_symlink_is_rejected_on_read_and_write(directory, tmp_path_factory, pattern):
    inside = next(directory.glob(pattern))
    outside = inside.rename(tmp_path_factory.mktemp("outside") / "file")
    inside.symlink_to(outside)
    with pytest.raises(ModelError, match="not a regular file"):
        read_model_directory(directory, "toy", dict)
    outside.write_bytes(b"mine")
    with pytest.raises(ModelError, match="not a regular file"):
        write_model_directory(directory, "toy", OLD)
    assert outside.read_bytes() == b"mine"


def test_oversized_model_is_rejected_on_read_and_write(directory, monkeypatch):
    monkeypatch.setattr("edusim.storage.model_directory.MAX_BYTES", 1)
    with pytest.raises(ModelError, match="over the limit"):
        read_model_directory(directory, "toy", dict)
    with pytest.raises(ModelError, match="over the limit"):
        write_model_directory(directory, "toy", NEW)
