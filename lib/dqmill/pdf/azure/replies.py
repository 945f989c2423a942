"""The replies that were paid for, kept on disk, and getting those that are missing."""

import hashlib
import json
import time
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from dqmill.core import (
    VERSION_FIELD,
    VERSIONS,
    DqError,
    file_sum,
    locked,
    progress,
    require_known,
    write_whole,
)
from dqmill.notes import say
from dqmill.pdf.azure.service import AnalysisLostError, Service
from dqmill.pdf.document import PathLike, page_ranges, pdf_of_pages

_FORMAT = "Azure reply"


class Reply(NamedTuple):
    sent: list[int]
    """The document's pages, in the order in which the service numbered them."""
    result: dict[str, Any]

    def page(self, number: int) -> int:
        return self.sent[range(1, len(self.sent) + 1).index(number)]

    @property
    def pages(self) -> list[int]:
        listed = self.result.get("pages")
        pages = [p for p in listed if isinstance(p, dict)] if isinstance(listed, list) else []
        numbers = {number for page in pages if isinstance(number := page.get("pageNumber"), int)}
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
        # A second run waits, and then finds the pages done.
        with locked(self.folder / ".lock"):
            files = sorted(self.folder.glob("reply-*.json"))
            replies = [Reply(*_load(file, "result", dict)) for file in files]
            self._require_same_model(files)
            replies += self._finish_interrupted(replies)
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

    def _require_same_model(self, files: list[Path]) -> None:
        """A custom model can be trained again under its id. Without a key, the replies serve."""
        if not files or self.model_id.startswith("prebuilt-"):
            return
        try:
            trained = self._service.trained_at(self.model_id)
        except DqError:
            return
        if trained and trained > min(map(_received_at, files)):
            raise DqError(
                f"The model {self.model_id} was trained again after these replies came.",
                file=self.folder,
                advice="Move the folder away, to have its pages sent, and billed, again.",
            )

    def _finish_interrupted(self, stored: list[Reply]) -> list[Reply]:
        if not self._pending.exists():
            return []
        sent, location = _load(self._pending, "location", str)
        if any(reply.sent == sent for reply in stored):
            self._pending.unlink()
            return []
        try:
            return [self._collect(sent, location)]
        except AnalysisLostError as error:
            say(f"{error.problem} The interrupted batch will be sent again.")
            return []

    def _analyse(self, document: pdfium.PdfDocument, sent: list[int]) -> Reply:
        location = self._service.submit(self.model_id, pdf_of_pages(document, sent, self.path))
        _store(self._pending, sent=sent, location=location)
        return self._collect(sent, location)

    def _collect(self, sent: list[int], location: str) -> Reply:
        try:
            reply = Reply(sent, self._service.result(location))
            if not reply.pages or len(reply.result["pages"]) != len(reply.pages):
                listed = reply.result.get("pages")
                returned = len(listed) if isinstance(listed, list) else 0
                raise AnalysisLostError(
                    f"Azure returned {returned} pages for the {len(sent)} sent."
                )
        except AnalysisLostError as error:
            self._pending.unlink()
            error.problem = f"On {page_ranges(sent)}: {error.problem}"
            raise
        file = self.folder / f"reply-{reply.pages[0]:05}.json"
        _store(file, **reply._asdict(), received=int(time.time()))
        self._pending.unlink()
        return reply


def _store(file: Path, **content: object) -> None:
    write_whole(file, json.dumps({VERSION_FIELD: VERSIONS[_FORMAT], **content}))


def _received_at(file: Path) -> float:
    stated = json.loads(file.read_bytes()).get("received")
    return stated if isinstance(stated, int | float) else file.stat().st_mtime


def _load(file: Path, key: str, kind: type) -> tuple[list[int], Any]:
    try:
        stored = json.loads(file.read_bytes())
    except (ValueError, RecursionError):
        stored = None
    if isinstance(stored, dict):
        require_known(_FORMAT, stored.get(VERSION_FIELD), file)
        sent = stored.get("sent")
        is_listed = isinstance(sent, list) and all(isinstance(page, int) for page in sent)
        if is_listed and isinstance(stored.get(key), kind):
            return stored["sent"], stored[key]
    advice = "Restore it, or delete it to have its pages sent, and billed, again."
    raise DqError("This stored reply is damaged.", file=file, advice=advice)
