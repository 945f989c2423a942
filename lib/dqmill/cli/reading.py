"""The commands that read a file and help to clean it."""

import json
import os
import sys
from pathlib import Path
from typing import Any

import click
from dqmill.cli.reader_options import (
    query_option,
    reader_arguments,
    reading_options,
    table_option,
    take_file_options,
)
from dqmill.core import DqError
from dqmill.notes import printable


@click.command("read")
@click.argument("file", type=click.Path(allow_dash=True))
@click.option("--list", "lists", is_flag=True, help="List the file's tables, and print no rows.")
@table_option
@click.option("--stack", metavar="COLUMN", help="Stack all tables, and name each in this column.")
@click.option(
    "--stack-by",
    type=click.Choice(["sheet", "title"]),
    default="sheet",
    show_default=True,
    help="What names a table in that column.",
)
@query_option
@reading_options
def read_command(file: str, lists: bool, stack: str | None, stack_by: str, **options: Any) -> None:
    """Print any table as UTF-8 CSV.

    FILE is CSV, a workbook, JSON or Parquet, perhaps in gzip or zip, or - for standard input.
    What was set aside, such as title rows and totals, is listed on standard error.

    \b
    Example:
      dq read spending.xlsx --sheet March > march.csv
      dq read results.xlsx --list
      dq read results.xlsx --table 2
    """
    from dqmill.tables import csv_bytes, list_tables, read_aloud, stack_tables

    if lists + (stack is not None) + (options["table"] is not None) > 1:
        raise click.UsageError("Give only one of --list, --table and --stack.")
    arguments = reader_arguments(**options)
    if lists:
        for listed in list_tables(file, **arguments):
            click.echo(printable(str(listed)))
        return
    if stack is None:
        table = read_aloud(file, **arguments)
    else:
        table = stack_tables(file, stack, stack_by, None, False, arguments)
    pieces = csv_bytes(table.header, table.cells)
    if sys.stdout.isatty():
        pieces = (printable(str(piece, "utf-8")).encode() for piece in pieces)
    sys.stdout.buffer.writelines(pieces)
    sys.stdout.buffer.flush()


@click.command("profile")
@click.argument("file", type=click.Path(allow_dash=True))
@click.option("--json", "output", flag_value="json", help="Print the profile as JSON.")
@click.option("--schema", "output", flag_value="schema", help="Print a draft Table Schema.")
@click.option("--datavalid", "output", flag_value="datavalid", help="Print it for datavalid.yml.")
@query_option
@reading_options
def profile_command(file: str, output: str | None, **options: Any) -> None:
    """Describe each column of a table, or draft its schema.

    For each column: its apparent type, blanks, distinct and top values, odd patterns and a small
    histogram.

    \b
    Example:
      dq profile roster.xlsx
      dq profile roster.xlsx --schema > roster.schema.json
    """
    from dqmill.tables import draft_schema, profile

    arguments = reader_arguments(**options)
    if output == "datavalid":
        click.echo(draft_schema(file, **arguments).datavalid(), nl=False)
    elif output == "schema":
        schema, _, table = draft_schema(file, **arguments)
        click.echo(json.dumps(schema, indent=2))
        _tell_faults(file, schema, table or file, {} if table else take_file_options(options))
    else:
        found = profile(file, **arguments)
        click.echo(json.dumps(found.to_dict(), indent=2) if output else repr(found))


def _tell_faults(file: str, schema: dict[str, Any], read: object, options: dict[str, Any]) -> None:
    """No schema excuses a title, a blank row or a repeated one."""
    from dqmill.check import check
    from dqmill.notes import say

    if not os.path.isfile(file):
        say("The draft was not tried, as a pipe or a database is read only once.")
    elif not (report := check(read, schema=schema, **options)):
        codes = ("empty" if r.status == "empty" else r.rule for r in report.tables[0].problems)
        faults = ", ".join(dict.fromkeys(codes))
        say(
            f"{file} will fail this draft, for faults of its own: {faults}. `dq check` places them."
        )


@click.command("extract")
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
def extract_command(pdf: Path, output: Path, **options: Any) -> None:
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


@click.command("suggest")
@click.argument("file")
@click.argument("column")
@click.option("-o", "--output", metavar="FILE", help="Write a new file instead of printing.")
@click.option(
    "--known", metavar="TABLE", help="List only values that this corrections table lacks."
)
@reading_options
def suggest_command(
    file: str, column: str, output: str | None, known: str | None, **options: Any
) -> None:
    """Draft a corrections table for a column's spellings.

    Near-identical spellings get the commonest among them as their standard. Read the draft before
    you use it: two real things can be one letter apart.

    \b
    Example:
      dq suggest data/raw/roster.csv Rank -o data/hand/ranks.csv
    """
    from dqmill.clean import draft_corrections

    draft_corrections(file, column, output, known, reader_arguments(**options))
