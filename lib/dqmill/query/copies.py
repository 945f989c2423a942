"""A DuckDB file under .dq/ for each table that was asked about, good until its own file changes.

It holds the cells as text, in columns named by position, so that no header reaches SQL.
"""

import hashlib
import json
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.build import is_settled, signature
from dqmill.core import DqError, explained, locked, remove_partials, replacing
from dqmill.project import Project
from dqmill.query.catalogue import TableFile
from dqmill.rules import as_one_column, open_duckdb, run_sql
from dqmill.tables import Shapes, Table, amounts_of, numbers, read_table, settle_long_rows
from dqmill.values import DATE_KINDS, NUMERIC_KINDS, column_kind, date_kind, decimal_mark

FOLDER = "tables"
_FORMAT = 4
# What a search compares: neither letter case nor accents count.
FOLDED = "lower(strip_accents({}))"
# A leading zero marks a code, not a number.
_WHOLE = r"-?(0|[1-9]\d{0,17})"
# The narrowest type comes first. Amounts are decimals, so that their sums are exact.
_SHAPES = {
    "BIGINT": rf"{_WHOLE}(\.0)?",
    "DECIMAL(18, 2)": r"-?(0|[1-9]\d{0,15})(\.\d\d?)?",
    "DOUBLE": r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d\d?)?",
    "DATE": r"\d{4}-\d\d-\d\d",
    "TIMESTAMP": r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?Z?)?",
    "BOOLEAN": "true|false|True|False|TRUE|FALSE",
}
NUMERIC = ("BIGINT", "DECIMAL(18, 2)", "DOUBLE")
_SAMPLE_ROWS, _MOSTLY = 200, 0.5
_CELLS_A_QUERY = 4_000_000
# Packing text of many values would take most of a copy's time, and unpacking it most of a page's.
_UNPACKED, _WORTH_A_DICTIONARY = "USING COMPRESSION uncompressed", 1000
_SETTLING_SECONDS = 0.02


@dataclass(frozen=True)
class Copy:
    """The table `cells` has `line`, `c0`, `c1` and so on, and `words` for searches.

    Where `c1` holds numbers, plain or spelt, `n1` has them ready to be compared.
    """

    file: Path
    columns: list[str]
    # The narrowest SQL type that holds every cell of each column unaltered. None if all are blank.
    types: list[str | None]
    # About how many different values each column has.
    distinct: list[int]
    # The places of text columns whose cells are mostly numbers, such as £1,200 or 9 beside n/a.
    spelt: list[int]
    # Those of dates that do not begin with the year.
    spelt_dates: list[int]
    # Those of plain numbers that may be codes, as 14.10 beside 14.1, or 12E4.
    uneven: list[int]
    # Those of fractions that never end in a zero.
    unpadded: list[int]
    rows: int
    # Lines of a publisher's file that are no rows, such as titles and totals.
    set_aside: int

    def __hash__(self) -> int:
        return hash(self.file)


def copy_of(project: Project, table: TableFile) -> Copy:
    folder = project.state_dir / FOLDER
    stem = _digest(table.path, table.part, table.is_as_published)
    while not is_settled(state := signature(str(table.path))):
        time.sleep(_SETTLING_SECONDS)
    version = _digest(_FORMAT, duckdb.__version__, state, project.setting("encoding"))
    file = folder / f"{stem}-{version}.duckdb"
    if found := _stored(file):
        return found
    project.hide_state_from_git()
    try:
        folder.mkdir(exist_ok=True)
        with locked(folder / f"{stem}.lock"):
            if found := _stored(file):
                return found
            remove_partials(folder, f".{stem}")
            for older in folder.glob(f"{stem}-*"):
                older.unlink(missing_ok=True)
            with replacing(file.with_suffix(".json")) as facts, replacing(file) as partial:
                copy = _write(_read(table), partial, file)
                facts.write_text(json.dumps({**vars(copy), "file": None}))
            return copy
    except OSError as error:
        raise explained(error) from None
    except duckdb.Error as error:
        raise DqError(f"The table could not be copied for queries: {error}", file=file) from None


def connect(copies: Mapping[str, Copy], *setup: str) -> duckdb.DuckDBPyConnection:
    """A connection that reads these copies, each under its alias, and no other file."""
    attached = [f"ATTACH {literal(c.file)} AS {alias} (READ_ONLY)" for alias, c in copies.items()]
    # What does not fit in memory would otherwise go to the working folder.
    return open_duckdb(setup=["SET temp_directory = ''", *attached, *setup])


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def _stored(file: Path) -> Copy | None:
    with suppress(OSError, ValueError, TypeError):
        if file.is_file():
            return Copy(**{**json.loads(file.with_suffix(".json").read_bytes()), "file": file})
    return None


def _read(table: TableFile) -> Table:
    if table.is_as_published:
        return settle_long_rows(read_table(table.path, table=table.part), "keep")
    return settle_long_rows(read_table(table.path, keep_all=True, trim=False), "refuse")


