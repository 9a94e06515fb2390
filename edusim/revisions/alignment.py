"""The alignment of two versions: equal text first, then moved blocks, then the edited sentences between."""

import bisect
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from edusim.alignment.sentences import align_around_anchors, compute_stem_weights, find_anchors, find_longest_chain
from edusim.revisions.version import Version, compute_cosmetic_key
from edusim.revisions.word_diff import count_common_words

type Anchor = tuple[int, int]
"""The indices of an old and a new sentence that match."""

_HEADING_WEIGHT = 8
_CHARACTERS_PER_WEIGHT = 100
_MAX_MOVE_GAP = 3  # Unmatched sentences between two anchors of one moved block.
_MAX_SHORT_WORDS = 3
_MIN_SIMILARITY, _MIN_CONTAINMENT = 0.5, 0.7


class Group(NamedTuple):
    """Sentence indices that correspond. One range is empty for an addition or a removal.

    `move_index` identifies the moved block that contains the group. `is_equal` means the same words.
    """

    old: range
    new: range
    move_index: int | None = None
    is_equal: bool = False


def align_versions(old: Version, new: Version) -> list[Group]:
    """Return groups that contain each sentence of `old` and of `new` once."""
    equal_groups = _match_equal_text(old, new)
    gaps = [gap for gap in _find_gaps(equal_groups, _span_document(old, new)) if gap.old or gap.new]
    old_gaps = {index: gap for gap in gaps for index in gap.old}
    new_gaps = {index: gap for gap in gaps for index in gap.new}
    gap_anchors: dict[Group, list[Anchor]] = {gap: [] for gap in gaps}
    moved_anchors = []
    for old_index, new_index in _find_anchors(old, new, list(old_gaps), list(new_gaps)):
        gap = old_gaps[old_index]
        if gap is new_gaps[new_index]:
            gap_anchors[gap].append((old_index, new_index))
        elif not _is_edited_in_place(old, new, gap, old_index):
            moved_anchors.append((old_index, new_index))
    chains = {gap: _find_max_weight_chain(old, anchors) for gap, anchors in gap_anchors.items()}
    moved_anchors += [anchor for gap in gaps for anchor in set(gap_anchors[gap]) - set(chains[gap])]
    anchors = [*moved_anchors, *itertools.chain.from_iterable(chains.values())]
    old_free = old_gaps.keys() - {old_index for old_index, _ in anchors}
    new_free = new_gaps.keys() - {new_index for _, new_index in anchors}
    for old_index, new_index in _match_repeated_paragraphs(old, new, gaps, old_free, new_free):
        if not _is_edited_in_place(old, new, old_gaps[old_index], old_index):
            moved_anchors.append((old_index, new_index))
            old_free.remove(old_index)
            new_free.remove(new_index)
    moves = _find_moved_blocks(old, new, sorted(moved_anchors), old_free, new_free)
    old_moved = {index for move, _ in moves for index in move.old}
    new_moved = {index for move, _ in moves for index in move.new}
    weights = compute_stem_weights([*old.sentences, *new.sentences])

    def align_indices(
        old_indices: Sequence[int], new_indices: Sequence[int], chain: list[Anchor], move_index: int | None
    ) -> Iterator[Group]:
        for sides in align_around_anchors(
            [old.sentences[index] for index in old_indices],
            [new.sentences[index] for index in new_indices],
            [(bisect.bisect_left(old_indices, i), bisect.bisect_left(new_indices, j)) for i, j in chain],
            weights,
        ):
            ranges = [range(side[0].source_index, side[-1].source_index + 1) if side else range(0) for side in sides]
            yield Group(ranges[0], ranges[1], move_index)

    groups = equal_groups
    for gap in gaps:
        old_indices = [index for index in gap.old if index not in old_moved]
        groups += align_indices(old_indices, [i for i in gap.new if i not in new_moved], chains[gap], None)
    for move_index, (move, move_anchors) in enumerate(moves):
        groups += align_indices(move.old, move.new, move_anchors, move_index)
    return groups


