"""Constituency parsing as tagging (Kitaev and Klein's tetra-tagging).

In a binary tree, each word and each gap between two words corresponds to one node. Its tag encodes whether the node
is a right child, and the node's unary chain of phrase labels, from the bottom up. The chain is often empty.
"""

from collections.abc import Sequence

import numpy as np

from edusim.compiling import kernel, subroutine
from edusim.syntax.trees import Tree
from edusim.types import Float32Array, Int32Array

type TetraTag = tuple[int, ...]  # 1 for a right child or 0 for a left child, then the label ids of the chain.

_MAX_DEPTH = 12  # The maximum number of open left children. Written English needs about eight.


def encode_tree(tree: Tree) -> list[TetraTag]:
    """Return the tags of word 0, the gap after it, word 1, and so on. Binarization is right-branching."""
    children: list[list[int]] = [[] for _ in tree.labels]
    for node in np.argsort(tree.first_word_indices[:-1], kind="stable"):
        children[tree.parents[node]].append(int(node))

    def encode_nodes(nodes: list[int], is_right: int) -> list[TetraTag]:
        chain: list[int] = []
        while len(nodes) == 1 and children[nodes[0]]:
            chain, nodes = [int(tree.labels[nodes[0]]), *chain], children[nodes[0]]
        tag = (is_right, *chain)
        return [tag] if len(nodes) == 1 else [*encode_nodes(nodes[:1], 0), tag, *encode_nodes(nodes[1:], 1)]

    return encode_nodes(children[-1], 0)


def build_tag_table(tags: Sequence[TetraTag]) -> Int32Array:
    """Return a matrix with a row for each of `tags`, padded with -1."""
    width = max(map(len, tags))
    return np.array([[*tag, *[-1] * (width - len(tag))] for tag in tags], np.int32)


@kernel
def decode_brackets(word_scores: Float32Array, gap_scores: Float32Array, table: Int32Array) -> Int32Array:
    """Return the brackets of the best valid tree, given the tag scores of each word and of the gap before it."""
    tags = _decode_tags(word_scores, gap_scores, table)
    brackets = np.empty((len(tags) * table.shape[1], 3), np.int32)
    open_gaps = np.empty((len(tags), 2), np.int32)  # A stack of (tag, first word index).
    count = depth = 0
    for word in range(len(word_scores)):
        tag, first_word = tags[2 * word], word
        while True:
            for label in table[tag, 1:]:
                if label >= 0:
                    brackets[count, 0], brackets[count, 1], brackets[count, 2] = label, first_word, word
                    count += 1
            if not table[tag, 0]:
                break
            depth -= 1  # A right child completes its parent.
            tag, first_word = open_gaps[depth, 0], open_gaps[depth, 1]
        if word + 1 < len(word_scores):
            open_gaps[depth, 0], open_gaps[depth, 1] = tags[2 * word + 1], first_word
            depth += 1
    return brackets[:count]


@subroutine
def _decode_tags(word_scores: Float32Array, gap_scores: Float32Array, table: Int32Array) -> Int32Array:
    """Return the best valid tag sequence by Viterbi search. The state, 0 at both ends, counts open left children."""
    step_count = 2 * len(word_scores) - 1
    best_scores = np.full((step_count + 1, _MAX_DEPTH + 1), -np.inf)
    best_tags = np.zeros((step_count + 1, _MAX_DEPTH + 1), np.int32)
    best_scores[0, 0] = 0.0
    for step in range(step_count):
        is_gap = step % 2
        scores = gap_scores[(step + 1) // 2] if is_gap else word_scores[step // 2]
        for is_right in range(2):
            best_tag = -1
            for tag in range(len(table)):
                if table[tag, 0] == is_right and (best_tag < 0 or scores[tag] > scores[best_tag]):
                    best_tag = tag
            for depth in range(is_right, _MAX_DEPTH):
                next_depth, score = depth + is_gap - is_right, best_scores[step, depth] + scores[best_tag]
                if score > best_scores[step + 1, next_depth]:
                    best_scores[step + 1, next_depth], best_tags[step + 1, next_depth] = score, best_tag
    tags, depth = np.empty(step_count, np.int32), 0
    for step in range(step_count - 1, -1, -1):
        tags[step] = best_tags[step + 1, depth]
        depth -= step % 2 - table[tags[step], 0]
    return tags
