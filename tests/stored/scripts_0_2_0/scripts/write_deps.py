"""Derive Make's rules from the scripts, and print the name of the file that holds them.

The Makefile runs this while it is parsed. `dq graph` and `dq why` show the same facts to people.
"""

import sys

from dqmill.build import idle

if __name__ == "__main__":
    options = dict(argument.removeprefix("--").partition("=")[::2] for argument in sys.argv[1:])
    if options.keys() <= {"make-pid"} and idle.nothing_changed():
        print(idle.IDLE_RULES)
    else:
        from dqmill.build.session import main

        sys.exit(main(options))
