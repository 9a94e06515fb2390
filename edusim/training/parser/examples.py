"""Training examples for the parser, and their construction from GUM."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import nltk
import numpy as np
from numpy.typing import NDArray

from edusim.corpora.gum import GoldSentence
from edusim.syntax import tetra_tagging
from edusim.syntax.labels import LABEL_IDS
from edusim.syntax.trees import Tree, convert_nltk_tree
from edusim.types import Float32Array

# The outputs for each word, or for the gap before it. The first four are class ids, of which `words` and
# `gaps` are the tetra tags; the last two are the probabilities that an EDU or a sentence starts.
HEAD_NAMES = ("tags", "words", "gaps", "relations", "boundaries", "sentences")
TAG_COLUMN, WORD_COLUMN, GAP_COLUMN, RELATION_COLUMN, BOUNDARY_COLUMN, SENTENCE_COLUMN = range(6)
IGNORE_INDEX = -100

_MIN_TAG_COUNT = 3


class ParserExample(NamedTuple):
    """A labelled sentence. `targets` has a row for each word and a column for each of HEAD_NAMES."""

    words: list[str]
    targets: Float32Array

    @property
    def length(self) -> int:
        return len(self.words)

    @classmethod
    def from_targets(cls, words: list[str], targets: NDArray[np.floating]) -> ParserExample:
        """Return an example of `words`, ignoring the first word's gap `targets`: no gap precedes it."""
        targets = targets.astype(np.float32)
        targets[0, [GAP_COLUMN, BOUNDARY_COLUMN, SENTENCE_COLUMN]] = IGNORE_INDEX
        return cls(words, targets)


def parse_gold_tree(sentence: GoldSentence) -> Tree:
    """Parse the bracketed constituency tree of `sentence`."""
    return convert_nltk_tree(nltk.Tree.fromstring(sentence.tree))


class Treebank:
    """Training examples, with the tetra tags and dependency relations that their targets index."""

    def __init__(self, sentences: Sequence[GoldSentence]) -> None:
        tag_sequences = [tetra_tagging.encode_tree(parse_gold_tree(sentence)) for sentence in sentences]
        tag_counts = Counter(tag for tags in tag_sequences for tag in tags)
        frequent_tags = (tag for tag, count in tag_counts.items() if count >= _MIN_TAG_COUNT)
        self.tetra_tags = sorted({(0,), (1,), *frequent_tags})
        self.relations = sorted({relation for sentence in sentences for relation in sentence.relations})
        tag_ids = {tag: index for index, tag in enumerate(self.tetra_tags)}
        self.examples: list[ParserExample] = []
        for sentence, tags in zip(sentences, tag_sequences, strict=True):
            sequence_ids = [IGNORE_INDEX, *(tag_ids.get(tag, IGNORE_INDEX) for tag in tags)]
            columns = [
                [LABEL_IDS.get(tag, IGNORE_INDEX) for tag in sentence.tags],
                sequence_ids[1::2],
                sequence_ids[::2],
                [self.relations.index(relation) for relation in sentence.relations],
                sentence.is_edu_start,
                [0] * len(sentence.words),
            ]
            self.examples.append(ParserExample.from_targets(sentence.words, np.array(columns, np.float32).T))
