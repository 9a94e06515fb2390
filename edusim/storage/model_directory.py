"""Model directories: a manifest that lists each artifact with its SHA-256, and validation of saved arrays.

The file name of an artifact contains its hash. The artifacts of a new model therefore never overwrite those of the
model that it replaces, and replacing the manifest switches between the two atomically.
"""

import functools
import hashlib
import json
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path

from edusim.errors import ModelError
from edusim.storage.files import atomic_write
from edusim.types import AnyArray

type Artifacts = Mapping[str, bytes]
type ModelNameOrPath = str | os.PathLike[str]
"""The name of a bundled model, or the path of a model directory."""

BUNDLED_DIRECTORY = Path(__file__).resolve().parents[1] / "bundled"
FORMAT_VERSION = 2
MANIFEST_NAME = "manifest.json"
MAX_BYTES = 4 * 2**30

_MAX_MANIFEST_BYTES = 2**20
_ARTIFACT_FILE = re.compile(r"[a-z]+-[0-9a-f]{16}\.(?:json|onnx|safetensors)")
_MAX_MAGNITUDE = 1e100  # A sum or product of a few such values cannot overflow.


def write_model_directory(directory: ModelNameOrPath, kind: str, artifacts: Artifacts) -> None:
    """Atomically save `artifacts` as a model of this `kind` in `directory`, keeping unrelated files in it."""
    directory = Path(directory)
    validate_model_destination(directory, kind)
    _validate_size(directory, sum(map(len, artifacts.values())))
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in artifacts.items()}
    files = {_get_file_name(name, hashes[name]): content for name, content in artifacts.items()}
    manifest = {"edusim_format": FORMAT_VERSION, "kind": kind, "parts": hashes}
    is_new = not directory.exists()
    directory.mkdir(parents=True, exist_ok=True)
    try:
        for name, content in files.items():
            if _locate_artifact(directory, name).parent == directory:
                with atomic_write(directory / name) as file:
                    file.write(content)
        with atomic_write(directory / MANIFEST_NAME) as file:
            file.write(json.dumps(manifest, indent=2).encode() + b"\n")
    finally:
        _remove_unused_artifacts(directory)
        if is_new and not any(directory.iterdir()):
            directory.rmdir()


