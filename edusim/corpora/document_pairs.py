"""Loader for document pairs with their reused passages, in the layout of PAN 2013."""

import zlib
from pathlib import Path
from typing import NamedTuple

from edusim.corpora.archives import extract_to_cache, is_archive
from edusim.corpora.resolver import find_split_names, resolve_data
from edusim.errors import InputError
from edusim.io import pan
from edusim.io.text import read_text, split_lines
from edusim.storage.files import list_files

HALF_NAMES = ("tuning", "held-out")


class DocumentPair(NamedTuple):
    """Two documents and their gold XML file. `kind` is the obfuscation type, from that file's directory."""

    suspicious_path: Path
    source_path: Path
    truth_path: Path
    kind: str


def locate_corpus_root(data: str, split: str | None = None) -> Path:
    """Return the directory with the `pairs` file of `data`, which is pan13, a directory or an archive.

    Where `data` holds several corpora, `split` selects one by its name. The default is the training corpus.
    """
    path, is_file, _ = resolve_data(data, ["pan13"])
    directory = extract_to_cache(path) if is_file and is_archive(path) else path
    # PAN 2013 is published as an archive with an archive for each split. Users may have extracted some.
    candidates = _find_corpus_roots(directory)
    extracted_splits = [find_split_names(root.name) for root in candidates]
    if all(extracted_splits):
        archives = filter(is_archive, list_files(directory))
        candidates += [path for path in archives if find_split_names(path.name) not in (set(), *extracted_splits)]
    if split or len(candidates) > 1:
        matches = [path for path in candidates if find_split_names(path.name) == {split or "train"}]
        if candidates and len(matches) != 1:
            raise InputError(
                f"{data}: expected one {split or 'train'} corpus among {', '.join(map(str, candidates))}, "
                f"but {len(matches)} match. Specify the path of one corpus, without --split."
            )
        candidates = matches
    if candidates and candidates[0].is_file():
        candidates = _find_corpus_roots(extract_to_cache(candidates[0]))
    if len(candidates) != 1:
        raise InputError(f"{data}: expected one directory with pairs, susp/ and src/. Specify one, or pan13.")
    return candidates[0]


def _find_corpus_roots(directory: Path) -> list[Path]:
    return sorted(path.parent for path in directory.rglob("pairs") if (path.parent / "susp").is_dir())


def load_document_pairs(data: str, half: str | None = None, split: str | None = None) -> list[DocumentPair]:
    """Read the pairs of `split` of `data`. `half` selects one of HALF_NAMES, by suspicious document."""
    root, pairs = locate_corpus_root(data, split), []
    truth_paths = {path.name: path for path in root.rglob("*.xml")}
    for line_number, line in enumerate(split_lines(read_text(root / "pairs")), 1):
        if not (names := line.split()) or half not in (None, HALF_NAMES[zlib.crc32(names[0].encode()) % 2]):
            continue
        if len(names) != 2 or not (xml_path := truth_paths.get(pan.build_xml_file_name(*names))):
            location = f"{root / 'pairs'}, line {line_number}"
            raise InputError(f"{location}: expected the names of two documents with a gold XML file. Correct the line.")
        pairs.append(DocumentPair(root / "susp" / names[0], root / "src" / names[1], xml_path, xml_path.parent.name))
    if not pairs:
        raise InputError(f"{root / 'pairs'}: the file has no document pairs. List one pair on each line.")
    return pairs
