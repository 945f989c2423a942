"""The record of every run, and the silences, in SQLite or PostgreSQL."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from dqmill.core import DqError, write_whole
from dqmill.databases import Remote, is_remote
from dqmill.notes import say
from dqmill.project import Project
from dqmill.rules import Report, Result, TableResult
from dqmill.store.database import IN_MEMORY, Database, transaction
from dqmill.store.layout import (
    FIRST_WITH,
    TABLE_COLUMNS,
    drop_runs,
    is_laid_out,
    lay_out,
    load_table,
    result_row,
    storable,
    table_row,
)
from dqmill.store.silences import Silence, apply_silences, moment_from

STORE_VARIABLE = "DQ_RESULTS_STORE"
WEBHOOK_VARIABLE = "DQ_WEBHOOK"
_ALL = 2**62
_RESULTS = (
    "FROM dq_runs JOIN dq_tables ON run_id = dq_runs.id"
    " JOIN dq_results ON table_id = COALESCE(reused_from, dq_tables.id)"
)
_EXECUTION = {
    "run": "run_id",
    "check": "rules",
    "column": "column_name",
    **{key: key for key in ("finished", "source", "rule", "status", "failed", "found", "details")},
}
_SILENCED = ("target", "rule", "column_name")


class Store:
    """`address` is a file or a `postgresql://` URL. The default is the project's own store."""

    def __init__(
        self, address: str | os.PathLike[str] | None = None, project: Project | None = None
    ) -> None:
        self._project = project or Project.find()
        self._address = os.fspath(address) if address else _address_of(self._project)
        # It changes with the silences, which tells `make` to ask for a new verdict.
        self.silence_marker = self._project.state_dir / "silenced"
        self.is_shared = not self._address.startswith(str(self._project.state_dir))

    def record(self, report: Report, command: str = "python") -> int:
        """Silence what is to be silent, add the run whole or not at all, and tell the webhook."""
        with self._writing() as database:
            apply_silences(_silences(database), report)
            values = (_text(), storable(command), report.exit_code)
            run = database.insert("dq_runs (finished, command, exit_code)", values)
            rows = []
            for table in report.tables:
                first = table.reused and database.all(f"SELECT id {FIRST_WITH}", table.fingerprint)
                row = (run, *table_row(table), first[0][0] if first else None)
                table_id = database.insert(f"dq_tables (run_id, {TABLE_COLUMNS}, reused_from)", row)
                if not first:
                    rows += [result_row(table_id, *pair) for pair in enumerate(table.results)]
            database.insert_many("dq_results", rows)
        if os.environ.get(WEBHOOK_VARIABLE) or self._project.config.get("webhook"):
            from dqmill.store.webhook import Webhook

            webhook = Webhook(self._project, os.environ.get(WEBHOOK_VARIABLE))
            webhook.tell(report, run, self._writing)
        return run

    def record_if_writable(self, report: Report, command: str) -> None:
        """Checking a file in a read-only folder that is no project needs no store."""
        project = self._project
        if self.is_shared or project.config_file.exists() or os.access(project.root, os.W_OK):
            self.record(report, command)
        else:
            say("This folder is read-only, so the run was not recorded. --store names a store.")

    def runs(self, since: datetime | None = None, limit: int = _ALL) -> list[dict[str, Any]]:
        """Runs, the newest first."""
        keys, (where, values) = ("id", "finished", "command", "exit_code"), _where(since)
        select = f"SELECT {', '.join(keys)} FROM dq_runs {where} ORDER BY id DESC LIMIT ?"
        with self._reading() as database:
            rows = database.all(select, *values, limit)
        return [dict(zip(keys, row, strict=True)) for row in rows]

    def executions(
        self, since: datetime | None = None, limit: int = _ALL, **wanted: object
    ) -> list[dict[str, Any]]:
        """Single results, the newest run first: of one run, source, check, rule, column, status."""
        where, values = _where(since, **wanted)
        order = "ORDER BY run_id DESC, dq_tables.id, number LIMIT ?"
        select = f"SELECT {', '.join(_EXECUTION.values())} {_RESULTS} {where} {order}"
        with self._reading() as database:
            found = database.all(select, *values, limit)
            rows = [dict(zip(_EXECUTION, row, strict=True)) for row in found]
            return [row | {"details": json.loads(row["details"] or "null")} for row in rows]

    def counts(self, since: datetime | None = None, **wanted: object) -> dict[str, int]:
        """How many of the executions have each status."""
        where, values = _where(since, **wanted)
        select = f"SELECT status, COUNT(*) {_RESULTS} {where} GROUP BY status ORDER BY status"
        with self._reading() as database:
            return dict(database.all(select, *values))

    def report(self, run: int) -> Report:
        with self._reading() as database:
            if not database.all("SELECT id FROM dq_runs WHERE id = ?", run):
                raise DqError(f"The store has no run {run}.")
            select = f"SELECT id, reused_from, {TABLE_COLUMNS} FROM dq_tables WHERE run_id = ?"
            rows = database.all(f"{select} ORDER BY id", run)
            return Report([load_table(database, *row) for row in rows])

    def recall(self, fingerprints: Iterable[str]) -> dict[str, TableResult]:
        """The stored results that still hold, for those of these tables that have any."""
        with self._reading() as database:
            select = f"SELECT id, id, {TABLE_COLUMNS} {FIRST_WITH}"
            found = ((key, database.all(select, key)) for key in fingerprints)
            return {key: load_table(database, *rows[0]) for key, rows in found if rows}

    def last_measured(self, file: str, rules: str) -> list[Result]:
        """The newest results of a history of builds or batches, which carry those before them."""
        select = f"SELECT id, reused_from, {TABLE_COLUMNS} FROM dq_tables WHERE asset = ?"
        with self._reading() as database:
            order = "ORDER BY id DESC LIMIT 1"
            rows = database.all(f"{select} AND rules = ? {order}", *map(storable, (file, rules)))
            return load_table(database, *rows[0]).results if rows else []

    def silences(self) -> list[Silence]:
        """Those that are active."""
        with self._reading() as database:
            return _silences(database)

    def silence(self, silence: Silence) -> None:
        """It replaces any other of the same target, rule and column."""
        if any(name is not None and not name.strip() for name in silence[:3]):
            raise DqError("A silence's target, rule or column is blank.", advice='"*" means all.')
        names = [_stored_name(silence.target), *map(storable, silence[1:3])]
        row = (*names, _text(silence.until), storable(silence.reason), _text())
        with self._writing() as database:
            _end_silences(database, dict(zip(_SILENCED, names, strict=True)))
            database.insert("dq_silences (target, rule, column_name, ends, reason, created)", row)
        write_whole(self.silence_marker, datetime.now(UTC).isoformat())

    def lift(self, target: str, rule: str | None = None, column: str | None = None) -> int:
        """End a target's silences, or only those of a rule or column. Returns their number."""
        named = zip(
            _SILENCED, (_stored_name(target), storable(rule), storable(column)), strict=True
        )
        with self._writing() as database:
            return _end_silences(database, {key: name for key, name in named if name is not None})

    def prune(self, before: datetime) -> int:
        """Drop the runs before a time, but none that is still needed. Returns their number."""
        with self._writing() as database:
            return drop_runs(database, _text(before))

    @contextmanager
    def _writing(self) -> Iterator[Database]:
        if not self.is_shared:
            self._project.hide_state_from_git()
        with transaction(self._address, writes=True) as database:
            if not is_laid_out(database):
                lay_out(database)
            yield database

    @contextmanager
    def _reading(self) -> Iterator[Database]:
        """It takes no lock, and needs no right to write."""
        with transaction(self._address, writes=False) as database:
            if is_laid_out(database):
                yield database
                return
        with transaction(IN_MEMORY, writes=False) as empty:
            lay_out(empty)
            yield empty


