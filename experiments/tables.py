"""Markdown tables of results, in the format of the docs."""

from collections.abc import Iterable, Sequence


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print `header`, then each of `rows` as soon as it is computed. Floats are formatted as percentages."""
    print()
    for row in (header, ["---"] * len(header)):
        print(f"| {' | '.join(row)} |")
    for cells in rows:
        formatted = (f"{100 * cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells)
        print(f"| {' | '.join(formatted)} |", flush=True)
