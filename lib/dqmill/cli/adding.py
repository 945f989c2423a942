"""The commands that draft a table from publishers' files, and list what they left open."""

import json
from dataclasses import asdict

import click
from dqmill.notes import printable, say


@click.command("add")
@click.argument("files", nargs=-1)
@click.option("--table", required=True, metavar="NAME", help="The table that they belong to.")
@click.option("--columns", metavar="A,B", help="The columns wanted. By default, the schema's.")
@click.option("--entity", metavar="NAME", help="Link those whom it names, such as `person`.")
@click.option("--dry-run", is_flag=True, help="Say what it would do, and change nothing.")
@click.option("--json", "as_json", is_flag=True, help="Print each file's headers and columns.")
def add_command(
    files: tuple[str, ...],
    table: str,
    columns: str | None,
    entity: str | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Turn publishers' files into a table that `make` builds.

    Copies the FILES, which may be folders or URLs, and works out which of their columns are the
    same. Drafts the scripts, hand tables and schema, and leaves open whatever is in doubt.

    \b
    Example:
      dq add inbox/*.xlsx inbox/*.csv --table payment
    """
    from dqmill.add import add

    wanted = None if columns is None else columns.split(",")
    added = add(files, table, columns=wanted, entity=entity, dry_run=dry_run)
    if as_json:
        click.echo(json.dumps(added.headers, indent=2))
    say(str(added))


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
