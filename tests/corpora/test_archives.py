import io
import random
import tarfile
import tracemalloc
import zipfile
from contextlib import suppress

import pytest

from edusim.corpora import archives
from edusim.errors import InputError


def write_zip(path, files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)


def write_tar(path, files, mode="w:gz", **headers):
    with tarfile.open(path, mode) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.pax_headers = len(content), headers
            archive.addfile(member, io.BytesIO(content))


WRITERS = {"a.zip": write_zip, "a.tar.gz": write_tar}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"zeros": bytes(2**20)}, "200 times the archive size"),
        (dict.fromkeys("abcd", b""), "3 files"),
        ({"a/" * 1500 + "b": b""}, "64 nested directories"),
    ],
)
def test_archive_over_a_limit_is_rejected(tmp_path, monkeypatch, name, files, message):
    monkeypatch.setattr(archives, "_RATIO_EXEMPT_BYTES", 2**16)
    monkeypatch.setattr(archives, "MAX_FILE_COUNT", 3)
    WRITERS[name](tmp_path / name, files)
    with pytest.raises(InputError, match=message):
        archives.extract_archive(tmp_path / name, tmp_path / "out")
    assert not any(path.stat().st_size for path in tmp_path.glob("out/*"))


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("member", ["../up", "{}/up", "a/../../up", "..\\up"])
def test_extraction_stays_inside_the_output_directory(tmp_path, name, member):
    WRITERS[name](tmp_path / name, {member.format(tmp_path): b"text"})
    with suppress(InputError):
        archives.extract_archive(tmp_path / name, tmp_path / "out")
    assert {path.name for path in tmp_path.iterdir()} <= {name, "out"}


def test_entries_that_need_unbounded_memory_are_rejected_before_reading(tmp_path):
    write_tar(tmp_path / "a.tar.gz", {"a": b""}, comment="x" * 2**23)
    write_zip(tmp_path / "a.zip", {"a": b"x" * 2**21}, zipfile.ZIP_LZMA)
    tracemalloc.start()
    for name, message in (("a.tar.gz", "header exceeds"), ("a.zip", "unsupported compression")):
        with pytest.raises(InputError, match=message):
            archives.extract_archive(tmp_path / name, tmp_path / "out")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**20


@pytest.mark.parametrize("name", WRITERS)
def test_corrupted_archive_extracts_or_raises_a_handled_error(tmp_path, name):
    WRITERS[name](tmp_path / name, {"a/b": b"some text", "é": b"more"})
    original, rng, error_count = (tmp_path / name).read_bytes(), random.Random(0), 0
    for trial in range(200):
        data = bytearray(original)
        data[rng.randrange(len(data))] = rng.randrange(256)
        (tmp_path / name).write_bytes(data)
        try:
            archives.extract_archive(tmp_path / name, tmp_path / str(trial))
        except InputError, OSError:
            error_count += 1
    assert error_count > 50
