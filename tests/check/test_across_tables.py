"""Rules that name another table, on files. tests/warehouses has them in the engines."""

import json
from pathlib import Path

import pandas as pd
import pytest
from dqmill.check import Suite, check
from dqmill.core import DqError

from projects import Workspace, copying, script

PEOPLE = "person_id,name,paid\n1,Ann,0.1\n2,Bo,0.2\n"
PAYMENTS = "person_id,amount,source_file,source_line\n1,0.3,raw/a.csv,7\n,,raw/a.csv,8\n"
ORPHAN = "9,0,raw/b.csv,31\n"
JOIN = (
    "SELECT b.* FROM {batch} b LEFT JOIN person p USING (person_id) "
    "WHERE b.person_id IS NOT NULL AND p.name IS NULL"
)


def schema(parent="person", key="person_id"):
    return {
        "fieldsMatch": "subset",
        "fields": [{"name": "person_id", "type": "integer"}],
        "foreignKeys": [{"fields": "person_id", "reference": {"resource": parent, "fields": key}}],
    }


def suite():
    return Suite("across")


def key(parent="person", column="person_id"):
    return suite().expect_column_values_to_be_present_in_other_table("person_id", parent, column)


def query(text):
    return suite().unexpected_rows_expectation(text)


@pytest.fixture
def tables(file):
    file("data/fuse/person.csv", PEOPLE)
    return file("data/clean/payment.csv", PAYMENTS + ORPHAN)


@pytest.mark.parametrize("rules", [{"schema": schema()}, {"suite": key()}, {"suite": query(JOIN)}])
def test_an_orphan_is_shown_with_its_source_line(tables, file, failures, rules):
    report = check(tables, **rules)
    assert list(failures(report).values()) == [[4]]
    assert 'line 4: "9"' in report.text()
    assert "(from raw/b.csv, line 31)" in report.text()
    assert not check(pd.DataFrame({"person_id": [1, 9]}), **rules)
    assert check(file(tables, PAYMENTS), **rules)


@pytest.mark.parametrize("rules", [{"suite": key()}, {"suite": query(JOIN)}])
def test_a_wide_row_keeps_its_source_line(tables, file, rules):
    lines = zip((PAYMENTS + ORPHAN).splitlines(), "hxyz", strict=True)
    file(tables, "".join("".join(f"{c}{n}," for n in range(120)) + f"{row}\n" for row, c in lines))
    assert "(from raw/b.csv, line 31)" in check(tables, **rules).text()


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"schema": schema("people")}, 'no table "people"'),
        ({"schema": schema(key="personid")}, 'no column "personid"'),
        ({"suite": key("people")}, 'no table "people"'),
        ({"suite": key(column="uid")}, 'no column "uid"'),
        ({"suite": query("FROM {batch}, people")}, 'no table "people"'),
        ({"suite": query("FROM person WHERE paid < 0")}, "not the table at hand"),
    ],
)
def test_what_the_other_table_lacks_is_one_error(tables, rules, message):
    [problem] = check(tables, **rules).tables[0].problems
    assert problem.status == "error"
    assert message in problem.found


@pytest.mark.parametrize("name", ["../person", "/srv/person.csv", "postgresql://a:word@b/c"])
def test_a_name_stays_within_the_data(tables, name):
    for build in (key, lambda name: query(f"FROM {{batch}}, '{name}'")):
        with pytest.raises(DqError, match="no URL, absolute path") as raised:
            build(name)
        assert "word" not in str(raised.value)


def test_each_table_finds_the_parent_beside_it(file):
    for folder, known in (("a", 1), ("b", 2)):
        file(f"{folder}/person.csv", f"person_id\n{known}\n")
        file(f"{folder}/t.csv", "person_id\n1\n2\n")
    report = check("a/t.csv", "b/t.csv", suite=key())
    assert [result.lines.tolist() for result in report.results] == [[3], [2]]


def test_a_table_is_not_taken_for_its_namesake(tables, file):
    own = file("data/clean/person.csv", "person_id\n9\n")
    assert "could be this table itself" in check(own, suite=key()).results[0].found
    assert check(own, suite=key("fuse/person.csv")).results[0].status == "fail"


def test_a_join_keeps_leading_zeros(tables, file, failures):
    file("data/fuse/person.csv", "person_id,name\n01,Ann\n9,Bo\nx,Cy\n")
    assert list(failures(check(tables, suite=query(JOIN))).values()) == [[2]]


def test_only_the_ordered_table_is_refused_for_its_text(tables, file):
    file("data/fuse/person.csv", 'person_id,amount\n1,"1,000"\n2,999\n')
    text = "SELECT b.* FROM {batch} b JOIN person p USING (person_id) WHERE %s.amount > '5'"
    assert check(tables, suite=query(text % "b"))
    assert '"1,000"' in check(tables, suite=query(text % "p")).results[0].found


