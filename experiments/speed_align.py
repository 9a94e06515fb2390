"""Measure how the CPU time of `align` grows with the length of two documents: `speed_align.py SENTENCES...`.

One document concatenates PAN 2013's suspicious documents, and the other their sources, so that the density of reuse is
about constant. Recall is over the annotated passages that both documents contain.
"""

import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from tables import print_table

import edusim
from edusim.corpora.document_pairs import DocumentPair, load_document_pairs
from edusim.io.pan import read_passage_ranges
from edusim.io.text import read_text
from edusim.passages.plagdet import compute_plagdet
from edusim.passages.tokenized_document import TokenizedDocument


def concatenate_files(paths: Iterable[Path], sentence_count: int) -> tuple[str, dict[Path, int]]:
    """Join the distinct `paths` up to `sentence_count` sentences. Return the text and the offset of each file."""
    texts, offsets, length = [], {}, 0
    for path in dict.fromkeys(paths):
        texts.append(f"{read_text(path)}\n\n")
        offsets[path], length = length, length + len(texts[-1])
        sentence_count -= TokenizedDocument.from_text(texts[-1], str(path)).sentence_count
        if sentence_count <= 0:
            return "".join(texts), offsets
    raise SystemExit(f"The corpus is {sentence_count:,} sentences too short. Pass a smaller count.")


def shift_range(characters: range, offset: int) -> range:
    return range(characters.start + offset, characters.stop + offset)


def measure_sizes(pairs: list[DocumentPair], sentence_counts: Iterable[int]) -> Iterator[list[object]]:
    """Yield a table row for each of `sentence_counts`."""
    edusim.align(read_text(pairs[0].suspicious_path), read_text(pairs[0].source_path))  # Loads the models.
    for sentence_count in sentence_counts:
        a, offsets_a = concatenate_files((pair.suspicious_path for pair in pairs), sentence_count)
        b, offsets_b = concatenate_files((pair.source_path for pair in pairs), sentence_count)
        start_time = time.process_time()
        passages = edusim.align(a, b)
        seconds = time.process_time() - start_time
        cases = [
            (shift_range(case_a, offsets_a[pair.suspicious_path]), shift_range(case_b, offsets_b[pair.source_path]))
            for pair in pairs
            if pair.suspicious_path in offsets_a and pair.source_path in offsets_b
            for case_a, case_b in read_passage_ranges(pair.truth_path)
        ]
        detections = [
            (range(passage.a.start, passage.a.end), range(passage.b.start, passage.b.end)) for passage in passages
        ]
        recall = compute_plagdet([(cases, detections)]).recall
        yield [f"{sentence_count:,}", f"{seconds:.1f}", f"{len(passages):,}", f"{len(cases):,}", recall]


if __name__ == "__main__":
    rows = measure_sizes(load_document_pairs("pan13"), map(int, sys.argv[1:]))
    print_table(["sentences a side", "CPU time, s", "passages", "annotated passages", "recall"], rows)
