import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edusim.errors import InputError
from edusim.io.documents.markdown import mask_markdown, parse_markdown
from edusim.io.documents.reader import parse_plain_text, read_document
from tests.io.documents.builders import STRICT, TRANSITIONAL, create_pdf, create_run, create_word, draw_lines

MARKDOWN = """---
draft: true
---
## Set*up*

> See [the guide](guide.md).

3. Run:

    ~~~
    if ok:
        go()
    ~~~
   - Wait.

| A | B |
|---|---|
|   | x |
"""


@pytest.fixture
def read(tmp_path):
    def write_and_read(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_document(tmp_path / name)

    return write_and_read


def get_texts(document):
    return [block.text for block in document.blocks]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_markdown_blocks_have_their_attributes_and_lines(read, line_end):
    document = read("a.md", source := MARKDOWN.replace("\n", line_end))
    assert document.text == source
    assert [(block.kind, block.text, block.line) for block in document.blocks] == [
        ("heading", "Setup", 4),
        ("paragraph", "See the guide.", 6),
        ("item", "Run:", 8),
        ("code", "if ok:\n    go()", 11),
        ("item", "Wait.", 14),
        ("cell", "A", 16),
        ("cell", "B", 16),
        ("cell", "x", 18),
    ]
    heading, quotation, item, _, nested_item, *_, cell = document.blocks
    assert (heading.level, quotation.is_quoted, quotation.links) == (2, True, ["guide.md"])
    assert (item.number, nested_item.is_ordered, nested_item.level) == (3, False, 2)
    assert (cell.row, cell.column) == (1, 1)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("a ~~b~~ <del>c</del> <!-- d --> e", ["a e"]),
        ("<del>\n\nGone.\n\n</del>\n\nKept.", ["Kept."]),
        ("Use <script> or <s> for List<String>.\n\nNext.", ["Use <script> or <s> for List<String>.", "Next."]),
        ("Pass <input> to it.", ["Pass <input> to it."]),
        ("---\nOnly prose.\n\n---\nMore.", ["Only prose.", "More."]),
        (r"2\*3 &amp; 10<sup>5</sup>, 2<sup>n</sup>, 1<sup>st</sup>", ["2*3 & 10⁵, 2^n, 1st"]),
        ("Yes.[^1]\n\n[^1]: Mostly.", ["Yes.", "Mostly."]),
        ("> |A|\n> |-|\n> |x\\|y|extra|", ["A", "x|y", "extra"]),
        ("![A cat](cat.png)", ["A cat"]),
        ("a</body></html>\n\n</html>\n\nb", ["a", "b"]),
        ("<div>\n```\n  a < b\n```\n</div>", ["  a < b"]),
    ],
)
def test_markdown_yields_only_asserted_text(read, source, expected):
    assert get_texts(read("a.md", source)) == expected


def test_deep_nesting_is_an_error_instead_of_skipped_text(read):
    with pytest.raises(InputError, match="nested deeper"):
        get_texts(read("a.md", ">" * 200 + " text"))


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.sampled_from([*"ab*_`[]()|># \n", "~~", "\n\n", "1. ", "```", "\r\n", "é", "](b)"])).map("".join))
def test_run_offsets_point_at_their_text(source):
    for block in parse_markdown(source) + parse_plain_text(source):
        for run in block.runs:
            if run.text.strip() and not run.is_code:
                assert source.startswith(run.text, run.offset)


def test_html_lines_are_right_after_character_references_and_long_attributes(read):
    markup = f"<title>x</title><body><p>x &amp; y\n<P title='{'z' * 3000}'>c\n<p>x & y\n<p>caf&eacute;\n<p>café"
    assert [block.line for block in read("a.html", markup).blocks] == [1, 2, 3, 4, 5]


def test_html_yields_visible_text_with_lines_and_spanned_columns(read):
    document = read(
        "page",
        """<!doctype html><title>T</title><style>p {}</style>
        <p>One <span hidden>no</span>
          two &eacute;<p style="display: none">no<!-- no -->
        <table><tr><td rowspan=2>a<td colspan=2>b<td>c
        <tr><td>d</table>""",
    )
    assert [(block.text, block.line, block.row, block.column) for block in document.blocks] == [
        ("One two é", 2, None, None),
        ("a", 4, 0, 0),
        ("b", 4, 0, 1),
        ("c", 4, 0, 3),
        ("d", 5, 1, 1),
    ]


