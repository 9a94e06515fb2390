import itertools
import pickle
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import edusim

CINEMA = "Peter usually goes to the cinema.", "Peter never goes to the cinema."
PEOPLE = "baker nurse pilot farmer tailor judge miner guard clerk singer".split()
TEMPLATES = [
    ("The {} bought a ladder on Monday.", "On Monday a ladder was purchased by the {}."),
    ("The {} stayed indoors because it was snowing.", "Since snow was falling, the {} remained inside."),
    ("The {} did not remember the key.", "The {} forgot the key."),
    ("The {} waited for half an hour.", "The {} waited thirty minutes."),
    ("The {} repaired the gate before lunch.", "Before lunch, the {} fixed the gate."),
    ("The {} sold a bicycle to Ann.", "Ann bought a bicycle from the {}."),
]
OLD, NEW = (
    [template[side].format(person) for person, template in itertools.product(PEOPLE, TEMPLATES)] for side in (0, 1)
)
WORDS = "Ann Bo paid the not 40 km {x} because . ? \n\n é 👍 привет".split(" ")
TEXTS = (st.lists(st.sampled_from(WORDS), min_size=1, max_size=14).map(" ".join) | st.text()).filter(str.strip)


def get_first_difference(a, b, **options):
    comparison = edusim.compare(a, b, **options)
    assert not comparison.is_paraphrase
    difference = comparison.differences[0]
    return difference.kind, difference.a and difference.a.text, difference.b and difference.b.text


def test_negated_copy_differs_in_meaning_but_is_reuse():
    assert get_first_difference(*CINEMA) == ("negation", "usually", "never")
    assert edusim.compare(*CINEMA, model="reuse").is_paraphrase


@pytest.mark.parametrize(
    ("a", "b", "kind", "word"),
    [
        ("The fee is 40 euros a month.", "Each month it costs 400 euros.", "number", "400"),
        ("We flew to Lisbon in May.", "We flew to Madrid in May.", "name", "Madrid"),
        ("The fox chased the hen.", "The hen chased the fox.", "roles", "hen|fox"),
        ("He left because it rained.", "He left although it rained.", "relation", "although"),
        ("The soup was hot.", "The soup was cold.", "wording", "cold"),
        ("All the seats were taken.", "Some of the seats were taken.", "quantifier", "Some"),
        ("Guests must sign the book.", "Guests may sign the book.", "modality", "may"),
        ("She sold the car.", "She sold the car and moved to the coast.", "clause", "coast"),
        ("Order part XK-4471 today.", "Order part XK-4417 today.", "literal", "XK-4417"),
    ],
)
def test_each_kind_of_difference_is_classified(a, b, kind, word):
    actual_kind, _, text = get_first_difference(a, b)
    assert actual_kind == kind and any(choice in text for choice in word.split("|"))


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("Edit /etc/App.conf now.", "Edit /etc/app.conf now.", "/etc/app.conf"),
        ("We use C++ at work.", "We use C# at work.", "C#"),
        ("He left.", "He left?", "left?"),
        ("- [x] Back up the database.", "- [ ] Back up the database.", "[ ]"),
    ],
)
def test_changed_symbol_is_the_only_difference(a, b, expected):
    assert [difference.b.text for difference in edusim.compare(a, b).differences] == [expected]


def test_paraphrase_has_no_differences_and_no_unmatched_edus():
    comparison = edusim.compare(OLD[1], NEW[1])
    assert comparison.is_paraphrase and comparison.differences == []
    assert all(link.a and link.b for link in comparison.alignment)


@pytest.mark.parametrize("base", [OLD, NEW], ids=["copied", "reworded"])
def test_one_changed_word_in_sixty_sentences_rejects_the_pair(base):
    old, new = " ".join(OLD), " ".join(base)
    assert edusim.compare(old, new).is_paraphrase
    changed = "tractor".join(new.rsplit("bicycle", 1))
    [difference] = edusim.compare(old, changed).differences
    assert "tractor" in difference.b.text and changed[difference.b.start : difference.b.end] == difference.b.text


@pytest.mark.parametrize(
    "layout", ["# Basic\n\n{} a month\n\n# Pro\n\n{} a month", "Basic\n{}\nPro\n{}", "Basic: {}. Pro: {}."]
)
def test_prices_that_swap_headings_are_a_difference(layout):
    assert get_first_difference(layout.format("$10", "$25"), layout.format("$25", "$10"))[0] in ("order", "number")


