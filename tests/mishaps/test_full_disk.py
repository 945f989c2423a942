"""Each command runs on a real, small file system in memory, which only it can see."""

import shutil
import subprocess

import pytest
from dqmill.match import read_ledger

pytestmark = pytest.mark.slow

APART = ["unshare", "--map-root-user", "--mount"]
# Moves the project to a disk with $1 kB free, runs the rest, and brings back what is left.
NEARLY_FULL = """
    free=$1; shift; cd ..; mv copy outside; mkdir copy
    mount -t tmpfs -o size=16m none copy && cp -a outside/. copy && rm -r outside || exit 99
    mkdir copy/.tmp; head -c ${free}K /dev/zero > copy/.spare
    cat /dev/zero > copy/.filler 2> /dev/null; rm copy/.spare
    (cd copy && TMPDIR=$PWD/.tmp "$@"); status=$?
    rm -r copy/.filler copy/.tmp; cp -a copy outside; umount -l copy; rmdir copy; mv outside copy
    exit $status
"""


@pytest.fixture(autouse=True)
def small_disks(tmp_path):
    trial = [*APART, "mount", "-t", "tmpfs", "none", tmp_path]
    if not shutil.which("unshare") or subprocess.run(trial, capture_output=True).returncode:
        pytest.skip("this system does not let a test mount a small disk of its own")


def on_full_disk(shell, kilobytes, *command):
    result = shell(*APART, "sh", "-c", NEARLY_FULL, "sh", kilobytes, *command, expect=None)
    assert "Traceback" not in result.stderr, result.stderr
    assert result.returncode in (0, 2), result.stderr
    return result


def test_a_full_disk_is_named_and_harms_nothing(command, fresh, survived, shell):
    statuses = []
    for kilobytes in (0, 4, 12, 28, 60, 124, 252):
        root = fresh()
        result = on_full_disk(shell, kilobytes, "dq", *command)
        statuses.append(result.returncode)
        finished = survived(root, f"{kilobytes} kB free: {result.stderr}")
        if result.returncode == 0:
            assert finished, f"{kilobytes} kB free: {result.stderr}"
            break
        assert "space" in result.stderr or "full" in result.stderr, result.stderr
    assert statuses[0] == 2


@pytest.mark.parametrize("kilobytes", [0, 8, 16, 24, 40, 100])
def test_make_on_a_full_disk_keeps_the_ledger(fresh, shell, kilobytes):
    root = fresh()
    ledger = root / "data/ledger/person.csv"
    before = read_ledger(ledger).entries.to_pylist()
    with (root / "data/raw/left.csv").open("a") as file:
        file.write("a7,Gus Pell,1990-01-01\n")
    on_full_disk(shell, kilobytes, "make")
    assert all(entry in read_ledger(ledger).entries.to_pylist() for entry in before)
    shell("make", cwd=root)
    after = read_ledger(ledger).entries.to_pylist()
    assert [entry["record"] for entry in after if entry not in before] == ["a7"]
    assert "Gus Pell" in (root / "data/fuse/person.csv").read_text()
