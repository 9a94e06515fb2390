"""Sentence alignment: anchors, then banded dynamic programming, in about linear time."""

import bisect
import itertools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from edusim.analysis import AnalyzedText
from edusim.text.normalization import compute_equality_key
from edusim.text.pairs import Pair, is_canonical_order, is_identical_pair, join_text
from edusim.text.stemmer import stem_word
from edusim.text.tokenizer import Word, is_content_word, is_punctuation, normalize_word, tokenize_words
from edusim.types import Span

type Cell = tuple[int, int]
type SentenceGroup = tuple[Sequence[Sentence], Sequence[Sentence]]

MAX_WINDOW_CHARACTERS = 1200
"""The maximum length of each of the two texts that the cross-encoder reads at once."""
_MAX_SENTENCE_CHARACTERS = 700
_MAX_GROUP_SIZE = 4
# The allowed group shapes (sentence counts of `a` and `b`), and the penalty of each, in units of one shared stem.
_SHAPE_COSTS = {(1, 1): 0.0, (1, 0): 2.5, (0, 1): 2.5, (2, 2): 1.9}
_SHAPE_COSTS |= {
    shape: 0.9 * (count - 1) for count in range(2, _MAX_GROUP_SIZE + 1) for shape in ((1, count), (count, 1))
}
_LENGTH_COST = 2.0
_IDENTITY_GAIN = 4.0
_BAND_RADIUS = 6
_MIN_ANCHOR_OVERLAP = 0.45
_ORDER_WORD = re.compile(
    r"\b(?:before|beforehand|after|afterwards?|earlier|previously|prior|first|once|because|so|therefore|why|reason|result)\b"
)


class Sentence(NamedTuple):
    """A unit of alignment. `normalized_text` is its equality key, and `stems` are those of its content words."""

    source_index: int
    start: int
    end: int
    normalized_text: str
    stems: frozenset[str]

    def concatenate(self, following: Sentence) -> Sentence:
        text = f"{self.normalized_text} {following.normalized_text}"
        return Sentence(self.source_index, self.start, following.end, text, self.stems | following.stems)


@dataclass(frozen=True, slots=True)
class SentenceSpan(Span):
    """Consecutive sentences. `content` is their slice of `AnalyzedText.content`, with the markup masked."""

    content: str
    sentence_bounds: tuple[tuple[int, int], ...] = field(default=(), compare=False)

    def slice_sentences(self, indices: slice) -> SentenceSpan | None:
        """Return the span of the sentences at `indices`, or None if there are none."""
        if not (bounds := self.sentence_bounds[indices]):
            return None
        start, end = bounds[0][0], bounds[-1][1]
        characters = slice(start - self.start, end - self.start)
        return SentenceSpan(self.text[characters], start, end, self.content[characters], bounds)


class AlignedGroup(NamedTuple):
    """Corresponding sentences of two texts. A side without sentences is None; `is_moved` means out of order."""

    a: SentenceSpan | None
    b: SentenceSpan | None
    is_moved: bool = False

    @classmethod
    def from_texts(cls, a: AnalyzedText, b: AnalyzedText) -> AlignedGroup:
        """Return the group that covers all of `a` and `b`."""
        spans = []
        for text in (a, b):
            start, end = len(text.text) - len(text.text.lstrip()), len(text.text.rstrip())
            spans.append(SentenceSpan(text.text[start:end], start, end, text.content[start:end]))
        return cls(spans[0], spans[1])

    @property
    def is_identical(self) -> bool:
        if not (self.a and self.b):
            return False
        return is_identical_pair((self.a.text, self.b.text)) or is_identical_pair((self.a.content, self.b.content))

    @property
    def is_one_sided(self) -> bool:
        """Whether a side is missing, or exactly one side is entirely masked, as struck-out text is."""
        return not (self.a and self.b) or self.a.content.isspace() != self.b.content.isspace()

    @property
    def needs_model(self) -> bool:
        return not self.is_one_sided and not self.is_moved and not self.is_identical

    @property
    def word_count(self) -> int:
        return sum(len(span.text.split()) for span in (self.a, self.b) if span)

    def get_texts(self, pair: Pair) -> Pair:
        """Return the model's input: `pair` if it has EDUs and the group covers it. A missing side is "."."""
        has_edus = not all(isinstance(text, str) for text in pair)
        if has_edus and [span and span.text for span in (self.a, self.b)] == [join_text(text).strip() for text in pair]:
            return pair
        a, b = ((span.content.strip() or span.text) if span else "." for span in (self.a, self.b))
        return a, b

    def list_splits(self) -> list[tuple[AlignedGroup, AlignedGroup]]:
        """List the splits of a merged group into two groups: pairwise, or by detaching an outer sentence."""
        if not (self.a and self.b) or self.is_moved:
            return []
        a, b = self.a, self.b
        count_a, count_b = len(a.sentence_bounds), len(b.sentence_bounds)
        if max(count_a, count_b) < 2 or self.is_identical:
            return []
        if min(count_a, count_b) > 1:
            boundaries = [(1, 1)]
        else:
            boundaries = [(1, 0), (count_a - 1, 1)] if count_a > 1 else [(0, 1), (1, count_b - 1)]
        return [
            (
                AlignedGroup(a.slice_sentences(slice(index_a)), b.slice_sentences(slice(index_b))),
                AlignedGroup(a.slice_sentences(slice(index_a, None)), b.slice_sentences(slice(index_b, None))),
            )
            for index_a, index_b in boundaries
        ]


