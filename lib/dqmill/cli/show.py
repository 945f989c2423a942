"""`dq show`: one released table."""

import sys

import click


@click.command()
@click.argument("table", metavar="TABLE[@REVISION]")
def command(table: str) -> None:
    """Print a released table as CSV.

    REVISION is any git revision, such as a tag or a hash from `dq log`. Without one, this prints
    the last release.

    \b
    Example:
      dq show person@v1 > person-v1.csv
    """
    from dqmill.release import table_bytes

    sys.stdout.buffer.writelines(table_bytes(table))
    sys.stdout.buffer.flush()
