"""What people have decided about a table's files, totals, overlaps, headers, formats and values.

The hand tables go to git, so a question names a cell by its file and line, never by its text.
"""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from dqmill.clean.spellings import DROP, MISSING, header_identity
from dqmill.clean.text import quoted, some
from dqmill.core import DqError
from dqmill.project import consult
from dqmill.tables import HandTable, Row
from dqmill.values import YEARS, fold

UNDECIDED = "(undecided)"
READ = "read"
# Where a script leaves its questions among its notes, after the table's name.
QUESTIONS_SUFFIX = ".undecided.json"
READER_OPTIONS = ("encoding", "separator", "header", "last_line", "long_rows")
# Each word of a format, and the argument that it stands for.
FORMATS: dict[str, dict[str, Any]] = {
    "DMY": {"order": "DMY"},
    "MDY": {"order": "MDY"},
    "YMD": {"order": "YMD"},
    "excel_serials": {"excel_serials": True},
    "swapped": {"swapped": True},
    "not_swapped": {"swapped": False},
    "point": {"decimal": "."},
    "comma": {"decimal": ","},
    "rounded": {"rounded": True},
    "mixed_currencies": {"mixed_currencies": True},
    MISSING: {"errors": "blank"},
}


class Topic(NamedTuple):
    """A hand table: its file, the columns that say what a row is about, and that of the answer."""

    file: str
    about: tuple[str, ...]
    answer: str

    @property
    def columns(self) -> list[str]:
        return [self.about[0], self.answer, *self.about[1:], "suggestion", "why"]


TOPICS = {
    "file": Topic("files.csv", ("file",), "decision"),
    "total": Topic("totals.csv", ("file",), "decision"),
    "overlap": Topic("overlaps.csv", ("file",), "decision"),
    "header": Topic("headers.csv", ("header", "file"), "column"),
    "format": Topic("formats.csv", ("file", "column"), "format"),
    "value": Topic("values.csv", ("value", "column", "file", "line", "checksum"), "standard"),
}
Key = tuple[str, ...]


@dataclass
class Question:
    """Something that a person has to decide. `about` holds the cells that name it in its table.

    `examples` and `detail` quote the files. They are for the screen, and never go to git.
    """

    table: str
    kind: str
    about: dict[str, str]
    why: str = ""
    suggestion: str = ""
    choices: list[str] = field(default_factory=list)
    rows: int | None = None
    files: list[str] = field(default_factory=list)
    examples: list[str] = field(default_factory=list)
    detail: str = ""
    cleaner: str = ""
    # An answer that was given, and that did not settle it.
    despite: str = ""

    @property
    def key(self) -> Key:
        return key_of(self.kind, self.about)

    @property
    def subject(self) -> str:
        """Such as `the header "Paid" in raw/payment/a.csv`. It quotes no cell of a file."""
        about = self.about
        where = about.get("file", "") + (f", line {about['line']}" if "line" in about else "")
        what = {
            "file": "the file",
            "total": "the totals",
            "overlap": "the repeated rows",
            "header": f"the header {quoted(about.get('header'))}",
            "format": f"the format of {about.get('column')}",
            "value": f"a value of {about.get('column', 'any column')}",
        }[self.kind]
        return f"{what}{' in' * (self.kind != 'file')} {where}" if where else what

    def cells(self, answer: str = UNDECIDED) -> dict[str, str]:
        """Its row in the hand table."""
        answered = {TOPICS[self.kind].answer: answer, "suggestion": self.suggestion}
        return {**self.about, **answered, "why": self.why}


class Decision(NamedTuple):
    """A row of a hand table. `answer` is None while it is undecided."""

    answer: str | None
    cells: dict[str, str]
    line: int | None = None


def key_of(kind: str, cells: Mapping[str, str]) -> Key:
    return kind, *(
        fold(cells.get(name, "")) if name == "value" else cells.get(name, "").strip()
        for name in TOPICS[kind].about
    )


def answer_in(kind: str, row: Row) -> str | None:
    answer = row.values().get(TOPICS[kind].answer, "")
    if fold(answer) in (DROP, MISSING):
        return fold(answer)
    return None if fold(answer) in ("", UNDECIDED) else answer


