import random
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

# Those that write what cannot be made again are killed most.
KILLS = {"commit": 30, "run": 20, "review": 15, "deploy": 15, "check": 15, "generate": 15}


def dying(step, delay, command):
    program = [sys.executable, Path(__file__).with_name("dying.py"), str(step), str(delay)]
    return subprocess.run(
        [*program, *command],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        start_new_session=True,
        timeout=300,
    )


def test_a_kill_at_any_moment_leaves_all_whole(command, fresh, survived):
    fresh()
    steps, chance = int(dying(0, 0, command).stderr.split()[-1]), random.Random(0)
    wanted, killed = KILLS.get(command[0], 7), 0
    for _ in range(4 * wanted):
        step, delay = chance.randint(1, steps), chance.choice([0, chance.expovariate(300)])
        root = fresh()
        killed += dying(step, delay, command).returncode == -signal.SIGKILL
        survived(root, f"killed {delay:.4f} s after step {step} of {steps}")
        if killed == wanted:
            break
    assert killed == wanted
