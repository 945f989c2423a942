"""Schemas and suites, drafted from data that is known to be good."""

from dqmill.core.lazy import on_first_use

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dqmill.drafts.schemas import as_checked, datavalid_schema, table_schema
    from dqmill.drafts.suites import suggest_suite

__getattr__ = on_first_use(__name__)
