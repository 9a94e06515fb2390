import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edusim.text.document import AnnotatedDocument
from edusim.text.sentences import MAX_SENTENCE_WORDS, split_sentences
from edusim.text.tokenizer import is_latin, tokenize_words


def split_into_strings(text):
    return [text[words[0].start : words[-1].end] for words in split_sentences(text)]


@pytest.mark.parametrize(
    "tokenized",
    [
        "I ca|n't say it|'s Dr. Lee|’s|.",
        "It costs $|1,200.50|, e.g. at 10:30|.",
        "See https://example.org/a?b=c|, or write to a.b@example.org|.",
        "f(x) is in section 8(a)(2) (|below|)",
        "a well|-|known co-author can|not wait|...",
        "[|the notes|](docs/notes.md) are **|new|**",
        "cafe\u0301 👩🏽\u200d🚒|!",
    ],
)
def test_tokenization_follows_treebank_conventions(tokenized):
    assert [word.text for word in tokenize_words(tokenized.replace("|", ""))] == tokenized.replace("|", " ").split()


@given(st.text(st.characters() | st.sampled_from(" \n.\"'-#[]1A")))
def test_sentences_partition_non_whitespace_characters(text):
    words = [word for sentence in split_sentences(text) for word in sentence]
    assert all(word.text == text[word.start : word.end] for word in words)
    assert "".join("".join(word.text for word in words).split()) == "".join(text.split())


@pytest.mark.parametrize(
    "expected",
    [
        ["Dr. Lee met J. K. Smith of Acme Inc. in the U.S. on Monday.", "They talked."],
        ["She lives in the U.S.", "He does not."],
        ['"Stop!" she said.', '"Why?"', "Nobody knew."],
        ["(It had rained.)", "We stayed in."],
        ["It weighs 2.5 kg, cf. Fig. 3.", "That is a lot."],
        ["It opened in 1962.[4]", "It closed in 1990. [5]", "Few noticed."],
        ["We won! 🎉", "It was **close.**", "Very close."],
        ["1. Boil the water.", "Then wait."],
        ['" It is late . "', 'He said " go " .', '" No . "'],
        ["it rained.", "we stayed in."],
        ["mr. smith went to dr. jones.", "he was ill."],
        ["MR. SMITH LEFT.", "HE WAS ILL."],
        ["I. M. Pei met J. I. Packer.", "So did I.", "We left."],
        ["Kiwis are rich in vitamin C.", "Doctors recommend them."],
        ["We chose Plan B.", "Management agreed."],
        ["It is written in C.", "Programmers like it."],
        ["Drive from A to B.", "Tolls apply.", "Heat it to 90 °C.", "Stir well."],
        ["John F. Kennedy met the author J. Smith and Michael J. Fox.", "It was shot by J. Banks."],
        ["See Fig. S1, Eq. (3) and Sect. 2.", "He said no.", "I left."],
        ["It rained.¹", "It snowed.12", "We won. ⭐", "Great! :)", "Bye."],
    ],
)
def test_sentences_split_only_at_terminal_punctuation(expected):
    assert split_into_strings(" ".join(expected)) == expected


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "expected",
    [
        ["# A heading", "Text without a stop"],
        ["A heading\n=========", "Text"],
        ["Shopping", "- milk and\n  eggs", "- bread"],
        ["Do this:", "1. wash it", "2. dry it"],
        ["The tenant shall", "(a) pay the rent; and", "(b) keep the peace"],
        ["```", "x = 1", "y = 2", "```", "Text goes\non"],
        ["Results", "The samples were dried."],
        ["She read\nThe Times with great care"],
        ["a. first thing", "b. second thing"],
        ["I. Methods", "II. Results"],
        ["●First", "● Second"],
        ["Title\n~~~~~", "She left the\nhouse"],
        ["```", "She left the\nhouse"],
        ["You must (a) sign it and\n(b) send it before we\n(c) check it"],
        ["| a | b |", "| 1 | 2 |"],
        ["> A quotation that\n> goes on"],
        ["It was\n- or so I think - a success"],
    ],
)
def test_sentences_split_at_block_boundaries(expected, line_end):
    expected = [sentence.replace("\n", line_end) for sentence in expected]
    assert split_into_strings(line_end.join(expected)) == expected


def test_sentences_split_at_blank_lines():
    assert split_into_strings("A title\n \nSome text\u2029More") == ["A title", "Some text", "More"]


@given(st.integers(12, 80))
def test_sentences_are_invariant_to_line_wrapping(width):
    text = 'Dr. Lee was born in 1990. She said - twice - that 12 of them had left. "Why?" he asked. Nobody knew.'
    wrapped = textwrap.fill(text, width, break_long_words=False)
    assert [" ".join(sentence.split()) for sentence in split_into_strings(wrapped)] == split_into_strings(text)


def test_sentence_is_split_at_max_length():
    assert list(map(len, split_sentences("go " * (MAX_SENTENCE_WORDS + 5)))) == [MAX_SENTENCE_WORDS, 5]


def test_from_lines_makes_one_sentence_per_line():
    document = AnnotatedDocument.from_lines("One. Two\r\n\n  three\nfour")
    assert [[word.text for word in words] for words in document.iter_sentences()] == [
        ["One", ".", "Two"],
        ["three"],
        ["four"],
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [("Žižek’s café, α = 1", True), ("12 €", True), ("Привет, Bob", False), ("你好", False), ("👍 !", False)],
)
def test_is_latin_uses_majority_script(text, expected):
    assert is_latin(text) is expected
