"""Reading a review workbook back: its pairs, and the verdicts written on them."""

import json
import math
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from dqmill.core import DqError, short_path
from dqmill.match.review.workbook import (
    AUDIT_COLUMN,
    DECISION_SHEET,
    OWN_COLUMNS,
    PARTS_COLUMN,
    QUESTION_COLUMN,
    RECORD_COLUMN,
    ROWS_COLUMN,
    THRESHOLD_ROW,
    WHY_COLUMN,
)
from dqmill.match.saved_ids import plain_id
from dqmill.match.verdicts import Mention, Verdict, parse_verdict
from dqmill.tables import BinaryFileError, EmptyFileError, HandTable, HtmlPageError
from python_calamine import CalamineError, CalamineWorkbook

REBUILD = "Undo the change, or copy the verdicts into a fresh workbook."


class NotForReviewError(DqError):
    pass


@dataclass(frozen=True)
class ShownPair:
    left: Mention
    right: Mention
    # Each column's title with its left and right cell.
    cells: tuple[tuple[str, str, str], ...]
    score: float
    threshold: float
    status: str
    parts: str
    # Its place on its sheet.
    number: float
    # 0 if nothing is asked about it, and None if the sheet does not say.
    question: int | None
    rows_moved: int
    why: str
    # The name of the audit, for a pair on its sheet.
    audit: str


def read_workbook(path: Path) -> tuple[list[ShownPair], list[Verdict]]:
    sheets = _sheets(path)
    decision = {row.get("name"): row.get("value", "") for _, row in sheets.get(DECISION_SHEET, [])}
    threshold = decision.get(THRESHOLD_ROW, "")
    listed = {name: rows for name, rows in sheets.items() if rows and _holds_pairs(rows[0][1])}
    if not listed and THRESHOLD_ROW not in decision:
        raise NotForReviewError(
            "This is not a review workbook.",
            file=path,
            advice="A match writes one with save_pairs_to_excel.",
        )
    pairs: dict[tuple[Mention, Mention, str], ShownPair] = {}
    verdicts = []
    for sheet, rows in listed.items():
        place = short_path(path) + (f", sheet {sheet}" if sheet else "")
        for lines in _rows_by_pair(rows, place):
            left, right = _mentions(lines, place)
            top, bottom = (row for _, row in lines)
            audit = top.get(AUDIT_COLUMN, "")
            pairs[left, right, audit] = ShownPair(
                left,
                right,
                tuple((name, top[name], bottom[name]) for name in top if name not in OWN_COLUMNS),
                _number(top.get("sim_score", "")),
                _number(threshold),
                top.get("status", ""),
                top.get(PARTS_COLUMN, ""),
                _number(top["pair_idx"]),
                _count(top[QUESTION_COLUMN]) if QUESTION_COLUMN in top else None,
                _count(top.get(ROWS_COLUMN, "")),
                top.get(WHY_COLUMN, ""),
                audit,
            )
            note = "; ".join(dict.fromkeys(row["note"] for _, row in lines if row.get("note")))
            for line, row in lines:
                if row["verdict"]:
                    word = parse_verdict(row["verdict"], place, line)
                    verdicts.append(
                        Verdict(
                            left, right, word, note=note, audit=audit, place=f"{place}, line {line}"
                        )
                    )
    return list(pairs.values()), verdicts


def _sheets(path: Path) -> dict[str | None, list[tuple[int, dict[str, str]]]]:
    """Each sheet's rows, whatever it is called by now. A sheet saved as CSV has no name."""
    try:
        with CalamineWorkbook.from_path(path) as book:
            names: list[str | None] = list(book.sheet_names)
    except CalamineError:
        names = [None]
    sheets = {}
    for name in names:
        # People add sheets of their own, which need hold no table.
        with suppress(EmptyFileError, BinaryFileError, HtmlPageError):
            sheets[name] = HandTable.read(path, sheet=name).records()
    return sheets


def _holds_pairs(row: dict[str, str]) -> bool:
    return RECORD_COLUMN in row or {"pair_idx", "verdict"} <= row.keys()


def _rows_by_pair(
    rows: list[tuple[int, dict[str, str]]], place: str
) -> list[list[tuple[int, dict[str, str]]]]:
    """Rows are paired by number, so that a sorted or filtered sheet reads the same."""
    for name in ("pair_idx", "verdict", "row_key", RECORD_COLUMN):
        if name not in rows[0][1]:
            raise DqError(f"The column {name} was deleted or renamed.", file=place, advice=REBUILD)
    found = defaultdict(list)
    for line, row in rows:
        found[row["pair_idx"]].append((line, row))
    return [
        sorted(lines, key=lambda entry: '"side": "left"' not in entry[1][RECORD_COLUMN])
        for number, lines in found.items()
        if (number and len(lines) == 2) or any(row["verdict"] for _, row in lines)
    ]


def _mentions(lines: list[tuple[int, dict[str, str]]], place: str) -> tuple[Mention, Mention]:
    try:
        left, right = (json.loads(row[RECORD_COLUMN]) for _, row in lines)
        intact = (left["side"], right["side"]) == ("left", "right") and all(
            plain_id(found["id"]) == plain_id(row["row_key"])
            and found["pair"] == _number(row["pair_idx"])
            for found, (_, row) in zip((left, right), lines, strict=True)
        )
        if intact:
            one, other = (
                Mention(
                    found["id"],
                    str(found["source"]),
                    tuple((k, str(v)) for k, v in found["values"].items()),
                )
                for found in (left, right)
            )
            return one, other
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        pass
    raise DqError(
        "This pair has lost a row or has cells that moved without the rest.",
        file=place,
        line=lines[0][0],
        advice=REBUILD,
    )


def _count(text: str) -> int:
    return int(number) if math.isfinite(number := _number(text)) else 0


def _number(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return float("nan")
