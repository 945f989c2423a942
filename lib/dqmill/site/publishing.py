"""`dq site`: from a release to a folder of pages."""

import os
import re
import shutil
import tempfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain, count
from pathlib import Path
from typing import Any

import jinja2
import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii
from dqmill.core import DqError, Node, in_parallel, workers_for
from dqmill.pages import assets, replaceable_templates
from dqmill.project import Project
from dqmill.release import (
    Archive,
    Edition,
    Snapshot,
    cells_of,
    columns_ever,
    require_apart,
    retired_table,
    successors,
)
from dqmill.site import downloads, facts, folder, rows
from dqmill.site.entities import MOST_ROWS, Entities, entity_pages, gather_entities
from dqmill.site.privacy import Withheld, withhold
from dqmill.site.search import plain_words, write_index
from dqmill.site.settings import COLOURS, Settings, read_settings
from dqmill.site.shape import Table, Tables, find_shape, require_columns, table_named
from markupsafe import Markup

_FIRST_ROWS, _NAMES_A_PAGE = 100, 1000
_ENTITIES_A_WORKER = 1000
# A page's path, its template, and what the template is given.
Page = tuple[str, str, dict[str, Any]]
PageWriter = Callable[[str, str, dict[str, Any]], None]


def write_site(
    target: str | os.PathLike[str], revision: str = "HEAD", *, project: Project | None = None
) -> Edition:
    """Write the readers' site of the release as of `revision`. Returns what it published."""
    archive, target = Archive(project), Path(target)
    settings, node = read_settings(archive.project)
    release = archive.at(revision)
    if not release.tables:
        release.table("")
    require_apart(target, archive.project)
    folder.require_replaceable(target)
    tables = {name: Table(t, _cells(archive.file(t))) for name, t in release.tables.items()}
    retired = successors(archive, release.commit)
    find_shape(tables, retired, settings, node)
    _require_known_columns(tables, settings, node)
    today = successors(archive, None) if settings.withheld_ids else {}
    ever = columns_ever(archive, release) if settings.withheld or settings.public else set()
    withheld = withhold(tables, ever, today, node)
    entities = gather_entities(tables, settings, retired)
    _add_retired_ids(tables, entities)
    edition = facts.public_edition(Edition.of(archive, release), tables, withheld, settings)
    own = archive.project.root / settings.templates if settings.templates else None
    with folder.drafting(target) as draft:
        site = _write_files(draft, tables, entities, edition, settings)
        pages = chain(
            _fixed_pages(site, tables, archive, release, withheld),
            _table_pages(site, tables, entities),
            _name_pages(site, entities),
        )
        write_page = _page_writer(draft, site, own)
        for page in pages:
            write_page(*page)
        _write_entity_pages(write_page, entities)
    # History would keep whoever is withheld later.
    archive.git.keep_out([target])
    return edition


def _cells(file: Path) -> pa.Table:
    return cells_of(file).combine_chunks()


def _require_known_columns(tables: Tables, settings: Settings, node: Node) -> None:
    for key, chosen in (("columns", settings.columns), ("order", settings.order)):
        for name, columns in chosen.items():
            require_columns(table_named(tables, name, node[key][name]), columns, node[key][name])


def _add_retired_ids(tables: Tables, entities: dict[str, Entities]) -> None:
    retired = {
        name: {old: new for new, earlier in sorted(some.earlier.items()) for old in earlier}
        for name, some in entities.items()
    }
    if any(retired.values()):
        with tempfile.TemporaryDirectory() as scratch:
            released = retired_table(retired, file := Path(scratch, "retired.csv"))
            tables.setdefault(released.name, Table(released, _cells(file)))


def _write_files(
    draft: Path, tables: Tables, entities: dict[str, Entities], edition: Edition, settings: Settings
) -> dict[str, Any]:
    """Write all but the pages. Returns `site`, which every template is given."""
    shutil.copytree(
        Path(__file__).with_name("assets"), draft / "assets", copy_function=shutil.copyfile
    )
    for name in ("dq-report.css", "dq-report.js"):
        shutil.copyfile(assets()[name], draft / "assets" / name)
    described: dict[str, dict[str, Any]] = {}
    for name, table in tables.items():
        stem = _stem(name, {other["stem"] for other in described.values()})
        shown = [n for n in settings.columns.get(name, ()) if n in table.columns] or table.columns
        described[name] = {
            "name": name,
            "stem": stem,
            "rows": len(table.cells),
            "description": table.released.resource.get("description"),
            "fields": [
                field | {"filled": len(table.cells) - table.cells[field["name"]].null_count}
                for field in table.released.schema["fields"]
            ],
            "key": table.released.facts["key"],
            "references": {c: parent for c, parent in table.references if parent in tables},
            "shown": shown,
            "pieces": downloads.write_pieces(draft, table.cells.select(shown), stem),
            "downloads": downloads.write_downloads(draft, table, stem, edition),
        }
    files = {name: table["downloads"] for name, table in described.items()}
    downloads.write_descriptions(draft, edition, files)
    cards = [card for some in entities.values() for card in some.cards()]
    return {
        **edition.facts(),
        "description": edition.release.metadata.get("description"),
        "citation": edition.citation(),
        "licence": facts.licence_of(edition),
        **{key: getattr(settings, key) for key in ("publisher", "contact", "url")},
        "colours": {COLOURS[name]: colour for name, colour in settings.colours.items()},
        "tables": described,
        "entities": {name: len(some.ids) for name, some in entities.items()},
        "index": write_index(draft, cards) if cards else None,
        "steps": edition.steps,
        "dataset": facts.dataset_metadata(edition, settings, files),
        # Keeps a browser from mixing the shards of this site with those that it has cached.
        "stamp": zlib.crc32(repr((edition.release.commit, described)).encode()),
        "formats": downloads.FORMATS,
        "most_rows": MOST_ROWS,
    }


