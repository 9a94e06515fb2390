"""Training of dialogue models, with validation, early stopping and resumable checkpoints."""

import hashlib
import itertools
import json
import logging
import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import safetensors.torch
import torch
from torch.optim import SGD, Adam, Optimizer

from edusim import progress
from edusim.dialogue.corpus import DialogueCorpus
from edusim.dialogue.datasets import Dialogues, DialogueSource, load_training_dialogues
from edusim.dialogue.devices import manage_torch_resources, select_device, select_dtype
from edusim.dialogue.model import MODEL_KIND, Model, ValidationResult, compute_perplexity, load_weights
from edusim.dialogue.network import DialogueNetwork
from edusim.dialogue.settings import Settings, build_settings
from edusim.errors import InputError, ModelError
from edusim.storage.model_directory import (
    Artifacts,
    ModelNameOrPath,
    get_validated_array,
    is_model_directory,
    read_model_directory,
    validate_model_destination,
    write_model_directory,
)
from edusim.types import IntArray

_VALIDATION_DIVISOR = 10  # Without validation data, one dialogue in ten is held out.
_MAX_VALIDATION_REPLIES = 5000
_MIN_VALIDATION_INTERVAL, _MAX_VALIDATION_INTERVAL = 100, 1000  # In training steps.

_log = logging.getLogger(__name__)


def train(
    data: DialogueSource,
    *,
    validation: DialogueSource | None = None,
    output: ModelNameOrPath | None = None,
    preset: str = "cpu",
    **settings: Any,
) -> Model:
    """Train a dialogue model, with early stopping on the validation perplexity.

    Args:
        data: A list of dialogues, a data frame, a path or a corpus name.
        validation: The validation data. Defaults to the dev split of `data`, or else a tenth of its dialogues.
        output: A directory for the checkpoint, which always holds the best model so far. Repeating the call
            resumes an interrupted run from it.
        preset: The default settings: "cpu" or "paper".
        **settings: Values that override the preset. `edusim.dialogue.settings.Settings` lists them.

    Returns:
        The model with the lowest validation perplexity.

    Raises:
        InputError: If the data is malformed or too small, a setting is invalid, or training diverges.
        ModelError: If `output` holds an unfinished run with different data or settings.

    Example:
        >>> chats = [["Tea?", "Yes."]] * 2
        >>> train(chats, validation=chats, size=8, rate=0.05, epochs=40).reply("Tea?")
        'yes.'
    """
    config = build_settings(preset, settings)
    directory = None if output is None else Path(output)
    if directory:
        validate_model_destination(directory, MODEL_KIND)
    corpus, train_replies, validation_replies = _split_replies(*load_training_dialogues(data, validation))
    corpus = corpus.apply_vocabulary(corpus.build_vocabulary(train_replies, config.vocabulary, config.min_count))
    if len(corpus.vocabulary) < 3:
        raise InputError(f"No word occurs {config.min_count} times in the training data. Add data or lower min_count.")
    with manage_torch_resources(), torch.random.fork_rng(range(torch.cuda.device_count())):
        torch.manual_seed(config.seed)
        trainer = _Trainer(corpus, train_replies, config)
        if not (directory and trainer.restore_checkpoint(directory)):
            trainer.fit(validation_replies, directory)
        return trainer.best_model


def apply_gradient_step(network: DialogueNetwork, optimizer: Optimizer, loss: torch.Tensor, settings: Settings) -> None:
    """Backpropagate `loss`, clip the gradient norm to `settings.clip`, and update the weights of `network`."""
    optimizer.zero_grad()
    loss.backward()
    torch.nn.utils.clip_grad_norm_(network.parameters(), settings.clip)
    optimizer.step()


def create_optimizer(network: DialogueNetwork, settings: Settings) -> Optimizer:
    """Return the fused optimizer that `settings` selects, for the parameters of `network`."""
    return (Adam if settings.optimiser == "adam" else SGD)(network.parameters(), settings.rate, fused=True)


