import random

import numpy as np
import pytest
import sacrebleu
from sacrebleu.significance import PairedTest

from edusim.errors import InputError
from edusim.metrics import corpus_score, run_paired_bootstrap


def generate_system(error_rate, seed):
    rng = random.Random(seed)
    return [" ".join("x" if rng.random() < error_rate else word for word in text.split()) for text in REFERENCES]


REFERENCES = [" ".join(random.Random(index).choices("abcdefghij", k=6 + index % 7)) for index in range(41)]
SYSTEM, BASELINE = generate_system(0.2, 1), generate_system(0.23, 2)


@pytest.mark.parametrize("name", ["BLEU", "CHRF", "TER"])
def test_p_value_matches_sacrebleu(name):
    systems, metrics = [("baseline", BASELINE), ("system", SYSTEM)], {name: getattr(sacrebleu, name)()}
    _, results = PairedTest(systems, metrics, [REFERENCES], test_type="bs", n_samples=300)()
    baseline, system = list(results.values())[1]
    result = run_paired_bootstrap(name, SYSTEM, BASELINE, [REFERENCES], sample_count=300)
    assert (result.system.score, result.baseline.score) == pytest.approx((system.score, baseline.score))
    assert 0.01 < result.p_value == pytest.approx(system.p_value)


def test_interval_matches_rescoring_of_resampled_texts():
    texts, indices = np.array([SYSTEM, BASELINE, REFERENCES]), np.random.default_rng(7).integers(41, size=(50, 41))
    differences = [
        corpus_score("bleu", system, references).score - corpus_score("bleu", baseline, references).score
        for system, baseline, references in texts[:, indices].swapaxes(0, 1)
    ]
    result = run_paired_bootstrap("bleu", SYSTEM, BASELINE, REFERENCES, sample_count=50, seed=7)
    assert result.interval == pytest.approx(np.quantile(differences, [0.025, 0.975]))


@pytest.mark.parametrize("name", ["bleu", "chrf++", "ter", "nist", "meteor"])
def test_identical_systems_have_p_value_1(name):
    result = run_paired_bootstrap(name, SYSTEM, iter(SYSTEM), [iter(REFERENCES)], sample_count=50)
    assert (result.difference, result.interval, result.p_value) == (0, (0, 0), 1)


def test_swapping_systems_negates_difference_and_keeps_p_value():
    forward = run_paired_bootstrap("chrf", SYSTEM, BASELINE, REFERENCES)
    backward = run_paired_bootstrap("chrf", BASELINE, SYSTEM, REFERENCES)
    assert (backward.difference, backward.p_value) == (-forward.difference, forward.p_value)
    assert backward.interval == pytest.approx((-forward.interval[1], -forward.interval[0]))


@pytest.mark.parametrize(
    ("baseline", "options", "message"),
    [
        (BASELINE[1:], {}, "hypotheses has 41 and baseline has 40"),
        (BASELINE, {"sample_count": 0}, "sample_count cannot be 0"),
        (BASELINE, {"seed": -1}, "seed cannot be -1"),
    ],
)
def test_invalid_argument_is_named_in_error(baseline, options, message):
    with pytest.raises(InputError, match=message):
        run_paired_bootstrap("bleu", SYSTEM, baseline, REFERENCES, **options)
