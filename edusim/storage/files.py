"""Atomic file writes, file identity and the cache directory."""

import errno
import os
import secrets
import shutil
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import platformdirs

from edusim.errors import InputError

# Entries of these directories are open streams, even if the shell has redirected them to regular files.
_STREAM_DIRECTORIES = (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))
_DISK_FULL_ERRNOS = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)
_HIDDEN = (".", "~$", "__MACOSX")


def get_cache_directory() -> Path:
    """Return the directory of downloaded and extracted corpora, which may not exist yet."""
    return Path(os.environ.get("EDUSIM_CACHE") or platformdirs.user_cache_dir("edusim")).expanduser()


def list_files(directory: Path, hidden_suffixes: Container[str] = ()) -> list[Path]:
    """List `directory` recursively, without hidden files and Word's lock files.

    In a hidden directory, the files with one of `hidden_suffixes` are listed. Symlinks and unreadable directories
    are listed, not entered.
    """
    paths = (
        path
        for path in sorted(directory.rglob("*"))
        if path.is_file() or path.is_symlink() or not os.access(path, os.R_OK | os.X_OK)
    )

    def is_hidden(path: Path) -> bool:
        names = [path.name] if path.suffix.lower() in hidden_suffixes else path.relative_to(directory).parts
        return any(name.startswith(_HIDDEN) for name in names)

    return [path for path in paths if not is_hidden(path)]


def is_stream(path: Path) -> bool:
    """Return whether `path` is a pipe, a device or an open file descriptor."""
    return path.parent in _STREAM_DIRECTORIES or (path.exists() and not path.is_file())


def get_file_identity(path: Path) -> object:
    """Return a hashable value that is equal for all paths of the same file as `path`."""
    # Some network and removable drives report inode 0 for every file.
    if path.exists() and (status := path.stat()).st_ino:
        return status.st_dev, status.st_ino
    return os.path.normcase(os.path.realpath(path))


def validate_output_paths(outputs: Iterable[str | Path | None], inputs: Iterable[str | Path | None]) -> None:
    """Raise InputError if one of `outputs` cannot be written, or is the same file as an input or another output."""
    output_paths, input_paths = ([Path(path) for path in paths if path and path != "-"] for paths in (outputs, inputs))
    used_paths = {get_file_identity(path): path for path in input_paths if path.is_file()}
    for path in output_paths:
        if (conflict := used_paths.get(get_file_identity(path))) and not is_stream(path):
            raise InputError(f"{path} is an input or another output ({conflict}). Use a different output path.")
        if path.suffix.lower() == ".gz":
            raise InputError(f"{path}: compressed output is not supported. Remove the .gz suffix.")
        if not path.parent.is_dir():
            raise InputError(f"{path}: there is no directory {path.parent}. Create it or use a different output path.")
        used_paths[get_file_identity(path)] = path


@contextmanager
def add_path_to_disk_errors(path: Path) -> Iterator[None]:
    """Add `path` to disk-full errors raised in the context, which do not name the file."""
    try:
        yield
    except OSError as error:
        if error.errno in _DISK_FULL_ERRNOS and error.filename is None:
            error.filename = str(path)
        raise
    except Exception as error:  # lxml, which writes a workbook's sheets, reports only the errno's name.
        for code in _DISK_FULL_ERRNOS:
            if str(error) == f"IO_{errno.errorcode[code]}":
                raise OSError(code, os.strerror(code), str(path)) from error
        raise


@contextmanager
def atomic_write(path: str | Path) -> Iterator[BinaryIO]:
    """Open a temporary file that atomically replaces `path` on success. Pipes and devices are written directly."""
    path = Path(path)
    if is_stream(path):
        with add_path_to_disk_errors(path), path.open("ab") as stream:
            yield stream
        return

    target = Path(os.path.realpath(path))
    # A rename would succeed over a file that its owner has made read-only.
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    # Not tempfile: its files are private, whatever the umask.
    temporary_path = target.with_name(f".edusim-{secrets.token_hex(8)}.part")
    try:
        with add_path_to_disk_errors(path), temporary_path.open("xb") as file:
            if target.exists():
                shutil.copymode(target, temporary_path)
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(target)
    except OSError as error:
        if error.filename == str(temporary_path):
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise
    finally:
        if temporary_path.exists():
            temporary_path.unlink()
