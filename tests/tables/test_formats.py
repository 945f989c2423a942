import gzip
import io
import json
import re
import shutil
import zipfile
from datetime import date, datetime, time
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest
from dqmill import read
from dqmill.tables import (
    AmbiguousFileError,
    LimitError,
    UnreadableFileError,
    formats,
    limits,
    read_table,
)
from dqmill.tables.formats import registry

from projects import REPOSITORY

PARTS = [["item", "qty"], ["bolt", "40"], ["nut", "75"]]
CSV = b"item,qty\nbolt,40\nnut,75\n"


def workbook(hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def parquet(**columns):
    pyarrow.parquet.write_table(pa.table(columns), content := io.BytesIO())
    return content.getvalue()


SAMPLES = {
    ("csv", "gzip"): gzip.compress(CSV),
    ("csv", "zip"): zipped({"parts.csv": CSV, "__MACOSX/._parts.csv": b"\0"}),
    ("xlsx", None): workbook(empty=[], parts=[["item", "qty"], ["bolt", 40], ["nut", 75.0]]),
    ("xlsx", "zip"): zipped({"parts.xlsx": workbook(parts=PARTS)}),
    ("json", None): b'[{"item": "bolt", "qty": 40}, {"qty": 75, "item": "nut"}]',
    ("json", "gzip"): gzip.compress(b'[["item", "qty"], ["bolt", 40], ["nut", 75]]'),
    ("jsonl", None): b'{"item": "bolt", "qty": 40}\n\n{"item": "nut", "qty": 75}\n',
    ("parquet", None): parquet(item=["bolt", "nut"], qty=[40, 75]),
}


@pytest.mark.parametrize("kind", SAMPLES, ids=str)
def test_the_format_comes_from_the_content(saved, grid, kind):
    table = read_table(saved(SAMPLES[kind], "misnamed.xls"))
    assert (grid(table), table.format, table.compression) == (PARTS, *kind)


@pytest.mark.parametrize("kind", SAMPLES, ids=str)
def test_a_cut_off_file_is_refused(saved, kind):
    with pytest.raises(UnreadableFileError, match="cut off"):
        read_table(saved(SAMPLES[kind][:-12]))


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
@pytest.mark.parametrize("kind", ["xls", "ods"])
def test_workbooks_as_libreoffice_saves_them(saved, grid, shell, tmp_path, kind):
    rows = [[], [None, "Parts list"], [None, "item", "made"], [None, "007", date(2020, 1, 2)]]
    home = f"-env:UserInstallation={(tmp_path / 'office').as_uri()}"
    shell("soffice", home, "--headless", "--convert-to", kind, saved(workbook(a=rows), "t.xlsx"))
    table = read_table(f"t.{kind}")
    assert (table.format, table.lines.tolist()) == (kind, [4])
    assert grid(table) == [["item", "made"], ["007", "2020-01-02"]]


def test_workbook_cells_read_as_people_see_them(saved):
    values = {
        "unknown": "unknown",
        datetime(2020, 1, 1): "2020-01-01",
        datetime(2020, 1, 1, 9, 30): "2020-01-01 09:30:00",
        time(9, 30): "09:30:00",
        "0042": "0042",
        1234567890123456: "1234567890123456",
        0.1 + 0.2: "0.3",
        1e-7: "0.0000001",
        True: "TRUE",
        "#N/A": "#N/A",
    }
    rows = [[], [], [None, "id", "value"], *([None, "x", value] for value in values)]
    table = read_table(saved(workbook(a=rows)))
    assert table.cells["value"].to_pylist() == list(values.values())
    assert (table.header_line, table.lines[0]) == (3, 4)


def test_several_sheets_need_a_choice(saved, grid):
    path = saved(workbook(March=[["a"], ["b"]], April=PARTS))
    with pytest.raises(AmbiguousFileError, match=r'(?s)"March", "April".*sheet='):
        read_table(path)
    for sheet in ("April", "april", 2, "2"):
        assert grid(read_table(path, sheet=sheet)) == PARTS
    with pytest.raises(UnreadableFileError, match="no sheet 'May'"):
        read_table(path, sheet="May")


def test_hidden_and_note_sheets_are_named_but_need_no_choice(saved, dq):
    about = [["Exported from the ledger"]]
    result = dq("read", saved(workbook(about=about, parts=PARTS, lists=PARTS, hidden=["lists"])))
    assert result.stdout == CSV.decode()
    assert '"about", "lists"' in result.stderr


def test_several_members_need_a_choice(saved, grid):
    path = saved(zipped({"a.csv": b"x\ny\n", "b/parts.csv": CSV}))
    with pytest.raises(AmbiguousFileError, match="member="):
        read_table(path)
    assert grid(read_table(path, member="b/parts.csv")) == PARTS


def test_json_keeps_spellings_nesting_and_lines(saved, grid):
    content = (
        '{"count": 2, "rows": [\n{"n": 2.50, "tags": [1.0, "é"]},\n\n{"n": null, "ok": true}]}'
    )
    table = read_table(saved(content))
    assert grid(table) == [["n", "tags", "ok"], ["2.50", '[1.0, "é"]', ""], ["", "", "true"]]
    assert table.lines.tolist() == [2, 4]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('[{"a": 1, "a": 2}]', "twice"),
        ("[1, 2]", "not a table"),
        ("[]", "no records"),
        ('// a comment\n[{"a": 1}]', "not valid JSON"),
        ('{"a": [{"x": 1}], "b": [{"x": 2}]}', "Several keys"),
        ('{"a": [1, 2], "b": ["x", "y"]}', "by column"),
        ('{"a": {"0": 1}, "b": {"0": "x"}}', "by column"),
        ('[{"a": 1}] x', "not valid JSON"),
        ('[{"a": 1},]', "not valid JSON"),
        ('[[1, "x"], [2, "y"]]', "no header"),
        pytest.param("[" * 200_000, "nested", id="deep"),
    ],
)
def test_json_that_is_no_table(saved, content, words):
    with pytest.raises(UnreadableFileError, match=words):
        read_table(saved(content))


