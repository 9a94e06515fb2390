"""The rule that distinguishes a question from the corresponding statement."""

import itertools

from edusim.text.tokenizer import is_punctuation, normalize_word, tokenize_words
from edusim.types import Difference, make_span

_DO = frozenset("do does did".split())
_AUXILIARIES = _DO | set("am is are was were has have had can could may might must shall should will would".split())
_CLITICS = {"'m": ["am"], "'re": ["are"], "'s": ["is", "has"], "'ve": ["have"], "'ll": ["will"], "'d": ["had", "would"]}
_MAX_SUBJECT_WORDS = 6


def find_question_mismatch(a: str, b: str) -> Difference | None:
    """Return the subject-auxiliary inversion ("can I" and "I can") at the first difference of `a` and `b`, if any."""
    words_a, words_b = list(tokenize_words(a)), list(tokenize_words(b))
    tokens_a, tokens_b = ([normalize_word(word.text) for word in words] for words in (words_a, words_b))
    start = sum(itertools.takewhile(bool, map(str.__eq__, tokens_a, tokens_b, strict=False)))
    # "Why is it slow?" is "why it is slow", so the inversion must start a clause.
    if start and not is_punctuation(tokens_a[start - 1]):
        return None
    tail_a, tail_b = tokens_a[start:], tokens_b[start:]
    if not (lengths := _measure_inversion(tail_a, tail_b) or _measure_inversion(tail_b, tail_a)[::-1]):
        return None
    span_a = make_span(a, words_a[start].start, words_a[start + lengths[0] - 1].end)
    span_b = make_span(b, words_b[start].start, words_b[start + lengths[1] - 1].end)
    return Difference("question", span_a, span_b)


def _measure_inversion(question: list[str], statement: list[str]) -> tuple[int, ...]:
    """Return the token counts of the inversion that starts `question` and `statement`, or () if there is none."""
    if not question or question[0] not in _AUXILIARIES or "?" in "".join(statement):
        return ()
    verb, has_mark = question[0], "?" in "".join(question)
    question_words, statement_words = ([t for t in side if not is_punctuation(t)] for side in (question, statement))
    for end in range(1, min(len(question), len(statement), _MAX_SUBJECT_WORDS + 1)):
        if question[end] != statement[end - 1]:
            break
        if verb in _CLITICS.get(statement[end], [statement[end]]):
            # Without a question mark, "had I known" is a condition, and "May 5" a date.
            is_question = has_mark or (verb != "may" and question_words[end + 1 :] == statement_words[end + 1 :])
            return (end + 1, end + 1) if is_question else ()
    if verb not in _DO or not has_mark or not len(question_words) - 1 == len(statement_words) > 1:
        return ()
    # With do-support, the main verb loses its inflection: "did she sign" and "she signed".
    changes = list(map(str.__ne__, question_words[1:], statement_words, strict=True))
    return (2, 1) if not changes[0] and sum(changes) <= 1 else ()
