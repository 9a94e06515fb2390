"""EDU alignment: greedy best-first matching by METEOR."""

from collections.abc import Sequence

import numpy as np

from edusim.metrics import METRICS
from edusim.text.normalization import are_equal_texts, normalize_text
from edusim.text.tokenizer import normalize_word, tokenize_words
from edusim.text.tokens import Tokens
from edusim.types import EDU, Difference, FloatArray, Link, Span

# About the score of two four-word clauses that share one word.
_MIN_LINK_SCORE = 0.12


def align_edus(a: Sequence[EDU], b: Sequence[EDU], *, link_unmatched: bool = False) -> list[Link]:
    """Link the EDUs of `a` and `b`, in the order of `a`. An unmatched EDU of `b` follows its predecessor.

    The best matches are linked first, one to one. A remaining EDU may then share a counterpart. With
    `link_unmatched`, for texts that are known to agree, EDUs without lexical overlap are linked in order.
    """
    if not a or not b:
        return [Link(edu, None, 0.0) for edu in a] + [Link(None, edu, 0.0) for edu in b]
    if len(a) == len(b) and all(are_equal_texts(edu_a.text, edu_b.text) for edu_a, edu_b in zip(a, b, strict=True)):
        return [Link(edu_a, edu_b, 1.0) for edu_a, edu_b in zip(a, b, strict=True)]
    scores = _compute_scores(a, b)
    rows, columns = np.nonzero(scores >= _MIN_LINK_SCORE)
    distances = np.abs(rows / len(a) - columns / len(b))  # Breaks ties by relative position.
    order = np.lexsort((distances, -scores[rows, columns]))
    cells = list(zip(rows[order].tolist(), columns[order].tolist(), strict=True))
    linked_cells: list[tuple[int, int]] = []
    row_by_column: dict[int, int] = {}
    linked_rows, exact_rows, exact_columns = set[int](), set[int](), set[int]()
    for max_linked in (0, 1):
        for row, column in cells:
            has_exact_match = row in exact_rows or column in exact_columns
            if (row in linked_rows) + (column in row_by_column) <= max_linked and not has_exact_match:
                if scores[row, column] == 1:
                    exact_rows.add(row)
                    exact_columns.add(column)
                linked_cells.append((row, column))
                linked_rows.add(row)
                row_by_column[column] = max(row, row_by_column.get(column, row))

    if link_unmatched:
        unmatched = sorted(set(range(len(a))) - linked_rows), sorted(set(range(len(b))) - set(row_by_column))
        for row, column in zip(*unmatched, strict=False):
            linked_cells.append((row, column))
            linked_rows.add(row)
            row_by_column[column] = row

    links = {(row, column): Link(a[row], b[column], float(scores[row, column])) for row, column in linked_cells}
    links |= {(row, -1): Link(edu, None, 0.0) for row, edu in enumerate(a) if row not in linked_rows}
    row = -1
    for column, edu in enumerate(b):
        row = row_by_column.get(column, row)
        if column not in row_by_column:
            links[row, column] = Link(None, edu, 0.0)
    return [links[cell] for cell in sorted(links)]


def find_edu_differences(alignment: Sequence[Link]) -> list[Difference]:
    """Return the links whose words differ as differences, by descending number of unmatched words."""

    def count_unmatched_words(link: Link) -> float:
        return (1 - link.score) * sum(len(_extract_words(edu)) for edu in (link.a, link.b) if edu)

    links = sorted(
        (link for link in alignment if not (link.a and link.b) or _extract_words(link.a) != _extract_words(link.b)),
        key=count_unmatched_words,
        reverse=True,
    )
    return [Difference("wording" if link.a and link.b else "clause", link.a, link.b) for link in links]


def _compute_scores(a: Sequence[EDU], b: Sequence[EDU]) -> FloatArray:
    """Return the METEOR of each EDU of `a` and each of `b`, averaged over both directions."""
    tokens = Tokens.from_units(map(_extract_words, [*a, *b]))
    rows, columns = np.indices((len(a), len(b))).reshape(2, -1)
    units = tokens, np.append(rows, columns + len(a)), np.append(columns + len(a), rows)
    meteor = METRICS["meteor"]
    return meteor.as_similarity(meteor.scores(*units), *units).reshape(2, len(a), len(b)).mean(0)


def _extract_words(edu: Span) -> list[str]:
    """Return the normalized words of `edu` without punctuation, or its punctuation if it has no words."""
    words = [normalize_word(word.text) for word in tokenize_words(normalize_text(edu.text))]
    return [word for word in words if word.strip(".,;:!?'\"()")] or words
