"""Stored scores as a board: rankings, monthly series, and where the points went."""

from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import date, datetime
from pathlib import Path
from statistics import fmean

from dqmill.core import DqError, redact
from dqmill.pages import month
from dqmill.portal import EVERYONE, Settings, creation_days, load_table, source_column
from dqmill.report.sections.losses import explained
from dqmill.report.survey import Facts, Survey, page_name, shortened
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
_CAUSES_SHOWN = 6
# The files behind each figure, which get a page.
_LISTS: dict[str, tuple[str, Callable[[Facts], bool]]] = {
    "zero": ("Files that score 0", lambda file: file["score"] == 0),
    "valid": ("Valid files", lambda file: file["score"] == FULL_SCORE),
    "better": ("Files that score higher", lambda file: _move(file) > 0),
    "worse": ("Files that score lower", lambda file: _move(file) < 0),
    "new": ("Files scored for the first time", lambda file: file.get("before") is None),
}


def _move(file: Facts) -> int:
    return 0 if file.get("before") is None else file["score"] - file["before"]


def _lists(publishers: list[Facts], kind: str) -> Facts:
    """Each list names its files by their publisher's place and their own."""
    lists = {}
    files = [(n, at, f) for n, one in enumerate(publishers) for at, f in enumerate(one["files"])]
    has_earlier = any(file.get("before") is not None for *_, file in files)
    for name, (title, belongs) in _LISTS.items():
        places = [(n, at) for n, at, file in files if belongs(file)]
        if places and (name != "new" or has_earlier):
            lists[name] = {"title": title, "page": f"files-{kind}-{name}.html", "places": places}
    return lists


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
    whole["lists"] = _lists(publishers, "portal" if today else "stage")
    if today:
        _add_months(whole, today)
        whole["recent"] = _recent(files, len(publishers), today)
    return whole


def _figures(files: list[Facts]) -> Facts:
    scores = [file["score"] for file in files]
    bands = Counter(next(name for name, top in BANDS.items() if s <= top) for s in scores)
    return {
        "count": len(files),
        "score": round(sum(scores) / len(scores)) if scores else None,
        **{name: sum(map(belongs, files)) for name, (_, belongs) in _LISTS.items()},
        "bands": [[name, bands[name]] for name in BANDS],
        "causes": _causes(files),
    }


def _causes(files: list[Facts]) -> list[Facts]:
    """Each cause's points off the mean score. Together they are all that it lacks."""
    points: Counter[str] = Counter()
    touched = defaultdict(set)
    if not any(file["losses"] for file in files):
        return []
    for number, file in enumerate(files):
        unexplained = [{"cause": "no reason stored", "points": FULL_SCORE - file["score"]}]
        for loss in file["losses"] or unexplained * (file["score"] < FULL_SCORE):
            points[loss["cause"]] += loss["points"]
            touched[loss["cause"]].add(number)
    causes = [(cause, lost, touched[cause]) for cause, lost in points.most_common()]
    if len(rest := causes[_CAUSES_SHOWN:]) > 1:
        others = set().union(*(own for *_, own in rest))
        causes[_CAUSES_SHOWN:] = [(f"{len(rest)} other causes", sum(c[1] for c in rest), others)]
    return [{"cause": c, "points": lost / len(files), "files": len(own)} for c, lost, own in causes]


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
        {"time": row["timestamp"], "score": _whole(row["total_score"])}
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
                **explained(row["summary"], score_in(results, row)),
            }
        )
    courses = _courses(results, {row["source_id"]: row["publisher_id"] for row in newest})
    publishers = [
        _publisher(known.get(name), name, known) | {"files": own, "runs": courses.get(name, [])}
        for name, own in files.items()
    ]
    day = datetime.fromisoformat(last).date()
    about = {"kind": "portal", "run": day.isoformat(), "runs": runs, "has_earlier": bool(earlier)}
    return board(publishers, day) | about


def _whole(text: str) -> int | None:
    return int(text) if text.isdecimal() else None


def _courses(results: HandTable, owners: dict[str, str]) -> dict[str, list[Facts]]:
    """Each publisher's mean score after each run that scored a file of theirs."""
    by_run = defaultdict(list)
    for row in results.rows:
        if row["source_id"] in owners:
            by_run[row["timestamp"]].append(row)
    scores: dict[str, dict[str, int]] = defaultdict(dict)
    courses = defaultdict(list)
    for time in sorted(by_run, key=moment_of):
        for row in by_run[time]:
            scores[owners[row["source_id"]]][row["source_id"]] = score_in(results, row)
        for owner in {owners[row["source_id"]] for row in by_run[time]}:
            courses[owner].append({"time": time, "score": round(fmean(scores[owner].values()))})
    return courses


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
                "file": row["file"],
                "title": "/".join(parts[2:] or parts[-1:]),
                "rows": _whole(row["rows"]),
                "score": score_in(sheet, row),
                **explained(row["summary"], score_in(sheet, row)),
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
