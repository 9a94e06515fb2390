import random

import pytest
from numba import types

from edusim.compiling import cache, kernel

FORCED = {"EDUSIM_ALWAYS_COMPILE": "1"}
SIGNATURE = (types.int64,)


def double_value(value):
    return 2 * value


@pytest.fixture
def cache_file(tmp_path, monkeypatch):
    """Return the cache file of `double_value`, in the first of two cache directories."""
    monkeypatch.setenv("EDUSIM_ALWAYS_COMPILE", "1")
    monkeypatch.setattr(cache, "list_cache_directories", lambda: [tmp_path / "first", tmp_path / "second"])
    assert not is_loaded_from_cache()
    [path] = (tmp_path / "first").iterdir()
    return path


def is_loaded_from_cache():
    dispatcher = kernel(double_value)
    assert dispatcher(21) == 42
    return bool(dispatcher.stats.cache_hits)


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content[:-1],
        lambda content: content[:100] + bytes(len(content) - 100),
        lambda content: content + b"extra",
    ],
    ids=["empty", "half", "last byte", "zeroed", "appended"],
)
def test_corrupt_cache_file_is_a_miss_and_is_replaced(cache_file, damage):
    cache_file.write_bytes(damage(cache_file.read_bytes()))
    assert [is_loaded_from_cache(), is_loaded_from_cache()] == [False, True]


def test_any_flipped_bit_is_a_miss(cache_file):
    content, generator, context = cache_file.read_bytes(), random.Random(0), kernel(double_value).targetctx
    assert cache.KernelCache(double_value).contains(SIGNATURE, context)
    for _ in range(100):
        damaged = bytearray(content)
        damaged[generator.randrange(len(content))] ^= 1 << generator.randrange(8)
        cache_file.write_bytes(damaged)
        assert not cache.KernelCache(double_value).contains(SIGNATURE, context)


def test_a_read_only_cache_is_used(cache_file, monkeypatch):
    # Permission bits do not restrict root, so the write probe is made to fail.
    def deny_write(**options):
        raise PermissionError

    monkeypatch.setattr(cache.tempfile, "TemporaryFile", deny_write)
    assert cache.find_writable_directory() is None
    assert is_loaded_from_cache()


def test_a_changed_subroutine_in_another_file_invalidates_the_cache(run_kernel, tmp_path):
    assert [run_kernel(**FORCED).stdout, run_kernel().stdout] == ["18.0 compiled\n", "18.0 loaded\n"]
    subroutine_path = tmp_path / "subroutines.py"
    subroutine_path.write_text(subroutine_path.read_text().replace("/ 2", "/ 3"))

    pytest.importorskip("resource")
    failing_write = (
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999)); accumulate_totals(totals, 1)"
    )
    assert run_kernel(failing_write, **FORCED).stdout == "12.0 compiled\n"
    assert run_kernel(**FORCED).stdout == "12.0 compiled\n"
    assert len(list((tmp_path / "primary").iterdir())) == 1


def test_an_unwritable_directory_falls_back_to_the_next(run_kernel, tmp_path):
    (tmp_path / "primary").touch()
    assert [run_kernel(**FORCED).stdout, run_kernel().stdout] == ["18.0 compiled\n", "18.0 loaded\n"]


def test_a_kernel_runs_without_a_writable_cache_directory(run_kernel, tmp_path):
    (tmp_path / "primary").touch()
    (tmp_path / "fallback").touch()
    result = run_kernel("accumulate_totals(totals, 10**7)")
    assert result.stdout == "180000000.0 compiled\n" and "NUMBA_CACHE_DIR" in result.stderr


def test_a_kernel_from_an_unimported_file_runs_again_after_compilation(run_kernel):
    code = "import runpy; runpy.run_path('kernels.py')['accumulate_totals'](totals, 1)"
    assert [run_kernel(code, **FORCED).stdout.split()[0] for _ in range(2)] == ["18.0", "18.0"]