@pytest.mark.parametrize("namespace", [TRANSITIONAL, STRICT])
@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('<w:r><w:t>block</w:t><w:br w:type="page"/><w:t>two</w:t></w:r>', "block\ntwo"),
        ('<w:r><w:t>5 </w:t><w:sym w:font="Symbol" w:char="F06D"/><w:t>g</w:t></w:r>', "5 µg"),
        (create_run("5 ") + create_run("m", '<w:rFonts w:ascii="Symbol"/>') + create_run("g"), "5 µg"),
        (create_run("10") + create_run("-5", '<w:vertAlign w:val="superscript"/>'), "10⁻⁵"),
        (create_run("a", '<w:vanish w:val="0"/>') + create_run("b", "<w:vanish/>"), "a"),
        (create_run("a") + create_run("b", '<w:rStyle w:val="Derived"/>') + create_run("c", "<w:strike/>"), "a"),
        (f"<w:del><w:r><w:delText>a</w:delText><w:tab/></w:r></w:del><w:ins>{create_run('b')}</w:ins>", "b"),
        (
            "<m:oMath><m:f><m:num><m:r><m:t>a+1</m:t></m:r></m:num><m:den><m:sSup><m:e><m:r><m:t>b</m:t>"
            "</m:r></m:e><m:sup><m:r><m:t>2</m:t></m:r></m:sup></m:sSup></m:den></m:f></m:oMath>",
            "(a+1)/b²",
        ),
        ('<w:r><w:t>a</w:t><w:endnoteReference w:id="2"/><w:footnoteReference w:id="2"/></w:r>', "a\n\nfoot\n\nend"),
    ],
)
def test_word_text(read, namespace, content, expected):
    data = create_word(
        f"<w:p>{content}</w:p>",
        namespace,
        styles='<w:style w:styleId="Hidden"><w:rPr><w:vanish/></w:rPr></w:style>'
        '<w:style w:styleId="Derived"><w:basedOn w:val="Hidden"/></w:style>',
        footnotes=f'<w:footnote w:id="2"><w:p>{create_run("foot")}</w:p></w:footnote>',
        endnotes=f'<w:endnote w:id="2"><w:p>{create_run("end")}</w:p></w:endnote>',
    )
    assert read("misnamed.txt", data).text == expected


def test_word_blocks_have_their_attributes(read):
    item = '<w:p><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr>{}</w:p>'
    data = create_word(
        f'<w:p><w:pPr><w:pStyle w:val="H"/></w:pPr>{create_run("Title")}</w:p>'
        + item.format(create_run("a"))
        + item.format(f'<w:hyperlink r:id="hyperlink">{create_run("b")}</w:hyperlink>')
        + '<w:tbl><w:tr><w:tc><w:tcPr><w:gridSpan w:val="2"/></w:tcPr><w:p/></w:tc>'
        + f"<w:tc><w:p>{create_run('c')}</w:p></w:tc></w:tr></w:tbl>",
        styles='<w:style w:styleId="H"><w:name w:val="heading 2"/></w:style>',
        numbering='<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:numFmt w:val="decimal"/></w:lvl>'
        '</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>',
    )
    assert [
        (block.kind, block.level, block.number, block.column, block.links) for block in read("a.docx", data).blocks
    ] == [
        ("heading", 2, None, None, []),
        ("item", 1, 1, None, []),
        ("item", 1, 2, None, ["https://a.example/"]),
        ("cell", 0, None, 2, []),
    ]


@pytest.mark.parametrize("footer", ["{}", "Page {} of 2", "Acme Ltd - {}"])
def test_pdf_headers_and_page_numbers_do_not_split_a_sentence(read, footer):
    pages = [
        draw_lines("Annual report", y=810) + draw_lines(*lines) + draw_lines(footer.format(number), y=30)
        for number, lines in enumerate([["The ferry", "leaves the"], ["harbour", "at dawn."]], 1)
    ]
    [block] = read("misnamed.md", create_pdf(*pages)).blocks
    assert " ".join(block.text.split()) == "The ferry leaves the harbour at dawn."
    assert (block.page, block.runs[-1].page) == (1, 2)


