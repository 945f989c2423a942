"""Bringing files in from the web or from local paths."""

from dqmill.lazy import on_first_use

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dqmill.fetch.folder import fetch

__all__ = ["fetch"]
__getattr__ = on_first_use(__name__, {".folder": ["fetch"]})
