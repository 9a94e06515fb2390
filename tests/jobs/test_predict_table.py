import os
import tracemalloc
from pathlib import Path
from unittest import mock

import pytest
from click.testing import CliRunner
from distributed import Client, LocalCluster

import edusim
from edusim import progress
from edusim.cli.app import command_group
from edusim.errors import InputError, PairError
from edusim.io import pairs, text
from edusim.jobs import predict_table
from edusim.jobs.dask_cluster import open_batch_mapper
from edusim.jobs.table_job import Journal, TableJob

ROWS = (Path(__file__).parents[2] / "data/pairs.tsv").read_text("utf-8").splitlines()[:41]


def run_command(line):
    return CliRunner().invoke(command_group, line.split(), catch_exceptions=False)


@pytest.fixture
def expected_output(tmp_path, monkeypatch):
    """Return the unchunked output, and then set the chunk size to three rows."""
    monkeypatch.chdir(tmp_path)
    Path("in.tsv").write_text("\n".join([*ROWS, *["Alone.\t\t0"] * 6]), "utf-8")
    output = run_command("predict in.tsv").stdout
    monkeypatch.setattr(pairs, "CHUNK_ROWS", 3)
    return output


def test_chunked_output_matches_unchunked_output(expected_output):
    assert run_command("predict in.tsv").stdout == expected_output
    assert run_command("predict in.tsv --explain -o out.jsonl").exit_code == 0
    assert sorted(path.name for path in Path().iterdir()) == ["in.tsv", "out.jsonl"]


@pytest.mark.parametrize(("options", "recomputed_count"), [("--resume", 12), ("--resume --threshold 0.5001", 16)])
def test_interrupted_run_resumes(expected_output, monkeypatch, options, recomputed_count):
    calls, predict_columns = [], predict_table._predict_columns

    def interrupt_fifth_call(*arguments, **settings):
        calls.append(1)
        if len(calls) == 5:
            raise KeyboardInterrupt
        return predict_columns(*arguments, **settings)

    monkeypatch.setattr(predict_table, "_predict_columns", interrupt_fifth_call)
    assert run_command("predict in.tsv -o out.tsv").exit_code == 130
    assert not Path("out.tsv").exists()
    with Path("out.tsv.unfinished").open("a") as journal:
        journal.write("half a li")
    assert "Add --resume" in run_command("predict in.tsv -o out.tsv").stderr
    run_command(f"predict in.tsv -o out.tsv {options}")
    assert (Path("out.tsv").read_text("utf-8"), len(calls) - 5) == (expected_output, recomputed_count)


