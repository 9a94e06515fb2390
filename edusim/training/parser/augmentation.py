"""Data augmentation: letter case, punctuation, Markdown and emoji."""

import random
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from edusim.text.tokenizer import is_punctuation
from edusim.training.parser.examples import (
    BOUNDARY_COLUMN,
    GAP_COLUMN,
    IGNORE_INDEX,
    SENTENCE_COLUMN,
    WORD_COLUMN,
    ParserExample,
)

_BLOCK_MARKERS = "#,##,###,-,-,*,+,•,>,1 .,2 .,7 .,12 .,3 ),- [ x ]".split(",")
_INLINE_MARKERS = [
    *((marker, marker) for marker in ("**", "*", "`", "~~")),
    ("[", "](https://example.org/page)"),
    ("[", "](docs/notes.md)"),
]
_EMOJI = ["😀", "🎉", "👍🏽", "❤️", "✅", "✨"]

type Augmentation = Callable[[ParserExample, random.Random], ParserExample]


def augment_examples(examples: Sequence[ParserExample], rng: random.Random) -> Iterator[ParserExample]:
    """Yield `examples` with augmentations drawn by `rng`, concatenating some consecutive ones."""
    weights, start = [weight for weight, _, _ in _AUGMENTATIONS], 0
    while start < len(examples):
        [(_, max_sentence_count, augment)] = rng.choices(_AUGMENTATIONS, weights)
        group = examples[start : start + rng.randint(1, max_sentence_count)]
        start += len(group)
        yield _concatenate_examples([augment(example, rng) for example in group])


def _lowercase_words(example: ParserExample, rng: random.Random) -> ParserExample:
    return example._replace(words=[word.lower() for word in example.words])


def _uppercase_words(example: ParserExample, rng: random.Random) -> ParserExample:
    return example._replace(words=[word.upper() for word in example.words])


def _remove_punctuation(example: ParserExample, rng: random.Random) -> ParserExample:
    return _delete_words(example, list(map(is_punctuation, example.words)))


def _remove_final_punctuation(example: ParserExample, rng: random.Random) -> ParserExample:
    return _delete_words(example, [*[False] * (example.length - 1), example.words[-1] in ".!?:"])


def _merge_hyphenated_words(example: ParserExample, rng: random.Random) -> ParserExample:
    """Make each hyphenated compound of `example` one token, as most corpora but GUM do."""
    words, is_deleted = list(example.words), [False] * example.length
    for index in range(1, len(words) - 1):
        is_compound = words[index] == "-" and words[index + 1].isalpha()
        if is_compound and example.targets[index : index + 2, BOUNDARY_COLUMN].max() < 0.5:
            words[index + 1] = "".join(words[index - 1 : index + 2])
            is_deleted[index - 1] = is_deleted[index] = True
    return _delete_words(example._replace(words=words), is_deleted)


def _add_markdown(example: ParserExample, rng: random.Random) -> ParserExample:
    if rng.random() < 0.5:
        start = rng.choice([0, rng.randrange(example.length), rng.randrange(example.length)])
        opening, closing = rng.choice(_INLINE_MARKERS)
        end = min(start + rng.randint(1, 3), example.length)
        return _insert_token(_insert_token(example, end, closing), start, opening, is_prefix=True)
    marker = rng.choice(_BLOCK_MARKERS)
    if marker == ">":  # A block quote repeats its marker on each line.
        example = _insert_token(example, rng.randrange(example.length), marker, is_prefix=True)
    for token in reversed(marker.split()):
        example = _insert_token(example, 0, token, is_prefix=True)
    return example


def _add_emoji(example: ParserExample, rng: random.Random) -> ParserExample:
    example = rng.choice([example, _remove_final_punctuation(example, rng)])
    edu_ends = [*np.flatnonzero(example.targets[:, BOUNDARY_COLUMN] > 0.5), example.length]
    return _insert_token(example, rng.choice([*edu_ends, rng.randint(1, example.length)]), rng.choice(_EMOJI))


# The weight in percent, the maximum number of concatenated sentences, and the function applied to each.
_AUGMENTATIONS: list[tuple[float, int, Augmentation]] = [
    (69, 1, lambda example, rng: example),
    (1.5, 3, lambda example, rng: example),
    (4, 3, lambda example, rng: _lowercase_words(_remove_punctuation(example, rng), rng)),
    (1, 3, _remove_punctuation),
    (3, 3, _remove_final_punctuation),
    (4, 1, _lowercase_words),
    (1, 1, _uppercase_words),
    (12, 1, _merge_hyphenated_words),
    (3.5, 1, _add_markdown),
    (1, 2, _add_emoji),
]


def _concatenate_examples(examples: Sequence[ParserExample]) -> ParserExample:
    if len(examples) == 1:
        return examples[0]
    targets = np.concatenate([example.targets for example in examples])
    targets[np.cumsum([example.length for example in examples[:-1]]), BOUNDARY_COLUMN:] = 1
    return _build_treeless_example([word for example in examples for word in example.words], targets)


def _delete_words(example: ParserExample, is_deleted: list[bool]) -> ParserExample:
    kept_indices = np.flatnonzero(np.logical_not(is_deleted))
    if len(kept_indices) in (0, example.length):
        return example
    targets, boundaries = example.targets[kept_indices], example.targets[:, BOUNDARY_COLUMN]
    # A boundary before a deleted bracket or quote moves to the next word.
    span_starts = [0, *kept_indices[:-1] + 1]
    targets[:, BOUNDARY_COLUMN] = np.maximum.reduceat(boundaries[: kept_indices[-1] + 1], span_starts)
    return _build_treeless_example([example.words[index] for index in kept_indices], targets)


def _insert_token(example: ParserExample, index: int, token: str, is_prefix: bool = False) -> ParserExample:
    """Insert `token` at `index`, in the next word's EDU if `is_prefix`, else in the previous word's."""
    targets = np.insert(example.targets, index, IGNORE_INDEX, axis=0)
    if is_prefix:
        targets[index, BOUNDARY_COLUMN:] = targets[index + 1, BOUNDARY_COLUMN:]
    targets[index + is_prefix, [BOUNDARY_COLUMN, SENTENCE_COLUMN]] = 0
    return _build_treeless_example([*example.words[:index], token, *example.words[index:]], targets)


def _build_treeless_example(words: list[str], targets: np.ndarray) -> ParserExample:
    """Return an example that ignores the tetra tags in `targets`, since the tree of `words` is unknown."""
    targets[:, [WORD_COLUMN, GAP_COLUMN]] = IGNORE_INDEX
    return ParserExample.from_targets(words, targets)