def are_similar(old_text: str, new_text: str) -> bool:
    """Return whether the texts share enough words, in order, for a word diff to be readable."""
    common_count, *word_counts = count_common_words(old_text, new_text)
    return (
        max(word_counts) <= _MAX_SHORT_WORDS
        or 2 * common_count >= _MIN_SIMILARITY * sum(word_counts)
        or common_count >= max(_MAX_SHORT_WORDS + 1, _MIN_CONTAINMENT * min(word_counts))
    )


def _span_document(old: Version, new: Version) -> Group:
    return Group(range(len(old.sentences)), range(len(new.sentences)))


def _create_group(old_index: int, new_index: int) -> Group:
    return Group(range(old_index, old_index + 1), range(new_index, new_index + 1))


def _find_gaps(groups: list[Group], bounds: Group) -> Iterator[Group]:
    """Yield the parts of `bounds` before, between and after `groups`, which are in order."""
    old_start, new_start = bounds.old.start, bounds.new.start
    for group in groups:
        yield Group(range(old_start, group.old.start), range(new_start, group.new.start))
        old_start, new_start = group.old.stop, group.new.stop
    yield Group(range(old_start, bounds.old.stop), range(new_start, bounds.new.stop))


def _find_anchors(old: Version, new: Version, old_indices: Sequence[int], new_indices: Sequence[int]) -> list[Anchor]:
    cells = find_anchors([old.sentences[i] for i in old_indices], [new.sentences[i] for i in new_indices])
    return [(old_indices[row], new_indices[column]) for row, column in cells]


