"""One engine for Table Schema, `datavalid.yml`, expectations, history and rules in Python."""

from dqmill.core.lazy import on_first_use

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dqmill.check.api import check, check_each, suggest_suite
    from dqmill.check.assets import Asset
    from dqmill.check.project_checks import check_project, find_checks
    from dqmill.check.python.actions import Action, SkipExecutionException
    from dqmill.check.python.checks import Check, DataCheck
    from dqmill.check.python.schedule import Schedule
    from dqmill.check.python.suites import DataSuite, GroupDataSuite, run_rules
    from dqmill.check.request import Request
    from dqmill.history import History, check_history
    from dqmill.rules import Datavalid, Report, Result, Schema, Suite, TableResult
    from dqmill.store import Silence, Store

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
__getattr__ = on_first_use(__name__)
