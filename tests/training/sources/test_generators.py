"""The scripted sources: rewrites, templates, word marks and pairs derived from other pairs."""

import itertools
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edusim.training.sources import rewrites, synthetic
from edusim.training.sources.claims import generate_claims
from edusim.training.sources.examples import DIFFERS, Example, create_changed_pair, mark_edits
from edusim.training.sources.generator import combine_pairs
from edusim.training.sources.sentences import ParsedSentence
from edusim.training.sources.templates import (
    DATA_DIRECTORY,
    Family,
    generate_template_pairs,
    read_families,
    read_term_templates,
)
from edusim.training.sources.thesaurus import Thesaurus
from edusim.training.wordnet import get_wordnet_directory

TABLE = [
    Example("The shop is open today.", "The store is open today."),
    Example("The teacher closed the window.", "A teacher closed that window."),
    Example("The secret shop is closed.", "That secret shop is closed.", held_out=True),
]


def list_marked_words(text, marks):
    return [word for word, mark in zip(text.split(), marks, strict=True) if mark == DIFFERS]


@pytest.fixture(scope="module")
def thesaurus():
    if not get_wordnet_directory().is_dir():
        pytest.skip("needs WordNet's files: install wordnet-base, or set WNSEARCHDIR")
    return Thesaurus([ParsedSentence.from_text("It was taken.")])


@pytest.fixture
def generate(thesaurus, monkeypatch):
    """Return a function that runs a generator of `synthetic` on TABLE, without reading WordNet again."""
    monkeypatch.setattr(synthetic, "Thesaurus", lambda sentences: thesaurus)
    return lambda generator: list(itertools.islice(generator([TABLE], random.Random(0)), 300))


@pytest.mark.parametrize(
    ("rewrite", "text", "expected"),
    [
        (rewrites.passivize_clauses, "The dogs took him in the park.", "He was taken by the dogs in the park."),
        (rewrites.reorder_clauses, "We left because it rained.", "Because it rained, we left."),
        (rewrites.split_clauses, "Ann sang, but Bo slept.", "Ann sang. However, Bo slept."),
        (rewrites.negate_antonyms, "The plan is impossible.", "The plan is not possible."),
        (rewrites.substitute_phrases, "Because it rained, we left.", "Since it rained, we left."),
        (rewrites.substitute_cohyponyms, "We met in the winter.", "We met in the summer."),
        (rewrites.toggle_negation, "The shop is open.", "The shop is not open."),
        (rewrites.swap_noun_phrases, "The fox chased the hen.", "The hen chased the fox."),
        (rewrites.delete_adjuncts, "We left the party early, because it rained.", "We left the party early."),
    ],
)
def test_rewrite_generates_the_expected_sentence(rewrite, text, expected, thesaurus):
    assert expected in rewrite(ParsedSentence.from_text(text), thesaurus)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("It costs $5.", "it costs $6", ("002", "002")),
        ("It is open.", "It is not open.", ("002", "0022")),
        ("We left, as it rained.", "We left.", ("00222", "00")),
    ],
)
def test_edit_marks_ignore_case_and_punctuation(old, new, expected):
    assert mark_edits(old, new) == expected


@given(*[st.text("ab. ", max_size=12)] * 3)
def test_changed_pair_has_one_mark_for_each_word(text, paraphrase, changed):
    example = create_changed_pair(text, paraphrase, changed)
    assert (len(example.marks_a), len(example.marks_b)) == (len(text.split()), len(changed.split()))


@pytest.mark.parametrize("seed", range(5))
def test_family_marks_the_change_in_both_texts(seed):
    [example] = Family(["Ann {left|!stayed} early.", "Early on, Ann left"], []).generate_changes(random.Random(seed))
    assert list_marked_words(example.text_a, example.marks_a) == ["left"]
    assert list_marked_words(example.text_b, example.marks_b) == ["stayed"]


def test_template_pairs_differ_only_between_groups():
    examples = generate_template_pairs(["Red {sofa=couch|stool}"], random.Random(0))
    assert {(*sorted(example[:2]), example.meaning, example.marks_a) for example in examples} == {
        ("Red couch", "Red sofa", 1, "00"),
        ("Red couch", "Red stool", 0, "02"),
        ("Red sofa", "Red stool", 0, "02"),
    }


def test_committed_templates_generate_marked_pairs_without_template_syntax():
    rng = random.Random(0)
    examples = [example for family in read_families(DATA_DIRECTORY) for example in family.generate_examples(rng)]
    equivalent = [example for example in examples if example.meaning]
    assert 0.4 < len(equivalent) / len(examples) < 0.6
    examples += [combine_pairs(equivalent, examples, rng) for _ in range(300)]
    examples += generate_template_pairs(read_term_templates(), rng)
    for example in examples:
        assert not set("{}|~") & set(example.text_a + example.text_b)
        assert [len(text.split()) for text in example[:2]] == [len(example.marks_a), len(example.marks_b)]


def test_wrong_entity_comes_from_the_evidence_and_is_marked():
    supported = Example("We saw Ann and Bob.", "She met Ann there.", forward=1, directions=1)
    [example] = generate_claims([supported, supported._replace(forward=0)], random.Random(0))
    assert (example.text_b, example.forward, example.marks_b) == ("She met Bob there.", 0, "0020")


@pytest.mark.parametrize(
    "generator",
    [
        synthetic.generate_neighbors,
        synthetic.generate_unrelated,
        synthetic.generate_typos,
        synthetic.generate_perturbations,
        synthetic.generate_substitutions,
    ],
)
def test_held_out_texts_stay_out_of_derived_training_pairs(generator, generate):
    examples = generate(generator)
    assert {example.held_out for example in examples} == {False, True}
    assert not any("secret" in example.text_a + example.text_b for example in examples if not example.held_out)


def test_nearest_neighbor_is_the_most_similar_other_text():
    texts = dict.fromkeys(["red apple pie", "red apple tart", "blue sky pie", "blue sky above"], False)
    examples = synthetic.pair_nearest_neighbors(texts, random.Random(0), max_rank=1)
    assert dict(example[:2] for example in examples)["red apple tart"] == "red apple pie"


def test_typo_changes_one_word_and_keeps_the_meaning(generate):
    for example in generate(synthetic.generate_typos):
        word_pairs = zip(example.text_a.split(), example.text_b.split(), strict=True)
        assert sum(typo != word for typo, word in word_pairs) <= 1 and example.meaning == 1


def test_word_pairs_vary_letter_case_and_label_only_negatives(generate):
    examples = generate(synthetic.generate_word_pairs)
    assert {example.meaning for example in examples} == {None, 0}
    assert {example.text_a.isupper() for example in examples} == {False, True}
