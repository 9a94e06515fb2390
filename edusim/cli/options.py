"""Options and input handling that several commands share."""

import functools
import pkgutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from edusim.corpora.pairs import load_pairs
from edusim.corpora.segmented import load_segmented_corpus
from edusim.errors import InputError
from edusim.io.decoding import use_encoding
from edusim.io.edus import EDU_FORMAT_BY_SUFFIX
from edusim.io.tables.columns import PairColumnOptions
from edusim.io.tables.table import OUTPUT_SUFFIXES

type Command = Callable[..., None]
type Decorator = Callable[[Command], Command]


class RegistryChoice(click.Choice):
    """The keys of the registry at `reference` ("module:NAME"), which is imported when a value is parsed.

    The parameter needs a metavar, or --help would import the registry and its heavy dependencies.
    """

    def __init__(self, reference: str) -> None:
        self.reference, self.case_sensitive = reference, False

    @functools.cached_property
    def choices(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(pkgutil.resolve_name(self.reference))


model = click.option(
    "--model", default="meaning", show_default=True, metavar="MODEL", help="meaning, reuse, paper or a model directory."
)
threshold = click.option(
    "--threshold",
    default=0.5,
    show_default=True,
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    help="A pair is a paraphrase if its probability exceeds this value.",
)
column = click.option("--column", metavar="COLUMN", help="Text column of a table, by name or number.")
header = click.option("--header/--no-header", default=None, help="Whether row 1 is a header.  [default: detected]")
sheet = click.option("--sheet", metavar="SHEET", help="Sheet of a workbook, by name or number.")
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Predict on the Dask cluster with this scheduler.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
output = click.option(
    "--output", "-o", metavar="FILE", help=f"Output file ({', '.join(OUTPUT_SUFFIXES)}).  [default: stdout]"
)
model_output = click.option(
    "--output", "-o", required=True, type=Path, metavar="DIR", help="Model directory: new, empty or a model to replace."
)
parser = click.option(
    "--parser",
    type=RegistryChoice("edusim.syntax.parser:PARSERS"),
    metavar="NAME",
    help="Source of tags and trees: bundled or stanza.  [default: the parser that the segmenter was trained with]",
)
encoding = click.Option(
    ["--encoding"],
    metavar="NAME",
    expose_value=False,
    callback=lambda context, _, name: name and context.with_resource(use_encoding(name)),
    help="Encoding of text files without a BOM.  [default: UTF-8, with Windows-1252 for invalid bytes]",
)
_text_a = click.option("--text-a", metavar="COLUMN", help="Column of the first text, by name or number.")
_text_b = click.option("--text-b", metavar="COLUMN", help="Column of the second text, by name or number.")
_label = click.option("--label", metavar="COLUMN", help="Column of the labels, by name or number.")


def add_segmenter(flag: str) -> Decorator:
    """Return an option named `flag` that selects the segmenter."""
    help_text = "Model directory written by train-segmenter.  [default: the bundled segmenter]"
    return click.option(flag, "segmenter", default="segmenter", metavar="DIR", help=help_text)


def add_input_format(*extra_formats: str) -> Decorator:
    """Return the --from option, which accepts `extra_formats` and every format with EDU annotations."""
    choices = click.Choice(dict.fromkeys([*extra_formats, *EDU_FORMAT_BY_SUFFIX.values()]), case_sensitive=False)
    return click.option("--from", "input_format", type=choices, help="Input format.  [default: from the extension]")


def add_segmented_corpus(*, default_split: str) -> Decorator:
    """Return a decorator that adds DATA, --split and --from, and passes the loaded corpus to the command."""

    def add_parameters(command: Command) -> Command:
        @functools.wraps(command)
        def run_with_loaded_data(data: str, split: str | None, input_format: str | None, **kwargs: Any) -> None:
            corpus = load_segmented_corpus(data, split=split, default_split=default_split, input_format=input_format)
            command(corpus, **kwargs)

        return click.argument("data")(_create_split_option(default_split)(add_input_format()(run_with_loaded_data)))

    return add_parameters


def add_pair_table(metavar: str, *, default_split: str, labelled: bool) -> Decorator:
    """Return a decorator that adds the parameters of `pair_source`, and passes the loaded table to the command."""

    def add_parameters(command: Command) -> Command:
        @functools.wraps(command)
        def run_with_loaded_data(data: str, split: str | None, columns: PairColumnOptions, **kwargs: Any) -> None:
            table = load_pairs(data, split=split, default_split=default_split, labelled=labelled, columns=columns)
            with table.add_location_to_errors():
                command(table, **kwargs)

        return add_pair_source(metavar, default_split=default_split, labelled=labelled)(run_with_loaded_data)

    return add_parameters


def add_pair_source(metavar: str, *, default_split: str, labelled: bool) -> Decorator:
    """Return a decorator that adds the parameters for a table of pairs, passed as `data`, `split` and `columns`."""

    def add_parameters(command: Command) -> Command:
        @functools.wraps(command)
        def run_with_columns(text_a: str | None, text_b: str | None, header: bool | None, **kwargs: Any) -> None:
            columns = PairColumnOptions(text_a, text_b, kwargs.pop("label", None), header, kwargs.pop("sheet"))
            command(columns=columns, **kwargs)

        decorated: Command = run_with_columns
        for option in (sheet, header, *[_label] * labelled, _text_b, _text_a, _create_split_option(default_split)):
            decorated = option(decorated)
        return click.argument("data", metavar=metavar)(decorated)

    return add_parameters


def validate_single_stdout(as_json: bool, html: str | None) -> None:
    """Raise `InputError` if both --json and --html would write to standard output."""
    if as_json and html == "-":
        raise InputError("--json and --html - cannot both write to standard output. Pass a file path to --html.")


def _create_split_option(default: str) -> Decorator:
    return click.option("--split", metavar="NAME", help=f"Split of a corpus or directory.  [default: {default}]")
