from datetime import date
from pathlib import Path

import pandas as pd
import pytest
from datapackage import Package
from dqmill import DqError, write
from dqmill.fuse import arrange, stack, write_package

SCHEMA = """
files:
  fuse/person.csv: {schema: people}
  clean/roster.csv: {schema: people}
schemas:
  people:
    columns:
      - {name: uid, unique: true, no_na: true, description: Stable id}
      - {name: zip, match_regex: '\\d{5}'}
      - {name: born, integer: true, range: [1900, 2020]}
      - {name: sex, options: [female, male]}
"""


@pytest.fixture(autouse=True)
def project(outside_the_example):
    Path("data").mkdir()
    Path("data/datavalid.yml").write_text(SCHEMA)


@pytest.mark.parametrize("name", ["people", "person", "fuse/person.csv"])
def test_a_table_takes_the_schemas_columns(name):
    frame = pd.DataFrame({"born": [1961, None], "note": "x", "uid": ["a", "b"]})
    write(arrange(frame, name, drop="note"), "out.csv")
    assert Path("out.csv").read_text() == "uid,zip,born,sex\na,,1961,\nb,,,\n"


def test_a_stack_takes_them_too():
    frames = [pd.DataFrame({"sex": ["male"]}), pd.DataFrame({"uid": ["a"]})]
    assert list(stack(frames, "people")) == ["uid", "zip", "born", "sex"]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"uid": ["a", "a"]}, "uid"),
        ({"uid": ["a"], "sex": ["Mxyz"]}, "Mxyz"),
        ({"uid": ["a"], "born": ["1850"]}, "1850"),
        ({"born": ["1950"]}, "uid"),
        ({"uid": ["a"], "Born": ["1950"]}, '"Born": did you mean "born"'),
    ],
)
def test_a_table_that_breaks_the_schema_is_refused(columns, message):
    with pytest.raises(DqError, match=message):
        arrange(pd.DataFrame(columns), "people")


def test_an_unknown_or_absent_schema_is_named():
    with pytest.raises(DqError, match='Its schemas are "people"'):
        arrange(pd.DataFrame(), "event")
    Path("data/datavalid.yml").unlink()
    with pytest.raises(DqError, match=r"datavalid\.yml"):
        arrange(pd.DataFrame(), "people")


def test_the_package_is_valid_and_reads_its_tables():
    frame = pd.DataFrame({"uid": ["a"], "zip": ["02134-1001"], "born": ["1961"]})
    write(arrange(frame, "people"), "data/fuse/person.csv")
    write_package(
        "data/fuse/datapackage.json", "officers", title="Officers", as_of=date(2020, 1, 2)
    )
    package = Package("data/fuse/datapackage.json", strict=True)
    assert package.resource_names == ["person"] and package.descriptor["title"] == "Officers"
    assert package.get_resource("person").read() == [["a", "02134-1001", 1961, None]]
    assert package.descriptor["as_of"] == "2020-01-02"
    assert str(Path.cwd()) not in Path("data/fuse/datapackage.json").read_text()


def test_an_invalid_package_is_not_written():
    with pytest.raises(DqError, match="not be valid"):
        write_package("data/fuse/datapackage.json", "Not A Name")
    assert not Path("data/fuse").exists()


def test_each_resource_has_a_name_of_its_own():
    files = ["a.csv", "a.tsv", "люди.csv", "дела.csv", "b.csv"]
    listed = "".join(f"  fuse/{file}: {{schema: people}}\n" for file in files)
    Path("data/datavalid.yml").write_text(SCHEMA.replace("files:\n", f"files:\n{listed}"))
    write_package("data/fuse/datapackage.json")
    package = Package("data/fuse/datapackage.json", strict=True)
    assert package.resource_names == ["a", "a-2", "lyudi", "dela", "b", "person"]
    assert package.get_resource("a-2").descriptor["dialect"]["delimiter"] == "\t"
