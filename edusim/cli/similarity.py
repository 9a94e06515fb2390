"""The `edusim similarity` command: symmetric similarities or raw scores of pairs of texts."""

import re
from functools import partial
from pathlib import Path

import click

from edusim.cli import options
from edusim.cli.console import print_fields
from edusim.corpora.pairs import resolve_pair_source
from edusim.errors import InputError
from edusim.features.edu_similarity import LEVELS
from edusim.io.pairs import PairReader, ResultColumns
from edusim.io.tables.columns import DEFAULT_COLUMN_OPTIONS, PairColumnOptions
from edusim.io.tables.writer import resolve_output_format, write_rows
from edusim.jobs.table_job import TableJob
from edusim.metrics import MAX_CHARACTERS, MAX_WORDS, METRICS, get_metric, score
from edusim.storage.files import validate_output_paths
from edusim.text.pairs import WHOLE_TEXT_LIMIT, TextLimit, validate_pair, validate_pairs

_METRIC_HELP = f"One of {', '.join(METRICS)}. Repeat it for several metrics.  [default: meteor]"
_LEVEL_HELP = "Compare whole texts (sentence), or match their clauses (edu).  [default: edu]"
_FILE_NAME = re.compile(r"\S+\.[A-Za-z]\w*")


@click.command()
@options.add_pair_source('PAIRS | "TEXT A"', default_split="test", labelled=False)
@click.argument("second_text", required=False, metavar='["TEXT B"]')
@click.option("--metric", "names", multiple=True, default=["meteor"], type=str.lower, metavar="NAME", help=_METRIC_HELP)
@click.option("--level", type=click.Choice(LEVELS, case_sensitive=False), help=_LEVEL_HELP)
@click.option("--raw", is_flag=True, help="Print the metric's standard score of the first text against the second.")
@options.output
def command(
    data: str,
    second_text: str | None,
    split: str | None,
    columns: PairColumnOptions,
    names: tuple[str, ...],
    level: str | None,
    raw: bool,
    output: str | None,
) -> None:
    """Print a symmetric similarity, from 0 to 1, under each metric: for each row of PAIRS, or for two texts.

    Put -- before the texts if either starts with a dash.
    """
    if raw and level == "edu":
        raise InputError("--raw scores whole texts. Omit either --raw or --level edu.")
    metrics = list(dict.fromkeys(get_metric(name).name for name in names))
    limit = TextLimit(MAX_WORDS, MAX_CHARACTERS) if raw else WHOLE_TEXT_LIMIT
    compute_columns = _compute_raw_scores if raw else partial(_compute_similarities, level=level or "edu")
    if second_text is None:
        if " " in data and not Path(data).exists():
            raise InputError(f"{data}: no such file or directory. Pass a table of pairs, or two texts.")
        reader = PairReader(resolve_pair_source(data, split, "test").file, columns)
        TableJob(reader, partial(validate_pairs, limit=limit), metrics, compute_columns).write_output(output)
        return
    _reject_file_paths(data, second_text)
    if split or columns != DEFAULT_COLUMN_OPTIONS:
        raise InputError("--split, --text-a, --text-b, --header and --sheet are for tables. Omit them for two texts.")
    validate_pair(data, second_text, limit)
    validate_output_paths([output], [])
    scores = {name: value for name, [value] in compute_columns(metrics, [(data, second_text)]).items()}
    if output:
        row = [data, second_text, *scores.values()]
        write_rows(["text_a", "text_b", *scores], [row], resolve_output_format("\t", output), output)
    else:
        print_fields({name: f"{value:.4f}" for name, value in scores.items()})


def _reject_file_paths(*arguments: str) -> None:
    """Raise `InputError` if one of `arguments` is an existing file, and the other is one too or is named like one."""
    paths = [argument for argument in arguments if argument == "-" or Path(argument).is_file()]
    if paths and all(argument in paths or _FILE_NAME.fullmatch(argument) for argument in arguments):
        raise InputError(
            f"The argument {paths[0]} is a file path. Pass two texts, or one table of pairs with --output for the "
            "result. To compare two documents, use edusim compare --files."
        )


def _compute_raw_scores(metrics: list[str], pairs: list[tuple[str, str]]) -> ResultColumns:
    return {name: score(name, [a for a, _ in pairs], [b for _, b in pairs]).tolist() for name in metrics}


def _compute_similarities(metrics: list[str], pairs: list[tuple[str, str]], level: str) -> ResultColumns:
    from edusim.features.scorer import SimilarityScorer  # --raw does not need the segmenter.

    scorer = SimilarityScorer(metrics, level)
    return dict(zip(scorer.names, scorer.score_pairs(pairs).tolist(), strict=True))
