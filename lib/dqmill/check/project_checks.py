"""Every check of a project: `datavalid.yml`, the keys of its package, and what `checks/` names."""

import hashlib
import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from dqmill.build import Disk, Packages
from dqmill.check.assets import Asset
from dqmill.check.engines import run_jobs
from dqmill.check.jobs import as_suite
from dqmill.core import YAML_ENDINGS, DqError, Node, file_sum, short_path
from dqmill.databases import is_remote
from dqmill.notes import counted
from dqmill.project import SCHEMA_FILE, Project, consult
from dqmill.rules import (
    CHECKS_FOLDER,
    FAILING_ROWS,
    Datavalid,
    Job,
    Report,
    RuleSet,
    Schema,
    Source,
    TableResult,
    has_foreign_keys,
    is_earlier,
    load_rules,
    package_jobs,
    refuse_misspelt,
    watched_files,
)
from dqmill.store import Store

HISTORY_ENDINGS = (".history.json", ".history.yml", ".history.yaml")


@dataclass
class ProjectChecks:
    project: Project
    jobs: list[Job] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    datavalid: Datavalid | None = None
    history_files: list[str] = field(default_factory=list)
    has_python: bool = False
    # False once a run's verdict depends on more than the files: the day, a warehouse, or code.
    lasting: bool = True

    def add_datavalid(self, config: Datavalid) -> None:
        self.datavalid = config
        self.notes += self.datavalid.notes
        for name, schema in self.datavalid.files.items():
            self._add_tables(config.folder, name, schema)

    def add_package(self) -> None:
        """Only a package with foreign keys: any other repeats what `datavalid.yml` says."""
        package = consult(self.project.data_dir / "fuse" / "datapackage.json")
        if package.is_file() and has_foreign_keys(package):
            self.jobs += package_jobs(package)

    def add_folder(self) -> None:
        used, unplaced = set(), []
        for file in watched_files(self.project.root / CHECKS_FOLDER):
            if file.endswith(HISTORY_ENDINGS):
                self.history_files.append(file)
                continue
            if file.endswith(".py"):
                self.has_python |= consult(Path(file)).stat().st_size > 0
            if not file.lower().endswith((".json", *YAML_ENDINGS)):
                continue
            node = load_rules(file)
            if node["pattern"] or node["folder"]:
                asset = Asset.from_node(node, self.project)
                self.jobs += asset.jobs([], {})
                self.notes += asset.notes()
                used |= {*asset.suites, asset.schema}
                continue
            rules, tables = _rules_and_tables(node)
            for name in tables:
                self._add_tables(self.project.data_dir, name, rules)
            if not tables:
                unplaced.append(Path(file))
        self.notes += [
            f'{short_path(file)} was not run: no asset names it, and it lists no "tables".'
            for file in unplaced
            if not used & {file.stem, file.name}
        ]

    def run(self, *, allow_empty: bool = False, reuse: Store | None = None) -> Report:
        """With a store to `reuse`, only tables that are new or changed are read."""
        # Python rules fork, which is safest before DuckDB has started its threads.
        in_python = self._run_python()
        keys = [self._fingerprint(job) if reuse else None for job in self.jobs]
        known = reuse.recall(filter(None, keys)) if reuse else {}
        fresh = iter(
            run_jobs(j for j, k in zip(self.jobs, keys, strict=True) if k not in known).tables
        )
        allowed = allow_empty or self.project.setting("allow_empty", False)
        report = Report([], list(self.notes))
        for job, key in zip(self.jobs, keys, strict=True):
            table = known[key] if key in known else next(fresh)
            table.allow_empty = self._may_be_empty(job, allowed)
            table.fingerprint = key if self._holds_again(job, table) else None
            report.tables.append(table)
        self._save_bad_rows(report)
        report.tables += [*self._run_histories(reuse, allow_empty), *in_python]
        return report

    def run_all(self, *, allow_empty: bool = False) -> Report:
        """For someone who asked for a check: that there is none is no pass."""
        if not (report := self.run(allow_empty=allow_empty)).tables:
            advice = f"Name a file to check, or list tables in {SCHEMA_FILE} or {CHECKS_FOLDER}/."
            raise DqError(" ".join(["There is nothing to check.", *self.notes]), advice=advice)
        return report

    def _run_python(self) -> list[TableResult]:
        if not self.has_python:
            return []
        from dqmill.check.python.suites import PythonRules

        tables = PythonRules(self.project).run().tables
        self.lasting &= not tables
        return tables

    def _run_histories(self, store: Store | None, allow_empty: bool) -> list[TableResult]:
        if not self.history_files:
            return []
        from dqmill.history import load_history, run_saved

        tables = []
        for history in [load_history(file, self.project) for file in self.history_files]:
            history.options.allow_empty |= allow_empty
            tables += run_saved(history, store or Store(project=self.project)).tables
            self.lasting &= history.lasting
        return tables

    def _add_tables(self, folder: Path, name: str, rules: RuleSet) -> None:
        if is_remote(name):
            self.jobs.append(Job(Source.of(name), (rules,)))
            self.lasting = False
            return
        path = folder / name
        # A name that matches nothing is checked as it stands, and fails as a missing file.
        saved = self.datavalid and self.datavalid.bad_rows_file
        files = [f for f in watched_files(path) if Path(f) == path or not _is_saved(f, saved)]
        for file in files or [str(path)]:
            self.jobs.append(Job(Source.of(file), (rules,)))

    def _may_be_empty(self, job: Job, allowed: object) -> bool:
        if isinstance(allowed, bool):
            return allowed
        names = Node(allowed, self.project.config_file, ("allow_empty",)).names()
        path = os.path.abspath(job.source.path or "")
        return job.asset in names or any(Path(path) == self.project.data_dir / n for n in names)

    def _holds_again(self, job: Job, table: TableResult) -> bool:
        is_sound = all(result.status == "pass" for result in table.results)
        if any(rules.dated and not (is_sound and rules.fingerprint) for rules in job.rule_sets):
            self.lasting = False
            return False
        if any(result.status == "error" for result in table.results):
            return False
        return table.success or not (self.datavalid and self.datavalid.bad_rows_file)

    @cached_property
    def _code_versions(self) -> list[str]:
        """A result of another dqmill is not this one's."""
        return list(map(Packages(Disk(self.project.state_dir)).version, ["dqmill", "duckdb"]))

    def _fingerprint(self, job: Job) -> str | None:
        path, rules = job.source.path, [rules.fingerprint for rules in job.rule_sets]
        if not path or not os.path.isfile(consult(Path(path))) or None in rules:
            return None
        content = file_sum(path, "sha256")
        names = job.source.name, path, job.asset, [rules.name for rules in job.rule_sets]
        facts = content, rules, names, self.project.config, self._code_versions
        return hashlib.sha256(ascii(facts).encode()).hexdigest()

    def _save_bad_rows(self, report: Report) -> None:
        if not self.datavalid or not (path := self.datavalid.bad_rows_file):
            return
        if not report.success:
            # datavalid writes this file too, in a layout of its own.
            count = counted(report.save_failing_rows(path, force=True), "failing row")
            report.notes.append(f"Saved {count} to {short_path(path)}.")
        elif is_earlier(path, FAILING_ROWS):
            path.unlink()


