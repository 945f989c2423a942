"""A history check: its table, its options, and its report."""

import os
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from dqmill.check.assets import Asset, watched_files
from dqmill.check.documents import choose_from
from dqmill.check.engines import Remote, connect, is_remote
from dqmill.check.history.judging import Judge
from dqmill.check.history.measurable import Files, Measurable
from dqmill.check.history.measuring import Measurer
from dqmill.check.history.options import Options
from dqmill.check.history.sequences import among_batches, among_builds, batch_range, in_order
from dqmill.check.history.timeline import Timeline
from dqmill.check.results import HISTORY, Report, TableResult
from dqmill.check.sources import Source
from dqmill.check.store import Store
from dqmill.errors import DqError, short_path
from dqmill.project import Project, consult

OPTIONS = [option.name for option in fields(Options)]


class History:
    """`source` is a file, a glob, a folder, an `Asset`, a frame, or the URL of a table."""

    def __init__(self, source: object, **options: Any) -> None:
        options = {name: value for name, value in options.items() if value is not None}
        for name in options.keys() - set(OPTIONS):
            raise DqError(f'There is no option "{name}".', advice=choose_from(name, OPTIONS))
        self.source, self.options = source, Options(**options)
        self.rules = f"{HISTORY} {self.options.name or ''}".strip()
        # After a run: whether the verdict holds for as long as the files stay as they are.
        self.lasting = False

    def run(self, store: Store | None = None) -> Report:
        """Measure and judge, and record nothing. `store` holds the earlier builds."""
        if not is_remote(self.source):
            return self._judge(Files(self.name, self._files()), store)
        if self.options.decimal == ",":
            raise DqError("A decimal comma is read in files only.", advice="Cast it in a view.")
        with connect(self.source) as table:
            return self._judge(table, store)

    @property
    def name(self) -> str:
        given = self.source
        if is_remote(given):
            return Remote.of(given).name
        if isinstance(given, str | os.PathLike):
            return short_path(given)
        return given.name if isinstance(given, Asset) else "frame"

    def _judge(self, table: Measurable, store: Store | None) -> Report:
        options, undated, dated, builds = self.options, [], False, None
        measurer = Measurer(table, options)
        if options.against == "periods":
            timeline = Timeline(measurer, options)
            cases, undated = timeline.comparisons(), timeline.undated(self.name)
            dated = timeline.dated
        elif options.against == "builds":
            builds = self._builds_name()
            stored = (store or Store()).last_measured(builds, self.rules)
            cases = [among_builds(measurer, stored, options)]
        elif isinstance(table, Files):
            cases = [among_batches(measurer, _labels(table.sources))]
        else:
            raise DqError("Batches are files.", advice="Compare this table's periods or builds.")
        self.lasting = isinstance(table, Files) and not dated
        noun = {"batches": "batch", "builds": "build"}.get(options.against, options.period)
        judge, report = Judge(self.name, noun, options.formula, options.ignore_zero), Report([])
        for case in cases:
            results = judge.results(measurer.metrics, case, series=case is cases[-1])
            judged = TableResult(self.name, None, case.current.rows, [], results, rules=self.rules)
            judged.allow_empty, judged.asset = options.allow_empty, builds
            report.tables.append(judged)
        report.tables[-1].results += undated
        report.tables[-1].notes = table.notes() if isinstance(table, Files) else []
        return report

    def _builds_name(self) -> str:
        """The same from any working folder, and after the project has moved."""
        given = self.source
        if isinstance(given, str | os.PathLike) and not is_remote(given):
            return f"builds of {os.path.relpath(given, Project.find().root)}"
        if self.name.endswith("frame") and not self.options.name:
            raise DqError("The builds of a frame need a name.", advice='Give name="person".')
        return f"builds of {self.name}"

    def _files(self) -> list[Source]:
        given, reader = self.source, {"trim": True, **self.options.reader}
        if isinstance(given, str | os.PathLike):
            if not (paths := watched_files(Path(given))):
                raise DqError(
                    "No file matches this name.", file=given, advice="Check the spelling."
                )
            order = self.options.date_order if self.options.against == "batches" else "DMY"
            sources = [Source.of(path, reader) for path in in_order(paths, order)]
        elif isinstance(given, Asset):
            sources = [Source(batch.name, str(batch.path), reader) for batch in given.batches()]
            if not sources:
                raise DqError(f'The asset "{given.name}" has no batches.')
        else:
            sources = [Source.of(given)]
        if self.options.against == "batches":
            sources = sources[batch_range(_labels(sources), self.options)]
        for path in filter(None, (source.path for source in sources)):
            consult(Path(path))
        return sources


def check_history(source: object, **options: Any) -> Report:
    """Run a history check and record it."""
    store = Store()
    report = History(source, **options).run(store)
    store.record_if_writable(report, "python")
    return report


def _labels(sources: Sequence[Source]) -> list[str]:
    """Their names, without the folder that they share."""
    names = [os.path.abspath(source.name) for source in sources]
    folder = os.path.commonpath([os.path.dirname(name) for name in names])
    return [os.path.relpath(name, folder) for name in names]
