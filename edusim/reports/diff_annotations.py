"""The changes of a diff as GitHub Actions workflow commands, which annotate the lines of a pull request."""

from collections.abc import Iterator, Mapping, Sequence

from edusim.io.output import escape_control_characters
from edusim.io.text import collapse_whitespace
from edusim.reports.diff_view import format_differences, format_location, format_summary, format_uncertainty
from edusim.revisions.edits import Diff

_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def format_annotations(diffs: Sequence[Diff], errors: Sequence[str], *, is_check: bool) -> Iterator[str]:
    """Yield a line for each of `errors`, each change of meaning and each uncertain edit, and then the counts.

    A change is an error if `is_check`, and otherwise a warning.
    """
    for message in [*errors, *(warning for diff in diffs for warning in diff.warnings)]:
        yield _format_command("error", {"title": "Unreadable file"}, message)
    for diff in diffs:
        for edit in diff.edits:
            if edit.is_meaning_change or edit.is_uncertain:
                level = "notice" if not edit.is_meaning_change else "error" if is_check else "warning"
                properties = {
                    "file": diff.new_name or diff.old_name,
                    "line": edit.new_location.line,
                    "endLine": edit.new_location.end_line,
                    "title": f"{edit.kind} {format_location(edit)}".strip(),
                }
                sides = (("-", edit.old), ("+", edit.new))
                passages = (f"{sign} {collapse_whitespace(span.text)}" for sign, span in sides if span)
                lines = filter(None, [format_uncertainty(edit), *format_differences(edit), *passages])
                yield _format_command(level, properties, "\n".join(lines))
    yield format_summary(diffs)[1]


def _format_command(level: str, properties: Mapping[str, object], message: str) -> str:
    pairs = (f"{name}={str(value).translate(_PROPERTY_ESCAPES)}" for name, value in properties.items() if value)
    return escape_control_characters(f"::{level} {','.join(pairs)}::{message.translate(_MESSAGE_ESCAPES)}")
