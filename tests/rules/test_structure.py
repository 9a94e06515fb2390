import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edusim.rules.structure import find_code_mismatch
from edusim.text.layout import find_fenced_code

TEMPLATES = [
    "Run:\n```python\nif x:\n{}\n```\n",
    "Run:\n~~~\nif x:\n{}\n~~~",
    "Run:\n````\n```\n{}\n```\n````",
    "1. Run:\n\n     ```\n     if x:\n     {}\n     ```",
    "> ```\n> if x:\n> {}\n> ```",
    "<answer>\n```\nif x:\n{}\n```\n</answer>",
]


@pytest.mark.parametrize("template", TEMPLATES)
def test_indentation_change_in_fenced_code_is_mismatch(template):
    a, b = template.format("    go()"), template.format("go()")
    mismatch = find_code_mismatch(a, b)
    assert (mismatch.a.text, mismatch.b.text) == ("    go()", "go()")
    assert b[mismatch.b.start : mismatch.b.end] == "go()"
    assert find_code_mismatch(a, a.replace("\n", "\r\n")) is None
    [(start, end)] = find_fenced_code(a)
    assert "go()" in a[start:end]


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("```\na\n```", "```\na\nb\n```", (None, "b")),
        ("Call stop.\n```\nstop\n```", "Call stop.", ("stop", None)),
        ("Run ``echo ''  x`` now.", "Run ``echo '' x`` now.", ("echo ''  x", "echo '' x")),
        ("Type `a  b` now.", "Type `a b` now.", ("a  b", "a b")),
        ("Steps:\n\n    rm -r build", "Steps:\n\n    rm -r Build", ("rm -r build", "rm -r Build")),
        ("<table><tr><td>x</td><td>y</td></tr></table>", "<table><tr><td>y</td><td>x</td></tr></table>", ("x", "x")),
        ("Type ``a`b`` now.", "Type ``a`c`` now.", ("a`b", "a`c")),
        ("|A|B|\n|-|-|\n|x| |", "|A|B|\n|-|-|\n| |x|", ("x", "x")),
        ("|A|B|\n|-|-|\n|x y|z|", "|A|B|\n|-|-|\n|x|y z|", ("x y", "x")),
        ("|A|B|\n|-|-|\n|yes|no|", "|A|B|\n|-|-|\n|no|yes|", ("no", "no")),
    ],
)
def test_structural_change_is_mismatch(a, b, expected):
    mismatch = find_code_mismatch(a, b)
    assert (mismatch.a and mismatch.a.text, mismatch.b and mismatch.b.text) == expected


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("```sh\nls -l\n```", "~~~\nls -l\n~~~"),
        ("Run:\n```\nls -l\n```", "Run: ls -l"),
        ("Type ``café`` now.", "Type ``cafe\u0301`` now."),
        ("She wrote:\n\n    It is big.", "She wrote:\n\n    It is large."),
        ("`` Go , '' he said , `` now .", "`` Leave , '' he said , `` now ."),
        ("``Go home,'' he said, ``now.''", "``Leave,'' he said, ``now.''"),
        ("Usage\n~~~~~\nIt is big.\n\nNotes\n~~~~~", "Usage\n~~~~~\nIt is large.\n\nNotes\n~~~~~"),
        ("    It is big.\n```\na\n```", "It is large.\n```\na\n```"),
    ],
)
def test_equivalent_markup_is_not_mismatch(a, b):
    assert find_code_mismatch(a, b) is None


@settings(derandomize=True, deadline=None, max_examples=60)
@given(*[st.lists(st.sampled_from(["a", " a", "b", "a b", "a  b", "}"]), min_size=1, max_size=5)] * 2)
def test_code_blocks_match_only_if_their_lines_are_equal(lines_a, lines_b):
    a, b = (f"```\n{'\n'.join(lines)}\n```" for lines in (lines_a, lines_b))
    assert (find_code_mismatch(a, b) is None) == (find_code_mismatch(b, a) is None) == (lines_a == lines_b)
