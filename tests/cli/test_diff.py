"""`edusim diff` on files, directories and real git repositories."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from edusim.cli.app import command_group
from tests.io.documents.builders import create_pdf, draw_lines

ROOT = Path(__file__).parents[2]
OLD = "# Fares\n\nThe ferry leaves the harbour at seven. Tickets cost 40 euros.\n\nDogs stay on a lead at all times.\n"
CHANGED, REWORDED = OLD.replace("40", "45"), OLD.replace("harbour", "harbor")


def run_command(*arguments, **keywords):
    return CliRunner().invoke(command_group, arguments, catch_exceptions=False, **keywords)


def run_git(*arguments):
    return subprocess.run(["git", *arguments], check=True, capture_output=True, text=True).stdout


def write_files(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def commit_files(files):
    write_files(files)
    run_git("add", "--all")
    run_git("commit", "--message", "Edit")


def list_file_edits(*arguments):
    files = json.loads(run_command("diff", "--json", *arguments).stdout)["files"]
    return [(file["old_name"], file["new_name"], [edit["kind"] for edit in file["edits"]]) for file in files]


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def repository(monkeypatch):
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    run_git("init")
    run_git("config", "user.name", "Test")
    run_git("config", "user.email", "test@example.com")
    commit_files({"docs/fares.md": OLD, "main.py": "x = 1\n", "requirements.txt": "a\n"})


def test_a_change_is_printed_in_full_and_a_rewording_on_one_line():
    write_files({"a.md": OLD, "b.md": REWORDED.replace("40", "45")})
    result = run_command("diff", "a.md", "b.md")
    assert result.exit_code == 0
    assert result.stdout.splitlines() == [
        "━━ a.md → b.md",
        "",
        "reworded line 3  The ferry leaves the [-harbour-]{+harbor+} at seven.",
        "",
        "changed  line 3 · Fares",
        "  ! number: “40 euros” → “45 euros”",
        "  │ The ferry leaves the harbor at seven.",
        "  - Tickets cost [-40-] euros.",
        "  + Tickets cost {+45+} euros.",
        "",
        "1 changed, 1 reworded",
        "2 edits: 1 changes the meaning",
    ]
    assert "  - The ferry leaves the [-harbour-] at seven." in run_command("diff", "a.md", "b.md", "--all").stdout


def test_the_readme_shows_the_real_output(monkeypatch):
    monkeypatch.chdir(ROOT)
    command, output = re.search(
        r"```text\n\$ edusim (diff .*?)\n(.*?)```", Path("README.md").read_text("utf-8"), re.S
    ).groups()
    assert run_command(*command.split()).stdout == output


def test_color_replaces_the_brackets():
    write_files({"a.md": OLD, "b.md": CHANGED})
    output = run_command("diff", "a.md", "b.md", env={"FORCE_COLOR": "1", "NO_COLOR": None, "TERM": "xterm"}).stdout
    assert "\x1b[31mTickets cost " in output and "\x1b[32mTickets cost " in output and "[-" not in output


@pytest.mark.parametrize(("new", "status"), [(OLD, 0), (REWORDED, 0), (CHANGED, 1), ("", 1), (b"\0\1\0\2", 2)])
def test_check_exit_status(new, status):
    write_files({"a.md": OLD, "b.md": new})
    assert run_command("diff", "a.md", "b.md", "--check").exit_code == status


def test_an_unreadable_page_never_passes():
    write_files({"a.pdf": create_pdf(draw_lines("The job runs."), "xcorrupt")})
    result = run_command("diff", "a.pdf", "a.pdf", "--check")
    assert result.exit_code == 2 and "a.pdf: cannot read page 2" in result.stderr


def test_user_text_cannot_control_the_terminal_or_annotations():
    write_files({"a,b:.txt": "One.\n", "old.txt": "One.\n\n"})
    Path("a,b:.txt").write_text("One.\n\n[bold]100%\x1b[2J\n\n::error::x\n")
    output = run_command("diff", "old.txt", "a,b:.txt").stdout
    assert "  + [bold]100%\\u001b[2J\n" in output and "\n::" not in output
    assert run_command("diff", "old.txt", "a,b:.txt", "--format", "github", "--check").stdout.splitlines() == [
        "::error file=a%2Cb%3A.txt,line=3,endLine=5,title=added line 3::+ [bold]100%25\\u001b[2J ::error::x",
        "1 edit: 1 changes the meaning",
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [("a.md", "but got 1"), (". a.md", "a.md is not"), ("a.md b.md", "b.md"), ("a.md a.md --html a.md", "is an input")],
)
def test_invalid_paths_are_errors(arguments, message):
    write_files({"a.md": OLD})
    result = run_command("diff", *arguments.split())
    assert result.exit_code == 2 and message in result.stderr


def test_directories_have_added_deleted_and_unreadable_files():
    write_files({"a/same.md": OLD, "b/same.md": OLD, "a/x/f.md": OLD, "b/x/f.md": CHANGED, "a/gone.md": OLD})
    write_files({"b/new.txt": "Bicycles are free."})
    expected = [("a/gone.md", None, ["removed"]), (None, "b/new.txt", ["added"]), ("a/x/f.md", "b/x/f.md", ["changed"])]
    assert list_file_edits("a", "b") == expected
    write_files({"b/logo.png": b"\x89PNG\0\0\0\0"})
    result = run_command("diff", "a", "b", "--check")
    assert result.exit_code == 2 and "logo.png" in result.stderr and "3 edits" in result.stdout


def test_document_in_a_hidden_directory_is_compared():
    write_files({"a/.github/f.md": OLD, "b/.github/f.md": CHANGED, "b/.git/index": b"\0\0", "b/.DS_Store": b"\0\0"})
    assert list_file_edits("a", "b") == [("a/.github/f.md", "b/.github/f.md", ["changed"])]
    assert run_command("diff", "a", "b", "--check").exit_code == 1


def test_git_compares_the_prose_of_the_working_tree_and_of_a_range(repository, monkeypatch):
    write_files({"docs/fares.md": CHANGED, "main.py": "x = 2\n", "requirements.txt": "b\n"})
    expected = [("docs/fares.md", "docs/fares.md", ["changed"])]
    assert list_file_edits("--git") == expected
    commit_files({"-n é;$(x).md": "Bicycles are free."})
    assert list_file_edits("--git", "HEAD") == []
    assert list_file_edits("--git", "HEAD~..HEAD", "--", "-n é;$(x).md") == [(None, "-n é;$(x).md", ["added"])]
    monkeypatch.chdir("docs")
    assert list_file_edits("--git", "HEAD~", ".") == expected


def test_git_compares_a_named_file_without_an_extension(repository):
    commit_files({"TERMS": OLD})
    write_files({"TERMS": CHANGED, "main.py": "x = 2\n"})
    assert list_file_edits("--git", "HEAD", "TERMS", "main.py") == [("TERMS", "TERMS", ["changed"])]


def test_git_follows_a_rename_into_a_selected_path(repository):
    run_git("mv", "docs/fares.md", "prices.md")
    commit_files({"prices.md": OLD + "\nBicycles are free.\n"})
    assert list_file_edits("--git", "HEAD~..HEAD", "prices.md") == [("docs/fares.md", "prices.md", ["added"])]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--git missing", "bad revision 'missing'"),
        ("--git=--output=x", "--output"),
        ("--git HEAD dosc", "no such path"),
    ],
)
def test_a_bad_revision_or_path_is_an_error(repository, arguments, message):
    result = run_command("diff", "--check", *arguments.split())
    assert result.exit_code == 2 and message in result.stderr and not Path("x").exists()


def test_the_pre_commit_hook_checks_the_index(repository):
    arguments = re.search(r"entry: edusim (.*)", (ROOT / ".pre-commit-hooks.yaml").read_text())[1].split()
    write_files({"docs/fares.md": CHANGED})
    assert run_command(*arguments).exit_code == 0
    run_git("add", "--all")
    write_files({"docs/fares.md": OLD})
    assert run_command(*arguments).exit_code == 1


def test_git_runs_it_as_external_driver_and_as_difftool(repository, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    run_git("mv", "docs/fares.md", "prices.md")
    commit_files({"prices.md": OLD + "\nBicycles are free.\n", "-new.md": "Cars are not.", "main.py": "x = 2\n"})
    program = f"{shlex.quote(sys.executable)} -m edusim diff --"
    output = run_git("-c", f"diff.external={program}", "diff", "HEAD~")
    assert all(text in output for text in ("-new.md (added)", "main.py: skipped", "docs/fares.md → prices.md"))
    assert "+ Cars are not." in run_git("difftool", "--no-prompt", "--extcmd", program, "HEAD~", "--", "-new.md")


def test_compare_prints_differences_in_their_sentences_and_points_to_diff():
    output = run_command("compare", "It rains. The fee is 40 euros.", "It rains. The fee is 45 euros.").stdout
    assert "Relation: " in output and "  B: The fee is 45 euros.\n" in output and "meteor" not in output
    assert "meteor" in run_command("compare", "It rains.", "It snows.", "--details").stdout
    write_files({"a.md": OLD * 12, "b.md": OLD * 11 + CHANGED})
    assert "edusim diff a.md b.md" in run_command("compare", "--files", "a.md", "b.md").stdout
