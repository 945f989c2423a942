"""Smaller PDFs from the pages of a larger one."""

import io
from pathlib import Path

import pypdfium2 as pdfium
from dqmill.core import DqError, write_whole
from dqmill.pdf.document import PathLike, open_pdf, page_ranges, pdf_password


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
