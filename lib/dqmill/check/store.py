"""The record of every run, in SQLite or PostgreSQL. `docs/results-store.md` gives its layout."""

import json
import os
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from dqmill.check.database import Database, transaction
from dqmill.check.results import Report, Result, TableResult
from dqmill.errors import DqError
from dqmill.notes import printable
from dqmill.project import Project

FORMAT = 1
STORE_VARIABLE = "DQ_RESULTS_STORE"
_LAYOUT = [
    "CREATE TABLE dq_store (format INTEGER NOT NULL)",
    f"INSERT INTO dq_store VALUES ({FORMAT})",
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
]
_TABLE = "source, file, asset, rules, row_count, header, notes, allow_empty, fingerprint"
_FIRST_WITH = (
    "FROM dq_tables WHERE fingerprint = ? AND reused_from IS NULL ORDER BY id DESC LIMIT 1"
)


class Store:
    """`address` is a file or a `postgresql://` URL. The default is the project's own store."""

    def __init__(
        self, address: str | os.PathLike[str] | None = None, project: Project | None = None
    ) -> None:
        self._address = os.fspath(address) if address else _address_of(project or Project.find())

    def record(self, report: Report, command: str = "python") -> int:
        """Add a run, whole or not at all, and return its id."""
        with transaction(self._address) as database:
            _prepare(database)
            now = datetime.now(UTC).isoformat(timespec="seconds")
            values = (now, command, report.exit_code)
            run = database.insert("dq_runs (finished, command, exit_code)", values)
            rows = []
            for table in report.tables:
                first = table.reused and database.all(f"SELECT id {_FIRST_WITH}", table.fingerprint)
                row = (run, *_table_row(table), first[0][0] if first else None)
                table_id = database.insert(f"dq_tables (run_id, {_TABLE}, reused_from)", row)
                if not first:
                    rows += [_result_row(table_id, *pair) for pair in enumerate(table.results)]
            database.insert_many("dq_results", rows)
            return run

    def runs(self) -> list[dict[str, Any]]:
        """Every run, the newest first."""
        keys = ("id", "finished", "command", "exit_code")
        with transaction(self._address) as database:
            _prepare(database)
            rows = database.all(f"SELECT {', '.join(keys)} FROM dq_runs ORDER BY id DESC")
        return [dict(zip(keys, row, strict=True)) for row in rows]

    def report(self, run: int) -> Report:
        with transaction(self._address) as database:
            _prepare(database)
            if not database.all("SELECT id FROM dq_runs WHERE id = ?", run):
                raise DqError(f"The store has no run {run}.")
            select = f"SELECT id, reused_from, {_TABLE} FROM dq_tables WHERE run_id = ? ORDER BY id"
            return Report([_table(database, *row) for row in database.all(select, run)])

    def recall(self, fingerprints: Iterable[str]) -> dict[str, TableResult]:
        """The stored results that still hold, for those of these tables that have any."""
        with transaction(self._address) as database:
            _prepare(database)
            select = f"SELECT id, id, {_TABLE} {_FIRST_WITH}"
            found = ((key, database.all(select, key)) for key in fingerprints)
            return {key: _table(database, *rows[0]) for key, rows in found if rows}


def _address_of(project: Project) -> str:
    given = os.environ.get(STORE_VARIABLE) or project.setting("results_store")
    if given is None:
        return str(project.state_dir / "results.sqlite")
    if not isinstance(given, str):
        raise DqError('"results_store" must be a file name or a URL.', file=project.config_file)
    return given if ":/" in given or "=" in given else str(project.root / given)


def _prepare(database: Database) -> None:
    if not database.has_table("dq_store"):
        for statement in _LAYOUT:
            database.run(statement.format(serial=database.serial))
    found = database.all("SELECT MAX(format) FROM dq_store")[0][0]
    if found != FORMAT:
        problem = f"This results store has format {found}; this dqmill knows format {FORMAT}."
        raise DqError(problem, file=database.name, advice="Upgrade dqmill, or name another store.")


@lru_cache(maxsize=4096)
def _storable(text: str | None) -> str | None:
    """PostgreSQL refuses a NUL, and both refuse a file name that is not Unicode."""
    return text and printable(text)


def _table_row(table: TableResult) -> tuple[Any, ...]:
    names = map(_storable, (table.source, table.file, table.asset, table.rules))
    lists = map(json.dumps, (table.header, table.notes))
    return (*names, table.rows, *lists, int(table.allow_empty), table.fingerprint)


def _result_row(table_id: int, number: int, result: Result) -> tuple[Any, ...]:
    return (
        table_id,
        number,
        _storable(result.rule),
        _storable(result.column),
        result.status,
        result.checked,
        _storable(result.expected),
        None if result.status == "pass" else result.advice,
        result.failed,
        json.dumps(result.rows) if result.rows else None,
        _storable(result.found),
        None if result.details is None else json.dumps(result.details),
    )


def _table(database: Database, table_id: int, reused_from: int | None, *row: Any) -> TableResult:
    source, file, asset, rules, rows, header, notes, allow_empty, fingerprint = row
    select = "SELECT * FROM dq_results WHERE table_id = ? ORDER BY number"
    results = [_result(source, *row[2:]) for row in database.all(select, reused_from or table_id)]
    table = TableResult(source, file, rows, json.loads(header), results, json.loads(notes), rules)
    table.asset, table.allow_empty, table.fingerprint = asset, bool(allow_empty), fingerprint
    table.reused = reused_from is not None
    return table


def _result(source: str, *row: Any) -> Result:
    rule, column, status, checked, expected, advice, failed, sample, found, details = row
    result = Result(source, rule, column, status, checked, expected, advice or "", failed)
    result.rows, result.found = json.loads(sample or "[]"), found
    result.details = json.loads(details) if details else None
    return result
