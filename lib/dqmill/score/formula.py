"""From errors and lateness to a score, and to the sentence that explains it."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from dqmill.notes import counted

FULL_SCORE = 100
DAYS_PER_MONTH = 30
# goodtables has no code for a title, which it takes for the header. It weighs as a blank row does.
TITLE_ROW = "title-row"
CUSTOM_WEIGHT = 1
COLUMNS_NAMED = 5

REPAIRS = {
    TITLE_ROW: "remove the rows above the header",
    "blank-header": "name or remove the columns without a header",
    "duplicate-header": "give each column its own name",
    "blank-row": "remove the blank rows",
    "duplicate-row": "remove the duplicate rows",
    "extra-value": "cut the long rows to the header's width",
    "missing-value": "complete the short rows",
    "non-matching-header": "name and order the columns as the schema does",
    "extra-header": "remove the columns that the schema lacks",
    "missing-header": "add the columns that the schema requires",
    "type-or-format-error": "write values in the schema's type and format",
    "required-constraint": "fill the required cells",
    "unique-constraint": "remove the repeated keys",
}


@dataclass(frozen=True)
class Assessment:
    """What is wrong with one file. `fatal` says why it is no table at all."""

    counts: Mapping[str, int] = field(default_factory=dict)
    rows: int = 0
    fatal: str = ""
    past_limit: bool = False
    days_late: float = 0
    remark: str = ""
    custom_weights: Mapping[str, float] = field(default_factory=dict)
    # The schema's names for the columns that have each error.
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @property
    def score(self) -> int:
        return 0 if self.fatal else _after(sum(loss for loss, _, _ in self._losses()))

    @property
    def summary(self) -> str:
        if self.fatal:
            return f"Scores 0: {self.fatal}. Best repair: publish a plain table at this address."
        if not (losses := self._losses()):
            return f"No errors. {self.remark}".strip()
        where = "; ".join(f"{loss:.1f} for {what}" for loss, what, _ in losses)
        gain = _after(sum(loss for loss, _, _ in losses[1:])) - self.score
        worth = f"+{gain}" if gain or self.score else "more is needed to rise above 0"
        return f"Lost {where}. Best repair: {losses[0][2]} ({worth}). {self.remark}".strip()

    def _weight(self, code: str) -> float:
        usual = goodtables_errors().get(code, {}).get("weight", CUSTOM_WEIGHT)
        return self.custom_weights.get(code, usual)

    def _losses(self) -> list[tuple[float, str, str]]:
        """Points, their cause and its repair, the dearest first."""
        losses = [
            (
                self._weight(code) * count / harmonic(count),
                f"{code} ({count:,}){_within(self.columns.get(code, ()))}",
                REPAIRS.get(code, f"correct what fails {code}"),
            )
            for code, count in sorted(self.counts.items())
            if count
        ]
        if self.days_late > 0:
            late = f"being {counted(math.ceil(self.days_late), 'day')} late"
            losses.append((self.days_late / DAYS_PER_MONTH, late, "publish on time"))
        return sorted(losses, key=lambda loss: -loss[0])


def _within(columns: Sequence[str]) -> str:
    named = ", ".join('"' + name.replace('"', "'") + '"' for name in columns[:COLUMNS_NAMED])
    more = f" and {len(columns) - COLUMNS_NAMED} more" if columns[COLUMNS_NAMED:] else ""
    return named and f" in {named}{more}"


@cache
def harmonic(count: int) -> float:
    if count <= 1000:
        return math.fsum(1 / term for term in range(1, count + 1))
    euler = 0.5772156649015329
    return math.log(count) + euler + 1 / (2 * count) - 1 / (12 * count**2)


@cache
def goodtables_errors() -> dict[str, dict[str, Any]]:
    # Read as data, because importing goodtables takes a quarter of a second.
    package = find_spec("goodtables")
    assert package and package.origin
    errors = json.loads(Path(package.origin).with_name("spec.json").read_bytes())["errors"]
    return {**errors, TITLE_ROW: errors["blank-row"]}


def _after(loss: float) -> int:
    return max(0, round(FULL_SCORE - loss))
