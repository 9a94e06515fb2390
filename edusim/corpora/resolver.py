"""Resolution of the DATA argument and of --split."""

import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

from edusim.corpora.registry import get_corpus_directory
from edusim.errors import InputError
from edusim.storage.model_directory import is_model_directory

_SPLIT_ALIASES = {"train": ["training"], "dev": ["val", "valid", "validation"], "test": []}
_SPLIT_BY_ALIAS = {alias: split for split, aliases in _SPLIT_ALIASES.items() for alias in (split, *aliases)}


class ResolvedData(NamedTuple):
    """The path that DATA refers to. `is_file` also holds for standard input."""

    path: Path
    is_file: bool
    is_named_corpus: bool


def resolve_data(
    data: str, corpus_names: Collection[str], split: str | None = None, has_data: Callable[[Path], object] = bool
) -> ResolvedData:
    """Resolve `data`, which is a path, "-" for standard input, or one of `corpus_names`.

    A local path takes precedence over the corpus of the same name, unless it is a saved model or a
    directory for which `has_data` is false.

    Raises:
        InputError: If `data` does not exist, or if it is a file and `split` is given.
    """
    path = Path(data)
    is_candidate = data in corpus_names and not path.is_file()
    if is_candidate and (not path.exists() or is_model_directory(path) or not has_data(path)):
        return ResolvedData(get_corpus_directory(data), is_file=False, is_named_corpus=True)
    if data != "-" and not path.exists():
        raise InputError(f"{data}: no such file or directory. Named corpora: {', '.join(corpus_names)}.")
    is_file = data == "-" or not path.is_dir()
    if is_file and split:
        raise InputError(f"{data}: a single file has no splits. Omit --split, or specify its directory.")
    return ResolvedData(path, is_file, is_named_corpus=False)


def find_split_names(name: str) -> set[str]:
    """Return the splits (train, dev, test) that the words of the file name `name` denote."""
    return {_SPLIT_BY_ALIAS[word] for word in _SPLIT_BY_ALIAS.keys() & re.findall("[a-z]+", name.lower())}


def select_split(directory: Path, splits: Collection[str], requested: str | None, default: str) -> str:
    """Return `requested`, else `default`, else "dev", from the `splits` that `directory` contains."""
    split = requested or ("dev" if default not in splits and "dev" in splits else default)
    split = _SPLIT_BY_ALIAS.get(split.lower(), split)
    if split not in splits:
        raise InputError(f"{directory}: there is no {split} split. Choose {' or '.join(splits)} with --split.")
    return split


def format_dataset_name(name: str, split: str | None) -> str:
    """Return the display name of `split` of the dataset `name`."""
    return f"{name}, {split} split" if split else name
