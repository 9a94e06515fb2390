"""Detection of sentences that are not English."""

import functools
import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from edusim.text.lexicon import Lexicon
from edusim.text.normalization import normalize_text
from edusim.text.sentences import split_sentences
from edusim.text.tokenizer import Word, is_content_word, is_latin, is_punctuation, normalize_word, tokenize_words
from edusim.text.tokens import Tokens
from edusim.types import Span, make_span

# Common words that WordNet lacks, or that are too short for a WordNet entry to be evidence of English.
_ENGLISH_WORDS = frozenset(
    """against although among amongst anybody anyone anything cannot else everybody everyone everything get got hers
    herself himself itself myself new nor now off oneself others ought ours ourselves own per put say see shall since
    something theirs themselves toward towards two unless until unto use via whenever whereas whether whose without yes
    yet yours yourself 'll 're 've 'm 'd""".split()
)
# The most frequent short words of other Latin-script languages, and the longer ones that are also in WordNet.
_FOREIGN_WORDS = frozenset(
    """aan ada al ang att au auf aus aux av az bei bir bu ce ces che ci con da dans das de del dem den der des det di
    die du dun een egy ei ein el elle em en er es est et ett ez gaan het ho ich ihr ik il ils im ini ist itu ja jag je
    jeg kan la las le les lo los maar mi mit mon muy na naar ne nem ng ni nie niet non nous och og ol ook os ou pas por
    que qui sa se si sie sind son su sur sus te tu um uma un una und une uno van ve von voor wij wir yo zijn
    zu""".split()
)
_AMBIGUOUS_WORDS = frozenset("a am an as do i in me no on so to was".split())  # Also frequent in other languages.
_NAME_PARTICLES = re.compile(r"(\b[A-Z]\w+)(?: (?:van|von|de[lnr]?|d[aiu]|dos|l[ae]))+(?= [A-Z])")
# The log odds against English that the language identifier must give. See experiments/language_check.py.
_MIN_MARGIN, _MARGIN_PER_ENGLISH_WORD = 8, 8


def find_unsupported_sentences(
    text: str, lexicon: Lexicon, sentences: Iterable[Sequence[Word]] | None = None
) -> list[Span]:
    """Return the sentences of `text` that are not English, or all of them if it has no word.

    `sentences` is the result of `split_sentences(text)`, if the caller already has it.
    """
    is_wordless = is_punctuation(text)
    unsupported = []
    for words in split_sentences(text) if sentences is None else sentences:
        span = make_span(text, words[0].start, words[-1].end)
        normalized = normalize_text(span.text)
        tokens = [word.text for word in (words if normalized == span.text else tokenize_words(normalized))]
        if is_wordless or (_is_foreign(tokens, lexicon) and _is_foreign(_remove_phrases(tokens, lexicon), lexicon)):
            unsupported.append(span)
    return unsupported


def _is_foreign(tokens: Sequence[str], lexicon: Lexicon) -> bool:
    """Return whether `tokens` are mostly in another script or language. Names and numbers are neutral."""
    # A lone Greek letter is a symbol.
    text = " ".join(token for token in tokens if not (len(token) == 1 and "Α" <= token <= "ω"))
    if is_punctuation(text):
        return False
    if not is_latin(text):
        return True
    words = (text.lower() if text.isupper() or text.istitle() else _NAME_PARTICLES.sub(r"\1", text)).split()
    counts = Counter(_classify_word(word, index == 0, lexicon) for index, word in enumerate(words))
    if text.istitle() and not counts["foreign"]:
        return False
    # The identifier alone misclassifies names and loanwords as another language, and is slow to load.
    suspect_count = counts["foreign"] + counts["unknown"]
    if not suspect_count or suspect_count + counts["name"] < counts["english"]:
        return False
    if counts["foreign"] and suspect_count > max(1, counts["english"]):
        return True
    text = " ".join(words)
    if counts["english"] and not counts["foreign"]:
        text = _strip_accents(text)  # The accents of one loanword would outweigh the English around it.
    return _compute_log_odds(text) > _MIN_MARGIN + _MARGIN_PER_ENGLISH_WORD * counts["english"]


def _remove_phrases(tokens: Sequence[str], lexicon: Lexicon) -> list[str]:
    """Return `tokens` without the phrases of `lexicon`, such as names and loanwords: "Los Angeles", "à la mode"."""
    words = [_strip_accents(normalize_word(token)) for token in tokens]
    rows = Tokens.from_words(words, [0], [len(words)], lexicon=lexicon).phrases.rows
    covered = {start + i for start, last in zip(*(rows >= 0).nonzero(), strict=True) if last for i in range(last + 1)}
    return [token for index, token in enumerate(tokens) if index not in covered]


def _strip_accents(text: str) -> str:
    return "".join(itertools.filterfalse(unicodedata.combining, unicodedata.normalize("NFD", text)))


def _compute_log_odds(text: str) -> float:
    """Return the log odds of the most probable language of `text` against English."""
    import py3langid

    log_probabilities = dict(py3langid.rank(text.encode(errors="replace").decode()))
    return float(max(log_probabilities.values()) - log_probabilities["en"])


@functools.lru_cache(maxsize=1 << 16)
def _classify_word(word: str, is_first: bool, lexicon: Lexicon) -> str | None:
    """Classify `word` as "english", "foreign", "unknown", "name" (an unknown first word) or None (neutral)."""
    token = normalize_word(word)
    if word == "I":
        return "english"
    if token in _AMBIGUOUS_WORDS or not token.replace("'", "").isalpha():
        return None
    if token in _ENGLISH_WORDS or not is_content_word(token):
        return "english"
    if token in _FOREIGN_WORDS:
        return "foreign" if word.islower() or is_first else None
    unaccented = _strip_accents(token)
    if len(token) >= 4 and lexicon.has_word(unaccented):
        return "english" if token == unaccented else None  # A loanword: "café".
    if len(token) < 4 and token.isascii():
        return None
    return "unknown" if word.islower() else "name" if is_first else None
