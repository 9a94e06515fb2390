"""The decorators of numba kernels. An uncached kernel is interpreted until it exceeds an iteration budget.

For equal results either way, a kernel must not depend on the rules in which NumPy and numba differ:
convert an int32 to `np.int64` before arithmetic that can exceed 32 bits, multiply instead of using `**`,
and use neither `fastmath` nor `:=`, on which numba's type inference can fail.
`tests/compiling/test_agreement.py` compares the two for each kernel.
"""

import functools
import logging
import threading
from collections.abc import Callable
from typing import Any, cast

from numba import njit, typeof

from edusim.compiling.cache import KernelCache, find_writable_directory
from edusim.compiling.interpreter import BudgetExceededError, get_budget, interpret_kernel, is_compilation_forced

_create_dispatcher = functools.partial(njit, error_model="numpy", no_cfunc_wrapper=True)
_log_once_lock = threading.Lock()  # Never released: only the first thread that acquires it logs.


def kernel[Function: Callable](function: Function, **options: Any) -> Function:
    """Decorate a function that Python calls. Its machine code releases the GIL and is cached on disk."""
    dispatcher: Any = _create_dispatcher(nogil=True, **options)(function)
    if dispatcher is function:  # NUMBA_DISABLE_JIT is set.
        return function
    cache = dispatcher._cache = KernelCache(function)
    load_or_compile = dispatcher._compile_for_args

    def select_implementation(*arguments: Any) -> Callable:
        if is_compilation_forced() or cache.contains(tuple(map(typeof, arguments)), dispatcher.targetctx):
            return load_or_compile(*arguments)
        return interpret_or_compile

    def interpret_or_compile(*arguments: Any) -> Any:
        try:
            return interpret_kernel(function, arguments, get_budget())
        except BudgetExceededError, ArithmeticError:  # Machine code divides by zero without an exception.
            _log_compilation_once()
            get_budget().reset_history()
            return load_or_compile(*arguments)(*arguments)

    # numba calls this only for argument types without loaded machine code, so a warm call has no overhead.
    dispatcher._compile_for_args = select_implementation
    return cast(Function, dispatcher)


def subroutine[Function: Callable](function: Function) -> Function:
    """Decorate a function that only kernels call. It has no Python wrapper, which saves compile time."""
    return cast(Function, _create_dispatcher(no_cpython_wrapper=True)(function))


def _log_compilation_once() -> None:
    if _log_once_lock.acquire(blocking=False):
        remedy = "Set NUMBA_CACHE_DIR to a writable directory to cache the machine code."
        note = "Later runs reuse the machine code." if find_writable_directory() else remedy
        logging.getLogger(__name__).warning("Compiling for this processor, which takes up to half a minute. %s", note)
