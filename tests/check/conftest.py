import json
from pathlib import Path

import pytest


@pytest.fixture
def file():
    """Write text, bytes, or anything else as JSON, in the test's own folder."""

    def write(name, content):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else json.dumps(content, indent=1)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    return write


@pytest.fixture(scope="session")
def failures():
    """A report's failures as {(rule, column): lines}."""

    def lines(report):
        found = {}
        for result in report.results:
            if result.status not in ("pass", "empty"):
                places = [] if result.lines is None else result.lines.tolist()
                key = result.rule, result.column
                found[key] = sorted([*found.get(key, []), *places])
        return found

    return lines
