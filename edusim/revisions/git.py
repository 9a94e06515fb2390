"""Pairs of prose files from a git repository."""

import functools
import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from edusim.errors import InputError
from edusim.io.documents.reader import DOCUMENT_SUFFIXES
from edusim.io.text import InputFile
from edusim.revisions.files import FilePair, open_file
from edusim.revisions.inputs import PLAIN_TEXT_SUFFIXES

_PROSE_NAME = re.compile(r"(?i)(?:readme|licen[cs]e|copying|notice|changelog|changes|news|contributing)(?:-[\w.-]+)?")
_CONFIGURATION_NAME = re.compile(r"(?i)(?:.*[-_])?(?:requirements|constraints|cmakelists|robots)(?:[-_].*)?\.txt")
# An entry of `git diff --raw -z`. A rename or a copy has two paths.
_RAW_ENTRY = re.compile(
    r":(?P<old_mode>\d+) (?P<new_mode>\d+) (?P<old_id>\w+) (?P<new_id>\w+) "
    r"(?:[RC]\d*\0(?P<old_path>[^\0]+)|(?P<status>[A-Z])\d*)\0(?P<new_path>[^\0]+)\0"
)
_REGULAR_FILE_MODE = "100"


def is_prose_file(path: str) -> bool:
    """Return whether the name of `path` is that of a document rather than code, data or configuration."""
    file = PurePosixPath(path)
    if file.suffix.lower() in DOCUMENT_SUFFIXES | PLAIN_TEXT_SUFFIXES:
        return not _CONFIGURATION_NAME.fullmatch(file.name)
    return bool(_PROSE_NAME.fullmatch(file.name))


def list_git_pairs(
    revision: str | None, paths: Sequence[str], directory: Path, *, is_staged: bool
) -> Iterator[FilePair]:
    """Yield the prose files that `git diff` reports for `revision`, following renames.

    Args:
        revision: A revision, which is compared with the working tree, or a range. None is HEAD, if `is_staged`.
        paths: Only files at or under these paths, before or after a rename, are yielded. Empty selects all.
        directory: A temporary directory for the contents of revisions.
        is_staged: Whether to compare `revision` with the index instead of the working tree.

    Raises:
        InputError: With git's message if git fails, or if one of `paths` has never existed.
    """
    root = Path(os.fsdecode(_run_git("rev-parse", "--show-toplevel")).removesuffix("\n"))
    if revision is not None and revision.startswith("-"):
        raise InputError(
            f'The revision "{revision}" starts with a dash, as a git option does. Pass a revision or a range.'
        )
    options = ["--raw", "-z", "--no-abbrev", "--find-renames", "--no-relative", *["--cached"] * is_staged]
    output = _run_git("diff", *options, "--end-of-options", *([] if revision is None else [revision]), "--")
    selected_paths = [_resolve_path(path, root) for path in paths] or [root]

    def is_selectable(path: str) -> bool:
        """A file without an extension, such as TERMS, is prose if the user names it."""
        return is_prose_file(path) or (not PurePosixPath(path).suffix and root / path in selected_paths)

    def open_version(path: str, mode: str, object_id: str) -> InputFile | None:
        if not mode.startswith(_REGULAR_FILE_MODE):  # Absent, a symbolic link or a submodule.
            return None
        if not object_id.strip("0"):  # The file of the working tree differs from the index.
            return open_file(root / path, path)
        blob_path = directory / object_id
        # --filters resolves Git LFS pointers.
        blob_path.write_bytes(_run_git("-C", str(root), "cat-file", "--filters", f"--path={path}", object_id))
        return open_file(blob_path, path)

    for entry in _RAW_ENTRY.finditer(os.fsdecode(output)):
        old_path, new_path = entry["old_path"] or entry["new_path"], entry["new_path"]
        prose_paths = [root / path for path in (old_path, new_path) if is_selectable(path)]
        if not any(path.is_relative_to(selected) for path in prose_paths for selected in selected_paths):
            continue
        if entry["status"] == "U":
            raise InputError(f"{new_path}: the file has an unresolved merge conflict. Resolve it and run git add.")
        yield FilePair(
            functools.partial(open_version, old_path, entry["old_mode"], entry["old_id"]),
            functools.partial(open_version, new_path, entry["new_mode"], entry["new_id"]),
            tuple(prose_paths),
        )


def _resolve_path(path: str, root: Path) -> Path:
    """Return the absolute `path`. A misspelled one would select no file, and so pass `--check`."""
    resolved = Path(path).resolve()
    if not resolved.is_relative_to(root):
        raise InputError(f"{path}: the path is outside the repository {root}. Run edusim inside its repository.")
    if not (resolved.exists() or _run_git("--literal-pathspecs", "rev-list", "-1", "--all", "--", path)):
        raise InputError(
            f"{path}: no such path in the working tree or its history. A revision must directly follow --git."
        )
    return resolved


def _run_git(*arguments: str) -> bytes:
    try:
        result = subprocess.run(["git", *arguments], capture_output=True, check=False, stdin=subprocess.DEVNULL)
    except FileNotFoundError:
        raise InputError("git was not found on PATH. Install git, or pass two files.") from None
    if result.returncode:
        raise InputError(f"git: {result.stderr.decode(errors='replace').strip()}")
    return result.stdout
