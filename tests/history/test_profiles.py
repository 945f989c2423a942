import numpy as np
import pandas as pd
import pytest
from dqmill import DqError
from dqmill.check import Asset, History, check_history
from dqmill.history.measurable import Files
from hypothesis import given, settings
from hypothesis import strategies as st


def sales(days=70, seed=0, weekend=0.3):
    """Busy weekdays and quiet weekends, from Monday 1 January 2024."""
    random, dates = np.random.default_rng(seed), pd.date_range("2024-01-01", periods=days)
    day = np.repeat(dates, random.poisson(np.where(dates.day_of_week < 5, 300, 300 * weekend)))
    amount = random.lognormal(3, 1, len(day)).round(2)
    kind = random.choice(["card", "cash", None], len(day), p=[0.6, 0.35, 0.05])
    return pd.DataFrame({"day": day, "amount": amount, "kind": kind})


def failing(frame, on):
    report = History(frame, date_column="day", on=on).run()
    return {(result.rule, result.column) for result in report.results if result.status == "fail"}


def values(source, **options):
    results = History(source, date_column="day", on="2024-01-01", **options).run().results
    return {(result.rule, result.column): result.details["value"] for result in results}


@pytest.mark.parametrize("form", ["frame", "csv", "parquet"])
def test_profiles_agree_with_pandas(form):
    frame = sales(1)
    frame.loc[:9, "amount"] = [0] * 4 + [np.nan] * 6
    frame.to_csv("t.csv", index=False)
    frame.to_parquet("t.parquet")
    x, t = frame["amount"], frame["kind"]
    numeric = {"num_records": x.count(), "percent_null": 600 / len(x), "mean": x.mean(), "std_dev": x.std(), "num_zero": 4, "min": 0, "median": x.median(), "max": x.max()}  # fmt: skip
    words = {"num_records": t.count(), "percent_null": 100 * t.isna().mean(), "num_unique": 2, "top": "card", "top_freq": (t == "card").sum(), "avg_str_len": 4}  # fmt: skip
    wanted = {(k, "amount"): v for k, v in numeric.items()} | {("count(*)", None): len(x)}
    wanted |= {(k, "kind"): v for k, v in words.items()}
    assert values(frame if form == "frame" else f"t.{form}") == pytest.approx(wanted)


@settings(max_examples=12)
@given(st.lists(st.none() | st.integers(-3, 3), min_size=1, max_size=12))
def test_the_spelling_for_warehouses_gives_the_same_values(cells):
    frame = pd.DataFrame({"day": "2024-01-01", "a": cells, "b": cells})
    native = values(frame, numeric="a", categorical="b")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Files, "dialect", "postgres")
        assert values(frame, numeric="a", categorical="b") == pytest.approx(native)


def test_a_band_is_quiet_on_sound_days():
    report = History(sales(150), date_column="day", on="2024-02-01", through="2024-05-29").run()
    assert len(report.tables) == 119
    assert sum(not table.success for table in report.tables) <= 2


def test_a_band_knows_the_day_of_the_week():
    frame = sales()
    friday, sunday = pd.Timestamp("2024-03-08"), pd.Timestamp("2024-03-10")
    assert not failing(frame, sunday)
    frame["day"] = frame["day"].replace({friday: sunday, sunday: friday})
    assert ("count(*)", None) in failing(frame, friday) & failing(frame, sunday)


def test_a_band_finds_faults_though_its_history_holds_an_outage():
    frame = sales()
    frame = frame[(frame["day"] != "2024-02-23") | (frame.index % 50 == 0)]
    today = frame["day"] == "2024-03-08"
    assert ("count(*)", None) in failing(frame[~today | (frame.index % 2 == 0)], "2024-03-08")
    blank = frame.assign(kind=frame["kind"].mask(today))
    assert ("percent_null", "kind") in failing(blank, "2024-03-08")
    cents = frame.assign(amount=frame["amount"].mask(today, frame["amount"] * 100))
    assert ("median", "amount") in failing(cents, "2024-03-08")


def test_a_closed_sunday_passes_and_an_empty_monday_fails():
    frame = sales(weekend=0)
    assert not failing(frame, "2024-03-10")
    assert ("count(*)", None) in failing(frame, "2024-03-11")


def test_batches(days):
    for number in range(1, 12):
        days([5] * (50 if number == 11 else 100), name=f"in/part{number}.csv")
    assert not History("in", against="batches").run()
    [table] = History("in/*.csv", against="batches", on="part10", window=4).run().tables
    assert table.success
    assert [label for label, _ in table.results[0].details["series"]] == [f"part{n}.csv" for n in (6, 7, 8, 9)]  # fmt: skip
    asset = Asset("parts", "in", r"part(?P<n>\d+)\.csv")
    assert History(asset, against="batches", thresholds={"count(*)": 2.1}).run()
    with pytest.raises(DqError, match="3 batches"):
        History("in", against="batches", on="part1").run()


@pytest.mark.parametrize("newest", ["day\n" + "2024-01-01\n" * 9, "day,amount\n"])
def test_a_batch_that_lost_a_column_or_its_rows_fails(days, newest, tmp_path):
    for number in range(4):
        days([5] * 9, name=f"in/{number}.csv")
    (tmp_path / "in/4.csv").write_text(newest)
    assert History("in", against="batches").run().exit_code == 1


def test_builds(days):
    def build(rows, amount=1):
        options = {"against": "builds", "thresholds": {"count(*)": 1.5}}
        return check_history(days([amount] * rows), **options).results[0]

    assert [build(21, amount).status for amount in (1, 1, 2, 3)] == ["warn"] * 4
    assert build(23).status == "pass"
    for _ in range(3):
        halved = build(10)
        assert (halved.status, halved.details["expected"]) == ("fail", 21.5)


@pytest.mark.slow
def test_the_taxi_trips_of_spring_2020_are_flagged(public_data):
    trips = public_data("taxi") / "*.csv"
    assert History(trips, date_column="pickup_datetime", on="2019-10-16").run()
    assert not History(trips, date_column="pickup_datetime", on="2020-03-25").run()
    assert not History(trips, against="batches", on="2020-04").run()


def statuses(frame, rule, column, first="2024-03-04"):
    report = History(frame, date_column="day", on=first, through="2024-03-08").run()
    return [r.status for r in report.results if (r.rule, r.column) == (rule, column)]


def test_a_lasting_change_fails_once_but_a_wrong_unit_goes_on_failing():
    frame = sales()
    frame["amount"] = 20 + frame["amount"] % 1
    since = frame["day"] >= "2024-03-04"
    for factor, wanted in ((1.3, ["fail"] + ["warn"] * 4), (100, ["fail"] * 5)):
        changed = frame.assign(amount=frame["amount"].mask(since, frame["amount"] * factor))
        assert statuses(changed, "mean", "amount") == wanted
    blank = frame.assign(kind=frame["kind"].mask(since))
    assert statuses(blank, "percent_null", "kind") == ["fail"] + ["warn"] * 4
    assert (
        statuses(frame[~since | (frame.index % 2 == 0)], "count(*)", None)
        == ["fail"] + ["warn"] * 4
    )


def test_a_column_s_history_starts_with_its_first_value():
    frame = sales()
    frame["kind"] = frame["kind"].mask(frame["day"] < "2024-03-04")
    assert statuses(frame, "percent_null", "kind") == ["warn"] * 3 + ["pass"] * 2
