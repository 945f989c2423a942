"""A PostgreSQL URL, whose password never leaves this module."""

import os
import re
from typing import Any
from urllib.parse import unquote

from dqmill.core import HIDDEN, DqError, without_secrets

_CONNECT_SECONDS = 10
_POSTGRES = re.compile(
    r"postgres(?:ql)?(?:\+\w+)?://(?:(?P<user>.*)@)?(?P<place>[^?]*)(?P<query>.*)",
    re.IGNORECASE | re.DOTALL,
)


def is_postgres(address: str) -> bool:
    return bool(_POSTGRES.fullmatch(address))


class PostgresUrl:
    """Connects by a URL, and keeps its password out of every message."""

    def __init__(self, address: str, of: str = "table") -> None:
        if not (url := _POSTGRES.fullmatch(address)) or re.search("[@/?]", url["user"] or ""):
            # The driver would take part of the password for the host, and send it to be looked up.
            raise DqError(
                f"In the password of the {of}'s URL, write @ as %40, / as %2F and ? as %3F."
            )
        self._user, self._place, self._query = url["user"] or "", url["place"], url["query"]
        self._is_garbled = ":" in self._place and not re.search(r":\d+(/|,|$)|\](/|$)", self._place)
        self.name = f"postgresql://{'' if self._is_garbled else self._place}"

    def connect(self, **options: Any) -> Any:
        import psycopg

        address = f"postgresql://{self._user and self._user + '@'}{self._place}{self._query}"
        if "connect_timeout=" not in self._query and "PGCONNECT_TIMEOUT" not in os.environ:
            options.setdefault("connect_timeout", _CONNECT_SECONDS)
        # A pooler such as PgBouncer may lose prepared statements.
        options.setdefault("prepare_threshold", None)
        return psycopg.connect(address, **options)

    def told(self, error: object) -> str:
        if self._is_garbled:
            return "its URL has a port that is not a number"
        problem = " ".join(str(error).split())
        secrets = [self._user.partition(":")[2], *re.findall("password=([^&]*)", self._query)]
        for secret in filter(None, secrets):
            problem = problem.replace(secret, HIDDEN).replace(unquote(secret), HIDDEN)
        return without_secrets(problem)
