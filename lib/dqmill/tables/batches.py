"""A table on disk, with those methods of a DataFrame that can be done a batch at a time.

Each step runs at once over all batches, so its messages come when a whole table's would. A script's
functions get these objects and never a batch, so a step that needs all rows cannot go unnoticed.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
from dqmill.core import DqError
from dqmill.tables import rowwise
from dqmill.tables.frame_text import has_times_in, text_table
from dqmill.tables.rowwise import NeedsAllRows, check_keywords, common_type
from dqmill.tables.spill import Piece

TEXT: Any = pd.StringDtype("pyarrow", na_value=np.nan)


@dataclass(eq=False)
class _Rows:
    """Each batch's index. With the same `origin`, a label is in the same batch of both."""

    indexes: list[pd.RangeIndex | Piece] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)
    origin: object = field(default_factory=object)

    def index(self, number: int) -> pd.Index:
        found = self.indexes[number]
        return found.load() if isinstance(found, Piece) else found

    def add(self, index: pd.Index) -> None:
        self.indexes.append(index if isinstance(index, pd.RangeIndex) else Piece.of(index))
        self.sizes.append(len(index))


class _InBatches:
    """What a table and a column share."""

    __slots__ = ("_rows", "attrs")
    _rows: _Rows
    attrs: dict[Hashable, Any]
    # So that pandas leaves `series + column` to this side, which refuses it.
    __pandas_priority__ = 5000
    __array_ufunc__ = None

    def batch(self, number: int) -> Any:
        raise NotImplementedError

    def __len__(self) -> int:
        return sum(self._rows.sizes)

    @property
    def empty(self) -> bool:
        return not len(self)

    @property
    def sizes(self) -> list[int]:
        """How many rows each batch has."""
        return self._rows.sizes

    @property
    def loc(self) -> _Selector:
        return _Selector(self)

    def pipe(self, step: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        return step(self, *arguments, **keywords)

    def head(self, n: int = 5) -> Any:
        """The first rows, in memory."""
        wanted = len(range(len(self))[:n])
        count = int(np.searchsorted(np.cumsum(self._rows.sizes), wanted)) + 1
        return pd.concat([self.batch(number) for number in range(count)]).head(wanted)

    def take(self, positions: Sequence[int]) -> Any:
        """A few rows, in memory."""
        ends, every = np.cumsum(self.sizes), range(len(self))
        found = ((int(ends.searchsorted(every[row], "right")), every[row]) for row in positions)
        rows = [self.batch(number).take([row - ends[number]]) for number, row in found]
        return pd.concat(rows) if rows else self.head(0)

    def has_rows_of(self, other: _InBatches) -> bool:
        return self._rows is other._rows

    def alongside(self, results: Iterable[Any]) -> Any:
        """A Series or a frame for each batch, row for row, as a column or a table."""
        indexes = map(self._rows.index, range(len(self.sizes)))
        labelled = (each.set_axis(index) for each, index in zip(results, indexes, strict=True))
        return _kept(labelled, self._rows)

    def split(self, groups: Iterable[Mapping[Any, np.ndarray]]) -> Iterator[tuple[Any, Any]]:
        """Each group's rows, given their places in every batch."""
        keepers: dict[Any, _Keeper] = defaultdict(_Keeper)
        for number, places_by_key in enumerate(groups):
            batch = self.batch(number)
            for key, places in places_by_key.items():
                keepers[key].add(batch.take(places))
        return ((key, keeper.whole()) for key, keeper in keepers.items())

    def each(self, step: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        """The results of a step on every batch, for a caller who knows that it goes row by row."""
        operands = [self, *arguments]
        for other in (*arguments, *keywords.values()):
            if isinstance(other, _InBatches) and other._rows.origin is not self._rows.origin:
                self._refuse("Lining up the rows of two tables")

        def of_batch(number: int) -> Any:
            def load(value: Any) -> Any:
                return value.batch(number) if isinstance(value, _InBatches) else value

            return step(*map(load, operands), **{k: load(v) for k, v in keywords.items()})

        return _kept(map(of_batch, range(len(self._rows.sizes))), self._rows)

    def _aligned(self, name: str, /, *arguments: Any, **keywords: Any) -> Any:
        check_keywords(name, keywords)
        arguments = tuple(self._operand(name, value) for value in arguments)
        keywords = {key: self._operand(name, value) for key, value in keywords.items()}
        return self.each(partial(_call, name), *arguments, **keywords)

    def _looked_up(self, name: str, /, *arguments: Any, **keywords: Any) -> Any:
        check_keywords(name, keywords)
        if any(
            isinstance(value, _InBatches | Iterator) for value in (*arguments, *keywords.values())
        ):
            self._refuse(f"{name} with a column or an iterator")
        if name == "apply" and not (arguments and callable(arguments[0])):
            self._refuse("apply with anything but a function")
        return self.each(partial(_call, name), *arguments, **keywords)

    def _operand(self, name: str, value: Any) -> Any:
        """One value for all rows, or a column. A list would be handed whole to every batch."""
        value = value(self) if callable(value) else value
        if not isinstance(value, _InBatches) and pd.api.types.is_list_like(value):
            self._refuse(f"{name.strip('_')} with a {type(value).__name__}")
        return value

    def _mask(self, key: Any) -> Column:
        key = key(self) if callable(key) else key
        if not isinstance(key, Column) or not pd.api.types.is_bool_dtype(key.dtype):
            self._refuse("Choosing rows by anything but a condition")
        return key

    def _refuse(self, step: str) -> NoReturn:
        raise NeedsAllRows(step, self.attrs.get("source"))

    def __array__(self, *_: object, **__: object) -> NoReturn:
        self._refuse("This function of pandas or numpy")

    def __bool__(self) -> NoReturn:
        raise DqError("Many rows are neither true nor false.", advice="Use .any() or .all().")


def _operator(name: str) -> Callable[..., Any]:
    return lambda self, *other: self._aligned(name, *other)


_Operators: Any = type(
    "_Operators", (), {"__slots__": (), **{name: _operator(name) for name in rowwise.OPERATORS}}
)


class Column(_InBatches, _Operators):
    """A column of `Batches`, with those methods of a Series that go row by row."""

    __slots__ = ("_pieces", "dtype", "name")

    def __init__(self, rows: _Rows, pieces: list[Piece], dtype: Any, name: Hashable = None) -> None:
        self._rows, self._pieces, self.dtype, self.name = rows, pieces, dtype, name
        self.attrs = {}

    def batch(self, number: int) -> pd.Series:
        series = self._series(number, self._rows.index(number))
        series.attrs = self.attrs
        return series

    def batches(self) -> Iterator[pd.Series]:
        return map(self.batch, range(len(self._pieces)))

    def _series(self, number: int, index: pd.Index) -> pd.Series:
        cells = self._pieces[number].load()
        dtype = getattr(cells.dtype, "numpy_dtype", None) if _is_wrapped(cells) else cells.dtype
        series = pd.Series(cells, index, dtype, self.name, copy=False)
        if series.dtype == self.dtype:
            return series
        if series.notna().any():
            return series.astype(self.dtype)
        return pd.Series(index=index, dtype=self.dtype, name=self.name)

    def rename(self, name: Hashable) -> Column:
        if callable(name) or pd.api.types.is_dict_like(name):
            self._refuse("Renaming rows")
        column = Column(self._rows, self._pieces, self.dtype, name)
        column.attrs = dict(self.attrs)
        return column

    def copy(self, deep: bool = True) -> Column:
        return self.rename(self.name)

    def to_frame(self) -> Batches:
        frame = Batches(self._rows, pd.Index([self.name]), [self.copy()])
        frame.attrs = dict(self.attrs)
        return frame

    def to_series(self) -> pd.Series:
        """The whole column, in memory."""
        return pd.concat(list(self.batches()))

    def any(self) -> bool:
        return any(cells.any() for cells in self.batches())

    def all(self) -> bool:
        return all(cells.all() for cells in self.batches())

    def unique(self) -> Any:
        found = self.batch(0).drop_duplicates()
        for cells in self.batches():
            found = pd.concat([found, cells]).drop_duplicates()
        return found.unique()

    @property
    def str(self) -> _Accessor:
        return _Accessor(self, "str")

    @property
    def dt(self) -> _Accessor:
        return _Accessor(self, "dt")

    def __getitem__(self, condition: Any) -> Any:
        return self.each(lambda cells, mask: cells[mask], self._mask(condition))

    def __setitem__(self, condition: Any, value: Any) -> None:
        changed = self.each(_set_where, self._mask(condition), self._operand("Setting", value))
        self._pieces, self.dtype = changed._pieces, changed.dtype

    def __iter__(self) -> NoReturn:
        self._refuse("Going through a column's values")

    def __getattr__(self, name: Any) -> Any:
        if name in rowwise.ALIGNED:
            return partial(self._aligned, name)
        if name in rowwise.LOOKUPS:
            return partial(self._looked_up, name)
        raise _no_attribute(self, pd.Series, name)

    def __repr__(self) -> Any:
        return f"<Column {self.name!r} of {len(self):,} rows in batches>"


class Batches(_InBatches):
    """What `read(path, batches=True)` gives: a table of any size, for cleaners and `write`."""

    __slots__ = ("_columns", "_labels")

    def __init__(self, rows: _Rows, labels: pd.Index, columns: Sequence[Column]) -> None:
        self._rows, self._labels, self._columns = rows, labels, list(columns)
        self.attrs = {}

    @classmethod
    def of(cls, parts: Iterable[pd.DataFrame | pa.Table | pa.RecordBatch]) -> Batches:
        """From frames or Arrow tables with the same columns, at least one. It numbers the rows."""

        def numbered() -> Iterator[pd.DataFrame]:
            start = 0
            for part in parts:
                frame = part if isinstance(part, pd.DataFrame) else _from_arrow(part)
                yield frame.set_axis(pd.RangeIndex(start, start := start + len(frame)))

        return _kept(numbered())

    def batch(self, number: int) -> pd.DataFrame:
        index = self._rows.index(number)
        places = pd.RangeIndex(len(index))
        columns = dict(enumerate(column._series(number, places) for column in self._columns))
        frame = pd.DataFrame(columns, places, copy=False)
        frame.index, frame.columns, frame.attrs = index, self._labels, self.attrs
        return frame

    def frames(self) -> Iterator[pd.DataFrame]:
        """Each batch in turn. There is at least one, and some may have no rows."""
        return map(self.batch, range(len(self._rows.sizes)))

    def texts(self) -> Iterator[pa.Table]:
        """Each batch's cells as `write` spells them."""
        timed = {
            place
            for place, column in enumerate(self._columns)
            if column.dtype.kind == "M" and any(map(has_times_in, column.batches()))
        }
        return (text_table(frame, timed) for frame in self.frames())

    def to_frame(self) -> pd.DataFrame:
        """The whole table, in memory."""
        return pd.concat(list(self.frames()))

    def map_batches(
        self, step: Callable[..., pd.DataFrame], /, *arguments: Any, **keywords: Any
    ) -> Batches:
        """Run a function on each batch's frame, unless a trial shows that it needs all rows."""
        name = getattr(step, "__name__", "The function")

        def run(frame: pd.DataFrame) -> pd.DataFrame:
            if not isinstance(result := step(frame, *arguments, **keywords), pd.DataFrame):
                raise DqError(f"{name} must return a DataFrame, not {type(result).__name__}.")
            return result

        trial = rowwise.Trial(run, name)
        for frame in self.frames():
            trial.sample(frame)
        filled = (frame for frame in self.frames() if len(frame)) if len(self) else [self.batch(0)]
        token = rowwise.in_one_batch.set(True)
        try:
            trial.judge()
            result: Batches = _kept(map(trial.run, filled))
        finally:
            rowwise.in_one_batch.reset(token)
        return result

    @property
    def columns(self) -> pd.Index:
        return self._labels

    @columns.setter
    def columns(self, labels: Iterable[Hashable]) -> None:
        self._labels = self.set_axis(labels, axis="columns")._labels

    @property
    def dtypes(self) -> pd.Series:
        return pd.Series([column.dtype for column in self._columns], self._labels, object)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), len(self._labels)

    def copy(self, deep: bool = True) -> Batches:
        return self._relabelled("copy")

    def items(self) -> Iterator[tuple[Hashable, Column]]:
        return ((label, self._column(place)) for place, label in enumerate(self._labels))

    def assign(self, **columns: Any) -> Batches:
        result = self.copy()
        for name, value in columns.items():
            result[name] = value(result) if callable(value) else value
        return result

    def insert(self, loc: int, column: Hashable, value: Any) -> None:
        if column in self._labels:
            raise DqError(f"The table already has a column {column}.")
        cells = self._fitted(value)
        self._labels = self._labels.insert(loc, column)
        self._columns.insert(loc, cells)

    def pop(self, label: Hashable) -> Any:
        column = self[label]
        del self[label]
        return column

    def reset_index(self, *, drop: bool = False) -> Batches:
        if not drop:
            self._refuse("reset_index without drop=True")
        ends = np.cumsum([0, *self._rows.sizes]).tolist()
        rows = _Rows(list(map(pd.RangeIndex, ends, ends[1:])), self._rows.sizes)
        columns = [Column(rows, column._pieces, column.dtype) for column in self._columns]
        result = Batches(rows, self._labels, columns)
        result.attrs = dict(self.attrs)
        return result

    def apply(self, step: Callable[..., Any], axis: int | str = 0, **keywords: Any) -> Any:
        if axis not in (1, "columns"):
            self._refuse("apply without axis=1")

        def on_rows(frame: pd.DataFrame) -> Any:
            # For a frame with no rows, pandas gives a frame.
            return frame.apply(step, axis=1, **keywords) if len(frame) else pd.Series(dtype=object)

        return self.each(on_rows)

    def merge(self, right: pd.DataFrame, how: Any = "inner", **keywords: Any) -> Batches:
        """With a table in memory, such as a list of codes."""
        is_plain = how in ("left", "inner") and not keywords.get("sort")
        if not (is_plain and isinstance(right, pd.DataFrame)):
            self._refuse('A merge other than how="left" or "inner", with a DataFrame,')
        if keywords.get("validate") not in (None, "m:1", "many_to_one"):
            self._refuse(f"validate={keywords['validate']!r}")
        return Batches.of(frame.merge(right, how, **keywords) for frame in self.frames())

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, Column | slice) or callable(key):
            return self.each(lambda frame, mask: frame[mask], self._mask(key))
        if pd.api.types.is_list_like(key):
            return self._relabelled("__getitem__", list(key))
        place = self._labels.get_loc(key)
        return self._column(place) if isinstance(place, int) else self[[key]]

    def __setitem__(self, label: Any, value: Any) -> None:
        if isinstance(label, list) and isinstance(value, Batches):
            for name, (_, column) in zip(label, value.items(), strict=True):
                self[name] = column
        elif not pd.api.types.is_scalar(label):
            self._refuse("Setting several columns to anything but a table")
        elif label in self._labels:
            cells = self._fitted(value)
            for place in np.flatnonzero(self._labels == label):
                self._columns[place] = cells
        else:
            self.insert(len(self._labels), label, value)

    def __delitem__(self, label: Hashable) -> None:
        rest = self.drop(columns=label)
        self._labels, self._columns = rest._labels, rest._columns

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._labels)

    def __getattr__(self, name: str) -> Any:
        if name in rowwise.RELABELLINGS:
            return partial(self._relabelled, name)
        if name in rowwise.FRAME_METHODS:
            return partial(self._on_frames, name)
        if not name.startswith("_") and name in self._labels and not hasattr(pd.DataFrame, name):
            return self[name]
        raise _no_attribute(self, pd.DataFrame, name)

    def __repr__(self) -> str:
        return f"<Batches of {len(self):,} rows: {', '.join(map(str, self._labels))}>"

    def _column(self, place: int) -> Column:
        column = self._columns[place].rename(self._labels[place])
        column.attrs = dict(self.attrs)
        return column

    def _fitted(self, value: Any) -> Column:
        """As a column with this table's rows."""
        value = self._operand("Setting a column", value)
        if isinstance(value, Batches) and len(value.columns) == 1:
            value = value._column(0)
        if isinstance(value, Column) and value._rows is self._rows:
            return value.copy()
        fitted: Column = self[[]].each(lambda frame, cells: frame.assign(x=cells)["x"], value)
        return fitted

    def _on_frames(self, name: str, /, *arguments: Any, **keywords: Any) -> Any:
        if keywords.get("axis") not in (None, 0, "index"):
            self._refuse(f"{name} with axis=")
        return self._looked_up(name, *arguments, **keywords)

    def _relabelled(self, name: str, /, *arguments: Any, **keywords: Any) -> Batches:
        """pandas is given one row that holds the columns' places, and no cell is moved."""
        check_keywords(name, keywords)
        on_columns = keywords.get("axis") in (1, "columns") or "columns" in keywords
        if (
            "index" in keywords
            or keywords.get("axis") in (0, "index")
            or (name in ("rename", "set_axis", "drop") and not on_columns)
        ):
            self._refuse(f"{name} on rows")
        stand_in = pd.DataFrame(np.arange(len(self._labels))[None], columns=self._labels)
        places = _call(name, stand_in, *arguments, **keywords)
        result = Batches(self._rows, places.columns, [self._columns[at] for at in places.iloc[0]])
        result.attrs = dict(self.attrs)
        return result


