"""PDF: paragraphs that continue across pages, without running headers, footers and page numbers; then footnotes."""

import itertools
import re
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence

from edusim.io.documents.blocks import Block, TextRun
from edusim.io.documents.pdf_lines import PdfLine, read_page_lines
from edusim.io.documents.pdf_notes import create_runs, split_notes

_MAX_MARGIN_LINES = 3
_MAX_MARGIN = 0.15  # A fraction of the page height.
_MAX_OUTER_MARGIN = 0.07  # Body text rarely starts this close to the edge.
_HEIGHT_TOLERANCE = 3  # In points.
_MIN_PARAGRAPH_GAP = 1.25  # A multiple of the line spacing.
_MAX_LINE_SPACING = 2.5  # A multiple of the font size; double spacing is about 2.3.
_MIN_HEADING_SIZE = 1.15  # A multiple of the body's font size.
_NUMBER = re.compile(r"\d{1,9}")
_PAGE_NUMBER = re.compile(r"[-–— ]*(?:page )?(\d{1,9}|[ivx]{1,5})(?: ?(?:of|/) ?\d+)?[-–— ]*", re.IGNORECASE)
_BULLET = re.compile(r"[•‣◦▪●○■\uf0b7] ?(?=\S)")
_SENTENCE_END = re.compile(r"[.!?][\"'”’)]*$")


def parse_pdf(data: bytes, name: str) -> tuple[list[Block], list[int], list[int]]:
    """Return the blocks, the numbers of the blank pages, and those of the unreadable pages."""
    pages = read_page_lines(data, name)
    blank_pages = [number for number, lines in enumerate(pages, 1) if lines == []]
    unreadable_pages = [number for number, lines in enumerate(pages, 1) if lines is None]
    text_pages = [lines for lines in pages if lines]
    return list(_create_blocks(text_pages)) if text_pages else [], blank_pages, unreadable_pages


