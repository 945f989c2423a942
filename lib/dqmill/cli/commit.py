"""`dq commit`: release the fused tables."""

import click
from dqmill.core import EXIT_FAILED_CHECK
from dqmill.notes import say


@click.command()
@click.argument("tables", nargs=-1, metavar="[TABLE...]")
@click.option("-m", "--message", required=True, help="What this release changes.")
def command(tables: tuple[str, ...], message: str) -> None:
    """Release the fused tables, in one git commit.

    Copies them to data/release/ and tracks them with DVC. The commit also holds the pointers to
    the raw and fetched files, and the ledgers. A stale build, a failed check, or an uncommitted
    script or hand file stops it.

    \b
    Example:
      dq commit -m "Add the 2024 rosters"
    """
    from dqmill.release import FailedChecksError, commit, release_text

    try:
        release = commit(message, tables)
    except FailedChecksError as error:
        say(str(error))
        raise SystemExit(EXIT_FAILED_CHECK) from None
    if release is None:
        click.echo("Nothing to release: the tables are as last released.")
    else:
        click.echo(release_text(release))
        say("To share it: dvc push, then git push.")
