"""Rule-based mismatches between two texts: quantities, literals, symbols and questions."""

import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from edusim.rules.literals import IRREPLACEABLE_KINDS, Literal, find_literals, is_same_literal
from edusim.rules.notation import find_notation_mismatches, get_neighbors
from edusim.rules.questions import find_question_mismatch
from edusim.text.quantities import Quantity, find_quantities
from edusim.types import Difference, Span, make_span

type _Equality = Callable[[Span, Span], bool]
type _Differences = Iterator[Difference]

_LIST_SEPARATOR = re.compile(r",?\s*+(?:and|or|&)\s*+|,\s*+(?=[^()]{0,60}\b(?:and|or)\b)")
_UNITLESS_DIMENSIONS = ("count", "rank", "time of 12", "time of 24")
_WORD = re.compile(r"\w+")
# A bound, or a name such as C++ or A-. Not an arrow, a Markdown quote, or "A- and B-list".
_SIGNED = re.compile(
    r"""(?<![-=>])(?!^>\s)(?:[<>]=?|[≤≥≠±])\s?[$€£]?(\d+(?:[.,]\d+)*+)
    | \b(\d+(?:[.,]\d+)*+(?=\+)|AB|[A-Z])(?:\+\+?|[-#])(?![\w+-]|\s(?:and|or|to)\s\w+-\w)""",
    re.VERBOSE | re.MULTILINE,
)


class RuleResult(NamedTuple):
    """The `mismatches` of two texts, and the pairs of quantities that have the same value in any notation."""

    equal_quantities: list[tuple[Quantity, Quantity]]
    mismatches: list[Difference]


def apply_rules(a: str, b: str) -> RuleResult:
    """Compare `a` and `b`, which are results of `normalize_text`.

    A mismatch rejects the pair, so a difference that may be a rewording is left to the cross-encoder.
    """
    ignore_case = any(text.islower() or text.isupper() for text in (a, b))

    def is_equal(item_a: Span, item_b: Span) -> bool:
        if isinstance(item_a, Literal) and isinstance(item_b, Literal):
            return is_same_literal(item_a, item_b, ignore_case=ignore_case)
        return isinstance(item_a, Quantity) and isinstance(item_b, Quantity) and item_a.equals(item_b)

    (quantities_a, literals_a), (quantities_b, literals_b) = _find_items(a), _find_items(b)
    equal, *unmatched_quantities = _match_items(quantities_a, quantities_b, is_equal)
    mismatches = list(_compare_by_position(a, b, [*quantities_a, *literals_a], [*quantities_b, *literals_b], is_equal))
    # Positions are unreliable in a range with converted units: "5 to 10 km" is "5,000 to 10,000 m".
    if not mismatches or any(item_a.text != item_b.text and not item_a.is_exact for item_a, item_b in equal):
        _, *unmatched_literals = _match_items(literals_a, literals_b, is_equal)
        mismatches = [*_compare_quantities(a, b, *unmatched_quantities), *_compare_literals(a, b, *unmatched_literals)]
    if not mismatches:
        mismatches = [Difference("literal", *spans) for spans in _find_lost_signs(a, b)]
        mismatches += [Difference("literal", span_a, span_b) for span_b, span_a in _find_lost_signs(b, a)]
    mismatches += [item for item in find_notation_mismatches(a, b, equal) if not any(map(item.overlaps, mismatches))]
    return RuleResult(equal, mismatches + list(filter(None, [find_question_mismatch(a, b)])))


def _find_items(text: str) -> tuple[list[Quantity], list[Literal]]:
    """Return the quantities and literals of `text`. If one contains another, only the outer one is kept."""
    quantities = find_quantities(text)
    literals = [item for item in find_literals(text) if not _is_inside(item, quantities)]
    literals = [item for item in literals if not _is_range(item, quantities)]
    return [quantity for quantity in quantities if not _is_inside(quantity, literals)], literals


