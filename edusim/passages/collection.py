"""`align_all`: passage alignment within a collection and against its sources."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from edusim.errors import InputError
from edusim.passages.align import align_passages
from edusim.passages.candidates import find_candidate_pairs
from edusim.passages.evidence import LABELS, TopicIndex, find_runs, label_words, select_rare_passages
from edusim.passages.settings import DEFAULT_SETTINGS, AlignmentSettings
from edusim.passages.tokenized_document import TokenizedDocument
from edusim.threads import limit_native_threads, parallel_map
from edusim.types import BoolArray, IntArray, Passage, Span

type Documents = Mapping[str, TokenizedDocument]

_TEMPLATE_NGRAM_ORDER = 5


@dataclass(frozen=True, slots=True)
class MatchedRange:
    """Consecutive words of a passage that count toward a share.

    Attributes:
        start: The offset of the first character in the document.
        end: The offset after the last character.
        label: "copied", "reworded" or "quoted".
        passage_index: The index of the passage in the pair's `passages`.

    Example:
        >>> align_all({"essay": "Bees dance."}, sources={"book": "Bees dance."}).pairs[0].matches_a
        [MatchedRange(start=0, end=11, label='copied', passage_index=0)]
    """

    start: int
    end: int
    label: str
    passage_index: int

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON representation, whose keys are a stable format."""
        return {"start": self.start, "end": self.end, "label": self.label, "passage_index": self.passage_index}


@dataclass(frozen=True, slots=True)
class DocumentPairAlignment:
    """The passages that two documents of a collection share.

    Attributes:
        a: The name of a document.
        b: The name of another document, or of a source.
        share_a: The fraction of the words of `a` that are in `matches_a`, not counting the template's.
        share_b: The same fraction for `b`.
        b_is_source: Whether `b` is a source.
        passages: The passages, sorted by their offset in `a`.
        matches_a: The ranges of `a` that match: the passages without their unmatched sentences.
        matches_b: The same for `b`.

    Example:
        >>> [pair] = align_all({"essay": "Bees dance."}, sources={"book": "Bees dance."}).pairs
        >>> pair.a, pair.b, pair.share_a, pair.passage_summary
        ('essay', 'book', 1.0, '1 copied')
    """

    a: str
    b: str
    share_a: float
    share_b: float
    b_is_source: bool
    passages: list[Passage]
    matches_a: list[MatchedRange]
    matches_b: list[MatchedRange]

    @property
    def passage_summary(self) -> str:
        """The number of passages with each label, such as "2 copied, 1 quoted"."""
        counts = Counter(map(self.get_passage_label, self.passages))
        return ", ".join(f"{count:,} {label}" for label, count in counts.most_common())

    def get_passage_label(self, passage: Passage) -> str:
        """Return "quoted" if a document quotes `passage`, and else its kind. A source's quotation marks are ignored."""
        return "quoted" if passage.is_quoted_a or (passage.is_quoted_b and not self.b_is_source) else passage.kind

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON representation, whose keys are a stable format."""
        return {
            "a": self.a,
            "b": self.b,
            "share_a": self.share_a,
            "share_b": self.share_b,
            "b_is_source": self.b_is_source,
            "passages": [passage.to_dict() for passage in self.passages],
            "matches_a": [match.to_dict() for match in self.matches_a],
            "matches_b": [match.to_dict() for match in self.matches_b],
        }


@dataclass(frozen=True, slots=True)
class DocumentSummary:
    """The totals of one document or source over all its pairs.

    Attributes:
        name: The name of the document.
        words: The number of its words.
        share: The fraction of its words that match in any pair, not counting the template's.
        is_source: Whether it is a source.
        source_shares: The part of `share` from pairs with a source, by "copied", "reworded" and "quoted".
        peer_shares: The part of `share` from pairs of two documents, with the same keys.

    Example:
        >>> summary = align_all({"essay": "Bees dance.", "copy": "Bees dance."}).documents[0]
        >>> summary.name, summary.words, summary.share
        ('essay', 2, 1.0)
    """

    name: str
    words: int
    share: float
    is_source: bool
    source_shares: dict[str, float]
    peer_shares: dict[str, float]

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON representation, whose keys are a stable format."""
        return {
            "name": self.name,
            "words": self.words,
            "share": self.share,
            "is_source": self.is_source,
            "source_shares": self.source_shares,
            "peer_shares": self.peer_shares,
        }


