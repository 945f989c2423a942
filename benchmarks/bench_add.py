"""How many headers `dq add` maps rightly and wrongly, and how its time grows with the files."""

import argparse
import csv
import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

import layouts
from dqmill import read
from dqmill.add import add
from dqmill.clean import header_identity
from harness import DQ, HERE, PUBLIC_DATA, time_command

Headers = dict[str, dict[str, str | None]]
EXAMPLE = HERE.parent / "examples" / "uk_spend" / "data"
SPENDING = PUBLIC_DATA / "uk-spend" / "raw"
# Each column, and the headers that hold it. The labels are a model's.
CONGRESS = {
    "returns": (
        ["medsl/*", "fivethirtyeight/*", "openelections-ms/*"],
        {
            "year": "year cycle",
            "state": "state",
            "office": "office office_name",
            "district": "district office_seat_name",
            "candidate": "candidate candidate_name",
            "party": "party ballot_party",
            "votes": "votes candidatevotes",
        },
    ),
    "members": (
        ["legislators/*", "voteview/*", "fec/*"],
        {
            "name": "full_name bioname column_2",
            "state": "state state_abbrev column_19",
            "district": "district district_code column_20",
            "party": "party party_code column_5",
            "birth_date": "birthday born",
            "bioguide": "bioguide_id",
            "icpsr": "icpsr icpsr_id",
        },
    ),
}


@contextmanager
def new_project() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("dq_config.json").write_text("{}")
        yield Path(folder)


def tally(found: Headers, truth: Headers, verbose: bool = False) -> Counter[str]:
    """`right` counts the headers that should have a column. `agreed` also counts those dropped."""
    counts, faults = Counter[str](), Counter[str]()
    for file, headers in truth.items():
        for header, column in headers.items():
            given = found.get(file, {}).get(header)
            counts.update(headers=1, wanted=bool(column), agreed=given == column)
            counts.update(right=bool(column) and given == column, wrong=given not in (None, column))
            faults[f"  {header}: {given}, and not {column}"] += given != column
    for fault, count in (+faults).most_common() if verbose else ():
        print(fault, f"({count})")
    return counts


def show(title: str, counts: Counter[str]) -> None:
    print(
        f"| {title} | {counts['headers']:,} | {counts['agreed'] / counts['headers']:.1%} "
        f"| {counts['right'] / counts['wanted']:.1%} | {counts['wrong'] / counts['wanted']:.1%} |"
    )


def spending_truth(found: Headers) -> Headers:
    """What examples/uk_spend makes of each header."""
    table = read(EXAMPLE / "hand/headers.csv").to_numpy()
    columns = {header_identity(h).strip("£"): None if c == "(drop)" else c for h, c in table}
    with open(EXAMPLE / "hand/misnamed.csv", encoding="utf-8") as file:
        means = {(row["file"], row["header"]): row["means"] for row in csv.DictReader(file)}
    left_out = set(read(EXAMPLE / "hand/left_out.csv")["file"])
    truth: Headers = {}
    for given, headers in found.items():
        name = f"raw/{os.path.relpath(given, SPENDING)}"
        meant = {header: means.get((name, header), header) for header in headers}
        truth[given] = {
            header: None if name in left_out else columns[header_identity(one).strip("£")]
            for header, one in meant.items()
        }
    return truth


def spending(verbose: bool) -> None:
    files = sorted(SPENDING.glob("*/*/*"))
    columns = sorted(set(read(EXAMPLE / "hand/headers.csv")["column"]) - {"(drop)"})
    for mode in ("--columns", "its schema", "neither"):
        with new_project():
            if mode == "its schema":
                os.mkdir("data")
                shutil.copy(EXAMPLE / "datavalid.yml", "data")
            asked = columns if mode == "--columns" else None
            found = add(files, "payment", columns=asked, dry_run=True).headers
        if mode == "neither":
            # It names a column by its commonest header.
            renamed = {"department_family": "department"}
            found = {
                f: {h: renamed.get(c or "", c) for h, c in m.items()} for f, m in found.items()
            }
        show(f"UK spending, with {mode}", tally(found, spending_truth(found), verbose))


def congress(verbose: bool) -> None:
    for title, (globs, columns) in CONGRESS.items():
        files = [path for glob in globs for path in (PUBLIC_DATA / "congress").glob(glob)]
        with new_project():
            found = add(files, title, columns=list(columns), dry_run=True).headers
        meant = {header: name for name, headers in columns.items() for header in headers.split()}
        truth = {file: {h: meant.get(h) for h in headers} for file, headers in found.items()}
        for headers in truth.values():
            if "ballot_party" in headers:
                headers["party"] = None  # It is all but empty.
        show(f"Congress: {title}", tally(found, truth, verbose))


def generated(subjects: dict[str, list[layouts.Field]], seeds: int, verbose: bool) -> None:
    for title, fields in subjects.items():
        counts = Counter[str]()
        for seed in range(seeds):
            with new_project() as folder:
                truth = layouts.write_files(folder / "inbox", fields, (4, 8, 16)[seed % 3], seed)
                found = add(truth, title, columns=layouts.wanted(fields), dry_run=True).headers
            counts += tally(found, truth, verbose)
        show(f"Generated: {title}", counts)


def timed(files: list[Path]) -> float:
    with new_project() as folder:
        time_command([DQ, "init"], cwd=folder)
        adding = time_command([DQ, "add", *files, "--table", "t"], cwd=folder)
        return adding.seconds + time_command(["make"], cwd=folder).seconds


def growth() -> None:
    if SPENDING.exists():
        print(f"UK spending, dq add and make: {timed(sorted(SPENDING.glob('*/*/*'))):.1f} s")
    seconds = []
    for count in (200, 2000):
        with tempfile.TemporaryDirectory() as inbox:
            layouts.write_files(Path(inbox), layouts.SUBJECTS["grants"], count // 10, months=10)
            seconds.append(timed([Path(inbox)]))
        print(f"{count:,} files in {count // 10} layouts, dq add and make: {seconds[-1]:.1f} s")
    print(f"Ten times the files take {seconds[1] / seconds[0]:.1f} times as long (target: 10).")


if __name__ == "__main__":
    cases = ["spending", "congress", "generated", "held-out", "time"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=cases, default=cases)
    parser.add_argument("--seeds", type=int, default=6, help="sets of files on each subject")
    parser.add_argument("--verbose", action="store_true", help="list the headers that differ")
    options = parser.parse_args()
    print("| Files | Headers | As labelled | Columns right | Wrong |\n" + "| --- " * 5 + "|")
    if "spending" in options.only and SPENDING.exists():
        spending(options.verbose)
    if "congress" in options.only and (PUBLIC_DATA / "congress").exists():
        congress(options.verbose)
    if "generated" in options.only:
        generated(layouts.SUBJECTS, options.seeds, options.verbose)
    if "held-out" in options.only:
        generated(layouts.HELD_OUT, options.seeds, options.verbose)
    if "time" in options.only:
        growth()
