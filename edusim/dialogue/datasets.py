"""Loaders for dialogue data: a list, a file, an archive, a directory or a named corpus."""

import functools
import itertools
import logging
import os
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edusim.corpora.archives import extract_to_cache, is_archive
from edusim.corpora.resolver import find_split_names, resolve_data, select_split
from edusim.dialogue.chats import Dialogue, extract_utterances
from edusim.dialogue.readers import DIALOGUE_SUFFIXES, extract_table_dialogues, is_non_dialogue_table, read_dialogues
from edusim.errors import InputError
from edusim.io.output import escape_control_characters
from edusim.io.tables.table import DATA_FRAME, Table
from edusim.io.text import get_suffix
from edusim.storage.files import list_files
from edusim.storage.model_directory import is_model_directory
from edusim.validation import get_frame_columns, get_frame_rows, is_data_frame, to_list

type DialogueSource = str | os.PathLike[str] | Iterable[Any]
type Dialogues = Iterator[list[str]]
type Splits = dict[str | None, Callable[[], Dialogues]]
"""A loader for each split. The key None holds the default data, unless the data specifies its splits."""

_CORPUS_NAMES = ("opensubtitles", "dailydialog")
_DEV_DIVISOR = 10  # One film in ten is in the dev split.
# OPUS names a film 1020_43512_54256_vertigo, or keeps its versions in a directory such as 1958/52357/.
_FILM_PATH = re.compile(r"/(\d+)_\d+_\d+_[^/]*$|/\d+/(\d+)/\d+\.xml(?:\.gz)?$")
_DATE_PREFIX = re.compile(r"\d{1,4}_\d\d?_\d{1,4}_")
_DAILYDIALOG_PATTERNS = (r"dialogues_(?:train|validation|test)\.txt", r"dialogues_text\.txt")
_IGNORED_STEMS = ("readme", "license", "licence", "info", "ontology")

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class PathWithSheet:
    """A path, and the sheet to read from each workbook at that path."""

    path: str
    sheet: str | None

    def __fspath__(self) -> str:
        return self.path


def load_dialogues(data: DialogueSource, split: str | None = None, default: str = "test") -> Dialogues:
    """Return the dialogues in `split` of `data`, or else in the split `default`, each as a list of utterances."""
    return _require_replies(_load_split(_find_splits(data), data, split, default), data)


def load_training_dialogues(
    data: DialogueSource, validation: DialogueSource | None
) -> tuple[Dialogues, Dialogues | None]:
    """Return the training dialogues of `data`, and those of `validation` or of the dev split, if either exists."""
    splits = _find_splits(data)
    if validation is None and {"train", "dev"} <= splits.keys():
        return _require_replies(splits["train"](), data), _require_replies(splits["dev"](), data)
    training = _require_replies(_load_split(splits, data, None, "train"), data)
    return training, None if validation is None else load_dialogues(validation, default="dev")


def load_utterances(data: DialogueSource, split: str | None = None) -> Iterator[str]:
    """Return all utterances in `split` of `data`, including those of single-turn dialogues."""
    return itertools.chain.from_iterable(_load_split(_find_splits(data), data, split, "test"))


def _get_source_name(data: DialogueSource) -> str:
    return os.fspath(data) if isinstance(data, str | os.PathLike) else "dialogues"


def _load_split(splits: Splits, data: DialogueSource, requested: str | None, default: str) -> Dialogues:
    """Load the `requested` split, or else the unsplit data, the only split or the `default` split."""
    if not requested and None in splits:
        return splits[None]()
    source, names = _get_source_name(data), list(filter(None, splits))
    if not names:
        raise InputError(f"{source}: split {requested!r} was requested, but the data has no splits. Omit --split.")
    if not requested and default != "test" and len(names) > 1 and default not in names:
        raise InputError(
            f"{source}: there is no {default} split, only {' and '.join(names)}. Pass the path of one file."
        )
    return splits[select_split(Path(source), names, requested, names[0] if len(names) == 1 else default)]()


def _require_replies(dialogues: Dialogues, data: DialogueSource) -> Dialogues:
    """Yield the non-empty `dialogues`, then raise `InputError` if none of them had two turns."""
    max_turns = 0
    for dialogue in filter(None, dialogues):
        max_turns = max(max_turns, len(dialogue))
        yield dialogue
    if max_turns < 2:
        cause = "no dialogue has two turns, so there is no reply" if max_turns else "there are no dialogues"
        remedy = "Write one utterance per line, with blank lines only between dialogues"
        raise InputError(f"{_get_source_name(data)}: {cause}. {remedy}.")


def _find_splits(data: DialogueSource) -> Splits:
    if is_data_frame(data):
        rows = get_frame_rows(data)
        table = Table("dialogues", DATA_FRAME, get_frame_columns(data), rows, list(range(len(rows))))
        return _split_records(list(extract_table_dialogues(table)), "dialogues")
    if not isinstance(data, str | os.PathLike):
        if not isinstance(data, Iterable) or isinstance(data, Mapping | bytes):
            raise InputError(f"The dialogues must be a list or a path, not {type(data).__name__}.")
        items = enumerate(data if isinstance(data, Iterator) else to_list("dialogues", data))
        return {None: lambda: (extract_utterances(item, f"dialogues[{index}]") for index, item in items)}
    name, sheet = os.fspath(data), data.sheet if isinstance(data, PathWithSheet) else None
    path, is_file, is_named_corpus = resolve_data(name, _CORPUS_NAMES)
    if is_file and not is_archive(path):
        return _split_records(list(read_dialogues(name, sheet)), name)
    splits = _split_directory(path, sheet)
    named_splits: Splits = {split: load for split, load in splits.items() if split}
    return named_splits if is_named_corpus and named_splits else splits


