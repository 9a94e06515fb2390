"""Measure training throughput in target words per second, against `plain_dialogue.py`, on OpenSubtitles."""

import itertools
import time
from collections.abc import Callable

import numpy as np
import torch
from plain_dialogue import compute_reference_loss, extract_examples
from tables import print_table

from edusim.dialogue.corpus import DialogueCorpus
from edusim.dialogue.datasets import load_dialogues
from edusim.dialogue.network import DialogueNetwork
from edusim.dialogue.settings import SETTING_CHOICES, build_settings
from edusim.dialogue.training import apply_gradient_step, create_optimizer
from edusim.types import IntArray

_BATCHES = {"cpu": 15, "paper": 2}


def measure_row(films: DialogueCorpus, preset: str, architecture: str) -> list[object]:
    settings = build_settings(preset, {"architecture": architecture})
    corpus = films.apply_vocabulary(
        films.build_vocabulary(films.reply_indices, settings.vocabulary, settings.min_count)
    )
    network = DialogueNetwork(settings, len(corpus.vocabulary))
    optimizer = create_optimizer(network, settings)
    warm_up_batch, *batches = np.random.default_rng(0).choice(
        corpus.reply_indices, (1 + _BATCHES[preset], settings.batch)
    )

    def create_loss_function(dtype: torch.dtype) -> Callable[[IntArray], torch.Tensor]:
        return lambda batch: network.compute_loss(
            corpus.get_contexts(batch, settings.turns), corpus.get_targets(batch), dtype
        )

    def compute_plain_loss(batch: IntArray) -> torch.Tensor:
        return compute_reference_loss(network, extract_examples(corpus, batch, settings.turns))

    def measure_throughput(loss: Callable[[IntArray], torch.Tensor]) -> float:
        apply_gradient_step(network.train(), optimizer, loss(warm_up_batch) / settings.batch, settings)
        start = time.perf_counter()
        for batch in batches:
            apply_gradient_step(network, optimizer, loss(batch) / settings.batch, settings)
        return corpus.get_targets(np.concatenate(batches)).lengths.sum() / (time.perf_counter() - start)

    network.eval()
    torch.testing.assert_close(
        create_loss_function(torch.float32)(warm_up_batch), compute_plain_loss(warm_up_batch), rtol=1e-5, atol=0
    )
    peer, *throughputs = map(
        measure_throughput,
        (compute_plain_loss, create_loss_function(torch.float32), create_loss_function(torch.bfloat16)),
    )
    return [
        f"`{preset}`, {architecture}",
        f"{peer:,.0f}",
        *(f"{throughput:,.0f} ({throughput / peer:.1f}x)" for throughput in throughputs),
    ]


if __name__ == "__main__":
    films = DialogueCorpus.from_dialogues(itertools.islice(load_dialogues("opensubtitles", "train"), 300))
    rows = (
        measure_row(films, *configuration)
        for configuration in itertools.product(_BATCHES, SETTING_CHOICES["architecture"])
    )
    print_table(["N = 3", "plain", "edusim, float32", "edusim, bfloat16"], rows)
