"""`dq extract`: the tables of a PDF as CSV files."""

from pathlib import Path
from typing import Any

import click
from dqmill.core import DqError
from dqmill.notes import printable


@click.command()
@click.argument("pdf", type=click.Path(path_type=Path))
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="The folder for the tables, and for review/.",
)
@click.option("--pages", metavar="1-3,7,10-", help="Only these pages.")
@click.option("--area", metavar="LEFT,TOP,RIGHT,BOTTOM", help="The table's place on each page.")
@click.option("--columns", metavar="X,X,...", help="The edges between columns.")
@click.option(
    "--ocr",
    type=click.Choice(["auto", "always", "never"]),
    default="auto",
    show_default=True,
    help="auto reads scanned pages by OCR, and other pages by their text.",
)
@click.option("--images/--no-images", default=True, help="Draw the grid found over each page.")
@click.option("-j", "--jobs", type=click.IntRange(1, 64), help="Pages at once.  [default: cores]")
def command(pdf: Path, output: Path, **options: Any) -> None:
    """Write each table of a PDF as a CSV file.

    Runs on this machine and sends nothing anywhere. Positions are points from the top left corner
    of the page: the review images have a scale. An interrupted run resumes where it stopped.

    \b
    Example:
      dq extract bookings.pdf -o bookings --pages 2-
    """
    from dqmill.pdf import extract

    result = extract(pdf, output=output, **options)
    for table, path in zip(result.tables, result.files, strict=True):
        click.echo(printable(f"{path}: {table}"))
    if not result.tables:
        raise DqError(
            "No table was found.", file=pdf, advice="If it has one, give --area or --columns."
        )
