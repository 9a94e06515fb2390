"""Word span alignment: from the cross-encoder's token logits to differences and their kinds."""

import re
from typing import NamedTuple

import numpy as np

from edusim.features.cross_encoder import EncodedPair
from edusim.paraphrase.decision import merge_differences
from edusim.text.lexicon import Lexicon
from edusim.text.quantities import find_quantities
from edusim.text.stemmer import stem_word
from edusim.text.tokenizer import Word, is_content_word, is_punctuation, normalize_word, tokenize_words
from edusim.types import Difference, Float32Array, Span, make_span

_MIN_CLAUSE_WORDS = _MAX_SHORT_WORDS = 3
_MAX_REPLACEMENT_WORDS = 2

_NEGATIONS = frozenset(
    """not n't no never none nobody nothing nowhere neither nor without hardly scarcely barely fail fails
    failed unable""".split()
)
_RELATIONS = frozenset(
    """after afterwards although and as because before beforehand but despite due however if once or otherwise
    provided since so spite then therefore though thus unless until when whenever whereas whether while
    yet""".split()
)
_QUANTIFIERS = frozenset(
    """all almost always any anyone both each every everybody everyone everything few fewer half least less
    majority many minority more most much nearly occasionally often only rarely seldom several some somebody
    someone sometimes usually""".split()
)
_MODALS = frozenset(
    """allegedly allowed ca can certainly could definitely likely may maybe might must need needs obliged
    optional ought perhaps possibly probably reportedly required shall should will wo would 'll""".split()
)
_PRONOUNS = frozenset("i me you he him she her we us they them".split())


class _Side(NamedTuple):
    """One text, and a span of its differing words."""

    text: str
    span: Span | None

    @property
    def words(self) -> list[str]:
        return [word.text for word in tokenize_words(self.span.text if self.span else "")]

    @property
    def tokens(self) -> set[str]:
        return {normalize_word(word) for word in self.words if not is_punctuation(word)}


class _MarkedSpan(NamedTuple):
    """Consecutive differing words, with their maximum logit and the normalized words on either side."""

    span: Span
    logit: float
    previous_word: str
    next_word: str


def find_word_differences(encoded: EncodedPair, lexicon: Lexicon, threshold: float, margin: float) -> list[Difference]:
    """Return at least one difference between `encoded.texts`, the most probable first.

    A word differs if its logit exceeds `threshold`, or is within `margin` of the maximum when no rule has a mismatch.
    """
    a, b = encoded.texts
    if difference := _find_punctuation_difference(a, b):
        return encoded.mismatches or [difference]
    if not encoded.mismatches:
        threshold = min(threshold, max(float(logits.max()) for logits in encoded.token_logits) - margin)
    sides = zip(encoded.texts, encoded.words, encoded.token_logits, strict=True)
    spans_a, spans_b = (_find_marked_spans(*side, threshold) for side in sides)
    if len(spans_a) + len(spans_b) == 1:  # The encoder often marks only one side of a replacement.
        spans_a = spans_a or _find_replacement(spans_b[0], a, encoded.words[0])
        spans_b = spans_b or _find_replacement(spans_a[0], b, encoded.words[1])
    differences = (
        Difference(_classify_difference(_Side(a, span_a), _Side(b, span_b), lexicon), span_a, span_b)
        for span_a, span_b in _align_word_spans(spans_a, spans_b)
    )
    return merge_differences(encoded.mismatches, differences)


def _find_punctuation_difference(a: str, b: str) -> Difference | None:
    """Return the first differing word, if `a` and `b` differ only in punctuation and letter case."""
    words_a, words_b = ([make_span(text, *word.span()) for word in re.finditer(r"\S+", text)] for text in (a, b))
    bare_a, bare_b = ([re.sub(r"\W", "", word.text.lower()) for word in words] for words in (words_a, words_b))
    changed = (pair for pair in zip(words_a, words_b, strict=True) if pair[0].text != pair[1].text)
    return next((Difference("wording", *pair) for pair in changed), None) if bare_a == bare_b else None


def _find_marked_spans(text: str, words: list[Word], logits: Float32Array, threshold: float) -> list[_MarkedSpan]:
    bounds = np.flatnonzero(np.diff(logits >= threshold, prepend=False, append=False))
    tokens, spans = _get_padded_tokens(words), []
    for start_index, end_index in bounds.reshape(-1, 2).tolist():
        start, end = words[start_index].start, words[end_index - 1].end
        end = start + (len(text[start:end].rstrip(" .,;:!?")) or end - start)
        logit = float(logits[start_index:end_index].max())
        spans.append(_MarkedSpan(make_span(text, start, end), logit, tokens[start_index], tokens[end_index + 1]))
    return sorted(spans, key=lambda span: -span.logit)


