"""Score sentence and EDU boundaries in raw GUM documents, against pysbd: `segmenter_documents.py [SPLIT]`."""

import itertools
import sys
import textwrap
from collections.abc import Callable
from dataclasses import replace

import pysbd
from raw_gum import build_raw_document, group_by_document, join_paragraphs
from tables import print_table

from edusim.corpora.gum import GoldSentence, read_gum
from edusim.corpora.registry import get_corpus_directory
from edusim.segmenter.evaluate import PrecisionRecall, score_boundaries
from edusim.segmenter.model import load_bundled_segmenter
from edusim.segmenter.segment import segment_documents
from edusim.text.document import AnnotatedDocument
from edusim.text.tokenizer import is_punctuation


def build_wrapped_document(sentences: list[GoldSentence]) -> AnnotatedDocument:
    paragraphs = join_paragraphs(sentences).split("\n\n")
    lines = (textwrap.fill(paragraph, 72, break_long_words=False, break_on_hyphens=False) for paragraph in paragraphs)
    return build_raw_document(sentences, "\n\n".join(lines))


def build_unpunctuated_document(sentences: list[GoldSentence]) -> AnnotatedDocument:
    """Lowercase `sentences` and remove punctuation. A boundary at a removed token moves to the next word."""
    stripped = []
    for sentence in sentences:
        word_indices = [index for index, word in enumerate(sentence.words) if not is_punctuation(word)]
        words = [sentence.words[index].lower() for index in word_indices]
        is_edu_start = [
            any(sentence.is_edu_start[previous + 1 : index + 1])
            for previous, index in itertools.pairwise([-1, *word_indices])
        ]
        stripped += [replace(sentence, text=" ".join(words), words=words, is_edu_start=is_edu_start)] * bool(
            word_indices
        )
    return build_raw_document(stripped, join_paragraphs(stripped))


def split_by_pysbd(text: str) -> AnnotatedDocument:
    sentences = pysbd.Segmenter(language="en", clean=False, char_span=True).segment(text)
    return AnnotatedDocument(
        text, sentence_starts=frozenset([0, *(span.end - len(span.sent.lstrip()) for span in sentences)])
    )


def compute_scores(gold: list[AnnotatedDocument], split: Callable[[str], AnnotatedDocument]) -> list[float]:
    documents = [split(document.text) for document in gold]
    predictions = list(map(list, segment_documents(documents, load_bundled_segmenter(), "")))
    starts = {
        (index, edu.sentence): (index, edu.start) for index, edus in enumerate(predictions) for edu in reversed(edus)
    }
    true_starts = {(index, start) for index, document in enumerate(gold) for start in document.sentence_starts or ()}
    return [
        PrecisionRecall.from_sets(set(starts.values()), true_starts).f1,
        score_boundaries(gold, predictions).disrpt.f1,
    ]


def main(split: str = "test") -> None:
    builders = {
        "paragraphs": lambda sentences: build_raw_document(sentences, join_paragraphs(sentences)),
        "wrapped at 72 columns": build_wrapped_document,
        "no capitals or punctuation": build_unpunctuated_document,
    }
    documents = group_by_document(read_gum(get_corpus_directory("gum"), split))
    gold_by_format = {name: list(map(build, documents)) for name, build in builders.items()}
    rows = (
        [name, *compute_scores(gold, AnnotatedDocument), *compute_scores(gold, split_by_pysbd)]
        for name, gold in gold_by_format.items()
    )
    print_table(["text", "sentences", "EDUs", "sentences by pysbd", "EDUs after pysbd"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
