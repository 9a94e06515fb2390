"""`align`: passage alignment of two documents, with word-level refinement of the boundaries."""

import re
from collections.abc import Iterator

import numpy as np

from edusim.paraphrase.classifier import sigmoid
from edusim.passages.seeds import PassageCandidate, WordSlices, find_seeds, merge_seeds
from edusim.passages.settings import DEFAULT_SETTINGS, AlignmentSettings
from edusim.passages.tokenized_document import TokenizedDocument
from edusim.text.tokenizer import expand_to_clusters
from edusim.threads import limit_native_threads
from edusim.types import Passage, Span, make_span

_MIN_QUOTED_FRACTION = 0.9
_LEADING_PUNCTUATION, _TRAILING_PUNCTUATION = re.compile(r"[^\w\s]{0,9}\Z"), re.compile(r"[^\w\s]{0,9}")
_SENTENCE_END = re.compile(r"""[)\]"”’']{0,3}[.!?]+|""")


@limit_native_threads()
def align(a: str, b: str) -> list[Passage]:
    """Find the passages that two documents share, copied or reworded.

    Args:
        a: The text of the first document.
        b: The text of the second document. Swapping `a` and `b` only swaps the sides of each passage.

    Returns:
        The passages, sorted by their offset in `a`.

    Raises:
        InputError: If a text is not a string, has no words or exceeds the size limit.

    Example:
        >>> source = "Bees that find a rich patch of flowers dance to show the others where it lies."
        >>> [(passage.kind, passage.a.start, passage.b.start) for passage in align(f"I keep hens. {source}", source)]
        [('copied', 13, 0)]
    """
    documents = TokenizedDocument.from_text(a, "The first text"), TokenizedDocument.from_text(b, "The second text")
    return align_passages(*documents, DEFAULT_SETTINGS)


def align_passages(a: TokenizedDocument, b: TokenizedDocument, settings: AlignmentSettings) -> list[Passage]:
    """Return the passages of `a` and `b` in the order of `a`, independent of the argument order."""
    is_swapped = a.text > b.text
    passages = map(Passage.swap_sides, _find_passages(b, a, settings)) if is_swapped else _find_passages(a, b, settings)
    return sorted(passages, key=lambda passage: (passage.a.start, passage.b.start))


def build_passage(
    a: TokenizedDocument, b: TokenizedDocument, slices: WordSlices, probability: float, kind: str
) -> Passage:
    """Return the passage of the words in `slices`, with its spans and quotation flags."""
    masks = a.is_quoted[slices[0]], b.is_quoted[slices[1]]
    is_quoted_a, is_quoted_b = (bool(mask.mean() > _MIN_QUOTED_FRACTION) for mask in masks)
    return Passage(*_build_spans(a, b, slices), probability, kind, is_quoted_a, is_quoted_b)


def _find_passages(a: TokenizedDocument, b: TokenizedDocument, settings: AlignmentSettings) -> Iterator[Passage]:
    if is_identical := np.array_equal(a.stem_hashes, b.stem_hashes):
        candidates = [PassageCandidate((slice(0, len(a)), slice(0, len(b))), 1, True)]
    else:
        candidates = merge_seeds(find_seeds(a, b, settings), a, b, settings)
    is_covered_a, is_covered_b = np.zeros(len(a), bool), np.zeros(len(b), bool)
    for slices, margin, has_fixed_boundaries in sorted(candidates, key=lambda candidate: -candidate.margin):
        words_a, words_b = slices = slices if has_fixed_boundaries else _refine_boundaries(a, b, slices, settings)
        is_copy = is_identical or _is_copied(a, b, slices, settings)
        # A stronger passage may explain these words already, unless they were copied twice.
        if (min if is_copy else max)(is_covered_a[words_a].mean(), is_covered_b[words_b].mean()) <= 0.5:
            is_covered_a[words_a] = is_covered_b[words_b] = True
            probability, kind = (1.0, "copied") if is_copy else (float(sigmoid(np.array(margin))), "reworded")
            yield build_passage(a, b, slices, probability, kind)


def _is_copied(a: TokenizedDocument, b: TokenizedDocument, slices: WordSlices, settings: AlignmentSettings) -> bool:
    fractions = _compute_copied_fraction(a, b, slices), _compute_copied_fraction(b, a, slices[::-1])
    return min(fractions) > settings.min_copied_fraction


