"""Mismatches in short notation that subword models overlook: symbols, exponents, time zones and codes."""

import functools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import regex

from edusim.rules.time_zones import find_time_zones
from edusim.text.numbers import NUMBER_PATTERN, parse_number
from edusim.text.quantities import Quantity
from edusim.text.tokenizer import is_content_word
from edusim.types import Difference, Span, make_span

type _Changes = Iterator[tuple[Span | None, Span | None]]
type _Numerals = list[_Numeral]
type _Quantities = Sequence[Quantity]

_CONTEXT_LENGTH = 40
_TOKEN = re.compile(r"\w+|\S")
_PREFIX = regex.compile(r"(?r)(?:\(\s?)?(?:(?P<symbol>(?:\b[A-Z]{1,2})?\p{Sc})\s?\(?)?$")
_SUFFIX = regex.compile(r"(?i:[kmb]\b)?(?:\s?(?P<symbol>[%‰‱]|\p{Sc}(?!\s?\d)))?(?:\s?\))?")
# The numbers of "5 to 10%" and "$5, 10 or 20" share one symbol.
_SERIES = re.compile(r"(?:\s*(?:,?\s*(?:to|and|or)|[-/,±])\s*[\d.]*+){1,6}")
_PERCENT_NAMES = re.compile(r"(?i)\b(?:per\s?cent|pct|per\smil|hundred|100\b|points?\b)")
_CURRENCY_NAMES = re.compile(
    r"\b(?:(?i:dollar|buck|cents?\b|euros?\b|pound|quid|sterling|pence|yen|yuan|rupee|peso)|USD|EUR|GBP|JPY)"
)
_NEGATIVE_WORDS = re.compile(r"(?i)\b(?:loss|lost|negative|minus|deficit|down|fell|decrease|decline)")
_ACCOUNTING_TERM = re.compile(
    r"(?i)\b(?:income|profits?|earnings|eps|ebitda?|balance|revenues?|cash\sflow|net)(?:\s(?:is|was|were|of)|:)?\s$"
)
_POWER = re.compile(
    r"(?<![\w.])(?:\d+(?=[a-z]))?(?P<base>\d++(?:\.\d+)?|[^\W\d]{1,2}?|[^\W\d]{3,4}(?=\^-))"
    r"(?:\^\(?(?P<caret>-?\w+)\)?|(?P<raised>[²³])|(?P<subscript>[₀-₉]+\b))"
    r"|(?<![\w.])(?P<mantissa>\d++(?:\.\d+)?)[eE]\+?(?P<scale>-?\d{1,3})\b"
    r"|(?P<bracket>\))\^(?P<bracket_exponent>-?\w+)"
)
_POWER_WORDS = re.compile(r"(?i)\b(?:squared?|sq|cubed?|cubic|power|raised|inverse|reciprocal)\b")
_CODE = regex.compile(
    r"""(?<![\w.'’&/°-]) (?P<letters> (?i:[2-6]?x{1,5}[sl]t?|aaa?) | (?P<letter>[A-Z])(?P=letter){0,3} | AB
        | [ABC]aa?[123]?(?<!Ca) | (?=[IVX]{2})X{0,3}(?:IX|IV|V?I{0,3})
        | (?<=(?i:size)\s)[a-z] | (?<=(?i:grade)\s)[a-f] )
    (?P<sign> \+{1,3} | [-*#](?!\w|\s(?:and|or|to)\s\w+-\w) | [\s-](?:plus|minus|positive|negative)\b )?
    (?![\w'’&+]|[-./]\w)
    # A size is also a component of a product variant, as in "Red/XL", but the L of "mol/L" is not.
    | \b(?P<letters> [2-6]?X{1,5}[SL]T? | (?<=\b[A-Z][A-Za-z]{2,20}[-/])[SML] )\b""",
    regex.VERBOSE,
)
_SIGN_NAMES = {"plus": "+", "positive": "+", "minus": "-", "negative": "-"}
_LEADING_NUMBER = re.compile(r"\s*+(\d{1,3})[.)]\s")


