"""Rewrites that preserve or change a sentence's meaning. Each yields every text that it can produce."""

import functools
import itertools
import random
import re
from collections.abc import Callable, Iterator

from edusim.training.sources.sentences import ParsedSentence, capitalize_initial
from edusim.training.sources.thesaurus import RelationTable, Thesaurus

type Rewrite = Callable[[ParsedSentence, Thesaurus], Iterator[str]]

_OBJECT_PRONOUNS = {"I": "me", "he": "him", "she": "her", "we": "us", "they": "them"}
_SUBJECT_PRONOUNS = {pronoun: subject for subject, pronoun in _OBJECT_PRONOUNS.items()}
_SUBORDINATOR = re.compile(r"(?:because|although|though|if|unless|when|after|before|while|since|until|once) ")
_ACTIVE_ONLY_VERB = re.compile(r"is|are|was|were|'s|ha[sd]|have|(?:become|remain|get|mean|cost)s?|became|got|do|did")
_BASE_NP = re.compile(r"(?:DT )?(?:JJ )*(?:(?:NNP?S?|CD) ?)+")
_COORDINATOR = re.compile(r"\b(?:and|or|is|was|are|were|as|with)\b|[,(]")


def substitute_phrases(sentence: ParsedSentence, thesaurus: Thesaurus, is_change: bool = False) -> Iterator[str]:
    """Replace a phrase of `sentence` from the table of `thesaurus`, changing the meaning if `is_change`."""
    text = sentence.text
    for match in thesaurus.phrase_pattern.finditer(text):
        start, end = match.span()
        for replacement in thesaurus.substitutions[" ".join(match[0].lower().split())]:
            if replacement.startswith("!") == is_change and (start == 0 or not match[0].istitle()):
                yield capitalize_initial(text[:start] + replacement.lstrip("!") + text[end:])


def substitute_synonyms(sentence: ParsedSentence, thesaurus: Thesaurus) -> Iterator[str]:
    """Replace a word of `sentence` with a synonym from `thesaurus`."""
    return _substitute_related(sentence, thesaurus, thesaurus.synonyms)


def negate_antonyms(sentence: ParsedSentence, thesaurus: Thesaurus) -> Iterator[str]:
    """Replace a predicative adjective of `sentence` with "not" and an antonym from `thesaurus`."""
    for index in sentence.find_nodes("JJ"):
        word = sentence.words[index].text
        if sentence.words[index - 1].text in ("is", "are", "was", "were"):
            for antonym in thesaurus.find_related(thesaurus.antonyms, word, "JJ"):
                if word.endswith(antonym) or antonym.endswith(word):  # "Not cold" does not mean "hot".
                    yield sentence.replace_nodes({index: f"not {antonym}"})


def passivize_clauses(sentence: ParsedSentence, thesaurus: Thesaurus) -> Iterator[str]:
    """Put a transitive clause of `sentence` in the passive voice, with a participle from `thesaurus`."""
    for clause in sentence.find_nodes("S"):
        if not re.search(r"NP VP(?: \.)?$", sentence.format_children(clause)):
            continue
        children = sentence.get_children(clause)
        *_, subject, predicate = (node for node in children if sentence.get_label(node) != ".")
        if not re.fullmatch(r"VB[DZP] NP(?: PP| ADVP|(?: ,)? SBAR)*", sentence.format_children(predicate)):
            continue
        verb, direct_object = sentence.get_children(predicate)[:2]
        participle = thesaurus.inflect_word(sentence.get_phrase(verb), "VBN")
        if participle and not _ACTIVE_ONLY_VERB.fullmatch(sentence.get_phrase(verb)):
            agent, patient = sentence.get_phrase(subject), sentence.get_phrase(direct_object)
            head_tag = sentence.get_label(sentence.tree.heads[direct_object])
            is_plural = head_tag.endswith("S") or patient in ("them", "us", "you")
            auxiliary = (("is", "are"), ("was", "were"))[sentence.get_label(verb) == "VBD"][is_plural]
            agent, patient = _OBJECT_PRONOUNS.get(agent, agent), _SUBJECT_PRONOUNS.get(patient, patient)
            replacements = {subject: patient, verb: f"{auxiliary} {participle}", direct_object: f"by {agent}"}
            yield sentence.replace_nodes(replacements)


