"""The files that `dq init` writes for CI."""

import os
from importlib import metadata
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement

from projects import copying

SCHEMA = """
files: {fuse/person.csv: {schema: person}}
schemas: {person: {columns: [{name: id, unique: true, no_na: true}, {name: age, integer: true}]}}
"""


def test_dqmill_is_required_by_its_address(dq):
    dq("init")
    lines = Path("requirements.txt").read_text().splitlines()
    needed = {one.name: one for one in (Requirement(line) for line in lines if line[0] != "#")}
    assert needed["dqmill"].url
    assert str(needed["pandas"].specifier) == f"=={metadata.version('pandas')}"


@pytest.mark.slow
def test_the_steps_build_check_and_summarise(dq, shell, file, tmp_path, monkeypatch):
    dq("init", "--folder_path", "project")
    os.chdir("project")
    file("data/datavalid.yml", SCHEMA)
    file("fuse/person.py", copying("raw/person.csv", "fuse/person.csv"))
    file("data/raw/person.csv", "id,age\nann,31\n")
    shell("sh", "-ec", f"git init -qb main; dvc remote modify store url {tmp_path}/store; make; git add .; git commit -m Start; dq commit -m First")  # fmt: skip
    base = shell("git", "rev-parse", "HEAD").stdout.strip()
    workflow = yaml.safe_load(Path(".github/workflows/dataset.yml").read_text())
    install, *steps = [step for step in workflow["jobs"]["build"]["steps"] if "run" in step]
    # With no index, this can only find that what is installed meets the file.
    offline = "--dry-run --no-index --no-build-isolation --no-deps"
    shell("bash", "-ec", f"{install['run']} {offline}")

    def run(name, rows):
        file("data/raw/person.csv", rows)
        shell("sh", "-ec", "dq track; git commit -m Deliver; dvc push --all-commits")
        shell("git", "clone", ".", tmp_path / name)
        summary = tmp_path / f"{name}.md"
        given = {"BASE": base, "RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": str(summary)}
        done = [
            shell("bash", "-ec", step["run"], cwd=tmp_path / name, env=given, expect=None)
            for step in steps
        ]
        log = "".join(step.stdout + step.stderr for step in done)
        return [step.returncode for step in done], summary.read_text(), log

    statuses, summary, _ = run("good", "id,age\nann,31\nbo,40\n")
    assert statuses == [0, 0, 0]
    assert "| `person` | 1 | 2 | 1 | 0 | 0 |" in summary
    assert "1 check passed" in summary
    statuses, summary, log = run("bad", "id,age\nann,private\n")
    assert statuses == [0, 1, 0]
    assert "1 of 1 check failed" in summary
    assert "private" not in summary + log
