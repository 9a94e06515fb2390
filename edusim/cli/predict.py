"""The `edusim predict` command, which appends a probability and a label to each row of a table of pairs."""

import click

from edusim.cli import options
from edusim.corpora.pairs import resolve_pair_source
from edusim.errors import InputError
from edusim.io.pairs import PairReader
from edusim.io.tables.columns import PairColumnOptions


@click.command()
@options.add_pair_source("PAIRS", default_split="test", labelled=False)
@options.model
@options.threshold
@click.option("--explain", is_flag=True, help="Add the main difference; JSON Lines output also lists all differences.")
@options.output
@click.option("--resume", is_flag=True, help="Resume an interrupted run that had the same --output.")
@options.scheduler
def command(
    data: str,
    split: str | None,
    columns: PairColumnOptions,
    model: str,
    threshold: float,
    explain: bool,
    output: str | None,
    resume: bool,
    scheduler: str | None,
) -> None:
    """Print the rows of PAIRS with two more columns: probability, and is_paraphrase as 1 or 0.

    A row with an empty text, or one that is not English, gets no probability and a 0.
    """
    if resume and output in (None, "-"):
        raise InputError("--resume requires an output file. Specify it with --output.")

    from edusim.jobs.predict_table import create_prediction_job

    reader = PairReader(resolve_pair_source(data, split, "test").file, columns)
    job = create_prediction_job(reader, model, threshold, scheduler, explain=explain, output=output)
    job.write_output(output, resume=resume)
