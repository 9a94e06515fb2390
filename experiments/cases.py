"""Tables of pairs with their kinds, such as data/meaning/dev.tsv, and long texts that are made of them."""

import csv
import random
from pathlib import Path
from typing import NamedTuple


class Case(NamedTuple):
    """`changed` is the wording that an explanation should point at, if the table has it."""

    a: str
    b: str
    label: int
    kind: str
    changed: str = ""


def read_cases(path: str | Path) -> list[Case]:
    with Path(path).open(encoding="utf-8", newline="") as file:
        _, *rows = csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
    return [Case(a, b, int(label), *rest) for a, b, label, *rest in rows]


def build_long_texts(cases: list[Case], sentence_count: int, count: int, *, has_change: bool) -> list[tuple[str, str]]:
    """Return `count` pairs of `sentence_count` reworded sentences, one of which changes meaning if `has_change`."""
    rng = random.Random(sentence_count)
    sentences = [case for case in cases if all(text[-1] in '.?!"' for text in case[:2])]
    rewordings, changes = [case for case in sentences if case.label], [case for case in sentences if case.changed]
    pairs = []
    for _ in range(count):
        sample = rng.sample(rewordings, sentence_count)
        if has_change:
            sample[rng.randrange(sentence_count)] = rng.choice(changes)
        pairs.append((" ".join(case.a for case in sample), " ".join(case.b for case in sample)))
    return pairs
