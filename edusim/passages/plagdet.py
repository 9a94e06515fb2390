"""PAN's scores for text alignment (Potthast et al. 2010), averaged over passages."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from edusim.types import PassageRanges


@dataclass(frozen=True, slots=True)
class PlagdetScores:
    """PAN's four scores. `granularity` is the mean number of detections of a detected case."""

    plagdet: float
    precision: float
    recall: float
    granularity: float

    def to_dict(self) -> dict[str, float]:
        """Return the JSON representation, whose keys are a stable format."""
        return {key: getattr(self, key) for key in ("plagdet", "precision", "recall", "granularity")}


def compute_plagdet(pairs: Iterable[tuple[Sequence[PassageRanges], Sequence[PassageRanges]]]) -> PlagdetScores:
    """Return the scores of `pairs`, which hold the true cases and the detections of each document pair."""
    precisions, recalls, detection_counts = list[float](), list[float](), list[int]()
    for cases, detections in pairs:
        precisions += [_compute_coverage(detection, _find_overlaps(detection, cases)) for detection in detections]
        recalls += [_compute_coverage(case, _find_overlaps(case, detections)) for case in cases]
        detection_counts += filter(None, (len(_find_overlaps(case, detections)) for case in cases))
    if not precisions or not recalls:
        return PlagdetScores(0, 0, 0, 1) if precisions or recalls else PlagdetScores(1, 1, 1, 1)
    precision, recall, granularity = fmean(precisions), fmean(recalls), fmean(detection_counts or [1])
    f1 = 2 * precision * recall / (precision + recall or 1)
    return PlagdetScores(f1 / math.log2(1 + granularity), precision, recall, granularity)


def _compute_coverage(passage: PassageRanges, overlaps: Sequence[PassageRanges]) -> float:
    """Return the fraction of the characters of `passage`, on both sides together, that `overlaps` cover."""
    covered_count = 0
    for side, characters in enumerate(passage):
        position = characters.start
        for start, stop in sorted((overlap[side].start, overlap[side].stop) for overlap in overlaps):
            covered_count += len(range(max(position, start), min(stop, characters.stop)))
            position = max(position, stop)
    return covered_count / sum(map(len, passage))


def _find_overlaps(passage: PassageRanges, candidates: Sequence[PassageRanges]) -> list[PassageRanges]:
    """Return the `candidates` that overlap `passage` in both documents."""
    return [
        candidate
        for candidate in candidates
        if all(a.start < b.stop and b.start < a.stop for a, b in zip(passage, candidate, strict=True))
    ]
