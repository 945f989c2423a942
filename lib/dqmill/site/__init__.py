"""The readers' site of a release: search, a page for each entity, tables and downloads."""

from dqmill.core.lazy import on_first_use

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dqmill.site.publishing import write_site

__all__ = ["write_site"]
__getattr__ = on_first_use(__name__)