def test_pdf_lines_that_differ_in_a_value_are_no_footers(read):
    pages = [draw_lines(name, "costs") + draw_lines(total, y=30) for name, total in (("A", "Sum 7"), ("B", "Sum 3"))]
    assert read("a.pdf", create_pdf(*pages)).text.split() == "A costs Sum 7 B costs Sum 3".split()


@pytest.mark.parametrize("exponent", ["/F1 7 Tf 4 Ts (5) Tj 0 Ts", "/F1 7 Tf 11.2 4 Td (5) Tj 4 -4 Td"])
def test_pdf_superscript_does_not_join_its_number(read, exponent):
    content = f"BT /F1 10 Tf 50 700 Td (10) Tj {exponent} /F1 10 Tf ( cells) Tj ET"
    assert read("a.pdf", create_pdf(content)).text == "10⁵ cells"


@pytest.mark.parametrize(
    "bad_content",
    ["xcorrupt", "garbage ]] >>", "0 0 m 9 9 l S BT (unterminated", "0 0 9 9 re f BI /W 1 /H 1 /BPC 8 /CS /G ID a EI "],
)
def test_pdf_bad_page_is_reported_and_the_others_are_read(read, bad_content):
    document = read("a.pdf", create_pdf(draw_lines("One."), bad_content, "", draw_lines("Four.")))
    assert (get_texts(document), document.unreadable_pages, document.blank_pages) == (["One.", "Four."], (2,), (3,))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.pdf", b"%PDF-1.4\n", "cannot be read as a .pdf"),
        ("a.pdf", create_pdf(""), "probably a scan"),
        ("a.docx", b"PK", "cannot be read as a .docx"),
        ("a.txt", b"{\\rtf1 a}", "does not read .rtf"),
    ],
)
def test_unreadable_file_is_an_input_error(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)


@pytest.mark.parametrize("name", ["a.md", "a.html"])
@pytest.mark.parametrize("hyphen", ["-", "\xad"])
def test_line_break_after_a_hyphen_is_kept(read, name, hyphen):
    assert get_texts(read(name, f"The con{hyphen}\ntract\nended.")) == [f"The con{hyphen}\ntract ended."]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<math><msup><mn>10</mn><mn>5</mn></msup></math>", "10⁵"),
        ("<math><mn>2</mn><mfrac><mn>1</mn><mn>2</mn></mfrac></math>", "2 1/2"),
        ('5<span style="vertical-align:super">2</span>', "5²"),
        ("e<sup>x</sup> and word<sup>a</sup>", "e^x and worda"),
        ("<noscript>Enable</noscript><svg><desc>icon</desc></svg><button>Save</button><button>Go</button>", "Save Go"),
    ],
)
def test_html_scripts_fractions_and_controls_do_not_join_their_neighbors(read, markup, expected):
    assert get_texts(read("a.html", markup)) == [expected]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (create_run("10") + create_run("5", '<w:position w:val="6"/>'), "10⁵"),
        (create_run("\uf06d", '<w:rFonts w:hAnsi="Symbol"/>'), "µ"),
        ('<w:r><w:sym w:font="Wingdings" w:char="F0FC"/></w:r>', "✓"),
        (f"<m:oMath>{create_run('a')}{create_run('b', '<w:vanish/>')}</m:oMath>", "a"),
        (
            f"<m:oMath>{create_run('2')}<m:f><m:num>{create_run('1')}</m:num><m:den>{create_run('2')}</m:den>"
            "</m:f></m:oMath>",
            "2 1/2",
        ),
    ],
)
def test_word_symbols_and_equations_are_read_as_displayed(read, content, expected):
    assert read("a.docx", create_word(f"<w:p>{content}</w:p>")).text == expected


def test_pdf_recurring_body_text_is_not_a_header(read):
    pages = [draw_lines("The fee is 50.", f"Customer {name} agrees.", "Sign below.", y=770) for name in "ABC"]
    text = read("a.pdf", create_pdf(*pages)).text
    assert (text.count("The fee is 50."), text.count("Sign below.")) == (3, 3)


