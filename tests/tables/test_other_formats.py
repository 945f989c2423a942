"""Web pages, XML, fixed-width text, databases and the files of statistical packages."""

import gzip
import json
import sqlite3
import struct
from contextlib import closing, suppress
from datetime import date, datetime

import pandas as pd
import pyreadstat
import pytest
from dqmill import DqError
from dqmill.tables import AmbiguousFileError, HtmlPageError, UnreadableFileError, read_table
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

ROWS = [["zip", "name", "born", "pay"], ["02134", "Zoë Mock", "1980-02-29", "12.1"], ["00501", "Al", "", ""]]  # fmt: skip
FRAME = pd.DataFrame({"zip": ["02134", "00501"], "name": ["Zoë Mock", "Al"], "born": [date(1980, 2, 29), None], "pay": [12.1, None]})  # fmt: skip
TABLE = "<table>" + "".join(f"<tr><td>{'<td>'.join(row)}" for row in ROWS) + "</table>"
XML = """<?xml version="1.0"?><staff><made>2020</made>
<person zip="02134"><name>Zoë Mock</name><born>1980-02-29</born><pay>12.1</pay></person>
<person zip="00501"><name>Al</name><born/></person></staff>"""
FIXED = "zip    name      born         pay\n02134  Zoë Mock  1980-02-29  12.1\n00501  Al\n"


def dbf(encoding="cp1252", driver=3):
    fields = [(b"zip", b"C", 5), (b"name", b"C", 9), (b"born", b"D", 8), (b"pay", b"N", 7)]
    head = struct.pack("<4BIHH17xB2x", 3, 120, 1, 1, 3, 161, 30, driver)
    head += b"".join(struct.pack("<11sc4xB15x", *field) for field in fields) + b"\r"
    rows = [b" 02134" + "Zoë Mock".encode(encoding).ljust(9) + b"19800229 12.100", b"*" + b"9" * 29, b" 00501Al" + b" " * 15 + b"*" * 7]  # fmt: skip
    return head + b"".join(rows) + b"\x1a"


def sqlite(path, *more):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute('CREATE TABLE "the ""staff" (zip TEXT, name, born DATE, pay REAL)')
        database.executemany('INSERT INTO "the ""staff" VALUES (?, ?, ?, ?)', [[c or None for c in row] for row in ROWS[1:]])  # fmt: skip
        for statement in more:
            database.execute(statement)


def access(path):
    library = pytest.importorskip("pyopenvba", reason="needs the access extra")
    with library.AccessDatabase.create_new(made := path.with_suffix(".accdb")) as database:
        database.execute("CREATE TABLE staff (zip TEXT(5), name TEXT(20), born DATETIME, pay SINGLE)")  # fmt: skip
        table = database.table("staff")
        table.insert_row({"zip": "02134", "name": "Zoë Mock", "born": datetime(1980, 2, 29), "pay": 12.1})  # fmt: skip
        table.insert_row({"zip": "00501", "name": "Al"})
        database.save()
    made.rename(path)


WRITERS = {
    "html": lambda path: path.write_bytes(f"<html><body>{TABLE}".encode()),
    "xml": lambda path: path.write_bytes(XML.encode()),
    "fixed-width": lambda path: path.write_bytes(FIXED.encode()),
    "dbf": lambda path: path.write_bytes(dbf()),
    "sqlite": sqlite,
    "access": access,
    "stata": lambda path: pyreadstat.write_dta(FRAME, path),
    "spss": lambda path: pyreadstat.write_sav(FRAME, path),
    "xport": lambda path: pyreadstat.write_xport(FRAME, path),
}


@pytest.mark.parametrize("kind", WRITERS)
def test_codes_dates_and_missing_values(tmp_path, saved, grid, kind):
    WRITERS[kind](path := tmp_path / "staff.xls")
    for file in (path, saved(gzip.compress(path.read_bytes()))):
        table = read_table(file)
        assert (table.format, grid(table)) == (kind, ROWS)


