"""BigQuery. Each query is first run dry, and a whole check stays under a cap on bytes billed."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any
from urllib.parse import unquote

import requests
from dqmill.core import DqError
from dqmill.rules import Expr, Remote, Unreachable, sql
from dqmill.warehouses.table import Kind, Refused, RemoteTable, settings_of, table_node
from dqmill.warehouses.translation import Translator, call, is_call, share_of
from google.api_core import exceptions as api
from google.auth import exceptions as auth
from google.auth.credentials import AnonymousCredentials
from google.cloud import bigquery
from sqlglot import exp

MOST_BYTES = "100GB"
REQUEST_SECONDS = 300
# The client would go on trying a dead address for ten minutes.
RETRY = bigquery.DEFAULT_RETRY.with_timeout(20)
_UNITS = {"": 1, "KB": 10**3, "MB": 10**6, "GB": 10**9, "TB": 10**12}
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(["INTEGER", "INT64"], "integer"),
    **dict.fromkeys(["FLOAT", "FLOAT64", "NUMERIC", "BIGNUMERIC"], "number"),
    **dict.fromkeys(["BOOLEAN", "BOOL"], "boolean"),
    **dict.fromkeys(["TIMESTAMP", "DATETIME"], "timestamp"),
    **dict.fromkeys(["STRING", "TIME"], "text"),
    "DATE": "date",
}
_PASSING = (api.RetryError, auth.TransportError, requests.RequestException, ConnectionError)
_PASSING_REASONS = (
    *("backendError", "internalError", "badGateway", "rateLimitExceeded", "tableUnavailable"),
    *("jobBackendError", "jobInternalError", "jobRateLimitExceeded"),
)
# No smaller query would fare better.
_LASTING_REASONS = ("billingNotEnabled", "blocked", "quotaExceeded", "stopped")
_OVER_THE_CAP = "Check fewer columns or days, or raise max_bytes in the URL."


class BigQuerySql(Translator):
    """BigQuery has exact quantiles only as windows."""

    title, dialect = "BigQuery", "bigquery"

    def without_nan(self, double: Expr) -> Expr:
        return sql("CASE WHEN NOT ISNAN(:x) THEN :x END", x=double)

    def other_as_text(self, value: Expr) -> Expr:
        return call("NULLIF", call("TO_JSON_STRING", value), "null")

    def _with_microseconds(self, moment: Expr) -> Expr:
        return call("FORMAT_DATETIME", "%Y-%m-%dT%H:%M:%E6S", moment)

    def _own(self, node: Expr) -> Expr:
        if is_call(node, "DQ_WIDE_DOUBLE"):
            return sql("(TRY_CAST(:x AS DOUBLE) + 0)", x=node.expressions[0])
        if isinstance(node, exp.Cast) and node.to.is_type("double") and not node.this.is_string:
            # This makes -0 into 0, which as a key, and so as text, it would differ from.
            return sql("(:x + 0)", x=node)
        if isinstance(node, exp.DataType) and node.is_type("decimal") and node.expressions:
            return exp.DataType.build("bigdecimal")
        if isinstance(node, exp.DateTrunc | exp.TimestampTrunc):
            return _truncated(sql("CAST(:x AS TIMESTAMP)", x=node.this), node.text("unit").upper())
        if isinstance(node, exp.Window):
            node.set("partition_by", list(map(_as_key, node.args.get("partition_by") or [])))
        return _with_windows(node) if isinstance(node, exp.Select) else node


def _truncated(moment: Expr, unit: str) -> Expr:
    if unit != "WEEK":
        return call("DATETIME_TRUNC", moment, exp.var(unit))
    # By counting from 1 January of the year 1, a Monday, which an emulator also gets right.
    day = call("UNIX_DATE", sql("CAST(:x AS DATE)", x=moment))
    monday = call("DATE_FROM_UNIX_DATE", sql(":day - (:day + 719162) % 7", day=day))
    return sql("CAST(:x AS TIMESTAMP)", x=monday)


def _as_key(value: Expr) -> Expr:
    """A window cannot be partitioned by a double."""
    return sql("CAST(:x AS TEXT)", x=value)


def _with_windows(select: exp.Select) -> exp.Select:
    """Work each quantile out in a window over the groups, below the query itself."""
    found = select.find_all(exp.Median, exp.PercentileCont)
    if not (wanted := [node for node in found if node.parent_select is select]):
        return select
    keys = select.args["group"].expressions if select.args.get("group") else []
    below = exp.Select(expressions=[exp.Star()])
    for number, node in enumerate(wanted):
        quantile = call("PERCENTILE_CONT", node.this, share_of(node))
        window = exp.Window(this=quantile, partition_by=list(map(_as_key, keys)), over="OVER")
        below.append("expressions", exp.alias_(window, f"dq_window{number}"))
        node.replace(call("MAX", exp.var(f"dq_window{number}")))
    for clause in ("from_", "where"):
        below.set(clause, select.args.pop(clause, None))
    return select.from_(below.subquery("dq_windows", copy=False), copy=False)


class _Table(RemoteTable):
    translator = BigQuerySql()

    def __init__(
        self, client: bigquery.Client, name: str, parts: list[str], most_bytes: int
    ) -> None:
        self._client, self._most_bytes, self._spent = client, most_bytes, 0
        with _explained(name):
            reference = bigquery.DatasetReference(*parts[:2]).table(parts[2])
            found = client.get_table(reference, RETRY, REQUEST_SECONDS)
        kinds: dict[str, Kind] = {
            field.name: "other"
            if field.mode == "REPEATED"
            else _KINDS.get(field.field_type, "other")
            for field in found.schema
        }
        super().__init__(name, table_node(*parts), kinds)

    def _fetch(self, query: str) -> list[Any]:
        left = self._most_bytes - self._spent
        with _explained(self.name):
            needed = self._start(query, dry_run=True).total_bytes_processed or 0
            if needed > left or left <= 0:
                raise Refused(
                    f"This check would read {self._spent + needed:,} bytes in BigQuery, "
                    f"above its cap of {self._most_bytes:,}.",
                    advice=_OVER_THE_CAP,
                )
            job = self._start(query, maximum_bytes_billed=left)
            try:
                rows = [row.values() for row in job.result(retry=RETRY, job_retry=None)]
            except KeyboardInterrupt:
                # The job would go on without us.
                job.cancel(retry=RETRY, timeout=REQUEST_SECONDS)
                raise
        self._spent += needed if job.total_bytes_billed is None else job.total_bytes_billed
        return rows

    def _start(self, query: str, **settings: object) -> bigquery.QueryJob:
        config = bigquery.QueryJobConfig(
            use_legacy_sql=False, labels={"tool": "dqmill"}, **settings
        )
        return self._client.query(
            query, config, retry=RETRY, job_retry=None, timeout=REQUEST_SECONDS
        )


@contextmanager
def open_table(remote: Remote) -> Iterator[RemoteTable]:
    settings = settings_of(remote, ["max_bytes", "location", "billing_project", "emulator"])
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
        yield _Table(client, remote.name, parts, most_bytes)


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
