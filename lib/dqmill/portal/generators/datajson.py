"""A DCAT-US catalogue, known by its file name `data.json`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import urlsplit

from dqmill.core import redact
from dqmill.fetch import FetchError, former_address, url_digest, url_file_name
from dqmill.portal.formats import format_of, standard_format
from dqmill.portal.generators.base import (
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
        listed = [(list(self._sources(one)), *_office(one)) for one in self._datasets()]
        self.left_out["dataset with no file to download"] = sum(not own for own, *_ in listed)
        # Many departments have an office of the same name, such as that of an inspector general.
        parents = defaultdict(set)
        for _, name, parent in listed:
            if parent:
                parents[name.casefold()].add(parent.casefold())
        for sources, name, parent in listed:
            title = joined_title(parent, name) if len(parents[name.casefold()]) > 1 else name
            yield from ((source, publisher_named(title)) for source in sources)

    def _sources(self, dataset: dict[str, Any]) -> Iterator[Record]:
        for distribution in objects_at(dataset, "distribution"):
            download = text_at(distribution, "downloadURL")
            url = download or text_at(distribution, "accessURL")
            labels = text_at(distribution, "mediaType"), text_at(distribution, "format")
            if not (download or _is_a_file(url, labels)):
                self.left_out["link to a page or an API"] += 1
                continue
            dates = [
                text_at(at, key) for key in ("issued", "modified") for at in (distribution, dataset)
            ]
            yield {
                "id": url_digest(f"{_identifier(dataset)} {former_address(url)}"),
                "title": joined_title(text_at(dataset, "title"), text_at(distribution, "title")),
                "data": url,
                "format": format_of(url, *labels),
                "created_at": first_date(*dates),
            }

    def _datasets(self) -> Iterator[dict[str, Any]]:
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
            yield from new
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
        if isinstance(reply, list):
            return list(map(_upgraded, objects_at(reply)))
        datasets = value_at(reply, "dataset")
        if not isinstance(datasets, list):
            raise incomplete(f'{redact(url)} has no "dataset" list')
        return objects_at(datasets)


def _identifier(dataset: dict[str, Any]) -> str:
    return text_at(dataset, "identifier") or text_at(dataset, "title")


def _upgraded(dataset: dict[str, Any]) -> dict[str, Any]:
    """In version 1.0 an accessURL was the file itself, and a dataset could have its own."""
    own = {key: dataset.get(key) for key in ("accessURL", "format")}
    files = objects_at(dataset, "distribution") or [own]
    return dataset | {"distribution": [{"downloadURL": f.get("accessURL"), **f} for f in files]}


def _office(dataset: dict[str, Any]) -> tuple[str, str]:
    """The publisher's name, and that of the body above it."""
    name = text_at(dataset, "publisher", "name") or text_at(dataset, "publisher")
    return name, text_at(dataset, "publisher", "subOrganizationOf", "name")


def _is_a_file(access_url: str, labels: Sequence[str]) -> bool:
    """It is a page or an API, unless its ending says otherwise, or it ends as ArcGIS Hub's do."""
    last = standard_format(url_file_name(access_url))
    is_download = "/download" in access_url and bool(format_of("", *labels))
    return bool(format_of(access_url)) or is_download or last in map(standard_format, labels)