def _stem(name: str, taken: set[str]) -> str:
    stem = re.sub("[^a-z0-9_]+", "-", anyascii(name).lower()).strip("-_") or "table"
    return next(s for s in chain([stem], (f"{stem}-{n}" for n in count(2))) if s not in taken)


def _fixed_pages(
    site: dict[str, Any], tables: Tables, archive: Archive, release: Snapshot, withheld: Withheld
) -> Iterator[Page]:
    given: dict[str, dict[str, Any]] = {
        "index": {},
        "data": {},
        "dictionary": {},
        "sources": {"sources": facts.sources(tables, archive, site["commit"])},
        "linking": {"matches": facts.linking(release, withheld)},
        "checks": facts.checks(release, tables, withheld),
        "changes": {},
        "about": {"withholds": bool(withheld.columns or withheld.ids)},
    }
    return ((f"{name}.html", name, own) for name, own in given.items())


def _table_pages(
    site: dict[str, Any], tables: Tables, entities: dict[str, Entities]
) -> Iterator[Page]:
    for name, table in tables.items():
        described = site["tables"][name]
        parents = dict(table.references) | ({table.id: name} if table.id and table.names else {})
        linked = {column: parent for column, parent in parents.items() if parent in entities}
        links = {}
        for parent in set(linked.values()):
            cells = [table.column(c)[:_FIRST_ROWS] for c in linked if linked[c] == parent]
            ids = pa.concat_arrays(cells).drop_null()
            ids = ids.filter(pc.is_in(ids, entities[parent].links.ids))
            links[parent] = rows.links_to(parent, ids, ids)
        first = rows.rows_markup(
            table, table.cells[:_FIRST_ROWS], described["shown"], links, source=False
        )
        browsing = {key: described[key] for key in ("stem", "pieces", "shown", "rows")}
        given = {
            "table": described,
            "first": Markup("\n".join(first.to_pylist())),
            "count": len(first),
            "browsing": browsing | {"linked": [linked.get(name) for name in described["shown"]]},
        }
        yield f"tables/{described['stem']}.html", "table", given


def _name_pages(site: dict[str, Any], entities: dict[str, Entities]) -> Iterator[Page]:
    """Every name in order, for readers and crawlers that run no script."""
    for name, some in entities.items():
        plain = plain_words(pa.array(some.names, pa.string()))
        order, bearers = pc.sort_indices(plain), Counter(keys := plain.to_pylist())
        starts = range(0, max(len(order), 1), _NAMES_A_PAGE)
        firsts = [some.names[order[start].as_py()] for start in starts if len(order)]
        for number, start in enumerate(starts, 1):
            places = order[start : start + _NAMES_A_PAGE]
            links = map(Markup, some.links.markup.take(places).to_pylist())
            details = [bearers[keys[n]] > 1 and some.details(n) for n in places.to_pylist()]
            listed = zip(links, details, strict=True)
            given = {"table": site["tables"][name], "links": listed, "firsts": firsts}
            yield (
                f"names/{given['table']['stem']}.{number}.html",
                "names",
                given | {"number": number},
            )


def _write_entity_pages(write_page: PageWriter, entities: dict[str, Entities]) -> None:
    pages = entity_pages(entities)
    workers = workers_for(sum(len(some.ids) for some in entities.values()), _ENTITIES_A_WORKER)

    def write(path: str) -> None:
        write_page(path, "entity", pages[path]())

    with in_parallel(write, list(pages), workers) as written:
        list(written)


def _page_writer(draft: Path, site: dict[str, Any], own: Path | None) -> PageWriter:
    template = replaceable_templates("site", own)

    def write_page(path: str, name: str, given: dict[str, Any]) -> None:
        try:
            text = template(f"{name}.html").render(
                given, site=site, page=name, root="../" * path.count("/")
            )
        except (jinja2.TemplateError, TypeError, UnicodeError) as error:
            if not own:
                raise
            file, line = getattr(error, "filename", None) or own, getattr(error, "lineno", None)
            raise DqError(
                f"The templates cannot make {path}: {error}.", file=file, line=line
            ) from None
        folder.write_text(draft / path, text)

    return write_page
