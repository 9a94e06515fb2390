"""Progress reporting: the library reports progress, and a registered callback displays it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

type ProgressCallback = Callable[[str, int, int | None], None]

_callback: ContextVar[ProgressCallback | None] = ContextVar("progress_callback", default=None)


def report_progress(task: str, completed: int, total: int | None) -> None:
    """Pass `task`, `completed` and `total` to the current callback, if any. An empty `task` is not reported."""
    if task and (callback := _callback.get()):
        callback(task, completed, total)


@contextmanager
def use_callback(callback: ProgressCallback | None) -> Iterator[None]:
    """Send the progress reports of the current thread to `callback` within the context."""
    with _callback.set(callback):
        yield
