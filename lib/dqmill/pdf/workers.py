"""Reading many pages at once, in processes because PDFium is not safe for threads."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

import pypdfium2 as pdfium
from dqmill.core import DqError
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
    def __init__(self, task: Task) -> None:
        self.task, self.count = task, 0
        self._open()

    def _open(self) -> None:
        self.document = load_pdf(self.task.path, self.task.password)
        self.document.init_forms()

    def read(self, number: int) -> Page:
        *_, options, cache, images = self.task
        self.count += 1
        if self.count % _PAGES_PER_OPENING == 0:
            self.close()
            self._open()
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
        self.document.close()


_reader: _Reader


def _start(task: Task) -> None:
    from multiprocessing import parent_process

    def end_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    global _reader
    _reader = _Reader(task)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _read(number: int) -> Page:
    return _reader.read(number)


def read_pages(task: Task, numbers: list[int], jobs: int | None) -> Iterator[tuple[int, Page]]:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    jobs = min(jobs or min(cores, _MOST_JOBS), len(numbers))
    if jobs < 2 or not hasattr(os, "fork"):
        with closing(_Reader(task)) as reader:
            yield from zip(numbers, map(reader.read, numbers), strict=True)
        return
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    # Any other way to start a worker would run the user's script again.
    pool = ProcessPoolExecutor(jobs, get_context("fork"), _start, (task,))
    try:
        yield from zip(numbers, pool.map(_read, numbers), strict=True)
    except BrokenProcessPool:
        raise DqError(
            "A worker died, on a damaged page or for lack of memory.",
            file=task.path,
            advice="Finished pages are kept. Run it again with fewer jobs or other pages.",
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)
