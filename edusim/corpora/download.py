"""File download with checksum verification."""

import hashlib
from collections.abc import Iterator
from http.client import HTTPException, IncompleteRead
from pathlib import Path
from urllib.parse import unquote
from urllib.request import urlopen

from edusim.errors import InputError
from edusim.progress import report_progress
from edusim.storage.files import add_path_to_disk_errors

_TIMEOUT_SECONDS = 60
_MANUAL_REMEDY = "or copy the corpus into EDUSIM_DATA."


def download_file(url: str, sha256: str | None, directory: Path) -> Path:
    """Download `url` into `directory`, verify `sha256` if it is given, and return the file's path.

    After an error the file may be incomplete.
    """
    path = directory / unquote(url.rpartition("/")[2])
    digest = hashlib.sha256()
    with add_path_to_disk_errors(path), path.open("wb") as file:
        for chunk in _read_chunks(url, f"Fetching {path.name}"):
            digest.update(chunk)
            file.write(chunk)
    if sha256 and (actual := digest.hexdigest()) != sha256:
        raise InputError(f"{url}: SHA-256 checksum is {actual}, expected {sha256}. Retry, {_MANUAL_REMEDY}")
    return path


def _read_chunks(url: str, task: str) -> Iterator[bytes]:
    """Yield the response body of `url`, reporting progress as `task`.

    The caller writes the file, so that a disk error is not reported as a network error.
    """
    try:
        with urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
            received_bytes, total_bytes = 0, response.length
            while chunk := response.read(2**16):
                received_bytes += len(chunk)
                report_progress(task, received_bytes, total_bytes)
                yield chunk
            # A sized read does not raise on a truncated body.
            if response.length:
                raise IncompleteRead(b"", response.length)
    except (OSError, HTTPException) as error:
        cause = "truncated response" if isinstance(error, IncompleteRead) else getattr(error, "reason", error)
        raise InputError(
            f"{url}: the download failed ({cause}). Check the connection and retry, {_MANUAL_REMEDY}"
        ) from error
