"""Machine-translation metrics. Each has one implementation for corpora, sentences and EDUs."""

from edusim.metrics.base import Metric
from edusim.metrics.bootstrap import PairedBootstrap, run_paired_bootstrap
from edusim.metrics.registry import METRICS, get_metric
from edusim.metrics.scoring import MAX_CHARACTERS, MAX_WORDS, CorpusScore, corpus_score, score

__all__ = [
    "MAX_CHARACTERS",
    "MAX_WORDS",
    "METRICS",
    "CorpusScore",
    "Metric",
    "PairedBootstrap",
    "corpus_score",
    "get_metric",
    "run_paired_bootstrap",
    "score",
]
