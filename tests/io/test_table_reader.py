import contextlib
import datetime
import decimal
import gzip
import io
import json
import re
import zipfile
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from edusim.cli.app import command_group
from edusim.corpora.pairs import load_pairs
from edusim.errors import InputError
from edusim.io import pairs, text
from edusim.io.pairs import read_pairs
from edusim.io.tables import parquet, workbooks
from edusim.io.tables.columns import PairColumnOptions
from edusim.io.tables.writer import write_rows
from edusim.io.text_lists import TextListOptions, read_list_file

ROWS = [["text_a", "text_b", "label"], ["It is.\nSo.", "007", True], ["NA", "Zoë", False]]
PAIRS = [("It is.\nSo.", "007"), ("NA", "Zoë")]


@pytest.fixture(autouse=True, scope="module")
def working_directory(tmp_path_factory):
    with contextlib.chdir(tmp_path_factory.mktemp("tables")):
        yield


def write_workbook(name="a.xlsx", **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "Hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(name)
    return name


def patch_workbook(name, old, new):
    """Replace the pattern `old` with `new` in the XML of workbook `name`, and return `name`."""
    with zipfile.ZipFile(io.BytesIO(Path(name).read_bytes())) as before, zipfile.ZipFile(name, "w") as after:
        for entry in before.namelist():
            after.writestr(entry, re.sub(old, new, before.read(entry)))
    return name


def write_parquet(rows, name="a.parquet"):
    pq.write_table(pa.table({column[0]: column[1:] for column in zip(*rows, strict=True)}), name)
    return name


def read_pair_table(name, labelled=False, **columns):
    return read_pairs(name, labelled=labelled, columns=PairColumnOptions(**columns))


def run_command(line, stdin=None):
    return CliRunner().invoke(command_group, line.split(), stdin, catch_exceptions=False)


WRITERS = {
    "workbook": lambda: write_workbook(Data=ROWS),
    "title, margin and blanks": lambda: write_workbook(Data=[["Survey"], [], *([None, *row] for row in ROWS), [" "]]),
    "no header": lambda: write_workbook(Data=ROWS[1:]),
    "hidden sheet": lambda: write_workbook(Hidden=[["a", "b"]], Data=ROWS),
    "wrong extension": lambda: write_workbook("a.csv", Data=ROWS),
    "wrong size": lambda: patch_workbook(write_workbook(Data=ROWS), b'ref="A1:C3"', b'ref="A1:A1"'),
    "parquet": lambda: write_parquet(ROWS),
}


@pytest.mark.parametrize("table_format", WRITERS)
def test_workbooks_and_parquet_yield_the_same_pairs(table_format):
    table = read_pair_table(WRITERS[table_format](), labelled=True)
    assert (table.pairs, table.labels) == (PAIRS, [1, 0])


@pytest.mark.parametrize("table_format", ["workbook", "parquet"])
def test_binary_tables_are_read_from_pipes_gzip_and_split_directories(table_format, tmp_path):
    name = WRITERS[table_format]()
    assert run_command("similarity - --raw --metric ter", Path(name).read_bytes()).stdout.endswith(
        "NA\tZoë\tfalse\t100.0\n"
    )
    (tmp_path / f"TEST{Path(name).suffix.upper()}.gz").write_bytes(gzip.compress(Path(name).read_bytes()))
    (tmp_path / "~$test.xlsx").touch()
    assert load_pairs(str(tmp_path), split=None, default_split="test", labelled=True).pairs == PAIRS


def test_multiple_sheets_require_a_selector():
    name = write_workbook(Notes=[["By Ann"]], Data=ROWS)
    with pytest.raises(InputError, match=r'2 "Notes", 3 "Data"\. Choose one with --sheet'):
        read_pair_table(name)
    assert read_pair_table(name, sheet="data").pairs == read_pair_table(name, sheet="3").pairs == PAIRS
    assert read_pair_table(name, sheet="3", text_a="2", text_b="1").pairs[1] == ("Zoë", "NA")
    assert read_pair_table(name, sheet="3").format_location(1) == 'a.xlsx, sheet "Data", row 3'
    assert run_command(f"similarity {name} --raw --sheet Data").exit_code == 0
    with pytest.raises(InputError, match='no sheet "x"'):
        read_pair_table(name, sheet="x")


def test_numbers_and_dates_are_read_as_text():
    rows = [ROWS[0], [40, 2.5], [datetime.date(2024, 2, 1), True], ["a_x000D_\nb", "#N/A"]]
    assert read_pair_table(write_workbook(Data=rows)).pairs == [
        ("40", "2.5"),
        ("2024-02-01", "true"),
        ("a\r\nb", "#N/A"),
    ]


def test_formula_yields_its_cached_value_or_is_rejected():
    name = write_workbook(Data=[*ROWS, ["=A3", "b", "=1"]])
    with pytest.raises(InputError, match='row 4: the formula "=A3" was saved without its value'):
        read_pair_table(name)
    patch_workbook(name, rb"><f>A3</f><v ?(/>|></v>)", b' t="str"><f>A3</f><v>NA</v>')
    assert read_pair_table(name).pairs[2] == ("NA", "b")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xls", b"\xd0\xcf\x11\xe0....", "does not read .xls"),
        ("a.xlsx", b"\xd0\xcf\x11\xe0....", "password-protected"),
        ("a.ods", b"PK\3\4....", r"\.ods"),
        ("a.xlsx", b"PK\3\4....", "cannot be read as a .xlsx"),
        ("a.parquet", b"PAR1\x15...", "cannot be read as a .parquet"),
        ("a.csv", b"text_a,text_b" + b"," * 20_000 + b"\na,b", "limit of 16,384 columns"),
        ("a.csv", b"text_a,text_b\n" + b"," * 2**21, "line 2: over the limit of 16,384 columns"),
        ("a.jsonl", b"".join(b'{"k%d": 1}\n' % key for key in range(20_000)), "limit of 16,384 columns"),
        ("a.jsonl", b'{"a": ' + b"[" * 200 + b"]" * 200 + b"}", "nested deeper"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_unsupported_or_oversized_table_is_rejected(name, content, message):
    Path(name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_pair_table(name)


@pytest.mark.parametrize(
    ("module", "limit", "table_format"),
    [
        (text, "MAX_FILE_BYTES", "workbook"),
        (workbooks, "MAX_CELLS", "workbook"),
        (parquet, "MAX_GROUP_BYTES", "parquet"),
    ],
)
def test_decompressed_size_over_the_limit_is_rejected(module, limit, table_format, monkeypatch):
    name = WRITERS[table_format]()
    # MAX_FILE_BYTES also limits the compressed file, which must pass.
    monkeypatch.setattr(module, limit, Path(name).stat().st_size if module is text else 8)
    with pytest.raises(InputError, match="over the limit"):
        read_pair_table(name)


@pytest.mark.parametrize("table_format", ["workbook", "parquet"])
@given(st.integers(0, 10**4), st.binary(min_size=1, max_size=3))
def test_corrupt_file_yields_pairs_or_an_input_error(table_format, offset, damage):
    data = bytearray(Path(name := WRITERS[table_format]()).read_bytes())
    data[offset % len(data) : offset % len(data) + len(damage)] = damage
    Path(name).write_bytes(data)
    try:
        table = read_pair_table(name)
    except InputError as error:
        assert str(error).startswith(name)
    else:
        assert table.pairs


fragments = st.sampled_from(["=1+1", "#N/A", "_x0041_", "_x0041", "007", *"a _'@\n\r\t\0\x1b\uffff😀"])
cells = st.lists(fragments, min_size=1, max_size=5).map("".join).filter(str.strip)


@pytest.mark.parametrize("table_format", [".xlsx", ".parquet"])
@given(st.lists(st.tuples(cells, cells), min_size=1, max_size=3))
def test_binary_formats_round_trip(table_format, texts):
    write_rows(["text_a", "text_b"], map(list, texts), table_format, f"out{table_format}")
    assert read_pair_table(f"out{table_format}").pairs == texts


def test_workbook_output_preserves_strings_and_large_integers():
    noon = datetime.datetime(2024, 2, 1, 12)
    row = ["=1+1", "#REF!", 10**17 + 1, 0.5, float("nan"), noon, noon.replace(tzinfo=datetime.UTC), [1]]
    write_rows(["=A1"], [row], ".xlsx", "out.xlsx")
    header, expected_cells = openpyxl.load_workbook("out.xlsx").active.rows
    assert "".join(cell.data_type for cell in (header[0], *expected_cells)) == "ssssnndss"
    assert [cell.value for cell in expected_cells][2:6] == ["100000000000000001", 0.5, None, noon]


def test_workbook_limits_are_validated_before_computation(monkeypatch):
    Path("a.tsv").write_text(f"text_a\ttext_b\tnote\na\tb\t\nc\td\t{'😀' * 20_000}", "utf-8")
    assert "a.tsv, line 3: a workbook cell is limited to 32,767" in run_command("similarity a.tsv -o big.xlsx").stderr
    monkeypatch.setattr(workbooks, "MAX_ROWS", 2)
    assert "a.tsv, line 3: a sheet is limited to 2 rows" in run_command("similarity a.tsv -o big.xlsx").stderr
    with pytest.raises(InputError, match=r"big\.xlsx, row 3"):
        write_rows(["a"], [["b"], ["c"]], ".xlsx", "big.xlsx")
    assert "does not write .xls" in run_command("similarity a.tsv -o big.xls").stderr
    assert not list(Path().glob("big*"))


def test_command_output_preserves_parquet_types():
    extras = {
        "small": pa.array([1, None], pa.int8()),
        "kind": pa.array(["x", "y"]).dictionary_encode(),
        "price": [decimal.Decimal("1.10"), None],
        "day": [datetime.date(2024, 2, 1), None],
        "tags": [["a"], []],
    }
    table = pa.table({"text_a": ["a b", "c"], "text_b": ["a b", None], **extras})
    pq.write_table(table, "a.parquet")
    run_command("similarity a.parquet --raw --metric ter -o out.parquet")
    assert pq.read_table("out.parquet").to_pydict() == table.to_pydict() | {"ter": [0.0, None]}
    assert pq.read_schema("out.parquet").types[:5] == table.schema.types[:5]
    run_command("similarity a.parquet --raw --metric ter -o out.jsonl")
    first = json.loads(Path("out.jsonl").read_text().splitlines()[0])
    assert (first["price"], first["day"], first["tags"]) == ("1.10", "2024-02-01", ["a"])


def test_nanoseconds_and_time_zones_require_neither_pandas_nor_tzdata():
    fine, zoned = pa.timestamp("ns"), pa.timestamp("ms", "Nowhere/Known")
    columns = {
        "fine": pa.array([10**18 + 1, 10**18, None], fine),
        "zoned": pa.array([1500, -1, None], zoned),
        "both": pa.array([-1, 0, None], pa.timestamp("ns", "Europe/Paris")),
        "time": pa.array([1, 1000, None], pa.time64("ns")),
        "span": pa.array([10**9 + 1, -1000, None], pa.duration("ns")),
        "list": pa.array([[{"at": 1}], [], None], pa.list_(pa.struct({"at": fine}))),
        "map": pa.array([[("at", 1)], [], None], pa.map_(pa.string(), zoned)),
    }
    pq.write_table(pa.table({"text_a": ["a"] * 3, "text_b": ["b"] * 3, **columns}), "a.parquet")
    for output in ("out.parquet", "out.csv"):
        run_command(f"similarity a.parquet --raw --metric ter -o {output}")
    assert pq.read_table("out.parquet").drop_columns("ter").equals(pq.read_table("a.parquet"))
    assert read_pair_table("out.csv").table.rows[0][2:7] == [
        "2001-09-09 01:46:40.000000001",
        "1970-01-01 00:00:01.500000+00:00",
        "1969-12-31 23:59:59.999999999+00:00",
        "00:00:00.000000001",
        "0:00:01.000000001",
    ]
    assert type(read_pair_table("a.parquet").table.rows[1][2]) is datetime.datetime


@pytest.mark.parametrize("batch", [1, 10])
@pytest.mark.parametrize(
    ("column", "expected_cells"),
    [
        ([None, 1, 2.5], [None, 1.0, 2.5]),
        ([1, "a", None], ["1", "a", None]),
        ([True, 2.5], ["true", "2.5"]),
        ([2**53 + 1, 0.5], [str(2**53 + 1), "0.5"]),
        ([2**70], [str(2**70)]),
        ([{}], ["{}"]),
        ([[], [{"a": None}], [{"a": "x"}]], [[], [{"a": None}], [{"a": "x"}]]),
    ],
)
def test_parquet_type_inference_preserves_every_cell(batch, column, expected_cells, monkeypatch):
    monkeypatch.setattr(parquet, "_WRITE_BATCH_SIZE", batch)
    write_rows(["n"], ([cell] for cell in column), ".parquet", "out.parquet")
    assert pq.read_table("out.parquet")["n"].to_pylist() == expected_cells


@pytest.mark.parametrize("save", [lambda rows: write_workbook(Data=rows), write_parquet])
def test_binary_table_is_copied_without_the_removed_rows(save):
    name = save([["Text", "n"], ["One", 1], ["Two", 2], ["Three", 3]])
    read_list_file(name, TextListOptions()).write_without_rows({1}, f"copy-{name}")
    copy = read_list_file(f"copy-{name}", TextListOptions(id="n"))
    assert (copy.texts, copy.ids) == (["One", "Three"], ["1", "3"])


@pytest.mark.parametrize("options", ["--raw", "--level sentence"])
def test_chunked_similarity_matches_unchunked_output(options, monkeypatch):
    Path("a.csv").write_text("text_a,text_b\na b,a c\nd,e\nf,\ng,\nh i,h")
    expected = run_command(f"similarity a.csv --metric nist {options}").stdout
    monkeypatch.setattr(pairs, "CHUNK_ROWS", 2)
    assert run_command(f"similarity a.csv --metric nist {options}").stdout == expected
    assert len(expected.splitlines()) == 6


@pytest.mark.parametrize(
    ("data_type", "values"),
    [
        (pa.bool8(), [1, None, 0]),
        (pa.uuid(), [b"a" * 16, None, b"b" * 16]),
        (pa.json_(), ["{}", None, "2"]),
        (pa.fixed_shape_tensor(pa.float32(), [2]), [[1, 2], [3, 4], [5, 6]]),
        (pa.opaque(pa.binary(), "geometry", "vendor"), [b"a", None, b"b"]),
    ],
    ids=str,
)
def test_parquet_copy_preserves_nested_extension_types(data_type, values):
    column = pa.ExtensionArray.from_storage(data_type, pa.array(values, data_type.storage_type))
    columns = {
        "text": ["One.", "Two.", "Three."],
        "plain": column,
        "list": pa.ListArray.from_arrays([0, 2, 2, 3], column),
        "struct": pa.StructArray.from_arrays([column], ["field"]),
        "map": pa.MapArray.from_arrays([0, 2, 2, 3], pa.array(["a", "b", "c"]), column),
    }
    pq.write_table(pa.table(columns), "a.parquet")
    read_list_file("a.parquet", TextListOptions()).write_without_rows(set(), "copy.parquet")
    assert pq.read_table("copy.parquet").equals(pq.read_table("a.parquet"))


def write_shared_string_workbook(strings, namespace, relationships):
    """Write one column through the shared string table, as Excel does and openpyxl does not."""
    content_type = "application/vnd.openxmlformats-officedocument.spreadsheetml"
    package = "http://schemas.openxmlformats.org/package/2006"
    rows = "".join(f'<row><c t="s"><v>{index}</v></c></row>' for index in range(len(strings)))
    items = "".join(f"<si><t>{string}</t></si>" for string in strings)
    entries = {
        "[Content_Types].xml": f'<Types xmlns="{package}/content-types">'
        f'<Override PartName="/xl/workbook.xml" ContentType="{content_type}.sheet.main+xml"/>'
        f'<Override PartName="/xl/sharedStrings.xml" ContentType="{content_type}.sharedStrings+xml"/>'
        "</Types>",
        "xl/workbook.xml": f'<workbook xmlns="{namespace}" xmlns:r="{relationships}">'
        '<sheets><sheet name="Data" sheetId="1" r:id="rId1"/></sheets></workbook>',
        "xl/_rels/workbook.xml.rels": f'<Relationships xmlns="{package}/relationships">'
        f'<Relationship Id="rId1" Type="{relationships}/worksheet" Target="sheet1.xml"/></Relationships>',
        "xl/sheet1.xml": f'<worksheet xmlns="{namespace}"><sheetData>{rows}</sheetData></worksheet>',
        "xl/sharedStrings.xml": f'<sst xmlns="{namespace}">{items}</sst>',
    }
    with zipfile.ZipFile("a.xlsx", "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content)


@pytest.mark.parametrize("url", ["http://schemas.openxmlformats.org/{}/2006/{}", "http://purl.oclc.org/ooxml/{}/{}"])
def test_transitional_and_strict_workbooks_are_unescaped_once(url):
    namespace = url.format("spreadsheetml", "main")
    strings = ["text", "A_x000D_B", "A_x005F_x000D_B", "max005F_1", namespace]
    write_shared_string_workbook(strings, namespace, url.format("officeDocument", "relationships"))
    assert read_list_file("a.xlsx", TextListOptions()).texts == ["A\rB", "A_x000D_B", "max005F_1", namespace]
