"""The `edusim mine` command, which finds paraphrases and duplicates in a list of texts."""

import itertools
from collections.abc import Iterator
from typing import Any

import click

from edusim.cli import options
from edusim.cli.console import print_escaped
from edusim.errors import InputError
from edusim.io.command_inputs import read_text_list, read_text_list_pair
from edusim.io.tables.table import BINARY_FORMATS, TABLE_FORMAT_BY_SUFFIX, WORKBOOK
from edusim.io.tables.workbooks import validate_sheet_row
from edusim.io.tables.writer import resolve_output_format, write_rows
from edusim.io.text import get_suffix
from edusim.io.text_lists import TextList, TextListOptions
from edusim.storage.files import validate_output_paths
from edusim.types import Match

_TABLE_FORMATS = {*TABLE_FORMAT_BY_SUFFIX.values(), ";"}


@click.command()
@click.argument("file")
@options.column
@click.option("--id", "id_column", metavar="COLUMN", help="Column that identifies each row.  [default: line numbers]")
@click.option("--within", metavar="COLUMN", help="Match only rows with the same value in this column.")
@options.header
@options.sheet
@click.option("--against", metavar="FILE", help="Match each text against this second list or table instead.")
@click.option("--groups", is_flag=True, help="Print groups, each with a representative text and its duplicates.")
@click.option("--deduplicated", metavar="FILE", help="Write a copy without duplicates, and print the removed rows.")
@options.model
@options.threshold
@click.option("--effort", default=1.0, show_default=True, help="Candidates to score per text; more while they match.")
@options.scheduler
@options.output
def command(
    file: str, against: str | None, groups: bool, deduplicated: str | None, output: str | None, **settings: Any
) -> None:
    """Print the pairs of texts in FILE that have the same meaning.

    The texts are the lines of a text file, a column of a table, the strings of a JSON array or object, or the
    blocks of a Markdown, HTML, Word or PDF document. A summary follows on standard error.
    """
    validate_output_paths([output, deduplicated], [file, against])
    list_options = TextListOptions(*map(settings.pop, ("column", "id_column", "within", "header", "sheet")))
    if against:
        list_a, list_b = read_text_list_pair((file, against), list_options, is_deduplicated=bool(deduplicated))
    else:
        list_a = list_b = read_text_list(file, list_options, is_deduplicated=bool(deduplicated))
    output_format = resolve_output_format(list_a.format if list_a.format in _TABLE_FORMATS else "\t", output)
    if deduplicated:
        _validate_copy_path(deduplicated, file, list_a.format)

    from edusim.duplicates.mine import mine
    from edusim.paraphrase.model import load
    from edusim.text.pairs import validate_text

    settings["model"] = loaded_model = load(settings["model"])
    for text_list in (list_a, list_b) if against else (list_a,):
        for index, text in enumerate(text_list.texts):
            if text.strip():
                location = text_list.get_location(index)
                validate_text(f"{location}: the text", text, loaded_model.features.text_limit)
                if output_format == WORKBOOK:
                    validate_sheet_row([text_list.ids[index], text], 1, location)

    matches = mine(
        list_a.texts,
        against=list_b.texts if against else None,
        within=list_a.group_keys + list_b.group_keys * bool(against),
        groups=groups or bool(deduplicated and not against),
        **settings,
    )
    removed_indices = {match.a if against else match.b for match in matches}
    if deduplicated:
        list_a.write_without_rows(removed_indices, deduplicated)
    if groups:
        header, rows = ["group", "id", "probability", "text"], _iterate_group_rows(list_a, matches)
    else:
        sides = ("a", "b") if not deduplicated else ("removed", "kept") if against else ("kept", "removed")
        header = [*(f"id_{side}" for side in sides), "probability", *(f"text_{side}" for side in sides)]
        rows = _iterate_pair_rows(list_a, list_b, matches)
    write_rows(header, rows, output_format, output)
    row_count = len(list_a.texts)
    summary = _format_summary(matches, row_count, has_against=bool(against), has_groups=groups or bool(deduplicated))
    if deduplicated:
        summary += f" Removed {len(removed_indices):,} and kept {row_count - len(removed_indices):,} in {deduplicated}."
    print_escaped(summary, to_stderr=True)


def _format_summary(matches: list[Match], row_count: int, *, has_against: bool, has_groups: bool) -> str:
    """Return a sentence that counts the rows in `matches`, out of the `row_count` rows of the first list."""
    indices_a, indices_b = {match.a for match in matches}, {match.b for match in matches}
    if has_against:
        count, predicate = len(indices_a), "in the other file"
    elif has_groups:
        count = len(indices_b)
        predicate = f"{'a duplicate' if count == 1 else 'duplicates'}, in {_format_count(len(indices_a), 'group')}"
    else:
        count, predicate = len(indices_a | indices_b), f"in {_format_count(len(matches), 'matching pair')}"
    return f"{count:,} of {_format_count(row_count, 'row')} {'is' if count == 1 else 'are'} {predicate}."


def _format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _validate_copy_path(copy_path: str, input_path: str, input_format: str) -> None:
    """Raise `InputError` unless the extension of `copy_path` suits `input_format`, which the copy keeps."""
    suffix = get_suffix(copy_path)
    if input_format in BINARY_FORMATS:
        is_valid = TABLE_FORMAT_BY_SUFFIX.get(suffix) == input_format and suffix != ".xlsm"
    elif input_format not in _TABLE_FORMATS:
        is_valid = suffix not in TABLE_FORMAT_BY_SUFFIX
    else:
        # The content need not show the delimiter that the extension implies, as in a table of one column.
        has_input_suffix = input_path == "-" or suffix == get_suffix(input_path)
        copy_format = resolve_output_format(input_format, copy_path)
        is_delimited = {input_format, copy_format} <= set("\t,;")
        is_valid = copy_format == input_format or (has_input_suffix and is_delimited)
    if copy_path == "-" or not is_valid:
        expected_suffix = {"\t": ".tsv or .txt", ",": ".csv", ";": ".csv"}.get(input_format, input_format)
        raise InputError(f"{copy_path}: --deduplicated keeps the input format. Use the extension {expected_suffix}.")


def _iterate_pair_rows(list_a: TextList, list_b: TextList, matches: list[Match]) -> Iterator[list[Any]]:
    for match in matches:
        ids = [list_a.ids[match.a], list_b.ids[match.b]]
        yield [*ids, match.probability, list_a.texts[match.a], list_b.texts[match.b]]


def _iterate_group_rows(text_list: TextList, matches: list[Match]) -> Iterator[list[Any]]:
    groups = itertools.groupby(matches, lambda match: match.a)
    for group_number, (representative, members) in enumerate(groups, 1):
        for match in (Match(representative, representative, 1.0), *members):
            yield [group_number, text_list.ids[match.b], match.probability, text_list.texts[match.b]]
