"""Each kernel call of the pipeline is interpreted too, and must return bit-identical results."""

import copy
import importlib
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numba.extending import is_jitted

import edusim
from edusim.compiling.interpreter import interpret_kernel
from edusim.metrics import METRICS
from edusim.text.arrays import assign_ids

WORDS = "the cat cats big large died passed away gave up quit because left not 3.5 - , . é 𝄞 \U0010ffff".split()
texts = st.lists(st.sampled_from(WORDS), min_size=1, max_size=15).map(" ".join)
# Longer than one block of the bit matrices, and than TER's beam.
LONG_TEXTS = [" ".join(WORDS[index * stride % 19] for index in range(70)) for stride in (2, 3)]


def to_comparable(value):
    if isinstance(value, tuple):
        return [to_comparable(item) for item in value]
    return (value.dtype, value.shape, value.tobytes()) if isinstance(value, np.ndarray) else value


class CheckedKernel:
    def __init__(self, dispatcher):
        self.dispatcher, self.call_count = dispatcher, 0
        # These attributes let compiled kernels call the wrapper.
        self.py_func, self._numba_type_ = dispatcher.py_func, dispatcher._numba_type_

    def __call__(self, *arguments):
        self.call_count += 1
        argument_copies = copy.deepcopy(arguments)
        budget = mock.Mock(get_allowance=lambda kernel: sys.maxsize)
        interpreted = interpret_kernel(self.py_func, argument_copies, budget)
        compiled = self.dispatcher(*arguments)
        assert self.dispatcher.signatures
        is_equal = to_comparable((interpreted, argument_copies)) == to_comparable((compiled, arguments))
        assert is_equal, self.py_func.__name__
        return compiled


@pytest.fixture(scope="module")
def checked_kernels():
    """Replace every kernel of the package with a `CheckedKernel`, wherever it is imported."""
    root = Path(edusim.__file__).parent
    for path in root.rglob("[!_]*.py"):
        if "from edusim.compiling import" in path.read_text("utf-8"):
            importlib.import_module(".".join(path.relative_to(root.parent).with_suffix("").parts))
    kernels = {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EDUSIM_ALWAYS_COMPILE", "1")
        for module in [module for name, module in sys.modules.items() if name.startswith("edusim.")]:
            for name, value in list(vars(module).items()):
                if is_jitted(value) and value.targetoptions.get("nogil"):
                    patch.setattr(module, name, kernels.setdefault(value, CheckedKernel(value)))
        yield kernels
        # A module that was first imported during the tests has imported the replacements.
        for module in [module for name, module in sys.modules.items() if name.startswith("edusim.")]:
            for name, value in list(vars(module).items()):
                if isinstance(value, CheckedKernel):
                    setattr(module, name, value.dispatcher)


@settings(max_examples=20)
@given(texts, texts)
@example(*LONG_TEXTS)
def test_interpreted_metrics_and_segmenter_match_compiled(checked_kernels, a, b):
    for name in METRICS:
        assert np.isfinite(edusim.metrics.score(name, [a, b], [b, a])).all()
    for name in ("bleu", "chrf++", "nist"):
        assert np.isfinite(edusim.metrics.corpus_score(name, [a, b], [[b, a], [a[::2], None]]).score)
    assert "".join(edu.text for edu in edusim.segment(a)).replace(" ", "") == a.replace(" ", "")


@given(st.lists(st.integers(-(2**63), 2**63 - 1)))
def test_interpreted_hashing_overflows_like_compiled(checked_kernels, values):
    ids, first_indices = checked_kernels[assign_ids](np.array(values, np.int64))
    assert [values[first_indices[value_id]] for value_id in ids] == values


def test_interpreted_comparison_matches_compiled_and_covers_every_kernel(checked_kernels):
    a = "The ferry left at seven, although the fog had not lifted, and the children who had waited gave up."
    b = "Although it was still foggy, the ferry departed at seven, and the waiting children quit."
    for model in ("meaning", "paper"):
        edusim.compare(a, b, model=model)
    for name in METRICS:
        edusim.metrics.score(name, [a], [b])
        edusim.metrics.corpus_score(name, [a], [b])
    assert [kernel.py_func.__name__ for kernel in checked_kernels.values() if not kernel.call_count] == []
