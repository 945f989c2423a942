"""A script gives the same files, messages and errors in batches as on a whole table."""

import os
import random
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from dqmill import DqError, clean, read, write
from dqmill.clean import (
    Intake,
    add_id,
    convert,
    correct,
    parse_dates,
    parse_money,
    parse_names,
    parse_numbers,
)

SEEDS = int(os.environ.get("DQ_FUZZ_EXAMPLES", 40))


@pytest.fixture(autouse=True)
def small_shares(monkeypatch):
    monkeypatch.setattr("dqmill.clean.shares.SHARE_VALUES", 25)
    monkeypatch.setattr("dqmill.clean.batchwise.MOST_REPORTED_VALUES", 60)


def saved(name="t.csv", /, **columns):
    write(pd.DataFrame({"id": range(len(next(iter(columns.values())))), **columns}), name)
    return name


@pytest.fixture
def same(outcome):
    """`same(path, steps)` is the outcome, once it has proved the same in batches."""

    def of(path, steps, size=20, name="t.csv", **options):
        def script(batches):
            return lambda out: write(steps(read(path, batches=batches, **options)), out / name)

        whole = outcome(script(False))
        assert outcome(script(size)) == whole
        return whole

    return of


OPEN_DATES = [f"{day}/{month}/2020" for day in range(1, 7) for month in range(7, 13)]
GROUPS = [f"{n},250" for n in range(1, 60)]
SETTLED_LAST = [
    (parse_dates, [*OPEN_DATES, "25/12/2020"], b"0,2020-07-01\n"),
    (parse_dates, [*OPEN_DATES, "12/25/2020"], b"0,2020-01-07\n"),
    (parse_money, [*GROUPS, "7.5"], b"0,1250.00\n"),
    (parse_numbers, [*GROUPS, "7,5"], b"0,1.250\n"),
    (parse_numbers, [*(f"{n}.0" for n in range(60)), "7.5"], b"1,1.0\n"),
    (parse_money, [*(f"{n}.5" for n in range(60)), "7.1234"], b"1,1.5000\n"),
    (clean.parse_periods, [*["2009-10"] * 30, "2012-13"], b"0,2009-04-01,2010-03-31\n"),
]


@pytest.mark.parametrize(("cleaner", "cells", "row"), SETTLED_LAST)
def test_the_last_row_settles_the_first(cleaner, cells, row, same):
    assert row in same(saved(x=cells), lambda rows: convert(rows, cleaner, "x"))["t.csv"]


SWAPPED = [f"Test{a}{b} {n}" for a in "abcde" for b in "fgh" for n in ("John", "Mary", "David")]
REFUSED = [
    (parse_dates, OPEN_DATES, "nothing in the column says which"),
    (parse_dates, ["25/12/2020", *OPEN_DATES, "12/25/2020"], "can only be read"),
    (parse_dates, [*(f"3/14/{year}" for year in range(45, 90)), "3/14/35"], "1900s or the 2000s"),
    (parse_dates, [*(f"{d} 10:{m}" for d in OPEN_DATES for m in (10, 20)), "25/12/2020"], "few"),
    (parse_money, [*(f"${n}.50" for n in range(60)), "€5.00"], "another currency"),
    (parse_money, [*GROUPS, "1,25"], "three decimal places"),
    (parse_money, ["5.00", *(f"see {n}" for n in range(90)), "see 80"], "and 80 other values"),
    (parse_names, SWAPPED, "last name first"),
]


@pytest.mark.parametrize(("cleaner", "cells", "why"), REFUSED)
def test_a_doubt_is_about_all_rows(cleaner, cells, why, same):
    assert why in same(saved(x=cells), lambda rows: convert(rows, cleaner, "x"))["error"]


