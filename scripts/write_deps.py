"""Derive Make's rules from the scripts, and print the name of the file that holds them.

The Makefile runs this while it is parsed. `dq graph` and `dq why` show the same facts to people.
"""

from dqmill.scripts import write_deps

if __name__ == "__main__":
    write_deps()
