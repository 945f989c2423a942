"""Peak memory of scripts that read, clean and write: on a whole table, and in batches.

Each figure is a whole process. For the largest run: --only batches --megabytes 5000 --skip-whole
"""

import argparse
import filecmp
import resource
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import grid_inputs
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from bench_clean import some_names
from dqmill.tables import csv_bytes
from harness import Timing, time_command

START = "from dqmill import read, write\nfrom dqmill.clean import *\n"
WHOLE = {
    "read-and-write": (grid_inputs.table, "write(read('data/raw/t/0.csv'), 'out.csv')"),
    "clean": (
        grid_inputs.as_published,
        """
frame = read("data/raw/t/0.csv")
for cleaner, column in ((parse_names, "name"), (parse_dates, "paid"), (parse_money, "amount")):
    frame = convert(frame, cleaner, column, errors="blank")
write(frame, "out.csv")
""",
    ),
}
SCRIPT = """
roster = (
    read("roster.csv", trace=True, batches={batches})
    .pipe(snake_case_columns)
    .pipe(convert, parse_names, "name")
    .pipe(convert, parse_dates, "dob", "hire_date")
    .pipe(convert, parse_money, "pay")
    .pipe(correct, {{"Sgt": "sergeant", "Lt": "lieutenant", "PO": "officer"}}, "rank")
)
write(roster, "{batches}.csv")
"""
HEADER = ["Id", "Name", "DOB", "Hire Date", "Pay", "Rank", "Unit", "Address"]
ROWS_AT_ONCE = 100_000
PEOPLE = 200_000


def write_roster(path: Path, megabytes: int) -> None:
    """Ids never repeat and pay seldom does. It has a title, and ends in a note."""
    random = np.random.default_rng(1)
    names = pa.array(some_names(random, PEOPLE))
    days = pa.array(pd.date_range("1950-01-01", "2020-01-01").strftime("%m/%d/%Y"), pa.string())

    def some(values: pa.Array) -> pa.Array:
        return values.take(random.integers(len(values), size=ROWS_AT_ONCE))

    def spelled(*parts: str | np.ndarray) -> pa.Array:
        texts = (p if isinstance(p, str) else pa.array(p).cast(pa.string()) for p in parts)
        return pc.binary_join_element_wise(*texts, "")

    def tables() -> Iterator[pa.Table]:
        start = 0
        while file.tell() < megabytes * 10**6:
            dollars, cents, unit, house = random.integers(10, [99_999, 99, 99, 999], size=shape).T
            columns = [
                spelled("R", np.arange(start, start := start + ROWS_AT_ONCE)),
                *map(some, (names, days, days)),
                spelled("$", dollars, ".", cents),
                some(pa.array(["Sgt", "Lt", "PO"])),
                spelled("District ", unit),
                spelled(house, " High Street, Harbor"),
            ]
            yield pa.table(columns, HEADER)

    shape = ROWS_AT_ONCE, 4
    with path.open("wb") as file:
        file.write(b"Roster of the department\n\n")
        file.writelines(csv_bytes(HEADER, tables()))
        file.write(b"\nSource: invented for a benchmark\n")


def run(script: str, folder: Path) -> tuple[Timing, float]:
    """With its seconds of CPU."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    timing = time_command([sys.executable, "-c", START + script], cwd=folder)
    return timing, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def whole_table(name: str, rows: int, folder: Path) -> None:
    make_input, script = WHOLE[name]
    (folder / "data/raw/t").parent.mkdir(parents=True)
    make_input(folder, rows, "")
    size = (folder / "data/raw/t/0.csv").stat().st_size / 2**20
    timing, _ = run(script, folder)
    ratio = timing.peak_mb / size
    print(f"| {name}: {rows:,} rows, {size:.0f} MB | {timing} | {ratio:.1f} a byte | 5 |")


def in_batches(megabytes: int, skip_whole: bool, folder: Path) -> None:
    write_roster(folder / "roster.csv", megabytes)
    for batches in [True] if skip_whole else [True, False]:
        timing, cpu = run(SCRIPT.format(batches=batches), folder)
        target = "1,500 MB" if batches else "none"
        print(f"| {megabytes:,} MB, batches={batches} | {timing} | {cpu:.1f} s of CPU | {target} |")
    if not (skip_whole or filecmp.cmp(folder / "True.csv", folder / "False.csv", shallow=False)):
        raise SystemExit("The two outputs differ.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=[*WHOLE, "batches"], help="run just this case")
    parser.add_argument("--rows", type=int, default=1_000_000, help="of a whole table")
    parser.add_argument("--megabytes", type=int, default=300, help="of the file for batches")
    parser.add_argument("--skip-whole", action="store_true", help="do not also read it whole")
    parser.add_argument("--quick", action="store_true", help="use a fiftieth of the rows")
    options = parser.parse_args()
    share = 50 if options.quick else 1
    for case in [options.only] if options.only else [*WHOLE, "batches"]:
        with tempfile.TemporaryDirectory() as scratch:
            if case in WHOLE:
                whole_table(case, options.rows // share, Path(scratch))
            else:
                in_batches(options.megabytes // share, options.skip_whole, Path(scratch))
