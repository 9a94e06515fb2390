"""The evidence inside a passage: which words match, and how rare the match is in a collection."""

import itertools
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from scipy import sparse

from edusim.passages.align import build_passage
from edusim.passages.seeds import WordSlices
from edusim.passages.settings import AlignmentSettings
from edusim.passages.tokenized_document import TokenizedDocument
from edusim.retrieval.embeddings import BagOfWords, SentenceSimilarity
from edusim.text.stemmer import stem_word
from edusim.types import BoolArray, IntArray, Passage, UInt64Array

LABELS = ("", "reworded", "copied", "quoted")
"""The label of a word, by its code. Where passages overlap, the highest code applies."""
REWORDED, COPIED, QUOTED = 1, 2, 3

_RARITY_NGRAM_ORDER = 5

type Background = Sequence[TokenizedDocument]
"""The documents against which the rarity of a match is measured."""


class TopicIndex:
    """Finds the documents of a collection that are on the same topic as a pair, by the cosine of their stems."""

    def __init__(self, documents: Mapping[str, TokenizedDocument], settings: AlignmentSettings) -> None:
        self._documents, self._settings = list(documents.values()), settings
        self._indices = {name: index for index, name in enumerate(documents)}
        stems = BagOfWords.from_texts(
            map(stem_word, set(document.normalized_words) - {""}) for document in self._documents
        )
        weights = stems.incidence * stems.compute_word_weights()
        self._vectors = sparse.csr_array(weights * (1 / np.sqrt(weights.power(2).sum(1)).clip(1e-9)[:, None]))
        self._postings = self._vectors.T.tocsr()

    def find_background(self, name_a: str, name_b: str) -> Background:
        """Return the documents that are most similar to `name_a` and `name_b`, excluding those two."""
        pair = [self._indices[name_a], self._indices[name_b]]
        cosines = (self._vectors[pair] @ self._postings).toarray().mean(0).round(5)
        cosines[pair] = 0
        nearest = np.argsort(-cosines, kind="stable")[: self._settings.max_background_documents]
        nearest = nearest[cosines[nearest] >= self._settings.min_topic_similarity]
        return [self._documents[index] for index in nearest]


def label_words(
    a: TokenizedDocument,
    b: TokenizedDocument,
    passage: Passage,
    settings: AlignmentSettings,
    *,
    b_is_source: bool = False,
) -> tuple[IntArray, IntArray]:
    """Return the label code of each word of `passage`, for both sides. Unmatched and masked words get 0.

    A rewording spans the gaps between its sentences, so only its copies and its similar sentences match.
    """
    words_a, words_b = a.find_word_slice(passage.a), b.find_word_slice(passage.b)
    if passage.kind == "copied":
        codes_a, codes_b = (np.full(words.stop - words.start, COPIED) for words in (words_a, words_b))
    else:
        is_similar_a, is_similar_b = _match_sentences(a, b, (words_a, words_b), settings)
        is_copied_a = a.match_ngrams(settings.min_copied_words, words_a, b, words_b)
        is_copied_b = b.match_ngrams(settings.min_copied_words, words_b, a, words_a)
        is_quoted_b = b.is_quoted[words_b] & (not b_is_source)
        codes_a = np.select([is_copied_a & a.is_quoted[words_a], is_copied_a, is_similar_a], [QUOTED, COPIED, REWORDED])
        codes_b = np.select([is_copied_b & is_quoted_b, is_copied_b, is_similar_b], [QUOTED, COPIED, REWORDED])
    if passage.is_quoted_a:
        codes_a[codes_a > 0] = QUOTED
    # A source's side shows how the document used it, whatever quotation marks the source has.
    if passage.is_quoted_a if b_is_source else passage.is_quoted_b:
        codes_b[codes_b > 0] = QUOTED
    return codes_a * a.get_unmasked(words_a), codes_b * b.get_unmasked(words_b)


def select_rare_passages(
    a: TokenizedDocument, b: TokenizedDocument, passage: Passage, background: Background, settings: AlignmentSettings
) -> Iterator[Passage]:
    """Yield `passage` if its evidence is rare in `background`, and otherwise the rare copies inside it.

    Independent answers to one question share its terms and definitions, which other answers then contain too.
    """
    slices = a.find_word_slice(passage.a), b.find_word_slice(passage.b)
    evidence, max_evidence, word_count = _measure_evidence(a, b, passage, background, settings)
    threshold = max(settings.min_evidence, settings.min_evidence_per_word * word_count)
    if np.array_equal(a.stem_hashes, b.stem_hashes) or evidence >= min(
        threshold, settings.rare_fraction * max_evidence
    ):
        yield passage
        return
    copies = [slices] if passage.kind == "copied" else _find_copies(a, b, slices, settings.min_copied_words)
    for copy in copies:
        ngrams = _find_shared_ngrams(a, b, copy, _RARITY_NGRAM_ORDER)
        counts = np.ones(len(ngrams))
        for document in background:
            counts[np.unique(document.find_ngrams(_RARITY_NGRAM_ORDER, ngrams)[0])] += 1
        if (1 / counts).sum() >= settings.min_copy_evidence:
            yield build_passage(a, b, copy, 1.0, "copied")


