import itertools
import math

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from edusim.dialogue import layers
from edusim.dialogue.corpus import EOS_ID, DialogueCorpus, PackedSequences
from edusim.dialogue.layers import AdditiveAttention
from edusim.dialogue.network import DialogueNetwork, run_beam_search
from edusim.dialogue.settings import PRESETS, Settings
from experiments.plain_dialogue import compute_reference_loss, extract_examples

ARCHITECTURES = [("seq2seq", False), ("nseq2seq", False), ("nseq2seq", True)]
utterances = st.lists(st.sampled_from("abcdef"), min_size=1, max_size=7).map(" ".join)
dialogues = st.lists(st.lists(utterances, min_size=2, max_size=5), min_size=1, max_size=3)


def create_network(corpus, architecture, **overrides):
    torch.manual_seed(0)
    config = Settings(architecture[0], attend_words=architecture[1], size=6, **overrides)
    network = DialogueNetwork(config, len(corpus.vocabulary)).double().eval()
    for weight in network.parameters():
        torch.nn.init.normal_(weight, std=0.6)
    return network


def compute_loss(network, corpus, replies, turns=3):
    return network.compute_loss(corpus.get_contexts(replies, turns), corpus.get_targets(replies), torch.float64)


def test_attention_matches_a_manually_computed_value():
    attention = AdditiveAttention(2)
    attention.load_state_dict(
        {"w1.weight": torch.eye(2), "w2.weight": 2 * torch.eye(2), "v": torch.tensor([1.0, -1.0])}
    )
    memory = attention.build_memory(torch.eye(2), torch.tensor([[0, 1, -1]]))
    context, weights = attention(torch.tensor([[0.25, 0.0]]), memory)
    # u = tanh 1.5 - tanh 0 = 0.9051 and tanh 0.5 - tanh 1 = -0.2995, so a = 1 / (1 + e^-1.2046).
    assert weights[0].tolist() == pytest.approx([0.76935, 0.23065, 0], abs=1e-5)
    assert context[0].tolist() == pytest.approx([0.76935, 0.23065], abs=1e-5)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@settings(max_examples=15)
@given(dialogues, st.integers(1, 4), st.booleans())
def test_loss_and_gradients_match_the_reference_implementation(architecture, dialogues, turns, tied):
    corpus = DialogueCorpus.from_dialogues(dialogues)
    network = create_network(corpus, architecture, tied=tied)
    actual = compute_loss(network, corpus, corpus.reply_indices, turns)
    expected = compute_reference_loss(network, extract_examples(corpus, corpus.reply_indices, turns))
    torch.testing.assert_close(actual, expected)
    torch.testing.assert_close(*(torch.autograd.grad(loss / 3, network.parameters()) for loss in (actual, expected)))


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@settings(max_examples=15)
@given(dialogues)
def test_loss_is_independent_of_padding_and_batch_composition(architecture, dialogues):
    corpus = DialogueCorpus.from_dialogues(dialogues)
    network = create_network(corpus, architecture)
    unbatched_loss = sum(compute_loss(network, corpus, reply) for reply in corpus.reply_indices[:, None])
    torch.testing.assert_close(compute_loss(network, corpus, corpus.reply_indices[::-1]), unbatched_loss)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 0.05)])
def test_chunked_loss_and_gradients_match_cross_entropy(dtype, tolerance, monkeypatch):
    monkeypatch.setattr(layers, "_MAX_CHUNK_LOGITS", 30)
    torch.manual_seed(0)
    layer, states, targets = (torch.nn.Linear(4, 9), torch.randn(11, 4, requires_grad=True), torch.arange(11) % 9)
    actual = layers.compute_summed_loss(layer, states, targets, dtype)
    expected = torch.nn.functional.cross_entropy(layer(states), targets, reduction="sum")
    results = [(loss, *torch.autograd.grad(loss, [states, *layer.parameters()])) for loss in (actual, expected)]
    torch.testing.assert_close(*results, atol=tolerance, rtol=tolerance)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_exhaustive_beam_finds_the_most_probable_reply(architecture):
    corpus = DialogueCorpus.from_dialogues([["a b", "c", "b a c", "a"]])
    network = create_network(corpus, architecture)
    finished = [[*words, EOS_ID] for length in (1, 2) for words in itertools.product((2, 3, 4), repeat=length)]
    candidates = [*finished, *map(list, itertools.product((2, 3, 4), repeat=3))]

    def find_best_reply(reply):
        def compute_loss_per_word(words):
            targets = PackedSequences(np.array(words), np.array([len(words)]))
            loss = network.compute_loss(corpus.get_contexts(reply, 2), targets, torch.float64).item()
            return loss / (len(words) + (EOS_ID not in words))

        return [word for word in min(candidates, key=compute_loss_per_word) if word != EOS_ID]

    with torch.no_grad():
        results = run_beam_search(network, corpus.get_contexts(corpus.reply_indices, 2), 40, 3)
        assert results == list(map(find_best_reply, corpus.reply_indices[:, None]))


def test_paper_preset_has_the_published_hyperparameters():
    preset = PRESETS["paper"]
    assert (preset.size, preset.vocabulary, preset.batch, preset.dropout) == (512, 40_000, 64, 0)
    assert (preset.optimiser, preset.rate, preset.decay, preset.clip, preset.anneal) == ("sgd", 0.5, 0.99, 5, False)
    with torch.device("meta"):
        network = DialogueNetwork(preset, preset.vocabulary)
    assert sum(math.prod(weight.shape) == 40_000 * 512 for weight in network.parameters()) == 3
