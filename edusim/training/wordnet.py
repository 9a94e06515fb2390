"""The WordNet 3.0 parser, and construction of the bundled lexicon."""

import itertools
import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edusim.errors import InputError
from edusim.text.lexicon import MAX_PHRASE_WORDS, Lexicon, combine_hashes, hash_strings

# WordNet's regular inflections: the suffix of a base form, then ">" and its replacement.
_INFLECTION_RULES = {
    "noun": ">s s>ses f>ves x>xes z>zes ch>ches sh>shes man>men y>ies",
    "verb": ">s y>ies >es e>ed >ed e>ing >ing",
    "adj": ">er >est e>er e>est",
    "adv": "",
}


class Synset(NamedTuple):
    """A set of synonyms, with the offsets of related synsets. Phrases are joined by underscores."""

    words: list[str]
    antonym_offsets: list[str]
    hypernym_offsets: list[str]


class WordNetDatabase(NamedTuple):
    """The WordNet files of one part of speech.

    Attributes:
        synsets: The synset at each offset.
        synset_offsets: The offsets of each lemma's synsets, most frequent first.
        sense_counts: How many of each lemma's senses occur in WordNet's tagged corpus.
        exceptions: The base forms of each irregular form.
    """

    synsets: dict[str, Synset]
    synset_offsets: dict[str, list[str]]
    sense_counts: dict[str, int]
    exceptions: dict[str, list[str]]


def get_wordnet_directory() -> Path:
    """Return WordNet's `dict` directory: WNSEARCHDIR, or else Debian's location."""
    return Path(os.environ.get("WNSEARCHDIR", "/usr/share/wordnet"))


def read_wordnet(directory: Path, part_of_speech: str) -> WordNetDatabase:
    """Parse the files of `part_of_speech` (noun, verb, adj or adv) in `directory`."""
    synsets = {row[0]: _parse_synset(row) for row in _read_rows(directory / f"data.{part_of_speech}")}
    index_rows = _read_rows(directory / f"index.{part_of_speech}")
    synset_offsets = {row[0]: row[-int(row[2]) :] for row in index_rows}
    sense_counts = {row[0]: int(row[5 + int(row[3])]) for row in index_rows}
    exceptions = {row[0]: row[1:] for row in _read_rows(directory / f"{part_of_speech}.exc")}
    return WordNetDatabase(synsets, synset_offsets, sense_counts, exceptions)


def _read_rows(path: Path) -> list[list[str]]:
    """Return the fields of each line of `path`, without glosses and the indented licence lines."""
    if not path.is_file():
        raise InputError(f"{path}: no such file. Set WNSEARCHDIR to the directory of WordNet's data.noun.")
    lines = path.read_text("utf-8").splitlines()
    return [line.partition("|")[0].split() for line in lines if not line.startswith(" ")]


def _parse_synset(row: list[str]) -> Synset:
    # An adjective may have a syntactic marker in parentheses: "galore(ip)".
    words = [word.partition("(")[0] for word in row[4 : 4 + 2 * int(row[3], 16) : 2]]
    antonyms, hypernyms = (
        [offset for symbol, offset in itertools.pairwise(row) if symbol == pointer] for pointer in "!@"
    )
    return Synset(words, antonyms, hypernyms)


def build_lexicon(directory: Path) -> Lexicon:
    """Build the lexicon from the WordNet files in `directory`."""
    synset_words: list[list[str]] = []
    synset_ids: defaultdict[str, set[int]] = defaultdict(set)
    base_forms: defaultdict[str, set[str]] = defaultdict(set)
    sense_counts: Counter[str] = Counter()
    for part_of_speech, rules in _INFLECTION_RULES.items():
        database = read_wordnet(directory, part_of_speech)
        sense_counts.update(database.sense_counts)
        ids_by_base: defaultdict[str, set[int]] = defaultdict(set)
        for synset in database.synsets.values():
            for word in synset.words:
                ids_by_base[word.lower()].add(len(synset_words))
            synset_words.append(synset.words)
        for form, base in _inflect_bases(list(ids_by_base), database.exceptions, rules):
            if base in ids_by_base and "_" not in form:
                synset_ids[form] |= ids_by_base[base]
                base_forms[form].add(base)

    lemmas = {
        form: max(sorted(base for base in bases if "_" not in base), key=sense_counts.__getitem__, default=form)
        for form, bases in base_forms.items()
    }
    hashed_forms = sorted(zip(hash_strings(synset_ids).tolist(), synset_ids, strict=True))
    rows = {form: row for row, (_, form) in enumerate(hashed_forms)}
    phrases = sorted(_index_phrases(synset_words, lemmas).items())
    codes = [[2 * index + (form in synset_words[index]) for index in sorted(synset_ids[form])] for form in rows]
    codes += [[2 * index for index in sorted(ids)] for _, ids in phrases]
    return Lexicon(
        word_hashes=np.array([form_hash for form_hash, _ in hashed_forms], np.uint64),
        lemma_rows=np.array([rows[lemmas[form]] for form in rows], np.int32),
        phrase_hashes=np.array([phrase_hash for phrase_hash, _ in phrases], np.uint64),
        synset_counts=np.array([len(row) for row in codes], np.uint8),
        synset_codes=np.array([code for row in codes for code in row], np.int32),
    )


def _inflect_bases(bases: list[str], exceptions: dict[str, list[str]], rules: str) -> Iterator[tuple[str, str]]:
    """Yield each form that `rules` or `exceptions` derive from `bases`, with its base form."""
    yield from zip(bases, bases, strict=True)
    for form, irregular_bases in exceptions.items():
        yield from ((form, base) for base in irregular_bases)
    for suffix, replacement in (rule.split(">") for rule in rules.split()):
        for base in bases:
            if base.endswith(suffix) and (form := base.removesuffix(suffix) + replacement) not in exceptions:
                yield form, base


def _index_phrases(synset_words: list[list[str]], lemmas: dict[str, str]) -> dict[int, set[int]]:
    """Map the hash of the `lemmas` of each phrase that has a synonym to its indices in `synset_words`."""
    phrases = defaultdict(set)
    for synset_id, synonyms in enumerate(synset_words):
        for words in (synonym.lower().split("_") for synonym in synonyms):
            if len(synonyms) > 1 and 1 < len(words) <= MAX_PHRASE_WORDS:
                phrase_hash = combine_hashes([hash_strings([lemmas.get(word, word)]) for word in words])
                phrases[phrase_hash.item()].add(synset_id)
    return phrases
