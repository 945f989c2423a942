"""Stored scores as a board: rankings, monthly series, and where the points went."""

import re
from collections import Counter, defaultdict
from datetime import date, datetime
from pathlib import Path

from dqmill.core import DqError, redact
from dqmill.pages import month
from dqmill.portal import EVERYONE, Settings, creation_days, load_table, source_column
from dqmill.report.survey import PRIVATE, Facts, Survey, page_name, shortened
from dqmill.score import (
    FULL_SCORE,
    load_results,
    moment_of,
    newest_results,
    performance_rows,
    score_in,
)
from dqmill.tables import HandTable, Row, column_key

# Data Quality Dashboard's bands, and the files that it expects of a publisher in three months.
BANDS = {"0": 0, "1–20": 20, "21–40": 40, "41–60": 60, "61–80": 80, "81–99": 99, "100": 1000}
RECENT_MONTHS = 3
NOT_A_TABLE = "no readable table"
_MISSING = ("it could not be fetched", "there is no such file")
_CAUSES_SHOWN = 6
_LOSS = re.compile(r"(\d+\.\d) for (?:([\w.-]+) \(([\d,]+)\)|being ([\d,]+ days?) late)")
_REPAIR = re.compile(r"Best repair: (.+?\))\.")


def explained(summary: str) -> Facts:
    """A score's summary, taken apart. Its own words stay private."""
    losses = [
        {"points": float(points), "cause": code or "late", "count": count or days}
        for points, code, count, days in _LOSS.findall(summary)
    ]
    repair = _REPAIR.search(summary)
    if summary.startswith("Scores 0: "):
        is_missing = summary.removeprefix("Scores 0: ").startswith(_MISSING)
        cause = "could not be fetched" if is_missing else NOT_A_TABLE
        losses, repair = [{"points": FULL_SCORE, "cause": cause, "count": ""}], None
    said = "" if repair or summary == "No errors." else summary
    return {"losses": losses, "repair": repair and repair[1], PRIVATE: {"summary": said}}


def board(publishers: list[Facts], today: date | None) -> Facts:
    """`today` is the day of the last run. The score stage has no dates, so it gives None."""
    files = [file for publisher in publishers for file in publisher["files"]]
    for publisher in publishers:
        own = publisher["files"]
        own.sort(key=lambda file: file.get("created", ""), reverse=True)
        publisher |= _figures(own)
        publisher["page"] = page_name("publisher" if today else "source", publisher["id"])
        publisher["newest"] = (
            {k: own[0][k] for k in ("created", "score")} if own and today else None
        )
    publishers.sort(key=lambda p: (not p["count"], -(p["score"] or 0), p["title"].casefold()))
    ranks: dict[int, int] = {}
    for place, publisher in enumerate(publishers, 1):
        publisher["rank"] = publisher["count"] and ranks.setdefault(publisher["score"], place)
    ranked = sum(bool(publisher["count"]) for publisher in publishers)
    whole = {"publishers": publishers, "ranked": ranked, **_figures(files)}
    if today:
        _add_months(whole, today)
        whole["recent"] = _recent(files, len(publishers), today)
    return whole


def _figures(files: list[Facts]) -> Facts:
    scores = [file["score"] for file in files]
    bands = Counter(next(name for name, top in BANDS.items() if s <= top) for s in scores)
    moves = [file["score"] - file["before"] for file in files if file.get("before") is not None]
    return {
        "count": len(files),
        "score": round(sum(scores) / len(scores)) if scores else None,
        "valid": scores.count(FULL_SCORE),
        "zero": scores.count(0),
        "bands": [[name, bands[name]] for name in BANDS],
        "causes": _causes(files),
        "better": sum(move > 0 for move in moves),
        "worse": sum(move < 0 for move in moves),
        "new": len(files) - len(moves),
    }


def _causes(files: list[Facts]) -> list[Facts]:
    """Each cause's points off the mean. A file can lose only 100, which its causes then share."""
    points: dict[str, float] = defaultdict(float)
    touched: Counter[str] = Counter()
    for file in files:
        total = sum(loss["points"] for loss in file["losses"]) or 1
        for loss in file["losses"]:
            points[loss["cause"]] += loss["points"] / total * (FULL_SCORE - file["score"])
            touched[loss["cause"]] += 1
    dearest = sorted(points, key=lambda cause: -points[cause])[:_CAUSES_SHOWN]
    return [{"cause": c, "points": points[c] / len(files), "files": touched[c]} for c in dearest]


def _add_months(whole: Facts, today: date) -> None:
    owners = {publisher["id"]: publisher for publisher in whole["publishers"] if publisher["count"]}
    scored = [
        (name, date.fromisoformat(file["created"]), file["score"])
        for name, publisher in owners.items()
        for file in publisher["files"]
    ]
    for row in performance_rows(scored, list(owners), today):
        owner = whole if row["publisher_id"] == EVERYONE else owners[row["publisher_id"]]
        files, files_to_date = int(row["files_count"]), int(row["files_count_to_date"])
        if files_to_date:
            own = [int(row[key]) if files else None for key in ("score", "valid")]
            to_date = [int(row[f"{key}_to_date"]) for key in ("score", "valid")]
            label = month(row["month_of_creation"])
            owner.setdefault("months", []).append([label, files, *own, *to_date])


def _recent(files: list[Facts], publishers: int, today: date) -> Facts:
    """The dashboard's headline, in which a publisher that publishes nothing costs points."""
    year, index = divmod(today.year * 12 + today.month - 1 - RECENT_MONTHS, 12)
    since = date(year, index + 1, 1).isoformat()
    scores = [file["score"] for file in files if file["created"] >= since]
    due = max(len(scores), RECENT_MONTHS * publishers)
    return {
        "since": since,
        "count": len(scores),
        "due": due,
        "score": round(sum(scores) / due),
        "valid": scores.count(FULL_SCORE),
    }


LONGEST_TITLE = 300
_DETAILS = ("type", "contact", "email")


def portal_board(survey: Survey, settings: Settings) -> Facts:
    if not settings.path("source_file").exists():
        return {}  # Then it is some other table that happens to be called results.csv.
    results = load_results(settings)
    listed, known = (
        {row["id"]: row for row in load_table(settings.path(key), ["id"]).rows if row["id"]}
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
        for row in load_table(settings.path("run_file")).rows
    ]
    last = max((row["timestamp"] for row in newest), key=moment_of)
    older = [row for row in results.rows if row["timestamp"] != last]
    earlier = newest_results(HandTable(results.path, results.header, older))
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
    sheet = load_table(path)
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
