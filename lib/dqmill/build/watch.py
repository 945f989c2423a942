"""Watches a running script: refuses data files that it did not declare, and notes all else it uses.

An audit hook sees what Python opens and starts, also in forked workers. Arrow and DuckDB open
files unseen, so `data()` reports too.
"""

import json
import os
import re
import signal
import sys
import threading
from contextlib import suppress
from types import FrameType
from typing import Any

from dqmill.build.idle import signature
from dqmill.build.layout import folders_above, is_a_tools
from dqmill.build.messages import WORKERS_SUFFIX, Report, RunRequest
from dqmill.build.unaudited import announce_silent_calls
from dqmill.build.variable_watch import VariableWatch
from dqmill.core import PARTIAL_SUFFIX, DqError, is_glob, matches, split_glob
from dqmill.project import CONFIG_FILE

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT
SYSTEM_FOLDERS = ("/dev", "/etc", "/proc", "/sys", "/usr", "/System", "/Library")
_LIBRARY = os.path.dirname(os.path.dirname(__file__))
_WATCHING = (__name__, announce_silent_calls.__module__, VariableWatch.__module__)
_SHELL_WORD = re.compile(r"""[^\s'"<>|;&()=]+""")


class Refused(BaseException):
    """Not an `Exception`, so that a script's own error handling does not hide it."""


