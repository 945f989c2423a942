import click
from dqmill.notes import printable


@click.command("run")
@click.argument("config", required=False)
@click.option("--deploy", is_flag=True, help="Then commit, tag and push the results.")
@click.option("--encoding", help="The encoding of sources that name none of their own.")
def command(config: str | None, deploy: bool, encoding: str | None) -> None:
    """Fetch and score every source, and update the publishers' record.

    Adds to the results and runs files, and rewrites the performance file. A run that is
    interrupted changes none of them, and the next one resumes from the cache.

    \b
    Example:
      dq run dq_config.json --deploy
    """
    from dqmill.portal import Settings
    from dqmill.score import Deployment, run

    settings = Settings.load(config)
    deployment = Deployment(settings) if deploy else None
    click.echo(printable(run(settings, encoding)))
    if deployment:
        from dqmill.report import publish

        click.echo(printable(deployment.perform(publish)))
