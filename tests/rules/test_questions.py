import pytest

import edusim
from edusim.rules.questions import find_question_mismatch


@pytest.mark.parametrize(
    ("question", "statement", "inversion"),
    [
        ("Can I help you?", "I can help you.", ("Can I", "I can")),
        ("Are you coming?", "You’re on your way.", ("Are you", "You’re")),
        ("is the server down", "the server is down", ("is the server", "the server is")),
        ("Hi, has it shipped?", "Hi, it has shipped.", ("has it", "it has")),
        ("Did she sign it?", "She signed it.", ("Did she", "She")),
    ],
)
def test_question_mismatches_corresponding_statement(question, statement, inversion):
    for order in (1, -1):
        comparison = edusim.compare(*(question, statement)[::order])
        difference = comparison.differences[0]
        assert (comparison.probability, difference.kind, (difference.a.text, difference.b.text)) == (
            0,
            "question",
            inversion[::order],
        )


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Are you coming?", "You are coming?"),
        ("Can you send it?", "Please send it."),
        ("Why is it slow?", "why it is slow"),
        ("Had I known, I would have come.", "I had no idea, or I would have come."),
        ("May 5 is the day.", "5 May is the day."),
        ("Do it now.", "It now."),
        ("Is it?", "Is it?"),
    ],
)
def test_other_word_order_changes_are_not_question_mismatches(a, b):
    assert find_question_mismatch(a, b) is find_question_mismatch(b, a) is None
