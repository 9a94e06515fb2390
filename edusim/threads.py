"""The thread limit, and a parallel map for work that releases the GIL."""

import functools
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, Any

from edusim import progress
from edusim.errors import InputError

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

THREADS_VARIABLE = "EDUSIM_THREADS"
# OpenBLAS, pyarrow and torch also read OMP_NUM_THREADS, and tokenizers reads RAYON_NUM_THREADS.
_LIBRARY_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS")

_THREAD_NAME_PREFIX = "edusim-worker"
_MAX_THREADS = 1024
_MAX_SERIAL_ITEMS = 4

# Whether torch was loaded at each fork: its OpenMP would deadlock on threads that exist only in the parent.
_forks_with_torch: list[bool] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _forks_with_torch.append("torch" in sys.modules))


def set_threads(count: int | str) -> None:
    """Limit the threads of edusim, its numerical libraries and its child processes from now on.

    Args:
        count: The maximum number of threads, from 1 to 1,024.

    Raises:
        InputError: If `count` is not an integer in that range.

    Example:
        >>> import edusim
        >>> edusim.set_threads(2)  # doctest: +SKIP
    """
    count = _validate_thread_count(count, "The number of threads")
    os.environ.update(dict.fromkeys((THREADS_VARIABLE, *_LIBRARY_VARIABLES), str(count)))
    if "numpy" in sys.modules:  # A library reads the environment only as it loads.
        from threadpoolctl import threadpool_limits

        threadpool_limits(count)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(count)


def get_thread_count() -> int:
    """Return the value of `EDUSIM_THREADS` if it is set, or else the number of cores available to this process."""
    setting = os.environ.get(THREADS_VARIABLE)
    return _validate_thread_count(setting, THREADS_VARIABLE) if setting else _count_cores()


def get_available_threads() -> int:
    """Return the number of threads that `parallel_map` would use if called from the current thread."""
    return 1 if threading.current_thread().name.startswith(_THREAD_NAME_PREFIX) else get_thread_count()


@contextmanager
def limit_native_threads(count: int | None = None) -> Iterator[None]:
    """Limit BLAS, OpenMP and torch, which ignore container quotas, to `count` or `get_thread_count()` threads."""
    count = count or get_thread_count()
    with ExitStack() as stack:
        torch_limit = 1 if any(_forks_with_torch) else count
        if (torch := sys.modules.get("torch")) and (previous_count := torch.get_num_threads()) > torch_limit:
            torch.set_num_threads(torch_limit)
            stack.callback(torch.set_num_threads, previous_count)
        libraries = _get_library_controller(len(sys.modules))
        oversubscribed = [library["filepath"] for library in libraries.info() if (library["num_threads"] or 0) > count]
        stack.enter_context(libraries.select(filepath=oversubscribed).limit(limits=count))
        yield


def parallel_map[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], task: str = "", *, is_serial: bool = False
) -> list[Result]:
    """Return `function` applied to each of `items`, in order, and report progress as `task` unless it is empty.

    If `is_serial`, or inside another `parallel_map`, the items are processed on the calling thread.
    """
    # Importing joblib, to count the cores, takes longer than a short comparison does.
    is_count_cheap = THREADS_VARIABLE in os.environ or "joblib" in sys.modules
    if is_serial or len(items) <= (1 if is_count_cheap else _MAX_SERIAL_ITEMS) or get_available_threads() == 1:
        return _collect_results(map(function, items), task, len(items))
    pool = _get_pool(os.getpid(), get_thread_count())
    futures: list[Future[Result]] = []
    try:
        futures.extend(pool.submit(function, item) for item in items)
        return _collect_results(map(_wait_for_result, futures), task, len(items))
    finally:
        for future in futures:
            future.cancel()


def _wait_for_result[Result](future: Future[Result]) -> Result:
    while not future.done():  # A wait without a timeout can miss Ctrl-C, and on Windows always does.
        with suppress(TimeoutError):
            future.exception(timeout=0.1)
    return future.result()


def _collect_results[Result](iterator: Iterator[Result], task: str, total: int) -> list[Result]:
    results = []
    for result in iterator:
        results.append(result)
        progress.report_progress(task, len(results), total)
    return results


@functools.lru_cache(maxsize=1)
def _get_pool(process_id: int, thread_count: int) -> Executor:
    """Return the thread pool. `process_id` is part of the cache key because threads do not survive a fork."""
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(thread_count, thread_name_prefix=_THREAD_NAME_PREFIX)


@functools.lru_cache(maxsize=1)
def _get_library_controller(module_count: int) -> Any:
    """Return a controller of the loaded libraries. The scan is slow, so it is cached until `module_count` changes."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@functools.cache
def _count_cores() -> int:
    from joblib import cpu_count  # It respects CPU affinity and container quotas.

    return int(cpu_count())


def _validate_thread_count(count: object, name: str) -> int:
    if not (text := str(count).strip()).isdecimal() or not 1 <= float(text) <= _MAX_THREADS:
        raise InputError(f"{name} is {count!r}. Use an integer from 1 to {_MAX_THREADS:,}.")
    return int(text)
