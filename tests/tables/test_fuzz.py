"""Whatever a file holds, it is read with every line accounted for, or refused with a message."""

import io
import json
import os
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet
import pytest
import xlsxwriter
from dqmill.tables import UnreadableFileError, profile, read_table
from dqmill.tables.formats.number_formats import speller_for
from hypothesis import example, given, settings
from hypothesis import strategies as st

fuzz = settings(max_examples=int(os.environ.get("DQ_FUZZ_EXAMPLES", 60)))
CELLS = [
    *[""] * 6,
    "a",
    "b",
    "Total",
    "1",
    "2",
    "300",
    "1e999",
    "2020",
    "1/2/20",
    "£",
    "--",
    "x y z w",
]
tables = st.lists(st.lists(st.sampled_from(CELLS), max_size=5), min_size=1, max_size=9)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('a"\\{[,\n', max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("ab."), inner),
    max_leaves=8,
)
edits = st.lists(
    st.tuples(st.integers(0, 10**6), st.integers(0, 3), st.binary(max_size=2)), max_size=3
)


def read_or_refused(content, **options):
    Path("t").write_bytes(content)
    try:
        return read_table("t", **options)
    except UnreadableFileError:
        return None


def damaged(content, changes):
    for at, length, new in changes:
        at %= len(content) or 1
        content = content[:at] + new + content[at + length :]
    return content


@pytest.mark.filterwarnings("error::RuntimeWarning")
@fuzz
@example([["a", "b"], ["a", "1e999"], ["Total", "1e999"]], False)
@given(tables, st.booleans())
def test_every_line_is_a_header_a_row_or_set_aside(rows, keep_all):
    text = "".join(",".join(row) + "\n" for row in rows)
    if table := read_or_refused(text.encode(), keep_all=keep_all, long_rows="keep"):
        aside = [note.line for note in table.notes if note.set_aside]
        assert sorted([table.header_line, *table.lines, *aside]) == list(range(1, len(rows) + 1))
        found = profile("t", keep_all=keep_all, long_rows="keep")
        assert found.rows == len(table.lines)


@fuzz
@given(st.lists(st.dictionaries(st.sampled_from("ab"), values, min_size=1), min_size=2), st.data())
def test_json_records_keep_their_values_in_every_layout(records, data):
    layouts = [
        json.dumps(records),
        json.dumps({"n": 1, "result": {"rows": records}}, indent=1),
        "\n".join(map(json.dumps, records)),
    ]
    table = read_or_refused(data.draw(st.sampled_from(layouts)).encode(), trim=False)
    for row, record in zip(table.cells.to_pylist(), records, strict=True):
        for name, cell in row.items():
            value = record.get(name)
            assert (
                (cell or "") == value
                if isinstance(value, str)
                else json.loads(cell or "null") == value
            )


@fuzz
@given(values, edits)
def test_only_valid_json_is_read_as_json(value, changes):
    content = damaged(json.dumps({"rows": [{"a": value}], "b": value}).encode(), changes)
    table = read_or_refused(content)
    if table and table.format == "json":
        assert isinstance(json.loads(content.decode(table.encoding).rstrip("\x1a\0")), dict | list)


@fuzz
@given(st.text('0#%-;"\\[]<=9_* .x', max_size=10), st.integers(0, 10**6))
def test_no_number_format_changes_a_numbers_digits(code, number):
    if spell := speller_for(code):
        digits = iter(spell(float(number)))
        assert all(digit in digits for digit in str(number))


def _workbook_parts():
    with xlsxwriter.Workbook(content := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.merge_range("A1:B1", "Pay")
        sheet.write_row("A2", ["zip", "day", "=1+1"])
        sheet.write("A3", 2134, book.add_format({"num_format": "00000"}))
        sheet.write("B3", -5, book.add_format({"num_format": "dd/mm/yy"}))
        sheet.write("C3", 0.5, book.add_format({"num_format": "0%"}))
    archive = zipfile.ZipFile(content)
    return {name: archive.read(name) for name in archive.namelist() if "theme" not in name}


PARTS = _workbook_parts()


@fuzz
@example("xl/workbook.xml", [(30, 1, b"")], [])  # An encoding that does not exist.
@given(st.sampled_from([name for name in PARTS if name.startswith("xl")]), edits, edits)
def test_a_damaged_workbook_is_read_or_refused(part, inner, outer):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, xml in PARTS.items():
            archive.writestr(zipfile.ZipInfo(name), damaged(xml, inner) if name == part else xml)
    table = read_or_refused(damaged(content.getvalue(), outer[2:]), keep_all=True)
    assert table is None or len(table.lines) == table.cells.num_rows


@fuzz
@given(edits)
def test_damaged_parquet_is_read_or_refused(changes):
    columns = {
        "a": ["x", "é"],
        "at": pa.array([0, 1], pa.timestamp("s")),
        "d": pa.array([0, 1], pa.date32()),
    }
    pyarrow.parquet.write_table(pa.table(columns), content := io.BytesIO(), store_schema=False)
    overwritten = [(at, len(new), new) for at, _, new in changes]
    if table := read_or_refused(damaged(content.getvalue(), overwritten)):
        assert len(table.rows(0, 9)) == len(table.lines)
