"""`dq dedupe`."""

from pathlib import Path
from typing import Any

import click
from dqmill.cli.link import FILE, matching_options, run


@click.command("dedupe")
@click.argument("file", type=FILE)
@matching_options
def command(file: Path, **options: Any) -> None:
    """Group the records of a file that are about one person or thing.

    Writes id and cluster_id for every record, and says what it chose.

    \b
    Example:
      dq dedupe officers.csv --id id -o people.csv --at-most-one badge
    """
    run([file], options)