def _is_inside(span: Span, containers: Sequence[Span]) -> bool:
    return any(container.start <= span.start and span.end <= container.end for container in containers)


def _is_range(literal: Literal, quantities: Sequence[Quantity]) -> bool:
    """Return whether `quantities` cover `literal`, as in the range 5-10 but not in a phone number."""
    if not re.fullmatch(r"[\d.:]+-[\d.:]+[a-z]*|\d{3}(?:\.\d+)?", literal.text):
        return False
    overlapping = list(filter(literal.overlaps, quantities))
    return bool(overlapping) and overlapping[0].start <= literal.start and overlapping[-1].end >= literal.end


def _match_items[Item: Span](
    a: Sequence[Item], b: Sequence[Item], is_equal: _Equality
) -> tuple[list[tuple[Item, Item]], list[Item], list[Item]]:
    """Return the equal pairs of `a` and `b`, and the items of each that equal no item of the other."""
    pairs, unpaired_b = [], list(b)
    for item_a in a:
        if match := next((item_b for item_b in unpaired_b if is_equal(item_a, item_b)), None):
            pairs.append((item_a, match))
            unpaired_b.remove(match)
    unmatched_a = [item_a for item_a in a if not any(is_equal(item_a, item_b) for item_b in b)]
    return pairs, unmatched_a, [item_b for item_b in unpaired_b if not any(is_equal(item_b, item_a) for item_a in a)]


def _compare_by_position(a: str, b: str, items_a: list[Span], items_b: list[Span], is_equal: _Equality) -> _Differences:
    """Yield the items that differ at the same position, if all the other words of `a` and `b` are equal."""
    (groups_a, context_a), (groups_b, context_b) = _group_items(a, items_a), _group_items(b, items_b)
    if context_a != context_b:
        return
    for group_a, group_b in zip(groups_a, groups_b, strict=True):
        _, unmatched_a, unmatched_b = _match_items(group_a, group_b, is_equal)
        for item_a, item_b in zip(unmatched_a, unmatched_b, strict=False):
            if _is_replaced(item_a, item_b):
                is_number = isinstance(item_a, Quantity) or isinstance(item_b, Quantity)
                yield _make_difference("number" if is_number else "literal", item_a, item_b)


def _is_replaced(a: Span, b: Span) -> bool:
    """Return whether the unequal items `a` and `b` are a mismatch when they have the same position."""
    short, long = sorted((a.text, b.text), key=len)
    if isinstance(a, Quantity) and isinstance(b, Quantity):
        # The ends of a range share words: "$5 to $10 million".
        if not (a.is_exact or b.is_exact) and (long.startswith(f"{short} ") or long.endswith(short)):
            return False
        has_units = all(quantity.amounts[0].dimension not in _UNITLESS_DIMENSIONS for quantity in (a, b))
        return a.contradicts(b) or (has_units and re.findall(r"[\d.,]+", short) == re.findall(r"[\d.,]+", long) != [])
    if isinstance(a, Literal) and isinstance(b, Literal):
        return a.kind == b.kind
    return bool(re.fullmatch(r"[\d.]+", short + long))  # 3.1 and 3.10, or 421 and 0421.


def _group_items(text: str, items: list[Span]) -> tuple[list[list[Span]], list[list[str]]]:
    """Group the `items` that are coordinated, whose order is free. Return the groups and the words around them."""
    groups: list[list[Span]] = []
    context, end = [], 0
    for item in sorted(items, key=lambda item: item.start):
        separator = _LIST_SEPARATOR.match(text, end)
        if not (groups and separator and separator.end() == item.start) or "respectively" in text:
            groups.append([])
            context.append(_WORD.findall(text[end : item.start].lower()))
        groups[-1].append(item)
        end = item.end
    return groups, [*context, _WORD.findall(text[end:].lower())]