def _compute_copied_fraction(a: TokenizedDocument, b: TokenizedDocument, slices: WordSlices) -> float:
    """Return the fraction of the unmasked words of `a` in `slices` that are in a trigram shared with `b`."""
    is_unmasked = a.get_unmasked(slices[0])
    return float((a.match_ngrams(3, slices[0], b, slices[1]) & is_unmasked).sum() / max(1, int(is_unmasked.sum())))


def _refine_boundaries(
    a: TokenizedDocument, b: TokenizedDocument, slices: WordSlices, settings: AlignmentSettings
) -> WordSlices:
    """Return the boundaries of a copy if `slices` hold one among unrelated words, and else those of a rewording."""

    def shift_both_sides(gains: tuple[float, ...], cost: float) -> WordSlices:
        shift = settings.max_boundary_shift
        return _shift_boundaries(a, b, slices, gains, cost, shift), _shift_boundaries(
            b, a, slices[::-1], gains, cost, shift
        )

    # The boundaries of a copy are unambiguous, so one inside a sentence costs half as much.
    core = shift_both_sides(settings.copied_gains, settings.mid_sentence_cost / 2)
    if core[0].stop - core[0].start >= settings.min_copied_words and _is_copied(a, b, core, settings):
        stems_a, stems_b = map(_get_stems_outside, (a, b), slices, core, strict=True)
        if len(stems_a & stems_b) <= max(1, min(len(stems_a), len(stems_b)) / 4):  # One shared stem is chance.
            return core
    return shift_both_sides(settings.reworded_gains, settings.mid_sentence_cost)


def _get_stems_outside(document: TokenizedDocument, words: slice, core: slice) -> set[int]:
    """Return the stem hashes of the content words that are in `words` but not in `core`."""
    indices = (*range(words.start, core.start), *range(core.stop, words.stop))
    return {document.stem_hashes[index] for index in indices if document.is_content[index]}


def _shift_boundaries(
    a: TokenizedDocument, b: TokenizedDocument, slices: WordSlices, gains: tuple[float, ...], cost: float, shift: int
) -> slice:
    """Move each boundary in `a` by up to `shift` words, to maximize the total of `gains` over the words inside.

    A boundary inside a sentence subtracts `cost`.

    Returns:
        The passage's new word slice in `a`.
    """
    window, window_b = (slice(max(0, words.start - shift), words.stop + shift) for words in slices)
    in_unigram, in_bigram, in_trigram = (a.match_ngrams(order, window, b, window_b) for order in (1, 2, 3))
    is_content = a.is_content[window]
    word_gains = np.select([in_trigram, in_bigram | (in_unigram & is_content), is_content], gains[:3], gains[3])
    prefix_sums = np.append(0, word_gains.cumsum())
    positions = window.start + np.arange(len(prefix_sums))
    costs = cost * (a.sentence_bounds[a.sentence_bounds.searchsorted(positions)] != positions)
    start_costs = np.where(positions <= slices[0].start + shift, prefix_sums + costs, np.inf)
    totals = (prefix_sums - costs)[1:] - np.minimum.accumulate(start_costs)[:-1]
    stop = 1 + np.where(positions[1:] >= slices[0].stop - shift, totals, -np.inf).argmax()
    return slice(int(positions[start_costs[:stop].argmin()]), int(positions[stop]))


def _build_spans(a: TokenizedDocument, b: TokenizedDocument, slices: WordSlices) -> tuple[Span, Span]:
    """Convert `slices` to spans, with the adjacent punctuation that both sides have, or else a sentence's end."""
    sides = [
        (document, int(document.start_offsets[words.start]), int(document.end_offsets[words.stop - 1]))
        for document, words in zip((a, b), slices, strict=True)
    ]
    prefixes = {_LEADING_PUNCTUATION.findall(document.text, start - 9, start)[0] for document, start, _ in sides}
    suffixes = {_match_text(_TRAILING_PUNCTUATION, document.text, end) for document, _, end in sides}
    spans = []
    for document, start, end in sides:
        prefix = min(prefixes) if len(prefixes) == 1 else ""
        suffix = min(suffixes) if len(suffixes) == 1 else _match_text(_SENTENCE_END, document.text, end)
        offsets = expand_to_clusters(start - len(prefix), end + len(suffix), document.cluster_interiors)
        spans.append(make_span(document.text, *offsets))
    return spans[0], spans[1]


def _match_text(pattern: re.Pattern[str], text: str, offset: int) -> str:
    return match[0] if (match := pattern.match(text, offset)) else ""
