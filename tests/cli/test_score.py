import json
from pathlib import Path

import pytest
import sacrebleu
from click.testing import CliRunner

from edusim.cli.app import command_group
from edusim.metrics import corpus_score, run_paired_bootstrap

LINES = {
    "system": ["The ferry left at seven.", "", "It was raining,\u2028so we stayed in the café."],
    "baseline": ["A boat went at seven.", "No", "We stayed."],
    "ref1": ["The ferry departed at seven.", "No.", "We stayed in the café because it rained."],
    "ref2": ["At seven the ferry left.", "", "It was raining and we stayed in."],
}
CORPUS = LINES["system"], [LINES["ref1"], LINES["ref2"]]


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, lines in LINES.items():
        Path(name).write_text("\n".join(lines) + "\n", "utf-8")


def run_score(arguments, stdin=None, exit_code=0):
    result = CliRunner().invoke(command_group, ["score", *arguments.split()], stdin, catch_exceptions=False)
    assert result.exit_code == exit_code, result.stderr
    return result.stderr if exit_code else result.stdout


def test_default_metrics_match_sacrebleu():
    header, *rows = map(str.split, run_score("system ref1 ref2").splitlines())
    assert header == ["metric", "score", "signature"]
    assert [row[:2] for row in rows] == [
        [name, f"{getattr(sacrebleu, f'corpus_{name}')(*CORPUS).score:.2f}"] for name in ("bleu", "chrf", "ter")
    ]
    assert all(row[2].startswith("nrefs:2|") for row in rows)


def test_each_option_applies_to_the_metrics_that_have_it():
    output = run_score("system ref1 ref2 -m BLEU -m chrF++ --lowercase --tokenize intl --smooth-method floor --json")
    assert json.loads(output) == [
        corpus_score("bleu", *CORPUS, lowercase=True, tokenize="intl", smooth_method="floor").to_dict(),
        corpus_score("chrf", *CORPUS, lowercase=True, word_order=2).to_dict(),
    ]


@pytest.mark.parametrize(
    ("separator", "ending", "encoding"),
    [("\r\n", "\r\n", "utf-8-sig"), ("\n", "", "utf-8"), ("\r", "\r", "utf-8"), ("\r\n", "", "utf-16")],
)
def test_line_ends_and_encoding_change_no_score(separator, ending, encoding):
    content = (separator.join(LINES["system"]) + ending).encode(encoding)
    assert run_score("- ref1 --json", stdin=content) == run_score("system ref1 --json")


def test_sentence_level_prints_a_row_for_each_line():
    expected = corpus_score("ter", *CORPUS).sentence_scores.tolist()
    assert run_score("system ref1 ref2 -m ter --sentence-level").split() == ["ter", *map("{:.4f}".format, expected)]
    lines = run_score("system ref1 ref2 -m ter --sentence-level --json").splitlines()
    assert [json.loads(line)["ter"] for line in lines] == expected


def test_baseline_runs_paired_bootstrap():
    arguments = "system ref1 ref2 -m chrf --baseline baseline --samples 40 --seed 0"
    expected = run_paired_bootstrap("chrf", CORPUS[0], LINES["baseline"], CORPUS[1], sample_count=40, seed=0)
    assert json.loads(run_score(f"{arguments} --json")) == [expected.to_dict()]
    assert f"{expected.difference:+.2f}" in run_score(arguments).split()


@pytest.mark.parametrize(
    ("arguments", "stdin", "message"),
    [
        ("system -", "a\nb\n", "standard input has 2 lines, but system has 3"),
        ("system ref1 --baseline -", "a\nb\nc\n\n", "standard input has 4 lines"),
        ("- empty", "", "standard input is empty"),
        ("- -", "a", "only once"),
        ("system missing", None, "missing: No such file"),
        ("system -", "a\n" + "a " * 10_001 + "\nb", "standard input, line 2 has 10,001 words"),
        ("system ref1 -m blue", None, "no metric 'blue'"),
        ("system ref1 -m ter --word-order 2", None, "--word-order does not apply to ter"),
        ("system ref1 --word-order -1", None, "integer from 0 to 20"),
        ("system ref1 --seed 0", None, "Add --baseline"),
        ("system ref1 --baseline baseline --sentence-level", None, "Omit either"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_invalid_input_exits_with_status_2_and_names_the_cause(arguments, stdin, message):
    Path("empty").touch()
    assert message in run_score(arguments, stdin, exit_code=2)
