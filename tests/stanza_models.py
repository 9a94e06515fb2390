"""Tiny stanza models, trained at test time, so that tests run a real pipeline without a download."""

import json
from unittest import mock

import pytest

TREES = [
    "(S (NP (DT The) (NN fox)) (VP (VBD chased) (NP (DT the) (NN hen))) (. .))",
    "(S (NP (DT The) (NN hen)) (VP (VBD left) (SBAR (IN as) (S (NP (PRP it)) (VP (VBD rained))))) (. .))",
    "(S (NP (DT The) (NML (NN hen) (NN house)) (NN door)) (VP (VBD broke)) (. .))",
    "(S (NP (AFX Ex) (NNS farmers)) (VP (VBD visited) (NP (ADD www.example.org))) (NFP :-D))",
    "(S (NP (X Zzz)) (VP (VBD rained)) (. .))",
    "(INTJ (UH Hello))",
    # Chains of several lengths train the parser to nest to any depth.
    *("(S (VP (VB help) " * depth + "(NP (PRP us))" + "))" * depth for depth in (1, 2, 5, 12)),
]


def _format_options(**values):
    return [f"--{name}" if value is True else f"--{name}={value}" for name, value in values.items()]


def _write_vectors(trees, path):
    import torch
    from stanza.models.common.pretrain import Pretrain, PretrainedWordVocab

    vocab = PretrainedWordVocab(sorted({word for tree in trees for word in tree.leaf_labels()}))
    vectors = torch.randn(len(vocab), 16, generator=torch.Generator().manual_seed(0))
    Pretrain(vocab=vocab, emb=vectors).save(path)


def _train_tagger(trees, data, path):
    from stanza.models import tagger

    with data.open("w") as file:
        for tree in trees:
            for index, node in enumerate(tree.yield_preterminals(), 1):
                word, tag = node.children[0].label, node.label
                print(index, word, "_", tag, tag, "_", index - 1, "dep", "_", "_", sep="\t", file=file)
            print(file=file)
    tagger.main(
        _format_options(train_file=data, eval_file=data, save_dir=path.parent, save_name=path.name)
        + _format_options(lang="en", shorthand="en_tiny", cpu=True, no_pretrain=True, no_char=True)
        + _format_options(hidden_dim=32, num_layers=1, deep_biaff_hidden_dim=32, composite_deep_biaff_hidden_dim=8)
        + _format_options(word_emb_dim=32, tag_emb_dim=8, word_cutoff=0, word_dropout=0, dropout=0)
        + _format_options(max_steps=60, eval_interval=60, fix_eval_interval=True, lr=0.02, augment_nopunct=0)
    )


def _train_parser(trees, data, vectors, path):
    from stanza.models import constituency_parser
    from stanza.models.constituency import parser_training

    data.write_text("\n".join(map(str, trees)))
    epochs = 40
    # The scorer needs Java. Rising scores make stanza keep the last epoch.
    scores = [((epoch + 1) / epochs, None, []) for epoch in range(epochs)]
    with (
        mock.patch.object(parser_training, "EvaluateParser"),
        mock.patch.object(parser_training, "run_dev_set", side_effect=scores),
    ):
        constituency_parser.main(
            _format_options(train_file=data, eval_file=data, save_dir=path.parent, save_name=path.name)
            + _format_options(shorthand="en_tiny", cpu=True, wordvec_pretrain_file=vectors)
            + _format_options(no_retag=True, no_multistage=True, no_checkpoint=True, no_condense_output_layers=True)
            + _format_options(hidden_size=32, num_lstm_layers=1, delta_embedding_dim=8, early_dropout=0)
            + _format_options(word_dropout=0, predict_dropout=0, lstm_input_dropout=0, oracle_frequency=0)
            + _format_options(epochs=epochs, epoch_size=len(trees), optim="adamw", learning_rate=0.02)
        )


@pytest.fixture(scope="session")
def stanza_directory(tmp_path_factory):
    """Return a directory for STANZA_RESOURCES_DIR, with English models that are overfitted to `TREES`."""
    pytest.importorskip("stanza")
    import torch
    from stanza.models.constituency.tree_reader import read_trees

    directory, data = tmp_path_factory.mktemp("stanza_resources"), tmp_path_factory.mktemp("stanza_data")
    vectors, tagger, parser = (directory / "en" / kind / "tiny.pt" for kind in ("pretrain", "pos", "constituency"))
    trees = read_trees("\n".join(f"(ROOT {tree})" for tree in TREES))
    # The dev extra has the latest torch, which reads only the zip format; stanza asks for the legacy one.
    save = torch.save
    with mock.patch.object(torch, "save", lambda state, path, **options: save(state, path)):
        _write_vectors(trees, vectors)
        _train_tagger(trees, data / "tags.conllu", tagger)
        _train_parser(trees, data / "trees.mrg", vectors, parser)
    # As in the real index, the default package lists processors that are not loaded, which have no files here.
    default = dict.fromkeys(["tokenize", "mwt", "pos", "lemma", "constituency", "depparse"], "tiny")
    english = {name: {"tiny": {}} for name in [*default, "pretrain"]}
    english["constituency"]["tiny"]["dependencies"] = [{"model": "pretrain", "package": "tiny"}]
    english |= {"lang_name": "English", "packages": {"default": default}}
    (directory / "resources.json").write_text(json.dumps({"en": english}))
    return directory
