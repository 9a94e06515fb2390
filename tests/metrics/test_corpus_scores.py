import random

import numpy as np
import pandas as pd
import pytest
import sacrebleu
from hypothesis import example, given
from hypothesis import strategies as st
from nltk.translate.nist_score import corpus_nist, sentence_nist

from edusim.errors import InputError
from edusim.metrics import METRICS, corpus_score, get_metric, score, scoring

WORDS = [*"the The cat a b (a) 3.5 1, it's «é» €5 İ &amp; &AMP; - .".split(), "\xa0"]
texts = st.lists(st.sampled_from(WORDS), max_size=9).map(" ".join)
# Each is a metric's name and options, and the same metric in sacrebleu.
CONFIGURATIONS = [
    *(
        ("bleu", options, sacrebleu.BLEU, options)
        for options in [
            {},
            {"lowercase": True},
            *({"tokenize": name} for name in ("intl", "char", "none")),
            *({"smooth_method": name} for name in ("floor", "add-k", "none")),
            {"smooth_method": "floor", "smooth_value": 0.01},
            {"smooth_method": "add-k", "smooth_value": 2},
        ]
    ),
    ("chrf", {}, sacrebleu.CHRF, {}),
    ("chrF++", {"lowercase": True}, sacrebleu.CHRF, {"word_order": 2, "lowercase": True}),
    ("chrf", {"char_order": 3, "word_order": 1}, sacrebleu.CHRF, {"char_order": 3, "word_order": 1}),
    ("TER", {}, sacrebleu.TER, {}),
    ("ter", {"lowercase": False}, sacrebleu.TER, {"case_sensitive": True}),
]
HYPOTHESES = ["The ferry left at seven.", "", "It was raining, so we stayed.", "Yes"]
REFERENCES = [
    ["The ferry departed at seven.", "No.", "We stayed because it rained.", ""],
    ["At seven the boat left.", "", "It was raining and we stayed in.", "Yes"],
]


@st.composite
def generate_corpora(draw):
    """Draw hypotheses and reference lists. References after the first list can be None."""
    row_count = draw(st.integers(1, 4))
    hypotheses, references = (draw(st.lists(texts, min_size=row_count, max_size=row_count)) for _ in range(2))
    extra_lists = draw(st.lists(st.lists(texts | st.none(), min_size=row_count, max_size=row_count), max_size=2))
    return hypotheses, [references, *extra_lists]


def transpose_references(reference_lists):
    return [[text for text in row if text is not None] for row in zip(*reference_lists, strict=True)]


def split_13a(texts):
    tokenize = sacrebleu.BLEU().tokenizer
    return [tokenize(text).split() for text in texts]


@pytest.mark.parametrize(("name", "options", "oracle_class", "oracle_options"), CONFIGURATIONS)
@given(generate_corpora())
@example((HYPOTHESES, REFERENCES))
def test_both_levels_and_signature_match_sacrebleu(name, options, oracle_class, oracle_options, corpus):
    hypotheses, reference_lists = corpus
    result, oracle = corpus_score(name, *corpus, **options), oracle_class(**oracle_options)
    assert result.score == pytest.approx(oracle.corpus_score(*corpus).score, abs=1e-9)
    assert result.signature.split("|version:")[0] == str(oracle.get_signature()).split("|version:")[0]

    oracle.effective_order = True
    segments = zip(hypotheses, transpose_references(reference_lists), strict=True)
    expected = [oracle.sentence_score(*segment).score for segment in segments]
    assert score(name, *corpus, **options) == pytest.approx(expected, abs=1e-9)
    assert result.sentence_scores == pytest.approx(expected, abs=1e-9)


def test_chrf_beta_matches_sacrebleu_and_is_in_signature():
    result = corpus_score("chrf", HYPOTHESES, REFERENCES, beta=1)
    assert result.score == pytest.approx(sacrebleu.corpus_chrf(HYPOTHESES, REFERENCES, beta=1).score)
    assert "|beta:1|" in result.signature


@pytest.mark.parametrize(("name", "stride"), [("bleu", 1), ("chrf", 1), ("ter", 20)])
def test_corpus_score_on_pan_matches_sacrebleu(pan, name, stride):
    hypotheses, references = (side[::stride] for side in pan)
    reference_lists = [references, [text.rpartition(",")[0] for text in hypotheses]]
    expected = getattr(sacrebleu, f"corpus_{name}")(hypotheses, reference_lists).score
    assert corpus_score(name, hypotheses, reference_lists).score == pytest.approx(expected, abs=1e-9)


@given(st.integers(1, 6), st.integers(1, 3), st.sampled_from(["abc", "abcdefgh"]), st.integers())
def test_nist_at_both_levels_matches_nltk(row_count, list_count, vocabulary, seed):
    rng = random.Random(seed)
    hypotheses, *reference_lists = (
        [" ".join(rng.choices(vocabulary, k=rng.randint(min_length, 14))) for _ in range(row_count)]
        for min_length in [5, *[1] * list_count]
    )
    arguments = list(map(split_13a, transpose_references(reference_lists))), split_13a(hypotheses)
    assert corpus_score("nist", hypotheses, reference_lists).score == pytest.approx(corpus_nist(*arguments), abs=1e-9)
    expected = list(map(sentence_nist, *arguments, strict=True))
    assert score("nist", hypotheses, reference_lists) == pytest.approx(expected, abs=1e-9)


