"""A history check: its table, its options, and its report."""

import os
import re
from dataclasses import fields
from pathlib import Path
from typing import Any

from dqmill.check.documents import choose_from
from dqmill.check.history.judging import Judge
from dqmill.check.history.measurable import Files, Measurable
from dqmill.check.history.measuring import Measurer
from dqmill.check.history.options import Options
from dqmill.check.history.sequences import among_batches, among_builds, batch_range
from dqmill.check.history.timeline import Timeline
from dqmill.check.results import HISTORY, Report, TableResult
from dqmill.check.sources import Source
from dqmill.check.store import Store
from dqmill.errors import DqError, short_path
from dqmill.project import consult

OPTIONS = [option.name for option in fields(Options)]


class History:
    """`source` is a file, a glob, a folder, an `Asset`, a frame, or the URL of a table."""

    def __init__(self, source: object, **options: Any) -> None:
        for name in options.keys() - set(OPTIONS):
            raise DqError(f'There is no option "{name}".', advice=choose_from(name, OPTIONS))
        self.source, self.options = source, Options(**options)
        self.rules = f"{HISTORY} {self.options.name or ''}".strip()
        # After a run: whether the verdict holds for as long as the files stay as they are.
        self.lasting = False

    def run(self, store: Store | None = None) -> Report:
        """Measure and judge, and record nothing. `store` holds the earlier builds."""
        options, table = self.options, self._open()
        measurer, undated, dated = Measurer(table, options), [], False
        noun = {"batches": "batch", "builds": "build"}.get(options.against, options.period)
        if options.against == "periods":
            timeline = Timeline(measurer, options)
            cases, undated = timeline.comparisons(), timeline.undated(table.name)
            dated = timeline.dated
        elif options.against == "builds":
            stored = (store or Store()).last_measured(table.name, self.rules)
            cases = [among_builds(measurer, stored, options)]
        elif isinstance(table, Files):
            cases = [among_batches(measurer, [source.name for source in table.sources])]
        else:
            raise DqError("Batches are files.", advice="Compare this table's periods or builds.")
        self.lasting = isinstance(table, Files) and not dated
        judge, report = Judge(table.name, noun, options.formula, options.ignore_zero), Report([])
        file = table.sources[-1].path if isinstance(table, Files) else None
        for case in cases:
            results = judge.results(measurer.metrics, case, series=case is cases[-1])
            judged = TableResult(table.name, file, case.current.rows, [], results, rules=self.rules)
            judged.allow_empty = options.allow_empty
            report.tables.append(judged)
        report.tables[-1].results += undated
        return report

    def _open(self) -> Measurable:
        given, reader = self.source, {"trim": True, **self.options.reader}
        if isinstance(given, Measurable):
            return given
        if isinstance(given, str) and "://" in given:
            from dqmill.check.warehouse import measurable

            return measurable(given)
        if isinstance(given, str | os.PathLike):
            name, paths = short_path(given), sorted(_files(Path(given)), key=_in_order)
            sources = [Source.of(path, reader) for path in paths]
        elif type(given).__name__ == "Asset":
            asset: Any = given
            name, sources = (
                asset.name,
                [Source(b.name, str(b.path), reader) for b in asset.batches()],
            )
        else:
            sources = [Source.of(given)]
            name = sources[0].name
        if self.options.against == "batches":
            sources = sources[batch_range([source.name for source in sources], self.options)]
        for source in sources:
            if source.path:
                consult(Path(source.path))
        return Files(name, sources)


def check_history(source: object, **options: Any) -> Report:
    """Run a history check and record it."""
    store = Store()
    report = History(source, **options).run(store)
    store.record(report)
    return report


def _files(path: Path) -> list[str]:
    if path.is_file():
        return [str(path)]
    from dqmill.check.assets import watched_files

    if not (found := watched_files(path)):
        raise DqError("No file matches this name.", file=path, advice="Check its spelling.")
    return found


def _in_order(path: str) -> str:
    """Batch 9 comes before batch 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path)
