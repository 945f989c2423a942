"""What the pages that write themselves say: sources, linking, checks, changes and metadata."""

from collections import Counter
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

import pyarrow.compute as pc
from dqmill.build import FETCHED, RAW
from dqmill.pages import rule_label
from dqmill.release import Archive, Edition, Snapshot
from dqmill.site import rows
from dqmill.site.downloads import MEDIA_TYPES, Download
from dqmill.site.privacy import Withheld
from dqmill.site.settings import Settings
from dqmill.site.shape import Tables

_COLUMN_CHANGES = ("columns_added", "columns_removed", "columns_moved", "columns_renamed")
_DESCRIPTIVE = ("description", "licenses", "keywords", "homepage")


def public_edition(
    edition: Edition, tables: Tables, withheld: Withheld, settings: Settings
) -> Edition:
    """The edition as it would be had the withheld never been in it."""

    def counts(table: str, facts: dict[str, Any] | None) -> dict[str, Any] | None:
        def is_public(name: str) -> bool:
            return (table, name) not in withheld.columns

        return facts and {
            key: list(filter(is_public, value)) if key in _COLUMN_CHANGES else value
            for key, value in facts.items()
        }

    steps = [
        replace(
            step,
            version=step.date if withheld.is_in(step.version) else step.version,
            subject=withheld.scrubbed(step.subject) or "",
            tables={name: counts(name, facts) for name, facts in step.tables.items()},
        )
        for step in edition.steps
    ]
    metadata = withheld.scrubbed({key: edition.release.metadata.get(key) for key in _DESCRIPTIVE})
    metadata |= {"description": settings.description} if settings.description else {}
    metadata |= {"licenses": [{"name": settings.licence}]} if settings.licence else {}
    released = {name: table.released for name, table in tables.items()}
    release = replace(edition.release, metadata=metadata, tables=released)
    return replace(edition, release=release, title=settings.title or edition.title, steps=steps)


def sources(tables: Tables, archive: Archive, commit: str) -> list[dict[str, Any]]:
    """Each file that rows name, with their counts and dates, and when it last changed."""
    found: dict[str, dict[str, Any]] = {}
    for table in tables.values():
        if rows.FILE not in table.columns:
            continue
        cells, dated = table.cells.select([rows.FILE]), rows.date_columns(table)[:1]
        if dated:
            cells = cells.append_column("shown", table.cells[dated[0]])
            cells = cells.take(pc.sort_indices(rows.sort_key(table.column(dated[0]))))
        spans = [("shown", "first"), ("shown", "last")] if dated else []
        groups = cells.group_by(rows.FILE, use_threads=False).aggregate([([], "count_all"), *spans])
        for group in groups.to_pylist():
            if file := group[rows.FILE]:
                use = {"table": table.name, "rows": group["count_all"]}
                use |= {"first": group.get("shown_first"), "last": group.get("shown_last")}
                found.setdefault(file, {"file": file, "uses": []})["uses"].append(use)
    days = _days_recorded(archive, commit) if found else {}
    for file, source in found.items():
        above = [file, *map(str, PurePosixPath(file).parents)]
        source["recorded"] = next((days[path] for path in above if path in days), None)
    return [found[file] for file in sorted(found)]


def _days_recorded(archive: Archive, commit: str) -> dict[str, str]:
    """When the pointer to each raw or fetched file or folder last changed."""
    data = archive.relative(archive.project.data_dir)
    places = [f"{data}/{name}{end}" for name in (RAW, FETCHED) for end in ("", ".pointers", ".dvc")]
    options = ["--format=%x01%as", "--name-only", "--relative", "--no-renames", "-z"]
    days: dict[str, str] = {}
    for entry in archive.git.output("log", *options, commit, "--", *places).split("\x01")[1:]:
        day, *names = (name.strip() for name in entry.split("\0"))
        for name in filter(None, names):
            path = name.removeprefix(f"{data}/").removesuffix(".dvc").replace(".pointers/", "/", 1)
            days.setdefault(path, day)
    return days


def linking(release: Snapshot, withheld: Withheld) -> list[dict[str, Any]]:
    """Each match with its audit. An audit of a release that recorded no match stands alone."""
    audits = {audit["name"]: audit for audit in release.audits}
    matches = [
        match | {"audit": audits.get(match["audit"]), "script": withheld.scrubbed(match["script"])}
        for match in release.provenance.get("linking", ())
    ]
    return matches or [{"audit": audit} for audit in audits.values()]


def checks(release: Snapshot, tables: Tables, withheld: Withheld) -> dict[str, Any]:
    recorded = release.provenance.get("checks", {})
    results = [
        result | {"label": rule_label(result["rule"])}
        for result in recorded.get("results", ())
        if result["table"] in tables and not withheld.is_in(f"{result['rule']} {result['column']}")
    ]
    results.sort(key=lambda result: result["status"] == "pass")
    others = recorded.get("others", {})
    statuses = Counter(result["status"] for result in results) + Counter(others)
    return {"results": results, "others": sum(others.values()), "statuses": statuses}


def licence_of(edition: Edition) -> str | None:
    first = (edition.release.metadata.get("licenses") or [{}])[0]
    return first.get("path") or first.get("title") or first.get("name")


def dataset_metadata(
    edition: Edition, settings: Settings, downloads: dict[str, list[Download]]
) -> dict[str, Any]:
    """schema.org's `Dataset`."""
    base = f"{settings.url.rstrip('/')}/" if settings.url else ""
    tables = edition.release.tables
    usual = f"{edition.citation()} It holds these tables: {', '.join(tables)}."
    facts = {
        "@context": "https://schema.org",
        "@type": "Dataset",
        "name": edition.title,
        "description": edition.release.metadata.get("description") or usual,
        "version": edition.version,
        "identifier": edition.release.commit,
        "datePublished": edition.steps[-1].date,
        "dateModified": edition.date,
        "url": base,
        "license": licence_of(edition),
        "keywords": edition.release.metadata.get("keywords"),
        "creator": settings.publisher and {"@type": "Organization", "name": settings.publisher},
        "isAccessibleForFree": True,
        "variableMeasured": [
            f"{name}.{c}" for name, table in tables.items() for c in table.columns
        ],
        "distribution": [
            {
                "@type": "DataDownload",
                "encodingFormat": MEDIA_TYPES[one.format],
                "contentUrl": base + one.path,
            }
            for some in downloads.values()
            for one in some
        ],
    }
    return {key: value for key, value in facts.items() if value}
