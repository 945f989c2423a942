"""The commands that score a portal."""

import click
from dqmill.notes import printable


@click.command("generate")
@click.argument("generator")
@click.argument("url")
@click.option(
    "-ft",
    "--file_type",
    "file_types",
    multiple=True,
    default=("csv", "excel"),
    show_default=True,
    help="A format to list. Repeat it for several.",
)
@click.option("-cf", "--config_file_path", help="The project's config. Default: the nearest one.")
@click.option("-gp", "--generator_class_path", help="Your own generator, as module.Class.")
def generate_command(
    generator: str,
    url: str,
    file_types: tuple[str, ...],
    config_file_path: str | None,
    generator_class_path: str | None,
) -> None:
    """List a portal's files and publishers in the project.

    GENERATOR is ckan, socrata, datajson, or a name from the config's "generator". Rows and columns
    that people added are kept. A portal's token is read from DQ_PORTAL_TOKEN.

    \b
    Example:
      dq generate ckan https://data.example.org --file_type csv --file_type txt
    """
    from dqmill.portal import Settings, harvest

    settings = Settings.load(config_file_path)
    click.echo(printable(harvest(generator, url, settings, generator_class_path, file_types)))


@click.command("run")
@click.argument("config", required=False)
@click.option("--deploy", is_flag=True, help="Then commit, tag and push the results.")
@click.option("--encoding", help="The encoding of sources that name none of their own.")
def run_command(config: str | None, deploy: bool, encoding: str | None) -> None:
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


@click.command("deploy")
@click.argument("config", required=False)
def deploy_command(config: str | None) -> None:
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
