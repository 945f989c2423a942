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
def command(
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
