"""Opening a PDF or refusing it, choosing its pages, and making smaller PDFs of them."""

import io
import os
import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from dqmill.core import DqError, write_whole

MOST_BYTES = 2 * 2**30
MOST_PAGES = 20_000
# PDFium crashes if two threads call it at once, even on different files.
_one_thread = threading.RLock()

PathLike = str | os.PathLike[str]
Pages = str | int | Iterable[int] | None


@contextmanager
def open_pdf(path: PathLike, password: str | None = None) -> Iterator[pdfium.PdfDocument]:
    with _one_thread, load_pdf(path, password) as document:
        yield document


def load_pdf(path: PathLike, password: str | None) -> pdfium.PdfDocument:
    """Only inside `open_pdf`, or in a worker that was forked there."""
    try:
        with open(path, "rb") as file:
            start, size = file.read(1024), os.fstat(file.fileno()).st_size
            file.seek(max(0, size - 2**16))
            end = file.read(2**16)
    except OSError as error:
        raise DqError(f"{error.strerror}.", file=path) from None
    smaller = "Ask for it in parts, or split it with a tool such as qpdf."
    if size > MOST_BYTES:
        problem = f"The file is too large: the limit is {MOST_BYTES // 2**30} GB."
        raise DqError(problem, file=path, advice=smaller)
    if b"%PDF-" not in start:
        kind = "a web page" if re.search(b"(?i)<(!doctype )?html", start) else "something else"
        problem = f"This is not a PDF, but {kind}." if start else "The file is empty."
        raise DqError(problem, file=path, advice="Download it again, or check its name.")
    damaged = DqError(
        "The PDF is damaged or cut short.",
        file=path,
        advice="Download it again, or ask the sender for another copy.",
    )
    # PDFium would open what is left of a file that was cut short, with pages missing or blank.
    if b"%%EOF" not in end or end.rfind(b"endobj") > end.rfind(b"%%EOF"):
        raise damaged
    try:
        document = pdfium.PdfDocument(os.fspath(path), password)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise DqError(
                "The PDF is locked, and this password does not open it."
                if password
                else "The PDF is locked with a password.",
                file=path,
                advice="Set DQ_PDF_PASSWORD to its password, or ask the sender for an open copy.",
            ) from None
        raise damaged from None
    if len(document) > MOST_PAGES:
        problem = (
            f"The file is too large: {len(document):,} pages, over the limit of {MOST_PAGES:,}."
        )
        raise DqError(problem, file=path, advice=smaller)
    return document


def pdf_password() -> str | None:
    return os.environ.get("DQ_PDF_PASSWORD") or None


def chosen_pages(pages: Pages, count: int, path: PathLike) -> list[int]:
    """Page numbers from 1, in order, for a choice such as "1-3,7,10-"."""
    if pages is None or pages == "all":
        return list(range(1, count + 1))
    if isinstance(pages, Iterable) and not isinstance(pages, str):
        pages = ",".join(map(str, pages))
    chosen: set[int] = set()
    for part in str(pages).split(","):
        found = re.fullmatch(r"\s*(\d{1,9})\s*(?:([-–])\s*(\d{1,9}|end)?)?\s*", part)
        if not found:
            raise DqError(f'"{part}" is not a page or a range.', advice="Write pages as 1-3,7,10-.")
        first = int(found[1])
        last = first if not found[2] else count if found[3] in (None, "end") else int(found[3])
        if not 1 <= first <= last <= count:
            raise DqError(
                f'Pages run from 1 to {count}, so "{part.strip()}" is out of range.', file=path
            )
        chosen.update(range(first, last + 1))
    return sorted(chosen)


def page_ranges(pages: Iterable[int]) -> str:
    """`page 2`, `pages 1-3, 7`."""
    numbers = sorted(set(pages))
    runs = [
        [page for _, page in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0])
    ]
    text = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return f"page {text}" if len(numbers) == 1 else f"pages {text}"


def pdf_of_pages(document: pdfium.PdfDocument, pages: list[int], source: PathLike) -> bytes:
    content = io.BytesIO()
    with pdfium.PdfDocument.new() as part:
        try:
            part.import_pages(document, [page - 1 for page in pages])
        except pdfium.PdfiumError:
            raise DqError(f"The PDF is damaged on {page_ranges(pages)}.", file=source) from None
        part.save(content)
    return content.getvalue()


def split_pdf(path: PathLike, folder: PathLike, *, force: bool = False) -> list[Path]:
    """Write each page as a PDF of its own, starting at `0000.pdf`."""
    with open_pdf(path, pdf_password()) as document:
        files = [Path(folder, f"{index:04}.pdf") for index in range(len(document))]
        if Path(path).resolve() in map(Path.resolve, files):
            raise DqError(
                "A page would overwrite the PDF itself.", file=path, advice="Choose another folder."
            )
        earlier = sorted(Path(folder).glob("[0-9][0-9][0-9][0-9].pdf"))
        if earlier and not force:
            advice = "Choose another folder, or give --force to write over its pages."
            raise DqError("This page exists already.", file=earlier[0], advice=advice)
        for page, file in enumerate(files, 1):
            write_whole(file, pdf_of_pages(document, [page], path))
    return files