def test_corpus_nist_with_empty_segments_matches_nltk():
    expected = corpus_nist(list(map(split_13a, transpose_references(REFERENCES))), split_13a(HYPOTHESES))
    assert corpus_score("nist", HYPOTHESES, REFERENCES).score == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("name", ["meteor", "badger", "maxsim", "sepia", "cmeteor"])
def test_other_metrics_average_the_score_against_the_best_reference(name):
    result = corpus_score(name, HYPOTHESES, REFERENCES)
    expected = np.max([score(name, HYPOTHESES, references) for references in REFERENCES], axis=0)
    assert (result.sentence_scores.tolist(), result.score) == (expected.tolist(), pytest.approx(expected.mean()))
    assert "|agg:mean|" in result.signature


def test_corpus_terp_divides_total_cost_by_total_reference_length():
    result = corpus_score("terp", ["she left today", "he died"], ["she left", "he passed away"])
    assert result.score == pytest.approx(100 * 0.2589 / 5)


@pytest.mark.parametrize("name", METRICS)
def test_repeated_reference_list_changes_no_score(name):
    single, repeated = (corpus_score(name, HYPOTHESES, REFERENCES[:1] * count) for count in (1, 2))
    assert single.score == pytest.approx(repeated.score)
    assert score(name, HYPOTHESES, REFERENCES[:1] * 2) == pytest.approx(score(name, HYPOTHESES, REFERENCES[0]))
    assert score(name, [], [[], []]).shape == (0,)


@pytest.mark.parametrize("name", ["bleu", "chrf++", "ter", "nist", "meteor"])
def test_corpus_score_is_independent_of_batches_and_threads(name, monkeypatch):
    hypotheses = [f"She left at {i} because it rained" * (i % 4) for i in range(90)]
    reference_lists = [[f"She went at {i % 7} as it rained" for i in range(90)], [None, "She left at 1", "it"] * 30]
    monkeypatch.setenv("EDUSIM_THREADS", "1")
    expected = corpus_score(name, hypotheses, reference_lists)
    monkeypatch.setenv("EDUSIM_THREADS", "2")
    monkeypatch.setattr(scoring, "_BATCH_SIZE", 7)
    actual = corpus_score(name, hypotheses, reference_lists)
    assert (actual.score, actual.sentence_scores.tolist()) == (expected.score, expected.sentence_scores.tolist())


@pytest.mark.parametrize("convert", [tuple, iter, np.array, pd.Series])
def test_sequences_of_any_type_are_accepted(convert):
    result = corpus_score("bleu", convert(HYPOTHESES), map(convert, REFERENCES))
    assert result.to_dict() == corpus_score("bleu", HYPOTHESES, REFERENCES).to_dict()
    result = corpus_score("bleu", HYPOTHESES, convert(REFERENCES[0]))
    assert result.to_dict() == corpus_score("bleu", HYPOTHESES, REFERENCES[:1]).to_dict()


def test_options_do_not_modify_the_registered_metric():
    assert score("BLEU", ["YES"], ["yes"], lowercase=True).tolist() == [100]
    assert score("bleu", ["YES"], ["yes"]).tolist() == [0]
    assert get_metric("ChrF") is METRICS["chrf"]


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (("bleu", [], [[]]), {}, "hypotheses is empty"),
        (("bleu", ["a"], []), {}, "hypotheses has 1 and reference_lists has 0"),
        (("bleu", ["a", "b"], [["a", "b"], ["a"]]), {}, r"reference_lists\[1\] has 1 items, but hypotheses has 2"),
        (("bleu", ["a", "b"], [["a"], ["b"]]), {}, "transpose"),
        (("bleu", ["a", "b"], [["a", None]]), {}, r"Every reference of hypotheses\[1\] is None"),
        (("bleu", ["a"], [["a"], "b"]), {}, r"reference_lists\[1\] must be a list"),
        (("bleu", ["a"], [[3]]), {}, r"reference_lists\[0\]\[0\] is int"),
        (("bleu", ["a"], "a"), {}, "reference_lists must be a list"),
        (("bleu", ["a"], ["a"]), {"tokenize": "zh"}, "tokenize of bleu cannot be 'zh'. Use one of '13a'"),
        (("bleu", ["a"], ["a"]), {"smooth_value": 1}, "smooth_value applies only"),
        (("bleu", ["a"], ["a"]), {"smooth_method": "floor", "smooth_value": float("nan")}, "non-negative number"),
        (("chrf", ["a"], ["a"]), {"char_order": 70}, "integer from 1 to 20"),
        (("ter", ["a"], ["a"]), {"beta": 1}, "ter has no option 'beta'. Its options are: lowercase, tokenize"),
        (("sepia", ["a"], ["a"]), {"lowercase": False}, "It has no options"),
    ],
)
def test_invalid_argument_is_named_in_error(arguments, options, message):
    with pytest.raises(InputError, match=message):
        corpus_score(*arguments, **options)
