"""Terminal output of `diff`."""

import itertools
import os
import re
from collections.abc import Iterable, Iterator, Sequence

from rich.console import Console
from rich.text import Text

from edusim.io.output import escape_control_characters
from edusim.io.text import collapse_whitespace, sanitize_line
from edusim.reports.diff_view import (
    SIDES,
    Segment,
    Side,
    format_differences,
    format_location,
    format_position,
    format_summary,
    format_title,
    format_uncertainty,
    highlight_passage,
    shorten_text,
    unwrap_segments,
)
from edusim.revisions.edits import Diff, Edit

_KIND_STYLES = {
    "changed": "bold yellow",
    "added": "bold green",
    "removed": "bold red",
    "moved": "magenta",
    "reworded": "cyan",
    "cosmetic": "dim",
}
_SIDE_STYLES = {
    "old": {"plain": "red", "edited": "bright_white on color(52)", "decisive": "bold bright_white on color(124)"},
    "new": {"plain": "green", "edited": "bright_white on color(22)", "decisive": "bold bright_white on color(28)"},
}
_GUTTERS = {"old": "- ", "new": "+ "}
_BRACKETS = {"old": ("[-", "-]"), "new": ("{+", "+}")}
_CONTEXT_CHARACTERS = 70
_INLINE_CONTEXT_CHARACTERS = 24
_MAX_COSMETIC_CHANGES = 3


