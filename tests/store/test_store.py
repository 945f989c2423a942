import os
import random
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from dqmill import DqError
from dqmill.check import Report, Result, Silence, Store, Suite, TableResult, check

PASSWORD = "sesame-4711"


@pytest.fixture(scope="module")
def postgres():
    """A real server on loopback, and its address without a password."""
    pytest.importorskip("psycopg")
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    if not found:
        pytest.skip("PostgreSQL is not installed; Debian's package is postgresql")
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [Path(found).with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "dq", "-A", "scram-sha-256", "--pwfile=password", "-E", "UTF8", "-N")
        run("pg_ctl", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k ''", "-w", "start")
        try:
            yield f"127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def address(request, tmp_path):
    if request.param == "sqlite":
        return tmp_path / "new" / "results.sqlite"
    return f"postgresql://dq:{PASSWORD}@{request.getfixturevalue('postgres')}"


def test_parallel_runs_are_all_recorded_and_read_back_whole(address):
    rules = Suite("s").expect_column_values_to_be_in_set("100% é", ["a?"])
    report = check(pd.DataFrame({"100% é": ["a?", "\0'"]}), suite=rules)
    with ThreadPoolExecutor(8) as pool:
        ids = list(pool.map(lambda _: Store(address).record(report), range(16)))
    assert [run["id"] for run in Store(address).runs()] == sorted(set(ids), reverse=True)
    assert len(set(ids)) == 16
    assert Store(address).report(ids[3]).to_json() == report.to_json()


def test_silences_and_executions_are_kept(address):
    store, rules = Store(address), Suite("s").expect_column_values_to_be_in_set("a", ["x"])
    store.silence(Silence("frame", None, "a", datetime(2999, 1, 1, tzinfo=UTC), "100% known"))
    assert [silence.reason for silence in store.silences()] == ["100% known"]
    run = store.record(check(pd.DataFrame({"a": ["y"]}), suite=rules))
    [stored] = store.executions(datetime(2001, 1, 1, tzinfo=UTC), run=run, column="a")
    assert (stored["status"], stored["details"]["silenced_status"]) == ("silenced", "fail")
    assert store.counts(status="silenced") == {"silenced": 1}
    assert (store.lift("frame"), store.silences()) == (1, [])


def test_a_store_of_a_later_format_is_left_alone():
    Store("s.sqlite").record(Report([]))
    with sqlite3.connect("s.sqlite") as connection:
        connection.execute("UPDATE dq_store SET format = 2")
    connection.close()
    before = Path("s.sqlite").read_bytes()
    for use in (Store("s.sqlite").runs, lambda: Store("s.sqlite").record(Report([]))):
        with pytest.raises(DqError, match="format 2"):
            use()
    assert Path("s.sqlite").read_bytes() == before


def table(source, **more):
    result = Result(source, "rule", None, "fail", 1, "", "", details={"n": 1})
    return Report([TableResult(source, None, 1, [], [result], **more)])


def test_pruning_keeps_what_is_still_needed(address):
    store, soon = Store(address), datetime.now(UTC) + timedelta(minutes=1)
    dropped = [store.record(table("old", fingerprint="f0", reused=bool(i)), "make") for i in (0, 1)]
    first = store.record(table("a", fingerprint="f1"), "make")
    dropped.append(store.record(table("b", asset="builds of b", rules="history:"), "make"))
    build = store.record(table("b", asset="builds of b", rules="history:"), "make")
    last = store.record(table("a", fingerprint="f1", reused=True), "make")
    assert store.prune(soon - timedelta(days=9)) == 0
    assert store.prune(soon) >= len(dropped)
    assert [run["id"] for run in store.runs() if run["command"] == "make"] == [last, build, first]
    assert store.report(last).results == table("a").results
    assert store.last_measured("builds of b", "history:")


def test_reading_makes_no_store_and_waits_for_no_writer(dq):
    assert "Nothing of this kind" in dq("runs").stdout
    assert not os.listdir()
    Store().record(table("a"))
    with closing(sqlite3.connect(".dq/results.sqlite")) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert "1 fail" in dq("runs").stdout
    assert dq("runs", "--prune", "90d").stdout == "Dropped 0 runs.\n"


@pytest.mark.parametrize("damage", ["text", "cut", "details", "folder"])
def test_a_damaged_store_is_named_and_left_alone(dq, damage):
    path = Path("s.sqlite")
    Store(path).record(table("a"))
    whole = path.read_bytes()
    damaged = {"text": b"a,b\n" * 99, "cut": whole[:5000], "details": whole.replace(b'{"n"', b"????")}  # fmt: skip
    path.write_bytes(damaged.get(damage, whole))
    result = dq("runs", "1", "--store", path if damage in damaged else ".")
    assert result.exit_code == 2 and ("store" in result.stderr or "stored" in result.stderr)
    assert path.read_bytes() == damaged.get(damage, whole)


WRITER = """
import resource, sys
from dqmill.check import Report, Result, Store, TableResult
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]),) * 2)
results = [Result("t", "rule", None, "pass", 1, "x" * 200, "")] * 100
while True:
    print(Store("s.sqlite").record(Report([TableResult("t", None, 1, [], results)])), flush=True)
"""


@pytest.mark.parametrize("room", [300_000, 10**9])
def test_writers_that_are_killed_or_run_out_of_room_leave_whole_runs(room):
    command = [sys.executable, "-c", WRITER, str(room)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    told = []
    for writer in [subprocess.Popen(command, **pipes) for _ in range(3)]:
        lines = [writer.stdout.readline() for _ in range(12)]
        writer.kill()
        errors = writer.communicate()[1]
        assert all(lines) or "DqError: s.sqlite: The results store failed" in errors
        told += map(int, filter(None, lines))
    store = Store("s.sqlite")
    runs = [run["id"] for run in store.runs()]
    assert told and len(set(told)) == len(told) and set(told) <= set(runs)
    assert store.counts() == {"pass": 100 * len(runs)}


@pytest.mark.slow
@pytest.mark.parametrize(
    "url",
    [
        "postgresql://dq:hidden@{}",
        "postgresql://dq:hidden%zz@{}",
        "postgresql://dq:a@hidden@{}",
        "postgresql://dq@{}?password=hidden",
        "mysql://dq:hidden@{}",
    ],
)
def test_a_password_reaches_no_message(postgres, file, dq, url):
    result = dq("check", file("t.csv", "a,b\n1,2\n"), "--store", url.format(postgres))
    assert result.exit_code == 2 and "store" in result.stderr
    assert "hidden" not in result.stderr + result.stdout


def test_git_never_sees_the_store(tmp_path, dq, shell):
    (tmp_path / "a.csv").write_text("name\nAda\nAda\n")
    shell("git", "init", "-q")
    dq("check", "a.csv")
    assert (tmp_path / ".dq/results.sqlite").exists()
    assert shell("git", "status", "--short").stdout == "?? a.csv\n"


def test_a_store_works_on_sqlite_before_3_35(monkeypatch):
    class Old(sqlite3.Connection):
        def execute(self, statement, *values):
            if "RETURNING" in statement:
                raise sqlite3.OperationalError('near "RETURNING": syntax error')
            return super().execute(statement, *values)

    monkeypatch.setattr(sqlite3, "connect", partial(sqlite3.connect, factory=Old))
    store = Store("s.sqlite")
    assert [store.record(table(name)) for name in "ab"] == [1, 2]
    assert store.report(2).results == table("b").results


def test_a_number_past_64_bits_is_refused(address):
    with pytest.raises(DqError):
        Store(address).runs(limit=2**63)


def test_a_failure_with_a_long_name_is_noted_for_the_webhook(address, monkeypatch):
    told = []
    monkeypatch.setenv("DQ_WEBHOOK", "http://127.0.0.1/")
    monkeypatch.setattr("dqmill.store.webhook.Webhook._send", lambda _, news: not told.append(news))
    name = random.Random(0).randbytes(4000).hex()
    for _ in range(2):
        Store(address).record(table(name))
    assert [news["failures"][0]["new"] for news in told] == [True, False]