def find_runs(values: IntArray | BoolArray) -> Iterator[slice]:
    """Yield the slice of each maximal sequence of equal nonzero `values`."""
    edges = np.flatnonzero(np.diff(values, prepend=0, append=0)).tolist()
    return (slice(start, stop) for start, stop in itertools.pairwise(edges) if values[start])


def _measure_evidence(
    a: TokenizedDocument, b: TokenizedDocument, passage: Passage, background: Background, settings: AlignmentSettings
) -> tuple[float, float, int]:
    """Return the evidence of `passage`, its evidence without a `background`, and its number of matched words.

    A shared content stem adds 1 / (1 + n)**2 if n documents of `background` use it too. A shared trigram adds a
    constant, so that a long copy or a light rewording counts however many documents contain it.
    """
    slices = a.find_word_slice(passage.a), b.find_word_slice(passage.b)
    masks = [codes > 0 for codes in label_words(a, b, passage, settings)]
    sides = zip((a, b), slices, masks, strict=True)
    stems_a, stems_b = (
        document.stem_hashes[words][mask & document.is_content[words]] for document, words, mask in sides
    )
    stems = np.intersect1d(stems_a, stems_b)
    trigram_evidence = settings.trigram_evidence * len(_find_shared_ngrams(a, b, slices, 3))
    stem_evidence = float(((1.0 + _count_stem_uses(stems, background, settings)) ** -2).sum())
    return stem_evidence + trigram_evidence, len(stems) + trigram_evidence, min(int(mask.sum()) for mask in masks)


def _find_shared_ngrams(a: TokenizedDocument, b: TokenizedDocument, slices: WordSlices, order: int) -> UInt64Array:
    return np.intersect1d(a.hash_ngrams(order, slices[0]), b.hash_ngrams(order, slices[1]))


def _count_stem_uses(stems: UInt64Array, background: Background, settings: AlignmentSettings) -> IntArray:
    """Count, for each of `stems`, the documents of `background` that use it together with enough of the others.

    Only a document's best window counts, because a long document contains many of the stems by chance.
    """
    counts = np.zeros(len(stems), np.int64)
    for document in background:
        stem_indices, positions = document.find_ngrams(1, stems)
        windows = 2 * positions // settings.background_window_words  # Each word is in two overlapping windows.
        entries = np.unique(np.append(windows, windows + 1) * len(stems) + np.tile(stem_indices, 2))
        windows, stem_indices = np.divmod(entries, len(stems))
        used_indices = stem_indices[windows == np.bincount(windows, minlength=1).argmax()]
        counts[used_indices] += len(used_indices) >= settings.min_background_coverage * len(stems)
    return counts


def _match_sentences(
    a: TokenizedDocument, b: TokenizedDocument, slices: WordSlices, settings: AlignmentSettings
) -> list[BoolArray]:
    """Return a mask for each of `slices`: the words whose sentence is similar to a sentence of the opposite slice."""
    bounds = [document.get_sentence_bounds(words) for document, words in zip((a, b), slices, strict=True)]
    scorer = SentenceSimilarity(a.get_sentence_words(slices[0]) + b.get_sentence_words(slices[1]))
    count_a = len(bounds[0]) - 1
    pairs = scorer.find_nearest_pairs(*np.split(np.arange(len(scorer.vectors)), [count_a]))
    is_matched = np.zeros(len(scorer.vectors), bool)
    is_matched[pairs[:, scorer.compute_similarities(*pairs) >= settings.min_match_similarity]] = True
    return [mask.repeat(np.diff(side)) for mask, side in zip(np.split(is_matched, [count_a]), bounds, strict=True)]


def _find_copies(a: TokenizedDocument, b: TokenizedDocument, slices: WordSlices, order: int) -> Iterator[WordSlices]:
    """Yield each verbatim copy of at least `order` words within `slices`, with its first occurrence in `b`."""
    hashes_a = a.hash_ngrams(order, slices[0])
    hashes_b, first_indices = np.unique(b.hash_ngrams(order, slices[1]), return_index=True)
    starts_a = np.flatnonzero(np.isin(hashes_a, hashes_b))
    starts = np.array(
        [starts_a + slices[0].start, first_indices[hashes_b.searchsorted(hashes_a[starts_a])] + slices[1].start]
    )
    for run in np.split(starts, 1 + np.flatnonzero((np.diff(starts) != 1).any(0)), axis=1) if len(starts_a) else []:
        yield slice(run[0, 0], run[0, -1] + order), slice(run[1, 0], run[1, -1] + order)
