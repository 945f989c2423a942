import json
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from dqmill import DqError
from dqmill.check import Asset, History, Store, check_history


def payments(month):
    random = np.random.default_rng(month)
    rows = 1000 + 7 * (month % 5)
    paid = [f"2018-{month:02}-{day:02}" for day in random.integers(1, 29, rows)]
    return pd.DataFrame({"paid": paid, "amount": random.uniform(5, 21, rows).round(2)})


def in_cents(frame):
    return frame.assign(amount=frame["amount"] * 100)


def arrive(*months, spoil=lambda frame: frame):
    Path("in").mkdir(exist_ok=True)
    for month in months:
        spoil(payments(month)).to_csv(f"in/2018-{month:02}.csv", index=False)


def failing(**options):
    report = check_history("in", against="batches", **options)
    return sorted({result.found[5:7] for result in report.tables[0].problems})


@pytest.mark.parametrize(
    ("form", "pattern"),
    [
        ("%Y-%B", r"(?P<year>\d+)-(?P<month>\w+)\.csv"),
        ("%m-%Y", r"(?P<month>\d+)-(?P<year>\d+)\.csv"),
        ("%d-%m-%Y", r"(?P<day>\d+)-(?P<month>\d+)-(?P<year>\d+)\.csv"),
        ("%y-%m-%d", r"(?P<year>\d+)-(?P<month>\d+)-(?P<day>\d+)\.csv"),
        ("%Y/%b", r"(?P<year>\d+)/(?P<month>\w+)\.csv"),
        ("%b %Y", r"(?P<period>.+)\.csv"),
    ],
)
@pytest.mark.parametrize("first", ["2018-01", "2017-10"])
def test_an_asset_s_batches_are_in_calendar_order(days, form, pattern, first):
    for rows, month in enumerate(pd.date_range(first, periods=6, freq="MS"), 1):
        days([1] * rows, name=f"in/{month:{form}}.csv")
    report = History(Asset("t", "in", pattern), against="batches", metrics="count(*)").run()
    details = report.results[0].details
    assert [*(rows for _, rows in details["series"]), details["value"]] == [1, 2, 3, 4, 5, 6]


def test_a_run_names_the_batches_that_it_judged(dq):
    arrive(1, 2, 3, 4, 5)
    first, second = (dq("history", "in", "--against", "batches").stdout for _ in range(2))
    assert "2018-05.csv" in second and "PASS" in second
    assert "2018-04.csv" in first and "No band judges the first 3" in first
    assert "2018-04.csv" not in second


def test_a_bad_batch_fails_until_it_is_mended():
    arrive(1, 2, 3, 4, 5)
    assert not failing()
    arrive(6, spoil=in_cents)
    arrive(7)
    assert failing() == ["06"]
    arrive(8)
    # Neither another question nor a pruned store makes it pass.
    assert not failing(metrics="count(*)")
    assert not failing(on="2018-08")
    Store().prune(datetime.now(UTC) + timedelta(days=1))
    assert failing() == ["06"]
    arrive(6)
    assert not failing()
    arrive(4, spoil=in_cents)
    assert failing() == ["04"]


def test_an_edit_in_the_middle_of_an_old_batch_is_judged():
    arrive(1, 2, 3, 4, 5, 6, spoil=lambda frame: frame.assign(note="x" * 200))
    assert not failing()
    lines = Path("in/2018-05.csv").read_text().splitlines(keepends=True)
    lines[400:600] = [line.replace(".", "0") for line in lines[400:600]]
    Path("in/2018-05.csv").write_text("".join(lines))
    assert failing() == ["05"]


def test_failed_batches_are_no_reference():
    arrive(1, 2, 3, 4)
    assert not failing()
    arrive(*range(5, 12), spoil=in_cents)
    assert failing() == ["05", "06", "07", "08", "09", "10", "11"]
    assert not failing(start="2018-05")


def test_a_first_run_judges_every_batch():
    arrive(1, 2, 3, 4, 6)
    arrive(5, spoil=in_cents)
    assert failing() == ["05"]


@pytest.mark.parametrize("bad", [1, 2, 3])
def test_the_first_batches_are_judged_once_enough_have_followed(bad):
    arrive(1, 2, 3, 4, 5)
    arrive(bad, spoil=in_cents)
    assert failing() == []
    arrive(6)
    assert failing() == failing() == [f"0{bad}"]
    assert failing(accept=f"2018-0{bad}") == []


