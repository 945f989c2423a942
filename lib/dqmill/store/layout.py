"""The store's tables, and results as their rows: see `docs/reference/results-store.md`."""

import json
from functools import lru_cache
from typing import Any

from dqmill.core import VERSIONS, require_known
from dqmill.notes import printable
from dqmill.rules import Result, TableResult
from dqmill.store.database import Database

_KIND = "results store"
_LAYOUT = [
    "CREATE TABLE dq_store (format INTEGER NOT NULL)",
    f"INSERT INTO dq_store VALUES ({VERSIONS[_KIND]})",
    "CREATE TABLE dq_runs (id {serial}, finished TEXT NOT NULL, command TEXT NOT NULL,"
    " exit_code INTEGER NOT NULL)",
    "CREATE TABLE dq_tables (id {serial}, run_id BIGINT NOT NULL REFERENCES dq_runs,"
    " source TEXT NOT NULL, file TEXT, asset TEXT, rules TEXT NOT NULL, row_count BIGINT NOT NULL,"
    " header TEXT NOT NULL, notes TEXT NOT NULL, allow_empty INTEGER NOT NULL, fingerprint TEXT,"
    " reused_from BIGINT REFERENCES dq_tables)",
    "CREATE INDEX dq_tables_by_run ON dq_tables (run_id)",
    "CREATE INDEX dq_tables_by_fingerprint ON dq_tables (fingerprint)",
    "CREATE TABLE dq_results (table_id BIGINT NOT NULL REFERENCES dq_tables,"
    " number INTEGER NOT NULL, rule TEXT NOT NULL, column_name TEXT, status TEXT NOT NULL,"
    " checked BIGINT NOT NULL, expected TEXT NOT NULL, advice TEXT, failed BIGINT NOT NULL,"
    " sample TEXT, found TEXT, details TEXT, PRIMARY KEY (table_id, number))",
    "CREATE TABLE dq_silences (id {serial}, target TEXT NOT NULL, rule TEXT, column_name TEXT,"
    " ends TEXT NOT NULL, reason TEXT, created TEXT NOT NULL)",
    "CREATE TABLE dq_alerts (failure TEXT NOT NULL, {by_failure})",
]
TABLE_COLUMNS = "source, file, asset, rules, row_count, header, notes, allow_empty, fingerprint"
FIRST_WITH = "FROM dq_tables WHERE fingerprint = ? AND reused_from IS NULL ORDER BY id DESC LIMIT 1"
# The last run of each command, those whose results another run reuses, and the newest builds
# and batches.
_NEEDED_RUNS = (
    "SELECT MAX(id) FROM dq_runs GROUP BY command"
    " UNION SELECT run_id FROM dq_tables WHERE id IN (SELECT reused_from FROM dq_tables)"
    " UNION SELECT MAX(run_id) FROM dq_tables"
    " WHERE SUBSTR(asset, 1, 10) IN ('builds of ', 'batches of') GROUP BY asset, rules"
)
_DROP_RUN = (
    "DELETE FROM dq_results WHERE table_id IN (SELECT id FROM dq_tables WHERE run_id = ?)",
    "DELETE FROM dq_tables WHERE run_id = ?",
    "DELETE FROM dq_runs WHERE id = ?",
)


def is_laid_out(database: Database) -> bool:
    """False for a store that was never written. One of a later format is refused."""
    if found := database.has_table("dq_store"):
        require_known(_KIND, database.all("SELECT MAX(format) FROM dq_store")[0][0], database.name)
    return found


def lay_out(database: Database) -> None:
    by_failure = database.long_key.format("failure")
    for statement in _LAYOUT:
        database.run(statement.format(serial=database.serial, by_failure=by_failure))


def drop_runs(database: Database, before: str) -> int:
    select = f"SELECT id FROM dq_runs WHERE finished < ? AND id NOT IN ({_NEEDED_RUNS})"
    count = 0
    # A run that is dropped may be the last to have needed another.
    while runs := database.all(select, before):
        for statement in _DROP_RUN:
            database.run_many(statement, runs)
        count += len(runs)
    return count


@lru_cache(maxsize=4096)
def storable(text: str | None) -> str | None:
    """PostgreSQL refuses a NUL, and both refuse a file name that is not Unicode."""
    return text and printable(text)


def table_row(table: TableResult) -> tuple[Any, ...]:
    names = map(storable, (table.source, table.file, table.asset, table.rules))
    lists = map(json.dumps, (table.header, table.notes))
    return (*names, table.rows, *lists, int(table.allow_empty), table.fingerprint)


def result_row(table_id: int, number: int, result: Result) -> tuple[Any, ...]:
    return (
        table_id,
        number,
        storable(result.rule),
        storable(result.column),
        result.status,
        result.checked,
        storable(result.expected),
        None if result.status == "pass" else storable(result.advice),
        result.failed,
        json.dumps(result.rows) if result.rows else None,
        storable(result.found),
        None if result.details is None else json.dumps(result.details),
    )


def load_table(
    database: Database, table_id: int, reused_from: int | None, *row: Any
) -> TableResult:
    source, file, asset, rules, rows, header, notes, allow_empty, fingerprint = row
    select = "SELECT * FROM dq_results WHERE table_id = ? ORDER BY number"
    results = [
        load_result(source, *row[2:]) for row in database.all(select, reused_from or table_id)
    ]
    table = TableResult(source, file, rows, json.loads(header), results, json.loads(notes), rules)
    table.asset, table.allow_empty, table.fingerprint = asset, bool(allow_empty), fingerprint
    table.reused = reused_from is not None
    return table


def load_result(source: str, *row: Any) -> Result:
    rule, column, status, checked, expected, advice, failed, sample, found, details = row
    result = Result(source, rule, column, status, checked, expected, advice or "", failed)
    result.rows, result.found = json.loads(sample or "[]"), found
    result.details = json.loads(details) if details else None
    return result
