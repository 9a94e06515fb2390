"""Process setup, signal handling and exit status."""

import atexit
import gc
import io
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

ERROR_STATUS = 2  # Python and click use 1, which is the failing verdict of `compare --check`.

_TERMINATION_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_RETRY_DELAY_SECONDS = 0.05

_received_signals: list[int] = []


class _SignalInterrupt(BaseException):
    """Raised on a termination signal to unwind the command, which deletes its temporary files."""


def run_and_exit(program: Callable[[], object]) -> NoReturn:
    """Call `program` with signal handlers installed, then exit with the status of its `SystemExit`."""
    if sys.stdout is None or sys.stderr is None:  # The shell closed the stream, or this is pythonw.
        null_stream = Path(os.devnull).open("w")  # noqa: SIM115
        sys.stdout, sys.stderr = sys.stdout or null_stream, sys.stderr or null_stream
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Imports allocate many objects but few cycles, so frequent collection wastes time.
    gc.set_threshold(50_000)
    sys.unraisablehook = _handle_unraisable
    status = 0
    try:
        for signal_number in _TERMINATION_SIGNALS:
            if signal.getsignal(signal_number) != signal.SIG_IGN:  # nohup ignores SIGHUP.
                signal.signal(signal_number, _handle_signal)
        try:
            program()
        finally:
            for signal_number in _TERMINATION_SIGNALS:
                signal.signal(signal_number, signal.SIG_IGN)
    except SystemExit as exit_request:
        status = int(exit_request.code or 0)
    except BaseException:
        if not _received_signals:  # An extension module may wrap `_SignalInterrupt` in another exception.
            status = ERROR_STATUS
            with suppress(OSError):  # Standard error may be a closed pipe or on a full disk.
                traceback.print_exc()
    _exit_process(status)


def was_interrupted() -> bool:
    """Return whether the process has received a termination signal."""
    return bool(_received_signals)


def _handle_signal(signal_number: int, frame: object) -> None:
    _received_signals.append(signal_number)
    # GNU `timeout` sends two signals, and the second must not interrupt the cleanup.
    if not isinstance(sys.exception(), _SignalInterrupt) or len(_received_signals) > 2:
        raise _SignalInterrupt


def _handle_unraisable(unraisable: Any) -> None:
    """Resend the signal if Python discarded its `_SignalInterrupt`, as it does in destructors and C callbacks."""
    if isinstance(unraisable.exc_value, _SignalInterrupt):
        threading.Timer(_RETRY_DELAY_SECONDS, signal.raise_signal, _received_signals[:1]).start()
    elif not _received_signals:
        sys.__unraisablehook__(unraisable)


def _exit_process(status: int) -> NoReturn:
    """Exit with `status` immediately. A normal exit would join busy threads and free every module and model."""
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):  # The command has already flushed and reported any failure.
            stream.flush()
    if _received_signals and os.name == "posix":  # A shell aborts a loop only if the signal killed the process.
        signal.signal(_received_signals[0], signal.SIG_DFL)
        signal.raise_signal(_received_signals[0])
    os._exit(128 + _received_signals[0] if _received_signals else status)
