import pandas as pd
import pytest
import yaml
from dqmill import DqError
from dqmill.check import Datavalid, check, check_project

DATE = {"date_from": {"year_column": "y", "month_column": "m", "day_column": "d"}}


@pytest.fixture
def run(file):
    def checked(text, columns=(), tasks=(), **top):
        schema = {"columns": list(columns), "validation_tasks": [{"name": "t", **t} for t in tasks]}
        config = {"files": {"t.csv": {"schema": "s"}}, "schemas": {"s": schema}, **top}
        file("data/datavalid.yml", yaml.dump(config))
        file("data/t.csv", text)
        return check_project("data")

    return checked


@pytest.mark.parametrize(
    ("options", "cells", "lines", "note"),
    [
        ({"unique": True}, ["a", "b", "a"], [2, 4], None),
        ({"unique": True}, ["17", "", ""], [], "blank cells as duplicates"),
        ({"unique": True}, ["007", "7"], [], "007 and 7"),
        ({"no_na": True}, ["a", ""], [3], None),
        ({"no_na": True}, ["NA", "None"], [], "for blanks"),
        ({"integer": True}, ["-1", "2.0", "", "2.5", "x"], [5, 6], None),
        ({"float": True}, ["-1.5", "NA"], [3], "would pass"),
        ({"range": [0, 5]}, ["0", "5", "-1", "6", "x"], [4, 5, 6], None),
        ({"options": ["a"]}, ["a", "", "A"], [4], None),
        ({"title_case": True}, ["Ludwig van B", "élan vital"], [3], None),
        ({"match_regex": r"\d{5}$"}, ["02134"], [], "as numbers"),
        ({"match_regex": "ab"}, ["abc", "cab"], [3], None),
    ],
)
def test_column_rules(run, failures, options, cells, lines, note):
    text = "n,x\n" + "".join(f"{n},{cell}\n" for n, cell in enumerate(cells))
    report = run(text, [{"name": "x", **options}])
    assert sorted(line for found in failures(report).values() for line in found) == lines
    assert [note in found for found in report.tables[0].notes] == ([True] if note else [])


@pytest.mark.parametrize(
    ("task", "rows", "lines"),
    [
        ({"no_consecutive_date": DATE}, "a,2020,1,1 a,2020,2,29 a,2020,3,1 a,2020,3,1", [3, 4, 5]),
        ({"no_consecutive_date": DATE, "group_by": "g"}, "a,2020,1,1 b,2020,1,2 a,2020,, a,2020,1,", []),
        ({"no_more_than_once_per_30_days": DATE}, "a,2020,1,31 a,2020,1,1 a,2020,3,2", [2, 3]),
        ({"valid_date": DATE}, "a,2021,2,29 a,2020,13, a,2999,, a,2020,1,0 a,x,1,1 a,2020,,31 a,,,", [2, 3, 4, 5, 6]),
        ({"valid_date": {**DATE, "min_date": "2000-06-15"}}, "a,2000,6,14 a,2000,6, a,2000,5,", [2, 4]),
        ({"unique": ["g", "y"]}, "a,,1,1 a,,1,2 ,,1,3 ,,1,4", [2, 3]),
        ({"unique": "y", "group_by": ["g"]}, "a,1,1,1 b,1,1,1 a,1,1,2 ,1,1,1 ,1,1,2", [2, 4]),
        ({"unique": "g", "where": {"column": "m", "op": "less_than", "value": 10}}, "a,1,9,1 a,1,10,1", []),
        ({"empty": {"or": [{"column": "g", "op": "not_equal", "value": "a"}, {"column": "d", "op": "EQUAL", "value": 0}]}}, "a,1,1,1 ,1,1,1 a,1,1,0.0", [3, 4]),
    ],
)  # fmt: skip
def test_tasks(run, failures, task, rows, lines):
    found = failures(run("g,y,m,d\n" + rows.replace(" ", "\n") + "\n", tasks=[task]))
    assert list(found.values()) == ([lines] if lines else [])


