"""CRF training with CRFsuite in worker processes, and export of its weights as arrays."""

import errno
import functools
import multiprocessing
import os
import signal
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import sklearn_crfsuite
from joblib.externals.loky import ProcessPoolExecutor

from edusim.segmenter.crf import CRF, DENSE_FEATURE_NAMES, extract_dense_features
from edusim.segmenter.features import NO_FEATURE, WINDOW_OFFSETS, SparseWeights, extract_word_features
from edusim.storage.files import add_path_to_disk_errors
from edusim.syntax.encoder import EncoderOutput
from edusim.types import BoolArray, FloatArray, IntArray

_MAX_ITERATIONS = 100
_LABELS = "CB"  # Continues or begins an EDU.


class TrainingSentence(NamedTuple):
    """The CRF's training input: a row of sparse feature keys, a row of dense features and a label for each word."""

    feature_keys: IntArray
    dense_features: FloatArray
    is_edu_start: BoolArray

    @classmethod
    def from_encoder_output(
        cls, word_hashes: IntArray, encoded: EncoderOutput, is_edu_start: BoolArray, probe: FloatArray
    ) -> TrainingSentence:
        dense_features = extract_dense_features(encoded.boundary_logits, encoded.hidden_states, probe)
        return cls(extract_word_features(word_hashes, encoded.tree), dense_features, is_edu_start)


class Penalties(NamedTuple):
    """The coefficients of L1 and L2 regularization."""

    l1: float
    l2: float


def train_crf(
    sentences: Sequence[TrainingSentence], penalties: Penalties, probe: FloatArray, held_out: Sequence = ()
) -> tuple[CRF, float]:
    """Train a CRF on `sentences`, and return it with its log loss on the `held_out` sentences."""
    model = fit_crfsuite(sentences, penalties)
    return export_crf(model, probe), sum(_compute_log_loss(model, sentence) for sentence in held_out)


def build_attributes(sentence: TrainingSentence) -> list[dict[str, float]]:
    """Return each word's features as a CRFsuite attribute dictionary."""
    attributes = [dict(zip(DENSE_FEATURE_NAMES, row, strict=True)) for row in sentence.dense_features.tolist()]
    names = [[_format_names(key) for key in keys if key != NO_FEATURE] for keys in sentence.feature_keys.tolist()]
    for index, word_attributes in enumerate(attributes):
        for column, offset in enumerate(WINDOW_OFFSETS):
            if 0 <= index + offset < len(attributes):
                word_attributes |= {key_names[column]: 1.0 for key_names in names[index + offset]}
    return attributes


def fit_crfsuite(sentences: Sequence[TrainingSentence], penalties: Penalties) -> sklearn_crfsuite.CRF:
    """Fit a CRFsuite model, and load its weights before its temporary file is deleted."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "crf"
        model = sklearn_crfsuite.CRF(c1=penalties.l1, c2=penalties.l2, model_filename=str(path))
        model.set_params(max_iterations=_MAX_ITERATIONS, all_possible_transitions=True)
        labels = [[_LABELS[label] for label in sentence.is_edu_start.tolist()] for sentence in sentences]
        model.fit(map(build_attributes, sentences), labels)
        # CRFsuite ignores a full disk, and then crashes on the truncated file. This write raises the error instead.
        with add_path_to_disk_errors(path), path.open("ab") as file:
            file.write(bytes(2**16))
        try:
            _ = model.state_features_  # CRFsuite dumps the model to a second temporary file to read it.
        except RuntimeError:
            raise OSError(errno.ENOSPC, "No disk space for CRFsuite's temporary file", tempfile.gettempdir()) from None
    return model


def export_crf(model: sklearn_crfsuite.CRF, probe: FloatArray) -> CRF:
    """Convert the weights of the fitted `model` to a `CRF` whose probe weights are `probe`."""
    dense_weights = np.zeros(len(DENSE_FEATURE_NAMES))
    weights_by_key: dict[int, list[float]] = {}
    for (attribute, label), weight in model.state_features_.items():
        signed_weight = weight if label == "B" else -weight
        if attribute in DENSE_FEATURE_NAMES:
            dense_weights[DENSE_FEATURE_NAMES.index(attribute)] += signed_weight
        else:
            key, column = map(int, attribute.split("_"))
            weights_by_key.setdefault(key, [0.0] * len(WINDOW_OFFSETS))[column] += signed_weight
    keys = sorted(weights_by_key)
    values = np.array([weights_by_key[key] for key in keys]).reshape(-1, len(WINDOW_OFFSETS))
    transitions = np.array([[model.transition_features_.get((a, b), 0.0) for b in _LABELS] for a in _LABELS])
    return CRF(SparseWeights.from_sorted(np.array(keys, np.int64), values), dense_weights, transitions, probe)


@contextmanager
def open_process_pool(worker_count: int) -> Iterator[Callable[..., Callable[[], Any]]]:
    """Yield `submit(function, *arguments)`, which starts a job and returns a function that waits for its result.

    With a `worker_count` of 1, each job runs in the calling process when its result is requested.
    """
    if worker_count < 2 or multiprocessing.current_process().daemon:  # A daemon cannot have child processes.
        yield functools.partial
        return
    with tempfile.TemporaryDirectory() as directory:  # Also removes the files of a killed worker.
        # loky, unlike multiprocessing, does not rerun the caller's script in each process.
        arguments, environment = (directory, os.getpid()), {"OPENBLAS_NUM_THREADS": "1"}
        pool = ProcessPoolExecutor(worker_count, initializer=_initialize_worker, initargs=arguments, env=environment)
        is_finished = False
        try:
            # A terminal sends SIGINT to the workers too, but the parent must stop them, so they inherit SIG_IGN.
            with ExitStack() as stack:
                if threading.current_thread() is threading.main_thread():
                    stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_IGN))
                pool.submit(int)  # The first job starts all workers.
            yield lambda *job: pool.submit(*job).result
            is_finished = True
        except BrokenExecutor as error:  # The operating system kills the largest process when memory runs out.
            raise MemoryError from error
        finally:
            pool.shutdown(kill_workers=not is_finished)


@functools.lru_cache(maxsize=1 << 16)
def _format_names(key: int) -> tuple[str, ...]:
    """Return the attribute name of the feature `key` for each of `WINDOW_OFFSETS`."""
    return tuple(f"{key}_{column}" for column in range(len(WINDOW_OFFSETS)))


def _compute_log_loss(model: sklearn_crfsuite.CRF, sentence: TrainingSentence) -> float:
    """Sum the log loss over words. It has less variance than an error count, and penalizes overconfidence."""
    words = zip(model.predict_marginals_single(build_attributes(sentence)), sentence.is_edu_start.tolist(), strict=True)
    return float(-np.log([max(marginals.get(_LABELS[label], 0.0), 1e-9) for marginals, label in words]).sum())


def _initialize_worker(temporary_directory: str, parent_pid: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Windows, workers do not inherit the handler.
    tempfile.tempdir = temporary_directory
    threading.Thread(target=_exit_when_orphaned, args=[parent_pid], daemon=True).start()


def _exit_when_orphaned(parent_pid: int) -> None:
    """Exit once Unix has reparented this worker, since a parent that gets SIGKILL cannot stop its workers."""
    while os.name != "posix" or os.getppid() == parent_pid:
        time.sleep(1)
    os._exit(1)
