"""Parsing of amounts, units of measure, dates and times into comparable values."""

import functools
import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

from edusim.text.lexicon import load_bundled_lexicon
from edusim.text.numbers import (
    AND_FRACTION_PATTERN,
    BELOW_10_PATTERN,
    BELOW_100_PATTERN,
    FRACTION_PATTERN,
    NUMBER_PATTERN,
    ORDINAL_PATTERN,
    SEPARATOR_PATTERN,
    build_alternation,
    parse_fraction,
    parse_number,
)
from edusim.text.tokenizer import is_content_word
from edusim.types import Span

type Fields = dict[str, str]
type Parser = Callable[[Fields], list[Amount]]
# Each entry is a size in base units and its names, with _ for a space. Names of up to two letters are case-sensitive.
_EXACT_UNITS = {
    "share": "1/100 % percent per_cent pct",
    "percentage points": "1 percentage_point",
    "seconds": """1/1000 ms millisecond; 1 sec second; 60 min minute; 3600 h hr hour; 86400 day;
        604800 wk week; 1209600 fortnight""",
    "months": "1 month; 12 yr year; 120 decade; 1200 century centuries",
    "metres": """1/1000 mm millimetre millimeter; 1/100 cm centimetre centimeter; 1 m metre meter;
        1000 km Km KM kilometre kilometer""",
    "square metres": "1 m² square_metre square_meter; 1e6 km² square_kilometre square_kilometer",
    "grams": """1/1000000 mcg µg μg microgram; 1/1000 mg milligram; 1 g gram gramme;
        1000 kg Kg KG kilo kilogram kilogramme; 1000000 tonne ton""",
    "litres": "1/1000 ml mL ML millilitre milliliter; 1/100 cl centilitre centiliter; 1 l L litre liter",
    "watts": "1/1000 mW milliwatt; 1 W watt; 1000 kW kilowatt; 1000000 MW megawatt; 1000000000 GW gigawatt",
    "bits": """1 bit; 8 byte; 1e3 Kb kilobit; 8e3 kB KB kb kilobyte; 1e6 Mb megabit; 8e6 MB mb megabyte;
        1e9 Gb gigabit; 8e9 GB gb gigabyte; 1e12 Tb terabit; 8e12 TB tb terabyte""",
    "bytes by 1,024": "1 KB kilobyte; 1024 MB megabyte; 1048576 GB gigabyte; 1073741824 TB terabyte",
    "dollars": "1/100 cent; 1 $ us$ usd dollar us_dollar buck",
    "euros": "1/100 cent; 1 € eur euro",
    "pounds": "1/100 p pence; 1 £ gbp pound quid",
    "yen": "1 ¥ jpy yen",
    "rupees": "1 ₹ inr rupee",
    "celsius": "1 °C °c °_c degrees_c degrees_celsius degree_celsius degrees_centigrade",
    "fahrenheit": "1 °F °f °_f degrees_f degrees_fahrenheit degree_fahrenheit",
}
_IMPERIAL_UNITS = {
    "metres": "0.0254 inch inches; 0.3048 ft foot feet; 0.9144 yd yard; 1609.344 mile",
    "grams": "28.349523125 oz ounce; 453.59237 lb pound",
}
_MONTHS = "january february march april may june july august september october november december".split()
_MONTH_NAMES = build_alternation([*_MONTHS, *(month[:3] for month in _MONTHS), "sept"])
_MONTH = rf"(?P<month>{_MONTH_NAMES})\b(?:\.(?=\s*\d))?"
_DAY = rf"(?:the\s+)?(?P<day>{ORDINAL_PATTERN}|\d\d?\b(?![.:,]\d))"
_YEAR = r"(?:\s?,?\s+(?P<year>[12]\d{3})\b)?"
_HOUR = rf"(?P<hour>\d\d?|{BELOW_100_PATTERN}|noon|midday|midnight)"
_MERIDIEM = r"(?:\s*(?P<meridiem>[ap]\.m\.|[ap]\.?m\b|in\s+the\s+(?:morning|afternoon|evening)\b))"
_OCLOCK = r"(?:\s+o['’]clock)"
_CLOCK_MINUTES = rf"(?:(?:\.|{SEPARATOR_PATTERN})(?P<minutes>[0-5]\d|{BELOW_100_PATTERN}))"
_RELATIVE_MINUTES = rf"(?:(?:a\s+)?(?P<offset>quarter)|(?P<minutes>half|(?:\d\d?|{BELOW_100_PATTERN})(?=\s+past)))"
_DIRECTION = rf"{SEPARATOR_PATTERN}(?P<direction>past|to){SEPARATOR_PATTERN}"
_SPOKEN_YEAR = rf"(?:eighteen|nineteen|twenty){SEPARATOR_PATTERN}(?!{BELOW_10_PATTERN}){BELOW_100_PATTERN}"
_CURRENCY = r"(?P<unit>(?:us)?[$€£¥₹]|usd|eur|gbp)"
_NUMERATOR = rf"(?P<numerator>\d\d?|{BELOW_100_PATTERN})"
_DENOMINATOR = rf"(?P<denominator>\d\d?|100|{BELOW_100_PATTERN})"
_MANTISSA, _EXPONENT = r"(?P<mantissa>\d{1,9}(?:\.\d{1,18})?)", r"(?P<exponent>[-+]?\d{1,3})"
_FRACTION_OF_A = rf"{FRACTION_PATTERN}(?:\s+of)?{SEPARATOR_PATTERN}an?(?=[\s-])"
_UNIT_COUNT = rf"(?P<number>{NUMBER_PATTERN}|an?(?=\s)|{_FRACTION_OF_A}|half)"
_DECIMAL_WITH_TRAILING_ZERO = re.compile(r"\d+\.0*[1-9]\d*0")
_VERSION_CONTEXT = re.compile(
    r"""\b(?:versions?|ver|releases?d?|(?:up|down)grad\w+|install\w*|firmware|builds?|patch|sections?|chapters?
    |clauses?|paragraphs?|articles?|rules?|figures?|fig|tables?|exercises?|steps?|items?)\b\.?
    (?:\s+(?:is|was|it|to|from|and|or|number|[\d.,]+))*[\s:]*$ | [§v]\s?$ | \w[=<>~]=$""",
    re.VERBOSE | re.IGNORECASE,
)
_HEDGES = frozenset("about around roughly nearly almost approximately over under below than least most some".split())
_CONTEXT_LENGTH = 200  # Characters in which to look for the next word.
_RANGE_OR_SUM = re.compile(r",?\s*+(?:to|and|or|[-–]|)\s*+")
_ADDITIVE_DIMENSIONS = ("seconds", "months", "metres", "grams", "dollars", "euros", "pounds")


