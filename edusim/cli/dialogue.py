"""The `edusim dialogue` commands, which train, evaluate and run dialogue models."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from edusim import dialogue
from edusim.cli import options
from edusim.cli.console import print_escaped, print_fields, print_json
from edusim.dialogue.datasets import PathWithSheet, load_utterances
from edusim.dialogue.settings import PRESETS, SETTING_CHOICES
from edusim.errors import InputError
from edusim.io.decoding import decode_text
from edusim.io.output import get_figure_format

_data = click.argument("data")
_model = click.option("--model", required=True, metavar="DIR", help="Model directory written by `dialogue train`.")
_beam = click.option("--beam", default=1, show_default=True, help="Beam width; 1 is greedy decoding.")
_split = click.option("--split", metavar="NAME", help="Split of a corpus.  [default: test, or else dev]")
_architectures = click.Choice(SETTING_CHOICES["architecture"], case_sensitive=False)
_presets = click.Choice(PRESETS, case_sensitive=False)


def _create_setting_option(name: str, value_type: Any, help_text: str) -> options.Decorator:
    """Return the option for the setting `name`, with each preset's value appended to `help_text`."""
    values = {preset: getattr(settings, name) for preset, settings in PRESETS.items()}
    by_preset = "; ".join(f"{preset}: {value}" for preset, value in values.items() if value is not None)
    default = f"default: {values['cpu']}" if len(set(values.values())) == 1 else by_preset
    return click.option(f"--{name.replace('_', '-')}", type=value_type, help=f"{help_text}  [{default}]")


@click.group()
def command() -> None:
    """Train, evaluate and run the dialogue models seq2seq+A and Nseq2seq+A.

    DATA is a text file (one utterance per line, a blank line between dialogues), JSON Lines of chat messages,
    a table, OPUS XML, a directory of such files, or the corpus name opensubtitles or dailydialog.
    """


@command.command("train")
@_data
@options.sheet
@options.model_output
@_create_setting_option("architecture", _architectures, "seq2seq attends to words, nseq2seq to turns.")
@_create_setting_option("turns", int, "Number of context turns for each reply.")
@click.option("--attend-words", is_flag=True, help="Make nseq2seq attend to words as well as turns.")
@click.option("--preset", type=_presets, default="cpu", show_default=True, help="Defaults for the options below.")
@click.option("--validation", metavar="DATA", help="Validation data.  [default: the dev split, or 10% of DATA]")
@_create_setting_option("size", int, "Hidden size of each GRU, and embedding dimension.")
@_create_setting_option("vocabulary", int, "Maximum vocabulary size.")
@_create_setting_option("min_count", int, "Minimum frequency of a vocabulary word.")
@_create_setting_option("rate", float, "Initial learning rate.")
@_create_setting_option("dropout", float, "Dropout probability.")
@_create_setting_option("batch", int, "Batch size, in replies.")
@_create_setting_option("epochs", int, "Maximum number of epochs. If unset: 10, but at least 3,000 steps.")
@_create_setting_option("patience", int, "Stop after this many epochs (of at least 100 steps) without improvement.")
@_create_setting_option("seed", int, "Random seed for initialization, batch order and dropout.")
def train_model(data: str, sheet: str | None, output: Path, validation: str | None, **settings: Any) -> None:
    """Train a model on DATA. Repeat the command to resume an interrupted run."""
    overrides = {name: value for name, value in settings.items() if value is not None}
    validation_data = None if validation is None else PathWithSheet(validation, sheet)
    model = dialogue.train(PathWithSheet(data, sheet), validation=validation_data, output=output, **overrides)
    best = min(model.history, key=lambda result: result.perplexity)
    click.echo(f"Validation perplexity: {best.perplexity:.2f}, at step {best.step:,} of {model.history[-1].step:,}")
    print_escaped(f"Saved the model in {output}")


@command.command("evaluate")
@_data
@options.sheet
@_model
@_split
@options.as_json
def evaluate_model(data: str, sheet: str | None, model: str, split: str | None, as_json: bool) -> None:
    """Print the per-word perplexity of the replies in DATA, including EOS."""
    loaded_model = dialogue.load(model)
    result = loaded_model.evaluate(PathWithSheet(data, sheet), split)
    architecture, turns = loaded_model.settings.architecture, loaded_model.settings.turns
    if as_json:
        print_json({"model": model, "architecture": architecture, "turns": turns, "data": data} | result.to_dict())
        return
    fields = {
        "model": f"{model} ({architecture}, N = {turns}, a vocabulary of {len(loaded_model.vocabulary):,})",
        "dialogues": f"{result.dialogues:,}, of which the model was trained on {result.trained_on:,}",
        "replies": f"{result.replies:,}",
        "words": f"{result.words:,} with EOS, {result.unknown_share:.1%} of them unknown",
        "perplexity": f"{result.perplexity:.2f}",
    }
    print_fields(fields)


@command.command("reply")
@click.argument("turns", nargs=-1)
@_model
@_beam
@click.option("--plot", metavar="FILE", help="Plot the attention over the turns (.png, .svg or .pdf).")
def print_replies(turns: tuple[str, ...], model: str, beam: int, plot: str | None) -> None:
    """Generate a reply to TURNS, oldest first.

    Without TURNS, read turns from standard input: an empty line resets the context, and Ctrl-D exits.
    """
    if plot:
        get_figure_format(plot)
    loaded_model = dialogue.load(model)
    context: list[str] = []
    for new_turns in [turns] if turns else _read_input_turns():
        context = [*context[-loaded_model.settings.turns :], *new_turns] if new_turns else []
        if context:
            print_escaped(reply := loaded_model.reply(context, beam))
            if plot:
                loaded_model.attention(context, reply).plot(plot)
            context.append(reply)


@command.command("markers")
@_data
@options.sheet
@click.option("--model", metavar="DIR", help="Compare this model's replies with the reference replies.")
@_split
@_beam
@click.option("--sample", default=100_000, show_default=True, help="Maximum number of replies to generate.")
@options.as_json
def print_markers(
    data: str, sheet: str | None, model: str | None, split: str | None, beam: int, sample: int, as_json: bool
) -> None:
    """Print the rates of deixis, anaphora and logical consequence in the utterances of DATA."""
    source = PathWithSheet(data, sheet)
    if model:
        rates, true_rates = (result.to_dict() for result in dialogue.load(model).markers(source, split, beam, sample))
    elif beam != 1:
        raise InputError(f"--beam {beam} applies only to generated replies. Add --model, or remove --beam.")
    else:
        rates, true_rates = dialogue.markers(load_utterances(source, split)).to_dict(), {}
    if as_json:
        print_json(rates | ({"true_replies": true_rates} if true_rates else {}))
        return
    fields = {"utterances": f"{rates.pop('utterances'):,}"}
    for name, rate in rates.items():
        fields[name.replace("_", " ")] = f"{rate:.2%}" + (f" (true replies: {true_rates[name]:.2%})" if model else "")
    print_fields(fields)


def _read_input_turns() -> Iterator[tuple[str, ...]]:
    """Yield each line of standard input as a tuple of one turn, or as an empty tuple if it is blank."""
    while True:
        if sys.stdin.isatty():
            click.echo("> ", nl=False, err=True)
        if not (raw_line := sys.stdin.buffer.readline()):
            return
        line = decode_text([raw_line], "standard input")
        yield (line,) if line.strip() else ()