def reorder_clauses(sentence: ParsedSentence, thesaurus: Thesaurus) -> Iterator[str]:
    """Move an initial clause or phrase of `sentence` to the end, or a final clause to the start."""
    children, text = sentence.get_children(sentence.top_node), sentence.text
    labels, get_phrase = sentence.format_children(sentence.top_node), sentence.get_phrase
    if re.fullmatch(r"(?:SBAR|PP) , NP VP \.", labels):
        adjunct, _, subject, _, period = children
        main_clause = text[sentence.get_offsets(subject)[0] : sentence.get_offsets(period)[0]]
        yield capitalize_initial(f"{main_clause} {get_phrase(adjunct)}{get_phrase(period)}")
    elif labels == "NP VP .":
        subject, predicate, period = children
        for clause in sentence.find_nodes("SBAR"):
            start, end = sentence.get_offsets(clause)
            if end == sentence.get_offsets(predicate)[1] and _SUBORDINATOR.match(get_phrase(clause)):
                verb_phrase = text[sentence.get_offsets(subject)[1] : start].rstrip(" ,")
                main_clause = get_phrase(subject) + verb_phrase
                yield capitalize_initial(f"{get_phrase(clause)}, {main_clause}{get_phrase(period)}")


def split_clauses(sentence: ParsedSentence, thesaurus: Thesaurus) -> Iterator[str]:
    """Split the two coordinated clauses of `sentence` into two sentences."""
    if re.fullmatch(r"S (?:, )?CC S \.", sentence.format_children(sentence.top_node)):
        first, *_, conjunction, second, _ = map(sentence.get_phrase, sentence.get_children(sentence.top_node))
        if (connective := {"and": "", "but": "However, "}.get(conjunction)) is not None:
            yield f"{capitalize_initial(first)}. {capitalize_initial(connective + second)}."


def toggle_negation(sentence: ParsedSentence, thesaurus: Thesaurus) -> Iterator[str]:
    """Remove "not" from `sentence`, or else negate one of its finite verbs."""
    words = [word.text for word in sentence.words]
    if "?" in words or "n't" in words:
        return
    if "not" in words:
        yield sentence.replace_nodes({words.index("not"): ""})
        return
    for index in sentence.find_nodes("MD", "VBD", "VBZ", "VBP"):
        if sentence.get_label(index) == "MD" or words[index] in ("is", "are", "was", "were"):
            yield sentence.replace_nodes({index: f"{words[index]} not"})
        elif words[index].isalpha():
            yield sentence.replace_nodes({index: f"never {words[index]}"})


def substitute_antonyms(sentence: ParsedSentence, thesaurus: Thesaurus) -> Iterator[str]:
    """Replace a word of `sentence` with an antonym from `thesaurus`."""
    return _substitute_related(sentence, thesaurus, thesaurus.antonyms)


def substitute_cohyponyms(sentence: ParsedSentence, thesaurus: Thesaurus) -> Iterator[str]:
    """Replace a word of `sentence` with a word that has the same hypernym in `thesaurus`."""
    return _substitute_related(sentence, thesaurus, thesaurus.cohyponyms)


def _substitute_related(sentence: ParsedSentence, thesaurus: Thesaurus, table: RelationTable) -> Iterator[str]:
    for index, word in enumerate(sentence.words):
        for replacement in thesaurus.find_related(table, word.text, sentence.get_label(index)):
            yield sentence.replace_nodes({index: replacement})


def substitute_words(sentence: ParsedSentence, thesaurus: Thesaurus, tags: tuple[str, ...]) -> Iterator[str]:
    """Replace a word of `sentence` that has one of `tags` with a random word of that tag from `thesaurus`."""
    rng = random.Random(sentence.text)
    for index in sentence.find_nodes(*tags):
        replacement = rng.choice(thesaurus.words_by_tag[sentence.get_label(index)] or [""])
        if replacement.lower() not in sentence.text.lower():
            yield sentence.replace_nodes({index: replacement})


