"""chrF: an F-score over character n-grams without whitespace, from 0 to 100. chrF++ adds word n-grams.

A row of statistics has three counts for each order, characters first: hypothesis n-grams, reference n-grams, matches.
"""

import string
from collections.abc import Sequence

import numpy as np

from edusim.compiling import kernel
from edusim.metrics.base import Metric, allocate_scratch_table, slice_pair
from edusim.metrics.ngrams import count_matches, match_ngrams
from edusim.metrics.tokenizers import tokenize_texts
from edusim.text.tokens import Tokens
from edusim.types import FloatArray, Int32Array, IntArray


class Chrf(Metric):
    name = "chrf"
    perfect_score = 100.0
    option_names = ("lowercase", "char_order", "word_order", "beta")
    lowercase = False
    char_order = 6
    word_order = 0
    beta = 2.0

    def get_signature_fields(self) -> dict[str, object]:
        case, beta = super().get_signature_fields()["case"], {} if self.beta == 2 else {"beta": f"{self.beta:g}"}
        return {"case": case, "eff": "yes", "nc": self.char_order, "nw": self.word_order, "space": "no", **beta}

    def tokenize_texts(self, texts: Sequence[str]) -> Tokens:
        """Split `texts` into chrF++'s words. Without word n-grams that is wasted work, so each text is one token."""
        if self.word_order:
            split_texts = (" ".join(map(_detach_punctuation, text.split())) for text in self._apply_case(texts))
            return tokenize_texts(split_texts, "none", lowercase=False)
        return Tokens.from_units(["".join(text.split())] for text in self._apply_case(texts))

    def count_statistics(self, tokens: Tokens, bounds: IntArray, offsets: IntArray, is_corpus: bool) -> FloatArray:
        """Return the statistics of each hypothesis against the first of its references with the highest score."""
        statistics = self._count_pairs(tokens, bounds)
        if len(bounds) < len(offsets):
            return statistics
        hypothesis_indices = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
        order = np.lexsort([-self.score_statistics(statistics, is_corpus=False), hypothesis_indices])
        return statistics[order[offsets[:-1]]]

    def score_statistics(self, statistics: FloatArray, is_corpus: bool) -> FloatArray:
        return _score_chrf(statistics, float(self.beta) ** 2)

    def _fill_scores(self, tokens: Tokens, bounds: IntArray, scores: FloatArray) -> None:
        scores[:, 0] = self.score_statistics(self._count_pairs(tokens, bounds), is_corpus=False)

    def _apply_case(self, texts: Sequence[str]) -> Sequence[str]:
        return list(map(str.lower, texts)) if self.lowercase else texts

    def _count_pairs(self, tokens: Tokens, bounds: IntArray) -> FloatArray:
        offsets, characters = tokens.characters
        statistics = _count_chrf(characters, offsets[bounds], int(self.char_order))
        if self.word_order:
            return np.hstack([statistics, _count_chrf(tokens.ids, bounds, int(self.word_order))])
        return statistics


def _detach_punctuation(word: str) -> str:
    """Put a space before a final ASCII punctuation mark of `word` or, if there is none, after an initial one."""
    if word[-1] in string.punctuation:
        return f"{word[:-1]} {word[-1]}"
    return f"{word[0]} {word[1:]}" if word[0] in string.punctuation else word


@kernel
def _count_chrf(ids: Int32Array, bounds: IntArray, max_order: int) -> FloatArray:
    statistics, table = np.zeros((len(bounds), 3 * max_order)), allocate_scratch_table((ids,))
    for pair in range(len(bounds)):
        hypothesis, reference = slice_pair(ids, bounds, pair)
        is_matched, _ = match_ngrams(hypothesis, reference, max_order, table)
        for n in range(min(max_order, len(reference))):  # As in sacrebleu, an order that the reference lacks is all 0.
            statistics[pair, 3 * n], statistics[pair, 3 * n + 1] = max(len(hypothesis) - n, 0), len(reference) - n
            statistics[pair, 3 * n + 2] = count_matches(is_matched, n)
    return statistics


@kernel
def _score_chrf(statistics: FloatArray, beta_squared: float) -> FloatArray:
    """Return each row's F-score of the mean precision and mean recall, over the orders that both sides have."""
    scores = np.zeros(len(statistics))
    for row in range(len(statistics)):
        precision, recall, order_count = 0.0, 0.0, 0
        for column in range(0, statistics.shape[1], 3):
            if statistics[row, column] and statistics[row, column + 1]:
                precision += statistics[row, column + 2] / statistics[row, column]
                recall += statistics[row, column + 2] / statistics[row, column + 1]
                order_count += 1
        if precision:  # The operations are in sacrebleu's order, so that ties between references round alike.
            precision, recall = precision / order_count, recall / order_count
            scores[row] = 100 * ((1 + beta_squared) * precision * recall / (beta_squared * precision + recall))
    return scores