def test_records_are_found_within_wrappers_or_chosen_by_member(saved, grid, capsys):
    assert read(saved('{"ok": true, "result": {"records": [{"a": 1}]}}'))["a"].tolist() == ["1"]
    assert 'under "result.records"' in capsys.readouterr().err
    path = saved('{"meta": {"columns": [{"id": "a"}]}, "data": [["a"], ["x"]]}')
    with pytest.raises(AmbiguousFileError, match="member="):
        read_table(path)
    assert grid(read_table(path, member="data")) == [["a"], ["x"]]


def test_half_a_character_in_a_json_key_is_replaced(saved, grid):
    assert grid(read_table(saved(r'[{"a\ud800": "\ud800"}]'))) == [["a?"], ["?"]]


def test_a_key_that_first_appears_late_pads_no_row(saved):
    table = read_table(saved('{"a": 1}\n' * 50_001 + '{"b": 2}\n'))
    assert (table.row(0), table.row(-1), table.notes) == (("1", ""), ("", "2"), [])


def test_a_parquet_column_spells_its_times_alike_in_every_batch(saved):
    moments = [datetime(2020, 1, 2)] * 20_000 + [datetime(2020, 1, 2, 3)]
    assert read_table(saved(parquet(at=moments))).row(0) == ("2020-01-02 00:00:00",)


def test_parquet_values_become_plain_text(saved, grid):
    content = parquet(
        size=[12345678901.0, float("nan")],
        cost=[Decimal("0.00000000"), None],
        at=[datetime(2020, 1, 2, 3, 4, 5), datetime(2020, 1, 2)],
        tags=[["a"], None],
    )
    assert grid(read_table(saved(content)))[1:] == [
        ["12345678901", "0.00000000", "2020-01-02 03:04:05", '["a"]'],
        ["", "", "2020-01-02 00:00:00", ""],
    ]


def test_the_far_dates_of_spark_and_hive_are_read_as_written():
    days = pa.table({"day": [datetime(9999, 12, 31), datetime(1500, 1, 1)]})
    pyarrow.parquet.write_table(days, "t.parquet", use_deprecated_int96_timestamps=True)
    assert read("t.parquet")["day"].tolist() == ["9999-12-31", "1500-01-01"]


