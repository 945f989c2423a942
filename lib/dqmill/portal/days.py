"""The dates in a project's tables, however a spreadsheet has spelled them."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date
from functools import lru_cache
from typing import NoReturn

from dqmill.notes import counted
from dqmill.portal.settings import Settings
from dqmill.tables import HandTable, Row
from dqmill.values import first_day, from_excel_serial, parse_date, read_dates

ISO_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(T|$)")
# Catalogues that write dots put the day first.
_DOTTED = re.compile(r"\d\d?\. ?\d\d?\.")
_ADVICE = 'Write it as 2024-03-31, or set "date_order" under "timeliness" to "DMY" or "MDY".'


def creation_days(sheet: HandTable, rows: list[Row], settings: Settings) -> list[date]:
    """Each `created_at`. Without a `date_order`, the column itself has to settle the order."""
    order = settings["timeliness.date_order"].upper()
    counts = Counter(row["created_at"] for row in rows)
    texts = list(counts)
    if not order and any(map(_DOTTED.match, texts)):
        order = "DMY"
    column = read_dates(list(map(_date_part, texts)), list(counts.values()), order or None)

    def refuse(places: Sequence[int], problem: str, advice: str) -> NoReturn:
        odd = {texts[place] for place in places}
        found = [row for row in rows if row["created_at"] in odd]
        problem = f"{counted(len(found), 'date')}, such as {found[0]['created_at']!r}, {problem}."
        raise sheet.error(found[0], "created_at", problem, advice)

    if unread := [place for place, day in enumerate(column.dates) if not day]:
        refuse(unread, f"cannot be read in the order {column.order}", _ADVICE)
    if doubt := column.order_doubt:
        refuse(doubt.places, doubt.problem, _ADVICE)
    if doubt := column.century_doubt:
        refuse(doubt.places, doubt.problem, "Write the year in full, as in 2024-03-31.")
    days = {text: first_day(day) for text, day in zip(texts, column.dates, strict=True) if day}
    return [days[row["created_at"]] for row in rows]


@lru_cache(maxsize=2048)
def first_of_month(text: str) -> str:
    """As ISO text. That the day is the first settles the order."""
    days = (day_of(text, order) for order in ("DMY", "MDY"))
    return next((day.isoformat() for day in days if day and day.day == 1), text)


def day_of(text: str, order: str | None = None) -> date | None:
    """A year or a month alone gives its first day."""
    iso = parse_date(_date_part(text), order)
    return first_day(iso) if iso else None


def _date_part(text: str) -> str:
    """Catalogues put all sorts of things after ISO's `T`, and spreadsheets leave day numbers."""
    return text[:10] if ISO_DAY.match(text) else from_excel_serial(text) or text
