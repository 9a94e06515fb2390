"""Interpretation of a kernel's Python source, within a budget of loop iterations."""

import functools
import os
import threading
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from types import FunctionType
from typing import Any

import numpy as np
from numba.extending import is_jitted

from edusim.compiling.cache import find_writable_directory

# Up to this total in one process, no kernel is compiled.
MAX_PROCESS_ITERATIONS = 4_000_000
# Beyond it, only a kernel that stays under this count is still interpreted.
MAX_KERNEL_ITERATIONS = 200_000
# Processes that have interpreted this count in total have spent the time that compilation takes.
MAX_HISTORY_ITERATIONS = 50_000_000

# The history file grows by one byte for each such count: appending needs no lock, and any content is valid.
# A process below this count is not recorded, since machine code would not make it noticeably faster.
_ITERATIONS_PER_BYTE = 1_000_000
_HISTORY_FILE_NAME = "interpreted-iterations"

# The fixed costs of a call, in iterations: the cache lookup, and the backup of the arguments.
_ITERATIONS_PER_CALL = 500
_BYTES_PER_ITERATION = 2_000

_current_call = threading.local()


class BudgetExceededError(Exception):
    """The kernel has too much work for the interpreter, and must be compiled."""


class Budget:
    """The interpreted iterations of this process, and of earlier processes since the last compilation."""

    def __init__(self) -> None:
        self._total_count = self._recorded_count = 0
        self._kernel_counts: Counter[Hashable] = Counter()
        directory = find_writable_directory()
        self._history_path = directory / _HISTORY_FILE_NAME if directory else None
        self._is_history_exceeded = False
        if self._history_path:
            with suppress(OSError):
                history_count = self._history_path.stat().st_size * _ITERATIONS_PER_BYTE
                self._is_history_exceeded = history_count >= MAX_HISTORY_ITERATIONS

    def get_allowance(self, kernel: Hashable) -> int:
        """Return the number of iterations that the next call of `kernel` may interpret."""
        if self._is_history_exceeded:
            return 0
        return max(MAX_PROCESS_ITERATIONS - self._total_count, MAX_KERNEL_ITERATIONS - self._kernel_counts[kernel])

    def charge_iterations(self, kernel: Hashable, iteration_count: int) -> None:
        """Add `iteration_count` to the totals of `kernel` and of the process, and update the history file."""
        self._kernel_counts[kernel] += iteration_count
        self._total_count += iteration_count
        byte_count = (self._total_count - self._recorded_count) // _ITERATIONS_PER_BYTE
        if byte_count > 0 and self._history_path:
            self._recorded_count += byte_count * _ITERATIONS_PER_BYTE
            with suppress(OSError), self._history_path.open("ab") as file:
                file.write(bytes(byte_count))

    def reset_history(self) -> None:
        """Delete the history file, so that later processes start from zero."""
        if self._history_path:
            with suppress(OSError):
                self._history_path.unlink()


@functools.cache
def get_budget() -> Budget:
    return Budget()


def is_compilation_forced() -> bool:
    """Return whether EDUSIM_ALWAYS_COMPILE disables the interpreter."""
    return os.environ.get("EDUSIM_ALWAYS_COMPILE", "") not in ("", "0")


def interpret_kernel(function: Callable, arguments: Sequence[Any], budget: Budget) -> Any:
    """Return `function(*arguments)`. After an exception, the arrays among `arguments` have their old values.

    Raises:
        BudgetExceededError: The call needs more iterations than `budget` allows.
    """
    arrays = [value for value in arguments if isinstance(value, np.ndarray) and value.flags.writeable]
    allowance = _current_call.remaining_iterations = budget.get_allowance(function)
    backups = []
    try:
        _consume_iterations(_ITERATIONS_PER_CALL + sum(array.nbytes for array in arrays) // _BYTES_PER_ITERATION)
        backups = [(array, array.copy()) for array in arrays]
        with np.errstate(all="ignore"):  # Hash functions rely on int64 wrap-around.
            return _create_interpreted_function(function)(*arguments)
    except Exception:
        for array, backup in backups:
            array[...] = backup
        raise
    finally:
        budget.charge_iterations(function, allowance - _current_call.remaining_iterations)


@functools.cache
def _create_interpreted_function(function: Callable) -> Callable:
    """Copy `function`, with interpreted callees and a `range` that counts iterations."""
    namespace: dict[str, Any] = function.__globals__ | {"range": _create_counted_range}
    for name in function.__code__.co_names:
        if name in namespace and is_jitted(callee := namespace[name]):
            namespace[name] = _create_interpreted_function(callee.py_func)
    return FunctionType(function.__code__, namespace)


def _create_counted_range(*bounds: int) -> range:
    """Return `range(*bounds)`, and charge its length in advance so that a large input is rejected without delay."""
    indices = range(*bounds)
    _consume_iterations(len(indices) + 1)
    return indices


def _consume_iterations(iteration_count: int) -> None:
    if iteration_count > _current_call.remaining_iterations:
        _current_call.remaining_iterations = 0
        raise BudgetExceededError
    _current_call.remaining_iterations -= iteration_count
