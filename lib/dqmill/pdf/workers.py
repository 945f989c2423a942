"""Reading many pages at once, in processes because PDFium is not safe for threads."""

from contextlib import closing
from typing import NamedTuple

import pypdfium2 as pdfium
from dqmill.core import DqError, WorkerDiedError, in_parallel, progress, usable_cores
from dqmill.pdf.cache import PageCache
from dqmill.pdf.document import load_pdf
from dqmill.pdf.page import Options, read_page
from dqmill.pdf.shapes import Page

_MOST_JOBS = 8
# PDFium keeps what it has parsed until the document closes.
_PAGES_PER_OPENING = 100


class Task(NamedTuple):
    path: str
    password: str | None
    options: Options
    cache: PageCache | None
    images: bool


class _Reader:
    """Opens the file at its first page, so that each worker has a document of its own."""

    def __init__(self, task: Task) -> None:
        self.task, self.count = task, 0

    def read(self, number: int) -> Page:
        *_, options, cache, images = self.task
        if self.count % _PAGES_PER_OPENING == 0:
            self.close()
            self.document = load_pdf(self.task.path, self.task.password)
            self.document.init_forms()
        self.count += 1
        try:
            with closing(self._page(number)) as page:
                result = read_page(
                    page, options, cache.picture(number) if cache and images else None
                )
        except pdfium.PdfiumError:
            return Page([], "damaged", failed=True)
        if cache:
            cache.store(number, result)
        return result

    def _page(self, number: int) -> pdfium.PdfPage:
        """What was typed into a form is no part of the page's text until it is flattened."""
        page = self.document[number - 1]
        if page.formenv and pdfium.raw.FPDFPage_GetAnnotCount(page):
            page.flatten()
            page.close()
            page = self.document[number - 1]
        return page

    def close(self) -> None:
        if self.count:
            self.document.close()


def read_pages(task: Task, numbers: list[int], jobs: int | None) -> dict[int, Page]:
    pages = {}
    try:
        with (
            closing(_Reader(task)) as reader,
            in_parallel(reader.read, numbers, jobs or min(usable_cores(), _MOST_JOBS)) as answers,
            progress("Reading pages", len(numbers)) as advance,
        ):
            for number, page in zip(numbers, answers, strict=True):
                pages[number] = page
                advance(1)
    except WorkerDiedError:
        raise DqError(
            "A worker died, on a damaged page or for lack of memory.",
            file=task.path,
            advice="Finished pages are kept. Run it again with fewer jobs or other pages.",
        ) from None
    return pages
