"""A real Data Quality CLI project. Every address in the copy is rewritten to loopback."""

import csv
import json
import shutil
from datetime import date
from pathlib import Path

import pytest
from dqmill.score.history import newest_results, performance_rows
from dqmill.tables import HandTable


def rows_of(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def published(public_data):
    return public_data("uk-spend/database")


def test_our_performance_table_equals_the_published_one(published):
    data = published / "data"
    listed = {row["id"] for row in rows_of(data / "sources.csv")}
    scored = [
        (row["publisher_id"], date.fromisoformat(row["created_at"]), int(row["score"]))
        for source, row in newest_results(HandTable.load(data / "results.csv")).items()
        if source in listed
    ]
    publishers = [row["id"] for row in rows_of(data / "publishers.csv")]
    ours = performance_rows(scored, publishers, today=date(2017, 4, 18))
    assert list(ours) == rows_of(data / "performance.csv")


@pytest.mark.slow
def test_a_copy_runs_from_its_own_config_and_keeps_its_history(published, server, dq):
    shutil.copytree(published / "data", "data", copy_function=shutil.copyfile)
    Path("data").chmod(0o755)
    shutil.copyfile(published / "datapackage.json", "datapackage.json")
    config = json.loads((published / "dq.json").read_bytes())
    config["goodtables"]["arguments"]["batch"]["sleep"] = 0
    Path("dq.json").write_text(json.dumps({**config, "allowed_hosts": ["127.0.0.1"]}))
    index = {row["source_id"]: row for row in rows_of(published / "INDEX.csv")}
    schema = server.add("/schema.json", (published / "spend-publishing-schema.json").read_bytes())
    sources = HandTable.load(Path("data/sources.csv"))
    sources.rows = [row for row in sources.rows if row["id"] in index]
    for row in sources.rows:
        file = index[row["id"]]["file"]
        url = server.add(f"/{file}", (published / file).read_bytes())
        row.cells |= {"data": url, "schema": schema}
    sources.path.write_bytes(sources.to_bytes())

    result = dq("run", "dq.json")

    assert result.exit_code == 0, result.output
    for name in ("data/results.csv", "data/runs.csv", "datapackage.json"):
        assert Path(name).read_bytes().startswith((published / name).read_bytes())
    ours = {row["source_id"]: int(row["score"]) for row in rows_of("data/results.csv")[-169:]}
    gaps = [abs(ours[source] - int(row["score_run_2017_04_18"])) for source, row in index.items()]
    assert sum(gap == 0 for gap in gaps) >= 40
    print({f"within {n}": sum(gap <= n for gap in gaps) for n in (0, 5, 10, 20)})
    assert rows_of("data/performance.csv")[-1]["files_count_to_date"] == "169"
