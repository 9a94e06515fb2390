"""The `Segmenter` model: encoder, CRF and reranker, with saving and loading."""

import functools
import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import safetensors.numpy

from edusim.segmenter.crf import CRF, DENSE_FEATURE_NAMES
from edusim.segmenter.features import NO_FEATURE, WINDOW_OFFSETS, SparseWeights, hash_words
from edusim.segmenter.reranker import CandidateFeatures, extract_subtree_features
from edusim.storage import model_directory
from edusim.storage.model_directory import BUNDLED_DIRECTORY, Artifacts, ModelNameOrPath, get_validated_array
from edusim.syntax.encoder import EncoderOutput, SyntaxEncoder
from edusim.syntax.parser import Parser, get_parser_name, resolve_parser
from edusim.syntax.trees import Tree
from edusim.threads import parallel_map
from edusim.types import BoolArray, FloatArray, IntArray, UInt64Array

N_BEST = 20
_MODEL_KIND = "segmenter"


class Segmentation(NamedTuple):
    """The analysis of one sentence.

    Attributes:
        tree: The constituency tree.
        is_edu_start: For each word, whether it starts an EDU.
        is_sentence_start: For each word, whether it starts both an EDU and, according to the encoder, a sentence.

    Example:
        >>> [segmentation] = load_segmenter().segment_sentences([["It", "rained"]])
        >>> segmentation.is_edu_start.tolist()
        [True, False]
    """

    tree: Tree
    is_edu_start: BoolArray
    is_sentence_start: BoolArray


@dataclass(frozen=True, eq=False, repr=False)
class Segmenter:
    """A thread-safe EDU segmenter, as returned by `load_segmenter`.

    Attributes:
        encoder: The network that predicts tags, trees and boundary logits.
        crf: The model that generates candidate segmentations.
        reranker: The weights of the subtree features that select a candidate.
        training_hashes: The `hash_sentences` of the CRF's training data.
        parser: A parser that replaces the encoder's tags and trees but not its boundary logits, or None.

    Example:
        >>> import edusim
        >>> segmenter = edusim.load_segmenter()
        >>> [edu.text for edu in edusim.segment("She left because it rained.", segmenter)]
        ['She left', 'because it rained.']
    """

    encoder: SyntaxEncoder
    crf: CRF
    reranker: SparseWeights
    training_hashes: UInt64Array
    parser: Parser | None = None

    def segment_sentences(self, sentences: Sequence[Sequence[str]]) -> list[Segmentation]:
        """Segment tokenized sentences in parallel. Duplicates are processed once, and share their result.

        Args:
            sentences: The words of each sentence. No sentence may be empty.

        Returns:
            One `Segmentation` for each sentence.

        Example:
            >>> [result] = load_segmenter().segment_sentences([["She", "left", "because", "it", "rained"]])
            >>> result.is_edu_start.tolist()
            [True, False, True, False, False]
        """
        distinct = list(dict.fromkeys(map(tuple, sentences)))
        results = parallel_map(lambda job: self._segment_sentence(*job), attach_trees(self.parser, distinct))
        result_by_sentence = dict(zip(distinct, results, strict=True))
        return [result_by_sentence[tuple(words)] for words in sentences]

    def rank_segmentations(self, words: Sequence[str], n: int) -> tuple[BoolArray, FloatArray]:
        """Return the `n` best segmentations of one sentence, in descending order of score.

        Args:
            words: The words of a non-empty sentence.
            n: The maximum number of segmentations.

        Returns:
            A row of EDU start flags for each segmentation, and the reranker's scores.

        Example:
            >>> load_segmenter().rank_segmentations(["Go", "home"], 2)[0].tolist()
            [[True, False], [True, True]]
        """
        [job] = attach_trees(self.parser, [words])
        paths, scores = self._score_candidates(words, encode_with_tree(self.encoder, *job), max(n, N_BEST))
        order = np.argsort(-scores, kind="stable")[:n]
        return paths[order], scores[order]

    def save(self, directory: ModelNameOrPath) -> None:
        """Write the segmenter to `directory`. Of an external `parser`, only the name is saved.

        Args:
            directory: The path of the model directory.

        Raises:
            ModelError: `directory` is not empty, and does not contain a saved segmenter.
        """
        model_directory.write_model_directory(directory, _MODEL_KIND, self.to_artifacts())

    def to_artifacts(self) -> Artifacts:
        """Return the contents of the model's files, by file name. The names and array keys are a stable format."""
        crf = self.crf
        arrays = {"crf_dense": crf.dense_weights, "crf_transitions": crf.transitions, "crf_probe": crf.probe_weights}
        arrays["crf_keys"], arrays["crf_weights"] = crf.sparse_weights  # type: ignore[assignment]
        arrays["reranker_keys"], arrays["reranker_weights"] = self.reranker  # type: ignore[assignment]
        return self.encoder.artifacts | {
            "segmenter.json": json.dumps({"parser": get_parser_name(self.parser)}).encode(),
            "segmenter.safetensors": safetensors.numpy.save(arrays | {"training_keys": self.training_hashes}),
        }

    @classmethod
    def from_artifacts(cls, artifacts: Artifacts, parser: Parser | str | None = None) -> Segmenter:
        """Build a segmenter from the result of `to_artifacts`. `parser` defaults to the one it was trained with."""
        arrays, encoder = safetensors.numpy.load(artifacts["segmenter.safetensors"]), SyntaxEncoder(artifacts)

        def load_weights(name: str, *row_shape: int) -> SparseWeights:
            keys = get_validated_array(arrays, f"{name}_keys", np.int64, None)
            if keys[-1] != NO_FEATURE or (keys[:-1] >= keys[1:]).any():
                raise ValueError(f"{name}_keys must be strictly increasing and end with {NO_FEATURE}")
            return SparseWeights(keys, get_validated_array(arrays, f"{name}_weights", float, len(keys), *row_shape))

        crf = CRF(
            load_weights("crf", len(WINDOW_OFFSETS)),
            get_validated_array(arrays, "crf_dense", np.float64, len(DENSE_FEATURE_NAMES)),
            get_validated_array(arrays, "crf_transitions", np.float64, 2, 2),
            get_validated_array(arrays, "crf_probe", np.float64, encoder.hidden_size),
        )
        training_hashes = get_validated_array(arrays, "training_keys", np.uint64, None)
        saved_name = json.loads(artifacts["segmenter.json"])["parser"]
        parser = resolve_parser(saved_name if parser is None else parser)
        if saved_name not in ("bundled", name := get_parser_name(parser)):
            logging.getLogger(__name__).warning("The segmenter was trained with parser %r, not %r.", saved_name, name)
        return cls(encoder, crf, load_weights("reranker"), training_hashes, parser)

    def _segment_sentence(self, words: Sequence[str], tree: Tree | None) -> Segmentation:
        encoded = encode_with_tree(self.encoder, words, tree)
        paths, scores = self._score_candidates(words, encoded, N_BEST)
        is_edu_start = paths[scores.argmax()]
        is_sentence_start = is_edu_start & (encoded.sentence_logits > 0)
        is_sentence_start[0] = True
        return Segmentation(encoded.tree, is_edu_start, is_sentence_start)

    def _score_candidates(self, words: Sequence[str], encoded: EncoderOutput, n: int) -> tuple[BoolArray, FloatArray]:
        """Return the CRF's `n` best label paths, and the reranker's score for each."""
        paths, candidates = generate_candidates(self.crf, hash_words(words), encoded, n)
        return paths, candidates.compute_scores(self.reranker.get_weights(candidates.feature_keys))


