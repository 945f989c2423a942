"""`dq profile`: what each column seems to hold."""

import json
import os
from typing import Any

import click
from dqmill.cli.reader_options import reader_arguments, reading_options, take_file_options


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

    arguments = reader_arguments(**options)
    found = profile(file, **arguments)
    if output == "datavalid":
        click.echo(found.datavalid(), nl=False)
    elif output == "schema":
        click.echo(json.dumps(schema := found.schema(), indent=2))
        _tell_faults(file, schema, take_file_options(options))
    else:
        click.echo(json.dumps(found.to_dict(), indent=2) if output else repr(found))


def _tell_faults(file: str, schema: dict[str, Any], arguments: dict[str, Any]) -> None:
    """No schema excuses a title, a blank row or a repeated one."""
    from dqmill.check import check
    from dqmill.notes import say

    if not os.path.isfile(file):
        say("A pipe is read once, so the draft was not tried on it.")
    elif not (report := check(file, schema=schema, **arguments)):
        codes = ("empty" if r.status == "empty" else r.rule for r in report.tables[0].problems)
        faults = ", ".join(dict.fromkeys(codes))
        say(
            f"{file} will fail this draft, for faults of its own: {faults}. `dq check` places them."
        )
