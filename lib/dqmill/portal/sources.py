"""The rows of a sources file, as the things to fetch and score."""

from dataclasses import dataclass
from datetime import date

from dqmill.core import DqError
from dqmill.notes import counted, say
from dqmill.portal.days import creation_days
from dqmill.portal.layout import EVERYONE, WITHDRAWN, columns_of, load_table, required_columns
from dqmill.portal.settings import BATCH, OPTIONS, PIPELINE, Settings, is_encoding
from dqmill.tables import HandTable, Row, column_key


@dataclass(frozen=True)
class ListedFile:
    row: Row
    address: str
    created: date
    schema: str
    format: str
    encoding: str


def load_listings(settings: Settings) -> list[HandTable]:
    """The sources file and the publishers file."""
    sheets = []
    for key in ("source_file", "publisher_file"):
        sheets.append(sheet := load_table(settings.path(key), required_columns(key, settings)))
        if not sheet.header:
            columns = ", ".join(columns_of(key, settings))
            advice = f"Run `dq generate`, or write it with {columns}."
            raise DqError("This file is missing or empty.", file=sheet.path, advice=advice)
    return sheets


def sources_in(sheet: HandTable, settings: Settings, encoding: str | None) -> list[ListedFile]:
    """Every source that is not withdrawn. `encoding` stands in for the config's."""
    keys = {
        name: column_key(settings[f"{BATCH}.{name}_key"])
        for name in ("data", "schema", "format", "encoding")
    }
    for name, key in keys.items():
        if key and key not in sheet.header:
            say(f'Warning: "{name}_key" names the column {key}, which {sheet.path.name} lacks.')
    if not keys["format"] and not settings[f"{PIPELINE}.format"] and "format" in sheet.header:
        keys["format"] = "format"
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
        if "\0" in (address := row[keys["data"]] + own["schema"]):
            raise sheet.error(row, keys["data"], f"{address!r} cannot be an address or a path.")
        sources.append(ListedFile(row, row[keys["data"]], created, **own))
    return sources


def _distinct(sheet: HandTable) -> list[Row]:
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