class _Numeral(NamedTuple):
    """A number with the symbol and the parentheses around it, and the tokens before and after those."""

    span: Span
    value: Fraction
    symbol: str
    previous_token: str
    next_token: str

    @property
    def is_parenthesized(self) -> bool:
        return "(" in self.span.text and ")" in self.span.text


def find_notation_mismatches(a: str, b: str, equal_quantities: Sequence[tuple[Quantity, Quantity]]) -> list[Difference]:
    """Return the mismatches of the normalized texts `a` and `b`, given the quantities that they share."""
    shared_a, shared_b = ([pair[side] for pair in equal_quantities] for side in (0, 1))
    mismatches = [Difference("number", *spans) for spans in _find_number_changes(a, b, shared_a)]
    for span_b, span_a in _find_number_changes(b, a, shared_b):
        if not any(map((mismatch := Difference("number", span_a, span_b)).overlaps, mismatches)):
            mismatches.append(mismatch)
    changes = [*_find_time_zone_changes(a, b), *_find_code_changes(a, b, shared_a, shared_b)]
    return mismatches + [Difference("literal", *spans) for spans in changes]


def get_neighbors(text: str, span: Span) -> tuple[str, str]:
    """Return the tokens of `text` before and after `span`, with "" at either end of the text."""
    before = _TOKEN.findall(text[max(0, span.start - _CONTEXT_LENGTH) : span.start])
    after = _TOKEN.findall(text[span.end : span.end + _CONTEXT_LENGTH])
    return "".join(before[-1:]), "".join(after[:1])


def _find_number_changes(source: str, target: str, shared: _Quantities) -> _Changes:
    """Yield the notation of `source` that `target` lacks. `shared` are the quantities that both have."""
    yield from _find_lost_exponents(source, target, shared)
    leading_number = _LEADING_NUMBER.match(source)
    if not (leading_number or regex.search(r"[%‰‱(\p{Sc}]", source)):
        return
    source_numerals, target_numerals = _find_numerals(source), _find_numerals(target)
    yield from _find_lost_symbols(source, target, source_numerals, target_numerals, shared)
    yield from _find_lost_parentheses(source, target, source_numerals, target_numerals)
    if leading_number and all(numeral.value != int(leading_number[1]) for numeral in target_numerals):
        replacement = _LEADING_NUMBER.match(target)
        yield (make_span(source, *leading_number.span(1)), replacement and make_span(target, *replacement.span(1)))


@functools.cache
def _compile_number_pattern() -> re.Pattern[str]:
    return re.compile(rf"(?<![\w.,]){NUMBER_PATTERN}(?:(?=[kmb]\b)|(?!\w))", re.VERBOSE | re.IGNORECASE | re.ASCII)


def _find_numerals(text: str) -> list[_Numeral]:
    numerals = []
    for match in _compile_number_pattern().finditer(text):
        prefix = _PREFIX.search(text, max(0, match.start() - _CONTEXT_LENGTH), match.start())
        suffix = _SUFFIX.match(text, match.end())
        assert prefix and suffix  # Both patterns match the empty string.
        span = make_span(text, prefix.start(), suffix.end())
        symbol = (prefix["symbol"] or suffix["symbol"] or "").removeprefix("US")
        previous_token, next_token = get_neighbors(text, span)
        scale = f" {next_token}" if next_token in ("thousand", "million", "billion") else ""  # "(9) million".
        numerals.append(_Numeral(span, parse_number(match[0].lower() + scale), symbol, previous_token, next_token))
    return numerals


def _has_more_matches(pattern: re.Pattern[str], target: str, source: str) -> bool:
    return len(pattern.findall(target)) > len(pattern.findall(source))


