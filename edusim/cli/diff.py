"""The `edusim diff` command, which shows the edits between two versions of documents."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edusim.cli import options
from edusim.cli.console import print_escaped, print_json
from edusim.errors import InputError
from edusim.io.output import write_text
from edusim.io.text import collapse_whitespace
from edusim.storage.files import validate_output_paths

if TYPE_CHECKING:
    from edusim.revisions.files import FilePair

# Git passes the path, then a file, a hash and a mode for each side; for a rename, also the new path and a message.
_DRIVER_ARGUMENT_COUNTS = (7, 8, 9)


@click.command()
@click.argument("paths", metavar="OLD NEW | --git [REVISION[..REVISION]] [PATH]...", nargs=-1)
@click.option(
    "--git",
    "revision",
    metavar="[REVISION]",
    is_flag=False,
    flag_value="HEAD",
    help="Compare the prose files of a range, or of a revision and the working tree.  [default revision: HEAD]",
)
@click.option("--staged", is_flag=True, help="Like --git, but compare with the index instead of the working tree.")
@click.option("--check", is_flag=True, help="Exit with 1 if text was changed, added or removed, and 2 for an error.")
@click.option("--all", "is_expanded", is_flag=True, help="Also show moved, reworded and cosmetic edits in full.")
@options.as_json
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["terminal", "github"]),
    default="terminal",
    help="github prints annotations for GitHub Actions.",
)
@click.option("--html", metavar="FILE", help="Also write both versions side by side as an HTML report.")
@options.model
@options.threshold
def command(
    paths: tuple[str, ...],
    revision: str | None,
    staged: bool,
    check: bool,
    is_expanded: bool,
    as_json: bool,
    output_format: str,
    html: str | None,
    model: str,
    threshold: float,
) -> None:
    """Show which edits change the meaning of a document: text, Markdown, HTML, Word or PDF.

    OLD and NEW are two files or two directories. The arguments of git's external diff driver are also accepted.
    """
    options.validate_single_stdout(as_json, html)
    if output_format == "github" and (as_json or html == "-"):
        raise InputError("--format github cannot share standard output with --json or --html -. Use one of them.")

    from edusim.reports.diff_annotations import format_annotations
    from edusim.reports.diff_html import render_diff_page
    from edusim.reports.diff_terminal import DiffPrinter
    from edusim.revisions.files import DiffCollection, diff_file_pair, diff_file_pairs
    from edusim.revisions.git import list_git_pairs

    is_git = revision is not None or staged
    is_single_pair = not is_git and len(paths) == 2 and not Path(paths[0]).is_dir()
    with tempfile.TemporaryDirectory() as directory:
        if is_git:
            pairs = list(list_git_pairs(revision, paths, Path(directory), is_staged=staged))
        else:
            pairs = _list_path_pairs(paths)
        validate_output_paths([html], [path for pair in pairs for path in pair.paths])
        if is_single_pair:
            result = DiffCollection([diff_file_pair(pairs[0], model, threshold)], [])
        else:
            result = diff_file_pairs(pairs, model, threshold)
    if html:
        write_text(render_diff_page(result.files, result.errors), html)
    if output_format == "github":
        print_escaped("\n".join(format_annotations(result.files, result.errors, is_check=check)))
    else:
        for message in [*result.errors, *(warning for diff in result.files for warning in diff.warnings)]:
            print_escaped(collapse_whitespace(message), to_stderr=True)
        if as_json:
            print_json((result.files[0] if is_single_pair else result).to_dict())
        elif html != "-" and (pairs or is_git or len(paths) == 2):
            DiffPrinter(is_expanded=is_expanded).print_diffs(result.files, len(result.errors))
    if check and (result.errors or not all(diff.is_complete for diff in result.files)):
        raise click.exceptions.Exit(2)
    if check and result.has_meaning_change:
        raise click.exceptions.Exit(1)


def _list_path_pairs(paths: tuple[str, ...]) -> list[FilePair]:
    """Return the pairs of two files, of two directories, or of a call by git as its external diff driver."""
    from edusim.revisions.files import create_file_pair, list_directory_pairs
    from edusim.revisions.git import is_prose_file

    if len(paths) in _DRIVER_ARGUMENT_COUNTS and paths[3].strip(".01234567") == paths[6].strip(".01234567") == "":
        old_name, new_name = paths[0], paths[7 if len(paths) > 7 else 0]
        if is_prose_file(old_name) or is_prose_file(new_name):
            return [create_file_pair(paths[1], paths[4], old_name, new_name)]
        print_escaped(collapse_whitespace(f"━━ {new_name}: skipped, because it is not a prose file"))
        return []
    if len(paths) != 2:
        raise click.UsageError(f"Expected 2 paths, OLD and NEW, but got {len(paths)}. Pass two paths, or use --git.")
    if paths == ("-", "-"):
        raise InputError("Both files are - (standard input), which can be read only once. Pass a path for OLD or NEW.")
    old, new = map(Path, paths)
    if old.is_dir() and new.is_dir():
        return [create_file_pair(*pair) for pair in list_directory_pairs(old, new)]
    if old.is_dir() or new.is_dir():
        directory, other = (old, new) if old.is_dir() else (new, old)
        raise InputError(f"{directory} is a directory, but {other} is not. Pass two files or two directories.")
    return [create_file_pair(*paths)]
