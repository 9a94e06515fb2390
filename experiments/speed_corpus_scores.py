"""CPU time of `corpus_score` beside sacrebleu and nltk, on one thread in one process, with their score difference."""

import time
from collections.abc import Callable, Iterator
from functools import partial

import sacrebleu
from nltk.translate.nist_score import corpus_nist
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a
from sacrebleu.tokenizers.tokenizer_re import TokenizerRegexp
from sacrebleu.tokenizers.tokenizer_ter import TercomTokenizer
from tables import print_table

import edusim
from edusim.corpora.pairs import load_pairs

_SEGMENT_COUNTS = {"qqp": 3000, "mrpc": 2000, "pan": 500}


def compute_nltk_nist(hypotheses: list[str], reference_lists: list[list[str]]) -> float:
    tokenize = Tokenizer13a()
    references = [[tokenize(text).split() for text in row] for row in zip(*reference_lists, strict=True)]
    return corpus_nist(references, [tokenize(text).split() for text in hypotheses])


_BASELINES: dict[str, Callable[..., float]] = {
    "bleu": lambda *corpus: sacrebleu.corpus_bleu(*corpus, force=True).score,
    "chrf": lambda *corpus: sacrebleu.corpus_chrf(*corpus).score,
    "chrf++": lambda *corpus: sacrebleu.corpus_chrf(*corpus, word_order=2).score,
    "ter": lambda *corpus: sacrebleu.corpus_ter(*corpus).score,
    "nist": compute_nltk_nist,
}


def measure_cpu_time[Result](function: Callable[[], Result], run_count: int) -> tuple[float, Result]:
    """Return the minimum CPU seconds of `run_count` calls of `function`, and its result."""
    durations = []
    for _ in range(run_count):
        for tokenizer in (Tokenizer13a, TokenizerRegexp, TercomTokenizer):
            tokenizer.__call__.cache_clear()  # sacrebleu memoizes each text.
        start = time.process_time()
        result = function()
        durations.append(time.process_time() - start)
    return min(durations), result


def iter_rows() -> Iterator[list[str]]:
    for corpus_name, count in _SEGMENT_COUNTS.items():
        pairs = load_pairs(corpus_name, split=None, default_split="train", labelled=True).pairs
        hypotheses, references = map(list, zip(*pairs[:: len(pairs) // count][:count], strict=True))
        word_count = sum(len(text.split()) for text in references) / count
        for name, baseline in _BASELINES.items():
            seconds, result = measure_cpu_time(partial(edusim.metrics.corpus_score, name, hypotheses, [references]), 4)
            baseline_seconds, expected = measure_cpu_time(partial(baseline, hypotheses, [references]), 2)
            rates = (f"{float(f'{count / duration:.3g}'):,.0f}" for duration in (seconds, baseline_seconds))
            speedup, difference = f"{baseline_seconds / seconds:,.0f}x", f"{abs(result.score - expected):.0e}"
            yield [f"`{name}`", corpus_name.upper(), f"{count:,}", f"{word_count:.0f}", *rates, speedup, difference]


if __name__ == "__main__":
    edusim.set_threads(1)
    rate_columns = ["edusim, segments/s", "baseline, segments/s"]
    print_table(
        ["metric", "corpus", "segments", "words per segment", *rate_columns, "speedup", "difference"], iter_rows()
    )
