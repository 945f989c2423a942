"""CKAN's Action API."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from dqmill.core import DqError
from dqmill.fetch import Cause, FetchError
from dqmill.notes import say
from dqmill.portal.formats import format_of
from dqmill.portal.generators.base import (
    MAX_PAGES,
    NO_PUBLISHER,
    CatalogueGenerator,
    Record,
    first_date,
    incomplete,
    joined_title,
    objects_at,
    text_at,
    value_at,
)

PAGE_SIZE, SMALLEST_PAGE = 1000, 10
NOT_ALLOWED = ("HTTP 401", "HTTP 403", "HTTP 404")
TOO_SLOW = ("HTTP 502", "HTTP 504", "the download stalled")
PASSES = 3
EXTRAS = {"contact-email": "email", "contact-name": "contact", "category": "type"}

Files = list[tuple[Record, Record]]


class CkanGenerator(CatalogueGenerator):
    _shrunk_by = 1

    def files(self) -> Iterator[tuple[Record, Record]]:
        datasets: dict[str, Files] = {}
        for _ in range(PASSES):
            known = len(datasets)
            count, overlapped = self._scan(datasets)
            # Pages of one cannot overlap, so there a pass has to confirm the one before.
            if len(datasets) >= count and (overlapped or len(datasets) == known):
                self.left_out["dataset with no file"] = sum(not own for own in datasets.values())
                return (file for _, files in sorted(datasets.items()) for file in files)
        raise incomplete(f"the portal counts {count:,} datasets and gave {len(datasets):,}")

    def generate_publishers(self, publishers_filepath: str) -> None:
        try:
            self.publishers = dict(sorted((self.publishers | self._organizations()).items()))
        except DqError as error:
            if getattr(error.__cause__, "problem", "") not in NOT_ALLOWED:
                raise
            say("The portal does not list its organizations, so only those of the files are kept.")
        super().generate_publishers(publishers_filepath)

    def _organizations(self) -> dict[str, Record]:
        listed: dict[str, Record] = {}
        for _ in range(MAX_PAGES):
            page = self._call(
                "organization_list",
                all_fields="true",
                include_extras="true",
                sort="name asc",
                limit=PAGE_SIZE,
                offset=len(listed),
            )
            if not isinstance(page, list):
                raise incomplete("organization_list gave no list")
            found = {record["id"]: record for record in map(_publisher, objects_at(page))}
            if found.keys() <= listed.keys():
                break
            listed |= found
        return listed

    def _scan(self, datasets: dict[str, Files]) -> tuple[int, bool]:
        """Page through once. Gives the portal's count, and whether all pages overlapped.

        A deletion shifts later datasets back across a page's edge, and the count may not show it.
        So each page starts on the last dataset of the one before, and goes back if that has moved.
        """
        seen: set[str] = set()
        previous = None
        start, overlaps, always_overlapped = 0, False, True
        for _ in range(MAX_PAGES):
            result = self._search(start)
            count, page = value_at(result, "count"), objects_at(result, "results")
            if not isinstance(count, int):
                raise incomplete("package_search gave no count")
            ids = [text_at(dataset, "id") or text_at(dataset, "name") for dataset in page]
            if start and overlaps and not (ids and ids[0] in seen):
                start, previous = max(0, start - max(len(ids), len(previous or ()), 1)), None
                continue
            if not ids or (ids == previous and overlaps):
                return count, start >= count
            seen.update(ids)
            datasets.update(zip(ids, map(_files, page), strict=True))
            if start + len(ids) >= count:
                return count, always_overlapped
            previous, overlaps = ids, len(ids) > 1
            always_overlapped &= overlaps
            start += len(ids) - overlaps
        raise incomplete(f"the catalogue has more than {MAX_PAGES:,} pages")

    def _search(self, start: int) -> Any:
        """A portal that is too slow for a large page is asked for smaller ones."""
        while True:
            size = max(PAGE_SIZE // self._shrunk_by, 1)
            try:
                return self._call("package_search", rows=size, start=start, sort="id asc")
            except DqError as error:
                failure = error.__cause__
                is_slow = isinstance(failure, FetchError) and (
                    failure.cause is Cause.SILENT or failure.problem in TOO_SLOW
                )
                if not is_slow or size <= SMALLEST_PAGE:
                    raise
                self._shrunk_by *= 10

    def _call(self, action: str, **parameters: object) -> Any:
        parts = urlsplit(self.base_url)
        base = re.sub(r"(/api(/3)?(/action(/\w+)?)?|/dataset)$", "", parts.path.rstrip("/"))
        # A query on the address, such as `?fq=organization:x`, narrows the search alone.
        query = parts.query if action == "package_search" else ""
        url = parts._replace(path=f"{base}/api/3/action/{action}", query=query).geturl()
        reply = self.get_json(url, **parameters)
        if value_at(reply, "success") is not True:
            raise incomplete(f"{action} failed: {text_at(reply, 'error', 'message')[:200]}")
        return reply.get("result")


def _files(dataset: dict[str, Any]) -> Files:
    publisher = _publisher(dataset.get("organization"))
    files = []
    for resource in objects_at(dataset, "resources"):
        url = text_at(resource, "url")
        source = {
            "id": text_at(resource, "id"),
            "title": joined_title(text_at(dataset, "title"), text_at(resource, "name")),
            "data": url,
            "format": format_of(url, text_at(resource, "format"), text_at(resource, "mimetype")),
            "created_at": first_date(
                text_at(resource, "created"), text_at(dataset, "metadata_created")
            ),
        }
        files.append((source, publisher))
    return files


def _publisher(organization: Any) -> Record:
    if not (name := text_at(organization, "name")):
        return NO_PUBLISHER
    title = text_at(organization, "display_name") or text_at(organization, "title") or name
    extras = {text_at(e, "key"): text_at(e, "value") for e in objects_at(organization, "extras")}
    return {"id": name, "title": title} | {
        EXTRAS[key]: extras[key] for key in EXTRAS if key in extras
    }
