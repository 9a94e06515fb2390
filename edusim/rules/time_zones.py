"""Time zones, as abbreviations, names or offsets from UTC."""

import re
from dataclasses import dataclass

from edusim.types import Span

_OFFSET = r"[-+]\d\d?(?::?\d\d)?"
_TIME = r"(?:\d:\d\d|(?i:\d\s?[ap]\.?m\b\.?|\bnoon|\bmidnight|o['’]clock))"
_TIME_ZONE = re.compile(
    rf"""(?P<unambiguous> \b(?:UTC|GMT)(?:\s?{_OFFSET})?\b | \b(?:[ECMP][SD]T|CES?T)\b
        | \b(?:Africa|America|Asia|Atlantic|Australia|Europe|Pacific)/[A-Z][a-z]\w+
        | \b(?:[A-Z][a-z]+\s){{1,2}}(?:Standard|Daylight|Summer|Mean|Universal|European)\s[Tt]ime\b )
    | {_TIME} (?P<after_time> Z\b | (?<=:\d\d)\+\d\d:?\d\d | (?<=:\d\d:\d\d)-\d\d:?\d\d
        | (?=\s?\(?(?P<abbreviation> (?:[A-Z]{{1,3}}T|MSK|(?i:[ecmp][sd]t|ces?t|bst|gmt|utc))\b
            (?!\s?{_OFFSET})
            | (?:Eastern|Central|Mountain|Pacific)\b(?!\s[A-Z]\w+\s(?:\w+\s)?[Tt]ime) )) )""",
    re.VERBOSE,
)
_ALIASES = {"GMT": "UTC", "Z": "UTC", "CUT": "UTC"}
# The offsets, in hours, that an abbreviation is used for. People also write EST for EDT, and CET for CEST.
_OFFSETS: dict[str, tuple[float, ...]]
_OFFSETS = {"E[SD]?T": (-5, -4), "C[SD]?T": (-6, -5, 8), "M[SD]?T": (-7, -6), "P[SD]?T": (-8, -7), "CES?T": (1, 2)}
_OFFSETS |= {"[JK]ST": (9,), "BST": (1, 6), "IST": (1, 2, 5.5), "MSK": (3,), "AE[SD]?T": (10, 11)}


@dataclass(frozen=True, slots=True)
class TimeZone(Span):
    """A time zone whose `code` is the uppercase abbreviation, the IANA name, or UTC followed by an offset."""

    code: str

    def may_equal(self, other: TimeZone) -> bool:
        """Return whether `other` may be the same zone: ET may be EST or EDT, and an abbreviation any IANA name."""
        short, long = sorted((self.code, other.code), key=len)
        if short.isalpha() and (offset := re.fullmatch(r"UTC([-+]\d+):(\d+)", long)) and short != "UTC":
            hours = int(offset[1]) + int(offset[2]) / 60
            return all(hours in known for name, known in _OFFSETS.items() if re.fullmatch(name, short))
        if len({_get_notation(short), _get_notation(long)}) > 1:
            return short != "UTC" or "/" in long
        return short == long or short == re.sub(r"(?<=^[ECMP])[SD](?=T$)", "", long)


def find_time_zones(text: str) -> list[TimeZone]:
    """Return the time zones of `text`. An abbreviation that has other meanings counts only after a time."""
    zones = {}
    for match in _TIME_ZONE.finditer(text):
        group = next(name for name in ("unambiguous", "abbreviation", "after_time") if match[name])
        if not (group == "abbreviation" and text.isupper() and not match[group].endswith(("ST", "DT"))):
            zones[match.start(group)] = TimeZone(match[group], *match.span(group), _normalize_zone(match[group]))
    return list(zones.values())


def _get_notation(code: str) -> str:
    return "name" if "/" in code else "abbreviation" if code.isalpha() else "offset"


def _normalize_zone(zone: str) -> str:
    if offset := re.search(r"([-+])(\d\d?):?(\d\d)?$", zone):
        sign, hours, minutes = offset[1], int(offset[2]), int(offset[3] or 0)
        return f"UTC{sign}{hours}:{minutes}" if hours or minutes else "UTC"
    if "/" in zone:
        return zone
    if len(zone) > 4:
        zone = "".join(word[0] for word in zone.split() if word.lower() not in ("the", "time")) + "T"
    return _ALIASES.get(zone.upper(), zone.upper())
