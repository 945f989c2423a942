"""Each engine must give the verdicts and counts that DuckDB gives on the same cells."""

import csv
import json
from datetime import UTC, date, datetime, timedelta

import pytest
from dqmill.check import Datavalid, History, check

from warehouses import dirty

TYPED = {
    "id": "integer",
    "fare": "number",
    "paid": "boolean",
    "day": "date",
    "at": "timestamp",
    "zone": "text",
    "tip": "text",
}


def typed_rows():
    start = datetime(2019, 12, 1, 0, 30, 0, 250_000, tzinfo=UTC)
    for i in range(600):
        at = start + timedelta(hours=2 * i)
        fare = None if i % 17 == 0 else (i * 37 % 101) / 4
        tip = ["1.5", "2", "", "n/a", "0", " 3 ", "1e1"][i % 7]
        yield (
            i % 590,
            fare,
            i % 3 == 0,
            at.date(),
            at,
            ["b", "B", "é", None, "a"][i * i % 7 % 5],
            tip,
        )


def as_file(path, columns, rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([columns, *rows])
    return path


def spelt(value):
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%dT%H:%M:%S.%f}Z"
    return (
        str(value).lower()
        if isinstance(value, bool)
        else f"{value:g}"
        if isinstance(value, float)
        else value
    )


@pytest.fixture(scope="session")
def dirty_file(tmp_path_factory):
    return as_file(tmp_path_factory.mktemp("dirty") / "dirty.csv", dirty.COLUMNS, dirty.rows())


@pytest.fixture(scope="session")
def dirty_table(engine):
    return engine.load("dirty", dirty.COLUMNS, dirty.rows())


@pytest.fixture(scope="session")
def typed_file(tmp_path_factory):
    return as_file(
        tmp_path_factory.mktemp("typed") / "typed.csv",
        TYPED,
        [map(spelt, row) for row in typed_rows()],
    )


@pytest.fixture(scope="session")
def typed_table(engine):
    return engine.load("typed", TYPED, list(typed_rows()))


def outcomes(report):
    """Without what only a file has: samples in order, and their places."""

    def rounded(value):
        return json.loads(json.dumps(value), parse_float=lambda text: float(f"{float(text):.9g}"))

    return [
        (r.rule, r.column, r.status, r.checked, r.failed, r.found if r.status == "error" else None,
         rounded({key: value for key, value in (r.details or {}).items() if not key.startswith("partial_")}))
        for r in report.results
    ]  # fmt: skip


@pytest.fixture(params=["schema", "datavalid", "suite"])
def rules(request, tmp_path):
    (tmp_path / "datavalid.yml").write_text(dirty.DATAVALID)
    datavalid = Datavalid.load(tmp_path / "datavalid.yml").schemas["dirty"]
    spellings = {
        "schema": {"schema": dirty.SCHEMA},
        "datavalid": {"rules": datavalid},
        "suite": {"suite": dirty.suite()},
    }
    return spellings[request.param]


def test_the_rules_bite_on_duckdb(dirty_file, rules):
    results = [result for result in check(dirty_file, **rules).results if result.column]
    assert {result.status for result in results} <= {"pass", "fail"}
    assert sum(0 < result.failed < result.checked for result in results) > 0.6 * len(results)


def test_dirty_text(dirty_table, dirty_file, rules):
    there, here = check(dirty_table, **rules), check(dirty_file, **rules)
    assert outcomes(there) == outcomes(here)
    assert there.tables[0].notes == here.tables[0].notes
    for theirs, ours in zip(there.results, here.results, strict=True):
        assert len(theirs.rows) == len(ours.rows)
        if ours.failed <= 20 and ours.rule != "unique-constraint":
            assert sorted(str(row.get("cells")) for row in theirs.rows) == sorted(
                str(row.get("cells")) for row in ours.rows
            )


def test_typed_columns(typed_table, typed_file):
    suite = dirty.suite([
        ("column_values_to_be_unique", "id", {}),
        ("column_values_to_be_between", "fare", {"max_value": 20}),
        ("column_values_to_match_regex", "fare", {"regex": "^[0-9]+$"}),
        ("column_values_to_be_in_set", "paid", {"value_set": [True]}),
        ("column_values_to_be_between", "day", {"min_value": "2020-01-01"}),
        ("column_values_to_be_between", "at", {"min_value": "2020-01-01T00:30:00.1"}),
        ("column_distinct_values_to_contain_set", "at", {"value_set": ["2019-12-01T00:30:00.250000Z"]}),
        ("column_median_to_be_between", "fare", {"max_value": 20}),
    ])  # fmt: skip
    assert outcomes(check(typed_table, suite=suite)) == outcomes(check(typed_file, suite=suite))


