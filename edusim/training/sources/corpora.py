"""Loaders of training pairs from named corpora. Each reads a corpus `directory` and samples with `rng`."""

import csv
import gzip
import itertools
import json
import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from nltk.tokenize import TreebankWordDetokenizer

from edusim.corpora.pairs import load_pairs
from edusim.errors import InputError
from edusim.storage.files import list_files
from edusim.training.sources.examples import PROJECT_HELD_OUT_FRACTION, Example, is_held_out
from edusim.training.sources.synthetic import pair_nearest_neighbors

_DETOKENIZER = TreebankWordDetokenizer()
_MIN_SIMILAR_LENGTH_RATIO = 0.6
_MAX_PAIRS_PER_SEGMENT = 16
_VERSES_PER_DOCUMENT = 25  # About one chapter. The files have no verse references.
_MERGED_VERSE = "<range>"
_NLI_LABELS = {
    **dict.fromkeys(["entailment", "SUPPORTS", "0"], (0.0, 1.0)),
    **dict.fromkeys(["neutral", "NOT ENOUGH INFO", "1"], (0.0, 0.0)),
    **dict.fromkeys(["contradiction", "REFUTES", "2"], (1.0, 0.0)),
}
"""The contradiction and forward labels for each name of an NLI class."""


def find_files(directory: Path, pattern: str) -> list[Path]:
    """Return the files under `directory` whose relative paths end in a match of the regex `pattern`."""
    regex = re.compile(f"(?:{pattern})$")
    paths = [path for path in list_files(directory) if regex.search(path.relative_to(directory).as_posix())]
    if not paths:
        raise InputError(f"{directory}: no file matches {pattern}. Replace it with the complete corpus.")
    return paths


def read_records(directory: Path, pattern: str, columns: Sequence[str] | None = None) -> Iterator[dict[str, Any]]:
    """Yield the records of the JSON Lines, CSV or TSV files under `directory` that match `pattern`.

    `columns` names the fields of a table that has no header.
    """
    for path in find_files(directory, pattern):
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8", newline="") as file:
            if ".json" in path.name:
                yield from map(json.loads, file)
            elif path.suffix == ".csv":
                yield from csv.DictReader(file, columns)
            else:
                yield from csv.DictReader(file, columns, restval="", delimiter="\t", quoting=csv.QUOTE_NONE)


def detokenize_text(text: str) -> str:
    """Return the Penn Treebank style tokens of `text` with conventional spacing and quotes."""
    text = re.sub(r"(?:``|'') (.*?) ''", r"`` \1 ''", text)  # WikiSplit also opens quotes with ''.
    return re.sub(r" \.(?= )", ".", _DETOKENIZER.detokenize(text.split()))


def load_paws(directory: Path, rng: random.Random, held_out: bool = False) -> Iterator[Example]:
    """Yield the train split of PAWS, or the dev split if `held_out`. Half of the pairs are detokenized."""
    table = load_pairs(str(directory), split="dev" if held_out else "train", default_split="", labelled=True)
    for pair, label in zip(table.pairs, table.labels or [], strict=True):
        text_a, text_b = map(detokenize_text, pair) if rng.random() < 0.5 else pair
        yield Example(text_a, text_b, meaning=float(label), reuse=1.0, held_out=held_out)


def load_pan(directory: Path, rng: random.Random, held_out: bool = False) -> Iterator[Example]:
    """Yield nine tenths of PAN's train split, or the remaining tenth if `held_out`."""
    table = load_pairs(str(directory), split="train", default_split="", labelled=True)
    for pair, label in zip(table.pairs, table.labels or [], strict=True):
        if is_held_out("\t".join(pair), PROJECT_HELD_OUT_FRACTION) == held_out:
            yield Example(pair[0], pair[1], reuse=float(label), held_out=held_out)


