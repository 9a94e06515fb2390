"""Random changes to a training pair that leave its targets valid."""

import random
from collections.abc import Sequence

import numpy as np

from edusim.training.cross_encoder.targets import TrainingPair
from edusim.training.sources.examples import DIFFERS

_MAX_LABEL_WORDS = 6
_LABEL_CASES = (str.lower, str.upper, str.title, str.capitalize)
_MIN_TYPO_LENGTH = 6
_DISTRACTOR_WORD_COUNTS = (30, 220)


def augment_words(words_a: list[str], words_b: list[str], rng: random.Random) -> tuple[list[str], list[str]]:
    """Vary letter case, final punctuation and spelling, without changing the number of words."""
    if rng.random() < 0.06:
        words_a, words_b = list(map(str.lower, words_a)), list(map(str.lower, words_b))
    return _augment_text(words_a, rng), _augment_text(words_b, rng)


def _augment_text(words: list[str], rng: random.Random) -> list[str]:
    is_label = len(words) <= _MAX_LABEL_WORDS
    if rng.random() < (0.12 if is_label else 0.01):
        change_case = rng.choice(_LABEL_CASES) if is_label else str.lower
        words = change_case(" ".join(words)).split()
    if rng.random() < 0.04:
        words = [*words[:-1], words[-1].removesuffix(".") or words[-1]]
    index = rng.randrange(len(words))
    word = words[index]
    if rng.random() < 0.06 and len(word) >= _MIN_TYPO_LENGTH and word.isalpha() and (is_label or word.islower()):
        offset = rng.randrange(2, len(word) - 2)
        first, second = word[offset], word[offset + 1]
        typo = word[:offset] + rng.choice([second + first, second, first * 2 + second]) + word[offset + 2 :]
        words = [*words[:index], typo, *words[index + 1 :]]
    return words


def swap_texts(pair: TrainingPair) -> TrainingPair:
    old = pair.example
    example = old._replace(text_a=old.text_b, text_b=old.text_a, marks_a=old.marks_b, marks_b=old.marks_a)
    return TrainingPair(example, pair.targets[[0, 1, 2, 4, 3, 5]], pair.config)


def add_distractors(pair: TrainingPair, distractors: Sequence[TrainingPair], rng: random.Random) -> TrainingPair:
    """Return `pair` as evidence and a claim, with the first text placed among texts of `distractors`."""
    texts, word_count = [pair.example.text_a], rng.randint(*_DISTRACTOR_WORD_COUNTS)
    while word_count > 0:
        texts.append(rng.choice(distractors).example.text_a)
        word_count -= len(texts[-1].split())
    rng.shuffle(texts)
    targets = np.where([0, 0, 1, 1, 0, 0], pair.targets, np.nan).astype(np.float32)
    marks_b = pair.example.marks_b if DIFFERS in pair.example.marks_b else ""
    example = pair.example._replace(text_a=" ".join(texts), directions=1, marks_a="", marks_b=marks_b)
    return TrainingPair(example, targets, pair.config)
