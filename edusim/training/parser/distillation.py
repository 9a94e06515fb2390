"""Unlabelled text, labelled by the teacher for distillation."""

import fileinput
import hashlib
import random
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch
from numpy.typing import NDArray

from edusim import progress
from edusim.corpora.document_pairs import locate_corpus_root
from edusim.corpora.pairs import load_pairs
from edusim.dialogue.datasets import load_utterances
from edusim.storage.files import atomic_write
from edusim.text.sentences import split_sentences
from edusim.training.parser.examples import BOUNDARY_COLUMN, HEAD_NAMES, ParserExample
from edusim.training.parser.fit import group_by_length
from edusim.training.parser.network import ParserNetwork
from edusim.types import Float32Array

_SENTENCE_LENGTHS = range(7, 81)  # Shorter ones seldom have an EDU boundary; longer ones are mostly noise.
_SHARD_SIZE = 4000
_BATCH_WORDS = 1500
# The teacher is overconfident, and softer probabilities carry more information.
_TEMPERATURE = 1.5


def _read_pan13_lines() -> Iterator[str]:
    files = sorted(locate_corpus_root("pan13").rglob("source-document*.txt"))
    random.Random(0).shuffle(files)
    with fileinput.FileInput(files, encoding="utf-8", errors="replace") as lines:
        yield from lines


def _read_subtitles() -> Iterator[str]:
    for line in load_utterances("opensubtitles", "train"):
        if len(line) > 55 and not set(line) & set("&|#♪"):
            yield re.sub(r"' (?=(?:s|t|m|d|re|ve|ll)\b)", "'", line.replace("' il ", "'ll ")).lstrip("- ")


def _read_training_texts(corpus: str) -> Iterator[str]:
    pairs = load_pairs(corpus, split=None, default_split="train", labelled=False).pairs
    return (a for a, _ in random.Random(0).sample(pairs, len(pairs)))


# Web pages and news, books, an encyclopedia and speech, each with its maximum word count.
_TEXT_SOURCES: list[tuple[Callable[[], Iterable[str]], int]] = [
    (_read_pan13_lines, 1_500_000),
    (lambda: _read_training_texts("pan"), 350_000),
    (lambda: _read_training_texts("paws"), 100_000),
    (_read_subtitles, 250_000),
]


def load_unlabelled_sentences() -> list[list[str]]:
    """Return the distinct tokenized sentences of all text sources, in document order."""
    sentences: dict[str, list[str]] = {}
    for read_texts, word_budget in _TEXT_SOURCES:
        for sentence in (sentence for text in read_texts() for sentence in split_sentences(text)):
            words = [word.text for word in sentence]
            if len(words) in _SENTENCE_LENGTHS and (key := " ".join(words).lower()) not in sentences:
                sentences[key] = words
                word_budget -= len(words)
            if word_budget <= 0:
                break
    return list(sentences.values())


def label_with_teacher(
    sentences: Sequence[list[str]], teacher: ParserNetwork, cache_directory: Path
) -> list[ParserExample]:
    """Return `sentences` with the labels of `teacher`, reusing the shards saved in `cache_directory`."""
    cache_directory.mkdir(parents=True, exist_ok=True)
    examples: list[ParserExample] = []
    for start in range(0, len(sentences), _SHARD_SIZE):
        progress.report_progress("Labelling", start, len(sentences))
        shard = sentences[start : start + _SHARD_SIZE]
        path = cache_directory / f"{hashlib.sha256(ascii(shard).encode()).hexdigest()[:16]}.safetensors"
        if not path.exists():
            labels = _predict_targets(shard, teacher)
            with atomic_write(path) as file:
                file.write(safetensors.numpy.save({"targets": labels}))
        targets = safetensors.numpy.load_file(path)["targets"]
        sentence_starts = np.cumsum(list(map(len, shard)))[:-1]
        examples += map(ParserExample.from_targets, shard, np.split(targets, sentence_starts), strict=True)
    return examples


def _predict_targets(sentences: Sequence[list[str]], teacher: ParserNetwork) -> NDArray[np.float16]:
    rows: dict[int, Float32Array] = {}
    for batch in group_by_length(list(map(len, sentences)), _BATCH_WORDS, random.Random(0)):
        with torch.inference_mode():
            logits = teacher.predict_logits([sentences[index] for index in batch])
        # The argmax of a one-logit head is 0, which is the correct label for the `sentences` head.
        targets = torch.stack([logits[head].argmax(-1) for head in HEAD_NAMES], -1).float()
        targets[..., BOUNDARY_COLUMN] = (logits["boundaries"][..., 0] / _TEMPERATURE).sigmoid()
        for index, row in zip(batch, targets.numpy(), strict=True):
            rows[index] = row[: len(sentences[index])]
    return np.concatenate([rows[index] for index in range(len(sentences))]).astype(np.float16)
