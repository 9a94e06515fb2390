"""The HTML page and the notebook view of segmented text."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

from edusim.reports.html import render_fragment, render_page
from edusim.types import EDU

MAX_NOTEBOOK_EDUS = 1000  # A notebook stores each output, and slows down on a large one.


def render_segments_page(documents: Iterable[tuple[str, Iterable[EDU]]]) -> Iterator[str]:
    """Yield the chunks of a page for `documents`, each a heading and its EDUs. The iterables are consumed lazily."""
    sections = ((heading, _group_sentences(edus)) for heading, edus in documents)
    return render_page("segments", sections=sections, omitted_count=0)


def render_segments_fragment(documents: Sequence[tuple[str, Sequence[EDU]]]) -> str:
    """Return a notebook view of the first `MAX_NOTEBOOK_EDUS` EDUs of `documents`, with a count of the others."""
    sections, shown_count = [], 0
    for heading, edus in documents[:MAX_NOTEBOOK_EDUS]:
        if shown_count < MAX_NOTEBOOK_EDUS:
            sections.append((heading, _group_sentences(shown := edus[: MAX_NOTEBOOK_EDUS - shown_count])))
            shown_count += len(shown)
    omitted_count = sum(len(edus) for _, edus in documents) - shown_count
    return render_fragment("segments", sections=sections, omitted_count=omitted_count)


def _group_sentences(edus: Iterable[EDU]) -> Iterator[Iterable[EDU]]:
    return (sentence for _, sentence in itertools.groupby(edus, lambda edu: edu.sentence))
