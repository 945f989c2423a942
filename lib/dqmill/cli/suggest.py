import click


@click.command()
@click.argument("file")
@click.argument("column")
@click.option("-o", "--output", metavar="FILE", help="Write a new file instead of printing.")
@click.option(
    "--known", metavar="TABLE", help="List only values that this corrections table lacks."
)
@click.option("--sheet", help="The workbook's sheet.")
@click.option("--encoding", help="The file's encoding, such as cp1250.")
@click.option("--separator", help="The character between cells.")
@click.option("--header", type=click.IntRange(1), metavar="LINE", help="The header's line.")
def command(
    file: str, column: str, output: str | None, known: str | None, **options: str | int | None
) -> None:
    """Draft a corrections table for a column's spellings.

    Near-identical spellings get the commonest among them as their standard. Read the draft before
    you use it: two real things can be one letter apart.

    \b
    Example:
      dq suggest data/raw/roster.csv Rank -o data/hand/ranks.csv
    """
    from dqmill.clean.draft import draft_corrections

    given = {name: value for name, value in options.items() if value is not None}
    draft_corrections(file, column, output, known, given)
