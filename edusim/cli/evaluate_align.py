"""The `edusim evaluate-align` command, which scores passage alignment against gold passages."""

from dataclasses import astuple
from itertools import compress
from pathlib import Path

import click

from edusim.cli import options
from edusim.cli.console import print_fields, print_json
from edusim.corpora.document_pairs import HALF_NAMES, DocumentPair, load_document_pairs
from edusim.io.pan import read_passage_ranges
from edusim.io.text import read_text
from edusim.types import PassageRanges


@click.command()
@click.argument("data")
@click.option("--split", type=click.Choice(["train", "test"]), help="The corpus, if DATA has both.  [default: train]")
@click.option("--half", type=click.Choice(HALF_NAMES), help="Score only this half. edusim was tuned on half of pan13.")
@click.option(
    "--detections",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Score these XML files instead of edusim. A pair without a file has no detections.",
)
@options.as_json
def command(data: str, split: str | None, half: str | None, detections: Path | None, as_json: bool) -> None:
    """Score passage alignment on DATA: pan13, or a directory with the same layout."""
    from edusim.passages.align import align
    from edusim.passages.plagdet import compute_plagdet
    from edusim.threads import parallel_map

    def detect_passages(pair: DocumentPair) -> list[PassageRanges]:
        if detections:
            return read_passage_ranges(path) if (path := detections / pair.truth_path.name).exists() else []
        passages = align(read_text(pair.suspicious_path), read_text(pair.source_path))
        return [(range(passage.a.start, passage.a.end), range(passage.b.start, passage.b.end)) for passage in passages]

    pairs = load_document_pairs(data, half, split)
    truths = [read_passage_ranges(pair.truth_path) for pair in pairs]
    results = list(zip(truths, parallel_map(detect_passages, pairs, "Aligning documents"), strict=True))
    kinds = sorted({pair.kind for pair in compress(pairs, truths)})
    scores = {kind: compute_plagdet(compress(results, (pair.kind == kind for pair in pairs))) for kind in kinds}
    overall = compute_plagdet(results)
    false_alarm_count = sum(bool(passages) for cases, passages in results if not cases)
    if as_json:
        by_kind = {kind: score.to_dict() for kind, score in scores.items()}
        print_json(overall.to_dict() | {"pairs": len(pairs), "false_alarms": false_alarm_count, "kinds": by_kind})
        return
    line_format = "plagdet {:.3f}, precision {:.3f}, recall {:.3f}, granularity {:.3f}"
    fields = {kind: line_format.format(*astuple(score)) for kind, score in (scores | {"all": overall}).items()}
    summary = f"{len(pairs):,}; {false_alarm_count:,} of the {truths.count([]):,} without reuse have a detection"
    print_fields({"pairs": summary, **fields})