class Watch:
    def __init__(self, job: RunRequest) -> None:
        self.report = Report()
        self._job = job
        self._inputs, self._outputs = set(job.inputs), set(job.outputs)
        self._sources = {os.path.join(job.root, source) for source in job.sources}
        self._data_dirs = {f"{job.data_dir}/", f"{os.path.realpath(job.data_dir)}/"}
        libraries = [
            sys.prefix,
            sys.base_prefix,
            *sys.path,
            _LIBRARY,
        ]
        self._not_the_projects = tuple(
            f"{folder}/"
            for folder in (*libraries, *SYSTEM_FOLDERS)
            if folder
            and not f"{job.root}/".startswith(f"{folder}/")
            and folder != f"{job.root}/lib"
        )
        self._consulted: set[str] = set()
        self._written: set[str] = set()
        self._folders_made: set[str] = set()
        self._variables = VariableWatch(
            job, self._is_the_scripts_call, lambda name: self.report.variables.append(name)
        )
        self._pid, self._workers_file, self._lifeline = os.getpid(), -1, os.pipe()
        self._handlers = {
            "open": self._opened,
            "sqlite3.connect": self._connected,
            "os.rename": self._renamed,
            "os.remove": self._removed,
            "os.mkdir": self._made_folder,
            "os.listdir": self._listed,
            "os.scandir": self._listed,
            "glob.glob": self._globbed,
            "pathlib.Path.glob": self._globbed,
            "pathlib.Path.rglob": self._globbed,
            "subprocess.Popen": lambda _, command, folder, __: self._started(command, folder),
            "os.system": lambda line: self._started(["sh", line]),
            "os.exec": lambda _, command, __: self._started(command),
            "os.posix_spawn": lambda _, command, __: self._started(command),
            "dqmill.spawn": lambda command, _: self._started(command),
            "dqmill.probe": self._probed,
            "dqmill.measure": self._measured,
            "dqmill.variable": self._variables.read_one,
            "dqmill.environment": self._variables.read_all,
            "dqmill.data": self._named,
            "dqmill.consult": self._consult,
            "dqmill.setting": self._setting,
        }
        if job.is_unwatched:
            self._handlers["dqmill.path"] = self._computed

    def start(self) -> None:
        sys.addaudithook(self._hook)
        os.register_at_fork(after_in_child=self._become_worker)
        announce_silent_calls(self._hook, self._handlers)

    def is_installed(self, folder: str) -> bool:
        """Whether it belongs to Python, to a package or to the system."""
        return f"{folder}/".startswith(self._not_the_projects)

    def _probed(self, given: object, caller: str) -> None:
        """Libraries look for many files, so only the script's own questions count."""
        if caller in self._sources and (path := self._undeclared(given)):
            self.report.probed.setdefault(self._shown(path), os.path.exists(path))

    def _measured(self, given: object, caller: str) -> None:
        if caller in self._sources and (path := self._undeclared(given)):
            self._observe(f"{path}/" if os.path.isdir(path) else path)

    def _computed(self, given: object, caller: str) -> None:
        """Outside the project, a path that the script works out may be for native code."""
        path = caller in self._sources and self._undeclared(given)
        if path and self._shown(path) == path and os.path.isfile(path):
            self.report.arguments.append(path)

    def _globbed(self, *parts: object) -> None:
        """A pattern may name a file or a folder that is absent, and then nothing is listed."""
        texts = [os.fspath(part) for part in parts if isinstance(part, str | os.PathLike)]
        if texts and self._is_the_scripts_call():
            pattern = os.path.join(*texts)
            fixed = split_glob(pattern)[0] if is_glob(pattern) else pattern
            if (path := self._undeclared(fixed)) and not os.path.exists(path):
                self.report.probed.setdefault(self._shown(path), False)

    def _undeclared(self, given: object) -> str | None:
        if not isinstance(given, str | os.PathLike):
            return None
        name = self._data_name(path := os.path.abspath(given))
        is_declared = name and (_within(name, self._outputs) or self._is_input(name))
        return path if not is_declared and self._is_worth_noting(path) else None

    def _started(self, command: Any, folder: Any = None) -> None:
        """A program gets every variable, and may open whatever its command names."""
        if not self._is_the_scripts_call():
            return
        self._variables.read_all()
        is_one = isinstance(command, str | bytes | os.PathLike)
        program, *words = map(os.fsdecode, [command] if is_one else command)
        if program not in self.report.programs:
            self.report.programs.append(program)
        # A word may be a whole line for a shell. One that names no folder may be a secret.
        for word in {*words, *_SHELL_WORD.findall(" ".join(words))}:
            if "/" in word.lstrip("/") and word.isprintable():
                path = os.path.abspath(os.path.join(os.fsdecode(folder or ""), word))
                if self._undeclared(path) and not os.access(path, os.X_OK):
                    self.report.arguments.append(path)

    def _is_the_scripts_call(self) -> bool:
        """Whether the script, or a package that it chose, is behind what Python is now doing."""
        frame: FrameType | None = sys._getframe()
        while frame:
            if frame.f_code.co_filename in self._sources:
                return True
            module = frame.f_globals.get("__name__") or ""
            package = module.partition(".")[0]
            if package not in sys.stdlib_module_names and module not in _WATCHING:
                return package in self._job.packages
            frame = frame.f_back
        return True

    def _hook(self, event: str, arguments: tuple[Any, ...]) -> None:
        if handler := self._handlers.get(event):
            handler(*arguments)  # type: ignore[operator]
            self._hand_on()

    def _become_worker(self) -> None:
        """A worker that outlived a killed script would hold the project's lock for ever."""
        ended, held = self._lifeline
        if self._workers_file < 0:
            os.close(held)
            handlers, self._handlers = self._handlers, {}
            flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT
            self._workers_file = os.open(f"{self._job.report_file}{WORKERS_SUFFIX}", flags, 0o600)
            self._handlers = handlers
        self.report = Report()

        def end_with_the_script() -> None:
            with suppress(OSError):
                os.read(ended, 1)
                os._exit(1)

        threading.Thread(target=end_with_the_script, daemon=True).start()

    def _hand_on(self) -> None:
        """A worker ends without notice, so it tells of each thing at once."""
        if self._workers_file >= 0 and any(vars(self.report).values()):
            news, self.report = self.report, Report()
            os.write(self._workers_file, f"{json.dumps(vars(news))}\n".encode())

    def _connected(self, path: object) -> None:
        self._used(path, writing=False)
        # SQLite keeps committed rows there for a time.
        if isinstance(path, str | os.PathLike) and os.path.isfile(path):
            name = self._data_name(full := os.path.abspath(path))
            if name and not _within(name, self._outputs):
                self._observe(f"{full}-wal")

    def stop(self) -> Report:
        self._handlers = {}
        own = set(map(self._shown, self._written))
        # What lay in a temporary folder was the work of the script's programs.
        gone = {self._shown(folder) for folder in self._folders_made if not os.path.exists(folder)}
        for noted in (self.report.observed, self.report.probed):
            for path in [path for path in noted if path in own or _within(path, gone)]:
                del noted[path]
        return self.report

    def _opened(self, path: object, mode: object, flags: int) -> None:
        self._used(path, writing=bool(flags & _WRITING))

    def _renamed(self, source: object, target: object, *folders: int) -> None:
        if max(folders) < 0:
            self._used(source, writing=True)
            self._used(target, writing=True)

    def _removed(self, path: object, folder: int) -> None:
        if folder < 0:
            self._used(path, writing=True)

    def _made_folder(self, path: object, *_: int) -> None:
        if isinstance(path, str | os.PathLike):
            self.report.probed.pop(self._shown(full := os.path.abspath(path)), None)
            if not os.path.exists(full):
                self._folders_made.add(full)

    def _used(self, given: object, writing: bool) -> None:
        if not isinstance(given, str | bytes | os.PathLike):
            return
        path = os.path.abspath(os.fsdecode(given))
        name = self._data_name(path)
        if name is None or path in self._sources:
            if writing:
                self._written.add(path)
            elif self._is_worth_noting(path) and not os.path.isdir(path):
                self._observe(path)
        elif _within(name, self._outputs) or name.endswith(PARTIAL_SUFFIX) or os.path.isdir(path):
            return
        elif writing and not _within(name, {"hand/inbox"}):
            self._refuse(
                f"The script writes {name}, which the build does not know as its output.",
                f'Give data("{name}") to a call that writes: write(), to_csv(), open(..., "w").',
            )
        elif not writing and name not in self._inputs and not self._is_input(name):
            self._refuse_undeclared(name)
        elif not writing and name not in self._inputs:
            self._observe(path)

    def _named(self, path: str) -> None:
        name = self._data_name(os.path.abspath(path))
        if name and name not in self._job.mentioned and not self._is_input(name):
            self._refuse_undeclared(name)

    def _listed(self, given: object) -> None:
        if not isinstance(given, str | os.PathLike):
            return
        path = os.path.abspath(given)
        caller = sys._getframe(2).f_code.co_filename
        importing = caller.startswith("<frozen importlib")
        if not importing and path not in sys.path and self._is_worth_noting(f"{path}/"):
            name = self._data_name(f"{path}/")
            known = (*self._inputs, *self._outputs)
            # The library lists a folder only for a declared glob. A script may want all its names.
            beside = known if caller.startswith(_LIBRARY) else self._outputs
            if name is None or not (
                _within(name[:-1], set(known)) or any(k.startswith(name) for k in beside)
            ):
                self._observe(f"{path}/")

    def _consult(self, path: str) -> None:
        name = self._data_name(path)
        if name is not None:
            self._consulted.add(name)
        if name is None or not _within(name, self._outputs):
            self._observe(path)

    def _setting(self, key: str) -> None:
        if key not in self.report.settings:
            self.report.settings.append(key)

    def _is_input(self, name: str) -> bool:
        declared = self._inputs | self._consulted
        return _within(name, declared) or any(matches(glob, name) for glob in self._inputs)

    def _is_worth_noting(self, path: str) -> bool:
        """Libraries count by version, and keep their caches in hidden folders."""
        below_root = self._shown(path)
        is_hidden_outside = below_root == path and "/." in path
        return not (
            path in self._sources
            or path.startswith(self._not_the_projects)
            or any(map(is_a_tools, below_root.split("/")))
            or (is_hidden_outside and not self._is_the_scripts_call())
            or path.endswith(".pyc")
            or (path.endswith(CONFIG_FILE) and self._is_reading_config())
        )

    def _is_reading_config(self) -> bool:
        """The library's own reads of the config count key by key."""
        frame = sys._getframe()
        while frame.f_back and frame.f_globals.get("__name__") != "dqmill.project":
            frame = frame.f_back
        return frame.f_code.co_name == "_load_config"

    def _observe(self, path: str) -> None:
        self.report.observed.setdefault(self._shown(path), signature(path))

    def _shown(self, path: str) -> str:
        return path.removeprefix(f"{self._job.root}/")

    def _data_name(self, path: str) -> str | None:
        return next((path[len(d) :] for d in self._data_dirs if path.startswith(d)), None)

    def _refuse_undeclared(self, name: str) -> None:
        self._refuse(
            f"The script uses {name} without declaring it, so the build would miss its changes.",
            f'Name it with a literal, data("{name}"), or with a glob that matches it.',
        )

    def _refuse(self, problem: str, advice: str) -> None:
        frame = sys._getframe()
        while frame.f_back and frame.f_code.co_filename not in self._sources:
            frame = frame.f_back
        found = frame.f_code.co_filename in self._sources
        file, line = (
            (frame.f_code.co_filename, frame.f_lineno) if found else (self._job.script, None)
        )
        error = DqError(problem, file=self._shown(file), line=line, advice=advice)
        self.report.refusal = self.report.refusal or str(error)
        if os.getpid() != self._pid:
            # A pool would wait for this worker for ever.
            self._hand_on()
            os.kill(self._pid, signal.SIGKILL)
        raise Refused


def _within(name: str, declared: set[str]) -> bool:
    return name in declared or not declared.isdisjoint(folders_above(name))
