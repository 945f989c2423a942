"""What `dq check` was asked to do, turned into a report."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dqmill.core import DqError, files_under, write_whole
from dqmill.databases import is_remote
from dqmill.notes import counted, say
from dqmill.project import Project
from dqmill.rules import (
    DICTIONARY,
    FAILING_ROWS,
    JUNIT,
    Report,
    RuleSet,
    Source,
    require_free,
    require_unchecked,
    start_reading,
)
from dqmill.store import Store


@dataclass
class Request:
    files: Sequence[str] = ()
    schemas: Sequence[str] = ()
    suites: Sequence[str] = ()
    folder: str | None = None
    asset: str | None = None
    batches: Sequence[str] = ()
    order_fields: bool = False
    allow_empty: bool = False
    junit: str | None = None
    save_failing: str | None = None
    force: bool = False
    reader_options: dict[str, Any] = field(default_factory=dict)

    def keep(self, report: Report, store: str | None) -> None:
        """Record the run, which applies the silences, and write the files that were asked for."""
        Store(store, Project.find(self.folder)).record_if_writable(report, "dq check")
        if self.save_failing:
            count = report.save_failing_rows(self.save_failing, force=self.force)
            say(f"Saved {counted(count, 'failing row')} to {self.save_failing}.")
        if self.junit:
            require_unchecked(self.junit, [table.file for table in report.tables])
            write_whole(self.junit, report.junit())

    def write_documentation(self, path: str) -> None:
        from dqmill.check.project_checks import find_checks

        if not (config := find_checks(self.folder).datavalid):
            raise DqError(
                "There is no datavalid.yml to describe.", advice="Give its folder: --dir."
            )
        require_unchecked(
            path, [str(config.folder / name) for name in [*config.files, "datavalid.yml"]]
        )
        require_free(path, DICTIONARY, force=self.force)
        write_whole(path, config.to_markdown())

    def __post_init__(self) -> None:
        if self.asset and self.files:
            raise DqError("Give files or --asset, not both.")
        if self.batches and not self.asset:
            raise DqError("--batch selects from an asset.", advice="Add --asset NAME.")
        self.files = [file for name in self.files for file in _files(name)]
        for path, kind in ((self.save_failing, FAILING_ROWS), (self.junit, JUNIT)):
            if path:
                require_unchecked(path, self.files)
                require_free(path, kind, force=self.force)
        for pipe in filter(_is_pipe, self.files if self.save_failing else ()):
            advice = "Save it as a file, and check that."
            raise DqError(
                "--save-failing reads a table twice, which a pipe forbids.",
                file=pipe,
                advice=advice,
            )
        if self.junit and self.junit == self.save_failing:
            raise DqError("--junit and --save-failing need a file each.")

    def draft(self, name: str, output: str | None) -> dict[str, Any]:
        """A suite for batches like these."""
        from dqmill.check.api import suggest_suite
        from dqmill.check.assets import Asset

        if output:
            require_unchecked(output, self.files)
            require_free(output, None, force=self.force)
        batches = (
            Asset.load(self.asset).batches(**batch_request(self.batches)) if self.asset else []
        )
        paths = [*self.files, *(batch.path for batch in batches)]
        suite = suggest_suite(paths, name, **self.reader_options)
        if output:
            count = counted(len(suite.expectations), "expectation")
            say(f"Wrote {count} to {suite.save(output)}. Read them before relying on them.")
        return suite.to_json()

    def run(self) -> Report:
        if self.asset:
            return self._run_asset(self.asset)
        if not self.files:
            return self._run_project()
        if named := [file for file in self.files if os.path.basename(file) == "datavalid.yml"]:
            advice = f"To run it: dq check --dir {os.path.dirname(named[0]) or '.'}"
            raise DqError("This file holds rules, not a table.", file=named[0], advice=advice)
        if self.folder and not (self.schemas or self.suites):
            return self._run_project(only=self.files)
        sources = [Source.of(file, self.reader_options) for file in self.files]
        # Loading the engine takes as long as reading half a million rows, so both start at once.
        start_reading(sources)
        from dqmill.check.engines import run_jobs
        from dqmill.check.jobs import jobs_for

        jobs = jobs_for(sources, self._rule_sets(), self.order_fields)
        return run_jobs(jobs, allow_empty=self.allow_empty)

    def _rule_sets(self) -> list[RuleSet]:
        from dqmill.check.jobs import as_suite
        from dqmill.rules import Schema

        schemas = [Schema.load(path, order_fields=self.order_fields) for path in self.schemas]
        return [rules for rules in (*schemas, *map(as_suite, self.suites)) if rules]

    def _run_asset(self, name: str) -> Report:
        from dqmill.check.assets import Asset
        from dqmill.check.engines import run_jobs

        asset = Asset.load(name, Project.find(self.folder))
        jobs = asset.jobs(self._rule_sets(), batch_request(self.batches), self.reader_options)
        report = run_jobs(jobs, allow_empty=self.allow_empty)
        report.notes += asset.notes()
        return report

    def _run_project(self, only: Sequence[str] = ()) -> Report:
        from dqmill.check.project_checks import find_checks

        if self.schemas or self.suites or self.reader_options or self.order_fields:
            raise DqError("These options need a file to check.", advice="Name one, or --asset.")
        checks = find_checks(self.folder)
        _say_if_stale(checks.project)
        if only:
            checks.history_files, checks.has_python = [], False
            wanted = set(map(os.path.realpath, only))
            paths = [os.path.realpath(job.source.path or "") for job in checks.jobs]
            for file in sorted(wanted - set(paths)):
                raise DqError("No check of the project names this file.", file=file)
            checks.jobs = [j for j, path in zip(checks.jobs, paths, strict=True) if path in wanted]
        return checks.run_all(allow_empty=self.allow_empty)


def _say_if_stale(project: Project) -> None:
    from dqmill.build import BuildPlan

    # What keeps a project from building is for `make` to report.
    with suppress(DqError, OSError):
        if stale := BuildPlan(project).stale():
            say(
                f"The build is stale: {counted(len(stale), 'script')} may have to run, so built "
                "tables are checked as they were left. Run `make`; `dq why` says what changed."
            )


def _is_pipe(name: str) -> bool:
    return not is_remote(name) and Path(name).is_fifo()


def _files(name: str) -> list[str]:
    return [name] if is_remote(name) else files_under(name) or [name]


def batch_request(pairs: Sequence[str]) -> dict[str, Any]:
    """From `year=2019` and `month=01,02`."""
    wanted: dict[str, list[str]] = {}
    for pair in pairs:
        group, is_pair, values = pair.partition("=")
        if not is_pair:
            raise DqError(f'"{pair}" does not select batches.', advice="Write it like year=2019.")
        wanted.setdefault(group, []).extend(values.split(","))
    return wanted
