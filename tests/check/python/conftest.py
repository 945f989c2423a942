import json
import sys
from pathlib import Path
from textwrap import dedent

import pytest

IMPORTS = "import os, time\nfrom dqmill.check import Action, DataCheck, DataSuite, GroupDataSuite, SkipExecutionException\n"


@pytest.fixture
def checks(monkeypatch):
    """Write a file of checks into a new project."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("dq_config.json").write_text("{}")

    def write(code, name="mine.py"):
        Path("checks", name).parent.mkdir(parents=True, exist_ok=True)
        Path("checks", name).write_text(IMPORTS + dedent(code))

    return write


@pytest.fixture
def rules(dq):
    """The exit code of `dq rules`, and its results."""

    def run(*arguments):
        result = dq("rules", "--json", *arguments)
        return result.exit_code, json.loads(result.stdout)["results"]

    return run
