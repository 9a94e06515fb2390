"""The cross-encoder's network: a logit for each output on a pair, and a logit for each word that differs."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from edusim.features.cross_encoder import build_input_ids
from edusim.syntax.subwords import PAD_ID
from edusim.training.deberta import Architecture, Backbone, Vocabulary, load_pretrained
from edusim.types import AnyArray, Float32Array

EXIT_DEPTHS = (4, 6, 8)
"""The layers after which a small head estimates the final logits, so that an easy pair can stop there."""
NLI_CLASSES = ("contradiction", "entailment", "neutral")

# The initial weights of each of LOGIT_NAMES, as a combination of the base model's logits for NLI_CLASSES.
_ENTAILMENT = (-0.25, 0.5, -0.25)
_INITIAL_WEIGHTS = (_ENTAILMENT, (0, 0.2, -0.2), (0.5, -0.25, -0.25), _ENTAILMENT, _ENTAILMENT, (-0.1, 0.1, 0))
# Added to each sequence's length, so that a batch of very short ones is not huge.
_SEQUENCE_OVERHEAD = 12
_EXIT_SIZE = 192


class CrossEncoderNetwork(Backbone):
    """With `keep_nli_head`, its pair logits are the pretrained model's, in the order of NLI_CLASSES."""

    def __init__(
        self, pretrained: Any, vocabulary: Vocabulary, architecture: Architecture, *, keep_nli_head: bool = False
    ) -> None:
        super().__init__(pretrained.base_model, vocabulary, architecture)
        self.pooler = pretrained.pooler.dense
        class_ids = [pretrained.config.label2id[name] for name in NLI_CLASSES]
        mixing = torch.eye(len(class_ids)) if keep_nli_head else torch.tensor(_INITIAL_WEIGHTS)
        self.heads["pair"] = nn.Linear(self.hidden_size, len(mixing))
        self.heads["pair"].load_state_dict(
            {name: mixing @ weight[class_ids] for name, weight in pretrained.classifier.state_dict().items()}
        )
        self.heads["token"] = nn.Linear(self.hidden_size, 1)
        exit_depths = [depth for depth in EXIT_DEPTHS if depth < len(self.layers) and not keep_nli_head]
        self.stage_bounds = (0, *exit_depths, len(self.layers))
        for depth in exit_depths:
            self.heads[f"exit_{depth}"] = nn.Sequential(
                nn.Linear(2 * self.hidden_size, _EXIT_SIZE), nn.GELU(), nn.Linear(_EXIT_SIZE, len(mixing))
            )

    @classmethod
    def from_pretrained(cls, architecture: Architecture, *, keep_nli_head: bool = False) -> Self:
        return cls(*load_pretrained(architecture.base_model), architecture, keep_nli_head=keep_nli_head)

    def forward(self, subword_ids: Tensor, is_padding: Tensor) -> tuple[Tensor, Tensor]:
        """Return the pair logits, indexed by pair, stage and output, and the last stage's token logits."""
        states, pair_logits = subword_ids, []
        for stage in range(len(self.stage_bounds) - 1):
            logits, states = self.run_stage(stage, states, is_padding)
            pair_logits.append(logits)
        return torch.stack(pair_logits, 1), states

    def run_stage(self, stage: int, inputs: Tensor, is_padding: Tensor | None) -> tuple[Tensor, Tensor]:
        """Return the pair logits after the layers of `stage`, and the input of the next stage.

        The first stage takes subword ids, and the last returns token logits in place of hidden states.
        """
        start, end = self.stage_bounds[stage : stage + 2]
        states = inputs if stage else self.input_norm(self.embed(inputs))
        layout = self.create_layout(states, is_padding)
        for layer in self.layers[start:end]:
            states = layer(states, layout)
        if end == len(self.layers):
            pair_logits = self.heads["pair"](functional.gelu(self.pooler(states[:, 0])))
            return pair_logits, self.heads["token"](states)[..., 0]
        if is_padding is None:
            mean_states = states.mean(1)
        else:
            mean_states = (states * ~is_padding[..., None]).sum(1) / (~is_padding).sum(1, keepdim=True)
        return self.heads[f"exit_{end}"](torch.cat([states[:, 0], mean_states], 1)), states

    @torch.inference_mode()
    def predict_logits(self, pairs: Sequence[tuple[str, str]], batch_tokens: int) -> Float32Array:
        """Return the logits of `pairs`, indexed by pair, stage and output."""
        sequences = [build_input_ids(map(str.split, pair), self.tokenizer)[0] for pair in pairs]
        batches, logits = list(batch_by_length(sequences, batch_tokens)), []
        for indices in batches:
            padded = pad_sequences([sequences[index] for index in indices], PAD_ID)
            inputs = torch.from_numpy(padded).to(self.embeddings.device, non_blocking=True)
            logits.append(self(inputs, inputs == PAD_ID)[0])
        return torch.cat(logits).float().cpu().numpy()[np.concatenate(batches).argsort()]


def batch_by_length(sequences: Sequence[AnyArray], batch_tokens: int) -> Iterator[list[int]]:
    """Yield the indices of batches of similar lengths, each with about `batch_tokens` tokens."""
    batch: list[int] = []
    for index in np.argsort(list(map(len, sequences)), kind="stable").tolist():
        if (len(sequences[index]) + _SEQUENCE_OVERHEAD) * len(batch) >= batch_tokens:
            yield batch
            batch = []
        batch.append(index)
    yield batch


def pad_sequences(sequences: Sequence[AnyArray], padding: float) -> AnyArray:
    lengths = np.array(list(map(len, sequences)))
    padded = np.full((len(sequences), lengths.max()), padding, sequences[0].dtype)
    padded[np.arange(lengths.max()) < lengths[:, None]] = np.concatenate(sequences)
    return padded