def test_pdf_number_in_the_body_is_not_a_page_number(read):
    page = draw_lines("Inspection", "Number of defects") + draw_lines("1", y=640)
    assert read("a.pdf", create_pdf(page)).text.endswith("1")


def test_pdf_header_that_does_not_recur_follows_the_paragraph(read):
    second_page = draw_lines("ACME Report", y=800) + draw_lines("each winter.")
    document = read("a.pdf", create_pdf(draw_lines("The pump must be", "drained before"), second_page))
    assert get_texts(document) == ["The pump must be\ndrained before\neach winter.", "ACME Report"]


def test_pdf_superscript_may_contain_spaces(read):
    content = "BT /F1 10 Tf 50 700 Td (2) Tj /F1 7 Tf 4 Ts (10 + 1) Tj ET"
    assert read("a.pdf", create_pdf(content)).text == "2¹⁰⁺¹"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("---\ntitle: x\n---\n# A **b** ~~not~~ c <!-- 1. `d` -->", "A b c"),
        ("1. Run `go` &eacute; [here](a.md).\n\n```sh\nls\n```", "1. Run `go` &eacute; here (a.md). ls"),
        ("|a|b|\n|-|-|\n|1|2|", "a b 1 2"),
    ],
)
def test_mask_markdown_keeps_only_asserted_text_at_its_offsets(source, expected):
    masked = mask_markdown(source)
    assert " ".join(masked.split()) == expected
    assert all(character in (original, " ") for original, character in zip(source, masked, strict=True))


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("---\r\ntitle: x\r\n---\r\n# A **b** ~~not *so*~~ [c](d.md) <!-- e -->", "# A **b** [c](d.md)"),
        ("> Type `~~a~~` or `<!--`.\n\n~~~sh\nls ~~b~~\n~~~", "> Type `~~a~~` or `<!--`. ls ~~b~~"),
        ('A <del class="x">b</del> <span hidden>c</span> <b>d</b>\n\n<script>\ngo()\n</script>', "A <b>d</b>"),
        ("---\nIt rained.\n\n---\nWe left.", "--- It rained. --- We left."),
        ("+++\r\ntitle = 'x'\r\n+++\r\n# A **b**", "# A **b**"),
    ],
)
def test_asserted_text_masks_only_unasserted_regions(read, source, expected):
    masked = read("a.md", source).asserted_text
    assert " ".join(masked.split()) == expected
    assert all(character in (original, " ") for original, character in zip(source, masked, strict=True))


@pytest.mark.parametrize("drawing", ["0 0 m 9 9 l S", "/Figure <</MCID 0>> BDC 0 0 9 9 re f EMC BT /F1 9 Tf ET"])
def test_pdf_page_with_only_drawings_is_blank(read, drawing):
    document = read("a.pdf", create_pdf(draw_lines("One."), drawing))
    assert (document.unreadable_pages, document.blank_pages) == ((), (2,))


def draw_page_with_small_print(base, small_print):
    return (
        f"BT /F1 10 Tf 50 700 Td (It is {base}) Tj /F1 6 Tf 4 Ts (1) Tj /F1 10 Tf 0 Ts ( and the pump) Tj ET "
        f"BT /F1 8 Tf 10 TL 50 200 Td ({small_print}) Tj T* (at most.) Tj ET"
    )


def test_pdf_footnote_follows_the_body_without_its_marker(read):
    document = read("a.pdf", create_pdf(draw_page_with_small_print("free", "15 people"), draw_lines("is new.")))
    assert get_texts(document) == ["It is free and the pump\nis new.", "5 people\nat most."]
    assert document.blocks[0].runs[0].notes == ("5 people\nat most.",)


@pytest.mark.parametrize("base", ["10", "5 cm"])
def test_pdf_exponent_is_not_a_footnote_marker(read, base):
    document = read("a.pdf", create_pdf(draw_page_with_small_print(base, "15 people")))
    assert get_texts(document) == [f"It is {base}¹ and the pump", "15 people\nat most."]
