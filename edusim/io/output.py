"""Writing text and figures to a file or a terminal."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from edusim.errors import InputError
from edusim.storage.files import atomic_write

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Control characters except tabs and line ends, bidirectional controls, and lone surrogates.
_CONTROL_CHARACTER = re.compile(r"[\0-\x08\v\f\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]|\r(?!\n)")


def write_text(chunks: Iterable[str], output: str | Path | None) -> None:
    """Write `chunks` as UTF-8 atomically to `output`, or to standard output for None or "-"."""
    with nullcontext(sys.stdout.buffer) if not output or output == "-" else atomic_write(output) as file:
        file.writelines(map(str.encode, map(escape_control_characters, chunks) if file.isatty() else chunks))
        file.flush()


def escape_control_characters(text: str) -> str:
    """Return `text` with each character that could control a terminal escaped, as in `\\u001b`."""
    return _CONTROL_CHARACTER.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def get_figure_format(path: str | Path) -> str:
    if (suffix := Path(path).suffix.lower()) not in (".png", ".svg", ".pdf"):
        raise InputError(f"{path}: the extension is not a supported image format. Use .png, .svg or .pdf.")
    return suffix[1:]


@contextmanager
def create_figure(path: str | Path, inches: tuple[float, float]) -> Iterator[Figure]:
    """Yield an empty figure whose size is `inches`, and save it to `path` after the block."""
    from matplotlib.figure import Figure  # Slow to import.

    image_format, figure = get_figure_format(path), Figure(figsize=inches, layout="constrained")
    yield figure
    with atomic_write(path) as file:
        figure.savefig(file, format=image_format)
