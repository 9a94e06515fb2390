"""A text with the word, sentence and EDU annotations that its source provides."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from edusim.text.layout import find_line_starts
from edusim.text.sentences import group_words, split_sentences
from edusim.text.tokenizer import Word, expand_to_clusters, find_cluster_interiors, tokenize_words

type _Mask = Iterable[bool] | None


@dataclass(frozen=True, slots=True)
class AnnotatedDocument:
    """A text and its annotations, each None if the source lacks it. A start is the offset of a first word."""

    text: str
    name: str = ""
    words: Sequence[Word] | None = None
    sentence_starts: frozenset[int] | None = None
    edu_starts: frozenset[int] | None = None

    @classmethod
    def from_words(
        cls, words: Sequence[str], name: str = "", is_sentence_start: _Mask = None, is_edu_start: _Mask = None
    ) -> AnnotatedDocument:
        """Join `words` with single spaces. `is_sentence_start` and `is_edu_start` have a flag for each word."""
        starts = compute_joined_offsets(words)
        spans = [Word(word, start, start + len(word)) for word, start in zip(words, starts, strict=True)]
        masks = (is_sentence_start, is_edu_start)
        boundaries = (None if mask is None else frozenset(itertools.compress(starts, mask)) for mask in masks)
        return cls(" ".join(words), name, spans, *boundaries)

    @classmethod
    def from_edus(cls, edus: Iterable[str], name: str) -> AnnotatedDocument:
        """Join `edus` with single spaces, skipping blank ones."""
        texts = [" ".join(edu.split()) for edu in edus if edu.strip()]
        return cls(" ".join(texts), name, edu_starts=frozenset(compute_joined_offsets(texts)))

    @classmethod
    def from_lines(cls, text: str, name: str = "") -> AnnotatedDocument:
        """Create a document in which each non-blank line of `text` is one sentence."""
        lines = itertools.pairwise([*find_line_starts(text), len(text)])
        starts = (end - len(line) for start, end in lines if (line := text[start:end].lstrip()))
        interiors = find_cluster_interiors(text)
        cluster_starts = (expand_to_clusters(start, start, interiors)[0] for start in starts)
        return cls(text, name, sentence_starts=frozenset(cluster_starts))

    def iter_words(self) -> Iterable[Word]:
        """Return the annotated words, or tokenize the text if there are none."""
        return tokenize_words(self.text) if self.words is None else self.words

    def iter_sentences(self) -> Iterator[list[Word]]:
        """Yield the words of each annotated sentence, or split the text if there are none."""
        if self.sentence_starts is None:
            return split_sentences(self.text, self.iter_words())
        return group_words(self.iter_words(), sorted(self.sentence_starts))


def compute_joined_offsets(strings: Sequence[str]) -> list[int]:
    """Return the start offset of each of `strings` in `" ".join(strings)`."""
    return list(itertools.accumulate((len(string) + 1 for string in strings), initial=0))[:-1]
