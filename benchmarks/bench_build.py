"""`make` beside doit, Snakemake and DVC, on small pandas scripts in three stages."""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import BIN, DQ, Timing, peer_environment, report, time_command

STAGES = ["raw", "clean", "match", "fuse"]
SCRIPT = """\
import pandas as pd
{imports}

from lib.steps import step_{helper}

if __name__ == "__main__":
    table = pd.read_csv({source}).pipe(step_{helper})
    table.to_csv({target}, index=False)
"""
DODO = """\
import json

def task_build():
    for script, source, target in json.load(open("jobs.json")):
        yield dict(name=script, actions=[f"python {script}"], targets=[target],
                   file_dep=[script, source, "lib/steps.py"])
"""
SNAKEFILE = """\
import json
JOBS = json.load(open("jobs.json"))
rule all:
    input: [target for _, _, target in JOBS]
for script, source, target in JOBS:
    rule:
        input: script, source, "lib/steps.py"
        output: target
        shell: "python {input[0]}"
"""


def write_scripts(folder: Path, count: int, for_dqmill: bool) -> list[tuple[str, str, str]]:
    """Chains of three scripts. The peers' scripts name plain paths, and their rules are given."""
    for name in ("lib", *STAGES[1:], *(f"data/{stage}" for stage in STAGES)):
        (folder / name).mkdir(parents=True, exist_ok=True)
    steps = (f"def step_{n}(table):\n    return table.assign(b=table.b + {n})\n" for n in range(5))
    (folder / "lib/steps.py").write_text("\n".join(steps))
    jobs = []
    for number in range(count):
        chain, stage = divmod(number, 3)
        source, target = (f"{name}/t{chain}.csv" for name in STAGES[stage : stage + 2])
        rows = "".join(f"{row},{row * chain},name {row}\n" for row in range(200))
        (folder / f"data/raw/t{chain}.csv").write_text(f"a,b,c\n{rows}")
        path = 'data("{}")' if for_dqmill else '"data/{}"'
        imports = "from dqmill import data" if for_dqmill else "import sys; sys.path.append('.')"
        script = f"{STAGES[stage + 1]}/t{chain}.py"
        (folder / script).write_text(
            SCRIPT.format(
                imports=imports,
                helper=number % 5,
                source=path.format(source),
                target=path.format(target),
            )
        )
        jobs.append((script, f"data/{source}", f"data/{target}"))
    return jobs


def our_project(folder: Path, count: int) -> Path:
    subprocess.run([DQ, "init", "--folder_path", folder], check=True, capture_output=True)
    write_scripts(folder, count, for_dqmill=True)
    return folder


def peer_project(folder: Path, count: int) -> Path:
    jobs = write_scripts(folder, count, for_dqmill=False)
    (folder / "jobs.json").write_text(json.dumps(jobs))
    (folder / "dodo.py").write_text(DODO)
    (folder / "Snakefile").write_text(SNAKEFILE)
    stages = {
        f"s{n}": {
            "cmd": f"python {script}",
            "deps": [script, source, "lib/steps.py"],
            "outs": [target],
        }
        for n, (script, source, target) in enumerate(jobs)
    }
    (folder / "dvc.yaml").write_text(json.dumps({"stages": stages}))
    (folder / ".dvc").mkdir()
    (folder / ".dvc/config").write_text(
        "[core]\nno_scm = true\nanalytics = false\ncheck_update = false\n"
    )
    return folder


def cold_and_idle(command: list[str | Path], folder: Path) -> tuple[Timing, Timing]:
    cold = time_command(command, cwd=folder)
    idle = time_command(command, cwd=folder, runs=3)
    if idle.seconds < 0.3:
        idle = time_command(command, cwd=folder, runs=21)
    return cold, idle


def after_a_change(command: list[str | Path], folder: Path) -> Timing:
    """One raw file gains a row, so three scripts run."""

    def add_a_row() -> None:
        with open(folder / "data/raw/t0.csv", "a") as file:
            file.write("1,2,new\n")

    return time_command(command, cwd=folder, runs=7, before=add_a_row)


def idle_with_a_variable(command: list[str | Path], folder: Path) -> Timing:
    script = folder / "clean/t0.py"
    script.write_text(f"import os\nos.getenv('YEAR')\n{script.read_text()}")
    return cold_and_idle(command, folder)[1]


def idle_with_raw_data(folder: Path, megabytes: int) -> Timing:
    our_project(folder, 100)
    block = os.urandom(2**20)
    with open(folder / "data/raw/large.bin", "wb") as file:
        file.writelines(block for _ in range(megabytes))
    (folder / "clean/large.py").write_text(
        "from dqmill import data\n"
        'data("clean/large").write_bytes(data("raw/large.bin").open("rb").read(9))'
    )
    idle = cold_and_idle(["make", "-j2"], folder)[1]
    shutil.rmtree(folder)
    return idle


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a tenth of the size")
    parser.add_argument("cases", nargs="*", default=["peers", "edits", "scale", "data"])
    options = parser.parse_args()
    count = 10 if options.quick else 100
    peers = peer_environment("build", "doit", "snakemake")
    commands: dict[str, list[str | Path]] = {
        "doit": [peers / "doit", "-n", "2"],
        "Snakemake": [peers / "snakemake", "--cores", "2", "--quiet"],
        "DVC": [BIN / "dvc", "repro", "--quiet"],
    }
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        cold, idle = cold_and_idle(["make", "-j2"], our_project(root / "ours", count))
        for peer, command in commands.items() if "peers" in options.cases else ():
            their_cold, their_idle = cold_and_idle(command, peer_project(root / peer, count))
            report(f"Cold `make -j2`, {count} scripts", cold, peer, their_cold, "3x the fastest")
            report("Nothing to do", idle, peer, their_idle, "2x doit")
        if "edits" in options.cases:
            doit, folder = commands["doit"], peer_project(root / "edited", count)
            time_command(doit, cwd=folder)
            for case, timed in (
                ("After one raw file changes", after_a_change),
                ("Nothing to do, where a script reads a variable", idle_with_a_variable),
            ):
                report(
                    case, timed(["make", "-j2"], root / "ours"), "doit", timed(doit, folder), "2x"
                )
        if "scale" in options.cases:
            many = cold_and_idle(["make", "-j2"], our_project(root / "many", count * 10))
            for case, small, large in zip(
                ("Cold", "Nothing to do"), (cold, idle), many, strict=True
            ):
                linear = Timing(small.seconds * 10)
                report(f"{case}, {count * 10:,} scripts", large, f"10 times {count}", linear, "1x")
        if "data" in options.cases:
            sizes = (5, 500 if options.quick else 5120)
            small, large = (idle_with_raw_data(root / str(size), size) for size in sizes)
            report(f"Nothing to do, {sizes[1]:,} MB of raw data", large, "5 MB", small, "1x")


if __name__ == "__main__":
    main()
