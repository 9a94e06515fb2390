import itertools
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import edusim
from edusim.duplicates import mine
from edusim.duplicates.mine import predict_with_prefilter
from edusim.retrieval.embeddings import normalize_vectors
from edusim.retrieval.neighbors import find_nearest_neighbors

TEXTS = [
    "The shop closes at six on Sundays.",
    "How do I reset my password?",
    "The shop opens at six on Sundays.",
    "How can I reset my password?",
    " ",
    "On Sundays the store shuts at six.",
    "How do I  reset my password? ",
]


def get_index_pairs(matches):
    return [(match.a, match.b) for match in matches]


def test_paraphrases_match_and_near_duplicates_with_a_different_meaning_do_not():
    assert get_index_pairs(edusim.mine(iter(TEXTS))) == [(0, 5), (1, 3), (1, 6)]


def test_ten_thousand_copies_are_each_matched_with_the_first():
    assert get_index_pairs(edusim.mine(["Yes, please."] * 10_000)) == [(0, index) for index in range(1, 10_000)]


@pytest.mark.parametrize("count", [80, 300, 2500])
def test_paraphrase_is_retrieved_among_many_near_duplicates(count):
    texts = [*(f"Cancel order {index}" for index in range(count)), "Please call off order number seventeen."]
    with mock_model(lambda *pair: pair == (texts[17], texts[count])):
        assert get_index_pairs(edusim.mine(texts, effort=0.01)) == [(17, count)]


def test_within_restricts_matches_to_equal_values():
    assert get_index_pairs(edusim.mine(TEXTS, within=[1, 2, 1, 3, 1, 1, 3])) == [(0, 5), (3, 6)]


def test_against_matches_each_text_with_the_other_list():
    matches = edusim.mine([TEXTS[0], TEXTS[1], TEXTS[0], TEXTS[2]], against=[TEXTS[6], TEXTS[5], TEXTS[5]])
    assert get_index_pairs(matches) == [(0, 1), (1, 0), (2, 1)]


@pytest.mark.parametrize(
    ("texts", "against"), [([], None), ([" "], None), (["Hi."], None), (["Hi."], []), ([], ["Hi.", "Hi!"])]
)
def test_input_without_a_pair_has_no_matches(texts, against):
    assert edusim.mine(texts, against=against) == []


def mock_model(is_match):
    return mock.patch.object(
        mine, "predict_with_prefilter", lambda model, pairs, threshold: [float(is_match(*pair)) for pair in pairs]
    )


@given(
    st.lists(st.sampled_from("abcde"), max_size=9),
    st.sets(st.frozensets(st.sampled_from("abcde"), min_size=2, max_size=2)),
)
def test_duplicate_matches_its_representative_directly(letters, matching_pairs):
    with mock_model(lambda a, b: {a[-1], b[-1]} in matching_pairs):
        matches = edusim.mine([f"Please close the account of {letter}" for letter in letters], groups=True)
    removed = {match.b: match.a for match in matches}
    for duplicate, representative in removed.items():
        assert representative < duplicate and representative not in removed
        assert (
            letters[duplicate] == letters[representative]
            or {letters[duplicate], letters[representative]} in matching_pairs
        )
    representatives = [letter for index, letter in enumerate(letters) if index not in removed]
    assert not any(a == b or {a, b} in matching_pairs for a, b in itertools.combinations(representatives, 2))


def test_large_groups_keep_one_representative_each():
    texts = [f"Ticket {index} is open{'!' * mark_count}" for mark_count in range(20) for index in range(150)]
    with mock_model(lambda a, b: a.split()[1] == b.split()[1]):
        assert len(texts) - len(edusim.mine(texts, groups=True)) == 150


def test_nearest_neighbors_are_correct_and_independent_of_thread_count(monkeypatch):
    rng = np.random.default_rng(0)
    vectors = normalize_vectors(rng.standard_normal((2500, 32), np.float32))
    queries = normalize_vectors(vectors[:200] + 0.02)
    monkeypatch.setenv("EDUSIM_THREADS", "1")
    single_threaded = find_nearest_neighbors(queries, vectors, 3)
    monkeypatch.setenv("EDUSIM_THREADS", "8")  # USearch 2.19 rejects more search threads than build threads.
    multithreaded = find_nearest_neighbors(queries, vectors, 3)
    assert (single_threaded[1][::3] == np.arange(200)).all()
    np.testing.assert_array_equal(single_threaded, multithreaded)


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        ("one string", {}, "must be a list"),
        (["a", None], {}, r"texts\[1\]"),
        (["a", "b " * 600_000], {}, r"texts\[1\] is over the limit"),
        (["a"], {"within": [1, 2]}, "differ in length"),
        (["a"], {"effort": 0}, "effort"),
    ],
    ids=range(5),
)
def test_invalid_input_raises_a_specific_error(texts, options, message):
    with pytest.raises(edusim.InputError, match=message):
        edusim.mine(texts, **options)


def test_search_exceeds_the_effort_only_while_it_finds_matches():
    texts = [f"Ticket {index} is open{'!' * mark_count}" for mark_count in range(8) for index in range(10)]
    with mock_model(lambda a, b: a.split()[1] == b.split()[1]):
        assert len(edusim.mine(texts)) == 10 * 28
    compared_pairs = []
    with mock_model(lambda *pair: bool(compared_pairs.append(pair))):
        assert edusim.mine(texts) == []
    assert len(compared_pairs) == 80 + 100


@pytest.mark.parametrize("threshold", [0.5, 0.001])
def test_prefilter_changes_no_probability_over_the_threshold(threshold):
    model, texts = (edusim.load(), [*filter(str.strip, TEXTS), f"{TEXTS[0]} {TEXTS[1]}", f"{TEXTS[5]} {TEXTS[3]}"])
    pairs = list(itertools.combinations(texts, 2))
    unfiltered, prefiltered = model.probabilities(pairs), predict_with_prefilter(model, pairs, threshold)
    assert (unfiltered > threshold).sum() >= 4
    assert all(
        filtered == full or (filtered == 0 and full <= threshold)
        for filtered, full in zip(prefiltered, unfiltered, strict=True)
    )


def test_prefiltered_pair_is_not_parsed():
    with mock.patch.object(edusim.Segmenter, "segment_sentences") as segment_sentences:
        assert edusim.mine(["The gate is open all night.", "The gate is shut all night."]) == []
    segment_sentences.assert_not_called()