@contextmanager
def _writing(partial: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    setup = ["SET temp_directory = ''", f"ATTACH {literal(partial)} AS copy", "USE copy"]
    with closing(open_duckdb(setup=setup)) as connection:
        yield connection
        connection.execute("CHECKPOINT copy")


def _write(table: Table, partial: Path, file: Path) -> Copy:
    names = [f"c{place}" for place in range(len(table.columns))]
    words = FOLDED.format(f"concat_ws(chr(10), {', '.join(names)})")
    distinct, types = _described(table.columns)
    samples = {at: _sample(table.columns[at]) for at, kind in enumerate(types) if kind == "VARCHAR"}
    kinds = {at: column_kind(own, table.header[at], _MOSTLY).kind for at, own in samples.items()}
    spelt = {at: _amounts(table.columns[at]) for at, kind in kinds.items() if kind in NUMERIC_KINDS}
    dates = [at for at, kind in kinds.items() if kind in DATE_KINDS]
    fractions = {at: table.columns[at] for at, kind in enumerate(types) if kind in NUMERIC[1:]}
    given = [numbers(table.lines), *table.columns, *spelt.values()]
    cells = pa.table(given, ["line", *names, *(f"n{place}" for place in spelt)])
    with _writing(partial) as connection:
        connection.register("given", cells)
        numeric = [place for place, kind in enumerate(types) if kind in NUMERIC]
        declared = [
            *(
                f"{name} VARCHAR {_UNPACKED if values > _WORTH_A_DICTIONARY else ''}"
                for name, values in zip(names, distinct, strict=True)
            ),
            *(f"n{place} DOUBLE" for place in [*spelt, *numeric]),
            f"words VARCHAR {_UNPACKED}",
        ]
        derived = ", ".join([*(f"c{place}" for place in numeric), words])
        connection.execute(f"CREATE TABLE cells (line BIGINT, {', '.join(declared)})")
        connection.execute(f"INSERT INTO cells SELECT *, {derived} FROM given")
    return Copy(
        file,
        table.cells.column_names,
        types,
        distinct,
        spelt=list(spelt),
        spelt_dates=[at for at in dates if any(map(_is_spelt_date, samples[at]))],
        uneven=[at for at, column in fractions.items() if _is_uneven(column)],
        unpadded=[at for at, column in fractions.items() if not _any_has(column, r"\.\d*0$")],
        rows=len(cells),
        set_aside=sum(note.set_aside for note in table.notes),
    )


def _sample(column: pa.ChunkedArray) -> list[str]:
    filled = column.drop_null()
    return list(filled[:: len(filled) // _SAMPLE_ROWS + 1].to_pylist())


def _is_spelt_date(cell: str) -> bool:
    return not re.match(r"\d{4}[-/.]\d\d([-/.]\d\d|$)", cell) and bool(date_kind(cell))


def _any_has(column: pa.ChunkedArray, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(column, pattern)).as_py())


def _is_uneven(column: pa.ChunkedArray) -> bool:
    """Amounts are padded with zeros to one length, or not at all. A float signs its exponent."""
    if _any_has(column, r"[eE]\d"):
        return True
    if not _any_has(column, r"\.\d+0$"):
        return False
    point = pc.find_substring(column, ".")
    places = pc.subtract(pc.binary_length(column), point).filter(pc.greater(point, 0))
    return len(places.unique()) > 1


def _amounts(column: pa.ChunkedArray) -> pa.Array:
    shapes = Shapes(column.drop_null().combine_chunks())
    mark = decimal_mark(dict(zip(shapes.spelled, np.bincount(shapes.codes).tolist(), strict=True)))
    found = numbers(amounts_of(column, mark or "."))
    return pc.if_else(pc.is_nan(found), pa.nulls(1, found.type)[0], found)


def _described(columns: Sequence[pa.ChunkedArray]) -> tuple[list[int], list[str | None]]:
    """About how many values each column has, and its type."""
    distinct: list[int] = [0] * len(columns)
    for places, cells in _in_stacks(columns, range(len(columns))):
        counts = "SELECT place, approx_count_distinct(cell) AS n FROM cells GROUP BY place"
        for row in run_sql(counts, cells=cells).to_pylist():
            distinct[places[row["place"]]] = row["n"]
    types: list[str | None] = ["VARCHAR" if values else None for values in distinct]
    samples = [cells[:_SAMPLE_ROWS] for cells in columns]
    for kind, shape in _SHAPES.items():
        test = f"regexp_full_match(cell, '{shape}') AND TRY_CAST(cell AS {kind}) NOT NULL"
        untyped = [place for place, found in enumerate(types) if found == "VARCHAR"]
        for place in _passing(columns, _passing(samples, untyped, test), test):
            types[place] = kind
    return distinct, types


def _passing(columns: Sequence[pa.ChunkedArray], among: Sequence[int], test: str) -> list[int]:
    """The places of the columns in which each filled cell passes."""
    misfits = f"SELECT DISTINCT place FROM cells WHERE cell NOT NULL AND NOT ({test})"
    failing = {
        places[place]
        for places, cells in _in_stacks(columns, among)
        for place in run_sql(misfits, cells=cells)["place"].to_pylist()
    }
    return [place for place in among if place not in failing]


def _in_stacks(
    columns: Sequence[pa.ChunkedArray], among: Sequence[int]
) -> Iterator[tuple[Sequence[int], pa.Table]]:
    """A query for each column would take minutes on a wide table."""
    step = max(_CELLS_A_QUERY // max(len(columns[0]), 1), 1) if among else 1
    for places in (among[start : start + step] for start in range(0, len(among), step)):
        yield places, as_one_column([columns[place] for place in places])