def _address_of(project: Project) -> str:
    given = os.environ.get(STORE_VARIABLE) or project.setting_node("results_store").get(str)
    if given is None:
        return str(project.state_dir / "results.sqlite")
    return given if ":/" in given or "=" in given else str(project.root / given)


def _silences(database: Database) -> list[Silence]:
    select = "SELECT target, rule, column_name, ends, reason FROM dq_silences WHERE ends > ?"
    rows = database.all(f"{select} ORDER BY ends", _text())
    return [Silence(t, rule, column, moment_from(ends), why) for t, rule, column, ends, why in rows]


def _end_silences(database: Database, named: dict[str, str | None]) -> int:
    tests = "".join(f" AND COALESCE({key}, '') = ?" for key in named)
    update = f"UPDATE dq_silences SET ends = ? WHERE ends > ?{tests}"
    return database.run(update, _text(), _text(), *(name or "" for name in named.values())).rowcount


def _stored_name(name: Any) -> Any:
    """A table's URL goes by the name that its results have, which holds no password."""
    if not isinstance(name, str):
        return name
    return storable(Remote.of(name).name if is_remote(name) else name)


def _where(since: datetime | None, **wanted: object) -> tuple[str, list[object]]:
    for key in wanted.keys() - _EXECUTION.keys():
        raise DqError(f'Executions have no "{key}".', advice=f"They have {', '.join(_EXECUTION)}.")
    given = {key: _stored_name(value) for key, value in wanted.items() if value is not None}
    tests = {f"{_EXECUTION[key]} = ?": value for key, value in given.items()}
    tests["finished >= ?"] = _text(since) if since else ""
    return f"WHERE {' AND '.join(tests)}", list(tests.values())


def _text(moment: datetime | None = None) -> str:
    return (moment or datetime.now(UTC)).astimezone(UTC).isoformat(timespec="seconds")