def _find_lost_symbols(
    source: str, target: str, source_numerals: _Numerals, target_numerals: _Numerals, shared: _Quantities
) -> _Changes:
    """Yield numbers whose currency or percent sign is replaced, or is neither in `target` nor spelled out there."""
    surplus = Counter((numeral.value, numeral.symbol) for numeral in source_numerals)
    surplus.subtract((numeral.value, numeral.symbol) for numeral in target_numerals)
    source_tokens = set(_TOKEN.findall(source.lower()))

    def has_equal_amount(numeral: _Numeral) -> bool:
        return any(quantity.amounts[0].dimension != "count" for quantity in shared if quantity.overlaps(numeral.span))

    def is_in_series(bare: Span, marked: Span) -> bool:
        if marked.end <= bare.start and marked.text.endswith(("%", "‰")):  # A percent sign is shared leftwards only.
            return False
        return bool(_SERIES.fullmatch(target, min(bare.end, marked.end), max(bare.start, marked.start)))

    def is_implied(symbol: str, bare: _Numeral) -> bool:
        is_unit_name = is_content_word(bare.next_token.lower()) and bare.next_token.lower() not in source_tokens
        is_currency_code = bare.previous_token.isupper() and len(bare.previous_token) == 3
        is_shared = any(item.symbol == symbol and is_in_series(bare.span, item.span) for item in target_numerals)
        names = _PERCENT_NAMES if symbol in "%‰‱" else _CURRENCY_NAMES
        return is_unit_name or is_currency_code or is_shared or _has_more_matches(names, target, source)

    for numeral in source_numerals:
        if not numeral.symbol or surplus[numeral.value, numeral.symbol] <= 0:
            continue
        for candidate in target_numerals:
            if candidate.value != numeral.value or surplus[candidate.value, candidate.symbol] >= 0:
                continue
            if candidate.symbol:  # "$" may abbreviate "A$".
                short, long = sorted((numeral.symbol, candidate.symbol), key=len)
                is_changed = not long.endswith(short)
            else:
                is_changed = not (has_equal_amount(numeral) or is_implied(numeral.symbol, candidate))
            if is_changed:
                yield numeral.span, candidate.span
                break


def _find_lost_parentheses(source: str, target: str, numerals: _Numerals, target_numerals: _Numerals) -> _Changes:
    """Yield amounts that are negative in accounting notation, as in "(500)", and positive in `target`."""
    parenthesized = {numeral.value for numeral in numerals if numeral.is_parenthesized}
    lost = parenthesized - {numeral.value for numeral in target_numerals if numeral.is_parenthesized}
    if not lost or _has_more_matches(_NEGATIVE_WORDS, target, source):
        return
    for numeral in numerals:
        if not numeral.is_parenthesized or numeral.value not in lost or _is_label(source, numeral, parenthesized):
            continue
        # A parenthetical remark follows a content word, as in "the fee ($50)".
        previous = numeral.previous_token.lower()
        is_amount = previous in (":", "|", "=") or (previous.isalpha() and not is_content_word(previous))
        for candidate in (item for item in target_numerals if item.value == numeral.value):
            has_same_neighbors = get_neighbors(target, candidate.span) == get_neighbors(source, numeral.span)
            if is_amount or has_same_neighbors or numeral.span.text[0] != "(":
                yield numeral.span, candidate.span
                break


def _is_label(text: str, numeral: _Numeral, parenthesized: set[Fraction]) -> bool:
    """Return whether `numeral` is a year, an item number or an area code, given all `parenthesized` values."""
    value, previous = numeral.value, numeral.previous_token.lower()
    if re.fullmatch(r"\(\s?[12]\d{3}\s?\)", numeral.span.text):
        is_field_value = previous in (":", "|", "=") or not (previous or numeral.next_token)
        return previous not in ("is", "was", "are", "were") and (1900 <= value < 2100 or not is_field_value)
    if not numeral.symbol and value in range(13) and numeral.next_token.isalpha():
        is_enumerated = not parenthesized.isdisjoint((value - 1, value + 1))
        context = text[max(0, numeral.span.start - _CONTEXT_LENGTH) : numeral.span.start]
        is_monetary = _ACCOUNTING_TERM.search(context) or numeral.next_token == "cents"
        return is_enumerated or not is_monetary
    return numeral.next_token.isdecimal()


def _find_powers(text: str) -> dict[tuple[str, str], Span]:
    """Map each base and exponent (or subscript) of `text` to its span."""
    powers = {}
    for match in _POWER.finditer(text):
        base, exponent = filter(None, match.groups())
        powers[base, {"²": "2", "³": "3"}.get(exponent, exponent)] = make_span(text, *match.span())
    return powers


