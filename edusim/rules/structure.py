"""Exact differences in the structure of two documents: code, table columns, link targets and footnotes."""

import bisect
import difflib
import itertools
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from edusim.io.documents.blocks import TextRun
from edusim.io.documents.rendering import RenderedText, render_blocks
from edusim.io.text import collapse_whitespace
from edusim.text.layout import has_code_fence, mask_tilde_underlines
from edusim.text.sentences import split_sentences
from edusim.types import Difference, Span, make_span

type Row = dict[int, Span]
"""The non-empty cells of a table row, by column."""

_WORD = re.compile(r"\w+")
_CODE_LINE = re.compile(r"^.*\S", re.MULTILINE)
_CLOSING_BACKTICKS = re.compile(r"[^\s`]``(?![\w`])")
# Prose is indented too, so the block must follow a colon, start in lowercase and lack sentence punctuation.
_INDENTED_CODE = re.compile(r":[ \t]*+\r?\n\r?\n(?: {4}|\t)[ \t]*+[a-z$][^\r\n]*+(?<![.,?!])")
_TABLE_DELIMITER = re.compile(r"-:?[ \t]*+\||\|[ \t]*+:?-")


class _Link(NamedTuple):
    """A hyperlink or an image; `span` is its text."""

    target: str
    span: Span


class _Sentence(NamedTuple):
    span: Span
    words: frozenset[str]


def find_code_mismatch(a: str, b: str) -> Difference | None:
    """Return the first structural difference of two strings, if either has Markdown code or a table."""
    if not (_has_structure(a) or _has_structure(b)) or a.strip() == b.strip():
        return None
    from edusim.io.documents.markdown import parse_markdown

    try:
        rendered_a, rendered_b = (render_blocks(parse_markdown(_normalize_markdown(text))) for text in (a, b))
    except RecursionError:  # Unparsed structure must not count as equal.
        return Difference("literal", make_span(a, 0, len(a)), make_span(b, 0, len(b)))
    if not (mismatch := next(find_structure_mismatches(rendered_a, rendered_b, is_same_format=False), None)):
        return None
    span_a, span_b = (
        span and make_span(source, *rendered.get_source_range(span.start, span.end))
        for source, rendered, span in ((a, rendered_a, mismatch.a), (b, rendered_b, mismatch.b))
    )
    return Difference(mismatch.kind, span_a, span_b)


def find_structure_mismatches(
    a: RenderedText, b: RenderedText, *, is_same_format: bool, is_html: bool = False
) -> Iterator[Difference]:
    """Yield the differences that comparing the prose would miss. Swapping `a` and `b` swaps their sides.

    Unless `is_same_format`, a link on one side only is no difference: a conversion may have dropped it.
    Nor is it one if `is_html`, because HTML is compared by its text.
    """
    is_swapped = a.text > b.text  # SequenceMatcher is not symmetric.
    a, b = (b, a) if is_swapped else (a, b)
    mismatches = itertools.chain(
        _compare_code_blocks(a, b),
        _compare_inline_code(a, b),
        _compare_tables(a, b),
        _compare_links(a, b, is_same_format, allows_unmatched=is_html or not is_same_format),
        _compare_note_markers(a, b),
    )
    return (Difference(item.kind, item.b, item.a) if is_swapped else item for item in mismatches)


def _has_structure(text: str) -> bool:
    has_code_span = "``" in text and ("''" not in text or _CLOSING_BACKTICKS.search(text))  # ``This'' is TeX.
    has_spaced_code = "`" in text and any("  " in code for code in text.split("`")[1:-1:2] if "\n" not in code)
    has_table = "</td>" in text or ("|" in text and _TABLE_DELIMITER.search(text))
    return bool(has_code_span or has_spaced_code or has_table or has_code_fence(text) or _INDENTED_CODE.search(text))


def _normalize_markdown(text: str) -> str:
    """Return `text`, with the same offsets, such that leading spaces or a heading underline open no code block."""
    body = mask_tilde_underlines(text).lstrip()
    return text if body.startswith(("```", "~~~")) else body.rjust(len(text), "\n")


