"""A compact DeBERTa: its position projections are parameters, and its vocabulary is pruned and int8."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from tokenizers import Tokenizer, models
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModelForSequenceClassification, AutoTokenizer
from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

from edusim.syntax.subwords import UNKNOWN_ID, SubwordTokenizer

HEAD_SIZE = 64
type Vocabulary = Sequence[tuple[str, float]]


@dataclass(frozen=True)
class Architecture:
    """How much of the pretrained model `base_model` a network keeps.

    Tokens further apart than `max_distance` share one position vector, which keeps the projections small.
    """

    base_model: str
    layer_count: int
    vocabulary_size: int
    max_distance: int
    dropout: float = 0.0


def load_pretrained(name: str) -> tuple[Any, Vocabulary]:
    """Download the sequence classifier `name`, and return it with its subwords and their log probabilities."""
    torch.manual_seed(0)
    tokenizer = json.loads(AutoTokenizer.from_pretrained(name).backend_tokenizer.to_str())
    model = AutoModelForSequenceClassification.from_pretrained(name, dtype=torch.float32)
    return model, tokenizer["model"]["vocab"]


class AttentionLayout(NamedTuple):
    """The `window` of relative positions that a sequence spans, the indices into it, and the padding mask."""

    window: slice
    query_indices: Tensor
    key_indices: Tensor
    mask: Tensor | None


class Layer(nn.Module):
    """Disentangled attention and a feed-forward block."""

    def __init__(self, pretrained: Any, positions: Tensor, dropout: float) -> None:
        super().__init__()
        attention = pretrained.attention.self
        projections = [attention.query_proj, attention.key_proj, attention.value_proj]
        hidden_size = positions.shape[1]
        self.head_count = hidden_size // HEAD_SIZE
        self.qkv_projection = nn.Linear(hidden_size, 3 * hidden_size)
        self.qkv_projection.weight.data = torch.cat([linear.weight.data for linear in projections])
        self.qkv_projection.bias.data = torch.cat([linear.bias.data for linear in projections])
        self.position_queries, self.position_keys = (
            nn.Parameter(linear(positions).detach().T.reshape(self.head_count, HEAD_SIZE, -1).clone())
            for linear in projections[:2]
        )
        self.output_projection = pretrained.attention.output.dense
        self.attention_norm = pretrained.attention.output.LayerNorm
        self.up_projection = pretrained.intermediate.dense
        self.down_projection = pretrained.output.dense
        self.output_norm = pretrained.output.LayerNorm
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: Tensor, layout: AttentionLayout) -> Tensor:
        batch_size = states.shape[0] if layout.mask is not None else 1
        projected = self.qkv_projection(states).view(batch_size, -1, 3 * self.head_count, HEAD_SIZE)
        queries, keys, values = projected.transpose(1, 2).split(self.head_count, dim=1)
        to_position = (queries @ self.position_keys[..., layout.window]).gather(-1, layout.query_indices)
        from_position = (keys @ self.position_queries[..., layout.window]).gather(-1, layout.key_indices)
        scores = queries @ keys.transpose(2, 3) + to_position + from_position.transpose(2, 3)
        scores = scores * (3 * HEAD_SIZE) ** -0.5
        if layout.mask is not None:
            scores = scores + layout.mask.to(scores.dtype)
        context = scores.softmax(-1, dtype=scores.dtype) @ values
        context = context.transpose(1, 2).reshape(batch_size, -1, self.head_count * HEAD_SIZE)
        states = self.attention_norm(states + self.dropout(self.output_projection(context)))
        hidden = functional.gelu(self.up_projection(states))
        return self.output_norm(states + self.dropout(self.down_projection(hidden)))

    def estimate_neuron_importance(self) -> Tensor:
        """Return, after a backward pass, the first-order change of the loss if each neuron were removed."""
        return (self.down_projection.weight.data * self.down_projection.weight.grad).sum(0).abs()

    def keep_neurons(self, indices: Tensor) -> None:
        """Prune the feed-forward block to the neurons at `indices`."""
        self.up_projection.weight = nn.Parameter(self.up_projection.weight.data[indices])
        self.up_projection.bias = nn.Parameter(self.up_projection.bias.data[indices])
        self.down_projection.weight = nn.Parameter(self.down_projection.weight.data[:, indices])


class Backbone(nn.Module):
    """The first layers of a pretrained DeBERTa. A subclass adds its output layers to `heads`."""

    def __init__(self, pretrained: Any, vocabulary: Vocabulary, architecture: Architecture) -> None:
        super().__init__()
        # The most frequent subwords, and the single letters and symbols of European scripts.
        subword_ids = [
            index
            for index, (subword, _) in enumerate(vocabulary)
            if (index < architecture.vocabulary_size and not subword.startswith("<0x"))
            or (len(subword) == 1 and subword < "\u2c00")
        ]
        subwords = [(vocabulary[index][0], vocabulary[index][1]) for index in subword_ids]
        self.tokenizer_json = Tokenizer(models.Unigram(subwords, UNKNOWN_ID)).to_str()
        self.tokenizer = SubwordTokenizer(self.tokenizer_json)
        vectors = pretrained.embeddings.word_embeddings.weight.data[subword_ids]
        vectors[0] = 0
        self.hidden_size = vectors.shape[1]
        # Frozen, so that words that the training data lacks stay comparable with those that it has.
        scales = vectors.abs().amax(1, keepdim=True).clamp(min=1e-8) / 127
        self.embedding_scales = nn.Buffer(scales)
        self.embeddings = nn.Buffer((vectors / scales).round().to(torch.int8))
        self.input_norm = pretrained.embeddings.LayerNorm
        self.max_distance = architecture.max_distance
        positions = pretrained.encoder.get_rel_embedding()
        center, distances = len(positions) // 2, torch.arange(-self.max_distance, self.max_distance + 1)
        buckets = make_log_bucket_position(distances, center, len(positions)).long()
        self.layers = nn.ModuleList(
            Layer(layer, positions[center + buckets], architecture.dropout)
            for layer in pretrained.encoder.layer[: architecture.layer_count]
        )
        self.dropout = nn.Dropout(architecture.dropout)
        self.heads = nn.ModuleDict()

    def embed(self, subword_ids: Tensor) -> Tensor:
        scales = self.embedding_scales[subword_ids]
        return self.embeddings[subword_ids].to(scales.dtype) * scales

    def encode(self, vectors: Tensor, is_padding: Tensor | None) -> Tensor:
        """Return the last hidden state at each position. Without `is_padding`, the batch is one sequence."""
        states, layout = self.dropout(self.input_norm(vectors)), self.create_layout(vectors, is_padding)
        for layer in self.layers:
            states = layer(states, layout)
        return self.dropout(states)

    def create_layout(self, states: Tensor, is_padding: Tensor | None) -> AttentionLayout:
        positions = torch.arange(states.shape[1])
        radius = positions[-1].clamp(max=self.max_distance)
        positions = positions.to(states.device, non_blocking=True)
        distances = (positions[:, None] - positions).clamp(-self.max_distance, self.max_distance)
        shape = (1 if is_padding is None else len(states), self.hidden_size // HEAD_SIZE, -1, -1)
        return AttentionLayout(
            slice(self.max_distance - radius, self.max_distance + radius + 1),
            (radius + distances).expand(shape),
            (radius - distances).expand(shape),
            None if is_padding is None else is_padding[:, None, None] * -1e4,
        )
