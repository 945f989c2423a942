"""Rules that would be dropped or misread, and so let bad data pass."""

import pandas as pd
import pytest
from dqmill import DqError
from dqmill.check import Asset, Suite, check, check_each
from dqmill.core import document_text

BEYOND = "these go beyond"
COLUMN = "files: {t.csv: {schema: s}}\nschemas: {s: {columns: [{name: n, %s}]}}"
TASK = "files: {t.csv: {schema: s}}\nschemas: {s: {validation_tasks: [{name: t, empty: {%s}}]}}"
MERGES = "a0: &a0 {k: v}\n" + "".join(
    f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}, *a{n}]}}\n" for n in range(60)
)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("s.json", '{"fields": [{"name": "n", "type": "year", "type": "any"}]}', "given twice"),
        ("s.json", {"fields": [{"name": "n", "contrains": {}}]}, 'mean "constraints"'),
        ("s.json", {"fields": [{"name": "n", "ytpe": "year"}]}, 'mean "type"'),
        ("s.json", {"fields": [{"name": "n"}], "primary_key": "n"}, 'mean "primaryKey"'),
        ("s.json", {"fields": [{"name": "n", "unique": True, "constraints": {"unique": False}}]}, "contradicts"),
        ("s.json", {"fields": [{"name": "n", "type": "number", "maximum": "NaN"}]}, "no bound"),
        ("s.json", {"fields": [{"name": "n", "type": "date", "format": "%Q"}]}, "cannot be read back"),
        ("s.json", {"fields": [{"name": "n", "pattern": "\0"}]}, "no cell can"),
        ("s.json", {"fields": []}, "at least one field"),
        ("s.json", '{"fields": 1%s}' % ("0" * 5000), "not JSON"),
        ("s.json", "[" * 200_000 + "]" * 200_000, BEYOND),
        ("s.json", "[" * 51 + "]" * 51, BEYOND),
        ("s.json", "[" + "0," * document_text.MAX_VALUES + "0]", BEYOND),
        ("s.json", " " * document_text.MAX_BYTES + "{}", BEYOND),
        ("s.yml", "- " * 200_000 + "a", BEYOND),
        ("s.yml", MERGES, BEYOND),
        ("s.yml", f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 1000}]", BEYOND),
        ("s.yml", "fields: &a [*a, *a, *a]", BEYOND),
        ("s.yml", "fields: !!bool maybe", "not YAML"),
    ],
    ids=lambda value: str(value)[:40],
)  # fmt: skip
def test_a_faulty_schema_exits_2(file, dq, name, content, message):
    result = dq("check", file("t.csv", "n\n1\n"), "--schema", file(name, content))
    assert result.exit_code == 2 and message in result.stderr and name in result.stderr


def test_a_schema_may_hold_keys_of_its_own_and_constraints_beside_the_type(file, failures):
    own = {"title": "N", "dtype": "int", "category": "a", "length": 3, "x-uniqe": 1}
    schema = {"fields": [{"name": "n", "type": "integer", "minimum": 2, **own}], "status": "new"}
    report = check(file("t.csv", "n\n1\n2\n"), schema=schema)
    assert failures(report) == {("minimum-constraint", "n"): [2]}


def test_a_required_field_must_be_there_even_if_others_need_not(file, failures):
    fields = [{"name": "a"}, {"name": "b"}, {"name": "id"}]
    schema = {"fields": fields, "fieldsMatch": "partial"}
    assert check(file("t.csv", "a\n1\n"), schema=schema)
    assert not check("t.csv", schema=schema | {"primaryKey": "id"})
    assert not check(file("other.csv", "z\n1\n"), schema=schema)


@pytest.mark.parametrize(
    ("rules", "cells", "status"),
    [
        (COLUMN % "options: [010]", "010", 0),
        (COLUMN % "options: [010]", "8", 1),
        (COLUMN % "options: [12:30, 2020-01-31]", "12:30\n2020-01-31", 0),
        (COLUMN % "options: ", "1", 2),
        (COLUMN % "range: [0, .nan]", "1", 2),
        (TASK % "column: n, op: equal, value: 010", "010", 1),
        (TASK % "column: n, op: greater_than, value: '99'", "100", 1),
        (TASK % "column: n, op: greater_than, value: 31/12/2020", "01/01/2021", 2),
        (TASK % "column: n, op: greater_than, value: 99", "1 000", 1),
    ],
)
def test_yaml_means_what_people_wrote(file, dq, rules, cells, status):
    file("t.csv", f"n\n{cells}\n")
    file("datavalid.yml", rules)
    assert dq("check").exit_code == status


@pytest.mark.parametrize(
    ("condition", "cell"),
    [("a > 1000", "1,500"), ("a >= '2020-01-01'", "02/03/2021"), ("a > c", "$9")],
)
def test_a_row_does_not_slip_out_of_a_condition_that_cannot_read_it(failures, condition, cell):
    frame = pd.DataFrame({"a": [cell, None], "b": [None, None], "c": ["$10", "1"]})
    suite = Suite("s").expect_column_values_to_not_be_null("b", row_condition=condition)
    [((rule, _), lines)] = failures(check(frame, suite=suite)).items()
    assert (rule, lines) == ("type-or-format-error", [2])


