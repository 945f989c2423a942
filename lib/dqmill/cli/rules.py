import json

import click


@click.command()
@click.argument("checks", nargs=-1)
@click.option("--exclude", "-e", metavar="NAME", multiple=True, help="Leave out a check or suite.")
@click.option("--parallel", "-p", is_flag=True, help="Run checks side by side.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, 10**7, min_open=True),
    metavar="SECONDS",
    help="The time that a rule may take. Default: 600.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
@click.option("--store", metavar="URL", help="Record the run in this file or PostgreSQL database.")
def command(
    checks: tuple[str, ...],
    exclude: tuple[str, ...],
    parallel: bool,
    timeout: float | None,
    as_json: bool,
    store: str | None,
) -> None:
    """Run the Python rules in checks/.

    CHECKS are the names of DataCheck classes or of suites. With none, all run.
    Exits 1 if an assertion failed, and 2 if a rule crashed or ran out of time.

    \b
    dq rules
    dq rules PayrollCheck --timeout 30
    """
    from dqmill.check import run_rules
    from dqmill.store import Store

    results = Store(store)
    report = run_rules(checks, exclude, parallel, timeout)
    try:
        results.record_if_writable(report, "dq rules")
    finally:
        click.echo(json.dumps(report.to_json()) if as_json else report.text())
    click.get_current_context().exit(report.exit_code)
