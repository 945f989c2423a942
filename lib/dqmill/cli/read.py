"""`dq read`: any table as UTF-8 CSV."""

import sys
from collections.abc import Callable
from typing import Any

import click
from dqmill.notes import printable

_READING_OPTIONS = [
    click.option("--sheet", help="A workbook's sheet, by name or by number from 1."),
    click.option("--member", help="A file in a zip archive."),
    click.option("--encoding", help="Such as cp1250."),
    click.option("--separator", help="One character, or tab, space or none."),
    click.option("--quote", help="One character, or none."),
    click.option("--header", type=click.IntRange(min=1), metavar="LINE", help="The header's line."),
    click.option("--no-header", is_flag=True, help="Every line is a row; number the columns."),
    click.option("--names", metavar="A,B,...", help="Names for a file with no header."),
    click.option(
        "--long-rows",
        type=click.Choice(["refuse", "keep", "set_aside"]),
        default="refuse",
        show_default=True,
        help="What to do with rows that have more cells than the header.",
    ),
    click.option("--keep-all", is_flag=True, help="Keep totals, footnotes and repeated headers."),
]


def reading_options(function: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reader's options. `reader_arguments` turns them into its arguments."""
    for option in reversed(_READING_OPTIONS):
        function = option(function)
    return function


def reader_arguments(no_header: bool, names: str | None, **options: Any) -> dict[str, Any]:
    if no_header and options["header"]:
        raise click.UsageError("Give --header or --no-header, not both.")
    if no_header:
        options["header"] = False
    return {**options, "names": None if names is None else names.split(",")}


@click.command()
@click.argument("file", type=click.Path(allow_dash=True))
@reading_options
def command(file: str, **options: Any) -> None:
    """Print any table as UTF-8 CSV.

    FILE is CSV, a workbook, JSON or Parquet, perhaps in gzip or zip, or - for standard input.
    What was set aside, such as title rows and totals, is listed on standard error.

    \b
    Example:
      dq read spending.xlsx --sheet March > march.csv
    """
    from dqmill.tables.csv_text import csv_bytes
    from dqmill.tables.remarks import read_aloud

    table = read_aloud(file, **reader_arguments(**options))
    pieces = csv_bytes(table.header, table.cells)
    if sys.stdout.isatty():
        pieces = (printable(str(piece, "utf-8")).encode() for piece in pieces)
    sys.stdout.buffer.writelines(pieces)
    sys.stdout.buffer.flush()