class _Selector:
    """`.loc`, with a condition or `:` for the rows."""

    def __init__(self, source: Any) -> None:
        self._source = source

    def __getitem__(self, key: Any) -> Any:
        rows, *columns = key if isinstance(key, tuple) else (key,)
        chosen = self._source[columns[0]] if columns and not _is_all(columns[0]) else self._source
        return chosen.copy() if _is_all(rows) else chosen[self._source._mask(rows)]

    def __setitem__(self, key: Any, value: Any) -> None:
        source = self._source
        if isinstance(source, Column):
            source[key] = value
        elif not isinstance(key, tuple) or not isinstance(key[1], str) or key[1] not in source:
            source._refuse("Setting anything but one existing column with .loc")
        else:
            column = source[key[1]]
            column[source._mask(key[0])] = source._operand("Setting", value)
            source[key[1]] = column


class _Accessor:
    """`.str` and `.dt`."""

    def __init__(self, column: Column, kind: str) -> None:
        self._column, self._kind = column, kind

    def __getitem__(self, key: int | slice) -> Any:
        return self.__getattr__("__getitem__")(key)

    def __getattr__(self, name: str) -> Any:
        column, path = self._column, f"{self._kind}.{name}"
        if not callable(_attribute(column.batch(0)[:0], path)):
            return column.each(_attribute, path)
        if name == "cat":
            return self._cat
        if name in ("get_dummies", "extractall", "repeat"):
            column._refuse(path)
        return partial(column._looked_up, path)

    def _cat(self, others: Any = None, *arguments: Any, **keywords: Any) -> Any:
        if not isinstance(others, _InBatches):
            self._column._refuse("str.cat with anything but a column")
        return self._column._aligned("str.cat", others, *arguments, **keywords)


