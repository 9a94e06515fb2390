"""Selection of a table's text and label columns."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from edusim.errors import InputError
from edusim.io.tables.headers import HeaderRule, drop_blank_cells, has_column_names, is_column_name
from edusim.io.tables.table import Table
from edusim.validation import (
    NUMBERED_TEXT_COLUMN_NAMES,
    PAIR_TEXT_COLUMN_NAMES,
    find_pair_column_names,
    normalize_column_name,
    parse_label,
)

_LABEL_NAMES = (
    "label labels goldlabel gold quality isduplicate duplicate isparaphrase paraphrase same class target".split()
)
_NON_TEXT_NAMES = {"id", "label"}
# The remaining known names are ordinary words, which could also be the texts of the first pair.
_UNAMBIGUOUS_NAMES = _NON_TEXT_NAMES.union(*NUMBERED_TEXT_COLUMN_NAMES)
_KNOWN_NAMES = _UNAMBIGUOUS_NAMES.union(_LABEL_NAMES, *PAIR_TEXT_COLUMN_NAMES)


@dataclass(frozen=True, slots=True)
class PairColumnOptions:
    """The selected columns and sheet, by name or 1-based number, and the value of --header. None is inferred."""

    text_a: str | int | None = None
    text_b: str | int | None = None
    label: str | int | None = None
    header: bool | None = None
    sheet: str | None = None

    @property
    def header_rule(self) -> HeaderRule:
        return HeaderRule(self._is_definite_header, _has_known_names, _reject_ambiguous_header, self.header)

    def find_text_columns(self, table: Table) -> tuple[int, int]:
        """Return the indices of the two text columns of `table`."""
        a, b = resolve_column(table, self.text_a, "--text-a"), resolve_column(table, self.text_b, "--text-b")
        if a is None or b is None:
            selected_indices = {a, b, resolve_column(table, self.label, "--label")}
            candidates = [index for index in _find_text_candidates(table) if index not in selected_indices]
            if len(candidates) != (a, b).count(None):
                raise make_ambiguous_column_error(table, "two text columns", "--text-a and --text-b")
            a, b = candidates[0] if a is None else a, candidates[-1] if b is None else b
        if a == b:
            raise InputError(f"{table.source_name}: --text-a and --text-b select the same column, {a + 1}. Change one.")
        return a, b

    def find_label_column(self, table: Table, text_indices: tuple[int, int]) -> int:
        """Return the index of the label column of `table`, which is not inferred from among `text_indices`."""
        if (index := resolve_column(table, self.label, "--label")) is not None:
            return index
        for name in _LABEL_NAMES:
            if (index := find_column_by_name(table, name)) is not None and index not in text_indices:
                return index
        # A column of 1 and 0 with an unknown name may mean anything, even the opposite.
        if table.header is None:
            candidates = [index for index in range(table.column_count) if index not in text_indices]
            if len(candidates) == 1 or len(candidates := _filter_columns(table, candidates, _is_label)) == 1:
                return candidates[0]
        raise make_ambiguous_column_error(table, "label column", '--label, or add a column named "label"')

    def _is_definite_header(self, cells: list[str]) -> bool:
        """Return whether `cells` contain every selected name, or a numbered pair such as text1 and text2."""
        has_numbered_names = any(map(set(map(normalize_column_name, cells)).issuperset, NUMBERED_TEXT_COLUMN_NAMES))
        return len(cells) > 1 and (
            has_numbered_names or has_column_names(cells, (self.text_a, self.text_b, self.label))
        )


DEFAULT_COLUMN_OPTIONS = PairColumnOptions()


def find_column_by_name(table: Table, name: str) -> int | None:
    """Return the index of the column `name`, ignoring case and punctuation. Raise `InputError` if it repeats."""
    header, key = table.header or [], normalize_column_name(name)
    indices = [index for index, cell in enumerate(header) if normalize_column_name(cell) == key]
    if len(indices) > 1:
        cause = f'{len(indices)} columns are named "{header[indices[0]]}"'
        raise InputError(f"{table.source_name}: {cause}. Rename one, or select the columns by number.")
    return indices[0] if indices else None


def resolve_column(table: Table, selector: str | int | None, option: str) -> int | None:
    """Return the index for `selector`, a column name or a 1-based number that was passed as `option`."""
    if selector is None:
        return None
    index = int(selector) - 1 if str(selector).isdecimal() else find_column_by_name(table, str(selector))
    if index not in range(table.column_count):
        cause = f'there is no column "{selector}"; {describe_columns(table)}'
        raise InputError(f"{table.source_name}: {cause}. Change {option}.")
    return index


def describe_columns(table: Table) -> str:
    if table.header is None:
        return f"it has no header and {table.column_count} column{'s' * (table.column_count > 1)}"
    return "its columns are " + ", ".join(f'{number} "{name}"' for number, name in enumerate(table.header, 1))


def make_ambiguous_column_error(table: Table, role: str, options: str) -> InputError:
    return InputError(f"{table.source_name}: cannot identify the {role}; {describe_columns(table)}. Specify {options}.")


def _is_possible_header(cells: list[str]) -> bool:
    names = drop_blank_cells(cells)
    return len(names) > 1 and all(map(is_column_name, names)) and not any(map(_is_label, names))


def _has_known_names(cells: list[str]) -> bool:
    keys = set(map(normalize_column_name, drop_blank_cells(cells)))
    is_known = bool(keys & _UNAMBIGUOUS_NAMES or keys <= _KNOWN_NAMES or find_pair_column_names(cells))
    return is_known and _is_possible_header(cells)


def _reject_ambiguous_header(cells: list[str], location: str) -> bool:
    if _is_possible_header(cells):
        raise InputError(f"{location}: this row may be a header or a pair. Specify --header or --no-header.")
    return False


def _find_text_candidates(table: Table) -> list[int]:
    """Return the columns with known text names, else those with letters, else those with several words."""
    if names := find_pair_column_names(table.header or []):
        return [index for name in names if (index := find_column_by_name(table, name)) is not None]
    keys = list(map(normalize_column_name, table.header or [""] * table.column_count))
    # With text_a but no text_b, another text column is more likely a comment than the missing text.
    if set(keys) & (_UNAMBIGUOUS_NAMES - _NON_TEXT_NAMES):
        return []
    indices = [index for index, key in enumerate(keys) if key not in _NON_TEXT_NAMES]
    indices = _filter_columns(table, indices, lambda cell: any(map(str.isalpha, cell)) and not _is_label(cell))
    return indices if len(indices) <= 2 else _filter_columns(table, indices, lambda cell: " " in cell.strip())


def _is_label(cell: str) -> bool:
    return parse_label(cell) is not None


def _filter_columns(table: Table, indices: Iterable[int], predicate: Callable[[str], bool]) -> list[int]:
    """Return the `indices` where half of the cells satisfy `predicate`, so that an invalid cell is reported later."""
    return [index for index in indices if 2 * sum(map(predicate, table.get_column(index))) >= len(table.rows)]
