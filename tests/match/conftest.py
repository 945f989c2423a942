import importlib
import sys
from pathlib import Path

import pytest

BENCHMARKS = str(Path(__file__).parents[2] / "benchmarks")


def benchmark_module(name):
    sys.path.append(BENCHMARKS)
    try:
        return importlib.import_module(name)
    finally:
        sys.path.remove(BENCHMARKS)


@pytest.fixture(scope="session")
def invent():
    """The benchmark's invented people."""
    return benchmark_module("people")


@pytest.fixture(scope="session")
def bench():
    return benchmark_module("bench_link")


@pytest.fixture
def rosters(invent):
    """Two tables of 400 people, 200 of whom are in both under one id."""
    everyone = invent.people(600)
    return everyone[:400].set_index("person"), invent.mistyped(everyone[200:]).set_index("person")
