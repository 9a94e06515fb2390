"""Loading the two versions from strings or files, in matching formats."""

import os
import re
from pathlib import Path
from typing import Literal

from edusim.errors import InputError
from edusim.io.documents.reader import HTML_START, ParsedDocument, parse_document, read_document
from edusim.io.text import InputFile, get_suffix

type DocumentInput = str | os.PathLike[str]
type TextFormat = Literal["text", "markdown", "html"]

PLAIN_TEXT_SUFFIXES = frozenset({".txt", ".text", ".rst", ".adoc", ".asciidoc", ".org", ".tex"})
# A heading, a fence, a table, front matter, a comment, a link, inline code, strong emphasis or strikethrough.
_MARKDOWN_SYNTAX = re.compile(
    r"""^\#{1,6}[ ]\S | ^[ \t]*+(?:```|~~~\w) | \|[ ]?:?-{2,}|-{2,}:?[ ]?\| | \A---\s+[\w-]+: | \A\+{3}\s | <!--
    | \][(\[]\S | (?<![\w`])`[^`\n]++`(?![\w`]) | \*\*\w[^*\n]*+\*\* | ~~\w[^~\n]*+~~""",
    re.MULTILINE | re.VERBOSE,
)


def load_versions(
    old: DocumentInput | InputFile | None, new: DocumentInput | InputFile | None, text_format: TextFormat | None = None
) -> tuple[ParsedDocument, ParsedDocument]:
    """Parse `old` and `new`. A string is a text, and None is a file that does not exist.

    A string or a file without a known extension has `text_format`. That defaults to the other version's format
    if it is Markdown or HTML, to Markdown if either has Markdown syntax, and otherwise to plain text.

    Raises:
        InputError: If a file is unreadable, or an argument has an invalid type or value.
    """
    if text_format not in (None, "text", "markdown", "html"):
        raise InputError(f'text_format is {text_format!r}. Use "text", "markdown", "html" or None.')
    documents = [_load_document(source, name) for source, name in ((old, "old"), (new, "new"))]
    untyped = [item for item in documents if item.format == "text" and get_suffix(item.name) not in PLAIN_TEXT_SUFFIXES]
    texts = [document.text for document in untyped]
    if any(document.format == "markdown" for document in documents):
        text_format = text_format or "markdown"
    elif any(document.format == "html" for document in documents) and any(map(re.compile(r"</\w+>").search, texts)):
        text_format = text_format or "html"
    text_format = text_format or ("markdown" if any(map(_MARKDOWN_SYNTAX.search, texts)) else "text")
    old_document, new_document = (
        parse_document(item.text, text_format, item.name) if item in untyped else item for item in documents
    )
    return old_document, new_document


def _load_document(source: DocumentInput | InputFile | None, name: str) -> ParsedDocument:
    if source is None:
        return parse_document("", "text", "")
    if isinstance(source, str):
        return parse_document(
            source, "html" if HTML_START.match(source[:1024].encode(errors="replace")) else "text", name
        )
    file = source if isinstance(source, InputFile) else InputFile(Path(source))
    return read_document(file) if file.read_prefix(1) else parse_document("", "text", file.name)
