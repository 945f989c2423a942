import sqlite3
from contextlib import closing
from pathlib import Path

import openpyxl
import pyarrow.parquet
import pytest
from datapackage import Package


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
    [("out.txt", "which format"), ("out.parquet", "one table"), ("data/release/x.zip", "Only")],
)
def test_mistakes_are_explained(dq, target, message):
    assert message in dq("export", "-o", target).stderr
    assert not Path(target).exists()
