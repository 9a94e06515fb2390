"""The `edusim` command group: lazy command loading and error reporting."""

import errno
import importlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from edusim import threads
from edusim.cli import process
from edusim.cli.console import display_progress
from edusim.errors import InputError
from edusim.io.output import escape_control_characters

# Each command is a module of this package. The summaries are here so that `edusim --help` imports none of them.
COMMANDS = {
    "segment": "Split text into clauses (EDUs).",
    "similarity": "Score each pair of a table with MT metrics.",
    "score": "Score line-aligned files with BLEU, chrF, TER and other MT metrics.",
    "compare": "Compare the meaning of two texts and show the differences.",
    "diff": "Show which edits to a document change its meaning.",
    "predict": "Predict whether each pair of a table is a paraphrase.",
    "align": "Find the passages that documents share.",
    "mine": "Find the paraphrases and duplicates in a list of texts.",
    "train-pi": "Train a paraphrase model on labelled pairs.",
    "evaluate": "Evaluate a paraphrase model on labelled pairs.",
    "evaluate-align": "Evaluate passage alignment with PAN's plagdet score.",
    "train-segmenter": "Train a segmenter on a corpus of EDUs.",
    "evaluate-segmenter": "Evaluate a segmenter on a corpus of EDUs.",
    "dialogue": "Train, evaluate and run dialogue models.",
    "data": "List and download the public corpora.",
    "rebuild": None,
}

_CLOSED_PIPE_STATUS = 141  # 128 + SIGPIPE, as a shell reports it for other programs.
_INTERRUPTED_STATUS = 130  # 128 + SIGINT.

_THREADS_OPTION = click.Option(
    ["--threads"],
    metavar="N",
    expose_value=False,
    callback=lambda _context, _option, count: None if count is None else threads.set_threads(count),
    help=f"Maximum number of threads.  [default: ${threads.THREADS_VARIABLE}, or the number of cores]",
)


class _LazyCommandGroup(click.Group):
    """A command group that imports each command's module on first use."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command = importlib.import_module(f"edusim.cli.{cmd_name.replace('-', '_')}").command
        from edusim.cli.options import encoding

        shared_options = [_THREADS_OPTION] if cmd_name in ("data", "rebuild") else [_THREADS_OPTION, encoding]
        for subcommand in (command, *getattr(command, "commands", {}).values()):
            subcommand.params += [option for option in shared_options if option not in subcommand.params]
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, summary in COMMANDS.items() if summary])

    def make_context(self, *args: Any, **kwargs: Any) -> click.Context:
        with _translate_errors():
            return super().make_context(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> None:
        with _translate_errors(), display_progress():
            if os.environ.get(threads.THREADS_VARIABLE):
                threads.set_threads(threads.get_thread_count())
            super().invoke(ctx)
            sys.stdout.flush()


class _CommandError(click.ClickException):
    """An error that click prints with control characters escaped, and that exits with status 2."""

    exit_code = process.ERROR_STATUS

    def format_message(self) -> str:
        return escape_control_characters(self.message)


@contextmanager
def _translate_errors() -> Iterator[None]:
    """Convert exceptions to messages and exit statuses. Only `Exit(1)`, a failed --check, exits with status 1."""
    try:
        yield
    except BrokenPipeError:
        raise click.exceptions.Exit(_CLOSED_PIPE_STATUS) from None
    except SystemExit as error:
        if isinstance(error.__context__, BrokenPipeError):  # rich exits with status 1 on a closed pipe.
            raise click.exceptions.Exit(_CLOSED_PIPE_STATUS) from None
        if isinstance(error.code, str):
            raise _CommandError(error.code) from None
        raise click.exceptions.Exit(process.ERROR_STATUS if error.code else 0) from None
    except click.ClickException as error:
        if error.exit_code == process.ERROR_STATUS:
            raise
        raise _CommandError(error.format_message()) from None
    except click.Abort:
        raise _CommandError("The command was aborted.") from None
    except KeyboardInterrupt:
        raise click.exceptions.Exit(_INTERRUPTED_STATUS) from None
    except (InputError, OSError, EOFError, MemoryError) as error:
        if process.was_interrupted():
            raise click.exceptions.Exit from None
        if os.name == "nt" and isinstance(error, OSError) and (error.errno, error.filename) == (errno.EINVAL, None):
            raise click.exceptions.Exit(_CLOSED_PIPE_STATUS) from None  # Windows reports a closed pipe as EINVAL.
        raise _CommandError(_format_error(error)) from None


def _format_error(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "There is not enough memory. Use a smaller input or a lower --threads."
    if isinstance(error, EOFError):
        return f"An input ended unexpectedly ({str(error) or 'end of file'}). Check that the file is not truncated."
    if isinstance(error, OSError):
        return f"{f'{error.filename}: ' if error.filename else ''}{error.strerror or error}."
    return str(error)


@click.group(cls=_LazyCommandGroup, params=[_THREADS_OPTION], context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="edusim")
def command_group() -> None:
    """Tell whether two English texts say the same thing, and which clauses agree or differ."""


def main() -> None:
    # BLAS threads busy-wait as soon as the library loads, and would compete with edusim's thread pool.
    """Run the command that `sys.argv` specifies, then exit the process."""
    os.environ.update(OPENBLAS_NUM_THREADS="1", VECLIB_MAXIMUM_THREADS="1")
    process.run_and_exit(lambda: command_group(prog_name="edusim"))
