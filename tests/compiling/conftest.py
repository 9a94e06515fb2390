import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

KERNEL_SOURCE = """
from edusim.compiling import kernel
from subroutines import halve_value

@kernel
def accumulate_totals(totals, count):
    for _ in range(count):
        for index in range(len(totals)):
            totals[index] += halve_value(36)
"""
SUBROUTINE_SOURCE = (
    "from edusim.compiling import subroutine\n\n@subroutine\ndef halve_value(value):\n    return value / 2\n"
)
PROGRAM = """
import numpy as np
from edusim.compiling import interpreter
from kernels import accumulate_totals

totals = np.zeros(1)
{}
mode = "loaded" if accumulate_totals.stats.cache_hits else "compiled" if accumulate_totals.signatures else "interpreted"
print(totals[0], mode)
"""


@pytest.fixture
def run_python(tmp_path):
    """Return a function that runs Python in `tmp_path`, with caches that start empty."""

    def run_python(*arguments, **variables):
        defaults = {
            "PYTHONPATH": str(ROOT),
            "EDUSIM_ALWAYS_COMPILE": "",
            "NUMBA_CACHE_DIR": str(tmp_path / "primary"),
            "EDUSIM_CACHE": str(tmp_path / "fallback"),
        }
        result = subprocess.run(
            [sys.executable, *arguments],
            cwd=tmp_path,
            env=os.environ | defaults | variables,
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stderr
        return result

    return run_python


@pytest.fixture
def run_kernel(run_python, tmp_path):
    """Return a function that runs `code` with a sample kernel, which prints its total and how it ran."""
    (tmp_path / "kernels.py").write_text(KERNEL_SOURCE)
    (tmp_path / "subroutines.py").write_text(SUBROUTINE_SOURCE)
    return lambda code="accumulate_totals(totals, 1)", **variables: run_python(
        "-B", "-c", PROGRAM.format(code), **variables
    )
