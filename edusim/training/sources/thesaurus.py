"""Replacement words from WordNet, a table of phrases and a sample of sentences."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from edusim.text.lexicon import hash_strings, load_bundled_lexicon
from edusim.text.numbers import build_alternation
from edusim.text.tokenizer import is_content_word
from edusim.training.sources.sentences import ParsedSentence
from edusim.training.sources.templates import DATA_DIRECTORY
from edusim.training.wordnet import get_wordnet_directory, read_wordnet

type RelationTable = defaultdict[tuple[str, int], list[str]]
"""The related base forms for each part of speech and lemma hash."""

_PART_OF_SPEECH_BY_TAG = {"NN": "noun", "VB": "verb", "JJ": "adj", "RB": "adv"}
_MAX_SYNSET_COUNT = 6


class Thesaurus:
    """The words related to each word's most frequent synset; there is no sense disambiguation.

    Attributes:
        base_forms: The word for each key of `synonyms`, `antonyms` and `cohyponyms`.
        words_by_tag: The words of the sample sentences for each part-of-speech tag.
        substitutions: The replacements of each phrase. Those that start with "!" change the meaning.
        phrase_pattern: A pattern that matches the keys of `substitutions`.
    """

    def __init__(self, sentences: Sequence[ParsedSentence]) -> None:
        self.synonyms: RelationTable = defaultdict(list)
        self.antonyms: RelationTable = defaultdict(list)
        self.cohyponyms: RelationTable = defaultdict(list)
        self.base_forms: dict[tuple[str, int], str] = {}
        for part_of_speech in _PART_OF_SPEECH_BY_TAG.values():
            self._add_relations(part_of_speech)
        self.words_by_tag: defaultdict[str, list[str]] = defaultdict(list)
        for sentence in sentences:
            for index, word in enumerate(sentence.words):
                self.words_by_tag[sentence.get_label(index)].append(word.text)
        self._inflections = {
            (tag, _hash_lemma(word)): word
            for tag, words in self.words_by_tag.items()
            for word, _ in reversed(Counter(map(str.lower, words)).most_common())
        }
        rows = [line.split("\t") for line in (DATA_DIRECTORY / "substitutions.tsv").read_text("utf-8").splitlines()]
        self.substitutions = {row[0].lower(): row[1:] for row in rows}
        alternation = build_alternation(self.substitutions)
        self.phrase_pattern = re.compile(rf"(?<![\w'’-]){alternation}(?![\w'’-])", re.IGNORECASE)

    def inflect_word(self, word: str, tag: str) -> str | None:
        """Return the most frequent form of `word` with `tag` in the sample sentences, or None."""
        return self._inflections.get((tag, _hash_lemma(word)))

    def find_related(self, table: RelationTable, word: str, tag: str) -> list[str]:
        """Return the entries of `word` in `table`, such as `synonyms`, inflected for `tag`."""
        key = _PART_OF_SPEECH_BY_TAG.get(tag[:2], ""), _hash_lemma(word)
        bases = table.get(key, []) if word.islower() else []
        forms = (base if tag in _PART_OF_SPEECH_BY_TAG else self.inflect_word(base, tag) for base in bases)
        return [form for form in forms if form and form != word]

    def _add_relations(self, part_of_speech: str) -> None:
        synsets, synset_offsets, sense_counts, _ = read_wordnet(get_wordnet_directory(), part_of_speech)
        # Only words that occur in WordNet's tagged corpus and have few synsets.
        primary_offsets = {
            word: offsets[0]
            for word, offsets in synset_offsets.items()
            if sense_counts[word] and word.isalpha() and len(offsets) <= _MAX_SYNSET_COUNT
        }
        hyponyms: defaultdict[str, list[str]] = defaultdict(list)
        for word, offset in primary_offsets.items():
            for hypernym_offset in synsets[offset].hypernym_offsets:
                hyponyms[hypernym_offset].append(word)
        for word, offset in primary_offsets.items():
            (synonyms, antonym_offsets, hypernym_offsets), lemma_hash = synsets[offset], _hash_lemma(word)
            if word in synonyms and is_content_word(word) and lemma_hash == hash_strings([word]).item():
                key = part_of_speech, lemma_hash
                primary = (synonym for synonym in synonyms if primary_offsets.get(synonym) == offset)
                antonyms = (synsets[target].words[0] for target in antonym_offsets if target in synsets)
                siblings = (sibling for target in hypernym_offsets for sibling in hyponyms[target])
                self.base_forms[key] = word
                self.synonyms[key] += [base for base in primary if base != word]
                self.antonyms[key] += [base.replace("_", " ") for base in antonyms]
                self.cohyponyms[key] += [base for base in siblings if base not in synonyms]


def _hash_lemma(word: str) -> int:
    return load_bundled_lexicon().lemmatize_hashes(hash_strings([word.lower()])).item()
