"""Seeds (similar sentence pairs) and their merging into candidate passages. Distances count words."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from edusim.alignment.sentences import MAX_WINDOW_CHARACTERS
from edusim.features.cross_encoder import LOGIT_NAMES, EncodedPair, load_bundled_cross_encoder
from edusim.passages.settings import AlignmentSettings
from edusim.passages.tokenized_document import MAX_SENTENCE_WORDS, TokenizedDocument
from edusim.retrieval.embeddings import MAX_EXACT_PAIRS, SentenceSimilarity
from edusim.text.tokenizer import is_latin
from edusim.threads import parallel_map
from edusim.types import BoolArray, FloatArray, IntArray

type WordSlices = tuple[slice, slice]
"""A slice of the words of each document. An index into it is a `side`."""


class Seed(NamedTuple):
    """A pair of sentences, or a cluster of such pairs, and the log odds of reuse that it adds."""

    slices: WordSlices
    weight: float

    @property
    def word_count(self) -> int:
        """The length of the shorter side."""
        return min(words.stop - words.start for words in self.slices)


class PassageCandidate(NamedTuple):
    """A passage before boundary refinement. `margin` is its weight above the threshold."""

    slices: WordSlices
    margin: float
    has_fixed_boundaries: bool


def find_seeds(a: TokenizedDocument, b: TokenizedDocument, settings: AlignmentSettings) -> list[Seed]:
    """Pair each sentence of `a` and `b` with its nearest neighbor and with those it copies. Keep positive weights."""
    scorer = SentenceSimilarity(a.get_sentence_words() + b.get_sentence_words())
    indices_a, indices_b = np.split(np.arange(len(scorer.vectors)), [a.sentence_count])
    order = settings.min_copied_words
    copied = np.hstack([_find_copied_sentences(a, b, order), _find_copied_sentences(b, a, order)[::-1]])
    copied[1] += a.sentence_count
    pairs = np.hstack([copied, scorer.find_nearest_pairs(indices_a, indices_b)])
    (rows, columns), pair_indices = np.unique(pairs, return_index=True, axis=1)
    similarities, overlaps = scorer.compute_similarities(rows, columns), scorer.compute_shared_weights(rows, columns)
    columns = columns - a.sentence_count

    low, high = settings.encoder_similarity_range
    logits = np.where(similarities > high, np.inf, -np.inf)
    is_uncertain = (similarities > low) & (similarities <= high) & (overlaps > settings.min_encoder_overlap)
    weights = settings.similarity_coefficient * (
        similarities.clip(max=settings.max_similarity) - settings.neutral_similarity
    )
    weights += settings.overlap_coefficient * (overlaps.clip(max=settings.max_overlap) - settings.neutral_overlap)
    if a.sentence_count * b.sentence_count > MAX_EXACT_PAIRS:
        # Chance similarity grows with the documents' size, and so would the cross-encoder's share of the time.
        max_logits = np.where(is_uncertain, np.inf, logits).clip(*settings.logit_range)
        positions = np.array([a.sentence_bounds[rows], b.sentence_bounds[columns]])
        is_uncertain &= _can_form_passage(positions, weights + settings.logit_coefficient * max_logits, settings)
    texts_a, texts_b = map(a.get_sentence_text, rows[is_uncertain]), map(b.get_sentence_text, columns[is_uncertain])
    logits[is_uncertain] = parallel_map(_compute_reuse_logit, list(zip(texts_a, texts_b, strict=True)))
    weights = weights + settings.logit_coefficient * logits.clip(*settings.logit_range)
    weights = np.where(pair_indices < copied.shape[1], weights.clip(settings.min_copied_weight), weights)
    return [
        Seed((a.get_sentence_slice(row), b.get_sentence_slice(column)), weight)
        for row, column, weight in zip(rows, columns, weights.tolist(), strict=True)
        if weight > 0
    ]


def merge_seeds(
    seeds: Sequence[Seed], a: TokenizedDocument, b: TokenizedDocument, settings: AlignmentSettings
) -> list[PassageCandidate]:
    """Merge `seeds` into candidate passages.

    A cluster of seeds that are adjacent in both documents is a candidate if it is strong. Weak clusters form one
    if they are adjacent in one document and come from a wider range of the other, as those of a summary do.
    """
    clusters = [Seed(_compute_hull(group), _sum_weights(group)) for group in _cluster_seeds(seeds, settings)]
    strong_ids = {id(cluster) for cluster in clusters if _is_strong(cluster, a, b, settings)}
    # Chance matches grow with the number of sentence pairs. Short texts need more weight too: on one topic,
    # they hold little but its stock definitions.
    size = math.log(max(1, len(a.sentence_bounds) * len(b.sentence_bounds) / settings.base_sentence_pairs))
    threshold = max(intercept + slope * size for intercept, slope in settings.summary_threshold_lines)
    candidates = []
    for side in (0, 1):
        groups = _split_on_both_sides(clusters, side, settings.max_summary_gap, settings.max_summary_source_gap)
        clusters = []
        for group in groups:
            if _is_summary(group, side, strong_ids, threshold, settings):
                margin = sum(cluster.weight for cluster in group) - threshold
                candidates.append(PassageCandidate(_compute_hull(group), margin, True))
            else:
                clusters += group
    return candidates + [
        PassageCandidate(cluster.slices, max(cluster.weight - settings.min_strong_weight / 2, 1), False)
        for cluster in clusters
        if id(cluster) in strong_ids
    ]


def _can_form_passage(positions: IntArray, max_weights: FloatArray, settings: AlignmentSettings) -> BoolArray:
    """Return the mask of the sentence pairs that could be strong alone, or could merge with another positive pair.

    `positions` holds the first word of each pair in both documents, and `max_weights` its highest possible weight.
    """
    from scipy.spatial import KDTree  # Slow to import, and only long documents need it.

    is_positive, mask = max_weights > 0, max_weights >= settings.min_strong_weight
    gaps = np.array([settings.max_summary_gap, settings.max_summary_source_gap]) + MAX_SENTENCE_WORDS
    for scale in (gaps, gaps[::-1]):
        points = positions.T[is_positive] / scale
        mask[is_positive] |= KDTree(points).query(points, [2], p=np.inf)[0][:, 0] <= 1
    return mask


def _compute_reuse_logit(texts: tuple[str, str]) -> float:
    """Return the cross-encoder's log odds of reuse for `texts`, or -inf if it cannot read them."""
    if not all(len(text) <= MAX_WINDOW_CHARACTERS and is_latin(text) for text in texts):
        return -math.inf
    return float(EncodedPair(load_bundled_cross_encoder(), *texts).compute_logits()[LOGIT_NAMES.index("reuse")])


