import csv
import io
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from edusim.errors import InputError
from edusim.io.pairs import read_pairs
from edusim.io.tables.columns import PairColumnOptions

PAIRS = [("It rained, so we left.", "We left; it rained."), ("He is in.", "She is out.")]
ROWS = "It rained, so we left.\tWe left; it rained.\t1\nHe is in.\tShe is out.\t0\n"
HEADER = "text_a\ttext_b\tlabel\n"


@pytest.fixture(scope="module")
def read_pair_text(tmp_path_factory):
    directory = tmp_path_factory.mktemp("pairs")

    def write_and_read_pairs(text, name="pairs.txt", labelled=True, **columns):
        (directory / name).write_bytes(text.encode())
        return read_pairs(directory / name, labelled=labelled, columns=PairColumnOptions(**columns))

    return write_and_read_pairs


VARIANTS = {
    "tabs": HEADER + ROWS,
    "commas": 'text_a,text_b,label\n"It rained, so we left.",We left; it rained.,1\nHe is in.,She is out.,0',
    "comma and space": 'a, b, label\n"It rained, so we left.", "We left; it rained.", 1\nHe is in., "She is out.", 0',
    "semicolons": 'It rained, so we left.;"We left; it rained.";1,0\nHe is in.;She is out.;0,0',
    "json lines": '{"text_a": "It rained, so we left.", "text_b": "We left; it rained.", "label": true}\n\n'
    '{"label": 0.0, "id": 7, "text_b": "She is out.", "text_a": "He is in."}',
    "no header": ROWS,
    "no header, ids and labels first": "yes\tp1\t{}\t{}\n NO \tp2\t{}\t{}".format(*PAIRS[0], *PAIRS[1]),
    "other names": " Sentence 1 \tSENTENCE2\tIs_Duplicate\n" + ROWS,
    "everyday names": "original\tparaphrase\tsame\n" + ROWS,
    "unknown names": "essay\tbook\tlabel\n" + ROWS,
    "title": "Pairs, as of May\nSource\tsurvey\n\n" + HEADER + ROWS,
    "title above everyday names": "May\noriginal\trewrite\tlabel\n" + ROWS,
    "blank rows": HEADER + ROWS.replace("\n", "\n\t\t\n \n"),
    "cr": (HEADER + ROWS).replace("\n", "\r"),
    "crlf and a mark": "\ufeff" + (HEADER + ROWS).replace("\n", "\r\n"),
    "extra column": (HEADER + ROWS).replace("\n", "\tsome more words\n"),
    "trailing delimiters": HEADER + ROWS.replace("\n", "\t\t\n"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_format_variants_yield_the_same_pairs(read_pair_text, variant):
    table = read_pair_text(VARIANTS[variant])
    assert (table.pairs, table.labels) == (PAIRS, [1, 0])


def test_null_like_and_numeric_cells_stay_strings(read_pair_text):
    assert read_pair_text("text_a,text_b\nNA,null\n007,1e3", labelled=False).pairs == [("NA", "null"), ("007", "1e3")]


def test_labels_are_not_read_unless_needed(read_pair_text):
    assert read_pair_text(HEADER + "a\tb\tmaybe", labelled=False).labels is None


def test_location_is_the_line_number_in_the_file(read_pair_text):
    table = read_pair_text('Title\ntext_a,text_b\n"one\ntwo",b\n\nc,d', "pairs.csv", labelled=False)
    assert table.format_location(1).endswith("pairs.csv, line 6")


def test_columns_are_selected_by_name_or_number(read_pair_text):
    text = "Mine\tNote\tTheirs\tOK\nx y\tsome note\tz w\tyes"
    for columns in ({"text_a": "mine", "text_b": "theirs"}, {"text_a": 1, "text_b": "3"}):
        table = read_pair_text(text, label="ok", **columns)
        assert (table.pairs, table.labels) == ([("x y", "z w")], [1])


def test_ambiguous_first_row_requires_the_header_option(read_pair_text):
    text = "right\tcorrect\nbig\tlarge"
    with pytest.raises(InputError, match=r"line 1: .* --header or --no-header"):
        read_pair_text(text, labelled=False)
    assert len(read_pair_text(text, labelled=False, header=True).pairs) == 1
    assert len(read_pair_text(text, labelled=False, header=False).pairs) == 2


@pytest.mark.parametrize("title", ["Export,2024-01-01", "Export,May"])
@pytest.mark.parametrize("header", [None, True])
def test_header_is_detected_below_a_multi_cell_title(read_pair_text, title, header):
    table = read_pair_text(f"{title}\noriginal,rewrite\nIt is.,It was.", labelled=False, header=header)
    assert table.pairs == [("It is.", "It was.")]


@pytest.mark.parametrize(
    "rows", ["big,large\nleft,right\nup,down", "He is.,He was.\na,b\nIt is.,It was.", "x,y\n" * 4 + "a,b\nIt is.,No."]
)
def test_pairs_above_a_header_are_not_dropped_as_a_title(read_pair_text, rows):
    with pytest.raises(InputError, match="line 1: a data row precedes the header"):
        read_pair_text(rows, labelled=False)


@pytest.mark.parametrize("index", [False, [0, 1], [7, 3]])
def test_pandas_default_header_is_not_a_pair(read_pair_text, index):
    saved = pd.DataFrame(PAIRS, index or None).to_csv(index=bool(index))
    assert read_pair_text(saved, labelled=False).pairs == PAIRS


def test_first_row_with_a_label_is_not_a_header(read_pair_text):
    assert read_pair_text("a\tb\t1\nc\td\t0").labels == [1, 0]


@pytest.mark.parametrize(
    "rows",
    [
        ['"Open\tb\t1', "c\td\t0"],
        ['"Open\tb\t1', "c\td\t0", 'close"\tf\t1'],
        ['a\t"Open\t1', 'close"\td\t0', 'a\t"Open\t1', 'close"\td\t0'],
        ['"Open\tclose"\t1'],
        ['"Whole."\tHe said "no".\t1'],
    ],
)
def test_unbalanced_quotes_in_tsv_are_literal(read_pair_text, rows):
    assert read_pair_text(HEADER + "\n".join(rows)).pairs == [tuple(row.split("\t")[:2]) for row in rows]


quotable = st.sampled_from(["a b", '"a b', 'a b"'])


@given(st.lists(st.tuples(quotable, quotable), min_size=1, max_size=6), st.sampled_from([HEADER, ""]))
@example([('"a b', 'a b"')], "")
def test_unbalanced_quotes_never_merge_rows(read_pair_text, pairs, header):
    assert len(read_pair_text(header + "".join(f"{a}\t{b}\t1\n" for a, b in pairs)).pairs) == len(pairs)


cells = st.text('ab ",;\n\ré\u2028', min_size=1).filter(str.strip)


@given(
    st.lists(st.tuples(cells, cells), min_size=1, max_size=5),
    st.sampled_from("\t,;"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_csv_module_output_round_trips(read_pair_text, pairs, delimiter, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows([("text_a", "text_b"), *pairs])
    assert read_pair_text(text.getvalue(), labelled=False).pairs == pairs


fragments = st.sampled_from(["text_a", "text_b", "label", "a b", "1", *'\t\t,;\n\n"{}:', '{"a":', " "])


@given(st.lists(fragments, max_size=20).map("".join), st.booleans(), st.sampled_from([None, True, False]))
def test_arbitrary_text_yields_pairs_or_an_input_error(read_pair_text, text, labelled, header):
    try:
        table = read_pair_text(text, labelled=labelled, header=header)
    except InputError as error:
        assert "pairs.txt" in str(error)
    else:
        assert table.pairs


def test_one_megabyte_cell_is_read(read_pair_text):
    assert len(read_pair_text(HEADER + "word " * 200_000 + "\tb\t1").pairs[0][0]) == 1_000_000


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "a\t \t1", "line 2: a text is empty, as in every row"),
        (HEADER + "a\tb\tmaybe", r'line 2: label "maybe" is not one of .* --label'),
        ("It is a.\tIt is b.\t2\n" + ROWS, 'line 1: label "2"'),
        (HEADER + "a\tb\n" + ROWS, "line 2: the row has 2 cells, but line 1 has 3"),
        ("text_a,text_b,label\na, or so,b,1", "line 2: the row has 4 cells"),
        ('text_a,text_b,label\n"a,b,1\nc,d,0', "line 2: a cell opens with a quote"),
        (ROWS + HEADER + ROWS, "line 1: a data row precedes the header on line 3"),
        (HEADER, "there are no pairs"),
        ("", "there are no pairs"),
        ("text_a\ttext_b\tdiffers\n" + ROWS, "cannot identify the label column"),
        ("text_a\tnote\tlabel\n" + ROWS, "--text-a and --text-b"),
        ("id\ttext\tlabel\np1\tA text.\t1", "--text-a and --text-b"),
        ("text_a\ttext_b\tlabel\tLabel\na\tb\t1\t0", '2 columns are named "label"'),
        ('{"text_a": "a", "text_b": "b", "label": 1}\n{"text_a"', "line 2: invalid JSON"),
        ('{"text_a": "a", "text_b": "b", "label": 1}\n[]', "line 2: not a JSON object"),
        ('{"text_a": ["a"], "text_b": "b", "label": 1}', '"text_a" is not text'),
        ('{"text_a": "\\ud800", "text_b": "b", "label": 1}', "line 1: a string contains a lone surrogate"),
    ],
)
def test_error_names_the_location_and_cause(read_pair_text, text, message):
    with pytest.raises(InputError, match=f"pairs.txt.*{message}"):
        read_pair_text(text)


@pytest.mark.parametrize("selector", ["nope", 0, "4"])
def test_unknown_column_error_lists_the_columns(read_pair_text, selector):
    with pytest.raises(InputError, match=f'no column "{selector}"; its columns are 1 "text_a", 2'):
        read_pair_text(HEADER + ROWS, text_a=selector)


def test_any_parallel_file_selects_the_whole_set(tmp_path):
    files = {"x_s1.txt": '"Open\nb\tc\n', "x_s2.txt": "d\r\ne\r\n\r\n", "x.labels": "1\n0"}
    for name, text in files.items():
        (tmp_path / name).write_bytes(text.encode())
    for name in files:
        table = read_pairs(tmp_path / name, labelled=True)
        assert (table.pairs, table.labels) == ([('"Open', "d"), ("b\tc", "e")], [1, 0])

    (tmp_path / "x.labels").write_text("1\n")
    with pytest.raises(InputError, match=r"x\.labels: its line count is 1, but that of x_s1\.txt is 2"):
        read_pairs(tmp_path / "x_s1.txt", labelled=True)
    (tmp_path / "x.labels").unlink()
    assert len(read_pairs(tmp_path / "x_s1.txt", labelled=False).pairs) == 2


def test_the_sample_pairs_are_balanced():
    labels = read_pairs(Path(__file__).parents[2] / "data" / "pairs.tsv", labelled=True).labels
    assert (labels.count(1), labels.count(0)) == (40, 40)
