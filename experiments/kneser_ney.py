"""An n-gram model with interpolated, modified Kneser-Ney smoothing (Chen and Goodman 1998)."""

import math
from collections import Counter
from collections.abc import Iterator

from edusim.dialogue.corpus import EOS_ID, DialogueCorpus

type NGram = tuple[int, ...]


class KneserNey:
    """A language model of the replies in `corpus`. The history of a reply's first token is the preceding turn."""

    def __init__(self, corpus: DialogueCorpus, order: int = 5) -> None:
        self.order, self.vocabulary_size = order, len(corpus.vocabulary)
        self.tables: list[tuple[dict[NGram, float], Counter[NGram], Counter[NGram]]] = []
        counts = Counter(self._iterate_ngrams(corpus))
        for _ in range(order):
            n = Counter(counts.values())
            y = n[1] / max(1, n[1] + 2 * n[2])
            discounts = [min(k, max(0.1, k - (k + 1) * y * n[k + 1] / max(1, n[k]))) for k in (1, 2, 3)]
            discounted = {ngram: count - discounts[min(count, 3) - 1] for ngram, count in counts.items()}
            totals, backoff_mass = Counter[NGram](), Counter[NGram]()
            for ngram, count in counts.items():
                totals[ngram[:-1]] += count
                backoff_mass[ngram[:-1]] += count - discounted[ngram]
            self.tables.insert(0, (discounted, totals, backoff_mass))
            counts = Counter(ngram[1:] for ngram in counts)

    def compute_probability(self, ngram: NGram) -> float:
        probability = 1 / self.vocabulary_size
        for length, (discounted, totals, backoff_mass) in enumerate(self.tables, 1):
            if total := totals[history := ngram[-length:-1]]:
                probability = (discounted.get(ngram[-length:], 0) + backoff_mass[history] * probability) / total
        return probability

    def compute_perplexity(self, corpus: DialogueCorpus) -> float:
        log_probabilities = [math.log(self.compute_probability(ngram)) for ngram in self._iterate_ngrams(corpus)]
        return math.exp(-sum(log_probabilities) / len(log_probabilities))

    def _iterate_ngrams(self, corpus: DialogueCorpus) -> Iterator[NGram]:
        for reply in corpus.reply_indices:
            context_start, start, end = corpus.turn_offsets[reply - 1 : reply + 2]
            tokens = [EOS_ID] * self.order + corpus.token_ids[context_start:end].tolist()
            for stop in range(len(tokens) - (end - start) + 1, len(tokens) + 1):
                yield tuple(tokens[stop - self.order : stop])