class _Keeper:
    """Puts a step's results on disk: Series as a Column, and frames as Batches."""

    def __init__(self, like: _Rows | None = None) -> None:
        self._like = like
        self._rows = _Rows(origin=like.origin) if like else _Rows()
        self._empty: Any = None

    def add(self, result: Any) -> None:
        columns, number = _columns_of(result), len(self._rows.sizes)
        if self._empty is None:
            self._empty = result.take([])
            self._pieces: list[list[Piece]] = [[] for _ in columns]
            self._kinds: list[list[tuple[Any, bool]]] = [[] for _ in columns]
        if result.ndim != self._empty.ndim or (
            result.ndim == 2 and not result.columns.equals(self._empty.columns)
        ):
            raise DqError("The batches do not all have the same columns.")
        if self._like and not result.index.equals(self._like.index(number)):
            self._like = None
        if self._like:
            self._rows.indexes.append(self._like.indexes[number])
            self._rows.sizes.append(len(result))
        else:
            self._rows.add(result.index)
        for pieces, kinds, cells in zip(self._pieces, self._kinds, columns, strict=True):
            pieces.append(Piece.of(cells.array))
            kinds += [(cells.dtype, bool(cells.count()))] if len(cells) else []

    def whole(self) -> Any:
        if (empty := self._empty) is None:
            raise DqError("There must be at least one batch, though it may have no rows.")
        rows, columns = self._like or self._rows, []
        for cells, pieces, kinds in zip(_columns_of(empty), self._pieces, self._kinds, strict=True):
            dtype = common_type(cells.name, kinds) if kinds else cells.dtype
            columns.append(Column(rows, pieces, dtype, cells.name))
        whole = Batches(rows, empty.columns, columns) if empty.ndim == 2 else columns[0]
        whole.attrs = dict(empty.attrs)
        return whole


