import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edusim import InputError, dialogue
from edusim.dialogue.corpus import DialogueCorpus, detokenize_words, tokenize_utterance
from experiments.kneser_ney import KneserNey


def decode_tokens(corpus, sequences):
    return " ".join(corpus.vocabulary[word] for word in sequences.values)


def test_words_are_reversed_within_a_turn_and_the_turns_keep_their_order():
    corpus = DialogueCorpus.from_dialogues([["x y", "z"], ["a b c", "d e", "f g"]])
    last_reply = corpus.reply_indices[-1:]
    assert decode_tokens(corpus, corpus.get_contexts(last_reply, 7).turns) == "c b a <eos> e d <eos>"
    assert decode_tokens(corpus, corpus.get_contexts(last_reply, 1).turns) == "e d <eos>"
    assert decode_tokens(corpus, corpus.get_targets(last_reply)) == "f g <eos>"


@given(st.lists(st.integers(1, 6), min_size=1, max_size=5), st.integers(1, 7))
def test_context_never_crosses_a_dialogue_boundary(lengths, turns):
    corpus = DialogueCorpus.from_dialogues([[f"d{index}"] * length for index, length in enumerate(lengths)])
    assert len(corpus.reply_indices) == sum(lengths) - len(lengths)
    for reply in corpus.reply_indices[:, None]:
        assert set(corpus.get_contexts(reply, turns).turns.values) == set(corpus.get_targets(reply).values)


def test_the_vocabulary_comes_from_the_training_replies_alone():
    corpus = DialogueCorpus.from_dialogues([["b a", "a b a c"], ["z z z z", "z"]])
    vocabulary = corpus.build_vocabulary(np.array([1]), 10, 2)
    assert vocabulary == ["<eos>", "<unk>", "a", "b"]
    assert corpus.build_vocabulary(np.array([1]), 3, 1) == ["<eos>", "<unk>", "a"]
    assert corpus.apply_vocabulary(vocabulary).get_targets(np.array([1])).values.tolist() == [2, 3, 2, 1, 0]


@pytest.mark.parametrize("utterance", ["It's me, Al!", "- It' s me , Al !", "it ’ s ME , al !"])
def test_raw_and_pretokenized_text_give_the_same_tokens(utterance):
    assert detokenize_words(tokenize_utterance(utterance)) == "it's me, al!"


@pytest.mark.parametrize(
    ("utterance", "expected"),
    [
        ("That's HERE.", (1, 0, 0)),
        ("Ask them.", (0, 1, 0)),
        ("- ... After all, why not?", (0, 0, 1)),
        ("So-so.", (0, 0, 0)),
        ("Sorry, I think so.", (0, 0, 0)),
        ("Therefore nowhere", (0, 0, 1)),
    ],
)
def test_markers_match_whole_words_and_only_leading_cues(utterance, expected):
    rates = dialogue.markers([utterance, " "])
    assert (rates.deixis, rates.anaphora, rates.logical_consequence) == expected


@pytest.mark.parametrize("utterances", [[], "one string", [None]])
def test_markers_reject_anything_but_a_non_empty_list_of_strings(utterances):
    with pytest.raises(InputError):
        dialogue.markers(utterances)


@given(st.tuples(*[st.integers(0, 4)] * 2))
def test_kneser_ney_probabilities_sum_to_one(history):
    baseline = KneserNey(DialogueCorpus.from_dialogues([["a b", "a b c a", "b b c", "a b c", "c a b a"]]), 3)
    assert sum(baseline.compute_probability((*history, word)) for word in range(5)) == pytest.approx(1)
