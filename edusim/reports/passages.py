"""The view model of a passage alignment: its HTML report, its page for one document and its table."""

import bisect
import functools
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from edusim.alignment.edus import align_edus
from edusim.passages.collection import CollectionAlignment, DocumentPairAlignment, DocumentSummary, MatchedRange
from edusim.passages.evidence import LABELS
from edusim.reports.html import render_page
from edusim.segmenter.segment import segment
from edusim.types import Link, Passage, Span

REPORT_TITLE = "<title>Shared passages: edusim</title>"
MAX_DISPLAYED_PARTNERS = 10
_MAX_UNABRIDGED_CHARACTERS = 40_000
_CONTEXT_CHARACTERS = 1500
_EDU_BATCH_SIZE = 200


class LocatedText(NamedTuple):
    """The text of a file. The `unit` (line, page or paragraph) with `numbers[i]` starts at `offsets[i]`."""

    text: str
    unit: str
    offsets: Sequence[int]
    numbers: Sequence[int]

    def format_location(self, span: Span) -> str:
        """Return the location of `span`, such as "line 3" or "pages 2-3"."""
        first, last = (self.numbers[bisect.bisect(self.offsets, offset) - 1] for offset in (span.start, span.end - 1))
        return f"{self.unit} {first}" if first == last else f"{self.unit}s {first}-{last}"


class Partner(NamedTuple):
    """A pair from the viewpoint of one document, which is side `a`. `key` identifies the pair within a report."""

    key: int
    pair: DocumentPairAlignment

    def get_passage_key(self, passage_index: int) -> str:
        return f"{self.key}-{passage_index}"


class TextSegment(NamedTuple):
    """A substring with uniform highlighting. The `omitted_length` characters after it are not displayed."""

    text: str
    label: str = ""
    passage_keys: Sequence[str] = ()
    omitted_length: int = 0


class PassageView(NamedTuple):
    """A passage of a document. `excerpt` is its counterpart, and `get_links` aligns their EDUs on demand."""

    key: str
    label: str
    location: str
    partner_location: str
    excerpt: Iterable[TextSegment]
    get_links: Callable[[], Iterator[Link]]


