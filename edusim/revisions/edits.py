"""The result types of `diff`."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from edusim.revisions.word_diff import WordChange
from edusim.types import Difference, Span

type EditKind = Literal["changed", "added", "removed", "moved", "reworded", "cosmetic"]

EDIT_KINDS: tuple[EditKind, ...] = ("changed", "added", "removed", "moved", "reworded", "cosmetic")
MEANING_CHANGE_KINDS = EDIT_KINDS[:3]


@dataclass(frozen=True, slots=True)
class Location:
    r"""Where a passage is in its file.

    Attributes:
        headings: The headings above the passage, outermost first.
        line: Its first line, from 1. None for Word and PDF.
        end_line: Its last line.
        page: Its first page, from 1. None except for PDF.

    Example:
        >>> import edusim
        >>> edusim.diff("# Fees", "# Fees\n\nDogs are free.").edits[0].new_location
        Location(headings=('Fees',), line=3, end_line=3, page=None)
    """

    headings: tuple[str, ...] = ()
    line: int | None = None
    end_line: int | None = None
    page: int | None = None

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON representation, whose keys are a stable format."""
        return {"headings": list(self.headings), "line": self.line, "end_line": self.end_line, "page": self.page}


@dataclass(frozen=True, slots=True)
class MarkupSpan(Span):
    """A side of a difference that its text does not show: the `link` target, or the table `column` from 1."""

    link: str | None = None
    column: int | None = None

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON representation, whose keys are a stable format."""
        return super().to_dict() | {"link": self.link, "column": self.column}


@dataclass(frozen=True, slots=True)
class Edit:
    r"""One edit. Its spans refer to `old_text` and `new_text` of its `Diff`.

    Attributes:
        kind: "cosmetic", "reworded", "moved", "changed", "added" or "removed".
        old: The passage in the old version, or None if that has none.
        new: The passage in the new version, or None if that has none.
        probability: The probability that the meaning is the same.
        differences: For "changed", the words that change the meaning; `a` is old and `b` is new.
        word_diff: Every replaced, inserted or deleted run of words, in order.
        old_location: The location of `old`; if that is None, the position that corresponds to `new`.
        new_location: The location of `new`; if that is None, the position that corresponds to `old`.
        is_moved: Whether the passage moved. A moved passage whose meaning changed has kind "changed".
        is_uncertain: Whether `probability` is close to the threshold.
        has_code: Whether either passage includes lines of a code block.

    Example:
        >>> import edusim
        >>> [edit] = edusim.diff("# Fees\n\nIt costs $5.", "# Fees\n\nIt costs $6.").edits
        >>> edit.kind, edit.new.text, edit.new_location.headings, edit.new_location.line
        ('changed', 'It costs $6.', ('Fees',), 3)
    """

    kind: EditKind
    old: Span | None
    new: Span | None
    probability: float
    differences: list[Difference]
    word_diff: list[WordChange]
    old_location: Location
    new_location: Location
    is_moved: bool = False
    is_uncertain: bool = False
    has_code: bool = False

    @property
    def is_meaning_change(self) -> bool:
        """Whether `kind` is "changed", "added" or "removed"."""
        return self.kind in MEANING_CHANGE_KINDS

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON representation, whose keys are a stable format."""
        return {
            "kind": self.kind,
            "old": self.old.to_dict() if self.old else None,
            "new": self.new.to_dict() if self.new else None,
            "probability": self.probability,
            "differences": [difference.to_dict() for difference in self.differences],
            "word_diff": [change.to_dict() for change in self.word_diff],
            "old_location": self.old_location.to_dict(),
            "new_location": self.new_location.to_dict(),
            "is_moved": self.is_moved,
            "is_uncertain": self.is_uncertain,
            "has_code": self.has_code,
            "is_meaning_change": self.is_meaning_change,
        }


@dataclass(frozen=True, slots=True, repr=False)
class Diff:
    """The edits between two versions of a document.

    Attributes:
        edits: In the order of the new version. A removal is where its text would be.
        old_text: The old file's own text for plain text and Markdown, and otherwise its extracted text.
        new_text: The same for the new file.
        old_name: The old file's name, or None if the file was added.
        new_name: The new file's name, or None if the file was deleted.
        warnings: One message for each file with blank or unreadable PDF pages.
        is_complete: False if a PDF page is unreadable, so that `edits` may lack a change.
        paragraph_breaks: The pairs of offsets at which both texts can be divided for side-by-side display.

    Example:
        >>> import edusim
        >>> edusim.diff("It costs $5.", "It costs $6.")
        <Diff: 1 edit: 1 changes the meaning>
    """

    edits: list[Edit]
    old_text: str
    new_text: str
    old_name: str | None
    new_name: str | None
    warnings: list[str] = field(default_factory=list)
    is_complete: bool = True
    paragraph_breaks: list[tuple[int, int]] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"<Diff: {summarize_edits(self.edits)}>"

    @property
    def has_meaning_change(self) -> bool:
        """Whether text was changed, added or removed. An unreadable page never counts as unchanged."""
        return not self.is_complete or any(edit.is_meaning_change for edit in self.edits)

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON representation, whose keys are a stable format."""
        return {
            "old_name": self.old_name,
            "new_name": self.new_name,
            "has_meaning_change": self.has_meaning_change,
            "is_complete": self.is_complete,
            "warnings": self.warnings,
            "edits": [edit.to_dict() for edit in self.edits],
            "old_text": self.old_text,
            "new_text": self.new_text,
        }

    def to_html(self) -> str:
        """Render both versions side by side.

        Returns:
            A self-contained HTML page.

        Example:
            >>> import edusim
            >>> "1 changes the meaning" in edusim.diff("It costs $5.", "It costs $6.").to_html()
            True
        """
        from edusim.reports.diff_html import render_diff_page

        return "".join(render_diff_page([self]))

    def _repr_html_(self) -> str:
        from edusim.reports.diff_html import render_diff_fragment

        return render_diff_fragment([self])


def count_kinds(edits: Iterable[Edit]) -> dict[EditKind, int]:
    """Return the number of `edits` of each kind that occurs, changes of meaning first."""
    counts = Counter(edit.kind for edit in edits)
    return {kind: counts[kind] for kind in EDIT_KINDS if counts[kind]}


def summarize_edits(edits: list[Edit]) -> str:
    """Return the counts of `edits`, as in "14 edits: 3 change the meaning"."""
    if not edits:
        return "No edits"
    change_count = sum(edit.is_meaning_change for edit in edits)
    total = f"{len(edits):,} edit{'s' * (len(edits) != 1)}"
    return f"{total}: {change_count:,} change{'s' * (change_count == 1)} the meaning"
