"""The address of a table in PostgreSQL, BigQuery or Spark.

This module loads the standard library only, so that reading a file pays nothing for it.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, unquote

from dqmill.core import DqError, without_secrets

_SCHEME = re.compile(r"(postgres|bigquery|spark)(?:ql)?(?:\+\w+)?://", re.IGNORECASE)
_WITH_PASSWORD = re.compile(r"[\w:+]+://(?:[^/]*:.*@|.*(?:password|pwd)=)", re.IGNORECASE)


class Unreachable(DqError):
    """The engine did not answer, or the connection broke. Trying again may help."""


class Refused(DqError):
    """No further query of this check may run, whichever rule it is for."""


@dataclass(frozen=True, eq=False)
class Remote:
    """A table's URL, with what a URL should not hold.

    `options` go to `psycopg.connect` or `bigquery.Client`. Spark's are `session` and `frame`.
    """

    url: str = field(repr=False)
    options: Mapping[str, Any] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, source: object) -> Remote:
        if isinstance(source, Remote):
            return source
        return cls(source) if isinstance(source, str) else cls("spark://", {"frame": source})

    @property
    def engine(self) -> str:
        if not (scheme := _SCHEME.match(self.url)):
            raise DqError("A table's URL starts with postgresql://, bigquery:// or spark://.")
        return scheme[1].lower()

    @property
    def name(self) -> str:
        """The URL without its user, password and settings."""
        place = re.split(r"[?#]", self.url.partition("://")[2].rpartition("@")[2])[0]
        if "frame" in self.options:
            return "Spark frame"
        if "@" in self.url.partition("?")[2] or not re.fullmatch(r"([^:]|:\d+\b|\[.*\])*", place):
            # An unescaped password has hidden where the host begins.
            place = ""
        table = re.search(r"[?&]((?:table|path)=[^&]*)", self.url)
        setting = f"?{without_secrets(table[1])}" if table else ""
        return f"{self.url.partition('://')[0]}://{place.partition(';')[0]}{setting}"

    def settings(self, known: Collection[str]) -> dict[str, str]:
        """What follows the ?. A misspelt setting is refused: it could leave a limit unset."""
        pairs = (pair.partition("=") for pair in self.url.partition("?")[2].split("&") if pair)
        settings = {key: unquote(value) for key, _, value in pairs}
        for key in settings.keys() - known:
            advice = f"Its settings are {', '.join(known)}."
            raise DqError(f'The URL has no setting "{key}".', file=self.name, advice=advice)
        return settings

    def taking(self, setting: str) -> tuple[list[str], Remote]:
        """The values of one setting, and the address without it."""
        place, _, query = self.url.partition("?")
        pairs, start = [pair for pair in query.split("&") if pair], f"{setting}="
        values = [unquote(pair.removeprefix(start)) for pair in pairs if pair.startswith(start)]
        others = "&".join(pair for pair in pairs if not pair.startswith(start))
        return values, Remote(f"{place}?{others}" if others else place, self.options)


def with_query(url: str, query: str | None) -> str:
    return url if query is None else f"{url}{'&' if '?' in url else '?'}query={quote(query, '')}"


def is_database(source: object) -> bool:
    return isinstance(source, str) and bool(_SCHEME.match(source))


def is_remote(source: object) -> bool:
    if isinstance(source, str):
        # Taken for a file's name, another engine's URL would be shown with its password.
        return bool(_SCHEME.match(source) or _WITH_PASSWORD.match(source))
    return isinstance(source, Remote) or type(source).__module__.startswith("pyspark.sql.")
