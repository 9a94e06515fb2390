"""The tokenizers of WMT and sacrebleu, by their names there.

Tokenization and id assignment in Python take ten times as long as scoring, so both are compiled.
"""

import functools
import string
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import regex

from edusim.compiling import kernel, subroutine
from edusim.text.arrays import assign_ids
from edusim.text.tokens import Tokens
from edusim.types import AnyArray, Int32Array, IntArray

# The order matters: each replacement applies to the result of the previous one.
_REPLACEMENTS = {"<skipped>": "", "-\n": "", "&quot;": '"', "&amp;": "&", "&lt;": "<", "&gt;": ">"}

_LETTER, _DIGIT, _SPACE, _SYMBOL, _PERIOD_OR_COMMA, _HYPHEN = range(6)
_MAX_WHITESPACE_CODE = 0x3000


class _LazyVocabulary(Sequence[str]):
    """Words as `spans` of `text`, sliced on first use: BLEU, NIST and TER read only word ids."""

    def __init__(self, text: str, spans: IntArray) -> None:
        self._text, self._spans = text, spans

    @functools.cached_property
    def _words(self) -> list[str]:
        return [self._text[start:end] for start, end in zip(*self._spans.tolist(), strict=True)]

    def __len__(self) -> int:
        return len(self._words)

    def __getitem__(self, index: Any) -> Any:
        return self._words[index]

    def __iter__(self) -> Iterator[str]:
        return iter(self._words)


def tokenize_texts(texts: Iterable[str], tokenizer: str, *, lowercase: bool) -> Tokens:
    """Tokenize `texts` with the `tokenizer` of that name in `TOKENIZERS`, into one unit for each text."""
    texts = list(map(str.lower, texts) if lowercase else texts)
    if preprocess := TOKENIZERS[tokenizer]:
        texts = list(map(preprocess, texts))
    text, lengths = " ".join([*texts, ""]), np.fromiter(map(len, texts), np.int64, len(texts))
    ids, offsets, spans = _encode_words(encode_code_points(text), lengths, _build_class_table(tokenizer == "13a"))
    return Tokens(_LazyVocabulary(text, spans), ids, offsets[:-1], offsets[1:])


def encode_code_points(text: str) -> Int32Array:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<i4")


def _remove_markup(text: str) -> str:
    if "&" in text or "<" in text or "\n" in text:
        text = text.rstrip()
        for old, new in _REPLACEMENTS.items():
            text = text.replace(old, new)
    return text


def _separate_unicode_punctuation(text: str) -> str:
    """Put spaces around symbols, and around punctuation that is not between digits, as mteval-v14 does."""
    text = regex.sub(r"(\P{N})(\p{P})", r"\1 \2 ", text.rstrip())
    return regex.sub(r"\p{S}", r" \g<0> ", regex.sub(r"(\p{P})(\P{N})", r" \1 \2", text))


# Each tokenizer's preprocessing. The result is split at whitespace, and for 13a at ASCII punctuation too.
TOKENIZERS: dict[str, Callable[[str], str] | None] = {
    "13a": _remove_markup,
    "intl": _separate_unicode_punctuation,
    "char": " ".join,
    "none": None,
}


@functools.cache
def _build_class_table(splits_punctuation: bool) -> AnyArray:
    """Return the character class of each code point. The last entry applies to all higher code points."""
    classes = np.array([_SPACE if chr(code).isspace() else _LETTER for code in range(_MAX_WHITESPACE_CODE + 2)], "i1")
    rules = {string.punctuation: _SYMBOL, string.digits: _DIGIT, ".,": _PERIOD_OR_COMMA, "-": _HYPHEN, "'": _LETTER}
    for characters, character_class in rules.items() if splits_punctuation else []:
        classes[list(characters.encode())] = character_class
    return classes


@kernel
def _encode_words(characters: Int32Array, lengths: IntArray, classes: AnyArray) -> tuple[AnyArray, ...]:
    """Return the word ids, each text's offset in them, and a row each of start and end offsets for the vocabulary.

    `characters` holds texts of the given `lengths`, each followed by a space. Words are compared by 64-bit hashes.
    """
    spans, hashes = np.empty((len(characters), 2), np.int64), np.empty(len(characters), np.int64)
    hashes = hashes[: _scan_words(characters, classes, spans, hashes)]
    offsets, word, text_end = np.zeros(len(lengths) + 1, np.int64), 0, 0
    for text in range(len(lengths)):
        text_end += lengths[text] + 1
        while word < len(hashes) and spans[word, 0] < text_end:
            word += 1
        offsets[text + 1] = word
    ids, first_indices = assign_ids(hashes)
    vocabulary_spans = np.empty((2, len(first_indices)), np.int64)
    for i in range(len(first_indices)):
        vocabulary_spans[0, i], vocabulary_spans[1, i] = spans[first_indices[i], 0], spans[first_indices[i], 1]
    return ids, offsets, vocabulary_spans


@subroutine
def _scan_words(characters: Int32Array, classes: AnyArray, spans: IntArray, hashes: IntArray) -> int:
    """Write the span and hash of each word of `characters`, which ends in a space, and return the number of words."""
    count = start = 0
    previous, is_paired, word_hash = _SPACE, False, np.int64(1)
    for i in range(len(characters)):
        current = classes[min(characters[i], _MAX_WHITESPACE_CODE + 1)]
        # 13a's pattern for a non-digit and a period consumes both, so in a run it matches every second period.
        is_paired = current == _PERIOD_OR_COMMA and previous != _DIGIT and not is_paired
        if current <= _DIGIT:
            is_delimiter = False
        elif current == _PERIOD_OR_COMMA:
            is_delimiter = is_paired or classes[min(characters[i + 1], _MAX_WHITESPACE_CODE + 1)] != _DIGIT
        else:
            is_delimiter = current != _HYPHEN or previous == _DIGIT
        if is_delimiter:
            if start < i:
                spans[count, 0], spans[count, 1], hashes[count], count = start, i, word_hash, count + 1
            start, word_hash = i + 1, np.int64(1)
            if current != _SPACE:
                spans[count, 0], spans[count, 1], hashes[count] = i, i + 1, _extend_hash(word_hash, characters[i])
                count += 1
        else:
            word_hash = _extend_hash(word_hash, characters[i])
        previous = current
    return count


@subroutine
def _extend_hash(word_hash: np.int64, character: int) -> np.int64:
    return (word_hash ^ word_hash >> 29) * 0x2545F4914F6CDD1D + character
