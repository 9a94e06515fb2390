"""Reproduce the dialogue paper's tables and figure from the models of `dialogue_runs.py`. Plots go to docs/."""

import functools
import statistics
from dataclasses import astuple
from pathlib import Path

from dialogue_runs import ARCHITECTURES, RUNS, Run, load_splits
from kneser_ney import KneserNey
from tables import print_table

from edusim.dialogue.corpus import DialogueCorpus
from edusim.dialogue.model import DialogueEvaluation
from edusim.io.output import create_figure

DOCS = Path(__file__).parents[1] / "docs"
TURNS = (1, 2, 3, 5, 7)
_MARKER_SAMPLE_SIZE, _BEAM = 10_000, 5
_CONTEXTS = (
    ("Your sister called.", "When?", "An hour ago.", "She sounded upset.", "What happened?"),
    ("Two men came to the house.", "They had guns.", "Did you see their faces?", "No.", "What happened?"),
    ("The captain is hurt.", "He needs a doctor.", "There is no time.", "Come on!", "We must do something."),
)


@functools.cache
def evaluate_run(run: Run) -> DialogueEvaluation:
    return run.load_or_train().evaluate(load_splits(run.corpus).test)


def get_perplexities(*configuration: object) -> list[float]:
    """Return the test perplexity of each seed of `configuration`: a corpus, an architecture and a turn count."""
    return [evaluate_run(run).perplexity for run in RUNS if run[:3] == configuration]


def format_mean(values: list[float]) -> str:
    if len(values) > 1:
        return f"{statistics.mean(values):.2f} ± {statistics.stdev(values):.2f}"
    return f"{values[0]:.2f}" if values else ""


def compute_ngram_perplexity(corpus: str) -> float:
    vocabulary, (training, _, held_out) = Run(corpus, "nseq2seq", 1).load_or_train().vocabulary, load_splits(corpus)
    return KneserNey(DialogueCorpus.from_dialogues(training).apply_vocabulary(vocabulary)).compute_perplexity(
        DialogueCorpus.from_dialogues(held_out).apply_vocabulary(vocabulary)
    )


def print_perplexity_table(corpus: str) -> None:
    rows = [[turns, *(format_mean(get_perplexities(corpus, name, turns)) for name in ARCHITECTURES)] for turns in TURNS]
    print_table(["N", *ARCHITECTURES], (row for row in rows if row[1]))
    baseline, evaluation = compute_ngram_perplexity(corpus), evaluate_run(Run(corpus, "nseq2seq", 1))
    print(f"\n{corpus}: the 5-gram model has {baseline:.2f}; {evaluation}")


def plot_perplexity_by_turns() -> None:
    with create_figure(DOCS / "dialogue-turns.png", (6, 3.2)) as figure:
        axes = figure.subplots()
        for name in ARCHITECTURES:
            by_turns = {turns: values for turns in TURNS if (values := get_perplexities("opensubtitles", name, turns))}
            [line] = axes.plot(list(by_turns), list(map(statistics.mean, by_turns.values())), label=f"{name}+A")
            points = [(turns, value) for turns, values in by_turns.items() for value in values]
            axes.scatter(*zip(*points, strict=True), s=12, color=line.get_color())
        axes.set(xlabel="earlier turns, N", ylabel="perplexity", xticks=TURNS)
        axes.legend()


def main() -> None:
    print_perplexity_table("opensubtitles")
    print_perplexity_table("dailydialog")
    plot_perplexity_by_turns()
    models = {turns: Run("opensubtitles", "nseq2seq", turns).load_or_train() for turns in TURNS}
    pairs = {
        turns: model.markers(load_splits("opensubtitles").test, sample=_MARKER_SAMPLE_SIZE)
        for turns, model in models.items()
    }
    rates = {f"N = {turns}": marker_rates for turns, (marker_rates, _) in pairs.items()} | {"true replies": pairs[1][1]}
    rows = ([name, *(f"{rate:.2%}" for rate in astuple(marker_rates)[1:])] for name, marker_rates in rates.items())
    print_table(["replies", "deixis", "anaphora", "logical consequence"], rows)
    replies = ([" / ".join(turns), *(models[n].reply(turns, _BEAM) for n in (1, 5))] for turns in _CONTEXTS)
    print_table(["earlier turns", "N = 1", "N = 5"], replies)
    models[5].attention(_CONTEXTS[0], "She wants to see you.").plot(DOCS / "dialogue-attention.png")


if __name__ == "__main__":
    main()
