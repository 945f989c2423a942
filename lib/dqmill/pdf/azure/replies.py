"""The replies that were paid for, kept on disk, and getting those that are missing."""

import fcntl
import hashlib
import json
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from dqmill.errors import DqError
from dqmill.files import file_sum, write_whole
from dqmill.notes import say
from dqmill.pdf.azure.service import AnalysisLostError, Service
from dqmill.pdf.document import PathLike, page_ranges
from dqmill.pdf.split import pdf_of_pages
from dqmill.progress import progress


class Reply(NamedTuple):
    sent: list[int]
    """The document's pages, in the order in which the service numbered them."""
    result: dict[str, Any]

    def page(self, number: int) -> int:
        return self.sent[number - 1]

    @property
    def pages(self) -> list[int]:
        numbers = [page.get("pageNumber") for page in self.result.get("pages") or []]
        return [page for number, page in enumerate(self.sent, 1) if number in numbers]


class Replies:
    def __init__(self, build_dir: Path, path: PathLike, model_id: str) -> None:
        self.path, self.model_id = path, model_id
        key = hashlib.sha256(f"{file_sum(path, 'sha256')} {model_id}".encode()).hexdigest()[:32]
        self.folder = build_dir / "azure" / key
        self._pending = self.folder / "pending.json"
        if not (ignore := self.folder.parent / ".gitignore").exists():
            write_whole(ignore, "*\n")

    @cached_property
    def _service(self) -> Service:
        return Service()

    def covering(
        self, document: pdfium.PdfDocument, pages: list[int], batch_size: int
    ) -> list[Reply]:
        """Replies for all these pages, in page order. Only pages that have none yet are sent."""
        self.folder.mkdir(exist_ok=True)
        with open(self.folder / ".lock", "w") as lock:
            # A second run waits, and then finds the pages done.
            fcntl.flock(lock, fcntl.LOCK_EX)
            self._finish_interrupted()
            replies = [
                Reply(*self._load(file, "result"))
                for file in sorted(self.folder.glob("reply-*.json"))
            ]
            missing = sorted(set(pages).difference(*(reply.pages for reply in replies)))
            with progress("Analysing pages", len(missing)) as advance:
                while missing:
                    reply = self._analyse(document, missing[:batch_size])
                    if unread := set(reply.sent) - set(reply.pages):
                        batch_size = len(reply.pages)
                        say(
                            f"Azure left {page_ranges(unread)} unread, as its free tier does. "
                            f"Going on {batch_size} at a time."
                        )
                    replies.append(reply)
                    missing = sorted(set(missing) - set(reply.pages))
                    advance(len(reply.pages))
        return sorted((r for r in replies if set(r.pages) & set(pages)), key=lambda r: r.pages)

    def _finish_interrupted(self) -> None:
        if self._pending.exists():
            try:
                self._collect(*self._load(self._pending, "location"))
            except AnalysisLostError as error:
                say(f"{error.problem} The interrupted batch will be sent again.")

    def _analyse(self, document: pdfium.PdfDocument, sent: list[int]) -> Reply:
        location = self._service.submit(self.model_id, pdf_of_pages(document, sent, self.path))
        write_whole(self._pending, json.dumps({"sent": sent, "location": location}))
        return self._collect(sent, location)

    def _collect(self, sent: list[int], location: str) -> Reply:
        try:
            reply = Reply(sent, self._service.result(location))
            if not reply.pages or len(reply.result["pages"]) != len(reply.pages):
                returned = len(reply.result.get("pages") or [])
                raise AnalysisLostError(
                    f"Azure returned {returned} pages for the {len(sent)} sent."
                )
        except AnalysisLostError as error:
            self._pending.unlink()
            error.problem = f"On {page_ranges(sent)}: {error.problem}"
            raise
        write_whole(self.folder / f"reply-{reply.pages[0]:05}.json", json.dumps(reply._asdict()))
        self._pending.unlink()
        return reply

    def _load(self, file: Path, key: str) -> tuple[list[int], Any]:
        try:
            stored = json.loads(file.read_bytes())
            return stored["sent"], stored[key]
        except (ValueError, KeyError, TypeError):
            advice = "Restore it, or delete it to have its pages sent, and billed, again."
            raise DqError("This stored reply is damaged.", file=file, advice=advice) from None
