"""The reader's options, the same in every command. `reader_arguments` makes them its arguments."""

from collections.abc import Callable, Sequence
from typing import Any

import click

Command = Callable[..., None]


def _lines(text: str) -> int | tuple[int, int]:
    first, dash, last = text.partition("-")
    if not (first.isdecimal() and (last.isdecimal() or not dash)):
        raise ValueError(f"{text!r} is not a line, such as 3, or a range of lines, such as 3-4.")
    return (int(first), int(last)) if dash else int(first)


_FILE_OPTIONS = [
    click.option("--sheet", help="A workbook's sheet, by name or by number from 1."),
    click.option("--member", help="A file in a zip archive."),
    click.option("--encoding", help="Such as cp1250."),
    click.option("--separator", help="One character, or tab, space or none."),
    click.option("--quote", help="One character, or none."),
    click.option("--header", type=_lines, metavar="LINE", help="The header's line, or lines: 3-4."),
    click.option("--no-header", is_flag=True, help="Every line is a row; number the columns."),
    click.option("--names", metavar="A,B,...", help="Names for a file with no header."),
    click.option("--last-line", type=int, metavar="LINE", help="Set aside all below this line."),
]
_ROW_OPTIONS = [
    click.option(
        "--long-rows",
        type=click.Choice(["refuse", "keep", "set_aside"]),
        default="refuse",
        show_default=True,
        help="What to do with rows that have more cells than the header.",
    ),
    click.option("--keep-all", is_flag=True, help="Keep totals, footnotes and repeated headers."),
]

# Kept apart, as commands that work on a project mean one of its tables by this word.
table_option = click.option("--table", help="One of several tables, by title or by number from 1.")
query_option = click.option("--query", metavar="SQL", help="The rows to read from a database.")


def file_options(function: Command) -> Command:
    """The options that say how a file is laid out, for commands that see all of its rows."""
    return _with(_FILE_OPTIONS, function)


def reading_options(function: Command) -> Command:
    """Those, and the options that say which rows to set aside."""
    return _with([*_FILE_OPTIONS, *_ROW_OPTIONS], function)


def reader_arguments(no_header: bool, names: str | None, **options: Any) -> dict[str, Any]:
    if no_header and options["header"]:
        raise click.UsageError("Give --header or --no-header, not both.")
    if no_header:
        options["header"] = False
    return {**options, "names": None if names is None else names.split(",")}


def take_file_options(given: dict[str, Any]) -> dict[str, Any]:
    """Remove them from a command's arguments, and return the reader's for those that were set."""
    names = ("sheet", "member", "encoding", "separator", "quote", "header", "no_header", "names")
    arguments = reader_arguments(**{name: given.pop(name) for name in (*names, "last_line")})
    return {name: value for name, value in arguments.items() if value is not None}


def _with(options: Sequence[Callable[[Command], Command]], function: Command) -> Command:
    for option in reversed(options):
        function = option(function)
    return function