def test_swapped_steps_are_a_difference():
    steps = ["Open the valve.", "Light the burner.", "Close the lid."]
    assert get_first_difference(" ".join(steps), " ".join([steps[1], steps[0], steps[2]]))[0] == "order"


def test_threshold_determines_the_label_and_the_differences():
    probability = edusim.compare(OLD[0], NEW[0]).probability
    assert get_first_difference(OLD[0], NEW[0], threshold=probability)
    assert edusim.load().predict([(OLD[0], NEW[0])], threshold=probability).tolist() == [0]
    with pytest.raises(edusim.InputError, match="between 0 and 1"):
        edusim.compare(*CINEMA, threshold=50)


@pytest.mark.parametrize("name", ["meaning", "reuse", "paper"])
class TestEveryBundledModel:
    @settings(max_examples=25)
    @given(TEXTS, TEXTS)
    def test_probability_is_independent_of_order_spacing_and_batch(self, name, a, b):
        model = edusim.load(name)
        forward, backward = model.compare(a, b), model.compare(f"{b}\n", f"  {a}")
        assert (forward.probability, forward.scores) == (backward.probability, pytest.approx(backward.scores))
        assert model.predict_proba([CINEMA, (a, b), (a, f" {a}")])[1:, 1].tolist() == [forward.probability, 1]

    @settings(max_examples=25)
    @given(TEXTS, TEXTS)
    def test_differences_agree_with_the_verdict_and_are_spans_of_the_texts(self, name, a, b):
        comparison = edusim.compare(a, b, name)
        kinds = {difference.kind for difference in comparison.differences}
        assert kinds <= {"wording", "clause"} if comparison.is_paraphrase else kinds
        for text, side in ((a, "a"), (b, "b")):
            spans = [getattr(item, side) for item in comparison.differences + comparison.alignment]
            assert all(text[span.start : span.end] == span.text for span in spans if span)
            edus = {getattr(link, side) for link in comparison.alignment} - {None}
            assert edus == set(edusim.segment(text))

    @pytest.mark.parametrize(("old", "new"), [("Он пришёл домой.", "Он ушёл домой."), ("Il est là.", "Il est ici.")])
    def test_foreign_sentence_rejects_the_pair_unless_identical(self, name, old, new):
        text = " ".join(OLD[:6])
        assert get_first_difference(f"{text} {old}", f"{text} {new}", model=name) == ("language", old, new)
        assert edusim.compare(f"{text} {old}", f"{text.replace('bought', 'purchased')} {old}", name).is_paraphrase

    def test_saved_or_pickled_model_gives_the_same_probabilities(self, name, tmp_path):
        model, pairs = edusim.load(name), [CINEMA, (" ".join(OLD), " ".join(NEW))]
        model.save(tmp_path)
        for copy in (edusim.load(tmp_path), pickle.loads(pickle.dumps(model))):
            assert (copy.predict_proba(pairs) == model.predict_proba(pairs)).all()


def test_html_report_escapes_markup():
    class PageParser(HTMLParser):
        def handle_starttag(self, tag, attrs):
            tags.append(tag)

        def handle_data(self, data):
            texts.append(data)

    markup, tags, texts = '<script>alert(1)</script> <img src="x"> &amp;', [], []
    comparison = edusim.compare(f"It shows {markup} today.", "It shows \x1b[2J nothing.")
    PageParser().feed(comparison.to_html(("<i>", "B")) + comparison._repr_html_())
    assert not {"script", "img", "i"} & set(tags) and "mark" in tags
    assert "alert(1)" in "".join(texts) and "&amp;" in "".join(texts) and "\x1b" not in "".join(texts)


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("Watch the step!", "Watch it later.", False),
        ("Get it off me!", "Get out of here!", False),
        ("Right here.", "Right.", False),
        ("He is not here.", "He isn't here.", True),
        ("Open the window.", "Open the window, please.", True),
        ("Thanks a lot.", "Thank you very much.", True),
    ],
)
def test_short_texts_match_by_meaning_not_by_overlap(a, b, expected):
    assert edusim.compare(a, b).is_paraphrase == expected
