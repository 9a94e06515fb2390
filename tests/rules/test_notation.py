import pytest

from edusim.rules.mismatches import apply_rules
from edusim.text.pairs import normalize_pair


def find_mismatches(a, b):
    return apply_rules(*normalize_pair((a, b))).mismatches


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("$50", "50"),
        ("$50", "€50"),
        ("₩5,000", "5000"),
        ("50 €", "fifty"),
        ("A$50", "C$50"),
        ("$5 million", "5 million"),
        ("7.5%", "7.5"),
        ("5%", "5‰"),
        ("(1,200)", "1,200"),
        ("($500)", "$500"),
        ("$(500)", "$500"),
        ("(4.5%)", "4.5%"),
        ("10⁵", "105"),
        ("10⁵", "10⁶"),
        ("10⁻³", "10³"),
        ("2^8", "2"),
        ("1e5", "1e6"),
        ("1e5", "1e-5"),
        ("x²", "x"),
        ("x²", "x2"),
        ("3x²", "3x³"),
        ("5 cm²", "5 cm³"),
        ("9 am EST", "9 am PST"),
        ("9 am est", "9 am pst"),
        ("14:00 UTC", "14:00"),
        ("14:00 UTC+2", "14:00 UTC-2"),
        ("noon Eastern Time", "noon Pacific Time"),
        ("9:30 JST", "9:30 KST"),
        ("XL", "XXL"),
        ("2XL", "3XL"),
        ("size m", "size l"),
        ("S", "M"),
        ("AA", "AAA"),
        ("B+", "B-"),
        ("BBB+", "BBB"),
        ("Aa1", "Aa2"),
        ("grade A", "grade B"),
        ("type II", "type III"),
    ],
)
def test_changed_notation_is_a_mismatch_in_a_copy_and_in_a_rewording(old, new):
    source = f"The entry was {old} at the top."
    for target in (f"The entry was {new} at the top.", f"At its head the sheet has {new}."):
        assert find_mismatches(source, target) and find_mismatches(target, source)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("It costs $50.", "It costs fifty dollars."),
        ("It costs $50.", "The price in dollars is 50."),
        ("It costs ₩50.", "It costs 50 won."),
        ("It costs US$50.", "It costs $50."),
        ("It rose 5% to 10%.", "It rose 5 to 10%."),
        ("It costs $5 to $10.", "It costs $5-10."),
        ("The fee ($50) is due.", "The $50 fee is due."),
        ("Ann (45) won.", "Ann, 45, won."),
        ("Income was (500).", "There was a loss of 500."),
        ("Do this: (1) wash and (2) dry.", "Do this: 1 wash and 2 dry."),
        ("It holds 10⁵ cells.", "It holds 100,000 cells."),
        ("It holds 3 × 10⁵ cells.", "It holds 3e5 cells."),
        ("Take x² here.", "Take x squared here."),
        ("Take x² here.", "Take x^2 here."),
        ("It rained in 1990¹.", "It rained in 1990."),
        ("Meet at 9 am EST.", "Meet at 9 am Eastern Standard Time."),
        ("Meet at 9 am ET.", "Meet at 9 am EDT."),
        ("Meet at 9 am EST.", "Meet at 9 am New York time."),
        ("Meet at 14:00 GMT.", "Meet at 14:00 UTC."),
        ("Order size XXL.", "Order size 2XL."),
        ("Order size XL.", "Order size extra large."),
        ("She got a B+.", "She got a B plus."),
        ("A doctor gave me vitamin C.", "I got vitamin C from a doctor."),
    ],
)
def test_equivalent_notation_is_no_mismatch(a, b):
    assert find_mismatches(a, b) == find_mismatches(b, a) == []


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("The balance was (1500) at year end.", "The balance was 1500 at year end.", True),
        ("Cash was (2000).", "Cash was 2000.", True),
        ("(1500)", "1500", True),
        ("Profit: (9) million", "Profit: 9 million", True),
        ("EPS was (5) cents.", "EPS was 5 cents.", True),
        ("Net income (12) this quarter.", "Net income 12 this quarter.", True),
        ("Smith (1850) agrees.", "Smith 1850 agrees.", False),
        ("Released: (2019)", "Released: 2019", False),
        ("Equation (3) holds.", "Equation 3 holds.", False),
        ("Report income: (1) wages and (2) tips.", "Report income: 1 wages and 2 tips.", False),
        ("Pay five (5) cents.", "Pay 5 cents.", False),
    ],
)
def test_parentheses_negate_amounts_but_not_years_or_item_numbers(a, b, expected):
    assert bool(find_mismatches(a, b)) == bool(find_mismatches(b, a)) == expected


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("Hoodie Red/XL", "Hoodie Red/XXL", True),
        ("TSHIRT-RED-XL", "TSHIRT-RED-XXL", True),
        ("Shirt-M", "Shirt-L", True),
        ("Hoodie XS/Red", "Hoodie XL/Red", True),
        ("size XLT", "size XL", True),
        ("Hoodie Red/XXL", "Red hoodie, 2XL", False),
        ("Use 5 mol/L of it.", "Use 5 M of it.", False),
    ],
)
def test_size_inside_product_variant_is_compared(a, b, expected):
    assert bool(find_mismatches(a, b)) == bool(find_mismatches(b, a)) == expected


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("The rate is 5 mol⁻¹.", "The rate is 5 mol.", True),
        ("The rate is 5 m⁻¹.", "The rate is 5 m.", True),
        ("Dose 5 mg kg⁻¹ daily.", "Dose 5 mg kg daily.", True),
        ("It takes 2ᵏ steps.", "It takes 2k steps.", True),
        ("CO₂ is emitted.", "CO is emitted.", True),
        ("Take x₁ here.", "Take x₂ here.", True),
        ("Dose 5 mg kg⁻¹ daily.", "Dose 5 mg/kg daily.", False),
        ("Dose 5 mg kg⁻¹ daily.", "Dose 5 mg per kg daily.", False),
        ("It is 9.8 m s⁻².", "It is 9.8 m/s².", False),
        ("CO₂ is emitted.", "CO2 is emitted.", False),
        ("CO₂ is emitted.", "CO 2 is emitted.", False),
        ("She came 4ᵗʰ.", "She came 4th.", False),
    ],
)
def test_unit_exponents_and_subscripts_are_compared(a, b, expected):
    assert bool(find_mismatches(a, b)) == bool(find_mismatches(b, a)) == expected


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("It has 2.50M users.", "Its users number 2.05M.", True),
        ("It has 2.50M users.", "Its users number 2.5M.", False),
        ("It is 1.50x faster.", "It runs 1.5x faster.", False),
    ],
)
def test_trailing_zeros_before_suffix_are_ignored(a, b, expected):
    assert bool(find_mismatches(a, b)) == bool(find_mismatches(b, a)) == expected


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("Call at 9:00 EST.", "Call at 9:00 UTC+9.", True),
        ("Call at 9:00 CET.", "Call at 9:00 UTC-1.", True),
        ("Call at 9:00 EST.", "Call at 9:00 UTC-5.", False),
        ("Call at 9:00 IST.", "Call at 9:00 UTC+5:30.", False),
        ("Call at 9:00 NPT.", "Call at 9:00 UTC+5:45.", False),
    ],
)
def test_time_zone_abbreviation_is_compared_with_offset(a, b, expected):
    assert bool(find_mismatches(a, b)) == bool(find_mismatches(b, a)) == expected


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [("Rates are 5% and 10%.", "Rates are 5% and 10.", True), ("Rates are 5% and 10%.", "Rates are 5 and 10%.", False)],
)
def test_percent_sign_is_shared_only_with_earlier_numbers(a, b, expected):
    assert bool(find_mismatches(a, b)) == bool(find_mismatches(b, a)) == expected
