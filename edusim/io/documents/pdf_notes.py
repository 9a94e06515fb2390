"""The footnotes at the bottom of a PDF page, and their markers in its body."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence

from edusim.io.documents.blocks import TextRun, format_superscript
from edusim.io.documents.pdf_lines import PdfLine

_MAX_NOTE_SIZE = 0.95  # A multiple of the body's font size.
# After a number, a one-letter variable or a unit, a superscript is more likely an exponent.
_MARKER = re.compile(r"(?<=[^\W\d_⁰¹²³⁴⁵⁶⁷⁸⁹]{3})[⁰¹²³⁴⁵⁶⁷⁸⁹]+|(?<=[.,;:!?\"”’])[⁰¹²³⁴⁵⁶⁷⁸⁹]+")


def split_notes(lines: Sequence[PdfLine], body_size: float) -> tuple[list[PdfLine], dict[str, str]]:
    """Return the body lines of a page, and its footnotes by their markers.

    A footnote is in a smaller font, below the body, and starts with a number that the body has as a superscript.
    """
    small_lines = list(itertools.takewhile(lambda line: line.font_size < _MAX_NOTE_SIZE * body_size, reversed(lines)))
    body = list(lines[: len(lines) - len(small_lines)])
    markers = {marker for line in body for marker in _MARKER.findall(line.text)}
    notes: dict[str, str] = {}
    for line in reversed(small_lines):
        prefix = format_superscript(line.text[:3], "")
        matches = (marker for marker in markers if prefix.startswith(marker) and marker not in notes)
        if (marker := max(matches, key=len, default=None)) and line.y < body[-1].y:
            notes[marker] = line.text[len(marker) :].lstrip()
        elif notes:
            notes[next(reversed(notes))] += f"\n{line.text}"
        else:
            body.append(line)
    return body, notes


def create_runs(text: str, page: int, note_by_marker: Mapping[str, str]) -> Iterator[TextRun]:
    """Yield the runs of the line `text`, in which each marker is replaced by a reference to its footnote."""
    start = 0
    for match in _MARKER.finditer(text):
        if match[0] in note_by_marker:
            yield TextRun(text[start : match.start()], page=page, notes=(note_by_marker[match[0]],))
            start = match.end()
    if start < len(text):
        yield TextRun(text[start:], page=page)
