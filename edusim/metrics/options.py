"""The valid values of the metrics' options, which have sacrebleu's names."""

import math
from collections.abc import Callable, Collection, Mapping
from numbers import Integral, Real
from typing import Any

from edusim.errors import InputError
from edusim.metrics.tokenizers import TOKENIZERS

DEFAULT_SMOOTHING_VALUES = {"exp": None, "floor": 0.1, "add-k": 1.0, "none": None}
MAX_NGRAM_ORDER = 20

type _Constraint = tuple[Callable[[Any], bool], str]
"""A predicate on an option's value, and a description of the values that satisfy it."""


def _require_choice(choices: Collection[str]) -> _Constraint:
    return lambda value: isinstance(value, str) and value in choices, f"one of {', '.join(map(repr, choices))}"


def _require_order(minimum: int) -> _Constraint:
    description = f"an integer from {minimum} to {MAX_NGRAM_ORDER}"
    return lambda value: isinstance(value, Integral) and minimum <= int(value) <= MAX_NGRAM_ORDER, description


def _is_finite_and_non_negative(value: Any) -> bool:
    return isinstance(value, Real) and 0 <= float(value) < math.inf


_CONSTRAINTS: dict[str, _Constraint] = {
    "lowercase": (lambda value: isinstance(value, bool), "True or False"),
    "tokenize": _require_choice(TOKENIZERS),
    "smooth_method": _require_choice(DEFAULT_SMOOTHING_VALUES),
    "smooth_value": (lambda value: value is None or _is_finite_and_non_negative(value), "a non-negative number"),
    "char_order": _require_order(1),
    "word_order": _require_order(0),
    "beta": (_is_finite_and_non_negative, "a non-negative number"),
}


def validate_options(metric_name: str, option_names: Collection[str], options: Mapping[str, Any]) -> None:
    """Raise InputError unless each of `options` is in `option_names` and has a valid value."""
    for name, value in options.items():
        if name not in option_names:
            remedy = f"Its options are: {', '.join(option_names)}" if option_names else "It has no options"
            raise InputError(f"The metric {metric_name} has no option {name!r}. {remedy}.")
        is_valid, description = _CONSTRAINTS.get(name, (lambda value: True, ""))
        if not is_valid(value):
            raise InputError(f"The option {name} of {metric_name} cannot be {value!r}. Use {description}.")
    if options.get("smooth_value") is not None and options.get("smooth_method") not in ("floor", "add-k"):
        raise InputError("smooth_value applies only if smooth_method is 'floor' or 'add-k'. Set one, or omit it.")
