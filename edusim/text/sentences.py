"""Sentence splitting by layout and punctuation, and masking of list markers."""

import itertools
import math
import re
from collections.abc import Iterable, Iterator, Sequence

from edusim.text.layout import find_block_starts
from edusim.text.tokenizer import TITLE_ABBREVIATIONS, Word, is_content_word, tokenize_words
from edusim.types import EDU

# Longer sentences are split, which keeps the processing time linear.
MAX_SENTENCE_WORDS = 1000

# Tokens that belong to a sentence after its terminator: closing punctuation, emoji and footnote numbers.
_SENTENCE_SUFFIX = re.compile(
    r"""[”’)\]»\u2300-\u23ff\u2600-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff]
    | ''(?!\S) | -R[RSC]B- | \[\s?\d{1,3}\s?\]
    | (?<=\S)["'*_`~¹²³⁰-⁹] | (?<=[.!?])\d{1,3}(?!\S) | [:;]-?[()DP](?!\S)""",
    re.VERBOSE,
)
# After an abbreviation, a capitalized word starts a sentence only if it rarely occurs in names.
_SENTENCE_STARTERS = frozenset(
    """A After Also Although An And As At Because But For He Her Here His How However I If In It Its Many Most My Now On
    Our She So Some That The Their Then There These They This Those We What When While Why With Yet You""".split()
)
# Nouns that take a letter as their label.
LABELED_NOUNS = frozenset(
    """annex appendix block building category class column concourse cup drive exhibit factor figure gate grade group
    hepatitis influenza letter level model option panel part phase plan platform point row schedule section series side
    size stage step table team terminal tier type unit variant version vitamin vitamins wing zone""".split()
)
_WORDS_BEFORE_NAMES = frozenset("and by for from of or to with".split())
_LIST_MARKER = re.compile(r"(?<!\S)(?:[-–—*+•‣◦](?=[ \t]++[^\d\s])|(?P<number>\d{1,3})[.)](?=[ \t]++\S))")
_LINE_START = re.compile(r"(?:\A|[\r\n\u2029])[ \t>]*+")


