import json

import click
from dqmill.core import DqError
from dqmill.notes import printable, say
from dqmill.project import Project


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print each script's inputs and outputs.")
@click.option("-o", "--output", type=click.Path(dir_okay=False), help="Draw it in this .svg file.")
def command(as_json: bool, output: str | None) -> None:
    """Show which script reads and writes which file.

    Runs no script. Whatever would stop `make` is listed on standard error.

    \b
    Example:
      dq graph -o graph.svg
    """
    from dqmill.build import Plan, as_svg, as_text
    from dqmill.core import write_whole

    if output and not output.lower().endswith(".svg"):
        raise DqError("The picture is SVG.", file=output, advice="Give it a name ending in .svg.")
    plan = Plan(Project.find())
    if output:
        write_whole(output, as_svg(plan.graph))
    if as_json:
        click.echo(json.dumps(plan.graph.edges(), indent=2))
    elif not output:
        click.echo(printable(as_text(plan.graph)))
    for problem in plan.problems():
        say(str(problem))
