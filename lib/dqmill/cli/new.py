import click
from dqmill.build import STARTERS, start_script
from dqmill.core import short_path
from dqmill.notes import say
from dqmill.project import Project


@click.command()
@click.argument("stage", type=click.Choice(list(STARTERS)))
@click.argument("name")
def command(stage: str, name: str) -> None:
    """Start a script in one of the stages.

    \b
    Example:
      dq new clean harbor_pd_roster
    """
    click.echo(short_path(start_script(Project.find(), stage, name)))
    say("Put your own files' names in its data() calls, then run make.")
