import subprocess
import sys

import numpy as np
import pytest

from edusim.errors import InputError
from edusim.metrics import MAX_CHARACTERS, MAX_WORDS, METRICS, score, scoring


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("blue", ["a"], ["a"]), "no metric 'blue'. Choose one of: bleu, nist"),
        ((["bleu"], ["a"], ["a"]), "no metric"),
        (("bleu", ["a", "b"], ["a"]), "hypotheses has 2 and references has 1"),
        (("bleu", "a", ["a"]), "hypotheses must be a list, not str"),
        (("bleu", ["a"], None), "references must be a list, not NoneType"),
        (("bleu", {"a"}, ["a"]), "hypotheses must be a list, not set"),
        (("bleu", ["a", float("nan")], ["a", "b"]), r"hypotheses\[1\] is missing"),
        (("bleu", ["a", "b"], ["a", ["b"]]), r"references\[1\] is list"),
        (("ter", ["a", "a"], ["a", "a " * (MAX_WORDS + 1)]), r"references\[1\] has 10,001 words"),
        (("chrf", ["a" * (MAX_CHARACTERS + 1)], ["a"]), r"hypotheses\[0\] has 100,001 characters"),
    ],
)
def test_invalid_argument_is_named_in_error(arguments, message):
    with pytest.raises(InputError, match=message):
        score(*arguments)


@pytest.mark.parametrize("name", METRICS)
def test_empty_input_returns_empty_array(name):
    assert score(name, [], []).shape == (0,)


@pytest.mark.parametrize("name", [name for name, metric in METRICS.items() if not metric.needs_syntax])
def test_scores_are_independent_of_batches_and_threads(name, monkeypatch):
    hypotheses = [f"She left at {i} because it rained{'!' * (i % 3)}" * (i % 4) for i in range(90)]
    references = [f"As it was raining, she went away at {i % 7}." * (i % 5) for i in range(90)]
    expected = [score(name, [h], [r]).item() for h, r in zip(hypotheses, references, strict=True)]
    monkeypatch.setattr(scoring, "_BATCH_SIZE", 20)
    assert score(name, np.array(hypotheses), iter(references)).tolist() == expected
    assert np.isfinite(expected).all()


def test_scoring_imports_no_heavy_library():
    code = (
        "import sys; from edusim.metrics import score; score('meteor', ['a'], ['b']);"
        "print(*{'nltk', 'sklearn', 'onnxruntime', 'sacrebleu'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b""


def test_content_meteor_equals_meteor_on_content_words_if_present():
    actual = score(
        "cmeteor",
        ["The cars, of the town.", "It is.", "The cat."],
        ["A town with an automobile", "It is so.", "The dog."],
    )
    assert actual.tolist() == [*score("meteor", ["cars town", "It is."], ["town automobile", "It is so."]), 0]
