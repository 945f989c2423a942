"""Finding the checks and suites that the Python files of `checks/` define."""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from importlib import import_module, invalidate_caches
from pathlib import Path
from typing import Any

from dqmill.check.python.checks import PREFIX, Check, SuiteDefinition
from dqmill.check.python.execution import DEFAULT_TIMEOUT, Step, described
from dqmill.check.python.output import alarm_clock
from dqmill.core import DqError, choose_from, files_under, short_path
from dqmill.project import Project
from dqmill.rules import CHECKS_FOLDER, PYTHON_PREFIX, TableResult


class Catalogue:
    """A file that cannot be imported is an error of its own, and hides no other file."""

    def __init__(self, project: Project, timeout: float | None = None) -> None:
        self.checks: list[type[Check]] = []
        self.suites: list[type[SuiteDefinition]] = []
        self.faults: list[TableResult] = []
        self._timeout = timeout or DEFAULT_TIMEOUT
        folder = project.root / CHECKS_FOLDER
        files = [Path(f) for f in files_under(str(folder)) if f.endswith(".py")]
        with _importable(folder):
            for file in files:
                parts = file.relative_to(project.root).with_suffix("").parts
                name = ".".join(parts).removesuffix(".__init__")
                self.attempt(short_path(file), "import", self._add_module, name, file)

    def check_named(self, name: str) -> type[Check]:
        found = [check for check in self.checks if check.__name__ == name]
        if len(found) != 1:
            advice = choose_from(name, [check.__name__ for check in self.checks])
            raise DqError(f'{len(found)} checks are named "{name}".', advice=advice)
        return found[0]

    def select(self, names: Sequence[str]) -> tuple[list[type[SuiteDefinition]], list[type[Check]]]:
        known = [found.__name__ for found in (*self.suites, *self.checks)]
        for name in names:
            if name not in known and not self.faults:
                problem = f'There is no check or suite "{name}" in {CHECKS_FOLDER}/.'
                raise DqError(problem, advice=choose_from(name, known) if known else None)
        suites = [suite for suite in self.suites if suite.__name__ in names]
        return suites, [check for check in self.checks if check.__name__ in names]

    def attempt(self, source: str, step: str, work: Callable[..., Any], *arguments: Any) -> Any:
        """Call users' code that is no rule. If it fails, note that and return None."""
        try:
            # Standard output is for results.
            with alarm_clock() as alarm, redirect_stdout(sys.stderr):
                alarm.set(self._timeout)
                return work(*arguments)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            found, trace = described(error)
            failed = Step(step, None, 0, {"traceback": trace})
            results = [failed.result(source, "error", found)]
            self.faults.append(TableResult(source, None, 0, [], results, rules=PYTHON_PREFIX))
            return None

    def _add_module(self, name: str, file: Path) -> None:
        for found in dict.fromkeys(v for v in vars(import_module(name)).values() if _is_class(v)):
            if found.__module__ != name or getattr(found, "__abstractmethods__", None):
                continue
            if issubclass(found, Check) and found.defined_rules():
                self.checks.append(found)
            elif issubclass(found, SuiteDefinition) and _lists_checks(found):
                self.suites.append(found)
        _refuse_twins(file)


def _refuse_twins(file: Path) -> None:
    """Of two rules or two checks with one name, Python keeps the last, and the first never runs."""
    source = file.read_bytes()
    # Parsing takes a while, so it is done only where the text repeats a name.
    bodies = re.split(rb"(?m)^class ", source)
    names = [re.findall(rb"(?m)^class (\w+)", source)]
    names += [re.findall(rb"def (rule_\w+)", body) for body in bodies]
    if all(len(set(found)) == len(found) for found in names):
        return
    import ast

    classes = [node for node in ast.parse(source).body if isinstance(node, ast.ClassDef)]
    kinds = ast.FunctionDef, ast.AsyncFunctionDef
    rules = (
        [node for node in one.body if isinstance(node, kinds) and node.name.startswith(PREFIX)]
        for one in classes
    )
    groups: list[Sequence[Any]] = [classes, *rules]
    for nodes in groups:
        lines: dict[str, int] = {}
        for node in nodes:
            if (first := lines.setdefault(node.name, node.lineno)) != node.lineno:
                problem = f"{node.name} is defined on lines {first} and {node.lineno}."
                raise DqError(f"{problem} Rename one: only the last runs.")


def _is_class(value: object) -> bool:
    return isinstance(value, type) and not value.__name__.startswith("_")


def _lists_checks(suite: type) -> bool:
    own = [base for base in suite.__mro__ if not base.__module__.startswith("dqmill.")]
    return any(name in vars(base) for base in own for name in ("checks", "group_checks"))


@contextmanager
def _importable(folder: Path) -> Iterator[None]:
    """As the package `checks`, read afresh, and leaving no bytecode for the build to notice."""
    for name in [name for name in sys.modules if name.partition(".")[0] == folder.name]:
        del sys.modules[name]
    root = str(folder.parent)
    sys.path[:] = [root, *(path for path in sys.path if path not in (root, str(folder)))]
    sys.path.append(str(folder))
    invalidate_caches()
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        yield
    finally:
        sys.dont_write_bytecode = before