def _find_replacement(marked: _MarkedSpan, text: str, words: list[Word]) -> list[_MarkedSpan]:
    """Return the span of `words` that has the same neighbors as the short span `marked`, if there is exactly one."""
    tokens = _get_padded_tokens(words)
    candidates = [
        (start, start + word_count)
        for start in range(len(words))
        for word_count in range(min(_MAX_REPLACEMENT_WORDS, len(words) - start) + 1)
        if (tokens[start], tokens[start + word_count + 1]) == (marked.previous_word, marked.next_word)
    ]
    if len(candidates) != 1 or len(marked.span.text.split()) > _MAX_REPLACEMENT_WORDS:
        return []
    logits = np.zeros(len(words), np.float32)
    logits[slice(*candidates[0])] = 1
    return [item for item in _find_marked_spans(text, words, logits, 1) if item.span.text != marked.span.text]


def _get_padded_tokens(words: list[Word]) -> list[str]:
    return ["", *(normalize_word(word.text).strip(".,;:!?") for word in words), ""]


def _align_word_spans(spans_a: list[_MarkedSpan], spans_b: list[_MarkedSpan]) -> list[tuple[Span | None, Span | None]]:
    """Pair the spans that have the same neighbors, and then the others by descending logit."""
    pairs: list[tuple[_MarkedSpan | None, _MarkedSpan | None]] = []
    unpaired_a, unpaired_b = list(spans_a), list(spans_b)
    for min_shared_neighbors in (2, 1, 0):
        for a in list(unpaired_a):
            counts = ((b, (a.previous_word == b.previous_word) + (a.next_word == b.next_word)) for b in unpaired_b)
            if match := next((b for b, count in counts if count >= min_shared_neighbors), None):
                pairs.append((a, match))
                unpaired_a.remove(a)
                unpaired_b.remove(match)
    pairs += [(a, None) for a in unpaired_a] + [(None, b) for b in unpaired_b]
    pairs.sort(key=lambda pair: -max(span.logit for span in pair if span))
    return [(a and a.span, b and b.span) for a, b in pairs]


def _classify_difference(a: _Side, b: _Side, lexicon: Lexicon) -> str:
    """Return the kind of the difference between the spans of `a` and `b`."""
    changed = a.tokens ^ b.tokens
    is_short = sum(map(is_content_word, changed)) <= _MAX_SHORT_WORDS
    is_one_sided_clause = not (a.span and b.span) and len(changed) >= _MIN_CLAUSE_WORDS
    if is_one_sided_clause and not _has_span_words_in(a, b) and not _has_span_words_in(b, a):
        return "clause"
    if is_short and _is_negated(a.tokens, b.tokens):
        return "negation"
    if is_short and _has_unmatched_quantity(a, b) and _has_unmatched_quantity(b, a):
        return "number"
    if all(_has_span_words_in(source, target) for source, target in ((a, b), (b, a)) if source.span):
        return "roles"
    for kind, words in (("quantifier", _QUANTIFIERS), ("modality", _MODALS), ("relation", _RELATIONS)):
        if is_short and changed & words:
            return kind
    return "name" if all(_has_name(side, changed, lexicon) for side in (a, b) if side.span) else "wording"


def _is_negated(tokens_a: set[str], tokens_b: set[str]) -> bool:
    changed = tokens_a ^ tokens_b
    unprefixed = {re.sub(r"^(?:un|in|im|il|ir|dis|non-?)(?=\w{4})", "", token) for token in changed}
    return bool(tokens_a & _NEGATIONS) != bool(tokens_b & _NEGATIONS) or len(unprefixed) < len(changed)


def _has_unmatched_quantity(source: _Side, target: _Side) -> bool:
    """Return whether the span of `source` is missing, or has a quantity that the span of `target` lacks."""
    if not source.span:
        return True
    candidates = [item for item in find_quantities(target.text) if target.span and item.overlaps(target.span)]
    quantities = (item for item in find_quantities(source.text) if item.overlaps(source.span))
    return any(not any(map(quantity.equals, candidates)) for quantity in quantities)


def _has_span_words_in(source: _Side, target: _Side) -> bool:
    """Return whether the content words of the span of `source` occur in the text of `target`, and only they changed."""
    if (source.tokens ^ target.tokens) & (_NEGATIONS | _RELATIONS | _QUANTIFIERS | _MODALS) - {"and", "as"}:
        return False
    stems = {stem_word(token) for token in source.tokens if is_content_word(token) or token in _PRONOUNS}
    return bool(stems) and stems <= {stem_word(normalize_word(word.text)) for word in tokenize_words(target.text)}


def _has_name(side: _Side, changed: set[str], lexicon: Lexicon) -> bool:
    """Return whether a `changed` word is capitalized; at the start of a sentence it must not be a common word."""
    assert side.span
    starts_sentence = not side.text[: side.span.start].rstrip(" \"'“(").strip()[-1:].strip(".!?")
    return any(
        word[0].isupper() and (index or not starts_sentence or not lexicon.is_common_word(word))
        for index, word in enumerate(side.words)
        if normalize_word(word) in changed and is_content_word(normalize_word(word))
    )
