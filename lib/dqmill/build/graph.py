"""The project's scripts as a graph: who writes each file, who reads it, and in what order."""

import os
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from dqmill.build import roles
from dqmill.build.disk import Disk
from dqmill.build.layout import (
    FETCHED,
    FOLDERS_CLOSED_TO_SCRIPTS,
    LEDGER,
    folders_above,
    top_folder,
)
from dqmill.build.scripts import Script, Use
from dqmill.core import DqError, is_glob, matches, split_glob
from dqmill.project import BUILT_FOLDERS


@dataclass(eq=False)
class Step:
    script: Script
    inputs: dict[str, Use] = field(default_factory=dict)
    outputs: dict[str, Use] = field(default_factory=dict)
    optional: set[str] = field(default_factory=set)
    # The scripts that must run first, each with an input that it writes.
    needs: dict[str, Use] = field(default_factory=dict)
    depth: int = 0

    @property
    def path(self) -> str:
        return self.script.path

    @property
    def fetches(self) -> bool:
        return any(top_folder(name) == FETCHED for name in self.outputs)


class Graph:
    """`steps` are in an order in which they can run. `problems` are why `make` would refuse."""

    def __init__(self, scripts: Iterable[Script], data_dir: str, disk: Disk) -> None:
        self.data_dir, self._disk = data_dir, disk
        self.steps = {s.path: Step(s) for s in scripts if s.does_anything}
        shared = {str(p): p for step in self.steps.values() for p in step.script.problems}
        self.problems: list[DqError] = list(shared.values())
        self.writers: dict[str, Step] = {}
        for surely in (True, False):
            for step in self.steps.values():
                self._find_outputs(step, surely)
        self._outputs = sorted(self.writers)
        for step in self.steps.values():
            self._find_inputs(step)
        self._order()

    def path(self, name: str) -> str:
        return os.path.join(self.data_dir, name)

    def writer_of(self, name: str) -> Step | None:
        """The script that writes a file, or the fetched folder that holds it."""
        return next(
            (self.writers[n] for n in (name, *folders_above(name)) if n in self.writers), None
        )

    def writers_for(self, name: str) -> dict[str, Step]:
        """The outputs that a name, folder or glob can take in, with their scripts."""
        if writer := self.writer_of(name):
            return {name: writer}
        folder, pattern = split_glob(name)
        prefix = f"{folder}/" if folder else ""
        start = bisect_left(self._outputs, prefix)
        end = bisect_left(self._outputs, prefix + "\U0010ffff")
        return {
            output: self.writers[output]
            for output in self._outputs[start:end]
            if not pattern or _could_match(pattern, output[len(prefix) :], output)
        }

    def names_on_disk(self, name: str) -> list[str]:
        return [path[len(self.data_dir) + 1 :] for path in self._disk.files(self.path(name))]

    def is_stray(self, name: str) -> bool:
        """A file in a built folder that no script writes."""
        return top_folder(name) in BUILT_FOLDERS and self.writer_of(name) is None

    def input_files(self, step: Step) -> list[str]:
        """The files that a script's inputs stand for now."""
        found: list[str] = []
        for name in step.inputs:
            if name in self.writers and top_folder(name) != FETCHED:
                found.append(name)
            else:
                found += [n for n in self.names_on_disk(name) if self.writer_of(n) is not step]
        return [name for name in found if not self.is_stray(name)]

    def upstream(self, step: Step) -> list[Step]:
        """A script and all that it depends on, in running order."""
        wanted, pending = {step.path}, [step]
        while pending:
            new = pending.pop().needs.keys() - wanted
            wanted |= new
            pending += [self.steps[path] for path in new]
        return [step for step in self.steps.values() if step.path in wanted]

    def edges(self) -> dict[str, dict[str, list[str]]]:
        """Each script's files, named as it names them. A ledger is both read and written."""
        return {
            path: {
                "inputs": sorted(
                    use.written_as
                    for name, use in {**step.inputs, **step.outputs}.items()
                    if name in step.inputs or top_folder(name) == LEDGER
                ),
                "outputs": sorted(use.written_as for use in step.outputs.values()),
            }
            for path, step in self.steps.items()
        }

    def _find_outputs(self, step: Step, surely: bool) -> None:
        """A call whose name says nothing writes a file of its stage's that nothing else writes."""
        own_folders = (
            LEDGER,
            FETCHED if top_folder(step.path) == "fetch" else top_folder(step.path),
        )
        read = {use.name for use in step.script.uses if use.role == roles.READ}
        for use in step.script.uses:
            if surely:
                writes = use.role in (roles.WRITE, roles.FETCH)
            else:
                writes = (
                    use.role == roles.UNSURE
                    and top_folder(use.name) in own_folders
                    and (use.name not in read or top_folder(use.name) == LEDGER)
                    and not is_glob(use.name)
                    and not any(output.startswith(f"{use.name}/") for output in self.writers)
                    and self.writer_of(use.name) is None
                )
            if writes and use.name not in step.outputs:
                step.outputs[use.name] = use
                self._claim(step, use)

    def _claim(self, step: Step, use: Use) -> None:
        if top_folder(use.name) in FOLDERS_CLOSED_TO_SCRIPTS:
            problem = f"Scripts may not write {use.name}: {top_folder(use.name)}/ is not theirs."
            self.problems.append(use.error(problem, "Write it under the script's own stage."))
        elif (first := self.writers.setdefault(use.name, step)) is not step:
            self._two_writers(use, first.outputs[use.name], first)

    def _two_writers(self, use: Use, other: Use, first: Step) -> None:
        where = f"{other.file}, line {other.line}"
        where = where if other.file == first.path else f"{first.path} (through {where})"
        problem = f"Two scripts write {use.name}: this one, and {where}."
        self.problems.append(use.error(problem, "Give one of them another file name."))

    def _find_inputs(self, step: Step) -> None:
        for name, use in step.outputs.items():
            for folder in folders_above(name):
                if (outer := self.writers.get(folder, step)) is not step:
                    self._two_writers(use, outer.outputs[folder], outer)
        for use in step.script.uses:
            if use.name in step.outputs or self.writer_of(use.name) is step:
                continue
            step.inputs.setdefault(use.name, use)
            if use.role == roles.PROBE:
                step.optional.add(use.name)
            for writer in self.writers_for(use.name).values():
                if writer is not step:
                    step.needs.setdefault(writer.path, use)

    def _order(self) -> None:
        sorter = TopologicalSorter({path: step.needs for path, step in self.steps.items()})
        try:
            for path in sorter.static_order():
                step = self.steps[path]
                step.depth = 1 + max((self.steps[need].depth for need in step.needs), default=0)
        except CycleError as error:
            self.problems.append(self._cycle(error.args[1]))
        self.steps = dict(sorted(self.steps.items(), key=lambda item: item[1].depth))

    def _cycle(self, ring: list[str]) -> DqError:
        reads = [
            (self.steps[reader].needs[writer], reader, writer) for writer, reader in pairwise(ring)
        ]
        lines = [
            f"  {r} reads {use.name} (line {use.line}), which {w} writes" for use, r, w in reads
        ]
        return reads[0][0].error(
            "\n".join(["These scripts form a cycle, so none can run first:", *lines]),
            "Remove one of these reads, or move the later work into a script of its own.",
        )


def _could_match(pattern: str, below: str, output: str) -> bool:
    """A fetched folder's files are not known yet, so any glob that can enter it depends on it."""
    if matches(pattern, below):
        return True
    parts, depth = pattern.split("/"), below.count("/") + 1
    return top_folder(output) == FETCHED and (
        "**" in parts[:depth] or matches("/".join(parts[:depth]), below)
    )