def _kept(results: Iterable[Any], like: _Rows | None = None) -> Any:
    keeper = _Keeper(like)
    for result in results:
        keeper.add(result)
    return keeper.whole()


def _columns_of(result: Any) -> list[pd.Series]:
    return [cells for _, cells in result.items()] if result.ndim == 2 else [result]


def text_batches(names: Sequence[str], parts: Sequence[tuple[int, list[Piece]]]) -> Batches:
    """From each batch's number of rows, and its columns of text that are on disk already."""
    sizes = [size for size, _ in parts]
    ends = np.cumsum([0, *sizes]).tolist()
    rows = _Rows(list(map(pd.RangeIndex, ends, ends[1:])), sizes)
    by_column = zip(*(pieces for _, pieces in parts), strict=True)
    return Batches(rows, pd.Index(names), [Column(rows, list(own), TEXT) for own in by_column])


def _from_arrow(part: pa.Table | pa.RecordBatch) -> pd.DataFrame:
    def dtype_of(kind: pa.DataType) -> Any:
        return TEXT if kind in (pa.string(), pa.large_string()) else pd.ArrowDtype(kind)

    return part.to_pandas(types_mapper=dtype_of)


def _is_wrapped(cells: Any) -> bool:
    return isinstance(cells, pd.arrays.NumpyExtensionArray) and cells.dtype.name != "str"


def _attribute(target: Any, path: str) -> Any:
    for name in path.split("."):
        target = getattr(target, name)
    return target


def _call(path: str, target: Any, /, *arguments: Any, **keywords: Any) -> Any:
    return _attribute(target, path)(*arguments, **keywords)


def _set_where(cells: pd.Series, mask: pd.Series, value: Any) -> pd.Series:
    cells = cells.copy()
    cells.loc[mask] = value
    return cells


def _is_all(key: object) -> bool:
    return isinstance(key, slice) and key == slice(None)


def _no_attribute(source: _InBatches, like: type, name: str) -> AttributeError:
    if name.startswith("_") or not (hasattr(like, name) or name == "index"):
        return AttributeError(f"{type(source).__name__} has no attribute or column {name!r}.")
    return NeedsAllRows(name, source.attrs.get("source"))
