"""Training pairs, their word marks, and the Parquet table that holds the pairs of one source."""

import difflib
import hashlib
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from edusim.storage.files import atomic_write

AGREES, UNKNOWN, DIFFERS = "0", "1", "2"
HELD_OUT_FRACTION = 1 / 32
PROJECT_HELD_OUT_FRACTION = 0.1
"""The fraction of PAN and of the generator's inputs that is held out."""

_MIN_CLAUSE_WORDS = 3
_STEM_LENGTH = 5


class Example(NamedTuple):
    """A pair with its source's labels, each None if unknown. `forward` is "`text_a` entails `text_b`".

    `directions` is 1 for evidence and a claim, which are never swapped, and 0 if the labels need no teacher.
    `marks_a` and `marks_b` are empty, or have one of AGREES, UNKNOWN and DIFFERS for each word between
    spaces. A `held_out` pair is withheld from the encoder, so that a classifier can be fitted on the
    encoder's outputs for it.
    """

    text_a: str
    text_b: str
    meaning: float | None = None
    reuse: float | None = None
    contradiction: float | None = None
    forward: float | None = None
    backward: float | None = None
    directions: int = 2
    marks_a: str = ""
    marks_b: str = ""
    held_out: bool = False


def read_examples(path: Path) -> list[Example]:
    """Read the Parquet table at `path`."""
    columns = pq.read_table(path, columns=list(Example._fields)).columns
    return list(map(Example._make, zip(*(column.to_pylist() for column in columns), strict=True)))


def write_examples(examples: Iterable[Example], path: Path) -> None:
    """Write `examples` atomically to `path` as a Parquet table."""
    rows = list(examples)
    table = pa.table({name: [row[index] for row in rows] for index, name in enumerate(Example._fields)})
    with atomic_write(path) as file:
        pq.write_table(table, file, compression="zstd")


def is_held_out(document: str, fraction: float = HELD_OUT_FRACTION) -> bool:
    """Return whether the hash of the identifier `document` is in the held-out `fraction`."""
    return hashlib.sha256(document.encode()).digest()[0] < 256 * fraction


def create_equivalent_pair(text_a: str, text_b: str, held_out: bool = False) -> Example:
    """Return a pair of `text_a` and `text_b` that is known to be equivalent, so that all words agree."""
    marks_a, marks_b = AGREES * len(text_a.split()), AGREES * len(text_b.split())
    return Example(text_a, text_b, 1.0, 1.0, 0.0, 1.0, 1.0, 0, marks_a, marks_b, held_out)


def create_changed_pair(text: str, paraphrase: str, changed: str) -> Example:
    """Return a pair of `text` and `changed`, which is a `paraphrase` of `text` with one change of meaning."""
    marks_a, marks_b = mark_edits(paraphrase, changed)
    if text != paraphrase:
        marks_a = _project_marks(marks_a, paraphrase, text)
    return Example(text, changed, meaning=0.0, reuse=1.0, directions=0, marks_a=marks_a, marks_b=marks_b)


def mark_edits(old: str, new: str) -> tuple[str, str]:
    """Return the marks of `old` and `new`, in which the edited words differ.

    A short insertion or deletion also marks the next word, so that both texts have a mark for it.
    """
    words = _normalize_words(old), _normalize_words(new)
    marks = [AGREES] * len(words[0]), [AGREES] * len(words[1])
    for operation, *bounds in difflib.SequenceMatcher(None, *words, autojunk=False).get_opcodes():
        if operation != "equal":
            spans = range(*bounds[:2]), range(*bounds[2:])
            marks_next_word = operation != "replace" and max(map(len, spans)) < _MIN_CLAUSE_WORDS
            for side, span in zip(marks, spans, strict=True):
                for index in range(span.start, min(span.stop + marks_next_word, len(side))):
                    side[index] = DIFFERS
    return "".join(marks[0]), "".join(marks[1])


def _project_marks(marks: str, source: str, target: str) -> str:
    """Give each word of `target` the mark of its stem in `source`, or UNKNOWN if that has no single mark."""
    marks_by_stem: dict[str, str] = {}
    for word, mark in zip(_normalize_words(source), marks, strict=True):
        stem = word[:_STEM_LENGTH]
        marks_by_stem[stem] = mark if marks_by_stem.get(stem, mark) == mark else UNKNOWN
    default = UNKNOWN if DIFFERS in marks else AGREES
    return "".join(marks_by_stem.get(word[:_STEM_LENGTH], default) for word in _normalize_words(target))


def _normalize_words(text: str) -> list[str]:
    return [re.sub(r"^[^\w$€£<>]+|[^\w%<>]+$", "", word) for word in text.lower().split()]
