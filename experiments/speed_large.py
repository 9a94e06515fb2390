"""Benchmark commands on large inputs, against a peer that is already loaded: `speed_large.py [JOB]...`."""

import itertools
import random
import sys
import tempfile
from pathlib import Path

import peers
from tables import print_table
from timing import measure_seconds, run_edusim

from edusim.corpora.document_pairs import load_document_pairs, locate_corpus_root
from edusim.corpora.pairs import load_pairs
from edusim.dialogue.datasets import load_utterances
from edusim.io.text import read_text

_ESSAYS, _ESSAY_CHARACTERS, _LARGE_FILE = 200, 4000, 10_000_000


def format_row(job: str, elapsed: float, peer_elapsed: float, megabytes: float) -> list[object]:
    return [job, f"{elapsed:.1f} s, {megabytes:,.0f} MB", f"{peer_elapsed:.1f} s", f"{peer_elapsed / elapsed:.1f}x"]


def measure_align(directory: Path) -> list[list[object]]:
    pairs = load_document_pairs("pan13", "held-out")
    paths = dict.fromkeys(path for pair in pairs if "translation" in pair.kind for path in pair[:2])
    essays = [read_text(path)[:_ESSAY_CHARACTERS] for path in itertools.islice(paths, _ESSAYS)]
    for index, essay in enumerate(essays):
        (directory / f"{index}.md").write_text(essay, "utf-8")
    elapsed, megabytes = run_edusim("align", directory)
    essay_pairs = list(zip(essays[::2], essays[1::2], strict=True))
    peer_elapsed = measure_seconds(peers.load_document_encoder, essay_pairs[:1], essay_pairs)
    return [format_row(f"`edusim align`, {_ESSAYS} documents", elapsed, peer_elapsed, megabytes)]


def measure_segment(directory: Path) -> list[list[object]]:
    """Measure `segment` on 10 MB. The peer's time is extrapolated from 1% of the sentences."""
    pages = map(read_text, sorted(locate_corpus_root("pan13").rglob("source-document*.txt")))
    text = "\n\n".join(pages).replace("\0", "")[:_LARGE_FILE]
    (directory / "large.txt").write_text(text, "utf-8")
    elapsed, megabytes = run_edusim("segment", directory / "large.txt", "--format", "json")
    peer_elapsed = 100 * measure_seconds(
        peers.load_bert_encoder, ["This warms it up."], peers.split_into_sentences(text)[::100]
    )
    return [format_row("`edusim segment`, 10 MB of web pages", elapsed, peer_elapsed, megabytes)]


def measure_training(directory: Path) -> list[list[object]]:
    pairs = load_pairs("pan", split="train", default_split="train", labelled=False).pairs
    elapsed, megabytes = run_edusim("train-pi", "pan", "--features", "paper", "--classifier", "vote", "-o", directory)
    return [
        format_row(
            "`edusim train-pi pan`, `paper`, `vote`",
            elapsed,
            measure_seconds(peers.load_cosine_scorer, pairs[:30], pairs),
            megabytes,
        )
    ]


def measure_mine(directory: Path) -> list[list[object]]:
    """Measure `mine` on a mixture of 80% subtitle lines and 20% sentences from web pages."""
    sources = dict.fromkeys(pair.source_path for pair in load_document_pairs("pan13", "held-out"))
    prose = (sentence for path in sources for sentence in peers.split_into_sentences(read_text(path))[:40])
    texts = [*itertools.islice(load_utterances("opensubtitles", "dev"), 80_000), *itertools.islice(prose, 20_000)]
    random.Random(0).shuffle(texts)
    rows = []
    for count in (10_000, 100_000):
        (directory / "list.txt").write_text("\n".join(texts[:count]), "utf-8")
        elapsed, megabytes = run_edusim("mine", directory / "list.txt")
        rows.append(
            format_row(
                f"`edusim mine`, {count:,} texts",
                elapsed,
                measure_seconds(peers.load_paraphrase_miner, texts[-50:], texts[:count]),
                megabytes,
            )
        )
    return rows


if __name__ == "__main__":
    jobs = {"segment": measure_segment, "train-pi": measure_training, "align": measure_align, "mine": measure_mine}

    def run_job(name: str) -> list[list[object]]:
        with tempfile.TemporaryDirectory() as directory:
            return jobs[name](Path(directory))

    print_table(["job", "edusim", "peer", "ratio"], (cells for name in sys.argv[1:] or jobs for cells in run_job(name)))
