import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edusim.metrics import METRICS, score
from edusim.metrics import ter as ter_module
from edusim.metrics.terp import Terp
from edusim.text.stemmer import stem_word
from edusim.text.tokens import Tokens

INSERT, DELETE, SUBSTITUTE, SHIFT = 2589, 14269, 15565, 5621
WORDS = ["the", "cat", "cats", "big", "large", "died", "passed away", "gave up", "quit", "a lot", "much", "up"]
texts = st.lists(st.sampled_from(WORDS), min_size=1, max_size=9).map(" ".join)


def align_words(hypothesis, reference, matches):
    """Return the minimum cost in the beam, and its steps as (hypothesis index, reference index), None for a gap."""
    slope = len(reference) / len(hypothesis)
    beam = math.ceil(slope / 2 + 25) if slope > 50 else 25
    cells = {(0, j): (j * DELETE, (0, j - 1)) for j in range(len(reference) + 1)}
    for i, word in enumerate(hypothesis, 1):
        for j in range(max(0, int(i * slope) - beam), min(len(reference) + 1, int(i * slope) + beam)):
            pairing = 0 if (word, reference[j - 1]) in matches else SUBSTITUTE
            moves = [((i - 1, j - 1), pairing), ((i - 1, j), INSERT), ((i, j - 1), DELETE)]
            options = [(cells[cell][0] + cost, cell) for cell, cost in moves if cell in cells]
            cells[i, j] = min(options, key=lambda option: option[0])
    cell = end = len(hypothesis), len(reference)
    steps = []
    while cell != (0, 0):
        previous = cells[cell][1]
        steps.insert(0, tuple(old if old != new else None for old, new in zip(previous, cell, strict=True)))
        cell = previous
    return cells[end][0], steps


def iter_shifts(hypothesis, reference, matches, steps):
    """Yield (length, start, target) for each shift of a misaligned block to its position in `reference`."""
    matched_steps = [(i, j) for i, j in steps if None not in (i, j) and (hypothesis[i], reference[j]) in matches]
    anchors, consumed_count = [0], 0
    for i, j in steps:
        consumed_count += i is not None
        anchors += [consumed_count] * (j is not None)
    for i in range(len(hypothesis)):
        for j in range(max(0, i - 50), min(len(reference), i + 51)):
            for length in range(1, min(10, len(hypothesis) - i, len(reference) - j) + 1):
                if (hypothesis[i + length - 1], reference[j + length - 1]) not in matches:
                    break
                matched_counts = (
                    sum(i <= a < i + length for a, _ in matched_steps),
                    sum(j <= b < j + length for _, b in matched_steps),
                )
                if length not in matched_counts and not i < anchors[j + 1] <= i + length:
                    yield from ((length, i, target) for target in set(anchors[j : j + length + 1]))


def apply_shift(words, length, start, target):
    remaining = words[:start] + words[start + length :]
    new_start = target - length if target > start + length else target
    return remaining[:new_start] + words[start : start + length] + remaining[new_start:]


def substitute_phrases(hypothesis, reference):
    words = hypothesis + reference
    rows, (offsets, values) = Tokens.from_units([words]).phrases

    def iter_unmatched_phrases(first, last, opposite_stems):
        for start in range(first, last):
            for end in range(min(start + 4, last), start, -1):
                row = rows[start, end - start - 1]
                if row >= 0 and not opposite_stems.issuperset(map(stem_word, words[start:end])):
                    yield start, end, set(values[offsets[row] : offsets[row + 1]].tolist())

    sources = iter_unmatched_phrases(0, len(hypothesis), set(map(stem_word, reference)))
    targets = list(iter_unmatched_phrases(len(hypothesis), len(words), set(map(stem_word, hypothesis))))
    result, next_index, used_indices = [], 0, set()
    for start, end, synsets in sources:
        for first, last, target_synsets in targets:
            is_available = start >= next_index and used_indices.isdisjoint(range(first, last))
            if is_available and synsets & target_synsets and max(end - start, last - first) > 1:
                result, next_index = result + words[next_index:start] + words[first:last], end
                used_indices.update(range(first, last))
    return result + hypothesis[next_index:]