@pytest.mark.parametrize("kind", [kind for kind in WRITERS if kind != "fixed-width"])
def test_a_file_that_is_cut_off_is_refused(tmp_path, saved, kind):
    WRITERS[kind](path := tmp_path / "staff")
    content = path.read_bytes()
    with pytest.raises(UnreadableFileError):
        read_table(saved(content[: len(content) // 2 if kind in ("access", "xport", "sqlite") else -70 if kind == "stata" else -20]))  # fmt: skip


@pytest.mark.parametrize("kind", ["html", "xml", "fixed-width", "dbf"])
@settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(st.integers(0, 250), st.integers(0, 9), st.binary(max_size=3) | st.sampled_from([b"  ", b"\n", b"<a>", b"<td colspan=9 rowspan=9>", b"<table>", b"&x;", b"- -\n"])), max_size=4))  # fmt: skip
def test_damage_gives_a_table_or_a_message(tmp_path, kind, edits):
    WRITERS[kind](path := tmp_path / "staff")
    content = bytearray(path.read_bytes())
    for start, length, new in edits:
        content[start : start + length] = new
    path.write_bytes(content)
    with suppress(DqError):
        table = read_table(path)
        assert len(table.lines) == table.cells.num_rows


def test_several_tables_are_chosen_like_sheets(tmp_path, saved, grid):
    sqlite(database := tmp_path / "db", "CREATE TABLE other (a)", "CREATE VIEW endless AS SELECT 1")
    page = saved(f"<html>{TABLE}<table><caption>other</caption><tr><th>a<tr><td>1</table>")
    for path in (database, page):
        with pytest.raises(AmbiguousFileError, match=r'", "other"\.'):
            read_table(path)
        assert grid(read_table(path, sheet=1)) == ROWS
        assert read_table(path, sheet="Other").header == ["a"]
    assert sorted(file.name for file in tmp_path.glob("db*")) == ["db"]


def test_rows_in_sqlites_log_are_read(tmp_path):
    with closing(sqlite3.connect(tmp_path / "db", isolation_level=None)) as database:
        database.executescript("PRAGMA journal_mode=WAL; CREATE TABLE t (a); INSERT INTO t VALUES (x'00ff')")  # fmt: skip
        assert read_table(tmp_path / "db").last_row == ("00ff",)


def test_a_pages_spans_marks_and_layout(saved, grid):
    page = """<html><title>Error rates</title><table><tr><td><table><tr><td><a>Home</a><td><a>Help</a>
    <tr><td><a>News</a><td><a>Jobs</a></table><td><div><table>
    <thead><tr><th rowspan=2>Unit<th colspan=2>Stops<tr><th>Men<th>Women</thead>
    <tr><td rowspan=2>K9<br>north<td>125<sup>3</sup><td><span style="display:none">0007</span>7
    <tr><td>4<script>9</script><td>&nbsp;<tr><td>K8<td>5<td>6<tr><td>K7<td>8<td>9</table></div></table>"""
    assert grid(read_table(saved(page))) == [["Unit", "Stops Men", "Stops Women"], ["K9 north", "125³", "7"], ["K9 north", "4", ""], ["K8", "5", "6"], ["K7", "8", "9"]]  # fmt: skip


@pytest.mark.parametrize(
    "page",
    [
        f"<html><title>IIS Detailed Error - 404.0</title>{TABLE}",
        f"<html><title>Page not found</title>{TABLE}",
        "<html><table><tr><td>Name<td>is <input><tr><td>Key<td>is <input type=password></table>",
        "<html><table><tr><td>Sorry<tr><td>Try later</table>",
    ],
)
def test_an_error_page_is_no_table(saved, page):
    with pytest.raises(HtmlPageError):
        read_table(saved(page))


@pytest.mark.parametrize(
    "text",
    [
        '<?xml version="1.0" encoding="iso-8859-2"?><r><a n="Šťastný"/><a n="Šťastný"/></r>',
        '<html><meta charset="iso-8859-2"><table><tr><th>n<tr><td>Šťastný</table>',
    ],
)
def test_a_declared_code_page_is_obeyed(saved, text):
    assert read_table(saved(text.encode("iso-8859-2"))).last_row == ("Šťastný",)


@pytest.mark.parametrize("entity", ['"ha"', 'SYSTEM "{}"'])
def test_xml_expands_no_entity(saved, entity):
    entity = entity.format(saved("private", "other.txt").as_uri())
    with pytest.raises(UnreadableFileError, match="never expanded"):
        read_table(saved(f"<!DOCTYPE r [<!ENTITY e {entity}>]><r><a><b>&e;</b></a><a><b/></a></r>"))


def test_nested_xml(saved, grid):
    path = saved("""<r xmlns="urn:x"><county id="01"><seat><town>A</town></seat><ward n="1"/><ward n="2"/></county>
    <county id="02"><field name="size">9</field><ward n="3"/><ward n="4"/></county></r>""")
    assert grid(read_table(path))[:2] == [["id", "seat.town", "ward", "size"], ["01", "A", '[{"n": "1"}, {"n": "2"}]', ""]]  # fmt: skip
    wards = read_table(path, sheet="county/ward")
    assert grid(wards)[::3] == [["county.id", "county.seat.town", "n", "county.size"], ["02", "", "3", "9"]]  # fmt: skip
    assert wards.lines.tolist() == [1, 1, 2, 2]


def test_a_servers_message_in_xml_is_no_table(saved):
    with pytest.raises(UnreadableFileError, match="no records"):
        read_table(saved("<?xml version='1.0'?><Error><Code>NoSuchKey</Code></Error>"))


def test_geojson(saved, grid):
    point = {"type": "Point", "coordinates": [1.5, 2]}
    feature = {
        "type": "Feature",
        "id": 7,
        "geometry": point,
        "properties": {"id": "007", "n": None},
    }
    path = saved(json.dumps({"type": "FeatureCollection", "features": [feature]}))
    assert grid(read_table(path)) == [["feature_id", "id", "n", "geometry"], ["7", "007", "", json.dumps(point)]]  # fmt: skip
    assert read_table(path, member="features").header == list(feature)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Pay  report\n\nname        pay\nMock, Al  1,200\nLi, Bo        7\n", "name|pay/Mock, Al|1,200/Li, Bo|7"),
        ("id name   pay\n-- ----- ----\n01 Al      12\n02 Bo Li    7\n", "id|name|pay/01|Al|12/02|Bo Li|7"),
        ("name\nAl  Mock\nBo  Mock\nCy  Mock\n", "name/Al  Mock/Bo  Mock/Cy  Mock"),
        ("full  name,pay\nAlan  Mock,1\nBoaz  Mock,2\n", "full  name|pay/Alan  Mock|1/Boaz  Mock|2"),
        ("Pay  list\nid   ,name   ,pay\n1    ,Al     ,5\n2    ,Bo     ,6\n", "id|name|pay/1|Al|5/2|Bo|6"),
        ("Name      Town\nAl Mock   Ayr", "Name|Town/Al Mock|Ayr"),
        ("         Men   All\nNorth     94   217\nEast       3    20\n", "|Men|All/North|94|217/East|3|20"),
        ("MOCK COUNTY\nPAY LIST   PAGE 1\n\nname     id   pay\nAl Li     1     5\nBo Ng     2     6\n", "name|id|pay/Al Li|1|5/Bo Ng|2|6"),
        ("id,name\n1,Al  Mock\n2,Bo  Mock\n", "id|name/1|Al  Mock/2|Bo  Mock"),
    ],
)  # fmt: skip
def test_fixed_width_or_not(saved, grid, text, expected):
    assert "/".join(map("|".join, grid(read_table(saved(text))))) == expected


