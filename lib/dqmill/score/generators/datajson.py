"""A DCAT-US catalogue, known by its file name `data.json`."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from dqmill.fetch.addresses import digest
from dqmill.fetch.failures import FetchError
from dqmill.redaction import redact
from dqmill.score.formats import format_of
from dqmill.score.generators.base import (
    MAX_PAGES,
    CatalogueGenerator,
    Record,
    first_date,
    incomplete,
    joined_title,
    objects_at,
    publisher_named,
    text_at,
    value_at,
    with_parameters,
)

# What a portal without pages, or past its last one, says to `?page=`.
NO_SUCH_PAGE = ("HTTP 400", "HTTP 403", "HTTP 404", "HTTP 410")


class DataJsonGenerator(CatalogueGenerator):
    def files(self) -> Iterator[tuple[Record, Record]]:
        parts = urlsplit(self.base_url)
        if not parts.path.endswith(".json"):
            parts = parts._replace(path=f"{parts.path.rstrip('/')}/data.json")
        seen: set[str] = set()
        # The format has no paging, yet some portals split the file and do not say so.
        for number in range(1, MAX_PAGES):
            page = self._page(parts.geturl(), number)
            new = [dataset for dataset in page if _identifier(dataset) not in seen]
            if not new:
                return
            seen.update(map(_identifier, new))
            for dataset in new:
                yield from _files(dataset)
        raise incomplete(f"the catalogue has more than {MAX_PAGES:,} pages")

    def _page(self, url: str, number: int) -> list[dict[str, Any]]:
        if number == 1:
            reply = self.get_json(url)
        else:
            try:
                reply = self.client.get_json(with_parameters(url, {"page": number}))
            except FetchError as failure:
                if failure.problem in NO_SUCH_PAGE:
                    return []
                raise incomplete(f"page {number} of {redact(url)} failed: {failure}") from None
        # Before version 1.1 the file was the list itself.
        datasets = reply if isinstance(reply, list) else value_at(reply, "dataset")
        if not isinstance(datasets, list):
            raise incomplete(f'{redact(url)} has no "dataset" list')
        return objects_at(datasets)


def _identifier(dataset: dict[str, Any]) -> str:
    return text_at(dataset, "identifier") or text_at(dataset, "title")


def _files(dataset: dict[str, Any]) -> Iterator[tuple[Record, Record]]:
    publisher = publisher_named(
        text_at(dataset, "publisher", "name") or text_at(dataset, "publisher")
    )
    for distribution in objects_at(dataset, "distribution"):
        download = text_at(distribution, "downloadURL")
        url = download or text_at(distribution, "accessURL")
        # An accessURL is a landing page or an API, unless its own ending says otherwise.
        if not download and not format_of(url):
            continue
        labels = text_at(distribution, "mediaType"), text_at(distribution, "format")
        dates = [
            text_at(at, key) for key in ("issued", "modified") for at in (distribution, dataset)
        ]
        source = {
            "id": digest(f"{_identifier(dataset)} {url}"),
            "title": joined_title(text_at(dataset, "title"), text_at(distribution, "title")),
            "data": url,
            "format": format_of(url, *labels),
            "created_at": first_date(*dates),
        }
        yield source, publisher
