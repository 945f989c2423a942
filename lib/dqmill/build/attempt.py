"""One run of one script: guard its files, describe it to the runner, then stamp or roll back."""

import csv
import json
import os
import signal
import sys
from pathlib import Path

from dqmill.build import roles
from dqmill.build.disk import md5_of
from dqmill.build.graph import Step
from dqmill.build.idle import signature
from dqmill.build.journal import Journal
from dqmill.build.layout import is_kept, ledger_parts, top_folder
from dqmill.build.messages import Report, RunRequest, add_workers
from dqmill.build.observer import QUIET_PACKAGES, Observer
from dqmill.build.plan import BuildPlan
from dqmill.build.stamps import Stamp
from dqmill.build.unseen import CHANGED, absent_arguments, change_time, used_unseen
from dqmill.build.variables import WHOLE_ENVIRONMENT
from dqmill.core import DqError
from dqmill.notes import NOTES_DIR_VARIABLE, OBJECTION_SUFFIX

JOURNALS = "journal"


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
            packages=[] if step.fetches else sorted(self._packages - QUIET_PACKAGES),
            inputs=[*step.inputs, *self._before.inputs],
            outputs=[*step.outputs, *ledger_parts(step.outputs), *step.script.debris],
            mentioned=step.script.mentioned,
            words=step.script.words,
            is_unwatched=step.script.is_unwatched,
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
        self._started = change_time(self.notes_dir)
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
                stamp.observed[path] = CHANGED
        plan, step = self._plan, self._step
        if report.programs and not self._observer:
            self._observer = Observer(plan.root, plan.graph.data_dir, is_too_late=True)
        if self._observer:
            stamp.observed |= used_unseen(plan, step, stamp, report, self._observer, self._started)
        stamp.inputs = self._before.inputs
        stamp.probed = absent_arguments(plan, report) | report.probed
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
        # A fetch is repeated when that is asked for, not for a variable that it may never use.
        unwanted = {WHOLE_ENVIRONMENT} if self._step.fetches else set()
        return Stamp(
            self._step.path,
            code={},
            inputs={},
            outputs={},
            observed=dict.fromkeys(report.observed),
            variables=dict.fromkeys(sorted({*report.variables} - unwanted)),
            settings=dict.fromkeys(report.settings, ""),
            packages=dict.fromkeys(sorted(packages), ""),
        )

    def _watched_signatures(self) -> dict[str, object]:
        plan, step = self._plan, self._step
        paths = [
            str(plan.project.config_file),
            *(os.path.join(plan.root, file) for file in step.script.consulted),
            *map(plan.graph.path, plan.graph.input_files(step)),
        ]
        return {path: signature(path) for path in paths}


def _is_table(name: str) -> bool:
    return top_folder(name) == "fuse" and name.endswith(".csv")


def _count_rows(path: str) -> int:
    csv.field_size_limit(sys.maxsize)
    with open(path, encoding="latin-1", newline="") as file:
        return max(sum(1 for _ in csv.reader(file)) - 1, 0)
