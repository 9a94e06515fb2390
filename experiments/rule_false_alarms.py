"""Count the labelled paraphrases that the exact rules reject: `rule_false_alarms.py DATA_DIRECTORY`."""

import gzip
import json
import sys
from pathlib import Path

from tables import print_table

from edusim.rules.mismatches import apply_rules
from edusim.text.pairs import join_text, normalize_pair
from edusim.text.sentences import mask_list_markers


def read_rows(path: Path) -> list[list[str]]:
    return [line.split("\t") for line in path.read_text(encoding="utf-8-sig").splitlines()]


def load_paraphrases(directory: Path) -> dict[str, list[tuple[str, str]]]:
    """Map each corpus name to its pairs that are labelled as having the same meaning."""
    with gzip.open(directory / "iterater/human-sentences-train.jsonl.gz") as file:
        edits = [edit for edit in map(json.loads, file) if edit["labels"] == "fluency"]
    mrpc_rows = read_rows(directory / "mrpc/msr_paraphrase_train.txt")
    return {
        "PAWS dev": [(row[1], row[2]) for row in read_rows(directory / "paws/dev.tsv") if row[3] == "1"],
        "MTRef": [(row[1], row[3]) for row in read_rows(directory / "mtref/mtref-dev.tsv")],
        "IteraTeR train, fluency edits": [(edit["before_sent"], edit["after_sent"]) for edit in edits],
        "MRPC train": [(row[3], row[4]) for row in mrpc_rows if row[0] == "1"],
    }


def is_rejected(pair: tuple[str, str]) -> bool:
    a, b = (mask_list_markers(join_text(text)) for text in normalize_pair(pair))
    return bool(apply_rules(a, b).mismatches)


def main(directory: str) -> None:
    corpora = load_paraphrases(Path(directory))
    rows = ([name, len(pairs), sum(map(is_rejected, pairs))] for name, pairs in corpora.items())
    print_table(["corpus", "paraphrases", "rejected"], rows)


if __name__ == "__main__":
    main(sys.argv[1])
