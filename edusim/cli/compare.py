"""The `edusim compare` command, which compares two texts or two documents."""

import os
import shlex
from typing import TYPE_CHECKING

import click

from edusim.cli import options
from edusim.cli.console import print_escaped, print_json
from edusim.errors import InputError
from edusim.io.output import write_text
from edusim.io.text import InputFile
from edusim.storage.files import validate_output_paths

if TYPE_CHECKING:
    from edusim.io.documents.reader import ParsedDocument

_LONG_FILE_CHARACTERS = 1000


@click.command()
@click.argument("a", metavar='"TEXT A"')
@click.argument("b", metavar='"TEXT B"')
@click.option("--files", is_flag=True, help="Treat A and B as file paths: text, Markdown, HTML, Word or PDF.")
@click.option("--check", is_flag=True, help="Exit with 0 for a paraphrase, 1 for a non-paraphrase and 2 for an error.")
@click.option("--details", is_flag=True, help="Also print every difference, the aligned clauses and the metrics.")
@options.model
@options.threshold
@options.as_json
@click.option("--html", metavar="FILE", help="Also write the comparison as an HTML report.")
def command(
    a: str,
    b: str,
    files: bool,
    check: bool,
    details: bool,
    model: str,
    threshold: float,
    as_json: bool,
    html: str | None,
) -> None:
    """Predict whether two texts have the same meaning, and show their relation and differences.

    Put -- before the texts if either starts with a dash.
    """
    options.validate_single_stdout(as_json, html)
    if files:
        validate_output_paths([html], [a, b])
        documents = _read_documents(a, b)
    elif len(paths := list(filter(os.path.isfile, (a, b)))) >= (1 if check else 2):
        raise InputError(f"The argument {paths[0]} is a file path. Add --files to compare file contents.")

    from edusim.jobs.compare_documents import compare_documents
    from edusim.paraphrase.model import load
    from edusim.reports.comparison import render_comparison_page
    from edusim.reports.terminal import print_comparison

    if files:
        result = compare_documents(*documents, load(model), threshold)
        comparison, view = result.map_to_sources(), result.build_view()
    else:
        comparison = load(model).compare(a, b, threshold)
        view = comparison.build_view()
    if html:
        write_text([render_comparison_page(view)], html)
    if as_json:
        print_json(comparison.to_dict())
    elif html != "-":
        print_comparison(view, has_details=details)
        if files and max(len(comparison.a), len(comparison.b)) > _LONG_FILE_CHARACTERS:
            print_escaped(f"\nTo review each edit in document order, run: {shlex.join(['edusim', 'diff', a, b])}")
    if check and files and any(document.unreadable_pages for document in documents):
        raise click.exceptions.Exit(2)
    if check and not comparison.is_paraphrase:
        raise click.exceptions.Exit(1)


def _read_documents(a: str, b: str) -> tuple[ParsedDocument, ParsedDocument]:
    """Read the files `a` and `b`. A file of unknown format, such as standard input, inherits the other's markup."""
    from edusim.io.documents.reader import detect_format, read_document

    if a == b == "-":
        raise InputError("Both files are - (standard input), which can be read only once. Pass a path for A or B.")
    files = InputFile(a), InputFile(b)
    markup_formats = (name for name in map(detect_format, files) if name in ("markdown", "html"))
    default_format = next(markup_formats, None) or "text"
    document_a, document_b = (read_document(file, default_format) for file in files)
    for warning in document_a.warnings + document_b.warnings:
        print_escaped(warning, to_stderr=True)
    return document_a, document_b
