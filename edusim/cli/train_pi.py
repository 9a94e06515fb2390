"""The `edusim train-pi` command, which trains a paraphrase identification model."""

from pathlib import Path
from typing import Any

import click

from edusim.cli import options
from edusim.cli.console import print_escaped
from edusim.corpora.resolver import format_dataset_name
from edusim.io.pairs import PairTable
from edusim.storage.model_directory import validate_model_destination


@click.command()
@options.add_pair_table("DATA", default_split="train", labelled=True)
@options.model_output
@click.option(
    "--features",
    type=options.RegistryChoice("edusim.paraphrase.estimators:FEATURE_SETS"),
    metavar="NAME",
    default="full",
    show_default=True,
    help="full (MT metrics and cross-encoder logits) or paper (MT metrics only).",
)
@click.option(
    "--classifier",
    type=options.RegistryChoice("edusim.paraphrase.classifier:VOTING_RULES"),
    metavar="NAME",
    default="svm",
    show_default=True,
    help="svm (one SVM), vote (majority of seven SVMs) or confident (the most confident of the seven).",
)
@click.option("--question", metavar="TEXT", help="The question that the labels answer, shown with each prediction.")
@click.option("--strict", is_flag=True, help="Reject a pair if any sentence, number or literal differs.")
@options.add_segmenter("--segmenter")
@options.parser
def command(
    table: PairTable, output: Path, features: str, question: str | None, segmenter: str, parser: str | None, **rest: Any
) -> None:
    """Train a model on DATA: a file, a directory of splits or a corpus such as pan."""
    validate_model_destination(output, "paraphrase")

    from edusim.paraphrase.estimators import FEATURE_SETS, PairFeatures, ParaphraseClassifier
    from edusim.segmenter.model import load_segmenter

    transformer = PairFeatures(segmenter=load_segmenter(segmenter, parser), encoder=FEATURE_SETS[features])
    estimator = ParaphraseClassifier(transformer, **rest)
    estimator.question = question or estimator.question
    estimator.fit(table.pairs, table.labels or []).save(output)
    pair_count = len(estimator.model_.training_hashes)
    print_escaped(f"Trained on {pair_count:,} distinct pairs of {format_dataset_name(table.name, table.split)}.")
    click.echo(f"Cross-validated accuracy: {estimator.model_.cross_validated_accuracy:.1%}")
    print_escaped(f"Saved the model in {output}")
