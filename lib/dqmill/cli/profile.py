"""`dq profile`: what each column seems to hold."""

import json
from typing import Any

import click
from dqmill.cli.reader_options import reader_arguments, reading_options


@click.command()
@click.argument("file", type=click.Path(allow_dash=True))
@click.option("--json", "output", flag_value="json", help="Print the profile as JSON.")
@click.option("--schema", "output", flag_value="schema", help="Print a draft Table Schema.")
@click.option("--datavalid", "output", flag_value="datavalid", help="Print it for datavalid.yml.")
@reading_options
def command(file: str, output: str | None, **options: Any) -> None:
    """Describe each column of a table, or draft its schema.

    For each column: its apparent type, blanks, distinct and top values, odd patterns and a small
    histogram.

    \b
    Example:
      dq profile roster.xlsx
      dq profile roster.xlsx --schema > roster.schema.json
    """
    from dqmill.tables import profile

    found = profile(file, **reader_arguments(**options))
    if output == "datavalid":
        click.echo(found.datavalid(), nl=False)
    elif output:
        click.echo(json.dumps(found.schema() if output == "schema" else found.to_dict(), indent=2))
    else:
        click.echo(repr(found))
