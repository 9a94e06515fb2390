"""Format detection, and the blocks of a file. A format's library is imported on first use."""

import functools
import io
import itertools
import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from edusim.errors import InputError
from edusim.io.documents.blocks import Block, DocumentFormat, TextRun
from edusim.io.documents.rendering import render_blocks
from edusim.io.text import InputFile, get_suffix, translate_library_errors, validate_unpacked_size

MAX_MARKUP = 32 * 2**20

_TEXT_SUFFIXES: dict[str, DocumentFormat] = {
    ".txt": "text",
    **dict.fromkeys([".md", ".markdown", ".mdown", ".mkd", ".mdx", ".rmd", ".qmd"], "markdown"),
    **dict.fromkeys([".html", ".htm", ".xhtml"], "html"),
}
_BINARY_SUFFIXES: dict[str, DocumentFormat] = {".pdf": "pdf", ".docx": "word"}
_UNSUPPORTED_SUFFIXES = (".doc", ".odt", ".rtf", ".pages")
_PDF_HEADER = re.compile(rb"\s*%PDF-\d\.\d+[ \t]*[\r\n%]")
DOCUMENT_SUFFIXES = frozenset({*_TEXT_SUFFIXES, *_BINARY_SUFFIXES, *_UNSUPPORTED_SUFFIXES})
HTML_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype\s+html|html)[\s>]", re.IGNORECASE)


@dataclass(frozen=True)
class ParsedDocument:
    """A document and its blocks. `source` is the decoded file, and None for Word and PDF. Pages count from 1.

    An unreadable page is damaged or has only images, so the text of the document is incomplete.
    """

    name: str
    format: DocumentFormat
    source: str | None
    load_blocks: Callable[[], list[Block]]
    blank_pages: tuple[int, ...] = ()
    unreadable_pages: tuple[int, ...] = ()

    @functools.cached_property
    def blocks(self) -> list[Block]:
        """The blocks, parsed lazily because the `text` of plain text and Markdown does not need them."""
        return self.load_blocks()

    @property
    def has_source_text(self) -> bool:
        """Whether `text` is the source text, so that offsets refer to the file."""
        return self.format in ("text", "markdown")

    @functools.cached_property
    def text(self) -> str:
        """The source text for plain text and Markdown; otherwise the blocks, separated by blank lines."""
        return self.source or "" if self.has_source_text else render_blocks(self.blocks).text

    @property
    def asserted_text(self) -> str:
        """`text` at the same offsets, with Markdown's front matter, comments and struck-out text masked by spaces."""
        if self.format != "markdown":
            return self.text
        from edusim.io.documents.markdown import mask_unasserted_text

        return mask_unasserted_text(self.text, self.blocks)

    @property
    def warnings(self) -> list[str]:
        causes = {
            "no text on page {}.": self.blank_pages,
            "cannot read page {} (damaged or scanned). Export it again or run OCR.": self.unreadable_pages,
        }
        return [f"{self.name}: {cause.format(', '.join(map(str, pages)))}" for cause, pages in causes.items() if pages]


def detect_format(file: InputFile, default: DocumentFormat = "text") -> DocumentFormat:
    """Return the format of `file` by its content, then by its extension, and otherwise `default`.

    Raises:
        InputError: If it is a document in an unsupported format.
    """
    prefix, suffix = file.read_prefix(1024), get_suffix(file.name)
    if _PDF_HEADER.match(prefix):
        return "pdf"
    if prefix.startswith(b"PK") and zipfile.is_zipfile(file.path):
        with translate_library_errors(file.name, "zip"), zipfile.ZipFile(file.path) as archive:
            if any(name.startswith("word/") for name in archive.namelist()):
                return "word"
    if prefix.startswith(b"{\\rtf"):
        suffix = ".rtf"
    if suffix in _UNSUPPORTED_SUFFIXES:
        raise InputError(f"{file.name}: edusim does not read {suffix} files. Save it as .docx, .pdf or text.")
    return (_TEXT_SUFFIXES | _BINARY_SUFFIXES).get(suffix, "html" if HTML_START.match(prefix) else default)


def read_document(source: str | Path | InputFile, default_format: DocumentFormat = "text") -> ParsedDocument:
    """Read a plain-text, Markdown, HTML, Word or PDF document.

    Args:
        source: A path, "-" for standard input, or an open `InputFile`.
        default_format: The format to assume if neither content nor extension identifies one.

    Raises:
        InputError: If the file is missing, damaged, too large, unsupported, or a scan without text.
    """
    file = source if isinstance(source, InputFile) else InputFile(source)
    document_format = detect_format(file, default_format)
    if document_format == "pdf":
        return _read_pdf(file)
    if document_format == "word":
        return _read_word(file)
    return parse_document(file.read_text(), document_format, file.name)


def parse_document(text: str, document_format: DocumentFormat, name: str) -> ParsedDocument:
    """Return the plain-text, Markdown or HTML document `text`. Errors refer to it as `name`."""
    if document_format == "html":
        _validate_markup_size(len(text), name)
    return ParsedDocument(name, document_format, text, functools.partial(_parse_text, text, document_format, name))


def _parse_text(text: str, document_format: DocumentFormat, name: str) -> list[Block]:
    if document_format == "text":
        return parse_plain_text(text)
    from edusim.io.documents.html import parse_html
    from edusim.io.documents.markdown import parse_markdown

    if document_format == "html":
        with translate_library_errors(name, ".html"):
            return parse_html(text)
    _validate_markup_size(len(text), name)
    with translate_library_errors(name, ".md"):
        return parse_markdown(text)


def _read_pdf(file: InputFile) -> ParsedDocument:
    from edusim.io.documents.pdf import parse_pdf

    with translate_library_errors(file.name, ".pdf"):
        blocks, blank_pages, unreadable_pages = parse_pdf(file.path.read_bytes(), file.name)
    if not blocks:
        raise InputError(f"{file.name}: no page has text, so it is probably a scan. Run OCR on it first.")
    return ParsedDocument(file.name, "pdf", None, blocks.copy, tuple(blank_pages), tuple(unreadable_pages))


def _read_word(file: InputFile) -> ParsedDocument:
    from edusim.io.documents.word import parse_word

    with translate_library_errors(file.name, ".docx"), file.path.open("rb") as stream:
        validate_unpacked_size(stream, file.name)
        archive = zipfile.ZipFile(stream)
        entries = (entry for entry in archive.infolist() if entry.filename.endswith((".xml", ".rels")))
        _validate_markup_size(sum(entry.file_size for entry in entries), file.name)
        return ParsedDocument(file.name, "word", None, parse_word(archive).copy)


def _validate_markup_size(size: int, name: str) -> None:
    """Reject markup whose `size` exceeds `MAX_MARKUP`, because parsing multiplies its memory use."""
    if size > MAX_MARKUP:
        raise InputError(f"{name}: its markup is over the limit of {MAX_MARKUP // 2**20} MiB. Save it as text.")


def parse_plain_text(source: str) -> list[Block]:
    """Return the paragraphs of `source`, each a verbatim substring."""
    lines = list(io.StringIO(source, newline=""))
    offsets = itertools.accumulate(map(len, lines), initial=0)
    runs = map(TextRun, lines, offsets, itertools.count(1))
    blocks = []
    for is_blank, group in itertools.groupby(runs, key=lambda run: run.text.isspace()):
        if not is_blank:
            *leading_runs, last_run = group
            blocks.append(Block("paragraph", (*leading_runs, last_run._replace(text=last_run.text.rstrip()))))
    return blocks