def _is_saved(file: str, saved: object) -> bool:
    """A glob that takes in the saved bad rows does not mean them."""
    return Path(file) == saved and is_earlier(file, FAILING_ROWS)


def find_checks(folder: str | os.PathLike[str] | None = None) -> ProjectChecks:
    """`folder` holds a `datavalid.yml`, which is then checked alone, or is a project."""
    if folder is not None and not os.path.isdir(folder):
        raise DqError("There is no such folder.", file=folder)
    checks = ProjectChecks(Project.find(folder))
    named = Path(folder if folder is not None else checks.project.root)
    is_data_folder = folder is not None or not checks.project.config_file.exists()
    if is_data_folder and (named / SCHEMA_FILE).exists():
        checks.add_datavalid(Datavalid.load(named / SCHEMA_FILE))
        return checks
    schema_file = checks.project.schema_file
    _refuse_stray_rules(named, named if is_data_folder else schema_file.parent)
    _refuse_stray_rules(checks.project.data_dir, schema_file.parent)
    if not named.samefile(checks.project.root):
        advice = "Give the project's own folder, or name the files to check without --dir."
        raise DqError(f"This folder has no {SCHEMA_FILE}.", file=named, advice=advice)
    if schema_file.exists():
        checks.add_datavalid(Datavalid.of_project(checks.project))
    checks.add_folder()
    checks.add_package()
    return checks


def _refuse_stray_rules(folder: Path, home: Path) -> None:
    for file in (folder / "datavalid.yaml", folder / SCHEMA_FILE):
        if file != home / SCHEMA_FILE and consult(file).exists():
            advice = f"It belongs at {short_path(home / SCHEMA_FILE)}"
            advice += "." if folder == home else ", and names its tables from that folder."
            raise DqError("This would not be run.", file=file, advice=advice)


def check_project(folder: str | os.PathLike[str] | None = None) -> Report:
    """Run every check of the project, and record the run."""
    checks = find_checks(folder)
    report = checks.run_all()
    Store(project=checks.project).record(report)
    return report


def _rules_and_tables(node: Node) -> tuple[RuleSet, list[str]]:
    meta = node["meta"] if isinstance(node["meta"].value, dict) else Node({})
    for holder in (node, meta):
        refuse_misspelt(holder, ["tables"])
    tables = list(dict.fromkeys([*node["tables"].names(), *meta["tables"].names()]))
    if bool(node["fields"]) == bool(node["expectations"]):
        problem = 'This is no suite ("expectations"), schema ("fields") or asset ("pattern").'
        advice = "Keep other files out of this folder, and name a history check NAME.history.yml."
        raise node.error(problem, advice)
    rules = Schema(node) if node["fields"] else as_suite(node.file)
    assert rules
    return rules, tables
