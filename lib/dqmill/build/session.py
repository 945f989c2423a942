"""What happens while Make parses: take the lock, recover, plan, write rules, leave a server."""

import fcntl
import marshal
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from contextlib import chdir, suppress
from pathlib import Path

from dqmill.build import idle, inbox, postbuild, sweep
from dqmill.build.attempt import JOURNALS
from dqmill.build.builder import Builder, ScriptFailed
from dqmill.build.client import LOCK_FILE, SOCKET_FILE
from dqmill.build.journal import Journal
from dqmill.build.launcher import Caller, Launcher
from dqmill.build.makefile import RULES, building_rules, step_keys
from dqmill.build.outcome import FAILURES
from dqmill.build.plan import BuildPlan
from dqmill.build.preload import Forker
from dqmill.core import (
    EXIT_COULD_NOT_RUN,
    DqError,
    explained,
    short_path,
    unknown_key_warnings,
    write_whole,
)
from dqmill.notes import notes_dir, say
from dqmill.project import CONFIG_FILE, LAST_REFRESH, Project

AFTER_A_FAULT = "The last good files are kept. Fix this, then run make again."


class Server:
    def __init__(self, builder: Builder, keys: dict[str, str], scratch: Path) -> None:
        self._builder = builder
        self._scripts = {key: script for script, key in keys.items()}
        self._actions = {
            "run": builder.run,
            "run-for-all": builder.run_before_finishing,
            "settle": builder.settle,
        }
        self._stopping = threading.Event()
        self._listener = socket.socket(socket.AF_UNIX)
        with chdir(scratch):
            self._listener.bind(SOCKET_FILE)
        self._listener.listen(socket.SOMAXCONN)

    def serve_while_alive(self, make_pid: int) -> None:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: self._stopping.set())
        woken, wake = socket.socketpair()
        threading.Thread(target=_wait_for_end, args=(make_pid, wake), daemon=True).start()
        threads: list[threading.Thread] = []
        while woken not in select.select([self._listener, woken], [], [])[0]:
            threads = [thread for thread in threads if thread.is_alive()]
            threads.append(threading.Thread(target=self._answer, args=self._listener.accept()[:1]))
            threads[-1].start()
        self._stopping.set()
        self._listener.close()
        for thread in threads:
            thread.join()
        with suppress(OSError):
            self._builder.close()

    def _answer(self, connection: socket.socket) -> None:
        with connection, suppress(OSError, EOFError):
            size, streams, *_ = socket.recv_fds(connection, 4, 3)
            try:
                message = connection.recv(int.from_bytes(size), socket.MSG_WAITALL)
                request, environment = marshal.loads(message)
                status = self._do(request, Caller(connection, streams, environment, self._stopping))
            finally:
                for stream in streams:
                    os.close(stream)
            connection.send(bytes([status]))

    def _do(self, request: list[str], caller: Caller) -> int:
        try:
            if caller.has_left:
                return EXIT_COULD_NOT_RUN
            if request == ["finish"]:
                return self._builder.finish(caller)
            self._actions[request[0]](self._scripts[request[1]], caller)
            return 0
        except DqError as error:
            fault = error
        except OSError as error:
            fault = explained(error, AFTER_A_FAULT)
        except Exception:
            fault = DqError(traceback.format_exc())
        if not caller.has_left:
            self._builder.report_failure(fault)
        if str(fault) and not isinstance(fault, ScriptFailed):
            caller.err(str(fault))
        return EXIT_COULD_NOT_RUN


def _wait_for_end(pid: int, wake: socket.socket) -> None:
    """Wake the server when a process has ended, even if nothing has collected its status."""
    try:
        select.select([os.pidfd_open(pid)], [], [])
    except (AttributeError, OSError):
        asked = ["ps", "-o", "stat=", "-p", str(pid)]
        while subprocess.run(asked, capture_output=True).stdout.strip()[:1] not in (b"", b"Z"):
            time.sleep(0.2)
    finally:
        wake.close()


RAW_MAKER = "scripts/make_raw.py"


def main(options: dict[str, str], head_start: Forker | None = None) -> int:
    print(rules_for(options, head_start), flush=True)
    return 0


def rules_for(options: dict[str, str], head_start: Forker | None = None) -> str:
    """The name of the rules that Make should include. If there are none, say why and exit."""
    try:
        project = Project(CONFIG_FILE)
        lock, waited = _lock(project)
        # What it imported before a long wait may be out of date.
        head_start = None if waited else head_start
        if lock is None:
            return _join_outer_make(options)
        _recover(project)
        if "clean" not in options:
            return _start(project, lock, options, head_start)
        for message in sweep.clean(BuildPlan(project)):
            say(message)
        sys.exit(0)
    except DqError as error:
        say(str(error))
    except OSError as error:
        say(str(explained(error, AFTER_A_FAULT)))
    except KeyboardInterrupt:
        pass
    sys.exit(EXIT_COULD_NOT_RUN)


