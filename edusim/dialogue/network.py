"""The seq2seq+A and Nseq2seq+A networks, and beam search."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from edusim.dialogue.corpus import EOS_ID, UNKNOWN_ID, Contexts, PackedSequences, compute_positions
from edusim.dialogue.layers import AdditiveAttention, AttentionMemory, compute_summed_loss
from edusim.dialogue.settings import Settings
from edusim.types import AnyArray, IntArray


class DecoderState(NamedTuple):
    """The decoder's hidden state d and attention context c, with one row per reply."""

    hidden: Tensor
    context: Tensor

    def select_rows(self, rows: slice | Tensor) -> DecoderState:
        return DecoderState(self.hidden[rows], self.context[rows])


class Packing(NamedTuple):
    """The time-major order of variable-length sequences, longest first: step t takes the next `sizes[t]` `indices`."""

    order: IntArray
    indices: IntArray
    sizes: list[int]

    @classmethod
    def from_lengths(cls, lengths: IntArray) -> Packing:
        order, steps = np.argsort(-lengths, kind="stable"), compute_positions(lengths)
        return cls(order, np.lexsort((-lengths.repeat(lengths), steps)), np.bincount(steps).tolist())


class DialogueNetwork(nn.Module):
    """A GRU encoder-decoder with attention. Nseq2seq+A adds a `discourse` GRU over the final states of the turns."""

    def __init__(self, settings: Settings, vocabulary_size: int) -> None:
        super().__init__()
        size = settings.size
        self.attends_words = settings.attend_words or settings.architecture == "seq2seq"
        self.encoder_embedding, self.decoder_embedding = (nn.Embedding(vocabulary_size, size) for _ in range(2))
        self.encoder = nn.GRUCell(size, size)
        self.discourse = nn.GRUCell(size, size) if settings.architecture == "nseq2seq" else None
        self.decoder = nn.GRUCell(2 * size, size)
        self.attention = AdditiveAttention(size)
        self.join, self.output = nn.Linear(2 * size, size), nn.Linear(size, vocabulary_size)
        self.dropout = nn.Dropout(settings.dropout)
        for embedding in (self.encoder_embedding, self.decoder_embedding):
            nn.init.normal_(embedding.weight, std=0.1)
        if settings.tied:
            self.output.weight = self.decoder_embedding.weight

    def get_saved_parameters(self) -> dict[str, nn.Parameter]:
        """Return each parameter under its key in a saved model. A tied weight appears once."""
        layers = {
            "encoder_embedding": self.encoder_embedding,
            "decoder_embedding": self.decoder_embedding,
            "encoder": self.encoder,
            "discourse": self.discourse,
            "decoder": self.decoder,
            "attention.w1": self.attention.w1,
            "attention.w2": self.attention.w2,
            "join": self.join,
            "output": self.output,
        }
        parameters = {"attention.v": self.attention.v}
        for prefix, layer in layers.items():
            parameters.update(layer.named_parameters(prefix) if layer is not None else ())
        if self.output.weight is self.decoder_embedding.weight:
            del parameters["output.weight"]
        return parameters

    def to_tensor(self, array: AnyArray) -> Tensor:
        """Convert `array` to a tensor on the network's device."""
        return torch.as_tensor(array, device=self.join.weight.device)

    def encode_contexts(self, contexts: Contexts, rows: IntArray) -> tuple[AttentionMemory, DecoderState]:
        """Return the attention memory and the initial decoder state for the `contexts` at the indices `rows`.

        Each memory row holds the turn states, followed by the word states.
        """
        (words, lengths), counts = contexts
        context_lengths = np.add.reduceat(lengths, counts.cumsum() - counts)
        embedded = self.dropout(self.encoder_embedding(self.to_tensor(words)))
        if self.discourse is None:
            levels = [(self._run_gru(self.encoder, embedded, context_lengths), context_lengths)]
        else:
            word_states = self._run_gru(self.encoder, embedded, lengths)
            levels = [(self._run_gru(self.discourse, self._select_final_states(word_states, lengths), counts), counts)]
            levels += [(word_states, context_lengths)] * self.attends_words
        context_indices = np.concatenate([np.arange(len(counts)).repeat(sizes) for _, sizes in levels])
        widths = np.bincount(context_indices)
        indices = np.full((len(counts), widths.max()), -1)
        indices[np.arange(widths.max()) < widths[:, None]] = context_indices.argsort(kind="stable")
        memory = self.attention.build_memory(torch.cat([states for states, _ in levels]), self.to_tensor(indices[rows]))
        hidden = self._select_final_states(*levels[0])[self.to_tensor(rows)]
        return memory, DecoderState(hidden, torch.zeros_like(hidden))

    def decode_step(
        self, embedded: Tensor, state: DecoderState, memory: AttentionMemory
    ) -> tuple[DecoderState, Tensor]:
        """Advance the decoder by the `embedded` token, and return the new state and the attention weights."""
        hidden = self.decoder(torch.cat([embedded, state.context], 1), state.hidden)
        context, weights = self.attention(hidden, memory)
        return DecoderState(hidden, context), weights

    def project_state(self, state: DecoderState) -> Tensor:
        """Project the hidden state and the context of `state` to the input of the output layer."""
        return self.dropout(self.join(torch.cat(list(state), 1)))

    def decode_with_teacher_forcing(
        self, contexts: Contexts, targets: PackedSequences
    ) -> tuple[list[tuple[DecoderState, Tensor]], Tensor]:
        """Return the result of each `decode_step` along `targets`, longest first, and the target ids in that order."""
        packing = Packing.from_lengths(targets.lengths)
        memory, state = self.encode_contexts(contexts, packing.order)
        # Every reply ends with EOS, so shifting the concatenation by one gives each reply EOS as its first input.
        previous_ids = self.to_tensor(np.append(EOS_ID, targets.values)[packing.indices])
        steps = []
        for embedded in self.dropout(self.decoder_embedding(previous_ids)).split(packing.sizes):
            if len(embedded) < len(state.hidden):
                memory, state = memory.select_rows(slice(len(embedded))), state.select_rows(slice(len(embedded)))
            state, weights = self.decode_step(embedded, state, memory)
            steps.append((state, weights))
        return steps, self.to_tensor(targets.values[packing.indices])

    def compute_loss(self, contexts: Contexts, targets: PackedSequences, dtype: torch.dtype = torch.float32) -> Tensor:
        """Return the negative log likelihood of `targets` given `contexts`, summed over all tokens."""
        steps, words = self.decode_with_teacher_forcing(contexts, targets)
        states = DecoderState(*map(torch.cat, zip(*(state for state, _ in steps), strict=True)))
        return compute_summed_loss(self.output, self.project_state(states), words, dtype)

    def _run_gru(self, cell: nn.GRUCell, inputs: Tensor, lengths: IntArray) -> Tensor:
        """Return the state of `cell` after each of `inputs`, starting each sequence from a zero state."""
        packing = Packing.from_lengths(lengths)
        states = [inputs.new_zeros(len(lengths), cell.hidden_size)]
        for step in inputs.index_select(0, self.to_tensor(packing.indices)).split(packing.sizes):
            states.append(cell(step, states[-1][: len(step)]))
        return torch.cat(states[1:]).index_select(0, self.to_tensor(packing.indices.argsort()))

    def _select_final_states(self, states: Tensor, lengths: IntArray) -> Tensor:
        return states.index_select(0, self.to_tensor(lengths.cumsum() - 1))


