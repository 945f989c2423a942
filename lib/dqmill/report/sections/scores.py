"""Reads stored scores into a board: its publishers, each with its files and figures."""

from collections import defaultdict
from datetime import datetime
from pathlib import Path

from dqmill.core import DqError, redact
from dqmill.portal import Row, Settings, Sheet, column_key, creation_days, source_column
from dqmill.report.sections.rankings import board, explained
from dqmill.report.survey import Facts, Survey, shortened
from dqmill.score import load_results, moment_of, newest_results, score_in

LONGEST_TITLE = 300
_DETAILS = ("type", "contact", "email")


def portal_board(survey: Survey, settings: Settings) -> Facts:
    if not settings.path("source_file").exists():
        return {}  # Then it is some other table that happens to be called results.csv.
    results = load_results(settings)
    listed, known = (
        {row["id"]: row for row in Sheet.load(settings.path(key), ["id"]).rows if row["id"]}
        for key in ("source_file", "publisher_file")
    )
    newest = [row for source, row in newest_results(results).items() if source in listed]
    if not results.rows:
        return {}
    if not newest:
        problem = f"This file lists none of the sources that {results.path.name} has scores for."
        raise DqError(problem, file=settings.path("source_file"), advice="Restore it, or `dq run`.")
    runs = [
        {"time": row["timestamp"], "score": row["total_score"]}
        for row in Sheet.load(settings.path("run_file")).rows
    ]
    last = max((row["timestamp"] for row in newest), key=moment_of)
    older = [row for row in results.rows if row["timestamp"] != last]
    earlier = newest_results(Sheet(results.path, results.header, older))
    files: dict[str, list[Facts]] = {name: [] for name in known}
    for row, created in zip(newest, creation_days(results, newest, settings), strict=True):
        source, before = listed[row["source_id"]], earlier.get(row["source_id"])
        address = survey.portable(redact(row["data"]))
        files.setdefault(row["publisher_id"], []).append(
            {
                "title": shortened(redact(source["title"]), LONGEST_TITLE)
                or address.rpartition("/")[2]
                or source["id"],
                "address": address,
                "format": source[column_key(source_column("format", settings))],
                "schema": survey.portable(redact(row["schema"] or source["schema"])),
                "period": source["period_id"],
                "created": created.isoformat(),
                "withdrawn": bool(source["withdrawn_at"]),
                "score": score_in(results, row),
                "before": score_in(results, before) if before else None,
                **explained(row["summary"]),
            }
        )
    publishers = [
        _publisher(known.get(name), name, known) | {"files": files[name]} for name in files
    ]
    day = datetime.fromisoformat(last).date()
    about = {"kind": "portal", "run": day.isoformat(), "runs": runs, "has_earlier": bool(earlier)}
    return board(publishers, day) | about


def stage_board(path: Path) -> Facts:
    """A file's publisher is its folder, as in `raw/PUBLISHER/roster.csv`."""
    sheet = Sheet.load(path)
    if not {"file", "score"} <= sheet.header.keys():
        return {}
    files = defaultdict(list)
    for row in sheet.rows:
        *folders, _ = parts = row["file"].split("/")
        files[folders[:2][-1] if folders else "data"].append(
            {
                "title": "/".join(parts[2:] or parts[-1:]),
                "rows": int(row["rows"]) if row["rows"].isdecimal() else None,
                "score": score_in(sheet, row),
                **explained(row["summary"]),
            }
        )
    publishers = [{"id": name, "title": name, "files": own} for name, own in files.items()]
    return board(publishers, None) | {"kind": "stage"} if files else {}


def _publisher(row: Row | None, name: str, known: dict[str, Row]) -> Facts:
    row = row or Row({})
    parent = known.get(row["parent_id"])
    return {
        "id": name,
        "title": shortened(row["title"] or name, LONGEST_TITLE),
        "parent": (parent and parent["title"]) or row["parent_id"],
        **{key: row[key] for key in _DETAILS},
        "homepage": redact(row["homepage"]),
    }
