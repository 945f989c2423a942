import csv
import zipfile
from decimal import Decimal
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from dqmill import DqError, read, write
from dqmill.tables.arrays import bytes_of
from dqmill.tables.csv_text import inert
from dqmill.tables.frame_text import text_table
from dqmill.tables.workbook import open_workbook
from hypothesis import given, settings
from hypothesis import strategies as st

EXTENSIONS = ["csv", "tsv", "xlsx", "json", "jsonl", "parquet"]
LOOKALIKES = [
    "Total",
    "1",
    "2",
    "3",
    "1.5",
    "a",
    "b",
    "a;b",
    "Source: a b c",
    "<html>",
    '[{"a"',
    "sep=;",
    "'a'",
    "# x y",
    "%PDF-",
    "$",
    "x\x1a",
    "\0\0\0",
]
values = st.sampled_from(LOOKALIKES) | st.text(
    'a1,;|\t"\n\r é°\ufeff', min_size=1, max_size=4
).filter(lambda text: text == text.strip())


@st.composite
def frames(draw):
    names = draw(st.lists(values, min_size=1, max_size=3, unique=True))
    row = st.lists(st.none() | values, min_size=len(names), max_size=len(names))
    return pd.DataFrame(draw(st.lists(row, max_size=5)), columns=names, dtype="str")


@settings(max_examples=500)
@given(frames(), st.sampled_from(["t.csv", "t.tsv"]))
def test_what_was_written_reads_back_exactly(frame, name):
    write(frame, name)
    pd.testing.assert_frame_equal(read(name), frame)


def test_an_ordinary_table_is_plain_csv():
    write(pd.DataFrame({"id": ["007", None], "name": ['Bo "B", Jr', "Zoë"]}), "new/t.csv")
    assert Path("new/t.csv").read_bytes() == 'id,name\n007,"Bo ""B"", Jr"\n,Zoë\n'.encode()


def test_a_written_total_is_a_row_for_us_and_for_other_programs():
    rows = [["a", "1"], ["b", "2"], ["Total", "3"]]
    write(pd.DataFrame(rows, columns=["item", "qty"]), "t.csv")
    assert read("t.csv").values.tolist() == pd.read_csv("t.csv", dtype=str).values.tolist() == rows


def test_a_publishers_quoted_file_is_not_taken_for_ours(saved):
    with saved("").open("w", encoding="utf-8-sig") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n")
        writer.writerows([["item", "qty"], ["a", 1], ["b", 2], ["Total", 3]])
    assert len(read("table.csv")) == 2


TYPED = pd.DataFrame(
    {
        "count": pd.array([17, None], "Int64"),
        "share": [0.25, 12345678901.0],
        "cost": pd.array([Decimal("1234.25"), None], pd.ArrowDtype(pa.decimal128(9, 2))),
        "day": pd.to_datetime(["2020-01-02", None]),
        "rank": pd.Categorical(["Sgt", None]),
        "mixed": [Decimal("0E-3"), "x"],
    },
    index=pd.Index(["007", "008"], name="id"),
)


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_typed_columns_and_a_named_index_in_every_format(extension):
    write(TYPED, f"t.{extension}")
    assert read(f"t.{extension}").fillna("").values.tolist() == [
        ["007", "17", "0.25", "1234.25", "2020-01-02", "Sgt", "0.000"],
        ["008", "", "12345678901", "", "", "", "x"],
    ]


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_equal_frames_give_equal_bytes(extension):
    write(TYPED, f"a.{extension}")
    write(pd.concat([TYPED[:1], TYPED[1:]]), f"b.{extension}")
    assert Path(f"a.{extension}").read_bytes() == Path(f"b.{extension}").read_bytes()


def test_a_workbook_holds_nothing_of_its_machine_or_time():
    write(TYPED, "t.xlsx")
    with zipfile.ZipFile("t.xlsx") as archive:
        facts = {(part.date_time[0], part.compress_type) for part in archive.infolist()}
        assert facts == {(1980, zipfile.ZIP_STORED)}
        assert archive.read("docProps/core.xml").count(b"1980-01-01T") == 2
    assert openpyxl.load_workbook("t.xlsx").active["D2"].value == 1234.25


def test_text_in_a_workbook_is_never_a_formula_or_a_link():
    texts = ["=1+1", "{=SUM(A1)}", "+1", "https://example.org", "<r>x</r>"]
    write(pd.DataFrame({"=name": texts}), "t.xlsx")
    cells = openpyxl.load_workbook("t.xlsx").active["A"]
    assert [cell.value for cell in cells] == ["=name", *texts]
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}