def test_the_first_batches_are_not_blamed_for_what_came_later():
    arrive(1, 2, 3)
    arrive(4, 5, 6, 7, spoil=lambda frame: frame.assign(fee=frame["amount"] / 2))
    assert failing() == []
    arrive(4, 5, 6, 7, spoil=in_cents)
    assert min(failing()) == "04"


def test_a_silence_ends_and_an_accepted_batch_stays_accepted(dq):
    arrive(1, 2, 3, 4)
    Path("checks").mkdir()
    rules = f"table: {json.dumps(str(Path('in').resolve()))}\nagainst: batches\n"
    Path("checks/b.history.yml").write_text(rules)
    assert dq("check").exit_code == 0
    arrive(5, spoil=in_cents)
    arrive(6)
    dq("silence", "b", "--for", "1h")
    assert dq("check").exit_code == 0
    dq("silence", "b", "--lift")
    failed = dq("check")
    assert failed.exit_code == 1 and 'accept: "2018-05.csv"' in failed.stdout
    Path("checks/b.history.yml").write_text(rules + "accept: 2018-05\n")
    assert dq("check").exit_code == 0
    arrive(7, spoil=in_cents)
    assert dq("check").exit_code == 1


@pytest.mark.parametrize(
    "spoil",
    [
        lambda frame: frame.assign(paid=None),
        lambda frame: frame.drop(columns="paid"),
        lambda frame: frame.drop(columns="amount"),
        lambda frame: frame.assign(amount=frame["amount"].mask(frame.index == 0, 10**7)),
        lambda frame: frame.assign(amount=frame["amount"].mask(frame.index < 20, 300)),
    ],
    ids=["dates blank", "dates lost", "amounts lost", "one huge amount", "20 large amounts"],
)
def test_faults_that_the_default_profile_finds(spoil):
    arrive(1, 2, 3, 4, 5)
    assert not failing()
    arrive(6, 7, spoil=spoil)
    assert failing()[0] == "06"
    # The second may have passed as a lasting change, but not once the first is corrected.
    arrive(6)
    assert failing() == ["07"]
    builds = [*map(payments, range(1, 6)), spoil(payments(6)), spoil(payments(7)), payments(8)]
    passed = [check_history(build, against="builds", name="t").success for build in builds]
    assert passed == [True] * 5 + [False, False, True]


def test_a_mean_that_one_row_moved_a_little_warns():
    arrive(1, 2, 3, 4, 5)
    arrive(6, spoil=lambda f: f.assign(amount=f["amount"].mask(f.index == 0, 3000)))
    report = History("in", against="batches").run()
    assert [result.status for result in report.results if result.rule == "mean"] == ["warn"]


def test_a_batch_that_was_sent_again_fails():
    arrive(1, 2, 3, 4, 5)
    shutil.copy("in/2018-05.csv", "in/2018-06.csv")
    [copy] = History("in", against="batches").run().tables[0].problems
    assert copy.found == "2018-06.csv: every metric is the same as in 2018-05.csv"


def test_a_failed_build_is_no_reference_until_the_history_starts_with_it(days, dq):
    def build(rows, *more):
        return dq("history", days([1] * rows), "--against=builds", "--metric=count(*)", *more)

    assert [build(1000 + n).exit_code for n in range(4)] == [0] * 4
    doubled = [build(2000 + n) for n in range(8)]
    assert [result.exit_code for result in doubled] == [1] * 8
    dq("silence", "t.csv", "--for", "1h")
    assert [build(2010 + n).exit_code for n in range(6)] == [0] * 6
    dq("silence", "t.csv", "--lift")
    assert build(2020).exit_code == 1
    start = "--start=" + doubled[0].stdout.split('start: "')[1].partition('"')[0]
    assert [build(2020 + n, start).exit_code for n in range(4)] == [0] * 4
    assert build(1000, start).exit_code == 1


@pytest.mark.parametrize("options", [{"start": "soon"}, {"start": "2999-01-01"}, {"accept": "a"}])
def test_options_that_builds_refuse(days, options):
    with pytest.raises(DqError, match="builds"):
        History(days([1]), against="builds", **options).run()
