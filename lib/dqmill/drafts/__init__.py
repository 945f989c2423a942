"""Suites of expectations, drafted from data that is known to be good."""

from dqmill.core.lazy import on_first_use

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dqmill.drafts.figures import ProfileRules
    from dqmill.drafts.suites import draft_suite

__getattr__ = on_first_use(__name__)
