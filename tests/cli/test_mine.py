import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from edusim.cli.app import command_group
from edusim.io.tables.writer import write_rows
from edusim.io.text_lists import TextListOptions, read_list_file
from tests.duplicates.test_mine import TEXTS

TABLE = (
    "Zoë, 3 May\r\nKey;Team;Question;Sum\r\n007;x;How do I reset my password?;=1+1\r\n"
    '008;y;"How can I\r\nreset my password?";2\r\n'
    '009;x;;3\r\n010;x;How can I reset my password?;4\r\n011;x;"Where; exactly?";-5\r\n'
)


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_command(command_line, stdin=None):
    return CliRunner().invoke(command_group, command_line.split(), input=stdin)


def parse_ids(result, delimiter="\t"):
    return [line.split(delimiter)[:2] for line in result.stdout.splitlines()]


def test_mine_reports_line_numbers():
    assert parse_ids(run_command("mine -", "\n".join(TEXTS))) == [["id_a", "id_b"], ["1", "6"], ["2", "4"], ["2", "7"]]
    groups = parse_ids(run_command("mine - --groups", "\n".join(TEXTS)))
    assert groups[1:] == [["1", "1"], ["1", "6"], ["2", "2"], ["2", "4"], ["2", "7"]]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8-sig", "utf-16"])
def test_deduplicated_file_preserves_the_remaining_bytes(encoding):
    Path("q.csv").write_bytes(TABLE.encode(encoding))
    result = run_command("mine q.csv --column question --id KEY --within team --deduplicated out.csv")
    assert parse_ids(result, ";") == [["id_kept", "id_removed"], ["007", "010"]]
    assert Path("out.csv").read_bytes() == TABLE.replace("010;x;How can I reset my password?;4\r\n", "").encode(
        encoding
    )


def test_against_detects_leaked_rows():
    Path("test.csv").write_text(f"text\nWell, no.\n{TEXTS[0]}\n")
    Path("train.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in TEXTS[1:]))
    assert parse_ids(run_command("mine test.csv --against train.jsonl --deduplicated clean.csv"))[1:] == [["3", "5"]]
    assert Path("clean.csv").read_text() == "text\nWell, no.\n"


@pytest.mark.parametrize("name", ["text", "Ticket"])
def test_side_note_is_not_a_header_and_macro_workbook_is_deduplicated(name):
    rows = [[name], ["It rains."], ["Sell the car."], ["Lost password", "see Ann"], ["It rains."]]
    write_rows([], rows, ".xlsx", "a.xlsm")
    assert "extension .xlsx" in run_command("mine a.xlsm --column 1 --header --deduplicated c.xlsm").stderr
    run_command("mine a.xlsm --column 1 --header --deduplicated c.xlsx")
    assert read_list_file("c.xlsx", TextListOptions(name)).texts == ["It rains.", "Sell the car.", "Lost password"]


def test_deduplicated_stdin_requires_the_extension_of_its_format():
    write_rows(["text"], [["It rains."], ["It rains."]], ".parquet", "a.parquet")
    assert "extension .parquet" in run_command("mine - --deduplicated c.csv", Path("a.parquet").read_bytes()).stderr
    assert not Path("c.csv").exists()
    run_command("mine - --deduplicated c.pq", Path("a.parquet").read_bytes())
    assert read_list_file("c.pq", TextListOptions()).texts == ["It rains."]


@pytest.mark.parametrize(
    ("size", "message"), [(40_000, "a workbook cell is limited to"), (1_000_001, "the text is over the limit")]
)
def test_oversized_text_is_reported_before_any_output_is_written(size, message):
    Path("a.txt").write_text("It rains.")
    Path("b.txt").write_text("It rains.\n\n" + "a" * size)
    assert (
        f"b.txt, line 3: {message}" in run_command("mine a.txt --against b.txt --deduplicated c.txt -o c.xlsx").stderr
    )
    assert not list(Path().glob("c.*"))


@pytest.mark.parametrize(
    ("command_line", "message"),
    [
        ("mine a.txt -o a.txt", "is an input"),
        ("mine a.txt --deduplicated a.csv", "extension .tsv or .txt"),
        ("mine a.txt --deduplicated c.txt -o c.txt", "another output"),
        ("predict a.txt -o a.txt", "is an input"),
        ("predict a_s1.txt -o a_s2.txt", "is an input"),
    ],
)
def test_invalid_command_fails_without_changing_its_input(command_line, message):
    Path("a_s1.txt").touch()
    Path("a_s2.txt").touch()
    Path("a.txt").write_text("It rains.")
    result = run_command(command_line)
    assert (result.exit_code, message in result.stderr, Path("a.txt").read_bytes()) == (2, True, b"It rains.")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("a.txt", "5 of 6 rows are in 3 matching pairs."),
        ("b.txt", "0 of 1 row are in 0 matching pairs."),
        ("a.txt --groups", "3 of 6 rows are duplicates, in 2 groups."),
        ("a.txt --deduplicated c.txt", "3 of 6 rows are duplicates, in 2 groups. Removed 3 and kept 3 in c.txt."),
        ("b.txt --against a.txt", "1 of 1 row is in the other file."),
        (
            "a.txt --against b.txt --deduplicated c.txt",
            "3 of 6 rows are in the other file. Removed 3 and kept 3 in c.txt.",
        ),
    ],
)
def test_summary_is_the_last_line_of_standard_error(arguments, expected):
    Path("a.txt").write_text("It rains.\nSell the car.\nIt rains.\n\nIt rains.\nSell the car.\nWho are you?\n")
    Path("b.txt").write_text("It rains.\n")
    result = run_command(f"mine {arguments}")
    assert result.stderr.splitlines()[-1] == expected
    assert expected not in result.stdout


