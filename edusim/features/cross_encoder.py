"""The cross-encoder: logits for a pair of texts and for each of their words."""

import functools
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import safetensors.numpy

from edusim.rules.mismatches import apply_rules
from edusim.storage.model_directory import BUNDLED_DIRECTORY, Artifacts, read_model_directory
from edusim.storage.onnx_session import OnnxSession, make_network_error
from edusim.syntax.subwords import END_ID, START_ID, SubwordTokenizer
from edusim.text.pairs import is_canonical_order
from edusim.text.sentences import mask_list_markers
from edusim.text.tokenizer import Word
from edusim.types import AnyArray, Float32Array, FloatArray, IntArray, Span, UInt64Array

STAGE_ARTIFACT_NAMES = ("pairencoder.onnx", "pairstageb.onnx", "pairstagec.onnx", "pairstaged.onnx")
# "forward" is "the first text entails the second". An encoder of format 1 has no "similarity".
LOGIT_NAMES = ("meaning", "reuse", "contradiction", "forward", "backward", "similarity")
# As features, the two directions of entailment are sorted, so that the order of the texts does not matter.
SYMMETRIC_LOGIT_NAMES = (*LOGIT_NAMES[:3], "entailment_low", "entailment_high")

type ExitBounds = Sequence[tuple[float, float]]
"""For each stage, the range of meaning logits within which the next stage runs."""

_WORD = re.compile(r"\S+")


class CrossEncoder:
    """A network that reads two texts as one sequence, in one or more stages. It is thread-safe.

    `training_hashes` has the `hash_pairs` of the labeled corpora that it was trained on.
    """

    def __init__(self, artifacts: Artifacts) -> None:
        stage_names = [name for name in STAGE_ARTIFACT_NAMES if name in artifacts]
        self.artifacts = {name: artifacts[name] for name in (*stage_names, "pairpieces.json", "pairsseen.safetensors")}
        self.training_hashes: UInt64Array = safetensors.numpy.load(artifacts["pairsseen.safetensors"])["pairs"]
        self.tokenizer = SubwordTokenizer(artifacts["pairpieces.json"].decode())
        self.stages = [OnnxSession(artifacts[name]) for name in stage_names]

    def __reduce__(self) -> tuple[Any, ...]:
        return CrossEncoder, (self.artifacts,)

    def run_stage(self, index: int, inputs: AnyArray) -> tuple[FloatArray, Float32Array]:
        """Return the logits of LOGIT_NAMES after stage `index`, and the next stage's inputs.

        The first stage takes subword ids, and the last returns a logit for each subword.
        """
        logits, outputs = self.stages[index].run(inputs)
        has_valid_outputs = len(outputs) == len(inputs) and (outputs.ndim == 1) == (index == len(self.stages) - 1)
        if logits.shape not in ((5,), (6,)) or not has_valid_outputs or not np.isfinite(logits).all():
            raise make_network_error("its logits have the wrong shape or are not finite")
        return logits.astype(np.float64), outputs


class EncodedPair:
    """The exact rules' `mismatches` for two texts and, computed on first use, the cross-encoder's logits.

    The network is not symmetric, so `texts` and all other attributes are in canonical order; `is_swapped` says
    whether that reverses the arguments.
    """

    def __init__(self, encoder: CrossEncoder, a: str, b: str) -> None:
        self._encoder = encoder
        self.is_swapped = not is_canonical_order(a, b)
        self.texts = (b, a) if self.is_swapped else (a, b)
        a, b = map(mask_list_markers, self.texts)
        equal_quantities, self.mismatches = apply_rules(a, b)
        # The network does not convert units, so it reads an equal quantity in the first text's spelling.
        respellings = [(quantity_b, quantity_a.text) for quantity_a, quantity_b in equal_quantities]
        self.words = _split_words(a, []), _split_words(b, respellings)
        texts = ([word.text for word in words] for words in self.words)
        subword_ids, self._start_indices = build_input_ids(texts, encoder.tokenizer)
        self._stage_output: AnyArray = subword_ids
        self._stage_logits: list[FloatArray] = []

    def compute_logits(self, exit_bounds: ExitBounds = ()) -> FloatArray:
        """Return the logits of the first stage whose meaning logit is outside its `exit_bounds`, or of the last."""
        last_index = len(self._encoder.stages) - 1
        for index, (low, high) in enumerate(exit_bounds[:last_index]):
            if not low < (logits := self._run_through_stage(index))[0] < high:
                return logits
        return self._run_through_stage(last_index)

    def compute_symmetric_logits(self, exit_bounds: ExitBounds = ()) -> FloatArray:
        """Return `compute_logits` as SYMMETRIC_LOGIT_NAMES."""
        logits = self.compute_logits(exit_bounds)[: len(SYMMETRIC_LOGIT_NAMES)].copy()
        logits[3:].sort()
        return logits

    @functools.cached_property
    def token_logits(self) -> list[Float32Array]:
        """For each of `words`, the log odds that it makes the texts differ in meaning."""
        self.compute_logits()
        return [self._stage_output[indices] for indices in self._start_indices]

    def _run_through_stage(self, index: int) -> FloatArray:
        while len(self._stage_logits) <= index:
            logits, self._stage_output = self._encoder.run_stage(len(self._stage_logits), self._stage_output)
            self._stage_logits.append(logits)
        return self._stage_logits[index]


def build_input_ids(texts: Iterable[Iterable[str]], tokenizer: SubwordTokenizer) -> tuple[IntArray, list[list[int]]]:
    """Return the words of `texts` as one sequence of subword ids, and the index at which each word starts."""
    subword_ids, start_indices = [START_ID], list[list[int]]()
    for words in texts:
        start_indices.append([])
        for word in words:
            start_indices[-1].append(len(subword_ids))
            subword_ids += tokenizer.encode_word(word)
        subword_ids.append(END_ID)
    return np.array(subword_ids, np.int64), start_indices


@functools.cache
def load_bundled_cross_encoder() -> CrossEncoder:
    return read_model_directory(BUNDLED_DIRECTORY / "pairs", "pair encoder", CrossEncoder)


def _split_words(text: str, respellings: Sequence[tuple[Span, str]]) -> list[Word]:
    """Split `text` at whitespace, with each span of `respellings` replaced by the words of its spelling."""
    words, start = [], 0
    for span, spelling in sorted(respellings, key=lambda respelling: respelling[0].start):
        if span.text != spelling:
            words += [Word(match[0], *match.span()) for match in _WORD.finditer(text, start, span.start)]
            words += [Word(word, span.start, span.end) for word in spelling.split()]
            start = span.end
    return words + [Word(match[0], *match.span()) for match in _WORD.finditer(text, start)]
