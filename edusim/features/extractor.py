"""`FeatureExtractor`: the feature rows of a batch of pairs, with each intermediate result computed once."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from edusim.alignment.sentences import MAX_WINDOW_CHARACTERS, AlignedGroup, align_sentences
from edusim.analysis import AnalyzedText, SentenceParses
from edusim.features.batch import PairBatch, split_into_batches
from edusim.features.cross_encoder import SYMMETRIC_LOGIT_NAMES, EncodedPair
from edusim.features.edu_similarity import BestMatchGrid
from edusim.features.feature_set import FeatureSet
from edusim.metrics import Metric
from edusim.text.pairs import Pair, Text, join_text, normalize_pair
from edusim.threads import parallel_map
from edusim.types import FloatArray

COMPARISON_TASK = "Comparing pairs"
_MEANING_COLUMN = -len(SYMMETRIC_LOGIT_NAMES)


class FeatureExtractor:
    """Holds the analyses, encoded pairs and metric values of one batch, which later stages read from it."""

    def __init__(self, features: FeatureSet, *, is_markup_parsed: bool = False) -> None:
        self.features, self._is_markup_parsed = features, is_markup_parsed
        self.encoded_pairs: dict[Pair, EncodedPair] = {}
        self._parses = SentenceParses(features.segmenter)
        self._texts: dict[Text, AnalyzedText] = {}
        self._normalized_pairs: dict[Pair, Pair] = {}
        self._metric_rows: dict[Pair, FloatArray] = {}

    def analyze_text(self, text: Text) -> AnalyzedText:
        if text not in self._texts:
            self._texts[text] = AnalyzedText(text, self._parses, is_markup_parsed=self._is_markup_parsed)
        return self._texts[text]

    def align_pair(self, pair: Pair) -> list[AlignedGroup]:
        return align_sentences(*map(self.analyze_text, pair))

    def encode_pair(self, pair: Pair) -> EncodedPair:
        """Return the encoding of `pair`, which must fit the cross-encoder's window."""
        return self.encode_texts(*map(join_text, self._normalize_pair(pair)))

    def encode_texts(self, a: str, b: str) -> EncodedPair:
        """Return the encoding of the normalized texts `a` and `b`."""
        assert self.features.cross_encoder
        if (a, b) not in self.encoded_pairs:
            self.encoded_pairs[a, b] = EncodedPair(self.features.cross_encoder, a, b)
        return self.encoded_pairs[a, b]

    def fits_window(self, pair: Pair) -> bool:
        """Return whether the features of `pair` are computed on its whole texts."""
        lengths = (len(" ".join(join_text(text).split())) for text in pair)
        return not self.features.cross_encoder or max(lengths) <= MAX_WINDOW_CHARACTERS

    def compute_rows(self, pairs: Sequence[Pair], *, include_logits: bool = True) -> FloatArray:
        """Return a row of `features.columns` for each of `pairs`, without the last ones unless `include_logits`.

        A pair that exceeds the window gets the weighted mean over its aligned groups, and a soft minimum of their
        meaning logits.
        """
        include_logits = include_logits and bool(self.features.cross_encoder)
        weights = {pair: self._weigh_windows(pair) for pair in pairs if not self.fits_window(pair)}
        windows = list(dict.fromkeys(window for pair in pairs for window in weights.get(pair, [pair])))
        batches = map_batches(
            lambda batch: self._compute_window_rows(batch, include_logits), windows, self.features, ""
        )
        rows = dict(zip(windows, (row for batch in batches for row in batch), strict=True))
        for pair, window_weights in weights.items():
            window_rows = np.array([rows[window] for window in window_weights])
            rows[pair] = np.average(window_rows, axis=0, weights=list(window_weights.values()))
            if include_logits:
                logits = window_rows[:, _MEANING_COLUMN]
                rows[pair][_MEANING_COLUMN] = np.log(len(logits)) - np.logaddexp.reduce(-logits)
        return np.array([rows[pair] for pair in pairs])

    def get_metric_row(self, pair: Pair) -> FloatArray:
        """Return the metric columns that `compute_rows` has computed for `pair`, which fits the window."""
        return self._metric_rows[pair]

    def _normalize_pair(self, pair: Pair) -> Pair:
        return self._normalized_pairs.get(pair) or self._normalized_pairs.setdefault(pair, normalize_pair(pair))

    def _weigh_windows(self, pair: Pair) -> Counter[Pair]:
        """Return the word count of each aligned group's texts. One identical group represents all of those."""
        groups = sorted(self.align_pair(pair), key=lambda group: sorted(group.get_texts(pair), key=join_text))
        representative = next((group for group in groups if group.is_identical), groups[0])
        weights: Counter[Pair] = Counter()
        for group in groups:
            weights[(representative if group.is_identical else group).get_texts(pair)] += group.word_count
        return weights

    def _compute_window_rows(self, pairs: Sequence[Pair], include_logits: bool) -> FloatArray:
        if missing := [pair for pair in pairs if pair not in self._metric_rows]:
            self._metric_rows.update(zip(missing, self._compute_metric_rows(missing), strict=True))
        rows = np.array([self._metric_rows[pair] for pair in pairs])
        if not include_logits:
            return rows
        encoded_pairs = list(map(self.encode_pair, pairs))
        logits = np.array([encoded.compute_symmetric_logits(self.features.exit_bounds) for encoded in encoded_pairs])
        logits[[bool(encoded.mismatches) for encoded in encoded_pairs], 0] = self.features.mismatch_logit
        return np.hstack([rows, logits])

    def _compute_metric_rows(self, pairs: Sequence[Pair]) -> FloatArray:
        texts = [(self.analyze_text(a), self.analyze_text(b)) for a, b in map(self._normalize_pair, pairs)]
        return compute_metric_rows(self.features, texts)


