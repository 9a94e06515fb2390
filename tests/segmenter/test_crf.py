import itertools

import nltk
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edusim.segmenter import reranker
from edusim.segmenter.crf import decode_n_best
from edusim.segmenter.crfsuite import Penalties, TrainingSentence, build_attributes, export_crf, fit_crfsuite
from edusim.segmenter.features import NO_FEATURE, extract_word_features, hash_words
from edusim.segmenter.reranker import CandidateFeatures, train_reranker
from edusim.syntax.encoder import load_bundled_encoder
from edusim.syntax.labels import LABELS
from edusim.syntax.trees import convert_nltk_tree

WORDS = "She left because it rained".split()
TREE = convert_nltk_tree(
    nltk.Tree.fromstring(
        "(ROOT (S (NP (PRP She)) (VP (VBD left) (SBAR (IN because) (S (NP (PRP it)) (VP (VBD rained)))))))"
    )
)


@given(st.integers(1, 9), st.integers(1, 30), st.integers(0, 1000))
def test_n_best_paths_match_brute_force(length, n, seed):
    rng = np.random.default_rng(seed)
    scores, transitions = rng.normal(size=length), rng.normal(size=(2, 2))
    all_paths = [(1, *rest) for rest in itertools.product((0, 1), repeat=length - 1)]
    totals = {path: scores @ path + sum(transitions[step] for step in itertools.pairwise(path)) for path in all_paths}
    expected = sorted(all_paths, key=totals.get, reverse=True)[:n]
    paths, actual_scores = decode_n_best(scores, transitions, n)
    assert list(map(tuple, paths)) == expected
    assert actual_scores == pytest.approx([totals[path] for path in expected])


def test_exported_crf_matches_crfsuite_best_path_and_log_odds():
    rng = np.random.default_rng(0)
    vocabulary = "she he left came because when and it rained , the shop".split()
    sentences = [rng.choice(vocabulary, rng.integers(3, 14)).tolist() for _ in range(90)]
    outputs = list(map(load_bundled_encoder().encode_sentence, sentences))
    probe = rng.normal(size=outputs[0].hidden_states.shape[1]) / 20
    examples = [
        TrainingSentence.from_encoder_output(
            hash_words(words), encoded, np.append(True, rng.random(len(words) - 1) < 0.3), probe
        )
        for words, encoded in zip(sentences, outputs, strict=True)
    ]
    model = fit_crfsuite(examples[:60], Penalties(0.0, 0.3))
    crf, tagger = export_crf(model, probe), model.tagger_
    inner_boundary_count = 0
    for words, encoded, example in list(zip(sentences, outputs, examples, strict=True))[60:]:
        paths, scores = crf.decode_sentence(hash_words(words), encoded, 2)
        first, second = (["CB"[int(label)] for label in path] for path in paths)
        # CRFsuite does not know that a sentence must start with an EDU.
        if (expected := tagger.tag(build_attributes(example)))[0] == "C":
            continue
        assert expected == first
        assert np.log(tagger.probability(first) / tagger.probability(second)) == pytest.approx(
            scores[0] - scores[1], abs=1e-3
        )
        inner_boundary_count += paths[0, 1:].sum()
    assert inner_boundary_count > 10


def test_word_features_use_five_nodes_around_next_gap():
    names = dict(zip(hash_words(WORDS).tolist(), WORDS, strict=True))
    keys = extract_word_features(hash_words(WORDS), TREE)[1, 2::2].tolist()
    nodes = [key != NO_FEATURE and (LABELS[key >> 8 & 255], names[key >> 16]) for key in keys]
    assert nodes == [("VP", "left"), ("VBD", "left"), ("SBAR", "because"), ("S", "left"), False]


def test_subtree_features_are_rules_up_to_common_ancestor():
    keys, path_indices = reranker.extract_subtree_features(hash_words(WORDS), TREE, np.array([[1, 0, 1, 0, 0]], bool))

    def format_rules(kind):
        return [f"{LABELS[key >> 8 & 255]} {LABELS[key >> 16 & 255]}" for key in keys.tolist() if key & 255 == kind]

    assert format_rules(reranker.SPLITTING + reranker.TOP) == ["VP SBAR"]
    assert format_rules(reranker.SPLITTING + reranker.RIGHT) == ["SBAR IN"]
    assert format_rules(reranker.BOUND + reranker.TOP) == ["S VP", "SBAR S"]
    assert format_rules(reranker.BOUND + reranker.RIGHT) == ["VP VBD", "VP VBD", "S VP"]
    assert not path_indices.any()


def test_reranker_learns_to_override_base_score():
    sentence = CandidateFeatures(np.array([1.0, 0.0]), np.array([5, 7]), np.array([0, 1]))
    weights = train_reranker([sentence] * 20, [np.array([1, 0])] * 20, learning_rate=0.4, epochs=2)
    assert sentence.compute_scores(weights.get_weights(sentence.feature_keys)).argmax() == 1
    assert weights.get_weights(np.array([6])).tolist() == [0]
