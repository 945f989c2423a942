"""The native route, the careful route and the csv module must agree, wherever chunks are cut."""

import csv
import io
import sys
from pathlib import Path
from unittest.mock import patch

from dqmill.tables import UnreadableFileError, open_table, profile, read_table
from hypothesis import example, given, settings
from hypothesis import strategies as st

cells = st.text('ab1 ,;"\n\ré\ufeff', max_size=4)
records = st.lists(st.lists(cells, max_size=4), max_size=12)
soup = st.lists(
    st.sampled_from([*'ab1,,,;\t""\n\n\r é\\[{\'#', "Total", "2020", "1.5", "Note: x y"]),
    max_size=40,
).map("".join)
AS_WRITTEN = {"keep_all": True, "trim": False, "separator": ",", "quote": '"', "header": 1}


def outcome(text, chunk_bytes=2**20, careful_only=False):
    Path("t.csv").write_bytes(f"x,y,z\n{text}".encode())
    scan = patch("dqmill.tables.formats.native.scan", return_value=None)
    with patch("dqmill.tables.formats.text.CHUNK_BYTES", chunk_bytes):
        if careful_only:
            scan.start()
        try:
            table = read_table("t.csv", encoding="utf-8", **AS_WRITTEN)
        except UnreadableFileError as error:
            return type(error), error.line
        finally:
            scan.stop()
    return [table.row(n) for n in range(len(table.lines))], table.lines.tolist(), table.notes


@settings(max_examples=200)
@given(records, st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), st.integers(6, 60))
def test_well_formed_files_read_as_the_csv_module_wrote_them(rows, quoting, chunk_bytes):
    text = io.StringIO(newline="")
    csv.writer(text, quoting=quoting).writerows(rows)
    reader = csv.reader(io.StringIO(text.getvalue(), newline=""))
    expected, lines, line = [], [], 2
    for row in reader:
        if "".join(row).strip():
            expected.append(tuple([*row, "", ""][:3]))
            lines.append(line)
        line = reader.line_num + 2
    assert outcome(text.getvalue(), chunk_bytes)[:2] == (expected, lines)


@settings(max_examples=500)
@given(soup, st.integers(6, 30))
@example('a, "aaa\n"', 7)
def test_both_routes_give_the_same_table_for_any_text(text, chunk_bytes):
    assert outcome(text) == outcome(text, careful_only=True) == outcome(text, chunk_bytes)


@settings(max_examples=500)
@given(soup)
def test_any_text_is_read_with_every_line_accounted_for_or_is_refused(text):
    Path("t.csv").write_bytes(text.encode())
    try:
        table = read_table("t.csv", quote="none", long_rows="keep")
    except UnreadableFileError:
        return
    if table.format == "csv":
        aside = [note.line for note in table.notes if note.set_aside]
        count = len(io.StringIO(text, newline="").readlines())
        assert sorted([table.header_line, *table.lines, *aside]) == list(range(1, count + 1))
    assert profile("t.csv", quote="none", long_rows="keep").rows == len(table.lines)


def test_batches_of_a_large_file_keep_true_lines(saved, monkeypatch):
    monkeypatch.setattr("dqmill.tables.limits.BATCH_BYTES", 2**20)
    odd = {7: "{0}\n", 8: "\n", 9: '{0},"a\nb",c\n', 10: "{0},a,b,c\n"}
    text, line = ["line,a,b\n"], 2
    for row in range(200_000):
        text.append(odd.get(row % 20_000, "{0},Testwood and Mock,Leeds\n").format(line))
        line += text[-1].count("\n")
    batches = list(open_table(saved("".join(text)), keep_all=True))
    assert len(batches) > 2
    assert sum(len(batch.lines) for batch in batches) == 199_990
    assert sum(len(batch.notes) for batch in batches) == 30
    for batch in batches:
        assert batch.cells["line"].cast("int64").to_pylist() == batch.lines.tolist()


def test_reading_a_table_loads_neither_pandas_nor_duckdb(saved, shell):
    path = saved(b'Spending\na,b,\n"x" y,\xa31,\n\nz,2\na,b,\nTotal,3,\nSource: the ledger\n')
    script = (
        "import sys, threading, dqmill.tables as tables; assert threading.active_count() == 1;"
        "from dqmill.cli import main; main(['read', sys.argv[1]], standalone_mode=False);"
        "print({'pandas', 'duckdb'} & set(sys.modules))"
    )
    assert shell(sys.executable, "-c", script, path).stdout == 'a,b\n"""x"" y",£1\nz,2\nset()\n'
