import json
import sys
from pathlib import Path

import pytest

from projects import Workspace, copying

HISTORY = "table: raw/t.csv\ndate_column: day\nthresholds:\n  count(*): 1.5\n"


@pytest.fixture
def project(tmp_path, monkeypatch):
    Workspace(tmp_path).write({"clean/t.py": copying("raw/t.csv", "clean/t.csv")})
    Path("checks").mkdir()
    monkeypatch.setenv("PYTHON", sys.executable)


@pytest.fixture
def gate(project, shell):
    def run():
        shell(sys.executable, "-m", "dqmill.check.gate", "verdict.json")
        verdict = json.loads(Path("verdict.json").read_text())
        return verdict["status"], verdict["cacheable"]

    return run


def test_only_a_verdict_that_rests_on_files_is_cached(days, gate):
    days([1], [1], [1], [1], name="data/raw/t.csv")
    Path("checks/daily.history.yml").write_text(HISTORY + "on: 2024-01-04\n")
    assert gate() == (0, True)
    Path("checks/code.py").write_text("from dqmill.check import DataCheck\nclass A(DataCheck):\n    def rule_a(self): pass\n")  # fmt: skip
    assert gate() == (0, False)
    Path("checks/code.py").unlink()
    Path("checks/daily.history.yml").write_text(HISTORY)
    assert gate() == (1, False)


@pytest.mark.slow
def test_make_gates_and_looks_at_silences_afresh(project, days, shell, dq):
    days([1], [1], [1], [1, 1], name="data/raw/t.csv")
    Path("checks/daily.history.yml").write_text(HISTORY + "on: latest\n")
    for _ in range(2):
        failed = shell("make", expect=2)
        assert "a ratio of 2" in failed.stdout + failed.stderr
    assert dq("silence", "daily", "--for", "1h").exit_code == 0
    assert "1 failure silenced" in shell("make").stdout
    dq("silence", "daily", "--lift")
    shell("make", expect=2)
    days([1], [1], [1], [1], name="data/raw/t.csv")
    shell("make")
    Path("checks/code.py").write_text("from dqmill.check import DataCheck\nclass A(DataCheck):\n    def rule_a(self): assert 1 > 2\n")  # fmt: skip
    failed = shell("make", expect=2)
    assert "assert 1 > 2" in failed.stdout + failed.stderr


def test_a_bad_history_file_is_placed(project, dq):
    Path("checks/daily.history.yml").write_text(HISTORY + "perod: week\n")
    result = dq("check")
    assert result.exit_code == 2
    assert "line 5" in result.stderr
    assert 'Did you mean "period"?' in result.stderr


def test_a_missing_table_stops_no_other_check(project, days, dq):
    days([1], [1], [1], [1], name="data/raw/t.csv")
    Path("checks/a.history.yml").write_text(HISTORY.replace("t.csv", "gone.csv"))
    Path("checks/b.history.yml").write_text(HISTORY + "on: latest\n")
    result = dq("check", "--json")
    assert [r["status"] for r in json.loads(result.stdout)["results"]] == ["error", "pass"]
