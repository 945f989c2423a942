"""Reading a review workbook back: its pairs, and the verdicts written on them."""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from dqmill.errors import DqError, short_path
from dqmill.match.review.layout import (
    DECISION_SHEET,
    PAIR_COLUMNS,
    PARTS_COLUMN,
    RECORD_COLUMN,
    THRESHOLD_ROW,
)
from dqmill.match.stored import read_rows
from dqmill.match.verdicts import Mention, Verdict, parse_verdict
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


def read_workbook(path: Path) -> tuple[list[ShownPair], list[Verdict]]:
    sheets = _pair_sheets(path)
    rows = read_rows(path, [], sheet=DECISION_SHEET) if DECISION_SHEET in sheets else []
    threshold = next((row["value"] for _, row in rows if row.get("name") == THRESHOLD_ROW), "")
    pairs: dict[tuple[Mention, Mention], ShownPair] = {}
    verdicts = []
    for sheet in (name for name in sheets if name != DECISION_SHEET):
        for lines in _rows_by_pair(path, sheet):
            left, right = _mentions(lines, path, sheet)
            top, bottom = (row for _, row in lines)
            own = [*PAIR_COLUMNS, PARTS_COLUMN, RECORD_COLUMN, "score_range", "cluster_idx"]
            pairs[left, right] = ShownPair(
                left,
                right,
                tuple((name, top[name], bottom[name]) for name in top if name not in own),
                _number(top.get("sim_score", "")),
                _number(threshold),
                top.get("status", ""),
                top.get(PARTS_COLUMN, ""),
            )
            note = "; ".join(dict.fromkeys(row["note"] for _, row in lines if row.get("note")))
            place = f"{short_path(path)}, sheet {sheet}"
            for line, row in lines:
                if row["verdict"]:
                    word = parse_verdict(row["verdict"], place, line)
                    verdicts.append(
                        Verdict(left, right, word, note=note, place=f"{place}, line {line}")
                    )
    return list(pairs.values()), verdicts


def _pair_sheets(path: Path) -> list[str]:
    """The Decision sheet and the sheets that hold pairs, whatever they are called by now."""
    try:
        with CalamineWorkbook.from_path(path) as book:
            tops = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(nrows=20)
                for name in book.sheet_names
            }
    except CalamineError:
        tops = {}
    sheets = [name for name, top in tops.items() if any(RECORD_COLUMN in row for row in top)]
    if not sheets:
        raise NotForReviewError(
            f"This is not a review workbook, or its hidden column {RECORD_COLUMN} was deleted.",
            file=path,
            advice="A match writes one with save_pairs_to_excel.",
        )
    return sheets + [name for name in tops if name == DECISION_SHEET]


def _rows_by_pair(path: Path, sheet: str) -> list[list[tuple[int, dict[str, str]]]]:
    """Rows are paired by number, so that a sorted or filtered sheet reads the same."""
    found = defaultdict(list)
    for line, row in read_rows(
        path, ["pair_idx", "verdict", "row_key", RECORD_COLUMN], sheet=sheet
    ):
        found[row["pair_idx"]].append((line, row))
    return [
        sorted(lines, key=lambda entry: '"side": "left"' not in entry[1][RECORD_COLUMN])
        for number, lines in found.items()
        if (number and len(lines) == 2) or any(row["verdict"] for _, row in lines)
    ]


def _mentions(
    lines: list[tuple[int, dict[str, str]]], path: Path, sheet: str
) -> tuple[Mention, Mention]:
    try:
        left, right = (json.loads(row[RECORD_COLUMN]) for _, row in lines)
        intact = (left["side"], right["side"]) == ("left", "right") and all(
            (found["id"], str(found["pair"])) == (row["row_key"], row["pair_idx"])
            for found, (_, row) in zip((left, right), lines, strict=True)
        )
        if intact:
            one, other = (
                Mention(found["id"], found["source"], tuple(found["values"].items()))
                for found in (left, right)
            )
            return one, other
    except (ValueError, KeyError, TypeError, AttributeError):
        pass
    raise DqError(
        f"On the sheet {sheet}, this pair has lost a row or has cells that moved without the rest.",
        file=path,
        line=lines[0][0],
        advice=REBUILD,
    )


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return float("nan")
