"""`dq check` beside frictionless, Great Expectations, pandera and datavalid.

python benchmarks/bench_check.py [--quick] [mixed|numeric|text|short|wide|large ...]
"""

import argparse
import compileall
import json
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

import duckdb
from harness import DQ, HERE, PUBLIC_DATA, peer_environment, report, time_command

REQUIREMENTS = {
    "frictionless": "frictionless",
    "great_expectations": "great_expectations",
    "pandera": "pandera[polars]",
}
STATUSES, REGIONS = ["open", "closed", "pending"], ["north", "south", "east", "west"]
# Name: type, constraints, the SQL of a good cell from a random `r`, and a bad cell.
COLUMNS = {
    "id": ("integer", {"unique": True}, "i", "7"),
    "age": ("integer", {"minimum": 0, "maximum": 120}, "r % 100", "150"),
    "quantity": ("integer", {"minimum": 1, "maximum": 1000}, "1 + r % 999", "many"),
    "amount": ("number", {"minimum": 0, "maximum": 100000}, "r % 9999999 / 100", "-3.5"),
    "rate": ("number", {"minimum": 0, "maximum": 1}, "r % 1000 / 1000", "1.5"),
    "opened": ("date", {}, "DATE '2010-01-01' + (r % 4000)::INT", "2020-02-30"),
    "closed": ("date", {}, "DATE '2015-01-01' + (r % 3000)::INT", "soon"),
    "status": ("string", {"enum": STATUSES}, f"{STATUSES}[1 + (r % 3)::INT]", "lost"),
    "region": ("string", {"enum": REGIONS}, f"{REGIONS}[1 + (r % 4)::INT]", "up"),
    "code": ("string", {"pattern": "[A-Z]{2}-[0-9]{5}"}, "'AB-' || (10000 + r % 89999)", "x"),
    "zip": ("string", {"pattern": "[0-9]{5}"}, "10000 + r % 89999", "123"),
    "name": ("string", {"maxLength": 30}, "'Person ' || r % 999999", ""),
}
MEASURE = (
    "number",
    {"minimum": -1000, "maximum": 1000},
    "(r % 1999999 / 1000 - 999)::DECIMAL(9, 3)",
    "n/a",
)
COUNT = ("integer", {"minimum": 0, "maximum": 10**6}, "r % 999999", "-1")
WORDS = ("string", {"maxLength": 60}, "md5((r % 99999)::TEXT)[:9] || ' Street, ' || r % 977", "")
NUMERIC = {
    "id": COLUMNS["id"],
    **{f"measure_{n}": MEASURE for n in range(6)},
    **{f"count_{n}": COUNT for n in range(3)},
    **{name: COLUMNS[name] for name in ("age", "status")},
}
TEXT = {
    "id": ("string", {"unique": True, "pattern": "P[0-9]+"}, "'P' || i", "P7"),
    "mail": (
        "string",
        {"pattern": r"[a-z0-9]+@[a-z]+\.org"},
        "'m' || r % 9999999 || '@x.org'",
        "m",
    ),
    **{f"address_{n}": WORDS for n in range(3)},
    **{name: COLUMNS[name] for name in ("name", "status", "region", "code", "zip")},
}
WIDE = {"id": COLUMNS["id"], **{f"answer_{n}": COLUMNS["quantity"] for n in range(1999)}}
IN_PYTHON = (
    "import sys; from dqmill.check import check; "
    "print(check(sys.argv[1], schema='schema.json').text())"
)
DATAVALID = """
files: {events.csv: {schema: event}}
schemas:
  event:
    validation_tasks:
      - name: at most one event in 30 days
        group_by: uid
        no_more_than_once_per_30_days:
          date_from: {year_column: year, month_column: month, day_column: day}
"""


def write_table(path, rows, columns=COLUMNS):
    """One cell in a thousand is bad. The schema is written beside the table."""
    fields = [
        {"name": name, "type": kind, "constraints": {"required": True, **constraints}}
        for name, (kind, constraints, _, _) in columns.items()
    ]
    path.with_name("schema.json").write_text(json.dumps({"fields": fields}))
    cells = [
        f"CASE WHEN hash(i, {n}, 'bad') % 1000 = 0 THEN NULLIF('{bad}', '') "
        f"ELSE ({good.replace('r %', f'hash(i * 13 + {n}) %')})::TEXT END AS {name}"
        for n, (name, (_, _, good, bad)) in enumerate(columns.items())
    ]
    select = f"SELECT {', '.join(cells)} FROM range({rows}) AS t(i)"
    duckdb.execute(f"SET enable_progress_bar = false; COPY ({select}) TO '{path}'")
    return path


