"""Tables out of PDFs. `dqmill.pdf.azure` gives the same tables through Azure.

Each module names its thresholds. A suffix gives the unit: `_PT` points, `_EM` sizes of the type,
`_PX` pixels, `_LETTERS` heights of a scanned digit, `_SHARE` part of a whole, `_RATIO` a multiple.
"""

from dqmill.core.lazy import on_first_use

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dqmill.pdf.document import split_pdf
    from dqmill.pdf.local import extract, read_pdf
    from dqmill.pdf.marking import marked_page
    from dqmill.pdf.table import Doubt, Extraction, PdfTable

__all__ = ["Doubt", "Extraction", "PdfTable", "extract", "read_pdf"]
__getattr__ = on_first_use(__name__)
