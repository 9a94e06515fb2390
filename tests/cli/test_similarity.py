import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import edusim
from edusim.cli.app import command_group

A, B = "She left because it rained.", "As it rained, she left."


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.txt").write_text(A)
    Path("notes").write_text(B)


def run_command(*arguments):
    return CliRunner().invoke(command_group, ["similarity", *arguments], catch_exceptions=False)


def test_two_texts_print_a_line_for_each_metric():
    assert run_command(A, B).stdout == f"meteor  {edusim.similarity(A, B):.4f}\n"
    assert run_command("a b c d", "a b c x", "--metric", "TER", "--raw").stdout == "ter  25.0000\n"
    assert run_command("notes", "notes here", "--metric", "ter", "--level", "sentence").stdout == "ter  0.2500\n"
    assert run_command(A, A, "--metric", "bleu", "--metric", "ter").stdout == "bleu  1.0000\nter   1.0000\n"


def test_two_texts_are_written_as_a_table_row():
    assert run_command(A, B, "--output", "out.jsonl").stdout == ""
    assert json.loads(Path("out.jsonl").read_text()) == {"text_a": A, "text_b": B, "meteor": edusim.similarity(A, B)}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a.txt", "notes"], "a.txt is a file path"),
        (["missing.txt", "a.txt"], "a.txt is a file path"),
        (["-", "out.tsv"], "- is a file path"),
        (["missing.tsv"], "missing.tsv: no such file"),
        ([A], "Pass a table of pairs, or two texts"),
        ([A, ""], "the second text is empty"),
        ([A, B, "--no-header"], "are for tables"),
    ],
)
def test_invalid_arguments_exit_with_status_2(arguments, message):
    result = run_command(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
