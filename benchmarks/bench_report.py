"""How long the report takes: python benchmarks/bench_report.py [--quick] [uk|redraw|scripts ...]"""

import shutil
import sys
import tempfile
from pathlib import Path

from bench_check import theirs
from harness import DQ, HERE, PUBLIC_DATA, report, time_command

SCRIPT = """from dqmill import data

if __name__ == "__main__":
    data("clean/{0}.csv").write_text(data("raw/a.csv").read_text())
"""


def forget(folder):
    shutil.rmtree(folder / ".dq", ignore_errors=True)


def uk(folder, quick):
    """The whole site of the UK project, from its stored results, with nothing cached."""
    batches = sorted((PUBLIC_DATA / "taxi").glob("*.csv"))[: 2 if quick else 36]
    source = PUBLIC_DATA / "uk-spend/database"
    if not (batches and source.exists()):
        return print("The UK or taxi files are absent; set DQ_PUBLIC_DATA.", file=sys.stderr)
    shutil.copytree(source / "data", folder / "data", copy_function=shutil.copyfile)
    (folder / "data").chmod(0o755)
    shutil.copy(source / "dq.json", folder)
    shutil.copy(HERE.parent / "examples/taxi/checks/fares.json", folder)
    command = [DQ, "report", "dq.json"]
    ours = time_command(command, cwd=folder, runs=1 if quick else 3, before=lambda: forget(folder))
    peer = theirs("great_expectations", folder, *batches, job="great_expectations_batches")
    name = f"Great Expectations, {len(batches)} batches with Data Docs"
    report("Report on the UK project's 1,386 sources", ours, name, peer, "1x")


def redraw(folder, quick):
    """A `make` of the example that has nothing to do but bring back a deleted report."""
    time_command([DQ, "init", "--example"], cwd=folder)
    time_command(["make", "-j2"], cwd=folder)
    site = folder / ".dq/report"
    time = time_command(
        ["make"], cwd=folder, runs=1 if quick else 5, before=lambda: shutil.rmtree(site)
    )
    print(f"| `make` redraws the example's whole report | {time} | | | 0.5 s |")


def scripts(folder, quick):
    """Ten times the scripts should take at most ten times as long."""
    for count in (10, 100) if quick else (100, 1000):
        project = folder / str(count)
        for name in ("clean", "data/raw"):
            (project / name).mkdir(parents=True)
        (project / "data/raw/a.csv").write_text("id\n1\n")
        for number in range(count):
            (project / f"clean/s{number}.py").write_text(SCRIPT.format(number))
        time = time_command([DQ, "report"], cwd=project)
        print(f"| `dq report` on {count:,} scripts, nothing cached | {time} | | | linear |")


if __name__ == "__main__":
    cases = {case.__name__: case for case in (uk, redraw, scripts)}
    for name in [word for word in sys.argv[1:] if word != "--quick"] or cases:
        with tempfile.TemporaryDirectory() as scratch:
            cases[name](Path(scratch), "--quick" in sys.argv)
