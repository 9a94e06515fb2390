"""Whether each aligned group keeps its meaning: by equality, by its structure, or by the model."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from edusim.paraphrase.explain import Comparison
from edusim.paraphrase.model import Model, ModelNameOrPath, resolve_model
from edusim.revisions.alignment import Group, are_similar
from edusim.revisions.edits import EditKind
from edusim.revisions.numbering import LABEL, renumber_references
from edusim.revisions.version import Version, compute_cosmetic_key
from edusim.revisions.word_diff import count_common_words
from edusim.rules.structure import find_structure_mismatches
from edusim.types import Difference, Span, make_span

_MIN_REPLACEMENT_OVERLAP = 0.3
_IMAGE_URL = re.compile(r"(?i)\.(?:png|jpe?g|gif|svg|webp)(?:$|\?)")


class ClassifiedGroup(NamedTuple):
    """`kind` is "cosmetic" for any group with the same words. `differences` refer to the rendered texts."""

    group: Group
    kind: EditKind
    probability: float
    differences: list[Difference]


def classify_groups(
    old: Version, new: Version, groups: list[Group], model: Model | ModelNameOrPath, threshold: float
) -> list[ClassifiedGroup]:
    """Classify `groups`. One that the model rejects is divided if its sentences do not belong together.

    `model` is loaded only if some group needs it.
    """
    groups = [group._replace(is_equal=group.is_equal or _has_equal_words(old, new, group)) for group in groups]
    new_numbers = _map_renumbering(old, new, groups)
    old_unequal = {index for group in groups if not group.is_equal for index in group.old}
    new_unequal = {index for group in groups if not group.is_equal for index in group.new}

    def is_sole_edit(group: Group) -> bool:
        sides = (group.old, old_unequal), (group.new, new_unequal)
        return group.move_index is None and all(
            unequal.isdisjoint((indices.start - 1, indices.stop)) for indices, unequal in sides
        )

    results = []
    while groups:
        edited_groups = []
        for group in groups:
            if not (group.old and group.new):
                results.append(_classify_unmatched(old, new, group))
            elif group.is_equal or _has_equal_words(old, new, group, new_numbers):
                results.append(ClassifiedGroup(group, "cosmetic", 1.0, []))
            else:
                edited_groups.append(group)
        groups = []
        for result in _predict_groups(old, new, edited_groups, model, threshold):
            group = result.group
            if result.kind == "reworded":
                results.append(result)
            elif split := _find_best_split(old, new, group):
                groups += split
            elif _is_same_passage(old, new, result, is_sole_edit=is_sole_edit(group)):
                results.append(result)
            else:
                groups += [group._replace(new=range(0)), group._replace(old=range(0))]
    return [_apply_structure_rules(old, new, result) for result in results]


def describe_group(old: Version, new: Version, group: Group, kind: str) -> Difference:
    """Return a difference of `kind` whose sides are all the sentences of `group`."""
    old_span, new_span = (
        make_span(version.rendered.text, *version.get_bounds(indices)) if indices else None
        for version, indices in ((old, group.old), (new, group.new))
    )
    return Difference(kind, old_span, new_span)


def _classify_unmatched(old: Version, new: Version, group: Group) -> ClassifiedGroup:
    """Return a removal or an addition, except for an image's alt text, which only Markdown and HTML have."""
    version, indices, other = (old, group.old, new) if group.old else (new, group.new, old)
    if other.document.format not in ("markdown", "html") and other.sentences:
        runs = version.rendered.get_excerpt(*version.get_bounds(indices)).runs
        if runs and all(_IMAGE_URL.search(run.link or "") for run in runs if run.text.strip()):
            return ClassifiedGroup(group, "cosmetic", 1.0, [])
    return ClassifiedGroup(group, "removed" if group.old else "added", 0.0, [])


def _has_equal_words(old: Version, new: Version, group: Group, new_numbers: dict[str, str] | None = None) -> bool:
    if not (group.old and group.new):
        return False
    old_text, new_text = old.get_content(group.old), new.get_content(group.new)
    if new_numbers is not None and old_text == (old_text := renumber_references(old_text, new_numbers)):
        return False
    return compute_cosmetic_key(old_text, new_text) == compute_cosmetic_key(new_text, old_text)


def _map_renumbering(old: Version, new: Version, groups: list[Group]) -> dict[str, str]:
    """Map the old number of each section or item to its new one, unless a reference to it is ambiguous."""
    counts = Counter(label.number for label in old.outline.labels.values())
    new_numbers = {}
    for group in groups:
        if group.is_equal and counts:
            is_heading = old.paragraphs[group.old.start].kind == "heading"
            for old_label, new_label in zip(old.get_labels(group.old), new.get_labels(group.new), strict=False):
                if is_heading or counts[old_label.number] == 1:
                    new_numbers[old_label.number] = new_label.number
    return new_numbers


