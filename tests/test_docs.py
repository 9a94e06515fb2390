"""Tests of the manual: its examples run, its links resolve, and it mentions every public function.

The code blocks of a page run in order, in a directory that contains the samples of data/. The info string
selects the check:

- `python`: the block is a doctest.
- `sh`: each edusim command must succeed.
- `console`: each edusim command must succeed and print the lines that follow it.
- `sh no-run`: the arguments of each edusim command must parse. It is for commands that need a corpus or a cluster.
"""

import doctest
import inspect
import re
import runpy
import shlex
import shutil
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import edusim
from edusim.cli.app import COMMANDS, command_group

ROOT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text("utf-8")
    for pattern in ("*.md", "docs/*.md", "data/README.md", "edusim/bundled/*/README.md")
    for path in sorted(ROOT.glob(pattern))
}
MANUAL = "\n".join(text for page, text in PAGES.items() if page == "README.md" or page.startswith("docs/"))
CODE_BLOCK = re.compile(r"(?ms)^```([^\n]*)\n(.*?)^```")
COMMAND_WITH_OUTPUT = re.compile(r"(?m)^(?:\$ )?edusim (.*)\n((?:(?!\$ |edusim ).*\n)*)")
DOCTEST_FLAGS = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS


def parse_arguments(command, arguments):
    context = command.make_context(command.name, list(arguments))
    if isinstance(command, click.Group):
        parse_arguments(command.get_command(context, arguments[0]), arguments[1:])


def run_shell_block(info_string, code):
    for command_line, expected_output in COMMAND_WITH_OUTPUT.findall(code.replace("\\\n", "")):
        arguments = shlex.split(command_line, comments=True)
        if info_string == "sh no-run":
            parse_arguments(command_group, arguments)
            continue
        result = CliRunner().invoke(command_group, arguments, catch_exceptions=False)
        assert result.exit_code == 0, f"{command_line}: {result.stderr}"
        if info_string == "console":
            assert doctest.OutputChecker().check_output(expected_output, result.stdout, DOCTEST_FLAGS), result.stdout


def mentions_name(text, name):
    """Return whether `text` has `edusim.NAME`, or a code span that is `NAME` or `NAME(...)`."""
    return re.search(rf"\bedusim\.{name}\b|`{name}[`(]", text) is not None


@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if CODE_BLOCK.search(text)])
def test_page_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if page != "README.md":  # The README's examples must also work without a checkout.
        shutil.copytree(ROOT / "data", "data")
    namespace = {"__name__": "docs"}
    for block in CODE_BLOCK.finditer(PAGES[page]):
        info_string, code = block.groups()
        if info_string.startswith(("sh", "console")):
            run_shell_block(info_string, code)
        else:
            line_number = PAGES[page].count("\n", 0, block.start(2))
            example = doctest.DocTestParser().get_doctest(code, namespace, page, page, line_number)
            assert doctest.DocTestRunner(optionflags=DOCTEST_FLAGS).run(example, clear_globs=False).failed == 0
            namespace = example.globs


def test_example_metric_in_contributing_guide_works(tmp_path, monkeypatch):
    [code] = [code for info_string, code in CODE_BLOCK.findall(PAGES["CONTRIBUTING.md"]) if info_string == "python"]
    (tmp_path / "overlap.py").write_text(code, "utf-8")
    monkeypatch.setitem(edusim.metrics.METRICS, "overlap", runpy.run_path(tmp_path / "overlap.py")["Overlap"]())
    assert edusim.metrics.score("overlap", ["she left very early"], ["she left"]).tolist() == [0.5]


@pytest.mark.parametrize("page", PAGES)
def test_links_resolve_to_a_file_and_heading(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", CODE_BLOCK.sub("", PAGES[page])):
        target = ((ROOT / page).parent / path) if path else ROOT / page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", CODE_BLOCK.sub("", target.read_text("utf-8")).lower())
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def test_readme_lists_every_page():
    page_table = PAGES["README.md"].partition("## Documentation")[2]
    assert [page for page in PAGES if page.startswith("docs/") and f"]({page})" not in page_table] == []


@pytest.mark.parametrize("name", [name for name in edusim.__all__ if inspect.isfunction(getattr(edusim, name))])
def test_manual_mentions_public_function(name):
    assert mentions_name(MANUAL, name)


@pytest.mark.parametrize("text", ["it can align texts", "`align_all`", "edusim.align_all(texts)", "`edusim align`"])
def test_prose_and_longer_names_do_not_count_as_mentions(text):
    assert not mentions_name(text, "align")


@pytest.mark.parametrize("command", COMMANDS)
def test_manual_shows_command(command):
    assert re.search(rf"edusim {command}(?![\w-])", MANUAL + PAGES["CONTRIBUTING.md"])
