"""The benchmark jobs of `speed.py`: the input, the Python call, the command and the peer of each feature."""

import functools
import json
import random
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import peers
from timing import JobFactory

import edusim
from edusim.corpora.document_pairs import load_document_pairs
from edusim.corpora.pairs import load_pairs
from edusim.corpora.segmented import load_segmented_corpus
from edusim.dialogue.datasets import load_dialogues
from edusim.io.output import write_text
from edusim.io.text import read_text
from edusim.text.document import AnnotatedDocument

type Items = Sequence[Any]
type Command = Callable[[Items, Path], list[object]]
"""A function that writes the items to a directory and returns the command-line arguments."""

_METRICS = "bleu chrf ter meteor nist terp badger cmeteor maxsim sepia".split()


class Job(NamedTuple):
    """A benchmark. `batch_sizes` is for short and for long items, and `min_batch_size` replaces a single item."""

    name: str
    load_items: Callable[[bool], Items]
    batch_sizes: tuple[int, int]
    python: JobFactory
    command: Command
    peer: JobFactory | None
    min_batch_size: int = 1


@functools.cache
def load_labelled_pairs(is_long: bool) -> list[tuple[tuple[str, str], int]]:
    """Return QQP questions, or five-sentence paragraphs from MRPC, of which the first 800 share no sentence."""
    table = load_pairs("mrpc" if is_long else "qqp", split=None, default_split="train", labelled=True)
    rows = list(zip(table.pairs, table.labels or [], strict=True))
    if not is_long:
        return rows
    shuffled = [row for seed in range(10) for row in random.Random(seed).sample(rows, len(rows))]
    return [
        (tuple(" ".join(pair[side] for pair, _ in shuffled[start : start + 5]) for side in (0, 1)), shuffled[start][1])
        for start in range(0, len(shuffled), 5)
    ]


def load_text_pairs(is_long: bool) -> list[tuple[str, str]]:
    return [pair for pair, _ in load_labelled_pairs(is_long)]


def load_texts(is_long: bool) -> list[str]:
    return [text for pair in load_text_pairs(is_long) for text in pair]


def load_documents(is_long: bool) -> list[tuple[str, str]]:
    if not is_long:
        return load_text_pairs(True)
    sample = random.Random(0).sample(load_document_pairs("pan13", "held-out"), 200)
    return [(read_text(pair.suspicious_path), read_text(pair.source_path)) for pair in sample]


def load_edu_lists(is_long: bool) -> list[list[str]]:
    """Return the EDUs of each SciDTB abstract, or of each four abstracts if `is_long`."""
    edu_lists = []
    for document in load_segmented_corpus("scidtb", default_split="train").documents:
        starts = sorted(document.edu_starts or ())
        edu_lists.append([document.text[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)])
    size = 4 if is_long else 1
    return [
        [edu for edus in edu_lists[start : start + size] for edu in edus] for start in range(0, len(edu_lists), size)
    ]


def load_chats(is_long: bool) -> list[list[str]]:
    return [turns if is_long else turns[:2] for turns in load_dialogues("dailydialog", "train")]


def _bind_arguments(function: Callable[..., Any], *settings: Any) -> Callable[[Items], Any]:
    return partial(function, *settings)


def _create_factory(function: Callable[..., Any], *settings: Any) -> JobFactory:
    return partial(_bind_arguments, function, *settings)


def _run_segment(items: Items) -> Any:
    return edusim.segment(items)


def _run_score(metric: str, items: Items) -> Any:
    return edusim.metrics.score(metric, *zip(*items, strict=True))


def _run_similarity(metric: str, level: str, items: Items) -> Any:
    return edusim.similarity(*zip(*items, strict=True), metric, level)


def _run_compare(items: Items) -> Any:
    return edusim.load().compare_all(items)


def _run_predict(model: str, items: Items) -> Any:
    return edusim.load(model).predict(items)


def _train_classifier(items: Items) -> Any:
    return edusim.ParaphraseClassifier().fit(*zip(*items, strict=True))


def _train_segmenter(items: Items) -> Any:
    from edusim.segmenter.train import train_segmenter

    return train_segmenter([AnnotatedDocument.from_edus(edus, "") for edus in items], edusim.load_segmenter().encoder)


def _run_align(items: Items) -> Any:
    return [edusim.align(*pair) for pair in items]


def _run_mine(items: Items) -> Any:
    return edusim.mine(items)


def _train_dialogue(items: Items, output: Path | None = None) -> Any:
    return edusim.dialogue.train(items, epochs=1, output=output)


def _create_dialogue_evaluator() -> Callable[[Items], Any]:
    return _train_dialogue(load_chats(True)[-300:]).evaluate


def _load_labelled_cosine_scorer() -> Callable[[Items], Any]:
    cosine = peers.load_cosine_scorer()
    return lambda items: cosine([pair for pair, _ in items])


def _write_lines(directory: Path, name: str, lines: Iterator[str] | Items) -> Path:
    write_text((f"{line}\n" for line in lines), directory / name)
    return directory / name


