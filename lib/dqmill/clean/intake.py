"""Many files of many layouts as one table, by a folder of decisions.

Whatever is undecided stays blank, keeps its text among what is set aside, and becomes a question.
"""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self, cast

import numpy as np
import pandas as pd
import pyarrow as pa
from dqmill import notes
from dqmill.clean.arguments import as_list, require_columns
from dqmill.clean.batchwise import batches_in, each, reunited, split_by
from dqmill.clean.columns import tidy_text
from dqmill.clean.corrections import correct, record_corrected
from dqmill.clean.decisions import (
    QUESTIONS_SUFFIX,
    READ,
    TOPICS,
    Decision,
    Decisions,
    Key,
    Question,
)
from dqmill.clean.distinct import TEXT, Distinct
from dqmill.clean.headers import map_columns
from dqmill.clean.leniency import MOST_EXAMPLES, Attempt, attempt, first_values
from dqmill.clean.overlaps import find_overlaps
from dqmill.clean.parts import Part, file_answer, read_parts
from dqmill.clean.set_aside import SetAside
from dqmill.clean.spellings import DROP, MISSING
from dqmill.clean.text import quoted, some
from dqmill.core import DqError, did_you_mean
from dqmill.project import expand
from dqmill.tables import (
    FILE_AND_LINE,
    Batches,
    StoredTable,
    in_batch_sizes,
    read_aloud,
    source_name,
)
from dqmill.values import fold

FILE, LINE = FILE_AND_LINE
_OPEN = "undecided"
# Each header that counts, with its column.
Layout = tuple[tuple[str, str], ...]


