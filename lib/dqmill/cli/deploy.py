import click
from dqmill.notes import printable


@click.command("deploy")
@click.argument("config", required=False)
def command(config: str | None) -> None:
    """Commit the portal's tables and public report, tag them and push.

    Nothing else is committed. The config's "remotes" and "branch" say where to push.

    \b
    Example:
      dq deploy dq_config.json
    """
    from dqmill.portal import Settings
    from dqmill.report import publish
    from dqmill.score import Deployment

    click.echo(printable(Deployment(Settings.load(config)).perform(publish)))
