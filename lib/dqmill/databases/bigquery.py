"""BigQuery. Each query is first run dry, and all of them stay under a cap on bytes billed."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any
from urllib.parse import unquote

import requests
from dqmill.core import DqError
from dqmill.databases.address import Refused, Remote, Unreachable
from google.api_core import exceptions as api
from google.auth import exceptions as auth
from google.auth.credentials import AnonymousCredentials
from google.cloud import bigquery

MOST_BYTES = "100GB"
REQUEST_SECONDS = 300
# The client would go on trying a dead address for ten minutes.
RETRY = bigquery.DEFAULT_RETRY.with_timeout(20)
_UNITS = {"": 1, "KB": 10**3, "MB": 10**6, "GB": 10**9, "TB": 10**12}
_PASSING = (api.RetryError, auth.TransportError, requests.RequestException, ConnectionError)
_PASSING_REASONS = (
    *("backendError", "internalError", "badGateway", "rateLimitExceeded", "tableUnavailable"),
    *("jobBackendError", "jobInternalError", "jobRateLimitExceeded"),
)
# No smaller query would fare better.
_LASTING_REASONS = ("billingNotEnabled", "blocked", "quotaExceeded", "stopped")
_OVER_THE_CAP = "Check fewer columns or days, or raise max_bytes in the URL."


class BigQuery:
    def __init__(
        self, client: bigquery.Client, name: str, parts: list[str], most_bytes: int
    ) -> None:
        self._client, self._most_bytes, self._spent = client, most_bytes, 0
        self.name, self.parts = name, parts

    def table(self) -> bigquery.Table:
        with _explained(self.name):
            return self._table_at(self.parts)

    def look_up(self, parts: list[str]) -> bigquery.Table | None:
        with _explained(self.name), suppress(api.NotFound):
            return self._table_at(parts)
        return None

    def _table_at(self, parts: list[str]) -> bigquery.Table:
        reference = bigquery.DatasetReference(*parts[:2]).table(parts[2])
        return self._client.get_table(reference, RETRY, REQUEST_SECONDS)

    def rows(self, query: str | None) -> tuple[list[str], list[Any]]:
        return self.fetch(query or f"SELECT * FROM `{'.'.join(self.parts)}`")

    def fetch(self, query: str) -> tuple[list[str], list[Any]]:
        left = self._most_bytes - self._spent
        with _explained(self.name):
            trial = self._start(query, dry_run=True)
            if trial.statement_type not in ("SELECT", None):
                raise DqError("A query can only read.", advice="Give one SELECT query.")
            needed = trial.total_bytes_processed or 0
            if needed > left or left <= 0:
                raise Refused(
                    f"This would read {self._spent + needed:,} bytes in BigQuery, "
                    f"above its cap of {self._most_bytes:,}.",
                    advice=_OVER_THE_CAP,
                )
            job = self._start(query, maximum_bytes_billed=left)
            try:
                result = job.result(retry=RETRY, job_retry=None)
                rows = [row.values() for row in result]
            except KeyboardInterrupt:
                # The job would go on without us.
                job.cancel(retry=RETRY, timeout=REQUEST_SECONDS)
                raise
        self._spent += needed if job.total_bytes_billed is None else job.total_bytes_billed
        return [field.name for field in result.schema], rows

    def _start(self, query: str, **settings: object) -> bigquery.QueryJob:
        config = bigquery.QueryJobConfig(
            use_legacy_sql=False, labels={"tool": "dqmill"}, **settings
        )
        return self._client.query(
            query, config, retry=RETRY, job_retry=None, timeout=REQUEST_SECONDS
        )


@contextmanager
def open_bigquery(remote: Remote) -> Iterator[BigQuery]:
    settings = remote.settings(["max_bytes", "location", "billing_project", "emulator"])
    place = unquote(remote.url.partition("://")[2].partition("?")[0])
    parts = place.split("/") if "/" in place else place.rsplit(".", 2)
    if len(parts) != 3 or not all(parts) or re.search(r"[`\\]", place):
        advice = "Write it as bigquery://project/dataset/table."
        raise DqError("The URL must name one table.", file=remote.name, advice=advice)
    most_bytes = _as_bytes(settings.get("max_bytes", MOST_BYTES))
    options: dict[str, Any] = {
        "project": settings.get("billing_project", parts[0]),
        "location": settings.get("location"),
    }
    options |= remote.options
    if endpoint := settings.get("emulator"):
        # Nobody's credentials are looked for, or sent to an address that a URL chose.
        own: dict[str, Any] = {
            "credentials": AnonymousCredentials(),
            "client_options": {"api_endpoint": endpoint},
        }
        options |= own
    with _explained(remote.name):
        client = bigquery.Client(**options)
    with closing(client):
        yield BigQuery(client, remote.name, parts, most_bytes)


def _as_bytes(text: str) -> int:
    size = re.fullmatch(r"([0-9]{1,18}(?:\.[0-9]+)?) ?([KMGT]B|)", text.upper())
    if not size or not (count := int(float(size[1]) * _UNITS[size[2]])):
        raise DqError(f'max_bytes is a size above zero, like 500GB, not "{text}".')
    return min(count, 2**63 - 1)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except api.GoogleAPICallError as error:
        raise _fault(error, name) from None
    except _PASSING as error:
        raise Unreachable(f"BigQuery did not answer: {error}", file=name) from None
    except auth.GoogleAuthError as error:
        advice = (
            "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS."
        )
        raise Refused(f"BigQuery needs credentials: {error}", advice=advice) from None


def _fault(error: api.GoogleAPICallError, name: str) -> DqError:
    """By its reason: the client gives any reason that it does not know the status 500."""
    first = error.errors[0] if error.errors else {}
    reason, told = first.get("reason"), str(first.get("message") or error.message).split("\n")[0]
    is_busy = isinstance(error, api.ServerError | api.TooManyRequests)
    if reason in _PASSING_REASONS or (is_busy and not reason):
        return Unreachable(f"BigQuery did not answer: {told}", file=name)
    if reason == "bytesBilledLimitExceeded":
        return Refused(f"BigQuery refused: {told}", advice=_OVER_THE_CAP)
    return (Refused if reason in _LASTING_REASONS else DqError)(f"BigQuery refused: {told}")
