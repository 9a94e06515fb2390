import pytest
from hypothesis import given
from hypothesis import strategies as st

from edusim.text.quantities import find_quantities

SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen""".split()
TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()


def spell_number(number):
    for size, name in [(10**9, "billion"), (10**6, "million"), (1000, "thousand"), (100, "hundred")]:
        if number >= size:
            remainder = number % size
            return f"{spell_number(number // size)} {name}" + (
                f"{' and' * (remainder < 100)} {spell_number(remainder)}" if remainder else ""
            )
    return SMALL[number] if number < 20 else TENS[number // 10 - 2] + f"-{SMALL[number % 10]}" * bool(number % 10)


def parse_single_quantity(text):
    [quantity] = find_quantities(f"It was {text} in all.")
    assert quantity.text == text
    return quantity


@given(st.integers(0, 10**10) | st.integers(0, 2000))
def test_number_words_and_digits_parse_to_same_value(number):
    assert {
        parse_single_quantity(text).amounts[0].value for text in (spell_number(number), str(number), f"{number:,}")
    } == {number}


@pytest.mark.parametrize(
    "spellings",
    [
        ("three quarters of an hour", "45 min", "0.75 hours"),
        ("half an hour", "thirty-minute"),
        ("an hour and a half", "90 minutes", "1 hour 30 minutes", "1½ hours"),
        ("two and a half million dollars", "$2.5m", "USD 2,500,000"),
        ("a thousand million", "1 billion"),
        ("half past two in the afternoon", "14:30", "2.30pm", "2:30 p.m."),
        ("quarter to three", "2:45"),
        ("noon", "12 pm"),
        ("9:00", "9", "nine o'clock"),
        ("1 1/2 hours", "90 min"),
        ("2 500 000", "2\u202f500\u202f000", "2.5 million"),
        ("2 wks", "14 days"),
        ("2 km²", "2,000,000 square metres"),
        ("the twenty-fourth of December", "Dec. 24", "24th December"),
        ("3 April 2020", "April 3rd, 2020", "2020-04-03", "03/04/2020"),
        ("nineteen eighty-four", "1984"),
        ("one in four", "25%", "a quarter", "1/4", "twenty-five per cent"),
        ("5 miles", "8 km", "8,000 metres"),
        ("a fortnight", "two weeks", "14 days"),
        ("minus five degrees Celsius", "-5 °C"),
        ("1 GB", "1,000 megabytes"),
        ("half a dozen", "6"),
        ("$5\u00a0million", "$5 mn", "$5,000k"),
        ("five dollars and fifty cents", "$5.50"),
        ("2 years, 3 months", "27 months"),
        ("33%", "one in three", "1/3"),
        ("1024 MB", "1 GB"),
        ("–5 °C", "negative 5 °C"),
        (".5 mg", "0.5 mg"),
    ],
)
def test_equivalent_spellings_are_equal(spellings):
    first, *variants = map(parse_single_quantity, spellings)
    assert all(map(first.equals, variants))


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("100 MB", "100 Mb"),
        ("5 mW", "5 MW"),
        ("03/04/2020", "04/03/2020"),
        ("7 am", "7 pm"),
        ("100 km", "101 km"),
        ("$5", "€5"),
        ("-5", "5"),
        ("-$50", "$50"),
        ("1000 miles", "1640 km"),
        ("123456789012345678", "123456789012345679"),
    ],
)
def test_similar_quantities_are_not_equal(a, b):
    assert not parse_single_quantity(a).equals(parse_single_quantity(b))


FRAGMENTS = [*SMALL[:4], *TENS[:2], *"a an half third quarter hundred million and point past to of May".split()]
FRAGMENTS += ["0", "7", "1,5", "2.", "/", ":30", "-", "$", "%", "km", "hour", "pm", "½", "٣", "ſix", "K", " ", "  "]


@given(st.lists(st.sampled_from(FRAGMENTS)), st.sampled_from(["", " ", "-"]))
def test_quantities_are_ordered_non_overlapping_spans(fragments, separator):
    text, end = separator.join(fragments), 0
    for quantity in find_quantities(text):
        assert end <= quantity.start and text[quantity.start : quantity.end] == quantity.text
        end = quantity.end
