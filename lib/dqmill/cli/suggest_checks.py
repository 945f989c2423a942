import json
from pathlib import Path

import click


@click.command()
@click.argument("files", nargs=-1)
@click.option("--asset", metavar="NAME", help="Learn from the batches of an asset in checks/.")
@click.option("--batch", "batches", metavar="GROUP=VALUES", multiple=True, help="Only these.")
@click.option("-o", "--output", metavar="JSON", help="Write the suite to this new file.")
def command(files: list[str], asset: str | None, batches: list[str], output: str | None) -> None:
    """Draft an expectation suite from batches known to be good.

    \b
    dq suggest-checks good/*.csv -o checks/spend.json
    dq suggest-checks --asset trips --batch year=2018
    """
    from dqmill.check.request import Request

    name = Path(output).stem if output else asset or "suggested"
    suite = Request(files, asset=asset, batches=batches).draft(name, output)
    if not output:
        click.echo(json.dumps(suite, indent=2))