def swap_noun_phrases(sentence: ParsedSentence, thesaurus: Thesaurus) -> Iterator[str]:
    """Swap two noun phrases of `sentence` whose heads have one tag, unless their order is irrelevant."""
    nodes = [node for node in sentence.find_nodes("NP") if _BASE_NP.fullmatch(sentence.format_children(node))]
    for left, right in itertools.combinations(sorted(nodes, key=sentence.get_offsets), 2):
        gap = sentence.text[sentence.get_offsets(left)[1] : sentence.get_offsets(right)[0]]
        left_tag, right_tag = (sentence.get_label(sentence.tree.heads[node]) for node in (left, right))
        left_text, right_text = sentence.get_phrase(left), sentence.get_phrase(right)
        if left_tag == right_tag and not _COORDINATOR.search(gap) and left_text.lower() != right_text.lower():
            yield sentence.replace_nodes({left: right_text, right: left_text})


def delete_adjuncts(sentence: ParsedSentence, thesaurus: Thesaurus) -> Iterator[str]:
    """Delete an optional clause or prepositional phrase of `sentence`."""
    for node in sentence.find_nodes("SBAR", "PP"):
        phrase, min_word_count = sentence.get_phrase(node), 3 if sentence.get_label(node) == "SBAR" else 5
        is_optional = not phrase.startswith(("that ", "of ", "by ", "to "))
        if is_optional and min_word_count <= len(phrase.split()) <= len(sentence.words) / 2:
            yield sentence.replace_nodes({node: ""})


# Each rewrite with its probability. Syntactic ones come first, since the original sentence parses best.
REWORDINGS: list[tuple[Rewrite, float]] = [
    (passivize_clauses, 0.8),
    (reorder_clauses, 0.8),
    (split_clauses, 0.7),
    (negate_antonyms, 0.8),
    (substitute_phrases, 0.7),
    (substitute_synonyms, 0.6),
    (substitute_synonyms, 0.3),
]
# Each rewrite with its sampling weight.
CHANGES: list[tuple[Rewrite, float]] = [
    (functools.partial(substitute_phrases, is_change=True), 5),
    (toggle_negation, 1.5),
    (substitute_antonyms, 1.5),
    (functools.partial(substitute_words, tags=("CD",)), 1),
    (functools.partial(substitute_words, tags=("NNP",)), 1.5),
    (functools.partial(substitute_words, tags=("NN", "NNS", "VBN", "VBG")), 1),
    (swap_noun_phrases, 5),
    (delete_adjuncts, 3),
]
WORD_SUBSTITUTIONS: list[tuple[Rewrite, float]] = [
    (substitute_synonyms, 4),
    (substitute_antonyms, 3),
    (substitute_cohyponyms, 3),
]


def reword_sentence(sentence: ParsedSentence, thesaurus: Thesaurus, rng: random.Random) -> ParsedSentence:
    """Return `sentence` after each of REWORDINGS that applies and that `rng` draws."""
    for rewrite, probability in REWORDINGS:
        if rng.random() < probability and (texts := list(rewrite(sentence, thesaurus))):
            sentence = ParsedSentence.from_text(rng.choice(texts))
    return sentence


def apply_random_rewrite(
    sentence: ParsedSentence, rewrites: list[tuple[Rewrite, float]], thesaurus: Thesaurus, rng: random.Random
) -> str | None:
    """Return `sentence` after one of the weighted `rewrites`, or None if none of them applies."""
    # Sorting by exponential variates is weighted sampling without replacement.
    for rewrite, _ in sorted(rewrites, key=lambda entry: rng.expovariate(entry[1])):
        if texts := [text for text in rewrite(sentence, thesaurus) if text != sentence.text]:
            return rng.choice(texts)
    return None
