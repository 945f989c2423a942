"""`dq read`: any table as UTF-8 CSV."""

import sys
from typing import Any

import click
from dqmill.cli.reader_options import reader_arguments, reading_options
from dqmill.notes import printable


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
    from dqmill.tables import csv_bytes, read_aloud

    table = read_aloud(file, **reader_arguments(**options))
    pieces = csv_bytes(table.header, table.cells)
    if sys.stdout.isatty():
        pieces = (printable(str(piece, "utf-8")).encode() for piece in pieces)
    sys.stdout.buffer.writelines(pieces)
    sys.stdout.buffer.flush()
