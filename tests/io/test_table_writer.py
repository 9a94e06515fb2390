import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edusim.io.pairs import read_pairs, write_results


def write_single_chunk(table, columns, output):
    write_results([(table, columns)], output)


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("results")


def create_table(directory, text):
    (directory / "in").write_bytes(text.encode())
    return read_pairs(directory / "in", labelled=False)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("out.tsv", "text_a\ttext_b\tp\na\tb\t0.5\n"),
        ("out.CSV", "text_a;text_b;p\na;b;0.5\n"),
        ("out.jsonl", '{"text_a": "a", "text_b": "b", "p": 0.5}\n'),
        ("out.txt", "text_a;text_b;p\na;b;0.5\n"),
    ],
)
def test_output_format_follows_the_extension_or_the_input(directory, name, expected):
    write_single_chunk(create_table(directory, "text_a;text_b\na;b"), {"p": [0.5]}, directory / name)
    assert (directory / name).read_text() == expected


def test_no_input_column_is_overwritten(directory, capsys):
    write_single_chunk(create_table(directory, "text_a,text_b,P,p_2\na,b,x,y"), {"p": [1]}, None)
    assert capsys.readouterr().out == "text_a,text_b,P,p_2,p_3\na,b,x,y,1\n"


def test_duplicate_column_names_get_unique_keys(directory):
    write_single_chunk(create_table(directory, "text_a,text_b,n,n\na,b,x,y"), {}, directory / "out.jsonl")
    assert list(json.loads((directory / "out.jsonl").read_text())) == ["text_a", "text_b", "n", "n_2"]


def test_missing_header_is_generated(directory, capsys):
    write_single_chunk(create_table(directory, "7\tIt is a.\tIt is b."), {"p": [1]}, "-")
    assert capsys.readouterr().out == "column_1\ttext_a\ttext_b\tp\n7\tIt is a.\tIt is b.\t1\n"


def test_json_lines_keep_their_keys_and_types(directory, capsys):
    items = [{"text_a": "=a", "text_b": "b", "tags": [1, {}], "n": None}, {"text_a": "c", "text_b": "d"}]
    write_single_chunk(create_table(directory, "\n".join(map(json.dumps, items))), {"p": [1, 0]}, None)
    written = list(map(json.loads, capsys.readouterr().out.splitlines()))
    assert written == [{**items[0], "p": 1}, {**items[1], "p": 0}]


def test_formulas_are_escaped_and_numbers_are_not(directory, capsys):
    write_single_chunk(create_table(directory, "text_a,text_b,n\n=1+1,@a,-1\n-2+3, +b,+2.5e-3"), {"p": [-0.5, 1]}, None)
    assert capsys.readouterr().out == "text_a,text_b,n,p\n'=1+1,'@a,-1,-0.5\n'-2+3,' +b,+2.5e-3,1\n"


def test_control_characters_are_escaped_on_a_terminal(directory, capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout.buffer, "isatty", lambda: True)
    write_single_chunk(create_table(directory, "text_a,text_b\n\x1b[2Ja,b"), {}, None)
    assert capsys.readouterr().out == "text_a,text_b\n\\u001b[2Ja,b\n"


def test_result_count_mismatch_writes_no_file(directory):
    with pytest.raises(ValueError, match="shorter"):
        write_single_chunk(create_table(directory, "text_a,text_b\na,b\nc,d"), {"p": [1]}, directory / "short.csv")
    assert not (directory / "short.csv").exists()


# In TSV, a cell with both tabs and line breaks can be indistinguishable from rows with literal quotes.
cells = (st.text("a1 \"',;=-\x1bé\n\r") | st.text("a1 \"',;=-\x1bé\t")).filter(str.strip)


@pytest.mark.parametrize("name", ["out.tsv", "out.csv", "out.jsonl"])
@given(pairs=st.lists(st.tuples(cells, cells), min_size=1, max_size=4))
def test_text_formats_round_trip(directory, name, pairs):
    table = create_table(directory, "\n".join(json.dumps({"text_a": a, "text_b": b}) for a, b in pairs))
    write_single_chunk(table, {"p": list(range(len(pairs)))}, directory / name)
    assert read_pairs(directory / name, labelled=False).pairs == pairs