class PassageReport:
    """Renders `alignment`, whose documents and sources have the `texts`."""

    def __init__(self, alignment: CollectionAlignment, texts: Mapping[str, LocatedText]) -> None:
        self.texts = texts
        self.documents = [summary for summary in alignment.documents if not summary.is_source]
        self.sources = [summary for summary in alignment.documents if summary.is_source]
        self.anchors = {summary.name: f"document-{index}" for index, summary in enumerate(self.documents, 1)}
        self.partners: dict[str, list[Partner]] = {summary.name: [] for summary in alignment.documents}
        for key, pair in enumerate(alignment.pairs):
            self.partners[pair.a].append(Partner(key, pair))
            self.partners[pair.b].append(Partner(key, _swap_sides(pair)))
        for partners in self.partners.values():
            partners.sort(key=lambda partner: -partner.pair.share_a)

    def render_collection(self, messages: Sequence[str], *, has_peers: bool) -> Iterator[str]:
        """Yield the chunks of the report on all documents. `messages` name the input that could not be read."""
        return self._render(self.documents, messages=messages, has_peers=has_peers, is_private=False)

    def render_document(self, summary: DocumentSummary, messages: Sequence[str], *, has_peers: bool) -> Iterator[str]:
        """Yield the chunks of the page for one document, which has neither the name nor the text of any other."""
        return self._render([summary], messages=messages, has_peers=has_peers, is_private=True)

    def build_table(self) -> tuple[list[str], list[list[object]]]:
        """Return the header and the rows of a table with one row for each document."""
        header = ["document", "words", "share", "source_share", "peer_share"]
        header += [f"{origin}_{label}" for origin in ("source", "peer") for label in ("copied", "reworded", "quoted")]
        rows = []
        for summary in self.documents:
            source_shares, peer_shares = summary.source_shares.values(), summary.peer_shares.values()
            shares = summary.share, sum(source_shares), sum(peer_shares), *source_shares, *peer_shares
            partners = self.partners[summary.name]
            closest = [partners[0].pair.b, round(partners[0].pair.share_a, 4)] if partners else ["", ""]
            rows.append([summary.name, summary.words, *(round(share, 4) for share in shares), *closest])
        return [*header, "closest_match", "closest_share"], rows

    def highlight_document(self, name: str) -> Iterator[TextSegment]:
        """Split the text of the document `name` into segments, highlighting its matches with all partners."""
        matches = [
            (match, partner.get_passage_key(match.passage_index))
            for partner in self.partners[name]
            for match in partner.pair.matches_a
        ]
        return _highlight_text(self.texts[name].text, 0, len(self.texts[name].text), matches)

    def build_passage_views(self, partner: Partner) -> Iterator[PassageView]:
        """Yield the passages with `partner`, in the order of the document."""
        pair, matches_by_passage = partner.pair, defaultdict(list)
        a, b = self.texts[pair.a], self.texts[pair.b]
        for match in pair.matches_b:
            matches_by_passage[match.passage_index].append((match, ""))
        for index, passage in sorted(enumerate(pair.passages), key=lambda item: item[1].a.start):
            yield PassageView(
                partner.get_passage_key(index),
                "quoted" if passage.is_quoted_a else passage.kind,
                a.format_location(passage.a),
                b.format_location(passage.b),
                _highlight_text(b.text, passage.b.start, passage.b.end, matches_by_passage[index]),
                functools.partial(_align_passage_edus, passage),
            )

    def _render(self, documents: Sequence[DocumentSummary], **context: object) -> Iterator[str]:
        return render_page("passages", report=self, documents=documents, max_partners=MAX_DISPLAYED_PARTNERS, **context)


def _swap_sides(pair: DocumentPairAlignment) -> DocumentPairAlignment:
    passages = [passage.swap_sides() for passage in pair.passages]
    shares, matches = (pair.share_b, pair.share_a), (pair.matches_b, pair.matches_a)
    return DocumentPairAlignment(pair.b, pair.a, *shares, False, passages, *matches)


def _highlight_text(
    text: str, start: int, end: int, matches: Sequence[tuple[MatchedRange, str]]
) -> Iterator[TextSegment]:
    """Split `text[start:end]` at the boundaries of `matches`, which have passage keys and may overlap."""
    toggled_indices: defaultdict[int, set[int]] = defaultdict(set, {start: set(), end: set()})
    for index, (match, _) in enumerate(matches):
        toggled_indices[match.start].add(index)
        toggled_indices[match.end].add(index)
    active_indices: set[int] = set()
    for segment_start, segment_end in itertools.pairwise(sorted(toggled_indices)):
        active_indices ^= toggled_indices[segment_start]
        substring = text[segment_start:segment_end]
        if active := [matches[index] for index in sorted(active_indices)]:
            label = max((match.label for match, _ in active), key=LABELS.index)
            yield TextSegment(substring, label, [key for _, key in active if key])
        elif end - start > _MAX_UNABRIDGED_CHARACTERS and len(substring) > 2 * _CONTEXT_CHARACTERS:
            yield TextSegment(substring[:_CONTEXT_CHARACTERS], omitted_length=len(substring) - 2 * _CONTEXT_CHARACTERS)
            yield TextSegment(substring[-_CONTEXT_CHARACTERS:])
        else:
            yield TextSegment(substring)


def _align_passage_edus(passage: Passage) -> Iterator[Link]:
    """Align the EDUs of `passage` in proportional batches, because `align_edus` takes quadratic time."""
    sides = segment([passage.a.text, passage.b.text])
    count = max(map(len, sides)) // _EDU_BATCH_SIZE + 1
    for index in range(count):
        yield from align_edus(*(edus[index * len(edus) // count : (index + 1) * len(edus) // count] for edus in sides))