class DiffPrinter:
    """Prints changes of meaning in full, and each other edit on one line unless `is_expanded`."""

    def __init__(self, *, is_expanded: bool = False) -> None:
        # An external diff driver writes to git's pager through a pipe.
        self._console = Console(highlight=False, force_terminal="GIT_PAGER_IN_USE" in os.environ or None)
        self._has_color = bool(self._console.color_system) and not self._console.no_color
        self._is_expanded = is_expanded

    def print_diffs(self, diffs: Sequence[Diff], error_count: int = 0) -> None:
        """Print `diffs` to standard output, and then the counts. `error_count` files were unreadable."""
        for diff in diffs:
            if diff.edits:
                self._print_lines(self._render_diff(diff))
        kind_counts, total = format_summary(diffs)
        if error_count := error_count + sum(not diff.is_complete for diff in diffs):
            total += f"; {error_count:,} file{'s' * (error_count != 1)} could not be read"
        self._print_lines([*[Text(kind_counts, "dim")] * bool(kind_counts), Text(total, "bold")])

    def _print_lines(self, lines: Iterable[Text]) -> None:
        self._console.print(Text("\n").join(lines), soft_wrap=True)

    def _render_diff(self, diff: Diff) -> Iterator[Text]:
        yield Text(f"━━ {sanitize_line(format_title(diff))}", "bold blue")
        was_expanded, context_start = True, 0
        for edit in diff.edits:
            is_expanded = self._is_expanded or edit.is_meaning_change
            if is_expanded or was_expanded:
                yield Text()
            if is_expanded:
                position = edit.new or edit.word_diff[0].new
                yield from self._render_edit(edit, diff.new_text[context_start : position.start])
                context_start = max(context_start, position.end)
            else:
                yield self._render_summary_line(edit)
            was_expanded = is_expanded
        yield Text()

    def _render_edit(self, edit: Edit, preceding_text: str) -> Iterator[Text]:
        yield self._render_header(edit, format_location(edit))
        for difference in format_differences(edit):
            yield from self._wrap_line(Text("  ! ", "yellow"), Text(sanitize_line(difference), "yellow"))
        last_paragraph = re.split(r"\n\s*\n|\n(?=\s*[-*+|] )", preceding_text[-4 * _CONTEXT_CHARACTERS :].rstrip())[-1]
        if context := collapse_whitespace(last_paragraph):
            if len(context) > _CONTEXT_CHARACTERS:
                context = "… " + context[-_CONTEXT_CHARACTERS:].split(" ", 1)[-1]
            yield Text(f"  │ {sanitize_line(context)}", "dim")
        if edit.is_moved and not edit.word_diff:
            yield from self._render_passage(edit, "new", "> ", "magenta")
        else:
            for side in SIDES:
                yield from self._render_passage(edit, side, _GUTTERS[side], _SIDE_STYLES[side]["plain"])

    def _render_header(self, edit: Edit, location: str) -> Text:
        uncertainty = format_uncertainty(edit)
        return Text.assemble(
            (f"{edit.kind:<8}", _KIND_STYLES[edit.kind]),
            (f" {sanitize_line(location)}".rstrip(), "blue"),
            (f" ({uncertainty})" if uncertainty else "", "bold yellow"),
        )

    def _render_passage(self, edit: Edit, side: Side, gutter: str, style: str) -> Iterator[Text]:
        passage = Text(style=style)
        all_segments = highlight_passage(edit, side)
        for is_edited, segments in _group_segments(all_segments if edit.has_code else unwrap_segments(all_segments)):
            passage += self._render_words(segments, side) if is_edited else Text(_normalize_lines(segments[0].text))
        for line in passage.split() if passage else []:
            yield from self._wrap_line(Text(f"  {gutter}", style), line)

    def _render_summary_line(self, edit: Edit) -> Text:
        location = edit.new_location if edit.new else edit.old_location
        label = format_location(edit) if edit.is_moved else format_position(location) or "".join(location.headings[-1:])
        line = self._render_header(edit, label).append("  ")
        if not edit.word_diff:
            assert edit.new
            prefix = "" if edit.is_moved else "spacing: "
            return line.append(sanitize_line(prefix + shorten_text(edit.new.text, 50)), "dim")
        changes = edit.word_diff[: _MAX_COSMETIC_CHANGES if edit.kind == "cosmetic" else None]
        passage = edit.new or changes[0].new
        offset = 0
        for index, change in enumerate(changes):
            context = passage.text[offset : change.new.start - passage.start]
            line.append(_shorten_context(context, has_head=index > 0, has_tail=True))
            line.append(" " * (not change.new.text and not line.plain.endswith(" ")))
            for side, span in zip(SIDES, (change.old, change.new), strict=True):
                text = shorten_text(span.text) if edit.kind == "cosmetic" else collapse_whitespace(span.text)
                line += self._render_words([Segment(text, "edited")], side) if text else Text()
            offset = change.new.end - passage.start
        line.append(_shorten_context(passage.text[offset:], has_head=True, has_tail=False))
        omitted_count = len(edit.word_diff) - len(changes)
        return line.append(f" (and {omitted_count:,} more)" if omitted_count else "", "dim")

    def _render_words(self, segments: list[Segment], side: Side) -> Text:
        """Highlight `segments` by color, or else with the brackets of `git diff --word-diff`."""
        opening, closing = ("", "") if self._has_color else _BRACKETS[side]
        words = ((_normalize_lines(text), _SIDE_STYLES[side][highlight]) for text, highlight in segments)
        return Text.assemble(opening, *words, closing)

    def _wrap_line(self, gutter: Text, line: Text) -> Iterator[Text]:
        """Wrap for a terminal only, so that a file or a pipe gets whole sentences."""
        width = max(20, self._console.width - len(gutter))
        for wrapped in line.wrap(self._console, width) if self._console.is_terminal else [line]:
            wrapped.rstrip()
            yield Text.assemble(gutter, wrapped)


def _group_segments(segments: list[Segment]) -> Iterator[tuple[bool, list[Segment]]]:
    for is_edited, group in itertools.groupby(segments, key=lambda segment: segment.highlight != "plain"):
        yield is_edited, list(group)


def _shorten_context(text: str, *, has_head: bool, has_tail: bool) -> str:
    """Shorten the unchanged `text` to the words next to a change: at its head, at its tail, or both."""
    text, length = escape_control_characters(re.sub(r"\s+", " ", text)), _INLINE_CONTEXT_CHARACTERS
    if len(text) <= (has_head + has_tail) * length + 8:
        return text
    head, tail = text[:length].rsplit(" ", 1)[0] + " ", " " + text[-length:].split(" ", 1)[-1]
    return f"{head * has_head}…{tail * has_tail}"


def _normalize_lines(text: str) -> str:
    return escape_control_characters(re.sub(r"\r\n?|[\f\u2028\u2029]", "\n", text))
