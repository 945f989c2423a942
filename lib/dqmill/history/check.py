"""A history check: its table, its options, its report, and its file in `checks/`."""

import os
import re
from dataclasses import fields
from pathlib import Path
from typing import Any

from dqmill.core import DqError, Node, short_path
from dqmill.databases import Remote, is_remote
from dqmill.history.batches import Batches, in_order, order_of
from dqmill.history.builds import among_builds
from dqmill.history.comparison import Judge
from dqmill.history.measurable import Files, Measurable
from dqmill.history.measuring import Measurer
from dqmill.history.options import LISTS, Options
from dqmill.history.released import MARK_LENGTH
from dqmill.history.timeline import Timeline
from dqmill.project import Project, consult
from dqmill.rules import (
    HISTORY_PREFIX,
    BatchFolder,
    Report,
    Result,
    Source,
    TableResult,
    load_rules,
    watched_files,
)
from dqmill.store import Store
from dqmill.warehouses import connect

OPTIONS = [option.name for option in fields(Options)]
_COUNT = re.compile(r"(?i)num_(records|zero|unique)|percent_null|top_freq|count(_if)?\([^()]*\)")


class History:
    """`source` is a file, a glob, a folder, an `Asset`, a frame, or the URL of a table."""

    def __init__(self, source: object, **options: Any) -> None:
        self.source, self.options = source, Options.of(options)
        self.rules = f"{HISTORY_PREFIX} {self.options.name or ''}".strip()
        # After a run: whether the verdict holds for as long as the files stay as they are.
        self.lasting = False

    def run(self, store: Store | None = None) -> Report:
        """Measure and judge, and record nothing. `store` holds what earlier runs found."""
        if self.options.against == "batches":
            return self._judge_batches(store)
        if not is_remote(self.source):
            return self._judge(Files(self.name, self._files()), store)
        if self.options.decimal == ",":
            raise DqError("A decimal comma is read in files only.", advice="Cast it in a view.")
        with connect(self.source) as table:
            table.expose(self.options.date_column or "")
            return self._judge(table, store)

    @property
    def name(self) -> str:
        given = self.source
        if is_remote(given):
            return Remote.of(given).name
        if isinstance(given, str | os.PathLike):
            return short_path(given)
        return given.name if isinstance(given, BatchFolder) else "frame"

    def _judge(self, table: Measurable, store: Store | None) -> Report:
        options, undated, dated, builds = self.options, [], False, None
        measurer = Measurer(table, options)
        if options.against == "periods":
            timeline = Timeline(measurer, options)
            cases, undated = timeline.comparisons(), timeline.undated(self.name)
            dated, groupings = timeline.dated, timeline.groupings()
        else:
            builds = self._stored_as()
            stored = (store or Store()).last_measured(builds, self.rules)
            cases, groupings = [among_builds(measurer, stored, options)], []
        self.lasting = isinstance(table, Files) and not dated
        judge, report = self._judge_of("build" if builds else options.period), Report([])
        for case in cases:
            results = judge.results(measurer.metrics, groupings, case, series=case is cases[-1])
            judged = TableResult(self.name, None, case.current.rows, [], results, rules=self.rules)
            judged.allow_empty, judged.asset = options.allow_empty, builds
            report.tables.append(judged)
        report.tables[-1].results += undated
        report.tables[-1].notes = table.notes() if isinstance(table, Files) else []
        return report

    def _judge_batches(self, store: Store | None) -> Report:
        if not isinstance(self.source, str | os.PathLike | BatchFolder) or is_remote(self.source):
            raise DqError("Batches are files.", advice="Compare this table's periods or builds.")
        stored = (store or Store()).last_measured(self._stored_as(), self.rules)
        batches = Batches(self.name, self._files(), self.options, stored)
        judged = batches.judged(self._judge_of("batch"))
        judged.rules, judged.allow_empty = self.rules, self.options.allow_empty
        judged.asset = self._stored_as() if batches.is_gate else None
        judged.notes += batches.table.notes()
        self.lasting = True
        return Report([judged])

    def _judge_of(self, noun: str) -> Judge:
        options = self.options
        named = [*options.numeric, *options.categorical]
        return Judge(self.name, noun, options.formula, options.ignore_zero, named)

    def _stored_as(self) -> str:
        """The same from any working folder, and after the project has moved."""
        given, against = self.source, self.options.against
        if isinstance(given, str | os.PathLike) and not is_remote(given):
            return f"{against} of {os.path.relpath(given, Project.find().root)}"
        if against == "builds" and self.name.endswith("frame") and not self.options.name:
            raise DqError("The builds of a frame need a name.", advice='Give name="person".')
        return f"{against} of {self.name}"

    def _files(self) -> list[Source]:
        given, reader = self.source, {"trim": True, **self.options.reader}
        order = self.options.date_order
        if isinstance(given, BatchFolder):
            names = {str(batch.path): batch.name for batch in given.batches()}
            order = order or order_of(given.pattern.groupindex)
        elif not isinstance(given, str | os.PathLike):
            source = Source.of(given)
            if source.path:
                consult(Path(source.path))
            return [source]
        elif not (names := {path: short_path(path) for path in watched_files(Path(given))}):
            raise DqError("No file matches this name.", file=given, advice="Check the spelling.")
        paths = in_order(names, order if self.options.against == "batches" else "DMY")
        return [Source(names[path], str(consult(Path(path))), reader) for path in paths]