def load_mnli(directory: Path, rng: random.Random) -> list[Example]:
    """Return MultiNLI's training pairs of similar length, which can be equivalent, and half as many others."""
    similar: list[Example] = []
    others: list[Example] = []
    for example in _read_nli_pairs(directory, r"train\.jsonl"):
        shorter, longer = sorted(len(text.split()) for text in example[:2])
        (similar if shorter >= _MIN_SIMILAR_LENGTH_RATIO * longer else others).append(example)
    return similar + rng.sample(others, min(len(others), len(similar) // 2))


def load_snli(directory: Path, rng: random.Random) -> Iterator[Example]:
    """Yield SNLI's dev and test splits, without their contradiction labels, which assume a shared scene."""
    for example in _read_nli_pairs(directory, r"(dev|validation|test)\.(txt|tsv)"):
        yield example._replace(contradiction=None)


def _read_nli_pairs(directory: Path, pattern: str) -> Iterator[Example]:
    for record in read_records(directory, pattern):
        columns = (
            ("premise", "hypothesis", "label") if "premise" in record else ("sentence1", "sentence2", "gold_label")
        )
        premise, hypothesis, label = (str(record[column]) for column in columns)
        if label in _NLI_LABELS:  # The annotators disagreed on the others.
            yield _create_nli_example(premise, hypothesis, label, document=premise)


def _create_nli_example(premise: str, hypothesis: str, label: str, document: str) -> Example:
    contradiction, forward = _NLI_LABELS[label]
    return Example(premise, hypothesis, None, None, contradiction, forward, held_out=is_held_out(document))


def load_vitaminc(directory: Path, rng: random.Random) -> Iterator[Example]:
    """Yield the evidence and claims of VitaminC's train split."""
    for record in read_records(directory, r"train\.jsonl"):
        evidence, claim = detokenize_text(record["evidence"]), detokenize_text(record["claim"])
        yield _create_nli_example(evidence, claim, record["label"], document=record["page"])


def load_vitaminc_revisions(directory: Path, rng: random.Random) -> Iterator[Example]:
    """Yield VitaminC's evidence sentences before and after a real factual edit."""
    records = (row for row in read_records(directory, r"train\.jsonl") if row["revision_type"] == "real")
    versions = ((row["page"], row["case_id"], detokenize_text(row["evidence"])) for row in records)
    return (example._replace(meaning=0.0, reuse=1.0) for example in _pair_versions(versions, rng))


def load_iterater(directory: Path, rng: random.Random) -> Iterator[Example]:
    """Yield IteraTeR's sentence edits, except in the human-labelled documents, which are for evaluation."""
    evaluation_ids = {str(record["doc_id"]) for record in read_records(directory, r"human.*\.json(l\.gz)?")}
    for record in read_records(directory, r"full_sent_level/train\.json"):
        if (document_id := str(record["doc_id"])) not in evaluation_ids:
            before, after = detokenize_text(record["before_sent"]), detokenize_text(record["after_sent"])
            yield Example(before, after, held_out=is_held_out(document_id))


def load_wmt_mqm(directory: Path, rng: random.Random) -> Iterator[Example]:
    """Yield pairs of English translations of one source segment, without the raters' error tags."""
    versions = (
        (record["doc"], re.sub(r"</?v>|\s", "", record["source"]), re.sub("</?v>", "", record["target"]))
        for record in read_records(directory, r"_(zh|he)en\.tsv")
    )
    return _pair_versions(versions, rng)


def load_bibles(directory: Path, rng: random.Random) -> Iterator[Example]:
    """Yield pairs of translations of one verse, from eBible's line-aligned files."""
    versions = (
        (str(index // _VERSES_PER_DOCUMENT), str(index), verse)
        for path in find_files(directory, r"eng-\w+\.txt")
        for index, (verse, next_verse) in enumerate(itertools.pairwise(path.read_text("utf-8").split("\n")))
        if _MERGED_VERSE not in (verse, next_verse)
    )
    return _pair_versions(versions, rng)


def _pair_versions(versions: Iterable[tuple[str, str, str]], rng: random.Random) -> Iterator[Example]:
    """Yield pairs of distinct texts of one segment. Each of `versions` is a document, a segment and a text."""
    texts_by_segment: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for document, segment, text in versions:
        if words := text.split():
            texts_by_segment[document, segment].add(" ".join(words))
    for (document, _), texts in texts_by_segment.items():
        pairs = list(itertools.combinations(rng.sample(sorted(texts), len(texts)), 2))
        for text_a, text_b in rng.sample(pairs, min(len(pairs), _MAX_PAIRS_PER_SEGMENT)):
            yield Example(text_a, text_b, held_out=is_held_out(document))


def load_tatoeba(directory: Path, rng: random.Random) -> Iterator[Example]:
    """Yield the English sentences that Tatoeba's contributors linked to each other."""
    for record in read_records(directory, r"(dev|test)\.txt", ["language_a", "language_b", "a", "b"]):
        yield Example(record["a"], record["b"], held_out=is_held_out(min(record["a"], record["b"])))


def load_wikisplit(directory: Path, rng: random.Random) -> Iterator[Example]:
    """Yield WikiSplit's sentences, each with its split into two."""
    for record in read_records(directory, r"(tune|validation|test)\.tsv", ["sentence", "split"]):
        sentence, split = record["sentence"], " ".join(map(detokenize_text, record["split"].split("<::::>")))
        yield Example(detokenize_text(sentence), split, held_out=is_held_out(sentence))


def load_banking77(directory: Path, rng: random.Random) -> Iterator[Example]:
    """Yield the questions of Banking77's train split with their nearest neighbors."""
    questions = (record["text"] for record in read_records(directory, r"train\.csv"))
    return pair_nearest_neighbors({text: is_held_out(text) for text in questions}, rng)