def test_a_correction_is_unused_only_if_no_batch_uses_it(same):
    table = {"Sgt": "sergeant", "Lt": "lieutenant", "Cpt": "captain"}
    said = same(saved(x=[*["Sgt"] * 50, "Lt"]), lambda rows: correct(rows, table, "x"))["said"]
    assert said.endswith('1 row not used for x: "Cpt"\n')


def test_ids_repeat_across_batches(same):
    path = saved(x=[f"v{n % 70}" for n in range(75)])
    assert "10 rows would share" in same(path, lambda rows: add_id(rows, "key", "x"))["error"]
    numbered = same(path, lambda rows: add_id(rows, "key", "x", repeats="number"))
    assert numbered["t.csv"].count(b"-2,") == 5


@pytest.mark.parametrize("name", ["t.csv", "t.tsv", "t.json", "t.jsonl", "t.parquet", "t.xlsx"])
def test_types_are_those_of_the_whole_column(name, same):
    def steps(rows):
        return rows.assign(
            length=rows["x"].str.len().astype("str"),
            flag=rows["x"].map({"ab": True}),
            when=rows["at"].astype("datetime64[s]"),
        )

    path = saved(x=[*["ab"] * 40, None], at=[*["2020-01-02"] * 40, "2020-01-02 10:30"])
    assert same(path, steps, name=name)[name]


def test_a_last_row_that_looks_like_a_total_is_marked(same, small_batches):
    path = saved(x=["Firm"] * 900 + ["Total"], amount=[5] * 900 + [4500])
    written = same(path, lambda rows: rows[["x", "amount"]], size=True)["t.csv"]
    assert written.startswith(b'\xef\xbb\xbf"x"')


@pytest.mark.parametrize(
    "step",
    [
        lambda rows: rows.sort_values("x"),
        lambda rows: rows.drop_duplicates(),
        lambda rows: rows.groupby("x").size(),
        lambda rows: rows.assign(y=rows["x"].shift()),
        lambda rows: rows.assign(y=rows["x"].ffill()),
        lambda rows: rows.assign(y=rows["x"].fillna("a", limit=1)),
        lambda rows: rows.assign(y=rows["x"].str.len().mean()),
        lambda rows: rows.assign(y=rows["x"].isin(rows["id"])),
        lambda rows: rows.assign(y=rows["x"].apply("cumsum")),
        lambda rows: rows.assign(y=rows["x"].str.cat()),
        lambda rows: rows.assign(y=list(range(40))),
        lambda rows: rows.assign(y=pd.to_datetime(rows["x"])),
        lambda rows: rows.assign(y=np.where(rows["x"] == "a", 1, 2)),
        lambda rows: rows.assign(y=read("t.csv", batches=7)["x"]),
        lambda rows: rows.dropna(axis=1),
        lambda rows: rows.drop(index=3),
        lambda rows: rows[5:],
        lambda rows: rows.iloc[5:],
        lambda rows: convert(rows, lambda cells: cells.rank(), "x"),
        lambda rows: clean.ungroup(rows, "x"),
    ],
)
def test_a_step_that_needs_all_rows_is_refused(step):
    with pytest.raises(DqError, match="not done in batches"):
        read(saved(x=list("ab" * 20)), batches=20).pipe(step)


def by_mean(frame):
    numbers = pd.to_numeric(frame["x"])
    return frame.assign(x=numbers.fillna(numbers.mean()))


@pytest.mark.parametrize(
    "step",
    [
        by_mean,
        lambda frame: frame.sort_values("id"),
        lambda frame: frame.drop_duplicates(),
        lambda frame: frame.ffill(),
        lambda frame: frame.assign(y=frame["x"].shift()),
        lambda frame: frame.assign(y=range(len(frame))),
        lambda frame: frame.groupby("x", as_index=False).size(),
        lambda frame: convert(frame, parse_numbers, "x"),
    ],
)
def test_a_trial_shows_up_a_function_that_needs_all_rows(step):
    rows = read(saved(x=[None if n == 33 else str(n) for n in range(70)]), batches=20)
    with pytest.raises(DqError, match=r"in pieces|one batch for the whole"):
        rows.map_batches(step)


