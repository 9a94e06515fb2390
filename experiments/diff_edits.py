"""Accuracy and speed of `diff` on real edits.

    python experiments/diff_edits.py accuracy ITERATER_SENTENCES.jsonl.gz [EDITS.jsonl]
    python experiments/diff_edits.py speed ITERATER_SENTENCES.jsonl.gz

EDITS.jsonl has `text_a`, `text_b` and `label`, which is 1 for the same meaning. Of IteraTeR's human-labelled
sentences, "fluency" edits keep the meaning and "meaning-changed" edits do not.
"""

import argparse
import gzip
import itertools
import json
import random
import re
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from cases import Case
from tables import print_table

import edusim

CASES_PER_LABEL = 60
EDITS_PER_DOCUMENT = 6
WORDS_PER_PAGE = 500


def read_iterater(path: Path) -> tuple[list[Case], list[str]]:
    """Return the labelled edits, and the well-formed sentences of the other edits, for use as unedited text."""
    rows = [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]
    cases, sentences, labels = {}, set(), {"fluency": 1, "meaning-changed": 0}
    for row in rows:
        old, new = (" ".join(row[key].split()) for key in ("before_sent", "after_sent"))
        if row["labels"] in labels and old and new and old != new:
            cases[old] = Case(old, new, labels[row["labels"]], row["labels"])
        elif re.fullmatch(r"[A-Z][\w ,'-]{60,250}[a-z]{4}\.", old):
            sentences.add(old)
    return list(cases.values()), sorted(sentences - cases.keys())


def sample_balanced(cases: list[Case]) -> list[Case]:
    """Return `CASES_PER_LABEL` edits of each label, each from a different original sentence."""
    shuffled = random.Random(0).sample(cases, len(cases))
    return [case for label in (0, 1) for case in [item for item in shuffled if item.label == label][:CASES_PER_LABEL]]


def score_document(cases: Sequence[Case], sentences: list[str], rng: random.Random) -> Counter[str]:
    """Place `cases` in a document with one added, one removed and one moved paragraph, and count the outcomes."""
    filler = iter(rng.sample(sentences, 5 * len(cases) + 9))
    old, new = [], []
    for index, case in enumerate(cases):
        before, after, unedited = next(filler), next(filler), " ".join(itertools.islice(filler, 3))
        for paragraphs, text in ((old, case.a), (new, case.b)):
            paragraphs += [f"## Part {index + 1}", f"{before} {text} {after}", unedited]
    added, removed, moved = (" ".join(itertools.islice(filler, 3)) for _ in range(3))
    old.insert(rng.randrange(1, len(old)), removed)
    new.insert(rng.randrange(1, len(new)), added)
    texts = "\n\n".join([old[0], moved, *old[1:]]), "\n\n".join([*new, moved])
    edits = edusim.diff(*texts).edits

    def find_edits(old_text: str, new_text: str) -> set[int]:
        spans = [
            edusim.Span(part, text.find(part), text.find(part) + len(part))
            for part, text in zip((old_text, new_text), texts, strict=True)
        ]
        return {
            index
            for index, edit in enumerate(edits)
            if any(
                side and span.text and side.overlaps(span)
                for side, span in zip((edit.old, edit.new), spans, strict=True)
            )
        }

    counts, explained = Counter[str](), set()
    for case in cases:
        explained |= (indices := find_edits(case.a, case.b))
        counts[classify_outcome(case, any(edits[index].is_meaning_change for index in indices))] += 1
    for kind, pair in {"added": ("", added), "removed": (removed, ""), "moved": (moved, moved)}.items():
        explained |= (indices := find_edits(*pair))
        counts["block errors"] += [edits[index].kind for index in indices] != [kind]
    counts["spurious"] = sum(edit.is_meaning_change for index, edit in enumerate(edits) if index not in explained)
    return counts


def classify_outcome(case: Case, is_reported: bool) -> str:
    return "correct" if is_reported != case.label else "false alarms" if is_reported else "missed"


def print_accuracy(data_sets: dict[str, list[Case]], sentences: list[str]) -> None:
    rng, rows = random.Random(0), []
    for name, cases in data_sets.items():
        labels = edusim.load().predict([case[:2] for case in cases])
        results = [edusim.diff(case.a, case.b) for case in cases]
        batches = itertools.batched(rng.sample(cases, len(cases)), EDITS_PER_DOCUMENT, strict=False)
        outcomes = {
            "`predict`": Counter(map(classify_outcome, cases, labels == 0, strict=True)),
            "`diff`, alone": Counter(
                map(classify_outcome, cases, (item.has_meaning_change for item in results), strict=True)
            ),
            "`diff`, in documents": sum((score_document(batch, sentences, rng) for batch in batches), Counter()),
        }
        for method, counts in outcomes.items():
            errors = (counts[key] for key in ("missed", "false alarms", "spurious", "block errors"))
            rows.append([name, len(cases), method, counts["correct"] / len(cases), *errors])
    print_table(["edits", "count", "method", "accuracy", "missed", "false alarms", "spurious", "block errors"], rows)


def measure_cpu_seconds(function: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def print_speed(cases: list[Case], sentences: list[str], page_counts: Sequence[int]) -> None:
    """Edit every twentieth sentence. A unique name in each sentence defeats the caches."""
    rng, model, rows = random.Random(0), edusim.load(), []
    names = ("".join(letters).title() for letters in itertools.product("bdgklmnprs", "aeiou", repeat=3))
    cases = [case for case in cases if case.a.endswith(".") and case.b.endswith(".") and ". " not in case.a + case.b]
    edusim.diff(*(" ".join(case[side] for case in cases[:20]) for side in (0, 1)))
    for page_count, heading in itertools.product(page_counts, ["", "# "]):
        pairs, word_count = [], 0
        while word_count < page_count * WORDS_PER_PAGE:
            pair = rng.choice(cases)[:2] if len(pairs) % 20 == 7 else [rng.choice(sentences)] * 2
            name = next(names)
            pairs.append(tuple(f"{name} wrote: {text}" for text in pair))
            word_count += len(pairs[-1][0].split())
        texts = [
            "\n\n".join([f"{heading}Report", *map(" ".join, itertools.batched(side, 5, strict=False))])
            for side in zip(*pairs, strict=True)
        ]
        edited = [(a.replace("wrote", "said"), b.replace("wrote", "said")) for a, b in pairs if a != b]
        seconds, baseline = measure_cpu_seconds(edusim.diff, *texts), measure_cpu_seconds(model.predict, edited)
        figures = f"{seconds:.2f}", f"{baseline:.2f}", f"{seconds / baseline:.2f}x"
        rows.append([page_count, "Markdown" if heading else "text", len(edited), *figures])
    print_table(["pages", "format", "edited sentences", "`diff`, CPU s", "`predict`, CPU s", "ratio"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", choices=["accuracy", "speed"])
    parser.add_argument("iterater", type=Path)
    parser.add_argument("edits", type=Path, nargs="?")
    parser.add_argument("--pages", type=int, nargs="+", default=[100, 1000])
    options = parser.parse_args()
    iterater_cases, unedited_sentences = read_iterater(options.iterater)
    if options.table == "speed":
        print_speed(iterater_cases, unedited_sentences, options.pages)
    else:
        data_sets = {"IteraTeR": sample_balanced(iterater_cases)}
        if options.edits:
            records = map(json.loads, options.edits.read_text("utf-8").splitlines())
            data_sets[options.edits.name] = [Case(row["text_a"], row["text_b"], row["label"], "") for row in records]
        print_accuracy(data_sets, unedited_sentences)
