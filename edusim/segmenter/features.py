"""The CRF's word features as integer keys, and sparse weights over such keys."""

import functools
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edusim.compiling import kernel, subroutine
from edusim.syntax.trees import Tree, find_branch_node
from edusim.text.tokenizer import normalize_word
from edusim.types import FloatArray, IntArray

NO_FEATURE = np.iinfo(np.int64).max
WINDOW_OFFSETS = (-2, -1, 0, 1, 2)
_NODE_COUNT = 5


class SparseWeights(NamedTuple):
    """Sorted feature keys and their weights. The last key is `NO_FEATURE`, whose weight is 0."""

    keys: IntArray
    values: FloatArray

    @classmethod
    def from_sorted(cls, keys: IntArray, values: FloatArray) -> SparseWeights:
        """Build the weights from sorted `keys` and their `values`, appending the `NO_FEATURE` row."""
        return cls(np.append(keys, NO_FEATURE), np.concatenate([values, np.zeros((1, *values.shape[1:]))]))

    def get_weights(self, feature_keys: IntArray) -> FloatArray:
        """Return the weight of each of `feature_keys`, or 0 for an unknown key."""
        rows = self.keys.searchsorted(feature_keys)
        return self.values[np.where(self.keys[rows] == feature_keys, rows, -1)]


def hash_words(words: Sequence[str]) -> IntArray:
    """Return a case-insensitive hash of each of `words` that is stable across processes."""
    return np.fromiter(map(_hash_word, words), np.int64, len(words))


@subroutine
def pack_feature_key(template: int, label: int, value: int) -> int:
    """Pack `template` and `label`, each below 256, and a `value` such as a word hash into one integer."""
    return int(np.int64(value) << 16 | label << 8 | template)


@kernel
def extract_word_features(word_hashes: IntArray, tree: Tree) -> IntArray:
    """Return a row of feature keys for each word: the word, its tag, and two keys for each of five tree nodes.

    The nodes are the lowest common ancestor of the word and the next word, its children over those two words, its
    parent and its right sibling. A node's keys combine its label with its head word and with its head tag.
    """
    features = np.full((len(word_hashes), 2 + 2 * _NODE_COUNT), NO_FEATURE, np.int64)
    for word in range(len(word_hashes)):
        features[word, 0] = pack_feature_key(0, 0, word_hashes[word])
        features[word, 1] = pack_feature_key(1, tree.labels[word], 0)
    for word in range(len(word_hashes) - 1):
        left, right = find_branch_node(tree, word, word + 1), find_branch_node(tree, word + 1, word)
        ancestor = tree.parents[left]
        parent, end = tree.parents[ancestor], tree.last_word_indices[ancestor]
        sibling = find_branch_node(tree, end + 1, end) if parent >= 0 and end < tree.last_word_indices[parent] else -1
        for role, node in enumerate(np.array([ancestor, left, right, parent, sibling])):
            if node >= 0:
                label, head, column = tree.labels[node], tree.heads[node], 2 + 2 * role
                features[word, column] = pack_feature_key(column, label, word_hashes[head])
                features[word, column + 1] = pack_feature_key(column + 1, label, tree.labels[head])
    return features


@functools.lru_cache(maxsize=1 << 16)
def _hash_word(word: str) -> int:
    return zlib.crc32(normalize_word(word).encode(errors="replace"))