@pytest.mark.filterwarnings("ignore:Parsing dates")
def test_a_guess_that_pandas_makes_anew_in_one_batch_is_caught():
    days = ["25/12/2020"] * 1200
    days[600:700] = ["01/02/2020"] * 100
    with pytest.raises(DqError, match="in pieces"):
        read(saved(x=days), batches=100).map_batches(lambda t: t.assign(x=pd.to_datetime(t["x"])))


def test_a_function_that_goes_row_by_row_runs_on_each_batch():
    def step(frame, limit):
        return frame.assign(big=np.where(pd.to_numeric(frame["x"]) > limit, "yes", "no"))

    path = saved(x=list(map(str, range(70))))
    found = read(path, batches=20).map_batches(step, limit=30).to_frame()
    pd.testing.assert_frame_equal(found, step(read(path), 30))


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def two_batches(self):
        yield from map(self.batch, range(2))
        raise OSError(28, "No space left on device")

    rows, before = read(saved(x=list("ab" * 40)), batches=20), (tmp_path / "t.csv").read_bytes()
    monkeypatch.setattr(type(rows), "frames", two_batches)
    with pytest.raises(OSError, match="No space"):
        write(rows[rows.columns[::-1]], "t.csv")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def random_cells(chance, count, usual, odd):
    """Mostly written in one way, with a few odd ones and blanks anywhere."""
    write_one = chance.choice(usual)
    cells = [write_one() if chance.random() < 0.95 else None for _ in range(count)]
    for _ in range(chance.choice([0, 0, 1, 4])):
        cells[chance.randrange(count)] = chance.choice(odd)
    return cells


def random_table(chance, name="t.csv"):
    count, span = chance.choice([3, 60, 150]), chance.choice([12, 400, 30_000])
    given, last = ["John", "Mary", "Ana", "David"], ["Testwood", "Ng", "de la Cruz", "O'Test"]

    def day(form):
        return lambda: f"{date(2020, 1, 1) - timedelta(-chance.randrange(span) % span):{form}}"

    def amount(form):
        return lambda: form.format(chance.randrange(span * 100) / 100)

    def person(form):
        return lambda: form.format(chance.choice(given), chance.choice(last) + chance.choice("aeo"))

    days = [*map(day, ["%d/%m/%Y", "%m/%d/%y", "%Y-%m-%d", "%y-%m-%d"])]
    days.append(lambda: f"{days[0]()} {chance.randrange(24)}:{chance.randrange(10, 60)}")
    amounts = map(amount, ["{:.2f}", "${:,.2f}", "{:,.0f}", "{:.0f}.0", "{:.3f}", "{:.2e}"])
    ranks = [lambda: chance.choice(["Sgt", "sgt ", "Lt", "N/A"])]
    columns = {
        "day": (days, ["25/12/2020", "12/25/2020", "soon", "2011/12", "43831", "N/A"]),
        "amount": ([*amounts], ["1,25", "€3.50", "tbc", "7.1255", "1O5", "(4.00)", "1e+05"]),
        "name": ([person("{} {}"), person("{1}, {0}"), person("{1} {0}")], ["Unknown", "A  B"]),
        "rank": (ranks, ["Cpt", "Chief", "S\u200bgt"]),
    }
    return saved(name, **{key: random_cells(chance, count, *ways) for key, ways in columns.items()})


