"""Files as people save them give the clean file's figures, or a message with the cause."""

from datetime import date, timedelta
from pathlib import Path

import pandas as pd
import pytest
from dqmill import DqError
from dqmill.check import History
from dqmill.history import measurable, measuring


def figures(source, **options):
    report = History(source, **{"date_column": "day", "on": "2024-01-15", **options}).run()
    return {(r.rule, r.column): (r.status, (r.details or {}).get("value")) for r in report.results}


def saved(name, day=str, amount=str, due=str, tail=""):
    days = [date(2024, 1, 1) + timedelta(i // 2) for i in range(30)]
    rows = [f'"{day(d)}","{amount(1200.5 + i % 2)}","{due(d + timedelta(i % 2))}",10.0.0.1' for i, d in enumerate(days)]  # fmt: skip
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("\n".join(["day,amount,due,host", *rows, tail]))
    return name


@pytest.mark.parametrize(
    "spelling",
    [
        {"amount": "${:,.2f}".format},
        {"amount": lambda x: f"{x:,.2f}".translate(str.maketrans(",.", ".,"))},
        {"day": "{:%d/%m/%Y}".format, "due": "{:%B %d, %Y}".format},
        {"day": "{:%d.%m.%Y} 00:00".format, "due": "{:%m/%d/%Y}".format},
        {"tail": "Total,36030,,\n"},
        {"tail": "day,amount,due,host\n"},
    ],
)
def test_spellings(spelling):
    metrics = ["sum(amount)", "count_if(due > day)", "count_if(due > '2024-01-15')"]
    clean = figures(saved("clean.csv"), metrics=metrics, profile=True)
    assert [clean[metric, None][1] for metric in metrics] == [2402, 1, 1]
    assert clean["top", "host"] == ("pass", "10.0.0.1")
    assert figures(saved("t.csv", **spelling), metrics=metrics, profile=True) == clean


def test_a_decimal_mark_in_doubt_is_asked_for():
    doubtful = saved("t.csv", amount=lambda _: "1,234")
    assert "--decimal" in History(doubtful, date_column="day", on="latest").run().text()
    assert figures(doubtful, decimal=".")["mean", "amount"] == ("pass", 1234)
    assert figures(saved("t.csv", amount=lambda _: "1.234"), decimal=",")["max", "amount"][1] == 1234  # fmt: skip


@pytest.mark.parametrize(
    "form",
    ["%Y-%m-%d 02:05:00 PM", "%m/%d/%Y 2:05 pm", "%d %b %Y 14:05", "%d/%m/%Y 16:05:00+02:00", "%Y-%m-%d 09:05:00 -0500"],
)  # fmt: skip
def test_times_of_day(form):
    table = saved("t.csv", day=lambda day: day.strftime(form))
    found = figures(table, period="hour", on="2024-01-15T14:00", metrics="count(*)")
    assert found == {("count(*)", None): ("pass", 2)}


def test_a_total_and_an_overlong_row_are_in_no_metric(monkeypatch):
    def judged(tail):
        table = saved("t.csv", tail=tail)
        report = History(table, against="builds", metrics="sum(amount)").run()
        return report.results[0].details["value"], report.tables[0].notes[0]

    assert judged("Total,36030,,\n") == (36030, "No metric counts 1 total row, which `dq read` places.")  # fmt: skip
    monkeypatch.setattr(measurable, "WHOLE_BYTES", 0)
    assert judged("2024-01-15,1,200.5,2024-01-15,x\n")[0] == 36030


@pytest.mark.parametrize(
    "tail",
    [
        "Total,6000000,,\n",
        ",6000000,,\n",
        "Subtotal,6000000,,\n" + "2024-01-15,0,a,b\n" * 9,
        "day,amount,due,host\n" + "2024-01-15,0,a,b\n" * 9,
        "Source: the finance office\n",
    ],
    ids=["total", "bare total", "subtotal", "header again", "footnote"],
)
def test_a_file_that_is_streamed_gives_the_same_figures(monkeypatch, tail):
    Path("t.csv").write_text("day,amount,due,host\n" + f"2024-01-15,20,a,{'b' * 99}\n" * 300_000 + tail)  # fmt: skip
    monkeypatch.setattr(measurable, "WHOLE_BYTES", 0)
    monkeypatch.setattr("dqmill.tables.limits.BATCH_BYTES", 1)
    report = History("t.csv", against="builds", metrics=["sum(amount)", "count(*)"]).run()
    values = {result.rule: result.details["value"] for result in report.results}
    assert values == {"sum(amount)": 6_000_000, "count(*)": 300_000 + tail.count(",0,")}


def test_a_wide_table_takes_several_scans(monkeypatch):
    table = saved("t.csv", day="{:%d/%m/%Y}".format, amount="${}".format)
    at_once = figures(table)
    monkeypatch.setattr(measuring, "METRICS_A_SCAN", 4)
    assert figures(table) == at_once


@pytest.mark.parametrize(
    ("options", "periods"),
    [
        ({"period": "year", "on": 2022}, ["2022"]),
        ({"period": "year", "on": "2022", "start": "2019", "end": "2021"}, ["2022"]),
        ({"period": "month", "on": "March 2022"}, ["2022-03"]),
        ({"period": "month", "on": "2022"}, [f"2022-{month:02}" for month in range(1, 13)]),
        ({"period": "month", "on": "30/03/2022", "through": "2022-04"}, ["2022-03", "2022-04"]),
        ({"period": "hour", "on": "2022-03-01"}, [f"2022-03-01 {hour:02}:00" for hour in range(24)]),
    ],
)  # fmt: skip
def test_every_period_of_the_time_named_is_judged(options, periods):
    frame = pd.DataFrame({"day": pd.date_range("2019", "2023", freq="MS")})
    report = History(frame, date_column="day", **options).run()
    assert [result.details["period"] for result in report.results] == periods


@pytest.mark.parametrize(
    "names",
    [
        ["spend Nov 2011", "spend Dec 2011", "spend Jan 2012", "Spend-February-2012"],
        ["2011-10", "2011-11", "2011-12", "2012-01"],
        ["30-11-2011", "01-12-2011", "02-01-2012", "01-02-2012"],
    ],
)
def test_batches_are_in_the_order_of_their_dates(days, names):
    for name in names:
        days([1], name=f"in/{name}.csv")
    details = History("in", against="batches", metrics="count(*)").run().results[0].details
    assert [*(label for label, _ in details["series"]), details["period"]] == [f"{n}.csv" for n in names]  # fmt: skip


def test_latest_does_not_pass_on_yesterday_when_the_new_rows_have_no_date():
    saved("in/1.csv")
    Path("in/2.csv").write_text("paid on,amount\n" + "2024-01-16,5\n" * 3)
    with pytest.raises(DqError, match=r"2\.csv: There is no column \"day\""):
        figures("in", on="latest")
    Path("in/2.csv").write_text("day,amount\n" + ",5\n" * 3)
    assert figures("in", on="latest")["type-or-format-error", "day"][0] == "fail"
    assert figures("in")["type-or-format-error", "day"][0] == "warn"


@pytest.mark.parametrize("odd", ["0000-01-01", "9999-12-31T23:00-05:00", "0001-01-01"])
@pytest.mark.parametrize("period", ["week", "day"])
def test_a_date_at_the_end_of_time_is_no_crash(odd, period):
    table = saved("t.csv", tail=f"{odd},5,,\n")
    assert figures(table, on="latest", period=period)["count(*)", None][1] == 2


def test_hostile_names_and_cells_stay_text(dq):
    name, cell = """a"'); DROP TABLE cells; --\x1b[2J""", "\x1b[31m'; --"
    frame = pd.DataFrame({"day": [f"2024-01-0{i}" for i in range(1, 6)], name: [*"xxxx", cell]})
    for ending in ("csv", "parquet"):
        getattr(frame, f"to_{ending}")(file := f"it's $(x).{ending}", index=False)
        result = dq("history", file, "--date-column", "day", "--on", "latest")
        assert "DROP TABLE" in result.stdout and "\\x1b[31m'; --" in result.stdout
    assert "\x1b" not in result.output + dq("runs", "--status", "warn").output
