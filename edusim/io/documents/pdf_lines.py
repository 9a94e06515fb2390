"""The lines of text on each page of a PDF, in the order in which they are drawn."""

import io
import itertools
import logging
import math
import re
import zlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pdfminer.pdfdevice import PDFTextDevice
from pdfminer.pdfdocument import PDFDocument, PDFPasswordIncorrect
from pdfminer.pdffont import PDFUnicodeNotDefined
from pdfminer.pdfinterp import PDFPageInterpreter, PDFResourceManager
from pdfminer.pdfpage import PDFPage
from pdfminer.pdfparser import PDFParser
from pdfminer.pdftypes import LITERALS_FLATE_DECODE, PDFStream, dict_value, int_value, resolve1

from edusim.errors import InputError
from edusim.io.documents.blocks import format_subscript, format_superscript

MAX_PAGES = 5000
MAX_CONTENT_BYTES = 256 * 2**20

# Fractions of the font size.
_MIN_WORD_GAP = 0.15
_MIN_SCRIPT_SHIFT = 0.1
_MAX_SCRIPT_SHIFT = 0.7
# A content stream with only these operands and operators draws nothing.
_BLANK_CONTENT = re.compile(rb"(?:[\s\d.+\-\[\]]|/[^\s/]++|\(\s*\)|BT|ET|T[fLdDmjJ*]|cm|gs|re|rg|RG|W\*?|[qQnwgGJj])*+")
_NON_EMPTY_TEXT_OBJECT = re.compile(rb"\bBT\b(?![^(<]*?\bET\b)")
_NUMERIC_SCRIPT = re.compile(r"[-−–+]? ?\d+(?: ?[-−–+] ?\d+)*")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})

# pdfminer logs each flaw that it recovers from.
logging.getLogger("pdfminer").addHandler(logging.NullHandler())


class PdfLine(NamedTuple):
    """A line of text. `y` is the baseline in points from the bottom of the page, and `page` counts from 1."""

    text: str
    y: float
    font_size: float
    page: int
    page_height: float


class _Glyph(NamedTuple):
    """A drawn character. `x` runs along the writing direction, so that rotated text is read like upright text."""

    text: str
    x: float
    y: float
    width: float
    font_size: float


def read_page_lines(data: bytes, name: str) -> list[list[PdfLine] | None]:
    """Return the lines of each page, or None for one that is damaged or has images but no text."""
    try:
        document = PDFDocument(PDFParser(io.BytesIO(data)))
    except PDFPasswordIncorrect:
        raise InputError(f"{name}: the PDF requires a password. Save an unencrypted copy.") from None
    pages = list(itertools.islice(PDFPage.create_pages(document), MAX_PAGES + 1))
    page_count = max(len(pages), int_value(dict_value(document.catalog.get("Pages")).get("Count", 0)))
    if page_count > MAX_PAGES:
        raise InputError(f"{name}: over the limit of {MAX_PAGES:,} pages. Split it into smaller files.")
    resources = PDFResourceManager()
    lines = [_read_page(page, number, resources) for number, page in enumerate(pages, 1)]
    return lines + [None] * (page_count - len(pages))  # pdfminer skips a damaged page object.


def _read_page(page: PDFPage, page_number: int, resources: PDFResourceManager) -> list[PdfLine] | None:
    collector = _GlyphCollector(resources)
    try:
        content = b" ".join(_decode_stream(resolve1(stream)) for stream in page.contents)
        PDFPageInterpreter(resources, collector).process_page(page)
    except MemoryError:
        raise
    except Exception:  # pdfminer has no common class for what a damaged page raises.
        return None
    if 2 * collector.undefined_count > len(collector.glyphs):
        return None
    left, bottom, right, top = page.mediabox
    height = abs(right - left if page.rotate % 180 else top - bottom)
    lines = [_create_line(glyphs, page_number, height) for glyphs in _group_glyphs(collector.glyphs)]
    lines = [line for line in lines if line.text]
    is_drawing = collector.has_path and (collector.glyphs or not _NON_EMPTY_TEXT_OBJECT.search(content))
    return lines if lines or (is_drawing and not collector.has_image) or _BLANK_CONTENT.fullmatch(content) else None


