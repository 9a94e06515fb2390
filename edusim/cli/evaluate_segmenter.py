"""`edusim evaluate-segmenter`: score a segmenter against an annotated corpus."""

from dataclasses import astuple

import click

from edusim.cli import options
from edusim.cli.console import print_fields, print_json
from edusim.corpora.resolver import format_dataset_name
from edusim.corpora.segmented import SegmentedCorpus


@click.command()
@options.add_segmented_corpus(default_split="test")
@options.add_segmenter("--model")
@options.parser
@options.as_json
def command(corpus: SegmentedCorpus, segmenter: str, parser: str | None, as_json: bool) -> None:
    """Evaluate a segmenter on DATA: a DISRPT, RS3, .edus or JSON file, a directory of them, or gum or scidtb."""
    from edusim.segmenter.evaluate import evaluate_segmenter
    from edusim.segmenter.model import load_segmenter
    from edusim.syntax.parser import get_parser_name

    model = load_segmenter(segmenter, parser)
    result = evaluate_segmenter(corpus.documents, model)
    names = {"model": segmenter, "parser": get_parser_name(model.parser)}
    if as_json:
        print_json(names | {"data": corpus.name, "split": corpus.split} | result.to_dict())
        return
    format_scores = "precision {:.1%}, recall {:.1%}, F1 {:.1%}".format
    origin = "given by the corpus" if result.sentences_given else "found by edusim"
    fields = {
        "data": format_dataset_name(corpus.name, corpus.split),
        "documents": f"{result.documents:,}",
        "sentences": f"{result.sentences:,} {origin}; in the training data: {result.trained_on:,}",
        "inside sentences": format_scores(*astuple(result.inside_sentences)),
        "DISRPT style": format_scores(*astuple(result.disrpt)),
    }
    print_fields(names | fields)
