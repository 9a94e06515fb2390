import nltk
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from edusim.syntax import tetra_tagging
from edusim.syntax.encoder import load_bundled_encoder
from edusim.syntax.labels import LABELS
from edusim.syntax.trees import build_tree, convert_nltk_tree

FOX = "(ROOT (S (NP (DT The) (NN fox)) (VP (VBD chased) (NP (DT the) (NN hen))) (. .)))"

phrases = st.recursive(
    st.just("(NN word)"),
    lambda inner: st.builds(
        "({} {})".format, st.sampled_from(["S", "NP", "VP"]), st.lists(inner, min_size=1, max_size=4).map(" ".join)
    ),
    max_leaves=12,
)


def parse_brackets(brackets):
    return convert_nltk_tree(nltk.Tree.fromstring(brackets))


def test_each_word_depends_on_its_collins_head():
    assert parse_brackets(FOX).compute_governors().tolist() == [1, 2, -1, 4, 2, 2]


@given(st.lists(phrases, min_size=1, max_size=3))
def test_tree_round_trips_through_tetra_tags(top_phrases):
    tree = parse_brackets(f"(ROOT {' '.join(top_phrases)})")
    tags = tetra_tagging.encode_tree(tree)
    tag_set = sorted({(0,), (1,), *tags})
    scores = np.eye(len(tag_set), dtype=np.float32)[[0, *map(tag_set.index, tags)]]
    brackets = tetra_tagging.decode_brackets(
        scores[1::2].copy(), scores[::2].copy(), tetra_tagging.build_tag_table(tag_set)
    )
    assert build_tree(tree.tags, brackets).get_brackets() == tree.get_brackets()


@given(st.integers(1, 40), st.integers(0, 1000))
def test_arbitrary_scores_decode_to_nested_tree_with_single_head(length, seed):
    table = tetra_tagging.build_tag_table([(0,), (1,), (0, 55), (1, 56, 57)])
    scores = np.random.default_rng(seed).normal(size=(2, length, len(table))).astype(np.float32)
    tree = build_tree(np.zeros(length, np.int32), tetra_tagging.decode_brackets(*scores, table))
    parents = tree.parents[:-1]
    assert (tree.first_word_indices[parents] <= tree.first_word_indices[:-1]).all() and (
        tree.last_word_indices[parents] >= tree.last_word_indices[:-1]
    ).all()
    assert (tree.compute_governors() == -1).sum() == 1


def test_bundled_parser_parses_simple_sentence():
    [tree] = load_bundled_encoder().parse(["The fox chased the hen .".split()])
    assert [LABELS[tag] for tag in tree.tags] == "DT NN VBD DT NN .".split()
    assert tree.get_brackets() == parse_brackets(FOX).get_brackets()