def _decode_stream(stream: PDFStream) -> bytes:
    """Return the data of `stream`. Raise if it is corrupt, where pdfminer would return a prefix."""
    filters = [name for name, _ in stream.get_filters()]
    if stream.rawdata and not stream.decipher and filters and filters[0] in LITERALS_FLATE_DECODE:
        decompressor = zlib.decompressobj()
        decompressor.decompress(stream.rawdata, MAX_CONTENT_BYTES)
        if not decompressor.eof:
            raise zlib.error("the content stream is truncated or too large")
    return stream.get_data()


class _GlyphCollector(PDFTextDevice):
    def __init__(self, resources: PDFResourceManager) -> None:
        super().__init__(resources)
        self.glyphs: list[_Glyph] = []
        self.undefined_count = 0
        self.has_path = self.has_image = False

    def paint_path(self, *_: Any) -> None:
        self.has_path = True

    def render_image(self, name: str, stream: PDFStream) -> None:
        self.has_image = True

    def render_char(
        self, matrix: Any, font: Any, font_size: float, scaling: float, rise: float, cid: int, *_: Any
    ) -> float:
        try:
            text = font.to_unichr(cid)
        except PDFUnicodeNotDefined:
            text = f"(cid:{cid})"
            self.undefined_count += 1
        advance = font.char_width(cid) * font_size * scaling
        a, b, c, d, e, f = matrix
        scale = math.hypot(a, b) or 1
        e, f = e + c * rise, f + d * rise
        x, y = (e * a + f * b) / scale, (f * a - e * b) / scale
        self.glyphs.append(_Glyph(text, x, y, advance * scale, abs(font_size * (a * d - b * c)) / scale))
        return advance


def _group_glyphs(glyphs: Sequence[_Glyph]) -> Iterator[list[_Glyph]]:
    """Yield the glyphs of each line."""
    line: list[_Glyph] = []
    for glyph in glyphs:
        if line and abs(glyph.y - line[-1].y) > _MAX_SCRIPT_SHIFT * max(glyph.font_size, line[-1].font_size):
            yield line
            line = []
        line.append(glyph)
    if line:
        yield line


def _create_line(glyphs: list[_Glyph], page_number: int, page_height: float) -> PdfLine:
    # Superscripts and subscripts are smaller than the base text, or else less frequent.
    font_size = max(glyph.font_size for glyph in glyphs)
    baselines = sorted(glyph.y for glyph in glyphs if glyph.font_size >= 0.9 * font_size)
    baseline = baselines[(len(baselines) - 1) // 2]

    def get_shift(glyph: _Glyph) -> int:
        shift = glyph.y - baseline
        return 0 if abs(shift) <= _MIN_SCRIPT_SHIFT * font_size else 1 if shift > 0 else -1

    text, end = "", glyphs[0].x
    for shift, group in itertools.groupby(glyphs, key=get_shift):
        fragment = ""
        for glyph in group:
            gap = glyph.x - end
            fragment += " " * (gap > _MIN_WORD_GAP * glyph.font_size or gap < -2 * font_size) + glyph.text
            end = glyph.x + glyph.width
        is_script = shift and (len(fragment.split()) == 1 or _NUMERIC_SCRIPT.fullmatch(fragment))
        if is_script and len(fragment.split()) > 1:
            fragment = fragment.replace(" ", "")
        text += (
            fragment
            if not is_script
            else format_superscript(fragment, text)
            if shift > 0
            else format_subscript(fragment)
        )
    text = " ".join(text.translate(_LIGATURES).encode(errors="replace").decode().split())
    return PdfLine(text, baseline, font_size, page_number, page_height)
