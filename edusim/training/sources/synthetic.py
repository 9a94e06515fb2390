"""Pairs that scripts derive from the `tables` of other sources, with the random generator `rng`.

The generators are lazy, and yield in random order, so that a prefix is a sample. A derived pair is held out
if its original is.
"""

import itertools
import random
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from edusim.training.sources.examples import AGREES, UNKNOWN, Example, create_equivalent_pair, is_held_out, mark_edits
from edusim.training.sources.rewrites import CHANGES, WORD_SUBSTITUTIONS, apply_random_rewrite
from edusim.training.sources.sentences import ParsedSentence, capitalize_initial
from edusim.training.sources.thesaurus import Thesaurus

type Tables = Sequence[Sequence[Example]]

_MAX_POOL_SIZE = 150_000
_MAX_DOCUMENT_FREQUENCY = 3000  # More frequent words would make the similarity matrix dense.
_QUERY_BATCH_SIZE = 500
_QUERY_PASS_COUNT = 4
_MAX_SHORT_TEXT_LENGTH = 70
_SHORT_NEIGHBOR_COUNTS = (22_000, 10_000, 12_000)
_PARSED_WORD_COUNTS = range(3, 61)
_MAX_SUBSTITUTION_WORDS = 30
_THESAURUS_SAMPLE_SIZE = 10_000
_MIN_TYPO_WORD_LENGTH = 6
_LETTER_CASES = (str.lower, str.lower, str.capitalize, str.capitalize, str.upper)


def pair_nearest_neighbors(texts: dict[str, bool], rng: random.Random, max_rank: int = 8) -> Iterator[Example]:
    """Pair each of `texts`, which map to their held-out flags, with a TF-IDF neighbor up to `max_rank`.

    The neighbor is never a held-out text, so that none of those occurs in a training pair.
    """
    queries, candidates = list(texts), [text for text, held_out in texts.items() if not held_out]
    vectorizer = TfidfVectorizer(max_df=_MAX_DOCUMENT_FREQUENCY, dtype=np.float32)
    candidate_vectors = vectorizer.fit_transform(candidates).T.tocsr()
    for _ in range(_QUERY_PASS_COUNT):
        for batch in itertools.batched(rng.sample(queries, len(queries)), _QUERY_BATCH_SIZE, strict=False):
            for query, row in zip(batch, vectorizer.transform(batch) @ candidate_vectors, strict=True):
                nearest = (candidates[index] for index in row.indices[np.argsort(-row.data)[: max_rank + 1]])
                if neighbors := [text for text in nearest if text != query]:
                    rank = int(len(neighbors) ** rng.random())  # Log-uniform.
                    yield Example(query, neighbors[rank - 1], held_out=texts[query])


def generate_neighbors(tables: Tables, rng: random.Random) -> Iterator[Example]:
    """Yield sentences with their nearest neighbors."""
    return pair_nearest_neighbors(_sample_texts(itertools.chain(*tables), rng), rng)


def generate_short_neighbors(tables: Tables, rng: random.Random) -> Iterator[Example]:
    """Yield short sentences with near and distant neighbors. `tables` are SNLI, Tatoeba and MultiNLI."""
    snli, tatoeba, mnli = (_sample_texts(table, rng) for table in tables)
    short_mnli = {text: held_out for text, held_out in mnli.items() if len(text) < _MAX_SHORT_TEXT_LENGTH}
    for texts, count in zip((snli, tatoeba, short_mnli), _SHORT_NEIGHBOR_COUNTS, strict=True):
        yield from itertools.islice(pair_nearest_neighbors(texts, rng, max_rank=30), count)


def generate_unrelated(tables: Tables, rng: random.Random) -> Iterator[Example]:
    """Yield random pairs of sentences."""
    texts = _sample_texts(itertools.chain(*tables), rng)
    training_texts = [text for text, held_out in texts.items() if not held_out]
    for text, held_out in texts.items():
        yield Example(text, rng.choice(training_texts), meaning=0.0, reuse=0.0, held_out=held_out)


