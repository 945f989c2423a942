"""The recipe of an idle `make` whose scripts read variables: `confirm MAKE GOAL [STATUS]`.

If one has changed, this process becomes a second Make, which runs only the derived rules.
"""

import os
import sys

from dqmill.build.idle import IDLE_TEXT, variables_are_unchanged


def main() -> None:
    make, goal, *status = sys.argv[1:]
    if variables_are_unchanged():
        if status:
            with open(IDLE_TEXT, "rb") as text:
                os.write(1, text.read())
        os._exit(int(status[0]) if status else 0)
    from dqmill.build.session import rules_for

    # The outer Make holds no lock, so this one must wait for any other that does.
    building = os.environ.pop("DQ_BUILDING", "")
    rules = rules_for({"make-pid": str(os.getpid()), "variables": ""})
    os.execvpe(
        make,
        [make, "--no-print-directory", "-f", rules, goal],
        {**os.environ, "DQ_BUILDING": building},
    )
