"""`dq suggest`: a draft of a corrections table."""

from typing import Any

import click
from dqmill.cli.reader_options import reader_arguments, reading_options


@click.command()
@click.argument("file")
@click.argument("column")
@click.option("-o", "--output", metavar="FILE", help="Write a new file instead of printing.")
@click.option(
    "--known", metavar="TABLE", help="List only values that this corrections table lacks."
)
@reading_options
def command(file: str, column: str, output: str | None, known: str | None, **options: Any) -> None:
    """Draft a corrections table for a column's spellings.

    Near-identical spellings get the commonest among them as their standard. Read the draft before
    you use it: two real things can be one letter apart.

    \b
    Example:
      dq suggest data/raw/roster.csv Rank -o data/hand/ranks.csv
    """
    from dqmill.clean import draft_corrections

    draft_corrections(file, column, output, known, reader_arguments(**options))
