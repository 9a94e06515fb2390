"""Third-party baselines for the benchmarks and the accuracy comparisons."""

import functools
import io
import os
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from edusim.io.text import collapse_whitespace
from edusim.text.sentences import split_sentences
from edusim.types import FloatArray

type Scorer = Callable[[Sequence[tuple[str, str]]], FloatArray]

WORDNET = os.environ.get("WNSEARCHDIR", "/usr/share/wordnet")


def load_minilm() -> Any:
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")


def load_document_encoder() -> Callable[[Sequence[tuple[str, str]]], Any]:
    """Return a function that embeds every sentence of a list of document pairs."""
    model = load_minilm()
    return lambda pairs: model.encode(
        [sentence for pair in pairs for text in pair for sentence in split_into_sentences(text)]
    )


def split_into_sentences(text: str) -> list[str]:
    return [collapse_whitespace(text[words[0].start : words[-1].end]) for words in split_sentences(text)]


def load_bert_encoder() -> Callable[[list[str]], Any]:
    """Return a function that runs bert-base on each sentence: a lower bound on the cost of a BERT segmenter."""
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer("google-bert/bert-base-cased", device="cpu")
    return lambda texts: model.encode([sentence for text in texts for sentence in split_into_sentences(text)])


def load_paraphrase_miner() -> Callable[[list[str]], list[Any]]:
    """Return `paraphrase_mining`, which lists the cosine and the two indices of each pair, highest first."""
    from sentence_transformers.util import paraphrase_mining

    return functools.partial(paraphrase_mining, load_minilm())


def load_cosine_scorer() -> Scorer:
    """Return a scorer that computes the cosine similarity of all-MiniLM-L6-v2 embeddings."""
    model = load_minilm()

    def compute_scores(pairs: Sequence[tuple[str, str]]) -> FloatArray:
        vectors = model.encode([text for pair in pairs for text in pair], normalize_embeddings=True)
        return (vectors[::2] * vectors[1::2]).sum(1)

    return compute_scores


def load_entailment_scorer() -> Scorer:
    """Return a scorer that takes the minimum entailment probability of both directions, by nli-deberta-v3-xsmall."""
    from sentence_transformers import CrossEncoder

    model = CrossEncoder("cross-encoder/nli-deberta-v3-xsmall", device="cpu")

    def compute_scores(pairs: Sequence[tuple[str, str]]) -> FloatArray:
        directed_pairs = [texts for a, b in pairs for texts in ((a, b), (b, a))]
        return np.asarray(model.predict(directed_pairs, apply_softmax=True))[:, 1].reshape(-1, 2).min(1)

    return compute_scores


def load_metric_scorer(name: str) -> Scorer:
    """Return sacrebleu's implementation of the metric `name`, or nltk's if sacrebleu has none."""
    import sacrebleu

    scorers = {"bleu": sacrebleu.BLEU(effective_order=True), "chrf": sacrebleu.CHRF(), "ter": sacrebleu.TER()}
    if scorer := scorers.get(name):
        return lambda pairs: np.array([scorer.sentence_score(a, [b]).score for a, b in pairs])

    from nltk.translate.meteor_score import meteor_score
    from nltk.translate.nist_score import sentence_nist

    tokenize = sacrebleu.BLEU().tokenizer
    function = functools.partial(meteor_score, wordnet=nltk_wordnet()) if name == "meteor" else sentence_nist

    def compute_score(hypothesis: str, reference: str) -> float:
        try:
            return function([tokenize(reference).split()], tokenize(hypothesis).split())
        except ZeroDivisionError:  # nltk's NIST is undefined for fewer than five words.
            return np.nan

    return lambda pairs: np.array([compute_score(*pair) for pair in pairs])


def nltk_wordnet() -> Any:
    """Return nltk's WordNet reader for plain WordNet files, which lack two files that METEOR does not need."""
    import nltk
    from nltk.corpus.reader.wordnet import WordNetCorpusReader

    class Reader(WordNetCorpusReader):
        def open(self, file: str) -> object:
            if file == "lexnames":
                return io.StringIO("".join(f"{index} file{index} 0\n" for index in range(45)))
            return super().open(file)

        def map_wn(self, version: str = "") -> None:
            return None

    nltk.data.path.append(WORDNET)
    with warnings.catch_warnings(action="ignore"):
        return Reader(WORDNET, None)
