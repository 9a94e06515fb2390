"""Sphinx configuration. The source directory is the repository root, so relative links also work on GitHub."""

import re
import shutil
from pathlib import Path

from sphinx.application import Sphinx

project = html_title = "edusim"
root_doc = "README"
include_patterns = ["*.md", "docs/*.md", "docs/*.rst", "data/README.md", "edusim/bundled/*/README.md"]
exclude_patterns = [".*", "build", "tests"]
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx_click"]

myst_heading_anchors = 3
autodoc_default_options = {"members": True}
autodoc_member_order = "groupwise"
toc_object_entries_show_parents = "hide"
napoleon_use_ivar = True
python_use_unqualified_type_names = True
default_role = "literal"  # Docstrings quote code in single backticks.
smartquotes = False  # Docutils would turn the dashes of --option into an en dash.

html_theme = "furo"
html_copy_source = html_show_copyright = False


def prepare_page(_app: Sphinx, name: str, source: list[str]) -> None:
    """Remove the `no-run` marker from code blocks, and generate the navigation from the README's table of pages."""
    source[0] = source[0].replace("```sh no-run", "```sh")
    if name == root_doc:
        manual = re.findall(r"\]\(([\w/-]+)\.md\)", source[0].partition("## Documentation")[2])
        sections = {
            "Manual": manual,
            "Reference": ["docs/api", "docs/commands", "CHANGELOG"],
            "Models and data": ["edusim/bundled/*/README", "data/README"],
        }
        for caption, pages in sections.items():
            source[0] += "\n".join(
                ["\n```{toctree}", ":hidden:", ":glob:", f":caption: {caption}", "", *pages, "```\n"]
            )


def write_index_page(app: Sphinx, error: Exception | None) -> None:
    """Copy the README's page to index.html."""
    if error is None:
        shutil.copy(Path(app.outdir, "README.html"), Path(app.outdir, "index.html"))


def setup(app: Sphinx) -> None:
    """Register the event handlers."""
    app.connect("source-read", prepare_page)
    app.connect("build-finished", write_index_page)
