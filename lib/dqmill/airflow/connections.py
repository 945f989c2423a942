"""From an Airflow connection and a table's name to a source. Secrets stay out of its URL."""

from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote, urlencode

from airflow.sdk import BaseHook
from dqmill.core import DqError
from dqmill.databases import Remote

_GOOGLE = ("google_cloud_platform", "gcpbigquery")
# Airflow's own hook hands the driver every extra but these.
_NOT_FOR_THE_DRIVER = (
    *("iam", "redshift", "redshift-serverless", "cursor", "cluster-identifier", "workgroup-name"),
    *("aws_conn_id", "azure_conn_id", "sqlalchemy_scheme", "sqlalchemy_query"),
)


def table_at(
    conn_id: str,
    table: str,
    settings: Mapping[str, Any],
    impersonation_chain: str | Sequence[str] | None = None,
) -> Remote:
    connection = BaseHook.get_connection(conn_id)
    given = {key: value for key, value in settings.items() if value is not None}
    if connection.conn_type in _GOOGLE:
        return _in_bigquery(conn_id, table, given, impersonation_chain)
    if connection.conn_type == "postgres":
        return _in_postgres(connection, table, given)
    advice = "Use a postgres or google_cloud_platform connection, or give a URL as the source."
    raise DqError(f"The connection {conn_id} is of type {connection.conn_type}.", advice=advice)


def _in_postgres(connection: Any, table: str, settings: Mapping[str, Any]) -> Remote:
    extras = {k: v for k, v in connection.extra_dejson.items() if k not in _NOT_FOR_THE_DRIVER}
    options = {"user": connection.login, "password": connection.password, **extras}
    host = connection.host or ""
    place = f"[{host}]" if ":" in host else quote(host, safe="")
    place += f":{connection.port}" if connection.port else ""
    query = urlencode({"table": table, **settings}, quote_via=quote)
    url = f"postgresql://{place}/{quote(connection.schema or '', safe='')}?{query}"
    return Remote(url, {key: value for key, value in options.items() if value not in (None, "")})


def _in_bigquery(
    conn_id: str, table: str, settings: Mapping[str, Any], chain: str | Sequence[str] | None
) -> Remote:
    try:
        from airflow.providers.google.common.hooks.base_google import GoogleBaseHook
    except ImportError:
        problem = "A Google connection needs: pip install apache-airflow-providers-google"
        raise DqError(problem) from None

    hook = GoogleBaseHook(gcp_conn_id=conn_id, impersonation_chain=chain)
    credentials, project = hook.get_credentials_and_project_id()
    project = settings.get("billing_project") or project
    parts = _parts_of(table)
    parts = [project or "", *parts] if len(parts) == 2 else parts
    options = {"credentials": credentials}
    if endpoint := hook.extras.get("api_endpoint"):
        options["client_options"] = {"api_endpoint": endpoint}
    defaults = {"billing_project": project, "location": hook.extras.get("location")}
    query = urlencode({k: v for k, v in (defaults | dict(settings)).items() if v}, quote_via=quote)
    return Remote(f"bigquery://{'/'.join(quote(part, ':') for part in parts)}?{query}", options)


def _parts_of(table: str) -> list[str]:
    """From `project.dataset.table`, or legacy SQL's [project:dataset.table]."""
    parts = table.strip().strip("[]").replace("`", "").rsplit(".", 2)
    return [*parts[0].rsplit(":", 1), parts[1]] if len(parts) == 2 else parts
