"""Report the bundled parser's accuracy on GUM test, with gold tokenization."""

import numpy as np
from tables import print_table

from edusim.corpora.gum import read_gum
from edusim.corpora.registry import get_corpus_directory
from edusim.segmenter.evaluate import PrecisionRecall
from edusim.syntax.encoder import load_bundled_encoder
from edusim.syntax.labels import LABELS
from edusim.syntax.trees import Tree
from edusim.training.parser.examples import parse_gold_tree


def collect_brackets(trees: list[Tree]) -> set[tuple[int, ...]]:
    return {(index, *bracket) for index, tree in enumerate(trees) for bracket in tree.get_brackets()}


def main() -> None:
    sentences = read_gum(get_corpus_directory("gum"), "test")
    trees = load_bundled_encoder().parse([sentence.words for sentence in sentences])
    tags = np.array(LABELS)[np.concatenate([tree.tags for tree in trees])]
    accuracy = float((tags == np.concatenate([sentence.tags for sentence in sentences])).mean())
    score = PrecisionRecall.from_sets(collect_brackets(trees), collect_brackets(list(map(parse_gold_tree, sentences))))
    print_table(["tagging accuracy", "labelled bracket F1"], [[accuracy, score.f1]])


if __name__ == "__main__":
    main()
