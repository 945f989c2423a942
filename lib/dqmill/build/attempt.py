"""One run of one script: guard its files, describe it to the runner, then stamp or roll back."""

import csv
import json
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

from dqmill.build import roles
from dqmill.build.disk import md5_of
from dqmill.build.graph import Step
from dqmill.build.idle import signature
from dqmill.build.journal import Journal
from dqmill.build.layout import is_kept, ledger_parts, top_folder
from dqmill.build.observer import Observer
from dqmill.build.plan import BuildPlan
from dqmill.build.stamps import Stamp, Sums
from dqmill.build.watch import SYSTEM_FOLDERS, Report, RunRequest, add_workers
from dqmill.core import DqError, files_under, is_glob
from dqmill.notes import NOTES_DIR_VARIABLE, OBJECTION_SUFFIX
from dqmill.project import CONFIG_FILE

JOURNALS = "journal"
_CHANGED = "changed while it was read"


class Attempt:
    def __init__(self, plan: BuildPlan, step: Step, scratch: Path) -> None:
        self._plan, self._step = plan, step
        name = md5_of(step.path)
        self._journal = Journal(plan.project.state_dir / JOURNALS / name, plan.project.root)
        self._report_file = scratch / f"{name}.report"
        self.notes_dir = plan.project.notes_of(step.path)
        self._observer: Observer | None = None
        self._packages = {name.partition(".")[0] for name in step.script.packages}
        # Signatures come first and tell more than sums: they show a change that was undone.
        self._signatures = self._watched_signatures()
        self._before = plan.state(step, self._naming(Report()))

    def begin(self, environment: dict[str, str]) -> RunRequest:
        plan, step = self._plan, self._step
        job = RunRequest(
            script=step.path,
            root=plan.root,
            data_dir=plan.graph.data_dir,
            sources=list(step.script.code),
            inputs=[*step.inputs, *self._before.inputs],
            outputs=[*step.outputs, *ledger_parts(step.outputs), *step.script.debris],
            mentioned=step.script.mentioned,
            words=step.script.words,
            environment={**environment, NOTES_DIR_VARIABLE: str(self.notes_dir)},
            report_file=str(self._report_file),
        )
        self._report_file.unlink(missing_ok=True)
        # The fetcher replaces each file whole, so its folders, which may be huge, need no backup.
        guarded = [name for name, use in step.outputs.items() if use.role != roles.FETCH]
        # The notes describe the outputs, so they come back with them after a failure.
        notes = os.path.relpath(self.notes_dir, plan.root)
        self._journal.begin(
            moved=[notes, *(plan.shown(name) for name in guarded if not is_kept(name))],
            copied=[plan.shown(name) for name in guarded if is_kept(name)],
        )
        self.notes_dir.mkdir()
        self._started = _change_time(self.notes_dir)
        if step.script.is_unwatched:
            self._observer = Observer(plan.root, plan.graph.data_dir)
        return job

    def conclude(self, status: int) -> bool:
        """Stamp a good run. False if its files changed while it ran; raises if it failed."""
        if self._observer:
            # Before the build looks at any file itself.
            self._observer.stop()
        if self._watched_signatures() != self._signatures:
            return False
        report = self._report(status)
        for file in sorted(self.notes_dir.glob(f"*{OBJECTION_SUFFIX}")):
            if objection := file.read_text(encoding="utf-8"):
                raise DqError(objection)
        for name, use in self._step.outputs.items():
            if not os.path.exists(self._plan.graph.path(name)):
                raise use.error(
                    f"The script ended without writing {self._plan.shown(name)}.",
                    "Write it on every run, even if it is empty, or remove this line.",
                )
        stamp = self._plan.state(self._step, self._naming(report))
        for path, seen in report.observed.items():
            if signature(os.path.join(self._plan.root, path)) != (seen and tuple(seen)):
                stamp.observed[path] = _CHANGED
        stamp.observed |= self._used_unwatched(stamp)
        stamp.inputs, stamp.probed = self._before.inputs, report.probed
        stamp.rows = {
            n: _count_rows(self._plan.graph.path(n)) for n in stamp.outputs if _is_table(n)
        }
        self._plan.stamps.save(stamp)
        self._journal.commit()
        return True

    def roll_back_unless_stamped(self) -> None:
        if self._observer:
            self._observer.stop()
        self._journal.roll_back()

    def _report(self, status: int) -> Report:
        try:
            report = Report(**json.loads(self._report_file.read_bytes()))
        except (FileNotFoundError, ValueError):
            report = None
        if refusal := add_workers(report or Report(), str(self._report_file)).refusal:
            raise DqError(refusal)
        if status < 0:
            raise DqError(
                f"The script was ended by {signal.strsignal(-status)}.", file=self._step.path
            )
        if status:
            raise DqError("")
        if report is None:
            raise DqError(
                "The script ended abruptly, so its files may be cut off.",
                file=self._step.path,
                advice="Let it reach its end, or call sys.exit() in place of os._exit().",
            )
        return report

    def _naming(self, report: Report) -> Stamp:
        """A stamp that only names what a run used besides its declared files."""
        packages = {*self._packages, *report.imported}
        return Stamp(
            self._step.path,
            code={},
            inputs={},
            outputs={},
            observed=dict.fromkeys(report.observed),
            variables=dict.fromkeys(sorted(report.variables)),
            settings=dict.fromkeys(report.settings, ""),
            packages=dict.fromkeys(sorted(packages), ""),
        )

    def _used_unwatched(self, stamp: Stamp) -> Sums:
        """What native code and subprocesses used, besides the files that count already."""
        if not self._observer:
            return {}
        plan, script = self._plan, self._step.script
        opened, written = self._observer.stop()
        # Outside the project nothing is observed, so a path counts where it is spelled out.
        outside = (os.path.normpath(os.path.join(plan.root, p)) for p in script.outside_paths)
        opened = opened | {path for name in outside for path in _files_outside(name, plan.root)}
        # Python lists the folders that it imports from.
        searched = {".", "lib", "scripts", *map(os.path.dirname, script.code)}
        known = {*stamp.observed, *script.code, *(f"{folder or '.'}/" for folder in searched)}
        known |= {*map(plan.shown, stamp.inputs), CONFIG_FILE}
        own = tuple(
            plan.shown(name) for name in (*self._step.outputs, *ledger_parts(self._step.outputs))
        )
        last, found = plan.stamps.get(script.path), Sums()
        for full in sorted(opened):
            path = os.path.relpath(full, plan.root) + "/" * full.endswith("/")
            if path in known or path in own or path.startswith(tuple(f"{name}/" for name in own)):
                continue
            if full not in written and _change_time(full) <= self._started:
                found[path] = plan.observe(path)
            # One that changed is the script's own work, unless the last run left it alone.
            elif last and last.observed.get(path) not in (None, _CHANGED):
                found[path] = _CHANGED
        return found

    def _watched_signatures(self) -> dict[str, object]:
        plan, step = self._plan, self._step
        paths = [
            str(plan.project.config_file),
            *(os.path.join(plan.root, file) for file in step.script.consulted),
            *map(plan.graph.path, plan.graph.input_files(step)),
        ]
        return {path: signature(path) for path in paths}


def _files_outside(path: str, root: str) -> list[str]:
    if f"{root}/".startswith(f"{path.rstrip('/')}/") or path.startswith((root, *SYSTEM_FOLDERS)):
        return []
    with suppress(OSError):
        if os.path.isfile(path) or (is_glob(path) and "." in os.path.basename(path)):
            return [file for file in files_under(path) if os.access(file, os.R_OK)]
    return []


def _change_time(path: str | Path) -> int:
    return (signature(os.fspath(path)) or (0,))[-1]


def _is_table(name: str) -> bool:
    return top_folder(name) == "fuse" and name.endswith(".csv")


def _count_rows(path: str) -> int:
    csv.field_size_limit(sys.maxsize)
    with open(path, encoding="latin-1", newline="") as file:
        return max(sum(1 for _ in csv.reader(file)) - 1, 0)
