"""Safe, atomic extraction of archives."""

import gzip
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from edusim.errors import InputError
from edusim.progress import report_progress
from edusim.storage.files import add_path_to_disk_errors, get_cache_directory

MAX_EXTRACTED_BYTES = 16 * 2**30
MAX_COMPRESSION_RATIO = 200
MAX_FILE_COUNT = 500_000
MAX_DEPTH = 64

_RATIO_EXEMPT_BYTES = 2**28
_MAX_HEADER_BYTES = 2**20
_CORRUPTION_ERRORS = (
    *(tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, lzma.LZMAError, zlib.error),
    *(EOFError, ValueError, IndexError, OverflowError, RuntimeError),
)


def is_archive(path: Path) -> bool:
    """Return whether `path` has the suffix of a supported archive format."""
    return path.name.endswith((".tar.gz", ".tar.xz", ".zip"))


@contextmanager
def atomic_directory(directory: Path) -> Iterator[Path]:
    """Yield a temporary directory, and rename it to `directory` on success.

    If its only entry is a subdirectory, that subdirectory becomes `directory`.
    """
    directory.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".part-", dir=directory.parent) as temporary_root:
        # A subdirectory, because the mode of a TemporaryDirectory ignores the umask.
        staging_directory = Path(temporary_root, directory.name)
        staging_directory.mkdir()
        yield staging_directory
        entries = [entry for entry in staging_directory.iterdir() if entry.name != "__MACOSX"]
        try:
            (entries[0] if len(entries) == 1 and entries[0].is_dir() else staging_directory).rename(directory)
        except OSError:
            if not directory.is_dir():  # A concurrent process may have created it.
                raise


def extract_to_cache(archive: Path) -> Path:
    """Return the cached extraction of `archive`, keyed by its name, size and modification time."""
    status = archive.stat()
    cache_key = f"{archive.name.partition('.')[0]}-{status.st_size}-{int(status.st_mtime)}"
    if not (directory := get_cache_directory() / "unpacked" / cache_key).exists():
        with atomic_directory(directory) as staging_directory:
            extract_archive(archive, staging_directory)
    return directory


def extract_archive(archive: Path, directory: Path) -> None:
    """Extract the regular files of `archive`, without writing outside `directory`."""
    try:
        with add_path_to_disk_errors(directory):
            (_extract_zip if archive.suffix == ".zip" else _extract_tar)(archive, directory)
    except InputError:
        raise
    except _CORRUPTION_ERRORS as error:
        raise InputError(f"{archive}: corrupt or unsafe archive ({error}). Download it again.") from error


def _extract_zip(archive: Path, directory: Path) -> None:
    with zipfile.ZipFile(archive) as zip_file:
        entries, limits = zip_file.infolist(), _ExtractionLimits(archive)
        for entry in entries:
            limits.add_entry(entry.filename, entry.file_size)
            # zipfile decompresses the other methods with unbounded memory.
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or entry.flag_bits & 1:
                raise _make_extraction_error(archive, "encryption or an unsupported compression method")
        for extracted_count, entry in enumerate(entries, 1):
            zip_file.extract(entry, directory)
            report_progress(f"Extracting {archive.name}", extracted_count, len(entries))


def _extract_tar(archive: Path, directory: Path) -> None:
    limits = _ExtractionLimits(archive)
    with tarfile.open(archive, tarinfo=_BoundedTarInfo) as tar_file:
        for member in tar_file:
            limits.add_entry(member.name, member.offset_data - member.offset + member.size)
            if member.isfile():
                tar_file.extract(member, directory, set_attrs=False, filter="data")
            report_progress(f"Extracting {archive.name}", limits.file_count, None)


class _BoundedTarInfo(tarfile.TarInfo):
    def _proc_member(self, tar_file: tarfile.TarFile) -> tarfile.TarInfo:
        """Reject an oversized extended header before `tar_file` reads it into memory."""
        if not self.isfile() and self.size > _MAX_HEADER_BYTES:
            raise tarfile.TarError(f"a header exceeds {_MAX_HEADER_BYTES:,} bytes")
        return super()._proc_member(tar_file)  # type: ignore[misc]


class _ExtractionLimits:
    def __init__(self, archive: Path) -> None:
        self._archive, self._total_bytes, self.file_count = archive, 0, 0
        self._ratio_limit_bytes = max(_RATIO_EXEMPT_BYTES, MAX_COMPRESSION_RATIO * archive.stat().st_size)

    def add_entry(self, name: str, size: int) -> None:
        """Count the entry `name` of `size` bytes, and raise InputError if that exceeds a limit."""
        self._total_bytes, self.file_count = self._total_bytes + size, self.file_count + 1
        for is_exceeded, limit in (
            (self._total_bytes > MAX_EXTRACTED_BYTES, f"{MAX_EXTRACTED_BYTES // 2**30} GiB"),
            (self._total_bytes > self._ratio_limit_bytes, f"{MAX_COMPRESSION_RATIO} times the archive size"),
            (self.file_count > MAX_FILE_COUNT, f"{MAX_FILE_COUNT:,} files"),
            (name.count("/") + name.count("\\") > MAX_DEPTH, f"{MAX_DEPTH} nested directories"),
        ):
            if is_exceeded:
                raise _make_extraction_error(self._archive, f"the contents exceed the limit of {limit}")


def _make_extraction_error(archive: Path, cause: str) -> InputError:
    return InputError(f"Cannot extract {archive}: {cause}. Extract it manually into EDUSIM_DATA.")
