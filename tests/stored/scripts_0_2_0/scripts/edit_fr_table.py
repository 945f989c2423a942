#!/usr/bin/env python3
"""Insert or remove rows of a table labelled for Azure. Run it with --help."""

from dqmill.cli.pdf_scripts import edit_fr_table

if __name__ == "__main__":
    edit_fr_table()
