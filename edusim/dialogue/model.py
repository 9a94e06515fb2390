"""The dialogue `Model`: evaluation, replies, saving and loading."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy
import safetensors.torch
import torch

from edusim import progress
from edusim.dialogue.chats import extract_utterances
from edusim.dialogue.corpus import (
    EOS_ID,
    SPECIAL_TOKENS,
    UNKNOWN_ID,
    DialogueCorpus,
    detokenize_words,
    tokenize_utterance,
)
from edusim.dialogue.datasets import DialogueSource, load_dialogues
from edusim.dialogue.devices import manage_torch_resources, select_device
from edusim.dialogue.discourse_markers import MarkerFlags, Markers, detect_markers, markers
from edusim.dialogue.network import DialogueNetwork, run_beam_search
from edusim.dialogue.plots import Attention
from edusim.dialogue.settings import Settings
from edusim.errors import InputError
from edusim.storage.model_directory import (
    Artifacts,
    ModelNameOrPath,
    get_validated_array,
    read_model_directory,
    write_model_directory,
)
from edusim.types import AnyArray, IntArray, UInt64Array
from edusim.validation import to_list

MODEL_KIND = "dialogue"
MAX_WORDS = 60

_MAX_BEAM = 1000
_MAX_BATCH_ROWS, _MAX_BATCH_STATES = 256, 2**15


class ValidationResult(NamedTuple):
    """One entry of `Model.history`.

    Attributes:
        step: The number of training steps completed.
        perplexity: The validation perplexity after that step.
    """

    step: int
    perplexity: float


@dataclass(frozen=True, slots=True)
class DialogueEvaluation:
    """The result of `Model.evaluate`.

    Attributes:
        perplexity: The per-word perplexity of the replies.
        unknown_share: The fraction of `words` outside the model's vocabulary.
        words: The number of tokens in the replies, including the EOS of each.
        replies: The number of replies.
        dialogues: The number of dialogues that have a reply.
        trained_on: How many of those dialogues were in the training data.

    Example:
        >>> from edusim import dialogue
        >>> chats = [["Tea?", "Yes."]] * 2
        >>> result = dialogue.train(chats, validation=chats, size=8, epochs=1).evaluate(chats)
        >>> result.replies, result.words, result.trained_on
        (2, 6, 2)
    """

    perplexity: float
    unknown_share: float
    words: int
    replies: int
    dialogues: int
    trained_on: int

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON representation, whose keys are a stable format."""
        return {
            "perplexity": self.perplexity,
            "unknown_share": self.unknown_share,
            "words": self.words,
            "replies": self.replies,
            "dialogues": self.dialogues,
            "trained_on": self.trained_on,
        }


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A trained dialogue model, which predicts a reply from the preceding turns. It is thread-safe.

    A context is one utterance, or a list of utterances or chat messages with the oldest first.

    Attributes:
        settings: The hyperparameters that it was trained with.
        vocabulary: The token for each id.
        network: The torch module.
        training_hashes: A content hash of each training dialogue.
        history: The validation perplexities recorded during training.

    Example:
        >>> from edusim import dialogue
        >>> chats = [["Tea?", "Yes."]] * 2
        >>> model = dialogue.train(chats, validation=chats, size=8, rate=0.05, epochs=40)
        >>> model.reply("Tea?"), model.evaluate(chats).replies, model.attention("Tea?").words
        ('yes.', 2, ['yes', '.', '<eos>'])
    """

    settings: Settings
    vocabulary: Sequence[str]
    network: DialogueNetwork
    training_hashes: UInt64Array
    history: list[ValidationResult]

    def __repr__(self) -> str:
        return f"<Model: {self.settings.architecture}, N = {self.settings.turns}>"

    def __reduce__(self) -> tuple[Any, ...]:
        # torch would pickle tensors as handles to this process's shared memory.
        return Model.from_artifacts, (self.to_artifacts(),)

    def evaluate(self, data: DialogueSource, split: str | None = None) -> DialogueEvaluation:
        """Compute the perplexity of every turn in `data` but the first of each dialogue.

        Args:
            data: A list of dialogues, a data frame, a path or a corpus name.
            split: The split of `data`. Defaults to test, or else dev, if `data` has splits.

        Returns:
            The perplexity, and the counts of words, replies and dialogues.

        Raises:
            InputError: If `data` is malformed, lacks `split`, or contains no reply.
        """
        corpus = self._encode_dialogues(load_dialogues(data, split))
        replies = corpus.reply_indices
        perplexity = compute_perplexity(self.network, corpus, replies, self.settings.turns, "Scoring replies")
        counts = corpus.count_tokens(replies)
        unknown_share = float(counts[UNKNOWN_ID] / counts.sum())
        hashes = corpus.dialogue_hashes[np.unique(corpus.get_dialogue_indices(replies))]
        trained_on = int(np.isin(hashes, self.training_hashes).sum())
        return DialogueEvaluation(perplexity, unknown_share, int(counts.sum()), len(replies), len(hashes), trained_on)

    def reply(self, context: Any, beam: int = 1, max_words: int = MAX_WORDS) -> str:
        """Generate a reply to one context.

        Args:
            context: The preceding turns. Only the last `settings.turns` are used.
            beam: The beam width. 1 is greedy decoding.
            max_words: The number of tokens at which an unfinished reply is truncated.

        Returns:
            The reply, in lowercase.

        Raises:
            InputError: If `context` has no text, or `beam` or `max_words` is out of range.
        """
        return self.replies([context], beam, max_words)[0]

    def replies(self, contexts: Iterable[Any], beam: int = 1, max_words: int = MAX_WORDS) -> list[str]:
        """Generate a reply to each of `contexts`, in batches.

        Args:
            contexts: The contexts, each as `reply` accepts it.
            beam: The beam width. 1 is greedy decoding.
            max_words: The number of tokens at which an unfinished reply is truncated.

        Returns:
            The replies, in the order of `contexts`.

        Raises:
            InputError: If a context has no text, or `beam` or `max_words` is out of range.
        """
        dialogues = [[*self._parse_context(context), ""] for context in to_list("contexts", contexts)]
        reply_indices = np.cumsum(list(map(len, dialogues)), dtype=np.int64) - 1
        return self._generate_replies(self._encode_dialogues(dialogues), reply_indices, beam, max_words)

    def markers(
        self, data: DialogueSource, split: str | None = None, beam: int = 1, sample: int = 100_000
    ) -> tuple[Markers, Markers]:
        """Compute the rates of discourse markers in generated replies and in the reference replies.

        Args:
            data: A list of dialogues, a data frame, a path or a corpus name.
            split: The split of `data`. Defaults to test, or else dev, if `data` has splits.
            beam: The beam width. 1 is greedy decoding.
            sample: The maximum number of replies, drawn at random with a fixed seed.

        Returns:
            The rates for the generated replies, and the rates for the reference replies to the same contexts.

        Raises:
            InputError: If `data` is malformed or contains no reply, or `beam` or `sample` is out of range.
        """
        _validate_count("sample", sample, 10**9)
        flags: list[MarkerFlags] = []

        def record_markers(dialogue: list[str]) -> list[str]:
            flags.extend(map(detect_markers, dialogue))  # Tokenization loses the spacing that identifies a hyphen.
            return dialogue

        corpus = self._encode_dialogues(map(record_markers, load_dialogues(data, split)))
        replies = np.random.default_rng(0).permutation(corpus.reply_indices)[:sample]
        generated = self._generate_replies(corpus, replies, beam, MAX_WORDS)
        return markers(generated), Markers.from_flags([flags[reply] for reply in replies])

    @manage_torch_resources()
    @torch.inference_mode()
    def attention(self, context: Any, reply: str | None = None) -> Attention:
        """Compute the attention of each word of `reply` over the turns of `context`.

        Args:
            context: The preceding turns. Only the last `settings.turns` are used.
            reply: The reply to analyze. Defaults to the model's greedy reply.

        Returns:
            The weights, summed within each turn, with a `plot` method.

        Raises:
            InputError: If `context` has no text.
        """
        turns = self._parse_context(context)
        reply = self.reply(turns) if reply is None else " ".join(extract_utterances([reply], "reply"))
        corpus, reply_index = self._encode_dialogues([[*turns, reply]]), np.array([len(turns)])
        contexts = corpus.get_contexts(reply_index, len(turns))
        steps, _ = self.network.decode_with_teacher_forcing(contexts, corpus.get_targets(reply_index))
        # These matrices map the memory's turn states and word states to their turns.
        identity = np.eye(len(turns))
        state_to_turn = [identity] * (self.network.discourse is not None)
        state_to_turn += [identity.repeat(contexts.turns.lengths, 0)] * self.network.attends_words
        weights = torch.cat([weights for _, weights in steps]).cpu().numpy() @ np.concatenate(state_to_turn)
        return Attention(turns, [*tokenize_utterance(reply), SPECIAL_TOKENS[EOS_ID]], weights)

    def save(self, directory: ModelNameOrPath) -> None:
        """Save the model atomically, for `load` to read.

        Args:
            directory: A new or empty directory, or that of a dialogue model to replace.

        Raises:
            InputError: If `directory` contains anything else.
        """
        write_model_directory(directory, MODEL_KIND, self.to_artifacts())

    def to_artifacts(self) -> Artifacts:
        """Serialize the model to a mapping from artifact names to bytes."""
        history = [{"step": result.step, "perplexity": result.perplexity} for result in self.history]
        weights = {name: weight.detach() for name, weight in self.network.get_saved_parameters().items()}
        return {
            "model.json": json.dumps({"settings": self.settings.to_dict(), "history": history}, indent=2).encode(),
            "vocabulary.json": json.dumps(self.vocabulary).encode(),
            "weights.safetensors": safetensors.torch.save(weights),
            "seen.safetensors": safetensors.numpy.save({"dialogues": self.training_hashes}),
        }

    @classmethod
    @manage_torch_resources()
    def from_artifacts(cls, artifacts: Artifacts) -> Model:
        """Validate and deserialize `artifacts`, the result of `to_artifacts`."""
        metadata, vocabulary = json.loads(artifacts["model.json"]), json.loads(artifacts["vocabulary.json"])
        settings = Settings(**metadata["settings"])
        if vocabulary[:2] != [*SPECIAL_TOKENS] or {*map(type, vocabulary[2:])} != {str}:
            raise ValueError(f"vocabulary.json is not a list of strings that starts with {SPECIAL_TOKENS}")
        # Validate shapes before building the network, or corrupt settings could allocate gigabytes.
        arrays, size = safetensors.numpy.load(artifacts["weights.safetensors"]), settings.size
        get_validated_array(arrays, "encoder_embedding.weight", np.float32, len(vocabulary), size)
        get_validated_array(arrays, "join.weight", np.float32, size, 2 * size)
        with torch.random.fork_rng([]):
            network = DialogueNetwork(settings, len(vocabulary))
        load_weights(network, arrays)
        hash_arrays = safetensors.numpy.load(artifacts["seen.safetensors"])
        hashes = get_validated_array(hash_arrays, "dialogues", np.uint64, None)
        history = [ValidationResult(entry["step"], entry["perplexity"]) for entry in metadata["history"]]
        return cls(settings, vocabulary, network.to(select_device()).eval(), hashes, history)

    def _encode_dialogues(self, dialogues: Iterable[Sequence[str]]) -> DialogueCorpus:
        return DialogueCorpus.from_dialogues(dialogues).apply_vocabulary(self.vocabulary)

    def _parse_context(self, context: Any) -> list[str]:
        if not (turns := extract_utterances([context] if isinstance(context, str) else context, "context")):
            raise InputError("context is empty or contains only blank turns. Pass at least one turn with text.")
        return turns[-self.settings.turns :]

    @manage_torch_resources()
    @torch.inference_mode()
    def _generate_replies(self, corpus: DialogueCorpus, replies: IntArray, beam: int, max_words: int) -> list[str]:
        """Generate a reply from the context of each turn index in `replies`."""
        _validate_count("beam", beam, _MAX_BEAM)
        _validate_count("max_words", max_words, 5000)
        token_ids: dict[int, list[int]] = {}
        for batch in _iterate_batches(corpus, replies, self.settings.turns, beam, "Replying"):
            contexts = corpus.get_contexts(batch, self.settings.turns)
            token_ids |= zip(batch, run_beam_search(self.network, contexts, beam, max_words), strict=True)
        return [detokenize_words([self.vocabulary[token_id] for token_id in token_ids[reply]]) for reply in replies]


def load(directory: ModelNameOrPath) -> Model:
    """Load a saved dialogue model.

    Args:
        directory: A directory written by `train` or `Model.save`.

    Returns:
        The model, on the CUDA device if one is available.

    Raises:
        ModelError: If `directory` is missing or corrupt, or holds another kind of model.

    Example:
        >>> import tempfile
        >>> from edusim import dialogue
        >>> with tempfile.TemporaryDirectory() as directory:
        ...     dialogue.train([["Tea?", "Yes."], ["Milk?", "Yes."]], min_count=1, epochs=1).save(directory)
        ...     load(directory)
        <Model: nseq2seq, N = 3>
    """
    return read_model_directory(Path(directory), MODEL_KIND, Model.from_artifacts)


@torch.no_grad()
def load_weights(network: DialogueNetwork, arrays: Mapping[str, AnyArray]) -> None:
    """Copy `arrays` into the parameters of `network`. Unlike `load_state_dict`, expect a tied weight only once."""
    for name, weight in network.get_saved_parameters().items():
        weight.copy_(torch.tensor(get_validated_array(arrays, name, np.float32, *weight.shape)))


@manage_torch_resources()
@torch.inference_mode()
def compute_perplexity(
    network: DialogueNetwork, corpus: DialogueCorpus, replies: IntArray, turns: int, task: str = ""
) -> float:
    """Return the per-token perplexity of the turns at the indices `replies`, reporting progress as `task`."""
    batches = _iterate_batches(corpus, replies, turns, 1, task)
    losses = (network.compute_loss(corpus.get_contexts(batch, turns), corpus.get_targets(batch)) for batch in batches)
    return float(np.exp(sum(loss.item() for loss in losses) / np.diff(corpus.turn_offsets)[replies].sum()))


def _iterate_batches(corpus: DialogueCorpus, replies: IntArray, turns: int, beam: int, task: str) -> Iterator[IntArray]:
    """Yield `replies` in batches of similar context length. Longer contexts get smaller batches, to bound memory."""
    first_turns = replies - np.minimum(corpus.turn_positions[replies], turns)
    lengths = corpus.turn_offsets[replies] - corpus.turn_offsets[first_turns]
    order, start = np.argsort(-lengths, kind="stable"), 0
    while start < len(order):
        size = max(1, min(_MAX_BATCH_ROWS, _MAX_BATCH_STATES // lengths[order[start]]) // beam)
        yield replies[order[start : start + size]]
        start = min(start + size, len(order))
        progress.report_progress(task, start, len(order))


def _validate_count(name: str, value: Any, maximum: int) -> None:
    if not isinstance(value, Integral) or not 1 <= int(value) <= maximum:
        raise InputError(f"{name} is {value!r}. Expected an integer from 1 to {maximum:,}.")
