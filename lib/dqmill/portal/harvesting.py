"""`dq generate`: find a generator, run it, and merge what it found into the project's tables."""

import inspect
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path
from urllib.parse import urlsplit

from dqmill.core import DqError, exclusive, redact, short_path, write_together
from dqmill.fetch import Client, is_listed, is_web_address
from dqmill.notes import counted, say
from dqmill.portal import generators, plugins
from dqmill.portal.formats import is_wanted
from dqmill.portal.generators.base import CatalogueGenerator
from dqmill.portal.layout import (
    EVERYONE,
    FIRST_SEEN,
    WITHDRAWN,
    columns_of,
    declared_columns,
    harvests_file,
    json_bytes,
    load_descriptor,
    load_harvests,
    load_table,
    source_column,
    updated_descriptor,
)
from dqmill.portal.settings import DEFAULT_CONFIG, Settings
from dqmill.project import Project
from dqmill.tables import HandTable, Row, column_key, inert

BUILT_IN = {
    "ckan": generators.CkanGenerator,
    "socrata": generators.SocrataGenerator,
    "datajson": generators.DataJsonGenerator,
}
TOKEN_VARIABLE = "DQ_PORTAL_TOKEN"
TABLES = ("source_file", "publisher_file")
# A shorter token could be any word's part.
_SHORTEST_TOKEN = 8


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


def _usable(found: HandTable, settings: Settings, must_be_web: bool) -> list[Row]:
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


def _rename_everyone(sources: HandTable, publishers: HandTable) -> None:
    """A publisher called `all` would be taken for all of them together."""
    for sheet, key in ((sources, "publisher_id"), (publishers, "id")):
        for row in sheet.rows:
            if row[key] == EVERYONE:
                row.cells[key] = f"{EVERYONE}-publisher"


def _existing(key: str, settings: Settings, extra_columns: Iterable[str]) -> HandTable:
    sheet = load_table(settings.path(key), ["id"])
    sheet.add_columns(
        [*declared_columns(key, settings), *columns_of(key, settings), *extra_columns]
    )
    return sheet


def _merge(sheet: HandTable, found: HandTable) -> int:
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


def _date_the_undated(sources: HandTable, found: HandTable) -> None:
    ids = {row["id"] for row in found.rows}
    if undated := [row for row in sources.rows if row["id"] in ids and not row["created_at"]]:
        say(f"No date is given for {counted(len(undated), 'source')}, so today stands in.")
        sources.add_columns([FIRST_SEEN])
        for row in undated:
            row.cells["created_at"] = row.cells[FIRST_SEEN] = date.today().isoformat()


def _mark_withdrawn(
    sources: HandTable,
    before: set[str],
    now: set[str],
    file_types: Sequence[str],
    settings: Settings,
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


def start_generator(
    name: str, url: str, settings: Settings, class_path: str | None, hosts: list[str]
) -> generators.BaseGenerator:
    if class_path := class_path or settings["generator"].get(name):
        kind = plugins.load(str(class_path), settings)
        if not isinstance(kind, type) or not issubclass(kind, generators.BaseGenerator):
            raise DqError(f"{class_path} is not a subclass of BaseGenerator.")
        with plugins.blamed_on(f"Starting {class_path}"):
            takes_package = len(inspect.signature(kind).parameters) > 1
            generator = kind(url, _package(settings)) if takes_package else kind(url)
    elif name in BUILT_IN:
        generator = BUILT_IN[name](url)
    else:
        raise DqError(
            f"There is no generator named {name!r}.",
            advice=f"Use one of {', '.join([*BUILT_IN, *settings['generator']])}, "
            "or give your own with --generator_class_path module.Class.",
        )
    # A custom generator may have a client of its own under this name.
    if type(generator).client is generators.BaseGenerator.client and "client" not in vars(
        generator
    ):
        headers = {generator.token_header: _token()} if _token() else {}
        generator.client = Client(settings.limits(), allowed_hosts=hosts, portal=url, token=headers)
    return generator


def _token() -> str:
    return os.environ.get(TOKEN_VARIABLE, "").strip()


def _package(settings: Settings) -> object:
    from datapackage import Package

    folder = settings.path("datapackage_file").parent
    return Package(load_descriptor(settings), base_path=str(folder))


def run_generator(
    generator: generators.BaseGenerator, file_types: Sequence[str], settings: Settings
) -> tuple[HandTable, HandTable]:
    """The generator writes beside the real tables, where it may expect to find files of its own."""
    real = [settings.path(key) for key in TABLES]
    sources, publishers = (settings.path("data_dir") / f".new-{path.name}" for path in real)
    settings.path("data_dir").mkdir(parents=True, exist_ok=True)
    for left_by_a_kill in (sources, publishers):
        left_by_a_kill.unlink(missing_ok=True)
    try:
        with plugins.blamed_on("The harvest changed nothing: the generator"):
            generator.generate_sources(str(sources), file_types=list(file_types))
            generator.generate_publishers(str(publishers))
        for path, target in zip((sources, publishers), real, strict=True):
            if not path.exists():
                raise DqError(f"The generator wrote nothing at the path given for {target.name}.")
        found = load_table(sources, ["id"]), load_table(publishers, ["id"])
    finally:
        sources.unlink(missing_ok=True)
        publishers.unlink(missing_ok=True)
    token = _token()
    for sheet in found:
        for row in sheet.rows:
            # A catalogue's text must not run as a formula when someone opens the table.
            row.cells = {key: inert(row[key]) for key in row.cells}
            if len(token) >= _SHORTEST_TOKEN and any(token in cell for cell in row.cells.values()):
                raise DqError(
                    f"The harvest changed nothing: it would store {TOKEN_VARIABLE} in a table.",
                    advice="Have the generator list addresses that need no token.",
                )
    for row in found[0].rows:
        for name in ("data", "format"):
            if name in row.cells:
                row.cells.setdefault(column_key(source_column(name, settings)), row[name])
    return found
