import json
import pickle
import re
from dataclasses import replace
from pathlib import Path
from unittest import mock

import pytest

import edusim
from edusim import analysis
from edusim.features.cross_encoder import CrossEncoder
from edusim.paraphrase.decision import RULES
from tests.paraphrase.test_meaning import NEW, OLD

EDITED_PAIR = " ".join(OLD), " ".join([*OLD[:30], OLD[30].replace("ladder", "tractor"), *OLD[31:]])


def spy_on(owner, name):
    return mock.patch.object(owner, name, autospec=True, side_effect=getattr(owner, name))


def count_parsed_sentences(spy):
    return sum(len(call.args[1]) for call in spy.call_args_list)


def test_docs_list_the_rules_in_order():
    page = (Path(__file__).parents[2] / "docs" / "comparing.md").read_text("utf-8")
    section = page.partition("## How a pair is decided")[2].partition("\n## ")[0]
    assert re.findall(r"(?m)^\| `(\w+)` \| (\w+) \|", section) == [(rule.name, rule.scope) for rule in RULES]


def test_comparison_splits_and_encodes_each_text_once():
    with (
        spy_on(analysis, "split_sentences") as split,
        spy_on(CrossEncoder, "run_stage") as run,
        spy_on(edusim.Segmenter, "segment_sentences") as parse,
    ):
        edusim.compare("The soup was hot.", "The soup was cold.").to_dict()
    assert (split.call_count, run.call_count, count_parsed_sentences(parse)) == (2, 1, 2)


def test_identical_sentences_are_not_encoded_and_are_parsed_only_for_the_alignment():
    with spy_on(CrossEncoder, "run_stage") as run, spy_on(edusim.Segmenter, "segment_sentences") as parse:
        comparison = edusim.compare(*EDITED_PAIR)
        assert "tractor" in comparison.differences[0].b.text
        assert run.call_count == 1 and count_parsed_sentences(parse) <= 2
        assert len(comparison.alignment) >= len(OLD)
        assert count_parsed_sentences(parse) == len(OLD) + 1


def test_pickled_comparison_has_its_lazy_values_but_not_the_model():
    comparison = edusim.compare(OLD[1], NEW[1])
    content = pickle.dumps(comparison)
    assert pickle.loads(content).to_dict() == comparison.to_dict() and len(content) < 5000


def test_decision_constants_are_saved_with_the_model(tmp_path):
    model, pair = edusim.load("paper"), ("Cats sleep.", "Markets fell.")
    replace(model, settings=replace(model.settings, no_overlap_logit=-90.0)).save(tmp_path)
    assert json.loads(next(tmp_path.glob("model-*.json")).read_text())["no_overlap_logit"] == -90
    assert edusim.load(tmp_path).probabilities([pair]) < model.probabilities([pair]) / 10


@pytest.mark.parametrize(
    ("a", "b", "probability", "kinds"),
    [
        ("Он пришёл.", "Он ушёл.", 0, ["language"]),
        ("```\nif x:\n  go()\n```", "```\nif x:\ngo()\n```", 0, ["literal"]),
        ("It is  0.50 m.", "It is 0.5 m.", 1, []),
        ("Open the valve.", "Open the valve. Light the burner.", 0, ["clause"]),
        ("Open the valve. Light the burner.", "Light the burner. Open the valve.", 0, ["order"]),
        ("- Open the valve.\n- Wait.", "1. Open the valve.\n2. Wait.", 1, []),
        ("The fee is 40 euros.", "The fee is 41 euros.", 0, ["number"]),
    ],
)
def test_rules_decide_without_the_classifier(a, b, probability, kinds):
    comparison = edusim.compare(a, b)
    assert (comparison.probability, [difference.kind for difference in comparison.differences]) == (probability, kinds)


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("The fee is not waived.", "The fee is ~~not~~ waived.", False),
        ("The store opens at nine. The fee is waived.", "The store opens at nine. ~~The fee is waived.~~", False),
        ("It opens.\n\nThe fee is waived.", "It opens.\n\n<!-- The fee is waived. -->", False),
        ("The fee is waived.", "~~The fee is waived.~~", False),
        ("The fee is waived.", "<!-- The fee is waived. -->", False),
        ("<!-- opens a comment. The fee is 40 euros.", "<!-- opens a comment. The fee is 400 euros.", False),
        ("The fee is waived.", "    The fee is ~~not~~ waived.", True),
        ("The fee is waived.", "The fee is waived.\n\n<!-- TODO: check in 2025 -->", True),
        ("The fee is waived.", "The fee is waived.\n\n<!-- Проверить это завтра. -->", True),
        ("Run:\n\n```\nmake\n```", "Run:\n\n~~~\nmake\n~~~", True),
        ("|a|b|\n|-|-|\n|1|2|", "| a | b |\n|:--|--:|\n| 1 | **2** |", True),
    ],
)
def test_markdown_markup_in_strings_is_masked(a, b, expected):
    assert edusim.compare(a, b).is_paraphrase == expected
