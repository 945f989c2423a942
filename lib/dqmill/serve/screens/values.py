"""Deciding files, headers, formats and values, and merging spellings."""

import json
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
from dqmill.add import Question, decide, tally, undecided
from dqmill.clean import (
    DROP,
    MISSING,
    READ,
    UNDECIDED,
    Decisions,
    merge_spellings,
    standards_in,
    suggest_corrections,
)
from dqmill.core import DqError
from dqmill.notes import FACTS_FILE, counted
from dqmill.query import Catalogue, Copy, TableFile, View, all_rows, copy_of, rows_with
from dqmill.serve.workbench import done, page, workbench
from dqmill.values import fold
from flask import Blueprint, abort, request, url_for
from werkzeug import Response

screen = Blueprint("values", __name__, url_prefix="/values")
_SHOWN = 25
_RECENT = 8
_ANSWERS = {
    READ: "Read it",
    DROP: "Leave it out",
    MISSING: "Make it blank",
    "DMY": "Day first",
    "MDY": "Month first",
    "YMD": "Year first",
    "excel_serials": "Excel’s day numbers",
    "swapped": "Swap them back",
    "not_swapped": "They are right",
    "point": "Decimal point",
    "comma": "Decimal comma",
    "rounded": "Accept the rounding",
    "mixed_currencies": "Accept mixed currencies",
}


class Correctable(NamedTuple):
    """A column of a built table, and the hand table through which its script passed it."""

    table: TableFile
    column: str
    corrections: Path


class Cluster(NamedTuple):
    standard: str
    spellings: list[tuple[str, int]]


def open_questions() -> list[Question]:
    """The hand tables have the last word, also on a list from before the running build."""
    bench = workbench()
    listed = bench.from_notes("undecided", lambda: undecided(project=bench.project))
    hand = bench.project.data_dir / "hand"
    rows = {table: Decisions(hand / table).rows for table in {one.table for one in listed}}
    answers = ((one, (row := rows[one.table].get(one.key)) and row.answer) for one in listed)
    return [one for one, answer in answers if not answer or answer == one.despite]


@screen.get("")
def index() -> str:
    bench = workbench()
    questions = open_questions()
    start = min(max(request.args.get("from", 0, int), 0), max(len(questions) - 1, 0))
    by_table: dict[TableFile, list[str]] = {}
    for one in bench.from_notes("correctable", _correctable):
        by_table.setdefault(one.table, []).append(one.column)
    return page(
        "values",
        "Values",
        summary=tally(questions) if questions else "",
        total=len(questions),
        start=start,
        questions=[(_name(one), one, _choices(one)) for one in questions[start : start + _SHOWN]],
        answers=_ANSWERS,
        recent=list(bench.decided.items())[: -_RECENT - 1 : -1],
        correctable=by_table,
    )


@screen.post("/decide")
def settle() -> Response:
    bench, form = workbench(), request.form
    name, answer = form["question"], form.get("choice") or form.get("answer", "")
    back = url_for(".index", **{"from": form.get("from", type=int) or None})  # type: ignore[arg-type]
    with bench.deciding:
        # Another tab, or an edit by hand, may have answered it since the page was drawn.
        question = next((q for q in open_questions() if _name(q) == name), None)
        if question is None:
            return done("That was decided elsewhere meanwhile, and stays so.", back, "warn")
        try:
            decide(question, answer, form.get("note", "").strip(), bench.project)
        except DqError as error:
            return done(f"Not saved. {error}", back, "fail")
        bench.decided.pop(name, None)
        bench.decided[name] = question, answer
    return done(f"Saved “{answer}” for {question.subject}.", back)


@screen.post("/reopen")
def reopen() -> Response:
    bench = workbench()
    with bench.deciding:
        if not (found := bench.decided.get(request.form["question"])):
            return done("That is open already.", url_for(".index"), "todo")
        decide(found[0], UNDECIDED, project=bench.project)
        del bench.decided[request.form["question"]]
    return done(f"Reopened {found[0].subject}.", url_for(".index"))


