"""The rows of a sources file, as the things to fetch and score."""

import re
from dataclasses import dataclass
from datetime import date

from dqmill import clean
from dqmill.errors import DqError
from dqmill.notes import counted, say
from dqmill.score.layout import WITHDRAWN
from dqmill.score.performance import EVERYONE
from dqmill.score.settings import BATCH, OPTIONS, PIPELINE, Settings, is_encoding
from dqmill.score.sheets import Row, Sheet, column_key


@dataclass(frozen=True)
class Source:
    row: Row
    address: str
    created: date
    schema: str
    format: str
    encoding: str


def sources_in(sheet: Sheet, settings: Settings, encoding: str | None) -> list[Source]:
    """Every source that is not withdrawn. `encoding` stands in for the config's."""
    keys = {
        name: column_key(settings[f"{BATCH}.{name}_key"])
        for name in ("data", "schema", "format", "encoding")
    }
    for name, key in keys.items():
        if key and key not in sheet.header:
            say(f'Warning: "{name}_key" names the column {key}, which {sheet.path.name} lacks.')
    for_all = {
        "schema": settings[f"{OPTIONS}.schema.schema"],
        "format": settings[f"{PIPELINE}.format"],
        "encoding": encoding or settings[f"{PIPELINE}.encoding"],
    }
    rows = [row for row in _distinct(sheet) if not row[WITHDRAWN]]
    if withdrawn := sum(bool(row[WITHDRAWN]) for row in sheet.rows):
        say(f"Skipping {counted(withdrawn, 'withdrawn source')}; earlier results still count.")
    if not rows:
        raise DqError(
            "This file lists no source to score.",
            file=sheet.path,
            advice="Add rows to it, or run `dq generate ckan URL`.",
        )
    sources = []
    for row, created in zip(rows, creation_days(sheet, rows, settings), strict=True):
        own = {name: (keys[name] and row[keys[name]]) or for_all[name] for name in for_all}
        if own["encoding"] and not is_encoding(own["encoding"]):
            problem = f"{own['encoding']!r} is not the name of an encoding."
            raise sheet.error(row, keys["encoding"] or "data", problem)
        sources.append(Source(row, row[keys["data"]], created, **own))
    return sources


def creation_days(sheet: Sheet, rows: list[Row], settings: Settings) -> list[date]:
    """Each `created_at`. Without a `date_order` the day is first, unless it cannot be."""
    order = settings["timeliness.date_order"].upper()
    texts = {row["created_at"] for row in rows}
    readings = []
    for attempt in [order] if order else ["DMY", "MDY"]:
        readings.append(days := {text: _day(text, attempt) for text in texts})
        if all(days.values()):
            return [day for row in rows if (day := days[row["created_at"]])]
    unread = [row for row in rows if not readings[0][row["created_at"]]]
    raise sheet.error(
        unread[0],
        "created_at",
        f"{unread[0]['created_at']!r} is not a date in the order {order or 'DMY'} "
        f"({counted(len(unread), 'such row')}).",
        'Write it as 2024-03-31, or set "date_order" under "timeliness".',
    )


def _day(text: str, order: str) -> date | None:
    iso = text[:10] if re.match(r"\d{4}-\d\d-\d\d(T|$)", text) else clean.parse_date(text, order)
    try:
        return date.fromisoformat(f"{iso}-01-01"[:10])
    except ValueError:
        return None


def _distinct(sheet: Sheet) -> list[Row]:
    """A row that is listed twice is one source. Two different rows cannot share an id."""
    rows: dict[str, Row] = {}
    for row in sheet.rows:
        for key in ("id", "publisher_id"):
            if not row[key]:
                raise sheet.error(row, key, "This cell is empty, and every source needs it.")
        if row["publisher_id"] == EVERYONE:
            problem = f"{EVERYONE!r} stands for all publishers together."
            raise sheet.error(row, "publisher_id", problem, "Give this one another id.")
        if (first := rows.setdefault(row["id"], row)).cells != row.cells:
            problem = f"The id {row['id']!r} is also on line {first.line}."
            raise sheet.error(row, "id", problem, "Give each source its own id.")
    return list(rows.values())
