"""Listing what is undecided about the added tables, and deciding it."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from dqmill import clean
from dqmill.add.scripts import Script
from dqmill.clean import (
    DROP,
    MISSING,
    QUESTIONS_SUFFIX,
    READ,
    TOPICS,
    Decisions,
    Question,
    answer_in,
    format_options,
    key_of,
    quoted,
    some,
)
from dqmill.core import DqError, short_path
from dqmill.notes import counted
from dqmill.project import Project
from dqmill.tables import HandTable

if TYPE_CHECKING:
    from dqmill.clean import Key

_SHOWN = 10


def undecided(table: str | None = None, project: Project | None = None) -> list[Question]:
    """The open questions of one table or all: files first, and then those with most rows.

    They are the undecided rows of the hand tables, and whatever else the last build met. Counts
    and examples are the last build's, so a row that no build has seen has none.
    """
    project = project or Project.find()
    records = _records(project)
    folders = (project.data_dir / "hand").glob(f"*/{TOPICS['header'].file}")
    drafted = {file.parent.name for file in folders if _is_drafted(file)}
    questions = [
        question
        for name in sorted(drafted | set(records))
        if table in (None, name)
        for question in _open(Decisions(hand_folder(project, name)), records.get(name))
    ]
    columns_of = cache(lambda name: _columns(project, name))
    for question in questions:
        if TOPICS[question.kind].answer == "decision" and not question.choices:
            question.choices = [READ, DROP]
        elif question.kind == "header" and not question.choices and columns_of(question.table):
            question.choices = [*columns_of(question.table), DROP]
    kinds = list(TOPICS)
    return sorted(questions, key=lambda one: (one.table, kinds.index(one.kind), -(one.rows or 0)))


def decide(question: Question, answer: str, note: str = "", project: Project | None = None) -> None:
    """Write the answer in the question's row, which is added if need be.

    The answer is one of `question.choices`, a format, or a value's standard. `(undecided)` takes
    a decision back. The note replaces the row's `why`.
    """
    project = project or Project.find()
    topic, answer = TOPICS[question.kind], answer.strip()
    if answer != clean.UNDECIDED:
        _require_fitting(question, answer)
    path = hand_folder(project, question.table) / topic.file
    with HandTable.editing(path, [topic.about[0], topic.answer], kind="corrections") as table:
        if not table.header:
            table.add_columns(topic.columns)
        rows = [row for row in table.rows if key_of(question.kind, row.values()) == question.key]
        if not rows:
            table.append(question.cells())
        for row in rows or table.rows[-1:]:
            stated = answer_in(question.kind, row)
            # A second format adds to the first, as a century does to a day order.
            adds = question.kind == "format" and stated and answer != clean.UNDECIDED
            table.update(row, {topic.answer: f"{stated} {answer}" if adds else answer})
            if note:
                table.update(row, {"why": note})


def tally(questions: Sequence[Question]) -> str:
    """Such as `1 file and 3 headers`."""
    counts = Counter(question.kind for question in questions)
    *first, last = [counted(counts[kind], kind) for kind in TOPICS if counts[kind]]
    return f"{', '.join(first)} and {last}" if first else last


def listing(questions: Sequence[Question], project: Project | None = None) -> str:
    """The questions under the names of their hand tables, for a terminal."""
    project, lines = project or Project.find(), []
    for (table, kind), group in groupby(questions, lambda one: (one.table, one.kind)):
        lines.append(short_path(hand_folder(project, table) / TOPICS[kind].file))
        for one in group:
            rows = f" ({counted(one.rows, 'row')})" if one.rows else ""
            hints = [
                one.examples and f"Such as {some(one.examples)}",
                one.choices and kind != "header" and f"Choose from: {', '.join(one.choices)}",
                *one.detail.splitlines(),
            ]
            lines.append(f"  {one.subject}{rows}: {one.why}")
            lines += [f"    {hint}" for hint in hints if hint]
    return "\n".join(lines)


def require_decided(project: Project) -> None:
    if questions := undecided(project=project):
        raise DqError(
            f"Still undecided: {tally(questions)}.\n{listing(questions[:_SHOWN], project)}",
            advice="Decide each in its hand table, and run `make`. `dq undecided` lists all.",
        )


def hand_folder(project: Project, table: str) -> Path:
    return project.data_dir / "hand" / table


def _columns(project: Project, table: str) -> list[str]:
    try:
        return Script(project.root / "clean" / f"{table}.py").texts("COLUMNS")
    except (DqError, OSError):
        return []  # The script is the user's own, and the next `make` gives its columns.


def _is_drafted(headers: Path) -> bool:
    """A header table of the user's own, for `map_columns`, has no column of suggestions."""
    return b"suggestion" in headers.read_bytes()


def _records(project: Project) -> dict[str, Path]:
    files = sorted(project.notes_of("").rglob(f"*{QUESTIONS_SUFFIX}"))
    return {file.name.removesuffix(QUESTIONS_SUFFIX): file for file in files}


def _open(decisions: Decisions, record_file: Path | None) -> Iterator[Question]:
    record = json.loads(record_file.read_bytes()) if record_file else {}
    listed: set[Key] = set(map(tuple, record.get("unused", [])))
    for question in (Question(**fields) for fields in record.get("questions", [])):
        listed.add(question.key)
        row = decisions.rows.get(question.key)
        if not row or not row.answer or row.answer == question.despite:
            yield question
    yield from (question for question in decisions.open_rows() if question.key not in listed)


def _require_fitting(question: Question, answer: str) -> None:
    choices = question.choices
    if not answer:
        raise DqError(f"The answer about {question.subject} is empty.")
    if question.kind == "format":
        format_options(answer)
    elif question.kind == "value":
        if question.cleaner in clean.__all__ and answer != MISSING:
            getattr(clean, question.cleaner)([answer])
    elif choices and answer not in choices:
        problem = f"{quoted(answer)} does not decide {question.subject}."
        raise DqError(problem, advice=f"Choose from {some(choices, len(choices))}.")
