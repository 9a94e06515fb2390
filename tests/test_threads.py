import json
import os
import subprocess
import sys
import threading

import click
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from edusim import progress, threads
from edusim.cli.app import COMMANDS, command_group
from edusim.errors import InputError

THREAD_COUNT_SCRIPT = """
import atexit, json, sys

@atexit.register
def print_thread_counts():
    import pyarrow, scipy.linalg, threadpoolctl, edusim.threads
    counts = [library["num_threads"] for library in threadpoolctl.threadpool_info()]
    print(json.dumps([edusim.threads.get_thread_count(), pyarrow.cpu_count(), *counts]), file=sys.stderr)

from edusim.cli import main
main()
"""


def run_python(*arguments, **settings):
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_THREADS")}
    return subprocess.run([sys.executable, *arguments], env=environment | settings, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("arguments", "settings"),
    [
        ("--threads 1 data list", {}),
        ("data list --threads 1", {"EDUSIM_THREADS": "2"}),
        ("data list", {"EDUSIM_THREADS": "1"}),
    ],
)
def test_thread_limit_applies_to_all_libraries(arguments, settings):
    assert set(json.loads(run_python("-c", THREAD_COUNT_SCRIPT, *arguments.split(), **settings).stderr)) == {1}


def test_set_threads_limits_loaded_libraries():
    code = """
import numpy, threadpoolctl
from edusim.threads import set_threads, get_thread_count
set_threads(numpy.int64(1))
print({get_thread_count(), *(library["num_threads"] for library in threadpoolctl.threadpool_info())})
"""
    assert run_python("-c", code).stdout == "{1}\n"


def test_every_command_has_one_threads_option():
    context = click.Context(command_group)
    for name in [*COMMANDS, *COMMANDS]:
        command = command_group.get_command(context, name)
        for subcommand in (command, *getattr(command, "commands", {}).values()):
            assert [parameter.name for parameter in subcommand.params].count("threads") == 1


@pytest.mark.parametrize("value", ["0", "-1", "two", "1.5", "9" * 5000, "²"], ids=lambda value: value[:4])
def test_invalid_thread_count_is_rejected(value, monkeypatch):
    monkeypatch.setenv("EDUSIM_THREADS", value)
    with pytest.raises(InputError, match=r"EDUSIM_THREADS is .* Use an integer"):
        threads.get_thread_count()
    with pytest.raises(InputError, match="Use an integer"):
        threads.set_threads(value)


def test_limit_native_threads_restores_previous_counts(monkeypatch):
    torch = pytest.importorskip("torch")
    monkeypatch.setenv("EDUSIM_THREADS", "1")
    previous_count = torch.get_num_threads()
    with threadpool_limits(2):
        torch.set_num_threads(2)
        with threads.limit_native_threads():
            assert {torch.get_num_threads(), *(library["num_threads"] for library in threadpool_info())} == {1}
        assert torch.get_num_threads() == 2
    torch.set_num_threads(previous_count)


def test_small_parallel_map_does_not_import_joblib():
    code = "import sys, edusim.threads as t; print(t.parallel_map(abs, [-1, -2]), 'joblib' in sys.modules)"
    assert run_python("-c", code).stdout == "[1, 2] False\n"


def test_interrupt_cancels_pending_items(monkeypatch):
    monkeypatch.setenv("EDUSIM_THREADS", "2")
    started, is_released = [], threading.Event()

    def process_item(item):
        started.append(item)
        return item == 0 or is_released.wait()

    def raise_interrupt(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), progress.use_callback(raise_interrupt):
        threads.parallel_map(process_item, range(100), "Working")
    is_released.set()
    assert threads.parallel_map(abs, [-1, -2, -3]) == [1, 2, 3]
    assert len(started) <= 3
