"""`dying.py STEP DELAY ARGUMENT...` runs `dq`, and kills it DELAY seconds after its STEPth write.

A kill at a random time would nearly always fall among the imports. Step 0 counts the steps.
"""

import atexit
import os
import signal
import sys
import threading

from dqmill.cli import main

STEPS = {"os.rename", "os.remove", "os.mkdir", "os.link", "sqlite3.connect", "subprocess.Popen"}
last, delay, taken, group = int(sys.argv[1]), float(sys.argv[2]), 0, os.getpgrp()


def count(event, arguments):
    global taken
    if event in STEPS or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
        taken += 1
        if taken == last and delay:
            threading.Timer(delay, os.killpg, [group, signal.SIGKILL]).start()
        elif taken == last:
            os.killpg(group, signal.SIGKILL)


sys.addaudithook(count)
atexit.register(lambda: print(f"\n{taken}", file=sys.stderr))
main(sys.argv[3:])
