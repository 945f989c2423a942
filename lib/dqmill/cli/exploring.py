"""The commands that look into a project's data."""

import json
import sys
from itertools import chain
from typing import TYPE_CHECKING

import click
from dqmill.core import DqError, write_whole
from dqmill.notes import counted, printable, say
from dqmill.project import Project

if TYPE_CHECKING:
    from dqmill.query import Answer

_ROWS_ON_A_TERMINAL = 200


@click.command("serve")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="0 takes any free one.  [default: 8642, or any if that is taken]",
)
@click.option("--no-open", is_flag=True, help="Print the address, and start no browser.")
def serve_command(port: int | None, no_open: bool) -> None:
    """Open the workbench in a browser.

    There you add files, settle what is in doubt, and look into any table or person. It listens on
    this machine only, and needs the token in the address that it prints. Ctrl-C stops it.

    \b
    Example:
      dq serve --port 0 --no-open
    """
    import threading
    import webbrowser

    from dqmill.serve import Server

    server = Server(Project.find(), port)
    click.echo(server.address)
    say("The workbench is at this address. Ctrl-C stops it.")
    if not no_open:
        address = server.address_for_browser
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    server.run()


@click.command("query")
@click.argument("sql")
@click.option("--release", metavar="REVISION", help="The tables released as of it, such as HEAD.")
def query_command(sql: str, release: str | None) -> None:
    """Run SQL on the tables of the project or of a release.

    Fused tables go by their names, and others as in clean.roster or raw."city/roster.xlsx".
    A column of plain numbers is read as numbers. Prints a table on a terminal, and CSV when piped.
    SQL is one SELECT in DuckDB's dialect, or - for standard input.

    \b
    Examples:
      dq query "SELECT agency, count(*) FROM allegation GROUP BY ALL"
      dq query "FROM person" --release v1 > person.csv
    """
    from dqmill.query import Catalogue, run_query
    from dqmill.tables import csv_bytes, csv_line

    catalogue = Catalogue(Project.find(), release)
    with run_query(catalogue, sys.stdin.read() if sql == "-" else sql) as answer:
        for note in answer.notes:
            say(note)
        if sys.stdout.isatty():
            _print_table(answer)
            return
        # An error in the first rows leaves no header behind that could pass for an empty answer.
        first = [batch for _, batch in zip([0], answer.batches, strict=False)]
        sys.stdout.buffer.write(f"{csv_line(answer.columns)}\n".encode())
        for batch in chain(first, answer.batches):
            _, *rows = csv_bytes(answer.columns, batch)
            sys.stdout.buffer.writelines(rows)
        sys.stdout.buffer.flush()


def _print_table(answer: "Answer") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name, is_number in zip(answer.columns, answer.is_number, strict=True):
        side = "right" if is_number else "left"
        table.add_column(Text(printable(name)), justify=side, overflow="fold")  # type: ignore[arg-type]
    total = 0
    for batch in answer.batches:
        for row in batch[: max(_ROWS_ON_A_TERMINAL - total, 0)].to_pylist():
            table.add_row(*(Text(printable(cell or "")) for cell in row.values()))
        total += len(batch)
    Console().print(table)
    rest = f", of which {table.row_count} are shown. Pipe it to get all." * (
        total > table.row_count
    )
    say(counted(total, "row") + rest)


@click.command("trace")
@click.argument("words", nargs=-1, required=True, metavar="ID | NAME")
@click.option("--json", "as_json", is_flag=True, help="Print it as JSON.")
@click.option("-o", "--output", type=click.Path(dir_okay=False), help="Write one page of HTML.")
def trace_command(words: tuple[str, ...], as_json: bool, output: str | None) -> None:
    """Show every record behind a person, and why they are one.

    Given a name, it lists the entities that have it. It shows what the last build stored.

    \b
    Examples:
      dq trace alice testwood
      dq trace P000042 -o P000042.html
    """
    from dataclasses import asdict

    from dqmill.trace import candidates_text, find_entities, trace_entity, trace_page, trace_text

    if output and not output.lower().endswith((".html", ".htm")):
        raise click.UsageError("-o writes a page, so end its name with .html.")
    project, asked = Project.find(), " ".join(words).strip()
    spellings = dict.fromkeys([asked, asked[:1].upper() + asked[1:]])
    # Several words are likelier a name, which is found without a look at every table.
    found, count = find_entities(project, asked) if " " in asked else ([], 0)
    traces = (trace_entity(project, one) for one in ([] if found else spellings))
    trace = next(filter(None, traces), None)
    if not trace:
        if " " not in asked:
            found, count = find_entities(project, asked)
        if not found:
            advice = "Try a surname alone. Ids come from `resolve` or `assign_ids`, under `make`."
            raise DqError(f'No entity has the id or the name "{asked}".', advice=advice)
        listed = json.dumps({"matches": list(map(asdict, found)), "count": count}, indent=2)
        click.echo(listed if as_json else candidates_text(found, count))
        if output:
            raise DqError("A page is about one entity.", advice="Give one of these ids.")
        return
    if output:
        write_whole(output, trace_page(trace, project.root.name))
        say(f"Wrote {output}. It holds raw lines, which may be private.")
    if as_json or not output:
        click.echo(json.dumps(asdict(trace), indent=2) if as_json else trace_text(trace))
