"""Train the models that `dialogue_tables.py` reports: `dialogue_runs.py [CORPUS ARCHITECTURE N SEED]`.

Without arguments, train all of them. Each is saved in the cache, and an interrupted run is resumed.
"""

import functools
import itertools
import sys
from pathlib import Path
from typing import NamedTuple

from edusim import dialogue
from edusim.dialogue.datasets import load_dialogues
from edusim.storage.files import get_cache_directory

EPOCHS = {"opensubtitles": 3, "dailydialog": 2}


class Splits(NamedTuple):
    """The dialogues for `training`, for checkpoint selection (`validation`) and for the reported scores (`test`)."""

    training: list[list[str]]
    validation: list[list[str]]
    test: list[list[str]]


@functools.cache
def load_splits(corpus: str) -> Splits:
    train, dev = load_dialogues(corpus, "train"), list(load_dialogues(corpus, "dev"))
    if corpus == "opensubtitles":
        return Splits(list(itertools.islice(train, 80)), dev[:2], dev[2:32])
    return Splits(list(train), dev[:200], list(load_dialogues(corpus, "test")))


class Run(NamedTuple):
    corpus: str
    architecture: str
    turns: int
    seed: int = 0

    @property
    def directory(self) -> Path:
        return get_cache_directory() / "dialogue" / "-".join(map(str, self))

    def load_or_train(self) -> dialogue.Model:
        if (self.directory / "manifest.json").exists() and not any(self.directory.glob("run-*.safetensors")):
            return dialogue.load(self.directory)
        training, validation, _ = load_splits(self.corpus)
        settings = {name: getattr(self, name) for name in ("architecture", "turns", "seed")}
        return dialogue.train(
            training, validation=validation, output=self.directory, epochs=EPOCHS[self.corpus], **settings
        )


ARCHITECTURES = ("nseq2seq", "seq2seq")
_CONTRASTS = (("nseq2seq", 3), ("seq2seq", 3), ("nseq2seq", 1))
RUNS = [
    *(Run("opensubtitles", name, turns) for turns in (3, 1, 2) for name in ARCHITECTURES),
    *(Run("opensubtitles", "nseq2seq", turns) for turns in (5, 7)),
    *(Run("opensubtitles", *configuration, seed) for seed in (1, 2) for configuration in _CONTRASTS),
    *(Run("dailydialog", *configuration) for configuration in _CONTRASTS),
]

if __name__ == "__main__":
    arguments = sys.argv[1:]
    for run in [Run(arguments[0], arguments[1], *map(int, arguments[2:]))] if arguments else RUNS:
        print(run, run.load_or_train().history[-1], flush=True)