def test_a_typed_time_fits_any_format(typed_table):
    fields = [
        dirty.field("day", "date", format="%d/%m/%Y", minimum="02/12/2019"),
        dirty.field("at", "datetime"),
    ]
    report = check(typed_table, schema={"fields": fields, "fieldsMatch": "subset"})
    assert report.tables[0].counts() == {"minimum-constraint": 12}


HISTORIES = {
    "days": {"date_column": "at", "on": "2020-01-10", "start": "2019-12-01", "end": "2020-01-09", "profile": True, "threshold": 1.2},
    "weeks": {"date_column": "day", "period": "week", "on": "2020-01-12", "numeric": ["tip"], "threshold": 1.1},
    "hours": {"date_column": "at", "period": "hour", "on": "2020-01-10T02:00", "days_back": 7, "thresholds": {"max(fare)": 1.5, "count(*)": 1.5}},
    "an empty day": {"date_column": "day", "on": "2020-01-21", "thresholds": {"count(*)": 1.5, "sum(fare) / count(nullif(trim(tip), ''))": 1.5}},
    "a band": {"date_column": "at", "on": "latest", "metrics": ["avg(tip)", "count(distinct zone)"]},
}  # fmt: skip


@pytest.mark.parametrize("options", HISTORIES.values(), ids=HISTORIES)
def test_history(typed_table, typed_file, options):
    here = History(typed_file, reader={"trim": False}, **options).run()
    assert {result.status for result in here.results} & {"pass", "fail"}
    assert outcomes(History(typed_table, **options).run()) == outcomes(here)


def test_history_by_segment(engine):
    cells = [(day, shop) for day in range(9) for shop in range(4)]
    rows = [(f"2020-01-0{day + 1}", f"s{shop}", str(0 if (day, shop) == (8, 2) else 50 + day * 7 % 5 + shop)) for day, shop in cells]  # fmt: skip
    table = engine.load("shops", {"day": "text", "shop": "text", "sales": "text"}, rows)
    [failure] = History(table, date_column="day", on="latest").run().tables[0].problems
    assert (failure.rule, failure.details["segments"]) == ("segment-zero", ["s2"])


def test_history_on_dates_in_text(engine, tmp_path):
    days = [date(2020, 1, 1) + timedelta(i % 9) for i in range(60)]
    rows = [(f"{day}T23:30:00-01:00" if i % 4 else str(day), str(i)) for i, day in enumerate(days)]
    rows.append(("2020-02-30", "1"))
    columns = {"day": "text", "n": "text"}
    options = {
        "date_column": "day",
        "on": "2020-01-10",
        "thresholds": {"count(*)": 1.1, "avg(n)": 1.5},
    }
    there = History(engine.load("text_days", columns, rows), **options).run()
    assert outcomes(there) == outcomes(
        History(as_file(tmp_path / "t.csv", columns, rows), **options).run()
    )


def test_a_table_with_no_rows_is_no_pass(engine, tmp_path):
    suite = dirty.suite(
        [
            ("column_values_to_be_unique", "a", {}),
            ("column_proportion_of_non_null_values_to_be_between", "a", {}),
        ]
    )
    there = check(engine.load("nothing", {"a": "text"}, []), suite=suite)
    assert not there.success
    assert outcomes(there) == outcomes(check(as_file(tmp_path / "t.csv", ["a"], []), suite=suite))


def test_a_rule_that_cannot_run_is_an_error_and_the_others_run(dirty_table):
    suite = dirty.suite([
        ("column_values_to_be_increasing", "id", {}),
        ("column_values_to_be_json_parseable", "name", {}),
        ("column_values_to_not_be_null", "team", {}),
    ])  # fmt: skip
    report = check(dirty_table, suite=suite)
    assert [result.status for result in report.results] == ["error", "error", "fail"]
    assert "cannot run this rule: it needs the rows to have an order" in report.results[0].found
    assert "cannot run this rule: it needs Python" in report.results[1].found
    assert report.exit_code == 2


def test_a_users_query_runs_in_the_engine(typed_table, typed_file):
    query = "SELECT * FROM {batch} WHERE fare > 24 AND zone IS NOT NULL"
    suite = {
        "expectations": [
            {"type": "unexpected_rows_expectation", "kwargs": {"unexpected_rows_query": query}}
        ]
    }
    assert outcomes(check(typed_table, suite=suite)) == outcomes(check(typed_file, suite=suite))


def test_an_absent_table_is_an_error(dirty_table):
    [result] = check(dirty_table.replace("dirty", "absent")).results
    assert (result.rule, result.status) == ("io-error", "error")
    assert "absent" in result.found


def test_the_command(dq, dirty_table, tmp_path):
    (tmp_path / "suite.json").write_text(
        json.dumps(dirty.suite([("column_values_to_be_in_set", "team", {"value_set": ["a", "b"]})]))
    )
    result = dq("check", dirty_table, "--suite", "suite.json")
    assert result.exit_code == 1
    assert '"A"' in result.stdout and "line None" not in result.stdout
