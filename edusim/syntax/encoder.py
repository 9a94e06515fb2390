"""The bundled parser: one encoder pass predicts tags, a tree and EDU boundary logits."""

import functools
import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy

from edusim.storage.model_directory import BUNDLED_DIRECTORY, Artifacts, read_model_directory
from edusim.storage.onnx_session import OnnxSession, make_network_error
from edusim.syntax import tetra_tagging
from edusim.syntax.labels import LABELS, POS_TAGS
from edusim.syntax.subwords import SubwordTokenizer
from edusim.syntax.trees import Tree, build_tree
from edusim.text.lexicon import hash_strings
from edusim.text.sentences import split_sentences
from edusim.text.tokenizer import Word, normalize_word
from edusim.text.tokens import Tokens
from edusim.threads import parallel_map
from edusim.types import Float32Array, UInt64Array

ARTIFACT_NAMES = ("encoder.onnx", "pieces.json", "tetra.json", "seen.safetensors")
OUTPUT_NAMES = ("tags", "words", "gaps", "boundaries", "sentences", "states")

_WINDOW_SIZE, _CONTEXT_SIZE = 96, 24  # In words. A long sentence is encoded in windows, with context on both sides.


class EncoderOutput(NamedTuple):
    """The encoder's predictions for one sentence.

    Attributes:
        tree: The constituency tree.
        boundary_logits: For each word, the log odds that it starts an EDU.
        sentence_logits: For each word, the log odds that it starts a sentence.
        hidden_states: For each word, the network's state for the gap before it.
    """

    tree: Tree
    boundary_logits: Float32Array
    sentence_logits: Float32Array
    hidden_states: Float32Array


class SyntaxEncoder:
    """A thread-safe `Parser` that also predicts boundary logits.

    Attributes:
        artifacts: The contents of the model's files, by file name.
        training_hashes: The `hash_sentences` of the treebank that it was trained on.
        hidden_size: The dimension of its hidden states.
    """

    def __init__(self, artifacts: Artifacts) -> None:
        self.artifacts = {name: artifacts[name] for name in ARTIFACT_NAMES}
        self.training_hashes: UInt64Array = safetensors.numpy.load(artifacts["seen.safetensors"])["sentences"]
        self._tokenizer = SubwordTokenizer(artifacts["pieces.json"].decode())
        self._tag_table = tetra_tagging.build_tag_table(json.loads(artifacts["tetra.json"]))
        if set(self._tag_table[:, 0]) != {0, 1} or (self._tag_table[:, 1:] >= len(LABELS)).any():
            raise ValueError(f"tetra.json must have tags for the sides 0 and 1 only, and label ids below {len(LABELS)}")
        self._session = OnnxSession(artifacts["encoder.onnx"], OUTPUT_NAMES)
        self.hidden_size: int = self._session.run(self._tokenizer.encode_slots(["a"]))[-1].shape[1]

    def __reduce__(self) -> tuple[Any, ...]:
        return SyntaxEncoder, (self.artifacts,)

    def parse(self, sentences: Sequence[Sequence[str]]) -> list[Tree]:
        """Return a tree for each of the tokenized `sentences`, parsed in parallel."""
        return [encoded.tree for encoded in parallel_map(self.encode_sentence, sentences)]

    def encode_sentence(self, words: Sequence[str]) -> EncoderOutput:
        """Run the network on the non-empty `words`, and decode its best tree."""
        tag_scores, word_scores, gap_scores, boundary_logits, sentence_logits, states = self._run_in_windows(words)
        brackets = tetra_tagging.decode_brackets(word_scores, gap_scores, self._tag_table)
        tree = build_tree(tag_scores.argmax(1).astype(np.int32), brackets)
        return EncoderOutput(tree, boundary_logits.ravel(), sentence_logits.ravel(), states)

    def _run_in_windows(self, words: Sequence[str]) -> list[Float32Array]:
        if len(words) <= _WINDOW_SIZE + _CONTEXT_SIZE:
            return self._run_network(words)
        windows = []
        for start in range(0, len(words), _WINDOW_SIZE):
            left_context = min(start, _CONTEXT_SIZE)
            outputs = self._run_network(words[start - left_context : start + _WINDOW_SIZE + _CONTEXT_SIZE])
            windows.append([output[left_context : left_context + _WINDOW_SIZE] for output in outputs])
        return [np.concatenate(outputs) for outputs in zip(*windows, strict=True)]

    def _run_network(self, words: Sequence[str]) -> list[Float32Array]:
        """Return the outputs `OUTPUT_NAMES` for `words`, validated here because the kernels check nothing."""
        outputs = self._session.run(self._tokenizer.encode_slots(words))
        widths = len(POS_TAGS), len(self._tag_table), len(self._tag_table), 1, 1, self.hidden_size
        if (shapes := [output.shape for output in outputs]) != (expected := [(len(words), size) for size in widths]):
            raise make_network_error(f"encoder.onnx returned the shapes {shapes}, expected {expected}")
        if not np.isfinite(np.concatenate(outputs, axis=1)).all():
            raise make_network_error("encoder.onnx returned NaN or infinite values")
        return outputs


@functools.cache
def load_bundled_encoder() -> SyntaxEncoder:
    return read_model_directory(BUNDLED_DIRECTORY / "parser", "parser", SyntaxEncoder)


def hash_sentences(sentences: Iterable[Iterable[str]]) -> UInt64Array:
    """Return a hash of each of `sentences` that does not depend on its tokenization."""
    return hash_strings("".join(map(normalize_word, words)) for words in sentences)


def build_tokens(texts: Sequence[Sequence[Sequence[Word]]]) -> Tokens:
    """Return a batch of normalized words with one unit for each of `texts`, which is a list of sentences."""
    return Tokens.from_units((normalize_word(word.text) for words in text for word in words) for text in texts)


def add_syntax(tokens: Tokens, trees: Sequence[Tree]) -> Tokens:
    """Return a copy of `tokens` with the tags and heads of `trees`, which cover its words in order."""
    tags, heads = np.empty((2, len(tokens.ids)), np.int32)
    end = 0
    for tree in trees:
        start, end, governors = end, end + len(tree.tags), tree.compute_governors()
        tags[start:end], heads[start:end] = tree.tags, np.where(governors < 0, -1, governors + start)
    return replace(tokens, tags=tags, heads=heads)


def parse_to_tokens(texts: Sequence[str]) -> Tokens:
    """Tokenize and parse raw `texts` with the bundled parser, into one unit for each text."""
    split_texts = [list(split_sentences(text)) for text in texts]
    sentences = [[word.text for word in words] for text in split_texts for words in text]
    return add_syntax(build_tokens(split_texts), load_bundled_encoder().parse(sentences))
