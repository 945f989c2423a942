import json
from pathlib import Path

import click
from dqmill.core import short_path
from dqmill.notes import counted, say
from dqmill.project import CONFIG_FILE, Project


@click.command()
@click.option(
    "--folder_path",
    type=click.Path(file_okay=False, path_type=Path),
    default=".",
    help="Where to write the project. By default, the working folder.",
)
@click.option("--example", is_flag=True, help="Write the police-accountability example.")
def command(folder_path: Path, example: bool) -> None:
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
    say(f"Wrote {counted(len(created), 'file')} in {project.root}. Next, run `make` there.")
    if not any((folder / ".git").exists() for folder in (project.root, *project.root.parents)):
        say("To version and share it, also run `git init`.")