@screen.get("/spellings")
def spellings() -> str:
    bench, chosen = workbench(), _chosen()
    copy = copy_of(bench.project, chosen.table)
    found = bench.kept(chosen, [chosen.table.path], lambda: _clusters(copy, chosen.column))
    standards = standards_in(chosen.corrections, chosen.column)
    # What was merged since the last build is one spelling already.
    clusters = [
        cluster
        for cluster in found
        if len({standards.get(fold(value), value) for value, _ in cluster.spellings}) > 1
    ]
    start = min(max(request.args.get("from", 0, int), 0), max(len(clusters) - 1, 0))
    shown = clusters[start : start + _SHOWN]
    values = [value for cluster in shown for value, _ in cluster.spellings]
    return page(
        "spellings",
        f"Spellings of {chosen.column}",
        chosen=chosen,
        file=chosen.corrections.relative_to(bench.project.data_dir),
        clusters=shown,
        start=start,
        total=len(clusters),
        examples=rows_with(copy, chosen.column, values),
    )


@screen.post("/spellings")
def merge() -> Response:
    chosen, form = _chosen(), request.form
    back, values = request.full_path, form.getlist("spelling")
    if not set(values) - {form["standard"].strip()}:
        return done("Tick the spellings to merge.", back, "fail")
    try:
        merge_spellings(chosen.corrections, chosen.column, values, form["standard"])
    except DqError as error:
        return done(f"Not saved. {error}", back, "fail")
    return done(f"Merged {counted(len(values), 'spelling')} into “{form['standard']}”.", back)


def _name(question: Question) -> str:
    return json.dumps([question.table, *question.key])


def _choices(question: Question) -> list[str]:
    """The suggestion comes first."""
    usual = {"file": [READ, DROP], "header": [DROP]}.get(question.kind, [MISSING])
    offered = [question.suggestion, *(question.choices or usual)]
    return list(dict.fromkeys(filter(None, offered)))


def _chosen() -> Correctable:
    wanted = [request.args.get(name) for name in ("area", "table", "column")]
    for one in workbench().from_notes("correctable", _correctable):
        if [one.table.area, one.table.name, one.column] == wanted:
            return one
    abort(404)


def _correctable() -> list[Correctable]:
    """As the scripts recorded it: a row in any other table would change nothing."""
    bench = workbench()
    data, catalogue = bench.project.data_dir, Catalogue(bench.project)
    built = {table.path: table for area in ("clean", "fuse") for table in catalogue.tables(area)}
    found = []
    for step in bench.builder.standing().outline.get("steps", []):
        notes = bench.project.notes_of(step["script"]) / FACTS_FILE
        facts = list(map(json.loads, notes.read_bytes().splitlines())) if notes.exists() else []
        # Of two tables that correct a column, the later has the last word.
        corrected = {
            column: Path(fact["table"])
            for fact in facts
            if fact["event"] == "corrections"
            for column in fact["columns"]
        }
        parsed = {fact["column"] for fact in facts if fact["event"] == "conversion"}
        if table := next(filter(None, (built.get(data / name) for name in step["outputs"])), None):
            for column, file in corrected.items():
                if file.parts[0] == "hand" and column not in parsed:
                    found.append(Correctable(table, column, data / file))
    return found


def _clusters(copy: Copy, column: str) -> list[Cluster]:
    """Those of most rows first."""
    batches = list(all_rows(copy, View(), [column]))
    if not batches:
        return []
    cells = pd.Series(pd.array(pa.concat_tables(batches)[0], dtype="str"), name=column)
    found: dict[str, Cluster] = {}
    for value, standard, rows, _ in suggest_corrections(cells).itertuples(index=False):
        found.setdefault(standard, Cluster(standard, [])).spellings.append((value, rows))
    clusters = (cluster for cluster in found.values() if len(cluster.spellings) > 1)
    return sorted(clusters, key=lambda cluster: -sum(rows for _, rows in cluster.spellings))