def load_segmenter(model: ModelNameOrPath = "segmenter", parser: Parser | str | None = None) -> Segmenter:
    """Load the bundled segmenter or a saved one.

    Args:
        model: "segmenter" for the bundled model, or the path of a model directory.
        parser: "bundled", "stanza" or a `Parser`. The default is the parser that the model was trained with.

    Returns:
        The segmenter.

    Raises:
        ModelError: `model` does not exist, is damaged or is not a segmenter, or `parser` is unknown.

    Example:
        >>> load_segmenter().parser is None
        True
    """
    directory, is_bundled = model_directory.resolve_model_directory(model, _MODEL_KIND)
    if is_bundled:
        segmenter = load_bundled_segmenter()
        return segmenter if parser is None else replace(segmenter, parser=resolve_parser(parser))
    build_segmenter = functools.partial(Segmenter.from_artifacts, parser=parser)
    return model_directory.read_model_directory(directory, _MODEL_KIND, build_segmenter)


@functools.cache
def load_bundled_segmenter() -> Segmenter:
    """Load the bundled segmenter, once per process."""
    return model_directory.read_model_directory(BUNDLED_DIRECTORY / "segmenter", _MODEL_KIND, Segmenter.from_artifacts)


def resolve_segmenter(model: Segmenter | ModelNameOrPath | None) -> Segmenter:
    """Return `model` if it is a `Segmenter`, and otherwise load it. None selects the bundled segmenter."""
    if model is None:
        return load_bundled_segmenter()
    return model if isinstance(model, Segmenter) else load_segmenter(model)


def generate_candidates(
    crf: CRF, word_hashes: IntArray, encoded: EncoderOutput, n: int = N_BEST
) -> tuple[BoolArray, CandidateFeatures]:
    """Return the `n` best label paths of `crf`, and their features for the reranker."""
    paths, scores = crf.decode_sentence(word_hashes, encoded, n)
    return paths, CandidateFeatures(scores, *extract_subtree_features(word_hashes, encoded.tree, paths))


def encode_with_tree(encoder: SyntaxEncoder, words: Sequence[str], tree: Tree | None) -> EncoderOutput:
    """Encode `words`, and replace the encoder's tree with `tree` unless that is None."""
    encoded = encoder.encode_sentence(words)
    return encoded if tree is None else encoded._replace(tree=tree)


def attach_trees(parser: Parser | None, sentences: Sequence[Sequence[str]]) -> list[tuple[Sequence[str], Tree | None]]:
    """Pair each sentence with its tree from `parser`, or with None if the encoder is to parse it."""
    return list(zip(sentences, parser.parse(sentences) if parser else [None] * len(sentences), strict=True))