class _Trainer:
    """The state of a training run: the current network, its optimizer and the best model so far."""

    def __init__(self, corpus: DialogueCorpus, replies: IntArray, settings: Settings) -> None:
        self.corpus, self.replies, self.settings = corpus, replies, settings
        self.steps_per_epoch = math.ceil(len(replies) / settings.batch)
        self.network, best = (DialogueNetwork(settings, len(corpus.vocabulary)).to(select_device()) for _ in range(2))
        with torch.no_grad():  # Initialize the output layer as a unigram model.
            counts = corpus.count_tokens(replies) + 1
            self.network.output.bias.copy_(self.network.to_tensor(counts / counts.sum()).log())
        training_hashes = np.unique(corpus.dialogue_hashes[corpus.get_dialogue_indices(replies)])
        self.best_model = Model(settings, corpus.vocabulary, best.eval(), training_hashes, [])
        self.optimizer = create_optimizer(self.network, settings)
        identity = f"{settings.to_dict()} {len(replies)}".encode() + corpus.dialogue_hashes.tobytes()
        self.fingerprint = hashlib.sha256(identity).hexdigest()

    def fit(self, validation_replies: IntArray, directory: Path | None) -> None:
        """Train from the last validation step until the step limit or early stopping, checkpointing to `directory`."""
        corpus, settings, dtype = self.corpus, self.settings, select_dtype(select_device())
        step_count = settings.count_steps(len(self.replies))
        interval = min(max(self.steps_per_epoch, _MIN_VALIDATION_INTERVAL), _MAX_VALIDATION_INTERVAL)
        max_stale_validations = settings.patience * math.ceil(self.steps_per_epoch / interval)
        for start in range(len(self.best_model.history) * interval, step_count, interval):
            torch.manual_seed(hash((settings.seed, start)))  # A resumed run must draw the same dropout masks.
            perplexities = [result.perplexity for result in self.best_model.history]
            decay_count = int((np.minimum.accumulate(perplexities)[:-1] <= perplexities[1:]).sum())
            task = f"Training, best perplexity {min(perplexities):.2f}" if perplexities else "Training"
            self.network.train()
            for step, batch in self._iterate_batches(range(start, min(start + interval, step_count))):
                annealing = 1 - settings.anneal * step / step_count
                self.optimizer.param_groups[0]["lr"] = settings.rate * settings.decay**decay_count * annealing
                contexts, targets = corpus.get_contexts(batch, settings.turns), corpus.get_targets(batch)
                loss = self.network.compute_loss(contexts, targets, dtype)
                apply_gradient_step(self.network, self.optimizer, loss / len(batch), settings)
                progress.report_progress(task, step + 1, step_count)
            if self._run_validation(validation_replies, step + 1) >= max_stale_validations:
                break
            if directory and step + 1 < step_count:
                self._save_checkpoint(directory, is_finished=False)
        progress.report_progress("Training", step_count, step_count)
        if directory:
            self._save_checkpoint(directory, is_finished=True)

    def restore_checkpoint(self, directory: Path) -> bool:
        """Restore this run's checkpoint if `directory` holds it, and return whether the run has finished."""

        def restore_state(artifacts: Artifacts) -> bool:
            is_finished = "run.safetensors" not in artifacts
            if json.loads(artifacts.get("run.json", b"null")) != self.fingerprint:
                if is_finished:
                    return False
                raise ModelError(
                    f"{directory} contains an unfinished run with different data or settings, and was not modified. "
                    "Use the same data and settings to resume it, or use a different output directory."
                )
            saved_model = Model.from_artifacts(artifacts)
            self.best_model.network.load_state_dict(saved_model.network.state_dict())
            self.best_model.history.extend(saved_model.history)
            if is_finished:
                _log.warning("%s already contains this finished run. Skipping training.", directory)
                return True
            arrays = safetensors.numpy.load(artifacts["run.safetensors"])
            load_weights(self.network, arrays)
            indices = {weight: index for index, weight in enumerate(self.network.parameters())}
            parameters = self.network.get_saved_parameters()
            state: defaultdict[int, dict[str, torch.Tensor]] = defaultdict(dict)
            for name, _, key in (full_name.partition("/") for full_name in arrays if "/" in full_name):
                # Fused optimizers do not validate the shapes of their state.
                shape = () if key == "step" else arrays[name].shape
                array = get_validated_array(arrays, f"{name}/{key}", np.float32, *shape)
                state[indices[parameters[name]]][key] = torch.tensor(array)
            self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": state})
            _log.warning("Resuming from step %d.", saved_model.history[-1].step)
            return False

        return is_model_directory(directory) and read_model_directory(directory, MODEL_KIND, restore_state)

    def _save_checkpoint(self, directory: Path, *, is_finished: bool) -> None:
        """Save the best model to `directory`, plus the current weights and optimizer state unless `is_finished`."""
        artifacts = {**self.best_model.to_artifacts(), "run.json": json.dumps(self.fingerprint).encode()}
        if not is_finished:
            tensors = {}
            for name, weight in self.network.get_saved_parameters().items():
                tensors[name] = weight.detach()
                tensors |= {f"{name}/{key}": value for key, value in self.optimizer.state[weight].items()}
            artifacts["run.safetensors"] = safetensors.torch.save(tensors)
        write_model_directory(directory, MODEL_KIND, artifacts)

    def _run_validation(self, replies: IntArray, step: int) -> int:
        """Score `replies`, update the best model, and return the number of validations since the best one."""
        perplexity = compute_perplexity(self.network.eval(), self.corpus, replies, self.settings.turns)
        if not math.isfinite(perplexity):
            raise InputError(f"Training diverged by step {step:,}. Use a lower rate and a new output directory.")
        history = self.best_model.history
        history.append(ValidationResult(step, perplexity))
        stale_count = len(history) - 1 - int(np.argmin([result.perplexity for result in history]))
        if not stale_count:
            self.best_model.network.load_state_dict(self.network.state_dict())
        return stale_count

    def _iterate_batches(self, steps: range) -> Iterator[tuple[int, IntArray]]:
        """Yield each of `steps` with its batch of reply indices, sampled without replacement within an epoch."""
        for epoch, epoch_steps in itertools.groupby(steps, lambda step: step // self.steps_per_epoch):
            shuffled = np.random.default_rng([self.settings.seed, epoch]).permutation(self.replies)
            for step in epoch_steps:
                yield step, shuffled[step % self.steps_per_epoch * self.settings.batch :][: self.settings.batch]


def _split_replies(training: Dialogues, validation: Dialogues | None) -> tuple[DialogueCorpus, IntArray, IntArray]:
    """Build one corpus of all dialogues, and split its replies into training and validation sets.

    The split depends on neither the seed nor the number of context turns.

    Returns:
        The corpus, the training reply indices and the validation reply indices.

    Raises:
        InputError: If there is only one reply.
    """
    training_counter = itertools.count()
    counted_training = (dialogue for dialogue, _ in zip(training, training_counter, strict=False))
    corpus = DialogueCorpus.from_dialogues(itertools.chain(counted_training, validation or []))
    replies = corpus.reply_indices
    dialogue_indices = corpus.get_dialogue_indices(replies)
    hashes = corpus.dialogue_hashes[dialogue_indices]
    if validation:
        is_validation = dialogue_indices >= next(training_counter)
    elif len(distinct := np.unique(hashes)) > 1:  # Splitting by hash keeps duplicates in the same split.
        is_validation = hashes < distinct[math.ceil(len(distinct) / _VALIDATION_DIVISOR)]
    elif len(replies) > 1:
        _log.warning("The data has only one dialogue. Its last tenth is used for validation.")
        is_validation = np.arange(len(replies))[::-1] < len(replies) / _VALIDATION_DIVISOR
    else:
        raise InputError("The data has only one reply, but training and validation each need one. Add more dialogues.")
    validation_replies = np.random.default_rng(0).permutation(replies[is_validation])[:_MAX_VALIDATION_REPLIES]
    return corpus, replies[~is_validation], validation_replies
