import json
import signal
import subprocess
import sys
import threading
from datetime import date
from pathlib import Path

import pytest
from datapackage import Package
from dqmill.core import usable_cores
from dqmill.project import Project
from dqmill.score import scaffold

from fetch.loopback import Reply

CLEAN = b"id,name\n1,Ada\n2,Bo\n"
REPEATS = CLEAN + b"2,Bo\n"


def test_history_grows_and_performance_takes_each_newest_result(portal):
    portal.write("publishers", [{"id": "roads"}, {"id": "parks"}])
    may = {"data": REPEATS, "created_at": "02.05.2020"}
    assert portal.scores("missing.csv", REPEATS, may) == [0, 95, 95]
    first = Path("data/results.csv").read_bytes()
    assert portal.scores(CLEAN, REPEATS, may) == [100, 95, 95]
    assert Path("data/results.csv").read_bytes().startswith(first)
    assert [run["total_score"] for run in portal.rows("runs")] == ["63", "97"]
    table = [",".join(row.values()) for row in portal.rows("performance")]
    assert table[:3] == [
        "roads,2020-03-01,2,98,50,2,98,50",
        "roads,2020-04-01,0,0,0,2,98,50",
        "roads,2020-05-01,1,95,0,3,97,33",
    ]
    assert "parks,2020-03-01,0,0,0,0,0,0" in table
    assert table[-1] == f"all,{date.today().replace(day=1)},0,0,0,3,97,33"


def test_columns_that_people_added_survive(portal):
    portal.scores(CLEAN)
    for name in ("results", "runs", "performance"):
        portal.write(name, [{"note": f"my {name}", **row} for row in portal.rows(name)])
    portal.run()
    for name in ("results", "runs", "performance"):
        assert portal.rows(name)[0]["note"] == f"my {name}"
    assert portal.rows("results")[1]["score"] == "100"


def test_a_sources_file_saved_by_a_spreadsheet_gives_the_same_result(portal):
    Path("a.csv").write_bytes(REPEATS)
    text = (
        "Our sources;;;\r\nID;Publisher ID;Data;Created At\r\n;;;\r\ns1; roads;a.csv;15.03.2020\r\n"
    )
    Path("data/sources.csv").write_bytes(text.encode("utf-8-sig"))
    assert portal.scores() == [95]
    assert portal.rows("results")[0]["created_at"] == "2020-03-15"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("sources", None, "sources.csv: This file is missing"),
        ("publishers", None, "publishers.csv: This file is missing"),
        ("sources", "id,data,created_at\na,b,2020-01-01\n", "lacks publisher_id"),
        ("sources", "id,publisher_id,data,created_at\n", "no source"),
        ("sources", "id,publisher_id,data,created_at\na,p,x,soon\n", "line 2, column created_at"),
        ("sources", "id,publisher_id,data,created_at\na,p,x,2020\na,p,y,2020\n", "also on line 2"),
        ("results", "id,score\n1,2\n", "lacks source_id"),
    ],
)
def test_faulty_tables_stop_the_run_before_it_starts(portal, server, name, text, message):
    portal.list(server.add("/a.csv", CLEAN))
    path = Path(f"data/{name}.csv")
    path.write_text(text) if text else path.unlink()
    before = portal.snapshot()
    assert message in portal.run(expect=2).stderr
    assert portal.snapshot() == before
    assert not server.requests


def test_unknown_keys_warn_and_wrong_values_stop(portal):
    portal.list(CLEAN)
    portal.configure(batch={"slep": 1}, colour="red")
    warnings = portal.run().stderr
    assert '"colour" is unknown' in warnings
    assert 'Did you mean "goodtables.arguments.batch.sleep"' in warnings
    portal.configure(batch={"sleep": "2"})
    assert "must be a number" in portal.run(expect=2).stderr


def test_every_file_name_and_the_data_key_take_effect(portal, dq, monkeypatch, tmp_path):
    files = {f"{kind}_file": f"{kind}.csv" for kind in ("source", "result", "run", "performance")}
    portal.configure(batch={"data_key": "url"}, **files)
    Path("a.csv").write_bytes(REPEATS)
    portal.write("source", [{"id": 1, "publisher_id": "roads", "url": "a.csv", "created_at": 2020}])
    monkeypatch.chdir(tmp_path.parent)
    assert dq("run", tmp_path / "dq_config.json").exit_code == 0
    monkeypatch.chdir(tmp_path)
    assert portal.rows("result")[0]["score"] == portal.rows("run")[0]["total_score"] == "95"


def test_a_second_run_downloads_no_body_and_a_third_sees_a_change(portal, server):
    urls = server.add("/1/a.csv", CLEAN), server.add("/2/a.csv", REPEATS)
    assert portal.scores(*urls) == portal.scores() == [100, 95]
    assert len(server.bodies) == 2
    server.add("/1/a.csv", Reply(status=404))
    server.add("/2/a.csv", CLEAN)
    assert portal.scores() == [0, 100]


