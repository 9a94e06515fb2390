"""Terminal output of a comparison."""

from collections import defaultdict
from collections.abc import Iterator

from rich import box
from rich.columns import Columns
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from edusim.reports.comparison import ComparisonView, DifferenceRow, HighlightedText
from edusim.reports.diff_view import shorten_text

_HIGHLIGHT_STYLE = "bold red underline"
_MAX_DIFFERENCES = 10


def print_comparison(view: ComparisonView, *, has_details: bool = False) -> None:
    """Print the verdict, relation and differences of `view`; with `has_details`, also its alignment and scores."""
    console = Console(highlight=False)
    answer = ("Yes", "bold green") if view.is_paraphrase else ("No", "bold red")
    console.print(Text.assemble(f"{view.question} ", answer, f" (probability {view.probability:.2f})"), soft_wrap=True)
    console.print(Text(f"Relation: {view.relation_description}"), soft_wrap=True)
    differences = view.differences[: None if has_details else _MAX_DIFFERENCES]
    console.print(
        Text("\n").join(_render_differences(differences, view.names)), soft_wrap=True, end="\n" * bool(differences)
    )
    if omitted_count := len(view.differences) - len(differences):
        console.print(f"\nDifferences not shown: {omitted_count:,}. Add --details to list all.")
    if not has_details:
        return
    console.print(_build_alignment_table(view))
    score_table = Table(Column(no_wrap=True), Column(), box=None, padding=(0, 0, 0, 2), show_header=False)
    for level, scores in view.scores.items():
        score_table.add_row(level, Columns(Text(f"{name} {score:.2f}") for name, score in scores.items()))
    console.print(score_table)


def _render_differences(differences: list[DifferenceRow], names: tuple[str, ...]) -> Iterator[Text]:
    """Yield `differences`, and once for all those that share them, their sentences."""
    groups: defaultdict[str, list[DifferenceRow]] = defaultdict(list)
    for difference in differences:
        groups[repr(difference.sentences)].append(difference)
    for rows in groups.values():
        yield Text()
        for kind, texts, _, _ in rows:
            sides = " → ".join(f"“{shorten_text(text)}”" if text else "nothing" for text in texts)
            yield Text(f"{kind}: {sides}" if any(texts) else kind, "yellow")
        for name, location, sentence in zip(names, rows[0].locations, rows[0].sentences, strict=True):
            if sentence:
                yield Text.assemble((f"  {', '.join(filter(None, [name, location]))}: ", "dim"), _render_cell(sentence))


def _build_alignment_table(view: ComparisonView) -> Table:
    text_columns = (Column(Text(name), overflow="fold") for name in view.names)
    table = Table(Column("word overlap", no_wrap=True), *text_columns, box=box.SIMPLE_HEAD)
    for rows, is_folded in view.sections:
        if is_folded:
            table.add_row("", Text(f"... {len(rows):,} identical clauses", "dim"))
            continue
        for cells, score, _ in rows:
            label = Text("none" if score is None else f"{score:.2f}", "dim")
            table.add_row(label, *map(_render_cell, cells))
    return table


def _render_cell(cell: HighlightedText) -> Text:
    return Text.assemble(*((text, _HIGHLIGHT_STYLE if is_marked else "") for text, is_marked in cell))