def _find_lost_exponents(source: str, target: str, shared: _Quantities) -> _Changes:
    """Yield powers whose base in `target` has another exponent, none, or the exponent's digits appended."""
    source_powers, target_powers = _find_powers(source), _find_powers(target)
    for (base, exponent), span in source_powers.items():
        if (base, exponent) in target_powers or any(map(span.overlaps, shared)):
            continue
        # "m s^-2" is "m/s^2".
        inverse = target_powers.get((base, exponent[1:] if exponent[0] == "-" else f"-{exponent}"))
        if inverse and _is_denominator(source, span) != _is_denominator(target, inverse):
            continue
        replacements = [target_powers[key] for key in target_powers if key[0] == base and key not in source_powers]
        # "m2" is a usual spelling of "m²", and "CO 2" of "CO₂".
        suffix = r"(?!\s\d)" if "₀" <= exponent[0] <= "₉" else f"(?:{re.escape(exponent)})?"
        boundary = "" if base == ")" else r"(?<![\d.])\b" if base[0].isdecimal() else r"(?<![^\W\d])(?<!\w['’])"
        boundary += r"(?<!/)(?<!per\s)" if exponent == "-1" else ""
        bare = re.compile(rf"{boundary}{re.escape(base)}{'' if base.endswith(('m', 'ft')) else suffix}(?![\w^]|[.,]\d)")
        if _has_more_matches(bare, target, source) and not _has_more_matches(_POWER_WORDS, target, source):
            replacements += [make_span(target, *match.span()) for match in bare.finditer(target)]
        if replacements:
            yield span, replacements[0]


def _is_denominator(text: str, span: Span) -> bool:
    return get_neighbors(text, span)[0] in ("/", "per")


def _find_time_zone_changes(a: str, b: str) -> _Changes:
    zones_a, zones_b = find_time_zones(a), find_time_zones(b)
    unmatched_a = [make_span(a, zone.start, zone.end) for zone in zones_a if not any(map(zone.may_equal, zones_b))]
    unmatched_b = [make_span(b, zone.start, zone.end) for zone in zones_b if not any(map(zone.may_equal, zones_a))]
    yield from zip(unmatched_a, unmatched_b, strict=False)
    yield from ((zone, None) for zone in unmatched_a if not zones_b and _is_zone_lost(zone, a, b))
    yield from ((None, zone) for zone in unmatched_b if not zones_a and _is_zone_lost(zone, b, a))


def _is_zone_lost(zone: Span, source: str, target: str) -> bool:
    """Return whether `target` has neither the `zone` of `source` nor a paraphrase such as "New York time"."""
    is_named = _has_more_matches(re.compile(r"(?i)\w{4}\s+time\b"), target, source)
    return not is_named and not re.search(rf"(?i)\b{re.escape(zone.text)}\b", target)


def _find_codes(text: str, quantities: _Quantities) -> dict[str, Span]:
    """Map each size, grade, letter label or Roman numeral outside `quantities` to its first span."""
    codes: dict[str, Span] = {}
    for match in _CODE.finditer(text):
        letters = re.sub(r"^(\d)X", lambda count: "X" * int(count[1]), match["letters"].upper())
        sign, span = match["sign"] or "", make_span(text, *match.span())
        if letters and not any(map(span.overlaps, quantities)):
            codes.setdefault(letters + _SIGN_NAMES.get(sign[1:], sign), span)
    return codes


def _find_code_changes(a: str, b: str, shared_a: _Quantities, shared_b: _Quantities) -> _Changes:
    """Yield codes that replace each other. A code on one side only may be spelled out on the other."""
    codes_a, codes_b = _find_codes(a, shared_a), _find_codes(b, shared_b)
    unmatched_b = [span for code, span in codes_b.items() if code not in codes_a]
    for span_a in (span for code, span in codes_a.items() if code not in codes_b):
        for span_b in unmatched_b:
            # "A" and "I" are also words, so they count only after the same word as the other code.
            previous_a, previous_b = (get_neighbors(a, span_a)[0].lower(), get_neighbors(b, span_b)[0].lower())
            word_count = sum(span.text in ("A", "I") for span in (span_a, span_b))
            if not word_count or (word_count == 1 and previous_a == previous_b and previous_a.isalpha()):
                yield span_a, span_b
                unmatched_b.remove(span_b)
                break
