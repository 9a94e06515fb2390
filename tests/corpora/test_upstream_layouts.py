"""Fetching and reading corpora from a loopback server with the publishers' paths and file layouts."""

import io
import json
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from urllib.parse import urlsplit

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from edusim.cli.app import command_group
from edusim.corpora.document_pairs import load_document_pairs, locate_corpus_root
from edusim.corpora.pairs import load_pairs
from edusim.corpora.registry import CORPORA, fetch_corpus
from edusim.errors import InputError

MRPC_PATH = "wasiahmad/paraphrase_identification/88b208d0d094ab945d2401d9393531be1fec0076/dataset/msr-paraphrase-corpus"
PAWS_PATH = "datasets/google-research-datasets/paws/resolve/161ece9501cf0a11f3e48bd356eaa82de46d6a09/labeled_final"
PAN13_PATH = "records/3715980/files/pan13-text-alignment-test-and-training.zip"
PAN13_TRAINING = "pan13-text-alignment-training-corpus-2013-01-21"
PAN13_TEST = "pan13-text-alignment-test-corpus2-2013-01-21"


@pytest.fixture
def serve_corpus(data, tmp_path, monkeypatch):
    """Return a function that serves `files`, and replaces the host in the URLs of a corpus."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    root = tmp_path / "server"
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=root)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()

        def serve_corpus(name, files):
            for path, content in files.items():
                (root / path).parent.mkdir(parents=True, exist_ok=True)
                (root / path).write_bytes(content)
            urls = [f"http://127.0.0.1:{server.server_port}{urlsplit(url).path}" for url in CORPORA[name].files]
            monkeypatch.setitem(CORPORA, name, replace(CORPORA[name], files=dict.fromkeys(urls)))

        yield serve_corpus
        server.shutdown()


def create_zip(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def create_alignment_zip(name, pair_count):
    files = {"src/source-document1.txt": "It rains.", "pairs": ""}
    for index in range(pair_count):
        files["pairs"] += f"suspicious-document{index}.txt source-document1.txt\n"
        files[f"susp/suspicious-document{index}.txt"] = "It snows."
        files[f"01-no-plagiarism/suspicious-document{index}-source-document1.xml"] = "<document/>"
    files["01-no-plagiarism/pairs"] = files["pairs"]
    return create_zip({f"{name}/{path}": content for path, content in files.items()})


def create_pan13_zip(prefix=""):
    return create_zip(
        {
            f"{prefix}{PAN13_TRAINING}.zip": create_alignment_zip(PAN13_TRAINING, 3),
            f"{prefix}{PAN13_TEST}.zip": create_alignment_zip(PAN13_TEST, 2),
            f"__MACOSX/{prefix}._{PAN13_TRAINING}.zip": "metadata",
        }
    )


def test_mrpc_is_fetched_with_its_licence(serve_corpus):
    table = (
        "\ufeffQuality\t#1 ID\t#2 ID\t#1 String\t#2 String\r\n"
        '1\t7\t8\t"Go," she said.\tShe told us to go.\r\n0\t9\t10\tIt rains.\tIt snows.\r\n'
    ).encode()
    files = {f"{MRPC_PATH}/msr_paraphrase_{split}.txt": table for split in ("train", "test")}
    serve_corpus("mrpc", files | {f"{MRPC_PATH}/Microsoft Shared Source License.htm": b"terms"})
    assert (fetch_corpus("mrpc") / "Microsoft Shared Source License.htm").read_bytes() == b"terms"
    assert list(load_pairs("mrpc", split=None, default_split="test", labelled=True).labels) == [1, 0]


def test_paws_is_fetched_as_three_parquet_splits(serve_corpus):
    files = {}
    for split in ("train", "validation", "test"):
        buffer = io.BytesIO()
        columns = {"sentence1": [f"This is {split} .", "It rains ."], "sentence2": ["So it is .", "It snows ."]}
        pq.write_table(pa.table({"id": pa.array([1, 2], pa.int32()), **columns, "label": [1, 0]}), buffer)
        files[f"{PAWS_PATH}/{split}-00000-of-00001.parquet"] = buffer.getvalue()
    serve_corpus("paws", files)
    fetch_corpus("paws")
    for split, upstream_split in (("train", "train"), ("dev", "validation"), (None, "test")):
        table = load_pairs("paws", split=split, default_split="test", labelled=True)
        assert (table.pairs[0], list(table.labels)) == ((f"This is {upstream_split} .", "So it is ."), [1, 0])


@pytest.mark.parametrize("prefix", ["", "pan13-text-alignment-test-and-training/"])
def test_pan13_is_fetched_and_defaults_to_the_training_corpus(serve_corpus, prefix):
    serve_corpus("pan13", {PAN13_PATH: create_pan13_zip(prefix)})
    fetch_corpus("pan13")
    for options, expected_count in (("", 3), ("--split train", 3), ("--split test", 2)):
        result = CliRunner().invoke(command_group, f"evaluate-align pan13 --detections . --json {options}")
        assert json.loads(result.stdout)["pairs"] == expected_count


def test_the_pan13_download_is_read_from_edusim_data_or_a_path(data):
    path = data / "pan13-text-alignment-test-and-training.zip"
    path.write_bytes(create_pan13_zip())
    assert [len(load_document_pairs("pan13")), len(load_document_pairs(str(path), split="test"))] == [3, 2]


@pytest.mark.parametrize("extracted_names", [[PAN13_TEST], [PAN13_TRAINING], [PAN13_TEST, PAN13_TRAINING]])
def test_pan13_may_be_partly_extracted(data, extracted_names):
    zipfile.ZipFile(io.BytesIO(create_pan13_zip())).extractall(data / "pan13")
    for name in extracted_names:
        with zipfile.ZipFile(data / "pan13" / f"{name}.zip") as archive:
            archive.extractall(data / "pan13")
    assert [len(load_document_pairs("pan13", split=split)) for split in (None, "test")] == [3, 2]


def test_a_missing_pan13_split_is_an_error(data):
    (data / "pan13-train.zip").write_bytes(create_alignment_zip("pan13-train", 1))
    assert locate_corpus_root("pan13") == locate_corpus_root("pan13", "train")
    with pytest.raises(InputError, match="expected one test corpus"):
        locate_corpus_root("pan13", "test")