def align_sentences(a: AnalyzedText, b: AnalyzedText) -> list[AlignedGroup]:
    """Return groups that cover both texts, in the order of `a`. Swapping the texts swaps the groups' sides."""
    if is_canonical_order(a.text, b.text):
        groups = _align_canonical_pair(a, b)
    else:
        groups = [AlignedGroup(group.b, group.a, group.is_moved) for group in _align_canonical_pair(b, a)]
    # A group without a side in `a` stays after its predecessor.
    offsets = itertools.accumulate(groups, lambda offset, group: group.a.start if group.a else offset, initial=-1)
    return [group for _, group in sorted(zip(list(offsets)[1:], groups, strict=True), key=lambda item: item[0])]


def _align_canonical_pair(a: AnalyzedText, b: AnalyzedText) -> list[AlignedGroup]:
    sentences_a, sentences_b = build_sentences(a), build_sentences(b)

    def build_group(group_a: Sequence[Sentence], group_b: Sequence[Sentence], is_moved: bool = False) -> AlignedGroup:
        return AlignedGroup(_build_span(a, group_a), _build_span(b, group_b), is_moved)

    if len(sentences_a) == len(sentences_b) == 1:
        return [build_group(sentences_a, sentences_b)]
    anchors = find_anchors(sentences_a, sentences_b)
    chain = find_longest_chain(anchors)
    moved = []
    for cell in sorted(set(anchors) - set(chain)):
        if neighbor := _find_reordered_neighbor(cell, chain, sentences_a, sentences_b):
            chain.remove(neighbor)
        else:
            moved.append(cell)
    rows = sorted(set(range(len(sentences_a))) - {row for row, _ in moved})
    columns = sorted(set(range(len(sentences_b))) - {column for _, column in moved})
    groups = align_around_anchors(
        [sentences_a[row] for row in rows],
        [sentences_b[column] for column in columns],
        [(bisect.bisect_left(rows, row), bisect.bisect_left(columns, column)) for row, column in chain],
        compute_stem_weights([*sentences_a, *sentences_b]),
    )
    moved_groups = [build_group([sentences_a[row]], [sentences_b[column]], is_moved=True) for row, column in moved]
    return [build_group(*group) for group in groups] + moved_groups


def _build_span(text: AnalyzedText, sentences: Sequence[Sentence]) -> SentenceSpan | None:
    if not sentences:
        return None
    start, end = sentences[0].start, sentences[-1].end
    bounds = tuple((sentence.start, sentence.end) for sentence in sentences)
    return SentenceSpan(text.text[start:end], start, end, text.content[start:end], bounds)


def build_sentences(text: AnalyzedText) -> list[Sentence]:
    """Return the units of alignment. A long sentence is split, and a line of punctuation joins its neighbor."""
    sentences: list[Sentence] = []
    for words in (chunk for item in text.sentences for chunk in _split_long_sentence(item, text)):
        start, end = words[0].start, words[-1].end
        key = compute_equality_key(text.content[start:end])
        stems = compute_stems(words if key == text.text[start:end] else tokenize_words(key))
        sentence = Sentence(len(sentences), start, end, key, stems)
        if sentences:
            previous = sentences[-1].normalized_text
            if (is_punctuation(key) or is_punctuation(previous)) and len(previous + key) < _MAX_SENTENCE_CHARACTERS:
                sentence = sentences.pop().concatenate(sentence)
        sentences.append(sentence)
    return sentences


