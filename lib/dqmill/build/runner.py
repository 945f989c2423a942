"""Runs one script as `__main__`, under watch, in a process that then ends as Python always does."""

import atexit
import errno
import json
import os
import sys
import traceback
from importlib.machinery import (
    EXTENSION_SUFFIXES,
    ExtensionFileLoader,
    FileFinder,
    SourceFileLoader,
    SourcelessFileLoader,
)
from types import CodeType, ModuleType

from dqmill.build.messages import RunRequest
from dqmill.build.watch import Refused, Watch
from dqmill.core import EXIT_COULD_NOT_RUN, DqError, explained, short_path
from dqmill.notes import say

_OWN_FILES = os.path.dirname(__file__)


class _UncachedLoader(SourceFileLoader):
    """Python trusts cached bytecode after an edit that keeps a file's size and second."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


_LOADERS = (
    (ExtensionFileLoader, EXTENSION_SUFFIXES),
    (_UncachedLoader, [".py"]),
    (SourcelessFileLoader, [".pyc"]),
)


def run(job_file: int) -> RunRequest:
    with open(job_file, "rb") as file:
        job = RunRequest(**json.load(file))
    os.environ.clear()
    os.environ.update(job.environment)
    if job.root in sys.path:
        sys.path.remove(job.root)
    watch = Watch(job)
    # Exit handlers run in reverse, so this one sees what the script's own handlers do.
    atexit.register(_send_report, watch, job, list(sys.path), os.getpid())
    script = os.path.join(job.root, job.script)
    _import_as_script_would(job, script, watch)
    main = ModuleType("__main__")
    main.__file__ = sys.argv[0] = script
    del sys.argv[1:]
    sys.modules["__launcher__"], sys.modules["__main__"] = sys.modules["__main__"], main
    watch.start()
    try:
        exec(_UncachedLoader("__main__", script).get_code("__main__"), vars(main))
    except (Refused, KeyboardInterrupt):
        sys.exit(EXIT_COULD_NOT_RUN)
    except Exception as error:
        _show(error, job)
        sys.exit(EXIT_COULD_NOT_RUN)
    return job


def _import_as_script_would(job: RunRequest, script: str, watch: Watch) -> None:
    search = [os.path.dirname(script), job.root]
    sys.path[:0] = search
    folders = {*search, *(os.path.dirname(os.path.join(job.root, file)) for file in job.sources)}
    for folder in folders:
        sys.path_importer_cache[folder] = FileFinder(folder, *_LOADERS)

    def uncached(folder: str) -> FileFinder:
        """For a folder that the script itself puts on the path."""
        if watch.is_installed(os.path.abspath(folder)) or not os.path.isdir(folder):
            raise ImportError
        return FileFinder(folder, *_LOADERS)

    sys.path_hooks.insert(0, uncached)


def _show(error: Exception, job: RunRequest) -> None:
    """The script's own traceback. An error meant for users needs only the line that met it."""
    shown = traceback.TracebackException.from_exception(error)
    shown.stack[:] = [
        frame
        for frame in shown.stack
        if not frame.filename.startswith((_OWN_FILES, "<frozen importlib"))
    ]
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        error = explained(error)
    if not isinstance(error, DqError):
        say("".join(shown.format()).rstrip())
        return
    sources = {os.path.join(job.root, source) for source in job.sources}
    places = [
        f"{short_path(f.filename)}, line {f.lineno}" for f in shown.stack if f.filename in sources
    ]
    say(f"{error}\n  at {places[-1]}" if places else str(error))


def _send_report(watch: Watch, job: RunRequest, libraries: list[str], pid: int) -> None:
    if os.getpid() != pid:
        return
    report = watch.stop()
    for name, module in list(sys.modules.items()):
        if "." in name or name.startswith("_") or name in sys.stdlib_module_names:
            continue
        file = getattr(module, "__dict__", {}).get("__file__") or ""
        folder = os.path.dirname(file.removesuffix("/__init__.py"))
        if file and (folder in libraries or not file.startswith(job.root)):
            report.imported.append(name)
    try:
        with open(job.report_file, "w") as file:
            json.dump(vars(report), file)
    except OSError as error:
        say(str(explained(error)))
        os._exit(EXIT_COULD_NOT_RUN)


if __name__ == "__main__":
    run(int(sys.argv[1]))
