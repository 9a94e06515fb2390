"""The parser's networks, which tag words and the gaps between them."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from edusim.dialogue.devices import select_dtype
from edusim.syntax.labels import POS_TAGS
from edusim.syntax.subwords import END_ID, PAD_ID
from edusim.training.deberta import Architecture, Backbone, Vocabulary
from edusim.training.parser.examples import BOUNDARY_COLUMN, HEAD_NAMES, IGNORE_INDEX, ParserExample, Treebank
from edusim.types import AnyArray


class ParserNetwork(Backbone):
    """The student network. It encodes one position per word, not per subword, for speed."""

    loss_weights: ClassVar = (0.5, 0.5, 1.0, 0.5, 8.0, 1.0)  # One for each of HEAD_NAMES.

    def __init__(self, pretrained: Any, vocabulary: Vocabulary, architecture: Architecture, treebank: Treebank) -> None:
        super().__init__(pretrained.base_model, vocabulary, architecture)
        self.slot_gains = nn.Parameter(torch.tensor([1.0, 0.6, 0.6, 0.8])[:, None].repeat(1, self.hidden_size))
        output_sizes = [len(POS_TAGS), *[len(treebank.tetra_tags)] * 2, len(treebank.relations), 1, 1]
        self.heads["read_gap"] = nn.Linear(2 * self.hidden_size, self.hidden_size)
        for name, output_size in zip(HEAD_NAMES, output_sizes, strict=True):
            self.heads[name] = nn.Linear(self.hidden_size, output_size)

    def forward(self, subword_ids: Tensor, is_padding: Tensor | None = None) -> dict[str, Tensor]:
        """Return each head's logits for `subword_ids` from position 1 on, and the gap states."""
        states = self.encode((self.embed(subword_ids) * self.slot_gains).sum(2), is_padding)
        words = states[:, 1:]
        gaps = functional.gelu(self.heads["read_gap"](torch.cat([states[:, :-1], words], -1)))
        word_heads = ("tags", "words", "relations")
        outputs = {name: self.heads[name](words if name in word_heads else gaps) for name in HEAD_NAMES}
        return outputs | {"states": gaps}

    def predict_logits(self, sentences: Sequence[Sequence[str]]) -> dict[str, Tensor]:
        """Return each head's logits for the words of `sentences`, padded to one length."""
        return self._run_batch(pad_batch(list(map(self.tokenizer.encode_slots, sentences)), PAD_ID))

    def compute_loss(self, examples: Sequence[ParserExample]) -> Tensor:
        """Return the weighted loss of all heads, summed over the words of `examples`."""
        outputs = self.predict_logits([example.words for example in examples])
        targets = pad_batch([example.targets for example in examples], IGNORE_INDEX)
        total_loss = torch.zeros(())
        for column, head in enumerate(HEAD_NAMES):
            is_known = targets[..., column] != IGNORE_INDEX
            logits, labels = outputs[head][is_known], targets[..., column][is_known]
            if column >= BOUNDARY_COLUMN:
                loss = functional.binary_cross_entropy_with_logits(logits[:, 0], labels, reduction="sum")
            else:
                loss = functional.cross_entropy(logits, labels.long(), reduction="sum")
            total_loss = total_loss + self.loss_weights[column] * loss
        return total_loss

    def _run_batch(self, subword_ids: Tensor) -> dict[str, Tensor]:
        with torch.autocast("cpu", enabled=select_dtype(torch.device("cpu")) == torch.bfloat16):
            outputs = self(subword_ids, subword_ids[..., 0] == PAD_ID)
        return {name: values.float() for name, values in outputs.items()}


class TeacherNetwork(ParserNetwork):
    """The teacher network. It encodes one position per subword, and its loss favours EDU boundaries."""

    loss_weights: ClassVar = (0.25, 0.25, 0.5, 0.5, 8.0, 0.0)

    def predict_logits(self, sentences: Sequence[Sequence[str]]) -> dict[str, Tensor]:
        """Return each head's logits at the first subword of each word of `sentences`."""
        slots = list(map(self.tokenizer.encode_slots, sentences))
        subword_ids = pad_batch([np.append(rows[rows != PAD_ID], END_ID) for rows in slots], PAD_ID)
        start_indices = pad_batch([(rows != PAD_ID).sum(1).cumsum()[:-1] - 1 for rows in slots], 0)
        outputs = self._run_batch(functional.pad(subword_ids[..., None], (0, 3), value=PAD_ID))
        return {name: values[torch.arange(len(slots))[:, None], start_indices] for name, values in outputs.items()}


def pad_batch(arrays: Sequence[AnyArray], padding: float) -> Tensor:
    return pad_sequence(list(map(torch.from_numpy, arrays)), batch_first=True, padding_value=padding)
