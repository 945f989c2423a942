"""The commands that match rows, and review the doubtful pairs."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from dqmill.cli.reader_options import reader_arguments, reading_options

FILE = click.Path(dir_okay=False, path_type=Path)
READING = [option.name for option in click.command()(reading_options(lambda: None)).params]


def _assignments(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    from dqmill.core import once_each

    if not all("=" in text for text in given):
        raise click.BadParameter("Write two names with = between them.")
    return once_each(text.rpartition("=")[::2] for text in given)


def _all_of(*options: Callable[..., Any]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    def with_options(command: Callable[..., None]) -> Callable[..., None]:
        for option in reversed(options):
            command = option(command)
        return command

    return with_options


common_options = _all_of(
    click.option("--id", metavar="COLUMN", help="The ids. By default, line numbers."),
    click.option("-o", "--output", type=FILE, help="By default, standard output."),
    click.option("--review", type=FILE, help="Write a workbook for `dq review`."),
    click.option(
        "--kind",
        "kinds",
        metavar="COLUMN=KIND",
        multiple=True,
        callback=_assignments,
        help="Say what a column holds, such as ref=code.",
    ),
    click.option("--ignore", metavar="COLUMN", multiple=True, help="Leave a column out."),
    click.option(
        "--at-most-one",
        metavar="COLUMN",
        multiple=True,
        help="Nobody has two values in this column.",
    ),
    click.option("--threshold", type=float, help="The lowest score of a match, 0 to 1."),
    click.option("--precision", type=float, help="The share of links that must be true."),
)
matching_options = _all_of(
    common_options,
    click.option("--plan", type=FILE, help="Follow a saved plan."),
    click.option("--save-plan", type=FILE, help="Save the choices, to edit and pin."),
    click.option("--budget", type=int, help="About the most candidate pairs."),
    click.option("--truth", type=FILE, help="Report precision and recall against this file."),
    reading_options,
)
column_option = click.option(
    "--column",
    "columns",
    metavar="LEFT=RIGHT",
    multiple=True,
    callback=_assignments,
    help="Compare these two columns.",
)


def run(paths: list[Path], options: dict[str, Any], *, resolving: bool = False) -> None:
    from dqmill.core import tuned_for_one_run

    reading = {name: options.pop(name) for name in READING}
    with tuned_for_one_run():
        from dqmill.match import match_files, resolve_files

        (resolve_files if resolving else match_files)(paths, reader_arguments(**reading), **options)


@click.command("resolve")
@click.argument("files", nargs=-1, required=True, type=FILE)
@common_options
@column_option
@click.option(
    "--roster", "rosters", metavar="FILE", multiple=True, help="Its rows are different people."
)
@click.option("--ledger", type=FILE, help="Keep the entity ids here, so that they last.")
@reading_options
def resolve_command(files: tuple[Path, ...], **options: Any) -> None:
    """Give every row of the files the id of its person or organisation.

    Writes source, id and entity_id for each row, and says what it chose. A COLUMN is that of
    every file, or that of one as in roster.csv.star.

    \b
    Example:
      dq resolve roster.csv complaints.csv awards.xlsx --id id -o people.csv
    """
    run(list(files), options, resolving=True)


@click.command("link")
@click.argument("left", type=FILE)
@click.argument("right", type=FILE)
@matching_options
@click.option("--right-id", metavar="COLUMN", help="RIGHT's ids, if named otherwise.")
@column_option
@click.option("--links", help="one-to-one, many-to-one, one-to-many or many-to-many.")
def link_command(left: Path, right: Path, **options: Any) -> None:
    """Link the records of two files that are about one person or thing.

    Writes left_id, right_id and score for each accepted pair, and says what it chose.

    \b
    Example:
      dq link roster.csv payroll.xlsx --id id -o links.csv --review links.xlsx
    """
    run([left, right], options)


@click.command("dedupe")
@click.argument("file", type=FILE)
@matching_options
def dedupe_command(file: Path, **options: Any) -> None:
    """Group the records of a file that are about one person or thing.

    Writes id and cluster_id for every record, and says what it chose.

    \b
    Example:
      dq dedupe officers.csv --id id -o people.csv --at-most-one badge
    """
    run([file], options)


@click.command("review")
@click.argument("workbooks", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--ask", is_flag=True, help="Ask in the terminal even if a workbook had verdicts.")
@click.option("--author", help="Who decided. By default, git's user name.")
@click.option("--replace", is_flag=True, help="Let workbooks change earlier verdicts on a pair.")
@click.option("--undo", metavar="KEY", help="Withdraw the recorded verdict with this key.")
@click.option("--audit", is_flag=True, help="Measure precision on a random sample of links.")
@click.option(
    "--sample",
    type=click.IntRange(1, 400),
    default=200,
    show_default=True,
    help="How many links an audit asks about.",
)
def review_command(
    workbooks: tuple[Path, ...],
    ask: bool,
    author: str | None,
    replace: bool,
    undo: str | None,
    audit: bool,
    sample: int,
) -> None:
    """Record people's verdicts on doubtful pairs.

    Takes the verdict column of the WORKBOOKS, by default those in data/match and data/hand/inbox.
    If that is empty, asks in the terminal, the most consequential pair first. A verdict overrules
    its pair's score, and teaches the match about the other pairs.

    \b
    Example:
      dq review data/match/people.xlsx
    """
    from dqmill.match import review_pairs, undo_verdict
    from dqmill.notes import printable

    if undo is None:
        review_pairs(workbooks, author, ask, replace, sample if audit else None)
    else:
        click.echo(printable(f"Withdrew {undo_verdict(undo, author)}."))
