"""Tokenization of utterances, and dialogues as arrays of token ids."""

import hashlib
import itertools
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from edusim import progress
from edusim.text.tokenizer import normalize_typography
from edusim.types import Int32Array, IntArray, UInt64Array

EOS_ID, UNKNOWN_ID = 0, 1
# The tokenizer never produces these, because each punctuation character is a separate token.
SPECIAL_TOKENS = ("<eos>", "<unk>")

_WORD = re.compile(r"\w+|\S")
_SPEAKER_DASH = re.compile(r"^\s*-(?!\d)(?=\s*\S)")  # Subtitles mark a change of speaker with a dash.
_SPACE_AT_PUNCTUATION = re.compile(r" (?=[.,!?;:%)])|(?<=[($]) |(?<=\w) (?=' (?:s|t|m|d|re|ve|ll)\b)")
_SPACE_AFTER_APOSTROPHE = re.compile(r"(?<=\w') (?=\w)")


def tokenize_utterance(utterance: str) -> list[str]:
    """Lowercase `utterance` and split it at all punctuation, as in the paper, so that "It's" equals "it ’ s"."""
    return _WORD.findall(_SPEAKER_DASH.sub("", normalize_typography(utterance).lower()))


def detokenize_words(words: Sequence[str]) -> str:
    """Join `words` with spaces, except around punctuation and inside contractions."""
    return _SPACE_AFTER_APOSTROPHE.sub("", _SPACE_AT_PUNCTUATION.sub("", " ".join(words)))


class PackedSequences(NamedTuple):
    """Variable-length sequences, stored as their concatenated `values` and their `lengths`."""

    values: IntArray
    lengths: IntArray


class Contexts(NamedTuple):
    """The context `turns` of a batch, with `turn_counts` turns per reply. Each turn is reversed, then ends in EOS."""

    turns: PackedSequences
    turn_counts: IntArray


def compute_positions(lengths: IntArray) -> IntArray:
    """Return the concatenation of `range(length)` for each of `lengths`."""
    return np.arange(lengths.sum()) - np.repeat(lengths.cumsum() - lengths, lengths)


@dataclass(frozen=True, eq=False)
class DialogueCorpus:
    """Tokenized dialogues as flat arrays.

    Attributes:
        vocabulary: The token for each id.
        token_ids: All turns concatenated. Each turn ends with EOS.
        turn_offsets: Turn t is `token_ids[turn_offsets[t]:turn_offsets[t + 1]]`.
        turn_positions: The index of each turn within its dialogue.
        dialogue_hashes: A content hash of each dialogue.
    """

    vocabulary: Sequence[str]
    token_ids: Int32Array
    turn_offsets: IntArray
    turn_positions: IntArray
    dialogue_hashes: UInt64Array

    @classmethod
    def from_dialogues(cls, dialogues: Iterable[Sequence[str]]) -> DialogueCorpus:
        """Tokenize the non-empty `dialogues`, assigning token ids in order of first occurrence."""
        ids = defaultdict(itertools.count(len(SPECIAL_TOKENS)).__next__, zip(SPECIAL_TOKENS, itertools.count()))
        tokens, offsets, positions, hashes = array("i"), array("q", [0]), array("q"), bytearray()
        for dialogue in filter(None, dialogues):
            hasher = hashlib.blake2b(digest_size=8)
            for turn in map(tokenize_utterance, dialogue):
                tokens.extend([*map(ids.__getitem__, turn), EOS_ID])
                offsets.append(len(tokens))
                hasher.update(f"{' '.join(turn)}\n".encode(errors="replace"))
            positions.extend(range(len(dialogue)))
            hashes += hasher.digest()
            progress.report_progress("Reading utterances", len(positions), None)
        hash_array = np.frombuffer(hashes, "<u8")
        return cls(list(ids), np.asarray(tokens), np.asarray(offsets), np.asarray(positions), hash_array)

    @property
    def reply_indices(self) -> IntArray:
        """The indices of all turns but the first of each dialogue, regardless of the context length."""
        return np.flatnonzero(self.turn_positions)

    def get_dialogue_indices(self, turns: IntArray) -> IntArray:
        """Return the index of the dialogue that contains each turn index in `turns`."""
        return np.flatnonzero(self.turn_positions == 0).searchsorted(turns, "right") - 1

    def count_tokens(self, turns: IntArray) -> IntArray:
        """Return the frequency of each token id in the turns with the indices `turns`."""
        is_selected = np.zeros(len(self.turn_positions), bool)
        is_selected[turns] = True
        selected_ids = self.token_ids[is_selected.repeat(np.diff(self.turn_offsets))]
        return np.bincount(selected_ids, minlength=len(self.vocabulary))

    def build_vocabulary(self, replies: IntArray, max_size: int, min_count: int) -> list[str]:
        """Return up to `max_size` tokens that occur `min_count` times or more in `replies` and their previous turns."""
        counts = self.count_tokens(np.append(replies, replies - 1))
        counts[[EOS_ID, UNKNOWN_ID]] = 0
        ranked = np.argsort(-counts, kind="stable")[: max_size - len(SPECIAL_TOKENS)]
        return [*SPECIAL_TOKENS, *(self.vocabulary[token_id] for token_id in ranked[counts[ranked] >= min_count])]

    def apply_vocabulary(self, vocabulary: Sequence[str]) -> DialogueCorpus:
        """Return a copy whose token ids index `vocabulary`, with `UNKNOWN_ID` for tokens outside it."""
        ids = {token: token_id for token_id, token in enumerate(vocabulary)}
        new_ids = np.array([ids.get(token, UNKNOWN_ID) for token in self.vocabulary], np.int32)
        return replace(self, vocabulary=vocabulary, token_ids=new_ids[self.token_ids])

    def get_targets(self, replies: IntArray) -> PackedSequences:
        """Return the token ids of the turns with the indices `replies`."""
        return self._gather_turns(replies, reverse=False)

    def get_contexts(self, replies: IntArray, max_turns: int) -> Contexts:
        """Return up to `max_turns` turns that precede each of `replies` in the same dialogue."""
        counts = np.minimum(self.turn_positions[replies], max_turns)
        context_turns = np.repeat(replies - counts, counts) + compute_positions(counts)
        return Contexts(self._gather_turns(context_turns, reverse=True), counts)

    def _gather_turns(self, turns: IntArray, *, reverse: bool) -> PackedSequences:
        starts = self.turn_offsets[turns]
        lengths = self.turn_offsets[turns + 1] - starts
        positions, turn_lengths = compute_positions(lengths), lengths.repeat(lengths)
        if reverse:  # The modulo keeps EOS last.
            positions = (turn_lengths - 2 - positions) % turn_lengths
        return PackedSequences(self.token_ids[starts.repeat(lengths) + positions].astype(np.int64), lengths)
