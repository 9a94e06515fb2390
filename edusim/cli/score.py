"""`edusim score`: corpus and sentence scores of line-aligned files."""

import functools
import json
from collections.abc import Sequence
from typing import Any

import click

from edusim.cli import options
from edusim.cli.console import print_escaped, print_json
from edusim.errors import InputError
from edusim.io.output import write_text
from edusim.io.text import get_source_name, read_text
from edusim.metrics import METRICS, CorpusScore, PairedBootstrap, corpus_score, run_paired_bootstrap, score
from edusim.metrics.bootstrap import DEFAULT_SAMPLE_COUNT, DEFAULT_SEED, MAX_SAMPLE_COUNT
from edusim.metrics.options import DEFAULT_SMOOTHING_VALUES
from edusim.metrics.scoring import configure_metric, validate_text_lengths
from edusim.metrics.tokenizers import TOKENIZERS

_METRIC_HELP = f"One of {', '.join(METRICS)} and chrf++. Repeat it for several metrics.  [default: bleu, chrf, ter]"
_CASE_HELP = "Whether to ignore letter case.  [default: case-sensitive for bleu, chrf and nist]"
_SAMPLES_HELP = f"Number of bootstrap samples.  [default: {DEFAULT_SAMPLE_COUNT}]"


@click.command()
@click.argument("hypotheses")
@click.argument("references", nargs=-1, required=True)
@click.option("--metric", "-m", "names", multiple=True, type=str.lower, metavar="NAME", help=_METRIC_HELP)
@click.option("--lowercase/--case-sensitive", default=None, help=_CASE_HELP)
@click.option("--tokenize", type=click.Choice(TOKENIZERS), help="Tokenizer.  [default: 13a; none for ter]")
@click.option("--smooth-method", type=click.Choice(DEFAULT_SMOOTHING_VALUES), help="BLEU's smoothing.  [default: exp]")
@click.option("--smooth-value", type=float, help="BLEU's smoothing value.  [default: 0.1 for floor, 1 for add-k]")
@click.option("--char-order", type=int, help="chrF's character n-gram order.  [default: 6]")
@click.option("--word-order", type=int, help="chrF's word n-gram order.  [default: 0; 2 for chrf++]")
@click.option("--beta", type=float, help="chrF's weight of recall relative to precision.  [default: 2]")
@click.option("--sentence-level", is_flag=True, help="Print each line's scores instead, as TSV or JSON Lines.")
@click.option("--baseline", metavar="FILE", help="Compare with this system's output by paired bootstrap resampling.")
@click.option("--samples", type=click.IntRange(1, MAX_SAMPLE_COUNT), help=_SAMPLES_HELP)
@click.option("--seed", type=click.IntRange(0), help=f"Seed of the bootstrap.  [default: {DEFAULT_SEED}]")
@options.as_json
def command(
    hypotheses: str,
    references: tuple[str, ...],
    names: tuple[str, ...],
    sentence_level: bool,
    baseline: str | None,
    samples: int | None,
    seed: int | None,
    as_json: bool,
    **metric_options: Any,
) -> None:
    """Score the file HYPOTHESES against one or more REFERENCES files, with one segment on each line.

    BLEU, chrF and TER equal sacrebleu's values. Each option applies to the selected metrics that have it. One file can
    be - for standard input.
    """
    if baseline and sentence_level:
        raise InputError("--baseline compares corpus scores. Omit either --baseline or --sentence-level.")
    if not baseline and (samples, seed) != (None, None):
        raise InputError("--samples and --seed configure the paired bootstrap. Add --baseline FILE, or omit them.")
    options_by_metric = _assign_options(names or ("bleu", "chrf", "ter"), metric_options)
    lines = _read_aligned_files([hypotheses, *references, *filter(None, [baseline])])
    for name, settings in options_by_metric.items():
        for path, texts in lines.items():
            validate_text_lengths(texts, configure_metric(name, settings), functools.partial(_format_location, path))
    system, reference_lists, jobs = lines[hypotheses], [lines[path] for path in references], options_by_metric.items()
    if sentence_level:
        columns = {name: score(name, system, reference_lists, **settings).tolist() for name, settings in jobs}
        _print_sentence_scores(columns, as_json)
    elif baseline:
        samples, seed = samples or DEFAULT_SAMPLE_COUNT, DEFAULT_SEED if seed is None else seed
        compare = functools.partial(run_paired_bootstrap, sample_count=samples, seed=seed)
        results = [compare(name, system, lines[baseline], reference_lists, **settings) for name, settings in jobs]
        _print_results(results, as_json)
    else:
        _print_results([corpus_score(name, system, reference_lists, **settings) for name, settings in jobs], as_json)


