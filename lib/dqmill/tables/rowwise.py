"""What may be done to a table a batch at a time, with the result that the whole table has."""

from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np
import pandas as pd
from dqmill.core import DqError

# Each row of the result rests on that row alone, of the column and of any others that are passed.
_ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor")
_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
OPERATORS = (
    *(f"__{side}{name}__" for name in _ARITHMETIC for side in ("", "r")),
    *(f"__{name}__" for name in (*_COMPARISONS, "invert", "neg", "abs")),
)
ALIGNED = {
    *(*OPERATORS, *_COMPARISONS, *_ARITHMETIC[:7], "div", "abs", "round", "clip", "between"),
    *("isna", "notna", "isnull", "notnull", "fillna", "where", "mask", "combine_first", "dropna"),
}
# These take a list, a dict or a function, which is the same for every row.
LOOKUPS = {"isin", "map", "apply", "replace", "astype"}
FRAME_METHODS = {"dropna", "fillna", "replace", "astype", "round", "isna", "notna", "map"}
RELABELLINGS = {"rename", "set_axis", "add_prefix", "add_suffix", "drop", "filter"}
_ACROSS_ROWS = {"limit", "inplace", "ignore_index", "by_row", "ambiguous", "method"}
_TRIAL_ROWS, _CHECKED_ROWS = 500, 50
_DIFFERS = "gives other rows for a table in pieces than for all of it at once."

# Set while a script's own function has one batch, which a cleaner would take for the whole column.
in_one_batch: ContextVar[bool] = ContextVar("in_one_batch", default=False)


class NeedsAllRows(DqError, AttributeError):
    """pandas and numpy probe for attributes, and go on to fail if one is missing."""

    def __init__(self, step: str, file: str | None = None) -> None:
        super().__init__(
            f"{step} is not done in batches, as it may need all rows at once.",
            file=file,
            advice="If each row's result rests on that row alone, do it in a function that you "
            "pass to .map_batches(). Otherwise go on from .to_frame(), which is held in memory.",
        )


def check_keywords(name: str, keywords: dict[str, Any]) -> None:
    for keyword in _ACROSS_ROWS.intersection(keywords):
        if keywords[keyword] is not None and (keywords[keyword] or keyword == "by_row"):
            raise NeedsAllRows(f"{name} with {keyword}=")


def common_type(name: object, kinds: Iterable[tuple[Any, bool]]) -> Any:
    """The type that pandas gives a whole column, from its batches' and whether each has a value."""
    kinds = list(kinds)
    types = list(dict.fromkeys(dtype for dtype, has_value in kinds if has_value))
    types = types or [kinds[0][0]]
    integer, fraction, anything = np.dtype(int), np.dtype(float), np.dtype(object)
    if not all(has_value for _, has_value in kinds) and isinstance(types[0], np.dtype):
        types.append({"i": fraction, "b": anything}.get(types[0].kind, types[0]))
    if len(found := set(types)) == 1:
        return types[0]
    if found == {integer, fraction}:
        return fraction
    if anything in found and all(dtype.kind in "Oib" for dtype in found):
        return anything
    raise DqError(
        f"Its type differs between batches: {' and '.join(sorted(map(str, found))[:2])}.",
        column=None if name is None else str(name),
        advice="Give it one type, in a function that you pass to .map_batches().",
    )


class Trial:
    """Tries a function on some rows at once and in pieces, chosen so that a difference shows."""

    def __init__(self, step: Callable[[pd.DataFrame], pd.DataFrame], name: str) -> None:
        self._step, self._name = step, name
        self._ends: list[pd.DataFrame] = []
        self._with_gaps: dict[int, pd.DataFrame] = {}

    def sample(self, frame: pd.DataFrame) -> None:
        if not len(frame):
            return
        self._ends[1:] = [frame.take(range(len(frame))[-_TRIAL_ROWS:])]
        if len(self._ends) == 1:
            self._ends.insert(0, frame.take(range(len(frame))[:_TRIAL_ROWS]))
        for place, (_, cells) in enumerate(frame.items()):
            if place not in self._with_gaps and (gaps := cells.isna()).any():
                self._with_gaps[place] = frame.take([int(gaps.argmax())])

    def judge(self) -> None:
        if not self._ends:
            return
        first, last = self._ends
        gaps = list({row.index[0]: row for row in self._with_gaps.values()}.values())
        # Out of order, with rows that come twice, and with pieces that start at an empty cell.
        pieces = _numbered([last, first[:1], *gaps[:_TRIAL_ROWS], first, last[-1:]])
        self._compare(pieces)

    def run(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The step's result for a batch, whose start must come out as below the table's start."""
        result = self._step(frame.copy())
        if self._ends:
            pieces = _numbered([self._ends[0][:_CHECKED_ROWS], frame[:_CHECKED_ROWS]])
            start = self._compare(pieces)[1]
            if _cells([start]) != _cells([result[: len(start)]]):
                raise self._refusal()
        return result

    def _compare(self, pieces: list[pd.DataFrame]) -> list[pd.DataFrame]:
        try:
            parts = [self._step(piece.copy()) for piece in pieces]
            whole = self._step(pd.concat(pieces))
        except Exception as error:
            raise self._refusal(f"fails on a sample in which some rows repeat: {error}") from error
        if _cells([whole]) != _cells(parts):
            raise self._refusal()
        return parts

    def _refusal(self, problem: str = _DIFFERS) -> DqError:
        return DqError(
            f"{self._name} {problem}",
            file=self._ends[0].attrs.get("source"),
            advice="In batches, each row's result must rest on that row alone. To sort, group, "
            "drop duplicates or look at neighbours, go on from .to_frame().",
        )


def _numbered(pieces: list[pd.DataFrame]) -> list[pd.DataFrame]:
    starts = np.cumsum([0, *map(len, pieces)]).tolist()
    return [
        piece if piece.index.name else piece.set_axis(range(start, start + len(piece)))
        for piece, start in zip(pieces, starts, strict=False)
    ]


def _cells(frames: Sequence[pd.DataFrame]) -> list[list[tuple[object, object]]]:
    return [
        [(name, _plain(cell)) for name, cell in zip(frame.columns, row, strict=True)]
        for frame in frames
        for row in frame.itertuples(index=False, name=None)
    ]


def _plain(cell: Any) -> object:
    if not pd.api.types.is_scalar(cell):
        return repr(cell)
    return None if pd.isna(cell) else cell
