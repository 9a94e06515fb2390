"""Constituency trees as integer arrays."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from edusim.compiling import kernel, subroutine
from edusim.syntax.labels import HEAD_RANKS, LABEL_IDS, PREFERS_RIGHTMOST_HEAD, ROOT_ID, get_phrase_id
from edusim.types import BoolArray, Int32Array


class Tree(NamedTuple):
    """A constituency tree. Each array has an entry for each node: the words, then the phrases in postorder.

    Attributes:
        labels: An index into `edusim.syntax.labels.LABELS`: a word's part-of-speech tag, or a phrase's category.
        first_word_indices: The first word that the node covers.
        last_word_indices: The last word that the node covers.
        parents: The parent node. It is -1 for the root, which is the last node.
        heads: The node's head word.

    Example:
        >>> from edusim.syntax.encoder import load_bundled_encoder
        >>> [tree] = load_bundled_encoder().parse([["The", "fox", "ran"]])
        >>> tree.compute_governors().tolist()
        [1, 2, -1]
    """

    labels: Int32Array
    first_word_indices: Int32Array
    last_word_indices: Int32Array
    parents: Int32Array
    heads: Int32Array

    @property
    def tags(self) -> Int32Array:
        """The label id of each word's part-of-speech tag."""
        return self.labels[: self.last_word_indices[-1] + 1]

    def get_brackets(self) -> list[tuple[int, int, int]]:
        """Return the label id, first word index and last word index of each phrase except the root."""
        return list(zip(*(column[len(self.tags) : -1].tolist() for column in self[:3]), strict=True))

    def compute_governors(self) -> Int32Array:
        """Return the index of each word's dependency head, or -1 for the head of the sentence."""
        governors = np.full(len(self.tags), -1, np.int32)
        heads, parent_heads = self.heads[:-1], self.heads[self.parents[:-1]]
        governors[heads[heads != parent_heads]] = parent_heads[heads != parent_heads]
        return governors


def build_tree(tags: Int32Array, brackets: Int32Array) -> Tree:
    """Build a tree from word `tags` and `brackets`, which has a row (label, first word, last word) in postorder."""
    return Tree(*_link_nodes(tags, brackets, HEAD_RANKS, PREFERS_RIGHTMOST_HEAD))


def convert_tree(top_nodes: Iterable[Any], unpack_node: Callable[[Any], tuple[str, Sequence[Any]]]) -> Tree:
    """Convert the root's children `top_nodes`. `unpack_node` returns a node's label and children, none for a tag."""
    tags: list[int] = []
    brackets: list[tuple[int, int, int]] = []

    def visit_nodes(nodes: Iterable[Any]) -> None:
        for label, children in map(unpack_node, nodes):
            if children:
                first_word = len(tags)
                visit_nodes(children)
                brackets.append((get_phrase_id(label), first_word, len(tags) - 1))
            else:
                tags.append(LABEL_IDS.get(label, LABEL_IDS["SYM"]))

    visit_nodes(top_nodes)
    return build_tree(np.array(tags, np.int32), np.array(brackets, np.int32).reshape(-1, 3))


def convert_nltk_tree(root: Any) -> Tree:
    """Convert an `nltk.Tree` whose top node is ROOT."""
    return convert_tree(root, lambda node: (node.label(), [] if isinstance(node[0], str) else node))


@subroutine
def find_branch_node(tree: Tree, word: int, excluded: int) -> int:
    """Return the highest node over `word` that does not cover `excluded`: a child of their lowest common ancestor."""
    node = word
    while not tree.first_word_indices[tree.parents[node]] <= excluded <= tree.last_word_indices[tree.parents[node]]:
        node = tree.parents[node]
    return node


@kernel
def _link_nodes(tags: Int32Array, brackets: Int32Array, ranks: Int32Array, prefers_rightmost: BoolArray) -> Int32Array:
    """Return the five arrays of a `Tree` as rows. `ranks` and `prefers_rightmost` select each phrase's head child."""
    word_count, node_count = len(tags), len(tags) + len(brackets) + 1
    nodes = np.empty((5, node_count), np.int32)
    labels, first_words, last_words, parents, heads = nodes[0], nodes[1], nodes[2], nodes[3], nodes[4]
    top_nodes = np.empty(word_count, np.int32)  # The highest node so far that starts at each word.
    for word in range(word_count):
        labels[word] = tags[word]
        first_words[word] = last_words[word] = heads[word] = top_nodes[word] = word
    for node in range(word_count, node_count - 1):
        labels[node], first_words[node], last_words[node] = brackets[node - word_count]
    labels[-1], first_words[-1], last_words[-1], parents[-1] = ROOT_ID, 0, word_count - 1, -1
    for node in range(word_count, node_count):
        label, word, head_child = labels[node], first_words[node], top_nodes[first_words[node]]
        while word <= last_words[node]:
            child = top_nodes[word]
            parents[child], word = node, last_words[child] + 1
            rank, head_rank = ranks[label, labels[child]], ranks[label, labels[head_child]]
            if rank < head_rank or (rank == head_rank and prefers_rightmost[label, labels[child]]):
                head_child = child
        heads[node], top_nodes[first_words[node]] = heads[head_child], node
    return nodes
