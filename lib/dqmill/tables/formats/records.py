"""What the formats share that state their columns, or hold several tables as a workbook does."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count, islice
from pathlib import Path

import numpy as np
from dqmill.core import DqError
from dqmill.tables import limits
from dqmill.tables.cell_text import cell_text
from dqmill.tables.errors import AmbiguousFileError, EmptyFileError, UnreadableFileError, argument
from dqmill.tables.formats import OpenFile
from dqmill.tables.grid import Content, Grid
from dqmill.tables.options import Options

_ROWS_AT_ONCE = 20_000


def content_of(
    kind: str,
    names: Sequence[str],
    records: Iterable[Iterable[object]],
    *,
    sheet: str | None = None,
    lines: Iterable[int] | None = None,
) -> Content:
    """Without `lines`, rows are numbered as in a CSV with a header."""
    if not names:
        raise EmptyFileError("The table has no columns.")
    limits.check_columns(len(names))
    records, numbers = iter(records), iter(lines or count(2))
    grids, total = [], 0
    while batch := list(islice(records, _ROWS_AT_ONCE)):
        limits.check_area(total := total + len(batch), len(names))
        rows = [[_text(value) for value in record] for record in batch]
        grids.append(Grid.from_rows(rows, list(islice(numbers, len(rows)))))
    return Content(kind, iter(grids), list(names), verbatim=True, sheet=sheet)


def from_single(value: float) -> float:
    """A 32-bit 0.1, which widens to 0.10000000149."""
    return float(str(np.float32(value)))


def _text(value: object) -> str:
    return value.hex() if isinstance(value, bytes) else cell_text(value)


def chosen_sheets(names: Sequence[str], options: Options) -> Sequence[str]:
    return names if options.every_sheet else [chosen_sheet(names, options.sheet)]


def chosen_sheet(names: Sequence[str], wanted: str | int | None, noun: str = "table") -> str:
    """By name, whatever its case, or else by number. A number in Python is never a name."""
    listed = ", ".join(f'"{name}"' for name in names)
    if not names:
        raise EmptyFileError(f"The file holds no {noun}.")
    if wanted is None:
        if len(names) > 1:
            raise AmbiguousFileError(
                f"Several {noun}s hold data: {listed}.",
                advice=f"Choose one with {argument('sheet', names[0])}.",
            )
        return names[0]
    text = str(wanted).strip().casefold()
    found = [name for name in names if name == wanted]
    if isinstance(wanted, str):
        found += [name for name in names if name.strip().casefold() == text]
    found += [name for number, name in enumerate(names, 1) if str(number) == text]
    if not found:
        raise UnreadableFileError(
            f"There is no {noun} {wanted!r}. The {noun}s are {listed}.",
            advice=f"Give a {noun}'s name, or its number counted from 1.",
        )
    return found[0]


@contextmanager
def on_disk(source: OpenFile) -> Iterator[Path]:
    """For a library that opens files itself. The original, since its companions lie beside it."""
    name = getattr(source.stream, "name", None)
    if isinstance(name, str) and name != "<stdin>":
        yield Path(name).absolute()
        return
    with tempfile.TemporaryDirectory() as folder:
        source.stream.seek(0)
        with open(path := Path(folder, "table"), "wb") as copy:
            shutil.copyfileobj(source.stream, copy)
        yield path


@contextmanager
def refusing_damage(what: str) -> Iterator[None]:
    """On damage, a library fails with whatever its indexing and unpacking raise."""
    try:
        yield
    except DqError:
        raise
    except Exception as error:
        raise UnreadableFileError(
            f"This {what} is damaged, cut off or of a kind that cannot be read: {error}.",
            advice="Get a new copy of it, or save its table as CSV.",
        ) from None
