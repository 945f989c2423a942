"""What a match leaves for the workbench: its first questions, and its audit's sample."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from dqmill.match.audit import SAMPLE_SIZE
from dqmill.match.questions import Questions
from dqmill.match.review.workbook import are_comparable, lined_up, shown_records
from dqmill.match.verdicts import KEPT_CHARACTERS, KEPT_VALUES, SAME, Mention, Verdict
from dqmill.project import Project

# The next build brings those that are left.
MOST_PAIRS = 1000
MOST_CANDIDATES = 5


class Fact(NamedTuple):
    """A column, with its cell in each record of a question. None where a table lacks it."""

    name: str
    cells: list[str | None]
    is_compared: bool


@dataclass(frozen=True)
class Candidate:
    record: Mention
    # The two records in the match's own order, which a verdict keeps.
    left: Mention
    right: Mention
    score: float | None
    rows: int
    reason: str


@dataclass(frozen=True)
class Doubt:
    """Is `record` one of the `candidates`? The facts that decide it come first."""

    record: Mention
    candidates: list[Candidate]
    facts: list[Fact]

    @property
    def rows(self) -> int:
        return max(candidate.rows for candidate in self.candidates)


@dataclass(frozen=True)
class StoredReview:
    """`unlisted` counts the doubtful pairs past those that are stored."""

    name: str
    tables: list[str]
    questions: list[Doubt]
    unlisted: int
    audit: str
    sample: list[Doubt]
    false_links: float | None


class Answered:
    """The pairs that have a verdict, also one that no build has applied yet."""

    def __init__(self, verdicts: Iterable[Verdict]) -> None:
        self._recorded: dict[object, str] = {}
        self._typed: dict[frozenset[str], list[Verdict]] = {}
        for one in verdicts:
            if one.left.values:
                self._recorded[one.pair] = one.verdict
            else:
                self._typed.setdefault(frozenset((one.left.id, one.right.id)), []).append(one)

    def verdict_on(self, pair: Candidate) -> str | None:
        sources = {"", pair.left.source.lower(), pair.right.source.lower()}
        for one in self._typed.get(frozenset((pair.left.id, pair.right.id)), []):
            if {one.left.source.lower(), one.right.source.lower()} <= sources:
                return one.verdict
        return self._recorded.get(frozenset((pair.left, pair.right)))

    def still_open(self, doubt: Doubt) -> Doubt | None:
        """Without the candidates that are judged. One `same` settles it until the next build."""
        verdicts = list(map(self.verdict_on, doubt.candidates))
        if not any(verdicts):
            return doubt
        if SAME in verdicts or all(verdicts):
            return None
        kept = [place for place, verdict in enumerate(verdicts) if not verdict]
        facts = [
            fact._replace(cells=[fact.cells[0], *(fact.cells[1 + place] for place in kept)])
            for fact in doubt.facts
        ]
        return replace(doubt, candidates=[doubt.candidates[n] for n in kept], facts=facts)


def leave_review(asking: Questions, file: Path) -> None:
    matches, (asked, numbers) = asking.matches, asking.doubts
    drawn = asking.random_links(2 * SAMPLE_SIZE) if matches.audit_name else asked[:0]
    columns = lined_up(matches)[:KEPT_VALUES]
    stored = {
        "tables": [table.source for table in matches.records.tables],
        "columns": [[*names, are_comparable(names)] for names in columns],
        "numbers": numbers[:MOST_PAIRS].tolist(),
        "questions": _pairs(asking, asked[:MOST_PAIRS], columns, explained=True),
        "unlisted": max(len(asked) - MOST_PAIRS, 0),
        "audit": matches.audit_name or "",
        # The score and its reasons would sway an audit's answer.
        "sample": _pairs(asking, drawn, columns, explained=False),
        "false_links": matches.errors and matches.errors.false_links,
    }
    file.write_text(json.dumps(stored))


def review_files(project: Project) -> list[Path]:
    """One for each match of the project's scripts, as they last ran."""
    notes = project.notes_of("")
    files = sorted(notes.glob("**/review-*.json"))
    return [file for file in files if (project.root / file.parent.relative_to(notes)).is_file()]