def _predict_groups(
    old: Version, new: Version, groups: list[Group], model: Model | ModelNameOrPath, threshold: float
) -> Iterator[ClassifiedGroup]:
    """Run the model on the prose of `groups`, in one batch. Edited code is always a change."""
    texts = {
        group: _get_model_input(old, new, group)
        for group in groups
        if not (old.is_code(group.old) or new.is_code(group.new))
    }
    pairs = [pair for pair in dict.fromkeys(texts.values()) if all(map(str.strip, pair))]
    comparisons: dict[tuple[str, str] | None, Comparison] = (
        dict(zip(pairs, resolve_model(model).compare_all(pairs, threshold), strict=True)) if pairs else {}
    )
    for group in groups:
        old_bounds, new_bounds = old.get_bounds(group.old), new.get_bounds(group.new)
        if not (comparison := comparisons.get(texts.get(group))):
            yield ClassifiedGroup(group, "changed", 0.0, [describe_group(old, new, group, "literal")])
        elif comparison.is_paraphrase:
            yield ClassifiedGroup(group, "reworded", comparison.probability, [])
        else:
            differences = [_shift_difference(item, old_bounds[0], new_bounds[0]) for item in comparison.differences]
            yield ClassifiedGroup(group, "changed", comparison.probability, differences)


def _get_model_input(old: Version, new: Version, group: Group) -> tuple[str, str]:
    """Return the texts of `group` without labels, unless one side's label is content on the other, as in "2 May"."""
    old_content, new_content = old.get_content(group.old), new.get_content(group.new)
    has_labels = old.get_labels(group.old) or new.get_labels(group.new)
    if has_labels and (LABEL.match(old_content) or LABEL.match(new_content)):
        return old.get_text(group.old), new.get_text(group.new)
    return old_content, new_content


def _find_best_split(old: Version, new: Version, group: Group) -> list[Group]:
    """Return the two parts of `group` that match its words best, or none if the whole matches better."""

    def score_groups(parts: list[Group]) -> int:
        """Count the common words, less the words that a pair leaves unmatched."""
        counts = (
            count_common_words(old.get_content(part.old), new.get_content(part.new))
            for part in parts
            if part.old and part.new
        )
        return sum(3 * common_count - old_count - new_count for common_count, old_count, new_count in counts)

    splits = []
    for old_cut, new_cut in itertools.product(range(len(group.old) + 1), range(len(group.new) + 1)):
        parts = [
            group._replace(old=group.old[part], new=group.new[other_part])
            for part, other_part in ((slice(old_cut), slice(new_cut)), (slice(old_cut, None), slice(new_cut, None)))
        ]
        if all(part.old or part.new for part in parts) and any(part.old and part.new for part in parts):
            splits.append([part._replace(is_equal=_has_equal_words(old, new, part)) for part in parts])
    best_split = max(splits, key=score_groups, default=[])
    return best_split if splits and score_groups(best_split) >= score_groups([group]) else []


def _is_same_passage(old: Version, new: Version, result: ClassifiedGroup, *, is_sole_edit: bool) -> bool:
    """Return whether a rejected pair is one edited passage, rather than a removal and an addition."""
    group = result.group
    if are_similar(old.get_content(group.old), new.get_content(group.new)):
        return True
    if not is_sole_edit:
        return False
    old_stems, new_stems = (
        frozenset().union(*(version.sentences[index].stems for index in indices))
        for version, indices in ((old, group.old), (new, group.new))
    )
    return (
        (old.is_code(group.old) and new.is_code(group.new))
        or any(difference.kind == "language" for difference in result.differences)
        or 2 * len(old_stems & new_stems) >= _MIN_REPLACEMENT_OVERLAP * (len(old_stems) + len(new_stems))
    )


def _apply_structure_rules(old: Version, new: Version, result: ClassifiedGroup) -> ClassifiedGroup:
    """Make `result` a change if its code, link targets, table columns or footnote markers differ."""
    group, formats = result.group, {old.document.format, new.document.format}
    if not (group.old and group.new) or formats & {"text", "pdf"}:  # These formats have no such structure.
        return result
    old_bounds, new_bounds = old.get_bounds(group.old), new.get_bounds(group.new)
    if old.rendered.get_markup(*old_bounds) == new.rendered.get_markup(*new_bounds):
        return result
    mismatches = [
        _shift_difference(mismatch, old_bounds[0], new_bounds[0])
        for mismatch in find_structure_mismatches(
            old.rendered.get_excerpt(*old_bounds),
            new.rendered.get_excerpt(*new_bounds),
            is_same_format=len(formats) == 1,
            is_html=formats == {"html"},
        )
    ]
    if (old.get_notes(group.old) ^ new.get_notes(group.new)) & old.notes & new.notes:  # A marker left or arrived.
        mismatches.append(describe_group(old, new, group, "order"))
    if not mismatches:
        return result
    others = [item for item in result.differences if not any(map(item.overlaps, mismatches))]
    return ClassifiedGroup(group, "changed", 0.0, mismatches + others)


def _shift_difference(difference: Difference, old_offset: int, new_offset: int) -> Difference:
    def shift_span(span: Span | None, offset: int) -> Span | None:
        return span and Span(span.text, span.start + offset, span.end + offset)

    return replace(difference, a=shift_span(difference.a, old_offset), b=shift_span(difference.b, new_offset))
