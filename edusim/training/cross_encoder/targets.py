"""Soft targets for the cross-encoder, from the teachers' log odds and each source's own labels."""

import difflib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from edusim.training.sources.examples import AGREES, DIFFERS, UNKNOWN, Example
from edusim.types import Float32Array

# The teachers are overconfident. Softer targets also carry more of their ranking.
_TEMPERATURE = 1.3
_MIN_FAITHFUL = 0.8
_MAX_UNRELATED_SIMILARITY = 0.12
_MAX_NEIGHBOR_SIMILARITY = 0.5
_MIN_NEAR_COPY_RATIO = 0.6


class SourceConfig(NamedTuple):
    """How one source of pairs is used.

    Attributes:
        name: The name of the source's table.
        sample_rate: The expected number of times that an epoch holds each pair.
        label_weight: The weight of the source's own labels in a target; the teachers have the rest.
        leniency: Log odds added to the teachers' entailment unless they find a contradiction. NLI models
            reject many free paraphrases that are equivalent by provenance.
        reuse: The reuse target of pairs that have no such label, if provenance gives one.
        reuse_weight: The weight of the reuse loss. Only PAN has labels for that very question.
    """

    name: str
    sample_rate: float = 1.0
    label_weight: float = 0.5
    leniency: float = 0.0
    reuse: float | None = None
    reuse_weight: float = 0.1


class TrainingPair(NamedTuple):
    """`targets` follows LOGIT_NAMES, with NaN for what is unknown."""

    example: Example
    targets: Float32Array
    config: SourceConfig


def compute_targets(examples: Sequence[Example], teacher_logits: Float32Array, config: SourceConfig) -> Float32Array:
    """Return a row of targets for each example.

    `teacher_logits` has the columns contradiction, forward, backward and similarity.
    """
    labels = np.array([example[2:7] for example in examples], np.float32)
    similarity = expit(teacher_logits[:, 3])
    contradiction = expit(teacher_logits[:, 0] / _TEMPERATURE)
    shifts = config.leniency * (1 - contradiction[:, None]) ** 2
    forward, backward = expit((teacher_logits[:, 1:3] + shifts) / _TEMPERATURE).T
    reuse = np.full(len(examples), config.reuse, float)
    reuse[(reuse == 0) & (similarity > _MAX_NEIGHBOR_SIMILARITY)] = np.nan
    distilled = np.column_stack([np.minimum(forward, backward), reuse, contradiction, forward, backward])
    blended = config.label_weight * labels + (1 - config.label_weight) * distilled
    blended[:, 1] = labels[:, 1]
    targets = np.column_stack([np.where(np.isnan(labels), distilled, blended), similarity])
    is_claim = np.array([example.directions == 1 for example in examples])
    targets[np.ix_(is_claim, [0, 1, 4, 5])] = np.nan
    return targets.astype(np.float32)


def compute_word_targets(pair: TrainingPair) -> tuple[list[float], list[float]]:
    """Return, for each word of each text, the probability that it makes the pair differ, or NaN."""
    example, (meaning, _, _, forward, _, similarity) = pair.example, pair.targets.tolist()
    words_a, words_b = example.text_a.lower().split(), example.text_b.lower().split()
    agreement = forward if example.directions == 1 else meaning
    marks_a, marks_b = example.marks_a, example.marks_b
    if not (marks_a or marks_b):
        if agreement > _MIN_FAITHFUL or similarity < _MAX_UNRELATED_SIMILARITY:
            mark = AGREES if agreement > _MIN_FAITHFUL else DIFFERS
            marks_a, marks_b = mark * len(words_a), mark * len(words_b)
        elif example.directions != 1:
            marks_a, marks_b = _mark_near_copy(words_a, words_b)
    values = {AGREES: 0.0, UNKNOWN: np.nan, DIFFERS: 1 - agreement}
    if example.directions == 1:
        marks_a = ""
    return (
        [values[mark] for mark in marks_a.ljust(len(words_a), UNKNOWN)[: len(words_a)]],
        [values[mark] for mark in marks_b.ljust(len(words_b), UNKNOWN)[: len(words_b)]],
    )


def _mark_near_copy(words_a: list[str], words_b: list[str]) -> tuple[str, str]:
    """Shared words agree. The others differ if they form one edit or one swap, and are unknown otherwise."""
    matcher = difflib.SequenceMatcher(None, words_a, words_b, autojunk=False)
    if matcher.quick_ratio() < _MIN_NEAR_COPY_RATIO:
        return "", ""
    opcodes = matcher.get_opcodes()
    edit_count = sum(tag != "equal" for tag, *_ in opcodes)
    edit_mark = DIFFERS if edit_count == 1 or (edit_count == 2 and set(words_a) == set(words_b)) else UNKNOWN
    marks_a = marks_b = ""
    for tag, start_a, end_a, start_b, end_b in opcodes:
        mark = AGREES if tag == "equal" else edit_mark
        marks_a += mark * (end_a - start_a)
        marks_b += mark * (end_b - start_b)
    return marks_a, marks_b
