"""Edits from classified groups: neighbours are merged, moved blocks are joined, and markup is compared."""

import bisect
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from edusim.revisions.alignment import Group
from edusim.revisions.classification import ClassifiedGroup, describe_group
from edusim.revisions.edits import Edit, EditKind
from edusim.revisions.ordering import find_reparenting_moves, is_order_significant
from edusim.revisions.source_map import SourceMap, find_non_blank_span
from edusim.revisions.word_diff import WordChange, diff_words
from edusim.types import Difference, Span

UNCERTAINTY_MARGIN = 0.2

_LINE_END = re.compile(r"\r\n?")


class EditBuilder:
    """Builds the edits of one pair of versions."""

    def __init__(self, old: SourceMap, new: SourceMap, results: list[ClassifiedGroup], threshold: float) -> None:
        self._old, self._new, self._results, self._threshold = old, new, results, threshold
        self._is_same_format = old.version.document.format == new.version.document.format
        self._pairs = sorted(
            (item for item in results if item.group.old and item.group.new and item.group.move_index is None),
            key=lambda item: item.group.old.start,
        )
        """The two-sided groups that did not move."""
        self._pair_spans = [(old.get_span(group.old), new.get_span(group.new)) for group, *_ in self._pairs]
        self._pair_ends = [[0, *(spans[side].end for spans in self._pair_spans)] for side in (0, 1)]

    def build_edits(self) -> list[Edit]:
        """Return the edits in the order of the new version."""
        old_span, new_span = (find_non_blank_span(side.text) for side in (self._old, self._new))
        if not (old_span and new_span) and (self._old.version.sentences or self._new.version.sentences):
            group = Group(range(len(self._old.version.sentences)), range(len(self._new.version.sentences)))
            kind: EditKind = "added" if new_span else "removed"
            return [replace(self._create_edit(kind, old_span, new_span, 0.0), has_code=self._has_code(group))]
        moves = list(self._join_moves())
        edits = [*self._build_pair_edits(), *map(self._build_edit, moves), *self._build_one_sided_edits(moves)]
        alt_texts = (
            item for item in self._results if item.kind == "cosmetic" and not (item.group.old and item.group.new)
        )
        edits += map(self._build_edit, alt_texts)
        edits += self._build_hidden_edits(edits)

        def get_position(edit: Edit) -> tuple[int, int]:
            if edit.new:
                return edit.new.start, len(self._old.text)
            assert edit.old
            return self._pair_ends[1][self._count_pairs_before(edit.old.start, 0)], edit.old.start

        return sorted(edits, key=get_position)

    def find_paragraph_breaks(self) -> list[tuple[int, int]]:
        """Return the pairs of offsets at which corresponding paragraphs start or end."""
        old, new, breaks = self._old.version, self._new.version, []
        for (group, *_), (old_span, new_span) in zip(self._pairs, self._pair_spans, strict=True):
            if old.is_paragraph_start(group.old.start) and new.is_paragraph_start(group.new.start):
                breaks.append((old_span.start, new_span.start))
            if old.is_paragraph_start(group.old.stop) and new.is_paragraph_start(group.new.stop):
                breaks.append((old_span.end, new_span.end))
        return breaks

    def _build_pair_edits(self) -> Iterator[Edit]:
        """Yield an edit for each edited pair. Cosmetic edits in a section merge, as do changed lines of code."""
        runs: list[list[ClassifiedGroup]] = []
        previous, is_previous_edited = None, False
        for item, (old_span, new_span) in zip(self._pairs, self._pair_spans, strict=True):
            group = item.group
            is_adjacent = bool(
                previous and (previous.old.stop, previous.new.stop) == (group.old.start, group.new.start)
            )
            is_edited = item.kind != "cosmetic" or self._has_cosmetic_edit(group, old_span, new_span, is_adjacent)
            if is_edited and is_previous_edited and is_adjacent and self._can_merge(runs[-1][-1], item):
                runs[-1].append(item)
            elif is_edited:
                runs.append([item])
            previous, is_previous_edited = group, is_edited
        for run in runs:
            spans = ((self._old.get_span(group.old), self._new.get_span(group.new)) for group, *_ in run)
            word_diff = list(itertools.chain.from_iterable(itertools.starmap(diff_words, spans)))
            yield self._build_edit(_join_groups(run, run[0].kind), word_diff)

    def _has_cosmetic_edit(self, group: Group, old_span: Span, new_span: Span, is_adjacent: bool) -> bool:
        """Markup and spacing are compared only within one format: a conversion changes all of them."""
        if not self._is_same_format:
            return self._old.version.get_content(group.old).split() != self._new.version.get_content(group.new).split()
        old_text, new_text = old_span.text, new_span.text
        if is_adjacent and group.old.start not in self._old.hidden and group.new.start not in self._new.hidden:
            old_text = self._old.get_separator(group.old.start) + old_text
            new_text = self._new.get_separator(group.new.start) + new_text
        return not _are_equal_lines(old_text, new_text)

    def _can_merge(self, first: ClassifiedGroup, second: ClassifiedGroup) -> bool:
        before, after = (self._new.version.paragraphs[item.group.new.start] for item in (first, second))
        if first.kind == second.kind == "cosmetic":
            has_hidden_text = second.group.old.start in self._old.hidden or second.group.new.start in self._new.hidden
            return before.headings == after.headings and not has_hidden_text
        return first.kind == second.kind and before is after and after.kind == "code"

    def _join_moves(self) -> Iterator[ClassifiedGroup]:
        """Yield one group for each moved block, with the kind that follows from the edits inside it."""
        blocks: defaultdict[int, list[ClassifiedGroup]] = defaultdict(list)
        for item in self._results:
            if item.group.move_index is not None:
                blocks[item.group.move_index].append(item)
        versions = self._old.version, self._new.version
        reparenting_moves = find_reparenting_moves(*versions, [item.group for item in self._results])
        for move_index, items in blocks.items():
            if not (pairs := [item for item in items if item.group.old and item.group.new]):
                continue
            group, _, probability, differences = _join_groups(
                sorted(pairs, key=lambda item: item.group.old.start), "moved"
            )
            unmatched = [
                item.group._replace(move_index=None)
                for item in items
                if item.kind in ("added", "removed") and _contains_group(group, item.group)
            ]
            exact_differences = [describe_group(*versions, item, "clause") for item in unmatched]
            if move_index in reparenting_moves or is_order_significant(*versions, group):
                exact_differences.append(describe_group(*versions, group, "order"))
            is_changed = exact_differences or any(item.kind == "changed" for item in pairs)
            yield ClassifiedGroup(
                group,
                "changed" if is_changed else "moved",
                0.0 if exact_differences else probability,
                differences + exact_differences,
            )

    def _build_one_sided_edits(self, moves: list[ClassifiedGroup]) -> Iterator[Edit]:
        """Yield one edit for each run of consecutive removed or added sentences outside `moves`."""
        kinds: tuple[EditKind, EditKind] = "removed", "added"
        for side, kind in enumerate(kinds):
            paragraphs = (self._old, self._new)[side].version.paragraphs
            indices = {index for item in self._results if item.kind == kind for index in item.group[:2][side]}
            indices -= {index for move in moves for index in move.group[:2][side]}
            for _, run in itertools.groupby(enumerate(sorted(indices)), key=lambda pair: pair[1] - pair[0]):
                run_indices = [index for _, index in run]
                # Whole sections are an edit apart from the end of the section before them.
                heading = next((index for index in run_indices if paragraphs[index].kind == "heading"), run_indices[0])
                for part in filter(None, (range(run_indices[0], heading), range(heading, run_indices[-1] + 1))):
                    group = Group(range(0), part) if side else Group(part, range(0))
                    yield self._build_edit(ClassifiedGroup(group, kind, 0.0, []))

    def _build_hidden_edits(self, edits: list[Edit]) -> list[Edit]:
        """Return the cosmetic edits of front matter, comments and other text that is not rendered."""
        if not self._is_same_format:
            return []
        gaps: defaultdict[int, tuple[list[Span], list[Span]]] = defaultdict(lambda: ([], []))
        for side, source in enumerate((self._old, self._new)):
            spans = (span for edit in edits if (span := (edit.old, edit.new)[side]))
            covered = [(-1, -1), *sorted((span.start, span.end) for span in spans)]
            for hidden in source.hidden.values():
                if covered[bisect.bisect_left(covered, (hidden.start,)) - 1][1] < hidden.end:
                    gaps[self._count_pairs_before(hidden.start, side)][side].append(hidden)
        return [
            self._create_edit("cosmetic", old_span, new_span, 1.0)
            for old_spans, new_spans in gaps.values()
            for old_span, new_span in itertools.zip_longest(old_spans, new_spans)
            if not (old_span and new_span and _are_equal_lines(old_span.text, new_span.text))
        ]

    def _build_edit(self, item: ClassifiedGroup, word_diff: list[WordChange] | None = None) -> Edit:
        group = item.group
        old_span = self._old.get_span(group.old) if group.old else None
        new_span = self._new.get_span(group.new) if group.new else None
        differences = [
            Difference(kind, a and self._old.map_span(a, kind), b and self._new.map_span(b, kind))
            for kind, a, b in ((entry.kind, entry.a, entry.b) for entry in item.differences)
        ]
        edit = self._create_edit(item.kind, old_span, new_span, item.probability, word_diff)
        is_moved = group.move_index is not None
        return replace(edit, differences=differences, is_moved=is_moved, has_code=self._has_code(group))

    def _has_code(self, group: Group) -> bool:
        sides = (self._old.version, group.old), (self._new.version, group.new)
        return any(version.paragraphs[index].kind == "code" for version, indices in sides for index in indices)

    def _create_edit(
        self,
        kind: EditKind,
        old_span: Span | None,
        new_span: Span | None,
        probability: float,
        word_diff: list[WordChange] | None = None,
    ) -> Edit:
        old_position = old_span or self._find_counterpart_position(new_span, 0)
        new_position = new_span or self._find_counterpart_position(old_span, 1)
        if word_diff is None:
            word_diff = (
                diff_words(old_span, new_span) if old_span and new_span else [WordChange(old_position, new_position)]
            )
        locations = self._old.locate_span(old_position), self._new.locate_span(new_position)
        is_uncertain = 0 < probability < 1 and abs(probability - self._threshold) < UNCERTAINTY_MARGIN
        return Edit(kind, old_span, new_span, probability, [], word_diff, *locations, is_uncertain=is_uncertain)

    def _find_counterpart_position(self, span: Span | None, side: int) -> Span:
        """Return the empty span of version `side` at the position of `span` of the other version."""
        assert span
        offset = self._pair_ends[side][self._count_pairs_before(span.start, 1 - side)]
        return Span("", offset, offset)

    def _count_pairs_before(self, offset: int, side: int) -> int:
        return bisect.bisect_right(self._pair_ends[side], offset) - 1


def _join_groups(items: list[ClassifiedGroup], kind: EditKind) -> ClassifiedGroup:
    first, last = items[0].group, items[-1].group
    group = first._replace(old=range(first.old.start, last.old.stop), new=range(first.new.start, last.new.stop))
    differences = [difference for item in items for difference in item.differences]
    return ClassifiedGroup(group, kind, min(item.probability for item in items), differences)


def _contains_group(outer: Group, inner: Group) -> bool:
    return inner.old.start in outer.old if inner.old else inner.new.start in outer.new


def _are_equal_lines(old_text: str, new_text: str) -> bool:
    return old_text == new_text or _LINE_END.sub("\n", old_text) == _LINE_END.sub("\n", new_text)
