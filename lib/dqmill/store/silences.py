"""A silence keeps failures of any kind of check from failing the run, until a time."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from fnmatch import fnmatchcase
from typing import NamedTuple

from dqmill.core import DqError
from dqmill.rules import Report, Result, TableResult

_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
# Not M, which may mean months.
_DURATION = r"([0-9]{1,5}(?:\.[0-9]+)?) ?(m|min|minutes?|h|hours?|d|days?|w|weeks?)"


class Silence(NamedTuple):
    """`target` names a check, suite, asset, table or file of rules. `*` matches any text."""

    target: str
    rule: str | None
    column: str | None
    until: datetime
    reason: str | None = None

    def covers(self, table: TableResult, result: Result) -> bool:
        return (
            (self.rule is None or _matches(result.rule, self.rule))
            and (self.column is None or _matches(result.column or "", self.column))
            and any(_matches(name, self.target) for name in _names(table))
        )

    def __str__(self) -> str:
        parts = [self.target, self.rule and f"rule {self.rule}"]
        parts.append(self.column and f"column {self.column}")
        reason = f": {self.reason}" if self.reason else ""
        return f"{', '.join(filter(None, parts))} until {self.until:%Y-%m-%d %H:%M} UTC{reason}"


def apply_silences(silences: Sequence[Silence], report: Report) -> None:
    for table in report.tables if silences else ():
        for result in [*table.problems, *(r for r in table.results if r.status == "warn")]:
            if ends := [silence.until for silence in silences if silence.covers(table, result)]:
                result.silence(max(ends))
                # The silence will end, so this must not be recalled as the table's verdict.
                table.fingerprint, table.reused = None, False


def moment_from(given: object) -> datetime:
    """An ISO date or time. Without an offset, it is in UTC."""
    try:
        moment = datetime.fromisoformat(str(given))
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        advice = "Write it like 2027-06-30, or 2027-06-30T14:00+02:00."
        raise DqError(f'"{given}" is not a date or a time.', advice=advice) from None


def duration_from(text: str) -> timedelta:
    if not (found := re.fullmatch(_DURATION, text.strip())):
        advice = "Give minutes, hours, days or weeks: 30m, 12h, 3d, 2w."
        raise DqError(f'"{text}" is not a length of time.', advice=advice)
    return timedelta(**{_UNITS[found[2][0]]: float(found[1])})


def _names(table: TableResult) -> list[str]:
    """A file goes by any end of its path, and a group's check also by the name of its class."""
    path = (table.file or table.source).split("/")
    names = [table.source, table.source.partition("::")[0], table.asset or ""]
    names += ["/".join(path[start:]) for start in range(len(path))]
    return [*names, *table.rules.split(", "), table.check_name]


def _matches(name: str, pattern: str) -> bool:
    # The star in count(*) is no wildcard.
    is_pattern = "*" in pattern.replace("(*)", "")
    return name == pattern or (is_pattern and fnmatchcase(name, pattern.replace("[", "[[]")))
