"""Align the answers of a class with each other, without sources: `align_class.py CLASS_FILE ANSWERS_FILE`.

Each question of CLASS_FILE is one class, together with the answers to it in ANSWERS_FILE.
"""

import json
import sys
from collections import Counter
from pathlib import Path

from tables import print_table

import edusim

_MIN_SHARE = 0.2


def main() -> None:
    classes, topics = (list(map(json.loads, Path(path).read_text("utf-8").splitlines())) for path in sys.argv[1:3])
    answers_by_question = {topic["question"]: topic["answers"] for topic in topics}
    totals, detections = Counter[str](), Counter[str]()
    for topic in classes:
        texts = [answer["text"] for answer in topic["answers"]]
        kinds = ["independent"] * len(texts)
        for index, answer in enumerate(topic["answers"]):
            if "original" in answer:
                kinds[index] = kinds[answer["original"]] = f"{answer['kind']} rewording of a classmate, or its original"
        for answer in answers_by_question[topic["question"]]:
            texts.append(answer["text"])
            kinds.append("independent" if answer["kind"] == "independent" else "rewording of an absent source")
        alignment = edusim.align_all({str(index): text for index, text in enumerate(texts)})
        totals.update(kinds)
        detections.update(kinds[int(summary.name)] for summary in alignment.documents if summary.share >= _MIN_SHARE)
    print_table(
        ["answers", "count", "share of 20% or more"], ([kind, totals[kind], detections[kind]] for kind in totals)
    )


if __name__ == "__main__":
    main()
