"""Tests of model directories with valid checksums but invalid contents."""

import json
import os
import subprocess
import sys

import numpy as np
import onnx
import pytest
import safetensors.numpy

from edusim.errors import ModelError
from edusim.storage.model_directory import MANIFEST_NAME, read_model_directory, write_model_directory
from tests.saved.outputs import FIXTURE_DIRECTORY, compute_outputs, load_model

CORRUPTIONS = {
    "short": lambda array: array[:-1],
    "narrow": lambda array: array[..., :-1],
    "empty": lambda array: array[:0],
    "deep": lambda array: array[None],
    "another type": lambda array: array.astype(np.int16),
    "out of range": lambda array: np.full_like(array, np.nan if array.dtype.kind == "f" else -1),
}


@pytest.fixture
def load_corrupted(tmp_path):
    def corrupt_and_load(name, artifact, corrupt):
        directory = FIXTURE_DIRECTORY / "format-1" / name
        kind = json.loads((directory / MANIFEST_NAME).read_bytes())["kind"]
        artifacts = read_model_directory(directory, kind, dict)
        write_model_directory(tmp_path / name, kind, artifacts | {artifact: corrupt(artifacts[artifact])})
        return load_model(name, tmp_path / name)

    return corrupt_and_load


def corrupt_array(key, corrupt):
    def edit_content(content):
        arrays = safetensors.numpy.load(content)
        return safetensors.numpy.save(arrays | {key: np.ascontiguousarray(corrupt(arrays[key]))})

    return edit_content


def corrupt_graph(corrupt):
    def edit_content(content):
        corrupt((model := onnx.load_from_string(content)).graph)
        return model.SerializeToString()

    return edit_content


def replace_tensor(name, weights):
    def replace_initializer(graph):
        tensor = next(tensor for tensor in graph.initializer if tensor.name == name)
        tensor.CopyFrom(onnx.numpy_helper.from_array(weights, name))

    return corrupt_graph(replace_initializer)


@pytest.mark.parametrize(
    ("name", "artifact", "keys"),
    [
        ("segmenter", "segmenter", "crf_keys crf_weights crf_dense crf_transitions crf_probe"),
        ("segmenter", "segmenter", "reranker_keys reranker_weights"),
        ("paper", "classifier", "0.columns 0.limits 0.scales 0.vectors 0.weights 0.bias"),
        ("paper", "lexicon", "bases sense_codes"),
        ("seq2seq", "weights", "encoder_embedding.weight decoder.weight_hh output.bias"),
    ],
)
def test_malformed_array_is_rejected(load_corrupted, name, artifact, keys):
    for key in keys.split():
        for corrupt in CORRUPTIONS.values():
            with pytest.raises(ModelError, match="is damaged"):
                load_corrupted(name, f"{artifact}.safetensors", corrupt_array(key, corrupt))


@pytest.mark.parametrize(
    ("name", "artifact", "setting"),
    [
        ("paper", "model.json", {"rule": "dice"}),
        ("paper", "model.json", {"members": []}),
        ("paper", "model.json", {"overlap_column": 999}),
        ("paper", "model.json", {"levels": ["word"]}),
        ("paper", "model.json", {"sharpness": "high"}),
        ("seq2seq", "model.json", {"settings": {"size": 4096}}),
        ("segmenter", "pieces.json", {"normalizer": {"type": "Precompiled", "precompiled_charsmap": None}}),
    ],
)
def test_malformed_setting_is_rejected(load_corrupted, name, artifact, setting):
    with pytest.raises(ModelError, match="is damaged"):
        load_corrupted(name, artifact, lambda content: json.dumps(json.loads(content) | setting).encode())


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda tags: tags[:4],
        lambda tags: [*tags, [0]],
        lambda tags: [[2], *tags[1:]],
        lambda tags: [[0, 999], *tags[1:]],
    ],
)
def test_tag_set_incompatible_with_network_is_rejected(load_corrupted, corrupt):
    with pytest.raises(ModelError, match="is damaged"):
        compute_outputs(
            load_corrupted("segmenter", "tetra.json", lambda tags: json.dumps(corrupt(json.loads(tags))).encode())
        )


@pytest.mark.parametrize(
    ("name", "weights"),
    [
        ("to_gaps", np.full((4, 8), np.nan, np.float32)),
        ("to_tags", np.ones((4, 999), np.float32)),
        ("end", np.array([3])),
    ],
)
def test_invalid_parser_logits_are_rejected(load_corrupted, name, weights):
    with pytest.raises(ModelError, match="is damaged"):
        compute_outputs(load_corrupted("segmenter", "encoder.onnx", replace_tensor(name, weights)))


def test_cross_encoder_with_too_few_logits_is_rejected(load_corrupted):
    with pytest.raises(ModelError, match="is damaged"):
        compute_outputs(
            load_corrupted("vote", "pairencoder.onnx", replace_tensor("to_answers", np.ones((4, 4), np.float32)))
        )


def test_onnx_external_data_is_rejected(load_corrupted, tmp_path, monkeypatch):
    def externalize_weights(graph):
        table = next(tensor for tensor in graph.initializer if tensor.name == "table")
        (tmp_path / "private").write_bytes(table.raw_data)
        onnx.external_data_helper.set_external_data(table, "private")
        table.ClearField("raw_data")

    monkeypatch.chdir(tmp_path)
    with pytest.raises(ModelError, match="in another file"):
        load_corrupted("segmenter", "encoder.onnx", corrupt_graph(externalize_weights))


def test_unknown_onnx_operator_is_rejected_without_console_output(load_corrupted, capfd):
    with pytest.raises(ModelError, match="is damaged"):
        load_corrupted(
            "segmenter", "encoder.onnx", corrupt_graph(lambda graph: setattr(graph.node[0], "domain", "mine"))
        )
    assert capfd.readouterr() == ("", "")


def test_subword_id_outside_embedding_table_raises_model_error(load_corrupted, capfd):
    def extend_vocabulary(content):
        tokenizer = json.loads(content)
        tokenizer["model"]["vocab"].append(["▁slept", 0.0])
        return json.dumps(tokenizer).encode()

    with pytest.raises(ModelError, match="network is damaged"):
        compute_outputs(load_corrupted("segmenter", "pieces.json", extend_vocabulary))
    assert capfd.readouterr() == ("", "")


def test_telemetry_is_off_before_onnx_runtime_loads():
    code = """
import os, sys

def report_on_import(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
        os._exit(0)

sys.addaudithook(report_on_import)
import edusim
edusim.load
"""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True) == "1\n"
