import json
import runpy
from pathlib import Path

import pytest
from dqmill import read
from dqmill.project import Project


@pytest.fixture
def add(dq, file):
    """In a new project, saves files in inbox/ and adds them. Gives each one's mapping."""
    Path("dq_config.json").write_text("{}")

    def run(*options, table="payment", **files):
        paths = [file(f"inbox/{name}.csv", text) for name, text in files.items()]
        run.result = dq("add", *paths, "--table", table, "--json", *options)
        assert run.result.exit_code == 0, run.result.output
        return {Path(name).stem: found for name, found in json.loads(run.result.stdout).items()}

    return run


@pytest.fixture
def built(monkeypatch):
    """Runs a table's scripts as `make` would, but in this process, and gives the fused table."""

    def run(table="payment"):
        for stage in ("clean", "fuse"):
            notes = Project.find().notes_of(f"{stage}/{table}.py")
            notes.mkdir(parents=True, exist_ok=True)
            monkeypatch.setenv("DQ_NOTES_DIR", str(notes))
            runpy.run_path(f"{stage}/{table}.py", run_name="__main__")
        monkeypatch.delenv("DQ_NOTES_DIR")
        return read(f"data/fuse/{table}.csv").fillna("").to_dict("list")

    return run


@pytest.fixture
def snapshot():
    def take():
        paths = (path for path in Path().rglob("*") if path.parts[0] not in ("inbox", ".dq"))
        return {path: path.is_file() and path.read_bytes() for path in paths}

    return take
