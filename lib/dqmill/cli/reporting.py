"""The commands that write pages."""

import click
from dqmill.core import DqError, short_path
from dqmill.notes import printable
from dqmill.project import Project


@click.command("report")
@click.argument("config", required=False, type=click.Path(exists=True, dir_okay=False))
@click.option("-o", "--output", metavar="DIR", help="Write it in this folder, not under .dq/.")
@click.option("--public", is_flag=True, help="Leave out cell values and candidate pairs.")
@click.option("--open", "show", is_flag=True, help="Then show it in a browser.")
def report_command(config: str | None, output: str | None, public: bool, show: bool) -> None:
    """Write the project's report, a static site.

    Shows what the last build, checks and runs stored, and adds a profile of each fused table.
    Prints the path of its first page.

    \b
    Examples:
      dq report --open
      dq report --public -o site
    """
    import webbrowser

    from dqmill.report import write_report

    site = write_report(Project(config) if config else Project.find(), output, public=public)
    click.echo(printable(short_path(site.index)))
    if show and not webbrowser.open(site.index.as_uri()):
        raise DqError(
            "No browser could be started.", advice=f"Open {site.index.as_uri()} yourself."
        )
    site.raise_for_problems()