class Amount(NamedTuple):
    """A `value` in the base unit of a `dimension`."""

    dimension: str
    value: Fraction
    is_approximate: bool = False
    """Whether conversions of the amount are usually rounded: miles to kilometers, or a third to percent."""

    def equals(self, other: Amount, rounding: Fraction = Fraction(1, 80)) -> bool:
        """Return whether `other` is equal, within the relative tolerance `rounding` if only one is approximate."""
        magnitude = max(abs(self.value), abs(other.value))
        tolerance = rounding * magnitude if self.is_approximate != other.is_approximate else 0
        return self.dimension == other.dimension and abs(self.value - other.value) <= tolerance

    def to_coarse(self) -> Amount:
        """Return a time modulo 12 hours, a date without its year, and any other amount unchanged."""
        if self.dimension.startswith("time"):
            return Amount("time", self.value % 720)
        if self.dimension.startswith("date"):
            return Amount(self.dimension.replace("date", "day"), self.value % 10_000)
        return self


def _build_unit_table() -> dict[str, list[Amount]]:
    units: dict[str, list[Amount]] = {}
    for table in (_EXACT_UNITS, _IMPERIAL_UNITS):
        for dimension, entries in table.items():
            for size, *names in map(str.split, entries.split(";")):
                plurals = [f"{name}s" for name in names if len(name) > 2 or name in ("hr", "wk", "yr", "lb")]
                for name in names + plurals:
                    amount = Amount(dimension, Fraction(size), table is _IMPERIAL_UNITS)
                    units.setdefault(name.replace("_", " "), []).append(amount)
    return units


