"""Queries only read, costs are capped, and no password is shown."""

import json
import sys

import pytest
from dqmill.check import History, Report, Store, check
from dqmill.check.engines import Remote, Unreachable
from dqmill.databases import Refused

from warehouses import dirty, servers

FILLED = dirty.suite([("column_values_to_not_be_null", "a", {})])


def on(name):
    return lambda test: pytest.mark.slow(pytest.mark.xdist_group(name)(test))


@pytest.mark.parametrize(
    ("url", "name"),
    [
        (
            "postgresql://me:secret@127.0.0.1:5432/db?table=t&password=secret",
            "postgresql://127.0.0.1:5432/db?table=t",
        ),
        ("postgresql://me:se?cr@et@127.0.0.1/db?table=t", "postgresql://?table=t"),
        ("postgresql://127.0.0.1/db?password=se@cret&table=t", "postgresql://?table=t"),
        ("bigquery://p/d/t?max_bytes=1GB", "bigquery://p/d/t"),
    ],
)
def test_a_name_holds_no_password(url, name):
    assert Remote(url).name == name


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark.sql", None)
    [result] = check("spark:///t").results
    assert result.status == "error"
    assert 'pip install ".[spark]"' in result.found


@on("postgres")
def test_postgres_is_only_read(postgres):
    url = postgres.load("guarded", {"a": "text"}, [("x",)])
    with postgres.connect() as connection:
        connection.execute("CREATE SEQUENCE counter")
    query = {"unexpected_rows_query": "SELECT * FROM {batch} WHERE nextval('counter') < 0"}
    suite = {
        "expectations": [
            {"type": "unexpected_rows_expectation", "kwargs": query},
            *FILLED["expectations"],
        ]
    }
    writing, reading = check(url, suite=suite).results
    assert (writing.status, reading.status) == ("error", "pass")
    assert "read-only" in writing.found


@on("postgres")
def test_a_password_comes_from_the_environment_and_is_never_shown(
    postgres, dq, monkeypatch, tmp_path
):
    url = postgres.load("private", {"a": "text"}, [("x",)])
    for given, status in ((url, 0), (url.replace("@", "-wrong@"), 2)):
        result = dq("check", given, "--json", "--store", "runs.sqlite")
        assert result.exit_code == status
        assert servers.PASSWORD not in result.output + (tmp_path / "runs.sqlite").read_text(
            "latin-1"
        )
    assert json.loads(result.stdout)["results"][0]["rule"] == "connection-error"
    monkeypatch.setenv("PGPASSWORD", servers.PASSWORD)
    assert check(url.replace(f":{servers.PASSWORD}", "")).success


@pytest.fixture
def sent(bigquery, monkeypatch):
    """The queries that reach the emulator. It prices each at nothing, so here each costs 600 MB."""
    from google.cloud.bigquery import Client, QueryJob

    queries, send = [], Client.query

    def recorded(client, query, config, **options):
        queries.append((query, config))
        return send(client, query, config, **options)

    monkeypatch.setattr(Client, "query", recorded)
    for figure in ("total_bytes_processed", "total_bytes_billed"):
        monkeypatch.setattr(QueryJob, figure, 600_000_000)
    return queries


@on("bigquery")
def test_the_cap_on_bytes_holds_for_a_whole_check(bigquery, sent):
    url = bigquery.load("costly", {"a": "text", "b": "text"}, [(None, "x")])
    [result] = check(f"{url}&max_bytes=1GB", suite=FILLED).results
    assert result.status == "error"
    assert "above its cap of 1,000,000,000" in result.found
    assert [(bool(c.dry_run), c.maximum_bytes_billed) for _, c in sent] == [
        (True, None),
        (False, 10**9),
        (True, None),
    ]
    [result] = check(f"{url}&maxbytes=1GB").results
    assert 'no setting "maxbytes"' in result.found


@on("bigquery")
def test_the_date_column_is_filtered_bare(bigquery, sent):
    url = bigquery.load("parted", {"day": "date", "kind": "text"}, [("2020-01-09", "a")])
    History(url, date_column="day", on="2020-01-09", start="2020-01-01").run()
    assert len(sent) == 4
    assert all("`day` >= '2020-01-01' AND `day` < '2020-01-10'" in query for query, _ in sent)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reason", "passes"),
    [("bytesBilledLimitExceeded", False), ("quotaExceeded", False), ("backendError", True), ("rateLimitExceeded", True)],
)  # fmt: skip
def test_a_failed_job_is_told_from_a_lost_connection(reason, passes):
    """The emulator fails no job, so these are made as the client makes them."""
    jobs = pytest.importorskip("google.cloud.bigquery.job.base")
    from dqmill.databases.bigquery import _explained

    with pytest.raises(Unreachable if passes else Refused, match="why"), _explained("t"):
        raise jobs._error_result_to_exception({"reason": reason, "message": "why"})


@on("postgres")
def test_a_history_of_more_metrics_than_postgres_has_outputs(postgres):
    columns = {"day": "date"} | {f"n{i}": "number" for i in range(220)}
    days = [*(f"2024-01-0{day}" for day in range(1, 6)), "infinity"]
    url = postgres.load("wide", columns, [(day, *range(220)) for day in days])
    report = History(url, date_column="day", on="latest").run()
    assert report.success and len(report.results) == 1 + 220 * 8


@on("postgres")
def test_a_store_can_be_read_by_a_role_that_cannot_write(postgres):
    run = Store(postgres.address).record(Report([]))
    reader = Store(f"{postgres.address}?options=-cdefault_transaction_read_only%3Don")
    assert reader.runs()[0]["id"] == run
    with pytest.raises(Unreachable):
        Store(postgres.address.replace(f":{postgres.port}/", f":{servers.free_port()}/")).runs()
