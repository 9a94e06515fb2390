"""Patterns and parsers for numbers in digits or words."""

import re
from collections.abc import Iterable
from fractions import Fraction

_BELOW_20 = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_SMALL_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split()
_SMALL_ORDINALS += [f"{word}th" for word in _BELOW_20[13:]]
_TENS_ORDINALS = [f"{word[:-1]}ieth" for word in _TENS]
_VALUES = dict(zip([*_BELOW_20, *_TENS], [*range(20), *range(20, 100, 10)], strict=True)) | {"a": 1, "an": 1}
_VALUES |= zip([*_SMALL_ORDINALS, *_TENS_ORDINALS], [*range(1, 20), *range(20, 100, 10)], strict=True)
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_SCALES |= {"k": 10**3, "mn": 10**6, "bn": 10**9, "trn": 10**12}
_DENOMINATORS = {"half": 2, "halves": 2, "quarter": 4} | {word: _VALUES[word] for word in _SMALL_ORDINALS[2:10]}
_FRACTION_SYMBOLS = dict(zip("½¼¾⅓⅔", map(Fraction, ["1/2", "1/4", "3/4", "1/3", "2/3"]), strict=True))


def build_alternation(words: Iterable[str]) -> str:
    """Return a regular expression that matches any of `words`, trying the longest first."""
    choices = (r"\s+".join(map(re.escape, word.split())) for word in sorted(words, key=len, reverse=True))
    return f"(?:{'|'.join(choices)})"


SEPARATOR_PATTERN = r"(?:\s+|-)"
BELOW_10_PATTERN = rf"{build_alternation(_BELOW_20[:10])}\b"
_TENS_PATTERN = build_alternation(_TENS)
BELOW_100_PATTERN = rf"(?:{_TENS_PATTERN}(?:{SEPARATOR_PATTERN}{BELOW_10_PATTERN})?|{build_alternation(_BELOW_20)})\b"
_COMPOUND_ORDINAL = rf"(?:{_TENS_PATTERN}{SEPARATOR_PATTERN})?{build_alternation(_SMALL_ORDINALS)}"
ORDINAL_PATTERN = rf"(?:\d{{1,4}}(?:st|nd|rd|th)|{_COMPOUND_ORDINAL}|{build_alternation(_TENS_ORDINALS)})\b"
FRACTION_PATTERN = rf"(?:(?:an?|{BELOW_100_PATTERN}){SEPARATOR_PATTERN}{build_alternation(_DENOMINATORS)}s?|half)\b"
_SCALE = rf"(?!(?-i:K)){build_alternation(_SCALES)}\b"
# "2 500" may be two numbers, but "2 000" is one.
_THOUSANDS = r"\d{1,3}(?:(?:,\d{3}){1,6}|(?:\s\d{3}){0,5}\s000)"
_DIGITS = rf"(?:{_THOUSANDS}|[1-9]\d{{0,17}}|0|(?=\.\d))(?:\.\d{{1,18}})?(?![.,:/]?\d)"
_FRACTION = r"(?:\s?[½¼¾⅓⅔]|\s(?:1/[2348]|2/3|3/[48]|[57]/8)\b)"
_QUARTERS = rf"(?:a{SEPARATOR_PATTERN}(?:half|quarter)|three{SEPARATOR_PATTERN}quarters)"
AND_FRACTION_PATTERN = rf"{SEPARATOR_PATTERN}and{SEPARATOR_PATTERN}{_QUARTERS}\b"
NUMBER_PATTERN = rf"""(?:(?:(?:minus|negative)\s+|[-−–])?(?:
    {_DIGITS}{_FRACTION}? (?<!\s) (?:{AND_FRACTION_PATTERN})? (?:\s?{_SCALE})? | [½¼¾⅓⅔]
    | (?:{BELOW_100_PATTERN}(?:{AND_FRACTION_PATTERN}|\s+point(?:\s+{BELOW_10_PATTERN}){{1,9}})?
        | (?:{FRACTION_PATTERN}(?:\s+of)?\s+)?a(?={SEPARATOR_PATTERN}{_SCALE}))
      (?:{SEPARATOR_PATTERN}{_SCALE}(?:(?:{SEPARATOR_PATTERN}and|,(?<=and,|ion,))?{SEPARATOR_PATTERN}{BELOW_100_PATTERN})?){{0,6}}
))"""


def parse_fraction(text: str) -> Fraction:
    """Return the value of `text`, a lowercase match of `FRACTION_PATTERN`."""
    *numerator_words, name = re.findall("[a-z]+", text)
    numerator = parse_number(" ".join(numerator_words)) if numerator_words else Fraction(1)
    return numerator / _DENOMINATORS.get(name, _DENOMINATORS.get(name[:-1], 1))


def parse_number(text: str) -> Fraction:
    """Return the value of `text`, a lowercase match of `NUMBER_PATTERN` or `ORDINAL_PATTERN`."""
    if re.fullmatch(ORDINAL_PATTERN, text) and not text[0].isdecimal():
        return Fraction(sum(_VALUES[word] for word in re.findall("[a-z]+", text)))
    total = group = digit_weight = Fraction(0)
    digits = r"\.?\d(?:[\d,./]|\s\d{3})*"
    for match in re.finditer(rf"({FRACTION_PATTERN})(?:(?:\s+of)?[\s-]+an?\b)?|({digits})|[a-z]+|[½¼¾⅓⅔]", text):
        word = match[0]
        if match[1]:
            group += parse_fraction(match[1])
        elif match[2]:
            group += Fraction(re.sub(r"[,\s]", "", word))
        elif word == "point":
            digit_weight = Fraction(1, 10)
        elif word in _SCALES:
            total, group = (total, group * _SCALES[word]) if group else (total * _SCALES[word], group)
            if _SCALES[word] > 100:
                total, group = total + group, Fraction(0)
        elif digit_weight:
            group, digit_weight = group + _VALUES.get(word, 0) * digit_weight, digit_weight / 10
        else:
            group += _FRACTION_SYMBOLS.get(word) or _VALUES.get(word, 0)
    return -(total + group) if text.startswith(("minus", "negative", "-", "−", "–")) else total + group
