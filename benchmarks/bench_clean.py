"""The cleaners beside dateutil, Decimal and nameparser applied to each row of a column.

Both sides are timed in this process, on a column that is already loaded, and must agree.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import dateutil.parser
import nameparser
import numpy as np
import pandas as pd
from dqmill.clean import parse_dates, parse_money, parse_names
from harness import Timing, report
from nicknames import NickNamer

ROWS = 1_000_000


def some_dates(random: np.random.Generator, count: int) -> list[str]:
    days = pd.date_range("2000-01-01", periods=count // 2)
    return [*days.strftime("%m/%d/%Y"), *days.strftime("%d %b %Y")]


def some_amounts(random: np.random.Generator, count: int) -> list[str]:
    amounts = random.lognormal(8, 2, count) * random.choice([1, -1], count, p=[0.95, 0.05])
    return [f"{'-' * int(amount < 0)}${abs(amount):,.2f}" for amount in amounts]


def some_names(random: np.random.Generator, count: int) -> list[str]:
    """Half as `LAST, FIRST M`; a quarter with a title, suffix, particle or hyphen."""
    given = sorted(name.title() for name in NickNamer().nickname_lookup if len(name) > 3)
    given = [name for name in given if name.isalpha()]
    endings = ["son", "ton", "ley", "field", "wood", "berg", "stead", "worth"]
    forms = {
        "{0} {2}": 0.2,
        "{0} {1}. {2}": 0.2,
        "{2}, {0} {1}": 0.35,
        "{2}, {0} {1} Jr": 0.1,
        "Dr. {0} {2}": 0.05,
        "{0} de {2}": 0.05,
        "{2}-Test, {0}": 0.05,
    }
    columns = (
        random.choice(list(forms), count, p=list(forms.values())),
        random.choice(given, count),
        random.choice(list("ABCDEFGHJKLMPRSTW"), count),
        np.char.add(random.choice(given, count), random.choice(endings, count)),
    )
    names = [form.format(*parts) for form, *parts in zip(*columns, strict=True)]
    return [name.upper() if "," in name else name for name in names]


@dataclass(frozen=True)
class Case:
    values: Callable[[np.random.Generator, int], list[str]]
    distinct_share: float
    ours: Callable[[pd.Series], pd.Series]
    peer: str
    theirs: Callable[[str], object]
    # A slow peer runs on this share of the rows, and its time is scaled up.
    peer_share: float = 1


def decimal_of(text: str) -> Decimal:
    return Decimal(text.replace("$", "").replace(",", ""))


CASES = {
    "dates": Case(
        some_dates,
        0.015,
        parse_dates,
        "dateutil",
        lambda text: dateutil.parser.parse(text).date().isoformat(),
    ),
    "money": Case(some_amounts, 0.02, parse_money, "Decimal", decimal_of),
    "money-few-repeats": Case(some_amounts, 0.5, parse_money, "Decimal", decimal_of),
    "names": Case(
        some_names,
        0.05,
        lambda column: parse_names(column)["last_name"],
        "nameparser",
        lambda text: nameparser.parse(text).family,
        peer_share=0.2,
    ),
}


def timed(work: Callable[[], Any], clock: Callable[[], float]) -> tuple[float, Any]:
    start = clock()
    result = work()
    return clock() - start, result


def run(name: str, rows: int, clock: Callable[[], float]) -> None:
    case, random = CASES[name], np.random.default_rng(1)
    values = pd.Series(case.values(random, int(rows * case.distinct_share)), dtype="str")
    column = values.take(random.integers(len(values), size=rows)).reset_index(drop=True)
    sample = column[: int(rows * case.peer_share)]
    # One run each: a second would find the cleaners' caches warm.
    ours, cleaned = timed(lambda: case.ours(column), clock)
    theirs, expected = timed(lambda: sample.map(case.theirs), clock)
    pairs = zip(cleaned[:20_000], expected[:20_000], strict=False)
    same = np.mean([str(one).lower() == str(other).lower() for one, other in pairs])
    if same < 0.999:
        raise SystemExit(f"{name}: only {same:.1%} of the results agree with {case.peer}'s.")
    scaled = "" if case.peer_share == 1 else f", scaled from {len(sample):,} rows"
    title = f"{name}: {rows:,} rows, {column.nunique():,} distinct"
    peer = f"{case.peer} by Series.map{scaled}"
    report(title, Timing(ours), peer, Timing(theirs / case.peer_share), "10x")
    if case.peer == "Decimal":
        # This peer is so quick that most of its time goes to Series.map.
        texts = sample.tolist()
        bare, _ = timed(lambda: [case.theirs(text) for text in texts], clock)
        report(title, Timing(ours), "Decimal in a loop over a list", Timing(bare), "none")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", choices=CASES, help="run just this one")
    parser.add_argument("--quick", action="store_true", help="use a fiftieth of the rows")
    parser.add_argument("--cpu", action="store_true", help="count CPU seconds, on a busy machine")
    options = parser.parse_args()
    for name in [options.case] if options.case else CASES:
        rows = ROWS // 50 if options.quick else ROWS
        run(name, rows, time.process_time if options.cpu else time.perf_counter)
