"""The numbers of sections and list items, and references to them."""

import itertools
import re
import sys
from collections.abc import Iterable, Iterator, Set
from typing import NamedTuple

_NOUNS = r"(?i:section|article|clause|chapter|part|paragraph|step|item|appendix|schedule)"
LABEL = re.compile(
    rf"""(?P<noun>{_NOUNS}\s|§\s?)? (?P<opening>\()?
    (?P<number> (?P<parent>(?:\d{{1,3}}\.)*) (?P<last>\d{{1,3}} | [a-zA-Z] | [ivx]{{2,5}} | [IVX]{{2,5}}) )
    (?: (?P<closing>[.)]|(?(noun):|(?!))) (?=\s+\S) | (?=\s+[-–—A-Z"“(]) | (?(noun)\.?$|(?!)) )""",
    re.VERBOSE,
)
_NUMBER = re.compile(r"\b(?:\d++(?:\.\d++)*+|[a-zA-Z]|[IVX]++)\b")
# "Sections 2, 3 and 5", but not "Article 6 of the Convention", which refers to another document.
_REFERENCE = re.compile(
    rf"""(?P<noun>\b{_NOUNS}(?P<plural>[sS])?\s+|§(?P<second_sign>§)?\s*)
    (?P<numbers>\(?{_NUMBER.pattern}
        (?:(?(plural)|(?(second_sign)|(?!)))\)?(?:,?\s+(?:and|or|to|through)\s+|,\s+|[-–])\(?{_NUMBER.pattern})*+)
    (?!(?:\(\w+\))*+\)?\s+of\s+(?:the\s+)?(?!Agreement|Contract|Licen[cs]e|Policy|Terms|Th[ie]s)[A-Z])""",
    re.VERBOSE,
)
_ROMAN_NUMERALS = {
    tens + ones: 10 * len(tens) + value
    for tens in ("", "x", "xx", "xxx")
    for value, ones in enumerate(["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"])
}


class Label(NamedTuple):
    """A number such as "3.1" in "Section 3.1.", whose whole marker is at `start:end`."""

    start: int
    end: int
    number: str
    is_step: bool


def is_bare_number(match: re.Match[str]) -> bool:
    """Return whether a `match` of `LABEL` has neither a noun such as "Section" nor closing punctuation."""
    return not (match["closing"] or match["noun"])


def select_labels(candidates: Iterable[re.Match[str]], list_item_offsets: Set[int]) -> list[Label]:
    """Return those matches of `LABEL` that belong to a sequence, or start at one of `list_item_offsets`.

    Without a neighbour in its sequence, the 18 of "18. That is the age limit." is content.
    """
    ordinals = {match: list(_parse_ordinals(match)) for match in candidates}
    last_offsets = {ordinal: match.start() for match, values in ordinals.items() for ordinal in values}
    first_offsets = {ordinal: match.start() for match, values in reversed(ordinals.items()) for ordinal in values}

    def is_in_sequence(match: re.Match[str], series: str, value: int) -> bool:
        offset = match.start()
        has_predecessor = first_offsets.get((series, value - 1), offset) < offset
        has_neighbor = has_predecessor or last_offsets.get((series, value + 1), offset) > offset
        if not is_bare_number(match):
            return has_neighbor or match["last"] == "1"
        # "2.5 GB" and "2.6 GB" are content, so a number without punctuation must count from 1, in order.
        if not (match["last"].isdecimal() and has_neighbor):
            return False
        offsets = [first_offsets.get((series, lower), sys.maxsize) for lower in range(1, value)]
        offsets += [first_offsets[series, value], first_offsets.get((series, value + 1), sys.maxsize)]
        return all(a < b for a, b in itertools.pairwise(offsets))

    return [
        Label(*match.span(), match["number"], (match["noun"] or "").lower().startswith("step"))
        for match, values in ordinals.items()
        if match.start() in list_item_offsets or any(is_in_sequence(match, *ordinal) for ordinal in values)
    ]


def renumber_references(text: str, new_numbers: dict[str, str]) -> str:
    """Return `text` with each reference such as "section 3" replaced according to `new_numbers`."""

    def replace_number(match: re.Match[str]) -> str:
        return new_numbers.get(match[0], match[0])

    return _REFERENCE.sub(lambda match: match["noun"] + _NUMBER.sub(replace_number, match["numbers"]), text)


def _parse_ordinals(match: re.Match[str]) -> Iterator[tuple[str, int]]:
    """Yield the series and the value of each interpretation of `match`: "i" is a letter or a numeral."""
    last = match["last"].lower()
    series = f"{match['noun']}{match['parent']}{match['closing']}{match['last'].isupper()}"
    if last.isdecimal():
        yield series, int(last)
    elif len(last) == 1:
        yield f"{series} letter", ord(last)
    if last in _ROMAN_NUMERALS:
        yield f"{series} roman", _ROMAN_NUMERALS[last]
