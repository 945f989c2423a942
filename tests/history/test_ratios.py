import json
from pathlib import Path

import pandas as pd
import pytest
from dqmill import DqError
from dqmill.check import History, Store, check_history


def judged(source, metric="sum(amount)", limit=1.5, **options):
    options = {"date_column": "day", "on": "2024-01-04", **options}
    return History(source, thresholds={metric: limit}, **options).run()


@pytest.mark.parametrize(
    ("usual", "today", "formula", "limit", "status"),
    [
        (100, 149, "max_over_min", 1.5, "pass"),
        (100, 150, "max_over_min", 1.5, "fail"),
        (150, 100, "max_over_min", 1.5, "fail"),
        (0.2, 0.3, "max_over_min", 1.5, "fail"),
        (100, 149, "relative_diff", 0.5, "pass"),
        (100, 50, "relative_diff", 0.5, "fail"),
        (-1, -100, "max_over_min", 1.5, "fail"),
        (-100, -110, "max_over_min", 1.5, "pass"),
        (-1, -100, "relative_diff", 0.5, "fail"),
        (100, -100, "max_over_min", 9, "fail"),
        (100, -1, "relative_diff", 9, "fail"),
        (100, 0, "max_over_min", 9, "fail"),
        (0, 5, "relative_diff", 9, "fail"),
        (0, 0, "max_over_min", 1.5, "pass"),
    ],
)
def test_ratio(days, usual, today, formula, limit, status):
    report = judged(days([usual], [usual], [usual], [today]), limit=limit, formula=formula)
    assert [result.status for result in report.results] == [status]


def test_ignore_zero_excuses_a_zero_but_no_empty_period(days):
    assert judged(days([5], [5], [5], [0]), ignore_zero=True)
    assert not judged(days([5], [5], [5], []), ignore_zero=True)


@pytest.mark.parametrize("metric", ["count(*)", "max(amount)", "count_if(amount < 0)"])
def test_an_empty_period_fails(days, metric):
    [result] = judged(days([1], [1], [1], []), metric, 5, formula="relative_diff").results
    assert (result.status, result.found) == (
        "fail",
        "2024-01-04: no rows, against 1 in its history",
    )


def test_the_period_is_left_out_of_its_own_baseline(days):
    [result] = judged(days([10], [20], [30], [31]), start="2024-01-01", end="2024-01-04").results
    assert (result.status, result.details["expected"], result.details["periods"]) == ("fail", 20, 3)
    assert result.details["series"] == [["2024-01-01", 10], ["2024-01-02", 20], ["2024-01-03", 30]]


def test_the_end_date_counts_whole(days):
    table = days([10], [10], [40], [20], spell=lambda day: f"{day} 23:59:59")
    for period, on in [("day", "2024-01-04"), ("hour", "2024-01-04T23:00")]:
        report = judged(table, start="2024-01-01", end="2024-01-03", period=period, on=on)
        assert report.results[0].details["ratio"] == 1


def test_fewer_than_three_earlier_periods_never_pass(days):
    table = days([1], [1], [1], [1], [1], [1])
    for options in ({}, {"start": "2024-01-01", "end": "2024-01-06"}):
        report = judged(table, on="2024-01-03", **options)
        assert (report.results[0].status, report.exit_code) == ("empty", 1)
        assert "2 days with rows before it" in report.text()


def test_days_back_compares_with_one_period(days):
    table = days([10], [99], [99], [11])
    assert judged(table, days_back=3)
    assert judged(table, days_back=-3)
    assert not judged(table, days_back=2)
    assert not judged(table, days_back=9)


@pytest.mark.parametrize(
    ("period", "label", "values"),
    [("Week", "2024-04-15", [7] * 15), ("month", "2024-04", [31, 29, 31])],
)
def test_longer_periods(days, period, label, values):
    [result] = judged(days(*[[1]] * 121), period=period, on="2024-04-17").results
    assert (result.status, result.details["period"]) == ("pass", label)
    assert [value for _, value in result.details["series"]] == values


def test_years_may_be_written_as_years():
    frame = pd.DataFrame({"day": ["2019", "2020", "2021", "2022"], "amount": [5, 5, 5, 50]})
    assert judged(frame, period="year", on="latest").results[0].details["ratio"] == 10


@pytest.mark.parametrize(
    ("metric", "value"),
    [
        ("MAX(Amount)", 100),
        ("count(distinct amount)", 3),
        ("countif(amount > 20)", 1),
        ("sum(case when amount between 9 and 10 then amount else 0 end)", 19),
        ("sum(coalesce(`amount`, 0)) / count(*)", 29.75),
        ("max(length(amount))", 3),
        ("count(*) filter (where amount = '9')", 1),
        ("count(amount)", 3),
    ],
)
def test_text_is_cast_where_it_is_used_as_a_number(days, metric, value):
    report = judged(days(*[[9, 10, 100, ""]] * 4), metric)
    assert [(r.status, r.details["value"]) for r in report.results] == [("pass", value)]


