import shutil
from pathlib import Path

import pandas as pd
import pytest
from dqmill.check import check, check_project, suggest_suite

pytestmark = pytest.mark.slow

EXAMPLE = Path(__file__).parents[2] / "examples" / "taxi"


def test_the_example_fails_the_months_that_pandas_finds(public_data):
    shutil.copytree(EXAMPLE / "checks", "checks")
    shutil.copytree(public_data("taxi"), "data/raw")
    report = check_project()
    assert len(report.tables) == 36
    for table in report.tables:
        odd = (~pd.read_csv(table.file, usecols=["fare_amount"]).squeeze().between(5, 100)).sum()
        assert (table.results[0].failed, table.success) == (odd, odd <= 1000)
    assert not report["year_2020-month_04"].success


def test_a_suite_drafted_from_one_year_passes_the_next_but_not_spoilt_batches(public_data):
    folder = public_data("taxi")
    suite = suggest_suite(sorted(folder.glob("*2018-*.csv")))
    assert check(*folder.glob("*2019-*.csv"), suite=suite).success
    good = pd.read_csv(folder / "yellow_tripdata_sample_2019-06.csv")
    spoilt = [
        good[:5000],
        good.assign(tip_amount=None),
        good.assign(fare_amount=good["fare_amount"] * 100),
    ]
    assert [t.success for t in check(good, *spoilt, suite=suite).tables] == [
        True,
        False,
        False,
        False,
    ]


def test_the_notebook_runs(public_data, monkeypatch):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    monkeypatch.setenv("TAXI_FILES", str(public_data("taxi")))
    notebook = nbformat.read(EXAMPLE / "notebooks" / "batches.ipynb", as_version=4)
    nbclient.NotebookClient(notebook, timeout=300).execute()
    assert "4 of 36 tables did not pass" in nbformat.writes(notebook)
