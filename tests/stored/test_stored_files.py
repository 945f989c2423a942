"""What users stored with an earlier dqmill opens whole. The files beside this one never change."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from dqmill import read
from dqmill.check import Store
from dqmill.match import read_ledger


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
