"""The cross-encoder's training loop, which resumes from its last checkpoint."""

import logging
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.data import DataLoader

from edusim import progress
from edusim.storage.files import atomic_write
from edusim.syntax.subwords import PAD_ID
from edusim.training.cross_encoder.batches import Batch, ShardDataset
from edusim.training.cross_encoder.network import CrossEncoderNetwork
from edusim.training.cross_encoder.targets import TrainingPair

_HEAD_LEARNING_RATE = 1e-3
_WARMUP_FRACTION = 0.04
_AVERAGED_FRACTION = 0.2
_CHECKPOINT_SECONDS = 600
_OUTPUT_WEIGHTS = (1.0, 1.0, 0.3, 0.4, 0.4, 2.0)  # In the order of LOGIT_NAMES.
_TOKEN_WEIGHT = 0.05
_EXIT_WEIGHT = 0.15

_log = logging.getLogger(__name__)


class DistillationConfig(NamedTuple):
    """The last layer learns at `learning_rate`, and each other at `layer_decay` times the rate of the next.

    The final encoder is the mean of the last checkpoints, mixed with `base_fraction` of the base weights.
    """

    epochs: float
    learning_rate: float
    layer_decay: float
    batch_tokens: int
    base_fraction: float


def train_network(
    network: CrossEncoderNetwork, pairs: Sequence[TrainingPair], config: DistillationConfig, checkpoint_path: Path
) -> None:
    """Train `network` in place on its device, resuming from `checkpoint_path` if that exists."""
    device = network.embeddings.device
    shards = ShardDataset(pairs, network.tokenizer, config.epochs, config.batch_tokens)
    optimizer = torch.optim.AdamW(_group_parameters(network, config), betas=(0.9, 0.98), fused=True)
    parameters = dict(network.named_parameters())
    base_weights = {name: weight.detach().clone() for name, weight in parameters.items()}
    mean_weights, first_shard = {name: weight.clone() for name, weight in base_weights.items()}, 0
    if checkpoint_path.exists():
        network_state, optimizer_state, mean_weights, first_shard = torch.load(checkpoint_path, device)
        network.load_state_dict(network_state)
        optimizer.load_state_dict(optimizer_state)
    first_averaged_shard = int((1 - _AVERAGED_FRACTION) * len(shards))
    workers: dict[str, Any] = {"num_workers": 6, "multiprocessing_context": "fork"} if device.type == "cuda" else {}
    indices = range(first_shard, len(shards))
    loader = DataLoader(shards, batch_size=None, sampler=indices, collate_fn=list, **workers)
    output_weights = torch.tensor(_OUTPUT_WEIGHTS, device=device)
    last_save = time.monotonic()
    network.train()
    for shard_index, batches in zip(indices, loader, strict=True):
        total_loss = torch.zeros((), device=device)
        for step, batch in enumerate(batches):
            fraction = (shard_index + (step + 0.5) / len(batches)) / len(shards)
            for group in optimizer.param_groups:
                group["lr"] = group["peak_lr"] * min(fraction / _WARMUP_FRACTION, 1 - fraction)
            loss = _compute_loss(network, batch, output_weights)
            optimizer.zero_grad()
            (loss / config.batch_tokens * 100).backward()
            torch.nn.utils.clip_grad_norm_(parameters.values(), 2.0)
            optimizer.step()
            total_loss += loss.detach()
        for name, weight in parameters.items():
            mean_weights[name].lerp_(weight.detach(), 1 / max(1, shard_index + 1 - first_averaged_shard))
        _log.info("Shard %d of %d: total loss %.0f", shard_index + 1, len(shards), total_loss.item())
        progress.report_progress("Training the cross-encoder", shard_index + 1, len(shards))
        if time.monotonic() - last_save > _CHECKPOINT_SECONDS:
            with atomic_write(checkpoint_path) as file:
                torch.save((network.state_dict(), optimizer.state_dict(), mean_weights, shard_index + 1), file)
            last_save = time.monotonic()
    for name, weight in parameters.items():
        base_fraction = 0 if name.startswith("heads.") else config.base_fraction
        weight.data = mean_weights[name].lerp(base_weights[name], base_fraction)
    network.eval()


def _group_parameters(network: CrossEncoderNetwork, config: DistillationConfig) -> list[dict[str, Any]]:
    depths = [[network.input_norm], *([layer] for layer in network.layers), [network.pooler]]
    groups = [
        {
            "params": [weight for module in modules for weight in module.parameters()],
            "peak_lr": config.learning_rate * config.layer_decay ** max(0, len(network.layers) - depth),
        }
        for depth, modules in enumerate(depths)
    ]
    return [*groups, {"params": list(network.heads.parameters()), "peak_lr": _HEAD_LEARNING_RATE}]


def _compute_loss(network: CrossEncoderNetwork, batch: Batch, output_weights: Tensor) -> Tensor:
    """Return the loss summed over `batch`."""
    device = output_weights.device
    subword_ids, token_targets, pair_targets, reuse_weights = (
        torch.from_numpy(array).to(device, non_blocking=True) for array in batch
    )
    with torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda"):
        stage_logits, token_logits = network(subword_ids, subword_ids == PAD_ID)
    pair_logits, exit_logits = stage_logits[:, -1], stage_logits[:, :-1]
    exit_targets = stage_logits[:, -1:].detach().float().sigmoid().expand_as(exit_logits)
    exit_loss = (_compute_known_losses(exit_logits, exit_targets) * output_weights).sum()
    weights = output_weights.repeat(len(pair_logits), 1)
    weights[:, 1] = reuse_weights
    pair_loss = (_compute_known_losses(pair_logits, pair_targets) * weights).sum()
    return (
        pair_loss + _EXIT_WEIGHT * exit_loss + _TOKEN_WEIGHT * _compute_known_losses(token_logits, token_targets).sum()
    )


def _compute_known_losses(logits: Tensor, targets: Tensor) -> Tensor:
    losses = functional.binary_cross_entropy_with_logits(logits.float(), targets.nan_to_num(), reduction="none")
    return losses * ~targets.isnan()
