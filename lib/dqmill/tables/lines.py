"""What a line and its cells look like, beside the lines below it. All layout is told from this."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from statistics import median_high

from dqmill.values import cell_kind, currency_of, is_placeholder

# This many lines show what the columns below a line hold, and this many cells of each.
BODY_LINES = 30
JUDGED_CELLS = 60
# A column of numbers or dates may hold this share of words.
_STRAY_WORDS = 0.3
COMMENTS = ("# ", "```")
RULE = re.compile(r":?[-=_]{2,}:?")

_SCALE = r"(?:['’]?000s?|1[ ,.]?000|k|m|mn|bn|mio\.?|mill\.|mrd\.?|(?:thousand|million|billion)s?)"
_MEASURE = r"(?:[kmcµ]?[gm][23²³]?|m?[lL]|[kMG]Wh?|ha|t|(?i:tonnes|hours|days|years)|FTE|°[CF])"
_COUNT = r"(?:no\.?|numbers?|persons|per ?cent(?:age)?|index|ratio|dollars|euros?|anzahl|prozent)"
_UNIT = re.compile(
    rf"[(\[]?(?i:in )?(?:%(?: [a-z ]+)?|(?i:['’]000s?|000s|(?:thousand|million|billion)s?|{_COUNT})"
    rf"|{_MEASURE}(?:/(?:[shd]|{_MEASURE}))?"
    rf"|(?i:{_SCALE} )?(?P<currency>[A-Z]{{3}}|[A-Z]*[^\w\s(\[])(?i: ?{_SCALE})?)[)\]]?"
)
# What stands in a column of figures in place of one: a sign, `x`, `[c]`, `<5`, or `1.2*`.
_MARK = re.compile(
    r"\W+|[xX]|\[\w{1,3}\]|[<>≤≥~] ?[\d.,]+%?|-?[\d.,]+ ?[*†‡¹²³⁴-⁹]+|#[A-Z/0]+[!?]?"
)
_YEAR = r"(?:1[89]|2[01])\d\d"
_YEAR_HEADING = re.compile(rf"{_YEAR}(?: ?[^\d\s.,].*| \d\))?")
_PERIOD = re.compile(rf"(?:[^\W\d]+\.?[ -]|Q\d )?{_YEAR}(?:[-/ ]?[^\W\d]*\.? ?\d{{0,4}})")


class Line:
    """A line that is not blank. `record` counts records, of which one may take several lines."""

    def __init__(self, number: int, written: Sequence[str], record: int = 0) -> None:
        self.number = number
        self.record = record
        self.written = written
        self.cells = [cell.strip() for cell in written]
        self.filled = [position for position, cell in enumerate(self.cells) if cell]
        self._kinds: dict[int, str] = {}

    def cell(self, position: int) -> str:
        return self.cells[position] if position < len(self.cells) else ""

    def kind(self, position: int) -> str:
        if position not in self._kinds:
            self._kinds[position] = cell_kind(self.cell(position))
        return self._kinds[position]

    def has_word(self, position: int) -> bool:
        return self.kind(position) == "text" and not is_mark(self.cells[position])

    @property
    def has_values(self) -> bool:
        """Whether it holds a number or a date."""
        return any(self.kind(position) != "text" for position in self.filled)

    @property
    def values(self) -> list[int]:
        return [position for position in self.filled if self.kind(position) != "text"]

    @property
    def is_lone(self) -> bool:
        return len(self.filled) == 1

    @property
    def text(self) -> str:
        return " ".join(" ".join(self.cells).split())

    @property
    def folded(self) -> dict[int, str]:
        """Its cells, for comparing. A file that was appended may start with a byte-order mark."""
        return {at: self.cells[at].casefold().strip('\ufeff"') for at in self.filled}

    def follows(self, other: "Line") -> bool:
        return self.record == other.record + 1


def is_mark(cell: str) -> bool:
    return (is_placeholder(cell) or bool(_MARK.fullmatch(cell))) and not is_unit(cell)


def is_unit(cell: str) -> bool:
    found = _UNIT.fullmatch(cell)
    return bool(found and (not found["currency"] or currency_of(found["currency"])))


def is_label(cell: str) -> bool:
    return cell.endswith(":") or cell.startswith(COMMENTS)


def is_period(cell: str) -> bool:
    return bool(_PERIOD.fullmatch(cell)) or cell_kind(cell) == "date"


def is_split_prose(cells: Sequence[str]) -> bool:
    """Whether these look like one sentence that was cut at its commas."""
    rest = [cell for cell in cells[1:] if cell.strip()]
    return bool(rest) and all(cell.startswith(" ") and not cell.endswith(" ") for cell in rest)


def usual_fill(lines: Iterable[Line]) -> int:
    return median_high([len(line.filled) for line in lines if not line.is_lone] or [0])


def records_among(lines: Iterable[Line]) -> list[Line]:
    """The first lines with a number or a date, which are free of headings and notes."""
    found = []
    for line in lines:
        if line.has_values and not line.is_lone:
            found.append(line)
            if len(found) == BODY_LINES:
                break
    return found


def typed_columns(lines: Iterable[Line]) -> dict[int, str]:
    """The columns that hold mostly numbers or mostly dates. Marks such as `..` have no say."""
    kinds: dict[int, Counter[str]] = {}
    for line in lines:
        for position in line.filled[:JUDGED_CELLS]:
            if (kind := line.kind(position)) != "text" or line.has_word(position):
                kinds.setdefault(position, Counter())[kind] += 1
    return {
        position: max(("number", "date"), key=counts.__getitem__)
        for position, counts in kinds.items()
        if counts["text"] <= _STRAY_WORDS * counts.total()
    }


def fits(cells: Sequence[str], typed: dict[int, str]) -> bool:
    """Whether a row has its numbers and dates in these columns."""
    kinds = [(cell_kind("".join(cells[at : at + 1]).strip()), kind) for at, kind in typed.items()]
    return any(a == b for a, b in kinds) and all(a in ("", b) for a, b in kinds)


def named_typed_columns(line: Line, below: list[Line]) -> list[int]:
    """The columns of numbers or dates that have a word, a unit or a year above them in a line."""
    return [
        position
        for position in typed_columns(below)
        if line.has_word(position)
        or is_unit(line.cell(position))
        or are_years(line, [position], below)
    ]


def are_years(line: Line, positions: list[int], below: list[Line]) -> bool:
    """Years make fair headings, also as `2019 %`, unless the columns hold years."""

    def has_years(row: Line) -> bool:
        return all(_YEAR_HEADING.fullmatch(row.cell(position)) for position in positions)

    return has_years(line) and not (below and all(map(has_years, below[:3])))


def are_steps(line: Line, positions: list[int], fewest: int) -> bool:
    """So do even steps, such as 1, 2, 3 or 10, 20, 30."""
    steps = set(_steps(line, positions)) if len(positions) >= fewest else set()
    return steps == {1} or (len(positions) > 2 and len(steps) == 1 and steps != {0})


def are_a_scale(line: Line, positions: list[int]) -> bool:
    """Small whole numbers that rise, as percentiles do, perhaps once for each group of columns."""
    cells = [line.cells[position] for position in positions]
    size = len(set(cells))
    rises = _steps(line, positions[:size])
    is_cycle = cells == cells[:size] * (len(cells) // size) if size else False
    return len(cells) > 2 and is_cycle and min(rises, default=0) > 0 and len(cells[-1]) <= 3


def _steps(line: Line, positions: list[int]) -> list[int]:
    cells = [line.cells[position] for position in positions]
    if not all(cell.isdecimal() and len(cell) < 5 for cell in cells):
        return []
    return [int(after) - int(before) for before, after in pairwise(cells)]


def is_heading(line: Line, below: list[Line]) -> bool:
    """Whether a line could name the columns: its numbers and dates are of the kinds that do."""
    values = [position for position in line.values if not is_unit(line.cells[position])]
    if not values:
        return True
    named = named_typed_columns(line, below)
    if 4 * len(values) <= len(line.filled) and len(named) > len(values):
        return True
    if all(line.kind(position) == "date" for position in values):
        return len(values) > 1 and not any(typed_columns(below).get(at) == "date" for at in values)
    if are_years(line, values, below):
        return True
    if line.kind(0) != "number" and are_steps(line, values, fewest=3):
        return True
    lacks_label = bool(below) and not line.cell(0) and all(row.cell(0) for row in below)
    return (lacks_label or len(named) > 1) and are_a_scale(line, values)
