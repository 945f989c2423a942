import json
from pathlib import Path
from typing import Any

import click
from dqmill.cli.reader_options import file_options, take_file_options


@click.command()
@click.argument("files", nargs=-1)
@click.option("--asset", metavar="NAME", help="Learn from the batches of an asset in checks/.")
@click.option("--batch", "batches", metavar="GROUP=VALUES", multiple=True, help="Only these.")
@click.option("-o", "--output", metavar="JSON", help="Write the suite to this file.")
@click.option("--force", is_flag=True, help="Write over the output file.")
@file_options
def command(output: str | None, **given: Any) -> None:
    """Draft an expectation suite from batches known to be good.

    \b
    dq suggest-checks good/*.csv -o checks/spend.json
    dq suggest-checks --asset trips --batch year=2018
    """
    from dqmill.check import Request

    name = Path(output).stem if output else given["asset"] or "suggested"
    suite = Request(reader_options=take_file_options(given), **given).draft(name, output)
    if not output:
        click.echo(json.dumps(suite, indent=2))
