"""One engine for Table Schema, `datavalid.yml`, expectations, history and rules in Python."""

from typing import TYPE_CHECKING

from dqmill.lazy import on_first_use

if TYPE_CHECKING:
    from dqmill.check.api import check, check_each
    from dqmill.check.assets import Asset
    from dqmill.check.datavalid.config import Datavalid
    from dqmill.check.expectations.suite import Suite
    from dqmill.check.history.check import History, check_history
    from dqmill.check.project_checks import check_project
    from dqmill.check.python.actions import Action, SkipExecutionException
    from dqmill.check.python.checks import Check, DataCheck
    from dqmill.check.python.suites import DataSuite, GroupDataSuite
    from dqmill.check.results import Report, Result, TableResult
    from dqmill.check.schema.table_schema import Schema
    from dqmill.check.silences import Silence
    from dqmill.check.store import Store
    from dqmill.check.suggest import suggest_suite

__all__ = [
    "Action",
    "Asset",
    "Check",
    "DataCheck",
    "DataSuite",
    "Datavalid",
    "GroupDataSuite",
    "History",
    "Report",
    "Result",
    "Schema",
    "Silence",
    "SkipExecutionException",
    "Store",
    "Suite",
    "TableResult",
    "check",
    "check_each",
    "check_history",
    "check_project",
    "suggest_suite",
]
__getattr__ = on_first_use(
    __name__,
    {
        ".api": ["check", "check_each"],
        ".assets": ["Asset"],
        ".datavalid.config": ["Datavalid"],
        ".expectations.suite": ["Suite"],
        ".history.check": ["History", "check_history"],
        ".project_checks": ["check_project"],
        ".python.actions": ["Action", "SkipExecutionException"],
        ".python.checks": ["Check", "DataCheck"],
        ".python.suites": ["DataSuite", "GroupDataSuite"],
        ".results": ["Report", "Result", "TableResult"],
        ".schema.table_schema": ["Schema"],
        ".silences": ["Silence"],
        ".store": ["Store"],
        ".suggest": ["suggest_suite"],
    },
)
