"""Measure reuse detection in short answers, pairwise and as one collection: `align_answers.py FILE`."""

import json
import sys
from collections import Counter
from pathlib import Path

from tables import print_table

import edusim

_MIN_COVERAGE = 0.2


def main() -> None:
    lines = Path(sys.argv[1]).read_text("utf-8").splitlines()
    sources, answers = {}, {}
    for topic in map(json.loads, lines):
        sources[topic["question"]] = topic["source"]
        answers |= {
            (answer["kind"], topic["question"], index): answer["text"] for index, answer in enumerate(topic["answers"])
        }
    pairwise_counts = Counter(
        kind
        for (kind, question, _), text in answers.items()
        if sum(len(passage.a.text) for passage in edusim.align(text, sources[question])) >= _MIN_COVERAGE * len(text)
    )
    pairs = edusim.align_all({" ".join(map(str, name)): text for name, text in answers.items()}, sources).pairs
    detected = {pair.a for pair in pairs if pair.b in sources and pair.share_a >= _MIN_COVERAGE}
    collection_counts = Counter(name.split()[0] for name in detected)
    kinds = Counter(kind for kind, *_ in answers)
    rows = ([kind, count, pairwise_counts[kind], collection_counts[kind]] for kind, count in kinds.items())
    print_table(["answers", "count", "detected pairwise", "detected in one collection"], rows)
    print("Pairs of answers with a passage:", sum(pair.b not in sources for pair in pairs))


if __name__ == "__main__":
    main()
