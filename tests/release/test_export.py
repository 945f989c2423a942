import csv
import io
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import openpyxl
import pyarrow.parquet
import pytest
from datapackage import Package
from dqmill.release import export, writers
from python_calamine import CalamineWorkbook

from projects import script


@pytest.fixture(autouse=True)
def project(enter):
    return enter("twice")


@pytest.mark.parametrize(
    ("target", "descriptor"), [("out", "out/datapackage.json"), ("out.zip",) * 2]
)
def test_data_package(dq, target, descriptor):
    assert dq("export", "v1", "-o", target).exit_code == 0
    package = Package(descriptor)
    assert package.valid
    assert [row[1] for row in package.get_resource("person").read()] == ["Ann", "Bo"]


def test_sqlite_has_keys_and_alters_no_value(dq):
    assert "column badge: kept as text" in dq("export", "-o", "out.sqlite").stderr
    with closing(sqlite3.connect("out.sqlite")) as database:

        def ask(sql):
            return database.execute(sql).fetchall()

        assert ask("SELECT * FROM event") == [("P1", 2020, 10.5), ("P1", 2021, None)]
        assert ask("SELECT badge FROM person WHERE person_id = 'P1'") == [("007",)]
        assert ask("SELECT name FROM pragma_table_info('event') WHERE pk") == [
            ("person_id",),
            ("year",),
        ]
        assert ask("""SELECT "table", "from" FROM pragma_foreign_key_list('event')""") == [
            ("person", "person_id")
        ]


@pytest.mark.slow
def test_zeros_that_pad_an_amount_leave_it_a_number(dq, project):
    project.edit("data/raw/event.csv", "P1,2020,10.50", "P1,2020,1234567.25000000000")
    project.make()
    dq("commit", "-m", "More places")
    dq("export", "-o", "out.db")
    with closing(sqlite3.connect("out.db")) as database:
        assert database.execute("SELECT pay FROM event").fetchone() == (1234567.25,)


@pytest.mark.slow
def test_a_link_that_the_rows_break_is_no_foreign_key(dq, project):
    project.edit("data/raw/event.csv", "P1,2020,10.50", "P8,2020,0.12345678901234567")
    project.make()
    dq("commit", "-m", "A stranger")
    dq("export", "-o", "out.db")
    with closing(sqlite3.connect("out.db")) as database:
        assert not database.execute("PRAGMA foreign_key_list(event)").fetchall()
        assert database.execute("SELECT pay FROM event").fetchone() == ("0.12345678901234567",)


def test_parquet(dq):
    dq("export", "-o", "out", "--format", "parquet")
    dq("export", "-o", "one.parquet", "--table", "event")
    for file in ("out/event.parquet", "one.parquet"):
        assert pyarrow.parquet.read_table(file)["year"].to_pylist() == [2020, 2021]


def test_workbook(dq):
    dq("export", "-o", "out.xlsx")
    book = openpyxl.load_workbook("out.xlsx")
    assert book.sheetnames == ["event", "person", "About"]
    assert ("P1", "Anne", "007") in book["person"].values
    assert ("person", "person_id", "key", "Never reused.") in book["About"].values


def test_nothing_is_overwritten_unasked(dq):
    Path("out").mkdir()
    Path("out/person.csv").write_text("mine")
    assert "--force" in dq("export", "-o", "out").stderr
    assert Path("out/person.csv").read_text() == "mine"
    assert dq("export", "-o", "out", "--force").exit_code == 0
    assert "Anne" in Path("out/person.csv").read_text()


@pytest.mark.parametrize(
    ("target", "message"),
    [("out.txt", "which format"), ("out.parquet", "one table"), ("data/raw/x.zip", "own files")],
)
def test_mistakes_are_explained(dq, target, message):
    assert message in dq("export", "-o", target).stderr
    assert not Path(target).exists()


def test_a_forced_export_keeps_no_table_of_the_one_before(dq):
    export("out")
    Path("out/notes.txt").write_text("mine")
    export("out", tables=["event"], force=True)
    assert {path.name for path in Path("out").iterdir()} == {
        "CHANGES.md",
        "README.md",
        "datapackage.json",
        "event.csv",
        "notes.txt",
    }


