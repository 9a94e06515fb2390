"""`edusim segment`: the EDUs of files, of standard input or of text arguments."""

import difflib
import functools
import itertools
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import click

from edusim.cli import options
from edusim.errors import InputError
from edusim.io.command_inputs import read_segment_source
from edusim.io.disrpt import LABEL_SCHEMES
from edusim.io.edus import (
    EDU_FORMAT_BY_SUFFIX,
    EDU_FORMATS,
    EDU_READERS,
    EDU_WRITERS,
    SegmentedFile,
    SegmentedOutput,
    SourceFile,
)
from edusim.io.output import escape_control_characters, write_text
from edusim.io.text import get_suffix
from edusim.io.text_lists import TextListOptions
from edusim.reports.segments import render_segments_page
from edusim.storage.files import is_stream, validate_output_paths

_BATCH_CHARACTER_COUNT = 2**18
_FORMAT_HELP = "".join(f"{name}: {EDU_FORMATS[name].description}. " for name in EDU_WRITERS)
_FORMAT_HELP += "html: a page with a box around each EDU.  [default: from the extension of --output, else text]"
_FORMAT_CHOICE = click.Choice([*EDU_WRITERS, "html"], case_sensitive=False)
_FORMAT_BY_SUFFIX = EDU_FORMAT_BY_SUFFIX | {".html": "html", ".htm": "html"}
_PATH_PATTERN = re.compile(r"^(?:[~.]*|[A-Za-z]:)[/\\]|\.[A-Za-z][A-Za-z0-9]{0,7}\s*$")  # A root or an extension.
_PROSE_PATTERN = re.compile(r"\S\s+\S|\w[.!?]+$")  # Several words, or sentence-final punctuation.
_LABELS_HELP = "Year of the DISRPT label scheme to write.  [default: the input's, or 2023]"


@click.command()
@click.argument("files", nargs=-1, metavar="[FILE | TEXT]...")
@click.option("--format", "output_format", type=_FORMAT_CHOICE, help=_FORMAT_HELP)
@click.option("--lines", is_flag=True, help="Treat each line as one sentence.")
@options.add_input_format("text")
@options.column
@options.header
@options.sheet
@click.option("--labels", type=click.Choice(LABEL_SCHEMES), help=_LABELS_HELP)
@options.add_segmenter("--model")
@options.parser
@click.option("--output", "-o", metavar="FILE", help="Output file.  [default: standard output]")
def command(
    files: tuple[str, ...],
    output_format: str | None,
    lines: bool,
    input_format: str | None,
    column: str | None,
    header: bool | None,
    sheet: str | None,
    labels: str | None,
    segmenter: str,
    parser: str | None,
    output: str | None,
) -> None:
    """Split each FILE or TEXT, or standard input, into elementary discourse units.

    FILE is text, Markdown, HTML, Word, PDF, a table with a text in each row, or a JSON list of texts. A quoted
    TEXT must not resemble a file name.
    """
    if lines and input_format not in (None, "text"):
        raise InputError("--lines is for plain text. Omit either --lines or --from.")
    if (list_options := TextListOptions(column, header=header, sheet=sheet)) != TextListOptions() and input_format:
        raise InputError("--column, --header and --sheet are for tables. Omit either those or --from.")
    has_texts = bool(files) and all(map(is_literal_text, files)) and not input_format and not any(list_options)
    validate_output_paths([output], () if has_texts else files)
    output_format = output_format or _FORMAT_BY_SUFFIX.get(get_suffix(output or ""), "text")
    read_source = functools.partial(
        read_segment_source, source_format=input_format, options=list_options, has_lines=lines
    )
    if has_texts:
        read_source = functools.partial(_create_text_source, text_format="lines" if lines else "text")
    names = files or ("-",)
    # Every file is validated first, but only streams, which cannot be read twice, stay in memory.
    stream_sources = {}
    for name in dict.fromkeys(names):
        source = read_source(name)
        for warning in source.warnings:
            click.echo(escape_control_characters(warning), err=True)
        if has_texts or name == "-" or is_stream(Path(name)):
            stream_sources[name] = source

    from edusim.segmenter.model import load_segmenter
    from edusim.segmenter.segment import segment_documents

    model = load_segmenter(segmenter, parser)
    # On a terminal, the output itself shows the progress.
    is_quiet = sys.stdout.isatty() and not output

    def segment_files() -> Iterator[SegmentedFile]:
        file_count = 0
        for batch in _batch_sources(stream_sources.get(name) or read_source(name) for name in names):
            file_count += len(batch)
            task = "Segmenting" + f", up to file {file_count:,} of {len(names):,}" * (len(batch) < len(names))
            documents = [document for source in batch for document in source.documents]
            edus = segment_documents(documents, model, "" if is_quiet else task)
            yield from ((source, itertools.islice(edus, len(source.documents))) for source in batch)

    serialize = _format_html if output_format == "html" else EDU_WRITERS[output_format]
    write_text(serialize(SegmentedOutput(segment_files(), LABEL_SCHEMES.get(labels or ""))), output)


def is_literal_text(argument: str) -> bool:
    """Return whether `argument` is prose, as opposed to an existing path or a probable misspelling of one."""
    if os.path.lexists(argument) or _PATH_PATTERN.search(argument) or not _PROSE_PATTERN.search(argument):
        return False
    with suppress(OSError):  # The working directory is unreadable.
        paths = list(Path().iterdir())
        has_directory = any(argument.startswith(path.name + os.sep) for path in paths)
        names = [name for path in paths for name in (path.name, path.stem) if " " in name]
        return not has_directory and not difflib.get_close_matches(argument, names, cutoff=0.85)
    return True


def _create_text_source(text: str, text_format: str) -> SourceFile:
    return SourceFile(text_format, text, EDU_READERS[text_format](text, ""))


def _format_html(output: SegmentedOutput) -> Iterator[str]:
    return render_segments_page(
        (document.name, edus)
        for source, document_edus in output.sources
        for document, edus in zip(source.documents, document_edus, strict=False)
    )


def _batch_sources(sources: Iterable[SourceFile]) -> Iterator[list[SourceFile]]:
    """Group small `sources` into batches, so that every thread has enough sentences."""
    batch, size = [], 0
    for source in sources:
        batch.append(source)
        if (size := size + len(source.text)) >= _BATCH_CHARACTER_COUNT:
            yield batch
            batch, size = [], 0
    yield batch
