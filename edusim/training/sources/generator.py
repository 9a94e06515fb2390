"""The generated source: pairs from families of templates and from rewrites of openly licensed sentences."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path

from edusim.corpora.gum import read_gum
from edusim.training.sources.examples import (
    AGREES,
    DIFFERS,
    PROJECT_HELD_OUT_FRACTION,
    Example,
    create_changed_pair,
    is_held_out,
)
from edusim.training.sources.rewrites import CHANGES, apply_random_rewrite, reword_sentence
from edusim.training.sources.sentences import ParsedSentence
from edusim.training.sources.templates import DATA_DIRECTORY, read_families
from edusim.training.sources.thesaurus import Thesaurus

_OPEN_GENRES = ("academic", "bio", "court", "interview", "news", "voyage")  # GUM's texts for commercial use.
_SENTENCE_WORD_COUNTS = range(6, 31)
_PASS_COUNT = 4


def generate_pairs(gum_directory: Path, rng: random.Random, held_out: bool = False) -> Iterator[Example]:
    """Yield pairs from nine tenths of the families and GUM's documents, or from the rest if `held_out`."""
    families = [
        family
        for family in read_families(DATA_DIRECTORY)
        if is_held_out(family.lines[0], PROJECT_HELD_OUT_FRACTION) == held_out
    ]
    sentences = [
        ParsedSentence.from_text(sentence.text)
        for sentence in read_gum(gum_directory, "train")
        if sentence.document.split("_")[1] in _OPEN_GENRES
        and is_held_out(sentence.document, PROJECT_HELD_OUT_FRACTION) == held_out
        and _is_plain_sentence(sentence.text)
    ]
    thesaurus = Thesaurus(sentences)
    for _ in range(_PASS_COUNT):
        examples = [example for family in families for example in family.generate_examples(rng)]
        equivalent = [example for example in examples if example.meaning]
        changed = [example for example in examples if not example.meaning and example.reuse]
        examples += [combine_pairs(equivalent, changed, rng) for _ in families]
        examples += [pair for sentence in sentences for pair in _rewrite_sentence(sentence, thesaurus, rng)]
        yield from (example._replace(held_out=held_out) for example in examples)


def _is_plain_sentence(text: str) -> bool:
    return len(text.split()) in _SENTENCE_WORD_COUNTS and text[0].isupper() and text[-1] in ".?" and "[" not in text


def _rewrite_sentence(sentence: ParsedSentence, thesaurus: Thesaurus, rng: random.Random) -> Iterator[Example]:
    """Pair `sentence` with a rewording, and with that rewording after one change of meaning."""
    reworded = reword_sentence(sentence, thesaurus, rng)
    yield Example(sentence.text, reworded.text, reuse=1.0)  # Rewrites can fail, so the teachers label it.
    if changed_text := apply_random_rewrite(reworded, CHANGES, thesaurus, rng):
        yield create_changed_pair(sentence.text, reworded.text, changed_text)


def combine_pairs(equivalent: Sequence[Example], changed: Sequence[Example], rng: random.Random) -> Example:
    """Return a pair such as sentence alignment produces, from `equivalent` and `changed` pairs.

    It has two sentences a side, of which one may be changed or omitted, or two unrelated sentences.
    """
    base, extra = rng.sample(equivalent, 2)
    [kind] = rng.choices(["equivalent", "changed", "omitted", "unrelated"], [3, 2, 2, 2])
    if kind == "unrelated":
        marks_a, marks_b = DIFFERS * len(base.marks_a), DIFFERS * len(extra.marks_b)
        return Example(base.text_a, extra.text_b, 0.0, 0.0, None, 0.0, 0.0, 0, marks_a, marks_b)
    if kind == "changed":
        extra = rng.choice(changed)
    elif kind == "omitted":
        extra = Example(extra.text_a, "", marks_a=extra.marks_a.replace(AGREES, DIFFERS))
    first, second = rng.sample([base, extra], 2)
    return (base if kind == "equivalent" else Example("", "", meaning=0.0, directions=0))._replace(
        text_a=f"{first.text_a} {second.text_a}",
        text_b=f"{first.text_b} {second.text_b}".strip(),
        marks_a=first.marks_a + second.marks_a,
        marks_b=first.marks_b + second.marks_b,
    )