def test_a_database_that_is_open_is_not_replaced(dq):
    with closing(sqlite3.connect("out.db")) as database:
        database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE mine (a)")
        assert "Close the program" in dq("export", "-o", "out.db", "--force").stderr


def test_a_table_too_long_for_a_sheet_is_refused(dq, monkeypatch):
    monkeypatch.setattr(writers, "SHEET_ROWS", 2)
    assert "past a sheet's limit of 2 rows" in dq("export", "-o", "out.xlsx").stderr
    assert not Path("out.xlsx").exists()


def release(project, dq, tables):
    for number, (name, rows) in enumerate(tables.items()):
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(rows)
        writing = f"data({f'fuse/{name}.csv'!r}).write_text({text.getvalue()!r})"
        project.write({f"fuse/odd_{number}.py": script(writing)})
    project.make()
    project.git("add", "fuse")
    project.git("commit", "--quiet", "-m", "Odd tables")
    result = dq("commit", *(tables or ["unit"]), "-m", "Odd")
    assert result.exit_code == 0, result.output


def test_awkward_cells_and_names_come_out_as_they_went_in(dq, project):
    cells = ["007", "12345678901234567890", "=1+1", "{=A1}", "<r>a</r>", " a ", "_x0041_", "1e5"]
    rows = [["=id", 'a"); DROP TABLE event; --'], *([cell, "x\ny"] for cell in cells)]
    names = [f"{'complaints_' * 3}{end}" for end in ("north", "south")] + ["жалобы", "отчёты"]
    release(project, dq, dict.fromkeys(names, rows))
    dq("export", "-o", "out.db")
    with closing(sqlite3.connect("out.db")) as database:
        found = database.execute(f"SELECT * FROM {names[2]}")
        assert [[column[0] for column in found.description], *map(list, found)] == rows
    assert "on the sheet" in dq("export", "-o", "out.xlsx").stderr
    book = CalamineWorkbook.from_path("out.xlsx")
    sheets = (book.get_sheet_by_index(n, load_merged_cells=False) for n in (0, 1))
    assert [sheet.to_python() for sheet in sheets] == [rows, rows]
    dq("export", "-o", "out")
    package = Package("out/datapackage.json")
    assert package.valid and len(set(package.resource_names)) == 6


@pytest.mark.slow
def test_a_package_holds_plain_csv_whatever_was_released(dq, project):
    writing = 'data("fuse/unit.csv").write_text("id;name\\n007;Café\\n", "cp1252")'
    project.write({"fuse/unit.py": script(writing)})
    release(project, dq, {})
    assert "unit.csv is exported as plain CSV" in dq("export", "-o", "out").stderr
    resource = Package("out/datapackage.json").get_resource("unit")
    assert resource.read(integrity=True) == [["007", "Café"]]


@pytest.mark.slow
def test_names_that_sqlite_cannot_tell_apart_are_refused(dq, project):
    release(project, dq, {"twins": [["Name", "name"], ["a", "b"]]})
    assert "duplicate column name" in dq("export", "-o", "out.db").stderr
    assert not Path("out.db").exists()


@pytest.mark.slow
def test_a_key_in_checks_is_released_under_its_parents_resource(enter, dq):
    keys = [
        {"fields": "person_id", "reference": {"resource": name, "fields": "person_id"}}
        for name in ("fuse/person.csv", "raw/person.csv")
    ]
    schema = {"fields": [{"name": "person_id"}], "fieldsMatch": "subset", "foreignKeys": keys}
    project = enter("built")
    project.write({"checks/keys.json": json.dumps(schema | {"tables": ["fuse/event.csv"]})}).make()
    project.git("add", "checks")
    project.git("commit", "--quiet", "-m", "Keys")
    result = dq("commit", "-m", "First")
    assert result.exit_code == 0, result.output
    event, _ = json.loads(project.read("data/release/datapackage.json"))["resources"]
    assert [key["reference"]["resource"] for key in event["schema"]["foreignKeys"]] == ["person"]
    assert dq("check", "data/release/datapackage.json").exit_code == 0
