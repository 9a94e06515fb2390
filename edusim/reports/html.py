"""The Jinja2 environment of all HTML reports.

A report NAME is `templates/NAME.html`, which extends `base.html`. `NAME.css` and `NAME.js` are inlined if they exist.
"""

import base64
import functools
import hashlib
import re
from collections.abc import Iterator
from importlib.resources import files
from typing import TYPE_CHECKING

from edusim.io.output import escape_control_characters

if TYPE_CHECKING:
    from jinja2 import Environment


def render_page(report_name: str, **context: object) -> Iterator[str]:
    """Yield the chunks of a self-contained HTML page, from the template `report_name` and its `context`."""
    return _render_report(report_name, context | {"is_fragment": False})


def render_fragment(report_name: str, **context: object) -> str:
    """Return the report `report_name` as one `div` for a notebook, with its styles and without its script."""
    return "".join(_render_report(report_name, context | {"is_fragment": True}))


def _render_report(report_name: str, context: dict[str, object]) -> Iterator[str]:
    style, script = _read_asset("base.css") + _read_asset(f"{report_name}.css"), _read_asset(f"{report_name}.js")
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    template = _create_environment().get_template(f"{report_name}.html")
    return template.generate(context, report_name=report_name, style=style, script=script, script_hash=script_hash)


def _read_asset(file_name: str) -> str:
    path = files("edusim.reports") / "templates" / file_name
    return path.read_text("utf-8") if path.is_file() else ""


@functools.cache
def _create_environment() -> Environment:
    import jinja2  # Every comparison imports this module, and few are rendered.

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("edusim.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_make_printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["format_as"] = format
    return environment


def _make_printable(value: object) -> object:
    """Normalize the line breaks of a string `value` and escape its control characters. Leave markup unchanged."""
    return escape_control_characters(re.sub(r"\r\n?|\f", "\n", value)) if type(value) is str else value
