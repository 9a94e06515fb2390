"""Evidence and claims: RAGTruth, Fool Me Twice, and claims with one scripted factual error."""

import functools
import math
import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from edusim.text.sentences import split_sentences
from edusim.training.sources.corpora import read_records
from edusim.training.sources.examples import AGREES, DIFFERS, Example, is_held_out

_WORD = re.compile(r"\S+")
_SENTENCE_END = re.compile(r"(?<=[a-z]{2}[.!?])\s+(?=[A-Z])")
# An error replaces one match with another match of the same pattern in the evidence: a name or a number.
_ENTITY_PATTERNS = (
    re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}(?: [A-Z][a-z]{2,})*"),
    re.compile(r"\b\d+(?:[.,]\d+)*\b|\b(?:two|three|four|five|six|seven|eight|nine|ten)\b"),
)
_COPIED_WORD_COUNTS = range(8, 41)
_EVIDENCE_WORD_COUNT = 200
_COVERED_TERM_DECAY = 0.3
_MIN_CLAIM_WORDS = 3
_SUPPORTED_SAMPLE_RATE = 0.55
_MAX_DISTRACTOR_COUNT = 4


def select_evidence(claim: str, sentences: Sequence[str]) -> str:
    """Return up to 200 words of `sentences` in their order, chosen by IDF-weighted overlap with `claim`.

    The choice is greedy. A term counts less each time that a chosen sentence contains it.
    """
    claim_terms = set(re.findall(r"\w+", claim.lower()))
    overlaps = [sorted(claim_terms.intersection(re.findall(r"\w+", text.lower()))) for text in sentences]
    frequencies = Counter(term for terms in overlaps for term in terms)
    weights = {term: math.log(1 + len(sentences) / count) for term, count in frequencies.items()}
    words = [text.split()[:_EVIDENCE_WORD_COUNT] for text in sentences]
    candidates, selected, word_budget = list(range(len(sentences))), [], _EVIDENCE_WORD_COUNT
    while candidates := [index for index in candidates if len(words[index]) <= word_budget]:
        best = max(candidates, key=lambda index: sum(map(weights.__getitem__, overlaps[index])))
        candidates.remove(best)
        selected.append(best)
        word_budget -= len(words[best])
        for term in overlaps[best]:
            weights[term] *= _COVERED_TERM_DECAY
    return " ".join(word for index in sorted(selected) for word in words[index])


def load_ragtruth(directory: Path, rng: random.Random) -> Iterator[Example]:
    """Yield the unsupported sentences of RAGTruth's training responses, and a sample of the supported ones."""
    sources = {row["source_id"]: row["source_info"] for row in read_records(directory, r"source_info\.jsonl")}
    split_source = functools.cache(lambda source_id: list(_split_source(sources[source_id])))
    for record in read_records(directory, r"response\.jsonl"):
        if record["split"] != "train" or record["quality"] != "good":
            continue
        response, source_id = record["response"], record["source_id"]
        error_offsets = {index for span in record["labels"] for index in range(span["start"], span["end"])}
        for start, end in _find_sentence_offsets(response):
            claim, words = response[start:end], _WORD.finditer(response, start, end)
            marks = "".join(AGREES if error_offsets.isdisjoint(range(*word.span())) else DIFFERS for word in words)
            is_supported = DIFFERS not in marks
            if len(marks) >= _MIN_CLAIM_WORDS and (not is_supported or rng.random() < _SUPPORTED_SAMPLE_RATE):
                evidence = select_evidence(claim, split_source(source_id))
                example = Example(evidence, claim, forward=float(is_supported), directions=1, marks_b=marks)
                yield example._replace(held_out=is_held_out(source_id))


def _split_source(value: Any, key: str = "") -> Iterator[str]:
    """Yield the sentences of the JSON `value`. A field of a record is rendered as "`key`: `value`."."""
    if isinstance(value, dict) and "passages" in value:
        yield from _split_source(value["passages"])
    elif isinstance(value, dict | list):
        for child_key, child in value.items() if isinstance(value, dict) else ((key, item) for item in value):
            yield from _split_source(child, child_key)
    else:
        text = f"{key}: {str(value).removesuffix('.')}." if key else value
        yield from (text[start:end] for start, end in _find_sentence_offsets(text))


def _find_sentence_offsets(text: str) -> Iterator[tuple[int, int]]:
    return ((words[0].start, words[-1].end) for words in split_sentences(text))


def load_fool_me_twice(directory: Path, rng: random.Random) -> Iterator[Example]:
    """Yield Fool Me Twice's training claims, each with its gold evidence among retrieved distractors."""
    for record in read_records(directory, r"train\.jsonl"):
        gold, retrieved = ([item["text"] for item in record[f"{kind}_evidence"]] for kind in ("gold", "retrieved"))
        sentences = list(dict.fromkeys(gold + retrieved))[: len(gold) + rng.randint(0, _MAX_DISTRACTOR_COUNT)]
        page, forward = record["wikipedia_page"], float(record["label"] == "SUPPORTS")
        evidence = " ".join([f"{page}.", *rng.sample(sentences, len(sentences))])
        yield Example(
            evidence, record["text"], None, None, 1 - forward, forward, directions=1, held_out=is_held_out(page)
        )


def generate_claims(examples: Iterable[Example], rng: random.Random) -> Iterator[Example]:
    """For each supported claim of `examples`, yield a copied sentence or a claim with a wrong entity."""
    for example in examples:
        if example.forward != 1:
            continue
        evidence = example.text_a
        sentences = [text for text in _SENTENCE_END.split(evidence) if len(text.split()) in _COPIED_WORD_COUNTS]
        is_copy = bool(sentences) and rng.random() < 0.5
        claim = rng.choice(sentences) if is_copy else example.text_b
        template = Example(evidence, claim, directions=1, held_out=example.held_out)
        if is_copy and rng.random() < 0.4:
            yield template._replace(forward=1.0, contradiction=0.0, marks_b=AGREES * len(claim.split()))
        elif replacements := list(_find_replacements(evidence, claim)):
            match, entity = rng.choice(replacements)
            prefix, suffix = claim[: match.start()], claim[match.end() :]
            text = prefix + entity + suffix
            marks = (AGREES * (len(f"{prefix}x".split()) - 1) + DIFFERS * len(entity.split())).ljust(
                len(text.split()), AGREES
            )
            yield template._replace(text_b=text, forward=0.0, marks_b=marks)


def _find_replacements(evidence: str, claim: str) -> Iterator[tuple[re.Match[str], str]]:
    for pattern in _ENTITY_PATTERNS:
        entities = [entity for entity in dict.fromkeys(pattern.findall(evidence)) if entity not in claim]
        for match in pattern.finditer(claim):
            yield from ((match, entity) for entity in entities if match[0] not in entity)