def _find_copied_sentences(a: TokenizedDocument, b: TokenizedDocument, order: int) -> IntArray:
    """Return the sentences at both ends of each shared n-gram: a row for `a`, and one for its first match in `b`."""
    hashes_a = a.hash_ngrams(order)
    hashes_b, first_indices = np.unique(b.hash_ngrams(order), return_index=True)
    starts_a = np.flatnonzero(np.isin(hashes_a, hashes_b))
    starts_b = first_indices[hashes_b.searchsorted(hashes_a[starts_a])]
    words_a, words_b = (np.append(starts, starts + order - 1) for starts in (starts_a, starts_b))
    return (
        np.array([a.sentence_bounds.searchsorted(words_a, "right"), b.sentence_bounds.searchsorted(words_b, "right")])
        - 1
    )


def _cluster_seeds(seeds: Sequence[Seed], settings: AlignmentSettings) -> Iterator[list[Seed]]:
    """Split `seeds` until no group has a gap above `max_cluster_gap` in either document."""
    pending = [list(seeds)] if seeds else []
    while pending:
        groups = _split_on_both_sides(pending.pop(), 0, settings.max_cluster_gap, settings.max_cluster_gap)
        if len(groups) == 1:
            yield groups[0]
        else:
            pending += groups


def _split_on_both_sides(seeds: Sequence[Seed], side: int, max_gap: int, max_opposite_gap: int) -> list[list[Seed]]:
    groups = _split_at_gaps(seeds, side, max_gap)
    return [subgroup for group in groups for subgroup in _split_at_gaps(group, 1 - side, max_opposite_gap)]


def _split_at_gaps(seeds: Sequence[Seed], side: int, max_gap: int) -> list[list[Seed]]:
    """Sort `seeds` by their position in document `side`, and split them at each gap above `max_gap`."""
    groups: list[list[Seed]] = []
    end = -math.inf
    for seed in sorted(seeds, key=lambda seed: seed.slices[side].start):
        if seed.slices[side].start - end > max_gap:
            groups.append([])
        groups[-1].append(seed)
        end = max(end, seed.slices[side].stop)
    return groups


def _compute_hull(seeds: Sequence[Seed]) -> WordSlices:
    """Return the smallest slices that contain all `seeds`."""
    sides = zip(*(seed.slices for seed in seeds), strict=True)
    a, b = (slice(min(words.start for words in slices), max(words.stop for words in slices)) for slices in sides)
    return a, b


def _sum_weights(seeds: Sequence[Seed]) -> float:
    """Sum the weights of `seeds`, counting a sentence once however many sentences it resembles."""
    max_weights: list[defaultdict[int, float]] = [defaultdict(float), defaultdict(float)]
    for seed in seeds:
        for weights, words in zip(max_weights, seed.slices, strict=True):
            weights[words.start] = max(weights[words.start], seed.weight)
    return min(sum(weights.values()) for weights in max_weights)


def _is_strong(cluster: Seed, a: TokenizedDocument, b: TokenizedDocument, settings: AlignmentSettings) -> bool:
    """Return whether `cluster` is a passage by itself: it is long and has enough weight, or it contains a copy."""
    if cluster.word_count >= settings.min_strong_words and cluster.weight >= settings.min_strong_weight:
        return True
    return bool(a.match_ngrams(settings.min_copied_words, cluster.slices[0], b, cluster.slices[1]).any())


def _is_summary(
    clusters: Sequence[Seed], side: int, strong_ids: set[int], threshold: float, settings: AlignmentSettings
) -> bool:
    """Return whether the weak `clusters` reach `threshold` together, as a summary in document `side`."""
    groups = _split_at_gaps(clusters, side, -1)
    weak_groups = (group for group in groups if strong_ids.isdisjoint(map(id, group)))
    weight = sum(max(cluster.weight for cluster in group) for group in weak_groups)
    # A summary has few words between its matches, and chance leaves many.
    hulls = (_compute_hull(group)[side] for group in groups)
    skipped_count = sum(current.start - previous.stop for previous, current in itertools.pairwise(hulls))
    word_count = sum(max(cluster.word_count for cluster in group) for group in groups)
    margin = weight - threshold - settings.skipped_word_cost * skipped_count
    return len(groups) > 1 and margin >= 0 and word_count >= settings.min_summary_words
