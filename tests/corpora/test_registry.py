import hashlib
import io
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from edusim.corpora.registry import CORPORA, Corpus, fetch_corpus, get_corpus_directory
from edusim.errors import InputError
from edusim.progress import use_callback
from edusim.storage.files import get_cache_directory


def create_tar(name, compression="gz", link=None):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode=f"w:{compression}") as tar:
        if link:
            member = tarfile.TarInfo("toy/link")
            member.type, member.linkname = tarfile.SYMTYPE, link
            tar.addfile(member)
        member = tarfile.TarInfo(name)
        member.size = 4
        tar.addfile(member, io.BytesIO(b"text"))
    return data.getvalue()


def create_zip(name):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr(name, "text")
        archive.writestr("__MACOSX/._a", "")
    return data.getvalue()


def list_cached_files():
    return [path for path in get_cache_directory().rglob("*") if not path.is_dir()]


RESPONSE_BODIES = {
    "/a.txt": b"text",
    "/truncated.txt": b"te",
    "/toy.tar.gz": create_tar("toy-1.0/a.txt"),
    "/toy.zip": create_zip("toy-1.0/a.txt"),
    "/corrupt.tar.gz": create_tar("a.txt")[:40],
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path not in RESPONSE_BODIES:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(4 if self.path == "/truncated.txt" else len(RESPONSE_BODIES[self.path])))
        self.end_headers()
        self.wfile.write(RESPONSE_BODIES[self.path])


@pytest.fixture
def serve_files(data, monkeypatch):
    """Yield a function that registers `files` of a loopback server as the corpus "toy"."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()

        def serve_files(files):
            urls = {f"http://127.0.0.1:{server.server_port}/{name}": sha for name, sha in files.items()}
            monkeypatch.setitem(CORPORA, "toy", Corpus("a toy", "nobody", "free", urls))

        yield serve_files
        server.shutdown()


@pytest.mark.parametrize("name", ["a.txt", "toy.tar.gz", "toy.zip"])
def test_fetched_corpus_is_extracted_into_the_cache(serve_files, name):
    serve_files({name: hashlib.sha256(RESPONSE_BODIES[f"/{name}"]).hexdigest()})
    assert (fetch_corpus("toy") / "a.txt").read_text() == "text"
    assert list_cached_files() == [get_corpus_directory("toy") / "a.txt"]


def test_download_reports_progress_and_is_not_repeated(serve_files):
    serve_files({"a.txt": None})
    reports = []
    with use_callback(lambda *report: reports.append(report)):
        assert fetch_corpus("toy") == fetch_corpus("toy")
    assert reports == [("Fetching a.txt", 4, 4)]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.txt": "0" * 64}, "checksum"),
        ({"a.txt": None, "missing.txt": None}, "Not Found"),
        ({"truncated.txt": None}, "truncated response"),
        ({"corrupt.tar.gz": None}, "corrupt"),
    ],
)
def test_failed_fetch_reports_the_cause_and_leaves_no_files(serve_files, files, message):
    serve_files(files)
    with pytest.raises(InputError, match=message):
        fetch_corpus("toy")
    assert not list_cached_files()


def test_missing_corpus_error_gives_the_remedy(data):
    with pytest.raises(InputError, match="edusim data fetch pan"):
        get_corpus_directory("pan")
    with pytest.raises(InputError, match="from its publisher"):
        get_corpus_directory("qqp")
    with pytest.raises(InputError, match="Choose from pan, mrpc"):
        get_corpus_directory("pam")


def test_archive_in_edusim_data_is_extracted_once(data):
    (data / "gum.tar.xz").write_bytes(create_tar("gum/splits.md", "xz"))
    (get_corpus_directory("gum") / "splits.md").write_text("seen")
    assert (get_corpus_directory("gum") / "splits.md").read_text() == "seen"
    assert list(data.iterdir()) == [data / "gum.tar.xz"]


def test_path_traversal_in_an_archive_is_rejected(data):
    (data / "gum.tar.gz").write_bytes(create_tar("../../outside"))
    with pytest.raises(InputError, match="unsafe"):
        get_corpus_directory("gum")
    assert not list_cached_files()


def test_symlinks_in_an_archive_are_skipped(data):
    (data / "gum.tar.gz").write_bytes(create_tar("toy/a.txt", link=str(data)))
    assert [path.name for path in get_corpus_directory("gum").iterdir()] == ["a.txt"]


def test_archive_over_the_size_limit_is_rejected(data, monkeypatch):
    monkeypatch.setattr("edusim.corpora.archives.MAX_EXTRACTED_BYTES", 3)
    (data / "gum.zip").write_bytes(create_zip("a.txt"))
    with pytest.raises(InputError, match="exceed the limit"):
        get_corpus_directory("gum")


@pytest.mark.parametrize("name", ["pan", "mrpc"])
def test_checksums_match_the_published_files(corpora, name):
    checksums = {hashlib.sha256(path.read_bytes()).hexdigest() for path in get_corpus_directory(name).iterdir()}
    assert set(CORPORA[name].files.values()) <= checksums