def _split_directory(directory: Path, sheet: str | None) -> Splits:
    """Return the splits of `directory`, which may also be an archive or contain a single archive."""
    directory = extract_to_cache(directory) if directory.is_file() else directory
    all_files = [file for file in list_files(directory) if file.stem.lower() not in _IGNORED_STEMS]
    model_directories = set(filter(is_model_directory, {file.parent for file in all_files}))
    all_files = [file for file in all_files if file.parent not in model_directories]
    candidates = [file for file in all_files if get_suffix(file) in DIALOGUE_SUFFIXES]
    files = [file for file in candidates if not is_non_dialogue_table(file, sheet)]
    if not files and len(archives := list(filter(is_archive, all_files))) == 1:
        return _split_directory(archives[0], sheet)
    if not candidates:
        raise InputError(f"{directory}: no file ends in {', '.join(DIALOGUE_SUFFIXES)}. Pass a different path.")
    files = files or candidates  # If only unrecognized tables remain, reading one gives the most specific error.
    if skipped := set(all_files) - set(files):
        example = escape_control_characters(str(min(skipped)))
        _log.warning("Files skipped for an unsupported extension or columns: %d, such as %s.", len(skipped), example)
    # DailyDialog's label files have the same extension as its text files.
    matches = ([file for file in files if re.fullmatch(pattern, file.name)] for pattern in _DAILYDIALOG_PATTERNS)
    if (daily_files := next(filter(None, matches), [])) or len(files) == 1:
        records = ((file, *dialogue) for file in daily_files or files for dialogue in read_dialogues(file, sheet))
        dialogues = [Dialogue(turns, file.name if len(daily_files) > 1 else split) for file, turns, split in records]
        return _split_records(dialogues, str(directory))
    films = {file: _FILM_PATH.search(file.absolute().as_posix()) for file in files}
    has_films = any(film and not _DATE_PREFIX.match(file.name) for file, film in films.items())
    if has_films and _validate_all_or_none(films, "an OPUS film id"):
        return _split_films({film[1] or film[2]: file for file, film in reversed(films.items()) if film})
    splits = {file: min(find_split_names(str(file.relative_to(directory))), default=None) for file in files}
    # A single file name that happens to contain "test" does not define a split.
    if len(set(splits.values()) - {None}) < 2 or not _validate_all_or_none(splits, "a split name"):
        return {None: functools.partial(_read_files, files, sheet)}
    files_by_split = {
        split: [file for file in files if splits[file] == split] for split in dict.fromkeys(splits.values())
    }
    return {split: functools.partial(_read_files, paths, sheet) for split, paths in files_by_split.items()}


def _validate_all_or_none(matches: Mapping[Path, object], description: str) -> bool:
    """Return whether all files have a match. Raise `InputError` for a mixture, which could leak test data."""
    unmatched = [file for file, match in matches.items() if not match]
    if 0 < len(unmatched) < len(matches):
        raise InputError(f"{unmatched[0]}: the path lacks {description}, unlike other files there. Move or rename it.")
    return not unmatched


def _split_films(file_by_film_id: dict[str, Path]) -> Splits:
    """Treat each film as one dialogue, and assign a tenth of the films to the dev split by a hash of their ids."""
    files = [file_by_film_id[film] for film in sorted(file_by_film_id, key=lambda film: zlib.crc32(film.encode()))]

    def read_films(paths: list[Path]) -> Dialogues:
        return ([turn for dialogue in read_dialogues(path) for turn in dialogue.turns] for path in paths)

    dev_count = len(files) // _DEV_DIVISOR
    splits = {None: files, "train": files[dev_count:], "dev": files[:dev_count]} if dev_count else {None: files}
    return {split: functools.partial(read_films, paths) for split, paths in splits.items()}


def _split_records(dialogues: list[Dialogue], source: str) -> Splits:
    """Group `dialogues` by their `split` field, if they have one, keeping a duplicate only in its earliest split."""
    names = [min(find_split_names(dialogue.split or ""), default=None) for dialogue in dialogues]
    if not any(names):
        return {None: lambda: (dialogue.turns for dialogue in dialogues)}
    if None in names:
        invalid_split = dialogues[names.index(None)].split
        raise InputError(f"{source}: a dialogue's split is {invalid_split!r:.40}. Expected train, dev or test.")
    splits: Splits = {}
    seen_exchanges: set[tuple[str, str]] = set()

    def is_new(key: tuple[str, ...]) -> bool:
        # Duplicates often differ by a word or a final turn, so sharing half of the exchanges is enough.
        return 2 * sum(map(seen_exchanges.__contains__, itertools.pairwise(key))) < max(1, len(key) - 1)

    for split in filter(names.__contains__, ("train", "dev", "test")):
        members = (dialogue.turns for dialogue, name in zip(dialogues, names, strict=True) if name == split)
        turns_by_key = {tuple(re.sub(r"\W", "", turn.lower()) or turn for turn in turns): turns for turns in members}
        splits[split] = [turns for key, turns in turns_by_key.items() if is_new(key)].__iter__
        seen_exchanges.update(exchange for key in turns_by_key for exchange in itertools.pairwise(key))
    return splits


def _read_files(files: list[Path], sheet: str | None) -> Dialogues:
    return (dialogue.turns for file in files for dialogue in read_dialogues(file, sheet))
