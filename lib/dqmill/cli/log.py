"""`dq log`: the releases, or one row's history."""

import click
from dqmill.notes import printable, say


@click.command()
@click.argument("table", required=False)
@click.option("-k", "--key", multiple=True, metavar="VALUE", help="Follow the row with this key.")
@click.option("-n", "--limit", type=click.IntRange(min=1), help="Show only this many.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(table: str | None, key: tuple[str, ...], limit: int | None, as_json: bool) -> None:
    """List the releases and their row changes, newest first.

    For a key of several columns, repeat --key. --key COLUMN=VALUE picks rows by any column.

    \b
    Examples:
      dq log
      dq log person --key P000042
    """
    import json
    from dataclasses import asdict

    from dqmill.project import Project
    from dqmill.release import event_text, release_text, releases, row_history

    if key and not table:
        raise click.UsageError("--key needs a table, as in: dq log person --key P000042")
    moves = []
    if table and key:
        from dqmill.match import fates

        events = row_history(table, key, limit=limit)
        entries = [(asdict(event), event_text(event)) for event in events]
        ids = [value.rpartition("=")[2] for value in key]
        moves = fates(ids, Project.find().data_dir / "ledger")
    else:
        found = releases(table=table, limit=limit, download=True)
        entries = [(asdict(release), release_text(release)) for release in found]
    if moves:
        click.echo(printable("\n".join(moves)) + "\n", err=as_json)
    if as_json:
        click.echo(json.dumps([facts for facts, _ in entries], indent=2))
    elif entries:
        click.echo("\n\n".join(text for _, text in entries))
    else:
        absent = f"No release has had a row with {' and '.join(key)}."
        say(absent if key else "There is no release yet: see `dq commit`.")
