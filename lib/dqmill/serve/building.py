"""Whether what is built is current, and running `make` to make it so."""

import fcntl
import os
import re
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from dqmill.build import LOCK_FILE, BuildPlan, Disk, Signature, outline, signature
from dqmill.core import DqError, usable_cores
from dqmill.project import Project

LOG = "workbench-make.log"
_LOG_BYTES = 20_000
_BUILT = re.compile(r"built +\S.*  [\d.]+ s")
_OF_MAKE = re.compile(r"make(\[\d+\])?: ")


@dataclass(frozen=True)
class Standing:
    """`stale` gives each stale script's reasons. `problem` is why `make` would refuse."""

    stale: dict[str, list[str]] = field(default_factory=dict)
    outline: dict[str, Any] = field(default_factory=dict)
    problem: str = ""

    @property
    def is_stale(self) -> bool:
        return bool(self.stale or self.problem or self.outline.get("checks_are_stale"))


@dataclass(frozen=True)
class Run:
    """The last `make` that the workbench started. `status` is None until it ends."""

    status: int | None
    built: int
    expected: int
    log: str

    @property
    def trouble(self) -> str:
        """What it said after the last script that it built, without Make's own remarks."""
        lines = [line for line in self.log.splitlines() if not _OF_MAKE.match(line)]
        return "\n".join(line for line in lines if not _BUILT.fullmatch(line)) or self.log


class Builder:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._lock = threading.RLock()
        self._make: subprocess.Popen[bytes] | None = None
        self._expected = 0
        self._standing = Standing()
        self._seen: dict[str, Signature] | None = None
        self._disk: tuple[Signature, Disk] | None = None

    def is_busy(self) -> bool:
        """Also with a `make` in a terminal."""
        if self._make and self._make.poll() is None:
            return True
        with suppress(FileNotFoundError), open(self._project.root / LOCK_FILE, "rb") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    def edition(self) -> str:
        """It changes with every build that does something."""
        files = (self._project.state_dir / name for name in ("stamps", "verdict.json"))
        return str(hash(tuple(signature(str(file)) or () for file in files)))

    def standing(self) -> Standing:
        with self._lock:
            seen = self._seen
            if seen is None or any(signature(path) != was for path, was in seen.items()):
                self._standing = self._survey()
            return self._standing

    def start(self) -> None:
        with self._lock:
            if self._make and self._make.poll() is None:
                return
            self._expected = len(self.standing().stale)
            self._project.hide_state_from_git()
            # With its own session and a file to write to, it outlives a server that is killed.
            with open(self._project.state_dir / LOG, "wb") as log:
                self._make = subprocess.Popen(
                    ["make", f"-j{usable_cores()}"],
                    cwd=self._project.root,
                    env={"PYTHON": sys.executable, **os.environ},
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=subprocess.STDOUT,
                    start_new_session=True,
                )

    def last_run(self) -> Run | None:
        if not self._make:
            return None
        status, text = self._make.poll(), ""
        with suppress(FileNotFoundError):
            text = (self._project.state_dir / LOG).read_text("utf-8", "replace")
        built = sum(bool(_BUILT.fullmatch(line)) for line in text.splitlines())
        return Run(status, built, max(self._expected, built), text[-_LOG_BYTES:])

    def _survey(self) -> Standing:
        self._seen, state_dir = None, self._project.state_dir
        # The sums of changed files are kept until a build has stored newer ones.
        sums = signature(str(state_dir / "sums"))
        if not self._disk or self._disk[0] != sums:
            self._disk = sums, Disk(state_dir)
        try:
            plan = BuildPlan(self._project, self._disk[1])
            plan.disk.signature(str(state_dir / "verdict.json"))
            stale = plan.stale()
            found = Standing(stale, outline(plan, stale), "\n\n".join(map(str, plan.problems())))
        except DqError as error:
            return Standing(problem=str(error))
        if plan.disk.seen_is_reliable:
            self._seen = dict(plan.disk.seen)
        return found
