import math

import numpy as np
import pytest
import torch

from edusim import InputError, ModelError, dialogue, progress
from edusim.storage import model_directory
from edusim.storage.files import atomic_write
from tests.dialogue.conftest import create_echo_dialogues, train_toy_model

CONTEXT = ["I like pink.", "Why?", "Yes."]


class SimulatedKill(BaseException):
    pass


def interrupt_at_step(step):
    def raise_at_step(task, done, total):
        if task.startswith("Training") and done == step:
            raise SimulatedKill

    return progress.use_callback(raise_at_step)


@pytest.mark.parametrize("architecture", ["seq2seq", "nseq2seq"])
def test_three_context_turns_lower_perplexity_when_reply_depends_on_them(architecture):
    one_turn, three_turns = (
        train_toy_model(architecture=architecture, turns=turns).evaluate(create_echo_dialogues(99, 2))
        for turns in (1, 3)
    )
    assert one_turn.words == three_turns.words
    assert three_turns.perplexity < 0.9 * one_turn.perplexity


@pytest.mark.parametrize("beam", [1, 4, 50])
def test_reply_depends_on_the_context(model, beam):
    assert model.reply(CONTEXT, beam) == "so it's pink."
    contexts = [["Ignored.", "I like red.", "Why?", "Yes."], [{"role": "user", "content": turn} for turn in CONTEXT]]
    assert model.replies(contexts, beam) == ["so it's red.", "so it's pink."]


def test_context_of_unknown_words_gets_a_reply(model):
    assert set(model.reply("Zyzzyva 你好").replace("?", " ").replace(".", " ").split()) & set(model.vocabulary)


def test_unpaired_surrogate_in_context_is_rejected(model):
    with pytest.raises(ValueError, match="unpaired surrogate"):
        model.reply("Hi \ud800")


def test_perplexity_is_per_word_with_eos(trained_directory):
    model = dialogue.load(trained_directory)
    with torch.no_grad():
        model.network.output.weight.zero_()
        model.network.output.bias.fill_(0)[0] = math.log(2)
    result = model.evaluate([["I like red.", "so zebra"], ["alone"]])
    assert result.perplexity == pytest.approx((len(model.vocabulary) + 1) / 2 ** (1 / 3))
    assert (result.words, result.replies, result.dialogues, result.unknown_share) == (3, 1, 1, 1 / 3)


def test_evaluation_counts_the_dialogues_that_were_trained_on(model):
    assert model.evaluate([*create_echo_dialogues(3), ["Why?", "Yes."]]).trained_on == 3


def test_markers_returns_rates_for_generated_and_reference_replies(model):
    generated, reference = model.markers([[*CONTEXT, "Not here."]])
    assert (generated.utterances, generated.anaphora, generated.deixis) == (3, 1 / 3, 0)
    assert (reference.utterances, reference.anaphora, reference.deixis) == (3, 0, 1 / 3)


@pytest.mark.parametrize("settings", [{"architecture": "seq2seq"}, {}, {"attend_words": True}, {"optimiser": "sgd"}])
def test_saved_model_has_same_perplexity_and_normalized_attention(settings, tmp_path):
    model = dialogue.train(create_echo_dialogues(20), epochs=1, size=8, **settings)
    model.save(tmp_path)
    assert dialogue.load(tmp_path).evaluate(create_echo_dialogues(5)) == model.evaluate(create_echo_dialogues(5))
    attention = model.attention(["Too early.", *CONTEXT], r"So $\x$")
    assert (attention.turns, attention.words[::5]) == (CONTEXT, ["so", "<eos>"])
    np.testing.assert_allclose(attention.weights.sum(1), np.ones(6), 1e-5)
    attention.plot(tmp_path / "attention.png")
    assert (tmp_path / "attention.png").read_bytes().startswith(b"\x89PNG")


def test_seed_determines_the_model_and_global_rng_is_preserved():
    rng_state = torch.get_rng_state()
    first, repeated, reseeded = (
        dialogue.train(create_echo_dialogues(20), epochs=2, size=8, seed=seed) for seed in (1, 1, 2)
    )
    assert first.to_artifacts() == repeated.to_artifacts() != reseeded.to_artifacts()
    assert (first.training_hashes == reseeded.training_hashes).all()
    assert torch.equal(rng_state, torch.get_rng_state())


