"""Time and memory measurement in a fresh process, so that no cache holds the input. It requires Unix."""

import gc
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any, NamedTuple

# A short warm-up must compile the kernels, or compilation would be timed.
os.environ.setdefault("EDUSIM_ALWAYS_COMPILE", "1")

type JobFactory = Callable[[], Callable[[Any], Any]]
"""A function that loads a job's models and returns the function to time."""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure_costs(
    factory: JobFactory, warm_up: Any, workloads: Sequence[Sequence[Any]], cores: int | None = None
) -> list[Cost]:
    """Return the cost of each of `workloads`, with one call per batch. Memory is the cumulative peak."""
    # A spawned process would inherit this process's peak memory.
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        return pool.submit(_measure_workloads, factory, warm_up, workloads, cores).result()


def measure_seconds(factory: JobFactory, warm_up: Any, batch: Any) -> float:
    return measure_costs(factory, warm_up, [[batch]])[0].seconds


def run_edusim(*arguments: object) -> Cost:
    return run_python("-m", "edusim", *arguments)


def run_python(*arguments: object) -> Cost:
    """Measure a cold start of Python with `arguments`, from a minimal parent, whose peak memory a child inherits."""
    command = [sys.executable, "-S", __file__, sys.executable, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        raise RuntimeError(result.stderr)
    return Cost(*map(float, result.stdout.split()))


def _measure_workloads(
    factory: JobFactory, warm_up: Any, workloads: Sequence[Sequence[Any]], cores: int | None
) -> list[Cost]:
    if cores:
        from edusim import set_threads

        set_threads(cores)
    function, costs = factory(), []
    function(warm_up)
    gc.collect()  # Otherwise the first batch would include collecting the garbage from loading.
    for batches in workloads:
        start = time.perf_counter()
        for batch in batches:
            function(batch)
        costs.append(Cost(time.perf_counter() - start, _get_peak_megabytes(resource.RUSAGE_SELF)))
    return costs


def _get_peak_megabytes(usage_scope: int) -> float:
    return resource.getrusage(usage_scope).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


if __name__ == "__main__":
    start_time = time.perf_counter()
    subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
    print(time.perf_counter() - start_time, _get_peak_megabytes(resource.RUSAGE_CHILDREN))
