"""The words that differ between two passages."""

import difflib
from dataclasses import dataclass
from typing import Any

import regex

from edusim.types import Span

# A URL, a number, a CJK character, a word, a run of one markup character, or one grapheme cluster.
_TOKEN = regex.compile(
    r"""https?://[^\s<>"]*[\w/=] | \d++(?:[.,:]\d++)+ | [\p{Han}\p{Hiragana}\p{Katakana}]\p{M}*
    | \w++(?:['’]\w++)* | ([-*_`#~=.])\1++ | (?=\S)\X""",
    regex.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class WordChange:
    """One run of words in a word diff.

    Attributes:
        old: The replaced words. For an insertion, an empty span at its position.
        new: Their replacement. For a deletion, an empty span at its position.

    Example:
        >>> import edusim
        >>> [change] = edusim.diff("It costs $5.", "It costs $6.").edits[0].word_diff
        >>> change.old.text, change.new.text
        ('5', '6')
    """

    old: Span
    new: Span

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON representation, whose keys are a stable format."""
        return {"old": self.old.to_dict(), "new": self.new.to_dict()}


def diff_words(old: Span, new: Span) -> list[WordChange]:
    """Return the runs of words and punctuation that differ between `old` and `new`, ignoring white space."""
    if old.text.split() == new.text.split():
        return []
    old_tokens, new_tokens = (list(_TOKEN.finditer(span.text)) for span in (old, new))
    matcher = _create_matcher([token[0] for token in old_tokens], [token[0] for token in new_tokens])
    return [
        WordChange(
            _slice_tokens(old, old_tokens, old_start, old_end), _slice_tokens(new, new_tokens, new_start, new_end)
        )
        for operation, old_start, old_end, new_start, new_end in matcher.get_opcodes()
        if operation != "equal"
    ]


def count_common_words(old: str, new: str) -> tuple[int, int, int]:
    """Return the number of words that `old` and `new` have in the same order, and the word count of each."""
    old_words, new_words = (
        [token[0] for token in _TOKEN.finditer(text.casefold()) if token[0][0].isalnum()] for text in (old, new)
    )
    common_count = sum(block.size for block in _create_matcher(old_words, new_words).get_matching_blocks())
    return common_count, len(old_words), len(new_words)


def _create_matcher(old: list[str], new: list[str]) -> difflib.SequenceMatcher[str]:
    # `autojunk` skips frequent tokens: it coarsens the result, but avoids quadratic time on long passages.
    return difflib.SequenceMatcher(None, old, new, autojunk=len(new) > 1000)


def _slice_tokens(span: Span, tokens: list[regex.Match[str]], start_index: int, end_index: int) -> Span:
    end = tokens[end_index - 1].end() if end_index else 0
    start = tokens[start_index].start() if start_index < end_index else end
    return Span(span.text[start:end], span.start + start, span.start + end)
