import json

import pandas as pd
import pytest
import yaml
from dqmill.tables import profile, reader


def column(values):
    return profile(pd.DataFrame({"x": values}, dtype="str"))["x"]


@pytest.mark.parametrize(
    ("values", "kind", "formats"),
    [
        (["1", "-20", None], "integer", ()),
        (["1", "2.50"], "number", ()),
        (["02134", "10001"], "code", ()),
        (["£1,200.00", "(3.50)"], "amount", ()),
        (["Y", "n"], "boolean", ()),
        (["2020-01-31", "2021-12-01"], "date", ("%Y-%m-%d",)),
        (["31/01/2020", "1/2/2020"], "date", ("%d/%m/%Y",)),
        (["01/02/2020", "03/04/2020"], "date", ("%d/%m/%Y", "%m/%d/%Y")),
        (["31-May-20", "01-Jan-21"], "date", ("%d-%b-%y",)),
        (["3 May 2020"], "date", ("%d %B %Y",)),
        (["2020-01-31T09:00:00"], "datetime", ("%Y-%m-%dT%H:%M:%S",)),
        (["Al", "7"], "text", ()),
        ([None], "empty", ()),
    ],
)
def test_apparent_types(values, kind, formats):
    found = column(values)
    assert (found.type, found.formats) == (kind, formats)


def test_counts_top_values_and_histogram():
    found = column(["1"] * 6 + ["3"] * 3 + ["n/a", None])
    assert (found.blanks, found.distinct, found.misfits) == (1, 3, 1)
    assert found.top == [("1", 6), ("3", 3), ("n/a", 1)]
    assert (found.histogram.low, found.histogram.high, found.histogram.counts) == (
        "1",
        "3",
        [6, 0, 3],
    )


@pytest.mark.parametrize(
    ("usual", "odd", "shape"),
    [("AB{:03}", "AB0O7", "AA9A9"), ("{}", "1O", "9A"), ("2020-02-01", "2020-02-30", "9999-99-99")],
)
def test_odd_patterns(usual, odd, shape):
    (found,) = column([*map(usual.format, range(99)), odd]).odd
    assert (found.shape, found.count, found.example) == (shape, 1, odd)


ROSTER = "id,zip,rank,hired,pay\n" + "".join(
    f"{n},0213{n % 9},{'Sgt' if n % 2 else 'Lt'},{n}/01/2020,{f'{n}.50' if n > 1 else ''}\n"
    for n in range(1, 30)
)


def test_a_drafted_schema_passes_its_table_and_catches_a_bad_one(saved, dq):
    draft = dq("profile", saved(ROSTER), "--schema").stdout
    fields = json.loads(draft)["fields"]
    assert [field["type"] for field in fields] == ["integer", "string", "string", "date", "number"]
    assert fields[2]["constraints"] == {"required": True, "enum": ["Lt", "Sgt"]}
    schema = saved(draft, "schema.json")
    assert dq("check", "table.csv", "--schema", schema).exit_code == 0
    assert dq("check", saved(ROSTER + "1,1,Col,x,\n"), "--schema", schema).exit_code == 1


def test_a_draft_for_datavalid(saved, dq):
    draft = yaml.safe_load(dq("profile", saved(ROSTER), "--datavalid").stdout)
    first = {"name": "id", "no_na": True, "unique": True, "integer": True}
    assert draft["schemas"]["table"]["columns"][0] == first
    saved(yaml.safe_dump(draft), "datavalid.yml")
    assert dq("check", "--dir", ".").exit_code == 0


def test_cells_stay_text_in_a_terminal_and_a_notebook(saved, dq):
    path = saved("<b>,n\n<script>\x1b[2J,1\n")
    assert "\x1b" not in dq("profile", path).stdout
    page = profile(path)._repr_html_()
    assert "&lt;script&gt;" in page
    assert "<script>" not in page and "<b>" not in page
    assert json.loads(dq("profile", path, "--json").stdout)["columns"][1]["type"] == "integer"


def test_the_year_zero_is_no_date(saved):
    dates = ["0000-01-01", "0001-01-01", "9999-12-31", *["2020-01-02"] * 7]
    column = profile(saved("n,day\n" + "".join(f"1,{day}\n" for day in dates)))["day"]
    assert (column.type, column.misfits, column.histogram.low) == ("date", 1, "0001-01-01")


@pytest.mark.parametrize(
    "text",
    [
        ROSTER.replace("pay\n", " pay \n"),
        ROSTER.replace("9/01/2020", "9/01/2020 ").replace("Lt,2/", "Lt ,2/"),
        ROSTER.replace(",2.50", ", ").replace(",3.50", ", 3.50"),
        ROSTER + "Total,,,,448.00\n",
        ROSTER.replace(",", ", "),
    ],
    ids=["heading", "date and option", "number", "total", "spaced separators"],
)
def test_a_draft_passes_the_file_as_it_is_written(saved, dq, text):
    drafted = dq("profile", saved(text), "--schema")
    assert "will fail" not in drafted.stderr
    assert dq("check", "table.csv", "--schema", saved(drafted.stdout, "s.json")).exit_code == 0
    saved(dq("profile", "table.csv", "--datavalid").stdout, "datavalid.yml")
    assert dq("check", "--dir", ".").exit_code == 0


def test_the_cells_under_a_heading_with_spaces_are_checked(saved, dq):
    text = ROSTER.replace("pay\n", " pay \n")
    schema = saved(dq("profile", saved(text), "--schema").stdout, "s.json")
    for order in ([], ["--order-fields"]):
        assert dq("check", saved(text), "--schema", schema, *order).exit_code == 0
        bad = dq("check", saved(text.replace("2.50", "x")), "--schema", schema, *order)
        assert "type-or-format-error, column pay" in bad.stdout


def test_drafting_names_the_faults_that_no_schema_excuses(saved, dq):
    drafted = dq("profile", saved("a,b\n1,2\n\n1,2\n3,4\n"), "--schema")
    assert "for faults of its own: blank-row, duplicate-row." in drafted.stderr


def test_a_plain_file_is_drafted_and_tried_by_one_reading(saved, dq, monkeypatch):
    opened, real = [], reader.opened_file
    monkeypatch.setattr(reader, "opened_file", lambda *given: opened.append(1) or real(*given))
    drafted = dq("profile", saved("name,pay\nAl,1\nAl,1\nCy,3\n"), "--schema")
    assert "for faults of its own: duplicate-row." in drafted.stderr and len(opened) == 1


def test_a_draft_of_several_tables_is_refused(saved, dq):
    text = "name,pay\nAl,1\nBo,2\nCy,3\n\nOffices\ntown,floor,rent\nEly,1,5\nRye,2,6\nHay,3,7\n"
    assert (
        dq("profile", saved(text), "--schema").exit_code
        == dq("profile", "table.csv").exit_code
        == 2
    )
