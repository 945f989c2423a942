"""After any edits, `make` gives the bytes of a clean build and runs no script that it need not."""

import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from projects import Workspace, script

STAGES = ["clean", "match", "fuse"]
small = st.integers(0, 2)
names = st.tuples(small, small)


@dataclass(frozen=True)
class Job:
    source: int | None  # A file of the stage before, or None for a glob of them all.
    helper: int
    two_outputs: bool
    style: int


jobs = st.builds(Job, st.none() | small, small, st.booleans(), small)


class Pipeline(RuleBasedStateMachine):
    fork = True

    @initialize(scripts=st.dictionaries(names, jobs, min_size=4))
    def begin(self, scripts):
        self.folder = Path(tempfile.mkdtemp())
        self.project = Workspace(self.folder / "project", self.fork)
        self.scripts, self.raw, self.constants = scripts, dict.fromkeys(range(3), 0), [0, 0, 0]
        self.last, self.damaged = {}, set()
        self.build_and_compare("-j1")

    def teardown(self):
        if hasattr(self, "folder"):
            self.build_and_compare("-j2")
            shutil.rmtree(self.folder)

    @rule(name=names, job=jobs)
    def write_script(self, name, job):
        self.scripts[name] = job

    @rule(name=names)
    def delete_script(self, name):
        self.scripts.pop(name, None)

    @rule(old=names, number=small)
    def rename_script(self, old, number):
        if old in self.scripts:
            self.scripts[old[0], number] = self.scripts.pop(old)

    @rule(name=names, style=small)
    def edit_without_effect(self, name, style):
        if name in self.scripts:
            self.scripts[name] = replace(self.scripts[name], style=style)

    @rule(number=small, value=small)
    def edit_raw_file(self, number, value):
        self.raw[number] = value

    @rule(number=small, value=small)
    def edit_helper(self, number, value):
        self.constants[number] = value

    @rule(name=names, delete=st.booleans())
    def damage_output(self, name, delete):
        output = self.project.root / "data" / STAGES[name[0]] / f"{name[1]}.txt"
        if output.exists():
            output.unlink() if delete else output.write_text("by hand")
            self.damaged.add(f"{STAGES[name[0]]}/s{name[1]}.py")

    @rule(parallel=st.sampled_from(["-j1", "-j3"]))
    def build_and_compare(self, parallel):
        sources = self.save_sources()
        ran = self.project.make(parallel)
        clean = self.clean_build(sources)
        assert self.project.built_files() == clean.built_files()
        basis = {}
        for path, (job, source) in sources.items():
            inputs = {f.name: f.read_text() for f in (clean.root / "data").glob(source)}
            basis[path] = (
                job.helper,
                job.two_outputs,
                job.style,
                source,
                inputs,
                self.constants[job.helper],
            )
        assert ran == sorted(p for p in basis if basis[p] != self.last.get(p) or p in self.damaged)
        self.last, self.damaged = basis, set()

    def save_sources(self):
        for stage in STAGES:
            shutil.rmtree(self.project.root / stage, ignore_errors=True)
        helpers = (
            f"N{n} = {c}\ndef f{n}(text): return f'{{N{n}}}({{text}})'\n"
            for n, c in enumerate(self.constants)
        )
        files = {
            "lib/h.py": "".join(helpers),
            **{f"data/raw/{n}.txt": str(v) for n, v in self.raw.items()},
        }
        sources = {}
        for (stage, number), job in sorted(self.scripts.items()):
            earlier = [n for s, n in self.scripts if s == stage - 1]
            folder = STAGES[stage - 1] if earlier else "raw"
            source = f"{folder}/{job.source if job.source in (earlier or self.raw) else '*'}.txt"
            path = f"{STAGES[stage]}/s{number}.py"
            sources[path] = job, source
            files[path] = script(
                f"style = {job.style}",
                f'text = h.f{job.helper}(",".join(p.read_text() for p in expand(data("{source}"))))',
                f'data("{STAGES[stage]}/{number}.txt").write_text(text)',
                f'data("{STAGES[stage]}/{number}b.txt").write_text(text[::-1])' * job.two_outputs,
                imports="from lib import h",
            )
        self.project.write(files)
        return sources

    def clean_build(self, sources):
        """Plain Python runs each script in turn, so the reference shares nothing with the build."""
        shutil.rmtree(self.folder / "clean", ignore_errors=True)
        clean = Workspace(self.folder / "clean")
        for name in ("lib", "data/raw", *{os.path.dirname(path) for path in sources}):
            shutil.copytree(self.project.root / name, clean.root / name)
        for path in sources:
            (clean.root / "data" / path).parent.mkdir(exist_ok=True)
            subprocess.run([sys.executable, "-B", path], cwd=clean.root, check=True)
        return clean


@pytest.mark.parametrize("fork", [True, False], ids=["forked", "plain"])
@pytest.mark.parametrize("pipelines", [3, pytest.param(20, marks=pytest.mark.slow)])
def test_random_edits(fork, pipelines):
    machine = type("Pipeline", (Pipeline,), {"fork": fork})
    run_state_machine_as_test(
        machine, settings=settings(max_examples=pipelines, stateful_step_count=20)
    )
