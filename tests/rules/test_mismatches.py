import pytest

from edusim.rules.mismatches import apply_rules


def find_mismatches(a, b):
    return [(item.kind, item.a and item.a.text, item.b and item.b.text) for item in apply_rules(a, b).mismatches]


@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [
        ("number", "1,450,000", "1,540,000"),
        ("number", "100 MB", "100 Mb"),
        ("number", "3 March 2021", "2021-03-04"),
        ("literal", "XK-4471-B", "XK-4417-B"),
        ("literal", "ZT9b", "ZT9B"),
        ("number", "09:30", "10:30"),
        ("number", "3 May 2020", "5 June"),
        ("literal", "xk-4471", "xk-4417"),
        ("literal", "sk-AbCdEf12", "sk-abcdef12"),
        ("literal", "`echo 'a'`", "`echo 'b'`"),
        ("literal", "src/main.c", "src/main.h"),
        ("literal", "$name", "$user"),
        ("literal", "1980s", "1990s"),
        ("literal", "555-0134", "555-0143"),
        ("literal", "10.0.0.12", "10.0.0.21"),
        ("literal", "2.10.1", "2.1.10"),
        ("literal", "007", "0007"),
        ("literal", "https://example.org/a", "https://example.org/b"),
        ("literal", "ann@example.org", "anne@example.org"),
        ("literal", "/var/log/app", "/var/lib/app"),
        ("literal", "{user_name}", "{username}"),
        ("literal", "`rm -r`", "`rm -f`"),
        ("literal", "--force", "--forced"),
        ("literal", "max_size", "min_size"),
        ("literal", "MBps", "Mbps"),
        ("literal", "<", ">"),
        ("literal", "👍", "👎"),
        ("literal", "禁止", "允许"),
    ],
)
def test_changed_item_is_mismatch_in_copy_and_rewording(kind, old, new):
    source = f"The form shows {old} at the top."
    assert find_mismatches(source, f"The form shows {new} at the top.") == [(kind, old, new)]
    assert find_mismatches(f"What the sheet has is {new} at its head.", source) == [(kind, new, old)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("3.10", "3.1"),
        ("0421", "421"),
        ("5 mg", "5 ml"),
        ("$50", "€50"),
        ("f(3, 4)", "f(4, 3)"),
        ("1 1/2", "1/2"),
        ("5 m²", "5 m"),
        ("5 percent", "5 percentage points"),
    ],
)
def test_changed_item_is_mismatch_in_identical_context(old, new):
    assert find_mismatches(f"Now use {old} here.", f"Now use {new} here.")


@pytest.mark.parametrize(("signed", "bare"), [("> 5", "5"), ("≤2.5", "2.5"), ("18+", "18"), ("C++", "C"), ("A-", "A")])
def test_lost_sign_is_mismatch(signed, bare):
    assert find_mismatches(f"We need {signed} here.", f"Here we need {bare}.") == [("literal", signed, bare)]
    assert find_mismatches(f"Here we need {bare}.", f"We need {signed} here.") == [("literal", bare, signed)]


def test_unit_matching_is_case_sensitive():
    assert apply_rules("Add 5 mM of it.", "Add 5 mm of it.").equal_quantities == []


def test_lost_placeholder_is_mismatch():
    assert find_mismatches("Hello {name}, welcome back.", "Hello, welcome back.") == [("literal", "{name}", None)]


def test_swapped_values_are_mismatches():
    assert find_mismatches("Basic $10\nPro $20", "Basic $20\nPro $10") == [
        ("number", "$10", "$20"),
        ("number", "$20", "$10"),
    ]
    assert find_mismatches("Copy a_1 to b_1.", "Copy b_1 to a_1.")[0] == ("literal", "a_1", "b_1")


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("It won in 1994 and 1996.", "It won in 1996 and 1994."),
        ("Take it twice a day.", "Take it every 12 hours."),
        ("In all 20% failed.", "A full 80% passed."),
        ("Over 99 came.", "At least 100 came."),
        ("Walk 5 to 10 km.", "Walk 5,000 to 10,000 m."),
        ("Walk 5-10 km.", "Walk 5 to 10 km."),
        ("It is -18 °C inside.", "Inside it is 18 °C below zero."),
        ("Stop if x < y holds.", "Stop when y > x is true."),
        ("CO2 levels rose.", "Carbon dioxide levels rose."),
        ("COVID-19 spread.", "Covid-19 spread."),
        ("Flight BA117 is late.", "flight ba117 is late"),
        ("Run `make` now.", "Now run make."),
        ("It is 5 km away.", "It is 3 miles away."),
        ("It cost $5 to $10 million.", "It cost $5 million to $10 million."),
        ("Growth was -2% then.", "Output shrank 2% then."),
        ("COVID-19-related costs rose.", "Costs related to COVID-19 rose."),
        ("Two F-16s left.", "Two F-16 jets left."),
        ("Use x >= 2 and {{ name }}.", "Use x ≥ 2 and {{name}}."),
        ("It did 60mph.", "It did 97km/h."),
        ("Run `make all` now.", "Run `make\nall` now."),
        ("A 5-year-old won.", "A child of 5 won."),
        ("Those aged > 5 came.", "Those aged over 5 came."),
        ("Those aged ≥ 5 came.", "Those aged 5+ came."),
        ("See the A- and B-list stars.", "See the A and B list stars."),
        ("> 5 people came.", "5 people came."),
        ("It cost $1 000 then.", "It cost $1,000 then."),
        ("The score was 3.0 then.", "The score was 3 then."),
        ("Add 1/2 cup now.", "Add 0.5 cup now."),
    ],
)
def test_equivalent_rewording_is_not_mismatch(a, b):
    assert find_mismatches(a, b) == find_mismatches(b, a) == []
