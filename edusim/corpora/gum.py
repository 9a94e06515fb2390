"""GUM: sentences with their tags, trees and EDU boundaries."""

import re
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class GoldSentence:
    """An annotated sentence. `is_edu_start` has a flag for each word; `tree` is in Penn Treebank notation."""

    document: str
    is_paragraph_start: bool
    text: str
    words: list[str]
    tags: list[str]
    relations: list[str]
    is_edu_start: list[bool]
    tree: str


def is_gum_directory(directory: Path) -> bool:
    """Return whether `directory` has the layout of the GUM repository."""
    return (directory / "splits.md").is_file() and (directory / "dep").is_dir()


def list_gum_files(directory: Path) -> dict[str, list[Path]]:
    """Return the CoNLL-U files of each split in `directory`, except Reddit documents, which lack text."""
    sections = (directory / "splits.md").read_text(encoding="utf-8").split("## ")
    names = {text.split()[0]: re.findall(r"GUM_(?!reddit)\w+", text) for text in sections if text.strip()}
    return {split: [directory / f"dep/{name}.conllu" for name in names[split]] for split in ("train", "dev", "test")}


def read_gum(directory: Path, split: str) -> list[GoldSentence]:
    """Return the sentences of `split` from the GUM repository in `directory`."""
    return [sentence for file in list_gum_files(directory)[split] for sentence in _read_document(file)]


def _read_document(file: Path) -> list[GoldSentence]:
    blocks = file.read_text(encoding="utf-8").strip().split("\n\n")
    treebank_path = file.parents[1] / "const" / f"{file.stem}.ptb"
    trees = re.split(r"\n(?=\(ROOT)", treebank_path.read_text(encoding="utf-8").strip())
    sentences = []
    for block, tree in zip(blocks, trees, strict=True):
        lines = block.split("\n")
        rows = [line.split("\t") for line in lines if re.match(r"\d+\t", line)]
        sentences.append(
            GoldSentence(
                document=file.stem,
                is_paragraph_start="# newpar" in lines,
                text=next(line.removeprefix("# text = ") for line in lines if line.startswith("# text = ")),
                words=[row[1] for row in rows],
                tags=[row[4] for row in rows],
                relations=[row[7].split(":")[0] for row in rows],
                is_edu_start=["Discourse=" in row[9] for row in rows],
                tree=tree,
            )
        )
    return sentences
