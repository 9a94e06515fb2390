"""A reference implementation of both dialogue models in plain PyTorch, with padding and one step at a time.

It uses the weights of a `DialogueNetwork` but none of its code. It is the test oracle and the benchmark baseline.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from edusim.dialogue.corpus import EOS_ID, DialogueCorpus
from edusim.dialogue.network import DialogueNetwork
from edusim.types import IntArray

type Example = tuple[list[list[int]], list[int]]
"""The token ids of the context turns and of the reply, without EOS."""


def extract_examples(corpus: DialogueCorpus, replies: IntArray, turns: int) -> list[Example]:
    def get_token_ids(turn: int) -> list[int]:
        return corpus.token_ids[corpus.turn_offsets[turn] : corpus.turn_offsets[turn + 1] - 1].tolist()

    return [
        (
            [get_token_ids(turn) for turn in range(reply - min(turns, corpus.turn_positions[reply]), reply)],
            get_token_ids(reply),
        )
        for reply in replies
    ]


def pad_rows(rows: list[Tensor]) -> tuple[Tensor, Tensor]:
    """Return `rows` padded to equal length, and a mask that is false at the padding."""
    return pad_sequence(rows, True), pad_sequence([torch.ones(len(row), dtype=torch.bool) for row in rows], True)


def run_gru(cell: nn.GRUCell, inputs: Tensor, is_real: Tensor) -> Tensor:
    """Return the state of `cell` after each step of `inputs`. The state is unchanged where `is_real` is false."""
    state, states = inputs.new_zeros(len(inputs), cell.hidden_size), []
    for step, mask in zip(inputs.unbind(1), is_real.unbind(1), strict=True):
        state = torch.where(mask[:, None], cell(step, state), state)
        states.append(state)
    return torch.stack(states, 1)


def encode_contexts(network: DialogueNetwork, contexts: list[list[list[int]]]) -> tuple[Tensor, Tensor, Tensor]:
    """Return the attention memory, its mask and the initial decoder state for `contexts`."""
    turns = [[torch.tensor([*turn[::-1], EOS_ID]) for turn in context] for context in contexts]
    rows = [turn for context in turns for turn in context] if network.discourse else list(map(torch.cat, turns))
    words, is_word = pad_rows(rows)
    states = run_gru(network.encoder, network.dropout(network.encoder_embedding(words)), is_word)
    if not network.discourse:
        return states, is_word, states[:, -1]
    counts = list(map(len, contexts))
    summaries, is_turn = pad_rows(list(states[:, -1].split(counts)))
    discourse = run_gru(network.discourse, summaries, is_turn)
    if not network.attends_words:
        return discourse, is_turn, discourse[:, -1]
    word_states = [
        turn_states[mask] for turn_states, mask in zip(states.split(counts), is_word.split(counts), strict=True)
    ]
    word_memory, is_word = pad_rows(word_states)
    return torch.cat([discourse, word_memory], 1), torch.cat([is_turn, is_word], 1), discourse[:, -1]


def compute_reference_loss(network: DialogueNetwork, batch: list[Example]) -> Tensor:
    h, is_real, d = encode_contexts(network, [context for context, _ in batch])
    words, is_word = pad_rows([torch.tensor([EOS_ID, *reply, EOS_ID]) for _, reply in batch])
    embedded = network.dropout(network.decoder_embedding(words[:, :-1]))
    keys, c, outputs = network.attention.w1(h), torch.zeros_like(d), []
    for step in embedded.unbind(1):
        d = network.decoder(torch.cat([step, c], 1), d)
        u = torch.tanh(keys + network.attention.w2(d)[:, None]) @ network.attention.v
        a = u.masked_fill(~is_real, -torch.inf).softmax(1)
        c = torch.bmm(a[:, None], h)[:, 0]
        outputs.append(torch.cat([d, c], 1))
    scores = network.output(network.dropout(network.join(torch.stack(outputs, 1))))
    targets = words[:, 1:].masked_fill(~is_word[:, 1:], -100)
    return functional.cross_entropy(scores.flatten(0, 1), targets.flatten(), reduction="sum")