def is_parse_needed(features: FeatureSet, texts: Iterable[AnalyzedText]) -> bool:
    """Return whether the metrics of `features` read the trees of `texts`, or EDUs that the caller did not supply."""
    needs_syntax = any(isinstance(metric, Metric) and metric.needs_syntax for metric in features.metrics)
    return needs_syntax or ("edu" in features.levels and any(isinstance(text.source, str) for text in texts))


def compute_metric_rows(features: FeatureSet, pairs: Sequence[tuple[AnalyzedText, AnalyzedText]]) -> FloatArray:
    """Return the metric columns of `features` for each of the normalized `pairs`."""
    batch = PairBatch(pairs, features.lexicon, needs_parse=is_parse_needed(features, itertools.chain(*pairs)))
    grids = (BestMatchGrid(batch, level) for level in features.levels)
    values = [array for grid in grids for metric in features.metrics for array in grid.compute_directed_values(metric)]
    forward, backward = np.concatenate(values, axis=2).transpose(1, 0, 2)
    symmetric = (forward + backward) / 2, np.minimum(forward, backward), np.maximum(forward, backward)
    return np.stack(symmetric, axis=2).reshape(len(pairs), -1)


def map_batches[Result](
    function: Callable[[Sequence[Pair]], Result],
    pairs: Sequence[Pair],
    features: FeatureSet,
    task: str = COMPARISON_TASK,
) -> list[Result]:
    """Apply `function` to batches of `pairs` in parallel, or serially if a custom metric may be unsafe."""
    return parallel_map(function, list(split_into_batches(pairs)), task, is_serial=features.has_custom_metric)


def compute_features(features: FeatureSet, pairs: Sequence[Pair], task: str = COMPARISON_TASK) -> FloatArray:
    """Return a row of `features.columns` for each of `pairs`."""
    batches = map_batches(lambda batch: FeatureExtractor(features).compute_rows(batch), pairs, features, task)
    return np.concatenate([np.empty((0, len(features.columns))), *batches])
