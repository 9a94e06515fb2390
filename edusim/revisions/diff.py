"""The `diff` pipeline: read, align, classify, and build the edits."""

import os

from edusim.errors import InputError
from edusim.io.documents.reader import ParsedDocument
from edusim.paraphrase.model import Model, ModelNameOrPath
from edusim.revisions.alignment import align_versions
from edusim.revisions.builder import EditBuilder
from edusim.revisions.classification import classify_groups
from edusim.revisions.edits import Diff
from edusim.revisions.inputs import DocumentInput, TextFormat, load_versions
from edusim.revisions.source_map import SourceMap
from edusim.revisions.version import create_versions
from edusim.text.pairs import validate_threshold


def diff(
    old: DocumentInput,
    new: DocumentInput,
    model: Model | ModelNameOrPath = "meaning",
    threshold: float = 0.5,
    *,
    text_format: TextFormat | None = None,
) -> Diff:
    """Find the edits between two versions of a document, and which of them change the meaning.

    Args:
        old: The old version: its text, or the `pathlib.Path` of a text, Markdown, HTML, Word or PDF file.
        new: The new version, in the same or another format.
        model: The model that classifies edited sentences, or its name or directory.
        threshold: An edit is "reworded" if its probability of the same meaning is above this.
        text_format: "text", "markdown" or "html", for a string or a file without a known extension.
            By default it is inferred from the content.

    Returns:
        The edits, in document order.

    Raises:
        InputError: If a file is unreadable, or an argument has an invalid type or value.
        ModelError: If `model` is needed and cannot be loaded.

    Example:
        >>> result = diff("Tickets cost 40 euros. Dogs are free.", "Tickets cost 45 euros. Dogs are free.")
        >>> [(edit.kind, edit.new.text) for edit in result.edits], result.has_meaning_change
        ([('changed', 'Tickets cost 45 euros.')], True)
    """
    for name, value in (("old", old), ("new", new)):
        if not isinstance(value, str | os.PathLike):
            raise InputError(f"{name} has type {type(value).__name__}. Pass a text as a str, or a file as a Path.")
    threshold = validate_threshold(threshold)
    return diff_documents(*load_versions(old, new, text_format), model, threshold)


def diff_documents(old: ParsedDocument, new: ParsedDocument, model: Model | ModelNameOrPath, threshold: float) -> Diff:
    """Return the diff of two parsed documents. One with an empty `name` is a file that does not exist."""
    if old.source is not None and (old.source, old.format) == (new.source, new.format) and old.has_source_text:
        return Diff([], old.text, new.text, old.name or None, new.name or None)
    old_version, new_version = create_versions(old, new)
    groups = align_versions(old_version, new_version)
    results = classify_groups(old_version, new_version, groups, model, threshold)
    old_source, new_source = SourceMap(old_version), SourceMap(new_version)
    builder = EditBuilder(old_source, new_source, results, threshold)
    return Diff(
        builder.build_edits(),
        old_source.text,
        new_source.text,
        old.name or None,
        new.name or None,
        warnings=old.warnings + new.warnings,
        is_complete=not (old.unreadable_pages or new.unreadable_pages),
        paragraph_breaks=builder.find_paragraph_breaks(),
    )
