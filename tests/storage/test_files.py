import os
import stat
import subprocess
import sys

import pytest

from edusim.storage.files import atomic_write, get_cache_directory, get_file_identity

requires_posix = pytest.mark.skipif(os.name != "posix", reason="needs modes, links and pipes")


def write_atomically(path, data=b"new"):
    with atomic_write(path) as file:
        file.write(data)


def test_file_is_created_only_after_write_completes(tmp_path):
    path = tmp_path / "out"
    with atomic_write(path) as file:
        file.write(b"new")
        assert not path.exists()
    assert path.read_bytes() == b"new"


def test_interrupted_write_preserves_existing_file(tmp_path):
    path = tmp_path / "out"
    path.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_error_reports_target_path(tmp_path):
    path = tmp_path / "missing" / "out"
    with pytest.raises(FileNotFoundError) as error_info:
        write_atomically(path)
    assert error_info.value.filename == str(path)


@requires_posix
def test_new_file_uses_umask_and_existing_file_keeps_mode(tmp_path):
    reference, path = tmp_path / "usual", tmp_path / "out"
    reference.touch()
    write_atomically(path)
    assert path.stat().st_mode == reference.stat().st_mode
    path.chmod(0o640)
    write_atomically(path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


@requires_posix
def test_write_follows_symlink(tmp_path):
    link = tmp_path / "link"
    link.symlink_to("target")
    write_atomically(link)
    assert link.is_symlink()
    assert (tmp_path / "target").read_bytes() == b"new"


@requires_posix
def test_pipe_is_written_directly(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    write_atomically(tmp_path / "pipe")
    assert os.read(reader, 9) == b"new"
    os.close(reader)


@requires_posix
def test_dev_stdout_appends_to_redirected_file(tmp_path):
    log = tmp_path / "log"
    log.write_bytes(b"old ")
    code = "from edusim.storage.files import atomic_write\nwith atomic_write('/dev/stdout') as f: f.write(b'new')"
    with log.open("ab") as stdout:
        subprocess.run([sys.executable, "-c", code], stdout=stdout, check=True)
    assert log.read_bytes() == b"old new"


def test_environment_variable_overrides_cache_directory(tmp_path, monkeypatch):
    monkeypatch.delenv("EDUSIM_CACHE", raising=False)
    assert "edusim" in get_cache_directory().parts
    monkeypatch.setenv("EDUSIM_CACHE", str(tmp_path))
    assert get_cache_directory() == tmp_path


def test_file_identity_falls_back_to_path_without_inodes(tmp_path, monkeypatch):
    path_a, path_b = tmp_path / "one", tmp_path / "other"
    for path in (path_a, path_b):
        path.touch()
    status = os.stat_result((path_a.stat().st_mode, 0, *path_a.stat()[2:]))
    with monkeypatch.context() as patch:
        patch.setattr(type(path_a), "stat", lambda *_, **__: status)
        identities = list(map(get_file_identity, (path_a, path_b, tmp_path / ".." / tmp_path.name / "one")))
    assert identities[0] == identities[2] != identities[1]
