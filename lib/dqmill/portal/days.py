"""The dates in a project's tables, however a spreadsheet has spelled them."""

import re
from datetime import date
from functools import lru_cache

from dqmill import clean
from dqmill.notes import counted
from dqmill.portal.settings import Settings
from dqmill.portal.sheets import Row, Sheet

ISO_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(T|$)")
# No country writes the month first with dots.
_DOTTED = re.compile(r"\d\d?\. ?\d\d?\.")
_ADVICE = 'Write it as 2024-03-31, or set "date_order" under "timeliness" to "DMY" or "MDY".'


def creation_days(sheet: Sheet, rows: list[Row], settings: Settings) -> list[date]:
    """Each `created_at`. Without a `date_order`, the column itself has to settle the order."""
    order = settings["timeliness.date_order"].upper()
    texts = {row["created_at"] for row in rows}
    orders = [order] if order else ["DMY"] if any(map(_DOTTED.match, texts)) else ["DMY", "MDY"]
    readings = {name: {text: day_of(text, name) for text in texts} for name in orders}
    likeliest = max(orders, key=lambda name: sum(map(bool, readings[name].values())))
    days = readings[likeliest]
    if unread := [row for row in rows if not days[row["created_at"]]]:
        problem = f"is not a date in the order {likeliest} ({counted(len(unread), 'such row')})"
        raise sheet.error(
            unread[0], "created_at", f"{unread[0]['created_at']!r} {problem}.", _ADVICE
        )
    for other in readings.values():
        if other != days and all(other.values()):
            row = next(row for row in rows if other[row["created_at"]] != days[row["created_at"]])
            text = row["created_at"]
            problem = f"{text!r} is {days[text]} or {other[text]}, and no other row says which."
            raise sheet.error(row, "created_at", problem, _ADVICE)
    return [day for row in rows if (day := days[row["created_at"]])]


@lru_cache(maxsize=2048)
def first_of_month(text: str) -> str:
    """As ISO text. That the day is the first settles the order."""
    days = (day_of(text, order) for order in ("DMY", "MDY"))
    return next((day.isoformat() for day in days if day and day.day == 1), text)


def day_of(text: str, order: str | None = None) -> date | None:
    """A year or a month alone gives its first day."""
    if ISO_DAY.match(text):
        iso: str | None = text[:10]
    else:
        from dqmill.values import from_excel_serial

        iso = from_excel_serial(text) or clean.parse_date(text, order)
    try:
        return date.fromisoformat(f"{iso}-01-01"[:10])
    except ValueError:
        return None