def _create_blocks(pages: list[list[PdfLine]]) -> Iterator[Block]:
    lines = list(itertools.chain.from_iterable(pages))
    body_size = statistics.mode(round(line.font_size, 1) for line in lines for _ in line.text.split()) or 1
    gaps = (round(above.y - below.y) for page in pages for above, below in itertools.pairwise(page))
    line_gaps = sorted(gap for gap in gaps if 0.9 * body_size <= gap <= _MAX_LINE_SPACING * body_size)
    line_spacing = line_gaps[len(line_gaps) // 4] if line_gaps else 1.2 * body_size
    margin_lines = _find_margin_lines(pages, body_size, _MIN_PARAGRAPH_GAP * line_spacing)
    paragraphs: list[list[PdfLine]] = []
    # A header that does not recur is kept, but after the paragraph that it interrupts.
    headers = {
        page[0]
        for page in pages
        if page[0].y > (1 - _MAX_OUTER_MARGIN) * page[0].page_height
        and _count_margin_lines(page, 2 * line_spacing) == 1
    }
    body_lines, notes = list[PdfLine](), dict[int, dict[str, str]]()
    for page in pages:
        page_body, notes[page[0].page] = split_notes([line for line in page if line not in margin_lines], body_size)
        body_lines += page_body
    paragraph: list[PdfLine] = []
    for line in body_lines:
        if line in headers:
            paragraphs.append([line])
        elif paragraph and _is_continuation(paragraph[-1], line, line_spacing / body_size):
            paragraph.append(line)
        else:
            paragraphs.append(paragraph := [line])
    heading_sizes = {round(line.font_size) for line in lines if line.font_size > _MIN_HEADING_SIZE * body_size}
    for first_line, *other_lines in paragraphs:
        bullet = _BULLET.match(first_line.text)
        runs = list(
            create_runs(first_line.text[bullet.end() if bullet else 0 :], first_line.page, notes[first_line.page])
        )
        for line in other_lines:
            runs += [TextRun("\n", page=line.page), *create_runs(line.text, line.page, notes[line.page])]
        if (size := round(first_line.font_size)) in heading_sizes:
            yield Block("heading", tuple(runs), level=sum(heading_size >= size for heading_size in heading_sizes))
        else:
            yield Block("item", tuple(runs), level=1) if bullet else Block("paragraph", tuple(runs))
    for page_number, page_notes in notes.items():
        yield from (Block("paragraph", (TextRun(note, page=page_number),)) for note in page_notes.values() if note)


def _is_continuation(previous: PdfLine, line: PdfLine, relative_spacing: float) -> bool:
    if _BULLET.match(line.text) or abs(line.font_size - previous.font_size) > 0.1 * line.font_size:
        return False
    if line.page != previous.page or line.y > previous.y:  # A new page or column.
        return line.page <= previous.page + 1 and not _SENTENCE_END.search(previous.text)
    is_mid_sentence = line.text[0].islower() and not _SENTENCE_END.search(previous.text)
    return is_mid_sentence or previous.y - line.y <= _MIN_PARAGRAPH_GAP * relative_spacing * line.font_size


def _find_margin_lines(pages: list[list[PdfLine]], body_size: float, min_gap: float) -> set[PdfLine]:
    """Return the page numbers, and the lines that recur at the same height at the top or bottom of pages."""
    edges = [sorted(page, key=lambda line: line.y, reverse=is_top) for page in pages for is_top in (True, False)]
    matches: set[PdfLine] = set()
    occurrences: defaultdict[tuple[object, ...], dict[PdfLine, bool]] = defaultdict(dict)
    for edge_lines, is_top in zip(edges, itertools.cycle((True, False)), strict=False):
        margin_size = _count_margin_lines(edge_lines, min_gap)
        for line in edge_lines[: margin_size or 1]:
            edge_distance = (line.page_height - line.y if is_top else line.y) / (line.page_height or 1)
            page_number = _PAGE_NUMBER.fullmatch(line.text)
            if edge_distance > (0.5 if margin_size or page_number else _MAX_OUTER_MARGIN):
                continue
            if margin_size and page_number and page_number[1] == str(line.page):
                matches.add(line)
            if page_number or (edge_distance < _MAX_MARGIN and line.font_size <= _MIN_HEADING_SIZE * body_size):
                for key in _get_recurrence_keys(line, is_page_number=bool(page_number)):
                    occurrences[key][line] = bool(margin_size)
    for group in occurrences.values():
        # Without a gap to the body, only a line that is on nearly every page is a header.
        page_count = len({line.page for line in group})
        if page_count >= (2 if any(group.values()) else max(2, len(pages) - 1)):
            matches.update(group)
    # No body text is outside a header or footer, and no page consists of them.
    margin_lines = {line for edge_lines in edges for line in itertools.takewhile(matches.__contains__, edge_lines)}
    return margin_lines - {line for page in pages if margin_lines.issuperset(page) for line in page}


def _count_margin_lines(edge_lines: Sequence[PdfLine], min_gap: float) -> int:
    """Return how many of the outermost `edge_lines` precede a gap over `min_gap`, or 0."""
    pairs = enumerate(itertools.pairwise(edge_lines[: _MAX_MARGIN_LINES + 1]), 1)
    return next((count for count, (outer, inner) in pairs if abs(outer.y - inner.y) > min_gap), 0)


def _get_recurrence_keys(line: PdfLine, *, is_page_number: bool) -> Iterator[tuple[object, ...]]:
    """Yield keys that are equal for lines that differ in at most a number that advances with the page."""
    height = None if is_page_number else round(line.y / _HEIGHT_TOLERANCE)
    numbers = list(_NUMBER.finditer(line.text))
    for match in numbers:
        yield height, line.text[: match.start()], int(match[0]) - line.page, line.text[match.end() :]
    if not is_page_number:
        yield height, line.text
    elif not numbers:
        yield "roman numeral", round(line.y / _HEIGHT_TOLERANCE)
