"""Properties of `edusim.diff` on generated documents."""

import html
import io
import re
import textwrap
from types import SimpleNamespace
from unittest import mock

import docx
from hypothesis import given, settings
from hypothesis import strategies as st

import edusim
from tests.io.documents.builders import create_pdf, draw_lines

SENTENCES = [
    "The ferry leaves at 7 a.m. on weekdays.",
    "Tickets cost 40 euros - a well-known bargain.",
    'Dr. Lee\'s "express" service (see section 2) is faster.',
    "Is smoking allowed?",
    "Each passenger may bring 2. That includes bags.",
    "Storms can delay a crossing, and the captain decides whether to sail.",
    "Refunds take ten days",
    "Yes.",
]
FRAGMENTS = [
    *SENTENCES,
    *["**Bold.**", "[a link](https://a.example 'title')", "[a link](https://b.example)", "![](a.png)", "`x = 1`"],
    *["<!-- note -->", "~~gone~~", "&amp;", "\\*", "[1]: https://c.example", "[ref][1]", "---", "中文。", "<br>"],
    *["\n# ", "\n- ", "\n1. ", "\n2. ", "\n> ", "\n```\n", "\n    ", "\n|a|b|\n|--|--|\n|1|", "\n", "\n\n", "\n\n"],
]
sentences = st.sampled_from(SENTENCES)
paragraphs = st.lists(sentences, min_size=1, max_size=4).map(" ".join)
blocks = st.lists(
    st.one_of(
        st.tuples(st.just("p"), st.tuples(paragraphs)),
        st.tuples(st.just("h2"), st.tuples(sentences)),
        st.tuples(st.sampled_from(["ul", "ol"]), st.lists(paragraphs, min_size=2, max_size=3)),
        st.tuples(st.just("table"), st.lists(sentences, min_size=2, max_size=2)),
    ),
    min_size=1,
    max_size=6,
    unique_by=lambda block: block[0] if block[0] in ("ul", "ol") else repr(block),
)


def render_markdown(document, width=1000):
    def render_block(tag, texts):
        if tag == "table":
            return f"| {' | '.join(texts)} |\n|--|--|"
        if tag == "h2":
            return f"## {texts[0]}"
        prefixes = [{"p": "", "ul": "* ", "ol": f"{index}. "}[tag] for index in range(1, len(texts) + 1)]
        return "\n".join(
            textwrap.fill(text, width, initial_indent=prefix, subsequent_indent=" " * len(prefix))
            for prefix, text in zip(prefixes, texts, strict=True)
        )

    return "\n\n".join(render_block(*block) for block in document)


def render_html(document):
    templates = {"ul": "<li>{}</li>", "ol": "<li>{}</li>", "table": "<td>{}</td>"}
    return "".join(
        f"<{tag}>{''.join(templates.get(tag, '{}').format(html.escape(text)) for text in texts)}</{tag}>"
        for tag, texts in document
    )


def render_word(document):
    word, buffer = docx.Document(), io.BytesIO()
    for tag, texts in document:
        texts = [re.sub(r'"(\w+)"', r"“\1”", text).replace("'", "’") for text in texts]
        if tag == "table":
            for cell, text in zip(word.add_table(1, 2).rows[0].cells, texts, strict=True):
                cell.text = text
        else:
            for text in texts:
                word.add_paragraph(text, {"h2": "Heading 2", "ul": "List Bullet", "ol": "List Number"}.get(tag))
    word.save(buffer)
    return buffer.getvalue()


def assert_only_cosmetic(old, new, **keywords):
    assert {edit.kind for edit in edusim.diff(old, new, "missing-model", **keywords).edits} <= {"cosmetic"}


@given(blocks, st.integers(20, 90), st.sampled_from(["text", "markdown"]))
def test_rewrapping_is_cosmetic(document, width, text_format):
    assert_only_cosmetic(render_markdown(document), render_markdown(document, width), text_format=text_format)


@settings(max_examples=25)
@given(blocks, st.permutations(["a.md", "a.html", "a.docx", "a.txt", "a.pdf"]))
def test_conversion_between_formats_is_cosmetic(tmp_path_factory, document, names):
    directory = tmp_path_factory.mktemp("formats")
    lines = [line for _, texts in document for line in textwrap.wrap(" ".join(texts), 70)]
    (directory / "a.md").write_text(render_markdown(document))
    (directory / "a.txt").write_text(render_markdown(document, 60))
    (directory / "a.html").write_text(render_html(document))
    (directory / "a.docx").write_bytes(render_word(document))
    (directory / "a.pdf").write_bytes(create_pdf(draw_lines(*(re.sub(r"[()]", r"\\\g<0>", line) for line in lines))))
    for old, new in zip(names, names[1:] + names[:1], strict=True):
        assert_only_cosmetic(directory / old, directory / new)


@st.composite
def draw_versions(draw):
    old = draw(st.lists(st.sampled_from(FRAGMENTS), max_size=25))
    new = list(old)
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(new)))
        end = start + draw(st.integers(0, 3))
        replacement = new[start:end] if draw(st.booleans()) else draw(st.lists(st.sampled_from(FRAGMENTS), max_size=3))
        del new[start:end]
        index = draw(st.integers(0, len(new)))
        new[index:index] = replacement
    return " ".join(old), " ".join(new)


def compare_by_length(pairs, threshold):
    """Replace the model, whose verdicts the property must not depend on."""
    verdicts = (len(a + b) % 2 for a, b in pairs)
    return [SimpleNamespace(is_paraphrase=verdict, probability=verdict, differences=[]) for verdict in verdicts]


@settings(max_examples=300)
@given(draw_versions(), st.sampled_from(["text", "markdown"]))
def test_every_differing_word_is_inside_exactly_one_edit(versions, text_format):
    model = SimpleNamespace(compare_all=compare_by_length)
    with mock.patch("edusim.revisions.classification.resolve_model", return_value=model):
        result = edusim.diff(*versions, text_format=text_format)
    remainders = []
    for text, side in zip(versions, ("old", "new"), strict=True):
        spans = sorted(filter(None, (getattr(edit, side) for edit in result.edits)), key=lambda span: span.start)
        remainder, offset = [], 0
        for span in spans:
            assert span.text == text[span.start : span.end] and span.start >= offset
            remainder += text[offset : span.start].split()
            offset = span.end
        remainders.append(remainder + text[offset:].split())
    assert remainders[0] == remainders[1]
    assert result.to_html().count('<div class="note ') == len(result.edits)
