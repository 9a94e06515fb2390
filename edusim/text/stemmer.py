"""nltk's variant of the Porter stemmer. PyStemmer's stems differ, and nltk takes a second to import."""

import functools


def _parse_rules(text: str) -> dict[str, str]:
    """Parse the `old>new` entries of `text` into a mapping from suffix to replacement, longest suffix first."""
    rules = sorted((rule.partition(">") for rule in text.split()), key=lambda rule: -len(rule[0]))
    return {old: new for old, _, new in rules}


_IRREGULAR = _parse_rules(
    "sky>sky skies>sky dying>die lying>lie tying>tie news>news inning>inning innings>inning outing>outing "
    "outings>outing canning>canning cannings>canning howe>howe proceed>proceed exceed>exceed succeed>succeed"
)
_DOUBLE_SUFFIXES = _parse_rules(
    "ational>ate tional>tion enci>ence anci>ance izer>ize bli>ble entli>ent eli>e ousli>ous fulli>ful "
    "ization>ize ation>ate ator>ate alism>al iveness>ive fulness>ful ousness>ous aliti>al iviti>ive biliti>ble"
)
_DERIVATIONAL_SUFFIXES = _parse_rules("icate>ic ative alize>al iciti>ic ical>ic ful ness")
_FINAL_SUFFIXES = _parse_rules("al ance ence er ic able ible ant ement ment ent ou ism ate iti ous ive ize")
_ALL_SUFFIXES = ("alli", "logi", "ion", *_DOUBLE_SUFFIXES, *_DERIVATIONAL_SUFFIXES, *_FINAL_SUFFIXES)


@functools.lru_cache(maxsize=1 << 16)
def stem_word(word: str) -> str:
    """Return the Porter stem of the lowercase `word`, in the variant that nltk's METEOR uses by default."""
    if len(word) <= 2 or word in _IRREGULAR:
        return _IRREGULAR.get(word, word)
    word = _strip_inflection(word)
    if word[-1] == "y" and len(word) > 2 and _classify_letters(word)[-2] == "c":
        word = word[:-1] + "i"
    if word.endswith(_ALL_SUFFIXES):
        word = _strip_derivation(word)
    if word[-1] == "e" and _compute_measure(word[:-1]) > _is_short_syllable(word[:-1]):
        word = word[:-1]
    return word[:-1] if word.endswith("ll") and _compute_measure(word) > 1 else word


def _strip_inflection(word: str) -> str:
    if word.endswith(("ies", "ied")):
        return word[:-1] if len(word) == 4 else word[:-2]
    if word[-1] == "s" and word[-2] != "s":
        word = word[:-2] if word.endswith("sses") else word[:-1]
        if word.endswith("ied"):
            return _strip_inflection(word)
    if word.endswith("eed"):
        return word[:-1] if _compute_measure(word[:-3]) else word
    if not word.endswith(("ed", "ing")):
        return word
    root = word[:-2] if word[-1] == "d" else word[:-3]
    shape = _classify_letters(root)
    if "v" not in shape:
        return word
    if root[-2:] == root[-1] * 2 and shape[-1] == "c":
        return root if root[-1] in "lsz" else root[:-1]
    return root + "e" if root.endswith(("at", "bl", "iz")) or _is_short_syllable(root) else root


def _strip_derivation(word: str) -> str:
    if word.endswith("alli") and _compute_measure(word[:-4]):
        word = word[:-2]
    if word.endswith("logi") and _compute_measure(word[:-3]):
        word = word[:-1]
    word = _replace_suffix(_replace_suffix(word, _DOUBLE_SUFFIXES, 1), _DERIVATIONAL_SUFFIXES, 1)
    return _replace_suffix(word, {"ion": ""} if word.endswith(("sion", "tion")) else _FINAL_SUFFIXES, 2)


def _replace_suffix(word: str, rules: dict[str, str], min_measure: int) -> str:
    for suffix in filter(word.endswith, rules):
        root = word[: -len(suffix)]
        return root + rules[suffix] if _compute_measure(root) >= min_measure else word
    return word


def _classify_letters(word: str) -> str:
    """Return `c` for each consonant and `v` for each vowel of `word`. A y after a consonant is a vowel."""
    shape = ""
    for letter in word:
        shape += "v" if letter in "aeiou" or (letter == "y" and shape[-1:] == "c") else "c"
    return shape


def _compute_measure(word: str) -> int:
    """Return Porter's measure of `word`: the number of vowel-consonant sequences."""
    return _classify_letters(word).count("vc")


def _is_short_syllable(word: str) -> bool:
    """Return whether `word` is one closed syllable, such as "hop", after which a silent e belongs to the stem."""
    shape = _classify_letters(word)
    return shape == "vc" or (shape.count("vc") == 1 and shape.endswith("cvc") and word[-1] not in "wxy")
