"""Checks as Airflow tasks. This module is light: Airflow imports it at each parse of a DAG."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from airflow.sdk import BaseOperator
from airflow.sdk.exceptions import AirflowFailException
from airflow.sdk.log import mask_secret
from dqmill.airflow.connections import table_at
from dqmill.core import DqError
from dqmill.databases import Unreachable
from dqmill.rules import CONNECTION_ERROR

if TYPE_CHECKING:
    from airflow.sdk import Context
    from dqmill.check import Report, Store


# The parts of an expectation's result that can hold them.
_OF_CELLS = ("partial_", "unexpected_", "observed_", "details")
_PASSWORD = re.compile(r"://[^/:@\s]*:([^/\s]+)@|[?&]password=([^&\s]+)")


def _without_rows(report: dict[str, Any]) -> dict[str, Any]:
    """Airflow's logs and XComs are read more widely than the data."""
    for result in report["results"]:
        result["rows"] = []
        if details := result.get("result"):
            result["result"] = {k: v for k, v in details.items() if not _lists_cells(k, v)}
    return report


def _lists_cells(key: str, value: Any) -> bool:
    return isinstance(value, list | dict) and key.startswith(_OF_CELLS)


class _CheckOperator(BaseOperator):
    """Failed data would fail again, so only an engine that was out of reach earns a retry."""

    def __init__(self, *, store: str | None = None, values: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.store, self.values = store, values

    def render_template(self, content: Any, *arguments: Any, **options: Any) -> Any:
        """Airflow shows what it has rendered, but for the secrets that it knows of."""
        rendered = super().render_template(content, *arguments, **options)
        for found in _PASSWORD.finditer(rendered) if isinstance(rendered, str) else ():
            mask_secret(found[1] or found[2])
        return rendered

    def execute(self, context: Context) -> dict[str, Any]:
        from dqmill.check import Store

        try:
            store = Store(self.store) if self.store else None
            report = self._check(context, store)
            self.log.info("%s", report.text(0))
            if store:
                store.record(report, f"airflow {self.dag_id}.{self.task_id}")
        except Unreachable:
            raise
        except DqError as error:
            raise AirflowFailException(str(error)) from None
        outcome = report.to_json() if self.values else _without_rows(report.to_json())
        if report.success:
            return outcome
        if self.do_xcom_push:
            context["ti"].xcom_push("return_value", outcome)
        problems = [result for table in report.tables for result in table.problems]
        if all(result.rule == CONNECTION_ERROR for result in problems):
            raise Unreachable(report.text(0))
        raise AirflowFailException(report.text(0))

    def _check(self, context: Context, store: Store | None) -> Report:
        raise NotImplementedError

    def _compare(
        self, source: object, options: Mapping[str, Any], context: Context, store: Store | None
    ) -> Report:
        """Judge the run's own period, unless the options name another."""
        from dqmill.check import History

        given = {key: value for key, value in options.items() if value is not None}
        if isinstance(limits := given.get("thresholds"), Mapping):
            # Airflow fills in a mapping's values only, and these metrics are its keys.
            given["thresholds"] = {self.render_template(k, context): v for k, v in limits.items()}
        if given.get("against") == "builds" and not store:
            raise DqError("A history of builds needs store=, where each build is recorded.")
        if given.get("against", "periods") == "periods" and context.get("logical_date"):
            given.setdefault("on", context["logical_date"].isoformat())
        return History(source, **given).run(store)


class DqCheckOperator(_CheckOperator):
    """Any check: rules or history on a file or table, or those of a whole project."""

    template_fields: Sequence[str] = (
        *("source", "conn_id", "settings", "schema", "suite", "history", "project"),
    )

    def __init__(
        self,
        *,
        source: str | None = None,
        conn_id: str | None = None,
        settings: Mapping[str, Any] | None = None,
        schema: Any = None,
        suite: Any = None,
        rules: Any = None,
        history: Mapping[str, Any] | None = None,
        project: str | None = None,
        allow_empty: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        on_source = (source, conn_id, settings, schema, suite, rules, history)
        if (source is None) if project is None else any(g is not None for g in on_source):
            raise DqError("Give either a source, with its rules, or a project.")
        self.source, self.conn_id, self.settings = source, conn_id, settings
        self.schema, self.suite, self.rules, self.history = schema, suite, rules, history
        self.project, self.allow_empty = project, allow_empty

    def _check(self, context: Context, store: Store | None) -> Report:
        from dqmill.check import Report, check, check_project

        if self.project is not None:
            return check_project(self.project)
        source: object = self.source
        if self.conn_id:
            source = table_at(self.conn_id, str(source), self.settings or {})
        rules = {"schema": self.schema, "suite": self.suite, "rules": self.rules}
        reports = []
        if self.history is None or any(given is not None for given in rules.values()):
            reports.append(check(source, allow_empty=self.allow_empty, **rules))
        if self.history is not None:
            options = {"allow_empty": self.allow_empty, **self.history}
            reports.append(self._compare(source, options, context, store))
        tables = [table for report in reports for table in report.tables]
        return Report(tables, [note for report in reports for note in report.notes])


class BigQueryAggregateCheckOperator(_CheckOperator):
    """This period's metrics against their mean from `start_date` to `end_date`.

    The two dates bound the history, as in bq_dq_plugin. The task's own come from `default_args`.
    """

    template_fields: Sequence[str] = (
        *("table", "metrics_thresholds", "date_filter_column", "agg_time_period", "on"),
        *("history_start", "history_end", "gcp_conn_id", "project_id", "impersonation_chain"),
    )

    def __init__(
        self,
        *,
        table: str,
        metrics_thresholds: Mapping[str, float],
        date_filter_column: str = "ds",
        agg_time_period: str = "Day",
        gcp_conn_id: str = "google_cloud_default",
        use_legacy_sql: bool = False,
        on: str | None = None,
        history_start: str | None = None,
        history_end: str | None = None,
        days_back: int | None = None,
        ratio_formula: str = "max_over_min",
        ignore_zero: bool = False,
        project_id: str | None = None,
        location: str | None = None,
        max_bytes: int | str | None = None,
        impersonation_chain: str | Sequence[str] | None = None,
        **kwargs: Any,
    ) -> None:
        # Were these two named above, Airflow would fill them from `default_args`.
        start, end = kwargs.pop("start_date", None), kwargs.pop("end_date", None)
        super().__init__(**kwargs)
        self.table, self.metrics_thresholds = table, metrics_thresholds
        self.date_filter_column, self.agg_time_period = date_filter_column, agg_time_period
        self.on, self.days_back = on, days_back
        self.history_start, self.history_end = history_start or start, history_end or end
        self.ratio_formula, self.ignore_zero = ratio_formula, ignore_zero
        self.gcp_conn_id, self.impersonation_chain = gcp_conn_id, impersonation_chain
        self.project_id, self.location, self.max_bytes = project_id, location, max_bytes
        self.use_legacy_sql = use_legacy_sql

    def _check(self, context: Context, store: Store | None) -> Report:
        if self.use_legacy_sql:
            self.log.warning("The metrics are read as GoogleSQL, whatever use_legacy_sql says.")
        settings = {
            "billing_project": self.project_id,
            "location": self.location,
            "max_bytes": self.max_bytes,
        }
        source = table_at(self.gcp_conn_id, self.table, settings, self.impersonation_chain)
        options = {
            "thresholds": self.metrics_thresholds,
            "date_column": self.date_filter_column,
            "period": self.agg_time_period,
            "on": self.on,
            "start": self.history_start,
            "end": self.history_end,
            "days_back": self.days_back,
            "formula": self.ratio_formula,
            "ignore_zero": self.ignore_zero,
        }
        return self._compare(source, options, context, store)
