#!/usr/bin/env python3
"""Extract a PDF's tables through Azure. Run it with --help."""

from dqmill.cli.pdf_scripts import extract_tables_from_doc

if __name__ == "__main__":
    extract_tables_from_doc()
