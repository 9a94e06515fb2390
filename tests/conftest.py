import os
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import settings

pytest_plugins = ["tests.stanza_models"]

# torch and BLAS read this on import. Their busy-waiting threads would starve the other pytest workers.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# Small inputs would otherwise never run the compiled kernels. tests/compiling covers the interpreter.
os.environ.setdefault("EDUSIM_ALWAYS_COMPILE", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated_environment():
    """Restore `os.environ` after each test, because `--threads` sets variables that would affect later tests."""
    with mock.patch.dict(os.environ):
        yield


@pytest.fixture(scope="session")
def corpora():
    """The directory that contains the corpora. Tests that use it are skipped if EDUSIM_DATA is unset."""
    if not os.environ.get("EDUSIM_DATA"):
        pytest.skip("requires a corpus: set EDUSIM_DATA to the directory that contains the corpora")
    return Path(os.environ["EDUSIM_DATA"])