def _pair_items[Item](
    a: Sequence[Item], b: Sequence[Item], key: Callable[[Item], Hashable]
) -> Iterator[tuple[Item | None, Item | None]]:
    """Align `a` and `b` by `key`. An inserted or deleted item is paired with None."""
    matcher = difflib.SequenceMatcher(None, list(map(key, a)), list(map(key, b)))
    for _, start_a, end_a, start_b, end_b in matcher.get_opcodes():
        yield from itertools.zip_longest(a[start_a:end_a], b[start_b:end_b])


def _compare_code_blocks(a: RenderedText, b: RenderedText) -> Iterator[Difference]:
    for line_a, line_b in _pair_items(_get_code_lines(a, b), _get_code_lines(b, a), lambda line: line.text):
        if not (line_a and line_b and line_a.text == line_b.text):
            yield Difference("literal", line_a, line_b)


def _get_code_lines(document: RenderedText, counterpart: RenderedText) -> list[Span]:
    """Return the non-blank lines of code, except for blocks that `counterpart` has as prose instead."""
    counterpart_code = {collapse_whitespace(block.text) for block, _ in counterpart.blocks if block.kind == "code"}
    counterpart_prose = collapse_whitespace(
        " ".join(block.text for block, _ in counterpart.blocks if block.kind != "code")
    )
    prose = collapse_whitespace(" ".join(block.text for block, _ in document.blocks if block.kind != "code"))
    return [
        make_span(document.text, *line.span())
        for block, span in document.get_block_spans()
        if block.kind == "code"
        if (code := collapse_whitespace(span.text)) in counterpart_code
        or counterpart_prose.count(code) <= prose.count(code)
        for line in _CODE_LINE.finditer(document.text, span.start, span.end)
    ]


def _find_elements(document: RenderedText, get_value: Callable[[TextRun], object]) -> Iterator[tuple[str, Span]]:
    """Yield the value and span of each group of runs for which `get_value` is equal and true."""
    for block, offsets in document.blocks:
        pairs = zip(block.runs, offsets, strict=True)
        for value, group in itertools.groupby(pairs, key=lambda pair: get_value(pair[0])):
            if value:
                runs, starts = zip(*group, strict=True)
                yield str(value), make_span(document.text, starts[0], starts[-1] + len(runs[-1].text))


def _compare_inline_code(a: RenderedText, b: RenderedText) -> Iterator[Difference]:
    """Yield the changed inline code. A rewording may reorder or repeat it, or drop its backticks."""
    spans_a, spans_b = ([span for _, span in _find_elements(side, lambda run: run.is_code)] for side in (a, b))
    codes = {span: unicodedata.normalize("NFC", span.text) for span in spans_a + spans_b}
    counts_a, counts_b = (Counter(map(codes.get, spans)) for spans in (spans_a, spans_b))
    is_swap_or_replacement = len(spans_a) == len(spans_b) and _remove_spans(a, spans_a) == _remove_spans(b, spans_b)
    if not is_swap_or_replacement:
        is_in_a, is_in_b = _make_literal_search(a), _make_literal_search(b)
        spans_a = [span for span in spans_a if codes[span] not in counts_b and not is_in_b(span.text)]
        spans_b = [span for span in spans_b if codes[span] not in counts_a and not is_in_a(span.text)]
    elif counts_a == counts_b:  # Whether their order matters depends on the sentence.
        return
    for span_a, span_b in itertools.zip_longest(spans_a, spans_b):
        if codes.get(span_a) != codes.get(span_b):
            yield Difference("literal", span_a, span_b)


def _remove_spans(document: RenderedText, spans: Sequence[Span]) -> list[list[str]]:
    """Return the words between `spans`."""
    starts, ends = [0, *(span.end for span in spans)], [*(span.start for span in spans), None]
    return [document.text[start:end].replace("`", "").split() for start, end in zip(starts, ends, strict=True)]


