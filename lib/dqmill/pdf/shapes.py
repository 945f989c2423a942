"""What lies on a page, in points from its top left corner once the text is upright."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

DOUBTFUL_BELOW = 0.9
# The confidence of a reading that the page suggests and does not prove.
GUESS = 0.7


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def overlaps(self, other: "Box") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom

    def holds(self, text: "Text") -> bool:
        return self.left <= text.x <= self.right and self.top <= text.y <= self.bottom


@dataclass(slots=True, eq=False)
class Text:
    """A word, or a phrase made of `words`."""

    left: float
    top: float
    right: float
    bottom: float
    text: str
    bold: bool = False
    confidence: float = 1.0
    words: Sequence["Text"] = ()
    seam: bool = False
    """Whether the file sets it apart from the word before, as it would the start of a cell."""
    after_space: bool = False
    """Whether a space was typed before it, as between a cell's sign and its digits."""
    fills_cell: bool = False
    """Whether it is a whole cell, however near its neighbours are."""
    tilt: int = 0
    """1 if it is read up the page, and -1 if down."""
    x: float = field(init=False)
    y: float = field(init=False)
    size: float = field(init=False)

    def __post_init__(self) -> None:
        self.x, self.y = (self.left + self.right) / 2, (self.top + self.bottom) / 2
        self.size = self.bottom - self.top


def bounds(texts: Iterable[Text]) -> Box:
    lefts, tops, rights, bottoms = zip(
        *((t.left, t.top, t.right, t.bottom) for t in texts), strict=True
    )
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


class Rule(NamedTuple):
    """A straight line: at this y and between these x if it runs across, the reverse if down."""

    at: float
    start: float
    end: float


class Sheet(NamedTuple):
    words: list[Text]
    across: list[Rule]
    down: list[Rule]
    chart_marks: Sequence[Box] = ()


class Cell(NamedTuple):
    row: int
    column: int
    text: str
    row_span: int = 1
    column_span: int = 1
    confidence: float = 1.0

    @property
    def is_doubtful(self) -> bool:
        return self.confidence < DOUBTFUL_BELOW


class Grid(NamedTuple):
    """The part of a table that lies on one page. `header_rows` is 0 if nothing marks a header."""

    cells: list[Cell]
    xs: list[float]
    ys: list[float]
    header_rows: int = 0
    title: str = ""
    preamble: str = ""
    """All the loose text above it, in which a later page's running head can be recognised."""

    @property
    def box(self) -> Box:
        return Box(self.xs[0], self.ys[0], self.xs[-1], self.ys[-1])


class Stray(NamedTuple):
    """A line outside every grid. Its cells are left, right, text and confidence."""

    y: float
    cells: list[tuple[float, float, str, float]]

    @property
    def text(self) -> str:
        return " | ".join(text for *_, text, _ in self.cells)


class Page(NamedTuple):
    """What one page gave. `remark` says why it gave no table, or what else to check."""

    grids: list[Grid]
    remark: str = ""
    failed: bool = False
    strays: Sequence[Stray] = ()
    width: float = 0
    """Of the paper, or 0 if that is not known."""

    def remarking(self, remark: str) -> "Page":
        return self._replace(remark="; ".join(filter(None, [self.remark, remark])))
