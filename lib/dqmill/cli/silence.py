import click


@click.command()
@click.argument("target")
@click.argument("rule", required=False)
@click.option("--column", help="Only the results of this column.")
@click.option("--until", "-u", metavar="TIME", help="An ISO date or time, by default in UTC.")
@click.option("--for", "--delta", "-d", "length", metavar="SPAN", help="30m, 12h, 3d or 2w.")
@click.option("--reason", help="Shown by dq runs.")
@click.option("--lift", is_flag=True, help="End the silence now.")
@click.option("--store", metavar="URL", help="A results store other than the project's.")
def command(
    target: str,
    rule: str | None,
    column: str | None,
    until: str | None,
    length: str | None,
    reason: str | None,
    lift: bool,
    store: str | None,
) -> None:
    """Keep a check from failing the run, until a time.

    TARGET is a Python check or suite, a history check, an asset, a table or a file of rules.
    A silenced rule still runs and is recorded.

    \b
    dq silence PayrollCheck rule_totals --for 3d --reason "Asked the city"
    dq silence fuse/person.csv --column badge --until 2030-01-31
    dq silence PayrollCheck --lift
    """
    from dqmill.store import Store, runs

    what = target, rule, column
    if lift:
        click.echo(runs.lift(Store(store), what))
    else:
        click.echo(runs.silence(Store(store), what, until, length, reason))
