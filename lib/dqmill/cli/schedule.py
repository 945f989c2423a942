import click


@click.command()
@click.argument("names", nargs=-1)
@click.option("--cron", metavar="LINE", help="Use this line in place of the suites' own.")
@click.option("--list", "only_list", is_flag=True, help="Show when each is due, and run nothing.")
def command(names: tuple[str, ...], cron: str | None, only_list: bool) -> None:
    """Run suites on their cron lines, until interrupted.

    NAMES are suites or checks in checks/. With none, every suite is scheduled.

    \b
    dq schedule
    dq schedule PayrollCheck --cron '0 8 * * 1-5'
    """
    from dqmill.check import Schedule

    schedule = Schedule(names, cron)
    click.echo(schedule.text())
    if not only_list:
        schedule.serve()
