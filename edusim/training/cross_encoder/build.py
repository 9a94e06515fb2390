"""From the training sources, through the teachers' labels, to the cross-encoder's artifacts."""

import functools
import math
import os
import random
from pathlib import Path

import numpy as np
import safetensors.numpy

from edusim.features.cross_encoder import STAGE_ARTIFACT_NAMES, CrossEncoder
from edusim.io.pairs import read_pairs
from edusim.text.pairs import Pair, hash_pairs
from edusim.training.cross_encoder.network import CrossEncoderNetwork
from edusim.training.cross_encoder.targets import SourceConfig, TrainingPair, compute_targets
from edusim.training.cross_encoder.teachers import DEVICE, label_examples
from edusim.training.cross_encoder.train import DistillationConfig, train_network
from edusim.training.deberta import Architecture
from edusim.training.export import export_onnx
from edusim.training.sources.registry import SOURCES, load_source
from edusim.training.sources.templates import DATA_DIRECTORY
from edusim.types import AnyArray, IntArray, UInt64Array

ARCHITECTURE = Architecture(
    "cross-encoder/nli-deberta-v3-xsmall", layer_count=12, vocabulary_size=45_000, max_distance=128
)
GPU_CONFIG = DistillationConfig(
    epochs=4, learning_rate=1.5e-4, layer_decay=0.92, batch_tokens=24_000, base_fraction=0.1
)
CPU_CONFIG = GPU_CONFIG._replace(epochs=1, learning_rate=4e-5, batch_tokens=2000)
_CPU_FRACTION = 0.05
MIX = (
    SourceConfig("banking77", sample_rate=0.7),
    SourceConfig("bibles", sample_rate=0.6, leniency=1.5, reuse=1),
    SourceConfig("claims", sample_rate=0.5, label_weight=0.65),
    SourceConfig("fool-me-twice", label_weight=0.6),
    SourceConfig("generated", sample_rate=0.4, label_weight=0.85),
    SourceConfig("iterater"),
    SourceConfig("mnli", label_weight=0.35),
    SourceConfig("neighbors", sample_rate=0.7, reuse=0, reuse_weight=0.3),
    SourceConfig("pan", sample_rate=2, reuse_weight=2),
    SourceConfig("paws", sample_rate=1.5, label_weight=0.9),
    SourceConfig("perturbed"),
    SourceConfig("ragtruth", sample_rate=0.6, label_weight=0.7),
    SourceConfig("short-neighbors"),
    SourceConfig("snli", label_weight=0.3),
    SourceConfig("substitutions", sample_rate=0.7),
    SourceConfig("tatoeba", leniency=1.5),
    SourceConfig("terms", sample_rate=1.5, label_weight=0.9),
    SourceConfig("typos", label_weight=0.85),
    SourceConfig("unrelated", sample_rate=0.5, reuse_weight=0.3),
    SourceConfig("vitaminc", sample_rate=0.7),
    SourceConfig("vitaminc-revisions", sample_rate=0.6, label_weight=0.6),
    SourceConfig("wikisplit", leniency=1.5, reuse=1),
    SourceConfig("wmt-mqm", leniency=2, reuse=1),
    SourceConfig("words", sample_rate=2),
)
LABEL_DIRECTORY = DATA_DIRECTORY / "teacher-labels"
# The sources that users also train or evaluate on, whose pairs `train-pi` and `evaluate` must recognize.
_HASHED_SOURCES = ("pan", "paws", "snli")
_WITHHELD_PAIRS_PER_SOURCE = 500


def load_training_pairs(config: SourceConfig, *, held_out: bool, fraction: float = 1) -> list[TrainingPair]:
    """Return `fraction` of one source's training or `held_out` pairs with their targets, labeling any new ones.

    A smaller `fraction` selects a subset of a larger one, so labels that were saved earlier stay in use.
    """
    name = f"{config.name}-held-out" if held_out and f"{config.name}-held-out" in SOURCES else config.name
    examples = [example for example in load_source(name) if example.held_out == held_out]
    examples = random.Random(name).sample(examples, len(examples))[: math.ceil(fraction * len(examples))]
    if held_out:
        examples = [example for example in examples if example.directions != 1][:_WITHHELD_PAIRS_PER_SOURCE]
    if not examples:
        return []
    targets = compute_targets(examples, label_examples(examples, LABEL_DIRECTORY / f"{name}.safetensors"), config)
    return [TrainingPair(example, row, config) for example, row in zip(examples, targets, strict=True)]


def load_withheld_pairs() -> tuple[list[Pair], IntArray]:
    """Return pairs that the encoder was not trained on: some of every source, and the short pairs of `data/`."""
    pairs = [pair for config in MIX for pair in load_training_pairs(config, held_out=True)]
    short = read_pairs(DATA_DIRECTORY / "short.tsv", labelled=True)
    labels = np.array([*(pair.targets[0] > 0.5 for pair in pairs), *(short.labels or [])], np.int64)
    return [*((pair.example.text_a, pair.example.text_b) for pair in pairs), *short.pairs], labels


def distil_cross_encoder(checkpoint_directory: Path) -> CrossEncoder:
    """Train the cross-encoder on MIX, resuming from the saved labels and from `checkpoint_directory`."""
    fraction = float(os.environ.get("EDUSIM_TRAINING_FRACTION", 1 if DEVICE == "cuda" else _CPU_FRACTION))
    pairs = [pair for config in MIX for pair in load_training_pairs(config, held_out=False, fraction=fraction)]
    network = CrossEncoderNetwork.from_pretrained(ARCHITECTURE).to(DEVICE)
    checkpoint_directory.mkdir(parents=True, exist_ok=True)
    config = GPU_CONFIG if DEVICE == "cuda" else CPU_CONFIG
    train_network(network, pairs, config, checkpoint_directory / f"cross-encoder-{DEVICE}-{fraction:g}.pt")
    hashed = [(pair.example.text_a, pair.example.text_b) for pair in pairs if pair.config.name in _HASHED_SOURCES]
    return export_cross_encoder(network.cpu(), np.unique(hash_pairs(hashed)))


def export_cross_encoder(network: CrossEncoderNetwork, training_hashes: UInt64Array) -> CrossEncoder:
    """Export each stage of `network` as an ONNX graph of its own."""
    artifacts = {
        "pairpieces.json": network.tokenizer_json.encode(),
        "pairsseen.safetensors": safetensors.numpy.save({"pairs": training_hashes}),
    }
    for stage, name in enumerate(STAGE_ARTIFACT_NAMES[: len(network.stage_bounds) - 1]):
        sample_input: AnyArray = np.zeros((7, network.hidden_size), np.float32) if stage else np.arange(7)
        run_stage = functools.partial(network.run_stage, stage, is_padding=None)
        artifacts[name] = export_onnx(network, run_stage, sample_input, ("pair_logits", "outputs"))
    return CrossEncoder(artifacts)
