"""The registry of training sources, and the cache of their tables."""

import itertools
import random
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from edusim.corpora.registry import find_corpus_path, get_corpus_directory
from edusim.progress import report_progress
from edusim.storage.files import get_cache_directory
from edusim.training.sources import claims, corpora, generator, synthetic, templates
from edusim.training.sources.examples import Example, read_examples, write_examples

_MAX_TEXT_WORDS = 160
_MAX_EVIDENCE_WORDS = 250


class Source(NamedTuple):
    """How the table of one source is built.

    Attributes:
        build: Called with the directory of `corpus`, or else the tables of `inputs`, and a random generator.
        size: The maximum number of rows, or None for all.
        corpus: The named corpus that `build` reads.
        inputs: The sources from which `build` derives its pairs.
    """

    build: Callable[[Any, random.Random], Iterable[Example]]
    size: int | None
    corpus: str | None = None
    inputs: tuple[str, ...] = ()


_SENTENCE_SOURCES = ("mnli", "iterater", "wmt-mqm", "bibles", "tatoeba", "wikisplit", "banking77")

# `paws`, `pan` and `generated` have no held-out rows. Those are sources of their own, named NAME-held-out.
SOURCES = {
    "paws": Source(corpora.load_paws, None, "paws"),
    "paws-held-out": Source(partial(corpora.load_paws, held_out=True), None, "paws"),
    "pan": Source(corpora.load_pan, None, "pan"),
    "pan-held-out": Source(partial(corpora.load_pan, held_out=True), None, "pan"),
    "mnli": Source(corpora.load_mnli, 146_492, "mnli"),
    "snli": Source(corpora.load_snli, None, "snli"),
    "vitaminc": Source(corpora.load_vitaminc, 70_000, "vitaminc"),
    "vitaminc-revisions": Source(corpora.load_vitaminc_revisions, 30_000, "vitaminc"),
    "iterater": Source(corpora.load_iterater, 85_000, "iterater"),
    "wmt-mqm": Source(corpora.load_wmt_mqm, 65_000, "wmt-mqm"),
    "bibles": Source(corpora.load_bibles, 40_000, "bibles"),
    "tatoeba": Source(corpora.load_tatoeba, 25_000, "tatoeba"),
    "wikisplit": Source(corpora.load_wikisplit, 15_000, "wikisplit"),
    "banking77": Source(corpora.load_banking77, 22_000, "banking77"),
    "ragtruth": Source(claims.load_ragtruth, 64_776, "ragtruth"),
    "fool-me-twice": Source(claims.load_fool_me_twice, None, "fool-me-twice"),
    "generated": Source(generator.generate_pairs, 65_608, "gum"),
    "generated-held-out": Source(partial(generator.generate_pairs, held_out=True), 7_000, "gum"),
    "neighbors": Source(synthetic.generate_neighbors, 32_000, inputs=_SENTENCE_SOURCES),
    "short-neighbors": Source(synthetic.generate_short_neighbors, None, inputs=("snli", "tatoeba", "mnli")),
    "unrelated": Source(synthetic.generate_unrelated, 10_000, inputs=_SENTENCE_SOURCES),
    "perturbed": Source(synthetic.generate_perturbations, 97_206, inputs=_SENTENCE_SOURCES[:-1]),
    "substitutions": Source(synthetic.generate_substitutions, 45_000, inputs=_SENTENCE_SOURCES),
    "typos": Source(synthetic.generate_typos, 11_248, inputs=_SENTENCE_SOURCES),
    "words": Source(synthetic.generate_word_pairs, 10_049),
    "claims": Source(
        lambda tables, rng: claims.generate_claims(itertools.chain(*tables), rng),
        None,
        inputs=("ragtruth", "fool-me-twice"),
    ),
    "terms": Source(lambda tables, rng: templates.generate_template_pairs(templates.read_term_templates(), rng), None),
}


def load_source(name: str) -> list[Example]:
    """Return the pairs of the source `name`, a key of SOURCES.

    A prepared table, `distillation/NAME.parquet` in EDUSIM_DATA, takes precedence. Otherwise the table is
    built once, and saved in the cache directory as `training/sources/NAME.parquet`.

    Raises:
        InputError: If a corpus that the source needs is missing or incomplete.
    """
    file_name = f"{name}.parquet"
    if (prepared_directory := find_corpus_path("distillation")) and (prepared_directory / file_name).is_file():
        return read_examples(prepared_directory / file_name)
    if not (path := get_cache_directory() / "training" / "sources" / file_name).is_file():
        examples = list(build_source(name))
        path.parent.mkdir(parents=True, exist_ok=True)
        write_examples(examples, path)
    return read_examples(path)


def build_source(name: str) -> Iterator[Example]:
    """Yield a deterministic sample of the distinct pairs of the source `name`, without using its cache."""
    source, rng = SOURCES[name], random.Random(name)
    examples: Iterable[Example]
    if source.corpus:
        examples = list(source.build(get_corpus_directory(source.corpus), rng))
        rng.shuffle(examples)
    else:
        examples = source.build(list(map(load_source, source.inputs)), rng)
    for row_count, example in enumerate(itertools.islice(_clean_examples(examples), source.size), 1):
        if row_count % 1000 == 0:
            report_progress(f"Building {name}", row_count, source.size)
        yield example


def _clean_examples(examples: Iterable[Example]) -> Iterator[Example]:
    """Yield `examples` with normalized whitespace, except empty, identical, overlong and repeated pairs."""
    seen_pairs = set()
    for example in examples:
        words_a, words_b = example.text_a.split(), example.text_b.split()
        text_a, text_b = " ".join(words_a), " ".join(words_b)
        max_words_a = _MAX_EVIDENCE_WORDS if example.directions == 1 else _MAX_TEXT_WORDS
        is_valid = 0 < len(words_a) <= max_words_a and 0 < len(words_b) <= _MAX_TEXT_WORDS and text_a != text_b
        if is_valid and (text_a, text_b) not in seen_pairs:
            seen_pairs.add((text_a, text_b))
            yield example._replace(text_a=text_a, text_b=text_b)
