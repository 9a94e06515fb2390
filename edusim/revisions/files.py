"""Pairs of files to diff: from two paths, or from two directories."""

import functools
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from edusim.errors import InputError, ModelError
from edusim.io.documents.reader import DOCUMENT_SUFFIXES
from edusim.io.text import InputFile
from edusim.paraphrase.model import Model, ModelNameOrPath
from edusim.revisions.diff import diff_documents
from edusim.revisions.edits import Diff
from edusim.revisions.inputs import PLAIN_TEXT_SUFFIXES, load_versions
from edusim.storage.files import list_files


class FilePair(NamedTuple):
    """Each side opens its file, or returns None if there is none. `paths` are the locations on disk."""

    open_old: Callable[[], InputFile | None]
    open_new: Callable[[], InputFile | None]
    paths: tuple[str | Path, ...]


@dataclass(frozen=True, slots=True)
class DiffCollection:
    """The diffs of the `files` that differ, and one of `errors` for each file that could not be read."""

    files: list[Diff]
    errors: list[str]

    @property
    def has_meaning_change(self) -> bool:
        """Whether any file changed its meaning. An unreadable file never counts as unchanged."""
        return bool(self.errors) or any(diff.has_meaning_change for diff in self.files)

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON representation, whose keys are a stable format."""
        files = [diff.to_dict() for diff in self.files]
        return {"has_meaning_change": self.has_meaning_change, "errors": self.errors, "files": files}


def open_file(path: str | Path, name: str | None = None) -> InputFile | None:
    """Open `path` under `name`, whose extension selects the format. Return None for the null device."""
    if str(path) in ("/dev/null", os.devnull):
        return None
    if Path(path).is_dir():
        raise InputError(f"{path}: this directory is unreadable or a symbolic link. Compare it separately.")
    file = InputFile(path)
    file.name = name or file.name
    return file


def create_file_pair(
    old_path: str | Path, new_path: str | Path, old_name: str | None = None, new_name: str | None = None
) -> FilePair:
    """Return the pair of two files on disk. The names replace the paths in reports."""
    open_old, open_new = (
        functools.partial(open_file, old_path, old_name),
        functools.partial(open_file, new_path, new_name),
    )
    return FilePair(open_old, open_new, (old_path, new_path))


def list_directory_pairs(old_directory: Path, new_directory: Path) -> list[tuple[Path, Path]]:
    """Pair the files of two directories by relative path. A missing counterpart is the null device."""
    old_paths, new_paths = (
        {path.relative_to(directory): path for path in list_files(directory, DOCUMENT_SUFFIXES | PLAIN_TEXT_SUFFIXES)}
        for directory in (old_directory, new_directory)
    )
    null_device = Path(os.devnull)
    names = sorted(old_paths.keys() | new_paths.keys())
    return [(old_paths.get(name, null_device), new_paths.get(name, null_device)) for name in names]


def diff_file_pair(pair: FilePair, model: Model | ModelNameOrPath, threshold: float) -> Diff:
    return diff_documents(*load_versions(pair.open_old(), pair.open_new()), model, threshold)


def diff_file_pairs(pairs: Iterable[FilePair], model: Model | ModelNameOrPath, threshold: float) -> DiffCollection:
    """Diff each of `pairs`, and continue after an unreadable file."""
    diffs, errors = [], []
    for pair in pairs:
        try:
            diff = diff_file_pair(pair, model, threshold)
        except ModelError:
            raise
        except InputError as error:
            errors.append(str(error))
        else:
            if diff.edits or diff.warnings:
                diffs.append(diff)
    return DiffCollection(diffs, errors)
