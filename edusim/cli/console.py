"""Console output: JSON and fields on standard output, progress on standard error."""

import json
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any

import click

from edusim import progress
from edusim.io.output import escape_control_characters

if TYPE_CHECKING:
    from rich.progress import Progress

_BAR_DELAY_SECONDS = 1.0
_LOG_INTERVAL_SECONDS = 10.0


def print_escaped(text: str, *, to_stderr: bool = False) -> None:
    """Print `text` with control characters escaped, so that it cannot send commands to the terminal."""
    click.echo(escape_control_characters(text), err=to_stderr)


def print_json(value: Any) -> None:
    # The escape sequences that `print_escaped` writes are also valid in JSON.
    """Print `value` as indented JSON."""
    print_escaped(json.dumps(value, ensure_ascii=False, indent=2))


def print_fields(fields: Mapping[str, str]) -> None:
    """Print the names and values of `fields` in two aligned columns."""
    width = max(map(len, fields))
    for name, value in fields.items():
        print_escaped(f"{name:<{width}}  {value}")


@contextmanager
def display_progress() -> Iterator[None]:
    """Display the library's progress reports on standard error while the context is active."""
    with closing(_ProgressDisplay()) as display, progress.use_callback(display.show_progress):
        yield


class _ProgressDisplay:
    """A progress bar on a terminal, or periodic log lines if standard error is redirected."""

    def __init__(self) -> None:
        self._is_terminal = sys.stderr.isatty()
        self._next_update = time.monotonic() + (_BAR_DELAY_SECONDS if self._is_terminal else _LOG_INTERVAL_SECONDS / 2)
        self._bar: Progress | None = None

    def show_progress(self, task: str, done: int, total: int | None) -> None:
        if done == total:
            self.close()
        elif time.monotonic() < self._next_update:
            return
        elif self._is_terminal:
            self._bar = self._bar or _start_progress_bar()
            self._bar.update(self._bar.task_ids[0], description=task, completed=done, total=total, refresh=True)
            self._next_update = time.monotonic() + 0.1
        else:
            print(f"{task}: {done / total:.0%}" if total else f"{task}: {done:,}", file=sys.stderr)
            self._next_update = time.monotonic() + _LOG_INTERVAL_SECONDS

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
        self._bar = None


def _start_progress_bar() -> Progress:
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False)
    bar.add_task("")
    bar.start()
    return bar