def test_a_cell_that_a_condition_cannot_compare_is_reported(run, failures):
    report = run(
        "a,b\n1,1\n2,many\n", tasks=[{"empty": {"column": "b", "op": "greater_than", "value": 5}}]
    )
    assert failures(report) == {("type-or-format-error", "b"): [3]}


def test_short_rows_and_absent_columns_fail(run, failures):
    report = run("a,B\n1,2\n3\n", [{"name": "a"}, {"name": "b"}], [{"unique": "c"}])
    assert set(failures(report)) == {("missing-value", None), ("missing-header", None), ("t", "c")}
    assert "the table has B" in report.text()


def test_warnings_pass_and_bad_rows_are_saved_until_they_are_gone(run, tmp_path):
    saved, options = tmp_path / "data/bad.csv", {"save_bad_rows_to": "bad.csv"}
    assert not run("a,b\n1,x\n1,y\n2,z\n", tasks=[{"unique": "a"}], **options)
    assert pd.read_csv(saved)[["dq_line", "b"]].values.tolist() == [[2, "x"], [3, "y"]]
    report = run("a,b\n1,x\n1,y\n", tasks=[{"unique": "a", "warn_only": True}], **options)
    assert (report.exit_code, report.results[-1].status, saved.exists()) == (0, "warn", False)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (
            "columns:\n    - name: a\n      no_nan: true",
            r"line 6: at schemas.s.columns\[0\].no_nan",
        ),
        ("columns:\n    - name: a\n      options: [yes]", "Quote it"),
        ("columns: []\n    columns: []", 'line 5: The key "columns" is given twice'),
        ("validation_tasks: [{name: t}]", "exactly one of"),
        ("columns: [", "not YAML"),
        ("columns: &a [*a]", "nest 50 deep"),
    ],
)
def test_a_bad_file_is_refused_with_its_place(file, body, message):
    with pytest.raises(DqError, match=message):
        Datavalid.load(file("datavalid.yml", f"files: {{}}\nschemas:\n  s:\n    {body}\n"))


@pytest.mark.parametrize(
    ("value", "cell", "status"),
    [("yes", "yes", 2), ("Off", "Off", 2), ('"no"', "no", 1), ("true", "True", 1), ("False", "false", 1)],
)  # fmt: skip
def test_a_bare_yes_in_a_condition_does_not_pass_for_true(file, dq, value, cell, status):
    task = f"{{name: t, warn_only: no, empty: {{column: a, op: equal, value: {value}}}}}"
    file("datavalid.yml", f"files:\n  t.csv:\n    validation_tasks: [{task}]")
    file("t.csv", f"a\n{cell}\n")
    result = dq("check")
    assert (result.exit_code, "Quote it" in result.stderr) == (status, status == 2)


def test_the_layout_of_datavalids_readme_runs_with_a_note(file):
    file("datavalid.yml", "files:\n  t.csv:\n    schema:\n      a: {integer: true}\n")
    file("t.csv", "a,b\nx,1\n")
    report = check_project()
    assert report.exit_code == 1 and "datavalid would refuse" in report.notes[0]


def test_a_schema_is_documented_and_checks_frames(run, dq, tmp_path):
    run("a\n1\n", [{"name": "a", "description": "A | B", "range": [1, 2]}], [{"unique": "a"}])
    assert dq("check", "--dir", "data", "--doc", "schema.md").exit_code == 0
    assert r"| `a` | A \| B | from 1 to 2 |" in (tmp_path / "schema.md").read_text()
    schema = Datavalid.load("data/datavalid.yml").schemas["s"]
    with pytest.raises(DqError, match=r'(?s)person.csv.*line 3: "3"'):
        check(pd.DataFrame({"a": [1, 3, None]}), rules=schema).raise_for_failure("person.csv")