def read_review(project: Project, file: Path) -> StoredReview:
    stored = json.loads(file.read_bytes())
    columns = stored["columns"]
    numbered = groupby(zip(stored["numbers"], stored["questions"], strict=True), lambda own: own[0])
    return StoredReview(
        file.relative_to(project.notes_of("")).with_suffix("").as_posix(),
        stored["tables"],
        [doubt for _, own in numbered for doubt in _doubts([pair for _, pair in own], columns)],
        stored["unlisted"],
        stored["audit"],
        [doubt for pair in stored["sample"] for doubt in _doubts([pair], columns)],
        stored["false_links"],
    )


def _pairs(
    asking: Questions, chosen: np.ndarray, columns: list[tuple[str, str]], explained: bool
) -> list[dict[str, Any]]:
    if not len(chosen):
        return []
    matches, records = asking.matches, asking.matches.records
    rows = matches.rows(chosen)
    sides = map(shown_records, (records.left, records.right), rows, ("left", "right"))
    pairs: list[dict[str, Any]] = [
        {
            "records": [json.loads(mention) for *_, mention in both],
            "cells": [
                [
                    cells.get(names[side], "")[:KEPT_CHARACTERS] if names[side] else None
                    for names in columns
                ]
                for side, (_, cells, _) in enumerate(both)
            ],
        }
        for both in zip(*sides, strict=True)
    ]
    if explained:
        weights = np.zeros((len(chosen), len(columns)))
        for field, part in matches.scored.explain(*rows).items():
            if (names := tuple(map(str, matches.columns_of(str(field))))) in columns:
                # A similarity decides by how far it falls short, and a weight by its size.
                told = 2 - np.asarray(part, float) if matches.scored.strength is None else abs(part)
                weights[:, columns.index(names)] += np.nan_to_num(np.asarray(told, float))
        scores, moved = matches.edges.scores[chosen], asking.rows_moved(chosen).tolist()
        for n, (pair, reason) in enumerate(zip(pairs, asking.sentences(chosen), strict=True)):
            pair["score"] = float(scores[n]) if np.isfinite(scores[n]) else None
            pair |= {"rows": moved[n], "reason": reason, "weights": weights[n].round(2).tolist()}
    return pairs


def _doubts(pairs: list[dict[str, Any]], columns: list[list[Any]]) -> Iterator[Doubt]:
    """Rivals between two clusters need not share a record, and are then asked about in turn."""
    waiting = [(pair, list(map(_mention, pair["records"]))) for pair in pairs]
    while waiting:
        record = Counter(one for _, both in waiting for one in both).most_common(1)[0][0]
        rivals = [own for own in waiting if record in own[1]][:MOST_CANDIDATES]
        waiting = [own for own in waiting if own not in rivals]
        candidates = []
        cells: list[list[str | None]] = []
        for pair, both in rivals:
            side = both.index(record)
            cells += [pair["cells"][side]] * (not cells) + [pair["cells"][1 - side]]
            told = pair.get("score"), pair.get("rows", 0), pair.get("reason", "")
            candidates.append(Candidate(both[1 - side], both[0], both[1], *told))
        weights = [pair.get("weights", [0] * len(columns)) for pair, _ in rivals]
        records = [record, *(candidate.record for candidate in candidates)]
        # A profile's `source` only names its table, as its record does.
        is_own = any(name == "source" for own in records for name, _ in own.values)
        facts = [f for f in _facts(columns, cells, weights) if is_own or f.name != "source"]
        yield Doubt(record, candidates, [*facts, *_further_facts(records, cells)])


def _facts(
    columns: list[list[Any]], cells: list[list[str | None]], weights: list[list[float]]
) -> list[Fact]:
    weighed = [
        (max(weight), Fact(" / ".join(dict.fromkeys(filter(None, names))), list(own), is_compared))
        for (*names, is_compared), own, weight in zip(
            columns, zip(*cells, strict=True), zip(*weights, strict=True), strict=True
        )
        if any(own)
    ]
    return [fact for _, fact in sorted(weighed, key=lambda own: -own[0])]


def _further_facts(records: list[Mention], shown: list[list[str | None]]) -> list[Fact]:
    """A profile shows only what identifies. The rest of its row helps a person too."""
    rows = [dict(record.values) for record in records]
    names = (
        name
        for row, cells in zip(rows, shown, strict=True)
        for name, cell in row.items()
        if cell and cell not in cells
    )
    return [Fact(name, [row.get(name) for row in rows], False) for name in dict.fromkeys(names)]


def _mention(record: dict[str, Any]) -> Mention:
    return Mention(record["id"], record["source"], tuple(record["values"].items()))