def validate_model_destination(directory: Path, kind: str) -> None:
    """Raise ModelError unless `directory` is absent, is empty or contains a model of this `kind`."""
    nearest = next(path for path in (directory, *directory.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise ModelError(f"{nearest} is a file, but a model needs a directory. Use a different path.")
    entries = list(directory.iterdir()) if nearest == directory else []
    for path in entries:
        if (path.name == MANIFEST_NAME or _ARTIFACT_FILE.fullmatch(path.name)) and not _is_regular_file(path):
            raise ModelError(f"{path} is not a regular file and cannot be overwritten. Use a new directory.")
    if is_model_directory(directory):
        if (actual_kind := _read_manifest(directory)[0]) != kind:
            raise ModelError(f"{directory} contains a {actual_kind} model, not a {kind} model. Use a new directory.")
    elif any(not _ARTIFACT_FILE.fullmatch(path.name) and not path.name.startswith(".edusim-") for path in entries):
        raise ModelError(f"{directory} is not empty and is not an edusim model. Use a new or empty directory.")


def is_model_directory(directory: Path) -> bool:
    try:
        _read_manifest(directory)
    except ModelError:
        return False
    return True


def resolve_model_directory(model: ModelNameOrPath, kind: str) -> tuple[Path, bool]:
    """Return the directory of `model`, a bundled name or a path, and whether the model is bundled."""
    if not isinstance(model, str | os.PathLike):
        raise ModelError(f"The model has type {type(model).__name__}. Pass a bundled name or a directory path.")
    names, directory = _list_bundled_names(kind), Path(model)
    if model not in names:
        if not os.path.lexists(directory):  # Unlike `exists`, it accepts a name that is too long.
            raise ModelError(f"There is no {kind} model {directory}. Use a directory or one of: {', '.join(names)}.")
        return directory, False
    if is_model_directory(directory) and directory.resolve() != BUNDLED_DIRECTORY / directory:
        raise ModelError(f"{model} is both a bundled model and a directory. Write ./{model} or rename the directory.")
    return BUNDLED_DIRECTORY / directory, True


def read_model_directory[Loaded](directory: Path, kind: str, build: Callable[[Artifacts], Loaded]) -> Loaded:
    """Verify the artifacts in `directory` against its manifest, and return the model that `build` makes of them."""
    actual_kind, hashes = _read_manifest(directory)
    if actual_kind != kind:
        raise ModelError(f"{directory} contains a model of kind {actual_kind!r}. Use a {kind} model.")
    paths = {name: _locate_artifact(directory, _get_file_name(name, digest)) for name, digest in hashes.items()}
    _validate_size(directory, sum(_get_file_size(directory, path) for path in paths.values()))
    artifacts = {name: _read_file(path) for name, path in paths.items()}
    for name, digest in hashes.items():
        if hashlib.sha256(artifacts[name]).hexdigest() != digest:
            raise _make_corruption_error(directory, f"{paths[name].name} does not match its SHA-256 in the manifest")
    try:
        return build(artifacts)
    except ModelError, MemoryError:
        raise
    except BaseException as error:
        # ONNX Runtime, safetensors and tokenizers have no common exception class, and tokenizers may panic.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        raise _make_corruption_error(
            directory, f"its artifacts are invalid ({type(error).__name__}: {error})"
        ) from error


def get_validated_array(
    arrays: Mapping[str, AnyArray], name: str, dtype: type, *shape: int | None, upper_bound: int | None = None
) -> AnyArray:
    """Return `arrays[name]`, or raise ValueError unless it has `dtype` and `shape`, in which None is any size.

    Floats must be finite. With `upper_bound`, values must be indices below it.
    """
    array = arrays[name]
    has_shape = array.ndim == len(shape) and all(size in (None, array.shape[axis]) for axis, size in enumerate(shape))
    if array.dtype != dtype or not has_shape:
        raise ValueError(f"array {name} is {array.dtype} {array.shape}, expected {dtype.__name__} {shape}")
    if array.size and (upper_bound is not None or array.dtype.kind == "f"):
        lower, upper = (-_MAX_MAGNITUDE, _MAX_MAGNITUDE) if upper_bound is None else (0, upper_bound)
        if not (lower <= array.min().item() and array.max().item() < upper):
            raise ValueError(f"array {name} has values outside [{lower}, {upper})")
    return array


@functools.cache
def _list_bundled_names(kind: str) -> list[str]:
    directories = (path.parent for path in sorted(BUNDLED_DIRECTORY.glob(f"*/{MANIFEST_NAME}")))
    return [directory.name for directory in directories if _read_manifest(directory)[0] == kind]


def _read_manifest(directory: Path) -> tuple[str, dict[str, str]]:
    """Return the kind of the model in `directory`, and the SHA-256 of each artifact by name."""
    path = directory / MANIFEST_NAME
    if not os.path.lexists(path):
        raise ModelError(f"{directory} is not an edusim model: it has no {MANIFEST_NAME}. Use a saved model's path.")
    try:
        manifest = json.loads(_read_file(path) if _get_file_size(directory, path) <= _MAX_MANIFEST_BYTES else b"")
        if manifest["edusim_format"] > FORMAT_VERSION:
            raise ModelError(
                f"{directory} was saved by a newer edusim, in format {manifest['edusim_format']}; "
                f"this version reads up to format {FORMAT_VERSION}. Upgrade edusim."
            )
        hashes = manifest["parts"]
        if all(_ARTIFACT_FILE.fullmatch(_get_file_name(name, digest)) for name, digest in hashes.items()):
            return manifest["kind"], hashes
    except ModelError:
        raise
    except ValueError, LookupError, TypeError, AttributeError, RecursionError:
        pass
    raise _make_corruption_error(directory, f"{MANIFEST_NAME} cannot be parsed")


def _is_regular_file(path: Path) -> bool:
    """Return whether `path` is safe to read: a symlink can leave the directory, and a pipe or device can block."""
    return path.is_file() and not path.is_symlink()


def _get_file_size(directory: Path, path: Path) -> int:
    if not os.path.lexists(path):
        raise _make_corruption_error(directory, f"{path.name} is missing")
    # Some installers symlink the files of a package.
    if not _is_regular_file(path) and not _is_bundled(directory):
        raise ModelError(f"{path} is not a regular file, and symlinks are not followed. Replace it with a copy.")
    return path.stat().st_size


def _validate_size(directory: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise ModelError(f"{directory}: {size:,} bytes is over the limit of {MAX_BYTES >> 30} GiB. Reduce the model.")


def _read_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}. Check its permissions.") from error


def _is_bundled(directory: Path) -> bool:
    return directory.resolve().parent == BUNDLED_DIRECTORY


def _get_file_name(artifact_name: str, digest: str) -> str:
    return artifact_name.replace(".", f"-{digest[:16]}.")


def _locate_artifact(directory: Path, name: str) -> Path:
    """Return the path of the file `name` in `directory`, or in another bundled model that shares it."""
    if _is_bundled(directory) and not (directory / name).exists():
        return next(BUNDLED_DIRECTORY.glob(f"*/{name}"), directory / name)
    return directory / name


def _remove_unused_artifacts(directory: Path) -> None:
    hashes = _read_manifest(directory)[1] if (directory / MANIFEST_NAME).exists() else {}
    used = {_get_file_name(name, digest) for name, digest in hashes.items()}
    for path in directory.iterdir():
        if _ARTIFACT_FILE.fullmatch(path.name) and path.name not in used:
            path.unlink()


def _make_corruption_error(directory: Path, cause: str) -> ModelError:
    return ModelError(f"The model in {directory} is damaged: {cause}. Restore it from a copy or retrain it.")
