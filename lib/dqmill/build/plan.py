"""A project as it stands: its graph, what stops it from building, and what is stale."""

import json
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path

from dqmill.build.disk import Disk, md5_of
from dqmill.build.graph import Graph, Step
from dqmill.build.idle import time_zone
from dqmill.build.layout import (
    FETCHED,
    LEDGER,
    find_scripts,
    is_a_tools,
    is_kept,
    ledger_parts,
    require_scripts_apart,
    top_folder,
)
from dqmill.build.pointers import Pointers
from dqmill.build.scripts import Analyst, Use
from dqmill.build.stamps import PYTHON, Packages, Stamp, Stamps
from dqmill.build.variables import WHOLE_ENVIRONMENT, variable_sum
from dqmill.core import DqError, is_committed, is_glob
from dqmill.project import Project

GET_IT_BACK = "Run `dvc pull`, or `dvc checkout` if it was here before."


class BuildPlan:
    def __init__(
        self,
        project: Project,
        disk: Disk | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self.environment = environment
        self.disk = disk or Disk(project.state_dir)
        self.disk.look_afresh()
        self.disk.signature(str(project.config_file))
        self.project = Project(project.config_file)
        self.root = str(project.root)
        self.packages = Packages(self.disk)
        self.analyst = Analyst(self.root, self.disk, self.packages.version("dqmill"))
        require_scripts_apart(self.project)
        scripts = map(self.analyst.script, find_scripts(self.project, self.disk))
        self.graph = Graph(scripts, os.path.normpath(self.project.data_dir), self.disk)
        self.stamps = Stamps(project.state_dir, self.disk)
        self.pointers = Pointers(self.project, self.disk)

    def problems(self, refreshing: bool = False) -> list[DqError]:
        """Every reason for `make` to refuse."""
        found = list(self.graph.problems)
        for step in self.graph.steps.values():
            found += self.lacking.get(step.path, ())
            found += self._missing_kept_files(step, refreshing)
        return list({str(problem): problem for problem in found}.values()) or (
            self.pointers.problems(refreshing)
        )

    @cached_property
    def lacking(self) -> dict[str, list[DqError]]:
        """The scripts that miss an input. They stop only what needs them."""
        steps = self.graph.steps
        # What a script that cannot be read would write is unknown, so nothing is called missing.
        if not all(step.script.code for step in steps.values()):
            return {}
        return {path: own for path in steps if (own := list(self._missing_inputs(steps[path])))}

    def require_no_problems(self, refreshing: bool, steps: Iterable[Step] | None = None) -> None:
        """With `steps`, files that only other scripts read may be missing."""
        problems = self.problems(refreshing)
        missing = {str(problem) for own in self.lacking.values() for problem in own}
        if steps is not None and missing and missing.issuperset(map(str, problems)):
            steps = list(steps)
            if not any(step.path in self.lacking for step in steps):
                inputs = [name for step in steps for name in step.inputs]
                problems = self.pointers.problems(refreshing, among=inputs)
        if problems:
            raise DqError("\n\n".join(map(str, problems)))

    def stale(self, forced: Collection[str] = ()) -> dict[str, list[str]]:
        """The scripts that may have to run, in running order, each with its reasons."""
        found: dict[str, list[str]] = {}
        for path, step in self.graph.steps.items():
            waits = [
                f"waits for {need}, and reruns only if {use.name} changes"
                for need, use in step.needs.items()
                if need in found
            ]
            if (reasons := self.reasons(step, ignoring=found) + waits) or path in forced:
                found[path] = reasons
        return found

    def reasons(self, step: Step, ignoring: Collection[str] = ()) -> list[str]:
        """Why a script is stale, leaving aside the files that the scripts `ignoring` write."""
        last = self.stamps.get(step.path)
        if last is None:
            return ["it has not been built"]
        now = self.state(step, last)
        for name in {**last.inputs, **now.inputs} if ignoring else ():
            writer = self.graph.writer_of(name)
            if writer and writer.path in ignoring:
                now.inputs[name] = last.inputs.get(name)
        return list(now.changes_since(last))

    def state(self, step: Step, seen: Stamp) -> Stamp:
        """A script's code and files as they are now, with whatever else `seen` names."""
        parts = [name for name in ledger_parts(step.outputs) if not self._is_absent(name)]
        return Stamp(
            script=step.path,
            code=step.script.code,
            inputs={n: self.disk.md5(self.graph.path(n)) for n in self.graph.input_files(step)},
            outputs={
                name: self.disk.md5(self.graph.path(name)) for name in (*step.outputs, *parts)
            },
            observed={path: self.observe(path) for path in seen.observed},
            probed={path: self._is_there(path) for path in seen.probed},
            settings={k: json.dumps(self.project.config.get(k)) for k in seen.settings},
            variables={name: self._variable(name, last) for name, last in seen.variables.items()},
            packages={name: self.packages.version(name) for name in (PYTHON, *seen.packages)},
            time_zone=time_zone(),
        )

    def observe(self, path: str) -> str | None:
        """The sum of a file or folder; with a final slash, of just the names in the folder."""
        full = os.path.join(self.root, path)
        if path.endswith("/"):
            return md5_of([name for name in self.disk.listing(full) if not is_a_tools(name)])
        if is_glob(path) and not self.disk.exists(full):
            return md5_of([(f[len(self.root) :], self.disk.md5(f)) for f in self.disk.files(full)])
        return self.disk.md5(full)

    def _is_there(self, path: str) -> bool:
        try:
            return self.disk.exists(os.path.join(self.root, path))
        except (OSError, ValueError):
            return False  # A script may ask this of any text, such as one too long for a name.

    def _variable(self, name: str, last: str | None) -> str | None:
        if self.environment is not None:
            return variable_sum(name, self.environment)
        # The whole of it is known only to a recipe.
        return last if name == WHOLE_ENVIRONMENT else variable_sum(name, os.environ)

    @property
    def reading_variables(self) -> set[str]:
        """Only a recipe can tell if these scripts are stale: Make may add to its environment."""
        return {stamp.script for stamp in self.stamps if stamp.variables}

    def shown(self, name: str) -> str:
        """A data file's path from the project's root, as `make` names it."""
        return f"{self._data_from_root}/{name}".removeprefix("./")

    @cached_property
    def _data_from_root(self) -> str:
        return os.path.relpath(self.graph.data_dir, self.root)

    @cached_property
    def left_behind(self) -> set[str]:
        """Outputs of earlier builds that no script writes any more."""
        built = {name for stamp in self.stamps for name in stamp.outputs}
        return {name for name in built if not is_kept(name) and not self.graph.writer_of(name)}

    def _missing_inputs(self, step: Step) -> Iterator[DqError]:
        for name, use in step.inputs.items():
            if name in step.optional or self.graph.writers_for(name):
                continue
            files = self.graph.names_on_disk(name)
            if all(self.graph.is_stray(file) or file in self.left_behind for file in files):
                yield self._missing(use)

    def _missing(self, use: Use) -> DqError:
        shown = self.shown(use.name)
        if self.pointers.covers(use.name):
            advice = f"{GET_IT_BACK} If it is new, put it there or correct its name."
        elif self.graph.is_stray(use.name) or use.name in self.left_behind:
            problem = f"Missing input: no script writes {shown}."
            return use.error(problem, "Correct its name, or add the script that writes it.")
        else:
            advice = "Put it there, or correct its name."
        problem = f"no file matches {shown}" if is_glob(use.name) else f"{shown} does not exist"
        return use.error(f"Missing input: {problem}.", advice)

    def _missing_kept_files(self, step: Step, refreshing: bool) -> Iterator[DqError]:
        for name, use in step.outputs.items():
            folder, shown = top_folder(name), self.shown(name)
            if folder == LEDGER and self._is_absent(name) and is_committed(Path(self.root, shown)):
                yield use.error(
                    f"The ledger {shown} is missing, and new ids would not match it.",
                    f"Restore it with `git checkout HEAD -- {shown}`.",
                )
            elif folder == FETCHED and not refreshing and self._awaits_pull(FETCHED):
                yield use.error(
                    f"{self.shown(FETCHED)} is tracked by DVC, but is missing.",
                    f"{GET_IT_BACK} To fetch it all again instead, run `make refresh`.",
                )

    def _is_absent(self, name: str) -> bool:
        return not self.disk.exists(self.graph.path(name))

    def _awaits_pull(self, name: str) -> bool:
        return self._is_absent(name) and self.pointers.covers(name)
