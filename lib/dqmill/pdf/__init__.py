"""Tables out of PDFs. `dqmill.pdf.azure` gives the same tables through Azure."""

from dqmill.core.lazy import on_first_use

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dqmill.pdf.document import split_pdf
    from dqmill.pdf.local import extract, read_pdf
    from dqmill.pdf.table import Doubt, Extraction, PdfTable

__all__ = ["Doubt", "Extraction", "PdfTable", "extract", "read_pdf"]
__getattr__ = on_first_use(__name__)
