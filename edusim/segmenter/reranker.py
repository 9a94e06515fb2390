"""An averaged perceptron that reranks the CRF's candidates by subtree features."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edusim.compiling import kernel, subroutine
from edusim.segmenter.features import SparseWeights, pack_feature_key
from edusim.syntax.trees import Tree, find_branch_node
from edusim.types import BoolArray, FloatArray, IntArray

# A feature template is a subtree kind plus a rule's position in the subtree. A leaf rule rewrites a tag as a word.
BOUND, SPLITTING = 0, 8
TOP, LEFT, RIGHT, LEFT_LEAF, RIGHT_LEAF = range(5)


class CandidateFeatures(NamedTuple):
    """The candidate segmentations of one sentence.

    Attributes:
        base_scores: The CRF's score for each candidate.
        feature_keys: The features of all candidates, concatenated.
        candidate_indices: For each of `feature_keys`, the index of its candidate.
    """

    base_scores: FloatArray
    feature_keys: IntArray
    candidate_indices: IntArray

    def compute_scores(self, feature_weights: FloatArray) -> FloatArray:
        """Add `feature_weights` to each candidate's base score, whose weight is fixed at 1 to set the scale."""
        return self.base_scores + np.bincount(self.candidate_indices, feature_weights, len(self.base_scores))


def train_reranker(
    sentences: Sequence[CandidateFeatures], error_counts: Sequence[IntArray], learning_rate: float, epochs: int
) -> SparseWeights:
    """Train the perceptron. A sentence's target is its first candidate with the minimum of `error_counts`."""
    keys = np.unique(np.concatenate([sentence.feature_keys for sentence in sentences]))
    rows = [keys.searchsorted(sentence.feature_keys) for sentence in sentences]
    weights, averaged_weights, rng = np.zeros(len(keys)), np.zeros(len(keys)), np.random.default_rng(0)
    order = np.concatenate([rng.permutation(len(sentences)) for _ in range(epochs)])
    for step, index in enumerate(order):
        errors, candidates = error_counts[index], sentences[index].candidate_indices
        predicted, target = sentences[index].compute_scores(weights[rows[index]]).argmax(), errors.argmin()
        if errors[predicted] > errors[target]:
            update = learning_rate * ((candidates == target).astype(float) - (candidates == predicted))
            np.add.at(weights, rows[index], update)
            np.add.at(averaged_weights, rows[index], update * (1 - step / len(order)))
    is_nonzero = np.abs(averaged_weights) > 1e-9
    return SparseWeights.from_sorted(keys[is_nonzero], averaged_weights[is_nonzero])


@kernel
def extract_subtree_features(word_hashes: IntArray, tree: Tree, paths: BoolArray) -> tuple[IntArray, IntArray]:
    """Return the concatenated feature keys of all `paths`, and for each key the index of its path.

    An EDU has a bound tree, which spans its first and last words. A boundary has a splitting tree, which spans the
    two words around it.
    """
    keys, path_indices = [0][:0], [0][:0]  # Empty lists whose item type numba can infer.
    for path in range(len(paths)):
        edu_start = 0
        for word in range(1, len(word_hashes) + 1):
            if word == len(word_hashes) or paths[path, word]:
                _append_rules(keys, BOUND, word_hashes, tree, edu_start, word - 1)
                if word < len(word_hashes):
                    _append_rules(keys, SPLITTING, word_hashes, tree, word - 1, word)
                edu_start = word
        while len(path_indices) < len(keys):
            path_indices.append(path)
    return np.array(keys), np.array(path_indices)


@subroutine
def _append_rules(keys: list[int], kind: int, word_hashes: IntArray, tree: Tree, left: int, right: int) -> None:
    """Append a key for each rule on the paths from the words `left` and `right` to their lowest common ancestor."""
    labels, parents = tree.labels, tree.parents
    keys.append(pack_feature_key(kind + LEFT_LEAF, labels[left], word_hashes[left]))
    keys.append(pack_feature_key(kind + RIGHT_LEAF, labels[right], word_hashes[right]))
    if left != right:
        left_top, right_top = find_branch_node(tree, left, right), find_branch_node(tree, right, left)
        keys.append(pack_feature_key(kind + TOP, labels[parents[left_top]], labels[left_top] * 256 + labels[right_top]))
        for side, node, top in ((LEFT, left, left_top), (RIGHT, right, right_top)):
            while node != top:
                keys.append(pack_feature_key(kind + side, labels[parents[node]], labels[node]))
                node = parents[node]