def test_cells_that_will_not_cast_are_reported(days):
    report = judged(days([5], [5, "n/a"], [5], [5, "7 or 8"]))
    assert (report.results[1].status, report.results[1].failed) == ("fail", 1)
    assert '"7 or 8" in 2024-01-04' in report.text()
    assert judged(days([5], [5, "n/a"], [5], [5])).results[1].status == "warn"


def test_dates_in_other_spellings(days):
    table = days(*[[1]] * 20, spell=lambda day: f"{day:%d/%m/%Y}")
    assert judged(table).results[0].details["periods"] == 3
    table = days(*[[1]] * 4, spell=lambda day: f"{day:%m/%d/%Y}")
    with pytest.raises(DqError, match="--date-order"):
        judged(table)
    assert judged(table, date_order="MDY")


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_an_offset_counts_in_utc(days, ending):
    table = days([1], [1], [1], [7], [1], spell=lambda day: f"{day}T03:00:00+05:00")
    pd.read_csv(table).to_parquet("t.parquet")
    [result] = judged(f"t.{ending}", on="2024-01-03").results
    assert (result.details["value"], result.details["periods"]) == (7, 3)


def test_parquet_columns_that_differ_in_case_are_two_columns(days):
    frame = pd.read_csv(days([1], [1], [1], [90]))
    frame.insert(0, "Amount", 1)
    frame.to_parquet("t.parquet")
    assert judged("t.parquet", 'max("amount")').results[0].details["value"] == 90


def test_parquet_is_measured_in_utc_on_any_machine(days, shell):
    pd.read_csv(days([1], [1], [1], [1])).to_parquet("t.parquet")
    metric = "max(hour(cast('2024-01-01 05:00:00+00' as timestamptz)))"
    options = ["--date-column", "day", "--on", "2024-01-04", "--threshold", f"{metric}=2", "--json"]
    answer = shell("dq", "history", "t.parquet", *options, env={"TZ": "America/New_York"})
    assert json.loads(answer.stdout)["results"][0]["result"]["value"] == 5


def test_rows_with_no_date_are_reported(days):
    with open(days([1], [1], [1], [1]), "a") as file:
        file.write("soon,1\n")
    assert 'no date that can be read, such as "soon"' in judged("t.csv").text()


def test_latest_passes_over_dates_in_the_future(days):
    with open(days([1], [1], [1], [9]), "a") as file:
        file.write("2999-01-01,1\n")
    assert judged("t.csv", on="latest").results[0].details["period"] == "2024-01-04"


@pytest.mark.parametrize("ending", ["csv", "parquet"])
@pytest.mark.parametrize(
    "metric",
    ["amount", "count(*", "max((select 1))", "count(*); drop table x", "max(nothing)", "nope(amount)", "max(getenv('HOME'))"],
)  # fmt: skip
def test_bad_metrics_are_refused(days, metric, ending):
    pd.read_csv(days([1], [1], [1], [1])).to_parquet("t.parquet")
    with pytest.raises(DqError):
        judged(f"t.{ending}", metric)


@pytest.mark.parametrize(
    "options",
    [{"limit": 1}, {"limit": float("nan")}, {"period": "decade"}, {"on": "4 Jan"}, {"windw": 3},
     {"start": "2024-02-01", "end": "2024-01-01"}, {"days_back": 1, "window": 5}, {"window": 10**9},
     {"days_back": 0}, {"on": "01/02/2024"}, {"through": "2060"}, {"metric": f"sum({'1+' * 5000}1)"},
     {"metric": f"sum({'(' * 2000}1{')' * 2000})"}, {"metric": f"sum({'amount+' * 1400}nothing)"}],
)  # fmt: skip
def test_bad_options_are_refused(days, options):
    with pytest.raises(DqError):
        judged(days([1], [1], [1], [1]), **options)


def test_a_fault_in_a_later_file_is_told_with_its_name(days):
    days([1], [1], name="in/1.csv")
    Path("in/2.csv").write_text("<!DOCTYPE html><html><body>Gone</body></html>")
    days([1], name="in/3.csv")
    days([1], name="in/4.csv")
    with pytest.raises(DqError, match=r"2\.csv"):
        judged("in")


def test_the_command(days, dq):
    arguments = ["history", days([1, 1], [1, 1], [1, 1], [1, 1, 1]), "--date-column", "day"]
    arguments += ["--on", "2024-01-04", "--start", "2024-01-01", "--end", "2024-01-03"]
    failed = dq(
        *arguments, "--threshold", "count(*)=1.5", "--threshold", "countif(amount=1)=2", "--json"
    )
    found = [(r["rule"], r["status"]) for r in json.loads(failed.stdout)["results"]]
    assert (failed.exit_code, found) == (1, [("count(*)", "fail"), ("countif(amount=1)", "pass")])
    assert dq(*arguments, "--threshold", "count(*)=1.6").exit_code == 0
    assert dq(*arguments, "--threshold", "count(*)").exit_code == 2
    assert [run["exit_code"] for run in Store().runs()] == [0, 1]


def test_the_python_call_records_its_series(days):
    check_history(days([1], [2], [3], [2]), date_column="day", on="latest", metrics="sum(amount)")
    [stored] = Store().executions(rule="sum(amount)")
    assert len(stored["details"]["series"]) == 3
    assert stored["details"]["low"] < 2 < stored["details"]["high"]
