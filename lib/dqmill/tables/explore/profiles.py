"""The profile of a table, for the terminal, a notebook or JSON."""

from __future__ import annotations

import os
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from dqmill.core import DqError, short_path
from dqmill.notes import counted, printable
from dqmill.pages import notebook_table
from dqmill.tables.explore.columns import ColumnProfile, Histogram, each_column, profile_column
from dqmill.tables.explore.schemas import as_checked, datavalid_schema, named_cells, table_schema
from dqmill.tables.frame_text import text_table
from dqmill.tables.remarks import read_aloud

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

_BARS = "▁▂▃▄▅▆▇█"
_SHOWN_LENGTH = 32


@dataclass(frozen=True, repr=False)
class Profile:
    source: str
    rows: int
    columns: list[ColumnProfile]
    # The options with which to read a file again, or the cells of a frame or a pipe.
    _origin: dict[str, Any] | pa.Table = field(compare=False)

    def __getitem__(self, name: str) -> ColumnProfile:
        return {column.name: column for column in self.columns}[name]

    def schema(self) -> dict[str, Any]:
        """A draft Table Schema, whose types and constraints every row passes as it is written."""
        origin = self._origin
        is_file = isinstance(origin, dict)
        return table_schema(named_cells(as_checked(self.source, origin)) if is_file else origin)

    def datavalid(self) -> str:
        """The same draft, as a `datavalid.yml` that checks this file."""
        return datavalid_schema(self.source, self.schema())

    def to_dict(self) -> dict[str, Any]:
        return {
            "source": self.source,
            "rows": self.rows,
            "columns": list(map(asdict, self.columns)),
        }

    def __repr__(self) -> str:
        lines = [self._heading()]
        for column in self.columns:
            blank = f"{self._blanks(column)} blank, {column.distinct:,} distinct"
            lines += ["", f"{_shown(column.name, 80)}: {_type(column)}; {blank}"]
            details = {"top": _top(column), "odd": _odd(column)}
            if column.histogram:
                details[column.histogram.of] = [_bars(column.histogram)]
            lines += [f"  {label:8}{', '.join(parts)}" for label, parts in details.items() if parts]
        return printable("\n".join(lines))

    def _repr_html_(self) -> str:
        headings = ["Column", "Type", "Blank", "Distinct", "Top values", "Odd patterns", "Spread"]
        rows: list[list[str | list[str]]] = []
        for column in self.columns:
            spread = column.histogram and [_bars(column.histogram), column.histogram.of]
            facts = [column.name, _type(column), self._blanks(column), f"{column.distinct:,}"]
            rows.append([*facts, _top(column), _odd(column), spread or []])
        return notebook_table(headings, rows, self._heading())

    def _heading(self) -> str:
        size = f"{counted(self.rows, 'row')}, {counted(len(self.columns), 'column')}"
        return f"{short_path(self.source)}: {size}" if self.source else size

    def _blanks(self, column: ColumnProfile) -> str:
        return f"{column.blanks:,} ({column.blanks / self.rows:.1%})" if column.blanks else "0"


def profile(source: str | os.PathLike[str] | pd.DataFrame, **options: Any) -> Profile:
    """Describe each column of a frame, or of a file, which is read with the options of `read`."""
    if isinstance(source, str | os.PathLike):
        table = read_aloud(source, **options)
        name, cells = table.path, table.cells
    elif not hasattr(source, "columns"):
        raise DqError(f"profile() takes a file or a DataFrame, not a {type(source).__name__}.")
    else:
        name, cells = source.attrs.get("source", ""), text_table(source)
    columns = each_column(profile_column, cells)
    is_file = isinstance(source, str | os.PathLike) and os.path.isfile(name)
    return Profile(name, len(cells), columns, options if is_file else cells)


def _type(column: ColumnProfile) -> str:
    spelled = f" ({' or '.join(column.formats)})" if column.formats else ""
    misfits = f", except {counted(column.misfits, 'cell')}" if column.misfits else ""
    return f"{column.type}{spelled}{misfits}"


def _shown(value: str, length: int = _SHOWN_LENGTH) -> str:
    value = value if len(value) <= length else f"{value[: length - 1]}…"
    return value.replace("\n", "\\n").replace("\t", "\\t")


def _top(column: ColumnProfile) -> list[str]:
    return [f'"{_shown(value)}" ×{count:,}' for value, count in column.top]


def _odd(column: ColumnProfile) -> list[str]:
    return [
        f'{_shown(odd.shape)} ×{odd.count:,} as in "{_shown(odd.example)}"' for odd in column.odd
    ]


def _bars(histogram: Histogram) -> str:
    if histogram.low == histogram.high:
        return f"all {_shown(histogram.low)}"
    tallest = max(histogram.counts)
    bars = (_BARS[count * 7 // tallest] if count else "·" for count in histogram.counts)
    return f"{_shown(histogram.low)} {''.join(bars)} {_shown(histogram.high)}"
