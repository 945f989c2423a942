"""`dq diff` beside csv-diff on a million rows, and its peak memory on ten million."""

import argparse
import json
import tempfile
from pathlib import Path

import duckdb
from harness import DQ, peer_environment, report, time_command

# Of every thousand rows, five are removed, five added and ten changed.
ROWS = """
    SELECT i + 10000000 AS id,
           'Firstname' || hash(i, 1) % 5000 AS first_name,
           'Lastname' || hash(i, 2) % 20000 AS last_name,
           ['patrol', 'sergeant', 'captain', 'chief'][1 + (hash(i, 3) % 4)::INT] AS rank,
           DATE '1990-01-01' + (hash(i, 4) % 12000)::INT AS hired,
           DATE '1950-01-01' + (hash(i, 5) % 15000)::INT AS born,
           hash(i, 6) % 9000000 / 100 + (:is_new AND i % 100 = 17)::INT AS salary,
           lpad((hash(i, 7) % 99999)::VARCHAR, 5, '0') AS zip,
           'B-' || hash(i, 8) % 9999 AS badge,
           ['LA', 'TX', 'MS'][1 + (hash(i, 9) % 3)::INT] AS state,
           hash(i, 10) % 40 AS years,
           hash(i, 11) % 2 = 0 AS active
    FROM range(:rows) AS numbers(i)
    WHERE i % 200 <> :is_new::INT
"""
CASES = {
    "same-order": (1_000_000, False),
    "shuffled": (1_000_000, True),
    "memory": (10_000_000, True),
}


def write_pair(folder: Path, rows: int, shuffled: bool) -> None:
    for name, is_new in (("old.csv", False), ("new.csv", True)):
        select = ROWS.replace(":rows", str(rows)).replace(":is_new", str(is_new))
        if shuffled and is_new:
            select = select.replace(
                f"range({rows})", f"(SELECT range * 7654321 % {rows} FROM range({rows}))"
            )
        duckdb.sql(select).write_csv(str(folder / name))


def measure(case: str, quick: bool) -> None:
    rows, shuffled = CASES[case]
    rows //= 50 if quick else 1
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_pair(folder, rows, shuffled)
        files = ["old.csv", "new.csv", "--key", "id", "--json"]
        runs = 1 if quick or case == "memory" else 5
        ours = time_command([DQ, "diff", *files, "-o", "diff.json"], cwd=folder, runs=runs)
        found = json.loads((folder / "diff.json").read_bytes())
        counts = [found[kind] for kind in ("added", "removed", "changed")]
        if counts != [rows // 200, rows // 200, rows // 100]:
            raise SystemExit(f"{case}: wrong counts {counts}")
        title = f"Keyed diff of {rows:,} rows, {'shuffled' if shuffled else 'in the same order'}"
        if case == "memory":
            print(f"| {title} | {ours} | | | within 2 GB |", flush=True)
            return
        peer = peer_environment("csv-diff", "csv-diff") / "csv-diff"
        report(title, ours, "csv-diff", time_command([peer, *files], cwd=folder), "5x")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a fiftieth of the rows")
    parser.add_argument("--case", choices=CASES)
    options = parser.parse_args()
    for case in [options.case] if options.case else CASES:
        measure(case, options.quick)
