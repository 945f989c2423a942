"""History checks and Python rules: their speed, and the band's errors on the taxi trips.

python benchmarks/bench_history.py [--quick] [parquet] [csv] [rules] [wide] [taxi] [series]
"""

import argparse
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import duckdb
from harness import DQ, PUBLIC_DATA, report, time_command

NUMERIC = [f"n{i}" for i in range(6)]
CATEGORICAL = [f"t{i}" for i in range(4)]
MAKE_ROWS = """
SELECT TIMESTAMP '2023-01-01' + to_seconds(i * 365 * 86400 // {rows}) AS at_time,
  (hash(i, 0) % 100000) / 100 AS n0, (hash(i, 1) % 7)::INT AS n1, (hash(i, 2) % 5000) / 10 AS n2,
  CASE WHEN hash(i, 3) % 20 > 0 THEN (hash(i, 4) % 900) / 100 END AS n3,
  (hash(i, 5) % 265)::INT AS n4, (hash(i, 6) % 20000) / 100 - 20 AS n5,
  ['cash', 'card', 'card', 'voucher'][(hash(i, 7) % 4)::INT + 1] AS t0,
  'zone ' || hash(i, 8) % 260 AS t1, 'driver-' || hash(i, 9) % 2000 AS t2,
  CASE WHEN hash(i, 10) % 10 > 0 THEN chr(65 + (hash(i, 11) % 5)::INT) END AS t3
FROM range({rows}) AS numbers(i)
"""
BY_HAND = {
    "n": "count({0}), 100 - 100 * count({0}) / count(*), avg({0}), stddev({0}), count_if({0} = 0),"
    " min({0}), median({0}), max({0})",
    "t": "count({0}), 100 - 100 * count({0}) / count(*), count(DISTINCT {0}), mode({0}),"
    " list_max(map_values(histogram({0}))), avg(length({0}))",
}
MONEY = ["fare_amount", "tip_amount", "total_amount"]


def profile_speed(folder, quick, ending):
    rows, runs = (300_000, 1) if quick else (10_000_000, 3 if ending == "parquet" else 1)
    path = folder / f"rows.{ending}"
    duckdb.sql(f"COPY ({MAKE_ROWS.format(rows=rows)}) TO '{path}'")
    metrics = ", ".join(BY_HAND[name[0]].format(name) for name in NUMERIC + CATEGORICAL)
    query = f"SELECT date_trunc('day', at_time), count(*), {metrics} FROM '{path}' GROUP BY 1"
    code = "import duckdb, sys; duckdb.sql(sys.argv[1]).fetchall()"
    command = [DQ, "history", path, "--date-column=at_time", "--on=2023-12-31"]
    command += ["--start=2023-01-01", *(f"--numeric={name}" for name in NUMERIC)]
    command += [f"--categorical={name}" for name in CATEGORICAL]
    ours = time_command(command, cwd=folder, runs=runs)
    theirs = time_command([sys.executable, "-c", code, query], runs=runs)
    case = f"History: profile of ten columns, {rows:,} rows of {ending}, 365 days"
    report(case, ours, "one DuckDB query", theirs, "0.67x")
    path.unlink()