@pytest.mark.parametrize(
    ("frame", "name", "words"),
    [
        (pd.DataFrame({"a": [1]}), "t.doc", "End it with"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "t.csv", "2 columns are named"),
        (pd.DataFrame(), "t.csv", "no columns"),
        (pd.Series([1]), "t.csv", "DataFrame"),
        (pd.DataFrame({"a": ["x" * 40_000]}), "t.xlsx", "32,767"),
        (pd.DataFrame({"a": ["😀" * 20_000, "below"]}), "t.xlsx", "cell A2"),
        (pd.DataFrame({"x" * 32_766 + "😀": [1], "b": [2]}), "t.xlsx", "cell A1"),
    ],
)
def test_a_refused_write_leaves_the_old_file(saved, tmp_path, frame, name, words):
    path = saved("old", name)
    with pytest.raises(DqError, match=words):
        write(frame, path)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_a_workbook_that_fails_half_way_is_not_written(tmp_path):
    with pytest.raises(KeyError), open_workbook("t.xlsx") as workbook:
        workbook.add_worksheet()
        raise KeyError
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "text",
    ["=1+1", " =A1", "@SUM(A1)", "-A1", "+1-555-0100", "\tx", "\n=1", "＝1", "-1\n=A1", "-e1"],
)
def test_what_a_spreadsheet_would_work_out_is_made_text_once(text):
    assert inert(text) == inert(inert(text)) == f"'{text}"


@pytest.mark.parametrize(
    "text", ["", "-", "- 12", "+44 20 7946 0000", "-1 234,50", "-$7", "-5%", "-1.5e-7", "a=b"]
)
def test_numbers_and_plain_text_need_no_guard(text):
    assert inert(text) == text


def test_text_that_looks_like_a_workbooks_own_xml_stays_text():
    values = ["<r><t>x</t></r>", "<r>a & b</r>", "a_x000D_b", "a\x01b"]
    write(pd.DataFrame({"a": values}), "t.xlsx")
    assert read("t.xlsx")["a"].tolist() == values


def test_a_workbook_rounds_no_exact_decimal():
    write(pd.DataFrame({"a": [Decimal("12345678901234.56789"), Decimal("1.50")]}), "t.xlsx")
    assert read("t.xlsx")["a"].tolist() == ["12345678901234.56789", "1.5"]


def test_row_labels_with_no_name_are_not_dropped():
    with pytest.raises(DqError, match="rename_axis"):
        write(pd.DataFrame({"n": [1, 2]}).describe(), "t.csv")


@pytest.mark.parametrize("dtype", ["str", object])
def test_a_column_too_large_for_one_arrow_array_is_written_in_pieces(tmp_path, monkeypatch, dtype):
    monkeypatch.setattr("dqmill.tables.frame_text._PIECE_BYTES", 100)
    cells = [f"{number}, é" * (number % 5) or None for number in range(99)] + ["x" * 300]
    frame = pd.DataFrame({"a": pd.Series(cells, dtype=dtype), "b": "b"})
    pieces = text_table(frame)["a"].chunks
    assert all(len(piece) == 1 or len(bytes_of(piece)) <= 100 for piece in pieces)
    write(frame, tmp_path / "t.csv")
    assert read(tmp_path / "t.csv").equals(frame.astype("str"))


def test_sparse_and_complex_columns_are_spelled_out(tmp_path):
    frame = pd.DataFrame({"few": pd.arrays.SparseArray([0.0, 1.5, None]), "z": [1j, 2 + 1j, 3j]})
    write(frame, tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == "few,z\n0,1j\n1.5,(2+1j)\n,3j\n"


def test_a_frame_that_is_spelled_in_slices_has_one_spelling_for_each_column(tmp_path, monkeypatch):
    days = pd.to_datetime(["2020-01-02 00:00"] * 9 + ["2020-01-02 10:30"])
    frame = pd.DataFrame({"at": days, "mixed": [1, "a"] * 5, "n": range(10)})
    write(frame, tmp_path / "whole.csv")
    monkeypatch.setattr("dqmill.tables.frame_text._CELLS_AT_ONCE", 1)
    monkeypatch.setattr("dqmill.tables.frame_text._FEWEST_ROWS", 3)
    write(frame, tmp_path / "sliced.csv")
    assert (tmp_path / "sliced.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()
