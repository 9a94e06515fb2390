"""Penn Treebank style word tokenization, which never splits a grapheme cluster."""

import functools
import re
import unicodedata
from collections.abc import Iterable, Iterator, Set
from typing import NamedTuple

import regex

# Two adjacent characters outside this class are never one cluster, except for CR LF.
_JOINING_CHARACTERS = re.compile(r"[^\0-\u02ff\u2010-\u2029]+")
_FLAG = re.compile("[\U0001f1e6-\U0001f1ff]{2}")
_CLUSTER = regex.compile(r"\X")
# A title precedes a name, so its period never ends a sentence, unlike that of other abbreviations.
TITLE_ABBREVIATIONS = frozenset(
    """mr mrs ms messrs mme mlle dr prof rev hon gen col capt lt lieut sgt maj adm gov sen rep pres supt mt vs v cf viz
    e.g i.e""".split()
)
_ABBREVIATIONS = """st jr sr esq inc ltd co corp bros dept univ assn mfg govt ave blvd rd ph.d etc al approx ca esp incl
    ibid jan feb aug sept sep oct nov dec mon tue tues thu thurs fri calif fla ft lb lbs oz pp eds figs eq eqs vol
    ch""".split()
# These are also words, or often end a sentence, so they are abbreviations only before a number or a label.
_REFERENCE_ABBREVS = "no nos fig tab ref refs chap sec sect art para thm def prop mar apr jun jul p c b d".split()
_PREFIXES = "anti co counter cross de e ex inter intra mid mini multi neo non pan post pre pro re semi sub un".split()
_FUNCTION_WORDS = frozenset(
    """a about after all also am an and any are as at be because been before being but by can could did do does for from
    had has have he her here him his how i if in into is it its may me might more must my no not of on one only or our
    out she should so some such than that the their them then there these they this those to too up upon us very was we
    were what when where which while who whom will with would you your 's n't""".split()
)

_COMBINING = r"\u0300-\u036f\u00ad\u200c\u200d\ufe0f\U0001f3fb-\U0001f3ff"  # These extend the previous character.
_LETTER = rf"[\w{_COMBINING}]"
_CLITIC = r"(?i:n['’`]t|['’`](?:s|re|m|ve|ll|d))\b"
_WORD = re.compile(
    rf"""(?=\S) (?:
    [a-z]++(?=[ ,])(?<!cannot)(?<!gonna)(?<!wanna)(?<!gotta)    # the fast path for most words
    | \]\([^\s()]{{1,500}}\)                                     # the target of a Markdown link
    | (?:https?://|www\.)[^\s<>"]*[\w/=]
    | \w[\w.+-]{{0,63}}@\w[\w-]*+(?:\.\w[\w-]*+)+
    | (?=\w{{1,6}}\.) (?:
        (?i:{"|".join(map(re.escape, [*sorted(TITLE_ABBREVIATIONS), *_ABBREVIATIONS]))})\.(?![\w.])
        | (?i:{"|".join(_REFERENCE_ABBREVS)})\.(?=\s*\(?[A-Z]?\d|\s+[B-HJ-Z]\b)
        | (?:[A-Za-z]\.){{2,}} | [A-HJ-Z]\.(?=\s+[A-Z]) | I\.(?=\s+[A-Z]\.) | (?<=\b[A-Z]\.\s)I\.
    )
    | (?<!\S)[:;]-?[()DP](?!\S)
    | \w[\w-]{{0,62}}\.(?:com|org|net|edu|gov|io)\b
    | \w{{1,30}}+(?:\([\w,+-]{{0,12}}\))+                           # f(x), section 8(a)(2)
    | \d++(?:[.,:/]\d++)+
    | (?i:can(?=not\b)|gon(?=na\b)|wan(?=na\b)|got(?=ta\b))
    | {_CLITIC}
    | (?:[#@]|(?i:{"|".join(_PREFIXES)})-)? \w (?:(?!{_CLITIC})(?:{_LETTER}|['’&](?=\w)))*+
    | [!?]+ | (?P<symbol>[-.*=_~#`])(?P=symbol)*+ | ''
    | \S(?:\u200d\S|[{_COMBINING}])*+
    )""",
    re.VERBOSE,
)

_PLAIN_QUOTES = str.maketrans("‘’`“”„", "'''\"\"\"")
_TREEBANK_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "``": '"', "''": '"'}


class Word(NamedTuple):
    text: str
    start: int
    end: int


_make_word = functools.partial(tuple.__new__, Word)  # Twice as fast as Word(...).


def find_cluster_interiors(text: str) -> set[int]:
    """Return the offsets of `text` that lie inside a grapheme cluster."""
    if text.isascii():
        return set()
    # \X takes quadratic time on a series of flags. A base and an accent have the same boundaries as a flag.
    text = _FLAG.sub("a\u0301", text)
    return {
        offset
        for match in _JOINING_CHARACTERS.finditer(text)
        for cluster in _CLUSTER.finditer(text, max(0, match.start() - 1), match.end() + 1)
        for offset in range(cluster.start() + 1, cluster.end())
    }


def expand_to_clusters(start: int, end: int, interiors: Set[int]) -> tuple[int, int]:
    """Move `start` and `end` outwards until neither is in `interiors`."""
    while start in interiors:
        start -= 1
    while end in interiors:
        end += 1
    return start, end


def tokenize_words(text: str) -> Iterator[Word]:
    """Yield the words and punctuation marks of `text` in order, without splitting a grapheme cluster."""
    words = (_make_word((match[0], *match.span())) for match in _WORD.finditer(text))
    return _merge_clusters(text, words, interiors) if (interiors := find_cluster_interiors(text)) else words


def normalize_typography(word: str) -> str:
    """Return `word` with straight quotes, without ligatures and with composed accents."""
    word = word.replace("\xad", "").strip() or word
    return unicodedata.normalize("NFKC", _TREEBANK_ESCAPES.get(word, word)).translate(_PLAIN_QUOTES)


@functools.lru_cache(maxsize=1 << 16)
def normalize_word(word: str) -> str:
    """Return the lowercase, typographically normalized `word`, which is how words are compared."""
    return normalize_typography(word).lower()


def is_punctuation(word: str) -> bool:
    return not any(map(str.isalnum, word))


def is_content_word(word: str) -> bool:
    """Return whether `word`, a result of `normalize_word`, is neither a function word nor punctuation."""
    return word not in _FUNCTION_WORDS and not is_punctuation(word)


def is_latin(text: str) -> bool:
    """Return whether `text` has a letter or a digit, and at least half of its letters are Latin."""
    if is_punctuation(text):
        return False
    if text.isascii():
        return True
    letters = [letter for letter in normalize_typography(text) if letter.isalpha()]
    return 2 * sum(unicodedata.name(letter, "").startswith("LATIN") for letter in letters) >= len(letters)


def _merge_clusters(text: str, words: Iterable[Word], interiors: Set[int]) -> Iterator[Word]:
    """Expand `words` to whole grapheme clusters, and merge those that then overlap."""
    start = end = 0
    for word in words:
        if word.start >= end:
            if end:
                yield Word(text[start:end], start, end)
            start, end = expand_to_clusters(word.start, word.end, interiors)
        elif word.end > end:
            _, end = expand_to_clusters(start, word.end, interiors)
    if end:
        yield Word(text[start:end], start, end)
