from importlib.resources import files

import lxml.html
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edusim.io.output import escape_control_characters
from edusim.reports.comparison import ComparisonView, DifferenceRow
from edusim.reports.html import render_fragment, render_page

TEMPLATE_DIRECTORY = files("edusim.reports") / "templates"


def build_view(text):
    differences = [DifferenceRow("wording", (text, ""), ("line 1", ""), ([(text, True)], []))]
    return ComparisonView("Same?", False, 0.25, "neutral", ("A", "B"), differences, [], {"sentence": {"bleu": 0.5}})


@given(st.lists(st.sampled_from(["<script>", "</td>", "&amp;", '"', "{{ 1 }}", "\x1b", "\u202e", "a"]), min_size=1))
def test_context_values_are_rendered_as_text(tokens):
    text = "".join(tokens)
    page = lxml.html.fromstring("".join(render_page("comparison", view=build_view(text))))
    assert page.xpath("//mark/text()") == [escape_control_characters(text)]
    assert not page.xpath("//script")


def test_fragment_is_one_element_with_inline_styles():
    [element] = lxml.html.fragments_fromstring(render_fragment("comparison", view=build_view("a")))
    assert {"edusim", "edusim-comparison"} <= set(element.classes)
    assert ".edusim-comparison" in element.findtext("style")
    assert not element.xpath("//meta | //title | //script")


@pytest.mark.parametrize("name", sorted(path.name for path in TEMPLATE_DIRECTORY.iterdir()))
def test_templates_load_no_external_resource(name):
    source = (TEMPLATE_DIRECTORY / name).read_text("utf-8")
    assert not [token for token in ("https://", "http://", "@import", "src=") if token in source]