def load_topic(folder: Path, kind: str) -> HandTable:
    topic = TOPICS[kind]
    required = [topic.about[0], topic.answer]
    optional = [name for name in topic.columns if name not in required]
    path = consult(folder / topic.file)
    return HandTable.load(path, required, optional=optional, kind="corrections")


def format_options(answer: str) -> dict[str, Any]:
    """`DMY 2024` gives `order="DMY", latest_year=2024`."""
    known = {word.lower(): options for word, options in FORMATS.items()}
    options: dict[str, Any] = {}
    for word in answer.lower().split():
        if word in known:
            options |= known[word]
        elif word.isdecimal() and int(word) in YEARS:
            options["latest_year"] = int(word)
        else:
            advice = f"Use {some(FORMATS)}, or the last year that the column can hold."
            raise DqError(f"{quoted(word)} is no format.", advice=advice)
    return options


class Decisions:
    """The hand tables of one folder, any of which may be absent."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        self.table = self.folder.name
        self.rows: dict[Key, Decision] = {}
        self._like_headers: dict[tuple[str, str], Key] = {}
        for kind, topic in TOPICS.items():
            for row in load_topic(self.folder, kind).rows:
                cells = {name: cell for name, cell in row.values().items() if cell}
                # git's merge of two new tables keeps both their first lines.
                is_header = all(cells.get(name) == name for name in (topic.about[0], topic.answer))
                if not is_header and not cells.keys().isdisjoint(topic.about):
                    self.put(kind, Decision(answer_in(kind, row), cells, row.line))

    def put(self, kind: str, decision: Decision) -> None:
        """A merge can leave one question in two rows. An answer then counts for both."""
        key = key_of(kind, decision.cells)
        earlier = self.rows.get(key)
        if earlier and earlier.answer and decision.answer not in (None, earlier.answer):
            problem = f"This row and line {earlier.line} decide one thing in two ways."
            raise self.error(kind, decision, problem, "Keep one of the two.")
        if not earlier or not earlier.answer:
            self.rows[key] = decision
        if kind == "header":
            self._like_headers.setdefault((header_identity(key[1]), key[2]), key)

    def get(self, kind: str, **about: str) -> Decision | None:
        return self.rows.get(key_of(kind, about))

    def of_kind(self, kind: str) -> Iterator[Decision]:
        return (decision for key, decision in self.rows.items() if key[0] == kind)

    def is_read(self, kind: str, file: str) -> bool | None:
        """Whether a file, its totals or its repeated rows are to be read. None if undecided."""
        row = self.get(kind, file=file)
        if row is None or row.answer is None:
            return None
        if row.answer.lower() not in (READ, DROP):
            problem = f"{quoted(row.answer)} is no decision."
            raise self.error(kind, row, problem, f"Write {READ} or {DROP}.")
        return row.answer.lower() == READ

    def for_header(self, header: str, file: str = "") -> Decision | None:
        """The file's own row, or else that for all files, however it spaces or capitalises."""
        for scope in (file, ""):
            like = self._like_headers.get((header_identity(header), scope), ())
            if found := self.get("header", header=header, file=scope) or self.rows.get(like):
                return found
        return None

    def for_format(self, file: str, column: str) -> tuple[dict[str, Any], Decision | None]:
        """The arguments that are stated for the column in every file, and in this one."""
        options: dict[str, Any] = {}
        stated = None
        for scope in ("", file):
            if (found := self.get("format", file=scope, column=column)) and found.answer:
                stated = found
                try:
                    options |= format_options(found.answer)
                except DqError as error:
                    raise self.error("format", found, error.problem, error.advice) from None
        return options, stated

    def question(self, kind: str, cells: Mapping[str, str]) -> Question:
        about = {name: cells[name] for name in TOPICS[kind].about if cells.get(name)}
        return Question(self.table, kind, about, cells.get("why", ""), cells.get("suggestion", ""))

    def open_rows(self) -> list[Question]:
        rows = self.rows.items()
        return [self.question(key[0], row.cells) for key, row in rows if row.answer is None]

    def error(self, kind: str, row: Decision, problem: str, advice: str | None = None) -> DqError:
        topic = TOPICS[kind]
        file = self.folder / topic.file
        return DqError(problem, file=file, line=row.line, column=topic.answer, advice=advice)