@dataclass(frozen=True, slots=True)
class CollectionAlignment:
    """The result of `align_all`.

    Attributes:
        documents: The documents and then the sources, each by descending share.
        pairs: The pairs that have a passage, by the descending share of their documents.

    Example:
        >>> alignment = align_all({"Ann": "Bees dance.", "Bo": "Bees dance.", "Cy": "Hens lay eggs."})
        >>> len(alignment.documents), [(pair.a, pair.b) for pair in alignment.pairs]
        (3, [('Ann', 'Bo')])
    """

    documents: list[DocumentSummary]
    pairs: list[DocumentPairAlignment]

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON representation, whose keys are a stable format."""
        documents = [document.to_dict() for document in self.documents]
        return {"documents": documents, "pairs": [pair.to_dict() for pair in self.pairs]}


def align_all(
    documents: Mapping[str, str],
    sources: Mapping[str, str] | None = None,
    template: str | None = None,
    *,
    sources_only: bool = False,
) -> CollectionAlignment:
    """Find the passages that documents share with their sources and with each other.

    Between two documents, a passage counts only if its evidence is rare among the documents on their topic.

    Args:
        documents: The text of each document, by name.
        sources: The text of each source, by name. Words that match a source are not matched with another document,
            and sources are not compared with each other.
        template: Text that every document may contain. It is excluded from passages and shares.
        sources_only: Whether to skip the comparison of documents with each other.

    Returns:
        The share of each document, and the passages of each pair.

    Raises:
        InputError: If `documents` or `sources` is not a mapping, a name is in both, `sources_only` is set without
            sources, or a text is not a string, has no words or exceeds the size limit.

    Example:
        >>> source = "Bees that find a rich patch of flowers dance to show the others where it lies."
        >>> alignment = align_all({"Ann": f"I keep hens. {source}", "Bo": "Hens lay eggs."}, {"book": source})
        >>> [(pair.a, pair.b, round(pair.share_a, 2)) for pair in alignment.pairs]
        [('Ann', 'book', 0.84)]
    """
    for parameter, texts in {"documents": documents, "sources": (sources := sources or {})}.items():
        if not isinstance(texts, Mapping):
            raise InputError(f"`{parameter}` is {type(texts).__name__}. Pass a mapping from names to texts.")
    if duplicates := documents.keys() & sources.keys():
        raise InputError(f"The name {min(duplicates)!r} is in both `documents` and `sources`. Remove it from one.")
    if sources_only and not sources:
        raise InputError("`sources_only` is set, but `sources` is empty. Pass sources, or leave `sources_only` unset.")
    tokenized_documents, tokenized_sources = (
        {name: TokenizedDocument.from_text(text, name) for name, text in texts.items()}
        for texts in (documents, sources)
    )
    tokenized_template = None if template is None else TokenizedDocument.from_text(template, "The template")
    return align_collection(
        tokenized_documents, tokenized_sources, tokenized_template, DEFAULT_SETTINGS, sources_only=sources_only
    )


@limit_native_threads()
def align_collection(
    documents: Documents,
    sources: Documents,
    template: TokenizedDocument | None,
    settings: AlignmentSettings,
    *,
    sources_only: bool = False,
) -> CollectionAlignment:
    """Align `documents` with `sources`, then their remaining words with each other. The `template` is masked."""
    in_template = {name: _match_template(document, template) for name, document in documents.items()}
    tallies = {name: _Tally(documents[name], int((~mask).sum())) for name, mask in in_template.items()}
    tallies |= {name: _Tally(source, len(source)) for name, source in sources.items()}
    without_template = _mask_documents(documents, in_template)
    pairs = _align_pairs(without_template, sources, None, tallies, settings) if documents and sources else []
    if len(documents) > 1 and not sources_only:
        masks = {name: mask | (tallies[name].source_codes > 0) for name, mask in in_template.items()}
        # Text from a source stays in the background: it shows which terms are common in this collection.
        topics = TopicIndex(without_template, settings)
        pairs += _align_pairs(_mask_documents(documents, masks), {}, topics, tallies, settings)
    summaries = [tally.build_summary(name, is_source=name in sources) for name, tally in tallies.items()]
    summaries.sort(key=lambda summary: (summary.is_source, -summary.share))
    pairs.sort(key=lambda pair: -max(pair.share_a, pair.share_b * (not pair.b_is_source)))
    return CollectionAlignment(summaries, pairs)


class _Tally:
    """The label codes of a document's words, over its pairs with sources and its pairs with other documents."""

    def __init__(self, document: TokenizedDocument, counted_word_count: int) -> None:
        self._document, self._total = document, max(1, counted_word_count)
        self.source_codes, self.peer_codes = np.zeros((2, len(document)), np.int8)

    def add_pair(
        self, passages: Iterable[tuple[Span, IntArray]], *, has_source: bool
    ) -> tuple[float, list[MatchedRange]]:
        """Record the spans and label codes of one pair's `passages`. Return its share and its matched ranges."""
        codes, ranges = np.zeros(len(self._document), np.int8), []
        for index, (span, passage_codes) in enumerate(passages):
            words = self._document.find_word_slice(span)
            codes[words] = np.maximum(codes[words], passage_codes)
            starts = np.append(span.start, self._document.start_offsets[words][1:])
            ends = np.append(self._document.end_offsets[words][:-1], span.end)
            for run in find_runs(passage_codes):
                label = LABELS[passage_codes[run.start]]
                ranges.append(MatchedRange(int(starts[run.start]), int(ends[run.stop - 1]), label, index))
        totals = self.source_codes if has_source else self.peer_codes
        np.maximum(totals, codes, out=totals)
        return int(np.count_nonzero(codes)) / self._total, sorted(ranges, key=lambda match: match.start)

    def build_summary(self, name: str, *, is_source: bool) -> DocumentSummary:
        source_shares, peer_shares = (
            {
                label: int((codes == LABELS.index(label)).sum()) / self._total
                for label in ("copied", "reworded", "quoted")
            }
            for codes in (self.source_codes, self.peer_codes)
        )
        share = int(np.count_nonzero(self.source_codes | self.peer_codes)) / self._total
        return DocumentSummary(name, len(self._document), share, is_source, source_shares, peer_shares)


