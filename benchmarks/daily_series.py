"""Invented daily tables with growth, seasons and segments of very different sizes, and faults.

Each table has the columns `day` and `segment`. None of its days is at fault, though they hold what
sound feeds do: late reports, small corrections, remarks, and a column that starts or stops.
"""

import numpy as np
import pandas as pd

REMARKS = ["late delivery", "Figures for two laboratories are missing", "recount after an audit"]


def _calendar(days):
    dates = pd.date_range("2023-01-02", periods=days)
    return dates.strftime("%Y-%m-%d").to_numpy(), dates.day_of_week.to_numpy()


def _drift(random, shape, step):
    return np.exp(np.cumsum(random.normal(0, step, shape), axis=0))


def _remarks(random, count, share):
    return np.where(random.random(count) < share, random.choice(REMARKS, count), None)


def _panel(labels, names, columns):
    keys = {"day": np.repeat(labels, len(names)), "segment": np.tile(names, len(labels))}
    return pd.DataFrame(keys | {name: np.ravel(values) for name, values in columns.items()})


def epidemic(random, days, regions=20):
    """A row for each region: two waves, running totals, and fewer reports after a weekend."""
    labels, weekday = _calendar(days)
    t, shape = np.arange(days)[:, None], (days, regions)
    size = np.geomspace(4000, 30, regions)
    peaks = [(35, 13, 0.4), (255, 28, 1.0), (370, 30, 0.7)]
    lag = random.normal(0, 5, regions)
    wave = 0.002 + sum(high * np.exp(-(((t - at - lag) / wide) ** 2)) for at, wide, high in peaks)
    week = np.array([0.65, 0.9, 1.05, 1.15, 1.2, 1.1, 0.95])[weekday, None]
    rate = size * wave * week * _drift(random, shape, 0.03) * random.gamma(12, 1 / 12, shape)
    new = random.poisson(rate)
    tested = random.poisson((size * (1 + t / 60) + 8 * rate) * week * random.gamma(8, 1 / 8, shape))
    ill = pd.DataFrame(new).ewm(halflife=9).mean().to_numpy() * 14

    def corrected(steps):
        recounted = random.random(shape) < 0.003
        return np.cumsum(np.where(recounted, -random.integers(1, 4, shape), steps), axis=0).clip(0)

    stops, starts = t >= days // 2, t < days // 3
    columns = {
        "code": np.broadcast_to([f"{n:02}" for n in range(regions)], shape),
        "latitude": np.broadcast_to(random.uniform(37, 46, regions).round(4), shape),
        "new_cases": new,
        "cases": corrected(new),
        "deaths": corrected(random.poisson(ill * 0.002)),
        "recovered": corrected(random.poisson(ill / 15 * random.gamma(2, 1 / 2, shape))),
        "in_hospital": np.round(ill * 0.08 * _drift(random, shape, 0.02)),
        "intensive_care": np.round(ill * 0.008 * _drift(random, shape, 0.03)),
        "change": np.diff(ill.round(), axis=0, prepend=0) + random.integers(-3, 4, shape),
        "tests": np.cumsum(tested, axis=0),
        "screened": np.where(stops, np.nan, np.cumsum(new // 3, axis=0)),
        "people_tested": np.where(starts, np.nan, np.cumsum(tested * 3 // 5, axis=0)),
        "note": _remarks(random, days * regions, 0.06),
    }
    return _panel(labels, [f"Region {chr(65 + n)}" for n in range(regions)], columns)


def shops(random, days, count=60):
    """A row for each shop that is open: growth, a yearly season, and some closed on Sundays."""
    labels, weekday = _calendar(days)
    t, shape = np.arange(days)[:, None], (days, count)
    season = (1 + 0.3 * np.sin(t / 58)) * np.exp(t / 500)
    week = np.array([0.8, 0.85, 0.9, 1, 1.3, 1.6, 0.6])[weekday, None]
    busy = np.geomspace(5000, 25, count) * season * week * _drift(random, shape, 0.01)
    visits = random.poisson(busy * random.gamma(30, 1 / 30, shape))
    sold = random.binomial(visits, 0.6)
    columns = {
        "visits": visits,
        "sales": (sold * random.normal(23, 2, shape)).round(2),
        "returns": random.binomial(sold, 0.02),
        "sold_to_date": np.cumsum(sold, axis=0),
        "remark": _remarks(random, days * count, 0.01),
    }
    table = _panel(labels, [f"Shop {n + 1}" for n in range(count)], columns)
    is_closed = (weekday == 6)[:, None] & (np.arange(count) % 4 == 1)
    return table[~is_closed.ravel()].reset_index(drop=True)


def requests(random, days, agencies=12):
    """A row for each request to a city's agencies, of which the smallest gets one a week."""
    labels, weekday = _calendar(days)
    t, shape = np.arange(days)[:, None], (days, agencies)
    week = np.where(weekday < 5, 1, 0.45)[:, None]
    rate = np.geomspace(200, 0.15, agencies) * week * (1 + 0.25 * np.sin(t / 58)) * np.exp(t / 900)
    counts = random.poisson(rate * _drift(random, shape, 0.015) * random.gamma(25, 1 / 25, shape))
    table = _panel(labels, [f"Agency {chr(65 + n)}" for n in range(agencies)], {})
    table = table.loc[table.index.repeat(counts.ravel())].reset_index(drop=True)
    rows = len(table)
    return table.assign(
        request_id=[f"R{n:07}" for n in range(rows)],
        channel=random.choice(["phone", "web", "letter"], rows, p=[0.5, 0.48, 0.02]),
        hours=random.lognormal(1, 1, rows).round(1),
        cost=random.lognormal(5, 1.2, rows).round(2),
        details=[f"Caller reports a fault near number {n}" for n in random.integers(1, 9999, rows)],
        remark=_remarks(random, rows, 0.002),
    )


# Each table, its running total if it has one, and the measures that a fault may touch.
SERIES = {
    "epidemic": (epidemic, "tests", ["cases", "tests", "in_hospital", "recovered"]),
    "shops": (shops, "sold_to_date", ["visits", "sales", "sold_to_date"]),
    "requests": (requests, None, ["hours", "cost"]),
}
FAULTS = ("vanishes", "appears", "renamed", "zero", "repeats", "swapped", "total falls")


def with_fault(table, day, fault, random, total, measures):
    """The table up to `day`, on which the fault hits one of the larger half of the segments."""
    before, today = table[table["day"] < day], table[table["day"] == day].copy()
    ranked = today.groupby("segment")[measures[0]].sum().nlargest(today["segment"].nunique() // 2)
    hit = today["segment"] == (segment := random.choice(ranked.index))
    last = before[before["day"] == before["day"].max()]
    if fault == "vanishes":
        today = today[~hit]
    elif fault == "appears":
        today = pd.concat([today, today[hit].assign(segment="Elsewhere")])
    elif fault == "renamed":
        today.loc[hit, "segment"] = segment.upper()
    elif fault == "zero":
        today.loc[hit, random.choice(measures)] = 0
    elif fault == "repeats":
        today = last.assign(day=day)
    elif fault == "swapped":
        one, other = random.choice(measures, 2, replace=False)
        today = today.rename(columns={one: other, other: one})
    else:
        today.loc[hit, total] = int(before.loc[before["segment"] == segment, total].iloc[-1] * 0.9)
    return pd.concat([before, today], ignore_index=True)
