"""The address of a table that is checked where it lies: in PostgreSQL, BigQuery or Spark.

This module loads the standard library only, so that checking a file pays nothing for it.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from dqmill.core import DqError, without_secrets

# The rule of the result that a table gets when its engine is out of reach.
CONNECTION_ERROR = "connection-error"
_SCHEME = re.compile(r"(postgres|bigquery|spark)(?:ql)?(?:\+\w+)?://", re.IGNORECASE)
_WITH_PASSWORD = re.compile(r"[\w:+]+://(?:[^/]*:.*@|.*(?:password|pwd)=)", re.IGNORECASE)


class Unreachable(DqError):
    """The engine did not answer, or the connection broke. Trying again may help."""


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


def is_remote(source: object) -> bool:
    if isinstance(source, str):
        # Taken for a file's name, another engine's URL would be shown with its password.
        return bool(_SCHEME.match(source) or _WITH_PASSWORD.match(source))
    return isinstance(source, Remote) or type(source).__module__.startswith("pyspark.sql.")
