"""The parser's training loop, which saves each epoch and prunes the feed-forward blocks between epochs."""

import logging
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

from edusim import progress
from edusim.storage.files import atomic_write
from edusim.training.deberta import Architecture, Layer
from edusim.training.parser.examples import ParserExample
from edusim.training.parser.network import ParserNetwork

_HEAD_LEARNING_RATE = 1e-3
_WARMUP_FRACTION = 0.05

_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class TrainingConfig(Architecture):
    """`feed_forward_widths` has, for each epoch, the number of feed-forward neurons that each layer still has.

    The last layer learns at `learning_rate`, and each other at `layer_decay` times the rate of the next.
    """

    feed_forward_widths: tuple[int, ...]
    learning_rate: float
    layer_decay: float
    batch_words: int


TEACHER_CONFIG = TrainingConfig(
    base_model="cross-encoder/nli-deberta-v3-base",
    layer_count=12,
    vocabulary_size=128_000,
    max_distance=128,
    dropout=0.1,
    feed_forward_widths=(3072,),
    learning_rate=1e-4,
    layer_decay=0.85,
    batch_words=500,
)
# As large as the speed of the pipeline allows.
STUDENT_CONFIG = TrainingConfig(
    base_model="cross-encoder/nli-deberta-v3-xsmall",
    layer_count=6,
    vocabulary_size=40_000,
    max_distance=24,
    feed_forward_widths=(1536, 1024, *(768,) * 10),
    learning_rate=4e-4,
    layer_decay=1.0,
    batch_words=1200,
)


def fit_network(
    network: ParserNetwork,
    build_epoch: Callable[[int], Sequence[ParserExample]],
    config: TrainingConfig,
    checkpoint_directory: Path,
) -> None:
    """Train `network` on the examples of `build_epoch`, skipping the epochs saved in `checkpoint_directory`."""
    checkpoint_directory.mkdir(parents=True, exist_ok=True)
    layers, widths = _get_layers(network), config.feed_forward_widths
    for epoch in range(len(widths)):
        next_width = widths[min(epoch + 1, len(widths) - 1)]
        checkpoint_path = checkpoint_directory / f"epoch-{epoch + 1}.safetensors"
        if checkpoint_path.exists():
            for layer in layers:
                layer.keep_neurons(torch.arange(next_width))
            network.load_state_dict(safetensors.torch.load_file(checkpoint_path))
            continue
        importance = _train_epoch(network, build_epoch(epoch), epoch, config)
        for layer, scores in zip(layers, importance, strict=True):
            layer.keep_neurons(scores.topk(next_width).indices.sort().values)
        with atomic_write(checkpoint_path) as file:
            file.write(
                safetensors.torch.save({name: value.contiguous() for name, value in network.state_dict().items()})
            )
    network.eval()


def group_by_length(lengths: Sequence[int], batch_words: int, rng: random.Random) -> list[list[int]]:
    """Return the indices of shuffled batches of about `batch_words` words, each of similar `lengths`."""
    batches: list[list[int]] = [[]]
    for index in sorted(range(len(lengths)), key=lambda index: lengths[index] + 2 * rng.random()):
        if (lengths[index] + 1) * len(batches[-1]) >= batch_words:
            batches.append([])
        batches[-1].append(index)
    rng.shuffle(batches)
    return batches


def _get_layers(network: ParserNetwork) -> list[Layer]:
    return [layer for layer in network.layers if isinstance(layer, Layer)]


def _compute_learning_rate(parameter_name: str, config: TrainingConfig) -> float:
    module_name, _, suffix = parameter_name.partition(".")
    if module_name == "heads":
        return _HEAD_LEARNING_RATE
    depth = int(suffix.partition(".")[0]) + 1 if module_name == "layers" else 0
    return config.learning_rate * config.layer_decay ** (config.layer_count - depth)


def _train_epoch(
    network: ParserNetwork, examples: Sequence[ParserExample], epoch: int, config: TrainingConfig
) -> Tensor:
    """Train for one epoch, and return the importance of each layer's neurons."""
    torch.manual_seed(epoch)
    network.train()
    epoch_count = len(config.feed_forward_widths)
    groups = [
        {"params": value, "lr": _compute_learning_rate(name, config)} for name, value in network.named_parameters()
    ]
    # Each epoch has its own optimizer and warm-up, because pruning reshapes the weights.
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    batches = group_by_length([example.length for example in examples], config.batch_words, random.Random(epoch))

    def compute_rate_factor(step: int) -> float:
        return min(1, (step + 1) / len(batches) / _WARMUP_FRACTION) * (1 - (epoch + step / len(batches)) / epoch_count)

    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, compute_rate_factor)
    importance, total_loss = torch.zeros(len(network.layers), config.feed_forward_widths[epoch]), 0.0
    for step, batch in enumerate(batches):
        loss = network.compute_loss([examples[index] for index in batch]) / config.batch_words
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        importance += torch.stack([layer.estimate_neuron_importance() for layer in _get_layers(network)])
        optimizer.step()
        schedule.step()
        total_loss += loss.item()
        progress.report_progress(f"Epoch {epoch + 1} of {epoch_count}", step + 1, len(batches))
    _log.info("Epoch %d: mean loss %.4f", epoch + 1, total_loss / len(batches))
    return importance
