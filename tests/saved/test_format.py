import json
import multiprocessing
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from edusim.storage.model_directory import FORMAT_VERSION, MANIFEST_NAME
from tests.saved.outputs import FIXTURE_DIRECTORY, NAMES, compute_outputs, load_model

KINDS = ("segmenter", "strict", "nseq2seq")

# Run in a new process, because forking pytest would copy locks held by other tests' threads.
MULTIPROCESSING_SCRIPT = """
import json, multiprocessing, sys, torch
from tests.saved.outputs import compute_outputs, load_model

models = list(map(load_model, sys.argv[2:]))
torch.set_num_threads(2)
torch.ones(2**20).exp()  # Start torch's thread pool.
list(map(compute_outputs, models))
with multiprocessing.get_context(sys.argv[1]).Pool(1) as pool:
    print(json.dumps(pool.map_async(compute_outputs, models).get(200)))
"""


def load_expected_outputs(name, format_version=1):
    outputs = json.loads((FIXTURE_DIRECTORY / f"format-{format_version}" / f"{name}.json").read_bytes())
    return {key: pytest.approx(values, abs=1e-4) for key, values in outputs.items()}


@pytest.mark.parametrize(("format_version", "name"), [*((1, name) for name in NAMES), (2, "strict")])
def test_saved_model_reproduces_its_recorded_outputs(format_version, name):
    model = load_model(name, FIXTURE_DIRECTORY / f"format-{format_version}" / name)
    assert compute_outputs(model) == load_expected_outputs(name, format_version)


def test_current_format_has_a_fixture():
    manifest = json.loads((FIXTURE_DIRECTORY / f"format-{FORMAT_VERSION}" / "strict" / MANIFEST_NAME).read_bytes())
    assert manifest["edusim_format"] == FORMAT_VERSION


@pytest.mark.parametrize("name", NAMES)
def test_resaved_model_has_the_same_artifacts_and_outputs(name, tmp_path):
    load_model(name).save(tmp_path)
    old, new = (
        json.loads((directory / MANIFEST_NAME).read_bytes())
        for directory in (FIXTURE_DIRECTORY / "format-1" / name, tmp_path)
    )
    assert (new["edusim_format"], new["kind"], set(new["parts"])) == (FORMAT_VERSION, old["kind"], set(old["parts"]))
    assert compute_outputs(load_model(name, tmp_path)) == compute_outputs(load_model(name))


@pytest.mark.parametrize("name", KINDS)
def test_model_is_thread_safe(name, monkeypatch):
    monkeypatch.setenv("EDUSIM_THREADS", "2")
    with ThreadPoolExecutor(4) as pool:
        outputs = list(pool.map(compute_outputs, [load_model(name)] * 8))
    assert outputs == [load_expected_outputs(name)] * 8


@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & {*multiprocessing.get_all_start_methods()}))
def test_model_can_be_pickled_to_another_process(method, monkeypatch):
    monkeypatch.setenv("EDUSIM_THREADS", "2")
    command = [sys.executable, "-c", MULTIPROCESSING_SCRIPT, method, *KINDS]
    result = subprocess.run(command, capture_output=True, text=True, cwd=FIXTURE_DIRECTORY.parents[1])
    assert json.loads(result.stdout or "null") == list(map(load_expected_outputs, KINDS)), result.stderr