def test_a_parquet_page_that_fails_its_checksum_is_refused(saved):
    cells, content = pa.table({"paid": [1234567]}), io.BytesIO()
    pyarrow.parquet.write_table(cells, content, compression="none", write_page_checksum=True)
    right, wrong = (number.to_bytes(8, "little") for number in (1234567, 7234567))
    assert read_table(saved(content.getvalue())).row(0) == ("1234567",)
    with pytest.raises(UnreadableFileError, match="damaged"):
        read_table(saved(content.getvalue().replace(right, wrong)))


def test_a_time_of_infinity_is_refused(saved):
    with pytest.raises(UnreadableFileError, match="out of range"):
        read_table(saved(parquet(until=pa.array([2**63 - 1], pa.timestamp("us")))))


def test_limits_on_json_and_on_layers_of_packing(saved, monkeypatch):
    packed = gzip.compress(gzip.compress(gzip.compress(CSV)))
    assert read_table(saved(packed)).header == PARTS[0]
    with pytest.raises(UnreadableFileError, match="more than 3 times"):
        read_table(saved(gzip.compress(packed)))
    monkeypatch.setattr(limits, "WHOLE_BYTES", 10)
    with pytest.raises(LimitError, match="larger than the limit"):
        read_table(saved(SAMPLES["json", None]))


def test_a_trace_names_the_member_of_an_archive(saved):
    path = saved(zipped({"a.csv": CSV, "b/parts.csv": CSV}))
    assert read(path, member="b/parts.csv", trace=True)["source_file"][0].endswith("/b/parts.csv")


def far_cell():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(content := io.BytesIO())
    return content.getvalue()


@pytest.mark.parametrize("stated", [b"", b'<dimension ref="A1:B2"/>'])
def test_a_vast_sheet_is_refused_before_it_is_loaded(saved, stated):
    with zipfile.ZipFile(io.BytesIO(far_cell())) as old, zipfile.ZipFile(new := io.BytesIO(), "w") as book:  # fmt: skip
        for name in old.namelist():
            book.writestr(name, re.sub(rb"<dimension [^>]*>", stated, old.read(name)))
    with pytest.raises(LimitError, match="1,048,576 rows by 16,384 columns"):
        read_table(saved(new.getvalue()))


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: b"a," * 2_000_000, "2,000,001 columns"),
        (lambda: b"a,b\n" + b"x," * 19_000 + b"\n" + b"1,2\n" * 100_000, "cells"),
        (lambda: b"a" * (34 * limits.MB), "32 MB"),
        (lambda: gzip.compress(b"a,b\n" * limits.MB) * 12, "unpacks to more"),
        (lambda: b"\n" * 9_000_000, "blank lines"),
        (far_cell, "cells"),
        (lambda: gzip.compress(b"a" * 16 * limits.MB) * 1280, "unpacks to more"),
        (lambda: parquet(a=["x" * 10_000] * 2_000), "unpacks to more"),
        (lambda: json.dumps([dict.fromkeys(range(20_001))]), "20,001 columns"),
    ],
)
def test_limits(saved, monkeypatch, make, words):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 8 * limits.MB)
    with pytest.raises(LimitError, match=words):
        read_table(saved(make()), keep_all=True)


def test_a_new_format_is_a_module_and_a_line_in_the_registry(saved, tmp_path, monkeypatch):
    """With the module that CONTRIBUTING.md shows."""
    guide = (REPOSITORY / "CONTRIBUTING.md").read_text().partition("## Adding a file format")[2]
    (tmp_path / "markdown.py").write_text(guide.split("```")[1].removeprefix("python"))
    monkeypatch.setattr(formats, "__path__", [*formats.__path__, str(tmp_path)])
    entry = registry.Format("markdown", text_start=re.compile(rb"\|.*\n\| ?---"))
    monkeypatch.setitem(registry.FORMATS, "markdown", entry)
    text = b"| item | qty |\n| --- | --- |\n| bolt | 40 |\n| nut | 75 |\n"
    table = read_table(saved(gzip.compress(text)))
    assert (table.format, list(table.lines)) == ("markdown", [3, 4])
    assert table.cells == read_table(saved(CSV)).cells
