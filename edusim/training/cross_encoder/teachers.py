"""The pretrained models that label the training pairs."""

import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from edusim import progress
from edusim.storage.files import atomic_write
from edusim.text.lexicon import hash_strings
from edusim.training.cross_encoder.network import CrossEncoderNetwork, batch_by_length, pad_sequences
from edusim.training.deberta import Architecture
from edusim.training.sources.examples import Example
from edusim.types import Float32Array

LARGE_NLI_TEACHER = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
BASE_NLI_TEACHER = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
SIMILARITY_TEACHER = "cross-encoder/stsb-roberta-base"

DEVICE, _DTYPE, _BATCH_TOKENS = (
    ("cuda", torch.float16, 65_536) if torch.cuda.is_available() else ("cpu", torch.float32, 2048)
)
_CHUNK_SIZE = _BATCH_TOKENS // 2  # Pairs between two saves: a few minutes' work on a CPU.
_STEPS_PER_LOGIT = 16
_MAX_SHORT_WORDS = 10


def label_examples(examples: Sequence[Example], path: Path) -> Float32Array:
    """Return the teachers' log odds of contradiction, forward entailment, backward entailment and similarity.

    `path` stores them as int8 under a hash of each pair, without its text, so that labeling can resume.
    """
    hashes = hash_strings(f"{example.text_a}\t{example.text_b}" for example in examples).tolist()
    saved = safetensors.numpy.load_file(path) if path.exists() else {"hashes": np.zeros(0), "labels": np.zeros(0)}
    labels = dict(zip(saved["hashes"].tolist(), saved["labels"], strict=True))
    missing = [(key, example) for key, example in zip(hashes, examples, strict=True) if key not in labels]
    for start in range(0, len(missing), _CHUNK_SIZE):
        progress.report_progress(f"Labeling {path.stem}", start, len(missing))
        keys, chunk = zip(*missing[start : start + _CHUNK_SIZE], strict=True)
        labels.update(
            zip(keys, (_run_teachers(chunk) * _STEPS_PER_LOGIT).round().clip(-127, 127).astype(np.int8), strict=True)
        )
        arrays = {"hashes": np.array(list(labels), np.uint64), "labels": np.array(list(labels.values()))}
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as file:
            file.write(safetensors.numpy.save(arrays))
    return (np.array([labels[key] for key in hashes]) / _STEPS_PER_LOGIT).astype(np.float32)


def predict_nli_logits(model_name: str, pairs: Sequence[tuple[str, str]]) -> Float32Array:
    """Return the logits of NLI_CLASSES for each premise and hypothesis, by an unpruned DeBERTa."""
    return _load_nli_network(model_name).predict_logits(pairs, _BATCH_TOKENS)[:, -1]


def _run_teachers(examples: Sequence[Example]) -> Float32Array:
    """Return the columns of `label_examples`. Evidence and a claim get only contradiction and forward entailment."""
    pairs = [(example.text_a, example.text_b) for example in examples]
    logits = np.zeros((len(pairs), 4), np.float32)
    logits[:, :2] = _predict_ensemble(pairs)
    if indices := [index for index, example in enumerate(examples) if example.directions != 1]:
        contradiction, logits[indices, 2] = _predict_ensemble([pairs[index][::-1] for index in indices]).T
        logits[indices, 0] = (logits[indices, 0] + contradiction) / 2
        logits[indices, 3] = _predict_similarity_logits([pairs[index] for index in indices])
    return logits


def _predict_ensemble(pairs: Sequence[tuple[str, str]]) -> Float32Array:
    """Return the two NLI teachers' log odds of contradiction and of entailment.

    The large teacher is far more accurate on pairs of a few words, and about as accurate on sentences, at over
    three times the cost. So a CPU runs it only on short pairs.
    """
    word_counts = np.array([len(f"{a} {b}".split()) for a, b in pairs])
    base = predict_nli_logits(BASE_NLI_TEACHER, pairs)
    large = base.copy()
    if indices := np.flatnonzero((word_counts <= _MAX_SHORT_WORDS) | (DEVICE == "cuda")).tolist():
        large[indices] = predict_nli_logits(LARGE_NLI_TEACHER, [pairs[index] for index in indices])
    weights = np.interp(word_counts, [6, 20], [0.9, 0.55])[:, None]
    return torch.from_numpy(weights * large + (1 - weights) * base).softmax(1)[:, :2].logit(1e-4).float().numpy()


@functools.cache
def _load_nli_network(model_name: str) -> CrossEncoderNetwork:
    architecture = Architecture(model_name, layer_count=24, vocabulary_size=128_000, max_distance=511)
    return CrossEncoderNetwork.from_pretrained(architecture, keep_nli_head=True).eval().to(DEVICE, _DTYPE)


@torch.inference_mode()
def _predict_similarity_logits(pairs: Sequence[tuple[str, str]]) -> Float32Array:
    tokenizer = AutoTokenizer.from_pretrained(SIMILARITY_TEACHER)
    model = AutoModelForSequenceClassification.from_pretrained(SIMILARITY_TEACHER, dtype=_DTYPE).to(DEVICE)
    sequences = [np.array(ids) for ids in tokenizer(list(pairs), truncation=True, max_length=512).input_ids]
    batches, logits = list(batch_by_length(sequences, _BATCH_TOKENS)), []
    for indices in batches:
        padded = pad_sequences([sequences[index] for index in indices], tokenizer.pad_token_id)
        inputs = torch.from_numpy(padded).to(DEVICE)
        logits.append(model(inputs, attention_mask=inputs != tokenizer.pad_token_id).logits[:, 0])
    return torch.cat(logits).float().cpu().numpy()[np.concatenate(batches).argsort()]