_UNITS = _build_unit_table()
_UNIT = rf"(?P<unit>{build_alternation(_UNITS)})(?![\w²³]|\^-)"


@dataclass(frozen=True, slots=True)
class Quantity(Span):
    """A span with its possible `amounts`. `is_exact` is false if the neighboring words may modify its value."""

    amounts: tuple[Amount, ...]
    is_exact: bool

    def equals(self, other: Quantity) -> bool:
        """Return whether any possible amount equals one of `other`."""
        return any(a.equals(b) for a in self.amounts for b in other.amounts)

    def contradicts(self, other: Quantity) -> bool:
        """Return whether `other` has the same dimension and a value that differs by more than rounding."""
        candidates = list(itertools.product(self.amounts, other.amounts))
        if all(a.dimension != b.dimension for a, b in candidates):
            candidates = [(a.to_coarse(), b.to_coarse()) for a, b in candidates]
        comparable = [(a, b) for a, b in candidates if a.dimension == b.dimension]
        return bool(comparable) and not any(a.equals(b, Fraction(1, 8)) for a, b in comparable)


def _parse_date(fields: Fields) -> list[Amount]:
    """Return the day-first and month-first amounts of a date, so that 3/4/2020 equals 4 March but not 4/3/2020."""
    year = int(fields.get("year", 0))
    if "first" in fields:
        days = [(int(fields["second"]), int(fields["first"])), (int(fields["first"]), int(fields["second"]))]
    else:
        month = fields["month"]
        month_number = int(month) if month.isdecimal() else [name[:3] for name in _MONTHS].index(month[:3]) + 1
        days = [(month_number, int(parse_number(fields["day"])))] * 2
    return [
        Amount(f"{'date' if year else 'day'}, {order} first", Fraction(year * 10_000 + month * 100 + day))
        for order, (month, day) in zip(("day", "month"), days, strict=True)
    ]


def _parse_time(fields: Fields) -> list[Amount]:
    hour_text, meridiem = fields["hour"], fields.get("meridiem", "")
    named_hours = {"noon": 12, "midday": 12, "midnight": 0}
    hour = named_hours[hour_text] if hour_text in named_hours else parse_number(hour_text)
    minutes = parse_number(fields.get("minutes", "15" if "offset" in fields else "0"))
    minutes *= 60 if minutes < 1 else 1  # "Half past".
    if meridiem:
        hour = hour % 12 + (0 if meridiem[0] == "a" or "morning" in meridiem else 12)
    hours = 24 if meridiem or hour_text in named_hours or hour_text[0] == "0" or hour > 12 else 12
    minutes *= -1 if fields.get("direction", "") == "to" else 1
    time = Amount(f"time of {hours}", (hour * 60 + minutes) % (hours * 60))
    # "At 9:00" is "at 9".
    return [time, Amount("count", Fraction(hour))] if hours == 12 and not minutes else [time]


def _parse_measure(fields: Fields) -> list[Amount]:
    value = parse_number(fields.get("number", "one")) + parse_number(fields.get("fraction", ""))
    value *= -1 if "sign" in fields else 1
    value *= {"k": 10**3, "m": 10**6, "b": 10**9}.get(fields.get("scale", ""), 1)
    name = " ".join(fields["unit"].split())
    units = _UNITS.get(name if len(name) <= 2 else name.lower(), [])  # "Pound" is both a mass and a currency.
    return [unit._replace(value=unit.value * value) for unit in units]


def _make_parser(dimension: str, parse: Callable[[str], Fraction]) -> Parser:
    """Return a parser that applies `parse` to the "number" field and yields an amount of `dimension`."""
    return lambda fields: [Amount(dimension, parse(fields["number"]), dimension == "share")]


