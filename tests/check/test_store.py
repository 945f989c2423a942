import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import pytest
from dqmill import DqError
from dqmill.check import Silence, Store, Suite, check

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
    Store("s.sqlite").runs()
    with sqlite3.connect("s.sqlite") as connection:
        connection.execute("UPDATE dq_store SET format = 2")
    connection.close()
    with pytest.raises(DqError, match="has format 2"):
        Store("s.sqlite").runs()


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
