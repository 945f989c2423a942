"""What users stored with an earlier dqmill opens whole. The files beside this one never change."""

import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from dqmill import read
from dqmill.check import Store
from dqmill.match import assign_ids, read_ledger, read_verdicts


@pytest.fixture(autouse=True)
def stored_project(tmp_path):
    shutil.copytree(Path(__file__).parent / "first_layout", tmp_path, dirs_exist_ok=True)
    (tmp_path / ".dq").mkdir()
    with closing(sqlite3.connect(tmp_path / ".dq/results.sqlite")) as store:
        store.executescript((tmp_path / "results.sql").read_text())


def test_a_retired_id_leads_to_its_successor():
    assert read_ledger("data/ledger/person.csv").successor("P000003") == "P000001"


def test_a_verdict_still_overrules_its_score(dq):
    links = dq("link", "data/left.csv", "data/right.csv", "--id", "id").stdout
    assert [line.split(",")[:2] for line in links.splitlines()[1:]] == [["a1", "b1"]]


def test_a_ledger_moves_out_of_git_whole(capsys):
    path = Path("data/ledger/person.csv")
    original = path.read_bytes()
    ids = assign_ids(pd.Series({"a1": 1, "b1": 1, "a2": 2, "z": 3}), path)
    assert ids.tolist() == ["P000001", "P000001", "P000002", "P000004"]
    assert "git's history still holds" in capsys.readouterr().err
    assert "a1" not in path.read_text()
    ledger = read_ledger(path)
    assert (ledger.successor("P000003"), ledger.parts[0].original) == ("P000001", original)


@pytest.mark.parametrize("command", ["review", "make"])
def test_verdicts_move_out_of_git_whole(dq, shell, command):
    typed = Path("data/hand/verdicts.csv")
    header, row = typed.read_text().splitlines()
    typed.write_text(f"{header},Desk\n{row},metro\nx,y,unsure,,,,,,,,city\n")
    before = read_verdicts()
    dq("init")
    said = shell("make", expect=None) if command == "make" else dq("review")
    assert "git's history still holds" in said.stderr
    assert read_verdicts() == before[::-1]
    public = "".join(path.read_text() for path in Path("data/hand").rglob("*.csv"))
    # The random key of a verdict may end as an id does.
    public = re.sub(r"\bv[0-9a-f]{12}\b", "", public)
    assert "metro" in public and "city" in public
    assert "Marsh" not in public and "a2," not in public
    test_a_verdict_still_overrules_its_score(dq)
    shutil.rmtree("data/hand/verdicts.parts")
    assert "are missing" in dq("link", "data/left.csv", "data/right.csv", "--id", "id").stderr


def test_a_new_run_adds_to_the_score_history(dq):
    before = read("data/results.csv").fillna("")
    assert dq("run").exit_code == 0
    after = read("data/results.csv").fillna("")
    assert after[before.columns].head(2).equals(before)
    assert (len(after), len(read("data/runs.csv"))) == (4, 2)


def test_the_store_keeps_its_results_and_silences(dq):
    failures = [(r.rule, r.rows[0]["line"]) for r in Store().report(1).results if r.failed]
    assert failures == [("duplicate-row", 4)]
    assert dq("check", "data/sent.csv").exit_code == 0
