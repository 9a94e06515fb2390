import pickle
from dataclasses import astuple, replace

import numpy as np
import pytest

import edusim
from edusim.corpora.segmented import load_segmented_corpus
from edusim.errors import InputError, ModelError
from edusim.segmenter.evaluate import evaluate_segmenter, score_boundaries
from edusim.segmenter.train import train_segmenter
from edusim.syntax.encoder import hash_sentences, load_bundled_encoder
from edusim.syntax.trees import build_tree
from edusim.text.document import AnnotatedDocument
from edusim.types import EDU

SENTENCE = "The driver read in the kitchen because it snowed."


class FlatParser:
    def parse(self, sentences):
        return [build_tree(np.zeros(len(words), np.int32), np.zeros((0, 3), np.int32)) for words in sentences]


def test_segmenter_learns_corpus_conventions(custom_training):
    assert edusim.segment(SENTENCE)[1].text == "because it snowed."
    assert edusim.segment(SENTENCE, custom_training.segmenter)[1].text == "in the kitchen because it snowed."
    assert custom_training.score.f1 > 0.9


def test_saved_or_pickled_segmenter_returns_same_scores(custom_training, tmp_path):
    custom_training.segmenter.save(tmp_path)
    expected = edusim.best_segmentations(SENTENCE, 5, custom_training.segmenter)
    assert edusim.best_segmentations(SENTENCE, 5, tmp_path) == expected
    assert edusim.best_segmentations(SENTENCE, 5, pickle.loads(pickle.dumps(custom_training.segmenter))) == expected


def test_evaluation_counts_training_sentences(custom_training, custom_corpus):
    result = evaluate_segmenter(
        [*custom_corpus[:3], AnnotatedDocument.from_edus([SENTENCE], "")], custom_training.segmenter
    )
    assert (result.sentences, result.trained_on) == (4, 3)
    assert astuple(result.inside_sentences) == pytest.approx((3 / 4, 1, 6 / 7))


def test_encoder_training_sentences_are_excluded(custom_corpus, monkeypatch, caplog):
    training_hashes = hash_sentences(document.text.split() for document in custom_corpus[:4])
    monkeypatch.setattr(load_bundled_encoder(), "training_hashes", training_hashes)
    assert train_segmenter(custom_corpus, load_bundled_encoder()).sentence_count == len(custom_corpus) - 4
    assert "4 of 36" in caplog.text


def test_saved_model_records_parser_name(custom_training, tmp_path):
    replace(custom_training.segmenter, parser=FlatParser()).save(tmp_path)
    with pytest.raises(ModelError, match="'FlatParser'"):
        edusim.load_segmenter(tmp_path)
    [segmentation] = edusim.load_segmenter(tmp_path, FlatParser()).segment_sentences([SENTENCE.split()])
    assert segmentation.tree.get_brackets() == []


@pytest.mark.parametrize("edus", [["One", "and two."], ["It rained."] * 9])
def test_too_small_or_unsegmented_corpus_is_rejected(edus):
    with pytest.raises(InputError, match="Training needs 5 sentences"):
        train_segmenter([AnnotatedDocument.from_edus(edus, "")], load_bundled_encoder())


def test_sentence_starts_count_only_in_disrpt_score():
    document = AnnotatedDocument.from_words(
        "a b c d e".split(), is_sentence_start=[1, 0, 0, 1, 0], is_edu_start=[1, 1, 0, 1, 1]
    )
    edus = [EDU("", start, start, sentence) for start, sentence in [(0, 0), (2, 0), (4, 0), (6, 1)]]
    scores = score_boundaries([document], [edus])
    assert (scores.inside_sentences.f1, scores.disrpt.f1) == (0.5, 0.75)


def test_false_sentence_start_is_an_error_inside_sentences():
    edus = [EDU("a", 0, 1, 0), EDU("b", 2, 3, 0), EDU("c", 4, 5, 1)]
    assert score_boundaries([AnnotatedDocument.from_edus(["a", "b c"], "")], [edus]).inside_sentences.precision == 0.5


def test_bundled_segmenter_meets_f1_threshold_on_gum(corpora):
    result = evaluate_segmenter(load_segmented_corpus("gum", split="dev").documents, edusim.load_segmenter())
    assert result.inside_sentences.f1 > 0.92


def test_worker_processes_train_identical_segmenter(custom_corpus, custom_training, monkeypatch):
    monkeypatch.setenv("EDUSIM_THREADS", "2")
    monkeypatch.setattr("edusim.segmenter.train._MIN_PARALLEL_WORDS", 0)
    training = train_segmenter(custom_corpus, custom_training.segmenter.encoder)
    assert (training.segmenter.to_artifacts(), training.score) == (
        custom_training.segmenter.to_artifacts(),
        custom_training.score,
    )
