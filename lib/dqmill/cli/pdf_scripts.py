"""The command lines of the PDF scripts in a project's `scripts/`."""

from collections.abc import Callable
from typing import Any

import click
from dqmill.cli import errors_as_messages
from dqmill.core import DqError
from dqmill.notes import counted, printable
from dqmill.pdf import azure
from dqmill.pdf import split_pdf as split_pages


def _script(function: Callable[..., None]) -> click.Command:
    command = click.command(context_settings={"help_option_names": ["-h", "--help"]})
    return command(errors_as_messages()(function))


@_script
@click.argument("pdf_file")
@click.argument("output_dir")
@click.option("--force", is_flag=True, help="Write over the pages that are there.")
def split_pdf(pdf_file: str, output_dir: str, force: bool) -> None:
    """Write each page as a PDF of its own, starting at 0000.pdf.

    \b
    Example:
      scripts/split_pdf.py booking-log.pdf booking-log
    """
    files = split_pages(pdf_file, output_dir, force=force)
    click.echo(printable(f"Wrote {counted(len(files), 'page')} to {output_dir}."))


@_script
@click.argument("pdf_path")
@click.argument("table_tag")
@click.argument("action", type=click.Choice(["insertRow", "removeRow"]))
@click.argument("start", type=int)
@click.argument("count", type=int)
def edit_fr_table(pdf_path: str, table_tag: str, action: str, start: int, count: int) -> None:
    """Insert or remove COUNT rows of a labelled table, from row START, which counts from 0.

    Needs BLOB_STORAGE_CONNECTION_STRING and FORM_RECOGNIZER_CONTAINER in .env.

    \b
    Example:
      scripts/edit_fr_table.py booking-log/0009.pdf charges insertRow 1 2
    """
    change = azure.insert_rows if action == "insertRow" else azure.remove_rows
    moved, removed, backup = change(pdf_path, table_tag, start, count)
    done = f"Changed {counted(moved + removed, 'label')}: {moved} moved, {removed} removed."
    click.echo(printable(f"{done} The backup is {backup}." if backup else done))


@_script
@click.argument("doc_url")
@click.argument("csv_path")
@click.option("--model-id", default="prebuilt-layout", show_default=True, help="Or a custom model.")
@click.option("--batch-size", default=10, show_default=True, help="Pages in one request.")
@click.option(
    "-e", "--end-page", type=click.IntRange(min=1), metavar="N", help="The first N pages."
)
@click.option("--build-dir", help="Where replies are kept.  [default: the project's build]")
@click.option("--trim-selection-marks", is_flag=True, help="Drop :selected: and :unselected:.")
def extract_tables_from_doc(doc_url: str, **options: Any) -> None:
    """Send a PDF, given by URL or path, to Azure and write its tables to CSV_PATH_*.csv.

    Needs FORM_RECOGNIZER_ENDPOINT and FORM_RECOGNIZER_KEY in .env. No page is sent twice.

    \b
    Example:
      scripts/extract_tables_from_doc.py booking-log.pdf tables/bookings --model-id labeled_11
    """
    result = azure.extract(doc_url, **options)
    for table, path in zip(result.tables, result.files, strict=True):
        click.echo(printable(f"{path}: {table}"))
    if not result.tables:
        raise DqError("No table was found.", file=result.source)
