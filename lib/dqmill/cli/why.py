import click
from dqmill.core import EXIT_COULD_NOT_RUN
from dqmill.notes import printable, say
from dqmill.project import Project


@click.command()
@click.argument("file", required=False, type=click.Path())
def command(file: str | None) -> None:
    """Say what is stale and which change made it so.

    Builds nothing. FILE is an output, a script, a source or a helper.

    \b
    Example:
      dq why data/fuse/person.csv
    """
    from dqmill.build import Plan, why

    plan = Plan(Project.find())
    click.echo(printable(why(plan, file)))
    if problems := plan.problems():
        say("\n\n".join(["\nmake would stop here:", *map(str, problems)]))
        raise SystemExit(EXIT_COULD_NOT_RUN)