@pytest.mark.parametrize("optimiser", ["adam", "sgd"])
def test_interrupted_run_resumes_to_an_identical_model(optimiser, tmp_path, caplog):
    settings = {"epochs": 12, "size": 8, "batch": 8, "optimiser": optimiser}
    with pytest.raises(SimulatedKill), interrupt_at_step(120):
        dialogue.train(create_echo_dialogues(40), output=tmp_path, **settings)
    assert dialogue.load(tmp_path).history[-1].step == 100
    with pytest.raises(ModelError, match="unfinished run with different data or settings"):
        dialogue.train(create_echo_dialogues(41), output=tmp_path, **settings)
    dialogue.train(create_echo_dialogues(40), output=tmp_path, **settings)
    assert "Resuming from step 100" in caplog.text
    with interrupt_at_step(1):  # A finished run is not restarted.
        reloaded = dialogue.train(create_echo_dialogues(40), output=tmp_path, **settings)
    assert (
        dialogue.load(tmp_path).to_artifacts()
        == reloaded.to_artifacts()
        == dialogue.train(create_echo_dialogues(40), **settings).to_artifacts()
    )
    assert not list(tmp_path.glob("run-*.safetensors"))


def test_interrupted_save_preserves_the_previous_checkpoint(tmp_path, monkeypatch):
    manifests = []

    def write_or_raise(path):
        manifests.extend([path] * (path.name == "manifest.json"))
        if len(manifests) == 2:
            raise SimulatedKill
        return atomic_write(path)

    monkeypatch.setattr(model_directory, "atomic_write", write_or_raise)
    monkeypatch.setattr(model_directory, "_remove_unused_artifacts", lambda directory: None)
    with pytest.raises(SimulatedKill):
        dialogue.train(create_echo_dialogues(40), output=tmp_path, size=8, batch=8)
    assert [result.step for result in dialogue.load(tmp_path).history] == [100]


def test_early_stopping_keeps_the_best_checkpoint():
    validation = [["a b", "b b a a b"]]
    model = dialogue.train([["a b", "a b"]], validation=validation, size=8, patience=2)
    assert [result.step for result in model.history] == [100, 200, 300]
    assert model.evaluate(validation).perplexity == pytest.approx(model.history[0].perplexity)


def test_validation_data_does_not_affect_the_weights():
    model_a, model_b = (dialogue.train([["a b"] * 2], validation=[[word] * 9], epochs=1, size=4) for word in "ab")
    assert model_a.to_artifacts()["weights.safetensors"] == model_b.to_artifacts()["weights.safetensors"]


def test_duplicate_dialogues_stay_in_the_same_split():
    distinct = [[f"a {index}", "b"] for index in range(20)]
    assert dialogue.train(distinct * 3, epochs=1, size=4).evaluate(distinct).trained_on == 18


@pytest.mark.parametrize(
    ("data", "settings", "message"),
    [
        ([], {}, "there are no dialogues"),
        ([["a"], ["b"]], {}, "no dialogue has two turns"),
        ([["a", "a"]], {}, "only one reply"),
        ([["a", "b"], ["c", "d"]], {}, "No word occurs 2 times"),
        (["a", "b"], {}, r"dialogues\[0\]: not a dialogue"),
        ([["a", None]], {}, r"dialogues\[0\]: a turn has no text"),
        (7, {}, "must be a list or a path"),
        (create_echo_dialogues(9), {"turns": 0}, "turns is 0"),
        (create_echo_dialogues(9), {"rate": math.nan}, "rate is nan"),
        (create_echo_dialogues(9), {"architecture": "lstm"}, "Unknown architecture 'lstm'"),
        (create_echo_dialogues(9), {"tied": "no"}, "Expected True or False"),
        (create_echo_dialogues(9), {"layers": 2}, "Unknown setting 'layers'"),
        (create_echo_dialogues(9), {"preset": "big"}, "Unknown preset 'big'"),
        (create_echo_dialogues(9), {"architecture": "seq2seq", "attend_words": True}, "always attends to words"),
    ],
)
def test_invalid_input_raises_and_creates_no_directory(data, settings, message, tmp_path):
    with pytest.raises(InputError, match=message):
        dialogue.train(data, output=tmp_path / "model", **settings)
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize("arguments", [(" ",), ([],), ("hi", 0), ("hi", 1.5), ("hi", 1, 0), (None,)])
def test_invalid_reply_arguments_are_rejected(model, arguments):
    with pytest.raises(InputError):
        model.reply(*arguments)


def test_hyphenated_word_in_reference_reply_is_not_a_cue(model):
    _, reference = model.markers([["How are you?", "So-so."], ["It rained.", "So - we left."]])
    assert reference.logical_consequence == 0.5
