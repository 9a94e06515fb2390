import json
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from edusim.cli.app import command_group
from edusim.errors import InputError
from edusim.io.edus import read_segmenter_input
from edusim.io.text_lists import TextListOptions, read_list_file

TEXTS = ["It rained, so we left.", "We left; it rained.", 'She said "no".', "One\nand two.", "A\ttab.", "NA"]
COLUMN = pd.DataFrame({"text": TEXTS})
WRITERS = {
    "commas.csv": lambda name: COLUMN.to_csv(name, index=False),
    "semicolons.csv": lambda name: COLUMN.to_csv(name, index=False, sep=";"),
    "no header.csv": lambda name: COLUMN.to_csv(name, index=False, header=False),
    "index.csv": lambda name: COLUMN.to_csv(name, header=["review"]),
    "series.csv": lambda name: pd.Series(TEXTS).to_csv(name, index=False),
    "title.csv": lambda name: Path(name).write_bytes(f"Notes of May\n{COLUMN.to_csv(index=False)}".encode()),
    "titled.txt": lambda name: Path(name).write_bytes(("Notes, May\t\n" + COLUMN.to_csv(sep="\t")).encode("utf-16")),
    "commas.txt": COLUMN.to_csv,
    "a.xlsx": lambda name: COLUMN.to_excel(name, index=False),
    "a.parquet": COLUMN.to_parquet,
    "a.jsonl": lambda name: COLUMN.to_json(name, orient="records", lines=True),
}


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read_documents(name):
    return [
        document.text for document in read_segmenter_input(name, None, TextListOptions(), has_lines=False).documents
    ]


@pytest.mark.parametrize("name", WRITERS)
def test_mine_and_segment_read_the_same_texts_from_every_format(name):
    WRITERS[name](name)
    assert read_list_file(name, TextListOptions()).texts == read_documents(name) == TEXTS


def test_ambiguous_first_row_requires_the_header_option():
    COLUMN.to_csv("a.csv", index=False, header=["Review"])
    with pytest.raises(InputError, match=r"line 1: .* --header or --no-header"):
        read_list_file("a.csv", TextListOptions())
    assert read_list_file("a.csv", TextListOptions(header=True)).texts == TEXTS
    assert read_list_file("a.csv", TextListOptions(header=False)).texts == ["Review", *TEXTS]


@pytest.mark.parametrize(
    "text", ["Subject\tLunch\nMessage\tHello\n\nWe left.\n", "Hi, you\nQuestion, then\nWell, no\n", "text\nGo."]
)
def test_prose_is_not_detected_as_a_table(text):
    Path("a.txt").write_bytes(text.encode())
    assert read_documents("a.txt") == [text]


def test_segment_yields_a_document_for_each_row():
    table = "id,note\n1,She left because it rained.\n2,\n3,Go.\n"
    result = CliRunner().invoke(command_group, "segment --column note --format json", table)
    edu_texts = [[edu["text"] for edu in json.loads(line)] for line in result.stdout.splitlines()]
    assert edu_texts == [["She left", "because it rained."], [], ["Go."]]
    Path("a.jsonl").write_text(result.stdout)
    assert read_documents("a.jsonl") == ["She left because it rained.", "", "Go."]


@pytest.mark.parametrize(
    "text",
    [
        "Form, Content\n\nWhen it rains, we stay.\n\nIf not, we go.\n",
        "Form,Content\nWhen it rains, we stay.\nIf not, we go.\n",
        "One more; question\nIt broke; help me\nIt is late; help me\n",
        "Short, message\nIt cost 1,000 euros\nIt cost 2,500 euros\n",
        "We asked two things.\nQuestion\tAnswer\nWho\tAnn\nWhen\tMay\n",
        "Mind,Body\nWe think,so we are.\nWe run,so we live.",
        "Body,Mind\nIt costs 1,000 dollars.\nWe sold 2,500 units.",
        "Text, Context\nIn spring, 1999\nIn summer, 2001",
        "We met them in the spring\nand left in the fall\nid\ttext\n1\tGo\n2\tStay",
        "Subject:\tMessage\nFrom:\tAnn Lee\nTo:\tBob\nPlease come on Monday.",
        '{"a": "x"} is the format we use.\nIt is simple.',
        "[1] Smith, J.\n[2] Jones, K.\n",
        '["Go", he said.]\nWe went.\n',
    ],
)
def test_text_with_delimiters_is_not_split_into_columns(text):
    Path("a.txt").write_bytes(text.encode())
    assert read_documents("a.txt") == [text]
    assert read_list_file("a.txt", TextListOptions()).texts == list(filter(None, text.splitlines()))


@given(st.lists(st.lists(st.sampled_from(["Body", "text", "we left", "Go."]), min_size=1), min_size=1))
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=50)
def test_comma_separated_clauses_are_never_a_table(clause_lists):
    lines = list(map(", ".join, clause_lists))
    Path("a.txt").write_text("\n".join(lines))
    assert read_list_file("a.txt", TextListOptions()).texts == lines


