"""How each fused table differs from the last release."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dqmill.report.survey import MOST_ROWS, PRIVATE, Facts, Survey, shortened

if TYPE_CHECKING:
    from dqmill.diff import Diff

# `make` compares tables up to this size. It only notes that a larger one differs.
QUICK_BYTES = 2_000_000


def gather(survey: Survey, sums: dict[str, str | None], schema: object) -> Facts | None:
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
