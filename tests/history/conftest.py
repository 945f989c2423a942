from datetime import date, timedelta
from pathlib import Path

import pytest


@pytest.fixture
def days():
    """Write t.csv from each day's amounts, starting on Monday 1 January 2024."""

    def write(*amounts, name="t.csv", spell=str):
        first = date(2024, 1, 1)
        rows = [f"{spell(first + timedelta(i))},{x}" for i, day in enumerate(amounts) for x in day]
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("\n".join(["day,amount", *rows]) + "\n")
        return name

    return write
