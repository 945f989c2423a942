"""Tables out of a PDF, on this machine."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dqmill.core import DqError, short_path
from dqmill.notes import notes_dir, record, say
from dqmill.pdf.cache import PageCache, cache_root
from dqmill.pdf.document import Pages, PathLike, chosen_pages, open_pdf, pdf_password
from dqmill.pdf.extras import installed
from dqmill.pdf.page import Options
from dqmill.pdf.shapes import Box, Page
from dqmill.pdf.stitch import stitch
from dqmill.pdf.table import Extraction, write_doubts, write_folder
from dqmill.pdf.workers import Task, read_pages

if TYPE_CHECKING:
    import pandas as pd


def extract(
    path: PathLike,
    *,
    pages: Pages = None,
    area: Sequence[float] | None = None,
    columns: Sequence[float] | None = None,
    ocr: str = "auto",
    password: str | None = None,
    jobs: int | None = None,
    output: PathLike | None = None,
    images: bool = True,
) -> Extraction:
    """Every table of a PDF. Pages that gave none, and doubtful cells, are named on stderr.

    `area` is left, top, right, bottom and `columns` are the edges between columns, in points from
    the top left corner. `output` is a folder for a CSV per table and, with `images`, one per page.
    """
    options = _options(area, columns, ocr)
    password = password or pdf_password()
    images = images and output is not None
    with open_pdf(path, password) as document:
        numbers = chosen_pages(pages, len(document), path)
        root = cache_root(output)
        cache = PageCache(root, path, options) if root else None
        found = _read(Task(os.fspath(path), password, options, cache, images), numbers, jobs)
    result = stitch(os.fspath(path), found)
    for note in result.notes():
        say(f"{short_path(path)}: {note}")
    result.raise_for_unread()
    if output is not None:
        drawn = [number for number in numbers if images and number not in result.unread]
        pictures = {number: cache.picture(number) for number in drawn if cache}
        write_folder(result, Path(output), pictures)
    elif result.doubts and (folder := notes_dir()):
        write_doubts(result, folder / f"{Path(path).stem}-doubtful-cells.csv")
    return result


def _read(task: Task, numbers: list[int], jobs: int | None) -> dict[int, Page]:
    cache = task.cache
    found = {
        number: page
        for number in numbers
        if cache
        and (not task.images or cache.picture(number).exists())
        and (page := cache.load(number))
    }
    missing = [number for number in numbers if number not in found]
    if found and missing:
        say(f"Resuming: {len(found):,} of {len(numbers):,} pages were read before.")
    return found | read_pages(task, missing, jobs)


def read_pdf(
    path: PathLike, *, table: int | None = None, trace: bool = False, **options: Any
) -> pd.DataFrame:
    """The one table of a PDF as text columns, with each row's `source_page`.

    Tables with one header under different titles are stacked, and gain `source_title`. Among
    different tables, choose one by its number from 1. `trace` adds `source_file`. Other options
    are those of `extract`.
    """
    import pandas as pd
    from dqmill.tables import source_name

    tables = extract(path, **options).tables
    if not tables:
        raise DqError("No table was found.", file=path, advice="Give area= or columns=.")
    listing = "".join(f"\n  {number}: {found}" for number, found in enumerate(tables[:20], 1))
    if table is not None:
        if table not in range(1, len(tables) + 1):
            raise DqError(f"There is no table {table!r}. The tables are:{listing}", file=path)
        tables = [tables[table - 1]]
    if not all(other.header and other.columns == tables[0].columns for other in tables[1:]):
        raise DqError(
            f"There are {len(tables)} different tables:{listing}",
            file=path,
            advice="Choose one with table=, pages= or area=, or take them all with extract().",
        )
    frames = [found.to_frame() for found in tables]
    if len({found.title for found in tables}) > 1:
        for part, found in zip(frames, tables, strict=True):
            part["source_title"] = pd.Series(found.title or None, part.index, dtype="str")
    frame = pd.concat(frames, ignore_index=True)
    if trace:
        frame.insert(len(tables[0].columns), "source_file", source_name(path))
    frame.attrs["source"] = os.fspath(path)
    record("read", file=os.fspath(path), rows=len(frame), set_aside=0)
    return frame


def _options(area: Sequence[float] | None, columns: Sequence[float] | None, ocr: str) -> Options:
    if ocr not in ("auto", "always", "never"):
        raise DqError(f'ocr is "auto", "always" or "never", not {ocr!r}.')
    box = None
    if area is not None:
        edges = _points(area, "The area")
        if len(edges) != 4 or edges[0] >= edges[2] or edges[1] >= edges[3]:
            raise DqError(
                "The area must be left, top, right, bottom, in points from the top left corner.",
                advice="The review image has a scale along its edges.",
            )
        box = Box(*edges)
    xs = () if columns is None else tuple(sorted(set(_points(columns, "The columns"))))
    return Options(box, xs, ocr, installed("ocr"))


def _points(given: Sequence[float] | str, name: str) -> list[float]:
    try:
        points = [float(x) for x in (given.split(",") if isinstance(given, str) else given)]
    except (TypeError, ValueError):
        points = [math.nan]
    if not all(map(math.isfinite, points)):
        raise DqError(f"{name} must be positions in points, such as 72,150.5, not {given!r}.")
    return points
