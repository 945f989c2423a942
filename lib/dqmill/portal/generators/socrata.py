"""Socrata's Discovery API."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, urlsplit

from dqmill.portal.generators.base import (
    MAX_PAGES,
    CatalogueGenerator,
    Record,
    first_date,
    incomplete,
    objects_at,
    publisher_named,
    text_at,
    value_at,
)

PAGE_SIZE = 1000
CATALOGUE = "/catalog/v1"


class SocrataGenerator(CatalogueGenerator):
    token_header = "X-App-Token"

    def files(self) -> Iterator[tuple[Record, Record]]:
        parts = urlsplit(self.base_url)
        url, path = self.base_url, parts.path.rstrip("/")
        scope: dict[str, object] = {"only": "datasets", "limit": PAGE_SIZE}
        if not path.endswith(CATALOGUE):
            url = parts._replace(path=f"{path.removesuffix('/api')}/api{CATALOGUE}").geturl()
            if "domains=" not in parts.query:
                scope |= {"domains": parts.hostname, "search_context": parts.hostname}
        seen: set[str] = set()
        last, sizes = "", []
        # Offsets stop at 10,000 and shift under edits. A scroll does neither.
        for _ in range(MAX_PAGES):
            reply = self.get_json(url, **scope, scroll_id=last)
            if not isinstance(size := value_at(reply, "resultSetSize"), int):
                raise incomplete("the answer is not a Socrata catalogue")
            sizes.append(size)
            page = {text_at(item, "resource", "id"): item for item in objects_at(reply, "results")}
            if page.keys() <= seen:
                break
            yield from (self._file(name, item) for name, item in page.items() if name not in seen)
            seen.update(page)
            last = list(page)[-1]
        # Datasets deleted on the way lower the count. A count of 0 means only that none remain.
        expected = min(sizes[0], sizes[-1] or sizes[0])
        if len(seen) < expected:
            raise incomplete(f"the portal counts {expected:,} datasets and gave {len(seen):,}")

    def _file(self, name: str, item: Any) -> tuple[Record, Record]:
        portal, domain = urlsplit(self.base_url), text_at(item, "metadata", "domain")
        own = portal.netloc.rpartition("@")[2]
        site = (
            f"{portal.scheme}://{own}"
            if domain in ("", own, portal.hostname)
            else f"https://{domain}"
        )
        source = {
            "id": name,
            "title": text_at(item, "resource", "name"),
            # The row endpoints stop at 1,000 rows without a word. This one gives the whole table.
            "data": f"{site}/api/v3/views/{quote(name, safe='')}/export.csv?accessType=DOWNLOAD",
            "format": "csv",
            "created_at": first_date(
                text_at(item, "resource", "createdAt"), text_at(item, "resource", "updatedAt")
            ),
        }
        owner = text_at(item, "owner", "display_name") or text_at(item, "owner", "displayName")
        # Any visitor can upload a table and attribute it to an agency.
        is_official = text_at(item, "resource", "provenance") != "community"
        credited = text_at(item, "resource", "attribution") if is_official else ""
        return source, publisher_named(credited or owner)
