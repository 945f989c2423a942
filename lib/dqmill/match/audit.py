"""Measuring precision: a person judges a random sample of the accepted links."""

import json
import math
import zlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from dqmill.match.verdicts import DIFFERENT, SAME, UNSURE, Verdict, read_verdicts
from dqmill.notes import counted
from dqmill.project import Project

# With none of so many false, the precision is at least 0.98.
SAMPLE_SIZE = 200
# The standard normal deviate of a 95% interval.
DEVIATE = 1.96


@dataclass(frozen=True)
class Audit:
    """The answers on one sample. `name` says which links it was drawn from."""

    name: str
    same: int
    different: int
    unsure: int

    @classmethod
    def of(cls, name: str, verdicts: Iterable[Verdict]) -> "Audit":
        latest = {one.pair: one.verdict for one in verdicts if one.audit == name}
        counts = Counter(latest.values())
        return cls(name, counts[SAME], counts[DIFFERENT], counts[UNSURE])

    @property
    def size(self) -> int:
        return self.same + self.different + self.unsure

    @property
    def precision(self) -> float:
        """The share of true links among those that the reviewer was sure of."""
        sure = self.same + self.different
        return self.same / sure if sure else math.nan

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%. Its foot takes each unsure link for false, and its top for true."""
        if not self.size:
            return 0, 1
        return _wilson(self.same, self.size, -1), _wilson(self.same + self.unsure, self.size, 1)

    def facts(self) -> dict[str, Any]:
        return {
            **vars(self),
            "precision": round(self.precision, 4),
            "interval": [round(bound, 4) for bound in self.interval],
        }

    def __str__(self) -> str:
        if math.isnan(self.precision):
            return f"{self.name}: no link of the sample is judged yet"
        low, high = self.interval
        unsure = f", {self.unsure:,} unsure" if self.unsure else ""
        return (
            f"{self.name}: precision {self.precision:.3f} (95% interval {low:.3f} to {high:.3f}), "
            f"from {counted(self.size, 'link')}: {self.different:,} false{unsure}"
        )


def audit_name(sources: Iterable[str], untaught: np.ndarray, stated: object) -> str:
    """Names the tables, and marks their scores or weights before an audit's verdicts move them."""
    mark = zlib.crc32(np.sort(untaught).tobytes(), zlib.crc32(repr(stated).encode()))
    return f"{' and '.join(source or 'a table' for source in sources)} ({mark:08x})"


def _wilson(true: int, size: int, side: int) -> float:
    spread = DEVIATE * math.sqrt(true * (size - true) / size + DEVIATE**2 / 4)
    return min(max((true + DEVIATE**2 / 2 + side * spread) / (size + DEVIATE**2), 0), 1)


def current_audits(project: Project, scripts: Iterable[str]) -> list[Audit]:
    """The audits of the links that these scripts last made. Those of earlier links do not count."""
    digests = (file for script in scripts for file in project.notes_of(script).glob("match-*.json"))
    names = {json.loads(file.read_bytes()).get("audit") for file in digests} - {None, ""}
    if not names:
        return []
    verdicts = read_verdicts(project.data_dir / "hand" / "verdicts.csv", missing_ok=True)
    audits = (Audit.of(name, verdicts) for name in sorted(names))
    return [audit for audit in audits if audit.same or audit.different]