@pytest.mark.parametrize(
    ("first", "second"),
    [("$900", "$1,000"), ("9:00", "10:00"), ("2020-01-01 03:00:00", "2020-01-01 02:00:00 PM")],
)
def test_text_that_would_sort_wrongly_has_no_order(first, second):
    suite = Suite("s").expect_column_pair_values_a_to_be_greater_than_b("a", "b")
    assert not check(pd.DataFrame({"a": [first], "b": [second]}), suite=suite)


@pytest.mark.parametrize(
    "build",
    [
        lambda s: s.expect_column_values_to_be_between("a", "01/01/2020", "31/12/2020"),
        lambda s: s.expect_column_values_to_be_between("a", max_value=float("nan")),
        lambda s: s.expect_column_values_to_be_between("a", {"$PARAMETER": "-" * 9000 + "1"}),
        lambda s: s.expect_column_values_to_be_null("a", "b"),
        lambda s: s.expect_column_values_to_be_in_set("a", object()),
        lambda s: s.expect_column_values_to_be_null("a", row_condition={"type": "or", "conditions": []}),
        lambda s: s.expect_column_kl_divergence_to_be_less_than("a", {"values": [{}], "weights": [1]}),
        lambda s: s.expect_column_kl_divergence_to_be_less_than("a", {"bins": [0, 1], "weights": [10**400]}),
    ],
)  # fmt: skip
def test_an_expectation_with_no_sound_meaning_is_refused(build):
    with pytest.raises(DqError):
        build(Suite("s"))


@pytest.mark.parametrize(
    "call",
    [
        lambda: check("t.csv", sheet_name=1),
        lambda: check("t.csv", schema=[1]),
        lambda: check("t.csv", rules={}),
        lambda: check_each(["t.csv"]),
    ],
)
def test_a_wrong_argument_gets_a_message(file, call):
    file("t.csv", "a\n1\n")
    with pytest.raises(DqError):
        call()


def test_a_suite_of_nothing_does_not_pass(file):
    assert check(file("t.csv", "a\n1\n"), suite=Suite("s")).exit_code == 1


@pytest.mark.parametrize(
    ("name", "content", "arguments", "status"),
    [
        ("checks/s.yml", "fields: [{name: n, type: year}]\ntables: t.csv", [], 1),
        ("checks/s.json", {"fields": [{"name": "n"}], "table": "t.csv"}, [], 2),
        ("checks/daily.histroy.yml", "source: t.csv", [], 2),
        ("checks/s.yml", "tables: t.csv\nexpectations: [{type: expect_column_values_to_not_be_in_set, kwargs: {column: n, value_set: [no]}}]", [], 2),
        ("data/datavalid.yaml", COLUMN % "integer: true", [], 2),
        ("data/datavalid.yml", COLUMN % "integer: true", ["data/datavalid.yml"], 2),
        ("data/raw/a.csv", "a\n1\n", ["--dir", "data/raw"], 2),
        ("data/datapackage.yaml", "resources: [{path: t.csv, schema: {fields: [{name: m}]}}]", ["data/datapackage.yaml"], 1),
        ("data/datapackage.json", {"resources": [{"path": "t.csv", "shema": {}}]}, ["data/datapackage.json"], 2),
        ("s.json", {"fields": [{"name": "m"}]}, ["data/t.csv", "--schema", "s.json", "--schema", "checks/ok.json"], 1),
    ],
)  # fmt: skip
def test_no_file_of_rules_is_passed_over(file, dq, name, content, arguments, status):
    file("dq_config.json", {})
    file("data/t.csv", "n\nx\n")
    file("checks/ok.json", {"fields": [{"name": "n"}], "tables": "t.csv"})
    assert dq("check").exit_code == 0
    file(name, content)
    assert dq("check", *arguments).exit_code == status


def test_a_glob_of_tables_that_matches_nothing_says_so(file, dq):
    file("dq_config.json", {})
    file("checks/s.json", {"fields": [{"name": "n"}], "tables": "fuse/*.csv"})
    result = dq("check")
    assert result.exit_code == 2
    assert "No file matches" in result.stdout and "expand" not in result.stdout


def test_a_packages_dialect_is_followed_or_refused(file, failures):
    def package(**dialect):
        schema = {"fields": [{"name": "n", "constraints": {"required": True}}]}
        resource = {"path": "t.csv", "schema": schema, "dialect": dialect}
        return file("datapackage.json", {"resources": [resource]})

    file("t.csv", "n\n\\N\n")
    assert failures(check(package(nullSequence="\\N"))) == {("required-constraint", "n"): [2]}
    with pytest.raises(DqError, match="lineTerminator"):
        check(package(lineTerminator=";"))


@pytest.mark.parametrize("name", ["s.json", "a.asset.json"])
def test_a_later_format_is_refused(file, dq, name):
    file("dq_config.json", {})
    file("data/1.csv", "n\n1\n")
    Suite("s").expect_column_to_exist("n").save()
    Asset("a", "data", "csv", suites=["s"]).save()
    assert dq("check").exit_code == 0
    with open(f"checks/{name}") as saved:
        file(f"checks/{name}", saved.read().replace('"dqmill_format": 1', '"dqmill_format": 2'))
    assert "Upgrade dqmill" in dq("check").stderr
