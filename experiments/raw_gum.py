"""Conversion of GUM sentences to raw text, with gold boundaries as character offsets."""

import itertools
import re
from collections.abc import Sequence

from edusim.corpora.gum import GoldSentence
from edusim.text.document import AnnotatedDocument


def build_raw_document(sentences: Sequence[GoldSentence], text: str) -> AnnotatedDocument:
    """Annotate `text`, which contains the words of `sentences` with any spacing, with their boundaries."""
    offsets = [match.start() for match in re.finditer(r"\S", text)]
    sentence_starts, edu_starts, character_count = set(), set(), 0
    for sentence in sentences:
        lengths = (len("".join(word.split())) for word in sentence.words)
        *word_starts, character_count = itertools.accumulate(lengths, initial=character_count)
        sentence_starts.add(offsets[word_starts[0]])
        edu_starts.update(offsets[start] for start in itertools.compress(word_starts, sentence.is_edu_start))
    if character_count != len(offsets):
        raise ValueError(f"{sentences[0].document}: words have {character_count} characters, text has {len(offsets)}.")
    return AnnotatedDocument(text, sentence_starts=frozenset(sentence_starts), edu_starts=frozenset(edu_starts))


def group_by_document(sentences: Sequence[GoldSentence]) -> list[list[GoldSentence]]:
    return [list(group) for _, group in itertools.groupby(sentences, lambda sentence: sentence.document)]


def join_paragraphs(sentences: Sequence[GoldSentence]) -> str:
    return "".join(("\n\n" if sentence.is_paragraph_start else " ") + sentence.text for sentence in sentences).strip()
