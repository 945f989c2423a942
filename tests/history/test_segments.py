import json

import numpy as np
import pandas as pd
import pytest
from daily_series import FAULTS, SERIES, with_fault
from dqmill import DqError
from dqmill.check import History

LAST = "2023-02-27"
RULES = dict(zip(FAULTS, ["segment-vanished", "segment-appeared", "segment-renamed", "segment-zero", "duplicate-period", "columns-swapped", "total-fell"], strict=True))  # fmt: skip


def series(name, days=57):
    return SERIES[name][0](np.random.default_rng(7), days)


def problems(table, on=LAST, **options):
    return History(table, date_column="day", on=on, **options).run().tables[0].problems


def failed_days(table, first):
    report = History(table, date_column="day", on=first, through=table["day"].max()).run()
    return [judged.problems[0].found[:10] for judged in report.tables if judged.problems]


@pytest.mark.parametrize("name", SERIES)
@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_named_first(name, fault):
    _, total, measures = SERIES[name]
    if fault == "total falls" and not total:
        total = "cost"
        # A sum that goes up and down is no running total.
        table = series(name)
        table.loc[table["day"] == LAST, total] *= 0.9
        assert problems(table) == []
        return
    table = with_fault(series(name), LAST, fault, np.random.default_rng(1), total, measures)
    [first, *_] = problems(table)
    assert first.rule == RULES[fault] and "cause" not in first.details


@pytest.mark.slow
@pytest.mark.parametrize("name", SERIES)
def test_growth_seasons_and_remarks_raise_few_alarms(name):
    assert len(failed_days(series(name, 100), "2023-02-01")) <= 3


def test_a_failure_names_its_segment_and_what_follows_from_it(dq):
    table = series("epidemic")
    table[(table["day"] < LAST) | (table["segment"] != "Region C")].to_csv("t.csv", index=False)
    command = "history", "t.csv", "--date-column", "day", "--on", "latest"
    lines = dq(*command).stdout.splitlines()
    assert lines[1] == f'  fail: segment-vanished, column segment: {LAST}: no rows for "Region C", against 1'  # fmt: skip
    assert lines[2].startswith("    and with it: segment-vanished, column code; count(*)")
    assert sum("fail:" in line for line in lines) == 1
    assert json.loads(dq(*command, "--json").stdout)["results"][0]["result"]["segments"] == ["Region C"]  # fmt: skip


def test_renamed_segments_are_paired_by_their_figures():
    table, names = series("shops"), {"Shop 1": "Zed", "Shop 40": "Abe"}
    today = table["day"] == LAST
    table.loc[today, "segment"] = table.loc[today, "segment"].replace(names)
    assert problems(table)[0].found.endswith('"Shop 1" is now "Zed", "Shop 40" is now "Abe"')


CHANGES = {
    "a retired column": lambda t, since: t.assign(visits=t["visits"].mask(since)),
    "a column of zeros": lambda t, since: t.assign(visits=t["visits"].mask(since, 0)),
    "a closed shop": lambda t, since: t[~since | (t["segment"] != "Shop 3")],
    "a new name": lambda t, since: t.assign(segment=t["segment"].mask(since & (t["segment"] == "Shop 3"), "Three")),
    "a shop at zero": lambda t, since: t.assign(sales=t["sales"].mask(since & (t["segment"] == "Shop 3"), 0)),
}  # fmt: skip


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("until", ["2023-02-15", "2024"], ids=["for a day", "for good"])
def test_one_change_is_one_alarm(change, until):
    table = series("shops", 60)
    changed = CHANGES[change](table, table["day"].between("2023-02-15", until))
    assert failed_days(changed, "2023-02-14") == ["2023-02-15"]


def test_columns_can_be_named_and_left_out():
    table = series("shops")
    table["segment"] = table["segment"].str[5:]
    table.loc[(table["day"] == LAST) & (table["segment"] == "3"), "sales"] = 0
    assert problems(table) == []
    assert problems(table, group_by="segment")[0].details["segments"] == ["3"]
    assert problems(table, group_by="segment", metrics="sum(sales)")[0].rule == "segment-zero"
    assert problems(table, group_by="segment", ignore="sales") == []
    with pytest.raises(DqError, match='no column "segmet"'):
        problems(table, group_by="segmet")


def test_a_file_that_stops_is_a_segment(tmp_path):
    table = series("shops").query("segment in ['Shop 1', 'Shop 3', 'Shop 4']")
    for name, rows in table.groupby("segment"):
        rows = rows[rows["day"] < LAST] if name == "Shop 4" else rows
        rows[["day", "sales"]].to_csv(f"{name}.csv", index=False)
    first = problems("*.csv")[0]
    assert (first.column, first.details["segments"]) == ("source file", ["Shop 4.csv"])


def test_batches_have_segments_too():
    table = with_fault(series("epidemic", 12), "2023-01-13", "zero", np.random.default_rng(0), None, ["tests"])  # fmt: skip
    for day, rows in table.groupby("day"):
        rows.to_csv(f"{day}.csv", index=False)
    first = History("*.csv", against="batches").run().tables[0].problems[0]
    assert (first.rule, first.found[:14]) == ("segment-zero", "2023-01-13.csv")


def test_a_sum_of_rare_values_may_be_zero():
    days = pd.date_range("2023-02-14", LAST).strftime("%Y-%m-%d")
    trips = pd.DataFrame(
        (day, zone, 6.0 * (row < (3 if zone != "airport" else 30)))
        for number, day in enumerate(days)
        for place, zone in enumerate(["north", "south", "east", "airport"])
        for row in range(60 + (number * 7 + place * 3) % 11)
    ).set_axis(["day", "zone", "tolls"], axis=1)
    for zone, rules in {"north": [], "airport": ["segment-zero"]}.items():
        is_free = (trips["day"] == LAST) & (trips["zone"] == zone)
        found = problems(trips.assign(tolls=trips["tolls"].mask(is_free, 0)))
        assert [one.rule for one in found][:1] == rules


def test_lost_rows_show_against_a_trend():
    days = pd.date_range("2023-01-02", LAST).strftime("%Y-%m-%d")
    rows = (40 * 1.06 ** np.arange(len(days))).astype(int)
    assert problems(pd.DataFrame({"day": np.repeat(days, rows)})) == []
    rows[-1] //= 2
    assert [r.rule for r in problems(pd.DataFrame({"day": np.repeat(days, rows)}))] == ["count(*)"]


def test_a_holiday_is_learned_from_the_year_before():
    def table(*quiet):
        days = pd.date_range("2022-07-01", "2023-09-04").strftime("%Y-%m-%d")
        return pd.DataFrame({"day": np.repeat(days, np.where(days.isin(quiet), 40, 100))})

    assert problems(table("2023-09-04"), "2023-09-04")
    assert not problems(table("2022-09-05", "2023-09-04"), "2023-09-04")


def test_free_text_fails_only_when_it_stops():
    table = series("requests")
    today = table["day"] == LAST
    assert problems(table.assign(details=table["details"].mask(today, "See the notes"))) == []
    assert problems(table.assign(details=table["details"].mask(today)))[0].column == "details"
