"""Ablate the segmenter's components on GUM test, from raw sentence text. Every CRF is trained on GUM dev."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from raw_gum import build_raw_document
from tables import print_table

import edusim
from edusim.corpora.gum import read_gum
from edusim.corpora.registry import get_corpus_directory
from edusim.corpora.segmented import load_segmented_corpus
from edusim.segmenter.crf import CRF, DENSE_FEATURE_NAMES
from edusim.segmenter.evaluate import score_boundaries
from edusim.segmenter.features import SparseWeights
from edusim.segmenter.model import N_BEST, Segmenter, load_bundled_segmenter
from edusim.segmenter.train import train_segmenter
from edusim.syntax.encoder import EncoderOutput, SyntaxEncoder
from edusim.syntax.trees import Tree, build_tree
from edusim.text.document import AnnotatedDocument


class ZeroOutputEncoder(SyntaxEncoder):
    def encode_sentence(self, words: Sequence[str]) -> EncoderOutput:
        output = super().encode_sentence(words)
        return output._replace(boundary_logits=0 * output.boundary_logits, hidden_states=0 * output.hidden_states)


class FlatParser:
    def parse(self, sentences: Sequence[Sequence[str]]) -> list[Tree]:
        return [build_tree(np.zeros(len(words), np.int32), np.zeros((0, 3), np.int32)) for words in sentences]


def clear_weights(weights: SparseWeights) -> SparseWeights:
    return SparseWeights(weights.keys[-1:], weights.values[-1:])


def remove_reranker(segmenter: Segmenter) -> Segmenter:
    return replace(segmenter, reranker=clear_weights(segmenter.reranker))


def iterate_segmenters() -> Iterator[tuple[str, Segmenter]]:
    bundled, dev = load_bundled_segmenter(), load_segmented_corpus("gum", split="dev").documents
    zero_encoder = ZeroOutputEncoder(bundled.encoder.artifacts)
    yield "CRF, words only", remove_reranker(train_segmenter(dev, zero_encoder, FlatParser()).segmenter)
    with_trees = train_segmenter(dev, zero_encoder).segmenter
    yield "CRF, plus tags and trees", remove_reranker(with_trees)
    yield "the same, reranked", with_trees
    yield "CRF, plus the encoder's evidence", remove_reranker(bundled)
    yield "the same, reranked: **the bundled segmenter**", bundled
    encoder_only_crf = CRF(
        clear_weights(bundled.crf.sparse_weights),
        np.eye(len(DENSE_FEATURE_NAMES))[DENSE_FEATURE_NAMES.index("evidence")],
        np.zeros((2, 2)),
        bundled.crf.probe_weights,
    )
    yield "the encoder alone", remove_reranker(replace(bundled, crf=encoder_only_crf))


def select_oracle_segmentation(document: AnnotatedDocument) -> list[edusim.EDU]:
    candidates = (candidate.edus for candidate in edusim.best_segmentations(document.text, N_BEST))
    return min(candidates, key=lambda edus: len({edu.start for edu in edus} ^ (document.edu_starts or set())))


def main() -> None:
    gold = [build_raw_document([sentence], sentence.text) for sentence in read_gum(get_corpus_directory("gum"), "test")]
    predictions = {
        name: edusim.segment([document.text for document in gold], model) for name, model in iterate_segmenters()
    }
    predictions[f"oracle: the best of the CRF's {N_BEST}"] = list(map(select_oracle_segmentation, gold))
    scores = {name: score_boundaries(gold, edus) for name, edus in predictions.items()}
    rows = ([name, f"{100 * result.inside_sentences.f1:.2f}", result.disrpt.f1] for name, result in scores.items())
    print_table(["segmenter", "F1 inside sentences", "DISRPT style"], rows)


if __name__ == "__main__":
    main()
