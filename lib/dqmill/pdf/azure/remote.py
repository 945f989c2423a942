"""Tables out of a PDF, through Azure."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from dqmill.core import DqError
from dqmill.notes import say
from dqmill.pdf.azure.replies import Replies, Reply
from dqmill.pdf.azure.tables import Origin, field_tables, grids_of
from dqmill.pdf.document import Pages, PathLike, chosen_pages, open_pdf, pdf_password
from dqmill.pdf.extras import require_azure
from dqmill.pdf.shapes import Page
from dqmill.pdf.stitch import stitch
from dqmill.pdf.table import PAGE_COLUMN, Extraction, distinct_names, write_doubts, write_rows
from dqmill.project import Project

LAYOUT_MODEL = "prebuilt-layout"
_MOST_PAGES_A_REQUEST = 2000


def extract(
    document: PathLike,
    *,
    model_id: str = LAYOUT_MODEL,
    pages: Pages = None,
    end_page: int | None = None,
    batch_size: int = 10,
    build_dir: PathLike | None = None,
    trim_selection_marks: bool = False,
    csv_path: PathLike | None = None,
) -> Extraction:
    """Every table of a PDF, given by path or URL. Pages without a stored reply are sent to Azure.

    Replies are kept in `build_dir`, by default the project's `build/`. With `csv_path`, each table
    is also written to `<csv_path>_<field>.csv`, or `<csv_path>_table_01.csv` for the layout model.
    """
    require_azure()
    if not 1 <= batch_size <= _MOST_PAGES_A_REQUEST:
        raise DqError(f"The batch size must be from 1 to {_MOST_PAGES_A_REQUEST}.")
    folder = Path(build_dir) if build_dir else Project.find().root / "build"
    with _local_copy(os.fspath(document)) as (path, source):
        try:
            with open_pdf(path, pdf_password()) as opened:
                numbers = chosen_pages(pages, len(opened), source)
                numbers = [number for number in numbers if end_page is None or number <= end_page]
                store = Replies(folder, path, model_id)
                replies = store.covering(opened, numbers, batch_size)
        except DqError as error:
            error.file = source if error.file == path else error.file
            raise
    read = _layout_tables if model_id == LAYOUT_MODEL else field_tables
    try:
        result, origins = read(source, replies, numbers, trim_selection_marks)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        problem = f"A reply here is not in Azure's documented form ({error!r})."
        advice = "Upgrade dqmill, or delete the folder to have its pages sent, and billed, again."
        raise DqError(problem, file=store.folder, advice=advice) from None
    for note in result.notes():
        say(note)
    result.raise_for_unread()
    if csv_path is not None:
        _write(result, origins, os.fspath(csv_path), by_field=model_id != LAYOUT_MODEL)
    return result


@contextmanager
def _local_copy(document: str) -> Iterator[tuple[str, str]]:
    """The file, and a name for it without any password or token that its address holds."""
    if not re.match("(?i)https?://", document):
        yield document, document
        return
    from dqmill.fetch import Client, FetchError, Limits

    def save(_: object, body: Iterator[bytes]) -> None:
        with open(path, "wb") as file:
            file.writelines(body)

    address = urlsplit(document)
    source = f"{address.hostname}{address.path}"
    with TemporaryDirectory() as folder:
        path = os.path.join(folder, "document.pdf")
        try:
            Client(Limits()).get(document, save)
        except FetchError as error:
            raise DqError(f"The download failed: {error}.", file=source) from None
        yield path, source


def _layout_tables(
    source: str, replies: list[Reply], numbers: list[int], trim_marks: bool
) -> tuple[Extraction, list[list[Origin]]]:
    pages = {number: Page([]) for number in numbers}
    waiting: dict[int, list[Origin]] = defaultdict(list)
    for batch, reply in enumerate(replies, 1):
        for number, index, grid in grids_of(reply, trim_marks):
            if number in pages:
                pages[number].grids.append(grid)
                waiting[number].append(Origin(batch, index))
    result = stitch(
        source, {n: p if p.grids else Page([], "Azure found none") for n, p in pages.items()}
    )
    origins = []
    for table in result.tables:
        on_page = {page: waiting[page].pop(0) for page in table.grid_pages}
        origins.append([on_page[page] for page in table.row_pages])
    return result, origins


def _write(result: Extraction, origins: list[list[Origin]], prefix: str, by_field: bool) -> None:
    names = [
        re.sub(r"[\x00-\x1f/\\]", "_", table.title) if by_field else f"table_{number:02}"
        for number, table in enumerate(result.tables, 1)
    ]
    *files, doubts = (
        Path(f"{prefix}_{name}.csv") for name in distinct_names([*names, "doubtful-cells"])
    )
    for table, path, sources in zip(result.tables, files, origins, strict=True):
        header = distinct_names([*table.columns, *Origin._fields, PAGE_COLUMN])
        rows = zip(table.rows, sources, table.row_pages, strict=True)
        write_rows(path, [header, *([*row, *origin, page] for row, origin, page in rows)])
        result.files.append(path)
    # Tables of an earlier, longer run would pass for this one's.
    numbered = re.compile(
        rf"{re.escape(doubts.name.removesuffix('doubtful-cells.csv'))}table_\d+\.csv"
    )
    for path in set(doubts.parent.glob("*.csv")).difference(files):
        if not by_field and numbered.fullmatch(path.name):
            path.unlink()
    if result.doubts:
        write_doubts(result, doubts)
    else:
        doubts.unlink(missing_ok=True)
