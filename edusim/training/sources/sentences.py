"""A parsed sentence, with replacement of its constituents."""

from dataclasses import dataclass

import numpy as np

from edusim.syntax.encoder import load_bundled_encoder
from edusim.syntax.labels import LABELS
from edusim.syntax.trees import Tree
from edusim.text.tokenizer import Word, tokenize_words


@dataclass(frozen=True, slots=True)
class ParsedSentence:
    """A sentence with its constituency tree. The node index of a word equals its word index."""

    text: str
    words: list[Word]
    tree: Tree

    @classmethod
    def from_text(cls, text: str) -> ParsedSentence:
        """Parse `text` with the bundled parser."""
        words = list(tokenize_words(text))
        return cls(text, words, load_bundled_encoder().encode_sentence([word.text for word in words]).tree)

    @property
    def top_node(self) -> int:
        """The first child of the root."""
        return self.get_children(len(self.tree.labels) - 1)[0]

    def get_label(self, node: int) -> str:
        """Return the part-of-speech tag or phrase label of `node`."""
        return LABELS[self.tree.labels[node]]

    def find_nodes(self, *labels: str) -> list[int]:
        """Return the nodes that have one of `labels`."""
        return [node for node in range(len(self.tree.labels)) if self.get_label(node) in labels]

    def get_children(self, node: int) -> list[int]:
        """Return the children of `node` in text order."""
        return sorted(np.flatnonzero(self.tree.parents == node).tolist(), key=self.get_offsets)

    def format_children(self, node: int) -> str:
        """Return the labels of the children of `node`, as in "NP VP ."."""
        return " ".join(map(self.get_label, self.get_children(node)))

    def get_offsets(self, node: int) -> tuple[int, int]:
        """Return the start and end offsets of `node` in `text`."""
        first_index, last_index = self.tree.first_word_indices[node], self.tree.last_word_indices[node]
        return self.words[first_index].start, self.words[last_index].end

    def get_phrase(self, node: int) -> str:
        """Return the text of `node`, without sentence-initial capitalization."""
        start, end = self.get_offsets(node)
        is_common = start == 0 and not self.get_label(0).startswith("NNP") and self.words[0].text != "I"
        return self.text[start].lower() + self.text[start + 1 : end] if is_common else self.text[start:end]

    def replace_nodes(self, replacements: dict[int, str]) -> str:
        """Return `text` with `replacements` applied. Their nodes must not overlap."""
        text = self.text
        for node in sorted(replacements, key=self.get_offsets, reverse=True):
            start, end = self.get_offsets(node)
            prefix = text[:start] if replacements[node] else text[:start].rstrip(" ,")
            text = prefix + replacements[node] + text[end:]
        return capitalize_initial(text.lstrip(" ,"))


def capitalize_initial(text: str) -> str:
    """Return `text` with its first character in upper case and the rest unchanged."""
    return text[:1].upper() + text[1:]