@pytest.mark.parametrize(
    "table", ["id, text\n1, Go.\n2, Stay.", "Export\nid;text\na;Go.\nb;Stay.", '"text","tag"\n"Go.",a\n"Stay.",']
)
def test_unambiguous_table_is_detected_in_a_text_file(table):
    Path("a.txt").write_text(table)
    assert read_list_file("a.txt", TextListOptions()).texts == read_documents("a.txt")
    assert list(map(str.strip, read_documents("a.txt"))) == ["Go.", "Stay."]


@pytest.mark.parametrize("read", [read_documents, lambda name: read_list_file(name, TextListOptions())])
@pytest.mark.parametrize("other_name", ["message", "answer"])
def test_ambiguous_column_error_lists_the_text_columns(read, other_name):
    Path("a.csv").write_text(f"id,prompt,{other_name}\n1,Why?,It was late.\n2,Why?,It rained all day")
    with pytest.raises(InputError, match=rf'2 "prompt", 3 "{other_name}"\. Select one with --column'):
        read("a.csv")


def test_numbers_dates_and_labels_are_not_text_columns():
    Path("a.csv").write_text("sentence,sent,topic,body\n1,5 May 2024 10:00 AM,Lost card,Go.")
    assert read_list_file("a.csv", TextListOptions()).texts == ["Go."]


@pytest.mark.parametrize("name", ["a.json", "a.txt"])
@pytest.mark.parametrize("layout", [{}, {"indent": 4, "ensure_ascii": False}])
@pytest.mark.parametrize(
    ("value", "expected_ids", "expected_copy"),
    [
        (["Zoë", "Go.", None], [1, 2, 3], ["Zoë", None]),
        ({"a.b": "Zoë", "c": "Go.", "": None}, ["a.b", "c", ""], {"a.b": "Zoë", "": None}),
    ],
)
def test_a_json_list_is_read_and_copied_in_its_format(name, layout, value, expected_ids, expected_copy):
    Path(name).write_text(json.dumps(value, **layout), "utf-8")
    text_list = read_list_file(name, TextListOptions())
    assert text_list.texts == read_documents(name) == ["Zoë", "Go.", ""]
    assert text_list.ids == expected_ids
    text_list.write_without_rows({1}, "copy.json")
    assert Path("copy.json").read_text("utf-8") == json.dumps(expected_copy, **layout) + "\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"a": "Go.", "a": "Stay."}', 'key "a": the key occurs 2 times'),
        ('{\n"a": "Go.",\n"b": {"c": "Stay."}}', 'key "b": the value is not a string'),
        ('{"a":"Go.","b":{"c":"Stay."}}', 'key "b": the value is not a string'),
        ('["Go.", 5]', "item 2: the value is not a string"),
        ('["Go.", "\\ud83d"]', "item 2: .* lone surrogate"),
        ('[\n"Go."\n"Stay."]', "line 3: invalid JSON"),
        ('[\n["Go."],\n["Go."]\n]', "not a list of texts"),
        ("[]", "no texts"),
    ],
)
def test_invalid_json_list_error_names_its_location(content, message):
    Path("a.json").write_text(content)
    with pytest.raises(InputError, match=message):
        read_list_file("a.json", TextListOptions())


@pytest.mark.parametrize("name", ["a.jsonl", "a.txt"])
def test_json_lines_with_one_row_is_a_table(name):
    Path(name).write_text('{"id": "a", "text": "Go."}\n')
    assert read_list_file(name, TextListOptions()).texts == read_documents(name) == ["Go."]


def test_deduplicated_copy_preserves_invalid_utf_8_bytes():
    Path("a.txt").write_bytes(b"\xef\xbb\xbfGo.\r\n5\xb0 and \xe2\x82\xac5\rStay.")
    read_list_file("a.txt", TextListOptions()).write_without_rows({0}, "copy.txt")
    assert Path("copy.txt").read_bytes() == b"\xef\xbb\xbf5\xb0 and \xe2\x82\xac5\rStay."


def test_tab_indented_paragraphs_are_not_a_table():
    Path("a.txt").write_text(text := "Part 1\tBody\n\tIt was dark outside.\n\tWe ran to the car.")
    assert read_documents("a.txt") == [text]


@pytest.mark.parametrize("header", ["title,body", "prompt,response", "question,answer", "text,translation"])
def test_second_text_column_with_short_cells_requires_the_column_option(header):
    Path("a.csv").write_text(f"{header}\nSay hi,Paris\nSay hi,Lyon")
    with pytest.raises(InputError, match="several columns contain text"):
        read_list_file("a.csv", TextListOptions())


def test_single_line_object_with_several_texts_is_a_list():
    Path("a.txt").write_text('{"title":"Save the file","text":"Open the file","ok":"OK"}')
    assert read_list_file("a.txt", TextListOptions()).texts == ["Save the file", "Open the file", "OK"]