def rules_speed(folder, quick):
    runs = 1 if quick else 5
    (folder / "checks").mkdir()
    bare = time_command([DQ, "rules"], cwd=folder, runs=runs, exit_codes=[2])
    for classes in (1, 100):
        rules = "".join(
            f"    def rule_{i}(self):\n        assert True\n" for i in range(1000 // classes)
        )
        code = "".join(f"class Many{i}(DataCheck):\n{rules}" for i in range(classes))
        (folder / "checks/many.py").write_text(f"from dqmill.check import DataCheck\n{code}")
        ours = time_command([DQ, "rules"], cwd=folder, runs=runs)
        case = f"1,000 Python rules, {1000 // classes:,} to a check, run and stored"
        report(case, ours, "five bare starts", replace(bare, seconds=5 * bare.seconds), "1x")


def wide_speed(folder, quick):
    """Each command that looks at every column, on a wide table and on many small files."""
    from grid_inputs import table

    history = ["history", "data/raw/t", "--date-column=paid", "--period=month", "--on=2023-12"]
    query = ["query", 'FROM raw."t/0.csv" ORDER BY 1 DESC LIMIT 10']
    for shape, size, unit in (("wide", 2000, "columns"), ("tiny files", 3000, "files")):
        project, size = folder / unit, size // 10 if quick else size
        time_command([DQ, "init", "--folder_path", project])
        table(project, size, shape)
        files = sorted(project.glob("data/raw/t/*.csv"))
        commands = {"A draft": ["suggest-checks", *files], "A history": history}
        if shape == "wide":
            commands["A schema, drafted and tried"] = ["profile", *files, "--schema"]
            commands["A first query"] = query
        for case, words in commands.items():
            ours = time_command([DQ, *words], cwd=project)
            print(f"| {case}, {size:,} {unit} | {ours} | | | 5 s |", flush=True)


def judged_days(frame, first, last):
    """Each day's comparison, and a function that gives the metrics which one of them fails."""
    from dqmill.history.comparison import Judge
    from dqmill.history.measurable import Files
    from dqmill.history.measuring import Measurer
    from dqmill.history.options import Options
    from dqmill.history.timeline import Timeline
    from dqmill.rules.sources import Source

    words = ["store_and_fwd_flag"]
    numeric = [name for name in frame if name not in words and not name.endswith("datetime")]
    columns = {"numeric": numeric, "categorical": words, "profile": True}
    options = Options(date_column="pickup_datetime", on=first, through=last, **columns)
    measurer = Measurer(Files("trips", [Source.of(frame)]), options)
    judge = Judge("trips", "day", options.formula, ignore_zero=False)

    timeline = Timeline(measurer, options)
    groupings = timeline.groupings()

    def alarms(case, status="fail", by=groupings):
        results = judge.results(measurer.metrics, by, case, series=False)
        return {(result.rule, result.column) for result in results if result.status == status}

    return {case.current.label: case for case in timeline.comparisons()}, alarms


def with_faults(trips):
    """Three copies, in which every day has a fault. The column at fault changes by the day."""
    day = trips["pickup_datetime"].str[:10].factorize(sort=True)[0]
    columns = [name for name in trips if not name.endswith("datetime")]
    # Until 2019 the last column is blank anyway.
    columns.remove("congestion_surcharge")
    blank, cents = trips.copy(), trips.copy()
    for number, name in enumerate(columns):
        blank.loc[day % len(columns) == number, name] = None
    for number, name in enumerate(MONEY):
        chosen = day % len(MONEY) == number
        cents.loc[chosen, name] = (cents.loc[chosen, name].astype(float) * 100).astype(str)
    half = trips.sample(frac=0.5, random_state=0)
    return {"half the rows lost": half, "a column gone blank": blank, "cents for dollars": cents}


def taxi_errors(quick):
    """Every column's whole profile, with the defaults. A day alarms if any one metric fails."""
    from dqmill import read
    from pandas import concat

    if not (files := sorted((PUBLIC_DATA / "taxi").glob("*.csv"))):
        print("The taxi files are absent; set DQ_PUBLIC_DATA to the folder that holds taxi/.")
        return
    trips = concat(map(read, files), ignore_index=True)
    # The first four days have fewer than three before them, or barely that.
    first, last = "2018-01-05", "2018-03-31" if quick else "2019-12-31"
    cases, alarms = judged_days(trips, first, "2020-12-31")
    usual = {day: alarms(case) for day, case in cases.items() if day <= last}
    warned = sum(bool(alarms(cases[day], "warn")) for day in usual)
    alarmed = {day: found for day, found in usual.items() if found}
    print(f"Alarms, {first} to {last}: {len(alarmed)} of {len(usual)} days; warnings on {warned}")
    print(f"  by month: {dict(Counter(day[:7] for day in alarmed))}")
    for day, found in alarmed.items():
        print(f"  {day}: {len(found)} metrics, {sorted(found, key=str)[:3]}")
    later = [day for day in cases if day >= "2020" and alarms(cases[day])]
    print(f"2020, by month: {dict(Counter(day[:7] for day in later))}")
    for day in later:
        if day >= "2020-07":
            print(f"  {day}: {sorted(alarms(cases[day]), key=str)[:3]}")
    spring = [day for day in later if "2020-03" < day < "2020-05"]
    print(
        f"March and April 2020: {len(spring)} of 61 days alarm: {' '.join(d[5:] for d in spring)}"
    )
    for fault, frame in with_faults(trips).items():
        faulty, _ = judged_days(frame, first, last)
        # One faulty day against its true history. Only a metric that passed before counts.
        found = sum(
            bool(alarms(replace(cases[day], current=faulty[day].current), by=[]) - usual[day])
            for day in usual
        )
        print(f"{fault}: found on {found} of {len(usual)} days, {found / len(usual):.1%}")


def series_errors(quick, draw):
    """False alarms over a year of each invented series, and faults planted one at a time."""
    import numpy as np
    from daily_series import FAULTS, SERIES, with_fault
    from dqmill.check import History

    def failures(table):
        return {(result.rule, result.column) for result in table.problems}

    for name, (make, total, measures) in SERIES.items():
        random = np.random.default_rng(draw)
        table = make(random, 365)
        days = sorted(set(table["day"]))[7:]
        judged = History(table, date_column="day", on=days[0], through=days[-1]).run().tables
        usual = dict(zip(days, map(failures, judged), strict=True))
        alarms = Counter(rule for found in usual.values() for rule in found)
        print(f"{name}: {sum(map(bool, usual.values()))} of {len(days)} days fail: {dict(alarms)}")
        for fault in FAULTS[: None if total else -1]:
            tried, found = random.choice(days, 5 if quick else 20, replace=False), 0
            for day in tried:
                faulty = with_fault(table, day, fault, random, total, measures)
                [judged] = History(faulty, date_column="day", on=day).run().tables
                found += bool(failures(judged) - usual[day])
            print(f"  {fault}: {found} of {len(tried)} found")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "cases",
        nargs="*",
        help="parquet, csv, rules, wide, taxi or series; by default the first three",
    )
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--draw", type=int, default=0, help="another draw of the invented series")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        cases = {
            "parquet": lambda: profile_speed(Path(name), given.quick, "parquet"),
            "csv": lambda: profile_speed(Path(name), given.quick, "csv"),
            "rules": lambda: rules_speed(Path(name), given.quick),
            "wide": lambda: wide_speed(Path(name), given.quick),
            "taxi": lambda: taxi_errors(given.quick),
            "series": lambda: series_errors(given.quick, given.draw),
        }
        for case in given.cases or ["parquet", "csv", "rules"]:
            cases[case]()


if __name__ == "__main__":
    main()