class _BoundaryDetector:
    """A stateful detector of sentence-final punctuation, which must receive every word of a text in order."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._previous_token = ""  # Excluding sentence suffixes.
        self._suffix_end = 0
        self._is_quoted = False

    def is_boundary_before(self, word: Word, sentence: list[Word]) -> bool:
        """Return whether `sentence`, the words since the last boundary, ends before `word`."""
        if not sentence:
            self._is_quoted = False
        if not word.text.isalpha() and self._is_suffix(word) and sentence:
            return False
        last, self._previous_token = self._previous_token, word.text
        if not sentence or last[-1] not in ".!?…" or word.start == sentence[-1].end or word.text[0] in ".,;:!?":
            return False
        is_lowercase = word.text[0].islower()
        if last == ".":
            is_item_number = len(sentence) <= 3 and not any(map(_is_plain_word, sentence))
            # Where sentences start with capitals, a lowercase letter indicates an unlisted abbreviation.
            return not is_item_number and (not is_lowercase or sentence[0].text[0].islower())
        is_capital = len(last) == 2 and last[0].isupper()
        if is_capital and is_sentence_final_capital([previous.text for previous in sentence[-3:-1]], word.text):
            return True
        if last[0].isalpha():
            return last[:-1].lower() not in TITLE_ABBREVIATIONS and word.text in _SENTENCE_STARTERS
        return not is_lowercase

    def _is_suffix(self, word: Word) -> bool:
        if match := _SENTENCE_SUFFIX.match(self._text, word.start):
            self._suffix_end = match.end()
        is_suffix = word.start < self._suffix_end
        if word.text == '"':
            # Tokenized text has spaces on both sides of a quote, so only parity identifies a closing one.
            is_suffix = is_suffix or (self._is_quoted and not self._text[word.end : word.end + 1].strip())
            self._is_quoted = not is_suffix
        return is_suffix


def split_sentences(text: str, words: Iterable[Word] | None = None) -> Iterator[list[Word]]:
    """Yield the words of each sentence of `text`. `words` is its tokenization, if the caller already has it."""
    words = tokenize_words(text) if words is None else words
    return group_words(words, find_block_starts(text), _BoundaryDetector(text))


def group_words(
    words: Iterable[Word], starts: Iterable[int], detector: _BoundaryDetector | None = None
) -> Iterator[list[Word]]:
    """Split `words` into sentences at the sorted offsets `starts`, and at the boundaries that `detector` finds."""
    offsets = iter(starts)
    start: float = -1
    sentence: list[Word] = []
    for word in words:
        is_block_start = word.start >= start
        while word.start >= start:
            start = next(offsets, math.inf)
        is_boundary = detector is not None and detector.is_boundary_before(word, [] if is_block_start else sentence)
        if sentence and (is_block_start or is_boundary or len(sentence) == MAX_SENTENCE_WORDS):
            yield sentence
            sentence = []
        sentence.append(word)
    if sentence:
        yield sentence


def build_edus(
    text: str, words: Sequence[Word], edu_flags: Iterable[bool], sentence_flags: Iterable[bool], previous: int = -1
) -> list[EDU]:
    """Return the EDUs of `text`, where `edu_flags` and `sentence_flags` mark the `words` that start either.

    `previous` is the index of the sentence that precedes `words`.
    """
    sentence_indices = list(itertools.accumulate(sentence_flags, initial=previous))
    edus = []
    for first, stop in itertools.pairwise([*itertools.compress(itertools.count(), edu_flags), len(words)]):
        start, end = words[first].start, words[stop - 1].end
        edus.append(EDU(text[start:end], start, end, sentence_indices[first + 1]))
    return edus


def is_sentence_final_capital(previous_words: Sequence[str], next_word: str) -> bool:
    """Return whether the capital between `previous_words` and `next_word` ends a sentence."""
    if not previous_words or next_word[0].islower() or next_word.endswith("."):
        return False
    previous_word, next_token = previous_words[-1], next_word.lower()
    if previous_word.lower() in LABELED_NOUNS or previous_word == "°":
        return True
    if previous_word[0].isupper() or not next_word.isalpha():
        return False
    if not is_content_word(next_token):
        return True
    # "From A to B." and "vitamins C and D." end a series of letters.
    follows_letter = len(previous_words) > 1 and len(previous_words[-2]) == 1 and previous_words[-2].isupper()
    may_precede_name = previous_word in _WORDS_BEFORE_NAMES or not previous_word.isalnum()
    return (follows_letter or not may_precede_name) and _is_common_word(next_token)


def mask_list_markers(text: str) -> str:
    """Return `text` with each list marker replaced by as many spaces, so that offsets are unchanged.

    A marker starts a sentence. A number is a marker only if it continues a count from 1, or if it starts a
    line and so does another integer within 2 of it. The 18 of "18. That is the age limit." is content.
    """
    if not (candidates := list(_LIST_MARKER.finditer(text))):
        return text
    sentence_starts = {words[0].start for words in split_sentences(text)}
    line_starts = {match.end() for match in _LINE_START.finditer(text)}
    numbers = {match.start(): int(match["number"]) for match in candidates if match["number"]}
    all_numbers = set(numbers.values())
    line_numbers = {number for start, number in numbers.items() if start in line_starts}
    first_missing = next(number for number in itertools.count(1) if number not in all_numbers)

    def is_marker(start: int) -> bool:
        if (number := numbers.get(start)) is None:
            return True
        if start in line_starts and (number == 1 or line_numbers & {number - 2, number - 1, number + 1, number + 2}):
            return True
        return first_missing > 2 and 0 < number < first_missing

    def mask_marker(match: re.Match[str]) -> str:
        return " " * len(match[0]) if match.start() in sentence_starts and is_marker(match.start()) else match[0]

    masked = _LIST_MARKER.sub(mask_marker, text)
    return masked if masked.strip() else text


def _is_plain_word(word: Word) -> bool:
    """Return whether `word` is neither punctuation nor an item label (a number, a letter or a Roman numeral)."""
    return word.text[0].isalpha() and len(word.text) > 1 and not set(word.text) <= set("IVXivx")


def _is_common_word(token: str) -> bool:
    """Return whether WordNet has `token` as an inflection of a common word, or has no name with its spelling."""
    # Imported here because it loads NumPy and numba, which `edusim --help` must not.
    from edusim.text.lexicon import hash_strings, load_bundled_lexicon

    lexicon, hashes = load_bundled_lexicon(), hash_strings([token])
    rows = lexicon.find_word_rows(hashes)
    has_no_name = len(lexicon.get_synsets(rows).values) == len(lexicon.get_synsets(rows, exact_spelling=True).values)
    return lexicon.is_common_word(token) and (has_no_name or bool(lexicon.lemmatize_hashes(hashes)[0] != hashes[0]))
