import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import edusim

MIRRORED = {"a_entails_b": "b_entails_a", "b_entails_a": "a_entails_b"}
SENTENCES = ["Ann left.", "Ann went away.", "Ann stayed.", "It costs $5.", "It costs $6.", "Bo paid Ann.", "Он ушёл."]
TEXTS = st.lists(st.sampled_from(SENTENCES), min_size=1, max_size=3).map(" ".join)


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("She left because it rained.", "As it was raining, she went away.", "equivalent"),
        ("She sold the car and moved to the coast.", "She sold the car.", "a_entails_b"),
        ("Open the valve.", "Open the valve. Light the burner.", "b_entails_a"),
        ("The door is open.", "The door is not open.", "contradiction"),
        ("The fee is 40 euros.", "The fee is 400 euros. Dogs are welcome.", "contradiction"),
        ("Dogs are welcome. Parking is free.", "Parking is free. Bring your own towel.", "neutral"),
        ("Open the valve. Light the burner.", "Light the burner. Open the valve.", "neutral"),
        ("I can help.", "Can I help?", "neutral"),
        ("Он пришёл.", "Он ушёл.", "neutral"),
    ],
)
def test_relation_tells_omission_addition_and_contradiction_apart(a, b, expected):
    assert edusim.compare(a, b).relation == expected


@settings(max_examples=40)
@given(TEXTS, TEXTS, st.sampled_from(["meaning", "reuse", "paper"]), st.sampled_from([0.1, 0.5, 0.99]))
def test_relation_agrees_with_the_label_and_mirrors(a, b, model, threshold):
    forward, backward = edusim.compare(a, b, model, threshold), edusim.compare(b, a, model, threshold)
    assert (forward.relation == "equivalent") == forward.is_paraphrase
    assert backward.relation == MIRRORED.get(forward.relation, forward.relation)
