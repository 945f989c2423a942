import json
import os
import resource
import signal
from pathlib import Path

import pytest
from dqmill.core import exclusive

CLEAN = b"id,name\n1,Ada\n2,Bo\n"
REPEATS = CLEAN + b"2,Bo\n"
HISTORY = [Path(f"data/{name}.csv") for name in ("results", "performance", "runs")]


def killed_run(portal, monkeypatch, renames):
    """Leaves what a kill -9 would after that many of the three renames."""
    before = {path: path.read_bytes() for path in HISTORY}
    order, replace = [], os.replace
    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", lambda old, new: order.append(Path(new)) or replace(old, new))
        portal.scores(CLEAN, CLEAN)
    assert [path.name for path in order] == [path.name for path in HISTORY]
    for path in HISTORY[renames:]:
        path.rename(path.with_name(f".{path.name}.0123abcd.dq-partial"))
        path.write_bytes(before[path])


@pytest.mark.parametrize("renames", [0, 1, 2])
def test_the_next_run_completes_one_that_was_killed_as_it_saved(portal, monkeypatch, renames):
    portal.scores(REPEATS, REPEATS)
    killed_run(portal, monkeypatch, renames)
    portal.scores(CLEAN, REPEATS)
    runs = portal.rows("runs")
    assert [run["total_score"] for run in runs] == ["95", *["100"] * bool(renames), "98"]
    assert {row["run_id"] for row in portal.rows("results")} == {run["id"] for run in runs}
    assert not list(Path("data").glob(".*"))


def test_so_does_a_deploy(portal, monkeypatch, shell, dq):
    shell("git", "init")
    portal.configure(remotes=[])
    portal.scores(REPEATS, REPEATS)
    killed_run(portal, monkeypatch, 1)
    assert dq("deploy").exit_code == 0
    assert portal.rows("runs")[-1]["total_score"] == portal.rows("performance")[0]["score"] == "100"


def test_a_write_that_does_not_fit_changes_nothing(portal):
    portal.scores({"data": CLEAN, "created_at": "1995-01-01"})
    portal.list({"data": REPEATS, "created_at": "1995-01-01"})
    before, limits = portal.snapshot(), resource.getrlimit(resource.RLIMIT_FSIZE)
    assert signal.getsignal(signal.SIGXFSZ) == signal.SIG_IGN
    resource.setrlimit(resource.RLIMIT_FSIZE, (5000, limits[1]))
    try:
        result = portal.dq("run")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (result.exit_code, portal.snapshot()) == (2, before)
    assert "performance.csv" in result.stderr


def test_a_second_command_stops_and_the_lock_leaves_no_file(portal):
    portal.scores(CLEAN)
    before = sorted(Path().rglob("*"))
    with exclusive(Path("data")):
        assert "Another dq command" in portal.run(expect=2).stderr
        assert sorted(Path().rglob("*")) == before


@pytest.mark.parametrize("name", ["results", "runs", "performance", "sources", "datapackage"])
def test_a_later_layout_is_refused_and_left_alone(portal, name):
    portal.scores(CLEAN)
    if name == "datapackage":
        Path("datapackage.json").write_text('{"dqmill_format": 2}')
    else:
        portal.write(name, [{"dqmill_format": 2, "other": "columns"}])
    before = portal.snapshot()
    assert "format 2" in portal.run(expect=2).stderr
    assert portal.snapshot() == before


def test_a_committed_history_that_is_missing_is_no_fresh_start(portal, shell):
    portal.scores(CLEAN)
    for command in ("init", "add data", "commit -m Results"):
        shell("git", *command.split())
    Path("data/results.csv").unlink()
    assert "git restore" in portal.run(expect=2).stderr


def test_no_other_table_is_taken_for_the_performance_file(portal):
    portal.list(CLEAN)
    portal.write("performance", [{"officer": "Ada", "rating": 5}])
    assert "lacks publisher_id" in portal.run(expect=2).stderr
    portal.configure(performance_file="./results.csv")
    assert "name one file" in portal.run(expect=2).stderr


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8-sig", "utf-16"])
def test_a_history_that_went_through_a_spreadsheet_keeps_its_rows_and_notes(portal, encoding):
    portal.scores(CLEAN)
    for path in HISTORY:
        rows = [{**row, "Note": "Café"} for row in portal.rows(path.stem)]
        lines = [";".join(map(str.upper, rows[0])), *(";".join(row.values()) for row in rows)]
        text = "\r\n".join(lines).replace("2020-03-01", "3/1/2020").replace("2020-03-15", "3/15/20")
        path.write_bytes(text.encode(encoding))
    portal.list(REPEATS)
    portal.run()
    results, performance, runs = (path.read_bytes().decode().split("\r\n") for path in HISTORY)
    assert results[0].startswith("\ufeffID;")
    assert performance[1] == "roads;2020-03-01;1;95;0;1;95;0;Café"
    assert [line.split(";")[2:] for line in runs[1:3]] == [["100", "Café"], ["95", ""]]
    assert len(results) == 4


def test_the_newest_result_is_found_by_time_and_not_by_place(portal):
    portal.scores(CLEAN)
    [row] = portal.rows("results")
    times = {10: "2021-01-01 00:00", 20: "2099-01-01T01:00+01:00", 30: "2099-01-01 00:30Z"}
    times |= {40: "2020-01-01", 50: "2099-01-01T00:10:00"}
    portal.write("results", [{**row, "score": f"{n}.0", "timestamp": t} for n, t in times.items()])
    portal.run()
    assert portal.rows("performance")[0]["score"] == "30"


@pytest.mark.parametrize(
    ("written", "order", "read"),
    [
        (["03/04/2020", "15/04/2020"], "", "2020-04-03"),
        (["3/4/20 0:00", "4/15/20 9:30"], "", "2020-03-04"),
        (["03/04/2020"], "MDY", "2020-03-04"),
        (["43905"], "", "2020-03-15"),
        (["03/04/2020", "2020-01-15"], "", None),
        (["15/04/2020", "04/15/2020"], "", None),
    ],
)
def test_a_day_of_creation_is_never_guessed(portal, written, order, read):
    portal.configure(timeliness={"date_order": order})
    portal.list(*({"data": CLEAN, "created_at": text} for text in written))
    result = portal.run(expect=0 if read else 2)
    assert (
        portal.rows("results")[0]["created_at"] == read if read else "date_order" in result.stderr
    )


def test_a_file_that_is_dated_ahead_counts_in_this_month(portal):
    portal.scores({"data": CLEAN, "created_at": "2199-01-01"})
    assert portal.rows("performance")[-1]["files_count_to_date"] == "1"


def test_a_summary_quotes_nothing_of_the_file(portal):
    unreadable = (
        b"<html><title>Zqxv</title>",
        json.dumps({"Zqxv": [{"a": 1}], "b": [{"a": 1}]}).encode(),
    )
    assert portal.scores(*unreadable, b'[{"Zqxv": 1, "Zqxv": 2}]') == [0, 0, 0]
    assert "zqxv" not in Path("data/results.csv").read_text().lower()
    assert "HTML page" in portal.rows("results")[0]["summary"]
