import unicodedata

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from edusim.text.normalization import are_equal_texts, compute_equality_key, normalize_text, normalize_with_offsets
from edusim.text.sentences import mask_list_markers
from edusim.text.tokenizer import find_cluster_interiors, tokenize_words
from edusim.types import make_span

FRAGMENTS = [*"ae1 .-\n—–`\xad\u0301\u200d\ufe0f\u20e3\u0600🇩🇪👩🏽©ﬁ⁵é한\u1100\u1161क्षिกำ", "n't", "-\n"]
TEXTS = st.lists(st.sampled_from(FRAGMENTS) | st.characters(), max_size=20).map("".join)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("The café is ﬁne.", "The cafe\u0301 is fine."),
        ("An inter\xadnational inter\xad\nview.", "An international interview."),
        ("Pages 5–10 are well‑known.", "Pages 5-10 are well-known."),
        ("He left—fast.", "He left – fast."),
        ("He left--fast.", "He left—fast."),
        ("It is −5.", "It is -5."),
        ("An inter-\r\n  national team.", "An international team."),
        ("A well-\nknown Kuber-\nnetes bug.", "A well-known Kubernetes bug."),
        ("Re-\ncover the sofa.", "Re-cover the sofa."),
        ("Re-\ncover the sofa.", "Recover the sofa."),
        ("Both pre-\nand post-war.", "Both pre- and post-war."),
        ("It has 2.50M users and is 1.50x faster.", "It has 2.5M users and is 1.5x faster."),
        ("Size 1.50×2.00 m, ratio 0.50:1", "Size 1.5×2 m, ratio 0.5:1"),
        ("Add .5 mg.", "Add 0.50 mg."),
        ("The ratio is 0.50.", "The ratio is 0.5."),
        ("Add 0.50 to 2.50 kg for $3.10 or $4.00.", "Add 0.5 to 2.5 kg for $3.1 or $4."),
    ],
)
def test_typographic_variants_are_equal(a, b):
    assert are_equal_texts(a, b) and are_equal_texts(b, a)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("The version is 3.10.", "The version is 3.1."),
        ("Python 3.10 is out.", "Python 3.1 is out."),
        ("Use 3.10b or `1.50x`.", "Use 3.1b or `1.50x`."),
        ("Pass `1.50x`.", "Pass `1.5x`."),
        ("Add .5 mg.", "Add 5 mg."),
        ("Use numpy 1.20.", "Use numpy 1.2."),
        ("See section 0.20.", "See section 0.2."),
        ("Ping 10.0.0.10.", "Ping 10.0.0.1."),
        ("Re-cover the sofa.", "Recover the sofa."),
        ("It is 10⁵.", "It is 105."),
        ("Run `git checkout -- x`.", "Run `git checkout - x`."),
        ("Use --force.", "Use -force."),
        ("Take x - 5.", "Take x -5."),
        ("Pages 10-\n20.", "Pages 1020."),
    ],
)
def test_semantic_variants_are_not_equal(a, b):
    assert not are_equal_texts(a, b)


@given(TEXTS, st.sampled_from(["NFC", "NFD"]))
def test_canonically_equivalent_texts_are_equal(text, normal_form):
    assert are_equal_texts(f"A {text}", f"A {unicodedata.normalize(normal_form, text)}")


@given(*[st.lists(st.sampled_from([*"ab-.0 `\n", "--", "1.50"]), max_size=8).map("".join)] * 2)
def test_equality_key_preserves_the_letters_of_ascii_text(text, counterpart):
    assert list(filter(str.isalpha, compute_equality_key(text, counterpart))) == list(filter(str.isalpha, text))


@given(TEXTS, TEXTS)
def test_offsets_map_each_normalized_character_into_the_source(text, counterpart):
    normalized = normalize_with_offsets(text, counterpart)
    assert normalized.text == normalize_text(text, counterpart)
    spans = [normalized.to_source_span(make_span(normalized.text, i, i + 1)) for i in range(len(normalized.text))]
    assert all(span.text for span in spans)
    assert [span.start for span in spans] == sorted(span.start for span in spans)


@given(TEXTS)
def test_words_are_whole_grapheme_clusters(text):
    boundaries = {0, *(cluster.end() for cluster in regex.finditer(r"\X", text))}
    assert all({word.start, word.end} <= boundaries for word in tokenize_words(text))
    assert find_cluster_interiors(text).isdisjoint(boundaries)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1. Open it.\n2. Pour it.", "   Open it.\n   Pour it."),
        ("7) Open it.\n\n8) Pour it.", "   Open it.\n\n   Pour it."),
        ("1. Open it. 2. Pour it.", "   Open it.    Pour it."),
        ("1. Open it.\n\n3. Pour it.", "   Open it.\n\n   Pour it."),
        ("• Open it.", "  Open it."),
        ("18. That is the age limit.", None),
        ("How many came? 12. That is all.", None),
        ("- 5 degrees", None),
    ],
)
def test_only_list_markers_are_masked(text, expected):
    assert mask_list_markers(text) == (expected or text)


def test_long_flag_sequence_is_tokenized_into_flags():
    assert [word.text for word in tokenize_words("🇩🇪" * 20_000)] == ["🇩🇪"] * 20_000
