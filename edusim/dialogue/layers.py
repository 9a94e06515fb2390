"""Additive attention and the output layer's loss, with memory-efficient gradients."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

_MAX_CHUNK_LOGITS = 2**23


class AttentionMemory(NamedTuple):
    """The encoder states h that each reply attends to, their projections W1 h, and the padding mask."""

    states: Tensor
    keys: Tensor
    is_padding: Tensor

    def select_rows(self, rows: slice | Tensor) -> AttentionMemory:
        return AttentionMemory(*(tensor[rows] for tensor in self))


class AdditiveAttention(nn.Module):
    """Attention with the scores v · tanh(W1 h + W2 d), for encoder states h and a decoder state d."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.w1, self.w2 = nn.Linear(size, size, bias=False), nn.Linear(size, size, bias=False)
        self.v = nn.Parameter(torch.randn(size) / size**0.5)

    def build_memory(self, states: Tensor, indices: Tensor) -> AttentionMemory:
        """Gather the memory of each row from `states` by `indices`, in which -1 marks padding."""
        flat_indices = indices.clamp(min=0).flatten()
        values, keys = (
            rows.index_select(0, flat_indices).unflatten(0, indices.shape) for rows in (states, self.w1(states))
        )
        return AttentionMemory(values, keys, indices < 0)

    def forward(self, decoder_states: Tensor, memory: AttentionMemory) -> tuple[Tensor, Tensor]:
        """Return the context vectors c and the attention weights a for `decoder_states`."""
        scores = _AttentionScores.apply(memory.keys, self.w2(decoder_states), self.v)
        weights = scores.masked_fill(memory.is_padding, -torch.inf).softmax(1)
        return (weights[:, None] @ memory.states)[:, 0], weights


class _AttentionScores(torch.autograd.Function):
    """Attention scores that recompute tanh in the backward pass, saving reply × context × size values."""

    @staticmethod
    def forward(ctx: Any, keys: Tensor, queries: Tensor, v: Tensor) -> Tensor:
        ctx.save_for_backward(keys, queries, v)
        return _compute_half_tanh(keys, queries) @ (2 * v)

    @staticmethod
    def backward(ctx: Any, grad_scores: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        keys, queries, v = ctx.saved_tensors
        half_tanh = _compute_half_tanh(keys, queries)
        grad_v = 2 * (grad_scores.flatten() @ half_tanh.flatten(0, 1))
        grad_keys = torch.addcmul(v, half_tanh.mul_(half_tanh), -4 * v, out=half_tanh).mul_(grad_scores[..., None])
        return grad_keys, grad_keys.sum(1), grad_v


def _compute_half_tanh(keys: Tensor, queries: Tensor) -> Tensor:
    """Return tanh(`keys` + `queries`) / 2 by way of the sigmoid, which is several times faster in torch."""
    return torch.add(2 * queries[:, None], keys, alpha=2).sigmoid_().sub_(0.5)


def compute_summed_loss(layer: nn.Linear, states: Tensor, targets: Tensor, dtype: torch.dtype) -> Tensor:
    """Return the summed cross-entropy of `layer(states)` against `targets`, multiplying matrices in `dtype`."""
    return _ChunkedCrossEntropy.apply(states, layer.weight, layer.bias, targets, dtype, torch.is_grad_enabled())


class _ChunkedCrossEntropy(torch.autograd.Function):
    """Cross-entropy that computes its gradients chunk by chunk in the forward pass, and never stores all logits."""

    @staticmethod
    def forward(
        ctx: Any, states: Tensor, weight: Tensor, bias: Tensor, targets: Tensor, dtype: torch.dtype, needs_grad: bool
    ) -> Tensor:
        cast_weight, loss = weight.to(dtype), states.new_zeros(())
        ctx.gradients = [torch.zeros_like(tensor) if needs_grad else tensor for tensor in (states, weight, bias)]
        grad_states, grad_weight, grad_bias = ctx.gradients
        for rows in _split_into_chunks(len(states), max(1, _MAX_CHUNK_LOGITS // len(weight))):
            chunk_states, chunk_targets = states[rows].to(dtype), targets[rows, None]
            log_probs = torch.addmm(bias.to(dtype), chunk_states, cast_weight.T)
            torch.log_softmax(log_probs, 1, out=log_probs)
            target_log_probs = log_probs.gather(1, chunk_targets).to(loss.dtype)
            loss -= target_log_probs.sum()
            if needs_grad:
                grad_logits = log_probs.exp_().scatter_(1, chunk_targets, target_log_probs.expm1().to(dtype))
                grad_states[rows] = grad_logits @ cast_weight
                grad_weight += grad_logits.T @ chunk_states
                grad_bias += grad_logits.sum(0)
        return loss

    @staticmethod
    def backward(ctx: Any, grad_loss: Tensor) -> tuple[Tensor | None, ...]:
        return *(gradient.mul_(grad_loss) for gradient in ctx.gradients), None, None, None


def _split_into_chunks(row_count: int, max_size: int) -> Iterator[slice]:
    """Split `row_count` rows into slices of at most `max_size` rows.

    Few distinct sizes are used, because oneDNN caches a kernel for each size, and a thousand take gigabytes.
    """
    bounds = sorted({*range(0, row_count, max_size), row_count - row_count % max_size % 32, row_count})
    return itertools.starmap(slice, itertools.pairwise(bounds))
