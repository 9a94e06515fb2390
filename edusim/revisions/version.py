"""One version of a document, divided into the sentences that `diff` aligns."""

import bisect
import functools
import re
from collections import Counter
from collections.abc import Iterator, Set
from dataclasses import replace

from edusim.alignment.sentences import Sentence, build_sentences, compute_stems
from edusim.analysis import AnalyzedText, SentenceParses
from edusim.io.documents.blocks import Block
from edusim.io.documents.reader import ParsedDocument
from edusim.io.documents.rendering import render_blocks
from edusim.io.text import collapse_whitespace
from edusim.revisions.numbering import Label
from edusim.revisions.outline import Paragraph, build_outline
from edusim.text.normalization import compute_equality_key
from edusim.text.tokenizer import tokenize_words

_IMAGE_PLACEHOLDER = "▣"
_MAX_ROW_CHARACTERS = 700
_CODE_LINE = re.compile(r"[^\n]*\S")
_QUOTES = str.maketrans("‘’“”„", '\'\'"""', "`")
# Emphasis in plain text, and spacing that wrapping or tokenisation adds.
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3})(\w[^*]*(?<=\S))\1(?![\w*])")
_SPACING = re.compile(r" (?:(?<=\w- )(?=\w)|(?<=[(\[] )|(?=[)\]])|(?=[.,;:!?](?: |$)))")


class Version:
    """Offsets refer to `rendered.text`, and sentence indices to `sentences`.

    A sentence is a sentence of prose, a line of code, a table row, or a paragraph that both versions have.
    """

    def __init__(self, document: ParsedDocument, *, has_inline_markup: bool) -> None:
        """`has_inline_markup` keeps backticks and images, for use when both formats have them."""
        self.document = document
        blocks = map(_mark_images, document.blocks) if has_inline_markup else document.blocks
        self.rendered = render_blocks(blocks, has_backticks=has_inline_markup, has_cell_separators=True)
        self.outline = build_outline(self.rendered, is_plain_text=document.format == "text")
        self.notes = {note for run in self.rendered.runs for note in run.notes}
        self.sentences: list[Sentence] = []
        self.paragraphs: list[Paragraph] = []
        """The paragraph of each sentence."""

    @functools.cached_property
    def paragraph_keys(self) -> list[str]:
        return [collapse_whitespace(self.rendered.text[item.start : item.end]) for item in self.outline.paragraphs]

    def split_paragraphs(self, shared_keys: Set[str]) -> None:
        """Fill `sentences`. A paragraph whose key is in `shared_keys` is not analysed, which saves most of the time."""
        for paragraph, key in zip(self.outline.paragraphs, self.paragraph_keys, strict=True):
            if key in shared_keys:
                sentences = [Sentence(0, 0, paragraph.end - paragraph.start, key, frozenset())]
            else:
                sentences = list(self._split_paragraph(paragraph))
            for _, start, end, sentence_key, stems in sentences:
                if sentence_key:
                    bounds = paragraph.start + start, paragraph.start + end
                    self.sentences.append(Sentence(len(self.sentences), *bounds, sentence_key, stems))
                    self.paragraphs.append(paragraph)

    def get_bounds(self, indices: range) -> tuple[int, int]:
        return self.sentences[indices[0]].start, self.sentences[indices[-1]].end

    def get_text(self, indices: range) -> str:
        return self.rendered.text[slice(*self.get_bounds(indices))]

    def get_content(self, indices: range) -> str:
        """Return the text of the sentences at `indices`, with spaces for its labels and markers."""
        return self.outline.content[slice(*self.get_bounds(indices))]

    def get_labels(self, indices: range) -> list[Label]:
        labels = self._sorted_labels
        first, last = (bisect.bisect_left(labels, (offset,)) for offset in self.get_bounds(indices))
        return labels[first:last]

    def is_paragraph_start(self, index: int) -> bool:
        """Return whether a paragraph break precedes sentence `index`. The end of the document is one."""
        return index in (0, len(self.sentences)) or self.paragraphs[index] is not self.paragraphs[index - 1]

    def get_notes(self, indices: range) -> set[str]:
        """Return the text of each footnote whose marker is in the sentences at `indices`."""
        runs = self.rendered.get_excerpt(*self.get_bounds(indices)).runs if self.notes else []
        return {note for run in runs for note in run.notes}

    def is_code(self, indices: range) -> bool:
        return all(self.paragraphs[index].kind == "code" for index in indices)

    @functools.cached_property
    def _sorted_labels(self) -> list[Label]:
        return sorted(self.outline.labels.values())

    def _split_paragraph(self, paragraph: Paragraph) -> Iterator[Sentence]:
        """Yield the sentences of `paragraph`, with offsets relative to its start."""
        text, content = (item[paragraph.start : paragraph.end] for item in (self.rendered.text, self.outline.content))
        if paragraph.kind == "code":
            for line in _CODE_LINE.finditer(text):
                key = compute_cosmetic_key(line[0]) or line[0]
                yield Sentence(0, *line.span(), key, compute_stems(tokenize_words(key)))
        elif paragraph.kind == "cell" and len(text) <= _MAX_ROW_CHARACTERS:
            key = compute_cosmetic_key(content)
            yield Sentence(0, 0, len(text), key, compute_stems(tokenize_words(key)))
        else:
            analysis = AnalyzedText(content if paragraph.kind == "cell" else text, SentenceParses(None))
            analysis.content = content  # Its labels were found in the whole document.
            for sentence in build_sentences(analysis):
                yield sentence._replace(normalized_text=_strip_typography(sentence.normalized_text))


def create_versions(old: ParsedDocument, new: ParsedDocument) -> tuple[Version, Version]:
    """Return both documents divided into sentences."""
    has_inline_markup = {old.format, new.format} <= {"markdown", "html"}
    old_version, new_version = (Version(item, has_inline_markup=has_inline_markup) for item in (old, new))
    old_counts, new_counts = Counter(old_version.paragraph_keys), Counter(new_version.paragraph_keys)
    shared_keys = {key for key, count in old_counts.items() if new_counts[key] == count}
    old_version.split_paragraphs(shared_keys)
    new_version.split_paragraphs(shared_keys)
    return old_version, new_version


def compute_cosmetic_key(text: str, counterpart: str = "") -> str:
    """Return a string that is equal for texts that differ only in spacing, typography or inline markup."""
    return _strip_typography(compute_equality_key(text, counterpart))


def _strip_typography(key: str) -> str:
    key = key.replace("``", '"').replace("''", '"') if "''" in key else key  # ``This'' is a TeX quotation.
    key = collapse_whitespace(key.translate(_QUOTES))
    return _SPACING.sub("", _EMPHASIS.sub(r"\2", key) if "*" in key else key)


def _mark_images(block: Block) -> Block:
    """Give each image without alt text a character, so that it belongs to a sentence."""
    if all(run.text for run in block.runs):
        return block
    return replace(block, runs=tuple(run._replace(text=run.text or _IMAGE_PLACEHOLDER) for run in block.runs))
