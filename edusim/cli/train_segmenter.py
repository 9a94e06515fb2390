"""`edusim train-segmenter`: train a segmenter on an annotated corpus, and save it."""

from pathlib import Path

import click

from edusim.cli import options
from edusim.corpora.resolver import format_dataset_name
from edusim.corpora.segmented import SegmentedCorpus
from edusim.io.output import escape_control_characters
from edusim.storage.model_directory import validate_model_destination


@click.command()
@options.add_segmented_corpus(default_split="train")
@options.model_output
@options.parser
def command(corpus: SegmentedCorpus, output: Path, parser: str | None) -> None:
    """Train a segmenter on DATA: a DISRPT, RS3, .edus or JSON file, a directory of them, or gum or scidtb."""
    validate_model_destination(output, "segmenter")

    from edusim.segmenter.model import load_segmenter
    from edusim.segmenter.train import train_segmenter

    base = load_segmenter(parser=parser)
    training = train_segmenter(corpus.documents, base.encoder, base.parser)
    training.segmenter.save(output)
    dataset_name = format_dataset_name(corpus.name, corpus.split)
    click.echo(escape_control_characters(f"Trained on {training.sentence_count:,} sentences of {dataset_name}."))
    click.echo(f"Cross-validated F1 inside sentences: {training.score.f1:.1%}")
    click.echo(escape_control_characters(f"Saved the segmenter in {output}"))
