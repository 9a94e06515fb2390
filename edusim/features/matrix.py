"""The similarities of all pairs of two lists, computed in tiles from one analysis of each distinct text."""

import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from edusim.analysis import AnalyzedText, SentenceParses
from edusim.features.extractor import is_parse_needed
from edusim.features.feature_set import FeatureSet
from edusim.features.scorer import SimilarityScorer
from edusim.text.normalization import compute_equality_key
from edusim.text.pairs import Text, join_text, normalize_pair
from edusim.threads import parallel_map
from edusim.types import FloatArray, IntArray

_CHUNK_CHARACTERS = 200_000  # The longer list is analyzed in chunks of this size, one at a time.
# A tile's memory is proportional to its pairs of units, and its time to its pairs of characters.
_TILE_SIDE_UNITS, _CHARACTERS_PER_UNIT = 256, 50


class _Entry(NamedTuple):
    """A distinct text of a list, with the index of its first occurrence and the analysis of its normalized form."""

    source: Text
    first_index: int
    analysis: AnalyzedText
    equality_key: str
    has_hyphenation: bool


class _AnalysisCache(SentenceParses):
    """The analyses of normalized texts, and the parses of their sentences."""

    def __init__(self, features: FeatureSet) -> None:
        super().__init__(features.segmenter)
        self._features = features
        self._analyses: dict[Text, AnalyzedText] = {}

    def create_blocks(self, first_indices: Sequence[tuple[Text, int]]) -> list[list[_Entry]]:
        """Analyze the texts of `first_indices`, and group them into the sides of tiles."""
        entries = list(itertools.starmap(self._create_entry, first_indices))
        analyses = [entry.analysis for entry in entries]
        # Tiles run in parallel and share texts, so a lazy analysis would run in several threads.
        sentences = [words for analysis in analyses for words in analysis.sentences]
        if is_parse_needed(self._features, analyses):
            self.parse_sentences(sentences)
        has_edus = "edu" in self._features.levels
        sizes = (
            (sum(analysis.is_edu_start) if has_edus else 1) + len(analysis.text) // _CHARACTERS_PER_UNIT
            for analysis in analyses
        )
        return _group_by_size(entries, sizes, _TILE_SIDE_UNITS)

    def analyze_pair(self, a: _Entry, b: _Entry) -> tuple[AnalyzedText, AnalyzedText]:
        """Return the analyses of `normalize_pair`, which is called only where one text can affect the other."""
        if a.has_hyphenation or b.has_hyphenation or a.equality_key == b.equality_key:
            text_a, text_b = normalize_pair((a.source, b.source))
            return self._analyze_text(text_a), self._analyze_text(text_b)
        return a.analysis, b.analysis

    @contextmanager
    def discard_additions(self) -> Iterator[None]:
        """Discard, on exit, the analyses and parses that were added within the context."""
        snapshot = dict(self._analyses), dict(self._segmentations)
        yield
        self._analyses, self._segmentations = snapshot

    def _analyze_text(self, text: Text) -> AnalyzedText:
        return self._analyses.get(text) or self._analyses.setdefault(text, AnalyzedText(text, self))

    def _create_entry(self, source: Text, first_index: int) -> _Entry:
        analysis = self._analyze_text(normalize_pair((source, ""))[0])
        # Normalization removes a line break only to join a hyphenated word, whose spelling depends on the other text.
        has_hyphenation = len(analysis.text.strip().splitlines()) < len(join_text(source).strip().splitlines())
        return _Entry(source, first_index, analysis, compute_equality_key(analysis.text), has_hyphenation)


def compute_similarity_matrices(scorer: SimilarityScorer, a: list[Text], b: list[Text]) -> FloatArray:
    """Return the similarities of the validated texts, indexed by metric, text of `a` and text of `b`."""
    matrices = np.empty((len(scorer.names), len(a), len(b)))
    if matrices.size and len(a) <= len(b):
        _fill_matrices(matrices, scorer, a, b)
    elif matrices.size:
        _fill_matrices(matrices.swapaxes(1, 2), scorer, b, a)
    return matrices


def _fill_matrices(matrices: FloatArray, scorer: SimilarityScorer, rows: list[Text], columns: list[Text]) -> None:
    """Fill `matrices`, holding the analyses of `rows` and of one chunk of `columns` in memory."""
    cache, is_symmetric = _AnalysisCache(scorer.features), rows == columns
    (distinct_rows, first_rows), (distinct_columns, first_columns) = map(_find_first_occurrences, (rows, columns))

    def fill_tile(tile: tuple[list[_Entry], ...]) -> None:
        is_diagonal = tile[0] is tile[1]
        cells = list(itertools.combinations_with_replacement(tile[0], 2) if is_diagonal else itertools.product(*tile))
        values = scorer.score_analyzed_pairs(list(itertools.starmap(cache.analyze_pair, cells)))
        row_indices, column_indices = (np.array([cell[side].first_index for cell in cells]) for side in (0, 1))
        matrices[:, row_indices, column_indices] = values
        if is_symmetric:
            matrices[:, column_indices, row_indices] = values

    fill_tiles = functools.partial(parallel_map, fill_tile, is_serial=scorer.features.has_custom_metric)
    row_blocks = cache.create_blocks(distinct_rows)
    if is_symmetric:
        fill_tiles(list(itertools.combinations_with_replacement(row_blocks, 2)))
    else:
        sizes = (len(join_text(text)) + _CHARACTERS_PER_UNIT for text, _ in distinct_columns)
        for chunk in _group_by_size(distinct_columns, sizes, _CHUNK_CHARACTERS):
            with cache.discard_additions():
                fill_tiles(list(itertools.product(row_blocks, cache.create_blocks(chunk))))
    # Repeated texts are copied row by row, because indexing the whole array would allocate a second one.
    for row_index, first_row in enumerate(first_rows):
        matrices[:, row_index] = matrices[:, first_row, first_columns]


def _find_first_occurrences(texts: list[Text]) -> tuple[list[tuple[Text, int]], IntArray]:
    """Return each distinct text with the index of its first occurrence, and that index for each of `texts`."""
    index_by_text: dict[Text, int] = {}
    first_indices = np.array([index_by_text.setdefault(text, index) for index, text in enumerate(texts)])
    return list(index_by_text.items()), first_indices


def _group_by_size[Item](items: Sequence[Item], sizes: Iterable[int], group_size: int) -> list[list[Item]]:
    """Group consecutive `items`. The `sizes` of a group exceed `group_size` by at most that of its first item."""
    groups = itertools.groupby(zip(items, itertools.accumulate(sizes), strict=True), lambda pair: pair[1] // group_size)
    return [[item for item, _ in group] for _, group in groups]