def _make_literal_search(document: RenderedText) -> Callable[[str], bool]:
    """Return a test for whether `document` contains a literal. Its vocabulary rejects most without a scan."""
    vocabulary = set(_WORD.findall(document.text))

    def has_literal(literal: str) -> bool:
        if not vocabulary.issuperset(_WORD.findall(literal)):
            return False
        pattern = re.escape(literal).replace(r"\ ", r"\s")
        return bool(re.search(rf"(?<![\w-]){pattern}(?![\w-])", document.text))

    return has_literal


def _compare_tables(a: RenderedText, b: RenderedText) -> Iterator[Difference]:
    """Yield, for each pair of rows, a value that moved to another column."""
    rows_a, rows_b = _get_rows(a), _get_rows(b)
    has_same_words = _get_words(rows_a) == _get_words(rows_b)
    for row_a, row_b in _pair_items(rows_a, rows_b, _get_row_values):
        if not (row_a and row_b):
            continue
        # In a row that is only reworded, no changed value is on both sides.
        values_a, values_b = _get_changed_cells(row_a, row_b), _get_changed_cells(row_b, row_a)
        if moved_value := next((value for value in values_a if value in values_b), None):
            yield Difference("order", values_a[moved_value], values_b[moved_value])
        elif len(row_a) == len(row_b) and row_a.keys() != row_b.keys():
            yield Difference("order", row_a[min(row_a.keys() - row_b)], row_b[min(row_b.keys() - row_a)])
        elif (values_a or values_b) and (has_same_words or _get_words([row_a]) == _get_words([row_b])):
            yield Difference("order", *(next(iter(side.values()), None) for side in (values_a, values_b)))


def _get_words(rows: Sequence[Row]) -> list[str]:
    return [word for row in rows for cell in row.values() for word in cell.text.split()]


def _get_rows(document: RenderedText) -> list[Row]:
    """Return the rows of all tables. Entirely empty columns are not counted."""
    rows: defaultdict[Hashable, Row] = defaultdict(dict)
    for block, span in document.get_block_spans():
        if block.row_key and block.column is not None:
            row, rank = rows[block.row_key], document.column_ranks[block.table, block.column]
            row[rank] = make_span(document.text, row.get(rank, span).start, span.end)
    return list(rows.values())


def _get_cell_value(cell: Span) -> str:
    return collapse_whitespace(cell.text).casefold()


def _get_row_values(row: Row) -> tuple[str, ...]:
    return tuple(sorted(map(_get_cell_value, row.values())))


def _get_changed_cells(row: Row, counterpart: Row) -> dict[str, Span]:
    """Return the cells of `row` that differ from the same column of `counterpart`, by their value."""
    unchanged = {column: _get_cell_value(cell) for column, cell in counterpart.items()}
    return {value: cell for column, cell in row.items() if (value := _get_cell_value(cell)) != unchanged.get(column)}


def _compare_links(
    a: RenderedText, b: RenderedText, is_same_format: bool, *, allows_unmatched: bool
) -> Iterator[Difference]:
    """Yield the links whose target changed and, unless `allows_unmatched`, those that were added or removed."""
    links_a, links_b = (_get_links(side, is_same_format) for side in (a, b))
    # A link with the same text and target on both sides is unchanged, wherever its sentence moved it.
    unchanged = Counter(map(_get_link_key, links_a)) & Counter(map(_get_link_key, links_b))
    links_a, links_b = (list(_subtract_links(links, unchanged.copy())) for links in (links_a, links_b))
    is_in_a, is_in_b = _make_literal_search(a), _make_literal_search(b)
    if allows_unmatched:
        links_a, links_b = _drop_unlinked(links_a, links_b, is_in_b), _drop_unlinked(links_b, links_a, is_in_a)
    labels_b = {_get_link_key(link)[1]: link for link in links_b}
    for link_a, link_b in _pair_items(links_a, links_b, lambda link: link.target):
        if link_a and link_b:
            if link_a.target != link_b.target:
                yield Difference("link", link_a.span, link_b.span)
            elif (same_label := labels_b.get(_get_link_key(link_a)[1])) and same_label.target != link_a.target:
                yield Difference("link", link_a.span, same_label.span)
        elif not allows_unmatched and (link := link_a or link_b):
            is_spelled_out = (is_in_b if link_a else is_in_a)(link.target.removeprefix("mailto:"))
            if not is_spelled_out:
                yield Difference("link", link_a and link_a.span, link_b and link_b.span)


