"""Training pairs as padded batches, a shard at a time."""

import math
import random
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from torch.utils.data import Dataset

from edusim.features.cross_encoder import build_input_ids
from edusim.syntax.subwords import PAD_ID, SubwordTokenizer
from edusim.training.cross_encoder.augmentation import add_distractors, augment_words, swap_texts
from edusim.training.cross_encoder.network import batch_by_length, pad_sequences
from edusim.training.cross_encoder.targets import SourceConfig, TrainingPair, compute_word_targets
from edusim.types import Float32Array, IntArray

_BATCHES_PER_SHARD, _TOKENS_PER_PAIR = 30, 72
_DISTRACTOR_RATE = 0.035
_MIN_EVIDENCE_LENGTH = 40
_MAX_SEQUENCE_LENGTH = 640


class Batch(NamedTuple):
    """A word's target is at its first subword. NaN is an unknown target."""

    subword_ids: IntArray
    token_targets: Float32Array
    pair_targets: Float32Array
    reuse_weights: Float32Array


class ShardDataset(Dataset[list[Batch]]):
    """Item i is the batches of shard i of the whole run. It depends on nothing but i, so a run can resume."""

    def __init__(
        self, pairs: Sequence[TrainingPair], tokenizer: SubwordTokenizer, epochs: float, batch_tokens: int
    ) -> None:
        self._pairs, self._tokenizer, self._batch_tokens = pairs, tokenizer, batch_tokens
        rng = np.random.default_rng(0)
        rates = np.array([pair.config.sample_rate for pair in pairs])
        # Systematic sampling: a pair with rate 1/2 is in every second epoch.
        counts = np.diff(np.floor(np.arange(math.ceil(epochs) + 1)[:, None] * rates + rng.random(len(rates))), axis=0)
        order = np.concatenate([rng.permutation(np.arange(len(rates)).repeat(row)) for row in counts.astype(int)])
        order = order[: round(epochs * rates.sum())]
        self._shards = np.array_split(
            order, math.ceil(len(order) * _TOKENS_PER_PAIR / (_BATCHES_PER_SHARD * batch_tokens))
        )

    def __len__(self) -> int:
        return len(self._shards)

    def __getitem__(self, index: int) -> list[Batch]:
        rng = random.Random(index)
        pairs = [self._pairs[row] for row in self._shards[index]]
        pairs = [swap_texts(pair) if pair.example.directions != 1 and rng.random() < 0.5 else pair for pair in pairs]
        by_source: defaultdict[SourceConfig, list[TrainingPair]] = defaultdict(list)
        for pair in pairs:
            if pair.example.directions != 1 and len(pair.example.text_a) >= _MIN_EVIDENCE_LENGTH:
                by_source[pair.config].append(pair)
        for group in by_source.values():
            for pair in rng.sample(group, int(_DISTRACTOR_RATE * len(group))):
                pairs.append(
                    add_distractors(pair, [other for other in rng.choices(group, k=20) if other is not pair], rng)
                )
        rows = [row for pair in pairs if len((row := self._encode(pair, rng))[0]) <= _MAX_SEQUENCE_LENGTH]
        batches = []
        for indices in batch_by_length([row[0] for row in rows], self._batch_tokens):
            subword_ids, token_targets, batch_pairs = zip(*(rows[index] for index in indices), strict=True)
            batches.append(
                Batch(
                    pad_sequences(subword_ids, PAD_ID),
                    pad_sequences(token_targets, np.nan),
                    np.stack([pair.targets for pair in batch_pairs]),
                    np.array([pair.config.reuse_weight for pair in batch_pairs], np.float32),
                )
            )
        rng.shuffle(batches)
        return batches

    def _encode(self, pair: TrainingPair, rng: random.Random) -> tuple[IntArray, Float32Array, TrainingPair]:
        texts = augment_words(pair.example.text_a.split(), pair.example.text_b.split(), rng)
        subword_ids, (starts_a, starts_b) = build_input_ids(texts, self._tokenizer)
        targets_a, targets_b = compute_word_targets(pair)
        token_targets = np.full(len(subword_ids), np.nan, np.float32)
        token_targets[starts_a + starts_b] = targets_a + targets_b
        return subword_ids, token_targets, pair
