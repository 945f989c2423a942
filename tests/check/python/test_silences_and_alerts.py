import json
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from dqmill.check import Silence, Store

SECRET = """
class Pay(DataCheck):
    def rule_flag(self):
        print("looked")
        assert not os.path.exists("bad"), "Jane Doe earns too much"
    def rule_other(self):
        assert not os.path.exists("worse")
"""


@pytest.fixture
def pay(checks):
    checks(SECRET)
    Path("bad").touch()


@pytest.fixture
def table():
    Path("t.csv").write_text("name,age\nJane Doe,old\n")
    Path("s.json").write_text('{"fields": [{"name": "name"}, {"name": "age", "type": "integer"}]}')
    return "check", "t.csv", "--schema", "s.json"


@pytest.fixture
def hook():
    """A webhook on loopback. `answer` is its status, or None for it to hang."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.told.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            server.logins.append(self.headers["Authorization"])
            if server.answer is None:
                ended.wait()
                return
            self.send_response(server.answer)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            pass

    def configure(**more):
        url = f"http://127.0.0.1:{server.server_port}/token-123"
        Path("dq_config.json").write_text(json.dumps({"webhook": {"url": url, **more}}))
        return server

    server, ended = ThreadingHTTPServer(("127.0.0.1", 0), Handler), threading.Event()
    server.told, server.logins, server.answer = [], [], 200
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    yield configure
    ended.set()
    server.shutdown()
    server.server_close()


def test_a_silenced_rule_still_runs_and_is_recorded(pay, dq, rules):
    assert rules()[0] == 1
    assert dq("silence", "Pay", "rule_flag", "--for", "2d", "--reason", "asked").stderr == ""
    code, results = rules()
    assert (code, results[0]["status"], results[0]["result"]["output"]) == (
        0,
        "silenced",
        "looked\n",
    )
    Path("worse").touch()
    assert rules()[0] == 1
    listed = dq("runs").stdout
    assert "By status: 2 fail, 2 pass, 2 silenced" in listed
    assert "Silenced: Pay, rule rule_flag until" in listed
    assert "Jane Doe earns" in dq("runs", "2").stdout
    found = json.loads(dq("runs", "--rule", "rule_flag", "--since", "1h", "--json").stdout)
    assert [one["status"] for one in found["executions"]] == ["silenced", "silenced", "fail"]


def test_a_silence_ends(pay, dq, rules):
    Store().silence(Silence("Pay", None, None, datetime.now(UTC) - timedelta(seconds=1)))
    assert rules()[0] == 1
    dq("silence", "P*", "--until", "2999-01-01")
    assert rules()[0] == 0
    assert dq("silence", "P*", "--lift").exit_code == 0
    assert rules()[0] == 1
    assert dq("silence", "P*", "--lift").exit_code == 2


def test_a_table_s_rule_can_be_silenced(table, dq):
    assert "Check their spelling" in dq("silence", "t.csv", "--column", "aeg", "--for", "1h").stderr
    assert dq(*table).exit_code == 1
    dq("silence", "t.csv", "--column", "age", "--for", "1h")
    result = dq(*table)
    assert (result.exit_code, "silenced until" in result.stdout) == (0, True)


def test_lifting_by_another_name_names_the_silence(table, dq):
    dq(*table)
    dq("silence", "*.csv", "--for", "1h")
    assert "under other names: *.csv until" in dq("silence", "t.csv", "--lift").stderr
    assert "No such silence" in dq("silence", "u.txt", "--lift").stderr


@pytest.mark.parametrize(
    "when", [[], ["--for", "soon"], ["--until", "2001-01-01"], ["--until", "x"]]
)
def test_a_silence_needs_a_time_to_come(dq, when):
    assert dq("silence", "Pay", *when).exit_code == 2


def test_the_webhook_hears_of_failures_and_recoveries(pay, hook, rules):
    server = hook()
    rules()
    rules()
    Path("bad").unlink()
    server.answer = 500
    rules()
    server.answer = 200
    rules()
    rules()
    assert [[f["new"] for f in news["failures"]] for news in server.told] == [
        [True],
        [False],
        [],
        [],
    ]
    assert [recovery["rule"] for recovery in server.told[-1]["recoveries"]] == ["rule_flag"]
    assert "Jane" not in json.dumps(server.told)


def test_a_period_that_passes_is_no_recovery_of_another(hook, dq):
    server = hook()
    rows = (f"2024-01-{day:02}\n" * (2 if day == 25 else 50) for day in range(1, 29))
    Path("t.csv").write_text("day\n" + "".join(rows))
    days = ["--date-column", "day", "--on", "2024-01-24", "--through", "2024-01-26"]
    for _ in range(2):
        dq("history", "t.csv", *days, "--threshold", "count(*)=1.5")
    told = [([f["new"] for f in news["failures"]], news["recoveries"]) for news in server.told]
    assert told == [([True], []), ([False], [])]


def test_a_silence_is_no_recovery(pay, hook, rules, dq):
    server = hook()
    rules()
    dq("silence", "Pay", "--for", "1h")
    rules()
    assert len(server.told) == 1


@pytest.mark.parametrize("values", [False, True])
def test_cell_values_leave_only_when_asked_for(table, hook, dq, values):
    server = hook(values=values)
    dq(*table)
    assert server.told[0]["failures"][0]["column"] == "age"
    assert ("Jane Doe" in json.dumps(server.told)) == values


def test_a_webhook_that_hangs_changes_no_verdict(pay, hook, dq):
    hook(timeout=0.3).answer = None
    result = dq("rules")
    assert result.exit_code == 1
    assert "no answer within 0.3 seconds" in result.stderr
    assert "token-123" not in result.stdout + result.stderr


@pytest.mark.parametrize("names", [[""], ["Pay", " "], ["Pay", "--column", ""]])
def test_a_blank_name_silences_nothing(pay, dq, rules, names):
    assert dq("silence", *names, "--for", "3 days").exit_code == 2
    assert rules()[0] == 1


def test_a_group_s_member_is_not_sent(checks, hook, rules):
    checks("""
    class Pay(DataCheck):
        def rule_a(self): assert False
    class Each(GroupDataSuite):
        group = classmethod(lambda cls: ["Jane Doe"])
        group_checks = classmethod(lambda cls: [Pay])
    """)
    server = hook()
    rules()
    assert server.told[0]["failures"][0]["source"] == "Pay::member"


def test_the_webhook_counts_all_lists_200_and_follows_no_redirect(checks, hook, dq):
    checks("""
    class Pay(DataCheck):
        rules_params = {"rule_a": [(n,) for n in range(201)]}
        def rule_a(self, n): assert False
    """)
    server = hook()
    server.answer = 307
    assert "it answered 307" in dq("rules").stderr
    [news] = server.told
    first, named, *_, last = news["text"].splitlines()
    assert (len(news["failures"]), first) == (200, "dqmill: 201 failures, 0 recoveries.")
    assert news["failures"][0]["rule"] in named and last == "and 191 more"
    assert news["content"] == news["text"] and len(news["content"]) <= 2000


@pytest.mark.parametrize(("login", "sent"), [("", None), ("me:a%40b@", "Basic bWU6YUBi")])
def test_the_webhook_gets_no_password_from_netrc(table, hook, dq, monkeypatch, login, sent):
    Path("netrc").write_text("default login other password secret")
    monkeypatch.setenv("NETRC", "netrc")
    server = hook()
    monkeypatch.setenv("DQ_WEBHOOK", f"http://{login}127.0.0.1:{server.server_port}/")
    dq(*table)
    assert server.logins == [sent]