def generate_typos(tables: Tables, rng: random.Random) -> Iterator[Example]:
    """Yield sentences with and without one transposed, deleted or doubled letter."""
    for text, held_out in _sample_texts(itertools.chain(*tables), rng).items():
        words = text.split()
        indices = [index for index, word in enumerate(words) if word.isalpha() and word.islower()]
        if indices := [index for index in indices if len(words[index]) >= _MIN_TYPO_WORD_LENGTH]:
            word = words[index := rng.choice(indices)]
            offset = rng.randrange(2, len(word) - 2)
            first, second = word[offset], word[offset + 1]
            typo = rng.choice([second + first, second, first * 2 + second])
            words[index] = word[:offset] + typo + word[offset + 2 :]
            yield create_equivalent_pair(" ".join(words), text, held_out)


def generate_perturbations(tables: Tables, rng: random.Random) -> Iterator[Example]:
    """Yield pairs that may be equivalent, with one edit of the second text that may change its meaning."""
    examples = [example for example in itertools.chain(*tables) if 0 not in (example.meaning, example.forward)]
    thesaurus = _build_thesaurus(_sample_texts(examples, rng))
    for example in rng.sample(examples, len(examples)):
        if len(example.text_b.split()) in _PARSED_WORD_COUNTS:
            sentence = ParsedSentence.from_text(example.text_b)
            if edited := apply_random_rewrite(sentence, CHANGES, thesaurus, rng):
                marks = mark_edits(example.text_b, edited)[1].replace(AGREES, UNKNOWN)
                yield Example(example.text_a, edited, marks_b=marks, held_out=example.held_out)


def generate_substitutions(tables: Tables, rng: random.Random) -> Iterator[Example]:
    """Yield sentences and phrases with one word replaced by a synonym, an antonym or a co-hyponym."""
    texts = _sample_texts(itertools.chain(*tables), rng)
    thesaurus = _build_thesaurus(texts)
    for text, held_out in texts.items():
        if len(text.split()) <= _MAX_SUBSTITUTION_WORDS:
            sentence = ParsedSentence.from_text(text)
            if rng.random() < 0.5 and (nodes := sentence.find_nodes("NP", "VP")):
                phrase = capitalize_initial(sentence.get_phrase(rng.choice(nodes)))
                sentence = ParsedSentence.from_text(phrase)
            if edited := apply_random_rewrite(sentence, WORD_SUBSTITUTIONS, thesaurus, rng):
                _, marks = mark_edits(sentence.text, edited)
                yield Example(sentence.text, edited, marks_b=marks, held_out=held_out)


def generate_word_pairs(tables: Tables, rng: random.Random) -> Iterator[Example]:
    """Yield single words from WordNet in several letter cases, without end. Only antonyms are labelled."""
    thesaurus = Thesaurus([])
    synonyms, antonyms, cohyponyms = (
        [(word, related) for key, word in thesaurus.base_forms.items() for related in relation[key]]
        for relation in (thesaurus.synonyms, thesaurus.antonyms, thesaurus.cohyponyms)
    )
    words = list(thesaurus.base_forms.values())
    unrelated = list(zip(words, rng.sample(words, len(words)), strict=True))
    while True:
        [pairs] = rng.choices([synonyms, antonyms, cohyponyms, unrelated], [4, 4, 2, 1])
        pair, change_case = rng.choice(pairs), rng.choice(_LETTER_CASES)
        text_a, text_b = map(change_case, pair)
        yield Example(text_a, text_b, 0.0 if pairs is antonyms else None, held_out=is_held_out(min(pair)))


def _sample_texts(examples: Iterable[Example], rng: random.Random) -> dict[str, bool]:
    """Return a shuffled sample of the texts of `examples`, each with whether any of its pairs is held out."""
    texts: dict[str, bool] = {}
    for example in examples:
        for text in (example.text_a, example.text_b):
            texts[text] = texts.get(text, False) or example.held_out
    return dict(rng.sample(list(texts.items()), min(len(texts), _MAX_POOL_SIZE)))


def _build_thesaurus(texts: Iterable[str]) -> Thesaurus:
    sample = itertools.islice(texts, _THESAURUS_SAMPLE_SIZE)
    return Thesaurus([ParsedSentence.from_text(text) for text in sample])