def ours(folder, *arguments, runs=3):
    def forget():
        shutil.rmtree(folder / ".dq", ignore_errors=True)

    command = [DQ, "check", *arguments]
    return time_command(command, cwd=folder, runs=runs, exit_codes=(0, 1), before=forget)


def theirs(name, folder, *files, job=None, runs=1):
    python = peer_environment(name, REQUIREMENTS[name]) / "python"
    return time_command([python, HERE / "check_peers.py", job or name, folder, *files], runs=runs)


def beside_pandera(what, columns, rows, target, folder, scale):
    rows = max(rows // scale, 100)
    file, runs = write_table(folder / "t.csv", rows, columns), 5 if rows <= 10**6 else 2
    peer = theirs("pandera", folder, file, runs=runs)
    command = ours(folder, file, "--schema", "schema.json", runs=runs)
    call = time_command([sys.executable, "-c", IN_PYTHON, file], cwd=folder, runs=runs)
    for way, time in (("dq check", command), ("Python", call)):
        report(f"Check {rows:,} rows, {what}, {way}", time, "pandera on Polars", peer, target)


def large(folder, scale):
    rows = 1_000_000 // scale
    file, case = write_table(folder / "large.csv", rows), f"Check {rows:,} rows"
    time = ours(folder, file, "--schema", "schema.json")
    report(case, time, "Great Expectations", theirs("great_expectations", folder, file), "10x")
    report(case, time, "frictionless", theirs("frictionless", folder, file), "30x")
    lines = file.read_bytes().splitlines(keepends=True)
    for name, ending in (("ragged rows", b",extra\n"), ("cp1252", b"\xe9\n")):
        spoilt = list(lines)
        for number in range(rows // 7, rows, rows // 5):
            spoilt[number] = lines[number].rstrip() + ending
        file.write_bytes(b"".join(spoilt))
        slower = ours(folder, file, "--schema", "schema.json")
        report(f"{case}, {name}", slower, "dqmill on the clean file", time, "0.33x")


def small(folder, scale):
    count = 500 // scale
    header, *rows = write_table(folder / "all.csv", 200 * count).read_text().splitlines(True)
    files = [folder / f"part_{number}.csv" for number in range(count)]
    for number, file in enumerate(files):
        file.write_text("".join([header, *rows[200 * number : 200 * (number + 1)]]))
    time, peer = (
        ours(folder, *files, "--schema", "schema.json"),
        theirs("frictionless", folder, *files),
    )
    report(f"Check {count} files of 200 rows", time, "frictionless", peer, "8x")


def taxi(folder, scale):
    files = sorted((PUBLIC_DATA / "taxi").glob("*.csv"))[: 36 if scale == 1 else 2]
    if not files:
        return print("The taxi files are absent; set DQ_PUBLIC_DATA.", file=sys.stderr)
    shutil.copy(HERE.parent / "examples/taxi/checks/fares.json", folder)
    time = ours(folder, *files, "--suite", "fares.json")
    peer = theirs("great_expectations", folder, *files, job="great_expectations_batches")
    report(
        f"Check {len(files)} taxi batches", time, "Great Expectations with Data Docs", peer, "8x"
    )


def dates(folder, scale):
    """No group fails, because datavalid would stop at the first that does."""
    groups = 5000 // scale
    rows = (
        f"u{g},{2000 + n},{1 + g % 12},{1 + g % 28}\n" for g in range(groups) for n in range(10)
    )
    (folder / "events.csv").write_text("uid,year,month,day\n" + "".join(rows))
    (folder / "datavalid.yml").write_text(DATAVALID)
    peer = time_command([sys.executable, "-m", "datavalid", "--dir", folder])
    report(
        f"Once per 30 days, {groups:,} groups", ours(folder, "--dir", "."), "datavalid", peer, "30x"
    )


KINDS = {"mixed": COLUMNS, "numeric": NUMERIC, "text": TEXT}
CASES = {
    **{kind: partial(beside_pandera, kind, KINDS[kind], 10**6, "1.2x") for kind in KINDS},
    **{f"{kind}10": partial(beside_pandera, kind, KINDS[kind], 10**7, "1.2x") for kind in KINDS},
    "short": partial(beside_pandera, "mixed", COLUMNS, 1000, "1x"),
    "wide": partial(beside_pandera, "2,000 columns", WIDE, 1000, "1x"),
    **{case.__name__: case for case in (large, small, taxi, dates)},
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a hundredth of the size")
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    options = parser.parse_args()
    # The peers run from installed bytecode, and so would an installed dqmill.
    compileall.compile_dir(HERE.parent / "lib", quiet=2)
    for chosen in options.cases or CASES:
        with tempfile.TemporaryDirectory() as scratch:
            CASES[chosen](Path(scratch), 100 if options.quick else 1)
