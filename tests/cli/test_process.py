"""Tests of exit statuses, signal handling and the standard streams."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

requires_posix = pytest.mark.skipif(os.name != "posix", reason="needs signals, limits and devices")

# Runs `edusim data list` with its callback replaced by a statement inside an atomic write.
PROGRAM = """
import os, signal, sys, threading, time
from edusim.cli import data, main
from edusim.storage.files import atomic_write
from edusim.threads import parallel_map

def write_result():
    with atomic_write("result") as file:
        file.write(b"half")
        {}

signal.signal(signal.SIGINT, signal.default_int_handler)
data.list_corpora.callback = write_result
main()
"""


@pytest.fixture
def run_python(tmp_path):
    def run_interpreter(*arguments, variables=None, **options):
        environment = os.environ | {"PYTHONPATH": str(ROOT), "TMPDIR": str(tmp_path)} | (variables or {})
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 60} | options
        return subprocess.run([sys.executable, *map(str, arguments)], cwd=tmp_path, env=environment, **options)

    return run_interpreter


@requires_posix
@pytest.mark.parametrize(
    ("name", "statement"),
    [
        ("SIGINT", "STOP"),
        ("SIGTERM", "STOP"),
        ("SIGINT", "parallel_map(lambda n: (n or STOP, threading.Event().wait()), range(9))"),
        ("SIGINT", "type('Swallowing', (), dict(__del__=lambda _: STOP))()\n        while 1: time.sleep(0.01)"),
        ("SIGINT", "try: STOP\n        except BaseException: raise ImportError"),
        ("SIGTERM", "try: STOP\n        finally: STOP"),
    ],
)
def test_signal_terminates_silently_and_removes_temporary_file(run_python, tmp_path, name, statement):
    statement = statement.replace("STOP", f"signal.pthread_kill(threading.main_thread().ident, signal.{name})")
    result = run_python("-c", PROGRAM.format(statement), "data", "list", "--threads", 2)
    assert (result.returncode, result.stderr) == (-getattr(signal, name), b"")
    assert not list(tmp_path.iterdir())


def test_memory_error_prints_one_message(run_python, tmp_path):
    result = run_python("-c", PROGRAM.format("bytearray(2**60)"), "data", "list")
    assert (result.returncode, result.stderr[:34]) == (2, b"Error: There is not enough memory.")
    assert not list(tmp_path.iterdir())


@requires_posix
@pytest.mark.parametrize(
    "arguments",
    [
        ["-m", "edusim", "--help"],
        ["-m", "edusim", "data", "list"],
        ["-c", PROGRAM.format("import rich; rich.print('a table')"), "data", "list"],
    ],
    ids=["help", "click", "rich"],
)
def test_closed_pipe_exits_silently_with_status_141(run_python, arguments):
    read_fd, write_fd = os.pipe()
    os.close(read_fd)
    result = run_python(*arguments, stdout=write_fd)
    os.close(write_fd)
    assert (result.returncode, result.stderr) == (141, b"")


@requires_posix
def test_command_succeeds_with_standard_error_closed(run_python):
    result = run_python("-m", "edusim", "data", "list", preexec_fn=lambda: os.close(2))
    assert (result.returncode, result.stdout[:4]) == (0, b"pan:")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("arguments", ["--help", "data list"])
def test_full_standard_output_prints_one_message(run_python, arguments):
    with Path("/dev/full").open("wb") as full_device:
        result = run_python("-m", "edusim", *arguments.split(), stdout=full_device)
    assert (result.returncode, result.stderr) == (2, b"Error: No space left on device.\n")


@requires_posix
def test_failed_write_names_the_path_and_preserves_existing_file(run_python, tmp_path):
    (tmp_path / "result").write_bytes(b"old")
    statement = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2, 2))"
    result = run_python("-c", PROGRAM.format(statement), "data", "list")
    assert (result.returncode, result.stderr) == (2, b"Error: result: File too large.\n")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@requires_posix
@pytest.mark.parametrize("row_count", [1, 9999])
def test_workbook_over_file_size_limit_prints_one_message(run_python, tmp_path, row_count):
    statement = (
        "import resource, openpyxl; from edusim.io.tables.workbooks import write_workbook; "
        f"resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99)); write_workbook(file, [['a']] * {row_count}, '')"
    )
    result = run_python("-c", PROGRAM.format(statement), "data", "list")
    assert (result.returncode, result.stderr) == (2, b"Error: result: File too large.\n")
    assert not list(tmp_path.iterdir())


@requires_posix
def test_crfsuite_over_file_size_limit_prints_one_message(run_python, tmp_path):
    statement = (
        "import resource, numpy as n; "
        "from edusim.segmenter.crfsuite import Penalties, TrainingSentence, fit_crfsuite; "
        "resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)); "
        "fit_crfsuite([TrainingSentence(n.arange(240).reshape(20, 12), n.ones((20, 4)), n.arange(20) % 2)], "
        "Penalties(0, 1))"
    )
    result = run_python("-c", PROGRAM.format(statement), "data", "list")
    assert (result.returncode, result.stderr[-21:]) == (2, b"crf: File too large.\n")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_both_streams_are_utf_8_in_any_locale(run_python, encoding):
    statement = r"print('\u03b1'); raise data.registry.InputError('\u03b2')"
    result = run_python("-c", PROGRAM.format(statement), "data", "list", variables={"PYTHONIOENCODING": encoding})
    assert (result.stdout.decode().strip(), result.stderr.decode().strip()) == ("α", "Error: β")


def test_help_for_every_command_imports_no_heavy_library(run_python):
    code = """
import sys
from edusim.cli.app import COMMANDS, command_group
# The help of similarity and score lists the metric registry, which imports NumPy.
for arguments in [["--help"], *([name, "--help"] for name in COMMANDS if name not in ("similarity", "score"))]:
    command_group(arguments, standalone_mode=False)
sys.exit(" ".join({"numpy", "rich", "joblib", "bs4", "pyarrow", "openpyxl"} & {*sys.modules}) or 0)
"""
    result = run_python("-c", code)
    assert (result.returncode, result.stderr) == (0, b"")


def test_unhandled_exception_exits_with_status_2(run_python):
    result = run_python("-c", PROGRAM.format("1 / 0"), "data", "list")
    assert result.returncode == 2 and b"ZeroDivisionError" in result.stderr


@pytest.mark.parametrize(
    ("statement", "expected_status", "expected_message"),
    [
        ("raise EOFError('Ran out of input')", 2, b"Ran out of input"),
        ("raise data.click.Abort", 2, b"aborted"),
        ("raise data.click.ClickException('bad value')", 2, b"bad value"),
        ("raise data.click.FileError('a.txt')", 2, b"a.txt"),
        ("sys.exit('bad value')", 2, b"bad value"),
        ("sys.exit(1)", 2, b""),
        ("raise KeyboardInterrupt", 130, b""),
        ("raise data.click.exceptions.Exit(1)", 1, b""),
    ],
)
def test_only_explicit_click_exit_gives_status_1(run_python, statement, expected_status, expected_message):
    result = run_python("-c", PROGRAM.format(statement), "data", "list")
    assert result.returncode == expected_status
    assert expected_message in result.stderr and b"Traceback" not in result.stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_an_error_that_cannot_be_printed_still_exits_with_status_2(run_python):
    with Path("/dev/full").open("wb") as full_device:
        assert run_python("-m", "edusim", "data", "fetch", "unknown", stderr=full_device).returncode == 2
