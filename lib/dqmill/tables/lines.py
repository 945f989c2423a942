"""What a line and its cells look like, for telling rows from the lines around them."""

import re
from collections.abc import Sequence

from dqmill.values import cell_kind, currency_of

_SCALE = r"(?:'?000s?|k|m|bn|(?:thousand|million|billion)s?)"
_MEASURE = r"(?:[kmcµ]?[gm][23²³]?|m?[lL]|[kMG]Wh?|ha|tonnes|hours|days|years|FTE|°[CF])"
_UNIT = re.compile(
    rf"[(\[]?(?:%(?: [a-z ]+)?|(?:thousand|million)s|{_MEASURE}(?:/(?:[shd]|{_MEASURE}))?"
    rf"|(?P<currency>[A-Z]{{3}}|[A-Z]*[^\w\s(\[])(?: ?{_SCALE})?)[)\]]?"
)


def is_unit(cell: str) -> bool:
    found = _UNIT.fullmatch(cell)
    return bool(found and (not found["currency"] or currency_of(found["currency"])))


def is_split_prose(cells: Sequence[str]) -> bool:
    """Whether these look like one sentence that was cut at its commas."""
    rest = [cell for cell in cells[1:] if cell.strip()]
    return bool(rest) and all(cell.startswith(" ") and not cell.endswith(" ") for cell in rest)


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

    @property
    def has_values(self) -> bool:
        """Whether it holds a number or a date."""
        return any(self.kind(position) != "text" for position in self.filled)

    def follows(self, other: "Line") -> bool:
        return self.record == other.record + 1
