"""`dq diff`: what changed between two files, or since a release."""

import os
import sys
from typing import Any

import click
from dqmill.cli.reader_options import file_options, reader_arguments
from dqmill.core import EXIT_FAILED_CHECK
from dqmill.notes import printable

_FORMATS = ["text", "json", "csv", "html"]
_NOT_WRITTEN = {"xlsx", "xls", "ods", "parquet", "tsv", "jsonl", "pdf"}


def _is_file(word: str) -> bool:
    return word == "-" or (os.path.exists(word) and not os.path.isdir(word))


@click.command()
@click.argument("words", nargs=-1, metavar="[OLD NEW | [TABLE] [REVISION [REVISION]]]")
@click.option("-k", "--key", multiple=True, metavar="COLUMN", help="Repeat it, or write A,B.")
@click.option("--ignore", multiple=True, metavar="COLUMN", help="Do not compare this column.")
@click.option("--compare-lines", is_flag=True, help="Count a new source_line as a change.")
@click.option("--format", "form", type=click.Choice(_FORMATS), help="[default: by -o, or text]")
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
@click.option("-o", "--output", type=click.Path(dir_okay=False), help="Write to this file.")
@click.option("--limit", type=click.IntRange(min=0), help="Rows of each kind to list.")
@click.option("--all", "every_row", is_flag=True, help="List every row.")
@click.option("--exit-code", is_flag=True, help="Exit with 1 if anything differs.")
@click.option("--keep-spaces", is_flag=True, help="Count spaces around a file's cells.")
@file_options
def command(
    words: tuple[str, ...],
    key: tuple[str, ...],
    form: str | None,
    as_json: bool,
    output: str | None,
    limit: int | None,
    every_row: bool,
    exit_code: bool,
    keep_spaces: bool,
    **options: Any,
) -> None:
    """Show the rows and columns that changed.

    Compares two files, or the fused tables with the last release, or two releases. Tables take
    their key from the schema. With no key, rows are compared whole.

    \b
    Examples:
      dq diff march.csv april.xlsx --key badge
      dq diff
      dq diff person v1 v2 -o changes.html
    """
    from dqmill.core import replacing
    from dqmill.diff import DEFAULT_LIMITS, Diff, diff, render

    if output and any(os.path.realpath(output) == os.path.realpath(word) for word in words):
        raise click.UsageError("-o names one of the files to compare.")
    suffix = os.path.splitext(output or "")[1][1:].lower()
    if suffix in _NOT_WRITTEN and not (form or as_json):
        raise click.UsageError(f"A diff is written as {', '.join(_FORMATS)}, not {suffix}.")
    options = reader_arguments(**options)
    found: Diff | dict[str, Diff]
    if len(words) == 2 and all(map(_is_file, words)):
        found = diff(words[0], words[1], key, trim=not keep_spaces, **options)
    else:
        from dqmill.release import compare_named

        found = compare_named(words, key, options)
    form = "json" if as_json else form or (suffix if suffix in _FORMATS else "text")
    if limit is None and not every_row:
        limit = DEFAULT_LIMITS[form]
    texts = render(found, form, limit)
    if not output and sys.stdout.isatty():
        texts = map(printable, texts)
    pieces = (text.encode(errors="replace") for text in texts)
    if output:
        with replacing(output) as partial, partial.open("wb") as file:
            file.writelines(pieces)
    else:
        sys.stdout.buffer.writelines(pieces)
        sys.stdout.buffer.flush()
    diffs = [found] if isinstance(found, Diff) else found.values()
    if exit_code and any(each.differs for each in diffs):
        raise SystemExit(EXIT_FAILED_CHECK)