def _compare_quantities(a: str, b: str, unmatched_a: list[Quantity], unmatched_b: list[Quantity]) -> _Differences:
    """Yield the contradicting quantities, if `unmatched_a` and `unmatched_b` correspond one to one."""
    if len(unmatched_a) != len(unmatched_b):
        return
    for item_a, item_b in zip(unmatched_a, unmatched_b, strict=True):
        if item_a.is_exact and item_b.is_exact and item_a.contradicts(item_b):
            amount = item_a.amounts[0]
            # 20% failed and 80% passed; growth of -2% and a fall of 2%.
            is_complement = amount.value + item_b.amounts[0].value in (0, amount.dimension == "share")
            is_comparable = amount.dimension not in ("count", "rank") or _has_same_referent(a, b, item_a, item_b)
            if is_comparable and not is_complement:
                yield _make_difference("number", item_a, item_b)


def _has_same_referent(a: str, b: str, number_a: Quantity, number_b: Quantity) -> bool:
    """Return whether the unitless `number_a` and `number_b` have the same referent, based on the adjacent tokens."""
    if 1 in (number_a.amounts[0].value, number_b.amounts[0].value):  # "One" and "first" have too many other uses.
        return False
    (before_a, after_a), (before_b, after_b) = _get_lower_neighbors(a, number_a), _get_lower_neighbors(b, number_b)
    return after_a == after_b or (before_a == before_b and (number_a.text[0] + number_b.text[0]).isdecimal())


def _get_lower_neighbors(text: str, span: Span) -> list[str]:
    return [token.lower() for token in get_neighbors(text, span)]


def _compare_literals(a: str, b: str, unmatched_a: list[Literal], unmatched_b: list[Literal]) -> _Differences:
    """Yield the literals that are replaced by one of the same kind, and the irreplaceable ones that are lost."""
    unmatched_a = [literal for literal in unmatched_a if not _is_unquoted_in(literal, b)]
    unmatched_b = [literal for literal in unmatched_b if not _is_unquoted_in(literal, a)]
    for kind in dict.fromkeys(literal.kind for literal in unmatched_a + unmatched_b):
        sides = ([literal for literal in side if literal.kind == kind] for side in (unmatched_a, unmatched_b))
        for item_a, item_b in itertools.zip_longest(*sides):
            is_replaced = item_a and item_b
            if is_replaced and kind == "operator":  # x < y is y > x.
                is_replaced = _get_lower_neighbors(a, item_a) != _get_lower_neighbors(b, item_b)[::-1]
            if is_replaced or kind in IRREPLACEABLE_KINDS:
                yield _make_difference("literal", item_a, item_b)


def _is_unquoted_in(literal: Literal, text: str) -> bool:
    """Return whether `literal` is code that occurs in `text` without its backticks."""
    code = re.escape(literal.text.strip("`"))
    return literal.kind == "code" and bool(re.search(rf"(?<![\w`-]){code}(?![\w`-])", text))


def _find_lost_signs(source: str, target: str) -> Iterator[tuple[Span, Span]]:
    """Yield spans such as "> 5" in `source` and "5" in `target`, unless a new word of `target` may replace the sign."""
    signed = {match[1] or match[2]: match for match in _SIGNED.finditer(source)}
    if not signed or set(_WORD.findall(target.lower())) - set(_WORD.findall(source.lower())):
        return
    for operand, match in signed.items():
        escaped = re.escape(operand)
        # Any other adjacent sign may be equivalent.
        has_sign = re.search(rf"[<>=≤≥≠±]\s?\W?{escaped}\b|\b{escaped}\s?[-−–+#♯<>≤≥]", target)
        if not has_sign and (unsigned := re.search(rf"\b{escaped}\b", target)):
            yield make_span(source, *match.span()), make_span(target, *unsigned.span())


def _make_difference(kind: str, *spans: Span | None) -> Difference:
    """Return a difference of plain spans, so that `Quantity` and `Literal` do not leak into results."""
    return Difference(kind, *(span and Span(span.text, span.start, span.end) for span in spans))