def _parse_ratio(fields: Fields) -> list[Amount]:
    numerator, denominator = (parse_number(fields[name]) for name in ("numerator", "denominator"))
    dimensions = ["share", "count"] if "slash" in fields else ["share"]  # 1/2 cup is 0.5 cups.
    is_proper = 0 < numerator < denominator
    return [Amount(name, numerator / denominator, is_approximate=True) for name in dimensions if is_proper]


def _parse_spoken_year(text: str) -> Fraction:
    century, year = re.split(SEPARATOR_PATTERN, text, maxsplit=1)
    return 100 * parse_number(century) + parse_number(year)


def _parse_power(fields: Fields) -> list[Amount]:
    base, exponent = Fraction(fields.get("base", 10)), int(fields["exponent"])
    value = Fraction(fields.get("mantissa", 1)) * base**exponent
    return [Amount("count", -value if "sign" in fields else value)]


# Of the formats that match at one offset, the longest match takes precedence, then the first format.
_FORMATS: list[tuple[str, Parser]] = [
    (r"(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)", _parse_date),
    (r"(?P<first>\d\d?)[/.-](?P<second>\d\d?)[/.-](?P<year>[12]\d{3})", _parse_date),
    (rf"{_DAY}\s+(?:of\s+)?(?!(?-i:may|march)){_MONTH}{_YEAR}", _parse_date),
    (rf"(?!(?-i:may|march)){_MONTH}\s+{_DAY}{_YEAR}", _parse_date),
    (rf"{_HOUR}:(?P<minutes>[0-5]\d){_MERIDIEM}?", _parse_time),
    (rf"{_HOUR}{_CLOCK_MINUTES}?{_OCLOCK}?{_MERIDIEM}", _parse_time),
    (rf"{_HOUR}{_OCLOCK}", _parse_time),
    (r"(?:(?:12|twelve)\s+)?(?P<hour>noon|midday|midnight)", _parse_time),
    (rf"{_RELATIVE_MINUTES}{_DIRECTION}{_HOUR}{_MERIDIEM}?", _parse_time),
    (rf"(?P<sign>[-−–])?{_CURRENCY}\s?(?P<number>{NUMBER_PATTERN})(?P<scale>[kmb])?", _parse_measure),
    (rf"{_UNIT_COUNT}(?:\s*|-){_UNIT}(?P<fraction>{AND_FRACTION_PATTERN})?", _parse_measure),
    (r"(?P<unit>fortnight)", _parse_measure),
    (rf"{_NUMERATOR}(?:(?P<slash>/)|\s+(?:in|out\s+of)\s+(?:every\s+)?){_DENOMINATOR}", _parse_ratio),
    (rf"(?P<number>{ORDINAL_PATTERN})", _make_parser("rank", parse_number)),
    (rf"(?!an?\s+(?:\w+th|third)\b(?!\s+of))(?P<number>{FRACTION_PATTERN})", _make_parser("share", parse_fraction)),
    (rf"(?P<number>{_SPOKEN_YEAR})", _make_parser("count", _parse_spoken_year)),
    (rf"(?P<sign>-)?{_MANTISSA}e{_EXPONENT}", _parse_power),
    (rf"(?P<sign>-)?(?:{_MANTISSA}\s?[x×*·]\s?)?(?P<base>[1-9]\d{{0,2}})(?:\^|\*\*){_EXPONENT}", _parse_power),
    (rf"(?P<number>{NUMBER_PATTERN})", _make_parser("count", parse_number)),
]


def find_quantities(text: str) -> list[Quantity]:
    """Return the non-overlapping numbers, measurements, dates and times of `text`, in order."""
    starts, parsers = _compile_patterns()
    searchable = re.sub(r"\s", " ", text)  # In ASCII mode, \s does not match a no-break space.
    quantities: list[Quantity] = []
    for start in (match.start() for match in starts.finditer(searchable)):
        if quantities and start < quantities[-1].end:
            continue
        matches = [(match, parse) for pattern, parse in parsers if (match := pattern.match(searchable, start))]
        candidates = [(match, amounts) for match, parse in matches if (amounts := parse(_get_fields(match)))]
        if candidates:
            match, amounts = max(candidates, key=lambda candidate: candidate[0].end())
            if not _is_version(match):
                quantity = Quantity(text[start : match.end()], *match.span(), tuple(amounts), _is_exact(match))
                _append_quantity(quantities, quantity, text)
    return quantities


