"""Subword tokenization of words."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from edusim.text.tokenizer import normalize_typography
from edusim.types import IntArray

PAD_ID, START_ID, END_ID, UNKNOWN_ID = range(4)
_MAX_WORD_LENGTH = 40


class SubwordTokenizer:
    """A tokenizer from words to subword ids. `encode_word` caches the ids of each distinct word."""

    def __init__(self, tokenizer_json: str) -> None:
        self._tokenizer = load_subword_tokenizer(tokenizer_json)
        self.encode_word = functools.lru_cache(maxsize=1 << 16)(self._tokenize_word)

    def encode_slots(self, words: Sequence[str]) -> IntArray:
        """Return a row for the start token and one for each word, so that an encoder uses one position per word.

        A word's row has its first subword id, the next two, and the last, which usually carries the inflection.
        """
        rows = [(START_ID, PAD_ID, PAD_ID, PAD_ID)]
        for first_id, *remaining_ids in map(self.encode_word, words):
            middle_ids = [*remaining_ids[:-1], PAD_ID, PAD_ID]
            rows.append((first_id, middle_ids[0], middle_ids[1], remaining_ids[-1] if remaining_ids else PAD_ID))
        return np.array(rows, np.int64)

    def _tokenize_word(self, word: str) -> tuple[int, ...]:
        if len(word) > _MAX_WORD_LENGTH:
            word = word[: _MAX_WORD_LENGTH // 2] + word[-_MAX_WORD_LENGTH // 2 :]
        normalized = normalize_typography(word).encode(errors="replace").decode()
        # Punctuation and clitics have no preceding space in the text that the subword model was trained on.
        prefix = "" if normalized[:1] in ".,;:!?)]'" or normalized.lower() == "n't" else "▁"
        return tuple(self._tokenizer.encode(prefix + normalized).ids)


def load_subword_tokenizer(tokenizer_json: str) -> Any:
    """Return a tokenizer that applies the subword model of `tokenizer_json`, and none of its other stages."""
    tokenizer = Tokenizer(Tokenizer.from_str(tokenizer_json).model)
    # tokenizers 1 encodes only after `compile`; 0.23, which transformers requires, has no such method.
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
