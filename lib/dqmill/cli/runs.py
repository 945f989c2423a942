import json

import click

_STATUSES = ["pass", "fail", "warn", "error", "silenced", "empty"]


@click.command()
@click.argument("run", type=click.IntRange(1, 2**62), required=False)
@click.option("--since", metavar="WHEN", help="An ISO date or time, or a span such as 7d.")
@click.option("--source", metavar="NAME", help="List the executions of this check or table.")
@click.option("--rule", metavar="NAME", help="List the executions of this rule.")
@click.option("--status", type=click.Choice(_STATUSES), help="List those with this status.")
@click.option("--limit", type=click.IntRange(1, 10**9), default=20, help="Rows shown. Default: 20.")
@click.option(
    "--prune", metavar="WHEN", help="Drop the runs before this date or span, such as 90d."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--store", metavar="URL", help="A results store other than the project's.")
def command(
    run: int | None,
    since: str | None,
    limit: int,
    prune: str | None,
    as_json: bool,
    store: str | None,
    **wanted: str | None,
) -> None:
    """List past runs, counts by status and active silences.

    With the number of a RUN, show its results, with its rules' output and tracebacks.

    \b
    dq runs --since 7d
    dq runs --rule rule_totals --status fail
    dq runs 42
    """
    from dqmill.store import Store, runs

    results = Store(store)
    if prune:
        if run or since or as_json or any(wanted.values()):
            raise click.UsageError("--prune goes with no option but --store.")
        click.echo(runs.prune(results, prune))
        return
    if run:
        click.echo(
            json.dumps(results.report(run).to_json()) if as_json else runs.run_text(results, run)
        )
        return
    found = runs.overview(results, since, limit, **wanted)
    click.echo(json.dumps(found) if as_json else runs.overview_text(found))
