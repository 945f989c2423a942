"""One engine for Table Schema, `datavalid.yml`, expectations, history and rules in Python."""

from importlib import import_module
from typing import TYPE_CHECKING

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

# Each name loads its module on first use, so that a run pays only for the rules that it has.
_HOMES = {
    "Action": "python.actions",
    "Asset": "assets",
    "Check": "python.checks",
    "DataCheck": "python.checks",
    "DataSuite": "python.suites",
    "Datavalid": "datavalid.config",
    "GroupDataSuite": "python.suites",
    "History": "history.check",
    "Report": "results",
    "Result": "results",
    "Schema": "schema.table_schema",
    "Silence": "silences",
    "SkipExecutionException": "python.actions",
    "Store": "store",
    "Suite": "expectations.suite",
    "TableResult": "results",
    "check": "api",
    "check_each": "api",
    "check_history": "history.check",
    "check_project": "project_checks",
    "suggest_suite": "suggest",
}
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


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
