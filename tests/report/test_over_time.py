import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from report.pages import LOCAL, SECRET, charts, leaks, page, words


def test_a_portal_is_scored_over_http_twice_and_published(dq, shell, file):
    fields = [{"name": "id"}, {"name": "amount", "constraints": {"required": True}}]
    file("host/schema.json", json.dumps({"fields": fields}))
    file("host/a.csv", f"id,amount\n{SECRET}1,5\n")
    file("host/b.csv", f"id,amount\n{SECRET}1,5\n")
    shell("git", "init", "--bare", "remote")
    handler = partial(SimpleHTTPRequestHandler, directory=Path("host").absolute())
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        host = f"http://127.0.0.1:{server.server_port}"
        lines = [f"{n},city,File {n},{host}/{n}.csv,{host}/schema.json,2020-01-05\n" for n in "abc"]
        file(
            "p/data/sources.csv", "id,publisher_id,title,data,schema,created_at\n" + "".join(lines)
        )
        file("p/data/publishers.csv", "id,title\ncity,The city\n")
        goodtables = {"arguments": {"batch": {"schema_key": "schema"}}}
        config = {"allowed_hosts": ["127.0.0.1"], "goodtables": goodtables}
        file("p/dq_config.json", json.dumps(config))
        assert (run := dq("run", "p/dq_config.json")).exit_code == 0, run.stderr
        Path("host/b.csv").unlink()
        file("host/c.csv", f"id,amount\n{SECRET}1,\n" + ",\n" * 500)
        assert (run := dq("run", "p/dq_config.json")).exit_code == 0, run.stderr
        server.shutdown()
    for command in ("init", "remote add origin ../remote"):
        shell("git", *command.split(), cwd="p")
    assert dq("deploy", "p/dq_config.json").exit_code == 0
    shell("git", "clone", "--branch", "master", "remote", "clone")
    site = "clone/report"
    assert "Score lower 1 file" in words(site, "index")
    assert "File b The city Scored 100 before" in words(site, "files-*-worse")
    said = words(site, "publisher-city*")
    assert '−99 500 rows are blank. −1 1 required cell in "amount" is empty.' in said
    assert charts(page(site, "publisher-city*"))[-1]["points"] == [67, 33]
    assert leaks(site) == []


def test_batches_are_counted_apart_from_their_history_and_each_rule_is_drawn(project, dq):
    rules = [
        ("expect_column_values_to_not_be_null", {"column": "who", "mostly": 0.9}),
        ("expect_column_max_to_be_between", {"column": "pay", "min_value": 0}),
    ]
    suite = {"name": "pay", "expectations": [{"type": t, "kwargs": k} for t, k in rules]}
    asset = {"folder": "raw", "pattern": r"(?P<month>\d+)\.csv", "suites": ["pay"]}
    history = {"asset": "staff", "against": "batches", "thresholds": {"count(*)": 2}}
    files = {"pay": suite, "staff.asset": asset, "size.history": history}
    project.write({f"checks/{name}.json": json.dumps(given) for name, given in files.items()})
    for month, (blank, count) in enumerate([(0, 79), (8, 79), (0, 79), (0, 79), (100, 400)], 1):
        lines = [f"{'' if n < blank else SECRET},98765{month},{n}\n" for n in range(count)]
        project.write({f"data/raw/{month}.csv": "".join(["who,pay,n\n", *lines])})
    project.refusal()
    said = words(LOCAL, "index")
    assert "2 of 5 batches and 1 history check fail" in said
    assert "No blanks who 108 rows in 2 batches of staff" in said
    assert "108 rows in 2 batches: 2 (8), 5 (100)" in words(LOCAL, "batches-*").replace(" ,", ",")
    assert "8 of 79 rows (10.13%)" in words(LOCAL, "check-staff-month-2*")
    blanks, highest = charts(page(LOCAL, "batches-*"))
    assert [round(point) for point in blanks["points"]] == [0, 10, 0, 0, 25]
    assert highest["points"] == [987651, 987652, 987653, 987654, 987655]
    dq("report", "--public", "-o", "site")
    assert (charts(page("site", "batches-*")), leaks("site")) == ([blanks], [])
