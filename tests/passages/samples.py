"""Sample texts for the tests of passage alignment."""

import json
from pathlib import Path

TOPICS = [
    json.loads(line) for line in (Path(__file__).parents[2] / "data/answers.jsonl").read_text("utf-8").splitlines()
]
CLASSES = [
    [answer["text"] for answer in json.loads(line)["answers"]]
    for line in (Path(__file__).parents[2] / "data/class-answers.jsonl").read_text("utf-8").splitlines()
]
"""For each question, nine independent answers, a light rewording of answer 0 and a heavy rewording of answer 5."""
ARTICLES = [topic["source"] for topic in TOPICS]
ORIGINAL = (
    "The ferry to the outer islands leaves the old harbour at dawn, whenever the winter weather allows. "
    "Passengers must carry their own food, because the little café on board has been closed for years. "
    "On a clear day the crossing takes four hours, and seals often follow the boat out of the bay."
)
REWORDED = (
    "Whenever the weather permits in winter, the ferry sails from the old harbour to the outer islands "
    "at dawn. As the small café on board closed years ago, passengers have to bring their own food. "
    "The crossing lasts four hours on a clear day, and the boat is often followed out of the bay by seals."
)


def insert_passage(article_index, passage):
    """Return the article at `article_index` with `passage` appended to its first paragraph."""
    head, _, tail = ARTICLES[article_index].partition("\n\n")
    return f"{head} {passage}\n\n{tail}"
