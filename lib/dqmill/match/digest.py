"""What a match leaves for the report: its counts, a histogram and the most doubtful pairs."""

import json
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from dqmill.match.pairs import ACCEPTED, POSSIBLE, DecidedPairs, Outcome
from dqmill.match.questions import Questions
from dqmill.match.records import Records, as_text
from dqmill.match.review.stored import leave_review
from dqmill.match.workers import Workers
from dqmill.notes import notes_dir
from dqmill.tables import TRACE_COLUMNS

MOST_MATCHES, MOST_PAIRS, LONGEST_VALUE = 20, 30, 200
_BINS = 30

_numbers: WeakKeyDictionary[Records, int] = WeakKeyDictionary()
_next_number = count(1)


def leave_digest(matches: DecidedPairs, *, replace: bool = True) -> None:
    """A matcher that decides again, at another threshold, replaces its earlier digest."""
    records = matches.records
    if not (folder := notes_dir()) or (records in _numbers and not replace):
        return
    if records not in _numbers:
        _numbers[records] = next(_next_number)
    if _numbers[records] <= MOST_MATCHES:
        _write(matches, _numbers[records], folder)


def leave_only_digest(matches: DecidedPairs, workers: Workers) -> None:
    """For a match that is decided once, wherever it is held."""
    if (folder := notes_dir()) and (number := next(_next_number)) <= MOST_MATCHES:
        workers.write(folder, partial(_write, matches, number))


def _write(matches: DecidedPairs, number: int, folder: Path) -> None:
    records, asking = matches.records, Questions(matches)
    digest = {
        "tables": [{"name": table.source, "rows": len(table.frame)} for table in records.tables],
        "threshold": float(matches.threshold),
        "accepted": matches.count(*ACCEPTED),
        "possible": len(asking.doubts[0]),
        "errors": matches.errors and matches.errors._asdict(),
        "audit": matches.audit_name,
        "judged": matches.count(Outcome.SAME_BY_VERDICT, Outcome.DIFFERENT_BY_VERDICT),
        "parts": "Similarity" if matches.scored.strength is None else "Weight",
        "histogram": _histogram(matches),
        "pairs": _doubtful_pairs(asking, asking.doubts[0][:MOST_PAIRS]),
    }
    (folder / f"match-{number:02}.json").write_text(json.dumps(digest))
    leave_review(asking, folder / f"review-{number:02}.json")


def _histogram(matches: DecidedPairs) -> dict[str, Any]:
    scores, outcomes = matches.edges.scores, matches.outcomes
    every = matches.scored.scores[np.isfinite(matches.scored.scores)].clip(0, 1)
    low = np.floor(every.min(initial=max(0, min(matches.lower_bound, 0.9))) * 10 + 1e-9) / 10
    edges = np.linspace(low, 1, (50 if low < 0.5 else _BINS) + 1).round(9)
    accepted, possible = (
        np.histogram(scores[np.isin(outcomes, kinds) & np.isfinite(scores)].clip(0, 1), edges)[0]
        for kinds in (ACCEPTED, POSSIBLE)
    )
    rejected = np.histogram(every, edges)[0] - accepted - possible
    counts = {"edges": edges, "accepted": accepted, "possible": possible, "rejected": rejected}
    return {name: values.tolist() for name, values in counts.items()}


def _doubtful_pairs(asking: Questions, chosen: np.ndarray) -> list[dict[str, Any]]:
    if not len(chosen):
        return []
    matches = asking.matches
    records, (a, b) = matches.records, matches.rows(chosen)
    parts = {str(name): part for name, part in matches.scored.explain(a, b).items()}
    lefts, rights = records.left.texts(a), records.right.texts(b)
    return [
        {
            "ids": [as_text(row.left_id), as_text(row.right_id)],
            "score": _finite(row.score),
            "reason": row.reason,
            "rival": _rival(asking, chosen[n], [*parts, *left]),
            "fields": _fields(matches, {k: _finite(v[n]) for k, v in parts.items()}, left, right),
        }
        for n, (row, left, right) in enumerate(
            zip(asking.table(chosen).itertuples(), lefts, rights, strict=True)
        )
    ]


def _rival(asking: Questions, edge: int, names: list[str]) -> dict[str, Any] | None:
    """The record that competes with one of a pair's, with its cells by the pair's field names."""
    if (rival := asking.rival(edge)) is None:
        return None
    matches, chosen = asking.matches, np.array([rival])
    side = int(matches.edges.a[rival] == matches.edges.a[edge])
    table = (matches.records.left, matches.records.right)[side]
    rows = matches.rows(chosen)[side]
    [cells] = table.texts(rows)
    return {
        "side": side,
        "id": str(table.text_ids[rows[0]]),
        "score": _finite(matches.edges.scores[rival]),
        "cells": {name: _cut(cells.get(str(matches.columns_of(name)[side]))) for name in names},
    }


def _fields(
    matches: DecidedPairs,
    parts: dict[str, float | None],
    left: dict[str, str],
    right: dict[str, str],
) -> list[dict[str, Any]]:
    """The parts of a pair's score, and then the other columns. Each cell is shown once."""
    shared = [name for name in left if str(matches.columns_of(name)[1]) in right]
    shared.sort(key=lambda name: name in TRACE_COLUMNS)
    fields, shown = [], set()
    for name in dict.fromkeys([*parts, *shared]):
        one, other = columns = tuple(map(str, matches.columns_of(name)))
        cells = (None, None) if columns in shown else (_cut(left.get(one)), _cut(right.get(other)))
        shown.add(columns)
        if (
            any(cells)
            or parts.get(name)
            or (parts.get(name) == 0 and name not in matches.scored.sources)
        ):
            sides = {"left": cells[0], "right": cells[1]}
            fields.append({"name": name, "column": one, **sides, "part": parts.get(name)})
    return fields


def _cut(value: str | None) -> str | None:
    """None for a part of the score that is no column, as with a scorer of the user's own."""
    return value and value[:LONGEST_VALUE]


def _finite(number: Any) -> float | None:
    return float(number) if np.isfinite(number) else None