def _create_pairs_command(*arguments: object) -> Command:
    def build_arguments(items: Items, directory: Path) -> list[object]:
        return [*arguments, _write_lines(directory, "pairs.jsonl", (json.dumps({"a": a, "b": b}) for a, b in items))]

    return build_arguments


def _create_texts_command(name: str, separator: str) -> Command:
    return lambda items, directory: [name, _write_lines(directory, "texts.txt", (text + separator for text in items))]


def _build_compare_arguments(items: Items, directory: Path) -> list[object]:
    return (
        ["compare", "--", *items[0]]
        if len(items) == 1
        else _create_pairs_command("predict", "--explain")(items, directory)
    )


def _build_train_arguments(items: Items, directory: Path) -> list[object]:
    rows = (json.dumps({"a": a, "b": b, "label": label}) for (a, b), label in items)
    return ["train-pi", _write_lines(directory, "pairs.jsonl", rows), "-o", directory / "model"]


def _create_groups_command(name: str, *arguments: object) -> Command:
    def build_arguments(items: Items, directory: Path) -> list[object]:
        groups = ("\n".join(group) + "\n" for group in items)
        return [*arguments, _write_lines(directory, name, groups), "-o", directory / "model"]

    return build_arguments


def _build_align_arguments(items: Items, directory: Path) -> list[object]:
    """Return the arguments to align all documents with each other, which is more work than the pairs alone."""
    for index, text in enumerate(text for pair in items for text in pair):
        _write_lines(directory, f"{index}.txt", [text])
    return ["align", directory]


def _build_dialogue_evaluate_arguments(items: Items, directory: Path) -> list[object]:
    _train_dialogue(load_chats(True)[-300:], directory / "model")
    file = _write_lines(directory, "chats.jsonl", map(json.dumps, items))
    return ["dialogue", "evaluate", file, "--model", directory / "model"]


def _create_metric_jobs(metric: str) -> Iterator[Job]:
    parsing_batch_sizes, peer = (40, 4), partial(peers.load_metric_scorer, metric) if metric in _METRICS[:5] else None
    needs_parse, command = metric in _METRICS[-2:], partial(_create_pairs_command, "similarity", "--metric", metric)
    yield Job(
        f"score {metric}",
        load_text_pairs,
        parsing_batch_sizes if needs_parse else (1500, 300),
        _create_factory(_run_score, metric),
        command("--raw"),
        peer,
    )
    for level in ("sentence", "edu"):
        batch_sizes = parsing_batch_sizes if needs_parse or level == "edu" else (300, 60)
        python = _create_factory(_run_similarity, metric, level)
        yield Job(
            f"similarity {metric} {level}",
            load_text_pairs,
            batch_sizes,
            python,
            command("--level", level),
            peers.load_cosine_scorer,
        )


JOBS = [
    Job(
        "segment",
        load_texts,
        (200, 20),
        _create_factory(_run_segment),
        _create_texts_command("segment", "\n"),
        peers.load_bert_encoder,
    ),
    Job(
        "compare",
        load_text_pairs,
        (30, 4),
        _create_factory(_run_compare),
        _build_compare_arguments,
        peers.load_entailment_scorer,
    ),
    *(
        Job(
            f"predict {model}",
            load_text_pairs,
            batch_sizes,
            _create_factory(_run_predict, model),
            _create_pairs_command("predict", "--model", model),
            peer,
        )
        for model, batch_sizes, peer in [
            ("meaning", (50, 5), peers.load_entailment_scorer),
            ("reuse", (50, 5), peers.load_entailment_scorer),
            ("paper", (100, 10), peers.load_cosine_scorer),
        ]
    ),
    Job(
        "train-pi",
        load_labelled_pairs,
        (50, 20),
        _create_factory(_train_classifier),
        _build_train_arguments,
        _load_labelled_cosine_scorer,
        min_batch_size=20,
    ),
    Job(
        "train-segmenter",
        load_edu_lists,
        (8, 3),
        _create_factory(_train_segmenter),
        _create_groups_command("corpus.edus", "train-segmenter"),
        None,
        min_batch_size=3,
    ),
    Job(
        "align",
        load_documents,
        (30, 6),
        _create_factory(_run_align),
        _build_align_arguments,
        peers.load_document_encoder,
    ),
    Job(
        "mine",
        load_texts,
        (60, 6),
        _create_factory(_run_mine),
        _create_texts_command("mine", ""),
        peers.load_paraphrase_miner,
        min_batch_size=2,
    ),
    Job(
        "dialogue train",
        load_chats,
        (500, 60),
        _create_factory(_train_dialogue),
        _create_groups_command("chats.txt", "dialogue", "train", "--epochs", 1),
        None,
        min_batch_size=20,
    ),
    Job(
        "dialogue evaluate",
        load_chats,
        (500, 100),
        _create_dialogue_evaluator,
        _build_dialogue_evaluate_arguments,
        None,
    ),
    *(job for metric in _METRICS for job in _create_metric_jobs(metric)),
]
