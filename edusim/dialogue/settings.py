"""Hyperparameters of the dialogue models, and their presets."""

import math
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

from edusim.errors import InputError

SETTING_CHOICES = {"architecture": ("seq2seq", "nseq2seq"), "optimiser": ("adam", "sgd")}
# The keys of the saved format. Their order is part of a checkpoint's fingerprint.
_SAVED_KEYS = (
    "architecture turns attend_words size vocabulary min_count tied dropout optimiser "
    "rate decay anneal clip batch epochs patience seed"
).split()
_DEFAULT_EPOCHS, _MIN_DEFAULT_STEPS = 10, 3000
_RANGES: dict[str, tuple[type, float, float]] = {
    "turns": (int, 1, 100),
    "size": (int, 1, 4096),
    "vocabulary": (int, 3, 1_000_000),
    "min_count": (int, 1, 1_000_000),
    "dropout": (float, 0, 0.9),
    "rate": (float, 1e-9, 100),
    "decay": (float, 0.01, 1),
    "clip": (float, 0.001, 1_000_000),
    "batch": (int, 1, 4096),
    "epochs": (int, 1, 1_000_000),
    "patience": (int, 1, 1_000_000),
    "seed": (int, 0, 2**32 - 1),
}


@dataclass(frozen=True, slots=True)
class Settings:
    """The hyperparameters of a dialogue model and its training. The defaults suit a CPU.

    Attributes:
        architecture: "seq2seq" or "nseq2seq".
        turns: The maximum number of context turns for a reply.
        attend_words: Whether nseq2seq attends to words as well as turns.
        size: The hidden size of each GRU, and the embedding dimension.
        vocabulary: The maximum vocabulary size.
        min_count: The minimum frequency of a vocabulary word in the training data.
        tied: Whether the output layer shares the decoder's embedding matrix.
        dropout: The dropout probability of the embeddings and of the output layer's input.
        optimiser: "adam" or "sgd".
        rate: The initial learning rate.
        decay: The factor applied to the learning rate after each validation without improvement.
        anneal: Whether the learning rate also decreases linearly to zero.
        clip: The maximum gradient norm.
        batch: The batch size, in replies.
        epochs: The maximum number of epochs. None means 10, but at least 3,000 steps.
        patience: The number of epochs without improvement after which training stops early.
        seed: The random seed for initialization, batch order and dropout.

    Raises:
        InputError: If a value has the wrong type or is out of range.

    Example:
        >>> Settings(batch=50, epochs=2).count_steps(1000)
        40
    """

    architecture: str = "nseq2seq"
    turns: int = 3
    attend_words: bool = False
    size: int = 128
    vocabulary: int = 10_000
    min_count: int = 2
    tied: bool = True
    dropout: float = 0.1
    optimiser: str = "adam"
    rate: float = 0.005
    decay: float = 0.8
    anneal: bool = True
    clip: float = 5.0
    batch: int = 64
    epochs: int | None = None
    patience: int = 3
    seed: int = 0

    def __post_init__(self) -> None:
        for name, choices in SETTING_CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                raise InputError(f"Unknown {name} {value!r}. Choose {' or '.join(choices)}.")
        for name, (value_type, minimum, maximum) in _RANGES.items():
            value = getattr(self, name)
            if (name, value) == ("epochs", None):
                continue
            if not isinstance(value, Integral if value_type is int else Real) or not minimum <= value <= maximum:  # type: ignore[operator]
                type_name = "an integer" if value_type is int else "a number"
                raise InputError(f"{name} is {value!r}. Expected {type_name} from {minimum:,} to {maximum:,}.")
            object.__setattr__(self, name, value_type(value))  # NumPy scalars are not JSON serializable.
        for name in ("attend_words", "tied", "anneal"):
            if (value := getattr(self, name)) not in (True, False):
                raise InputError(f"{name} is {value!r}. Expected True or False.")
            object.__setattr__(self, name, bool(value))
        if self.attend_words and self.architecture == "seq2seq":
            raise InputError("attend_words is redundant: seq2seq always attends to words. Omit it, or use nseq2seq.")

    def count_steps(self, reply_count: int) -> int:
        """Return the maximum number of steps for `reply_count` replies. Small corpora get more than ten epochs."""
        steps_per_epoch = math.ceil(reply_count / self.batch)
        return (
            self.epochs * steps_per_epoch if self.epochs else max(_DEFAULT_EPOCHS * steps_per_epoch, _MIN_DEFAULT_STEPS)
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the saved representation. Its keys are also the public keywords of `dialogue.train`."""
        return {key: getattr(self, key) for key in _SAVED_KEYS}


PRESETS = {
    "cpu": Settings(),
    "paper": Settings(
        size=512,
        vocabulary=40_000,
        min_count=1,
        tied=False,
        dropout=0.0,
        optimiser="sgd",
        rate=0.5,
        decay=0.99,
        anneal=False,
        epochs=10,
        patience=5,
    ),
}


def build_settings(preset: str, overrides: dict[str, Any]) -> Settings:
    """Return the settings of `preset`, with the values in `overrides` applied."""
    if preset not in list(PRESETS):
        raise InputError(f"Unknown preset {preset!r}. Choose {' or '.join(PRESETS)}.")
    if unknown := overrides.keys() - _SAVED_KEYS:
        raise InputError(f"Unknown setting {min(unknown)!r}. Choose from {', '.join(_SAVED_KEYS)}.")
    return replace(PRESETS[preset], **overrides)
