import json
import subprocess
import sys

import openpyxl
import pytest
from click.testing import CliRunner

from edusim.cli.app import command_group
from tests.dialogue.conftest import TOY_SETTINGS, create_echo_dialogues


def run_dialogue_command(*arguments, stdin=None):
    return CliRunner().invoke(command_group, ["dialogue", *map(str, arguments)], input=stdin)


@pytest.fixture(scope="module")
def data_and_model_paths(tmp_path_factory):
    directory = tmp_path_factory.mktemp("chat")
    data, model = directory / "chat.txt", directory / "model"
    data.write_text("\n\n".join(map("\n".join, create_echo_dialogues(400))))
    options = ["--architecture", "SEQ2SEQ", "--turns", 3, "--validation", data]
    options += [f"--{name}={value}" for name, value in TOY_SETTINGS.items()]
    assert "Saved the model" in run_dialogue_command("train", data, "--output", model, *options).stdout
    return data, model


def test_evaluate_prints_the_perplexity(data_and_model_paths):
    data, model = data_and_model_paths
    report = json.loads(run_dialogue_command("evaluate", data, "--model", model, "--json").stdout)
    assert 1 < report["perplexity"] < 1.5
    assert (report["architecture"], report["replies"], report["unknown_share"]) == ("seq2seq", 1200, 0)
    assert f"{report['perplexity']:.2f}" in run_dialogue_command("evaluate", data, "--model", model).stdout


def test_reply_prints_one_reply_and_plots_attention(data_and_model_paths, tmp_path):
    result = run_dialogue_command(
        "reply",
        "I like red.",
        "Why?",
        "Yes.",
        "--model",
        data_and_model_paths[1],
        "--beam",
        3,
        "--plot",
        tmp_path / "a.svg",
    )
    assert result.stdout == "so it's red.\n"
    assert "<svg" in (tmp_path / "a.svg").read_text()


def test_interactive_context_persists_until_an_empty_line(data_and_model_paths):
    replies = run_dialogue_command(
        "reply", "--model", data_and_model_paths[1], stdin="I like red.\nYes.\n\nI like blue.\nYes."
    ).stdout
    assert replies.splitlines()[1::2] == ["so it's red.", "so it's blue."]


def test_markers_count_a_file_or_a_models_replies(data_and_model_paths):
    assert json.loads(run_dialogue_command("markers", "-", "--json", stdin="So, no.\n\nHe is here.\n").stdout) == {
        "utterances": 2,
        **dict.fromkeys(["deixis", "anaphora", "logical_consequence"], 0.5),
    }
    assert (
        "33.33% (true replies: 33.33%)"
        in run_dialogue_command("markers", data_and_model_paths[0], "--model", data_and_model_paths[1]).stdout
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [("train - -o model", "no dialogue has two turns"), ("evaluate - --model nowhere", "not an edusim model")],
)
def test_invalid_input_exits_with_status_2_and_a_message(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = run_dialogue_command(*arguments.split(), stdin="Hello.")
    assert (result.exit_code, message in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "expected_status", "expected_output"),
    [("train - -o model", 2, 'pip install ".[dialogue]"'), ("markers -", 0, "100.00%"), ("train -h", 0, "--turns")],
)
def test_only_model_commands_require_torch(arguments, expected_status, expected_output, tmp_path):
    script = "import sys; sys.modules['torch'] = None; from edusim.cli import main; main()"
    command = [sys.executable, "-c", script, "dialogue", *arguments.split()]
    result = subprocess.run(command, input="Here.\nThere.", capture_output=True, text=True, cwd=tmp_path)
    assert (result.returncode, expected_output in result.stdout + result.stderr) == (expected_status, True)


@pytest.mark.parametrize("data", ["a.xlsx", ""])
def test_sheet_option_selects_the_worksheet(tmp_path, data):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Read me"])
    sheet = workbook.create_sheet("Chats")
    for row in (["turn_1", "turn_2"], ["Is it here?", "No."]):
        sheet.append(row)
    workbook.save(tmp_path / "a.xlsx")
    assert "Choose one with --sheet" in run_dialogue_command("markers", tmp_path / data).stderr
    assert (
        json.loads(run_dialogue_command("markers", tmp_path / data, "--sheet", "chats", "--json").stdout)["utterances"]
        == 2
    )