@pytest.mark.parametrize(
    ("paid", "tolerance", "found"),
    [
        ("0.2", 0, None),
        ("0.21", 0, "found 0.3 against 0.31"),
        ("0.21", 0.01, None),
        ("n/a", 5, "1 cell of person cannot be added up"),
    ],
)
def test_sums_must_agree_exactly(tables, file, paid, tolerance, found):
    file("data/fuse/person.csv", PEOPLE.replace("0.2", paid))
    rules = suite().expect_column_sum_to_equal_other_table("amount", "person", "paid", tolerance)
    [result] = check(tables, suite=rules).results
    assert (result.found if result.status != "pass" else None) == found


def test_a_table_has_as_many_rows_as_its_copy(file):
    for name in ("a.csv", "b.csv"):
        file(name, "x,y\n1,2\n,\n\n3,4\n")
    assert check("a.csv", suite=suite().expect_table_row_count_to_equal_other_table("b"))


def package():
    people = {"fieldsMatch": "subset", "fields": [{"name": "person_id", "type": "integer"}]}
    return {
        "resources": [
            {"name": "person", "path": "person.csv", "schema": people},
            {"name": "payment", "path": "payment.csv", "schema": schema()},
        ]
    }


def test_the_keys_of_the_projects_package_are_checked(file, dq):
    file("dq_config.json", {})
    file("data/fuse/datapackage.json", package())
    file("data/fuse/person.csv", PEOPLE)
    file("data/fuse/payment.csv", PAYMENTS)
    assert dq("check").exit_code == 0
    file("data/fuse/payment.csv", PAYMENTS + ORPHAN)
    result = dq("check")
    assert (result.exit_code, "foreign-key" in result.stdout) == (1, True)


def in_checks(rules):
    return {"checks/a.json": json.dumps(rules | {"meta": {"tables": ["fuse/payment.csv"]}})}


@pytest.mark.slow
@pytest.mark.parametrize(
    "files",
    [
        in_checks(schema()),
        in_checks(query(JOIN).to_json()),
        {
            "data/raw/package.json": json.dumps(package()),
            "fuse/package.py": copying("raw/package.json", "fuse/datapackage.json"),
        },
    ],
)
def test_make_checks_again_when_only_the_parent_changes(tmp_path, files):
    project = Workspace(tmp_path).write(files)
    for name, text in (("person", PEOPLE), ("payment", PAYMENTS)):
        script = copying(f"raw/{name}.csv", f"fuse/{name}.csv")
        project.write({f"data/raw/{name}.csv": text, f"fuse/{name}.py": script})
    project.make()
    project.edit("data/raw/person.csv", "1,Ann", "3,Ann")
    assert "(from raw/a.csv, line 7)" in project.refusal()


@pytest.mark.parametrize(
    "rules",
    [
        key(),
        query(JOIN),
        suite().expect_table_row_count_to_equal_other_table("person"),
        suite().expect_column_sum_to_equal_other_table("amount", "person", "paid"),
    ],
)
def test_no_stored_result_stands_in_for_a_changed_parent(file, rules):
    from dqmill.check import Store, find_checks

    file("dq_config.json", {})
    file(*in_checks(rules.to_json()).popitem())
    file("data/fuse/payment.csv", PAYMENTS)
    for people, passes in ((PEOPLE, True), (PEOPLE.replace("1,Ann,0.1\n", ""), False)):
        file("data/fuse/person.csv", people)
        Store().record(report := find_checks().run(reuse=Store()))
        assert report.success == passes


def test_a_draft_proposes_the_keys_whose_names_and_values_agree(file, dq):
    file("officers.csv", "id,name\n1,Ann\n2,Bo\n3,Cy\n")
    file("units.csv", "unit_id,size\n1,4\n2,5\n")
    file("cases.csv", "case_id\n1\n")
    file("stops.csv", "id,officer_id,unit_id,case_id,size\n1,1,2,1,4\n2,3,2,2,4\n3,,1,2,5\n")
    assert dq("suggest-checks", "stops.csv", "-o", "s.json").exit_code == 0
    drafted = json.loads(Path("s.json").read_text())["expectations"]
    assert [list(e["kwargs"].values()) for e in drafted if "other_table" in e["type"]] == [
        ["officer_id", "officers", "id"],
        ["unit_id", "units", "unit_id"],
    ]
    assert check("stops.csv", suite="s.json")


def test_a_script_drafts_a_suite_beside_tables_that_it_does_not_name(tmp_path):
    drafting = script(
        'suggest_suite([data("raw/stops.csv")]).save(data("fuse/suite.json"))',
        imports="from dqmill.check import suggest_suite",
    )
    files = {"data/raw/stops.csv": "id,unit\n1,a\n2,b\n", "data/raw/other.csv": PEOPLE}
    project = Workspace(tmp_path / "project").write({**files, "fuse/draft.py": drafting})
    assert project.make() == ["fuse/draft.py"]
    assert json.loads(project.read("data/fuse/suite.json"))["expectations"]
    assert not project.make()
