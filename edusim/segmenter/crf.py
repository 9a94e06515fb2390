"""A linear-chain CRF with exact N-best decoding. Label 1 starts an EDU, and label 0 continues one."""

from dataclasses import dataclass

import numpy as np

from edusim.compiling import kernel
from edusim.segmenter.features import WINDOW_OFFSETS, SparseWeights, extract_word_features
from edusim.syntax.encoder import EncoderOutput
from edusim.types import BoolArray, Float32Array, FloatArray, IntArray

DENSE_FEATURE_NAMES = ("bias", "first", "evidence", "probe")


@dataclass(frozen=True, slots=True)
class CRF:
    """The weights of a two-label CRF. Each state weight is the weight for label 1 minus the weight for label 0.

    Attributes:
        sparse_weights: A row for each feature key, and a column for each of `WINDOW_OFFSETS`.
        dense_weights: A weight for each of `DENSE_FEATURE_NAMES`.
        transitions: The score of each pair of labels, indexed `[previous, current]`.
        probe_weights: A linear probe on the encoder's hidden states. It learns the conventions of the CRF's
            corpus, whereas the encoder's boundary logits follow GUM's.
    """

    sparse_weights: SparseWeights
    dense_weights: FloatArray
    transitions: FloatArray
    probe_weights: FloatArray

    def decode_sentence(self, word_hashes: IntArray, encoded: EncoderOutput, n: int) -> tuple[BoolArray, FloatArray]:
        """Return the `n` best label paths of a sentence and their scores, in descending order of score."""
        weights = self.sparse_weights.get_weights(extract_word_features(word_hashes, encoded.tree))
        features = extract_dense_features(encoded.boundary_logits, encoded.hidden_states, self.probe_weights)
        return decode_n_best(_compute_start_scores(weights, features, self.dense_weights), self.transitions, n)


@kernel
def decode_n_best(start_scores: FloatArray, transitions: FloatArray, n: int) -> tuple[BoolArray, FloatArray]:
    """Return the `n` best label paths that begin with label 1 and their scores, in descending order of score.

    A path's score is the sum of `start_scores` at each label 1 and `transitions[previous, current]` at each step.
    """
    length = len(start_scores)
    # The n best paths that end at each position and label. An extra position merges both labels at no cost.
    scores, backpointers = np.full((length + 1, 2, n), -np.inf), np.empty((length + 1, 2, n), np.int32)
    scores[0, 1, 0] = start_scores[0]
    for position in range(1, length + 1):
        for label in range(2):
            state_score = start_scores[position] if position < length and label else 0.0
            rank_0 = rank_1 = 0
            for rank in range(n):
                score_0 = scores[position - 1, 0, rank_0] + (position < length) * transitions[0, label]
                score_1 = scores[position - 1, 1, rank_1] + (position < length) * transitions[1, label]
                scores[position, label, rank] = max(score_0, score_1) + state_score
                if score_0 >= score_1:
                    backpointers[position, label, rank], rank_0 = 2 * rank_0, rank_0 + 1
                else:
                    backpointers[position, label, rank], rank_1 = 2 * rank_1 + 1, rank_1 + 1
    path_count = 0
    while path_count < n and scores[length, 0, path_count] > -np.inf:
        path_count += 1
    paths = np.empty((path_count, length), np.bool_)
    for path in range(path_count):
        backpointer = backpointers[length, 0, path]
        for position in range(length - 1, -1, -1):
            paths[path, position] = backpointer % 2
            backpointer = backpointers[position, backpointer % 2, backpointer // 2]
    return paths, scores[length, 0, :path_count].copy()


@kernel
def extract_dense_features(boundary_logits: Float32Array, hidden_states: Float32Array, probe: FloatArray) -> FloatArray:
    """Return a row of `DENSE_FEATURE_NAMES` for each word. The first has no preceding gap, and so no logit."""
    features = np.zeros((len(boundary_logits), len(DENSE_FEATURE_NAMES)))
    features[:, 0] = features[0, 1] = 1
    for word in range(1, len(features)):
        probe_logit = 0.0
        for k in range(len(probe)):
            probe_logit += hidden_states[word, k] * probe[k]
        features[word, 2], features[word, 3] = boundary_logits[word], probe_logit
    return features


@kernel
def _compute_start_scores(sparse_weights: FloatArray, features: FloatArray, dense_weights: FloatArray) -> FloatArray:
    """Return each word's score for label 1: its weighted dense `features` plus the `sparse_weights` in its window."""
    scores = np.zeros(len(features))
    for word in range(len(scores)):
        for column in range(len(dense_weights)):
            scores[word] += features[word, column] * dense_weights[column]
        for column, offset in enumerate(WINDOW_OFFSETS):
            if 0 <= word + offset < len(scores):
                total = 0.0  # Not sum(), for which numba imports SciPy.
                for feature in range(sparse_weights.shape[1]):
                    total += sparse_weights[word + offset, feature, column]
                scores[word] += total
    return scores