def _mask_documents(documents: Documents, masks: Mapping[str, BoolArray]) -> Documents:
    return {name: document.mask_words(masks[name], seed) for seed, (name, document) in enumerate(documents.items())}


def _align_pairs(
    documents: Documents,
    sources: Documents,
    topics: TopicIndex | None,
    tallies: Mapping[str, _Tally],
    settings: AlignmentSettings,
) -> list[DocumentPairAlignment]:
    """Align `documents` with `sources`, or with each other if there are none, and add the matches to `tallies`."""
    targets = sources or documents

    def label_passages(names: tuple[str, str]) -> list[tuple[Passage, IntArray, IntArray]]:
        a, b = documents[names[0]], targets[names[1]]
        passages = align_passages(a, b, settings)
        if topics and passages:
            background = topics.find_background(*names)
            passages = [
                rare for passage in passages for rare in select_rare_passages(a, b, passage, background, settings)
            ]
            passages.sort(key=lambda passage: (passage.a.start, passage.b.start))
        results = []
        for passage in passages:
            codes_a, codes_b = label_words(a, b, passage, settings, b_is_source=bool(sources))
            if codes_a.any() and codes_b.any():
                results.append((passage, codes_a, codes_b))
        return results

    names_a, names_b = list(documents), list(targets)
    indices = find_candidate_pairs(list(documents.values()), list(sources.values()), settings)
    candidates = [(names_a[row], names_b[column]) for row, column in indices]
    pairs, has_source = [], bool(sources)
    for (a, b), results in zip(candidates, parallel_map(label_passages, candidates, "Aligning documents"), strict=True):
        if results:
            side_a = ((passage.a, codes) for passage, codes, _ in results)
            side_b = ((passage.b, codes) for passage, _, codes in results)
            share_a, matches_a = tallies[a].add_pair(side_a, has_source=has_source)
            share_b, matches_b = tallies[b].add_pair(side_b, has_source=has_source)
            passages = [passage for passage, _, _ in results]
            pairs.append(DocumentPairAlignment(a, b, share_a, share_b, has_source, passages, matches_a, matches_b))
    return pairs


def _match_template(document: TokenizedDocument, template: TokenizedDocument | None) -> BoolArray:
    """Return the mask of the words of `document` that are in an n-gram or a whole sentence of `template`."""
    if template is None:
        return np.zeros(len(document), bool)
    sentences = set(map(tuple, template.get_sentence_words()))
    is_template_sentence = [tuple(words) in sentences for words in document.get_sentence_words()]
    in_ngram = document.match_ngrams(_TEMPLATE_NGRAM_ORDER, slice(None), template, slice(None))
    return in_ngram | np.repeat(is_template_sentence, np.diff(document.sentence_bounds))