def test_dead_links_score_zero_but_a_dead_network_fails_the_run(portal, serve):
    live, dead = serve(), serve()
    dead.stop()
    urls = live.add("/a", CLEAN), live.add("/b", Reply(status=500)), f"{dead.url}/c"
    assert portal.scores(*urls, "ftp://127.0.0.1/d") == [100, 0, 0, 0]
    before = portal.snapshot()
    live.stop()
    assert "network seems to be down" in portal.run(expect=2).stderr
    assert portal.snapshot() == before


def test_a_host_whose_every_source_fails_stops_the_run(portal, serve):
    live, moved = serve(), serve()
    gone = [moved.add(f"/{name}", Reply(status=410)) for name in "abc"]
    portal.list(live.add("/a", CLEAN), *gone)
    assert "3 sources, HTTP 410" in portal.run(expect=2).stderr
    portal.configure(dead_hosts=[moved.url.removeprefix("http://")])
    assert portal.scores() == [100, 0, 0, 0]


def test_our_own_limits_cost_a_publisher_nothing(portal, server):
    portal.configure(fetch={"max_megabytes": 0.001})
    big, busy = server.add("/b", CLEAN * 100), server.add("/c", Reply(status=429))
    portal.list(server.add("/a", CLEAN), big, busy)
    assert "s1 has no result in this run" in portal.run().stderr
    assert [row["source_id"] for row in portal.rows("results")] == ["s0"]


def test_private_addresses_are_refused_unless_listed(portal, server):
    portal.configure(allowed_hosts=[])
    url = server.add("/a", CLEAN)
    assert portal.scores(CLEAN, url) == [100, 0]
    portal.list(url)
    assert "allowed_hosts" in portal.run(expect=2).stderr
    assert not server.requests


def test_a_schema_that_cannot_be_had_stops_the_run(portal, server):
    portal.configure(batch={"schema_key": "schema"})
    portal.list({"data": CLEAN, "schema": f"{server.url}/schema.json"})
    assert "HTTP 404" in portal.run(expect=2).stderr


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_changes_nothing_and_resumes(portal, server, how):
    portal.scores(CLEAN)
    reached = threading.Event()
    slow = server.add("/slow", lambda request: reached.set() or Reply(CLEAN, cut_at=9, stall=True))
    portal.configure(batch={"sleep": 0.2})
    portal.list(server.add("/quick", Reply(CLEAN)), slow)
    before = portal.snapshot()
    process = subprocess.Popen(["dq", "run"])
    assert reached.wait(60)
    process.send_signal(how)
    assert process.wait(60)
    assert portal.snapshot() == before
    server.add("/slow", REPEATS)
    assert portal.scores() == [100, 95]
    assert server.bodies.count("/quick") == 1
    assert not list(Path("fetched").glob("*partial"))


def test_both_post_tasks_run(portal):
    Path("hooks.py").write_text(
        "def each(result):\n    print(result['source_id'], result['score'], file=open('log', 'a'))"
    )
    portal.configure(batch={"pipeline_post_task": "hooks.each", "post_task": "cat > run.json"})
    portal.scores(CLEAN, REPEATS)
    assert Path("log").read_text() == "s0 100\ns1 95\n"
    assert json.loads(Path("run.json").read_text())["total_score"] == 98


def test_the_scaffold_follows_the_config_overwrites_nothing_and_stays_valid(portal):
    portal.configure(run_file="history.csv")
    created = {path.name for path in scaffold(Project.find())}
    assert created == {"sources.csv", "history.csv", "results.csv", "performance.csv"} | {
        "datapackage.json"
    }
    assert scaffold(Project.find()) == []
    Path("a.csv").write_bytes(CLEAN)
    with open("data/sources.csv", "a") as file:
        file.write("s1,roads,May 2019,a.csv,csv,2020-01-01\n")
    portal.configure(
        run_file="history.csv", assess_timeliness=True, timeliness={"extract_period": True}
    )
    portal.run()
    package = Package("datapackage.json", strict=True)
    assert all(resource.read(relations=True) for resource in package.resources)


@pytest.mark.skipif(usable_cores() < 2, reason="it takes two cores and Linux")
def test_files_shared_among_processes_keep_their_own_scores(portal, shell):
    portal.list(*(REPEATS if number % 3 else CLEAN for number in range(250)))
    script = (
        "import os; os.register_at_fork(after_in_child=lambda: os.write(1, b'<forked>'));"
        "from dqmill.cli import main; main(['run'])"
    )
    assert shell(sys.executable, "-c", script).stdout.count("<forked>") == 2
    scores = [int(row["score"]) for row in portal.rows("results")]
    assert scores == [95 if number % 3 else 100 for number in range(250)]
