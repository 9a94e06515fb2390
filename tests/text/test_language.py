import pytest

from edusim.text.language import find_unsupported_sentences
from edusim.text.lexicon import load_bundled_lexicon
from edusim.text.sentences import split_sentences


@pytest.mark.parametrize(
    "sentence",
    [
        "Le chat est sur la table.",
        "Ich habe den Zug nicht verpasst.",
        "No me gusta el café.",
        "Il treno parte alle otto.",
        "Wij gaan morgen naar huis.",
        "Dzisiaj pada deszcz.",
        "Hôm nay trời đẹp.",
        "DER ZUG IST ABGEFAHREN.",
        "Yo no soy marinero.",
        "Bitte Nicht Rauchen Im Gebäude.",
        "Datei öffnen",
        "Impossibile aprire il file.",
        "Он пришёл домой.",
        "他没有回家。",
    ],
)
def test_foreign_sentence_is_detected_in_english_text(sentence):
    text = f"We met at noon. {sentence}\n\nThen we left."
    assert [span.text for span in find_unsupported_sentences(text, load_bundled_lexicon())] == [sentence]


@pytest.mark.parametrize(
    "text",
    [
        "Ludwig van der Waals met José de la Cruz in São Paulo.",
        "Restart nginx with systemctl.",
        "u gonna be late lol",
        "The chef's raison d'être is crème brûlée.",
        "I love crème brûlée",
        "Order crème brûlée.",
        "A naïve café résumé.",
        "Jalapeño purée",
        "Try our piña colada!",
        "We had phở and bánh mì.",
        "José Martínez",
        "Los Angeles",
        "El Salvador",
        "Pie à la mode",
        "My son has a van.",
        "Install numpy, scipy and sklearn.",
        "npm install webpack eslint",
        "Let α, β, γ vary.",
        "42",
        "Done.\n\n* * *\n\nNext.",
    ],
)
def test_names_jargon_and_symbols_are_supported(text):
    assert find_unsupported_sentences(text, load_bundled_lexicon()) == []


def test_only_the_sentences_argument_is_checked():
    text = "Le chat est sur la table. We met at noon. Il treno parte alle otto."
    spans = find_unsupported_sentences(text, load_bundled_lexicon(), list(split_sentences(text))[1:])
    assert [span.text for span in spans] == ["Il treno parte alle otto."]
