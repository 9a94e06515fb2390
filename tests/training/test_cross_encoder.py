import math
import random
from unittest import mock

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from transformers import DebertaV2ForSequenceClassification

from edusim.features.cross_encoder import EncodedPair, build_input_ids
from edusim.training.cross_encoder import network as network_module
from edusim.training.cross_encoder import teachers, train
from edusim.training.cross_encoder.augmentation import add_distractors, augment_words, swap_texts
from edusim.training.cross_encoder.build import MIX, export_cross_encoder
from edusim.training.cross_encoder.network import CrossEncoderNetwork
from edusim.training.cross_encoder.targets import SourceConfig, TrainingPair, compute_targets, compute_word_targets
from edusim.training.cross_encoder.train import DistillationConfig, train_network
from edusim.training.deberta import Architecture
from edusim.training.sources.examples import Example
from edusim.training.sources.registry import SOURCES
from tests.training.test_parser import VOCABULARY, create_deberta

ARCHITECTURE = Architecture("", layer_count=2, vocabulary_size=99, max_distance=40)
CONFIG = DistillationConfig(epochs=1, learning_rate=3e-3, layer_decay=1, batch_tokens=300, base_fraction=0)
SAME, DIFFERENT = [-7, 7, 7, 3], [7, -7, -7, 0]


def create_pretrained():
    config = create_deberta().config
    config.pooler_hidden_size, config.id2label = (
        config.hidden_size,
        dict(enumerate(["entailment", "neutral", "contradiction"])),
    )
    config.label2id = {name: index for index, name in config.id2label.items()}
    config.max_relative_positions = 64
    return DebertaV2ForSequenceClassification(config).eval()


def create_network():
    with mock.patch.object(network_module, "EXIT_DEPTHS", (1,)):
        return CrossEncoderNetwork(create_pretrained(), VOCABULARY, ARCHITECTURE)


def create_pair(example, logits, **options):
    config = SourceConfig("test", **options)
    return TrainingPair(example, compute_targets([example], np.array([logits], np.float32), config)[0], config)


PAIRS = [
    create_pair(Example("we go", "we run"), SAME),
    create_pair(Example("we go", "we sit", marks_b="02"), DIFFERENT),
]


def test_mix_names_only_registered_sources():
    assert {config.name for config in MIX} == {name.removesuffix("-held-out") for name in SOURCES}


def test_teacher_network_reproduces_the_pretrained_logits_in_class_order():
    pretrained, pairs = create_pretrained(), [("we go home now and then", "we go"), ("a", "b")]
    network = CrossEncoderNetwork(pretrained, VOCABULARY, ARCHITECTURE, keep_nli_head=True).eval()
    for pair, logits in zip(pairs, network.predict_logits(pairs, 1000)[:, -1], strict=True):
        subword_ids = torch.from_numpy(build_input_ids(map(str.split, pair), network.tokenizer)[0])
        assert logits == pytest.approx(pretrained(subword_ids[None]).logits[0, [2, 0, 1]].tolist(), abs=0.1)


def test_labels_are_saved_without_text_and_only_missing_ones_are_computed(tmp_path):
    path, examples = tmp_path / "labels.safetensors", [Example("secret", "b"), Example("b", "secret")]
    with mock.patch.object(
        teachers, "_run_teachers", side_effect=[np.array([SAME]), np.array([[0.5, -1, 20, 0]])]
    ) as run:
        teachers.label_examples(examples[:1], path)
        assert teachers.label_examples(examples, path).tolist() == [SAME, [0.5, -1, 127 / 16, 0]]
    assert [list(call.args[0]) for call in run.call_args_list] == [examples[:1], examples[1:]]
    assert b"secret" not in path.read_bytes()


def test_meaning_target_blends_the_label_with_the_weaker_entailment():
    targets = create_pair(Example("a", "b", meaning=1.0), [-8, 2.6, -1.3, 0], label_weight=0.5).targets
    assert targets[[0, 3, 4, 5]] == pytest.approx([(1 + expit(-1)) / 2, expit(2), expit(-1), 0.5])


def test_leniency_does_not_excuse_a_contradiction():
    neutral, contradiction = (
        create_pair(Example("a", "b"), [logit, 0, 0, 0], leniency=2).targets[0] for logit in (-8, 8)
    )
    assert neutral > 0.8 and contradiction == pytest.approx(0.5, abs=0.01)


def test_claim_has_only_forward_targets():
    pair = add_distractors(PAIRS[1], [PAIRS[0]], random.Random(0))
    assert np.isnan(pair.targets).tolist() == [True, True, False, False, True, True]
    evidence_targets, claim_targets = compute_word_targets(pair)
    assert all(map(math.isnan, evidence_targets)) and claim_targets == pytest.approx([0, 1], abs=0.01)


def test_single_edit_of_a_near_copy_is_marked_in_either_order():
    pair = create_pair(Example("the red door is open", "the blue door is open"), [8, -8, 2, 0])
    assert np.round(compute_word_targets(pair)).tolist() == [[0, 1, 0, 0, 0]] * 2
    assert swap_texts(pair).targets[3:5].tolist() == pair.targets[4:2:-1].tolist()


@given(st.text(min_size=1).filter(str.split), st.integers())
def test_augmentation_keeps_the_word_count(text, seed):
    words = text.split()
    assert list(map(len, augment_words(words, words, random.Random(seed)))) == [len(words)] * 2


def test_exported_stages_have_learned_the_label_and_the_differing_word(tmp_path):
    network = create_network()
    train_network(network, PAIRS * 1500, CONFIG, tmp_path / "checkpoint")
    encoder = export_cross_encoder(network, np.zeros(0, np.uint64))
    same, different = (EncodedPair(encoder, *pair.example[:2]) for pair in PAIRS)
    with mock.patch.object(encoder, "run_stage", wraps=encoder.run_stage) as run_stage:
        assert same.compute_logits([(-1, 1)])[0] > 1 and run_stage.call_count == 1
        assert same.compute_logits()[0] > 0 and run_stage.call_count == 2
    assert different.compute_logits()[0] < 0 and (different.token_logits[1] > 0).tolist() == [False, True]


def test_resumed_training_gives_the_weights_of_an_uninterrupted_run(tmp_path, monkeypatch):
    monkeypatch.setattr(train, "_CHECKPOINT_SECONDS", -1)
    monkeypatch.setattr("edusim.training.cross_encoder.batches._BATCHES_PER_SHARD", 5)
    expected, actual = create_network(), create_network()
    train_network(expected, PAIRS * 30, CONFIG, tmp_path / "uninterrupted")
    with (
        mock.patch.object(train.progress, "report_progress", side_effect=[None, KeyboardInterrupt]),
        pytest.raises(KeyboardInterrupt),
    ):
        train_network(create_network(), PAIRS * 30, CONFIG, tmp_path / "resumed")
    train_network(actual, PAIRS * 30, CONFIG, tmp_path / "resumed")
    torch.testing.assert_close(actual.state_dict(), expected.state_dict())