def _drop_unlinked(links: list[_Link], counterparts: list[_Link], has_literal: Callable[[str], bool]) -> list[_Link]:
    """Return `links` without those whose text the other document contains outside `counterparts`."""
    labels = "\n".join(collapse_whitespace(link.span.text) for link in counterparts)
    return [
        link for link in links if (label := collapse_whitespace(link.span.text)) in labels or not has_literal(label)
    ]


def _get_links(document: RenderedText, is_same_format: bool) -> list[_Link]:
    """Return the links of `document`; internal ones only if `is_same_format`, as formats name anchors differently."""
    links = itertools.starmap(_Link, _find_elements(document, lambda run: run.link))
    return [link for link in links if is_same_format or not link.target.startswith("#")]


def _get_link_key(link: _Link) -> tuple[str, str]:
    return link.target, collapse_whitespace(link.span.text)


def _subtract_links(links: Sequence[_Link], counts: Counter[tuple[str, str]]) -> Iterator[_Link]:
    for link in links:
        counts[key := _get_link_key(link)] -= 1
        if counts[key] < 0:
            yield link


def _compare_note_markers(a: RenderedText, b: RenderedText) -> Iterator[Difference]:
    """Yield the two sentences of each footnote whose marker moved, that is, if each resembles another one more."""
    markers_a, markers_b = _get_note_markers(a), _get_note_markers(b)
    if not (markers_a and markers_b):
        return
    sentences_a, sentences_b = _get_sentences(a), _get_sentences(b)
    # Notes are paired by their text, and the reworded ones in order.
    keys_a, keys_b = (
        [key for key in markers_a if key not in markers_b],
        [key for key in markers_b if key not in markers_a],
    )
    offset_pairs = [(offset, markers_b[key]) for key, offset in markers_a.items() if key in markers_b]
    if len(keys_a) == len(keys_b):
        offset_pairs += [(markers_a[key_a], markers_b[key_b]) for key_a, key_b in zip(keys_a, keys_b, strict=True)]
    for offset_a, offset_b in offset_pairs:
        sentence_a, sentence_b = _find_sentence(sentences_a, offset_a), _find_sentence(sentences_b, offset_b)
        if _has_closer_match(sentence_a, sentence_b, sentences_b) and _has_closer_match(
            sentence_b, sentence_a, sentences_a
        ):
            yield Difference("order", sentence_a.span, sentence_b.span)


def _get_note_markers(document: RenderedText) -> dict[tuple[str, int], int]:
    """Map a footnote's words and occurrence count to the offset of the character before its marker."""
    markers, counts = {}, Counter[str]()
    for block, offsets in document.blocks:
        for run, offset in zip(block.runs, offsets, strict=True):
            for note in run.notes:
                counts[words := " ".join(_WORD.findall(note))] += 1
                markers[words, counts[words]] = offset + len(run.text) - 1
    return markers if document.text.strip() else {}


def _get_sentences(document: RenderedText) -> list[_Sentence]:
    spans = (make_span(document.text, words[0].start, words[-1].end) for words in split_sentences(document.text))
    return [_Sentence(span, frozenset(_WORD.findall(span.text.casefold()))) for span in spans]


def _find_sentence(sentences: Sequence[_Sentence], offset: int) -> _Sentence:
    return sentences[max(0, bisect.bisect_right(sentences, offset, key=lambda sentence: sentence.span.start) - 1)]


def _has_closer_match(sentence: _Sentence, counterpart: _Sentence, candidates: Sequence[_Sentence]) -> bool:
    """Return whether the words of `sentence` overlap more with one of `candidates` than with `counterpart`."""

    def compute_jaccard(other: _Sentence) -> float:
        return len(sentence.words & other.words) / (len(sentence.words | other.words) or 1)

    similarity = compute_jaccard(counterpart)
    return similarity < 1 and any(compute_jaccard(candidate) > similarity for candidate in candidates)
