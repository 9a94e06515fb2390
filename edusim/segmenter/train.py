"""Segmenter training. Each stage is fitted on held-out outputs of the previous stage."""

import logging
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from edusim import progress
from edusim.errors import InputError
from edusim.segmenter.crf import CRF
from edusim.segmenter.crfsuite import Penalties, TrainingSentence, open_process_pool, train_crf
from edusim.segmenter.evaluate import PrecisionRecall
from edusim.segmenter.features import SparseWeights, hash_words
from edusim.segmenter.model import Segmenter, attach_trees, encode_with_tree, generate_candidates
from edusim.segmenter.reranker import CandidateFeatures, train_reranker
from edusim.syntax.encoder import EncoderOutput, SyntaxEncoder, hash_sentences
from edusim.syntax.parser import Parser
from edusim.text.document import AnnotatedDocument
from edusim.threads import get_available_threads, limit_native_threads, parallel_map
from edusim.types import BoolArray, FloatArray, IntArray

MAX_WORDS = 1_000_000
MIN_SENTENCES = 5
# A corpus with GUM's conventions needs little beyond the encoder's logits; other conventions need weaker penalties.
PENALTY_GRID = (Penalties(10.0, 30.0), Penalties(0.1, 6.0), Penalties(0.1, 1.0))

_FOLD_COUNT = 5
_RERANKER_LEARNING_RATES = (0.001, 0.003, 0.01, 0.03, 0.1)
_RERANKER_EPOCHS = 3
_PROBE_C = 0.05
_SUFFICIENT_UNSEEN_SENTENCES = 500
_MIN_PARALLEL_WORDS = 10_000

_logger = logging.getLogger(__name__)


class TrainingResult(NamedTuple):
    """A trained segmenter, the size of its training set, and its cross-validated score inside sentences."""

    segmenter: Segmenter
    sentence_count: int
    score: PrecisionRecall


class _Example(NamedTuple):
    word_hashes: IntArray
    encoded: EncoderOutput
    is_edu_start: BoolArray


type _RerankerExample = tuple[BoolArray, BoolArray, CandidateFeatures]
"""A sentence's gold labels, the CRF's label paths, and their features."""


def train_segmenter(
    documents: Sequence[AnnotatedDocument],
    encoder: SyntaxEncoder,
    parser: Parser | None = None,
    penalty_grid: Sequence[Penalties] = PENALTY_GRID,
) -> TrainingResult:
    """Train a probe, a CRF and a reranker on `documents`, on top of the frozen `encoder`."""
    sentences, labels = _select_training_sentences(documents, encoder)
    outputs = parallel_map(lambda job: encode_with_tree(encoder, *job), attach_trees(parser, sentences), "Parsing")
    examples = list(map(_Example, map(hash_words, sentences), outputs, labels, strict=True))
    crf, reranker, score = _train_stages(examples, penalty_grid)
    segmenter = Segmenter(encoder, crf, reranker, np.unique(hash_sentences(sentences)), parser)
    return TrainingResult(segmenter, len(examples), score)


