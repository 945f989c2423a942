"""Telling a URL of failures and recoveries. No cell value leaves unless the config asks for it."""

import html
import json
import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Annotated, Any

from dqmill.core import Between
from dqmill.fetch import Client, FetchError, Limits
from dqmill.notes import counted, say
from dqmill.project import Project
from dqmill.rules import PYTHON_PREFIX, Report, Result, TableResult
from dqmill.store.database import Database

MAX_EVENTS = 200
# Discord takes 2,000 characters.
_CHAT_EVENTS, _CHAT_WIDTH = 10, 170
_PLACE = ("source", "asset", "check", "rule", "column")
# For each table and its rules, the rules and columns whose failure the webhook knows of.
Known = defaultdict[tuple[Any, ...], set[tuple[str, str | None]]]


@dataclass(frozen=True)
class _Settings:
    url: str = ""
    timeout: Annotated[float, Between(0, 3600, above=True)] = 10
    values: bool = False


class Webhook:
    def __init__(self, project: Project, url: str | None) -> None:
        node = project.setting_node("webhook")
        is_bare_url = not node.value or isinstance(node.of(str, dict), str)
        settings = _Settings(node.value or "") if is_bare_url else node.read(_Settings)
        self._url = (url or settings.url).strip()
        self._timeout, self._values = settings.timeout, settings.values
        if self._url and not self._url.startswith(("http://", "https://")):
            raise node.error("The webhook's URL must start with http:// or https://.")

    def tell(
        self, report: Report, run: int, opened: Callable[[], AbstractContextManager[Database]]
    ) -> None:
        """The store notes only what was delivered, so a recovery that was lost is told again."""
        with opened() as database:
            before = {failure for (failure,) in database.all("SELECT failure FROM dq_alerts")}
        known: Known = defaultdict(set)
        for *table_key, rule, column in map(json.loads, before):
            known[tuple(table_key)].add((rule, column))
        # A history check gives a table for each period, and one that passes mends no other.
        unsettled: Known = defaultdict(set)
        for table in report.tables:
            unsettled[table.source, table.asset, table.rules] |= _unsettled(table)
        failures, recoveries = [], []
        for table in report.tables:
            key = table.source, table.asset, table.rules
            failures += [self._failure(key, result, known[key]) for result in table.problems]
            recovered = sorted(_recovered(table, known[key]) - unsettled[key], key=str)
            recoveries += [self._place(*key, *one) for one in recovered]
            known[key] -= set(recovered)
            known[key] |= {(result.rule, result.column) for result in table.problems}
        news = _for_chat(failures, recoveries) | {"run": run, "success": report.success}
        news |= {"failures": failures[:MAX_EVENTS], "recoveries": recoveries[:MAX_EVENTS]}
        if not (self._url and (failures or recoveries) and self._send(news)):
            return
        after = {json.dumps([*key, *one]) for key, rules in known.items() for one in rules}
        with opened() as database:
            for failure in before ^ after:
                database.run("DELETE FROM dq_alerts WHERE failure = ?", failure)
            database.insert_many("dq_alerts", [(failure,) for failure in after - before])

    def _place(self, source: str, asset: str | None, check: str, *rest: Any) -> dict[str, Any]:
        if check.startswith(PYTHON_PREFIX) and not self._values:
            # A group's check is named after its member, which can be a cell's value.
            source = re.sub("(::[^-]*)-.*", r"\1", source, flags=re.DOTALL)
        return dict(zip(_PLACE, (source, asset, check, *rest), strict=True))

    def _failure(self, key: tuple[Any, ...], result: Result, known: set[Any]) -> dict[str, Any]:
        event = self._place(*key, result.rule, result.column)
        event |= {"status": result.status, "checked": result.checked, "failed": result.failed}
        event["new"] = (result.rule, result.column) not in known
        if self._values:
            event |= {"found": result.found, "rows": result.rows, "result": result.details}
        return event

    def _send(self, news: dict[str, Any]) -> bool:
        """A webhook that fails changes no verdict. Its URL is a secret, and is never shown."""
        try:
            Client(Limits(timeout=self._timeout)).post_json(self._url, news)
        except FetchError as error:
            say(f"The webhook was not told of this run: {error.problem}.")
            return False
        return True


def _for_chat(failures: list[dict[str, Any]], recoveries: list[dict[str, Any]]) -> dict[str, Any]:
    """Slack shows `text`, and Discord `content`. In neither may a name mention anyone."""
    told = counted(len(failures), "failure"), counted(len(recoveries), "recovery", "recoveries")
    events = [("Failed", one) for one in failures] + [("Recovered", one) for one in recoveries]
    lines = [f"dqmill: {told[0]}, {told[1]}."]
    for word, event in events[:_CHAT_EVENTS]:
        column = f", column {event['column']}" if event["column"] else ""
        name = f"{event['source']}: {event['rule']}{column}"
        lines.append(f"{word}: `{' '.join(name.replace('`', ' ').split())[:_CHAT_WIDTH]}`")
    if len(events) > _CHAT_EVENTS:
        lines.append(f"and {len(events) - _CHAT_EVENTS:,} more")
    content = "\n".join(lines)
    text = html.escape(content, quote=False)
    return {"text": text, "content": content, "allowed_mentions": {"parse": []}}


def _unsettled(table: TableResult) -> set[tuple[str, str | None]]:
    silenced = [result for result in table.results if result.status == "silenced"]
    return {(result.rule, result.column) for result in table.problems + silenced}


def _recovered(table: TableResult, known: set[tuple[str, str | None]]) -> set[Any]:
    present = {(result.rule, result.column) for result in table.results}
    # A sound file has no result for a fault such as being unreadable. A Python rule that has none
    # was only left out of this run.
    absent = set() if _unsettled(table) else known - present
    if table.kind == "python":
        absent &= {("setup", None), ("teardown", None)}
    return known & present | absent
