"""The commands that compare tables and release them."""

import os
import sys
from collections.abc import Callable
from itertools import chain
from typing import TYPE_CHECKING, Any

import click
from dqmill.cli.reader_options import file_options, query_option, reader_arguments
from dqmill.core import EXIT_FAILED_CHECK
from dqmill.notes import counted, printable, say

if TYPE_CHECKING:
    from dqmill.release import Release

accept_option = click.option(
    "--accept", is_flag=True, help="Release a sharp change of rows or ids, and record that."
)
_FORMATS = ["text", "json", "csv", "html", "markdown"]
_NOT_WRITTEN = {"xlsx", "xls", "ods", "parquet", "tsv", "jsonl", "pdf"}


def _is_file(word: str) -> bool:
    from dqmill.databases import is_remote

    return word == "-" or is_remote(word) or (os.path.exists(word) and not os.path.isdir(word))


@click.command("diff")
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
@query_option
@file_options
def diff_command(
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
      dq diff main --format markdown
      dq diff person v1 v2 -o changes.html
    """
    from dqmill.core import replacing
    from dqmill.diff import DEFAULT_LIMITS, Diff, diff, format_diff

    if output and any(os.path.realpath(output) == os.path.realpath(word) for word in words):
        raise click.UsageError("-o names one of the files to compare.")
    suffix = os.path.splitext(output or "")[1][1:].lower()
    suffix = "markdown" if suffix == "md" else suffix
    if suffix in _NOT_WRITTEN and not (form or as_json):
        raise click.UsageError(f"A diff is written as {', '.join(_FORMATS)}, not {suffix}.")
    if any("://" in word for word in words) and not (len(words) == 2 and all(map(_is_file, words))):
        raise click.UsageError("Compare a database's table with a file, or with another URL.")
    options = reader_arguments(**options)
    found: Diff | dict[str, Diff]
    revisions = None
    if len(words) == 2 and all(map(_is_file, words)):
        found = diff(words[0], words[1], key, trim=not keep_spaces, **options)
    else:
        from dqmill.release import compare_named, project_summary

        found, revisions = compare_named(words, key, options)
    form = "json" if as_json else form or (suffix if suffix in _FORMATS else "text")
    if limit is None and not every_row:
        limit = DEFAULT_LIMITS[form]
    texts = format_diff(found, form, limit)
    if form == "markdown" and revisions:
        texts = chain(texts, project_summary(*revisions))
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


@click.command("commit")
@click.argument("tables", nargs=-1, metavar="[TABLE...]")
@click.option("-m", "--message", required=True, help="What this release changes.")
@accept_option
def commit_command(tables: tuple[str, ...], message: str, accept: bool) -> None:
    """Release the fused tables, in one git commit.

    Copies them to data/release/ and tracks them with DVC. The commit also holds the pointers to
    the raw and fetched files, and the ledgers. A stale build, a failed check, or an uncommitted
    script or hand file stops it, and so does a sharp change of rows or ids.

    \b
    Example:
      dq commit -m "Add the 2024 rosters"
    """
    from dqmill.release import commit

    announce(lambda: commit(message, tables, accept=accept))


def announce(releasing: "Callable[[], Release | None]") -> None:
    from dqmill.release import FailedChecksError, release_text

    try:
        release = releasing()
    except FailedChecksError as error:
        say(str(error))
        raise SystemExit(EXIT_FAILED_CHECK) from None
    if release is None:
        click.echo("Nothing to release: the tables are as last released.")
    else:
        click.echo(release_text(release))
        # A plain `dvc push` would leave out an earlier release that was never sent.
        say("To share it: dvc push --all-commits, then git push.")


@click.command("log")
@click.argument("table", required=False)
@click.option("-k", "--key", multiple=True, metavar="VALUE", help="Follow the row with this key.")
@click.option("-n", "--limit", type=click.IntRange(min=1), help="Show only this many.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def log_command(table: str | None, key: tuple[str, ...], limit: int | None, as_json: bool) -> None:
    """List the releases and their row changes, newest first.

    For a key of several columns, repeat --key. --key COLUMN=VALUE picks rows by any column.

    \b
    Examples:
      dq log
      dq log person --key P000042
    """
    import json
    from dataclasses import asdict

    from dqmill.project import Project
    from dqmill.release import event_text, release_text, releases, row_history

    if key and not table:
        raise click.UsageError("--key needs a table, as in: dq log person --key P000042")
    moves = []
    if table and key:
        from dqmill.match import fates

        events = row_history(table, key, limit=limit)
        entries = [(asdict(event), event_text(event)) for event in events]
        ids = [value.rpartition("=")[2] for value in key]
        moves = fates(ids, Project.find().data_dir / "ledger")
    else:
        found = releases(table=table, limit=limit, download=True)
        entries = [(asdict(release), release_text(release)) for release in found]
    if moves:
        click.echo(printable("\n".join(moves)) + "\n", err=as_json)
    if as_json:
        click.echo(json.dumps([facts for facts, _ in entries], indent=2))
    elif entries:
        click.echo("\n\n".join(text for _, text in entries))
    else:
        absent = f"No release has had a row with {' and '.join(key)}."
        say(absent if key else "There is no release yet: see `dq commit`.")


@click.command("show")
@click.argument("table", metavar="TABLE[@REVISION]")
def show_command(table: str) -> None:
    """Print a released table as CSV.

    REVISION is any git revision, such as a tag or a hash from `dq log`. Without one, this prints
    the last release.

    \b
    Example:
      dq show person@v1 > person-v1.csv
    """
    from dqmill.release import table_bytes

    sys.stdout.buffer.writelines(table_bytes(table))
    sys.stdout.buffer.flush()


@click.command("export")
@click.argument("revision", default="HEAD")
@click.option("-o", "--output", required=True, type=click.Path(), help="A file, folder or URL.")
@click.option(
    "--format",
    type=click.Choice(["package", "sqlite", "parquet", "xlsx"]),
    help="[default: by the extension; a folder or .zip is a package]",
)
@click.option("-t", "--table", "tables", multiple=True, help="Only this table. Repeatable.")
@click.option("--force", is_flag=True, help="Write over what is there.")
def export_command(
    revision: str, output: str, format: str | None, tables: tuple[str, ...], force: bool
) -> None:
    """Write a release as a Data Package, SQLite, Parquet, a workbook or PostgreSQL tables.

    REVISION is any git revision. Without one, this writes the last release.

    \b
    Examples:
      dq export -o officers.sqlite
      dq export v1 -o officers-v1.zip
    """
    from dqmill.databases import Remote, is_remote
    from dqmill.release import export, short_hash

    release = export(output, revision, format=format, tables=tables, force=force)
    commit = short_hash(release.commit)
    place = Remote(output).name if is_remote(output) else output
    say(f"Wrote {counted(len(release.tables), 'table')} of {commit} to {place}.")


@click.command("site")
@click.argument("revision", default="HEAD")
@click.option("-o", "--output", required=True, type=click.Path(), help="The folder to write.")
def site_command(revision: str, output: str) -> None:
    """Write a site where readers search and download a release.

    REVISION is any git revision. Without one, this takes the last release. A column that looks
    private stops it until "site" in dq_config.json lists the column as withheld or public.

    \b
    Example:
      dq site -o public
    """
    from dqmill.site import write_site

    edition = write_site(output, revision)
    say(f"Wrote the site of version {edition.version}. Open {os.path.join(output, 'index.html')}.")
