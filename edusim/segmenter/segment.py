"""`segment` and `best_segmentations`: from texts to EDUs with offsets."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from numbers import Integral
from typing import Any, overload

from edusim import progress
from edusim.errors import InputError
from edusim.segmenter.model import Segmenter, resolve_segmenter
from edusim.storage.model_directory import ModelNameOrPath
from edusim.text.document import AnnotatedDocument
from edusim.text.sentences import MAX_SENTENCE_WORDS, build_edus
from edusim.types import EDU, Candidate
from edusim.validation import to_list, to_text_list

type Model = Segmenter | ModelNameOrPath | None
type _Texts = Iterable[str | Sequence[str]]

MAX_CANDIDATES = 1000
_SENTENCE_BATCH_SIZE = 512


class EDUList[Item](list[Item]):
    """The list that `segment` returns, of EDUs or of one `EDUList` for each text. A notebook displays it as HTML.

    Example:
        >>> edus = segment("She left because it rained.")
        >>> len(edus), edus.to_html().startswith("<!doctype html>")
        (2, True)
    """

    def to_html(self) -> str:
        """Return a self-contained HTML page, with a row for each sentence and a box for each EDU."""
        from edusim.reports.segments import render_segments_page

        return "".join(render_segments_page(self._list_documents()))

    def _repr_html_(self) -> str:
        from edusim.reports.segments import render_segments_fragment

        return render_segments_fragment(self._list_documents())

    def _list_documents(self) -> list[tuple[str, Any]]:
        """Return a heading and the EDUs of each text."""
        is_batch = bool(self) and isinstance(self[0], list)
        return [(f"text[{index}]", edus) for index, edus in enumerate(self)] if is_batch else [("", self)]


@overload
def segment(text: str, model: Model = None, *, lines: bool = False) -> EDUList[EDU]: ...  # type: ignore[overload-overlap]
@overload
def segment(text: _Texts, model: Model = None, *, lines: bool = False) -> EDUList[EDUList[EDU]]: ...
def segment(text: Any, model: Model = None, *, lines: bool = False) -> EDUList[Any]:
    """Split a text, or each text of a list, into elementary discourse units (EDUs).

    Args:
        text: A string, or a list whose items are strings or token lists. A token list is one sentence, and its
            offsets refer to the tokens joined by single spaces.
        model: A `Segmenter` or the path of a saved one. The default is the bundled segmenter.
        lines: Whether each line is one sentence.

    Returns:
        The EDUs of a string in document order, or one such list for each item of a list. A notebook displays
        the list as HTML.

    Raises:
        InputError: An item is not a string or a list of non-blank strings.
        ModelError: `model` cannot be loaded.

    Example:
        >>> [edu.text for edu in segment("She left because it rained.")]
        ['She left', 'because it rained.']
    """
    if isinstance(text, bytes) or not isinstance(text, Iterable):
        raise InputError(f"text is {type(text).__name__}, not str. Pass a string or a list of strings.")
    items = [text] if isinstance(text, str) else to_list("text", text)
    documents = [_build_document(f"text[{index}]", item, lines) for index, item in enumerate(items)]
    edu_lists = EDUList(map(EDUList, segment_documents(documents, resolve_segmenter(model), "Segmenting")))
    return edu_lists[0] if isinstance(text, str) else edu_lists


def best_segmentations(sentence: str | Sequence[str], n: int = 5, model: Model = None) -> list[Candidate]:
    """Return the `n` best segmentations of one sentence.

    Args:
        sentence: A string or a list of tokens.
        n: The maximum number of segmentations, from 1 to 1,000.
        model: A `Segmenter` or the path of a saved one. The default is the bundled segmenter.

    Returns:
        The candidates in descending order of score. A short sentence has fewer than `n`, and a blank one has none.

    Raises:
        InputError: `n` is out of range, or `sentence` has the wrong type or more than 1,000 words.
        ModelError: `model` cannot be loaded.

    Example:
        >>> [edu.text for edu in best_segmentations("She left because it rained.", 2)[0].edus]
        ['She left', 'because it rained.']
    """
    if not isinstance(n, Integral) or not 1 <= n <= MAX_CANDIDATES:
        raise InputError(f"n is {n!r}, which is not a valid count. Pass an integer from 1 to {MAX_CANDIDATES:,}.")
    document = _build_document("sentence", sentence, lines=False)
    if not (words := list(itertools.islice(document.iter_words(), MAX_SENTENCE_WORDS + 1))):
        return []
    if len(words) > MAX_SENTENCE_WORDS:
        raise InputError(f"sentence exceeds the limit of {MAX_SENTENCE_WORDS:,} words. Pass one sentence per call.")
    paths, scores = resolve_segmenter(model).rank_segmentations([word.text for word in words], n)
    is_sentence_start = [index == 0 for index in range(len(words))]
    edu_lists = (build_edus(document.text, words, path, is_sentence_start) for path in paths)
    return list(map(Candidate, edu_lists, scores.tolist(), strict=True))


def segment_documents(
    documents: Sequence[AnnotatedDocument], segmenter: Segmenter, task: str
) -> Iterator[Iterator[EDU]]:
    """Yield a lazy iterator over each document's EDUs, and report progress under the name `task`.

    Each iterator must be exhausted before the next one is requested.
    """
    groups = itertools.groupby(_iter_indexed_edus(documents, segmenter, task), key=lambda item: item[0])
    for document in documents:
        yield ((edu for _, edu in next(groups)[1]) if document.text and not document.text.isspace() else iter([]))


def _iter_indexed_edus(
    documents: Sequence[AnnotatedDocument], segmenter: Segmenter, task: str
) -> Iterator[tuple[int, EDU]]:
    """Yield each EDU with the index of its document, holding one batch of sentences in memory at a time."""
    offsets = [0, *itertools.accumulate(len(document.text) for document in documents)]
    sentences = ((index, words) for index, document in enumerate(documents) for words in document.iter_sentences())
    last_sentence_indices = [-1] * len(documents)
    for batch in itertools.batched(sentences, _SENTENCE_BATCH_SIZE, strict=False):
        results = segmenter.segment_sentences([[word.text for word in words] for _, words in batch])
        for (index, words), result in zip(batch, results, strict=True):
            text, starts = documents[index].text, documents[index].sentence_starts
            is_start = result.is_sentence_start.tolist() if starts is None else [word.start in starts for word in words]
            edus = build_edus(text, words, result.is_edu_start.tolist(), is_start, last_sentence_indices[index])
            last_sentence_indices[index] = edus[-1].sentence
            yield from ((index, edu) for edu in edus)
        progress.report_progress(task, offsets[index] + words[-1].end, offsets[-1])
    progress.report_progress(task, offsets[-1], offsets[-1])


def _build_document(name: str, value: Any, lines: bool) -> AnnotatedDocument:
    """Convert `value`, a string or a token list, to a document. `name` identifies it in error messages."""
    if isinstance(value, str):
        return AnnotatedDocument.from_lines(value) if lines else AnnotatedDocument(value)
    if isinstance(value, bytes) or not isinstance(value, Iterable):
        raise InputError(f"{name} is {type(value).__name__}, not str. Pass a string or a list of tokens.")
    if "" in (tokens := [token.strip() for token in to_text_list(name, value)]):
        raise InputError(f"{name}[{tokens.index('')}] is blank, but a token must have text. Remove it from the list.")
    return AnnotatedDocument.from_words(tokens, is_sentence_start=[True])