def check_history(source: object, **options: Any) -> Report:
    """Run a history check and record it."""
    store = Store()
    report = History(source, **options).run(store)
    store.record_if_writable(report, "python")
    return report


def counts_of_build(project: Project, file: Path, md5: str) -> list[tuple[str, str | None, Any]]:
    """What the last checks counted in this version of a file. A minimum or a mean can give a
    cell away, so only counts are fit for git."""
    store = Store(project=project)
    runs = store.runs(limit=1)
    counts = {
        (result.rule, result.column): result.details["value"]
        for table in (store.report(runs[0]["id"]).tables if runs else ())
        if table.asset == f"builds of {os.path.relpath(file, project.root)}"
        for result in table.results
        if result.details
        and result.details.get("period", "").endswith(md5[:MARK_LENGTH])
        and _COUNT.fullmatch(result.rule)
    }
    return [(*key, value) for key, value in counts.items()]


def load_history(file: str, project: Project) -> History:
    """From NAME.history.json or NAME.history.yml."""
    node = load_rules(file)
    # YAML reads a bare `on` as true.
    node = Node({"on" if k is True else k: v for k, v in node.of(dict).items()}, node.file)
    node.only(["table", "asset", *OPTIONS])
    options = {key: _value(key, node[key]) for key in OPTIONS if node[key]}
    source: object
    if node["asset"]:
        source = BatchFolder.load(node["asset"].of(str), project)
    else:
        table = node["table"].of(str)
        source = table if is_remote(table) else project.data_dir / table
    with node.blamed():
        return History(source, **{"name": Path(file).name.partition(".")[0], **options})


def run_saved(history: History, store: Store) -> Report:
    """A table that cannot be measured is an error of this check, and does not stop the others."""
    try:
        return history.run(store)
    except DqError as error:
        name = history.name
        advice = error.advice or "Correct the table, or the check."
        result = Result(name, "io-error", None, "error", 0, "the table must be measured", advice, 1)
        result.found = f"{short_path(error.file)}: {error.problem}" if error.file else error.problem
        return Report([TableResult(name, error.file, 0, [], [result], rules=history.rules)])


def _value(key: str, node: Node) -> Any:
    if key in LISTS:
        return node.names()
    if key == "thresholds":
        return {str(metric): node[metric].of(float) for metric in node.of(dict)}
    return node.value
