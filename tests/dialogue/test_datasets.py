import gzip
import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edusim import InputError
from edusim.dialogue.chats import parse_chats
from edusim.dialogue.datasets import load_dialogues, load_training_dialogues
from edusim.io.tables.writer import write_rows

DIALOGUES = [["[Sighs] Hello, Zoë.", "Hi."], ["Tea?", "Yes.", "Here."]]
PLAIN = "\n\n".join(map("\n".join, DIALOGUES)) + "\n"


def format_json_lines(records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


def create_messages(turns):
    return [{"role": "system", "content": "Be brief."}, *({"role": "user", "content": turn} for turn in turns)]


FILES = {
    "plain.txt": PLAIN.encode(),
    "windows.TXT": f"\n \n{PLAIN}\n\n".replace("\n\n", "\n \t\n\n").replace("\n", "\r\n").encode("cp1252"),
    "wide": PLAIN.encode("utf-16"),
    "plain.txt.gz": gzip.compress(PLAIN.encode()),
    "daily.txt": "".join(f"{' __eou__ '.join(turns)} __eou__\n" for turns in DIALOGUES).encode(),
    "chat.jsonl": format_json_lines({"messages": create_messages(turns)} for turns in DIALOGUES).encode("utf-8-sig"),
    "chat.txt": format_json_lines({"Messages": create_messages(turns)} for turns in DIALOGUES).encode(),
    "lists.jsonl": format_json_lines(DIALOGUES).encode(),
    "lists": format_json_lines(map(create_messages, DIALOGUES)).encode(),
    "whole.json": json.dumps(DIALOGUES, indent=1).encode(),
    "line.json": json.dumps(list(map(create_messages, DIALOGUES))).encode(),
    "shared.jsonl": format_json_lines(
        {"conversations": [{"from": "gpt", "value": turn} for turn in turns]} for turns in DIALOGUES
    ).encode(),
    "parts.jsonl": format_json_lines(
        [{"content": None}, *({"content": [{"type": "image"}, {"text": turn}]} for turn in turns)]
        for turns in DIALOGUES
    ).encode(),
    "threads.jsonl": format_json_lines(
        {"conversationId": thread, "text": DIALOGUES[thread][turn]}
        for thread, turn in [(0, 0), (1, 0), (1, 1), (0, 1), (1, 2)]
    ).encode(),
    "messages.csv": (
        "Chats of May\nConversation ID;Turn;Role;Text\n7;2;bot;Hi.\n8;0;system;Be brief.\n8;1;user;Tea?\n"
        "8;10;user;Here.\n8;9;bot;Yes.\n7;1;user;[Sighs] Hello, Zoë."
    ).encode("cp1252"),
    "turns.TSV": "id\tturn_1\tturn_2\tturn_3\n1\t[Sighs] Hello, Zoë.\tHi.\t\n2\tTea?\tYes.\tHere.".encode(),
    "table.txt": 'chat,text\n1,"[Sighs] Hello, Zoë."\n1,Hi.\n2,Tea?\n2,Yes.\n2,Here.'.encode(),
    "cells.tsv": ("id\tdialog\n" + "".join(f"1\t{json.dumps(turns)}\n" for turns in DIALOGUES)).encode(),
    "prompts.jsonl": "".join(format_json_lines(create_messages(turns)) for turns in DIALOGUES).encode(),
    "blanks.jsonl": "\n".join(format_json_lines(create_messages(turns)) for turns in DIALOGUES).encode(),
}


@pytest.mark.parametrize("name", FILES)
def test_every_file_format_yields_the_same_dialogues(name, tmp_path):
    (tmp_path / name).write_bytes(FILES[name])
    assert list(load_dialogues(tmp_path / name)) == DIALOGUES


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet"])
def test_directory_of_workbooks_or_parquet_is_read(suffix, tmp_path):
    rows = [[index, turn] for index, turns in enumerate(DIALOGUES) for turn in turns]
    write_rows(["chat", "message"], rows, suffix, tmp_path / f"a{suffix}")
    assert list(load_dialogues(tmp_path)) == DIALOGUES


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b" \n", "a.txt: there are no dialogues"),
        ("a.jsonl", b"", "there are no dialogues"),
        ("a.txt", b"a\n\nb\n", "no dialogue has two turns"),
        ("a.txt", b"a\n" + b"b" * 20_001, "line 2: an utterance exceeds"),
        ("a.jsonl", b'["a", "b"]\n\n["a", \n["c"]', "line 3: invalid JSON"),
        ("a.jsonl", b'{"messages": [\n["a", "b"]\n["a", "b"]', "line 1: invalid JSON"),
        ("a.json", b'[\n["a", "b"],\n["a" "b"]\n]', "line 3: invalid JSON"),
        ("a.jsonl", b'["a", "b"]\n{"id": 1}', "line 2: not a dialogue"),
        ("a.jsonl", b'["a", "b"]\n["a", 7]', "line 2: a turn has no text"),
        ("a.jsonl", b'{"messages": 7}', "line 1: not a dialogue"),
        ("a.jsonl", b"[" * 100_000, "invalid JSON"),
        ("a.jsonl", b"[]\n" + b"[" * 200 + b"]" * 200, "line 2: the JSON is nested deeper"),
        ("a.xml", b"<document>\n<s>", "line 2: invalid XML"),
        ("a.xml", b"<s>" * 200, "nested deeper"),
        ("a.jsonl", b'{"split": "train", "turns": []}\n{"split": "eval", "turns": []}', "split is 'eval'"),
        ("a.xml", b"<rst/>", "no <s> element"),
        ("a.txt.gz", gzip.compress(b"a\nb")[:-9], "compressed file is damaged"),
        ("a.csv", b"a,b\nc,d", "no header row with dialogue columns"),
        ("a.csv", b"thread,text\n1,a\n,b", "line 3: the conversation id is empty"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_malformed_file_error_names_the_line(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        list(load_dialogues(tmp_path / name))


values = st.recursive(
    st.none() | st.integers() | st.text(max_size=3),
    lambda children: (
        st.lists(children, max_size=3)
        | st.dictionaries(st.sampled_from(["messages", "content", "role", "dialogue", "split", "text"]), children)
    ),
    max_leaves=8,
)


@given(st.lists(values, max_size=3))
def test_any_json_gives_utterances_or_a_clear_error(records):
    try:
        dialogues = list(parse_chats(format_json_lines(records), "a"))
    except InputError as error:
        assert str(error).startswith(("a, line", "a, item"))
    else:
        assert all(turn.strip() for dialogue in dialogues for turn in dialogue.turns)


def test_films_are_split_whole_and_read_in_one_version(tmp_path):
    for film in range(20):
        (tmp_path / f"{film}_43512_54256_the_test.txt").write_text(f"Film {film} .\n\n<i>Yes . </ i>\n")
    words = '<s id="1"><time id="T1S"/><w>Film</w>\n<w>20</w><w>.</w></s><s>Yes .</s>'
    for version in (1, 2):
        (tmp_path / f"20_4351{version}_54256_x.xml.gz").write_bytes(
            gzip.compress(f"<document>{words}</document>".encode())
        )
    train, dev = map(list, load_training_dialogues(tmp_path, None))
    assert (len(dev), len(list(load_dialogues(tmp_path)))) == (2, 21)
    assert sorted(train + dev) == sorted([f"Film {film} .", "Yes ."] for film in range(21))


def test_directory_splits_are_inferred_from_file_names(tmp_path):
    for name in ("train", "valid", "README"):
        (tmp_path / f"{name}.txt").write_text(f"{name}\nyes")
    assert list(map(list, load_training_dialogues(tmp_path, None))) == [[["train", "yes"]], [["valid", "yes"]]]
    with pytest.raises(InputError, match="no test split"):
        list(load_dialogues(tmp_path, "test"))
    (tmp_path / "notes.txt").write_text("a\nb")
    with pytest.raises(InputError, match=r"notes\.txt: the path lacks a split name"):
        load_training_dialogues(tmp_path, None)


def test_logs_named_by_date_are_all_read_and_hidden_ones_are_not(tmp_path, caplog):
    (tmp_path / ".old").mkdir()
    for name in ("2024_01_01_log.txt", "2024_01_02_log.txt", "Licence to Kill.txt", ".old/a.txt", "a.doc"):
        (tmp_path / name).write_text(PLAIN, "utf-8")
    assert list(load_dialogues(tmp_path)) == DIALOGUES * 3
    assert "a.doc" in caplog.text


@pytest.mark.parametrize("table", ["file,topic\na.txt,tea,milk", "file,turns\na.txt,5", ""])
def test_non_dialogue_table_is_skipped_with_a_warning(table, tmp_path, caplog):
    (tmp_path / "a.txt").write_text(PLAIN, "utf-8")
    (tmp_path / "b.tsv").write_bytes(FILES["cells.tsv"])
    (tmp_path / "metadata.csv").write_text(table)
    assert list(load_dialogues(tmp_path)) == DIALOGUES * 2
    assert "1, such as" in caplog.text and "metadata.csv" in caplog.text


def test_first_utterance_is_not_treated_as_a_header(tmp_path):
    (tmp_path / "a.txt").write_text("Well, messages?\nNone.")
    assert list(load_dialogues(tmp_path / "a.txt")) == [["Well, messages?", "None."]]


def test_duplicate_dialogue_is_kept_only_in_its_first_split(tmp_path, monkeypatch):
    monkeypatch.setenv("EDUSIM_CACHE", str(tmp_path / "cache"))
    rows = [("test", "A!"), ("test", "c"), ("train", "a"), ("train", "a"), ("validation", "b"), ("test", "b")]
    records = [{"data_split": split, "turns": [{"speaker": "system", "utterance": text}] * 2} for split, text in rows]
    with zipfile.ZipFile(tmp_path / "data.zip", "w") as archive:
        archive.writestr("data/dialogues.json", json.dumps(records))
        archive.writestr("data/ontology.json", "{}")
    splits = [list(load_dialogues(tmp_path / "data.zip", split)) for split in ("train", "dev", "test")]
    assert splits == [[[text] * 2] for text in "abc"]


def test_the_real_corpora_are_read(corpora):
    assert len(list(load_dialogues("opensubtitles", "dev"))) == 161
    assert 700 < len(list(load_dialogues("dailydialog"))) < 800


def test_exported_spreadsheet_may_have_a_title_and_decimal_turn_numbers(tmp_path):
    rows = "Chats\t\t\n\t\t\nchat\tturn\ttext\n1\t2.0\tHi.\n1\t1.0\tHello.\n"
    (tmp_path / "a.txt").write_text(rows, "utf-16")
    assert list(load_dialogues(tmp_path / "a.txt")) == [["Hello.", "Hi."]]
