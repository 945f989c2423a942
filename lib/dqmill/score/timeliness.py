"""The period that each source is about, and how late after it the source came out."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date, datetime
from itertools import chain

from dqmill.notes import counted, say
from dqmill.portal import FIRST_SEEN, ListedFile, Settings, source_column
from dqmill.score.formula import DAYS_PER_MONTH
from dqmill.tables import HandTable, column_key
from dqmill.values import find_period, possible_orders

PERIOD = "period_id"
STORED_DAY = "%d-%m-%Y"

Span = tuple[date, date]


def days_late(sheet: HandTable, sources: list[ListedFile], settings: Settings) -> list[float]:
    """Also puts each source's period in the sheet."""
    columns = _columns(sheet, settings)
    orders = _orders(sources, columns, settings["timeliness.date_order"].upper())
    is_searched = PERIOD in columns[:-1] or columns == [PERIOD]
    periods = [
        (None if is_searched else _correction(source, order)) or _period(source, columns, order)
        for source, order in zip(sources, orders, strict=True)
    ]
    lacking = [source for source, period in zip(sources, periods, strict=True) if not period]
    if lacking:
        _report(lacking, len(sources), sheet, columns, settings)
    sheet.add_columns([PERIOD])
    allowance = settings["timeliness.timeliness_period"] * DAYS_PER_MONTH
    delays = []
    for source, period, order in zip(sources, periods, orders, strict=True):
        start, end = period or (source.created, source.created)
        row = source.row
        # What a person wrote gives way only to the same dates in the stored spelling.
        is_respelled = is_searched and period and period == _correction(source, order)
        if not row[PERIOD] or _stored(row[PERIOD]) or is_respelled:
            row.cells[PERIOD] = f"{start:{STORED_DAY}}/{end:{STORED_DAY}}"
        is_dated = row["created_at"] != row[FIRST_SEEN]
        delays.append(max(0, (source.created - end).days - allowance) if is_dated else 0)
    return delays


def _columns(sheet: HandTable, settings: Settings) -> list[str]:
    """Where to look, in order. A period already in the file is the last resort."""
    extracts = settings["timeliness.extract_period"]
    usual = ["title", source_column("data", settings)] if extracts else [PERIOD]
    named = settings["timeliness.timeliness_strategy"] or usual
    missing = [name for name in named if column_key(name) not in sheet.header]
    if len(missing) == len(named):
        raise settings.error(
            f"Timeliness needs a period, and {sheet.path.name} lacks {', '.join(missing)}.",
            'Name its column in "timeliness_strategy", or set "extract_period" to true.',
        )
    if missing:
        say(f'Warning: {sheet.path.name} lacks {", ".join(missing)} of "timeliness_strategy".')
    return list(dict.fromkeys([*map(column_key, named), PERIOD]))


def _orders(sources: list[ListedFile], columns: list[str], stated: str) -> list[str]:
    """For each source: as stated, or as its publisher's dates prove, or else all the portal's."""
    if stated:
        return [stated] * len(sources)
    texts: dict[str, list[str]] = defaultdict(list)
    for source in sources:
        cells = (source.row[column] for column in (*columns, "created_at"))
        texts[source.row["publisher_id"]] += [text for text in cells if not _stored(text)]

    def proven(some: Iterable[str]) -> str | None:
        first, *others = possible_orders(some)
        return None if others else first

    usual = proven(chain.from_iterable(texts.values())) or "DMY"
    orders = {publisher: proven(some) or usual for publisher, some in texts.items()}
    return [orders[source.row["publisher_id"]] for source in sources]


def _correction(source: ListedFile, order: str) -> Span | None:
    """A period that a person wrote, which shows by its not being in the stored spelling."""
    return None if _stored(source.row[PERIOD]) else _period(source, [PERIOD], order)


def _period(source: ListedFile, columns: list[str], order: str) -> Span | None:
    for column in columns:
        text = source.row[column]
        if column == PERIOD and (stored := _stored(text)):
            # The day of creation is what an earlier run wrote for want of a period.
            if column == columns[0] or stored != (source.created, source.created):
                return stored
        elif text and (found := find_period(text, order)):
            return found.start, found.end
    return None


def _stored(text: str) -> Span | None:
    """What a run writes has the day first, whatever `date_order` says."""
    try:
        start, end = (datetime.strptime(day, STORED_DAY).date() for day in text.split("/"))
    except ValueError:
        return None
    return start, end


def _report(
    lacking: list[ListedFile], total: int, sheet: HandTable, columns: list[str], settings: Settings
) -> None:
    allowed = settings["timeliness.max_empty_relevance_period"]
    found_none = f"No period was found for {len(lacking):,} of {counted(total, 'source')}"
    if 100 * len(lacking) > allowed * total:
        raise sheet.error(
            lacking[0].row,
            columns[0],
            f"{found_none}, this one first. That is more than {allowed:g}%.",
            'Add columns to "timeliness_strategy", raise "max_empty_relevance_period", '
            'or set "assess_timeliness" to false.',
        )
    unread = [source.row for source in lacking if source.row[columns[0]]]
    if unread and not settings["timeliness.extract_period"]:
        problem = f"{unread[0][columns[0]]!r} is not a period ({counted(len(unread), 'such row')})."
        say(f"Warning: {sheet.error(unread[0], columns[0], problem)}")
    say(f"{found_none}. Their day of creation stands in, so they count as on time.")