def compute_expected_terp(hypothesis, reference, look_up_word):
    hypothesis, reference = hypothesis.lower().split(), reference.lower().split()
    matches = {
        (a, b)
        for a in hypothesis + reference
        for b in reference
        if stem_word(a) == stem_word(b) or look_up_word(a)[1] & look_up_word(b)[1]
    }
    hypothesis, shift_cost, tried_count = substitute_phrases(hypothesis, reference), 0, 0
    while True:
        cost, steps = align_words(hypothesis, reference, matches)
        options = sorted(iter_shifts(hypothesis, reference, matches, steps), key=lambda shift: (-shift[0], *shift[1:]))
        tried_count += len(options)
        results = [apply_shift(hypothesis, *option) for option in options if tried_count < 1000]
        costs = [align_words(result, reference, matches)[0] for result in results]
        if min(costs, default=cost) + SHIFT > cost:
            return (cost + shift_cost) / len(reference) / 100
        hypothesis, shift_cost = results[costs.index(min(costs))], shift_cost + SHIFT


def test_terp_on_pan_matches_naive_search(pan, score_texts, look_up_word):
    pairs = [pair for pair in zip(*pan, strict=True) if len(" ".join(pair).split()) < 80][::3]
    expected = [compute_expected_terp(*pair, look_up_word) for pair in pairs]
    assert score_texts("terp", *zip(*pairs, strict=True)) == pytest.approx(expected)


@given(texts, texts)
def test_terp_matches_naive_search(score_texts, look_up_word, hypothesis, reference):
    expected = compute_expected_terp(hypothesis, reference, look_up_word)
    assert score_texts("terp", [hypothesis], [reference]) == pytest.approx([expected])


@pytest.mark.parametrize("lengths", [(15, 130), (70, 66), (125, 20)])
def test_terp_on_long_texts_matches_naive_search(score_texts, look_up_word, lengths):
    words = WORDS[5:] + [f"w{i}" for i in range(120)]
    hypothesis, reference = (" ".join(random.Random(k).choices(words, k=k)) for k in lengths)
    expected = compute_expected_terp(hypothesis, reference, look_up_word)
    assert score_texts("terp", [hypothesis], [reference]) == pytest.approx([expected])


@given(*[st.lists(st.sampled_from(["w1", "w2", "w3", "w4", "w5"]), max_size=30)] * 2)
def test_terp_equals_ter_at_unit_costs_on_unknown_words(hypothesis, reference):
    tokens = Tokens.from_units([hypothesis, reference])
    assert Terp(ter_module.COSTS).scores(tokens, [0], [1]) == METRICS["ter"].scores(tokens, [0], [1])


@pytest.mark.parametrize(
    ("hypothesis", "reference", "cost"),
    [
        ("she left today", "she left", 0.2589),
        ("she left", "she left today", 1.4269),
        ("she sang", "she left", 1.5565),
        ("today she left", "she left today", 0.5621),
        ("the cats purred", "the cat purrs", 0),
        ("a big car", "a large automobile", 0),
        ("he passed away", "he died", 0),
        ("he died", "he kicked the bucket", 0),
        ("today he passed away", "he died today", 0.5621),
    ],
)
def test_each_edit_operation_has_expected_cost(hypothesis, reference, cost):
    assert score("terp", [hypothesis], [reference]) == pytest.approx([100 * cost / len(reference.split())])


def test_phrase_crossing_unit_end_is_not_matched():
    tokens = Tokens.from_words(["he", "gave", "up", "he", "quit"], [0, 0, 3], [3, 2, 5])
    assert METRICS["terp"].scores(tokens, [0, 1], [2, 2])[:, 0] == pytest.approx([0, 155.65 / 2])


@pytest.mark.parametrize("vocabulary_size", [2, 6, 40, 500])
def test_ter_fast_path_equals_beam_search_on_rotated_and_truncated_texts(vocabulary_size):
    rng, units = random.Random(vocabulary_size), []
    for _ in range(400):
        words = [f"w{rng.randrange(vocabulary_size)}" for _ in range(rng.randint(1, 66))]
        pivot = rng.randrange(len(words))
        edited = [word if rng.random() < 0.85 else "x" for word in words[pivot:] + words[: rng.randint(0, pivot)]]
        units += rng.sample([words, edited], 2)
    arguments = Tokens.from_units(units), range(0, len(units), 2), range(1, len(units), 2)
    assert METRICS["ter"].scores(*arguments).tolist() == Terp(ter_module.COSTS).scores(*arguments).tolist()
