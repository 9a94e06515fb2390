"""Benchmark each feature through Python and the command line, against its peer: `speed.py [JOB_PREFIX]...`."""

import itertools
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from speed_jobs import JOBS, Items, Job
from tables import print_table
from timing import Cost, measure_costs, run_edusim, run_python

from edusim.storage.onnx_session import OnnxSession
from edusim.syntax.encoder import load_bundled_encoder
from edusim.threads import parallel_map

_PEER_SCRIPT = """import sys, sentence_transformers
sentence_transformers.SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2").encode(sys.argv[1:])"""
_STARTUP_HEADER = ("command", "time, s", "memory, MB", "baseline", "baseline time, s", "baseline memory, MB", "speedup")
_TIME_COLUMNS = ("one item, ms", "one batch, ms", "ten batches, ms")
_JOB_HEADERS = (
    ("job", "input", "batch size", "edusim, items/s", "baseline, items/s", "speedup"),
    ("job", "input", *_TIME_COLUMNS, "memory, MB", "10x time", "loop efficiency", "two-core speedup", "native speedup"),
    ("job", "input", *_TIME_COLUMNS, "one batch, MB", "ten batches, MB"),
)

_peer_costs: dict[object, Cost] = {}


def measure_startup_rows() -> Iterator[list[str]]:
    """Yield the cold-start cost of each command and its peer, as the minimum of five interleaved runs."""
    texts = "Peter usually goes to the cinema.", "Peter never goes to the cinema."
    sacrebleu = "importing sacrebleu", ["-c", "import sacrebleu"]
    for name, edusim_arguments, (peer, peer_arguments) in [
        ("edusim compare A B", ["-m", "edusim", "compare", *texts], ("embedding both", ["-c", _PEER_SCRIPT, *texts])),
        ("edusim --help", ["-m", "edusim", "--help"], sacrebleu),
        ("import edusim", ["-c", "import edusim"], sacrebleu),
    ]:
        edusim_cost, peer_cost = map(
            min, zip(*((run_python(*edusim_arguments), run_python(*peer_arguments)) for _ in range(5)), strict=True)
        )
        cells, peer_cells = ((f"{cost.seconds:.3f}", f"{cost.megabytes:.0f}") for cost in (edusim_cost, peer_cost))
        yield [f"`{name}`", *cells, peer, *peer_cells, f"{peer_cost.seconds / edusim_cost.seconds:.1f}x"]


def measure_job_rows(job: Job, is_long: bool) -> list[list[str]]:
    """Return a row of `job` for each of _JOB_HEADERS. No item is measured twice in a process, so caches cannot help."""
    size, items = job.batch_sizes[is_long], iter(job.load_items(is_long))
    sizes = max(job.min_batch_size, min(size, 20)), job.min_batch_size, size, 10 * size
    warm_up, *batches = (list(itertools.islice(items, count)) for count in sizes)
    python = measure_costs(job.python, warm_up, [[batch] for batch in batches])
    max_speedup = _measure_parallel_speedup()
    single_item_batches = [[item] for item in batches[1]] if job.min_batch_size == 1 else []
    loop, single_core = measure_costs(job.python, warm_up, [single_item_batches, [batches[2]]], cores=1)
    command = [_measure_command(job, batch) for batch in batches]
    peer = job.peer and _measure_peer(job, warm_up, batches[1])
    peer_cells = [f"{size / peer.seconds:,.1f}", f"{peer.seconds / python[1].seconds:,.1f}x"] if peer else ["", ""]
    scaling = [
        f"{python[2].seconds / python[1].seconds:.1f}",
        f"{single_core.seconds / 10 / loop.seconds:.2f}" if single_item_batches else "",
        f"{single_core.seconds / python[2].seconds:.1f}",
        f"{max_speedup:.1f}",
    ]
    rows = (
        [f"{size:,}", f"{size / python[1].seconds:,.1f}", *peer_cells],
        [*map(_format_milliseconds, python), f"{python[-1].megabytes:.0f}", *scaling],
        [*map(_format_milliseconds, command), *(f"{cost.megabytes:.0f}" for cost in command[1:])],
    )
    return [[f"`{job.name}`", "long" if is_long else "short", *row] for row in rows]


def _measure_parallel_speedup() -> float:
    """Return the current speedup of all cores for work that releases the GIL. It varies on a shared machine."""
    session, subword_ids = (
        OnnxSession(load_bundled_encoder().artifacts["encoder.onnx"], ["tags"]),
        np.full((20, 4), 99),
    )

    def measure_seconds(is_serial: bool) -> float:
        start = time.perf_counter()
        parallel_map(lambda _: [session.run(subword_ids) for _ in range(40)], range(8), is_serial=is_serial)
        return time.perf_counter() - start

    measure_seconds(is_serial=False)
    return measure_seconds(is_serial=True) / measure_seconds(is_serial=False)


def _measure_command(job: Job, items: Items) -> Cost:
    with tempfile.TemporaryDirectory() as directory:
        return run_edusim(*job.command(items, Path(directory)))


def _measure_peer(job: Job, warm_up: Items, items: Items) -> Cost:
    if (key := (job.peer, repr(items))) not in _peer_costs:
        [_peer_costs[key]] = measure_costs(job.peer, warm_up[:3], [[items]])
    return _peer_costs[key]


def _format_milliseconds(cost: Cost) -> str:
    return f"{1000 * cost.seconds:,.{0 if cost.seconds > 0.01 else 2}f}"


if __name__ == "__main__":
    prefixes = sys.argv[1:]
    if not prefixes or "start" in prefixes:
        print_table(_STARTUP_HEADER, measure_startup_rows())
    selected_jobs = [job for job in JOBS if not prefixes or any(job.name.startswith(prefix) for prefix in prefixes)]
    results = list(itertools.starmap(measure_job_rows, itertools.product(selected_jobs, (False, True))))
    for index, header in enumerate(_JOB_HEADERS):
        print_table(header, (rows[index] for rows in results))
