"""The commands that start a project and explain its build."""

import json
from pathlib import Path

import click
from dqmill.build import SCRIPT_TEMPLATES, new_script
from dqmill.core import EXIT_COULD_NOT_RUN, DqError, short_path
from dqmill.notes import counted, printable, say
from dqmill.project import CONFIG_FILE, Project


@click.command("init")
@click.option(
    "--folder_path",
    type=click.Path(file_okay=False, path_type=Path),
    default=".",
    help="Where to write the project. By default, the working folder.",
)
@click.option("--example", is_flag=True, help="Write the police-accountability example.")
def init_command(folder_path: Path, example: bool) -> None:
    """Write a new project, or what an existing one lacks.

    Keeps an existing dq_config.json and follows it. Never overwrites a file.

    \b
    Example:
      dq init --example && make
    """
    from dqmill.build import write_project
    from dqmill.core import write_whole
    from dqmill.score import DEFAULT_CONFIG, scaffold

    config = folder_path / CONFIG_FILE
    created = []
    if not example and not config.exists():
        write_whole(config, json.dumps(DEFAULT_CONFIG, indent=2) + "\n")
        created.append(config)
    project = Project(config)
    written, kept = write_project(project, example)
    created += written if example else written + scaffold(project)
    for path in kept:
        say(f"Kept your {short_path(path)}, which differs from dqmill's.")
    if not created:
        say(f"{project.root} already has every file.")
        return
    has_scripts = any(project.root.glob("clean/*.py")) or any(project.root.glob("fuse/*.py"))
    step = "make" if has_scripts else "dq add FILE... --table NAME"
    say(f"Wrote {counted(len(created), 'file')} in {project.root}. Next, run `{step}` there.")
    if not any((folder / ".git").exists() for folder in (project.root, *project.root.parents)):
        say("To version and share it, also run `git init`.")


@click.command("new")
@click.argument("stage", type=click.Choice(list(SCRIPT_TEMPLATES)))
@click.argument("name")
def new_command(stage: str, name: str) -> None:
    """Start a script in one of the stages.

    \b
    Example:
      dq new clean harbor_pd_roster
    """
    click.echo(short_path(new_script(Project.find(), stage, name)))
    say("Put your own files' names in its data() calls, then run make.")


@click.command("why")
@click.argument("file", required=False, type=click.Path())
def why_command(file: str | None) -> None:
    """Say what is stale and which change made it so.

    Builds nothing. FILE is an output, a script, a source or a helper.

    \b
    Example:
      dq why data/fuse/person.csv
    """
    from dqmill.build import BuildPlan, why

    plan = BuildPlan(Project.find())
    click.echo(printable(why(plan, file)))
    if problems := plan.problems():
        say("\n\n".join(["\nmake would stop here:", *map(str, problems)]))
        raise SystemExit(EXIT_COULD_NOT_RUN)


@click.command("graph")
@click.option("--json", "as_json", is_flag=True, help="Print each script's inputs and outputs.")
@click.option("-o", "--output", type=click.Path(dir_okay=False), help="Draw it in this .svg file.")
def graph_command(as_json: bool, output: str | None) -> None:
    """Show which script reads and writes which file.

    Runs no script. Whatever would stop `make` is listed on standard error.

    \b
    Example:
      dq graph -o graph.svg
    """
    from dqmill.build import BuildPlan, graph_svg, graph_text
    from dqmill.core import write_whole

    if output and not output.lower().endswith(".svg"):
        raise DqError("The picture is SVG.", file=output, advice="Give it a name ending in .svg.")
    plan = BuildPlan(Project.find())
    if output:
        write_whole(output, graph_svg(plan.graph))
    if as_json:
        click.echo(json.dumps(plan.graph.edges(), indent=2))
    elif not output:
        click.echo(printable(graph_text(plan.graph)))
    for problem in plan.problems():
        say(str(problem))