def _lock(project: Project) -> tuple[int | None, bool]:
    """The project's lock, and whether that took a wait. A make started by its holder gets none."""
    project.state_dir.mkdir(exist_ok=True)
    lock = os.open(LOCK_FILE, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        if os.environ.get("DQ_BUILDING") == str(project.root) and _is_served(lock):
            return None, False
        _wait_for(lock)
        return lock, True
    return lock, False


def _is_served(lock: int) -> bool:
    """An outer make with nothing to do holds no lock, so the holder may be one that is leaving."""
    scratch = os.pread(lock, 4096, 0)
    with suppress(OSError), socket.socket(socket.AF_UNIX) as server, chdir(scratch):
        return server.connect_ex(SOCKET_FILE) == 0
    return False


def _join_outer_make(options: dict[str, str]) -> str:
    if notes_dir() or options.keys() - {"make-pid"}:
        raise DqError(
            "This make was started by another in the same project, and would wait for it.",
            advice="Run them one after the other.",
        )
    return RULES


def _wait_for(lock: int) -> None:
    # The last build's server may still be leaving, which is not worth a line.
    notice = threading.Timer(1, say, ["Waiting for another make in this project to end."])
    notice.start()
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
    finally:
        notice.cancel()
        notice.join()


def _recover(project: Project) -> None:
    for journal in Journal.unfinished(project.state_dir / JOURNALS, project.root):
        say("An earlier build was cut off. Restoring the files that it was writing.")
        for kept in journal.roll_back(displaced=project.state_dir / sweep.DISPLACED):
            say(f"The version found in its place is kept as {short_path(kept)}.")


def _start(project: Project, lock: int, options: dict[str, str], head_start: Forker | None) -> str:
    refreshing, forcing = "refresh" in options, "always-make" in options
    if refreshing:
        write_whole(LAST_REFRESH, os.urandom(8).hex())
    if options.keys() <= {"make-pid"} and idle.nothing_changed():
        return idle.IDLE_RULES
    if os.path.exists(RAW_MAKER) and not (project.data_dir / "raw").exists():
        _make_raw(lock)
    _keep_cells_from_git(project)
    for warning in unknown_key_warnings(project.config):
        say(warning)
    (project.state_dir / FAILURES).unlink(missing_ok=True)
    plan = BuildPlan(project)
    try:
        plan.require_no_problems(refreshing, steps=())
    except DqError:
        postbuild.report_failure(project, *plan.problems(refreshing))
        raise
    forced = {p for p, step in plan.graph.steps.items() if forcing or (refreshing and step.fetches)}
    stale = list(plan.stale(forced | plan.reading_variables | plan.lacking.keys()))
    keys = step_keys(plan)
    write_whole(RULES, building_rules(plan, keys, dict.fromkeys(stale)))
    if "make-pid" in options:
        scratch = _new_scratch(lock)
        launcher = Launcher(plan.root, lock, head_start)
        builder = Builder(plan, stale, forced, refreshing, launcher, scratch)
        _detach(Server(builder, keys, scratch), int(options["make-pid"]), scratch)
    return RULES


def _make_raw(lock: int) -> None:
    maker = subprocess.run([sys.executable, RAW_MAKER], stdout=sys.stderr, pass_fds=[lock])
    if maker.returncode:
        raise DqError("The raw files could not be made.", file=RAW_MAKER)


def _keep_cells_from_git(project: Project) -> None:
    """Earlier versions left them in the inbox and in the verdicts file."""
    if warning := inbox.hide_inbox(project):
        say(warning)
    if inbox.holds_records(project):
        migration = [sys.executable, "-P", "-m", "dqmill.match.recording"]
        if subprocess.run(migration, cwd=project.root, stdout=sys.stderr).returncode:
            raise DqError("The verdicts could not be brought to their present format.")


def _new_scratch(lock: int) -> Path:
    """A private folder for the socket. The lock file names it, for recipes to find."""
    scratch = Path(tempfile.mkdtemp(prefix="dqmill-"))
    os.ftruncate(lock, 0)
    os.pwrite(lock, os.fsencode(scratch), 0)
    return scratch


def _detach(server: Server, make_pid: int, scratch: Path) -> None:
    """Leave the server running, with none of the streams that Make waits on."""
    if os.fork():
        return
    try:
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in (0, 1, 2):
            os.dup2(nowhere, stream)
        server.serve_while_alive(make_pid)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(0)
