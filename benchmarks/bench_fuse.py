"""Fusing beside pandas, whose `groupby().first()` neither votes nor finds conflicts; and memory."""

import argparse
import io
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import redirect_stderr
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
from dqmill.fuse import merge_clusters
from harness import Timing, report, time_command

COLUMNS, ROWS_A_CLUSTER, BLANK_SHARE = 6, 3, 0.2
# The share of cells that differ from their cluster's own value.
CASES = {"mostly agree": 0.02, "mostly disagree": 0.9}
# Two files of payments, in no order, and each payment's person. A person has three in each file.
PAYMENTS = """
    SELECT 'R' || (2 * i + :file) AS id,
           'Firstname' || hash(person, 1) % 5000 AS first_name,
           'Lastname' || hash(person, 2) % 20000 AS last_name,
           DATE '1950-01-01' + (hash(person, 3) % 15000)::INT AS born,
           CASE WHEN hash(i, :file) % 5 > 0 THEN 'Town ' || hash(person, 4) % 900 END AS town,
           lpad((hash(person + (i % 50 = 0)::INT, 5) % 99999)::VARCHAR, 5, '0') AS postcode,
           DATE '2020-01-01' + (hash(i, :file, 6) % 1500)::INT AS paid,
           hash(i, :file, 7) % 9000000 / 100 AS amount,
           ['goods', 'services', 'grant'][1 + (hash(i, 8) % 3)::INT] AS kind
    FROM (SELECT range * 7654321 % :rows AS i, i // 3 AS person FROM range(:rows))
"""
PEOPLE = "SELECT 'R' || range AS id, 'P' || (range // 6) AS person FROM range(2 * :rows)"
BYTES_A_ROW = 206
SCRIPT = """
from dqmill import read, write
from dqmill.fuse import join, merge_clusters, stack
payments = join(stack(["0.csv", "1.csv"], batches={batches}), {people}, "id", "one_to_one")
write(merge_clusters(payments, "person", prefer={{"paid": "highest"}}).records, "out.csv")
"""
IN_PANDAS = """
import pandas as pd
*files, people = (pd.read_csv(f"{name}.csv", dtype=str) for name in (0, 1, "people"))
payments = pd.concat(files).merge(people, validate="one_to_one")
payments.sort_values("paid", ascending=False).groupby("person").first().to_csv("theirs.csv")
"""


def table(rows: int, odd_share: float) -> pd.DataFrame:
    chance = np.random.default_rng(0)
    clusters = chance.integers(0, rows // ROWS_A_CLUSTER, rows)
    columns = {"person": "P" + pd.Series(clusters).astype(str)}
    for number in range(COLUMNS):
        is_odd = chance.random(rows) < odd_share
        values = pd.Series(np.where(is_odd, chance.integers(0, rows, rows), clusters)).astype(str)
        columns[f"fact_{number}"] = ("value " + values).mask(chance.random(rows) < BLANK_SHARE)
    return pd.DataFrame(columns)


def timed(work: Callable[[], object]) -> Timing:
    seconds = []
    for _ in range(3):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    return Timing(statistics.median(seconds))


def measure_merge(rows: int) -> None:
    for case, odd_share in CASES.items():
        frame = table(rows, odd_share)
        with redirect_stderr(io.StringIO()):
            ours = timed(lambda frame=frame: merge_clusters(frame, "person").records)
        theirs = timed(lambda frame=frame: frame.groupby("person").first())
        report(f"Merge {rows:,} rows that {case}", ours, "pandas", theirs, "2x")


def write_inputs(folder: Path, megabytes: float) -> tuple[float, int]:
    """Their true size in MB, and the number of people."""
    rows = int(megabytes * 2**20 / BYTES_A_ROW) // 3 * 3
    duckdb.execute("SET enable_progress_bar = false")
    queries = {f"{file}.csv": PAYMENTS.replace(":file", str(file)) for file in (0, 1)}
    for name, query in {**queries, "people.csv": PEOPLE}.items():
        duckdb.sql(query.replace(":rows", str(rows))).write_csv(str(folder / name))
    return sum(file.stat().st_size for file in folder.iterdir()) / 2**20, rows // 3


def measure_script(megabytes: float, in_batches: bool) -> None:
    people = '"people.csv"' if in_batches else 'read("people.csv")'
    script = SCRIPT.format(batches=in_batches, people=people)
    with tempfile.TemporaryDirectory() as name:
        size, records = write_inputs(folder := Path(name), megabytes)
        ours = time_command([sys.executable, "-c", script], cwd=folder)
        with open(folder / "out.csv", "rb") as file:
            if (found := sum(1 for _ in file) - 1) != records:
                sys.exit(f"{found:,} records in place of {records:,}")
        title = f"Stack, join and merge {size:,.0f} MB of CSV"
        if in_batches:
            print(f"| {title} in batches | {ours} | | | within 1.5 GB |")
            return
        theirs = time_command([sys.executable, "-c", IN_PANDAS], cwd=folder)
    report(title, ours, "pandas", theirs, "2x")
    per_byte = f"{ours.peak_mb / size:.1f} | pandas: {theirs.peak_mb / size:.1f}"
    print(f"| Its peak memory per byte of CSV | {per_byte} | | 5 |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a fiftieth of the rows")
    parser.add_argument("--only", choices=["merge", "script", "batches"])
    parser.add_argument("--megabytes", type=float, help="of CSV: 200, or 600 in batches")
    options = parser.parse_args()
    share = 1 / 50 if options.quick else 1
    if options.only in (None, "merge"):
        measure_merge(int(2_000_000 * share))
    if options.only in (None, "script"):
        measure_script(options.megabytes or 200 * share, in_batches=False)
    if options.only in (None, "batches"):
        measure_script(options.megabytes or 600 * share, in_batches=True)