def run_beam_search(network: DialogueNetwork, contexts: Contexts, beam: int, max_words: int) -> list[list[int]]:
    """Return the token ids of the reply with the highest log probability per word for each of `contexts`.

    A reply is never empty, never contains `UNKNOWN_ID`, and has at most `max_words` tokens.
    """
    count = len(contexts.turn_counts)
    memory, state = network.encode_contexts(contexts, np.arange(count).repeat(beam))
    active, hypotheses = network.to_tensor(np.arange(count)), network.to_tensor(np.full((count, beam, 1), EOS_ID))
    scores = state.hidden.new_full((count, beam), -torch.inf)
    scores[:, 0] = 0
    replies: dict[int, list[int]] = {}
    for length in range(max_words):
        previous_ids = hypotheses[..., -1].flatten()
        state, _ = network.decode_step(network.decoder_embedding(previous_ids), state, memory)
        log_probs = network.output(network.project_state(state)).log_softmax(1)
        log_probs[:, [UNKNOWN_ID] if length else [UNKNOWN_ID, EOS_ID]] = -torch.inf
        if length:  # A finished hypothesis can only repeat EOS, at no cost.
            log_probs[previous_ids == EOS_ID] = -torch.inf
            log_probs[previous_ids == EOS_ID, EOS_ID] = 0
        scores, top_indices = log_probs.add_(scores.view(-1, 1)).view(len(active), -1).topk(beam)
        parents = network.to_tensor(np.arange(len(active)) * beam)[:, None] + top_indices // log_probs.shape[1]
        hypotheses = torch.cat([hypotheses.flatten(0, 1)[parents], top_indices[..., None] % log_probs.shape[1]], 2)
        is_finished = (hypotheses[..., -1] == EOS_ID).all(1) | (length + 1 == max_words)
        best = (scores / ((hypotheses != EOS_ID).sum(2) + 1)).argmax(1)
        replies |= zip(active[is_finished].tolist(), hypotheses[is_finished, best[is_finished]].tolist(), strict=True)
        active, hypotheses, scores, parents = (tensor[~is_finished] for tensor in (active, hypotheses, scores, parents))
        if not len(active):
            break
        state = state.select_rows(parents.flatten())
        if is_finished.any():
            memory = memory.select_rows(parents.flatten())
    return [[token_id for token_id in replies[index] if token_id != EOS_ID] for index in range(count)]
