import json
from typing import Any

import click
from dqmill.cli.reader_options import file_options, take_file_options


@click.command()
@click.argument("files", nargs=-1)
@click.option("--schema", "schemas", metavar="JSON", multiple=True, help="A Table Schema.")
@click.option("--suite", "suites", metavar="JSON", multiple=True, help="An expectation suite.")
@click.option("--dir", "folder", metavar="DIR", help="A project, or a folder with datavalid.yml.")
@click.option("--asset", metavar="NAME", help="Check the batches of an asset in checks/.")
@click.option("--batch", "batches", metavar="GROUP=VALUES", multiple=True, help="Only these.")
@click.option("--order-fields", is_flag=True, help="Let a schema's columns come in any order.")
@click.option("--allow-empty", is_flag=True, help="Let a table with no rows pass.")
@click.option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
@click.option("--junit", metavar="FILE", help="Also write the results as JUnit XML.")
@click.option("--save-failing", metavar="FILE", help="Write every failing row as CSV.")
@click.option("--force", is_flag=True, help="Write over a file that no check wrote.")
@click.option("--limit", type=click.IntRange(0, 20), default=5, help="Rows shown for each rule.")
@click.option("--doc", metavar="FILE", help="Write datavalid.yml as Markdown, and check nothing.")
@click.option("--store", metavar="URL", help="Record the run in this file or PostgreSQL database.")
@file_options
def command(as_json: bool, limit: int, doc: str | None, store: str | None, **given: Any) -> None:
    """Check tables against a schema, a suite or the project's rules.

    With no file, runs every check in data/datavalid.yml and checks/. A file with no rules has its
    structure checked, and a datapackage.json has all its tables checked.
    Exits 0 if the data passed, 1 if it failed, and 2 if it could not be checked.

    \b
    dq check
    dq check spend/*.csv --schema schema.json --save-failing bad.csv
    dq check --asset trips --batch year=2019 --json
    """
    from dqmill.check import quickly

    with quickly():
        from dqmill.check import Request

        request = Request(reader_options=take_file_options(given), **given)
        if doc:
            request.write_documentation(doc)
            return
        report = request.run()
        try:
            request.keep(report, store)
        finally:
            click.echo(json.dumps(report.to_json()) if as_json else report.text(limit))
    click.get_current_context().exit(report.exit_code)
