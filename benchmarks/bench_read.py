"""Reading into a frame, beside `pd.read_csv(dtype=str)`. Each time is a whole process."""

import argparse
import random
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from harness import Timing, report, time_command

HEADER = "id,badge,name,supplier,paid,amount,rank,reference,address,quantity,note,share\n"
OURS = "from dqmill import read\nfor path in paths: rows += len(read(path))"
PANDAS = (
    "import pandas as pd\n"
    "for path in paths: rows += len(pd.read_csv(path, dtype=str, encoding={encoding!r}))"
)
# Every thousandth row is changed like this.
FAULTS: dict[str, Callable[[str], str]] = {
    "ragged": lambda row: row.rpartition(",")[0] + "\n",
    "blank-lines": lambda row: f"\n{row}",
    "quoted-newlines": lambda row: row.replace(", Harbor", ",\nHarbor"),
    "stray-quotes": lambda row: row.replace(" Ltd", ' 5" Ltd'),
    "cp1252": lambda row: row.replace(" Ltd", " Café"),
}
CASES = ["regular", *FAULTS, "tiny-files"]


def rows(count: int) -> Iterator[str]:
    pick = random.Random(1).randrange
    bodies = [
        f"{pick(10_000):05},Name{pick(9_000)} Testwood,Supplier {pick(5_000)} Ltd,"
        f"2020-{pick(1, 13):02}-{pick(1, 29):02},{pick(10**6) / 100},Rank {pick(6)},"
        f'AB{pick(10**5)},"{pick(500)} High St, Harbor",{pick(99)},{"late" * (pick(9) == 0)},'
        f"0.{pick(10**4)}\n"
        for _ in range(min(count, 100_000))
    ]
    return (f"{number},{bodies[number % len(bodies)]}" for number in range(count))


def write_input(path: Path, count: int, case: str, encoding: str) -> None:
    fault = FAULTS.get(case, str)
    with path.open("w", encoding=encoding, newline="") as file:
        file.write(HEADER)
        file.writelines(fault(row) if n % 1000 == 500 else row for n, row in enumerate(rows(count)))


def time_reading(code: str, paths: list[Path], expected_rows: int, runs: int) -> Timing:
    script = f"import sys\npaths, rows = sys.argv[1:], 0\n{code}\nassert rows == {expected_rows}"
    return time_command([sys.executable, "-c", script, *paths], runs=runs)


def run(case: str, folder: Path, quick: bool) -> None:
    files, count = (500, 200) if case == "tiny-files" else (1, 1_000_000)
    if quick:
        files, count = min(files, 20), min(count, 20_000)
    encoding = "cp1252" if case == "cp1252" else "utf-8"
    paths = [folder / f"{number}.csv" for number in range(files)]
    for path in paths:
        write_input(path, count, case, encoding)
    ours, theirs = (
        time_reading(code, paths, files * count, runs=1 if quick else 3)
        for code in (OURS, PANDAS.format(encoding=encoding))
    )
    title = f"{files} files of {count} rows" if files > 1 else f"{count:,} rows by 12, {case}"
    target = {"regular": "2x, in less memory", "tiny-files": "1.5x"}.get(case, "")
    report(f"Read {title}", ours, "pandas", theirs, target)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="small inputs, to see that it runs")
    parser.add_argument("--case", choices=CASES, help="run only this case")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in [arguments.case] if arguments.case else CASES:
            run(name, Path(scratch), arguments.quick)
