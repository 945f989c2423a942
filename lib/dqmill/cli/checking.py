"""The commands that check tables, and that show and schedule checks."""

import json
import sys
from pathlib import Path
from typing import Any

import click
from dqmill.cli.reader_options import file_options, take_file_options


@click.command("check")
@click.argument("files", nargs=-1)
@click.option("--schema", "schemas", metavar="JSON", multiple=True, help="A Table Schema.")
@click.option("--suite", "suites", metavar="JSON", multiple=True, help="An expectation suite.")
@click.option("--dir", "folder", metavar="DIR", help="A project, or a folder with datavalid.yml.")
@click.option("--asset", metavar="NAME", help="Check the batches of an asset in checks/.")
@click.option("--batch", "batches", metavar="GROUP=VALUES", multiple=True, help="Only these.")
@click.option("--order-fields", is_flag=True, help="Let a schema's columns come in any order.")
@click.option("--allow-empty", is_flag=True, help="Let a table with no rows pass.")
@click.option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
@click.option("--junit", metavar="FILE", help="Also write the results as JUnit XML.")
@click.option("--save-failing", metavar="FILE", help="Write every failing row as CSV.")
@click.option("--force", is_flag=True, help="Write over a file that no check wrote.")
@click.option("--limit", type=click.IntRange(0, 20), default=5, help="Rows shown for each rule.")
@click.option("--doc", metavar="FILE", help="Write datavalid.yml as Markdown, and check nothing.")
@click.option("--store", metavar="URL", help="Record the run in this file or PostgreSQL database.")
@file_options
def check_command(
    as_json: bool, limit: int, doc: str | None, store: str | None, **given: Any
) -> None:
    """Check tables against a schema, a suite or the project's rules.

    With no file, runs every check in data/datavalid.yml and checks/. A file with no rules has its
    structure checked, and a datapackage.json has all its tables checked.
    Exits 0 if the data passed, 1 if it failed, and 2 if it could not be checked.

    \b
    dq check
    dq check spend/*.csv --schema schema.json --save-failing bad.csv
    dq check --asset trips --batch year=2019 --json
    """
    from dqmill.core import tuned_for_one_run

    with tuned_for_one_run():
        from dqmill.check import Request

        request = Request(reader_options=take_file_options(given), **given)
        if doc:
            request.write_documentation(doc)
            return
        report = request.run()
        try:
            request.keep(report, store)
        finally:
            click.echo(json.dumps(report.to_json()) if as_json else report.text(limit))
    click.get_current_context().exit(report.exit_code)


@click.command("suggest-checks")
@click.argument("files", nargs=-1)
@click.option("--asset", metavar="NAME", help="Learn from the batches of an asset in checks/.")
@click.option("--batch", "batches", metavar="GROUP=VALUES", multiple=True, help="Only these.")
@click.option("-o", "--output", metavar="JSON", help="Write the suite to this file.")
@click.option("--force", is_flag=True, help="Write over the output file.")
@file_options
def suggest_checks_command(output: str | None, **given: Any) -> None:
    """Draft an expectation suite from batches known to be good.

    \b
    dq suggest-checks good/*.csv -o checks/spend.json
    dq suggest-checks --asset trips --batch year=2018
    """
    from dqmill.check import Request

    name = Path(output).stem if output else given["asset"] or "suggested"
    suite = Request(reader_options=take_file_options(given), **given).draft(name, output)
    if not output:
        click.echo(json.dumps(suite, indent=2))


def _thresholds(context: click.Context, _: object, pairs: tuple[str, ...]) -> dict[str, float]:
    try:
        split = (pair.rpartition("=") for pair in pairs)
        limits = [(metric.strip(), float(limit)) for metric, _, limit in split]
    except ValueError:
        raise click.BadParameter("Write it like 'count(*)=1.5'.") from None
    from dqmill.core import once_each

    return once_each(limits)


@click.command("history")
@click.argument("source")
@click.option("--date-column", metavar="COLUMN", help="The column that gives each row's period.")
@click.option("--date-order", metavar="ORDER", help="DMY, MDY or YMD, for dates like 01/02/2019.")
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
@click.option("--group-by", metavar="COLUMN", multiple=True, help="Watch each of its segments.")
@click.option("--ignore", metavar="COLUMN", multiple=True, help="Leave it out of the profile.")
@click.option("--formula", default="max_over_min", help="max_over_min or relative_diff.")
@click.option("--ignore-zero", is_flag=True, help="Pass a ratio that has 0 on either side.")
@click.option("--allow-empty", is_flag=True, help="Exit 0 where the history is too short.")
@click.option("--name", help="Tells this check from others on the table, in the store.")
@click.option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
@click.option("--store", metavar="URL", help="Record the run in this file or PostgreSQL database.")
@file_options
def history_command(source: str, as_json: bool, store: str | None, **options: Any) -> None:
    """Compare a period, batch or build with those before it.

    SOURCE is a file, a folder, a quoted glob, or the URL of a table. A metric with no threshold
    is judged by a band that is learned from the history.

    \b
    dq history trips.csv --date-column pickup --on 2020-03-20
    dq history trips.csv --date-column pickup --on 2019-06-30 \\
        --start 2019-01-01 --end 2019-06-29 --threshold 'count(*)=1.5'
    dq history 'trips/*.csv' --against batches --numeric fare
    """
    from dqmill.core import tuned_for_one_run

    with tuned_for_one_run():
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


