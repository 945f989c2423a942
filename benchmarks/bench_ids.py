"""`assign_ids` on a million records, beside another checkout of dqmill, such as release 0.2.0.

python benchmarks/bench_ids.py [--beside PYTHON] [--records N] [--only WORD]

Each run is a script that reads the records, gives them ids and writes those.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from dqmill import write
from harness import Timing, report, time_command
from people import mistyped, people, with_duplicates

SCRIPT = """
import sys
from dqmill import read, write
from dqmill.match import assign_ids
records = read(sys.argv[1]).set_index("id")
clusters = records.pop("person")
values = {"records": records} if sys.argv[2] == "with values" else {}
write(assign_ids(clusters, "ledger/person.csv", **values).reset_index(), "ids.csv")
"""
TARGET = "3x, 500 MB"


def deliveries(folder: Path, count: int) -> None:
    """In the second, 1% of the records differ: as many left, came, were mistyped and reissued."""
    first = with_duplicates(count)
    first.index = pd.util.hash_array(first.index.to_numpy()).astype(str)
    some = count // 400
    newcomers = people(some, seed=1).rename("new{}".format)
    newcomers["person"] += count
    second = [
        mistyped(first[some : 2 * some], rate=0.4),
        first[2 * some : 3 * some].rename("again{}".format),
        first[3 * some :],
        newcomers,
    ]
    for name, records in ("first", first), ("second", pd.concat(second)):
        write(records.reset_index(names="id"), folder / f"{name}.csv")


def runs(python: str, folder: Path, values: str, in_git: bool) -> Iterator[tuple[str, Timing]]:
    project = folder / "project"
    shutil.rmtree(project, ignore_errors=True)
    project.mkdir()

    def run(delivery: str) -> Timing:
        return time_command([python, "-c", SCRIPT, folder / f"{delivery}.csv", values], cwd=project)

    def git(*arguments: str) -> None:
        author = ["-c", "user.name=A", "-c", "user.email=a@example.org"]
        if in_git:
            subprocess.run(["git", *author, *arguments], cwd=project, check=True)

    git("init", "-q")
    git("commit", "-q", "--allow-empty", "-m", "Start")
    yield "new", run("first")
    git("add", "ledger")
    git("commit", "-q", "-m", "First delivery")
    yield "unchanged", run("first")
    yield "1% changed", run("second")
    yield "the same again", run("second")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", metavar="PYTHON", help="the Python of the other checkout")
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--only", default="", metavar="WORD", help='such as "values, in git"')
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        deliveries(folder, options.records)
        # 0.2.0 takes no values, and works alike in git and outside.
        theirs = dict(runs(options.beside, folder, "ids alone", False)) if options.beside else {}
        for values in "ids alone", "with values":
            for place in "outside git", "in git":
                if options.only not in f"{values}, {place}":
                    continue
                for state, ours in runs(sys.executable, folder, values, place == "in git"):
                    case = f"assign_ids, {values}, {place}, {state}"
                    if theirs:
                        report(case, ours, "the other", theirs[state], TARGET)
                    else:
                        print(f"| {case} | {ours} | | | {TARGET} |", flush=True)


if __name__ == "__main__":
    main()
