import json
from typing import Any

import click
from dqmill.cli.reader_options import file_options, take_file_options


def _thresholds(context: click.Context, _: object, pairs: tuple[str, ...]) -> dict[str, float]:
    try:
        split = (pair.rpartition("=") for pair in pairs)
        return {metric.strip(): float(limit) for metric, _, limit in split}
    except ValueError:
        raise click.BadParameter("Write it like 'count(*)=1.5'.") from None


@click.command()
@click.argument("source")
@click.option("--date-column", metavar="COLUMN", help="The column that gives each row's period.")
@click.option("--date-order", metavar="ORDER", help="DMY or MDY, for dates such as 01/02/2019.")
@click.option("--decimal", metavar="MARK", help="A point or a comma, for numbers such as 1,234.")
@click.option("--period", default="day", help="hour, day (the default), week, month or year.")
@click.option("--on", metavar="DAY", help="The period to judge, or latest. Default: the last over.")
@click.option("--through", metavar="DAY", help="Judge every period from --on to this one.")
@click.option("--start", metavar="DAY", help="The first day, or batch, of the history.")
@click.option("--end", metavar="DAY", help="Its last day, which counts whole.")
@click.option("--window", type=int, metavar="N", help="The length of the history, in periods.")
@click.option("--days-back", type=int, metavar="N", help="Compare with one period instead.")
@click.option("--against", default="periods", help="periods (the default), batches or builds.")
@click.option("--accept", metavar="BATCH", multiple=True, help="It is right, though it fails.")
@click.option(
    "--threshold",
    "thresholds",
    metavar="[SQL=]RATIO",
    multiple=True,
    callback=_thresholds,
    help="A metric and the ratio at which it fails. A bare ratio serves all other metrics.",
)
@click.option("--metric", "metrics", metavar="SQL", multiple=True, help="Judged by its band.")
@click.option("--numeric", metavar="COLUMN", multiple=True, help="Profile it as numbers.")
@click.option("--categorical", metavar="COLUMN", multiple=True, help="Profile it as categories.")
@click.option("--profile", is_flag=True, help="Profile every column. The default with no metric.")
@click.option("--formula", default="max_over_min", help="max_over_min or relative_diff.")
@click.option("--ignore-zero", is_flag=True, help="Pass a ratio that has 0 on either side.")
@click.option("--allow-empty", is_flag=True, help="Exit 0 where the history is too short.")
@click.option("--name", help="Tells this check from others on the table, in the store.")
@click.option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
@click.option("--store", metavar="URL", help="Record the run in this file or PostgreSQL database.")
@file_options
def command(source: str, as_json: bool, store: str | None, **options: Any) -> None:
    """Compare a period, batch or build with those before it.

    SOURCE is a file, a folder, a quoted glob, or the URL of a table. A metric with no threshold
    is judged by a band that is learned from the history.

    \b
    dq history trips.csv --date-column pickup --on 2020-03-20
    dq history trips.csv --date-column pickup --on 2019-06-30 \\
        --start 2019-01-01 --end 2019-06-29 --threshold 'count(*)=1.5'
    dq history 'trips/*.csv' --against batches --numeric fare
    """
    from dqmill.check import quickly

    with quickly():
        from dqmill.history import History
        from dqmill.store import Store

        reader = take_file_options(options)
        threshold = options["thresholds"].pop("", None)
        results = Store(store)
        report = History(source, threshold=threshold, reader=reader, **options).run(results)
        try:
            results.record_if_writable(report, "dq history")
        finally:
            passed = len(report.tables) == 1
            click.echo(json.dumps(report.to_json()) if as_json else report.text(passed=passed))
    click.get_current_context().exit(report.exit_code)
