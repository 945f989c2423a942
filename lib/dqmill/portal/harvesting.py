"""`dq generate`: run a generator, and merge what it found into the project's tables."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path
from urllib.parse import urlsplit

from dqmill.core import redact, short_path
from dqmill.fetch import is_listed, is_web_address
from dqmill.notes import counted, say
from dqmill.portal.formats import is_wanted
from dqmill.portal.generators.base import CatalogueGenerator
from dqmill.portal.generators.running import TABLES, run_generator, start_generator
from dqmill.portal.layout import (
    EVERYONE,
    FIRST_SEEN,
    WITHDRAWN,
    columns_of,
    declared_columns,
    harvests_file,
    json_bytes,
    load_harvests,
    source_column,
    updated_descriptor,
)
from dqmill.portal.saving import exclusive, write_together
from dqmill.portal.settings import DEFAULT_CONFIG, Settings
from dqmill.portal.sheets import Row, Sheet, column_key
from dqmill.project import Project


def harvest(
    name: str, url: str, settings: Settings, class_path: str | None, file_types: Sequence[str]
) -> str:
    """Returns the line that says what changed."""
    portal = urlsplit(url).hostname if is_web_address(url) else None
    hosts = settings["allowed_hosts"]
    if portal and not is_listed(portal, urlsplit(url).port, hosts):
        hosts = [*hosts, portal]
    generator = start_generator(name, url, settings, class_path, hosts)
    with exclusive(settings.path("data_dir")):
        # A fault in these should stop the harvest now, and not after an hour of paging.
        harvests = load_harvests(settings)
        for table in TABLES:
            _existing(table, settings, ()).require_text()
        found, found_publishers = run_generator(generator, file_types, settings)
        _rename_everyone(found, found_publishers)
        found.rows = _usable(found, settings, must_be_web=portal is not None)
        sources, publishers = (
            _existing(key, settings, () if isinstance(generator, CatalogueGenerator) else new)
            for key, new in zip(TABLES, (found.header, found_publishers.header), strict=True)
        )
        added = _merge(sources, found)
        _merge(publishers, found_publishers)
        _date_the_undated(sources, found)
        key = redact(url).rstrip("/")
        ids = {row["id"] for row in found.rows}
        gone = _mark_withdrawn(sources, set(harvests.get(key, ())), ids, file_types, settings)
        harvests[key] = sorted(ids.union(harvests.get(key, ())))
        # In this order, a kill leaves no source without its publisher or its harvest.
        write_together(
            {
                **_updated_config(settings, hosts),
                **updated_descriptor(
                    settings, dict(zip(TABLES, (sources.added, publishers.added), strict=True))
                ),
                **harvests_file(settings, harvests),
                publishers.path: publishers.to_bytes(),
                sources.path: sources.to_bytes(),
            }
        )
    return (
        f"{counted(len(ids), 'source')} from {counted(len(found_publishers.rows), 'publisher')} "
        f"in {short_path(sources.path)}: {added:,} new, {gone:,} gone."
    )


def _usable(found: Sheet, settings: Settings, must_be_web: bool) -> list[Row]:
    """A catalogue that names a path could have `dq run` read any file of this machine."""
    address = column_key(source_column("data", settings))
    kept: dict[str, Row] = {}
    dropped: Counter[str] = Counter()
    for row in found.rows:
        if must_be_web and not is_web_address(row[address]):
            dropped["whose address is not http(s)"] += 1
        elif not row["id"] or kept.setdefault(row["id"], row)[address] != row[address]:
            dropped["whose id is blank or taken by another"] += 1
    for why, count in dropped.items():
        say(f"Dropped {counted(count, 'source')} {why}.")
    return list(kept.values())


def _rename_everyone(sources: Sheet, publishers: Sheet) -> None:
    """A publisher called `all` would be taken for all of them together."""
    for sheet, key in ((sources, "publisher_id"), (publishers, "id")):
        for row in sheet.rows:
            if row[key] == EVERYONE:
                row.cells[key] = f"{EVERYONE}-publisher"


def _existing(key: str, settings: Settings, extra_columns: Iterable[str]) -> Sheet:
    sheet = Sheet.load(settings.path(key), ["id"])
    sheet.add_columns(
        [*declared_columns(key, settings), *columns_of(key, settings), *extra_columns]
    )
    return sheet


def _merge(sheet: Sheet, found: Sheet) -> int:
    """The catalogue's values replace older ones, but a blank replaces nothing. Counts new rows."""
    rows = {row["id"]: row for row in sheet.rows}
    before = len(sheet.rows)
    for new in found.rows:
        if new["id"] not in rows:
            sheet.rows.append(rows.setdefault(new["id"], Row({})))
        row = rows[new["id"]]
        # Some catalogues give only the date of the last edit, which must not move a file.
        is_dated = row["created_at"] not in ("", row[FIRST_SEEN])
        for key, value in new.cells.items():
            if value and not (key == "created_at" and is_dated):
                row.cells[key] = value
    return len(sheet.rows) - before


def _date_the_undated(sources: Sheet, found: Sheet) -> None:
    ids = {row["id"] for row in found.rows}
    if undated := [row for row in sources.rows if row["id"] in ids and not row["created_at"]]:
        say(f"No date is given for {counted(len(undated), 'source')}, so today stands in.")
        sources.add_columns([FIRST_SEEN])
        for row in undated:
            row.cells["created_at"] = row.cells[FIRST_SEEN] = date.today().isoformat()


def _mark_withdrawn(
    sources: Sheet, before: set[str], now: set[str], file_types: Sequence[str], settings: Settings
) -> int:
    label = column_key(source_column("format", settings))
    gone = 0
    for row in sources.rows:
        if row["id"] in now:
            row.cells.pop(WITHDRAWN, None)
        elif row["id"] in before and is_wanted(row[label], file_types) and not row[WITHDRAWN]:
            sources.add_columns([WITHDRAWN])
            row.cells[WITHDRAWN] = date.today().isoformat()
            if (gone := gone + 1) <= 20:
                say(f"Gone from the catalogue, kept as withdrawn: {row['id']} ({row['title']})")
    return gone


def _updated_config(settings: Settings, hosts: list[str]) -> dict[Path, bytes]:
    path = settings.project.config_file
    if path.exists() and hosts == settings["allowed_hosts"]:
        return {}
    config = Project(path).config if path.exists() else DEFAULT_CONFIG
    return {path: json_bytes({**config, "allowed_hosts": hosts})}