class Intake:
    """Reads `files`, and follows the hand tables in the folder `decisions`.

    `batches` is as for `read`. With it, `stack` and `set_aside` give `Batches`.
    """

    def __init__(
        self,
        files: "str | os.PathLike[str] | Iterable[str | os.PathLike[str]]",
        decisions: "str | os.PathLike[str] | Decisions",
        *,
        batches: bool | int = False,
    ) -> None:
        def stored(path: Path, **options: Any) -> StoredTable:
            return StoredTable(path, options, batches)

        self._batches, reader = batches, stored if batches else read_aloud
        self.decisions = decisions if isinstance(decisions, Decisions) else Decisions(decisions)
        names = [files] if isinstance(files, str | os.PathLike) else files
        self.parts = {
            part.name: part
            for path in dict.fromkeys(path for name in names for path in expand(name))
            for part in read_parts(source_name(path), path, self.decisions, reader)
        }
        self.questions: dict[Key, Question] = {}
        self._aside = SetAside(bool(batches))
        self._shown_currencies: dict[tuple[str, str], str] = {}

    @classmethod
    def of_parts(cls, parts: Iterable[Part], decisions: Decisions) -> Self:
        intake = cls([], decisions)
        intake.parts = {part.name: part for part in parts}
        return intake

    def stack(self, columns: "str | Iterable[str]") -> pd.DataFrame:
        """Every file's rows under these columns, as tidy text, with their file and line."""
        columns = as_list(columns)
        found = [
            (rows, self._mapping(part, rows, columns))
            for part in self.parts.values()
            if (rows := self._rows_of(part))
        ]
        found.sort(key=lambda pair: pair[0].part.name)
        blocks = (
            (tuple(mapping.items()), cells)
            for rows, mapping in found
            for cells in rows.only(list(mapping))
        )
        if not self._batches:
            return _stacked(list(blocks), columns)
        groups = in_batch_sizes(blocks, lambda block: block[1], self._batches)
        return cast(pd.DataFrame, Batches.of(_stacked(group, columns) for group in groups))

    def correct(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Give each spelling that `values.csv` lists for every file its standard."""
        require_columns(frame, FILE_AND_LINE)
        columns = [c for c in frame.columns.drop(list(FILE_AND_LINE)) if frame[c].dtype == TEXT]
        for column in columns:
            frame = self._corrected(frame, column)
        record_corrected(self.decisions.folder / TOPICS["value"].file, columns)
        return frame

    def convert(
        self, frame: pd.DataFrame, cleaner: Callable[..., pd.Series], *columns: str, **options: Any
    ) -> pd.DataFrame:
        """As `convert`, file by file. What the cleaner refuses stays blank, and is undecided."""
        require_columns(frame, [*columns, *FILE_AND_LINE])
        for column in columns if len(frame) else ():
            frame = frame.assign(**{column: self._converted(frame, column, cleaner, options)})
            notes.record("conversion", column=column)
        return frame

    def leave_out_overlaps(
        self, frame: pd.DataFrame, day: str, ignore: "str | Iterable[str]" = ()
    ) -> pd.DataFrame:
        """The frame without the rows that an earlier file has too, unless they are to be read.

        `day` is the column of their parsed dates. Those to `ignore` may differ between equal rows.
        """
        ignored = [*as_list(ignore), *FILE_AND_LINE]
        require_columns(frame, [day, *ignored])
        if len(self.parts) < 2 or not len(frame):
            return frame
        found = find_overlaps(frame, day, [name for name in frame.columns if name not in ignored])
        left_out = []
        for file, rows in split_by(found, found[FILE]).items() if len(found) else ():
            if is_read := self.decisions.is_read("overlap", file):
                continue
            if is_read is None:
                others = ", ".join(rows["other"].unique()[:MOST_EXAMPLES])
                why = f"{len(rows):,} of its rows are in {others} too, and would count twice."
                examples = self.parts[file].text_of(rows[LINE][:MOST_EXAMPLES].astype(int).tolist())
                asked = self._ask("overlap", {"file": file, "why": why}, file, len(rows), examples)
                asked.choices = [READ, DROP]
            reason = f"{_OPEN}_overlap" if is_read is None else "overlap"
            self._aside.add_rows(rows[[FILE, LINE]].assign(reason=reason))
            left_out.append(_places(rows))
        if not left_out:
            return frame
        return frame.loc[~each(_places, frame).isin(pd.concat(left_out))]

    def set_aside(self) -> pd.DataFrame:
        """Each row that is left out, and the text of each cell that is left blank."""
        return cast(pd.DataFrame, self._aside.table())

    def account(self, frame: pd.DataFrame) -> pd.DataFrame:
        """For each file, its rows in, out and set aside. They must add up."""
        require_columns(frame, FILE_AND_LINE)
        out, aside = Counter[str](), self._aside.rows_by_file
        for names in batches_in(frame[FILE]):
            out.update(names.value_counts().to_dict())
        files = []
        for name, part in sorted(self.parts.items()):
            table = part.table
            rows_in = part.row_count + sum(note.set_aside for note in table.notes) if table else 0
            if rows_in != (rows_out := out[name]) + aside[name]:
                raise DqError(
                    f"It has {rows_in:,} rows, of which {rows_out:,} came out and "
                    f"{aside[name]:,} were set aside.",
                    file=part.path,
                    advice="Leave rows out with intake.leave_out(rows, where, reason).",
                )
            decision = file_answer(self.decisions, name) if table else None
            files.append((name, rows_in, rows_out, aside[name], decision))
        self._leave_questions()
        columns = [FILE, "rows_in", "rows_out", "rows_set_aside", "decision"]
        return pd.DataFrame(files, columns=columns)

    def leave_out(self, frame: pd.DataFrame, where: pd.Series, reason: str) -> pd.DataFrame:
        """The frame without some rows, which are then accounted for as set aside."""
        self._aside.add_rows(frame.loc[where, [FILE, LINE]].assign(reason=reason))
        return frame.loc[~where]

    def _ask(
        self, kind: str, cells: dict[str, str], file: str, rows: int, examples: Iterable[str] = ()
    ) -> Question:
        """A question that the hand table has already keeps its own wording."""
        question = self.decisions.question(kind, cells)
        if (stated := self.decisions.rows.get(question.key)) and not stated.answer:
            question = self.decisions.question(kind, cells | stated.cells)
        question.despite = (stated and stated.answer) or ""
        question = self.questions.setdefault(question.key, question)
        question.rows = (question.rows or 0) + rows
        question.files.append(file)
        question.examples = list(dict.fromkeys([*question.examples, *examples]))[:MOST_EXAMPLES]
        return question

    def _ask_about_file(self, part: Part, why: str, rows: int) -> Question:
        question = self._ask("file", {"file": part.name, "why": why}, part.name, rows)
        question.choices = [READ, DROP] if part.table else [DROP]
        return question

    def _rows_of(self, part: Part) -> "_Rows | None":
        answer, table = file_answer(self.decisions, part.name), part.table
        if table is None:
            if answer != DROP:
                why = "It cannot be read as a table. `dq read` says why."
                self._ask_about_file(part, why, 0).detail = str(part.error)
            return None
        self._aside.add_notes(part.name, table.notes)
        if answer is None:
            self._ask_about_file(part, "", part.row_count).detail = some(part.headers)
        if answer != READ or part.is_nil_return:
            reason = {READ: "nil_return", DROP: "dropped_file", None: f"{_OPEN}_file"}[answer]
            for lines, _ in part.blocks():
                self._set_aside(part, lines, reason)
            return None
        totals = self._totals_of(part)
        return _Rows(part, totals) if part.row_count > len(totals) else None

    def _totals_of(self, part: Part) -> list[int]:
        """Sets aside those that add up, and the others unless they are to be read."""
        sums = [line for line, adds_up in part.totals.items() if adds_up]
        self._set_aside(part, sums, "total")
        others = sorted(part.totals.keys() - sums)
        if is_read := self.decisions.is_read("total", part.name):
            return sums
        if others and is_read is None:
            why = f"Line {others[0]} looks like a total, but the sums do not prove that it is one."
            cells, examples = {"file": part.name, "why": why}, part.text_of(others[:MOST_EXAMPLES])
            self._ask("total", cells, part.name, len(others), examples).choices = [READ, DROP]
        self._set_aside(part, others, f"{_OPEN}_total" if is_read is None else "total")
        return sums + others

    def _set_aside(self, part: Part, lines: "Sequence[int] | np.ndarray", reason: str) -> None:
        if len(lines):
            self._aside.add_rows(pd.DataFrame({FILE: part.name, LINE: lines, "reason": reason}))

    def _mapping(self, part: Part, rows: "_Rows", columns: list[str]) -> dict[str, str]:
        mapping = {}
        for header in part.headers:
            row = self.decisions.for_header(header, part.name)
            if row and row.answer in columns:
                mapping[header] = str(row.answer)
                if part.table and (currency := part.table.currencies.get(header)):
                    self._shown_currencies[part.name, mapping[header]] = currency
            elif row and row.answer and row.answer != DROP:
                problem = f"The script has no column {quoted(row.answer)}."
                advice = did_you_mean(row.answer, columns) or f"Its columns are {some(columns)}."
                raise self.decisions.error("header", row, problem, advice)
            elif not (row and row.answer) and (count := sum(map(len, rows.filled(header)))):
                cells = row.cells if row else {"header": header, "why": "It is new."}
                examples = first_values(filled["text"] for filled in rows.filled(header))
                question = self._ask("header", cells, part.name, count, examples)
                question.choices = [*columns, DROP]
                for filled in rows.filled(header):
                    self._aside.add_cells(filled.assign(reason=f"{_OPEN}_header", column=header))
        return mapping

    def _standards(self, column: str) -> dict[str, Decision]:
        """The rows of `values.csv` that give a value of this column for every file."""
        return {
            fold(row.cells["value"]): row
            for row in self.decisions.of_kind("value")
            if "value" in row.cells
            and "file" not in row.cells
            and row.cells.get("column", column) == column
        }

    def _corrected(self, frame: pd.DataFrame, column: str) -> pd.DataFrame:
        if not (rows := self._standards(column)):
            return frame
        folded = each(_folded, frame[column])
        for value, row in rows.items():
            if row.answer is None:
                same = frame.loc[folded == value, [column, FILE]]
                for file, cells in sorted(split_by(same[column], same[FILE]).items()):
                    self._ask("value", row.cells, file, len(cells), cells.head(1))
        standards = {value: row.answer for value, row in rows.items() if row.answer}
        covered = folded.isin(standards)
        if not covered.any():
            return frame
        used = {value: standards[value] for value in folded[covered].unique()}
        corrected = correct(frame.loc[covered, [column]], used, column)[column]
        return frame.assign(**{column: frame[column].mask(covered, corrected)})

    def _converted(
        self,
        frame: pd.DataFrame,
        column: str,
        cleaner: Callable[..., pd.Series],
        options: dict[str, Any],
    ) -> pd.Series:
        whole = frame[[column, FILE, LINE]].reset_index(drop=True)
        typed = defaultdict(list)
        for row in self.decisions.of_kind("value"):
            if row.answer and row.cells.get("column", column) == column:
                typed[row.cells.get("file", "")].append(row)
        pieces: list[pd.Series] = []
        attempts: dict[str, Attempt] = {}
        files = split_by(whole, whole[FILE])
        for name, rows in files.items():
            for text, row in self._answered(rows, column, name, typed[""] + typed[name]).items():
                same = each(_folded, rows[column]) == text
                pieces.append(self._standard(rows.loc[same, column], row, cleaner))
                files[name] = rows = rows[~same]
            stated, stated_in = self.decisions.for_format(name, column)
            try:
                attempts[name] = attempt(rows[column], cleaner, options | stated)
            except TypeError as error:
                if stated_in is None or "keyword" not in str(error):
                    raise
                problem = f"This is no format for {cleaner.__name__}."
                raise self.decisions.error("format", stated_in, problem) from None
            if not (attempts[name].currency or (options | stated).get("mixed_currencies")):
                attempts[name].currency = self._shown_currencies.get((name, column))
        _doubt_other_currencies(list(attempts.values()))
        for name, tried in attempts.items():
            self._take_refusals(files[name], name, column, cleaner.__name__, tried)
            pieces.append(tried.cleaned)
        return cast(pd.Series, reunited(pieces, frame))

    def _answered(
        self, rows: pd.DataFrame, column: str, file: str, typed: Sequence[Decision]
    ) -> dict[str, Decision]:
        """By folded text. A row that names a line lapses when its file changes."""
        answered = {}
        for row in typed:
            if "value" in row.cells:
                answered[fold(row.cells["value"])] = row
            elif file in self.parts and row.cells.get("checksum") == self.parts[file].checksum:
                texts = rows.loc[rows[LINE] == row.cells.get("line"), column].dropna().unique()
                answered |= dict.fromkeys(map(fold, texts), row)
        return answered

    def _standard(
        self, cells: pd.Series, row: Decision, cleaner: Callable[..., pd.Series]
    ) -> pd.Series:
        standard = None if row.answer == MISSING else row.answer
        standards = each(lambda batch: pd.Series(standard, batch.index, TEXT), cells)
        try:
            return cleaner(standards)
        except DqError:
            problem = f"{cleaner.__name__} cannot read {quoted(row.answer)} beyond doubt."
            advice = f"Write a date as 2024-03-25 and a number as 1250.50, or write {MISSING}."
            raise self.decisions.error("value", row, problem, advice) from None

    def _take_refusals(
        self, rows: pd.DataFrame, file: str, column: str, cleaner: str, tried: Attempt
    ) -> None:
        if not (tried.doubt or tried.refused or tried.blanked or tried.is_all_blanked):
            return
        cells = rows.rename(columns={column: "text"}).dropna()
        cells = cells.assign(column=column, reason="no_value")
        blanked = cells["text"].isin(tried.blanked) | tried.is_all_blanked
        self._aside.add_cells(cells[blanked])
        cells, about = cells[~blanked], {"file": file, "column": column}
        if doubt := tried.doubt:
            examples = doubt.examples[:MOST_EXAMPLES]
            question = self._ask("format", {**about, "why": doubt.why}, file, len(cells), examples)
            question.choices, question.cleaner = doubt.choices, cleaner
            self._aside.add_cells(cells.assign(reason=f"{_OPEN}_format"))
            return
        for text in tried.refused:
            same = cells[cells["text"] == text]
            checksum = self.parts[file].checksum if file in self.parts else ""
            place = {"line": same[LINE].head(1).item(), "checksum": checksum}
            why = f"{cleaner} cannot read it with the rest of its column."
            asked = self._ask("value", {**about, **place, "why": why}, file, len(same), [text])
            asked.cleaner = cleaner
            self._aside.add_cells(same.assign(reason=f"{_OPEN}_value"))

    def _leave_questions(self) -> None:
        """For `make`, `dq commit` and the report. A row that no file calls for is no question."""
        unused = [row.key for row in self.decisions.open_rows() if row.key not in self.questions]
        if folder := notes.notes_dir():
            record = {"questions": list(map(asdict, self.questions.values())), "unused": unused}
            (folder / f"{self.decisions.table}{QUESTIONS_SUFFIX}").write_text(json.dumps(record))
        elif self.questions:
            notes.say(f"{notes.counted(len(self.questions), 'question is', 'questions are')} open.")


@dataclass
class _Rows:
    """A file's rows that count, under its own headers."""

    part: Part
    lines_left_out: list[int]

    def only(self, headers: list[str]) -> Iterator[pa.Table]:
        """By position, since a header may itself be `source_file`."""
        for lines, cells in self.part.blocks():
            columns = {f"c{place}": cells[header] for place, header in enumerate(headers)}
            columns[FILE] = pa.repeat(self.part.name, len(lines))
            table = pa.table(columns | {LINE: pa.array(lines).cast(pa.string())})
            if self.lines_left_out:
                table = table.filter(~np.isin(lines, self.lines_left_out))
            if len(table):
                yield table

    def filled(self, header: str) -> Iterator[pd.DataFrame]:
        for table in self.only([header]):
            yield table.rename_columns(["text", FILE, LINE]).drop_null().to_pandas()


def _places(rows: pd.DataFrame) -> pd.Series:
    return rows[FILE] + ":" + rows[LINE]


def _folded(cells: pd.Series) -> pd.Series:
    return Distinct(cells).map(fold)


def _stacked(blocks: list[tuple[Layout, pa.Table]], columns: list[str]) -> pd.DataFrame:
    """The files of one layout are mapped together, and then go back to their places."""
    layouts = defaultdict(list)
    for layout, table in blocks:
        layouts[layout].append(table)
    frames = [_mapped(dict(layout), tables) for layout, tables in layouts.items()]
    empty = pd.DataFrame(columns=[*columns, FILE, LINE], dtype=TEXT)
    stacked = pd.concat([empty, *frames], ignore_index=True).astype(TEXT)
    if not stacked[FILE].is_monotonic_increasing:
        stacked = stacked.sort_values(FILE, kind="stable", ignore_index=True)
    return tidy_text(stacked)


def _mapped(mapping: dict[str, str], tables: list[pa.Table]) -> pd.DataFrame:
    frame = pa.concat_tables(tables, promote_options="permissive").to_pandas()
    labels = {f"c{place}": f"{header} [column {place + 1}]" for place, header in enumerate(mapping)}
    spellings = defaultdict(list)
    for label, column in zip(labels.values(), mapping.values(), strict=True):
        spellings[column].append(label)
    frame.attrs["source"] = frame[FILE].iloc[0]
    mapped = map_columns(frame.rename(columns=labels), spellings)
    mapped.attrs = {}
    return mapped


def _doubt_other_currencies(attempts: list[Attempt]) -> None:
    """Each file may be in one currency, and the table still in several."""
    named = Counter(tried.currency for tried in attempts if tried.currency)
    for tried in attempts:
        if tried.currency and tried.currency != (usual := named.most_common(1)[0][0]):
            tried.give_up(
                f"It is in {tried.currency}, and most files in {usual}.", "mixed_currencies"
            )