def _find_max_weight_chain(old: Version, anchors: list[Anchor]) -> list[Anchor]:
    """Return the anchors that did not move. Headings, and then long text, are the least likely to move."""
    if all(first[1] < second[1] for first, second in itertools.pairwise(anchors)):
        return anchors

    def get_weight(index: int) -> int:
        length_weight = 1 + len(old.sentences[index].normalized_text) // _CHARACTERS_PER_WEIGHT
        return _HEADING_WEIGHT if old.paragraphs[index].kind == "heading" else min(length_weight, _HEADING_WEIGHT - 1)

    # An anchor of weight n becomes n consecutive cells.
    cells = [(i, j * _HEADING_WEIGHT + offset) for i, j in anchors for offset in range(get_weight(i))]
    return list(dict.fromkeys((i, column // _HEADING_WEIGHT) for i, column in find_longest_chain(cells)))


def _match_equal_text(old: Version, new: Version) -> list[Group]:
    """Return, in order, the groups that have the same words and did not move."""
    groups, rest = _match_equal_ends(old, new, _span_document(old, new))
    anchor_groups = [
        _create_group(i, j)._replace(is_equal=True)
        for i, j in _find_max_weight_chain(old, _find_anchors(old, new, rest.old, rest.new))
        if old.sentences[i].normalized_text == new.sentences[j].normalized_text
    ]
    for gap in _find_gaps(anchor_groups, rest):
        groups += _match_equal_ends(old, new, gap)[0]
    return sorted(groups + anchor_groups, key=lambda group: group.old.start)


def _match_equal_ends(old: Version, new: Version, gap: Group) -> tuple[list[Group], Group]:
    """Return the groups of equal text at both ends of `gap`, and its remainder.

    Formats disagree on where blocks end and on what is a list marker, so a group may have several sentences
    on each side, and is matched without its markers or with them.
    """
    key_functions: list[Callable[[Version, int], str]] = [
        lambda version, index: version.sentences[index].normalized_text,
        lambda version, index: compute_cosmetic_key(version.get_text(range(index, index + 1))),
    ]
    groups, old_rest, new_rest = [], gap.old, gap.new
    for step in (1, -1):
        old_rest, new_rest = old_rest[::step], new_rest[::step]
        while old_rest and new_rest:
            matches = (
                _count_equal_prefix(
                    (get_key(old, index)[::step] for index in old_rest),
                    (get_key(new, index)[::step] for index in new_rest),
                )
                for get_key in key_functions
            )
            if not (counts := next(filter(None, matches), None)):
                break
            groups.append(Group(old_rest[: counts[0]][::step], new_rest[: counts[1]][::step], is_equal=True))
            old_rest, new_rest = old_rest[counts[0] :], new_rest[counts[1] :]
    return groups, Group(old_rest[::-1], new_rest[::-1])


def _count_equal_prefix(*keys: Iterator[str]) -> list[int] | None:
    """Return the smallest numbers of the old and the new `keys` whose concatenations are equal."""
    counts, surplus, side = [0, 0], "", 0
    while (key := next(keys[side], None)) is not None:
        counts[side] += 1
        key += " "
        if key == surplus:
            return counts
        if surplus.startswith(key):
            surplus = surplus.removeprefix(key)
        elif key.startswith(surplus):
            surplus, side = key.removeprefix(surplus), 1 - side
        else:
            break
    return None


def _is_edited_in_place(old: Version, new: Version, gap: Group, old_index: int) -> bool:
    """Return whether a similar sentence replaced `old_index`, as when two sections exchange their prices."""
    if len(gap.old) != len(gap.new):
        return False
    group = _create_group(old_index, gap.new[gap.old.index(old_index)])
    return are_similar(old.get_content(group.old), new.get_content(group.new))


def _match_repeated_paragraphs(
    old: Version, new: Version, gaps: list[Group], old_free: set[int], new_free: set[int]
) -> list[Anchor]:
    """Pair, in order, the equal paragraphs that left one gap and entered another. Repeated text has no anchors."""
    occurrences: defaultdict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for gap in gaps:
        sides = (old, gap.old, old_free), (new, gap.new, new_free)
        keys = [
            {index: version.sentences[index].normalized_text for index in indices if index in free}
            for version, indices, free in sides
        ]
        for side, version in enumerate((old, new)):
            other_keys = set(keys[1 - side].values())
            for index, key in keys[side].items():
                is_paragraph = version.is_paragraph_start(index) and version.is_paragraph_start(index + 1)
                if is_paragraph and version.paragraphs[index].kind != "heading" and key not in other_keys:
                    occurrences[key][side].append(index)
    return [
        anchor
        for sides in occurrences.values()
        if len(sides[0]) == len(sides[1])
        for anchor in zip(*sides, strict=True)
    ]


def _find_moved_blocks(
    old: Version, new: Version, anchors: list[Anchor], old_free: set[int], new_free: set[int]
) -> list[tuple[Group, list[Anchor]]]:
    """Join the moved `anchors` into blocks. A block takes the free sentences inside it and in its paragraphs."""

    def claim_sentences(old_indices: range, new_indices: range) -> bool:
        if is_free := old_free.issuperset(old_indices) and new_free.issuperset(new_indices):
            old_free.difference_update(old_indices)
            new_free.difference_update(new_indices)
        return is_free

    runs: list[list[Anchor]] = []
    for i, j in anchors:
        last_i, last_j = runs[-1][-1] if runs else (i, j)
        is_near = j > last_j and max(i - last_i, j - last_j) <= _MAX_MOVE_GAP + 1
        if is_near and claim_sentences(range(last_i + 1, i), range(last_j + 1, j)):
            runs[-1].append((i, j))
        else:
            runs.append([(i, j)])
    moves = []
    for run in runs:
        (old_start, new_start), (old_stop, new_stop) = run[0], (run[-1][0] + 1, run[-1][1] + 1)
        old_head, old_tail = _find_paragraph_remainders(old, old_start, old_stop)
        new_head, new_tail = _find_paragraph_remainders(new, new_start, new_stop)
        if old_free.issuperset([*old_head, *old_tail]) and new_free.issuperset([*new_head, *new_tail]):
            if old_head and new_head and claim_sentences(old_head, new_head):
                old_start, new_start = old_head.start, new_head.start
            if old_tail and new_tail and claim_sentences(old_tail, new_tail):
                old_stop, new_stop = old_tail.stop, new_tail.stop
        moves.append((Group(range(old_start, old_stop), range(new_start, new_stop)), run))
    return moves


def _find_paragraph_remainders(version: Version, start: int, stop: int) -> tuple[range, range]:
    """Return the sentences of the same paragraph before `start`, and those from `stop` on."""
    first = bisect.bisect_left(version.paragraphs, version.paragraphs[start].start, key=lambda item: item.start)
    end = bisect.bisect_right(version.paragraphs, version.paragraphs[stop - 1].start, key=lambda item: item.start)
    return range(first, start), range(stop, end)
