"""Removal of typographic variation: Unicode normal form, invisible characters, dashes and hyphenation."""

import functools
import re
import unicodedata
from collections.abc import Callable, Set
from typing import NamedTuple

import numpy as np
import regex

from edusim.text.lexicon import load_bundled_lexicon
from edusim.text.quantities import find_quantities
from edusim.types import IntArray, Span, make_span

type Substitution = tuple[re.Pattern[str] | regex.Pattern[str], Callable[[re.Match[str]], str]]

_LINE_BREAK = r"[ \t]*+(?:\r\n?|[\n\f\u2028])\f?[ \t]*+"
# The patterns that start with this alternative leave code unchanged.
_CODE = r"(?P<code>(?<!`)(?:```(?s:.{1,5000}?)```|``[^\n]{1,700}?``|`[^`]{1,700}`(?!\w)))"
_INVISIBLE = re.compile(rf"\xad{_LINE_BREAK}(?=\w)|[\xad\u200b\u2060\ufeff]")
_NON_ASCII_CLUSTER = regex.compile(r"(?=[^\0-\x7f\p{Regional_Indicator}]|[ -~][\p{M}])\X")
_DASH = re.compile(
    rf"""{_CODE} | (?P<clause> (?<=[^\s\d|:<!-])(?:[—―]|--)(?=[^\s|:>-]) | (?<=\d)(?:[—―]|--)(?=[^\W\d]) )
    | [‐-―−⸺⸻] | (?<=\d)--(?=\d) | (?<=\S\s)--(?=\s)""",
    re.VERBOSE,
)
_HYPHENATION = re.compile(rf"{_CODE}|(?<![^\W_])(?P<head>[^\W_]++)-{_LINE_BREAK}(?=(?P<tail>[^\W_]++))")
_WORD_AND_COMPOUND = re.compile(r"([^\W_]++)(?=(- ?[^\W_]++)?)")
# After a year, a longer word or punctuation, a superscript without a minus sign is a footnote reference.
_EXPONENT = re.compile(
    r"(?:(?<=[\d)])(?<!\b[12]\d{3})|(?<=(?<![^\W\d])[A-Za-ln-z])|(?<=[A-Za-z])(?=⁻))[⁺⁻]?[⁰¹²³⁴-⁹ⁿ]+"
)
_VARIABLE_EXPONENT = re.compile(r"(?<=\d)[ⁱʲᵏᵐᵖᵗˣʸ]\b")  # Not an ordinal suffix, or a footnote letter such as ᵃ.
_SPACED_DASH = re.compile(r"(?<=\S) - (?=[^\s-])")
_TRAILING_ZEROS = re.compile(r"(?<=\d)(?:\.0+|(\.\d*[1-9])0+)(?!\.?\d)")
_LEADING_POINT = re.compile(r"(?<![\w.])\.(?=\d)")
# A multiplier, a ratio or an attached unit shows that a decimal is not a version.
_SUFFIXED_DECIMAL = re.compile(r"(?<![\w.])\d+\.\d++(?=(?:[kKMBTxV]|[kMG]?Hz|:1)\b|\s?×)")
_NON_LETTERS = bytes(code for code in range(128) if not chr(code).isalpha())
_MAY_NEED_NORMALIZATION = re.compile(r"-(?:-|[ \t]*+[\r\n\f])")


class NormalizedText(NamedTuple):
    """A normalized text, whose character i comes from `source[start_offsets[i]:end_offsets[i]]`."""

    source: str
    text: str
    start_offsets: IntArray
    end_offsets: IntArray

    def to_source_span(self, span: Span) -> Span:
        """Map a non-empty `span` of `text` to the span of `source` that it comes from."""
        return make_span(self.source, int(self.start_offsets[span.start]), int(self.end_offsets[span.end - 1]))


def normalize_text(text: str, counterpart: str = "") -> str:
    """Return `text` without typographic variation. Letter case and other punctuation are kept.

    A word that is hyphenated at a line end takes the spelling that it has in `counterpart`, if any.
    """
    if text.isascii() and not _MAY_NEED_NORMALIZATION.search(text):
        return text
    normalized = text
    for pattern, replace in _build_substitutions(counterpart):
        normalized = pattern.sub(replace, normalized)
    return normalized if normalized.strip() else text