def test_a_line_that_runs_across_fixed_columns_is_refused(saved):
    with pytest.raises(AmbiguousFileError, match="runs across"):
        read_table(saved("name   town   pay\n" + "Al     Ayr    1\n" * 9 + "Bartholomew   2\n"))


def test_a_dbf_that_states_no_code_page(saved, grid):
    assert grid(read_table(saved(dbf("utf-8", 0), "t.dbf"))) == ROWS
    saved("850", "t.cpg")
    assert grid(read_table(saved(dbf("cp850", 0), "t.dbf"))) == ROWS


def test_statas_labels_periods_and_padded_codes(tmp_path, grid):
    frame = pd.DataFrame({"sex": [1, 3], "month": [721, 0], "day": [366, 0], "fips": [1001, 7]})
    formats = {"month": "%tm", "day": "%tdDD/NN/CCYY", "fips": "%05.0f"}
    pyreadstat.write_dta(frame, tmp_path / "t", variable_value_labels={"sex": {1: "F"}}, variable_format=formats)  # fmt: skip
    assert grid(read_table(tmp_path / "t"))[1:] == [["F", "2020-02", "1961-01-01", "01001"], ["3", "1960-01", "1960-01-01", "00007"]]  # fmt: skip
    pd.DataFrame({"share": [0.1]}, dtype="float32").to_stata(tmp_path / "old", write_index=False)
    assert read_table(tmp_path / "old").last_row == ("0.1",)


@pytest.mark.parametrize(
    "rest",
    [
        "<tr><td>1<td>2</tr><td>3<td>4</td><tr><td>5<td>6</table>",
        "<tr><td><div>1<td>2<tr><td><div>3<td>4<tr><td>5<td>6</table></html>",
        "<tr><td>1<td>2</body></html><tr><td>3<td>4<tr><td>5<td>6</table>",
    ],
)
def test_a_page_with_missing_tags_reads_as_a_browser_shows_it(saved, grid, rest):
    table = read_table(saved(f"<table><tr><td>a<td>b{rest}"))
    assert grid(table) == [["a", "b"], ["1", "2"], ["3", "4"], ["5", "6"]]


def test_xml_attributes_of_one_name_in_two_namespaces(saved):
    path = saved('<r xmlns:a="a"><x n="1" a:n="2"/><x n="3" a:n="4"/></r>')
    assert read_table(path).last_row == ("3", "4")