def compute_stems(words: Iterable[Word]) -> frozenset[str]:
    """Return the stems of the content words among `words`, and a question mark if there is one."""
    tokens = (normalize_word(word.text) for word in words)
    return frozenset(stem_word(token) for token in tokens if is_content_word(token) or token == "?")


def _split_long_sentence(words: list[Word], text: AnalyzedText) -> Iterator[Sequence[Word]]:
    """Yield `words` if they fit `_MAX_SENTENCE_CHARACTERS`, and otherwise their EDUs, in chunks that fit it."""
    if sum(len(word.text) + 1 for word in words) <= _MAX_SENTENCE_CHARACTERS:
        yield words
        return
    [segmentation] = text.parses.parse_sentences([words])
    for start, end in itertools.pairwise([*segmentation.is_edu_start.nonzero()[0], len(words)]):
        chunk, length = list[Word](), 0
        for word in itertools.chain.from_iterable(map(_split_long_word, words[start:end])):
            if chunk and length + len(word.text) > _MAX_SENTENCE_CHARACTERS:
                yield chunk
                chunk, length = [], 0
            chunk.append(word)
            length += len(word.text) + 1
        yield chunk


def _split_long_word(word: Word) -> Iterator[Word]:
    for start in range(0, len(word.text), _MAX_SENTENCE_CHARACTERS):
        chunk = word.text[start : start + _MAX_SENTENCE_CHARACTERS]
        yield Word(chunk, word.start + start, word.start + start + len(chunk))


def compute_stem_weights(sentences: Sequence[Sentence]) -> dict[str, float]:
    """Return a weight for each stem, which decreases with the number of `sentences` that contain it."""
    counts = Counter(word for sentence in sentences for word in sentence.stems)
    return {word: min(1, math.sqrt(2 / count)) for word, count in counts.items()}


def find_anchors(a: Sequence[Sentence], b: Sequence[Sentence]) -> list[Cell]:
    """Return the one-to-one index pairs of sentences that share a text or stems unique in both `a` and `b`."""
    occurrences: defaultdict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, sentences in enumerate((a, b)):
        for index, sentence in enumerate(sentences):
            for key in (f" {sentence.normalized_text}", *sentence.stems):
                occurrences[key][side].append(index)
    votes: Counter[Cell] = Counter()
    for key, (rows, columns) in occurrences.items():
        if len(rows) == len(columns) == 1:
            votes[rows[0], columns[0]] += 1000 if key[0] == " " else 1
    used_rows, used_columns, anchors = set(), set(), []
    for (row, column), count in sorted(votes.items(), key=lambda item: (-item[1], item[0])):
        source, target = a[row].stems, b[column].stems
        is_similar = 2 * len(source & target) >= _MIN_ANCHOR_OVERLAP * (len(source) + len(target))
        if count > 1 and is_similar and row not in used_rows and column not in used_columns:
            anchors.append((row, column))
            used_rows.add(row)
            used_columns.add(column)
    return sorted(anchors)


def find_longest_chain(cells: Sequence[Cell]) -> list[Cell]:
    """Return the longest subsequence of `cells` that increases in both coordinates."""
    tails: list[Cell] = []
    predecessors: dict[Cell, Cell | None] = {}
    for cell in cells:
        length = bisect.bisect_left(tails, cell[1], key=lambda tail: tail[1])
        predecessors[cell] = tails[length - 1] if length else None
        tails[length : length + 1] = [cell]
    chain = tails[-1:]
    while chain and (previous := predecessors[chain[-1]]):
        chain.append(previous)
    return chain[::-1]


def _find_reordered_neighbor(
    cell: Cell, chain: list[Cell], a: Sequence[Sentence], b: Sequence[Sentence]
) -> Cell | None:
    """Return the anchor that `cell` was swapped with, if an order word such as "before" may compensate for it."""
    row, column = cell
    for neighbor in ((row - 1, column + 1), (row + 1, column - 1)):
        if chain[(index := bisect.bisect_left(chain, neighbor)) : index + 1] == [neighbor]:
            sides = (
                [a[row].normalized_text, a[neighbor[0]].normalized_text],
                [b[column].normalized_text, b[neighbor[1]].normalized_text],
            )
            source, target = (set(_ORDER_WORD.findall(" ".join(keys).lower())) for keys in sides)
            if source != target:
                return neighbor
    return None


