#!/usr/bin/env python3
"""Split a PDF into single pages. Run it with --help."""

from dqmill.cli.pdf_scripts import split_pdf

if __name__ == "__main__":
    split_pdf()