def _train_stages(examples: list[_Example], grid: Sequence[Penalties]) -> tuple[CRF, SparseWeights, PrecisionRecall]:
    """Train all stages. Cross-validation selects the CRF's penalties from `grid`, and the reranker's learning rate."""
    word_count = sum(len(example.word_hashes) for example in examples)
    training_folds, test_folds = zip(*_iter_folds(examples), strict=True)
    with limit_native_threads(1):  # BLAS threads would change the last digits of the weights.
        datasets, is_serial = [*training_folds, examples], word_count > MAX_WORDS / _FOLD_COUNT
        *probes, final_probe = parallel_map(_train_probe, datasets, "Training probes", is_serial=is_serial)
    # Each sentence gets its features from a probe that was not trained on it.
    sentences = [
        TrainingSentence.from_encoder_output(word_hashes, encoded, is_edu_start, probe)
        for probe, fold in zip(probes, test_folds, strict=True)
        for word_hashes, encoded, is_edu_start in fold
    ]
    crf_training_folds, crf_test_folds = zip(*_iter_folds(sentences), strict=True)

    # Each worker holds a copy of nearly the whole corpus.
    max_workers = min(get_available_threads(), _FOLD_COUNT, 2 * MAX_WORDS // word_count)
    with open_process_pool(max_workers if word_count >= _MIN_PARALLEL_WORDS else 1) as submit:
        progress.report_progress("Training CRFs", 0, _FOLD_COUNT + 1)
        # The log loss on the first fold selects the penalties.
        jobs = [submit(train_crf, crf_training_folds[0], penalties, probes[0], crf_test_folds[0]) for penalties in grid]
        (crf, _), penalties = min(zip([job() for job in jobs], grid, strict=True), key=lambda trial: trial[0][1])
        jobs = [submit(train_crf, crf_training_folds[i], penalties, probes[i]) for i in range(1, _FOLD_COUNT)]
        final_job = submit(train_crf, sentences, penalties, final_probe)
        reranker_examples: list[_RerankerExample] = []
        for index, fold in enumerate(test_folds):
            crf = jobs[index - 1]()[0] if index else crf
            reranker_examples += [(gold, *generate_candidates(crf, hashes, encoded)) for hashes, encoded, gold in fold]
            progress.report_progress("Training CRFs", index + 1, _FOLD_COUNT + 1)
        scores = {rate: _cross_validate_reranker(reranker_examples, rate) for rate in _RERANKER_LEARNING_RATES}
        learning_rate = max(scores, key=lambda rate: scores[rate].f1)
        reranker, (crf, _) = _fit_reranker(reranker_examples, learning_rate), final_job()
    progress.report_progress("Training CRFs", _FOLD_COUNT + 1, _FOLD_COUNT + 1)
    return crf, reranker, scores[learning_rate]


def _select_training_sentences(
    documents: Sequence[AnnotatedDocument], encoder: SyntaxEncoder
) -> tuple[list[list[str]], list[BoolArray]]:
    """Return the words and labels of the sentences that `encoder` was not trained on, or of all if too few remain."""
    sentences, labels, word_count = [], [], 0
    for document in documents:
        for words in document.iter_sentences():
            sentences.append([word.text for word in words])
            labels.append(np.array([True, *(word.start in (document.edu_starts or ()) for word in words[1:])]))
            if (word_count := word_count + len(words)) > MAX_WORDS:
                raise InputError(f"The corpus exceeds the limit of {MAX_WORDS:,} words. Train on a subset of it.")
    total, edu_count = len(sentences), sum(map(np.count_nonzero, labels))
    if total < MIN_SENTENCES or edu_count == total:
        raise InputError(
            f"Training needs {MIN_SENTENCES} sentences or more, and an EDU boundary inside at least one. "
            f"The corpus has {total:,} sentences and {edu_count:,} EDUs. Use a larger corpus."
        )
    unseen = np.flatnonzero(~np.isin(hash_sentences(sentences), encoder.training_hashes))
    if len(unseen) < max(MIN_SENTENCES, min(_SUFFICIENT_UNSEEN_SENTENCES, total / 2)):
        _logger.warning("The encoder was trained on the majority of these sentences, so the score is overestimated.")
        return sentences, labels
    if excluded_count := total - len(unseen):
        _logger.warning("Excluded %d of %d sentences, because the encoder was trained on them.", excluded_count, total)
    return [sentences[index] for index in unseen], [labels[index] for index in unseen]


def _iter_folds[Item](items: Sequence[Item]) -> Iterator[tuple[list[Item], Sequence[Item]]]:
    """Yield the training and test items of each fold. Folds are contiguous, so that few documents are split."""
    for fold in range(_FOLD_COUNT):
        start, end = len(items) * fold // _FOLD_COUNT, len(items) * (fold + 1) // _FOLD_COUNT
        yield [*items[:start], *items[end:]], items[start:end]


def _train_probe(examples: Sequence[_Example]) -> FloatArray:
    """Return the weights of a logistic regression from the encoder's hidden states to EDU boundaries."""
    states = np.concatenate([example.encoded.hidden_states[1:] for example in examples])
    labels = np.concatenate([example.is_edu_start[1:] for example in examples])
    if labels.all() or not labels.any() or not states.any():
        return np.zeros(states.shape[1])
    model = LogisticRegression(solver="newton-cholesky", fit_intercept=False)
    # A uniform sample weight is equivalent to C, which scikit-learn 1.10 deprecates.
    return model.fit(states, labels, sample_weight=np.full(len(labels), _PROBE_C)).coef_[0].astype(float)


def _fit_reranker(examples: Sequence[_RerankerExample], learning_rate: float) -> SparseWeights:
    error_counts = [(paths != gold).sum(1) for gold, paths, _ in examples]
    return train_reranker([candidates for *_, candidates in examples], error_counts, learning_rate, _RERANKER_EPOCHS)


def _cross_validate_reranker(examples: Sequence[_RerankerExample], learning_rate: float) -> PrecisionRecall:
    predicted = []
    for training_examples, test_examples in _iter_folds(examples):
        reranker = _fit_reranker(training_examples, learning_rate)
        for _, paths, candidates in test_examples:
            scores = candidates.compute_scores(reranker.get_weights(candidates.feature_keys))
            predicted.append(paths[scores.argmax(), 1:])
    return PrecisionRecall.from_masks(np.concatenate(predicted), np.concatenate([gold[1:] for gold, *_ in examples]))
