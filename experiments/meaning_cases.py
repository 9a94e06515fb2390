"""The `meaning` model by kind of pair, its first difference, and long texts: `meaning_cases.py CASES.tsv`."""

import sys
from collections import Counter

import numpy as np
from cases import Case, build_long_texts, read_cases
from tables import print_table

import edusim

_MAX_EXTRA_CHARACTERS = 30
_TEXT_COUNT = 100


def is_change_located(case: Case, comparison: edusim.Comparison) -> bool:
    """Return whether the first difference overlaps the changed wording, and is not much longer."""
    if not comparison.differences:
        return False
    difference = comparison.differences[0]
    text, span = (case.a, difference.a) if case.kind == "dropped_clause" else (case.b, difference.b)
    starts = (start for start in range(len(text)) if text.startswith(case.changed, start))
    return (
        span is not None
        and len(span.text) <= len(case.changed) + _MAX_EXTRA_CHARACTERS
        and any(start < span.end and span.start < start + len(case.changed) for start in starts)
    )


def build_row(name: str, results: list[tuple[Case, edusim.Comparison]]) -> list[object]:
    is_located = [is_change_located(*result) for result in results if result[0].changed]
    kinds = Counter(
        comparison.differences[0].kind for case, comparison in results if case.changed and comparison.differences
    )
    return [
        name,
        len(results),
        float(np.mean([comparison.is_paraphrase == case.label for case, comparison in results])),
        float(np.mean(is_located)) if is_located else "",
        ", ".join(f"{kind} {count}" for kind, count in kinds.most_common(2 * (name != "all"))),
    ]


def main(path: str) -> None:
    cases, model = read_cases(path), edusim.load("meaning")
    results = list(zip(cases, model.compare_all(case[:2] for case in cases), strict=True))
    groups = {kind: [result for result in results if result[0].kind == kind] for kind in (case.kind for case in cases)}
    header = ["kind", "pairs", "right", "first difference on the change", "mostly called"]
    print_table(header, (build_row(*group) for group in (groups | {"all": results}).items()))

    def compute_accuracy(sentence_count: int, has_change: bool) -> float:
        return float(
            np.mean(
                model.predict(build_long_texts(cases, sentence_count, _TEXT_COUNT, has_change=has_change)) != has_change
            )
        )

    rows = (
        [sentence_count, compute_accuracy(sentence_count, False), compute_accuracy(sentence_count, True)]
        for sentence_count in (5, 10, 20, 60)
    )
    print_table(["sentences", "faithful: yes", "one change: no"], rows)


if __name__ == "__main__":
    main(sys.argv[1])
