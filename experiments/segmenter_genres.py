"""Measure generalization to held-out genres of GUM, by training two small encoders without distillation."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from tables import print_table

from edusim.corpora.gum import GoldSentence, read_gum
from edusim.corpora.registry import get_corpus_directory
from edusim.segmenter.evaluate import PrecisionRecall
from edusim.storage.files import get_cache_directory
from edusim.syntax.encoder import SyntaxEncoder, load_bundled_encoder
from edusim.threads import parallel_map
from edusim.training.parser.examples import Treebank
from edusim.training.parser.fit import STUDENT_CONFIG
from edusim.training.parser.train import export_encoder, train_student

HELD_OUT_GENRES = ("academic", "conversation", "court", "fiction", "whow")
TRAINING_CONFIG = replace(
    STUDENT_CONFIG,
    feed_forward_widths=(1536, 1024, 768, 768, 768, 768),
    learning_rate=3e-4,
    batch_words=500,
    dropout=0.1,
)


def get_genre(sentence: GoldSentence) -> str:
    return sentence.document.split("_")[1]


def train_undistilled_encoder(excluded_genres: Sequence[str]) -> SyntaxEncoder:
    sentences = [
        sentence
        for sentence in read_gum(get_corpus_directory("gum"), "train")
        if get_genre(sentence) not in excluded_genres
    ]
    treebank = Treebank(sentences)
    checkpoints = get_cache_directory() / "training" / "-".join(["undistilled", *excluded_genres])
    return export_encoder(train_student(treebank, [], TRAINING_CONFIG, checkpoints), treebank, sentences)


def compute_f1(encoder: SyntaxEncoder, sentences: Sequence[GoldSentence]) -> float:
    outputs = parallel_map(encoder.encode_sentence, [sentence.words for sentence in sentences])
    predicted = np.concatenate([output.boundary_logits[1:] > 0 for output in outputs])
    return PrecisionRecall.from_masks(
        predicted, [is_start for sentence in sentences for is_start in sentence.is_edu_start[1:]]
    ).f1


def main() -> None:
    encoders = {
        "no teacher, ten genres": train_undistilled_encoder(HELD_OUT_GENRES),
        "no teacher, all fifteen": train_undistilled_encoder([]),
        "bundled": load_bundled_encoder(),
    }
    test_sentences = [
        sentence for split in ("dev", "test") for sentence in read_gum(get_corpus_directory("gum"), split)
    ]
    groups = {
        name: [sentence for sentence in test_sentences if get_genre(sentence) == name] for name in HELD_OUT_GENRES
    }
    groups["the five"] = [sentence for sentence in test_sentences if get_genre(sentence) in HELD_OUT_GENRES]
    groups["the other ten"] = [sentence for sentence in test_sentences if get_genre(sentence) not in HELD_OUT_GENRES]
    rows = ([name, *(compute_f1(encoder, group) for group in groups.values())] for name, encoder in encoders.items())
    print_table(["encoder", *groups], rows)


if __name__ == "__main__":
    main()
