import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from dqmill import DqError
from dqmill.core import WorkerDiedError, in_parallel
from dqmill.fetch import Cause, FetchError

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


@pytest.fixture(params=[pytest.param("linux", marks=on_linux), "darwin"])
def platform(request, monkeypatch):
    monkeypatch.setattr(sys, "platform", request.param)
    return request.param


def answers(work, items):
    with in_parallel(work, items, 3) as found:
        return list(found)


def test_answers_keep_their_order_and_only_linux_forks(platform):
    def work(number):
        time.sleep(0.02 * (number == 0))
        return number, os.getpid()

    numbers, processes = zip(*answers(work, range(40)), strict=True)
    assert numbers == tuple(range(40))
    assert (os.getpid() in processes) == (platform != "linux")
    assert len(set(processes)) == (3 if platform == "linux" else 1)


@pytest.mark.parametrize(
    "error",
    [
        DqError("Bad.", file="a.csv", line=3, column="pay", advice="Mend it."),
        FetchError("HTTP 404", Cause.BAD_ANSWER, retries=2),
        FileNotFoundError(2, "No such file", "a.csv"),
    ],
)
def test_the_first_error_comes_back_whole(platform, error):
    def work(number):
        time.sleep(0.02 * (number == 1))
        if number:
            raise error if number == 1 else KeyError(number)

    with pytest.raises(type(error)) as caught:
        answers(work, range(3))
    assert str(caught.value) == str(error)
    assert vars(error).items() <= vars(caught.value).items()


@on_linux
def test_an_error_that_cannot_be_pickled_comes_back_as_its_traceback():
    def work(number):
        raise ValueError("the cause", lambda: None)

    with pytest.raises(RuntimeError, match="the cause"):
        answers(work, range(2))


@on_linux
def test_a_worker_that_dies_is_an_error():
    with pytest.raises(WorkerDiedError):
        answers(lambda number: number == 2 and os.kill(os.getpid(), signal.SIGKILL), range(5))


STUCK = """
import os, subprocess
from dqmill.core import in_parallel

def work(_):
    program = subprocess.Popen(["sleep", "60"])
    os.write(1, f"{os.getpid()} {program.pid}\\n".encode())
    sum(range(3 * 10**9))  # It never lets another thread run.

with in_parallel(work, range(2), 2) as answers:
    list(answers)
"""


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@on_linux
@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_parent_leaves_no_worker_nor_any_program_of_theirs(ending):
    with subprocess.Popen([sys.executable, "-c", STUCK], stdout=subprocess.PIPE) as parent:
        started = [int(pid) for _ in range(2) for pid in parent.stdout.readline().split()]
        parent.send_signal(ending)
    deadline = time.monotonic() + 5
    while (left := list(filter(is_running, started))) and time.monotonic() < deadline:
        time.sleep(0.01)
    for pid in left:
        os.kill(pid, signal.SIGKILL)
    assert (len(started), left) == (4, [])
