"""Precision, recall and F1 of EDU boundaries, and evaluation on a corpus."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from edusim.segmenter.model import Segmenter
from edusim.segmenter.segment import segment_documents
from edusim.syntax.encoder import hash_sentences
from edusim.text.document import AnnotatedDocument
from edusim.types import EDU


@dataclass(frozen=True, slots=True)
class PrecisionRecall:
    """Precision, recall and F1, each from 0 to 1. A ratio whose denominator is 0 is reported as 0."""

    precision: float
    recall: float
    f1: float

    @classmethod
    def from_sets(cls, predicted: Set[Any], gold: Set[Any]) -> PrecisionRecall:
        """Score the `predicted` items against the `gold` items."""
        correct_count = len(predicted & gold)
        f1 = 2 * correct_count / max(len(predicted) + len(gold), 1)
        return cls(correct_count / max(len(predicted), 1), correct_count / max(len(gold), 1), f1)

    @classmethod
    def from_masks(cls, predicted: ArrayLike, gold: ArrayLike) -> PrecisionRecall:
        """Score the Boolean mask `predicted` against the mask `gold`."""
        return cls.from_sets(set(np.flatnonzero(predicted)), set(np.flatnonzero(gold)))

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON representation, whose keys are a stable format."""
        return {"precision": self.precision, "recall": self.recall, "f1": self.f1}


@dataclass(frozen=True, slots=True)
class BoundaryScores:
    """Scores of EDU boundaries under two conventions.

    Attributes:
        inside_sentences: Without sentence starts, as in the paper.
        disrpt: With sentence starts, as in the DISRPT shared task.
    """

    inside_sentences: PrecisionRecall
    disrpt: PrecisionRecall


@dataclass(frozen=True, slots=True)
class SegmenterEvaluation(BoundaryScores):
    """A segmenter's boundary scores on a corpus.

    Attributes:
        documents: The number of documents.
        sentences: The number of sentences.
        sentences_given: Whether the corpus annotates its sentences. Otherwise the segmenter detected them.
        trained_on: The number of sentences that are in the training data of the encoder or the CRF.
    """

    documents: int
    sentences: int
    sentences_given: bool
    trained_on: int

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON representation, whose keys are a stable format."""
        sizes = {"documents": self.documents, "sentences": self.sentences, "sentences_given": self.sentences_given}
        scores = {"inside_sentences": self.inside_sentences.to_dict(), "disrpt": self.disrpt.to_dict()}
        return sizes | {"trained_on": self.trained_on} | scores


def score_boundaries(documents: Sequence[AnnotatedDocument], segmented: Iterable[Iterable[EDU]]) -> BoundaryScores:
    """Score the EDUs in `segmented` against the gold boundaries of `documents`.

    In a document without annotated sentences, a predicted sentence start counts as one if it is a gold boundary.
    """
    predicted: set[tuple[int, int]] = set()
    gold, excluded = set(predicted), set(predicted)
    for index, (document, edus) in enumerate(zip(documents, segmented, strict=True)):
        start_by_sentence: dict[int, int] = {}
        for edu in edus:
            predicted.add((index, edu.start))
            start_by_sentence.setdefault(edu.sentence, edu.start)
        gold_starts = document.edu_starts or frozenset()
        sentence_starts = document.sentence_starts or gold_starts.intersection(start_by_sentence.values())
        gold.update((index, start) for start in gold_starts)
        excluded.update((index, start) for start in sentence_starts)
    inside_sentences = PrecisionRecall.from_sets(predicted - excluded, gold - excluded)
    return BoundaryScores(inside_sentences, PrecisionRecall.from_sets(predicted, gold))


def evaluate_segmenter(documents: Sequence[AnnotatedDocument], segmenter: Segmenter) -> SegmenterEvaluation:
    """Score `segmenter` on `documents`, and count the sentences that it was trained on."""
    scores = score_boundaries(documents, segment_documents(documents, segmenter, "Segmenting"))
    hashes = hash_sentences((word.text for word in words) for item in documents for words in item.iter_sentences())
    is_seen = np.isin(hashes, segmenter.training_hashes) | np.isin(hashes, segmenter.encoder.training_hashes)
    has_sentences = all(document.sentence_starts is not None for document in documents)
    corpus_fields = len(documents), len(hashes), has_sentences, int(is_seen.sum())
    return SegmenterEvaluation(scores.inside_sentences, scores.disrpt, *corpus_fields)
