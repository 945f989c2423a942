"""The project's static site: what passed, what changed, and what needs a person."""

from dqmill.core.lazy import on_first_use

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dqmill.report.site import Site, publish, write_report

__all__ = ["Site", "publish", "write_report"]
__getattr__ = on_first_use(__name__)