def random_step(chance):
    errors = chance.choice(["raise", "blank", "blank"])
    options = {"errors": errors} | chance.choice([{}, {}, {"per": "rank"}])
    dates = chance.choice([parse_dates, clean.parse_datetimes, clean.parse_periods])
    order = chance.choice([None, None, "DMY"])
    amounts = chance.choice([parse_money, parse_numbers, clean.parse_salaries, clean.fix_digits])
    repeats, uncovered = (
        chance.choice(["raise", "share", "number"]),
        chance.choice([errors, "keep"]),
    )
    codes = pd.DataFrame({"rank": ["Sgt", "Lt", "Lt"], "grade": [1, 2, 3]})

    def in_place(rows):
        rows["long"] = rows["id"].str.len() > 1
        rows.loc[rows["rank"].isna() & ~rows["long"], "rank"] = "Cpt"
        return rows

    return chance.sample(
        [
            lambda rows: convert(rows, dates, "day", order=order, **options),
            lambda rows: convert(rows, amounts, "amount", **options),
            lambda rows: convert(rows, parse_names, "name", **options),
            lambda rows: correct(rows, {"Sgt": "sergeant", "Lt": "Lt"}, "rank", errors=uncovered),
            lambda rows: clean.verify(rows, "rank", ["Sgt", "Lt"], errors=uncovered),
            lambda rows: clean.mark_missing(rows, "n/a"),
            clean.tidy_text,
            clean.snake_case_columns,
            lambda rows: add_id(rows, "key", ["rank", "amount"], repeats=repeats),
            lambda rows: rows[rows["rank"] != "Lt"],
            lambda rows: rows.dropna(subset="rank").reset_index(drop=True),
            lambda rows: rows.assign(tag=lambda t: t["rank"].str.upper() + "-" + t["id"]),
            lambda rows: rows.merge(codes, how="left", on="rank"),
            lambda rows: clean.map_columns(rows, {n: n.upper() for n in rows.columns[::-1]}),
            in_place,
        ],
        chance.randint(1, 5),
    )


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(SEEDS))
def test_any_script(seed, same):
    chance = random.Random(seed)
    path, steps = random_table(chance), random_step(chance)
    if chance.random() < 0.2:
        steps.append(lambda rows: clean.unpivot(rows, "id", "field"))

    def script(rows):
        for step in steps:
            rows = rows.pipe(step)
        return rows

    same(path, script, chance.choice([17, 50, True]), trace=chance.random() < 0.5)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(SEEDS // 5))
def test_any_intake(seed, outcome, tmp_path):
    chance = random.Random(seed)
    files = [random_table(chance, f"{name}.csv") for name in "cab"]
    for name, days in {"d.csv": range(60), "e.csv": range(30, 99)}.items():
        lines = (f"{1900 + day}-03-25,{day}.50,Chief\n" for day in days)
        (tmp_path / name).write_text("day,amount,rank\n" + "".join(lines))
        files.append(tmp_path / name)
    (hand := tmp_path / "hand").mkdir()
    headers = "header,column\nday,day\namount,amount\nrank,rank\nid,(drop)\n"
    (hand / "headers.csv").write_text(headers + chance.choice(["", "name,(drop)\n"]))
    (hand / "values.csv").write_text(
        "value,standard,column\nsgt,sergeant,rank\nN/A,(undecided),rank\ntbc,5.125,amount\n"
    )
    (hand / "files.csv").write_text("file,decision\n" + chance.choice(["", "a.csv,(drop)\n"]))

    def script(batches, out):
        intake = Intake(files, hand, batches=batches)
        rows = intake.correct(intake.stack(["day", "amount", "rank"]))
        rows = intake.convert(intake.convert(rows, parse_dates, "day"), parse_money, "amount")
        rows = intake.leave_out_overlaps(rows, "day")
        rows = intake.leave_out(rows, rows["rank"] == "Lt", "retired")
        write(rows, out / "rows.csv")
        write(intake.account(rows), out / "files.csv")
        write(intake.set_aside(), out / "aside.csv")

    whole = outcome(lambda out: script(False, out))
    assert outcome(lambda out: script(chance.choice([40, True]), out)) == whole
    assert b"sergeant" in whole["rows.csv"] and whole["aside.csv"].count(b"_overlap") == 30
