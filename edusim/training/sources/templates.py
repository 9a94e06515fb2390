"""Pairs from the model-written templates in data/meaning/. data/README.md has their two notations."""

import itertools
import random
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from edusim.storage.model_directory import BUNDLED_DIRECTORY
from edusim.training.sources.examples import (
    AGREES,
    DIFFERS,
    UNKNOWN,
    Example,
    create_changed_pair,
    create_equivalent_pair,
    is_held_out,
)

DATA_DIRECTORY = BUNDLED_DIRECTORY.parents[1] / "data" / "meaning"

_SLOT = re.compile(r"\{([^{}]*)\}")
_DRAW_COUNT = 100
_HELD_OUT_FRACTION = 0.08
_MAX_CHANGES_PER_FAMILY = 6


def read_term_templates() -> list[str]:
    """Return the templates of labels, product names and terms, which are the lines of the files in terms/."""
    paths = sorted((DATA_DIRECTORY / "terms").glob("*.txt"))
    return [line.strip() for path in paths for line in path.read_text("utf-8").splitlines() if line.strip()]


def generate_template_pairs(templates: Iterable[str], rng: random.Random) -> Iterator[Example]:
    """Yield distinct pairs of fillings of each of `templates`. A negative pair differs in exactly one slot."""
    for template in templates:
        # Fixed text is a slot of one group with one alternative.
        slots = [
            [group.split("=") for group in segment.split("|")] if index % 2 else [[segment]]
            for index, segment in enumerate(_SLOT.split(template))
        ]
        held_out = is_held_out(template, _HELD_OUT_FRACTION)
        contrasts = [index for index, groups in enumerate(slots) if len(groups) > 1]
        examples = {}
        for draw in range(_DRAW_COUNT):
            changed_index = rng.choice(contrasts) if contrasts and draw % 5 == 0 else None
            segments = [_draw_alternatives(groups, index == changed_index, rng) for index, groups in enumerate(slots)]
            (text_a, marks_a), (text_b, marks_b) = (
                _join_and_mark(side, changed_index) for side in zip(*segments, strict=True)
            )
            if text_a and text_b and text_a != text_b:
                meaning = float(changed_index is None)
                examples[frozenset((text_a, text_b))] = Example(
                    text_a, text_b, meaning, marks_a=marks_a, marks_b=marks_b, held_out=held_out
                )
        yield from examples.values()


def _draw_alternatives(groups: list[list[str]], is_changed: bool, rng: random.Random) -> tuple[str, str]:
    group_a, group_b = rng.sample(groups, 2) if is_changed else [rng.choice(groups)] * 2
    return rng.choice(group_a), rng.choice(group_b)


def _join_and_mark(segments: tuple[str, ...], changed_index: int | None) -> tuple[str, str]:
    """Return the text of `segments`, and marks in which the words of segment `changed_index` differ."""
    text = "".join(segments)
    is_changed = [index == changed_index for index, segment in enumerate(segments) for _ in segment]
    words = re.finditer(r"\S+", text)
    marks = "".join(DIFFERS if any(is_changed[word.start() : word.end()]) else AGREES for word in words)
    return " ".join(text.split()), marks


class Family(NamedTuple):
    """Equivalent templates (`lines`), and sentences on the same topic with other meanings (`neighbors`)."""

    lines: list[str]
    neighbors: list[str]

    def generate_rewordings(self, rng: random.Random) -> Iterator[Example]:
        """Yield an equivalent pair for every two lines, and for two fillings of one line, drawn by `rng`."""
        self_pairs = [(line, line) for line in rng.sample(self.lines, 2)]
        for lines in [*itertools.combinations(self.lines, 2), *self_pairs, rng.sample(self.lines, 2)]:
            text_a, text_b = (_fill_slots(line, rng)[0] for line in lines)
            if text_a != text_b:
                yield create_equivalent_pair(text_a, text_b)

    def generate_changes(self, rng: random.Random) -> Iterator[Example]:
        """Yield pairs that differ in one slot drawn by `rng`, with sides from the same line or from two."""
        changes = [
            (line, (slot, choice[1:]))
            for line in self.lines
            for slot, choices in enumerate(_SLOT.findall(line))
            for choice in choices.split("|")
            if choice.startswith("!")
        ]
        for line, change in rng.sample(changes, min(_MAX_CHANGES_PER_FAMILY, len(changes))):
            unchanged, changed = _fill_slots(line, rng, change)
            source = rng.choice(self.lines)
            text = unchanged if source == line and rng.random() < 0.6 else _fill_slots(source, rng)[0]
            if changed not in (text, unchanged):
                yield create_changed_pair(text, unchanged, changed)

    def generate_examples(self, rng: random.Random) -> Iterator[Example]:
        """Yield the rewordings, the changes and a pair for each neighbor, drawn by `rng`."""
        yield from self.generate_rewordings(rng)
        yield from self.generate_changes(rng)
        for neighbor in self.neighbors:
            text, _ = _fill_slots(rng.choice(self.lines), rng)
            marks_a, marks_b = UNKNOWN * len(text.split()), UNKNOWN * len(neighbor.split())
            yield Example(text, neighbor, meaning=0.0, reuse=0.0, directions=0, marks_a=marks_a, marks_b=marks_b)


def read_families(directory: Path) -> list[Family]:
    """Parse the families in the text files of `directory`."""
    blocks = (
        block.split("\n")
        for file in sorted(directory.glob("*.txt"))
        for block in re.split(r"\n{2,}", file.read_text("utf-8").strip())
    )
    return [
        Family([line for line in lines if line[0] != "~"], [line[2:] for line in lines if line[0] == "~"])
        for lines in blocks
    ]


def _fill_slots(line: str, rng: random.Random, change: tuple[int, str] | None = None) -> tuple[str, str]:
    """Return `line` with meaning-preserving choices, and that text with `change` (slot index, choice)."""
    segments = _SLOT.split(line)
    choices = ([choice for choice in slot.split("|") if choice[:1] != "!"] for slot in segments[1::2])
    segments[1::2] = map(rng.choice, choices)
    unchanged = _join_segments(segments)
    if change:
        segments[2 * change[0] + 1] = change[1]
    return unchanged, _join_segments(segments)


def _join_segments(segments: list[str]) -> str:
    return re.sub(r" (?=[,.?!;](?: |$))", "", " ".join("".join(segments).split()))
