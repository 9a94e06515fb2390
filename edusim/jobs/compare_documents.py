"""The comparison of two parsed documents: their prose by a model, and their structure exactly."""

import itertools
from dataclasses import dataclass, replace

from edusim.alignment.edus import align_edus
from edusim.errors import InputError
from edusim.io.documents.blocks import Block, TextRun
from edusim.io.documents.reader import ParsedDocument
from edusim.io.documents.rendering import RenderedText, render_blocks
from edusim.io.text import sanitize_line
from edusim.paraphrase.decision import DocumentFindings
from edusim.paraphrase.explain import Comparison
from edusim.paraphrase.model import Model
from edusim.reports.comparison import ComparisonView
from edusim.rules.structure import find_structure_mismatches
from edusim.segmenter.segment import segment
from edusim.text.pairs import validate_pair, validate_threshold
from edusim.types import Difference, Link, Span, make_span


@dataclass(frozen=True, slots=True)
class DocumentComparison:
    """The offsets of `rendered_comparison` refer to `rendered_texts`, which have no markup."""

    documents: tuple[ParsedDocument, ParsedDocument]
    rendered_texts: tuple[RenderedText, RenderedText]
    rendered_comparison: Comparison

    def build_view(self) -> ComparisonView:
        """Return the view, with each difference located by its line or page in the file."""
        (a, b), (rendered_a, rendered_b) = self.documents, self.rendered_texts
        view = self.rendered_comparison.build_view((a.name, b.name), (rendered_a.get_location, rendered_b.get_location))
        rows = [
            row._replace(texts=self._get_link_targets(difference)) if difference.kind == "link" else row
            for row, difference in zip(view.differences, self.rendered_comparison.differences, strict=True)
        ]
        return view._replace(differences=rows)

    def map_to_sources(self) -> Comparison:
        """Return the comparison with the source text and offsets for plain text and Markdown."""
        a, b = (
            document.text if document.has_source_text else rendered.text
            for document, rendered in zip(self.documents, self.rendered_texts, strict=True)
        )
        return self.rendered_comparison.map_spans(a, b, self._map_sides)

    def _get_link_targets(self, difference: Difference) -> tuple[str, ...]:
        sides = zip(self.rendered_texts, (difference.a, difference.b), strict=True)
        targets = (rendered.get_run(span.start).link if span else None for rendered, span in sides)
        return tuple(sanitize_line(target or "") for target in targets)

    def _map_sides[Item: (Link, Difference)](self, item: Item) -> Item:
        return replace(item, a=self._map_span(item.a, 0), b=self._map_span(item.b, 1))

    def _map_span[SpanType: Span](self, span: SpanType | None, side: int) -> SpanType | None:
        if span is None or not self.documents[side].has_source_text:
            return span
        start, end = self.rendered_texts[side].get_source_range(span.start, span.end)
        return replace(span, text=self.documents[side].text[start:end], start=start, end=end)


def compare_documents(a: ParsedDocument, b: ParsedDocument, model: Model, threshold: float) -> DocumentComparison:
    """Compare `a` and `b`. An unreadable page gives probability 0, as does a structural mismatch.

    Raises:
        InputError: If a document is blank, or neither has text. A file whose text is all struck out is a deletion.
    """
    has_backticks = {a.format, b.format} <= {"markdown", "html"}
    block_lists = _join_cells(a.blocks, b), _join_cells(b.blocks, a)
    rendered_a, rendered_b = (render_blocks(blocks, has_backticks=has_backticks) for blocks in block_lists)
    threshold, texts = validate_threshold(threshold), (rendered_a.text, rendered_b.text)
    for document, text in zip((a, b), texts, strict=True):
        is_blank = document.source is not None and not document.source.strip()
        if not text.strip() and (is_blank or not "".join(texts).strip()):
            raise InputError(f"{document.name}: the document contains no text. Specify another file.")
    if not all(map(str.strip, texts)):
        return DocumentComparison((a, b), (rendered_a, rendered_b), _compare_with_empty_text(*texts, model))
    mismatches = find_structure_mismatches(
        rendered_a, rendered_b, is_same_format=a.format == b.format, is_html=a.format == b.format == "html"
    )
    findings = DocumentFindings(
        has_unreadable_page=bool(a.unreadable_pages or b.unreadable_pages),
        structure_mismatches=list(mismatches) if model.is_strict else [],
        is_markup_parsed={a.format, b.format} != {"text"},
    )
    pair = validate_pair(*texts, model.features.text_limit)
    [comparison] = model.compare_validated([pair], threshold, findings)
    return DocumentComparison((a, b), (rendered_a, rendered_b), comparison)


def _compare_with_empty_text(a: str, b: str, model: Model) -> Comparison:
    """Return the rejection of `a` and `b`, one of which is blank, so that all of the other is unmatched."""
    span_a, span_b = (make_span(text, 0, len(text)) if text.strip() else None for text in (a, b))
    differences = [Difference("clause", span_a, span_b)]
    scores = dict.fromkeys(model.features.similarity_columns, 0.0)
    lazy_values = (lambda: align_edus(*segment([a, b]))), scores.copy
    return Comparison(
        0.0, False, "a_entails_b" if span_a else "b_entails_a", differences, model.question, a, b, *lazy_values
    )


def _join_cells(blocks: list[Block], counterpart: ParsedDocument) -> list[Block]:
    """Merge the adjacent cells that `counterpart` has in one paragraph, if it is a PDF, which has no cells."""
    if counterpart.format != "pdf":
        return blocks
    bigrams = {bigram for block in counterpart.blocks for bigram in itertools.pairwise(block.text.split())}
    groups = [[block] for block in blocks[:1]]
    for previous, block in itertools.pairwise(blocks):
        is_same_table = block.table is not None and block.table == previous.table
        if is_same_table and (*previous.text.split()[-1:], *block.text.split()[:1]) in bigrams:
            groups[-1].append(block)
        else:
            groups.append([block])
    return [
        Block("paragraph", tuple(run for cell in group for run in (TextRun(" "), *cell.runs))[1:])
        if len(group) > 1
        else group[0]
        for group in groups
    ]
