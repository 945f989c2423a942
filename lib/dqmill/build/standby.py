"""`standby MODULE PRELOAD...` imports while the scripts run, and is then told to run MODULE."""

import marshal
import os
import runpy
import socket
import sys

from dqmill.build.forker import preload

if __name__ == "__main__":
    preload(sys.argv[2:])
    with socket.socket(fileno=os.dup(0)) as build:
        first, streams, *_ = socket.recv_fds(build, 1, 3)
        if not first:
            os._exit(0)
        with build.makefile("rb") as request:
            arguments, environment = marshal.load(request)
    for standard, descriptor in enumerate(streams):
        os.dup2(descriptor, standard)
        os.close(descriptor)
    os.environ.clear()
    os.environ.update(environment)
    module, sys.argv[1:] = sys.argv[1], arguments
    runpy.run_module(module, run_name="__main__", alter_sys=True)