def _assign_options(names: Sequence[str], values: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Map each metric name to those of the option `values` that are set and that it supports."""
    values = {key: value for key, value in values.items() if value is not None}
    supported = {name: configure_metric(name, {}).option_names for name in names}
    for key in values:
        if not any(key in option_names for option_names in supported.values()):
            flag = "--case-sensitive" if values[key] is False else f"--{key.replace('_', '-')}"
            raise InputError(f"{flag} does not apply to {' or '.join(supported)}. Omit it, or select another --metric.")
    return {name: {key: values[key] for key in keys if key in values} for name, keys in supported.items()}


def _read_aligned_files(paths: Sequence[str]) -> dict[str, list[str]]:
    """Return the lines of each of `paths`, which must have the same non-zero number of lines."""
    if paths.count("-") > 1:
        raise InputError("Standard input (-) can be read only once. Pass the other inputs as files.")
    lines = {path: _split_segments(read_text(path)) for path in dict.fromkeys(paths)}
    first_name, line_count = get_source_name(paths[0]), len(lines[paths[0]])
    for path, texts in lines.items():
        if len(texts) != line_count:
            counts = f"{get_source_name(path)} has {len(texts):,} lines, but {first_name} has {line_count:,}"
            raise InputError(f"{counts}. Each file needs one line for every segment; blank lines count too.")
    if not line_count:
        raise InputError(f"{first_name} is empty. Pass files with one segment on each line.")
    return lines


def _format_location(path: str, index: int) -> str:
    return f"{get_source_name(path)}, line {index + 1}"


def _split_segments(text: str) -> list[str]:
    """Split `text` at line feeds. As in sacrebleu, a carriage return is whitespace, unless there is no line feed."""
    segments = text.split("\n" if "\n" in text else "\r")
    return segments if segments[-1] else segments[:-1]


def _print_sentence_scores(columns: dict[str, list[float]], as_json: bool) -> None:
    rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    if as_json:
        write_text((json.dumps(row) + "\n" for row in rows), None)
    else:
        click.echo("\t".join(columns))
        write_text(("\t".join(f"{value:.4f}" for value in row.values()) + "\n" for row in rows), None)


def _print_results(results: Sequence[CorpusScore | PairedBootstrap], as_json: bool) -> None:
    if as_json:
        print_json([result.to_dict() for result in results])
        return
    cells = [_format_cells(result) for result in results]
    rows = [list(cells[0]), *(list(row.values()) for row in cells)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *numbers, signature in rows:
        padded_numbers = map(str.rjust, numbers, widths[1:-1], strict=True)
        print_escaped("  ".join([name.ljust(widths[0]), *padded_numbers, signature]))


def _format_cells(result: CorpusScore | PairedBootstrap) -> dict[str, str]:
    """Return the table cells of `result`, by column name. Percentages have two decimals, and other scales four."""
    system = result if isinstance(result, CorpusScore) else result.system
    metric = configure_metric(system.name.rstrip("+"), {})
    precision = ".2f" if metric.is_error_rate or metric.perfect_score == 100 else ".4f"
    cells = {"metric": system.name, "score": f"{system.score:{precision}}"}
    if isinstance(result, PairedBootstrap):
        cells["baseline"] = f"{result.baseline.score:{precision}}"
        cells["difference"] = f"{result.difference:+{precision}}"
        cells["95% interval"] = " to ".join(f"{bound:+{precision}}" for bound in result.interval)
        cells["p-value"] = f"{result.p_value:.4f}"
    return cells | {"signature": system.signature}
