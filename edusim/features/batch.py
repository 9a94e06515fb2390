"""Batches of pairs: their sizes, and their texts as the token arrays that the metrics read."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from edusim.analysis import AnalyzedText
from edusim.compiling import kernel
from edusim.errors import InputError
from edusim.syntax.encoder import add_syntax, build_tokens
from edusim.text.lexicon import Lexicon
from edusim.text.pairs import MAX_EDUS, Pair, join_text
from edusim.text.tokenizer import is_punctuation
from edusim.threads import get_available_threads
from edusim.types import BoolArray, IntArray

_MIN_BATCH_CHARACTERS, _MAX_BATCH_CHARACTERS = 1_500, 24_000


class PairBatch:
    """The distinct texts of `pairs` as metric units: first each whole text, and then the EDUs of each.

    `text_indices` has a row for each pair. At either level, text t is the units from `unit_bounds[level][t]` up to
    `unit_bounds[level][t + 1]`. `word_counts` has each unit's length without punctuation, and at least 1.
    Unless `needs_parse`, a raw text is one EDU and has no tags or heads.
    """

    def __init__(
        self, pairs: Sequence[tuple[AnalyzedText, AnalyzedText]], lexicon: Lexicon | None, *, needs_parse: bool
    ) -> None:
        indices = {text: index for index, text in enumerate(dict.fromkeys(itertools.chain(*pairs)))}
        self.text_indices = np.array([(indices[a], indices[b]) for a, b in pairs])
        self._texts = texts = list(indices)
        tokens = build_tokens([[text.words] for text in texts])
        if needs_parse:
            segmentations = texts[0].parses.parse_sentences(words for text in texts for words in text.sentences)
            tokens = add_syntax(tokens, [segmentation.tree for segmentation in segmentations])
        text_starts, text_ends = tokens.starts.tolist(), tokens.ends.tolist()
        edu_starts, edu_bounds = list[int](), [len(texts)]
        for text, start in zip(texts, text_starts, strict=True):
            is_edu_start = text.is_edu_start if needs_parse or not isinstance(text.source, str) else [True]
            if sum(is_edu_start) > MAX_EDUS:
                raise InputError(
                    f"The text {text.text!r:.40}... has over {MAX_EDUS:,} EDUs. Split it into shorter texts."
                )
            edu_starts += itertools.compress(itertools.count(start), is_edu_start)
            edu_bounds.append(len(texts) + len(edu_starts))
        self.unit_bounds = {"sentence": np.arange(len(texts) + 1), "edu": np.array(edu_bounds)}
        starts, ends = np.array([text_starts + edu_starts, text_ends + edu_starts[1:] + text_ends[-1:]])
        self.tokens = replace(tokens, starts=starts, ends=ends, lexicon=lexicon)
        is_word = ~np.array(list(map(_is_punctuation_cached, tokens.vocabulary)))
        self.word_counts = _count_words(is_word[tokens.ids], starts, ends)

    @functools.cached_property
    def unit_texts(self) -> list[str]:
        """The text of each unit, for custom metrics."""
        words = [(text.text, word) for text in self._texts for word in text.words]
        bounds = zip(self.tokens.starts.tolist(), self.tokens.ends.tolist(), strict=True)
        return [words[start][0][words[start][1].start : words[end - 1][1].end] for start, end in bounds]


def split_into_batches(pairs: Sequence[Pair]) -> Iterator[Sequence[Pair]]:
    """Yield slices of `pairs` that are large enough to share work, and numerous enough to occupy every thread."""
    sizes = [len(join_text(a)) + len(join_text(b)) for a, b in pairs]
    remaining_size = sum(sizes)
    start = batch_size = 0
    thread_count = get_available_threads() if len(pairs) > 1 else 1
    for index, size in enumerate(sizes):
        batch_size += size
        # Batches shrink towards the end, so that the threads finish together.
        target_size = remaining_size / (2 * thread_count) if thread_count > 1 else remaining_size
        if batch_size >= min(max(target_size, _MIN_BATCH_CHARACTERS), _MAX_BATCH_CHARACTERS, remaining_size):
            yield pairs[start : index + 1]
            start, remaining_size, batch_size = index + 1, remaining_size - batch_size, 0


_is_punctuation_cached = functools.lru_cache(maxsize=1 << 16)(is_punctuation)


@kernel
def _count_words(is_word: BoolArray, starts: IntArray, ends: IntArray) -> IntArray:
    counts = np.zeros(len(starts), np.int64)
    for unit in range(len(starts)):
        for position in range(starts[unit], ends[unit]):
            counts[unit] += is_word[position]
        counts[unit] = max(counts[unit], 1)
    return counts
