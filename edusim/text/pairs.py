"""Pairs of texts and their labels: types, validation and hashing."""

from collections.abc import Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from edusim.errors import InputError, PairError
from edusim.text.lexicon import hash_strings
from edusim.text.normalization import are_equal_texts, normalize_text
from edusim.text.tokenizer import tokenize_words
from edusim.types import IntArray, Span, UInt64Array
from edusim.validation import is_missing, parse_label, to_list, to_pair_list, validate_same_length

type TextInput = str | Sequence[str] | Sequence[Span]
type Text = str | tuple[str, ...]
"""A raw text, or the EDUs that the caller has segmented it into."""
type Pair = tuple[Text, Text]


class TextLimit(NamedTuple):
    max_words: int
    max_characters: int


# Comparing whole texts takes quadratic time in the number of EDUs; comparing aligned sentences takes linear time.
WHOLE_TEXT_LIMIT, ALIGNED_TEXT_LIMIT = TextLimit(5_000, 50_000), TextLimit(200_000, 1_000_000)
MAX_EDUS = 1_000


def validate_pairs(values: Any, limit: TextLimit = WHOLE_TEXT_LIMIT) -> list[Pair]:
    """Return `values` as a list of pairs within `limit`. Raise PairError for the first invalid pair."""
    pairs = []
    for index, pair in enumerate(to_pair_list(values)):
        try:
            if not isinstance(pair, tuple | list | Sequence | np.ndarray) or isinstance(pair, str) or len(pair) != 2:
                raise InputError(f'{pair!r:.40} is not a pair of texts. Pass pairs as [("text a", "text b")].')
            pairs.append(validate_pair(pair[0], pair[1], limit))
        except InputError as error:
            raise PairError(index, str(error)) from None
    return pairs


def validate_pair(a: Any, b: Any, limit: TextLimit = WHOLE_TEXT_LIMIT) -> Pair:
    return validate_text("the first text", a, limit), validate_text("the second text", b, limit)


def validate_labels(values: Any) -> IntArray:
    """Return the labels in `values` as an array of 0 and 1. Raise InputError for the first invalid label."""
    labels = []
    for index, label in enumerate(to_list("labels", values)):
        if (value := parse_label(str(label))) is None:
            raise InputError(f"labels[{index}] is {label!r}, not one of 1/0, true/false, yes/no. Correct it.")
        labels.append(value)
    return np.array(labels, np.int64)


def validate_labelled_pairs(raw_pairs: Any, raw_labels: Any, limit: TextLimit) -> tuple[list[Pair], IntArray]:
    """Validate `raw_pairs` and `raw_labels`, which must be non-empty and of equal length."""
    pairs, labels = validate_pairs(raw_pairs, limit), validate_labels(raw_labels)
    validate_same_length(pairs=pairs, labels=labels)
    if not pairs:
        raise InputError("There are no pairs. Pass at least one pair with its label.")
    return pairs, labels


def validate_threshold(threshold: Any) -> float:
    if not isinstance(threshold, Real) or not 0 < float(threshold) < 1:
        raise InputError(f"The threshold is {threshold!r}. Pass a probability between 0 and 1, exclusive.")
    return float(threshold)


def is_identical_pair(pair: Pair) -> bool:
    """Return whether the texts of `pair` differ only in typography, spacing or trailing zeros."""
    return are_equal_texts(*map(join_text, pair))


def normalize_pair(pair: Pair) -> Pair:
    """Return `pair` as the metrics and the encoder read it. Equal raw texts become the same string."""
    a, b = (
        normalize_text(text.strip(), join_text(counterpart))
        if isinstance(text, str)
        else tuple(normalize_text(edu, join_text(counterpart)) for edu in text)
        for text, counterpart in (pair, pair[::-1])
    )
    if isinstance(a, str) and isinstance(b, str) and are_equal_texts(a, b):
        return min(a, b), min(a, b)
    return a, b


def is_canonical_order(a: str, b: str) -> bool:
    """Return whether `a` precedes `b` in the order in which asymmetric computations receive a pair."""
    return a.split() <= b.split()


def hash_pairs(pairs: Sequence[Pair]) -> UInt64Array:
    """Return a hash of each of `pairs` that ignores the order of its texts, letter case and whitespace."""
    return hash_strings("\t".join(sorted("".join(join_text(text).lower().split()) for text in pair)) for pair in pairs)


def join_text(text: Text) -> str:
    """Return the string that offsets into `text` refer to: EDUs are joined with single spaces."""
    return text if isinstance(text, str) else " ".join(text)


def validate_text(name: str, value: Any, limit: TextLimit) -> Text:
    """Return `value` as a string or a tuple of EDUs. Raise InputError, citing `name`, if it is empty or too long."""
    if type(value) is str and len(value) <= limit.max_words and value.strip():
        return value
    is_segmented = isinstance(value, list | tuple | np.ndarray)
    edus = [edu.text if isinstance(edu, Span) else edu for edu in (value if is_segmented else [value])]
    for edu in edus or [""]:
        if not isinstance(edu, str):
            if is_missing(edu):
                raise InputError(f"{name} is missing ({edu}). Provide a text or remove the pair.")
            raise InputError(f"{name} contains {edu!r:.40}, which is not text. Pass a string or a list of EDUs.")
        if not edu.strip():
            raise InputError(f"{name} {'has an empty EDU' if len(edus) > 1 else 'is empty'}. Provide non-empty text.")
    text: Text = tuple(edus) if is_segmented else edus[0]
    joined, (max_words, max_characters) = join_text(text).strip(), limit
    if len(joined) > max_characters or (len(joined) > max_words and len(list(tokenize_words(joined))) > max_words):
        limits = f"{max_words:,} words or {max_characters:,} characters"
        raise InputError(f"{name} is over the limit of {limits}. Split it into shorter texts.")
    return text
