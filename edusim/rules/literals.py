"""Literals, such as code, URLs and identifiers, which are compared character by character."""

import re
import unicodedata
from dataclasses import dataclass

from edusim.text.normalization import compute_equality_key
from edusim.text.tokenizer import is_latin, normalize_typography
from edusim.types import Span

# These kinds have no paraphrase. The others can be expressed in words: CO2, <, an emoji.
IRREPLACEABLE_KINDS = frozenset({"code", "address", "placeholder", "script"})

_LITERAL = re.compile(
    r"""
    (?P<code> (?<![`\w])`[^`]{1,700}`(?!`) | (?<!\S)--[a-z][\w-]*+(?:=[^\s,;]*[\w"'])? )
    | (?P<address> (?:[a-z]{2,9}://|www\.)[^\s<>"]*[\w/=]
        | (?<![\w.+-])[\w.+-]{1,64}@\w[\w-]*+(?:\.\w[\w-]*+)+
        | (?<![^\s("'])(?:~|\.\.?|[A-Z]:)?(?:[/\\][\w.-]*\w)+/? )
    | (?P<placeholder> \$?\{\{?[^{}\n]{0,200}\}\}? | (?<![\w%])%(?:\(\w+\)|\d\$)?[\d.]{0,5}[sdif]\b
        | \$[A-Za-z_]\w+ | %[A-Za-z_]+% | </?[a-zA-Z][\w-]*+\s?/?> | (?<!\S)\[[ xX]\](?!\S) )
    | (?P<unit> \b(?:[kKMGT]i?[bB](?:ps|it|/s)?|[mM](?:W|Wh|Hz|V|Pa))\b )
    | (?P<flag> (?<!\S)-[a-zA-Z]{1,4}\b )
    | (?P<bound> (?<=\d)\+(?![\w+(]) )
    | (?P<operator> [<>=!]==? | [<>=≤≥≠+×÷] | && | \|\| | (?<=\s)[-*/](?=\s) )
    | (?P<word> [#@]?\w++(?:[-.:/@]\w++)*+(?:\([^()\s]{0,80}\))? )
    | (?P<symbol> [^\w\s\x00-\x7f] )
    """,
    re.VERBOSE,
)
_IDENTIFIER = re.compile(r"[^\W_]_+[^\W_]|^[a-z]+[A-Z]\w{3}|\w\w\.[a-z]{2}|/\w+\.\w|\w\((?!s\))|^[#@][^\d]")
_NUMBER_AS_WORD = re.compile(r"\d+(?:st|nd|rd|th)?(?:-[a-z]+)+|(?:mid|pre|post|early|late|under|over|top)-\d+s?")
_MEASURE = re.compile(r"[\d.]+([A-Za-z]{2,}(?:/\w+)?|s)")
_OPERATORS = str.maketrans({"≥": ">=", "≤": "<=", "≠": "!="})
_NAME_SUFFIX = re.compile(r"s|(?:-[a-z]{3,})+")
_MAX_WORD_LENGTH = 40


@dataclass(frozen=True, slots=True)
class Literal(Span):
    kind: str


def find_literals(text: str) -> list[Literal]:
    """Return the literals of `text`, in order."""
    classified = ((match, _classify_literal(match.lastgroup or "", match[0])) for match in _LITERAL.finditer(text))
    return [Literal(match[0], *match.span(), kind) for match, kind in classified if kind]


def is_same_literal(a: Literal, b: Literal, *, ignore_case: bool) -> bool:
    """Return whether `a` equals `b` after normalization. A name may have a suffix: "F-16s", "Node.js-based"."""
    short, long = sorted((_normalize_literal(literal, ignore_case) for literal in (a, b)), key=len)
    allows_suffix = {a.kind, b.kind} <= {"serial", "identifier"} and "_" not in short
    return short == long or bool(allows_suffix and long.startswith(short) and _NAME_SUFFIX.fullmatch(long, len(short)))


def _classify_literal(group: str, text: str) -> str | None:
    """Return the kind of `text`, which matched the named `group` of `_LITERAL`, or None if it is not a literal."""
    if group == "symbol":
        return group if unicodedata.category(text) == "So" and text != "°" else None
    if group != "word":
        return group
    if len(text) > _MAX_WORD_LENGTH:
        return "code"
    if not is_latin(text) and any(map(str.isalpha, text)):
        return "script" if len(text) > 2 or unicodedata.category(text[0]) == "Lo" else "symbol"
    if any(map(str.isdecimal, text)):
        if measure := _MEASURE.fullmatch(text):  # 60mph may be 97km/h.
            return f"measure in {measure[1]}"
        return None if _NUMBER_AS_WORD.fullmatch(text) else "serial"
    return "identifier" if _IDENTIFIER.search(text) else None


def _normalize_literal(literal: Literal, ignore_case: bool) -> str:
    """Return the text of `literal` without stylistic variation: Covid-19 is COVID19, 555.1234 is 555-1234."""
    text = " ".join(normalize_typography(literal.text.strip("`")).translate(_OPERATORS).split())
    if re.fullmatch(r"\d+\.\d*0(?:[A-Za-z]+|:1)", text) and literal.kind != "code":  # 2.50M is 2.5M.
        text = compute_equality_key(text)
    if literal.kind == "serial":
        text = re.sub(r"\b(?:[A-Z]{4,}|[A-Z][a-z]{3,})(?=[-\d])", lambda word: word[0].lower(), text)
        text = re.sub(r"^(?:#|v(?=\d+\.))|(?<=[A-Za-z])-(?=\d)|(?<=\d)-(?=[A-Z])", "", text).replace(".", "-")
        return text.lower() if ignore_case else text
    if literal.kind == "address":
        return text.rstrip("/") if "/" in text else text.lower()
    return text.replace(" ", "") if literal.kind == "placeholder" else text
