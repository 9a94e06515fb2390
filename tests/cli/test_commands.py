import json
import re
import subprocess
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import edusim
from edusim.cli.app import COMMANDS, command_group
from edusim.cli.options import RegistryChoice
from edusim.paraphrase.classifier import VOTING_RULES

PAIRS = Path(__file__).parents[2] / "data" / "pairs.tsv"
A, B = "She left because it rained.", "As it rained, she left."


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_command(*arguments, stdin=None):
    result = CliRunner().invoke(command_group, list(map(str, arguments)), stdin, catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def test_segment_reads_standard_input():
    assert run_command("segment", stdin=f"{A} Oh.") == "[She left] [because it rained.]\n[Oh.]\n"
    assert run_command("segment", "--lines", "--format", "edus", stdin="the old\nman") == "the old\nman\n"


def test_offsets_index_the_decoded_file():
    Path("a.txt").write_bytes(f"\ufeffCafé\r\n\r\n{A}".encode())
    Path("empty.txt").touch()
    run_command("segment", "empty.txt", "a.txt", "-o", "out.jsonl")
    empty, edus = map(json.loads, Path("out.jsonl").read_text("utf-8").splitlines())
    assert (empty, edus[1]) == ([], {"text": "She left", "start": 8, "end": 16, "sentence": 1})


def test_similarity_adds_a_column_for_each_metric():
    table = f"text_a,text_b\n{A},{A}\n"
    assert run_command("similarity", "-", "--metric", "TER", "--metric", "bleu", stdin=table).endswith(
        f"ter,bleu\n{A},{A},1.0,1.0\n"
    )
    assert run_command("similarity", "-", "--metric", "ter", "--raw", stdin=table).endswith(",0.0\n")


def test_compare_prints_the_attributes_as_json():
    result = json.loads(run_command("compare", A, B, "--json"))
    assert list(result) == "probability is_paraphrase relation alignment differences scores question a b".split()
    assert result["probability"] == edusim.compare(A, B).probability


def test_compare_prints_aligned_clauses_with_markup_escaped():
    output = run_command("compare", f"{A} [bold]x\x1b[2J", B, "--details")
    assert any(line.split() == ["1.00", "She", "left", "she", "left."] for line in output.splitlines())
    assert "[bold]" in output.replace(" ", "") and "\x1b" not in output


def test_check_exit_status_reflects_whether_files_have_the_same_meaning():
    lines = [f"Room {room_number} is open." for room_number in range(30)]
    Path("old.txt").write_text("\n".join([*lines, A]))
    Path("same.txt").write_text("\r\n".join([*lines, B]), "utf-16")
    Path("new.txt").write_text("\n".join([*lines, A.replace("because", "although")]))
    run_command("compare", "--files", "--check", "old.txt", "same.txt")
    result = CliRunner().invoke(command_group, "compare --files --check old.txt new.txt --html page.html --details")
    assert result.exit_code == 1 and "new.txt, line 31: She left although it rained." in result.stdout
    assert "identical clauses" in result.stdout
    assert "<mark>although</mark>" in Path("page.html").read_text("utf-8")
    run_command("compare", "--files", "old.txt", "new.txt")


@pytest.mark.parametrize("options", [[], ["--explain"]])
def test_empty_and_non_english_rows_have_no_probability_and_are_logged(options, caplog):
    table = f"text_a,text_b\n{A},\nDer Zug ist da.,Der Zug ist weg.\n{A},{A}\n"
    result = CliRunner().invoke(command_group, ["predict", "-", *options], table)
    assert [line.split(",")[2:4] for line in result.stdout.splitlines()[1:]] == [["", "0"], ["", "0"], ["1.0", "1"]]
    assert "1 of 3, the first at standard input, line 3" in caplog.text
    assert "1 of 3, the first at standard input, line 2" in caplog.text


def test_explain_writes_first_difference_to_tsv_and_all_to_json_lines():
    table = "text_a\ttext_b\nPay 5 euros for 2 days.\tPay 6 euros for 3 days.\n"
    assert run_command("predict", "-", "--explain", stdin=table).endswith(
        "\t0\tnumber: “5 euros” / “6 euros”\tcontradiction\n"
    )
    run_command("predict", "-", "--explain", "-o", "out.jsonl", stdin=table)
    differences = json.loads(Path("out.jsonl").read_text("utf-8"))["differences"]
    assert [difference["b"]["text"] for difference in differences] == ["6 euros", "3 days"]


def test_evaluate_applies_threshold_and_plots_curves():
    low, high = (
        json.loads(run_command("evaluate", PAIRS, "--json", "--threshold", threshold, "--curves", "c.png"))
        for threshold in (0.02, 0.98)
    )
    assert low["recall"] > high["recall"] and Path("c.png").read_bytes().startswith(b"\x89PNG")


def test_predict_overwrites_no_column():
    lines = run_command("predict", "-", stdin=f"text_a\ttext_b\tprobability\n{A}\t{A}\tcustom\n").splitlines()
    assert [line.split("\t")[2:] for line in lines] == [
        ["probability", "probability_2", "is_paraphrase"],
        ["custom", "1.0", "1"],
    ]


def test_evaluate_reports_question_and_training_overlap_of_trained_model():
    assert "Cross-validated accuracy" in run_command(
        "train-pi", PAIRS, "-o", "custom", "--classifier", "vote", "--question", "Same?"
    )
    report = json.loads(run_command("evaluate", PAIRS, "--model", "custom", "--baseline", "paper", "--json"))
    assert (report["question"], report["pairs"], report["trained_on"]) == ("Same?", 80, 80)
    assert report["accuracy"] > report["baseline"]["accuracy"]
    assert "trained on 0" in run_command("evaluate", PAIRS, "--baseline", "custom")


def test_a_trained_segmenter_is_used_and_evaluated():
    names = "Anna Ben Cara Dan Eve Finn Gus Hal Ida Joe".split()
    Path("corpus.edus").write_text(
        "".join(f"{name} waited\nin the {room}.\n" for name in names for room in ("hall", "car"))
    )
    assert "Trained on 20 sentences" in run_command("train-segmenter", "corpus.edus", "-o", "custom")
    assert (
        run_command("segment", "--model", "custom", stdin="Kim waited in the hall.") == "[Kim waited] [in the hall.]\n"
    )
    assert (
        json.loads(run_command("evaluate-segmenter", "corpus.edus", "--model", "custom", "--json"))["inside_sentences"][
            "f1"
        ]
        == 1
    )
    assert "precision 100.0%, recall 50.0%" in run_command("evaluate-segmenter", "corpus.edus")


def test_segmenter_trained_with_stanza_requires_stanza_at_inference(stanza_directory, monkeypatch):
    monkeypatch.setenv("STANZA_RESOURCES_DIR", str(stanza_directory))
    Path("corpus.edus").write_text("The hen left\nas it rained.\nThe fox chased the hen.\n" * 5)
    run_command("train-segmenter", "corpus.edus", "-o", "custom", "--parser", "stanza")
    report = json.loads(run_command("evaluate-segmenter", "corpus.edus", "--model", "custom", "--json"))
    assert (report["parser"], report["disrpt"]["f1"]) == ("stanza", 1)
    assert (
        run_command("segment", "--parser", "stanza", stdin="The hen left as it rained.")
        == "[The hen left] [as it rained.]\n"
    )
    monkeypatch.setenv("STANZA_RESOURCES_DIR", "nowhere")
    assert "stanza.download" in CliRunner().invoke(command_group, ["segment", "--model", "custom"], A).stderr


@pytest.mark.parametrize(
    ("arguments", "stdin", "message"),
    [
        (["segment", "missing.txt"], "", "missing.txt: No such file"),
        (["segment", "-o", "no/such/file"], A, "there is no directory"),
        (["segment", "thesis.txt", "-o", "./thesis.txt"], "", "is an input"),
        (["compare", A, ""], "", "the second text is empty"),
        (["compare", "thesis.txt", "thesis.txt"], "", "Add --files"),
        (["compare", "--check", "--files", "thesis.txt", "missing.txt"], "", "missing.txt: No such file"),
        (["compare", "--files", "-", "thesis.txt", "--html", "thesis.txt"], A, "is an input"),
        (["evaluate", PAIRS, "--curves", "curves.txt"], "", "not a supported image format"),
        (["train-pi", PAIRS, "-o", "custom", "--features", "paper", "--strict"], "", "needs the cross-encoder"),
        (["compare", A, B, "--model", "nope"], "", "no paraphrase model nope"),
        (["compare", A, B, "--model", "."], "", "not an edusim model"),
        (
            ["predict", "-", "--model", "paper"],
            f"text_a\ttext_b\n{'a ' * 5001}\tb\n",
            "line 2: the first text is over the limit",
        ),
        (["similarity", PAIRS, "--metric", "blue"], "", "no metric 'blue'"),
        (["similarity", PAIRS, "--raw", "--level", "edu"], "", "--raw scores whole texts"),
        (["train-pi", "-", "-o", "new"], "text_a,text_b,label\na b,c d,1\ne f,g h,1\n", "both classes"),
        (["train-pi", PAIRS, "-o", "."], "", "is not an edusim model"),
        (["evaluate", "-"], "text_a,text_b,label\na b,c d,maybe\n", 'line 2: label "maybe"'),
        (["evaluate-segmenter", "-", "--from", "tok"], "one two\n", "standard input, line 1"),
    ],
)
def test_invalid_input_prints_one_error_and_writes_no_file(arguments, stdin, message):
    Path("thesis.txt").write_text(B)
    result = CliRunner().invoke(command_group, list(map(str, arguments)), stdin, catch_exceptions=False)
    assert (result.exit_code, result.stdout, len(result.stderr.splitlines())) == (2, "", 1)
    assert message in result.stderr
    assert [path.name for path in Path().iterdir()] == ["thesis.txt"]


@pytest.mark.parametrize("name", COMMANDS)
def test_help_mentions_every_registry_choice(name):
    parameters = command_group.get_command(None, name).params
    choice_types = [parameter.type for parameter in parameters if isinstance(parameter.type, RegistryChoice)]
    help_words = set(re.findall(r"\w+", run_command(name, "--help")))
    assert {choice for choice_type in choice_types for choice in choice_type.choices} <= help_words


def test_registry_choice_accepts_a_new_registry_entry(monkeypatch):
    monkeypatch.setitem(VOTING_RULES, "median", VOTING_RULES["vote"])
    choice_type = RegistryChoice("edusim.paraphrase.classifier:VOTING_RULES")
    assert choice_type.convert("MEDIAN", None, None) == "median"
    with pytest.raises(click.BadParameter, match=r"'svm', .*'median'"):
        choice_type.convert("mean", None, None)


def test_help_lists_the_commands_without_loading_the_pipeline():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "edusim", "--help"], capture_output=True, text=True
    )
    assert "train-segmenter" in result.stdout
    assert "numpy" not in result.stderr


def test_segmentation_is_independent_of_batch_size(monkeypatch):
    for name, text in {"a.txt": A, "b.txt": "", "c.txt": B}.items():
        Path(name).write_text(text)
    arguments = ["segment", "a.txt", "b.txt", "-", "c.txt", "--format", "json"]
    expected = run_command(*arguments, stdin="Oh.")
    monkeypatch.setattr("edusim.cli.segment._BATCH_CHARACTER_COUNT", 1)
    assert (run_command(*arguments, stdin="Oh."), len(expected.splitlines())) == (expected, 4)
