"""The `edusim align` command, which finds the passages that documents share."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING, Any

import click

from edusim.cli import options
from edusim.cli.console import print_json
from edusim.errors import InputError
from edusim.io import pan
from edusim.io.output import escape_control_characters, write_text
from edusim.storage.files import validate_output_paths

if TYPE_CHECKING:
    from edusim.jobs.load_documents import DocumentLoader
    from edusim.passages.collection import CollectionAlignment
    from edusim.reports.passages import LocatedText


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--sources", metavar="PATH", multiple=True, help="A directory or file of sources. May be repeated.")
@click.option("--sources-only", is_flag=True, help="Do not compare the documents with each other.")
@click.option("--template", metavar="FILE", help="Text to exclude from every document, such as the assignment.")
@options.as_json
@click.option("--html", metavar="FILE", help="Write a self-contained HTML report.")
@click.option(
    "--document-pages", metavar="DIR", type=Path, help="Write an HTML page for each document that names no other."
)
@click.option("--csv", metavar="FILE", help="Write a table with the shares of each document.")
@click.option("--xml", metavar="DIR", type=Path, help="Write PAN's XML, a file for each pair with a passage.")
def command(
    files: tuple[str, ...],
    sources: tuple[str, ...],
    sources_only: bool,
    template: str | None,
    as_json: bool,
    html: str | None,
    document_pages: Path | None,
    csv: str | None,
    xml: Path | None,
) -> None:
    """Find the passages that documents share: files or directories of text, Markdown, HTML, PDF or Word.

    A file that cannot be read is reported and skipped, and the exit status is then 2.
    """
    from edusim.io.tables.writer import write_rows
    from edusim.jobs.load_documents import DocumentLoader, partition_input_files
    from edusim.passages.collection import align_collection
    from edusim.passages.settings import DEFAULT_SETTINGS
    from edusim.reports.passages import PassageReport

    options.validate_single_stdout(as_json, html)
    if csv == "-" and (as_json or html == "-"):
        raise InputError("--csv - cannot share standard output with --json or --html -. Pass a file path to --csv.")
    if sources_only and not sources:
        raise InputError("--sources-only needs sources to compare with. Add --sources PATH.")
    document_paths, source_paths = partition_input_files(files, sources, template)
    input_paths = [*source_paths, *document_paths]
    if not document_paths or len(input_paths) < 2:
        raise InputError(
            f"There is nothing to compare in {len(document_paths)} document(s) and {len(source_paths)} source(s). "
            "Pass at least two documents, or one document and --sources."
        )
    page_paths = _build_page_paths(document_paths, document_pages) if document_pages else {}
    validate_output_paths([html, csv, *page_paths.values()], [template, *input_paths])
    loader = DocumentLoader()
    template_document = loader.load_document(template) if template else None
    documents, source_documents = loader.load_documents(document_paths), loader.load_documents(source_paths)
    for message in loader.messages:
        click.echo(escape_control_characters(message), err=True)
    alignment = align_collection(
        documents, source_documents, template_document, DEFAULT_SETTINGS, sources_only=sources_only
    )
    report, has_peers = PassageReport(alignment, loader.texts), len(documents) > 1 and not sources_only
    if html:
        write_text(report.render_collection(loader.messages, has_peers=has_peers), html)
    for summary in report.documents if document_pages else []:
        page = report.render_document(summary, loader.warnings_by_name[summary.name], has_peers=has_peers)
        write_text(page, page_paths[summary.name])
    if csv:
        write_rows(*report.build_table(), ",", csv)
    if xml:
        _write_xml(alignment, xml, input_paths)
    if as_json:
        print_json(_build_json(alignment, loader))
    elif "-" not in (html, csv):
        click.echo(escape_control_characters("\n".join(_format_alignment(alignment, loader.texts))))
    if loader.skipped_files:
        click.echo(f"Skipped {len(loader.skipped_files):,} of {len(input_paths):,} files.", err=True)
        raise SystemExit(2)


def _write_xml(alignment: CollectionAlignment, output_directory: Path, input_paths: list[Path]) -> None:
    """Write one file for each pair of `alignment`. A counter disambiguates duplicate file names."""
    output_directory.mkdir(parents=True, exist_ok=True)
    name_counts, paths = Counter[str](), []
    for name in (pan.build_xml_file_name(pair.a, pair.b) for pair in alignment.pairs):
        count = name_counts[name.casefold()] = name_counts[name.casefold()] + 1
        paths.append(output_directory / (name if count == 1 else f"{name[:-4]} ({count}).xml"))
    validate_output_paths(paths, input_paths)
    for path, pair in zip(paths, alignment.pairs, strict=True):
        write_text([pan.format_passages_xml(pair.passages, pair.a, pair.b)], path)


def _build_page_paths(document_paths: Sequence[Path], output_directory: Path) -> dict[str, Path]:
    """Map each document's name to its page. Create `output_directory` with the layout of the documents' directories."""
    absolute_paths = [path.parent.resolve() / path.name for path in document_paths]
    root = os.path.commonpath([path.parent for path in absolute_paths])
    page_paths = [output_directory / f"{path.relative_to(root)}.html" for path in absolute_paths]
    for path in page_paths:
        path.parent.mkdir(parents=True, exist_ok=True)
    return dict(zip(map(str, document_paths), page_paths, strict=True))


def _build_json(alignment: CollectionAlignment, loader: DocumentLoader) -> dict[str, Any]:
    """Return `alignment` with the location of each passage in its files, and the input that could not be read."""
    result = alignment.to_dict()
    for pair, pair_dict in zip(alignment.pairs, result["pairs"], strict=True):
        for passage, passage_dict in zip(pair.passages, pair_dict["passages"], strict=True):
            passage_dict["location_a"] = loader.texts[pair.a].format_location(passage.a)
            passage_dict["location_b"] = loader.texts[pair.b].format_location(passage.b)
    return result | {
        "passed_over": loader.skipped_files,
        "blank_pages": loader.blank_pages,
        "warnings": loader.warnings,
    }


def _format_alignment(alignment: CollectionAlignment, texts: Mapping[str, LocatedText]) -> Iterator[str]:
    """Yield the lines of the terminal report of `alignment`."""
    yield "shared    words  document"
    for document in alignment.documents:
        yield f"{document.share:6.0%} {document.words:8,}  {document.name}{' (source)' * document.is_source}"
    for pair in alignment.pairs:
        yield f"\n{pair.a} ({pair.share_a:.0%}) and {pair.b} ({pair.share_b:.0%}): {pair.passage_summary}"
        for passage in pair.passages:
            locations = f"{texts[pair.a].format_location(passage.a)} and {texts[pair.b].format_location(passage.b)}"
            yield f"  {pair.get_passage_label(passage)}, {locations}: {shorten(passage.a.text[:200], 60)}"
    if not alignment.pairs:
        yield "\nNo shared passage was found."
