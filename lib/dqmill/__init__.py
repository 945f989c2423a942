"""Turn many publishers' messy files into one linked, checked and versioned dataset."""

if __name__ != "dqmill":
    raise ImportError(
        f"dqmill was imported as {__name__}, which would load it twice. Write `import dqmill`."
    )

from dqmill.core import DqError
from dqmill.core.lazy import OFFERED, on_first_use
from dqmill.project import data, expand, expose_helpers

# Spelled out because importing `typing` costs an idle `make` a fifth of its time.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from dqmill.tables import read, write

__all__ = ["DqError", "data", "expand", "read", "write"]
__getattr__ = on_first_use(__name__)
# So that the reader, which lies below it, can read a PDF.
OFFERED["extract"] = "dqmill.pdf"

expose_helpers()