def test_invalid_last_row_is_rejected_before_computation(expected_output):
    Path("in.tsv").write_text("\n".join([*ROWS, "a\tb\tc\td"]), "utf-8")
    result = run_command("predict in.tsv")
    assert (result.exit_code, result.stdout, "line 42" in result.stderr) == (2, "", True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_block_size_does_not_change_the_lines(tmp_path, monkeypatch, encoding, end):
    lines = [f"{line}{end}" for line in ("plain", "", "café … “no”", "last")]
    (tmp_path / "a").write_bytes("".join(lines).encode(encoding))
    for size in range(1, 20):
        monkeypatch.setattr(text, "_BLOCK_SIZE", size)
        assert list(text.InputFile(tmp_path / "a")) == lines


def test_memory_does_not_grow_with_the_table(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "_BLOCK_SIZE", 2**14)

    def measure_peak_memory(copies):
        (tmp_path / "a.tsv").write_text("\n".join(ROWS[:1] + ROWS[1:] * copies), "utf-8")
        tracemalloc.start()
        assert pairs.PairReader(tmp_path / "a.tsv").validate_rows(len, None) == 40 * copies
        peak_bytes = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak_bytes

    small = measure_peak_memory(100)
    assert measure_peak_memory(600) < 1.2 * small


def test_lost_scheduler_raises_an_input_error(monkeypatch):
    monkeypatch.setattr("edusim.jobs.dask_cluster._CONNECT_TIMEOUT_SECONDS", 2)
    settings = {"host": "127.0.0.1", "dashboard_address": None, "n_workers": 0, "protocol": "tcp://"}
    with LocalCluster(**settings) as cluster:

        def yield_batches_and_close():
            yield 0
            cluster.close()
            yield 1

        with (
            pytest.raises(InputError, match="was lost"),
            open_batch_mapper(max, None, cluster.scheduler_address) as map_batches,
        ):
            list(map_batches(yield_batches_and_close()))


def test_worker_crash_during_model_transfer_is_retried(tmp_path):
    class CrashingModel:
        """Kills the first process that unpickles it."""

        def __reduce__(self):
            once = f"os.path.isdir({str(tmp_path)!r}) and (os.rmdir({str(tmp_path)!r}), os._exit(1))"
            return eval, (f"(lambda os: {once})(__import__('os'))",)

    settings = {"host": "127.0.0.1", "dashboard_address": None, "n_workers": 1, "threads_per_worker": 1}
    with (
        LocalCluster(**settings) as cluster,
        open_batch_mapper(max, CrashingModel(), cluster.scheduler_address) as map_batches,
    ):
        assert list(map_batches([1, 2])) == [1, 2]
    assert not tmp_path.exists()


def test_cluster_without_workers_logs_a_warning(caplog):
    with (
        LocalCluster(host="127.0.0.1", dashboard_address=None, n_workers=0) as cluster,
        open_batch_mapper(max, None, cluster.scheduler_address),
    ):
        assert "no workers yet" in caplog.text


def test_cluster_output_matches_local_output_after_a_worker_is_killed(expected_output, monkeypatch):
    settings = {"host": "127.0.0.1", "dashboard_address": None, "n_workers": 2, "threads_per_worker": 1}
    with LocalCluster(**settings) as cluster, Client(cluster) as client:
        workers_to_kill = [next(iter(cluster.workers.values())).process.process]
        report = progress.report_progress
        monkeypatch.setattr(
            progress,
            "report_progress",
            lambda *state: (workers_to_kill and os.kill(workers_to_kill.pop().pid, 9), report(*state)),
        )
        assert run_command(f"predict in.tsv --scheduler {cluster.scheduler_address}").stdout == expected_output
        assert not workers_to_kill
        texts = [cell for row in ROWS[1:9] for cell in row.split("\t")[:2]]
        with mock.patch.object(
            Client, "register_plugin", autospec=True, side_effect=Client.register_plugin
        ) as register_plugin:
            groups = edusim.mine(texts, groups=True, effort=0.2, scheduler=cluster.scheduler_address)
        assert groups == edusim.mine(texts, groups=True, effort=0.2) != [] and register_plugin.call_count == 1
        assert not any(
            "edusim" in name
            for names in client.run(lambda dask_worker: list(dask_worker.plugins)).values()
            for name in names
        )


@pytest.mark.parametrize("options", ["", "--resume"])
def test_concurrent_run_with_the_same_output_is_rejected(expected_output, monkeypatch, options):
    results, append_entry = [], Journal.append_entry

    def append_and_start_second_run(journal, *arguments):
        append_entry(journal, *arguments)
        if not results:
            results.append(None)
            results.append(run_command(f"predict in.tsv -o out.tsv {options}"))

    monkeypatch.setattr(Journal, "append_entry", append_and_start_second_run)
    assert run_command("predict in.tsv -o out.tsv").exit_code == 0
    assert (results[1].exit_code, "another process is writing" in results[1].stderr) == (2, True)
    assert Path("out.tsv").read_text("utf-8") == expected_output
    assert sorted(path.name for path in Path().iterdir()) == ["in.tsv", "out.tsv"]


def test_table_job_runs_any_function_and_locates_its_errors(expected_output):
    def count_characters(rejected_text, chunk_pairs):
        texts = [text for text, _ in chunk_pairs]
        if rejected_text in texts:
            raise PairError(texts.index(rejected_text), "rejected")
        return {"length": list(map(len, texts))}

    Path("in.tsv").write_text("text_a\ttext_b\n" + "".join(f"{'a' * length}\tb\n" for length in range(1, 8)))
    TableJob(pairs.PairReader("in.tsv"), len, None, count_characters, "key").write_output("out.tsv")
    assert [line[-1] for line in Path("out.tsv").read_text().splitlines()[1:]] == list("1234567")
    with pytest.raises(InputError, match=r"in\.tsv, line 6: rejected"):
        TableJob(pairs.PairReader("in.tsv"), len, "aaaaa", count_characters).write_output("other.tsv")