@click.command("rules")
@click.argument("checks", nargs=-1)
@click.option("--exclude", "-e", metavar="NAME", multiple=True, help="Leave out a check or suite.")
@click.option("--parallel", "-p", is_flag=True, help="Run checks side by side.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, 10**7, min_open=True),
    metavar="SECONDS",
    help="The time that a rule may take. Default: 600.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
@click.option("--store", metavar="URL", help="Record the run in this file or PostgreSQL database.")
def rules_command(
    checks: tuple[str, ...],
    exclude: tuple[str, ...],
    parallel: bool,
    timeout: float | None,
    as_json: bool,
    store: str | None,
) -> None:
    """Run the Python rules in checks/.

    CHECKS are the names of DataCheck classes or of suites. With none, all run.
    Exits 1 if an assertion failed, and 2 if a rule crashed or ran out of time.

    \b
    dq rules
    dq rules PayrollCheck --timeout 30
    """
    from dqmill.check import run_rules
    from dqmill.store import Store

    results = Store(store)
    report = run_rules(checks, exclude, parallel, timeout)
    try:
        results.record_if_writable(report, "dq rules")
    finally:
        click.echo(json.dumps(report.to_json()) if as_json else report.text())
    click.get_current_context().exit(report.exit_code)


@click.command("silence")
@click.argument("target")
@click.argument("rule", required=False)
@click.option("--column", help="Only the results of this column.")
@click.option("--until", "-u", metavar="TIME", help="An ISO date or time, by default in UTC.")
@click.option("--for", "--delta", "-d", "length", metavar="SPAN", help="30m, 12h, 3d or 2w.")
@click.option("--reason", help="Shown by dq runs.")
@click.option("--lift", is_flag=True, help="End the silence now.")
@click.option("--store", metavar="URL", help="A results store other than the project's.")
def silence_command(
    target: str,
    rule: str | None,
    column: str | None,
    until: str | None,
    length: str | None,
    reason: str | None,
    lift: bool,
    store: str | None,
) -> None:
    """Keep a check from failing the run, until a time.

    TARGET is a Python check or suite, a history check, an asset, a table or a file of rules.
    A silenced rule still runs and is recorded.

    \b
    dq silence PayrollCheck rule_totals --for 3d --reason "Asked the city"
    dq silence fuse/person.csv --column badge --until 2030-01-31
    dq silence PayrollCheck --lift
    """
    from dqmill.store import Store, runs

    what = target, rule, column
    if lift:
        click.echo(runs.lift(Store(store), what))
    else:
        click.echo(runs.silence(Store(store), what, until, length, reason))


_STATUSES = ["pass", "fail", "warn", "error", "silenced", "empty"]


@click.command("runs")
@click.argument("run", type=click.IntRange(1, 2**62), required=False)
@click.option("--since", metavar="WHEN", help="An ISO date or time, or a span such as 7d.")
@click.option("--source", metavar="NAME", help="List the executions of this check or table.")
@click.option("--rule", metavar="NAME", help="List the executions of this rule.")
@click.option("--status", type=click.Choice(_STATUSES), help="List those with this status.")
@click.option("--limit", type=click.IntRange(1, 10**9), default=20, help="Rows shown. Default: 20.")
@click.option(
    "--prune", metavar="WHEN", help="Drop the runs before this date or span, such as 90d."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--store", metavar="URL", help="A results store other than the project's.")
def runs_command(
    run: int | None,
    since: str | None,
    limit: int,
    prune: str | None,
    as_json: bool,
    store: str | None,
    **wanted: str | None,
) -> None:
    """List past runs, counts by status and active silences.

    With the number of a RUN, show its results, with its rules' output and tracebacks.

    \b
    dq runs --since 7d
    dq runs --rule rule_totals --status fail
    dq runs 42
    """
    from dqmill.store import Store, runs

    results = Store(store)
    if prune:
        if run or since or as_json or any(wanted.values()):
            raise click.UsageError("--prune goes with no option but --store.")
        click.echo(runs.prune(results, prune))
        return
    if run:
        click.echo(
            json.dumps(results.report(run).to_json()) if as_json else runs.run_text(results, run)
        )
        return
    found = runs.overview(results, since, limit, **wanted)
    click.echo(json.dumps(found) if as_json else runs.overview_text(found))


@click.command("schedule")
@click.argument("names", nargs=-1)
@click.option("--cron", metavar="LINE", help="Use this line in place of the suites' own.")
@click.option("--list", "only_list", is_flag=True, help="Show when each is due, and run nothing.")
def schedule_command(names: tuple[str, ...], cron: str | None, only_list: bool) -> None:
    """Run suites on their cron lines, until interrupted.

    NAMES are suites or checks in checks/. With none, every suite is scheduled.

    \b
    dq schedule
    dq schedule PayrollCheck --cron '0 8 * * 1-5'
    """
    from dqmill.check import Schedule

    schedule = Schedule([sys.executable, "-m", "dqmill", "rules"], names, cron)
    click.echo(schedule.text())
    if not only_list:
        schedule.serve()
