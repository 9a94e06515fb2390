"""The disk cache of machine code: one checksummed file for each kernel, signature and platform.

It replaces numba's cache, which loads corrupt files, writes its index before the code, ignores read-only
directories and misses a change to a callee in another file. numba has no public interface for that, so
setup.cfg has an upper bound on its version.
"""

import functools
import hashlib
import inspect
import os
import pickle
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys

from edusim.storage.files import atomic_write, get_cache_directory

_CHECKSUM_SIZE = hashlib.sha256().digest_size


def list_cache_directories() -> list[Path]:
    """Return the directories that are searched, in order. The first writable one receives new files."""
    directories = [Path(os.environ.get("NUMBA_CACHE_DIR") or Path(__file__).with_name("__pycache__"))]
    with suppress(RuntimeError):  # The user has no home directory.
        directories.append(get_cache_directory() / "compiled")
    return directories


def find_writable_directory() -> Path | None:
    """Return the first cache directory in which a file can be created, or None."""
    for directory in list_cache_directories():
        with suppress(OSError):
            directory.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=directory).close()
            return directory
    return None


class KernelCache(NullCache):
    """The cache of one kernel. A file's checksum covers the source code too, so a stale file is a miss."""

    def __init__(self, function: Callable) -> None:
        self._function = function

    def contains(self, signature: tuple, target_context: Any) -> bool:
        """Return whether valid machine code is cached for the argument types `signature`."""
        return self._read_payload(signature, target_context) is not None

    def load_overload(self, sig: tuple, target_context: Any) -> CompileResult | None:
        if (payload := self._read_payload(sig, target_context)) is None:
            return None
        # Not `target_context.refresh()`: it imports the whole compiler, a quarter of a short command's time.
        rtsys.initialize(target_context)
        return CompileResult._rebuild(target_context, *pickle.loads(payload))

    def save_overload(self, sig: tuple, cres: Any) -> None:
        # Dynamic globals are addresses in this process.
        if not cres.library.has_dynamic_globals and (directory := find_writable_directory()):
            payload = serialize.dumps(cres._reduce())
            with suppress(OSError), atomic_write(directory / self._get_file_name(sig, cres.target_context)) as file:
                file.write(self._compute_checksum(payload) + payload)

    def _read_payload(self, signature: tuple, target_context: Any) -> bytes | None:
        if self._function.__module__ not in sys.modules:  # numba would fail to import it, as after `runpy.run_path`.
            return None
        file_name = self._get_file_name(signature, target_context)
        for directory in list_cache_directories():
            with suppress(OSError):
                content = (directory / file_name).read_bytes()
                checksum, payload = content[:_CHECKSUM_SIZE], content[_CHECKSUM_SIZE:]
                if checksum == self._compute_checksum(payload):
                    return payload
        return None

    def _get_file_name(self, signature: tuple, target_context: Any) -> str:
        versions = sys.implementation.cache_tag, numba.__version__
        key = repr((signature, versions, target_context.codegen().magic_tuple()))
        key_hash = hashlib.sha256(key.encode()).hexdigest()[:16]
        return f"{self._function.__module__}.{self._function.__name__}-{key_hash}.nbc"

    def _compute_checksum(self, payload: bytes) -> bytes:
        return hashlib.sha256(_hash_source(self._function) + payload).digest()


@functools.cache
def _hash_source(function: Callable) -> bytes:
    """Hash the source file of `function`, the constants that it references and, recursively, its callees."""
    code = function.__code__
    referenced = [getattr(value, "py_func", value) for value in map(function.__globals__.get, code.co_names)]
    constants = [value for value in referenced if isinstance(value, int | float | tuple)]
    callee_hashes = [_hash_source(value) for value in referenced if inspect.isfunction(value)]
    source = Path(code.co_filename).read_bytes()
    return hashlib.sha256(source + code.co_code + repr((constants, callee_hashes)).encode()).digest()
