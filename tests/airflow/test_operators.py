"""DAGs run by real Airflow, in its own environment, with the dqmill of this checkout."""

import json
import os
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from warehouses import servers

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("airflow")]
TASKS = """
    SELECT t.task_id, t.state, t.try_number, x.value FROM task_instance t
    JOIN dag_run r ON r.dag_id = t.dag_id AND r.run_id = t.run_id
    LEFT JOIN xcom_v2 x ON x.task_instance_id = t.id AND x.key = 'return_value'
    WHERE t.dag_id = ? AND r.logical_date LIKE ? || '%'
"""


@pytest.fixture(scope="module")
def run_dag(tmp_path_factory):
    program = servers.environment("DQ_TEST_AIRFLOW") / "bin/airflow"
    home = tmp_path_factory.mktemp("airflow")
    (home / "dags").mkdir()
    (home / "dags/checks.py").write_text(Path(__file__).with_name("dags.py").read_text())
    variables = {
        "PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}",
        "HOME": str(home),
        "AIRFLOW_HOME": str(home),
        "PYTHONPATH": str(Path(__file__).parents[2] / "lib"),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "AIRFLOW__CORE__HOSTNAME_CALLABLE": "socket.gethostname",
        "AIRFLOW__USAGE_DATA_COLLECTION__ENABLED": "false",
        "SCARF_ANALYTICS": "false",
        "DO_NOT_TRACK": "1",
    }

    def airflow(*arguments, **more):
        done = subprocess.run(
            [program, *arguments], env=variables | more, capture_output=True, text=True, timeout=300
        )
        return done.stdout + done.stderr

    def run(dag, day, **connections):
        """Each task's state, tries and XCom, and the log."""
        log = airflow(
            "dags",
            "test",
            dag,
            day,
            **{f"AIRFLOW_CONN_{k.upper()}": v for k, v in connections.items()},
        )
        with closing(sqlite3.connect(home / "airflow.db")) as database:
            rows = database.execute(TASKS, (dag, day)).fetchall()
        assert rows, log
        return {
            task: (state, tries, value and json.loads(value)) for task, state, tries, value in rows
        }, log

    def stored():
        with closing(sqlite3.connect(home / "airflow.db")) as database:
            return "\n".join(database.iterdump())

    run.stored = stored
    airflow("db", "migrate")
    return run


def test_the_plugins_dag(run_dag):
    days = [f"2019-11-{day}" for day in range(20, 31)] + ["2019-12-15"]
    rows = [(f"{day} 0{hour}:00:00", 10) for day in days for hour in range(4)]
    rows.append(("2019-12-22 12:00:00", 10))
    with servers.bigquery_emulator() as bigquery:
        bigquery.load("trips", {"DateTime": "timestamp", "Column1": "integer"}, rows)
        extra = {
            "is_anonymous": True,
            "project": servers.PROJECT,
            "api_endpoint": bigquery.endpoint,
        }
        google = json.dumps({"conn_type": "google_cloud_platform", "extra": extra})
        for day, state, statuses in (
            ("2019-12-15", "success", ["pass", "pass"]),
            ("2019-12-22", "failed", ["fail", "pass"]),
        ):
            *outcome, report = run_dag("plugin", day, google=google)[0]["data_quality_check"]
            assert outcome == [state, 1]
            assert [result["status"] for result in report["results"]] == statuses


def test_a_metric_is_templated(run_dag):
    rows = [(f"2019-12-{day}", note) for day in range(10, 16) for note in ("2019-12-15", "x")]
    with servers.postgres_server() as postgres:
        postgres.load("daily", {"day": "date", "note": "text"}, rows)
        books = postgres.address.replace("postgresql:", "postgres:")
        state, _, report = run_dag("templated", "2019-12-15", books=books)[0]["today"]
    assert (state, report["results"][0]["result"]["value"]) == ("success", 1)


def test_failed_data_is_not_retried_and_a_lost_connection_is(run_dag):
    with servers.postgres_server() as postgres:
        postgres.load("payments_20191215", {"amount": "text"}, [("1",), ("5",)])
        books = postgres.address.replace("postgresql:", "postgres:")
        gone = books.replace(f":{postgres.port}/", f":{servers.free_port()}/")
        # Only the extra names the right port.
        books = f"{gone}?port={postgres.port}&cursor=dictcursor"
        tasks, log = run_dag("general", "2019-12-15", books=books, gone=gone)
    assert {task: found[:2] for task, found in tasks.items()} == {
        "good": ("success", 1),
        "bad": ("failed", 1),
        "quoting": ("failed", 1),
        "lost": ("up_for_retry", 1),
        "addressed": ("up_for_retry", 1),
    }
    assert tasks["good"][2]["success"]
    bad, quoting = (tasks[task][2]["results"][0] for task in ("bad", "quoting"))
    assert quoting["rows"][0]["value"] == "5"
    assert (bad["failed"], bad["rows"], bad["result"]["unexpected_count"]) == (1, [], 1)
    assert "partial_unexpected_list" in quoting["result"].keys() - bad["result"].keys()
    assert "postgresql://ann:***@" in run_dag.stored()
    assert "secret-pass" not in log + run_dag.stored()
    assert servers.PASSWORD not in log
