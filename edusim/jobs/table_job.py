"""`TableJob`: a function of a table's pairs, streamed in chunks, locally or on Dask, with a journal for --resume."""

import hashlib
import json
import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from edusim import progress
from edusim.errors import InputError, PairError
from edusim.io.output import escape_control_characters
from edusim.io.pairs import PairReader, PairTable, ResultColumns, write_results
from edusim.jobs.dask_cluster import open_batch_mapper
from edusim.storage.files import add_path_to_disk_errors, is_stream

type ChunkResults = Iterator[tuple[PairTable, ResultColumns]]

_log = logging.getLogger(__name__)


@dataclass
class TableJob[Model]:
    """Appends computed columns to the rows of a table of any length, in constant memory.

    Attributes:
        reader: The input table.
        validate_pairs: Raises `PairError` for an invalid pair of a chunk. Every chunk is validated first.
        model: The first argument of `compute_columns`, which is sent once to each Dask worker.
        compute_columns: Maps `model` and a chunk's pairs to the new columns. It must be picklable.
            None in the first column marks a pair whose text is unsupported.
        journal_key: Identifies the model and every setting that affects the results. None disables the journal.
        scheduler: The address of a Dask scheduler, or None to compute locally.
        unpaired_values: The cells of a row with an empty text, by column name.
    """

    reader: PairReader
    validate_pairs: Callable[[Any], object]
    model: Model
    compute_columns: Callable[[Model, list[tuple[str, str]]], ResultColumns]
    journal_key: object = None
    scheduler: str | None = None
    unpaired_values: Mapping[str, Any] | None = None

    def write_output(self, output: str | None, *, resume: bool = False) -> None:
        """Write the table to `output`. A file of several chunks is written once the journal has all results."""
        self._row_count = self.reader.validate_rows(self.validate_pairs, output)
        path = Path(output or "-")
        is_resumable = self.journal_key is not None and path != Path("-") and not is_stream(path)
        if not is_resumable or len(next(iter(self.reader)).table.rows) == self._row_count:
            write_results(self._report_unsupported(self._compute_chunks(0)), output, self.unpaired_values)
            return
        with open_journal(path, resume=resume) as journal:
            entry_count = journal.truncate_to_valid_entries(map(self._hash_chunk, self.reader))
            for chunk, columns in self._compute_chunks(entry_count):
                journal.append_entry(self._hash_chunk(chunk), columns)
            results = zip(self.reader, journal, strict=True)
            write_results(self._report_unsupported(results), output, self.unpaired_values)

    def _hash_chunk(self, chunk: PairTable) -> str:
        return hashlib.sha256(ascii((self.journal_key, chunk.pairs)).encode()).hexdigest()

    def _compute_chunks(self, start_index: int) -> ChunkResults:
        """Yield each chunk from `start_index` on with its result columns, and report the progress."""
        chunks = iter(self.reader)
        if completed_count := sum(len(chunk.table.rows) for chunk in islice(chunks, start_index)):
            _log.warning("Resuming after %s rows.", f"{completed_count:,}")
        pending_chunks: deque[PairTable] = deque()  # itertools.tee would retain dozens of chunks.
        with open_batch_mapper(self.compute_columns, self.model, self.scheduler) as map_batches:
            try:
                for columns in map_batches(_enqueue_chunks(chunks, pending_chunks)):
                    completed_count += len((chunk := pending_chunks.popleft()).table.rows)
                    progress.report_progress("Comparing pairs", completed_count, self._row_count)
                    yield chunk, columns
            except PairError:
                with pending_chunks[0].add_location_to_errors():
                    raise

    def _report_unsupported(self, results: ChunkResults) -> ChunkResults:
        """Yield `results` unchanged, and then warn about the pairs that have None in the first column."""
        count, name, location = 0, "", ""
        for chunk, columns in results:
            name, values = next(iter(columns.items()))
            if (count := count + values.count(None)) and not location:
                location = escape_control_characters(chunk.format_location(values.index(None)))
            yield chunk, columns
        if count:
            message = "Rows with text in another script or language, or without words, have no %s: %s, the first at %s."
            _log.warning(message, name, f"{count:,} of {self._row_count:,}", location)


def _enqueue_chunks(chunks: Iterable[PairTable], queue: deque[PairTable]) -> Iterator[list[tuple[str, str]]]:
    """Append each of `chunks` to `queue`, and yield its pairs."""
    for chunk in chunks:
        queue.append(chunk)
        yield chunk.pairs


class Journal:
    """An append-only file of results, each stored with a key that identifies its input."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def truncate_to_valid_entries(self, expected_keys: Iterable[str]) -> int:
        """Keep the leading entries that are complete and have `expected_keys`, and return their count."""
        if not self.path.exists():
            return 0
        entry_count = byte_count = 0
        with self.path.open("r+b") as file:
            for line, key in zip(file, expected_keys, strict=False):
                if not (line.startswith(f"{key} ".encode()) and line.endswith(b"\n")):
                    break
                entry_count, byte_count = entry_count + 1, byte_count + len(line)
            file.truncate(byte_count)
        return entry_count

    def append_entry(self, key: str, result: Any) -> None:
        with add_path_to_disk_errors(self.path), self.path.open("ab") as file:
            file.write(f"{key} {json.dumps(result)}\n".encode())

    def __iter__(self) -> Iterator[Any]:
        with self.path.open("rb") as file:
            yield from (json.loads(line.partition(b" ")[2]) for line in file)


@contextmanager
def open_journal(output_path: Path, *, resume: bool) -> Iterator[Journal]:
    """Lock the journal of `output_path` for the block, and delete it if the block succeeds.

    The operating system releases the lock of a killed process.

    Raises:
        InputError: Another process holds the lock, or the journal has entries and `resume` is false.
    """
    import portalocker

    path = output_path.with_name(f"{output_path.name}.unfinished")
    lock = portalocker.TemporaryFileLock(str(path.with_suffix(".locked")), fail_when_locked=True)
    try:
        lock.acquire()
    except portalocker.AlreadyLocked:
        raise InputError(
            f"{output_path}: another process is writing this file. Wait for it, or use a different --output."
        ) from None
    except portalocker.LockException:
        pass  # Some network file systems have no locks, which must not prevent a single run.
    try:
        if not resume and path.exists() and path.stat().st_size:
            raise InputError(f"{path} contains the results of an interrupted run. Add --resume, or delete it.")
        yield Journal(path)
        path.unlink()
    finally:
        lock.release()
