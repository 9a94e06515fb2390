import random
import string

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import DebertaV2Config, DebertaV2Model

from edusim.corpora.gum import GoldSentence
from edusim.training.parser.augmentation import augment_examples
from edusim.training.parser.distillation import label_with_teacher
from edusim.training.parser.examples import BOUNDARY_COLUMN, SENTENCE_COLUMN, TAG_COLUMN, Treebank
from edusim.training.parser.fit import TrainingConfig, fit_network
from edusim.training.parser.network import ParserNetwork
from edusim.training.parser.train import export_encoder

CONFIG = TrainingConfig(
    "",
    layer_count=2,
    vocabulary_size=99,
    max_distance=8,
    feed_forward_widths=(64, 32, 32),
    learning_rate=3e-3,
    layer_decay=1,
    batch_words=24,
    dropout=0,
)
VOCABULARY = [(subword, -1.0) for subword in ["[PAD]", "[CLS]", "[SEP]", "[UNK]", "▁", ".", *string.ascii_letters]]
SENTENCE = GoldSentence(
    document="",
    is_paragraph_start=False,
    text="",
    words="We left as it rained .".split(),
    tags="PRP VBD IN PRP VBD .".split(),
    relations="nsubj root mark nsubj advcl punct".split(),
    is_edu_start=[True, False, True, False, False, False],
    tree="(ROOT (S (NP (PRP We)) (VP (VBD left) (SBAR (IN as) (S (NP (PRP it)) (VP (VBD rained))))) (. .)))",
)
TREEBANK = Treebank([SENTENCE] * 300)


def create_deberta():
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 1}
    positions = {"relative_attention": True, "position_buckets": 32, "pos_att_type": ["p2c", "c2p"]}
    config = DebertaV2Config(
        vocab_size=len(VOCABULARY),
        share_att_key=True,
        position_biased_input=False,
        initializer_range=0.2,
        **sizes,
        **positions,
    )
    return DebertaV2Model(config).eval()


def create_network(pretrained=None):
    return ParserNetwork(pretrained or create_deberta(), VOCABULARY, CONFIG, TREEBANK)


@pytest.fixture(scope="module")
def training_run(tmp_path_factory):
    network, checkpoint_directory = create_network(), tmp_path_factory.mktemp("checkpoint_directory")
    fit_network(network, lambda epoch: TREEBANK.examples, CONFIG, checkpoint_directory)
    return network, checkpoint_directory


def test_backbone_matches_the_transformers_deberta():
    pretrained, subword_ids, states = create_deberta(), torch.tensor([[1, 9, 20, 7, 33, 12]]), []
    network = create_network(pretrained).eval()
    network.layers[-1].register_forward_hook(lambda layer, inputs, output: states.append(output))
    with torch.no_grad():
        network(torch.nn.functional.pad(subword_ids[..., None], (0, 3)))
        assert torch.allclose(states[0], pretrained(subword_ids).last_hidden_state, atol=0.1)


def test_exported_network_predicts_the_tree_and_the_boundary(training_run):
    output = export_encoder(training_run[0], TREEBANK, [SENTENCE]).encode_sentence(SENTENCE.words)
    assert (output.boundary_logits[1:] > 0).tolist() == SENTENCE.is_edu_start[1:]
    assert output.tree.compute_governors().tolist() == [1, -1, 1, 4, 2, 1]


def test_training_resumes_to_the_same_weights(training_run):
    (training_run[1] / "epoch-3.safetensors").unlink()
    network, epochs = create_network(), []
    fit_network(network, lambda epoch: epochs.append(epoch) or TREEBANK.examples, CONFIG, training_run[1])
    assert epochs == [2]
    torch.testing.assert_close(network.state_dict(), training_run[0].state_dict())


def test_teacher_labels_are_cached(training_run, tmp_path):
    sentences = [["We", "left"], SENTENCE.words]
    examples = label_with_teacher(sentences, training_run[0], tmp_path)
    assert examples[1].targets.round().tolist() == TREEBANK.examples[0].targets.tolist()
    assert (label_with_teacher(sentences, None, tmp_path)[1].targets == examples[1].targets).all()


@given(st.integers(0, 1000))
def test_augmentation_keeps_labels_aligned_with_words(seed):
    tags = dict(zip(map(str.lower, SENTENCE.words), TREEBANK.examples[0].targets[:, TAG_COLUMN], strict=True))
    for words, targets in augment_examples(TREEBANK.examples[:40], random.Random(seed)):
        words = [word.lower() for word in words]
        edu_first_words = [
            next(word for word in words[index:] if word in tags)
            for index in np.flatnonzero(targets[:, BOUNDARY_COLUMN] == 1)
        ]
        assert edu_first_words == ["as", "we"] * (words.count("we") - 1) + ["as"]
        assert (targets[:, SENTENCE_COLUMN] == 1).sum() == words.count("we") - 1
        assert all(
            tag == tags[word]
            for word, tag in zip(words, targets[:, TAG_COLUMN], strict=True)
            if word.isalpha() and word in tags
        )
