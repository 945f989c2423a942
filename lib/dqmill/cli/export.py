"""`dq export`: a release for those who will use it."""

import click
from dqmill.notes import counted, say


@click.command()
@click.argument("revision", default="HEAD")
@click.option("-o", "--output", required=True, type=click.Path(), help="A file or a folder.")
@click.option(
    "--format",
    type=click.Choice(["package", "sqlite", "parquet", "xlsx"]),
    help="[default: by the extension; a folder or .zip is a package]",
)
@click.option("-t", "--table", "tables", multiple=True, help="Only this table. Repeatable.")
@click.option("--force", is_flag=True, help="Write over what is there.")
def command(
    revision: str, output: str, format: str | None, tables: tuple[str, ...], force: bool
) -> None:
    """Write a release as a Data Package, SQLite, Parquet or a workbook.

    REVISION is any git revision. Without one, this writes the last release.

    \b
    Examples:
      dq export -o officers.sqlite
      dq export v1 -o officers-v1.zip
    """
    from dqmill.release import export, short

    release = export(output, revision, format=format, tables=tables, force=force)
    say(f"Wrote {counted(len(release.tables), 'table')} of {short(release.commit)} to {output}.")
