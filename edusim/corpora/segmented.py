"""Loader for corpora of EDUs: a file, a directory or a named corpus."""

import logging
from pathlib import Path
from typing import NamedTuple

from edusim.corpora.gum import is_gum_directory, list_gum_files
from edusim.corpora.resolver import find_split_names, resolve_data, select_split
from edusim.errors import InputError
from edusim.io.disrpt import is_masked_document
from edusim.io.edus import EDU_FORMAT_BY_SUFFIX, read_source_file
from edusim.io.text import get_suffix
from edusim.storage.files import list_files
from edusim.text.document import AnnotatedDocument

_CORPUS_NAMES = ("gum", "scidtb")
_FORMAT_NAMES = {*(suffix[1:] for suffix in EDU_FORMAT_BY_SUFFIX), "rst", "rstweb", "disrpt", "dep", "xml"}

_logger = logging.getLogger(__name__)


class SegmentedCorpus(NamedTuple):
    """Documents with gold EDUs, with the dataset name and split that reports show."""

    documents: list[AnnotatedDocument]
    name: str
    split: str | None


def load_segmented_corpus(
    data: str, *, split: str | None = None, default_split: str = "test", input_format: str | None = None
) -> SegmentedCorpus:
    """Read `split`, or else `default_split`, of `data`. `input_format` overrides the files' suffixes."""
    path, is_file, _ = resolve_data(data, _CORPUS_NAMES, split, _find_segmented_files)
    files, split = ([path], split) if is_file else _select_files(path, split, default_split, input_format)
    sources: list[str] | list[Path] = [data] if data == "-" else files
    documents = [document for source in sources for document in _read_documents(source, input_format)]
    if not any(document.text for document in documents):
        raise InputError(f"{data}: the data has no EDUs. Specify a corpus with EDU annotations.")
    return SegmentedCorpus(documents, data, split)


def _read_documents(file: str | Path, input_format: str | None) -> list[AnnotatedDocument]:
    if not input_format and get_suffix(file) not in EDU_FORMAT_BY_SUFFIX:
        suffixes = ", ".join(EDU_FORMAT_BY_SUFFIX)
        raise InputError(f"{file}: the suffix is not one of {suffixes}. Specify the format with --from.")
    documents = read_source_file(file, input_format).documents
    if any(document.edu_starts is None for document in documents):
        raise InputError(f"{file}: no token is labelled BeginSeg=Yes or Seg=B-seg. Specify a file with EDUs.")
    if masked_count := sum(map(is_masked_document, documents)):
        _logger.warning("%s: documents skipped because their tokens are masked: %d.", file, masked_count)
    return [document for document in documents if not is_masked_document(document)]


def _select_files(
    directory: Path, split: str | None, default_split: str, input_format: str | None
) -> tuple[list[Path], str | None]:
    """Return the files of the selected split of `directory` and its name, or all files and None."""
    if not (files := _find_segmented_files(directory, input_format)):
        suffixes = ", ".join(_list_suffixes(input_format))
        raise InputError(f"{directory}: no file ends in {suffixes}. Specify another directory, or a file.")
    is_gum = is_gum_directory(directory) and input_format in (None, "conllu")
    files_by_split = list_gum_files(directory) if is_gum else {}
    for file in [] if is_gum else files:
        for split_name in find_split_names(str(file.relative_to(directory))):
            files_by_split.setdefault(split_name, []).append(file)
    # One file name among many that contains the word "test" does not define a split.
    if len(files_by_split) < 2 and sum(map(len, files_by_split.values())) < len(files):
        if split:
            raise InputError(f"{directory}: the files are not named by split. Omit --split.")
        return files, None
    split = select_split(directory, files_by_split, split, default_split)
    return files_by_split[split], split


def _list_suffixes(input_format: str | None) -> list[str]:
    return [suffix for suffix, name in EDU_FORMAT_BY_SUFFIX.items() if input_format in (None, name)]


def _find_segmented_files(directory: Path, input_format: str | None = None) -> list[Path]:
    """Return each document of `directory` once, in `input_format` or else in its richest format."""
    files = [file for file in list_files(directory) if file.is_file()]
    preferred_suffixes = {
        _get_document_key(file): suffix
        for suffix in reversed(_list_suffixes(input_format))
        for file in files
        if get_suffix(file) == suffix
    }
    matches = [file for file in files if preferred_suffixes.get(_get_document_key(file)) == get_suffix(file)]
    if input_format:
        return matches or [file for file in files if get_suffix(file) == ".txt"]
    # JSON beside files of another format is usually metadata.
    return [file for file in matches if EDU_FORMAT_BY_SUFFIX[get_suffix(file)] != "json"] or matches


def _get_document_key(file: Path) -> tuple[str, ...]:
    """Return the path components of `file` without its suffix and format directories such as rs3/."""
    directories = (name for name in file.parent.parts if name.lower() not in _FORMAT_NAMES)
    return *directories, file.name[: file.name.lower().rfind(get_suffix(file))]
