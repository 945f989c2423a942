"""The tables of a PDF, as `dq extract` finds them."""

from collections.abc import Iterator

from dqmill.core import DqError
from dqmill.core.lazy import offered
from dqmill.tables.errors import AmbiguousFileError, BinaryFileError, argument
from dqmill.tables.formats import OpenFile
from dqmill.tables.formats.records import chosen_sheets, on_disk
from dqmill.tables.grid import Content, Grid
from dqmill.tables.naming import unique_names
from dqmill.tables.options import Options


def parse_all(source: OpenFile, options: Options) -> Iterator[Content]:
    with on_disk(source) as path:
        try:
            tables = offered("extract")(path).tables
        except DqError as error:
            raise BinaryFileError(
                f"This PDF cannot be read. {error.problem}", advice=error.advice
            ) from None
    if not tables:
        raise BinaryFileError(
            "This is a PDF in which no table was found.",
            advice="If it has one, use `dq extract` with --area or --columns.",
        )
    if len(tables) > 1 and options.sheet is None and not options.every_sheet:
        raise AmbiguousFileError(
            f"The PDF holds {len(tables):,} tables.",
            advice=f"Choose one with {argument('table', 1)}. `dq read --list` shows them.",
        )
    names = unique_names([f"Page {table.grid_pages[0]}" for table in tables])
    for name in chosen_sheets(names, options):
        table = tables[names.index(name)]
        rows = table.filled_rows()
        grid = Grid.from_rows(rows, range(2, len(rows) + 2))
        yield Content("pdf", iter([grid]), table.columns, sheet=name, title=table.title)