def normalize_with_offsets(source: str, counterpart: str = "") -> NormalizedText:
    """Return the result of `normalize_text`, with the offsets of its characters in `source`."""
    unchanged = NormalizedText(source, source, np.arange(len(source)), np.arange(len(source)) + 1)
    _, text, start_offsets, end_offsets = unchanged
    for pattern, replace in _build_substitutions(counterpart):
        repeats, end_offsets = np.ones(len(text), np.int64), end_offsets.copy()
        for match in pattern.finditer(text):
            if (replacement := replace(match)) != match[0]:
                start, end = match.span()
                repeats[start:end] = 0
                repeats[start], end_offsets[start] = len(replacement), end_offsets[end - 1]
        text = pattern.sub(replace, text)
        start_offsets, end_offsets = start_offsets.repeat(repeats), end_offsets.repeat(repeats)
    return NormalizedText(source, text, start_offsets, end_offsets) if text.strip() else unchanged


def compute_equality_key(text: str, counterpart: str = "") -> str:
    """Return a string that is equal for texts that differ only in typography, spacing or trailing zeros."""
    key = " ".join(normalize_text(text, counterpart).split())
    if _TRAILING_ZEROS.search(key) or _LEADING_POINT.search(key):
        key = _normalize_decimals(key)
    return _SPACED_DASH.sub("-", key) if " - " in key else key


def are_equal_texts(a: str, b: str) -> bool:
    """Return whether `a` and `b` differ only in typography, spacing or trailing zeros."""
    # Normalization changes no letter of an ASCII text, so most unequal texts need no key.
    if a.isascii() and b.isascii() and len({text.encode().translate(None, _NON_LETTERS) for text in (a, b)}) > 1:
        return False
    return a.split() == b.split() or compute_equality_key(a, b) == compute_equality_key(b, a)


def _build_substitutions(counterpart: str) -> list[Substitution]:
    @functools.cache
    def get_spellings() -> set[str]:
        matches = _WORD_AND_COMPOUND.findall(normalize_text(_HYPHENATION.sub(" ", counterpart)))
        return {spelling for word, suffix in matches for spelling in (word, word + suffix)}

    def join_hyphenation(match: re.Match[str]) -> str:
        return match["code"] or match["head"] + _choose_separator(match["head"], match["tail"], get_spellings())

    def format_exponent(match: re.Match[str]) -> str:
        return "^" + unicodedata.normalize("NFKC", match[0]).replace("−", "-")

    return [
        (_INVISIBLE, lambda match: ""),
        (_VARIABLE_EXPONENT, format_exponent),
        (_NON_ASCII_CLUSTER, lambda match: _normalize_cluster(match[0])),
        (_DASH, lambda match: match["code"] or (" - " if match["clause"] else "-")),
        (_HYPHENATION, join_hyphenation),
        (_EXPONENT, format_exponent),
    ]


@functools.lru_cache(maxsize=1 << 12)
def _normalize_cluster(cluster: str) -> str:
    """Apply NFKC to `cluster`, except where that changes a value: it maps 10⁵ to 105 and 1½ to 11⁄2."""
    is_numeric = unicodedata.category(cluster[0]) == "No" or cluster[0] in "⁺⁻ⁿ"
    return unicodedata.normalize("NFC" if is_numeric else "NFKC", cluster)


def _choose_separator(head: str, tail: str, spellings: Set[str]) -> str:
    """Return the string that replaces the hyphen and the line break between `head` and `tail`."""
    separators = ["", "-", "- "]  # In order of preference.
    if head[-1].isdecimal() or tail[0].isdecimal():
        separators = ["-", "- "]
    elif not (is_known := load_bundled_lexicon().has_word)((head + tail).lower()):
        if tail in ("and", "or"):  # A suspended hyphen: "pre- and post-war".
            separators = ["- ", "-", ""]
        elif (is_known(head.lower()) and is_known(tail.lower())) or (tail[0].isupper() and not head.isupper()):
            separators = ["-", "", "- "]
    return next((separator for separator in separators if head + separator + tail in spellings), separators[0])


def _normalize_decimals(text: str) -> str:
    """Write the decimals of `text` with a leading zero and no trailing zeros, except in versions, times and code."""
    code_offsets = {offset for match in re.finditer(_CODE, text) for offset in range(*match.span())}
    quantities = [item for item in find_quantities(text) if not item.amounts[0].dimension.startswith(("time", "da"))]
    bounds = [(item.start, item.end) for item in quantities] + [m.span() for m in _SUFFIXED_DECIMAL.finditer(text)]
    chunks, position = [], 0
    for start, end in sorted(bounds):
        if start >= position and start not in code_offsets:
            chunks += [text[position:start], _TRAILING_ZEROS.sub(r"\1", _LEADING_POINT.sub("0.", text[start:end]))]
            position = end
    return "".join(chunks) + text[position:]
