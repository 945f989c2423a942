"""The commands that draft a table from publishers' files, and list what they left open."""

import json
from dataclasses import asdict

import click
from dqmill.notes import printable, say


@click.command("undecided")
@click.argument("table", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print the questions as JSON.")
def undecided_command(table: str | None, as_json: bool) -> None:
    """List the files, headers and values that await a decision.

    Each comes with its rows and examples, as of the last `make`.

    \b
    Example:
      dq undecided payment
    """
    from dqmill.add import listing, undecided

    questions = undecided(table)
    if as_json:
        click.echo(json.dumps(list(map(asdict, questions)), indent=2))
    elif questions:
        click.echo(printable(listing(questions)))
    else:
        say("Nothing is undecided.")
