"""One engine for Table Schema, `datavalid.yml` and expectation suites."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dqmill.check.api import check, check_each
    from dqmill.check.assets import Asset
    from dqmill.check.datavalid.config import Datavalid
    from dqmill.check.expectations.suite import Suite
    from dqmill.check.project_checks import check_project
    from dqmill.check.results import Report, Result, TableResult
    from dqmill.check.schema.table_schema import Schema
    from dqmill.check.store import Store
    from dqmill.check.suggest import suggest_suite

# Each name loads its module on first use, so that a run pays only for the rules that it has.
_HOMES = {
    "Asset": "assets",
    "Datavalid": "datavalid.config",
    "Report": "results",
    "Result": "results",
    "Schema": "schema.table_schema",
    "Store": "store",
    "Suite": "expectations.suite",
    "TableResult": "results",
    "check": "api",
    "check_each": "api",
    "check_project": "project_checks",
    "suggest_suite": "suggest",
}
__all__ = [
    "Asset",
    "Datavalid",
    "Report",
    "Result",
    "Schema",
    "Store",
    "Suite",
    "TableResult",
    "check",
    "check_each",
    "check_project",
    "suggest_suite",
]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