@functools.cache
def _compile_patterns() -> tuple[re.Pattern[str], list[tuple[re.Pattern[str], Parser]]]:
    """Return the pattern for the start of a quantity, and the pattern and parser of each format."""
    start = rf"""(?<![\w.,:/#@$^-])(?:[-−–]?(?:\.?\d|[½¼¾⅓⅔]|(?:us)?[$€£¥₹])|{_MONTH}
        |{ORDINAL_PATTERN}|{BELOW_100_PATTERN}
        |(?:an?|the|half|quarter|minus|negative|noon|midday|midnight|fortnight|usd|eur|gbp)\b)|(?<=\d[-–])\d"""
    flags = re.VERBOSE | re.IGNORECASE | re.ASCII
    parsers = [(re.compile(rf"{pattern}(?![\w@]|[.:/]\d)", flags), parse) for pattern, parse in _FORMATS]
    return re.compile(start, flags), parsers


def _get_fields(match: re.Match[str]) -> Fields:
    """Return the non-empty named groups of `match` in lowercase, except for the unit, whose case is significant."""
    return {name: value if name == "unit" else value.lower() for name, value in match.groupdict().items() if value}


def _is_version(match: re.Match[str]) -> bool:
    """Return whether a number such as 3.10 is a version or a section number, and so differs from 3.1."""
    if not _DECIMAL_WITH_TRAILING_ZERO.fullmatch(match[0]):
        return False
    context = match.string[max(0, match.start() - _CONTEXT_LENGTH) : match.start()]
    if _VERSION_CONTEXT.search(context):
        return True
    *earlier_words, word = context.split() or [""]
    if word.isalpha() and is_content_word(word.lower()):
        is_sentence_start = not earlier_words or earlier_words[-1][-1] in ".!?:"
        is_capitalized = not word.islower() and not (is_sentence_start and match[0][0] == "0")
        if is_capitalized or not load_bundled_lexicon().has_word(word.lower()):
            return True  # It follows a name: "Python 3.10", "numpy 1.20".
    # Without other evidence, x.10 is more often a version than a decimal.
    is_value = word.lower() in ("is", "was", "are", "were", "of") or word.endswith(("=", ":"))
    return match[0].endswith(".10") and match[0][0] != "0" and not is_value


def _is_exact(match: re.Match[str]) -> bool:
    """Return whether `match` has no modifier, unlike "twice a day", "nearly 100" or "5 °C below zero"."""
    text, (start, end) = match.string, match.span()
    before, after = text[max(0, start - _CONTEXT_LENGTH) : start], text[end : end + _CONTEXT_LENGTH]
    neighbors = before.split()[-1:] + after.split()[:1]
    return _HEDGES.isdisjoint(map(str.lower, neighbors)) and not match[0].lower().startswith(("a ", "an "))


def _append_quantity(quantities: list[Quantity], quantity: Quantity, text: str) -> None:
    """Append `quantity` to `quantities`, merging sums ("1 hour 30 minutes") and marking ranges as inexact."""
    if not quantities or not (separator := _RANGE_OR_SUM.fullmatch(text, quantities[-1].end, quantity.start)):
        quantities.append(quantity)
        return
    previous = quantities.pop()
    units = [re.findall("[a-z]+", item.text)[-1:] for item in (previous, quantity)]
    totals = [
        larger._replace(value=larger.value + smaller.value)
        for larger, smaller in itertools.product(previous.amounts, quantity.amounts)
        if larger.dimension == smaller.dimension in _ADDITIVE_DIMENSIONS and larger.value > smaller.value
    ]
    if totals and separator[0].strip(", ") in ("", "and") and units[0] != units[1] and all(units):
        merged_text = text[previous.start : quantity.end]
        quantities.append(Quantity(merged_text, previous.start, quantity.end, tuple(totals), previous.is_exact))
    else:
        quantities += [replace(previous, is_exact=False), replace(quantity, is_exact=False)]
