import pytest

from edusim.passages.plagdet import PlagdetScores, compute_plagdet


def test_plagdet_matches_a_worked_example():
    cases = [(range(100), range(100)), (range(500, 600), range(100))]
    detections = [(range(50), range(50)), (range(40, 140), range(50, 150)), (range(100), range(900, 1000))]
    # Precision (1 + 110/200 + 0) / 3, recall (1 + 0) / 2, and the one detected case has two detections.
    score = compute_plagdet([(cases, detections)])
    assert (score.precision, score.recall, score.granularity) == (pytest.approx(1.55 / 3), 0.5, 2)
    assert score.plagdet == pytest.approx(0.32064, abs=1e-5)
    assert compute_plagdet([(cases, [])]) == PlagdetScores(0, 0, 0, 1)
