"""From scored files to rankings, monthly series, and where the points went."""

import re
from collections import Counter, defaultdict
from datetime import date

from dqmill.portal import EVERYONE, performance_rows
from dqmill.report.drawing import month
from dqmill.report.survey import PRIVATE, Facts, page_name
from dqmill.score import FULL_SCORE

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
