"""Turn many publishers' messy files into one linked, checked and versioned dataset."""

if __name__ != "dqmill":
    raise ImportError(
        f"dqmill was imported as {__name__}, which would load it twice. Write `import dqmill`."
    )

from dqmill.errors import DqError
from dqmill.project import data, expand, expose_helpers

# Spelled out because importing `typing` costs an idle `make` a fifth of its time.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from dqmill.tables import read, write

__all__ = ["DqError", "data", "expand", "read", "write"]

expose_helpers()


def __getattr__(name: str) -> object:
    """Load pandas only for a caller that reads or writes tables."""
    if name in ("read", "write"):
        from importlib import import_module

        return getattr(import_module("dqmill.tables"), name)
    raise AttributeError(f"module 'dqmill' has no attribute {name!r}")
