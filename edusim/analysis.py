"""`AnalyzedText`: a text's tokenization, parses and EDUs, shared by every stage of a comparison."""

import contextlib
import functools
import re
from collections.abc import Iterable, Sequence

from edusim.segmenter.model import Segmentation, Segmenter, resolve_segmenter
from edusim.text.document import compute_joined_offsets
from edusim.text.pairs import Text, join_text
from edusim.text.sentences import build_edus, mask_list_markers, split_sentences
from edusim.text.tokenizer import Word, tokenize_words
from edusim.types import EDU

# A string is parsed as Markdown only if it has struck-out text, a closed comment, a code fence or a table.
_MARKDOWN = re.compile(r"(?ms)~~[^~\s][^~]*+~~|\A(?>.*?<!--).*?-->|^ *+(?:```|~~~)|\| *+:?-+:? *+\|")


class SentenceParses:
    """The tree and EDU boundaries of each distinct sentence, shared by the texts of one batch.

    A `segmenter` of None is the bundled one, which is loaded only when a sentence is first parsed.
    """

    def __init__(self, segmenter: Segmenter | None) -> None:
        self._segmenter = segmenter
        self._segmentations: dict[tuple[str, ...], Segmentation] = {}

    def parse_sentences(self, sentences: Iterable[Sequence[Word]]) -> list[Segmentation]:
        """Return the segmentation of each of `sentences`, computing the missing ones in one call."""
        keys = [tuple(word.text for word in words) for words in sentences]
        if missing := [key for key in dict.fromkeys(keys) if key not in self._segmentations]:
            segmentations = resolve_segmenter(self._segmenter).segment_sentences(missing)
            self._segmentations.update(zip(missing, segmentations, strict=True))
        return [self._segmentations[key] for key in keys]


class AnalyzedText:
    """A text's sentences and words, and its trees and EDUs. Each is derived once, on first use."""

    def __init__(self, source: Text, parses: SentenceParses, *, is_markup_parsed: bool = False) -> None:
        self.source, self.text, self.parses = source, join_text(source), parses
        self._is_markup_parsed = is_markup_parsed

    @functools.cached_property
    def content(self) -> str:
        """`text` with list markers, Markdown markup, comments and struck-out text masked by spaces."""
        text = self.text
        if not self._is_markup_parsed and _MARKDOWN.search(text):
            from edusim.io.documents.markdown import mask_markdown

            with contextlib.suppress(RecursionError):  # Markup that is nested too deeply stays unmasked.
                text = mask_markdown(text.lstrip()).rjust(len(text))
        return mask_list_markers(text)

    @functools.cached_property
    def words(self) -> list[Word]:
        return list(tokenize_words(self.text))

    @functools.cached_property
    def sentences(self) -> list[list[Word]]:
        return list(split_sentences(self.text, self.words))

    @functools.cached_property
    def segmentations(self) -> list[Segmentation]:
        return self.parses.parse_sentences(self.sentences)

    @functools.cached_property
    def is_edu_start(self) -> list[bool]:
        """For each of `words`, whether it starts an EDU. The caller's EDUs need no parse."""
        if isinstance(self.source, str):
            return [flag for segmentation in self.segmentations for flag in segmentation.is_edu_start.tolist()]
        edus = zip(compute_joined_offsets(self.source), self.source, strict=True)
        starts = {offset + len(edu) - len(edu.lstrip()) for offset, edu in edus}
        return [word.start in starts for word in self.words]

    @functools.cached_property
    def edus(self) -> list[EDU]:
        if isinstance(self.source, str):
            is_sentence_start = [flag for item in self.segmentations for flag in item.is_sentence_start.tolist()]
        else:
            is_sentence_start = [index == 0 for index in range(len(self.words))]
        return build_edus(self.text, self.words, self.is_edu_start, is_sentence_start)
