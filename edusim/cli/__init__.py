"""The command-line interface, with one module for each command."""

from edusim.cli.app import main

__all__ = ["main"]