@pytest.mark.parametrize("options", ["--column note --id key", "--column 2 --id 1 --header"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "Yes, it rains.\nWho are you?\n"),
        ("a.txt", "Yes, it rains.\nWell, who are you?\n"),
        ("a.md", "Yes, it rains.\n\n- Who are you?\n"),
        ("a.json", '["Yes, it rains.", "Who are you?"]'),
        ("-", "Yes, it rains.\nOne, two, three.\n"),
    ],
)
def test_against_takes_a_plain_list_and_a_table_in_either_order(name, content, options):
    Path(name).write_text(content)
    Path("b.tsv").write_text("key\tnote\nk1\tSell the car.\nk2\tYes, it rains.\n")
    assert parse_ids(run_command(f"mine {name} --against b.tsv {options}", content))[1:] == [["1", "k2"]]
    assert parse_ids(run_command(f"mine b.tsv --against {name} {options}", content))[1:] == [["k2", "1"]]


@pytest.mark.parametrize(
    ("content", "options", "expected_id"),
    [
        ("key,note\nj1,It rains.\n", "--column note --id key", "j1"),
        ("key, note\nj1, It rains.\n", "--column note --id key", "j1"),
        ("7, It rains.\n", "--column 2 --id 1 --no-header", "7"),
        ("note\nIt rains.\n", "--column note --id 1", "It rains."),
        ("j1\tIt rains.\n", "--column 2 --id 1 --no-header", "j1"),
        ("j1,It rains.\nj2,Go home.\n", "--column 2 --id 1 --no-header", "j1"),
    ],
)
def test_against_applies_the_options_to_a_table_that_is_saved_as_txt(content, options, expected_id):
    Path("a.txt").write_text(content)
    Path("b.tsv").write_text("key\tnote\nk1\tIt rains.\n")
    assert parse_ids(run_command(f"mine b.tsv --against a.txt {options}"))[1:] == [["k1", expected_id]]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("It rains.\n", "--within key", "a.txt: this file is not a table"),
        ("id,note\n1,It rains.\n", "--id key", 'a.txt: there is no column "key"'),
    ],
)
def test_against_reports_a_missing_column(content, options, message):
    Path("a.txt").write_text(content)
    Path("b.tsv").write_text("key\tnote\nk1\tIt rains.\n")
    assert message in run_command(f"mine b.tsv --against a.txt --column note {options}").stderr
