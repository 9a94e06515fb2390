"""Whether the position of a moved block is part of its meaning."""

import re
from collections.abc import Iterator, Sequence

from edusim.revisions.alignment import Group
from edusim.revisions.version import Version

# An ordinal orders sentences only as an adverb: "First, stop" or "Stop first", but not "the first day".
_SEQUENCE_WORDS = re.compile(
    r"""\b(?: (?i:then|finally|lastly|afterwards?|beforehand|(?:after|before)\sthat)\b
    | (?:First|Second|Third|Next)(?:ly)?\b | (?:first|next)(?=[.,;]) | (?:must|should|you)\sfirst\b )""",
    re.VERBOSE,
)


def is_order_significant(old: Version, new: Version, move: Group) -> bool:
    """Return whether moving the sentences of `move` changes the meaning, even if their words are the same."""
    if _interrupts_sequence(old, move.old) or _interrupts_sequence(new, move.new):
        return True
    return _list_step_numbers(old, move.old) != _list_step_numbers(new, move.new)


def find_reparenting_moves(old: Version, new: Version, groups: Sequence[Group]) -> set[int]:
    """Return the `move_index` of each move that gives a list item, table row or code block another parent.

    An example is an item that moves from the list after "You may:" to the list after "You may not:".
    """
    pairs = [group for group in groups if group.old and group.new]
    if all(pair.move_index is None for pair in pairs):
        return set()
    old_pairs: dict[int | None, Group] = {index: pair for pair in pairs for index in pair.old}
    new_pairs: dict[int | None, Group] = {index: pair for pair in pairs for index in pair.new}
    old_parents, new_parents = list(_find_parents(old)), list(_find_parents(new))
    move_indices: set[int] = set()
    for pair in pairs:
        old_parent, new_parent = old_pairs.get(old_parents[pair.old.start]), new_pairs.get(new_parents[pair.new.start])
        if old_parent and new_parent and old_parent != new_parent:
            involved = {pair.move_index, old_parent.move_index, new_parent.move_index}
            move_indices.update(index for index in involved if index is not None and len(involved) > 1)
    return move_indices


def _interrupts_sequence(version: Version, indices: range) -> bool:
    """Return whether an end of `indices` is inside a sequence: of steps, of code, or of a heading and its text."""
    if version.paragraphs[indices[-1]].kind == "heading":
        return True
    has_labels = bool(version.get_labels(indices))
    is_bullet_list = not has_labels and all(version.paragraphs[index].kind == "item" for index in indices)
    for index in {indices.start, indices.stop} - {0, len(version.sentences)}:
        before, after = version.paragraphs[index - 1 : index + 1]
        if before.kind == after.kind == "code":
            return True
        if before is after:
            if before.kind == "cell" or has_labels:
                return True
            if _SEQUENCE_WORDS.search(version.get_text(range(index - 1, index + 1))):
                return True
        is_same_list = before.list_index is not None and before.list_index == after.list_index
        if is_same_list and (before is after or not is_bullet_list):
            return True
    return False


def _list_step_numbers(version: Version, indices: range) -> list[str]:
    """Return the numbers of the labels at `indices`. If those start with a heading, only the ones like "Step 2"."""
    is_section = version.paragraphs[indices.start].kind == "heading"
    return [label.number for label in version.get_labels(indices) if label.is_step or not is_section]


def _find_parents(version: Version) -> Iterator[int | None]:
    """Yield for each sentence the index of its enclosing item, header row, heading or introduction with a colon."""
    ancestors: list[tuple[int, int | None]] = []
    depth = 0
    for index, (sentence, paragraph) in enumerate(zip(version.sentences, version.paragraphs, strict=True)):
        text = version.rendered.text
        if paragraph.kind == "paragraph" and text[sentence.start] != version.outline.content[sentence.start]:
            depth = sentence.start - text.rfind("\n", 0, sentence.start)  # A marker in plain text, nested by indent.
        elif version.is_paragraph_start(index):
            depth = paragraph.depth
        while ancestors and ancestors[-1][0] >= depth:
            ancestors.pop()
        yield ancestors[-1][1] if ancestors else None
        can_have_children = depth or paragraph.kind == "heading" or text[sentence.end - 1] == ":"
        ancestors.append((depth, index if can_have_children else None))
