"""What every generator is, and what the built-in ones share."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from dqmill.core import DqError, redact
from dqmill.fetch import Client, FetchError, Limits, is_web_address
from dqmill.notes import counted, say
from dqmill.portal.days import ISO_DAY, day_of
from dqmill.portal.formats import DEFAULT_FILE_TYPES, is_wanted
from dqmill.tables import HandTable, Row

Record = dict[str, str]

NO_PUBLISHER = {"id": "no_organization", "title": "No Organization"}
MAX_PAGES = 20_000
# With these, the reader would take a table of sources for a binary file.
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")


class BaseGenerator:
    """Subclass this, and write a CSV file at the path that each of the two methods is given."""

    token_header = "Authorization"

    def __init__(self, url: str | None = None, datapackage: Any = None) -> None:
        if not url:
            raise TypeError("A generator needs the address of its portal.")
        self.base_url = url
        self.datapackage = datapackage

    def generate_sources(
        self, sources_filepath: str, file_types: Sequence[str] = DEFAULT_FILE_TYPES
    ) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define generate_sources")

    def generate_publishers(self, publishers_filepath: str) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define generate_publishers")

    @cached_property
    def client(self) -> Client:
        """`dq generate` replaces this with one that has the project's limits and token."""
        return Client(Limits())

    def get_json(self, url: str, **parameters: object) -> Any:
        """The parsed answer, after any retries. `parameters` join those already in `url`."""
        url = with_parameters(url, parameters) if parameters else url
        try:
            return self.client.get_json(url)
        except FetchError as failure:
            raise incomplete(f"{redact(url)} gave no catalogue: {failure}") from failure


class CatalogueGenerator(BaseGenerator):
    """A generator that only has to list the files, each with its publisher."""

    def __init__(self, url: str | None = None, datapackage: Any = None) -> None:
        super().__init__(url, datapackage)
        if not is_web_address(self.base_url):
            raise DqError(
                f"{redact(self.base_url)} is not a web address.",
                advice="Start it with https:// or http://.",
            )
        self.publishers: dict[str, Record] = {}
        # How many of each sort of entry gave no source, such as `dataset with no file`.
        self.left_out: Counter[str] = Counter()

    def files(self) -> Iterator[tuple[Record, Record]]:
        raise NotImplementedError

    def generate_sources(
        self, sources_filepath: str, file_types: Sequence[str] = DEFAULT_FILE_TYPES
    ) -> None:
        sources = []
        others: Counter[str] = Counter()
        for source, publisher in self.files():
            if is_wanted(source["format"], file_types):
                self.publishers.setdefault(publisher["id"], publisher)
                sources.append({**source, "publisher_id": publisher["id"]})
            else:
                others[source["format"]] += 1
        if others:
            kinds = ", ".join(f"{count:,} {kind[:30]}" for kind, count in others.most_common(6))
            say(f"Left out {counted(others.total(), 'file')} of other formats, such as {kinds}.")
        for what, count in (+self.left_out).items():
            noun, _, why = what.partition(" ")
            say(f"Left out {counted(count, noun)} {why}.")
        _write(sources_filepath, sources)

    def generate_publishers(self, publishers_filepath: str) -> None:
        _write(publishers_filepath, self.publishers.values())


def with_parameters(url: str, parameters: dict[str, object]) -> str:
    parts = urlsplit(url)
    kept = [pair for pair in parse_qsl(parts.query, True) if pair[0] not in parameters]
    return parts._replace(query=urlencode([*kept, *parameters.items()], errors="replace")).geturl()


def incomplete(why: str) -> DqError:
    return DqError(
        f"The harvest is incomplete, so nothing was changed: {why}.",
        advice="Check the address and the kind of portal, or try again later.",
    )


def value_at(item: Any, *keys: str) -> Any:
    """A nested value, or None. A catalogue may put anything anywhere."""
    for key in keys:
        item = item.get(key) if isinstance(item, dict) else None
    return item


def text_at(item: Any, *keys: str) -> str:
    value = value_at(item, *keys)
    if isinstance(value, dict):
        # Portals in several languages give a text in each.
        value = value.get("en") or next(filter(None, value.values()), None)
    return _CONTROL.sub(" ", str(value)).strip() if isinstance(value, str | int) else ""


def objects_at(item: Any, *keys: str) -> list[dict[str, Any]]:
    value = value_at(item, *keys)
    listed = value if isinstance(value, list) else [value]
    return [entry for entry in listed if isinstance(entry, dict)]


def first_date(*texts: str) -> str:
    """The first that can be one date only, as ISO text. A time of day is kept."""
    for text in filter(None, texts):
        # A repeat rule, such as `R/2020-01-01/P1M`, says when a dataset is due.
        if not text.startswith("R") and (day := day_of(text)):
            return text if ISO_DAY.match(text) else day.isoformat()
    return ""


def joined_title(*parts: str) -> str:
    return " / ".join(filter(None, parts))


def publisher_named(title: str) -> Record:
    slug = re.sub(r"[\W_]+", "-", title.lower()).strip("-")
    return {"id": slug, "title": title} if slug else NO_PUBLISHER


def _write(path: str, records: Iterable[Record]) -> None:
    sheet = HandTable(
        Path(path), {"id": "id", "title": "title"}, [Row(record) for record in records]
    )
    sheet.add_columns({name: None for row in sheet.rows for name in row.cells})
    sheet.path.write_bytes(sheet.to_bytes())
