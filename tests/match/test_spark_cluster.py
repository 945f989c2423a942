"""Matching on executors in processes of their own, under a driver too small for the tables."""

import shutil
import subprocess
import sys

import pandas as pd
import police
import pytest
from dqmill.match import dedupe, link, resolve

from match.conftest import BENCHMARKS

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("spark")]
# Each call's tables hold at least twice this, and several times the driver's largest result.
MOST_GROWTH_MB, BULK_MB = 40, 80


def test_the_results_are_those_of_one_machine_and_the_driver_stays_small(invent, tmp_path):
    pytest.importorskip("pyspark")
    if not shutil.which("java"):
        pytest.skip("Java is not installed; run `source .ci/services.sh` first")
    if sys.platform != "linux":
        pytest.skip("The driver's memory is read from /proc")
    everyone = invent.people(18_000)
    calls = {
        "link": {"a": everyone[:12_000], "b": invent.mistyped(everyone[6000:])},
        "dedupe": {"a": invent.with_duplicates(20_000)},
        "resolve": police.records(1500, 12_000),
    }
    for call, tables in calls.items():
        (tmp_path / call).mkdir()
        letters = BULK_MB * 10**6 // sum(map(len, tables.values()))
        for name, table in tables.items():
            tables[name] = table = table.drop(columns="person").assign(id=range(len(table)))
            bulky = table.assign(statement="x" * letters)
            bulky.to_parquet(tmp_path / call / f"{name}.parquet", index=False)

    command = [sys.executable, f"{BENCHMARKS}/small_driver.py", tmp_path, *calls]
    driver = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert driver.returncode == 0, driver.stderr[-3000:]
    assert float(driver.stdout.split()[-1]) < MOST_GROWTH_MB

    clusters = dedupe(calls["dedupe"]["a"], id="id").clusters
    for call, here, fewest in (
        ("link", link(*calls["link"].values(), id="id").pairs, 5000),
        ("dedupe", clusters.reset_index(), 20_000),
        ("resolve", resolve(calls["resolve"], id="id").ids, 11_000),
    ):
        there = pd.read_parquet(tmp_path / f"{call}.parquet")
        assert len(here) >= fewest
        assert sorted(there.itertuples(index=False)) == sorted(here.itertuples(index=False))
