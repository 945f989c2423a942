"""`stopwatch.py RESULT COMMAND...` writes a command's exit code, seconds and peak memory.

The peak is its largest process's. A child's peak starts at its parent's, hence this small one.
"""

import os
import sys
import time

PR_SET_CHILD_SUBREAPER = 36

if sys.platform == "linux":
    import ctypes

    # The build's server outlives `make` by a moment, and its scripts' memory counts too.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
seconds, peak = time.perf_counter() - start, usage.ru_maxrss
try:
    while True:
        peak = max(peak, os.wait3(0)[2].ru_maxrss)
except ChildProcessError:
    megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
with open(sys.argv[1], "w") as file:
    print(os.waitstatus_to_exitcode(status), seconds, megabytes, file=file)
