"""Tables: the data dictionary, column profiles, and changes since the last release."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from dqmill.core import DqError
from dqmill.report.survey import MOST_ROWS, PRIVATE, Facts, Page, Survey, page_name, shortened

if TYPE_CHECKING:
    from dqmill.diff import Diff


# `make` compares tables up to this size. It only notes that a larger one differs.
QUICK_BYTES = 2_000_000


def release_changes(survey: Survey, sums: dict[str, str | None], schema: object) -> Facts | None:
    manifest = survey.watch(survey.project.data_dir / "release" / "datapackage.json")
    if not manifest:
        return None
    from dqmill.release import Archive, releases, table_name

    archive = Archive(survey.project)
    last, released = releases(survey.project, limit=1), archive.latest().tables
    if not last or not released:
        return None
    tables: Facts = {}
    for name, md5 in sums.items():
        short = table_name(name.removeprefix("fuse/"))
        was = released.get(short)
        if not was or was.md5 == md5:
            tables[name] = {"state": "same" if was else "new"}
            continue
        basis, path = [was.md5, md5, schema], survey.project.data_dir / name
        found = survey.recall(f"change {name}", basis)
        if not found and md5 and (survey.thorough or path.stat().st_size <= QUICK_BYTES):
            if found := _compared(survey, short):
                survey.keep(f"change {name}", basis, found)
            found = found or {"state": "unavailable"}
        tables[name] = {"old_rows": was.facts["rows"], **(found or {"state": "differs"})}
    built = {table_name(name.removeprefix("fuse/")) for name in sums}
    return {
        "commit": last[0].commit[:8],
        "date": last[0].date,
        "tables": tables,
        "withdrawn": sorted(released.keys() - built),
        PRIVATE: {"message": last[0].message.partition("\n")[0]},
    }


def _compared(survey: Survey, table: str) -> Facts | None:
    from dqmill.release import changes

    diff = changes(survey.project, [table]).tables.get(table)
    return _described(diff) if diff else None


def _described(diff: Diff) -> Facts:
    def cut(cells: dict[str, str]) -> dict[str, str]:
        return {name: shortened(cell) for name, cell in cells.items()}

    return {
        "state": "compared" if diff.differs else "same",
        **diff.counts(),
        "key": diff.key,
        "repeated": diff.repeated,
        "by_column": [
            {
                "name": name,
                "cells": count,
                PRIVATE: {
                    "pairs": [(shortened(a, 80), shortened(b, 80), n) for a, b, n in pairs[:3]]
                },
            }
            for name, count, pairs in diff.changes_by_column
        ],
        PRIVATE: {
            "added": [cut(row.cells) for row in diff.added_rows(MOST_ROWS)],
            "removed": [cut(row.cells) for row in diff.removed_rows(MOST_ROWS)],
            "changed": [
                {"cells": cut(row.cells), "old": cut(row.old)}
                for row in diff.changed_rows(MOST_ROWS)
            ],
        },
    }


LONGEST_VALUE = 60
_FORMATS = (".csv", ".tsv", ".parquet", ".jsonl")


def gather(survey: Survey) -> Facts | None:
    schema_file = survey.project.schema_file
    found = survey.watch(schema_file)
    schemas = survey.remember("schemas", found, partial(_schemas, survey)) if found else {}
    sums = {name: md5 for name, md5 in survey.outline["sums"].items() if name.endswith(_FORMATS)}
    release = release_changes(survey, sums, found)
    tables = []
    for name in sorted({*schemas, *sums}):
        path = survey.project.data_dir / name
        basis = sums.get(name) or survey.watch(path)
        profile = survey.recall(f"profile {name}", basis)
        if basis and not profile and survey.thorough:
            profile = survey.remember(f"profile {name}", basis, partial(_profile, path))
        profile = profile or {"rows": survey.outline["rows"].get(name), "columns": {}}
        fields = {field["name"]: field for field in schemas.get(name, [])}
        # In a file that no script wrote, a lost header leaves a row's values as the names.
        names = {**fields, **profile["columns"]} if name in sums else fields
        title = name.removeprefix("fuse/")
        tables.append(
            {
                "title": title,
                "page": page_name("table", title, name),
                "file": survey.portable(str(path)),
                "is_built": bool(basis),
                "rows": profile["rows"],
                "columns": [
                    fields.get(column, {"name": column})
                    | {"profile": profile["columns"].get(column)}
                    for column in names
                ],
                "is_profiled": bool(profile["columns"]),
                "change": release and release["tables"].get(name),
            }
        )
    return {"tables": tables, "release": release} if tables else None


def pages(facts: Facts) -> Iterator[Page]:
    release = facts["release"] and facts["release"] | {"tables": None}
    for table in facts["tables"]:
        yield Page(table["page"], "table", table["title"], {"table": table, "release": release})
    yield Page("tables.html", "tables", "Tables", facts)


def _schemas(survey: Survey) -> Facts:
    from dqmill.check import Datavalid
    from dqmill.core import is_glob

    try:
        files = Datavalid.of_project(survey.project).files
    except DqError:
        return {}  # The checks say what is wrong with it.
    return {
        name: [_field(column.field()) for column in schema.columns]
        for name, schema in files.items()
        if not is_glob(name)
    }


def _field(field: Facts) -> Facts:
    """Allowed values and limits are private, since schemas are often drafted from the data."""
    given = field.get("constraints", {})
    limits = []
    if "enum" in given:
        limits.append(f"One of: {', '.join(given['enum'])}")
    if "minimum" in given:
        limits.append(f"From {given['minimum']} to {given['maximum']}")
    return {
        **{key: field.get(key) for key in ("name", "type", "description")},
        "marks": [mark for mark in ("required", "unique") if given.get(mark)],
        PRIVATE: {"limits": limits, "pattern": given.get("pattern")},
    }


def _profile(path: Path) -> Facts:
    from dqmill.tables import UnreadableFileError, profile_column, read_table

    try:
        cells = read_table(path, keep_all=True).cells
    except UnreadableFileError:
        return {"rows": None, "columns": {}}
    columns = {
        column.name: {
            "type": column.type,
            "filled": len(cells) - column.blanks,
            "distinct": column.distinct,
            PRIVATE: {
                "top": [[shortened(value, LONGEST_VALUE), count] for value, count in column.top],
                "odd": [[shortened(odd.example, LONGEST_VALUE), odd.count] for odd in column.odd],
                "histogram": column.histogram and vars(column.histogram),
            },
        }
        for column in map(profile_column, cells.column_names, cells.columns)
    }
    return {"rows": len(cells), "columns": columns}
