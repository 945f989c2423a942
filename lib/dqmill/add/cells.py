"""Drafting what concerns cells: each column's cleaner, each file's formats, and spellings."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from dqmill import clean
from dqmill.add.draft import Draft
from dqmill.add.samples import DATE, EMPTY, NUMBER, TEXT, VARIED, Sample
from dqmill.add.scripts import Dating
from dqmill.add.wording import QUANTITIES, meaning_of, names_someone
from dqmill.clean import Distinct, Intake, Part, Question, reunited, suggest_corrections
from dqmill.values import (
    CLEAR_SHARE,
    PLAIN_NUMBER,
    find_period,
    fold,
    from_excel_serial,
    in_full,
    number_kind,
    read_dates,
    read_datetime,
    read_form,
    words_of,
)

_CODES = frozenset({"id", "badge", "postcode", "phone"})
_NUMBERED = frozenset(
    words_of("article clause paragraph regulation rule section statute version violation")
)
_MOST_SECTIONS = 100
_CLAUSE = re.compile(r"\d+(?:\.\d+)*")
# With more cells than this that are no numbers, a column of whole numbers holds labels.
_STRAYS = 0.02
# Only a category's labels may be written where git sees them.
_MOST_LABELS, _ROWS_A_LABEL = 40, 10
_PERSONAL = frozenset(words_of("name first last middle address email phone postcode birth note id"))
_ORDERS = {"DMY": "the day first", "MDY": "the month first"}
_MARKS = {"point", "comma"}
_FEWEST_DAYS = 3


def cleaner_for(column: str, samples: Sequence[Sample], is_numeric: bool = False) -> str | None:
    """The name of the cleaner for a column, or None if it stays text."""
    filled = [sample for sample in samples if sample.family != EMPTY]
    families, words = Counter(sample.family for sample in filled), set(meaning_of(column))
    is_quantity = is_numeric or bool(words & QUANTITIES)
    guess = DATE if "date" in words else NUMBER if is_quantity else TEXT
    family = NUMBER if is_numeric else max(families, key=families.__getitem__, default=guess)
    cells = {cell for sample in set(filled) for cell in sample.counts}
    if family == DATE:
        times = (read_datetime(cell, 2000)[1] for cell in cells if ":" in cell)
        return "parse_datetimes" if any(t and t.strip("0:") for t in times) else "parse_dates"
    is_code = words & _CODES or _are_clauses(words, cells, filled)
    if family != NUMBER or (is_code and not is_quantity):
        return None
    forms = [read_form(cell) for cell in cells]
    if any(PLAIN_NUMBER.fullmatch(cell) and not read_form(in_full(cell)).places for cell in cells):
        return None  # Such as a float with twenty places, which is best left as it is.
    if forms and sum(form.is_percentage for form in forms) > len(forms) / 2:
        return "parse_percentages"
    places = Counter(min(form.places.values()) for form in forms if form.places)
    if any(form.currency for form in forms) or max(places, default=0) == 2 or "amount" in words:
        return "parse_money"
    has_labels = any(
        sample.kind.kind == "code" or sample.share(number_kind) < 1 - _STRAYS for sample in filled
    )
    return None if has_labels and not is_quantity and not any(places) else "parse_numbers"


def _are_clauses(words: set[str], cells: set[str], samples: Sequence[Sample]) -> bool:
    """As numbers, `5.1` and `5.10` would become one."""
    is_numbering = all(map(_CLAUSE.fullmatch, cells))
    return is_numbering and bool(words & _NUMBERED or any(map(_has_uneven_places, samples)))


def _has_uneven_places(sample: Sample) -> bool:
    """With a zero that a number would not have kept, or among a few small values that recur."""
    fractions = [cell.partition(".")[2] for cell in sample.counts if "." in cell]
    shortest = min(map(len, fractions), default=0)
    longer = [digits for digits in fractions if len(digits) > shortest]
    recur = 2 * len(sample.counts) <= sample.counts.total()
    are_labels = recur and sample.known.max(initial=0) < _MOST_SECTIONS
    return bool(longer) and (are_labels or any(digits.endswith("0") for digits in longer))


def names_in(column: str, samples: Sequence[Sample]) -> str | None:
    """`people` or `organisations`, if that is what the column names."""
    words = set(meaning_of(column))
    if words & {"first", "last"} and "name" in words:
        return "people"
    varied = [sample for sample in samples if sample.variety > VARIED and sample.family == TEXT]
    for trait, plural in (("person", "people"), ("organisation", "organisations")):
        if sum(trait in sample.traits for sample in varied) > len(samples) / 2:
            return plural
    return None


def draft_cells(
    parts: Sequence[Part],
    cleaners: Mapping[str, str | None],
    samples: Mapping[str, Sequence[Sample]],
    dating: Dating | None,
    draft: Draft,
) -> tuple[int, list[Question]]:
    """Try what the script will do, and give its rows and its questions."""
    intake = Intake.of_parts(parts, draft.decisions)
    rows = intake.stack(cleaners)
    for column, cleaner in cleaners.items():
        if not cleaner:
            _draft_spellings(rows[column], samples.get(column, []), draft)
    cleaned = rows = intake.correct(rows)
    for column, cleaner in cleaners.items():
        if cleaner and "date" in cleaner:
            _draft_serials(rows, column, draft)
        if cleaner:
            cleaned = intake.convert(cleaned, getattr(clean, cleaner), column)
    evidence, settled_cells = _Evidence(parts, rows, cleaners), defaultdict(list)
    for question in list(intake.questions.values()):
        if question.kind == "format" and (settled := evidence.settle(question)):
            draft.put("format", settled[0], **question.about, why=settled[1])
            del intake.questions[question.key]
            file, column = question.about["file"], question.about["column"]
            again = intake.convert(evidence.rows_of(file), getattr(clean, question.cleaner), column)
            settled_cells[column].append(again[column])
    for column, pieces in settled_cells.items():
        others = cleaned[column].drop(np.concatenate([piece.index for piece in pieces]))
        cleaned[column] = reunited([others, *pieces], cleaned)
    if dating:
        cleaned = intake.leave_out_overlaps(cleaned, *dating)
    for question in intake.questions.values():
        draft.put(question.kind, None, **question.cells())
    return len(cleaned), list(intake.questions.values())


def _draft_serials(rows: pd.DataFrame, column: str, draft: Draft) -> None:
    filled = rows[rows[column].notna()]
    are_serials = Distinct(filled[column]).map(from_excel_serial).notna()
    shares = are_serials.groupby(filled["source_file"]).mean()
    for file in shares.index[shares >= CLEAR_SHARE]:
        why = "Its dates are a spreadsheet's day numbers."
        draft.put("format", "excel_serials", file=file, column=column, why=why)


def _draft_spellings(cells: pd.Series, samples: Sequence[Sample], draft: Draft) -> None:
    column, labels = str(cells.name), cells.dropna().unique()
    if not 1 < len(labels) <= min(_MOST_LABELS, cells.count() / _ROWS_A_LABEL):
        return
    whole = Sample(column, list(labels))
    words = {word for one in (whole, *samples) for word in meaning_of(one.header)}
    may_be_private = (
        words & _PERSONAL
        or names_someone(column.removesuffix("s"))
        or whole.given_names > 0.1
        or whole.share(re.compile(r"[\d@]").search) > 0.3
    )
    if may_be_private:
        return
    stated = {
        fold(row.cells.get(name, "")): row.answer
        for row in draft.decisions.of_kind("value")
        if row.cells.get("column", column) == column and row.answer
        for name in ("value", "standard")
    }
    suggested = suggest_corrections(cells).dropna(subset="why")
    for value, standard, _, why in suggested.itertuples(index=False):
        if fold(value) in stated:
            continue
        standard = stated.get(fold(standard)) or standard
        about = {"value": value, "column": column}
        if why == "spelling":
            draft.put("value", None, **about, suggestion=standard, why=f"Perhaps {standard}.")
        else:
            draft.put("value", standard, **about, why="It differs in case or punctuation alone.")


class _Evidence:
    """What the rest of a file, and other files, say about a column that leaves a doubt."""

    def __init__(
        self, parts: Sequence[Part], rows: pd.DataFrame, cleaners: Mapping[str, str | None]
    ) -> None:
        groups = rows.groupby("source_file").indices
        self.rows, self.places = rows, {str(file): np.asarray(at) for file, at in groups.items()}
        self.cleaners = cleaners
        self.layouts: dict[tuple[str, ...], list[str]] = defaultdict(list)
        # Another separator is the sign of another country's settings.
        self.layout_of = {
            part.name: (part.table.separator or "", *part.headers) for part in parts if part.table
        }
        for name in self.places:
            self.layouts[self.layout_of[name]].append(name)
        self._shown: dict[tuple[tuple[str, ...], str], set[str]] = {}

    def rows_of(self, file: str) -> pd.DataFrame:
        return self.rows.take(self.places[file])

    def settle(self, question: Question) -> tuple[str, str] | None:
        """A format, and the reason for it."""
        file, column = question.about["file"], question.about["column"]
        values = self._values([file], column)
        if "DMY" in question.choices and not _may_have_year_first(values):
            return next(self._orders(file, column, values), None)
        if "comma" in question.choices:
            return self._mark(file, column)
        return None

    def _values(self, files: Iterable[str], column: str) -> list[str]:
        cells = self.rows[column]
        return list(dict.fromkeys(v for f in files for v in cells.take(self.places[f]).dropna()))

    def _in_layout(self, file: str, column: str) -> set[str]:
        key = self.layout_of[file], column
        if key not in self._shown:
            self._shown[key] = _readings(self._values(self.layouts[key[0]], column))
        return self._shown[key]

    def _orders(self, file: str, column: str, values: list[str]) -> Iterator[tuple[str, str]]:
        kin = [name for name, cleaner in self.cleaners.items() if cleaner and "date" in cleaner]
        own = _readings(value for name in kin for value in self._values([file], name)) & {*_ORDERS}
        if len(own) == 1:
            yield min(own), f"Other dates in this file have {_ORDERS[min(own)]}."
        if own:
            return
        if period := find_period(file.rpartition("/")[2]):
            first, last = (day.isoformat() for day in period)
            fitting = [
                order
                for order in _ORDERS
                if all(first <= day <= last for day in read_dates(values, order=order).dates if day)
            ]
            if len(fitting) == 1:
                yield (
                    fitting[0],
                    "Only so do its dates lie in the period that the file's name gives.",
                )
        shown = self._in_layout(file, column) & {*_ORDERS}
        if len(shown) == 1 and not _fit_one_month(values, min(_ORDERS.keys() - shown)):
            yield min(shown), f"The other files of this layout have {_ORDERS[min(shown)]}."

    def _mark(self, file: str, column: str) -> tuple[str, str] | None:
        kin = [name for name, cleaner in self.cleaners.items() if cleaner and "date" not in cleaner]
        beside = _readings(value for name in kin for value in self._values([file], name)) & _MARKS
        if len(beside) == 1:
            return min(beside), f"Other numbers in this file have a decimal {min(beside)}."
        grouping = self._mark_by_places(file, column)
        if len(shown := self._in_layout(file, column) & _MARKS) == 1:
            why = f"The other files of this layout have a decimal {min(shown)}."
            return (min(shown), why) if grouping in (None, min(shown)) else None
        why = "No file has three decimal places here, so the mark groups thousands."
        return (grouping, why) if grouping else None

    def _mark_by_places(self, file: str, column: str) -> str | None:
        """The mark that the file does not use, where `1.500` would have more places than any."""
        if ((), column) not in self._shown:
            self._shown[(), column] = _readings(self.rows[column].dropna().unique())
        own = {char for value in self._values([file], column) for char in value} & {".", ","}
        if len(own) == 1 and self._shown[(), column] & {"plain", "long"} == {"plain"}:
            return "point" if own == {","} else "comma"
        return None


def _fit_one_month(values: list[str], order: str) -> bool:
    """Whether several days do so, which the other order would spread over as many months."""
    days = set(filter(None, read_dates(values, order=order).dates))
    return len(days) >= _FEWEST_DAYS and len({day[: len("YYYY-MM")] for day in days}) == 1


def _may_have_year_first(values: list[str]) -> bool:
    return read_dates(values).order == "YMD"


def _readings(values: Iterable[str]) -> set[str]:
    """The formats that these values prove.

    Also `plain` for a number that is beyond doubt, and `long` if it has three places or more.
    """
    shown = set()
    for value in values:
        form = read_form(value)
        if form.places and not form.is_in_doubt:
            shown.add("long" if min(form.places.values()) >= 3 else "plain")
            if len(form.likely_marks) == 1:
                shown.add("point" if form.likely_marks == ["."] else "comma")
        elif not form.places:
            days = read_datetime(value, 2039)[0]
            if bool(days.DMY) != bool(days.MDY):
                shown.add("DMY" if days.DMY else "MDY")
    return shown
