"""Collecting and loading the documents, sources and template of `edusim align`."""

import itertools
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from edusim import progress
from edusim.errors import InputError
from edusim.io.documents.blocks import Block
from edusim.io.documents.reader import ParsedDocument, read_document
from edusim.io.documents.rendering import render_blocks
from edusim.passages.tokenized_document import TokenizedDocument, join_lines
from edusim.reports.passages import REPORT_TITLE, LocatedText
from edusim.storage.files import get_file_identity, list_files
from edusim.text.layout import find_line_starts


@dataclass
class DocumentLoader:
    """Loads documents and records what it cannot read. `blank_pages` includes the unreadable pages."""

    texts: dict[str, LocatedText] = field(default_factory=dict)
    skipped_files: list[str] = field(default_factory=list)
    blank_pages: dict[str, tuple[int, ...]] = field(default_factory=dict)
    warnings_by_name: dict[str, list[str]] = field(default_factory=dict)

    @property
    def warnings(self) -> list[str]:
        return [warning for warnings in self.warnings_by_name.values() for warning in warnings]

    @property
    def messages(self) -> list[str]:
        return [*self.skipped_files, *self.warnings]

    def load_documents(self, paths: Sequence[Path]) -> dict[str, TokenizedDocument]:
        """Return the documents at `paths` by name. Add the error of each unreadable file to `skipped_files`."""
        documents = {}
        for completed_count, name in enumerate(map(str, paths), 1):
            try:
                documents[name] = self.load_document(name)
            except InputError as error:
                self.skipped_files.append(str(error))
            progress.report_progress("Reading documents", completed_count, len(paths))
        return documents

    def load_document(self, path: str) -> TokenizedDocument:
        """Read and tokenize the file at `path`, and record its warnings."""
        parsed = read_document(path)
        located_text = _extract_text(parsed)
        # Markdown's comments and struck-out text are not matched, but they keep their offsets.
        asserted_text = parsed.asserted_text if parsed.has_source_text else located_text.text
        document = replace(TokenizedDocument.from_text(asserted_text, path), text=located_text.text)
        self.texts[path], self.warnings_by_name[path] = located_text, parsed.warnings
        if pages := sorted(parsed.blank_pages + parsed.unreadable_pages):
            self.blank_pages[path] = tuple(pages)
        return document


def partition_input_files(
    documents: Sequence[str], sources: Sequence[str], template: str | None
) -> tuple[list[Path], list[Path]]:
    """Expand the paths `documents` and `sources` into two disjoint lists of distinct files, without `template`.

    A file under both kinds of path takes the role of the deeper path. In a tie it is a source.
    """
    arguments = [*((path, True) for path in sources), *((path, False) for path in documents)]
    files_by_path = {path: _expand_path(Path(path)) for path, _ in arguments}
    roles: dict[object, bool | None] = {get_file_identity(Path(template)): None} if template else {}
    for path, is_source in sorted(arguments, key=lambda argument: -len(Path(os.path.realpath(argument[0])).parts)):
        for file in files_by_path[path]:
            roles.setdefault(get_file_identity(file), is_source)
    partitions: tuple[list[Path], list[Path]] = [], []
    for path, is_source in arguments:
        for file in files_by_path[path]:
            if roles[identity := get_file_identity(file)] is is_source:
                roles[identity] = None
                partitions[is_source].append(file)
    return partitions


def _extract_text(parsed: ParsedDocument) -> LocatedText:
    """Return the text of `parsed`, located by line, by page for a PDF, or by paragraph for Word."""
    if parsed.has_source_text:
        offsets = list(find_line_starts(parsed.text))
        return LocatedText(parsed.text, "line", offsets, range(1, len(offsets) + 1))
    # A block quotation has no quotation marks, so it gets Markdown's markers.
    blocks = map(_reflow_block, parsed.blocks) if parsed.format == "pdf" else parsed.blocks
    rendered = render_blocks(blocks, has_quote_markers=True)
    if parsed.format == "word":
        offsets = [0, *(run_offsets[0] for _, run_offsets in rendered.blocks[1:])]
        return LocatedText(rendered.text, "paragraph", offsets, range(1, len(offsets) + 1))
    numbers = list(itertools.accumulate((run.page or run.line or 1 for run in rendered.runs), max))
    return LocatedText(rendered.text, "page" if parsed.format == "pdf" else "line", rendered.run_offsets, numbers)


def _reflow_block(block: Block) -> Block:
    """Join the lines of a PDF's `block`, whose breaks come from the page width and not from the author."""
    runs = list(block.runs)
    for index in range(1, len(runs) - 1):
        previous, run, following = runs[index - 1 : index + 2]
        if run.text == "\n":
            joined = join_lines(f"{previous.text}\n{following.text}").removesuffix(following.text)
            runs[index - 1 : index + 1] = previous._replace(text=joined), run._replace(text="")
    return replace(block, runs=tuple(runs))


def _expand_path(path: Path) -> list[Path]:
    """Return the file `path`, or the files under the directory `path` other than edusim's reports."""
    if path.is_dir():
        if files := [file for file in list_files(path) if not _is_report(file)]:
            return files
        raise InputError(f"{path}: the directory contains no document. Check the path.")
    if not path.exists() and path != Path("-"):
        raise InputError(f"{path}: no such file or directory. Check the path.")
    return [path]


def _is_report(path: Path) -> bool:
    if path.suffix.lower() not in (".html", ".htm") or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return REPORT_TITLE.encode() in file.read(1000)