def align_around_anchors(
    a: list[Sentence], b: list[Sentence], chain: list[Cell], weights: dict[str, float]
) -> Iterator[SentenceGroup]:
    """Yield each identical anchor of `chain` as a group, and search only the sentences between those."""
    row = column = 0
    anchors: list[Cell] = []
    for next_row, next_column in [*chain, (len(a), len(b))]:
        if next_row < len(a) and a[next_row].normalized_text != b[next_column].normalized_text:
            anchors.append((next_row - row, next_column - column))
            continue
        yield from _align_in_band(a[row:next_row], b[column:next_column], anchors, weights)
        if next_row < len(a):
            yield [a[next_row]], [b[next_column]]
        row, column, anchors = next_row + 1, next_column + 1, []


def _align_in_band(
    a: list[Sentence], b: list[Sentence], anchors: list[Cell], weights: dict[str, float]
) -> list[SentenceGroup]:
    """Return the highest-scoring sequence of groups within a band along `anchors`."""
    if [sentence.normalized_text for sentence in a] == [sentence.normalized_text for sentence in b]:
        return [([source], [target]) for source, target in zip(a, b, strict=True)]
    if min(len(a), len(b)) == 1 and max(len(a), len(b)) > _MAX_GROUP_SIZE and all(map(_is_short_enumeration, (a, b))):
        return [(a, b)]
    path = np.array([(-1, 0), *anchors, (len(a) + 1, len(b))]).T
    centers = np.interp(np.arange(-1, len(a) + 2), *path).astype(int).tolist()
    concatenations_a, concatenations_b = _concatenate_sentences(a), _concatenate_sentences(b)
    best: dict[Cell, tuple[float, Cell]] = {(0, 0): (0.0, (0, 0))}
    for row in range(len(a) + 1):
        for column in range(max(0, centers[row] - _BAND_RADIUS), min(len(b), centers[row + 2] + _BAND_RADIUS) + 1):
            candidates = [
                (
                    best[start][0]
                    - cost
                    + _compute_gain(concatenations_a[row, count_a], concatenations_b[column, count_b], weights),
                    start,
                )
                for (count_a, count_b), cost in _SHAPE_COSTS.items()
                if (start := (row - count_a, column - count_b)) in best
                and (row, count_a) in concatenations_a
                and (column, count_b) in concatenations_b
            ]
            if candidates:
                best[row, column] = max(candidates)
    groups: list[SentenceGroup] = []
    end = len(a), len(b)
    while end != (0, 0):
        start = best[end][1]
        groups.append((a[start[0] : end[0]], b[start[1] : end[1]]))
        end = start
    return groups[::-1]


def _is_short_enumeration(sentences: list[Sentence]) -> bool:
    """Return whether `sentences` are consecutive and short enough to be the items of one enumerating sentence."""
    is_contiguous = sentences[-1].source_index - sentences[0].source_index == len(sentences) - 1
    return is_contiguous and sum(len(sentence.normalized_text) for sentence in sentences) <= MAX_WINDOW_CHARACTERS / 4


def _concatenate_sentences(sentences: list[Sentence]) -> dict[Cell, Sentence | None]:
    """Map (end, count) to the concatenation of the `count` sentences before index `end`."""
    concatenations: dict[Cell, Sentence | None] = {}
    for end in range(len(sentences) + 1):
        concatenation = concatenations[end, 0] = None
        for count, sentence in enumerate(reversed(sentences[max(0, end - _MAX_GROUP_SIZE) : end]), 1):
            if concatenation and sentence.source_index + 1 != concatenation.source_index:
                break  # A moved sentence was between them.
            concatenation = concatenations[end, count] = (
                sentence.concatenate(concatenation) if concatenation else sentence
            )
    return concatenations


def _compute_gain(source: Sentence | None, target: Sentence | None, weights: dict[str, float]) -> float:
    if not source or not target:
        return 0.0
    if max(len(source.normalized_text), len(target.normalized_text)) > MAX_WINDOW_CHARACTERS:
        return -math.inf
    overlap = math.fsum(weights[word] for word in source.stems & target.stems)
    log_ratio = math.log((len(source.normalized_text) + 10) / (len(target.normalized_text) + 10))
    return overlap - _LENGTH_COST * abs(log_ratio) + _IDENTITY_GAIN * (source.normalized_text == target.normalized_text)
